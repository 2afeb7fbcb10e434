//! JSON Lines, a JSON list of rows, and rows that each take several lines.

use std::{
    borrow::Cow,
    fmt,
    io::{BufRead, BufReader, Read},
};

use assize_core::{Error, Result};
use serde::{
    Deserialize,
    de::{self, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Map, Value, value::RawValue};

use super::{
    lists,
    non_finite::{AsNull, as_null},
};
use crate::{
    limits,
    row::{Cell, Place},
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
    let has_a_row_a_line = has_a_row_a_line(text, is_list)?;
    super::applies("--list", sink.layout.list.is_some() && (is_list || has_a_row_a_line), "one object")?;
    if has_a_row_a_line {
        let mut lines = Lines::new(text.reader()?);
        while let Some((number, line)) = lines.next()? {
            row(&as_null(line), Place::Line(number), sink)?;
        }
        Ok(())
    } else if is_list {
        list(text, sink)
    } else {
        values(&as_null(&text.whole()?), sink)
    }
}

/// Whether the first line is a whole value and more follow. A long list on one line is not read to find out.
fn has_a_row_a_line(text: &Text, is_list: bool) -> Result<bool> {
    let mut lines = Lines::new(text.reader()?.take(if is_list { 1 << 20 } else { limits::ROW_BYTES }));
    let Ok(Some((_, first))) = lines.next() else { return Ok(false) };
    let is_whole = |line: &str| serde_json::from_str::<IgnoredAny>(&as_null(line)).is_ok();
    let (starts_a_row, is_whole_value) = (first.starts_with("{\""), is_whole(first));
    Ok(match lines.next() {
        Ok(None) => false,
        // The first row may be the damaged one.
        Ok(Some((_, second))) => is_whole_value || starts_a_row && second.starts_with('{') && is_whole(second),
        Err(_) => is_whole_value,
    })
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
    let mut parser = serde_json::Deserializer::from_reader(BufReader::new(AsNull::new(BufReader::new(text.reader()?))));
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
        let is_spans = || serde_json::from_str(value).is_ok_and(|Pairs(pairs)| is_export(&pairs));
        match is_only && value.starts_with('{') && !is_spans() {
            true => lists::read(value, Place::Line(line), sink)?,
            false => row(value, Place::Line(line), sink)?,
        }
    }
    Ok(())
}

pub(super) fn row(json: &str, place: Place, sink: &mut Sink) -> Result<()> {
    match parse(json, place) {
        Ok(Parsed::Row(cells)) => sink.keyed(place, cells),
        Ok(Parsed::Spans(export)) => {
            spans::collect(&export, sink.spans.get_or_insert_default()).map_err(|error| error.at(place))
        }
        Err(error) => sink.bad_row(place, error),
    }
}

enum Parsed<'a> {
    Row(Vec<(Cow<'a, str>, Cell)>),
    Spans(Value),
}

fn parse(json: &str, place: Place) -> Result<Parsed<'_>> {
    let located = |error: serde_json::Error| match place {
        _ if error.is_data() => not_a_row().at(place),
        Place::Line(_) if error.line() == 1 => syntax(&error).at(format_args!("{place}, column {}", error.column())),
        _ => syntax(&error).at(place),
    };
    let within = |limit| limits::check_values(json, limit).map_err(|error| error.at(place));
    if json.trim_start().starts_with('[') {
        within(limits::ROW_VALUES)?;
        let messages: Vec<Map<String, Value>> = serde_json::from_str(json).map_err(located)?;
        return Ok(Parsed::Row(vec![(MESSAGES.into(), Value::from(messages).into())]));
    }
    let Pairs(pairs) = serde_json::from_str(json)
        .map_err(|error| within(limits::ROW_VALUES).err().unwrap_or_else(|| located(error)))?;
    if is_export(&pairs) {
        within(limits::FILE_VALUES)?;
        return serde_json::from_str(json).map(Parsed::Spans).map_err(located);
    }
    within(limits::ROW_VALUES)?;
    let cell = |(Key(key), raw)| match cell(raw) {
        Ok(cell) => Ok((key, cell)),
        Err(error) => Err(syntax(&error).at(format_args!("{place}, `{key}`"))),
    };
    pairs.into_iter().map(cell).collect::<Result<_>>().map(Parsed::Row)
}

fn is_export(pairs: &[(Key, &RawValue)]) -> bool {
    spans::is_export(|name| pairs.iter().any(|(Key(key), _)| key == name))
}

fn cell(raw: &RawValue) -> serde_json::Result<Cell> {
    Ok(match raw.get().as_bytes() {
        [b'-' | b'0'..=b'9', ..] => Cell::Number(raw.get().into()),
        _ => serde_json::from_str::<Value>(raw.get())?.into(),
    })
}

/// An object's entries, unparsed: a map would hide a repeated key, and a float would respell a number.
pub(super) struct Pairs<'a>(pub Vec<(Key<'a>, &'a RawValue)>);

#[derive(Deserialize)]
pub(super) struct Key<'a>(#[serde(borrow)] pub Cow<'a, str>);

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
            if self.0.len() == limits::ROW_VALUES {
                return Err(de::Error::custom("too many keys"));
            }
            self.0.push(pair);
        }
        Ok(self)
    }
}

fn not_a_row() -> Error {
    Error::invalid("a row must be an object").help(r#"for example {"input": "…", "output": "…"}"#)
}

/// The parser's complaint without its position, which the caller knows better.
pub(super) fn syntax(error: &serde_json::Error) -> Error {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
    let invalid = Error::invalid(format!("not valid JSON: {cause}"));
    match cause {
        "recursion limit exceeded" => limits::too_deep(),
        "expected value" | "key must be a string" => {
            invalid.help("JSON has no None, comments or single quotes; a missing value is `null`")
        }
        _ if error.is_eof() => invalid.help("the row or the file is cut short"),
        _ => invalid,
    }
}
