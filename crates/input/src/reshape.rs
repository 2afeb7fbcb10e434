//! Gives a row's nested values columns of their own, and reads the rows of other tools under the product's names.

mod preferences;
mod tools;

use std::{borrow::Cow, sync::Arc};

use assize_core::Result;
use serde_json::{Map, Value};
pub(crate) use tools::Tool;

use crate::{
    Row,
    chat::envelope,
    fields::{self, may_be_gold, qualified_field, usual_field},
    path,
    row::{Cell, Headers, position},
};

/// How many levels down a field is looked for under its usual names.
const DEPTH: usize = 2;

#[derive(Default)]
pub(crate) struct Reshaper {
    /// The headers and paths that the user named.
    named: Vec<String>,
    /// Whether to find fields by their names, and the files of other tools.
    finds_cases: bool,
    /// Set at the first row. Most files need no reshaping.
    is_needed: Option<bool>,
    pub headers: Arc<Headers>,
}

impl Reshaper {
    pub fn new(named: Vec<String>, finds_cases: bool) -> Self {
        Self { named, finds_cases, ..Self::default() }
    }

    pub fn is_used(&self) -> bool {
        self.is_needed == Some(true)
    }

    pub fn row(&mut self, row: Row) -> Result<Row> {
        let is_needed = *self.is_needed.get_or_insert_with(|| {
            let fields = row.clone().into_map();
            self.named.iter().any(|name| path::is_path(name) && position(row.headers(), name).is_none())
                || self.finds_cases && (Tool::of(&fields).is_some() || !nested_fields(&fields).is_empty())
        });
        if !is_needed {
            return Ok(row);
        }
        let place = row.place;
        // A number keeps the spelling that it has in the file.
        let numbers: Map<_, _> = row.numbers().map(|(header, number)| (header.to_owned(), number.into())).collect();
        let mut fields = row.into_map();
        let named =
            self.named.iter().filter_map(|name| Some((name.clone(), Cow::into_owned(path::get(&fields, name)?))));
        let named: Vec<_> = named.collect();
        if let Some(tool) = Tool::of(&fields).filter(|_| self.finds_cases) {
            fields = tool.read(fields).map_err(|error| error.at(place))?;
            if self.headers.tool.is_none() {
                Arc::make_mut(&mut self.headers).tool = Some(tool);
            }
        }
        let nested = if self.finds_cases { nested_fields(&fields) } else { Vec::new() };
        for (name, value) in named.into_iter().chain(nested) {
            if !fields.keys().any(|key| crate::row::same_name(key, &name)) {
                fields.insert(name, value);
            }
        }
        let cell = |(header, value): (String, Value)| match numbers.get(&header).and_then(Value::as_str) {
            Some(number) if number.parse().ok() == value.as_f64() => (header, Cell::Number(number.to_owned())),
            _ => (header, value.into()),
        };
        Row::keyed(&mut self.headers, place, fields.into_iter().map(cell))
    }
}

/// The nested values that have a usual name of a field which no column surely has.
fn nested_fields(row: &Map<String, Value>) -> Vec<(String, Value)> {
    let enters = |key: &str, value: &Value| {
        usual_field(key).is_none() && envelope::request(value).is_none() && envelope::reply(value).is_none()
    };
    let is_open =
        |field| !row.keys().any(|key| usual_field(key) == Some(fields::names(field).name()) && !may_be_gold(key));
    let mut found = path::nested(row, DEPTH, &enters);
    found.retain(|(path, value)| !value.is_boolean() && qualified_field(path).is_some_and(is_open));
    found
}

/// The paths that a person could choose a field from.
pub(crate) fn paths(row: &Row) -> Vec<String> {
    path::nested(&row.clone().into_map(), DEPTH + 1, &|_, _| true).into_iter().map(|(path, _)| path).collect()
}
