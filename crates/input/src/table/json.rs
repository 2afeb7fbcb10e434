//! JSON Lines, a JSON list of rows, and the other forms in which a JSON or YAML file holds a table.

use std::{
    borrow::Cow,
    fmt,
    io::{BufRead, BufReader, Read},
};

use assize_core::{Case, Error, LeftoverKind, Reading, Result};
use serde::{
    Deserialize,
    de::{self, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Map, Value, value::RawValue};

use crate::{
    chat, limits,
    row::{Cell, Place, same_name},
    sink::Sink,
    source::{Text, head, mixed_encodings, unreadable},
    spans,
};

/// The key under which a row that is a bare list, which can only be a chat transcript, is given.
const MESSAGES: &str = "messages";

pub(super) fn read(text: &Text, sink: &mut Sink) -> Result<()> {
    let start = head(text.reader()?, 4096)?;
    let mut start = start.iter().filter(|byte| !byte.is_ascii_whitespace());
    let is_list = start.next() == Some(&b'[');
    if has_a_row_a_line(text, is_list)? {
        let mut lines = Lines::new(text.reader()?);
        while let Some((number, line)) = lines.next()? {
            row(line, Place::Line(number), sink)?;
        }
        Ok(())
    } else if is_list {
        list(text, sink)
    } else {
        values(&text.whole()?, sink)
    }
}

/// Whether the first line is a whole value and more follow. A long list on one line is not read to find out.
fn has_a_row_a_line(text: &Text, is_list: bool) -> Result<bool> {
    let mut lines = Lines::new(text.reader()?.take(if is_list { 1 << 20 } else { limits::ROW_BYTES }));
    let Ok(Some((_, first))) = lines.next() else { return Ok(false) };
    Ok(serde_json::from_str::<IgnoredAny>(first).is_ok() && !matches!(lines.next(), Ok(None)))
}

struct Lines<R> {
    reader: BufReader<R>,
    line: Vec<u8>,
    number: u64,
}

impl<R: Read> Lines<R> {
    fn new(reader: R) -> Self {
        Self { reader: BufReader::with_capacity(1 << 16, reader), line: Vec::new(), number: 0 }
    }

    /// The next line with text, and its number.
    fn next(&mut self) -> Result<Option<(u64, &str)>> {
        self.line.clear();
        while self.line.trim_ascii().is_empty() {
            self.line.clear();
            self.number += 1;
            let mut reader = self.reader.by_ref().take(limits::ROW_BYTES + 1);
            if reader.read_until(b'\n', &mut self.line).map_err(unreadable)? == 0 {
                return Ok(None);
            }
        }
        let line = limits::check_size("the row", self.line.len() as u64, limits::ROW_BYTES)
            .and_then(|()| std::str::from_utf8(&self.line).map_err(|_| mixed_encodings()));
        // Files that were joined keep their byte-order marks.
        let line = line.map_err(|error| error.at(Place::Line(self.number)))?.trim_start_matches('\u{feff}');
        Ok(Some((self.number, line.trim_end())))
    }
}

/// Streams a top-level list.
fn list(text: &Text, sink: &mut Sink) -> Result<()> {
    struct Items<'a, 'b>(&'a mut Sink<'b>, &'a mut Result<()>);

    impl<'de> Visitor<'de> for Items<'_, '_> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a list of rows")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
            for number in 1.. {
                let Some(item) = items.next_element::<Box<RawValue>>()? else { break };
                *self.1 = row(item.get(), Place::Item(number), self.0);
                self.1.as_ref().map_err(de::Error::custom)?;
            }
            Ok(())
        }
    }

    let mut outcome = Ok(());
    let mut parser = serde_json::Deserializer::from_reader(BufReader::new(text.reader()?));
    let parsed = parser.deserialize_seq(Items(sink, &mut outcome)).and_then(|()| parser.end());
    outcome?;
    parsed.map_err(|error| syntax(&error).at(format_args!("line {}, column {}", error.line(), error.column())))
}

/// One object that holds the table or is its only row, or rows that each take several lines.
fn values(text: &str, sink: &mut Sink) -> Result<()> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>().peekable();
    let (mut line, mut counted) = (1, 0);
    while let Some(value) = values.next() {
        let located = |error| syntax(&error).at(format_args!("line {}, column {}", error.line(), error.column()));
        let value = value.map_err(located)?.get();
        let offset = value.as_ptr().addr() - text.as_ptr().addr();
        line += text[counted..offset].matches('\n').count() as u64;
        counted = offset;
        let is_only = sink.table.rows == 0 && values.peek().is_none();
        match serde_json::from_str::<Map<String, Value>>(if is_only { value } else { "" }) {
            Ok(object) if !spans::is_export(|key| object.contains_key(key)) && !is_row(&object, sink.wanted) => {
                container(object, Place::Line(line), sink)?
            }
            _ => row(value, Place::Line(line), sink)?,
        }
    }
    Ok(())
}

/// Whether a file's only object is itself a row: it has a wanted key, and its values are not whole columns.
pub(super) fn is_row(object: &Map<String, Value>, wanted: &[&str]) -> bool {
    wanted_keys(object, wanted) > 0
        && !object.values().any(|value| holds_rows(value, wanted))
        && columns_in(object).is_none()
}

fn wanted_keys(object: &Map<String, Value>, wanted: &[&str]) -> usize {
    object.keys().filter(|key| wanted.iter().any(|name| same_name(key, name))).count()
}

fn holds_rows(value: &Value, wanted: &[&str]) -> bool {
    rows_in(value).and_then(|rows| rows[0].as_object()).is_some_and(|first| wanted_keys(first, wanted) > 1)
        && !chat::is_transcript(value)
}

