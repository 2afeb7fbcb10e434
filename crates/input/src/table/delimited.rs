//! CSV and its kin. The `csv` crate reads any bytes as some table and reports no fault in quoting, so each record is checked against its raw text.

use std::io::{self, Read};

use assize_core::{Error, Result};

use crate::{
    grid::{self, Guess, Line, tidy},
    limits,
    row::Place,
    sink::Sink,
    source::{Text, head, mixed_encodings},
};

const QUOTING: &str = "put the field in double quotes, and double each quote inside it";

/// A spreadsheet may pad each row to its last column with empty fields, and a quoted field may hold separators of its own.
const MOST_FIELDS: usize = 1 << 14;
const MOST_SEPARATORS: usize = limits::FIELD_BYTES as usize / 2;

pub(super) fn read(text: &Text, sink: &mut Sink) -> Result<()> {
    let (separator, _) = sniff(text, sink.wanted)?;
    let mut first_width = None;
    grid::read(Records::new(text.reader()?, separator), sink, |header, line| {
        // Some programs end every row but the header with a separator, or only the header.
        let named = header.extent();
        let width = line.cells.len();
        let usual = width == header.cells.len() || width == *first_width.get_or_insert(width);
        if usual && line.cells.get(named..).is_some_and(|rest| rest.iter().all(String::is_empty)) {
            return Ok(());
        }
        let fields = if width == 1 { "field" } else { "fields" };
        let help = if width < named {
            "give the row its missing fields, or remove it; a field with a line break needs double quotes around it"
                .into()
        } else {
            format!("a field that holds {:?} needs double quotes around it", char::from(separator))
        };
        let message = format!("the row has {width} {fields}, but the header on {} has {named}", header.place);
        Err(Error::invalid(message).help(help).at(line.place))
    })
}

/// Whether a text file whose name tells nothing has a header, and not just a line of prose with a comma.
pub(super) fn is_table(text: &Text, wanted: &[&str]) -> Result<bool> {
    let (separator, header) = sniff(text, wanted)?;
    let sample = head(text.reader()?, 1 << 16)?;
    let lines = Records::new(sample.as_slice(), separator).map_while(Result::ok).filter(|line| !line.is_blank());
    let lines: Vec<_> = lines.skip(header.index).take(4).collect();
    let Some(names) = lines.first() else { return Ok(false) };
    let are_names = names.filled().all(|name| name.len() < 40 && !name.contains([':', '?']));
    let is_even =
        header.index == 0 && header.width > 1 && lines.iter().all(|line| line.cells.len() == names.cells.len());
    let is_markdown = separator == b'|' && names.cells[0].is_empty();
    let is_one_column = header.index == 0 && header.matches == 1 && !names.cells[0].to_lowercase().starts_with('q');
    Ok(!is_markdown && (header.matches > 1 || are_names && (is_even || is_one_column)))
}

/// The separator that gives the best header. Judging by the header alone is safe from commas in prose.
fn sniff(text: &Text, wanted: &[&str]) -> Result<(u8, Guess)> {
    let sample = head(text.reader()?, 1 << 16)?;
    let guesses = b"|;\t,".map(|separator| {
        let lines = Records::new(sample.as_slice(), separator).map_while(Result::ok).filter(|line| !line.is_blank());
        (separator, grid::guess_header(&lines.take(grid::HEADER_WINDOW).collect::<Vec<_>>(), wanted))
    });
    let rank = |guess: &Guess| (guess.matches, guess.width > 1, std::cmp::Reverse(guess.index), guess.width);
    Ok(guesses.into_iter().max_by_key(|(_, guess)| rank(guess)).unwrap_or_default())
}

/// Keeps what was read through it, from the start of the current record on.
struct Tape<R> {
    inner: R,
    bytes: Vec<u8>,
    start: usize,
    separator: u8,
    /// About how many separators the current record has.
    separators: usize,
}

impl<R: Read> Read for Tape<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.start > 0 {
            self.bytes.drain(..std::mem::take(&mut self.start));
            self.separators = 0;
        }
        if self.separators > MOST_SEPARATORS {
            return Err(io::Error::other(limits::too_many_columns().message));
        }
        limits::check_size("the row", self.bytes.len() as u64, limits::ROW_BYTES)
            .map_err(|error| io::Error::other(format!("{error}; a quote may be left unclosed")))?;
        let count = self.inner.read(buffer)?;
        self.bytes.extend_from_slice(&buffer[..count]);
        self.separators += buffer[..count].iter().filter(|byte| **byte == self.separator).count();
        Ok(count)
    }
}

