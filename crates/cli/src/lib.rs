//! The command line of assize. The binary and the Python package both start it through [`run`].

mod commands;
mod output;
mod process;
mod progress;

pub use process::show_what_agents_print;

use std::ffi::OsString;

use assize_core::{Error, ErrorKind, Result};
use assize_service::{Context, Location};
use clap::Parser;

use crate::commands::Command;

const EXIT_CODES: &str = "Exit codes:
  0  done, and any gate holds
  1  a gate or a suite failed on quality
  2  wrong usage, config or input
  3  could not tell: errors, cases for review or unjudged cases leave it open";

/// Judge AI answers, measure the judge, and gate releases on the result
#[derive(Debug, Parser)]
#[command(name = "assize", bin_name = "assize", version, after_help = EXIT_CODES, max_term_width = 120)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    location: Location,
}

/// Runs the command that `args` spell, the program's name first, and gives its exit code.
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    match Cli::try_parse_from(args) {
        Ok(cli) => carry_out(cli).unwrap_or_else(|error| {
            output::complain(&error);
            if error.kind == ErrorKind::Unavailable { 3 } else { 2 }
        }),
        Err(usage) => {
            // There is nowhere to report that help could not be printed.
            let _ = usage.print();
            if usage.use_stderr() { 2 } else { 0 }
        }
    }
}

fn carry_out(Cli { command, location }: Cli) -> Result<u8> {
    // Judging waits on the network, and one thread spends the least CPU on that.
    let mut builder = match command.serves() {
        true => tokio::runtime::Builder::new_multi_thread(),
        false => tokio::runtime::Builder::new_current_thread(),
    };
    let runtime = builder.enable_all().build().map_err(|error| Error::unavailable(format!("cannot start: {error}")))?;
    let ended = runtime.block_on(async {
        let mut context = Context::new(location);
        let ended = command.run(&mut context).await;
        context.close().await;
        ended
    });
    // A read of standard input, or a batch of the embedded judge, may never be needed now.
    runtime.shutdown_background();
    ended.map(|standing| standing.exit_code())
}
