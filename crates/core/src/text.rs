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
