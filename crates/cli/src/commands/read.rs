//! `assize read`.

use std::{
    io::{self, BufWriter, IsTerminal, Seek, Write},
    path::PathBuf,
};

use assize_analysis::gate::Standing;
use assize_core::{Error, Reading, Result};
use assize_input::{Shape, Source, read_cases};
use assize_report::{Block, Format, LogSafe, figures::count, reading, terminal::Screen};
use assize_service::requests::Input;

use crate::output;

/// How many cases a preview shows.
const SHOWN: u64 = 10;

#[derive(Debug, clap::Args)]
pub struct Read {
    /// A table, a document or a trace export; - reads standard input
    file: PathBuf,
    /// What to print [default: text on a terminal, else jsonl]
    #[arg(long, value_name = "FORMAT")]
    format: Option<Form>,
    /// Show every case whole in the preview
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    input: Input,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Form {
    /// A preview to read
    Text,
    /// One object a case
    Jsonl,
    /// One object, with the cases, the columns and what was left out
    Json,
}

impl Read {
    pub fn run(self) -> Result<Standing> {
        let form = self.format.unwrap_or(if io::stdout().is_terminal() { Form::Text } else { Form::Jsonl });
        let screen = Screen::stdout();
        // Held back to the end, so that a file with a fault late in it prints no cases.
        let mut held = BufWriter::with_capacity(1 << 16, tempfile::spooled_tempfile(1 << 20));
        let mut seen = 0;
        let found = read_cases(Source::from_arg(&self.file), &self.input.options(Shape::Either), &mut |case| {
            seen += 1;
            let row = || serde_json::Value::from(case.to_row());
            match form {
                Form::Jsonl => writeln!(held, "{}", row()),
                Form::Json => write!(held, "{}{}", if seen == 1 { "{\"cases\":[\n" } else { ",\n" }, row()),
                Form::Text if self.all || seen <= SHOWN => {
                    writeln!(held, "{}", screen.blocks(&reading::case(&case, self.all)))
                }
                Form::Text => Ok(()),
            }
            .map_err(unprinted)
        })?;
        let ending = match form {
            Form::Jsonl => String::new(),
            Form::Json => format!("\n],\"file\":{}}}\n", serde_json::json!(found)),
            Form::Text => screen.blocks(&self.closing(&found)),
        };
        held.write_all(ending.as_bytes()).map_err(unprinted)?;
        release(held, if form == Form::Text { Format::Text } else { Format::Json }).map_err(unprinted)?;
        if form == Form::Jsonl && found.leftover_count > 0 {
            output::aside(Screen::PLAIN.blocks(&reading::leftovers(&found)).trim_end());
        }
        if let Some(cases) = reading::unreadable(&found).filter(|_| form == Form::Jsonl) {
            output::aside(&format!("Unreadable: {cases}. Each gives the cause under `unreadable`."));
        }
        found.notes(|_| false).iter().filter(|_| form == Form::Jsonl).for_each(|note| output::aside(note));
        Ok(Standing::Holds)
    }

    fn closing(&self, found: &Reading) -> Vec<Block> {
        let more = (!self.all && found.cases > SHOWN)
            .then(|| format!("The first {SHOWN} of {} are shown; --all shows every case whole.", count(found.cases)));
        let is_pair = found.columns.iter().any(|(field, _)| field == "output_b");
        let next = format!(
            "If these are right, run the same command with `{}` in place of `read`.",
            if is_pair { "compare" } else { "judge" }
        );
        let advice = more.into_iter().chain([next]).collect::<Vec<_>>().join("\n");
        [reading::leftovers(found), reading::summary(found), vec![Block::Text(advice)]].concat()
    }
}

fn release(held: BufWriter<tempfile::SpooledTempFile>, format: Format) -> io::Result<()> {
    let mut held = held.into_inner()?;
    held.rewind()?;
    let mut out = LogSafe::new(output::Stdout, format);
    io::copy(&mut held, &mut out).and_then(|_| out.flush())
}

fn unprinted(error: io::Error) -> Error {
    Error::unavailable(format!("the cases could not be printed: {error}"))
}
