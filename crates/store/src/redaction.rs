//! Applying privacy settings to what is read of one run, so that any report of it comes out redacted.

use assize_core::{
    Case, Result,
    privacy::{Privacy, Shown},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{Row, damaged};

/// Under these keys a text is one of assize's own words or hashes, which a broad pattern must not garble.
const OWN_WORDS: [&str; 14] = [
    "verdict",
    "judged",
    "status",
    "kind",
    "type",
    "winner",
    "severity",
    "style",
    "scale",
    "time",
    "graders",
    "key",
    "questions",
    "fingerprint",
];

/// Under these keys, the keys of an object are users' text too.
const KEYED_BY_TEXT: [&str; 7] = ["meta", "extra", "metadata", "tool_args", "tool_result", "params", "expected"];

/// Applies privacy settings to what is read of one run.
#[derive(Debug)]
pub struct Redaction(pub Privacy);

impl Redaction {
    /// `row.outcome` may be any record about the case.
    pub fn row<O: DeserializeOwned>(&self, row: Row<Value>) -> Result<Row<O>> {
        let Row { position, case, mut outcome, calls } = row;
        let mut shown = self.0.show(&case);
        self.hide(&mut outcome, &mut shown);
        let case = self.finished(position, &case, shown)?;
        if let Some(id) = outcome.get_mut("id") {
            *id = case.id.as_str().into();
        }
        Ok(Row { position, case, outcome: serde_json::from_value(outcome).map_err(damaged)?, calls })
    }

    pub fn case(&self, position: u64, case: &Case) -> Result<Case> {
        self.finished(position, case, self.0.show(case))
    }

    /// A withheld value, such as a patient's name, is hidden wherever the case repeats it. A case whose id is private
    /// goes by its number, so that no two come to share one.
    fn finished(&self, position: u64, original: &Case, mut shown: Shown<'_>) -> Result<Case> {
        let mut case = Case::clone(&shown);
        if self.0.withholds_anything() {
            let mut json = json!(case);
            self.hide(&mut json, &mut shown);
            case = serde_json::from_value(json).map_err(damaged)?;
        }
        Ok(if case.id == original.id { case } else { Case { id: format!("case-{}", position + 1), ..case } })
    }

    /// A record that is about no one case.
    pub fn record<T: Serialize + DeserializeOwned>(&self, record: &T) -> Result<T> {
        let mut json = json!(record);
        self.hide(&mut json, &mut Shown::default());
        serde_json::from_value(json).map_err(damaged)
    }

    /// Goes over every text, so that a new field is redacted without being named here.
    pub fn hide(&self, value: &mut Value, about: &mut Shown<'_>) {
        self.hide_under("", false, value, about);
    }

    fn hide_under(&self, key: &str, in_users_data: bool, value: &mut Value, about: &mut Shown<'_>) {
        match value {
            Value::String(_) if !in_users_data && OWN_WORDS.contains(&key) => {}
            Value::String(text) => *text = self.0.hide_in(text, about),
            Value::Array(items) => items.iter_mut().for_each(|item| self.hide_under(key, in_users_data, item, about)),
            Value::Object(fields) => {
                let in_users_data = in_users_data || KEYED_BY_TEXT.contains(&key);
                let hidden = std::mem::take(fields).into_iter().map(|(name, mut field)| {
                    self.hide_under(&name, in_users_data, &mut field, about);
                    (if in_users_data { self.0.hide_in(&name, about) } else { name }, field)
                });
                *fields = hidden.collect();
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
}
