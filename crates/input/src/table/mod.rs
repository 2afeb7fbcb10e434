//! Tells a source's format and reads it as rows.

mod delimited;
mod format;
mod inspect;
mod json;
mod lists;
mod non_finite;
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

use crate::{
    Choices, Layout, Row, Source, Table, document, reshape::Reshaper, row::Place, sink::Sink, source::Content,
};

/// Reads any table, and gives each row to `each` in order.
///
/// `wanted` are headers that the caller will look for; they tell the header row from a title above it, and the sheet
/// with the data from the others. One may be a path into nested data, or `tool_verdict` for another tool's file. An error from `each` ends the reading and is returned as it is.
pub fn read_rows(
    source: Source,
    layout: &Layout,
    wanted: &[&str],
    each: &mut dyn FnMut(Row) -> Result<()>,
) -> Result<Table> {
    let reshaper =
        Reshaper::new(wanted.iter().map(|name| (*name).to_owned()).collect(), wanted.contains(&"tool_verdict"));
    read_reshaped(source, layout, wanted, reshaper, &mut Choices::default(), each)
}

/// The same, with each row put through `reshaper`. `choices` are filled in as far as the reading gets.
pub(crate) fn read_reshaped(
    source: Source,
    layout: &Layout,
    wanted: &[&str],
    reshaper: Reshaper,
    choices: &mut Choices,
    each: &mut dyn FnMut(Row) -> Result<()>,
) -> Result<Table> {
    let name = source.name();
    // Set while `each` runs, so that its errors and panics are not taken for the file's.
    let mut stopped = false;
    let mut each = |row| {
        stopped = true;
        each(row).map(|()| stopped = false)
    };
    let table = Table { name: name.clone(), ..Table::default() };
    let mut sink =
        Sink { table, headers: Arc::default(), layout, choices, reshaper, wanted, spans: None, each: &mut each };
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| read(source, &mut sink)));
    let headers = if sink.reshaper.is_used() { &sink.reshaper.headers } else { &sink.headers };
    let table =
        Table { headers: headers.names.clone(), tool: headers.tool.map(|tool| tool.name.clone()), ..sink.table };
    match outcome {
        Ok(Ok(())) => Ok(table),
        Ok(Err(error)) if stopped => Err(error),
        Ok(Err(error)) => Err(error.at(name)),
        Err(panic) if stopped => panic::resume_unwind(panic),
        Err(_) => Err(Error::invalid("the file is damaged: its parser gave up on it").at(name)),
    }
}

fn read(source: Source, sink: &mut Sink) -> Result<()> {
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
    let is_workbook = matches!(binary, Some(Binary::Xlsx | Binary::Xls | Binary::Ods));
    applies("--sheet", sink.layout.sheet.is_some() && !is_workbook, "a workbook")?;
    applies("--list", sink.layout.list.is_some() && binary.is_some(), "JSON or YAML")?;
    applies("--header-row", sink.layout.header_row.is_some() && binary.is_some() && !is_workbook, GRID)?;
    match binary {
        Some(format) => read_binary(&content, format, sink),
        None => read_text(&content, &extension, sink),
    }
}

const GRID: &str = "a workbook or a CSV file";

/// An option that does nothing would leave its user thinking that it did.
fn applies(option: &str, is_idle: bool, to: &str) -> Result<()> {
    if is_idle { Err(Error::invalid(format!("{option} is given, but this is not {to}"))) } else { Ok(()) }
}

fn read_binary(content: &Content, format: Binary, sink: &mut Sink) -> Result<()> {
    match format {
        Binary::Xlsx => sheets::read(&mut sheets::Streamed::open(content)?, sink),
        Binary::Xls => sheets::read(&mut sheets::open_xls(&content.bytes()?)?, sink),
        Binary::Ods => sheets::read(&mut sheets::open_ods(content)?, sink),
        Binary::Inspect => inspect::read(content, sink),
        Binary::Parquet => parquet::read(content, sink),
        Binary::Pdf => document::read(document::pdf::parts(&content.bytes()?, sink)?, sink),
        Binary::Office(format) => document::read(document::office::parts(&content.bytes()?, format)?, sink),
    }
}

fn read_text(content: &Content, extension: &str, sink: &mut Sink) -> Result<()> {
    let text = content.text()?;
    sink.table.encoding = text.guessed_encoding();
    let format = format::textual(&text, extension, sink.wanted)?;
    applies("--list", sink.layout.list.is_some() && !matches!(format, Textual::Json | Textual::Yaml), "JSON or YAML")?;
    applies("--header-row", sink.layout.header_row.is_some() && format != Textual::Delimited, GRID)?;
    match format {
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
