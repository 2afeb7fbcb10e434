//! A run as it may be handed on: the same figures, without withheld parts and private values.

use std::sync::Arc;

use assize_core::{
    Case,
    privacy::{Privacy, Shown},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{
    Engine, Kind, PrivacySettings, Result, Run,
    audit::Audit,
    compare::Comparison,
    privacy::add_new,
    store::{Row, damaged},
    suite::SuiteSummary,
    summary::Summary,
};

const NOTE: &str =
    "This copy is redacted. Names and postal addresses remain unless a pattern or `withhold` covers them.";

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

/// These parts of a summary quote cases without saying which, so they are left out. Each case still tells its own.
const QUOTING_ANY_CASE: [&str; 3] = ["/causes", "/themes", "/failures/gold_items"];

/// Applies privacy settings to what is read of one run.
#[derive(Debug)]
pub(crate) struct Redaction(Privacy);

impl Engine {
    /// An engine and a run from which any report comes out redacted: by the built-in kinds, the run's own settings,
    /// the config's and `more`.
    pub async fn redacted(&self, run: &Run, more: &PrivacySettings) -> Result<(Self, Run)> {
        let mut spec = run.spec.clone();
        add_new(spec.options.redact.get_or_insert_default(), more.redact.as_deref().unwrap_or_default());
        add_new(&mut spec.options.withhold, &more.withhold);
        spec.add_privacy(&self.config.current()?);
        crate::pipeline::check_withheld(&spec)?;
        let redaction = Arc::new(Redaction(spec.privacy()?));
        let store = self.store.redacted(redaction.clone());

        let mut summary = match run.kind {
            _ if let Some(stored) = &run.summary => stored.clone(),
            Kind::Judge => json!(Summary::compute(&self.store, run).await?),
            Kind::Suite => json!(SuiteSummary::compute(&self.store, run).await?),
            Kind::Compare => json!(Comparison::of(&self.store, run).await?),
            Kind::Audit => json!(Audit::of(&self.store, run).await?),
            Kind::Tune => Value::Null,
        };
        // An example quotes its case, which alone can tell what is private in it.
        for example in examples(&mut summary) {
            let row = self.store.row::<Value>(run, example["id"].as_str().unwrap_or_default()).await?;
            *example = redaction.row::<Value>(Row { outcome: example.take(), ..row })?.outcome;
        }
        for part in QUOTING_ANY_CASE {
            match summary.pointer_mut(part) {
                Some(Value::Array(items)) => items.clear(),
                Some(Value::Object(fields)) => fields.clear(),
                _ => {}
            }
        }
        redaction.hide(&mut summary, &mut Shown::default());
        summary.get_mut("notes").and_then(Value::as_array_mut).into_iter().for_each(|notes| notes.push(NOTE.into()));

        // A pattern may spell out what it hides, and what was left out of the input was cut short when it was read.
        let mut spec = run.spec.clone();
        spec.options.redact.iter_mut().for_each(Vec::clear);
        spec.earlier_privacy.clear();
        spec.rubric = spec.rubric.map(|rubric| redaction.0.without_withheld(rubric));
        spec.input.leftovers.iter_mut().for_each(|leftover| leftover.text.clear());
        let history = std::mem::take(&mut spec.history);
        let spec = crate::Spec { history, ..redaction.record(&spec)? };
        let cause = redaction.record(&run.cause)?;
        Ok((Self { store, ..self.clone() }, Run { spec, cause, summary: Some(summary), ..run.clone() }))
    }
}

/// The objects in a summary that are about one case.
fn examples(value: &mut Value) -> Vec<&mut Value> {
    if value.get("id").is_some_and(Value::is_string) {
        return vec![value];
    }
    match value {
        Value::Object(fields) => fields.values_mut().flat_map(examples).collect(),
        Value::Array(items) => items.iter_mut().flat_map(examples).collect(),
        _ => Vec::new(),
    }
}

impl Redaction {
    /// `row.outcome` may be any record about the case.
    pub(crate) fn row<O: DeserializeOwned>(&self, row: Row<Value>) -> Result<Row<O>> {
        let Row { position, case, mut outcome, calls } = row;
        let mut shown = self.0.show(&case);
        self.hide(&mut outcome, &mut shown);
        let case = self.finished(position, &case, shown)?;
        if let Some(id) = outcome.get_mut("id") {
            *id = case.id.as_str().into();
        }
        Ok(Row { position, case, outcome: serde_json::from_value(outcome).map_err(damaged)?, calls })
    }

    pub(crate) fn case(&self, position: u64, case: &Case) -> Result<Case> {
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
    fn record<T: Serialize + DeserializeOwned>(&self, record: &T) -> Result<T> {
        let mut json = json!(record);
        self.hide(&mut json, &mut Shown::default());
        serde_json::from_value(json).map_err(damaged)
    }

    /// Goes over every text, so that a new field is redacted without being named here.
    fn hide(&self, value: &mut Value, about: &mut Shown<'_>) {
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
