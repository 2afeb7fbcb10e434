//! Values as the text that a reader sees.

use serde_json::Value;

/// A JSON value as the text that a reader would see.
pub fn text(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text,
        other => other.to_string(),
    }
}

/// The first `chars` characters, with an ellipsis if there were more.
pub fn shorten(text: &str, chars: usize) -> String {
    text.char_indices().nth(chars).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

/// The start of a text that an error quotes.
pub fn excerpt(text: &str) -> String {
    shorten(text.trim(), 300)
}

/// A list or an object that was written as a string, as the arguments and results of tools are.
pub fn decoded(value: Value) -> Value {
    value.as_str().and_then(crate::literal::parse).unwrap_or(value)
}

/// Calls `edit` on each string in `value`.
pub(crate) fn each_string(value: &mut Value, edit: &mut dyn FnMut(&mut String)) {
    match value {
        Value::String(text) => edit(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_string(item, edit)),
        Value::Object(fields) => fields.values_mut().for_each(|field| each_string(field, edit)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
