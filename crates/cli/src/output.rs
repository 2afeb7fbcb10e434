//! Where results go: standard output and the report files. Errors and asides go to standard error.

use std::io::{self, IsTerminal, Write};

use assize_analysis::gate::Standing;
use assize_core::{Error, Result};
use assize_report::{
    Format, LogSafe, Report, log_safe,
    terminal::{Screen, inert},
};
use assize_service::{Context, Output, Request};

/// Runs `request`, prints its report and writes its files. Gives what the command comes to.
pub async fn answer(request: impl Request, output: Output, context: &mut Context) -> Result<Standing> {
    if output.format == Some(Format::Xlsx) && output.output_file.is_empty() && io::stdout().is_terminal() {
        return Err(Error::invalid("a workbook cannot be shown on a terminal").help("use --output-file report.xlsx"));
    }
    output.check()?;
    let (watch, bar) = crate::progress::watch();
    (context.output, context.watch) = (output, watch);
    let report = Box::pin(request.run(context)).await;
    bar.finish_and_clear();
    deliver(&context.output, &report?).await
}

pub async fn deliver(output: &Output, report: &Report) -> Result<Standing> {
    match output.format.unwrap_or(Format::Text) {
        Format::Text => print(&Screen::stdout().report(report))?,
        Format::Xlsx if io::stdout().is_terminal() => print(&Screen::stdout().report(report))?,
        Format::Csv => report.write(Format::Csv, &mut LogSafe::new(Stdout, Format::Csv)).await?,
        format => report.write(format, &mut Stdout).await?,
    }
    output.save(report).await?;
    output.output_file.iter().for_each(|file| aside(&format!("Wrote {}", file.display())));
    report.asides.iter().for_each(|text| aside(text));
    Ok(report.standing())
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
