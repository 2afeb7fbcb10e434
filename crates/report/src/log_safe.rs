//! Keeps users' text from becoming a command in a CI log.
//!
//! GitHub Actions obeys a line that starts with `::` after any white space. It, Azure Pipelines and TeamCity also obey
//! `##[`, `##vso[` and `##teamcity[` anywhere in a line.

use std::{
    borrow::Cow,
    io::{self, Write},
    sync::LazyLock,
};

use regex::bytes::{Captures, Regex};

use crate::Format;

/// It ends with the character that is to be escaped. A runner also ends a line at a carriage return.
static COMMAND: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:^|[\r\n])\s*::|(?i:##(?:vso|teamcity)?\[)").expect("the pattern is valid"));

/// The text with a backslash inside each command.
pub fn log_safe(text: &str) -> Cow<'_, str> {
    match escaped(text.as_bytes(), Format::Text) {
        Cow::Borrowed(_) => text.into(),
        Cow::Owned(bytes) => String::from_utf8_lossy(&bytes).into_owned().into(),
    }
}

/// JSON, XML and HTML have escapes that their readers undo, so their data stays the same.
fn escaped(lines: &[u8], format: Format) -> Cow<'_, [u8]> {
    COMMAND.replace_all(lines, |found: &Captures<'_>| {
        let (start, last) = (&found[0][..found[0].len() - 1], found[0][found[0].len() - 1]);
        let escape = match format {
            Format::Json | Format::JsonLines => format!("\\u{last:04x}"),
            Format::Junit | Format::Html => format!("&#{last};"),
            Format::Text | Format::Markdown | Format::Csv | Format::Xlsx => format!("\\{}", char::from(last)),
        };
        [start, escape.as_bytes()].concat()
    })
}

/// Writes a stream in a text format with its commands escaped, a whole line at a time.
pub struct LogSafe<W: Write> {
    out: W,
    format: Format,
    unfinished_line: Vec<u8>,
}

impl<W: Write> LogSafe<W> {
    pub fn new(out: W, format: Format) -> Self {
        Self { out, format, unfinished_line: Vec::new() }
    }
}

impl<W: Write> Write for LogSafe<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (lines, rest) = bytes.split_at(bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1));
        if !lines.is_empty() {
            self.unfinished_line.extend_from_slice(lines);
            self.out.write_all(&escaped(&self.unfinished_line, self.format))?;
            self.unfinished_line.clear();
        }
        self.unfinished_line.extend_from_slice(rest);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.write_all(&escaped(&std::mem::take(&mut self.unfinished_line), self.format))?;
        self.out.flush()
    }
}

impl<W: Write> Drop for LogSafe<W> {
    fn drop(&mut self) {
        // A caller that cares about the error has flushed already.
        let _ = self.flush();
    }
}
