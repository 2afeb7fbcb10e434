//! One row of any table: its cells, the headers that it shares with the other rows, and its place.

use std::{borrow::Cow, collections::HashMap, fmt, sync::Arc};

use assize_core::{Error, Result};
use serde_json::{Map, Value};

use crate::{limits, reshape::Tool};

/// One row of a table.
#[derive(Debug, Clone)]
pub struct Row {
    pub(crate) headers: Arc<Headers>,
    /// By the header's position. Cells past the end are absent.
    pub(crate) cells: Vec<Cell>,
    pub(crate) place: Place,
}

impl Row {
    /// The cell as text, which is empty for a null. `None` when the row has no such column or key.
    /// Letter case, spaces and punctuation in `header` do not matter.
    pub fn get(&self, header: &str) -> Option<Cow<'_, str>> {
        self.cell(header).map(Cell::text)
    }

    /// The cell as the file typed it. The cells of CSV files and sheets are all strings.
    pub fn value(&self, header: &str) -> Option<Value> {
        self.cell(header).cloned().map(Cell::into_value)
    }

    /// The headers seen so far. In JSON, later rows may add to them.
    pub fn headers(&self) -> &[String] {
        &self.headers.names
    }

    /// Where the row stands in its file, such as `line 12`.
    pub fn place(&self) -> String {
        self.place.to_string()
    }

    pub fn into_map(self) -> Map<String, Value> {
        let cells = self.headers.names.iter().zip(self.cells).filter(|(_, cell)| *cell != Cell::Absent);
        cells.map(|(header, cell)| (header.clone(), cell.into_value())).collect()
    }

    /// A row that names its own columns, which are added to `headers` as they come.
    pub(crate) fn keyed<K: AsRef<str>>(
        headers: &mut Arc<Headers>,
        place: Place,
        pairs: impl IntoIterator<Item = (K, Cell)>,
    ) -> Result<Self> {
        let mut cells = Vec::with_capacity(headers.names.len());
        for (key, cell) in pairs {
            headers.put(&mut cells, key.as_ref(), cell).map_err(|error| error.at(place))?;
        }
        Ok(Self { headers: Arc::clone(headers), cells, place })
    }

    /// The cells that are numbers, as they were written, by header.
    pub(crate) fn numbers(&self) -> impl Iterator<Item = (&str, &str)> {
        let cells = self.headers.names.iter().zip(&self.cells);
        cells.filter_map(|(header, cell)| if let Cell::Number(text) = cell { Some((&**header, &**text)) } else { None })
    }

    fn cell(&self, header: &str) -> Option<&Cell> {
        self.cells.get(position(&self.headers.names, header)?).filter(|cell| **cell != Cell::Absent)
    }

    pub(crate) fn take(&mut self, column: usize) -> Cell {
        self.cells.get_mut(column).map(std::mem::take).unwrap_or_default()
    }

    pub(crate) fn check_limits(&self) -> Result<()> {
        self.headers.names.iter().zip(&self.cells).try_for_each(|(header, cell)| {
            let bytes = match cell {
                Cell::Absent => Ok(0),
                Cell::Text(text) | Cell::Number(text) => Ok(text.len()),
                Cell::Json(value) => size(value, 0),
            };
            bytes
                .and_then(|bytes| limits::check_size("the field", bytes as u64, limits::FIELD_BYTES))
                .map_err(|error| error.at(format_args!("{}, `{header}`", self.place)))
        })
    }
}