struct Records<R> {
    reader: csv::Reader<Tape<R>>,
    record: csv::ByteRecord,
    separator: u8,
    lines: LineCounter,
}

impl<R: Read> Records<R> {
    fn new(inner: R, separator: u8) -> Self {
        let tape = Tape { inner, bytes: Vec::new(), start: 0, separator, separators: 0 };
        let reader = csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(tape);
        Self { reader, record: csv::ByteRecord::new(), separator, lines: LineCounter { line: 1, last: 0 } }
    }

    fn read(&mut self) -> Result<Option<Line>> {
        let from = self.reader.position().byte();
        let found = self.reader.read_byte_record(&mut self.record);
        if !found.map_err(|error| Error::invalid(error.to_string()).at(Place::Line(self.lines.line)))? {
            return Ok(None);
        }
        let length = (self.reader.position().byte() - from) as usize;
        let tape = self.reader.get_mut();
        tape.start += length;
        let raw = &tape.bytes[tape.start - length..tape.start];
        let (blank, raw) = raw.split_at(raw.iter().take_while(|byte| b"\r\n".contains(byte)).count());
        self.lines.pass(blank);
        let place = Place::Line(self.lines.line);
        self.lines.pass(raw);
        let cells = cells(&self.record, raw, self.separator).map_err(|error| error.at(place))?;
        Ok(Some(Line { place, cells }))
    }
}

impl<R: Read> Iterator for Records<R> {
    type Item = Result<Line>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

/// Counts lines that end in LF, CRLF or CR.
struct LineCounter {
    line: u64,
    last: u8,
}

impl LineCounter {
    fn pass(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.line += u64::from(byte == b'\r' || byte == b'\n' && self.last != b'\r');
            self.last = byte;
        }
    }
}

/// The record's fields, each checked against the way it was written.
fn cells(record: &csv::ByteRecord, raw: &[u8], separator: u8) -> Result<Vec<String>> {
    let mut rest = std::str::from_utf8(raw).map_err(|_| mixed_encodings())?.trim_start_matches('\u{feff}');
    if record.len() > MOST_FIELDS {
        return Err(limits::too_many_columns());
    }
    let mut cells = Vec::with_capacity(record.len());
    for field in record {
        let field = std::str::from_utf8(field).map_err(|_| mixed_encodings())?;
        let (text, written) =
            if rest.starts_with('"') { quoted(field, rest, separator)? } else { (bare(field)?, field.len()) };
        cells.push(text);
        rest = rest.get(written + 1..).unwrap_or_default();
    }
    Ok(cells)
}

/// A field that opens with a quote, and its length as written at the start of `raw`.
fn quoted(field: &str, raw: &str, separator: u8) -> Result<(String, usize)> {
    let ends = [char::from(separator), '\r', '\n'];
    let close = closing_quote(raw).ok_or_else(unclosed)?;
    let end = raw[close..].find(ends).map_or(raw.len(), |length| close + length);
    if raw[close + 1..end].trim().is_empty() {
        Ok((tidy(field), end))
    } else if raw[..close].contains(ends) || raw[..close].ends_with('\\') {
        Err(unclosed())
    } else {
        // Prose that merely begins with a quotation, in a file that quotes nothing.
        Ok((tidy(&raw[..end]), end))
    }
}

/// A field that the `csv` crate took as unquoted, which it also does with `, "text"`.
fn bare(field: &str) -> Result<String> {
    let text = field.trim();
    if !text.starts_with('"') || field.starts_with('"') {
        return Ok(text.to_owned());
    }
    match closing_quote(text) {
        Some(close) if close + 1 == text.len() => Ok(tidy(&text[1..close].replace("\"\"", "\""))),
        Some(_) => Ok(text.to_owned()),
        None => Err(Error::invalid("a space stands between a separator and an opening quote")
            .help("remove the spaces after the separators")),
    }
}

/// Where the quote that opens `raw` is closed.
fn closing_quote(raw: &str) -> Option<usize> {
    let mut at = 1;
    loop {
        at += raw[at..].find('"')?;
        if !raw[at + 1..].starts_with('"') {
            return Some(at);
        }
        at += 2;
    }
}

fn unclosed() -> Error {
    Error::invalid("a quote is opened and not closed at the end of its field").help(QUOTING)
}
