//! A JSON or YAML file that is one object: a row, a list of rows with notes around it, columns, or rows under their ids.
//!
//! A list of rows is parsed a row at a time, since a parsed value takes many times the memory of its text.

use std::collections::HashSet;

use assize_core::{Case, Error, LeftoverKind, Reading, Result};
use serde_json::{Map, Value, json, value::RawValue};

use super::json::{self, Pairs};
use crate::{
    chat, limits, path,
    reshape::Tool,
    row::{Place, same_name},
    sink::Sink,
};

/// How many levels down a list of rows is looked for.
const DEPTH: usize = 4;

/// A list of objects.
struct List<'a> {
    path: String,
    depth: usize,
    json: &'a str,
    first: Map<String, Value>,
}

fn entries(json: &str) -> Vec<(String, &str)> {
    let pairs = serde_json::from_str::<Pairs>(json).into_iter().flat_map(|pairs| pairs.0);
    pairs.map(|(key, value)| (key.0.into_owned(), value.get())).collect()
}

/// The first item of a list, if that is an object.
fn first_object(json: &str) -> Option<Map<String, Value>> {
    let items = json.strip_prefix('[')?.trim_start();
    let first = serde_json::Deserializer::from_str(items).into_iter::<&RawValue>().next()?.ok()?.get();
    limits::check_values(first, limits::ROW_VALUES).ok()?;
    serde_json::from_str(first).ok()
}

fn lists_in<'a>(object: &[(String, &'a str)], depth: usize) -> Vec<List<'a>> {
    let mut lists = Vec::new();
    for (key, json) in object {
        if let Some(first) = first_object(json) {
            lists.push(List { path: key.clone(), depth, json, first });
        } else if depth < DEPTH && json.starts_with('{') {
            let inner = lists_in(&entries(json), depth + 1).into_iter();
            lists.extend(inner.map(|list| List { path: format!("{key}.{}", list.path), ..list }));
        }
    }
    lists
}

pub(super) fn read(json: &str, place: Place, sink: &mut Sink) -> Result<()> {
    let object = entries(json);
    let value = |name: &str| object.iter().find(|(key, _)| key == name).map(|(_, json)| *json);
    if let (Some(_), Some(spec), Some(cases)) = (value("format_version"), value("spec"), value("cases")) {
        return saved_report(spec, cases, sink);
    }
    let is_wanted =
        |key: &str| sink.wanted.iter().any(|name| same_name(key, name) || path::steps(name).first() == Some(&key));
    let has_wanted = |object: &[(String, &str)]| object.iter().take(limits::COLUMNS).any(|(key, _)| is_wanted(key));
    // Rows under their ids have the same keys, which the parts of one row have not.
    let is_by_id = match object.as_slice() {
        [(_, first), (_, second), ..]
            if object.iter().all(|(_, json)| json.starts_with('{')) && !has_wanted(&object) =>
        {
            let others: HashSet<_> = entries(second).into_iter().map(|(key, _)| key).collect();
            entries(first).iter().any(|(key, _)| others.contains(key))
        }
        _ => false,
    };
    let are_cases = is_by_id && has_wanted(&entries(object[0].1)) && sink.layout.list.is_none();
    let mut lists = if are_cases { Vec::new() } else { lists_in(&object, 1) };
    sink.choices.lists = lists.iter().map(|list| list.path.clone()).collect();

    let of_a_tool = |list: &List| Tool::of(&list.first).is_some_and(|tool| tool.lists.contains(&list.path));
    let holds_cases = |list: &List| {
        let keys = list.first.keys().filter(|key| is_wanted(key) || crate::fields::qualified_field(key).is_some());
        keys.count() > 1 && !chat::is_transcript(&json!([list.first])) && (list.depth == 1 || !has_wanted(&object))
    };
    let is_a_tools = sink.layout.list.is_none() && lists.iter().any(of_a_tool);
    match &sink.layout.list {
        Some(named) => {
            lists.retain(|list| path::steps(&list.path) == path::steps(named));
            if lists.is_empty() {
                let error = Error::invalid(format!("there is no list of objects at `{named}`"));
                return Err(error.suggest(named, sink.choices.lists.iter().map(String::as_str)));
            }
        }
        None if is_a_tools => lists.retain(of_a_tool),
        None if lists.iter().any(holds_cases) => lists.retain(holds_cases),
        None if has_wanted(&object) || is_a_tools_row(json) => lists.clear(),
        None => {}
    }
    let shallowest = lists.iter().map(|list| list.depth).min();
    lists.retain(|list| Some(list.depth) == shallowest);
    match lists.as_slice() {
        [] => whole(json, is_by_id, place, sink),
        [first, _, ..] if !is_a_tools => {
            let paths: Vec<_> = lists.iter().take(10).map(|list| list.path.as_str()).collect();
            Err(Error::invalid(format!("`{}` are each a list of rows", paths.join("` and `")))
                .help(format!("choose one, as in --list {}", first.path)))
        }
        _ => {
            if !is_a_tools {
                leave_around(&object, &lists[0].path, "", sink);
            } else if lists[0].path == "samples" {
                let status = value("status").map_or("success", |status| status.trim_matches('"'));
                super::inspect::leave_unfinished(Some(status), sink);
            }
            let items = lists.iter().map(|list| serde_json::from_str::<Vec<&RawValue>>(list.json).unwrap_or_default());
            (1..).zip(items.flatten()).try_for_each(|(number, item)| json::row(item.get(), Place::Item(number), sink))
        }
    }
}

