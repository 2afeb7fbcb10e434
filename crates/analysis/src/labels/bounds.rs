//! What labels settle about a run however they were picked: the cases that people passed, and those that they failed.

use std::collections::HashMap;

use assize_core::{Key, Result, show_score};
use assize_store::{Kind, Label, Run, Store};
use futures::TryStreamExt;

use super::{Answers, Form, collect::merged, header};
use crate::summary::{Bounds, Summary};

/// A run is not read through for stored labels that could cover under one of this many of its cases.
const CASES_PER_LABEL: u64 = 100;

impl Bounds {
    /// By the columns of the run's file alone. These never change, so the run's summary keeps the result.
    pub async fn of_file(store: &Store, run: &Run) -> Result<Option<Self>> {
        let input = &run.spec.input;
        let has_column = input.columns.iter().any(|(field, _)| field == header::LABEL)
            || input.headers.iter().any(|header| super::columns::rater_in(header).is_some());
        if run.kind != Kind::Judge || !has_column {
            return Ok(None);
        }
        Form::of(store, run).await?.bounds(&[]).await.map(Some)
    }

    /// By the stored labels too. `None` when there are too few to change [`Self::of_file`].
    pub async fn of_all(store: &Store, run: &Run) -> Result<Option<Self>> {
        if !store.has_labels().await? {
            return Ok(None);
        }
        let form = Form::of(store, run).await?;
        let stored = form.stored().await?;
        if stored.iter().all(|labels| labels.len() as u64 * CASES_PER_LABEL < run.spec.input.cases.max(1)) {
            return Ok(None);
        }
        form.bounds(&stored).await.map(Some)
    }

    /// The lowest and highest pass rate that people could give a run of this many cases.
    pub fn range(self, cases: u64) -> (f64, f64) {
        (self.passed as f64 / cases as f64, 1.0 - self.failed as f64 / cases as f64)
    }

    /// In words, where the labels rule out the rate that the run leads with, or cover most of a run that has no
    /// corrected rate.
    pub fn note(self, summary: &Summary) -> Option<String> {
        let (cases, labelled) = (summary.cases, self.passed + self.failed);
        let (low, high) = self.range(cases);
        let leading = summary.corrected_rate.or(summary.pass_rate);
        let ruled_out = leading.is_some_and(|rate| rate.value < low - 1e-9 || rate.value > high + 1e-9);
        let [low, high] = [low, high].map(|rate| show_score((rate * 1000.0).round() / 10.0));
        let rate = if labelled == cases { format!("is {low}%") } else { format!("lies between {low}% and {high}%") };
        (labelled > 0 && (ruled_out || 2 * labelled > cases && summary.corrected_rate.is_none())).then(|| {
            format!(
                "People's labels decide {labelled} of the {cases} cases, so people's pass rate {rate}. \
                 No gate that asks for more can hold."
            )
        })
    }
}

impl Form<'_> {
    /// Counts in flat memory. A cell that is no rating counts as blank, so that a slip never stops a run's report.
    async fn bounds(&self, stored: &[HashMap<Key, Vec<Label>>]) -> Result<Bounds> {
        // An agent answers afresh, so a label in a suite's file was not given to this answer.
        let survey = if self.run.kind == Kind::Judge { self.survey().await? } else { Default::default() };
        let (mut bounds, mut cases) = (Bounds::default(), self.all_cases());
        if stored.is_empty() && survey.ratings.is_empty() {
            return Ok(bounds);
        }
        while let Some((_, case)) = cases.try_next().await? {
            let mut labels = vec![Vec::new(); self.questions.len()];
            if !stored.is_empty() {
                let content = self.content(&case);
                labels = stored.iter().map(|labels| labels.get(&content).cloned().unwrap_or_default()).collect();
            }
            self.add_written(&survey, &case, &mut labels);
            self.decide_by_criteria(&mut labels);
            let verdict = merged(&labels[0], Answers::PassFail);
            bounds.passed += u64::from(verdict == Some(1.0));
            bounds.failed += u64::from(verdict == Some(0.0));
        }
        Ok(bounds)
    }
}