fn rows_in(value: &Value) -> Option<&Vec<Value>> {
    value.as_array().filter(|items| !items.is_empty() && items.iter().all(Value::is_object))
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

/// An object that is no row: columns, one list of rows beside some notes, or rows under their ids.
pub(super) fn container(mut object: Map<String, Value>, place: Place, sink: &mut Sink) -> Result<()> {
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
    if object.contains_key("format_version")
        && object.contains_key("spec")
        && let Some(cases) = object.shift_remove("cases")
    {
        let input = object["spec"].get("input").and_then(|input| Reading::deserialize(input).ok()).unwrap_or_default();
        sink.table.former_columns = [input.columns, input.former_columns].concat();
        return saved_report(cases, sink);
    }
    let lists = |test: &dyn Fn(&Value) -> bool| -> Vec<_> {
        object.iter().filter(|(_, value)| test(value)).map(|(key, _)| key.clone()).collect()
    };
    let known = Some(lists(&|value| holds_rows(value, sink.wanted))).filter(|known| !known.is_empty());
    let lists = known.unwrap_or_else(|| lists(&|value| rows_in(value).is_some()));
    match lists.as_slice() {
        [] if object.len() > 1 && object.values().all(Value::is_object) => {
            (1..).zip(object).try_for_each(|(number, (id, mut row))| {
                if let Some(row) = row.as_object_mut() {
                    row.entry("id").or_insert(id.into());
                }
                items_at(number, row, sink)
            })
        }
        [] => sink.object(place, object),
        [key] => {
            let Some(Value::Array(rows)) = object.shift_remove(key) else { return Ok(()) };
            for (key, value) in object {
                let kind = if rows_in(&value).is_some() { LeftoverKind::Unread } else { LeftoverKind::Title };
                sink.table.leave(format_args!("key `{key}`"), kind, &Cell::from(value).text());
            }
            items(rows, sink)
        }
        several => Err(Error::invalid(format!("`{}` are each a list of rows", several.join("` and `")))
            .help("save the list to be read as a file of its own")),
    }
}

/// The cases of a report that `--format json` saved, without their old verdicts.
fn saved_report(cases: Value, sink: &mut Sink) -> Result<()> {
    let cases: Vec<Case> = serde_json::from_value(cases)
        .map_err(|error| Error::invalid(format!("the report's cases cannot be read: {error}")))?;
    (1..).zip(cases).try_for_each(|(number, case)| sink.object(Place::Item(number), case.to_row()))
}

pub(super) fn items(rows: Vec<Value>, sink: &mut Sink) -> Result<()> {
    (1..).zip(rows).try_for_each(|(number, row)| items_at(number, row, sink))
}

fn items_at(number: u64, row: Value, sink: &mut Sink) -> Result<()> {
    let place = Place::Item(number);
    match row {
        Value::Object(object) => sink.object(place, object),
        list if rows_in(&list).is_some() => sink.keyed(place, [(MESSAGES, list.into())]),
        _ => Err(not_a_row().at(place)),
    }
}

fn row(json: &str, place: Place, sink: &mut Sink) -> Result<()> {
    let located = |error: serde_json::Error| match place {
        _ if error.is_data() => not_a_row().at(place),
        Place::Line(_) if error.line() == 1 => syntax(&error).at(format_args!("{place}, column {}", error.column())),
        _ => syntax(&error).at(place),
    };
    if json.trim_start().starts_with('[') {
        let messages: Vec<Map<String, Value>> = serde_json::from_str(json).map_err(located)?;
        return sink.keyed(place, [(MESSAGES, Value::from(messages).into())]);
    }
    let Pairs(pairs) = serde_json::from_str(json).map_err(located)?;
    if spans::is_export(|name| pairs.iter().any(|(Key(key), _)| key == name)) {
        let export = serde_json::from_str(json).map_err(located)?;
        return spans::collect(&export, sink.spans.get_or_insert_default()).map_err(|error| error.at(place));
    }
    let cell = |(Key(key), raw)| match cell(raw) {
        Ok(cell) => Ok((key, cell)),
        Err(error) => Err(syntax(&error).at(format_args!("{place}, `{key}`"))),
    };
    sink.keyed(place, pairs.into_iter().map(cell).collect::<Result<Vec<_>>>()?)
}

fn cell(raw: &RawValue) -> serde_json::Result<Cell> {
    Ok(match raw.get().as_bytes() {
        [b'-' | b'0'..=b'9', ..] => Cell::Number(raw.get().into()),
        _ => serde_json::from_str::<Value>(raw.get())?.into(),
    })
}

/// An object's entries, unparsed: a map would hide a repeated key, and a float would respell a number.
struct Pairs<'a>(Vec<(Key<'a>, &'a RawValue)>);

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Deserialize<'de> for Pairs<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Pairs(Vec::with_capacity(8)))
    }
}

impl<'de> Visitor<'de> for Pairs<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(pair) = map.next_entry()? {
            self.0.push(pair);
        }
        Ok(self)
    }
}

fn not_a_row() -> Error {
    Error::invalid("a row must be an object").help(r#"for example {"input": "…", "output": "…"}"#)
}

/// The parser's complaint without its position, which the caller knows better.
fn syntax(error: &serde_json::Error) -> Error {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
    let invalid = Error::invalid(format!("not valid JSON: {cause}"));
    match cause {
        "recursion limit exceeded" => limits::too_deep(),
        "expected value" | "key must be a string" => {
            invalid.help("JSON has no NaN, None, comments or single quotes; a missing value is `null`")
        }
        _ if error.is_eof() => invalid.help("the row or the file is cut short"),
        _ => invalid,
    }
}
