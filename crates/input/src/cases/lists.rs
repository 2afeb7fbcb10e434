//! Lists and objects in cells, where a CSV file or a sheet holds them as text.

use assize_core::literal;
use serde_json::Value;

use crate::row::Cell;

/// The cell's value, parsed if it is JSON in a string. `None` for a blank one.
pub(super) fn structured(cell: Cell) -> Option<Value> {
    if cell.is_blank() {
        return None;
    }
    Some(parse(&cell).unwrap_or_else(|| cell.into_value()))
}

/// What `open` finds in the list or the object that a cell holds.
pub(super) fn opened<T>(cell: &Cell, open: impl Fn(&Value) -> Option<T>) -> Option<T> {
    if let Cell::Json(value) = cell { open(value) } else { open(&parse(cell)?) }
}

/// The items of a list of references or passages. Anything else is one item.
pub(super) fn texts(cell: Cell) -> Vec<String> {
    let items = match (parse(&cell), cell) {
        // In a cell of text, `[1, 2, 3]` is more likely one answer than three.
        (Some(Value::Array(items)), _) if items.iter().all(|item| item.is_string() || item.is_object()) => items,
        (_, Cell::Json(Value::Array(items))) => items,
        // What pandas makes of an empty cell when a column is turned into text.
        (_, cell) if cell.is_blank() || cell.text() == "nan" => Vec::new(),
        (_, cell) => return vec![cell.into_text()],
    };
    items.into_iter().map(Cell::from).filter(|item| !item.is_blank()).map(Cell::into_text).collect()
}

fn parse(cell: &Cell) -> Option<Value> {
    if let Cell::Text(text) = cell { literal::parse(text) } else { None }
}