/// About how many bytes a value holds.
fn size(value: &Value, depth: usize) -> Result<usize> {
    match value {
        Value::Array(_) | Value::Object(_) if depth == limits::NESTING => Err(limits::too_deep()),
        Value::Array(items) => items.iter().map(|item| size(item, depth + 1)).sum(),
        Value::Object(map) => map.iter().map(|(key, item)| Ok(key.len() + size(item, depth + 1)?)).sum(),
        Value::String(text) => Ok(text.len()),
        _ => Ok(1),
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) enum Cell {
    /// The row lacks this key.
    #[default]
    Absent,
    Text(String),
    /// A number as it was written, since `1.50` or a 30-digit id would not survive a float.
    Number(String),
    /// A null, a boolean, a list or an object.
    Json(Value),
}

impl Cell {
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Absent | Self::Json(Value::Null) => "".into(),
            Self::Text(text) | Self::Number(text) => text.into(),
            Self::Json(value) => value.to_string().into(),
        }
    }

    pub fn into_text(self) -> String {
        match self {
            Self::Text(text) | Self::Number(text) => text,
            other => other.text().into_owned(),
        }
    }

    pub fn into_value(self) -> Value {
        match self {
            Self::Absent => Value::Null,
            Self::Text(text) => text.into(),
            Self::Number(text) => text.parse().map_or_else(|_| text.into(), Value::Number),
            Self::Json(value) => value,
        }
    }

    /// Whether it holds anything, which an empty list does not.
    pub fn is_filled(&self) -> bool {
        !self.is_blank()
            && !matches!(self, Self::Json(Value::Array(items)) if items.is_empty())
            && *self != Self::Text("[]".into())
    }

    pub fn is_blank(&self) -> bool {
        match self {
            Self::Absent | Self::Json(Value::Null) => true,
            Self::Text(text) => text.trim().is_empty(),
            _ => false,
        }
    }
}

impl From<Value> for Cell {
    fn from(value: Value) -> Self {
        match value {
            Value::String(text) => Self::Text(text),
            Value::Number(number) => Self::Number(number.to_string()),
            other => Self::Json(other),
        }
    }
}

/// A 1-based position, in the unit that the file's users would look for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Line(u64),
    Row(u64),
    Item(u64),
    Page(u64),
    Paragraph(u64),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(number) => write!(f, "line {number}"),
            Self::Row(number) => write!(f, "row {number}"),
            Self::Item(number) => write!(f, "item {number}"),
            Self::Page(number) => write!(f, "page {number}"),
            Self::Paragraph(number) => write!(f, "paragraph {number}"),
        }
    }
}

/// A table's headers, each distinct.
#[derive(Debug, Clone, Default)]
pub(crate) struct Headers {
    pub names: Vec<String>,
    /// Whether the rows are those of a CSV file or a sheet, where people also write notes and totals.
    pub is_grid: bool,
    /// The tool that wrote the file.
    pub tool: Option<&'static Tool>,
    positions: HashMap<String, usize>,
}

impl Headers {
    /// Adds a column. A repeated name becomes `name (2)`.
    pub fn push(&mut self, name: &str) -> Result<usize> {
        limits::check_columns(self.names.len() + 1)?;
        let (mut unique, mut copy) = (name.to_owned(), 1);
        while self.positions.contains_key(&unique) {
            copy += 1;
            unique = format!("{name} ({copy})");
        }
        self.positions.insert(unique.clone(), self.names.len());
        self.names.push(unique);
        Ok(self.names.len() - 1)
    }

    /// Puts a value under its key, in a row of a format whose rows name their own columns.
    pub fn put(self: &mut Arc<Self>, cells: &mut Vec<Cell>, key: &str, cell: Cell) -> Result<()> {
        let vacant = |column: usize| cells.get(column).is_none_or(|cell| *cell == Cell::Absent);
        let in_order = self.names.get(cells.len()).is_some_and(|name| name == key).then_some(cells.len());
        // `Answer` in one row and `answer` in the next are one column.
        let respelt = || self.names.iter().position(|name| name.trim().eq_ignore_ascii_case(key.trim()));
        let known = in_order.or_else(|| self.positions.get(key).copied()).or_else(|| respelt().filter(|&c| vacant(c)));
        let column = match known {
            Some(column) if vacant(column) => column,
            Some(_) => return Err(Error::invalid(format!("the key `{key}` stands twice in one row"))),
            None => Arc::make_mut(self).push(key)?,
        };
        if cells.len() <= column {
            cells.resize(column + 1, Cell::Absent);
        }
        cells[column] = cell;
        Ok(())
    }
}

/// A header's letters and digits in lower case, so that `Ground Truth`, `ground_truth` and `groundTruth` are one name.
pub(crate) fn letters(header: &str) -> impl Iterator<Item = char> {
    header.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
}

pub(crate) fn same_name(a: &str, b: &str) -> bool {
    letters(a).eq(letters(b)) && (a == b || letters(a).next().is_some())
}

/// The header spelt exactly so, or else the first one of that name.
pub(crate) fn position(headers: &[String], name: &str) -> Option<usize> {
    let exact = headers.iter().position(|header| header == name);
    exact.or_else(|| headers.iter().position(|header| same_name(header, name)))
}
