//! Parquet, a row at a time.

use assize_core::{Error, Result};
use parquet::{
    file::reader::{ChunkReader, FileReader, SerializedFileReader},
    record::Field,
};

use crate::{
    row::{Cell, Place},
    sink::Sink,
    source::{Content, unreadable},
};

pub(super) fn read(content: &Content, sink: &mut Sink) -> Result<()> {
    match content {
        Content::File(file) => rows(file.try_clone().map_err(unreadable)?, sink),
        Content::Memory(bytes) => rows(bytes.clone(), sink),
    }
}

fn rows(file: impl ChunkReader + 'static, sink: &mut Sink) -> Result<()> {
    let broken = |error| Error::invalid(format!("the Parquet file is damaged or cut short: {error}"));
    let reader = SerializedFileReader::new(file).map_err(broken)?;
    // The default batch of 1,024 rows would hold a gigabyte of long answers.
    for (number, row) in (1..).zip(reader.get_row_iter(None).map_err(broken)?.with_batch_size(64)) {
        let columns = row.map_err(broken)?.into_columns();
        sink.keyed(Place::Row(number), columns.into_iter().map(|(header, field)| (header, cell(field))))?;
    }
    Ok(())
}

fn cell(field: Field) -> Cell {
    match field {
        Field::Str(text) => Cell::Text(text),
        // Widened to a double, 0.1 would read 0.10000000149011612.
        Field::Float(number) if number.is_finite() => Cell::Number(number.to_string()),
        // Older writers store text without marking it so.
        Field::Bytes(ref bytes) if let Ok(text) = bytes.as_utf8() => Cell::Text(text.into()),
        other => other.to_json_value().into(),
    }
}
