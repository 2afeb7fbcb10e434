//! Reading and writing YAML, with errors that name the file, line and column.

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{self, DeserializeOwned},
};
use serde_saphyr::{Error as YamlError, Options};

use crate::{Error, Result};

/// Parses one document. `file` is only used in errors.
pub fn parse<T: DeserializeOwned>(text: &str, file: &str) -> Result<T> {
    serde_saphyr::from_str_with_options(text, options()).map_err(|error| explain(&error, file))
}

/// Parses every document of a file that may hold several, separated by `---`.
pub fn parse_all<T: DeserializeOwned>(text: &str, file: &str) -> Result<Vec<T>> {
    serde_saphyr::from_str_multiple_with_options(text, options()).map_err(|error| explain(&error, file))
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
    serde_saphyr::options! { strict_booleans: true, with_snippet: false }
}

fn explain(error: &YamlError, file: &str) -> Error {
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