fn is_a_tools_row(json: &str) -> bool {
    limits::check_values(json, limits::ROW_VALUES).is_ok()
        && serde_json::from_str(json).is_ok_and(|row| Tool::of(&row).is_some())
}

/// Reports all that stands beside the list at `path`.
fn leave_around(object: &[(String, &str)], path: &str, prefix: &str, sink: &mut Sink) {
    for (key, json) in object.iter().filter(|(key, _)| key != path) {
        match path.strip_prefix(key.as_str()).and_then(|rest| rest.strip_prefix('.')) {
            Some(rest) => leave_around(&entries(json), rest, &format!("{prefix}{key}."), sink),
            None => {
                let kind = if first_object(json).is_some() { LeftoverKind::Unread } else { LeftoverKind::Title };
                let text = serde_json::from_str::<String>(json);
                sink.table.leave(format_args!("key `{prefix}{key}`"), kind, text.as_deref().unwrap_or(json));
            }
        }
    }
}

/// An object with no list of rows in it.
fn whole(json: &str, is_by_id: bool, place: Place, sink: &mut Sink) -> Result<()> {
    limits::check_values(json, limits::FILE_VALUES)?;
    let object: Map<String, Value> = serde_json::from_str(json).map_err(|error| json::syntax(&error).at(place))?;
    if let Some(rows) = columns_in(&object) {
        let cells = |column| match column {
            Value::Array(cells) => cells,
            Value::Object(cells) => cells.into_values().collect(),
            _ => Vec::new(),
        };
        let mut columns: Vec<_> = object.into_iter().map(|(key, column)| (key, cells(column).into_iter())).collect();
        return (1..=rows as u64).try_for_each(|number| {
            let row = columns.iter_mut().map(|(key, cells)| (key.as_str(), cells.next().unwrap_or_default().into()));
            sink.keyed(Place::Item(number), row)
        });
    }
    if !is_by_id {
        drop(object);
        return json::row(json, place, sink);
    }
    (1..).zip(object).try_for_each(|(number, (id, row))| {
        let mut row = if let Value::Object(row) = row { row } else { Map::new() };
        row.entry("id").or_insert(id.into());
        sink.object(Place::Item(number), row)
    })
}

/// The number of rows, if each value is a column: lists of one length, or pandas's objects keyed by row number.
fn columns_in(object: &Map<String, Value>) -> Option<usize> {
    let length = |column: &Value| match column {
        Value::Array(cells) if !cells.iter().any(Value::is_object) => Some(cells.len()),
        Value::Object(cells) if cells.keys().all(|key| key.parse::<u64>().is_ok()) => Some(cells.len()),
        _ => None,
    };
    let first = object.values().next()?;
    let same_keys = |column: &Value| match (column.as_object(), first.as_object()) {
        (Some(cells), Some(first)) => cells.keys().eq(first.keys()),
        (cells, first) => cells.is_none() && first.is_none(),
    };
    let rows = length(first)?;
    (object.len() > 1 && object.values().all(|column| length(column) == Some(rows) && same_keys(column)))
        .then_some(rows)
}

/// The cases of a report that `--format json` saved, without their old verdicts.
fn saved_report(spec: &str, cases: &str, sink: &mut Sink) -> Result<()> {
    let input = entries(spec).into_iter().find(|(key, _)| key == "input");
    let input: Reading = input.and_then(|(_, input)| serde_json::from_str(input).ok()).unwrap_or_default();
    sink.table.former_columns = [input.columns, input.former_columns].concat();
    let unreadable = |error| Error::invalid(format!("the report's cases cannot be read: {error}"));
    for (number, case) in (1..).zip(serde_json::from_str::<Vec<&RawValue>>(cases).map_err(unreadable)?) {
        sink.object(Place::Item(number), serde_json::from_str::<Case>(case.get()).map_err(unreadable)?.to_row())?;
    }
    Ok(())
}
