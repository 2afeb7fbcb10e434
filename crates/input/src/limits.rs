//! How much input is accepted. Each limit stands well above real use; past it, the file is refused.

use assize_core::{Error, Result};

const MB: u64 = 1 << 20;

/// One cell, or one value of a JSON row.
pub const FIELD_BYTES: u64 = 16 * MB;
/// One row, with all its fields.
pub const ROW_BYTES: u64 = 64 * MB;
/// Lists and objects inside one another, in one field.
pub const NESTING: usize = 100;
/// Distinct headers or keys in one file.
pub const COLUMNS: usize = 2_000;
/// A file that has to be held whole, such as a document or a workbook. Formats that stream have no such limit.
pub const FILE_BYTES: u64 = 256 * MB;
/// The contents of a zipped format, such as DOCX or XLSX.
pub const UNPACKED_BYTES: u64 = 1024 * MB;
/// The texts, numbers, lists and objects in one row, or in a YAML file.
pub const ROW_VALUES: usize = assize_core::literal::MOST_VALUES;
/// The same in JSON that has to be parsed whole: an export of spans, columns, or rows under their ids.
pub const FILE_VALUES: usize = 5_000_000;
/// The pages of a PDF.
pub const PAGES: u32 = 5_000;

/// Refuses `what` when its size is past the limit.
pub(crate) fn check_size(what: &str, bytes: u64, limit: u64) -> Result<()> {
    if bytes > limit {
        return Err(Error::invalid(format!("{what} is larger than the limit of {} MB", limit / MB)));
    }
    Ok(())
}

/// Refuses JSON with more values than `limit`, each of which would take about 100 bytes once parsed.
pub(crate) fn check_values(json: &str, limit: usize) -> Result<()> {
    if assize_core::literal::has_more_values(json, limit) {
        return Err(Error::invalid(format!("it holds more values than the limit of {} million", limit / 1_000_000)));
    }
    Ok(())
}

pub(crate) fn check_columns(count: usize) -> Result<()> {
    if count > COLUMNS { Err(too_many_columns()) } else { Ok(()) }
}

pub(crate) fn too_many_columns() -> Error {
    Error::invalid(format!("there are more columns than the limit of {COLUMNS}"))
}

pub(crate) fn too_deep() -> Error {
    Error::invalid(format!("a value is nested deeper than the limit of {NESTING} levels"))
}
