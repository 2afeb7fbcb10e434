//! Reading and writing YAML, with errors that name the file, line and column.

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{self, DeserializeOwned},
};
use serde_saphyr::{Error as YamlError, Options};

use crate::{Error, Result};

/// Parses one document. `file` is only used in errors.
pub fn parse<T: DeserializeOwned>(text: &str, file: &str) -> Result<T> {
    serde_saphyr::from_str_with_options(text, options()).map_err(|error| explain(&error, text, file))
}

/// Parses every document of a file that may hold several, separated by `---`.
pub fn parse_all<T: DeserializeOwned>(text: &str, file: &str) -> Result<Vec<T>> {
    serde_saphyr::from_str_multiple_with_options(text, options()).map_err(|error| explain(&error, text, file))
}

pub fn write<T: Serialize>(value: &T) -> Result<String> {
    serde_saphyr::to_string(value).map_err(|error| Error::invalid(format!("cannot write YAML: {error}")))
}

/// Reads a section that may be left blank, as it is when all its lines are comments.
pub fn or_blank<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(deserializer: D) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

/// Reads true or false, also as `yes` and `no`, which Python's YAML readers take.
pub fn switch<'de, D: Deserializer<'de>, T: From<bool> + Default>(deserializer: D) -> Result<T, D::Error> {
    let word = match serde_json::Value::deserialize(deserializer)? {
        serde_json::Value::Null => return Ok(T::default()),
        serde_json::Value::String(word) => word.to_lowercase(),
        other => other.to_string(),
    };
    match word.as_str() {
        "true" | "yes" | "on" => Ok(true.into()),
        "false" | "no" | "off" => Ok(false.into()),
        _ => Err(de::Error::custom(format!("`{word}` is not true or false"))),
    }
}

fn options() -> Options {
    // Without strict booleans, an answer of `no` would become false.
    serde_saphyr::options! { strict_booleans: true, coerce_quoted_scalars: true, with_snippet: false }
}

/// Characters that word processors and web pages put in place of those that YAML needs.
const LOOKALIKES: [(char, &str); 9] = [
    ('\u{a0}', "a non-breaking space"),
    ('\u{202f}', "a narrow non-breaking space"),
    ('\u{2009}', "a thin space"),
    ('\u{3000}', "a full-width space"),
    ('\u{200b}', "a zero-width space"),
    ('\u{ff1a}', "a full-width colon"),
    ('\u{2013}', "an en dash"),
    ('\u{201c}', "a curly quote"),
    ('\u{2212}', "a minus sign that is no hyphen"),
];

/// The lookalike nearest to `line` that stands where YAML reads syntax: before a key's value begins, or at its start.
fn lookalike(text: &str, line: u64) -> Option<String> {
    let of_line = |(number, text): (u64, &str)| {
        let is_odd = |letter: char| LOOKALIKES.iter().any(|(odd, _)| *odd == letter);
        let (at, letter) = text.char_indices().find(|(_, letter)| is_odd(*letter))?;
        let before = text[..at].trim_start_matches([' ', '-']);
        let value = before.split_once(':').map_or(before, |(_, value)| value.trim_start());
        let is_syntax =
            value.is_empty() || !value.contains(' ') && (!before.contains(':') || value.parse::<f64>().is_ok());
        let (_, name) = LOOKALIKES.iter().find(|(odd, _)| *odd == letter).filter(|_| is_syntax)?;
        let column = text[..at].chars().count() + 1;
        Some((
            number.abs_diff(line),
            format!("line {number}, column {column} has {name} (U+{:04X})", u32::from(letter)),
        ))
    };
    (1..).zip(text.lines()).filter_map(of_line).filter(|(distance, _)| *distance <= 2).min().map(|(_, found)| found)
}

fn explain(error: &YamlError, text: &str, file: &str) -> Error {
    let plain = plain(error, file);
    match error.location().and_then(|at| lookalike(text, at.line())) {
        Some(found) => Error::invalid(format!("{}; {found}", plain.message)).help("type it again as a plain character"),
        None => plain,
    }
}

fn plain(error: &YamlError, file: &str) -> Error {
    let place = match error.location() {
        Some(at) => format!("{file}:{}:{}", at.line(), at.column()),
        None => file.to_owned(),
    };
    match error.original_error() {
        YamlError::SerdeUnknownField { field, expected, .. } => {
            Error::invalid(format!("unknown key `{field}` in {place}")).suggest(field, expected.iter().copied())
        }
        YamlError::SerdeUnknownVariant { variant, expected, .. } => {
            Error::invalid(format!("unknown value `{variant}` in {place}")).suggest(variant, expected.iter().copied())
        }
        other => Error::invalid(other.render_with_formatter(&serde_saphyr::UserMessageFormatter)).at(place),
    }
}
