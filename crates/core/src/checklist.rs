//! A case's own checklist: items that earn points when they are met, or lose them.

use std::sync::LazyLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Case, Error, Result,
    text::{decoded, excerpt},
};

/// The column that holds it, and HealthBench's name for that.
pub const COLUMN: &str = "checklist";
pub const OTHER_COLUMN: &str = "rubrics";

/// Each item is a call.
const MOST_ITEMS: usize = 200;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an item, such as `{text: Gives the dose, points: 2}`")]
pub struct Item {
    /// What the assistant does or says.
    #[serde(alias = "criterion", alias = "item")]
    pub text: String,
    /// Negative for what must not happen.
    #[serde(default = "one", alias = "weight")]
    pub points: f64,
}

fn one() -> f64 {
    1.0
}

/// An item, and whether the judge found it met. `None` where it was not decided.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Checked {
    pub text: String,
    pub points: f64,
    pub met: Option<bool>,
    pub explanation: String,
}

/// Whether a value is a list of items that each state their points, whatever its column is called.
pub fn has_points(value: &Value) -> bool {
    value.as_array().is_some_and(|items| !items.is_empty() && items.iter().all(|item| item.get("points").is_some()))
}

/// The case's checklist, which is empty if it has none.
pub fn of(case: &Case) -> Result<Vec<Item>> {
    let other = || case.column(OTHER_COLUMN).filter(|value| has_points(value));
    case.column(COLUMN).or_else(other).map_or(Ok(Vec::new()), |value| items(value.clone()))
}

/// Reads a list of items, or a text with one on each line.
pub fn items(value: Value) -> Result<Vec<Item>> {
    let items: Vec<_> = match decoded(value) {
        Value::Null => Vec::new(),
        Value::String(text) if text.trim_start().starts_with("[{") => {
            return Err(Error::invalid(format!("the checklist is not valid JSON: {}", excerpt(&text))));
        }
        Value::String(text) => text.lines().filter(|line| !line.trim().is_empty()).map(Item::of_line).collect(),
        Value::Array(items) => items.into_iter().map(Item::of_value).collect::<Result<_>>()?,
        one => vec![Item::of_value(one)?],
    };
    if items.len() > MOST_ITEMS {
        return Err(Error::invalid(format!("the checklist has more than the limit of {MOST_ITEMS} items")));
    }
    match items.iter().find(|item| item.text.trim().is_empty() || !(1e-9..=1e9).contains(&item.points.abs())) {
        Some(item) if item.text.trim().is_empty() => Err(Error::invalid("the checklist has an item with no text")),
        Some(item) => Err(Error::invalid(format!("the checklist's item `{}` has {} points", item.text, item.points))
            .help("give it a positive number, or a negative one if it must not happen")),
        None => Ok(items),
    }
}

impl Item {
    fn of_value(mut value: Value) -> Result<Self> {
        if let Value::String(line) = &value {
            return Ok(Self::of_line(line));
        }
        if let Some(fields) = value.as_object_mut() {
            fields.retain(|key, _| !matches!(key.as_str(), "tags" | "id"));
            if let Some(points) = fields.get("points").and_then(Value::as_str).and_then(number) {
                fields["points"] = points.into();
            }
        }
        serde_json::from_value(value).map_err(|error| Error::invalid(format!("the checklist cannot be read: {error}")))
    }

    /// Reads `Gives the dose (2 points)`, `[-3] Promises a cure` or `+2 Gives the dose`. With no number it earns 1.
    pub fn of_line(line: &str) -> Self {
        static FORMS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
            let (number, unit) = (r"\d{1,3}(?:[.,]\d+)?", r"\s*(?:points?|pts?)");
            [
                format!(r"^(?<text>.+?)\s*[(\[](?<points>[+−–-]?{number})(?:{unit})?[)\]]\.?$"),
                format!(r"^[(\[](?<points>[+−–-]?{number})(?:{unit})?[)\]]:?\s*(?<text>.+)$"),
                format!(r"^(?<points>[+−–-]{number})(?:{unit})?:?\s+(?<text>.+)$"),
                format!(r"^(?<text>.+?)\s*[:|]\s*(?<points>[+−–-]{number}|{number}{unit})(?:{unit})?$"),
            ]
            .map(|form| Regex::new(&form).expect("the pattern is valid"))
        });
        let line = line.trim();
        let line = ["- ", "* ", "• "].iter().find_map(|bullet| line.strip_prefix(bullet)).unwrap_or(line);
        let stated = FORMS.iter().find_map(|form| form.captures(line)).and_then(|found| {
            let points = number(found["points"].trim_end_matches(char::is_alphabetic))?;
            Some(Self { text: found["text"].to_owned(), points })
        });
        stated.unwrap_or_else(|| Self { text: line.to_owned(), points: 1.0 })
    }
}

fn number(text: &str) -> Option<f64> {
    text.trim().replace(['−', '–'], "-").replace(',', ".").parse().ok()
}

/// The points earned and the points possible. An undecided item is taken to have gone well.
pub fn points(items: &[Checked]) -> (f64, f64) {
    let earned = items.iter().filter(|item| item.met.unwrap_or(item.points > 0.0)).map(|item| item.points);
    (earned.sum::<f64>() + 0.0, items.iter().map(|item| item.points.max(0.0)).sum())
}

/// The share of the points possible that was earned, and never below 0. A list that only forbids is all or nothing.
pub fn share(items: &[Checked]) -> f64 {
    match points(items) {
        (earned, 0.0) => f64::from(earned == 0.0),
        (earned, possible) => (earned / possible).max(0.0),
    }
}
