//! Tells a source's format and reads it as rows.

mod delimited;
mod format;
mod json;
mod panics;
mod parquet;
mod sheets;
mod traces;
mod yaml;

use std::{
    panic::{self, AssertUnwindSafe},
    sync::Arc,
};

use assize_core::{Error, Result};
use format::{Binary, Textual};
use serde_json::{Map, Value};

use crate::{Row, Source, Table, document, row::Place, sink::Sink, source::Content};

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
    // Set while `each` runs, so that its errors and panics are not taken for the file's.
    let mut stopped = false;
    let mut each = |row| {
        stopped = true;
        panics::hushed(false, || each(row)).map(|()| stopped = false)
    };
    let table = Table { name: name.clone(), ..Table::default() };
    let mut sink = Sink { table, headers: Arc::default(), wanted, spans: None, each: &mut each };
    let outcome = panics::hushed(true, || panic::catch_unwind(AssertUnwindSafe(|| read(source, sheet, &mut sink))));
    let table = Table { headers: sink.headers.names.clone(), ..sink.table };
    match outcome {
        Ok(Ok(())) => Ok(table),
        Ok(Err(error)) if stopped => Err(error),
        Ok(Err(error)) => Err(error.at(name)),
        Err(panic) if stopped => panic::resume_unwind(panic),
        Err(_) => Err(Error::invalid("the file is damaged: its parser gave up on it").at(name)),
    }
}

fn read(source: Source, sheet: Option<&str>, sink: &mut Sink) -> Result<()> {
    let content = match source {
        Source::Path(path) => Content::open(&path)?,
        Source::Stdin => Content::spool(std::io::stdin().lock())?,
        Source::Bytes { bytes, .. } => Content::Memory(bytes.into()),
        Source::Edited { .. } => return Err(Error::invalid("edits apply to cases, not to rows")),
        Source::Rows { rows, .. } => return objects(rows, sink),
        Source::Cases { cases, .. } => return objects(cases.map(|case| Ok(case?.to_row())), sink),
    };
    sink.table.hash = content.hash()?;
    let extension = format::extension(&sink.table.name);
    let binary = format::binary(&content, &extension)?;
    if sheet.is_some() && !matches!(binary, Some(Binary::Xlsx | Binary::Xls | Binary::Ods)) {
        return Err(Error::invalid("--sheet is given, but this is not a workbook"));
    }
    match binary {
        Some(format) => read_binary(&content, format, sheet, sink),
        None => read_text(&content, &extension, sink),
    }
}

fn read_binary(content: &Content, format: Binary, sheet: Option<&str>, sink: &mut Sink) -> Result<()> {
    match format {
        Binary::Xlsx => sheets::read(&mut sheets::Streamed::open(content)?, sheet, sink),
        Binary::Xls => sheets::read(&mut sheets::open_xls(&content.bytes()?)?, sheet, sink),
        Binary::Ods => sheets::read(&mut sheets::open_ods(content)?, sheet, sink),
        Binary::Parquet => parquet::read(content, sink),
        Binary::Pdf => document::read(document::pdf::parts(&content.bytes()?, sink)?, sink),
        Binary::Office(format) => document::read(document::office::parts(&content.bytes()?, format)?, sink),
    }
}

fn read_text(content: &Content, extension: &str, sink: &mut Sink) -> Result<()> {
    let text = content.text()?;
    sink.table.encoding = text.guessed_encoding();
    match format::textual(&text, extension, sink.wanted)? {
        Textual::Delimited => delimited::read(&text, sink),
        Textual::Yaml => yaml::read(&text.whole()?, sink),
        Textual::Prose => document::read(document::text::parts(&text.whole()?), sink),
        Textual::Json => {
            json::read(&text, sink)?;
            sink.spans.take().map_or(Ok(()), |spans| traces::read(spans, sink))
        }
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
