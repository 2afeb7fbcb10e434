//! A run as it may be handed on: the same figures, without withheld parts and private values.

use std::sync::Arc;

use assize_analysis::stored::summarize;
use assize_core::{PrivacySettings, Result, privacy::Shown};
use assize_pipeline::{add_privacy, check_withheld};
use assize_store::{Redaction, Row, Run, Store};
use serde_json::Value;

use crate::Project;

const NOTE: &str =
    "This copy is redacted. Names and postal addresses remain unless a pattern or `withhold` covers them.";

/// These parts of a summary quote cases without saying which, so they are left out. Each case still tells its own.
const QUOTING_ANY_CASE: [&str; 3] = ["/causes", "/themes", "/failures/gold_items"];

impl Project {
    /// A store and a run from which any report comes out redacted: by the built-in kinds, the run's own settings, the
    /// config's and `more`.
    pub async fn redacted(&self, run: &Run, more: &PrivacySettings) -> Result<(Store, Run)> {
        let mut spec = run.spec.clone();
        spec.options.add_privacy(more);
        spec.options.redact.get_or_insert_default();
        add_privacy(&mut spec, &self.config.current()?.privacy());
        check_withheld(&spec)?;
        let redaction = Arc::new(Redaction(spec.privacy()?));
        let store = self.store.redacted(redaction.clone());

        let mut summary = match &run.summary {
            Some(stored) => stored.clone(),
            None => summarize(&self.store, run).await?,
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
        spec.request = Value::Null;
        spec.rubric = spec.rubric.map(|rubric| redaction.0.without_withheld(rubric));
        spec.input.leftovers.iter_mut().for_each(|leftover| leftover.text.clear());
        let history = std::mem::take(&mut spec.history);
        let spec = assize_store::Spec { history, ..redaction.record(&spec)? };
        let cause = redaction.record(&run.cause)?;
        Ok((store, Run { spec, cause, summary: Some(summary), ..run.clone() }))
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
