//! Inspect's `.eval` logs: a ZIP archive with one JSON file for each sample.

use assize_core::{Error, LeftoverKind, Result};
use serde_json::Value;

use super::json;
use crate::{
    limits,
    row::Place,
    sink::Sink,
    source::{Content, head},
};

pub(super) fn read(content: &Content, sink: &mut Sink) -> Result<()> {
    let damaged = |error| Error::invalid(format!("the log is damaged or cut short: {error}"));
    let mut archive = zip::ZipArchive::new(content.reader()?).map_err(damaged)?;
    let mut names: Vec<String> =
        archive.file_names().flatten().filter(|name| name.starts_with("samples/")).map(Into::into).collect();
    // In the order of the JSON log, and not that in which the samples happened to end.
    names.sort_by_cached_key(|name| {
        (name["samples/".len()..].split('_').next().and_then(|id| id.parse::<u64>().ok()), name.clone())
    });
    for (number, name) in (1..).zip(names) {
        let sample = head(archive.by_name(&name).map_err(damaged)?, limits::ROW_BYTES + 1)?;
        limits::check_size("the sample", sample.len() as u64, limits::ROW_BYTES).map_err(|error| error.at(&name))?;
        json::row(&super::non_finite::as_null(&String::from_utf8_lossy(&sample)), Place::Item(number), sink)?;
    }
    let header =
        archive.by_name("header.json").ok().and_then(|header| serde_json::from_reader::<_, Value>(header).ok());
    leave_unfinished(header.as_ref().and_then(|header| header["status"].as_str()), sink);
    Ok(())
}

/// A log of a run that did not end lacks samples, and does not say how many.
pub(super) fn leave_unfinished(status: Option<&str>, sink: &mut Sink) {
    if status != Some("success") {
        sink.table.leave_case("the log", LeftoverKind::Unanswered, "the samples that its run did not reach");
    }
}
