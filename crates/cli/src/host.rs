//! Running a command inside another program, as the Python package does, so that its options mean the same there.

use std::{path::Path, sync::Arc};

use assize_engine::{
    Config, Engine, Error, Result, Watch,
    input::Source,
    judges::{BoxFuture, Judge},
    suite::SuiteRequest,
};
use assize_report::Report;
use clap::Parser;

use crate::Cli;

/// What a program gives a command in place of the terminal, and of things that a command line cannot spell.
pub trait Host: Send + Sync {
    /// Opens the store, which the host must close: the report reads its cases from it.
    fn engine(&self, config: Config, location: Option<String>) -> BoxFuture<'_, Result<Engine>>;

    /// The rows that the host holds under `name`, if it is not a file.
    fn source(&self, name: &Path) -> Option<Source>;

    /// Judges of the host's own, which join the panel.
    fn judges(&self, concurrency: Option<usize>) -> Vec<Judge>;

    /// Changes what a suite run is to do, before it is planned.
    fn amend(&self, request: &mut SuiteRequest, config: &Config) -> Result<()>;

    fn watch(&self) -> Watch;

    /// Takes the report that would have been printed.
    fn receive(&self, report: Report);
}

tokio::task_local! {
    static HOST: Arc<dyn Host>;
}

/// Runs the command that `args` spell, without the program's name.
pub async fn run(args: &[String], host: Arc<dyn Host>) -> Result<()> {
    let args = ["assize"].into_iter().chain(args.iter().map(String::as_str));
    let Cli { command, app } = Cli::try_parse_from(args).map_err(|usage| {
        let text = usage.to_string();
        Error::invalid(text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: "))
    })?;
    HOST.scope(host, Box::pin(command.run(&app))).await.map(drop)
}

pub(crate) fn current() -> Option<Arc<dyn Host>> {
    HOST.try_with(Arc::clone).ok()
}

/// What a file argument stands for.
pub(crate) fn source(arg: impl AsRef<Path>) -> Source {
    current().and_then(|host| host.source(arg.as_ref())).unwrap_or_else(|| Source::from_arg(arg))
}

pub(crate) fn judges(concurrency: Option<usize>) -> Vec<Judge> {
    current().map(|host| host.judges(concurrency)).unwrap_or_default()
}
