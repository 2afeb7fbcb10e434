//! Where results go: standard output and the report files. Errors and asides go to standard error.

use std::{
    io::{self, IsTerminal, Write},
    path::{Path, PathBuf},
};

use assize_engine::{Error, Result, gate::Standing};
use assize_report::{
    Format, LogSafe, Report, log_safe,
    terminal::{Screen, inert},
};

use crate::host;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// What to print: text, json, jsonl, csv, markdown, junit or html [default: text]
    #[arg(long, value_name = "FORMAT")]
    pub format: Option<Format>,
    /// Also write a report: .html, .xlsx, .csv, .json, .jsonl, .md, or .xml for JUnit. May repeat
    #[arg(long, value_name = "PATH")]
    pub output_file: Vec<PathBuf>,
    /// The format of every file, whatever its name.
    #[arg(skip)]
    pub files_as: Option<Format>,
}

impl OutputArgs {
    /// Refuses, before anything is spent, a file of unknown format and one that would replace an input.
    pub fn check(&self, inputs: &[impl AsRef<Path>]) -> Result<()> {
        if self.format == Some(Format::Xlsx) && self.output_file.is_empty() && io::stdout().is_terminal() {
            return Err(
                Error::invalid("a workbook cannot be shown on a terminal").help("use --output-file report.xlsx")
            );
        }
        for file in &self.output_file {
            self.format_of(file)?;
            let existing = file.canonicalize().ok();
            if existing.is_some() && inputs.iter().any(|input| input.as_ref().canonicalize().ok() == existing) {
                return Err(Error::invalid(format!(
                    "the report would replace {}, which is being read",
                    file.display()
                ))
                .help("give --output-file another name"));
            }
        }
        Ok(())
    }

    fn format_of(&self, file: &Path) -> Result<Format> {
        self.files_as.map_or_else(|| Format::of(file), Ok).or_else(|unknown| self.format.ok_or(unknown))
    }

    /// Prints the report and writes its files. Gives what the command comes to.
    pub async fn deliver(&self, report: &Report) -> Result<Standing> {
        self.print(report).await?;
        for file in &self.output_file {
            report.save(self.format_of(file)?, file).await?;
            if host::current().is_none() {
                aside(&format!("Wrote {}", file.display()));
            }
        }
        Ok(report.standing())
    }

    pub async fn print(&self, report: &Report) -> Result<()> {
        if let Some(host) = host::current() {
            host.receive(report.clone());
            return Ok(());
        }
        match self.format.unwrap_or(Format::Text) {
            Format::Text => print(&Screen::stdout().report(report)),
            Format::Xlsx if io::stdout().is_terminal() => print(&Screen::stdout().report(report)),
            Format::Csv => report.write(Format::Csv, &mut LogSafe::new(Stdout, Format::Csv)).await,
            format => report.write(format, &mut Stdout).await,
        }
    }
}

/// Standard output, where a reader that has seen enough, such as `head`, is no error.
pub struct Stdout;

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_closed(io::stdout().write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(io::stdout().flush())
    }
}

fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

/// Prints `text`. Users' text in it must have been made [`inert`].
pub fn print(text: &str) -> Result<()> {
    let printed = Stdout.write_all(log_safe(text).as_bytes()).and_then(|()| Stdout.flush());
    printed.map_err(|error| Error::unavailable(format!("the result could not be printed: {error}")))
}

/// Says something that is not the result.
pub fn aside(text: &str) {
    // There is nowhere to report that standard error has failed.
    let _ = writeln!(io::stderr(), "{}", log_safe(&inert(text)));
}

pub fn complain(error: &Error) {
    let _ = write!(io::stderr(), "{} ", console::style("error:").for_stderr().red().bold());
    aside(&error.to_string());
}
