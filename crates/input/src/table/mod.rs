//! Tells a source's format and reads it as rows.

mod delimited;
mod grid;
mod json;

use std::path::Path;
use std::sync::Arc;

use assize_core::{Error, Result};
use serde_json::{Map, Value};

use crate::row::{Cell, Headers, Place};
use crate::source::{Content, head};
use crate::{Row, Source, Table};

/// Reads any table, and gives each row to `each` in order.
///
/// `wanted` are headers that the caller will look for; they tell the header row from a title above it, and the sheet
/// with the data from the others. An error from `each` ends the reading and is returned as it is.
pub fn read_rows(
    source: Source,
    sheet: Option<&str>,
    wanted: &[&str],
    each: &mut dyn FnMut(Row) -> Result<()>,
) -> Result<Table> {
    let name = source.name();
    let mut stopped = false;
    let mut each = |row| each(row).inspect_err(|_| stopped = true);
    let table = Table { name: name.clone(), ..Table::default() };
    let mut sink = Sink { table, headers: Arc::default(), wanted, each: &mut each };
    match read(source, sheet, &mut sink) {
        Ok(()) => Ok(Table { headers: sink.headers.names.clone(), ..sink.table }),
        Err(error) if stopped => Err(error),
        Err(error) => Err(error.at(name)),
    }
}

/// Where a format's reader puts what it finds.
pub(crate) struct Sink<'a> {
    pub table: Table,
    pub headers: Arc<Headers>,
    pub wanted: &'a [&'a str],
    each: &'a mut dyn FnMut(Row) -> Result<()>,
}

impl Sink<'_> {
    /// A row whose cells are in the order of `self.headers`.
    pub fn row(&mut self, place: Place, cells: Vec<Cell>) -> Result<()> {
        let row = Row { headers: Arc::clone(&self.headers), cells, place };
        row.check_limits()?;
        self.table.rows += 1;
        (self.each)(row)
    }

    /// A row that names its own columns.
    pub fn keyed<K: AsRef<str>>(&mut self, place: Place, pairs: impl IntoIterator<Item = (K, Cell)>) -> Result<()> {
        let mut cells = Vec::with_capacity(self.headers.names.len());
        for (key, cell) in pairs {
            self.headers.put(&mut cells, key.as_ref(), cell).map_err(|error| error.at(place))?;
        }
        self.row(place, cells)
    }

    pub fn object(&mut self, place: Place, object: Map<String, Value>) -> Result<()> {
        self.keyed(place, object.into_iter().map(|(key, value)| (key, value.into())))
    }
}

fn read(source: Source, sheet: Option<&str>, sink: &mut Sink) -> Result<()> {
    let content = match source {
        Source::Path(path) => Content::open(&path)?,
        Source::Stdin => Content::spool(std::io::stdin().lock())?,
        Source::Bytes { bytes, .. } => Content::Memory(bytes.into()),
        Source::Rows { rows, .. } => return objects(rows, sink),
        Source::Cases { cases, .. } => return objects(cases.map(|case| Ok(case?.to_row())), sink),
    };
    sink.table.hash = content.hash()?;
    let extension = Path::new(&sink.table.name).extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let _ = sheet;
    let text = content.text()?;
    sink.table.encoding = text.guessed_encoding();
    match (head(text.reader()?, 4096)?.trim_ascii_start().first(), extension.as_str()) {
        (None, _) => Err(Error::invalid("the file is empty")),
        (_, "csv" | "tsv") => delimited::read(&text, sink),
        (_, "json" | "jsonl" | "ndjson") | (Some(b'{' | b'['), _) => json::read(&text, sink),
        _ => delimited::read(&text, sink),
    }
}

fn objects(rows: impl Iterator<Item = Result<Map<String, Value>>>, sink: &mut Sink) -> Result<()> {
    let mut hasher = JsonHasher::default();
    for (number, row) in (1..).zip(rows) {
        let row = row?;
        hasher.add(&row)?;
        sink.object(Place::Row(number), row)?;
    }
    sink.table.hash = hasher.finish();
    Ok(())
}

/// Stands in for a file's hash where there is no file.
#[derive(Default)]
pub(crate) struct JsonHasher(blake3::Hasher);

impl JsonHasher {
    pub fn add(&mut self, value: &impl serde::Serialize) -> Result<()> {
        self.0.update(&serde_json::to_vec(value).map_err(|error| Error::invalid(error.to_string()))?);
        Ok(())
    }

    pub fn finish(&self) -> String {
        self.0.finalize().to_hex().to_string()
    }
}
