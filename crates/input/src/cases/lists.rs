//! Lists and objects in cells, where a CSV file or a sheet holds them as text.

use serde_json::Value;

use crate::row::Cell;

/// The cell's value, parsed if it is JSON in a string. `None` for a blank one.
pub(super) fn structured(cell: Cell) -> Option<Value> {
    if cell.is_blank() {
        return None;
    }
    Some(parse(&cell).unwrap_or_else(|| cell.into_value()))
}

/// The list in a cell, if it `fits`. Otherwise the cell as it was.
pub(super) fn unpacked(cell: Cell, fits: impl Fn(&Value) -> bool) -> Result<Value, Cell> {
    match cell {
        Cell::Json(value) if fits(&value) => Ok(value),
        Cell::Text(ref text) if text.starts_with('[') => parse(&cell).filter(fits).ok_or(cell),
        other => Err(other),
    }
}

/// The items of a list of references or passages. Anything else is one item.
pub(super) fn texts(cell: Cell) -> Vec<String> {
    let items = match (parse(&cell), cell) {
        // In a cell of text, `[1, 2, 3]` is more likely one answer than three.
        (Some(Value::Array(items)), _) if items.iter().all(|item| item.is_string() || item.is_object()) => items,
        (_, Cell::Json(Value::Array(items))) => items,
        (_, cell) if cell.is_blank() => Vec::new(),
        (_, cell) => return vec![cell.into_text()],
    };
    items.into_iter().map(Cell::from).filter(|item| !item.is_blank()).map(Cell::into_text).collect()
}

fn parse(cell: &Cell) -> Option<Value> {
    let Cell::Text(text) = cell else { return None };
    let text = Some(text.trim()).filter(|text| text.starts_with(['[', '{']) && text.ends_with([']', '}']))?;
    serde_json::from_str(text).ok().or_else(|| serde_json::from_str(&python_to_json(text)?).ok())
}

/// Respells a Python literal, which is how pandas writes a list into a CSV file.
fn python_to_json(literal: &str) -> Option<String> {
    let mut json = String::with_capacity(literal.len());
    let mut rest = literal;
    while let Some(open) = rest.find(['\'', '"']) {
        let between = &rest[..open];
        // NumPy prints an array's items with no commas.
        let comma = if between.trim().is_empty() { "," } else { "" };
        json += &(constants(between) + comma);
        let (text, after) = python_string(&rest[open..])?;
        json += &Value::from(text).to_string();
        rest = after;
    }
    Some(json + &constants(rest))
}

fn constants(code: &str) -> String {
    code.replace("None", "null").replace("True", "true").replace("False", "false")
}

/// The string literal at the start of `code`, and what follows it.
fn python_string(code: &str) -> Option<(String, &str)> {
    let mut chars = code.chars();
    let quote = chars.next()?;
    let mut text = String::new();
    loop {
        text.push(match chars.next()? {
            '\\' => match chars.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'x' => code_point(&mut chars, 2)?,
                'u' => code_point(&mut chars, 4)?,
                'U' => code_point(&mut chars, 8)?,
                escaped @ ('\\' | '\'' | '"') => escaped,
                _ => return None,
            },
            end if end == quote => return Some((text, chars.as_str())),
            other => other,
        });
    }
}

fn code_point(chars: &mut std::str::Chars, digits: usize) -> Option<char> {
    char::from_u32(u32::from_str_radix(&chars.take(digits).collect::<String>(), 16).ok()?)
}
