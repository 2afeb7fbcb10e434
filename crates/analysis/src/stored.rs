//! The summary of a stored run of any kind, and what labels make of it.

use assize_core::{Outcome, Result};
use assize_store::{Kind, Run, Store};
use futures::TryStreamExt;
use serde_json::{Value, json};

use crate::{
    audit::Audit,
    compare::Comparison,
    suite::{FindingsTally, FullSummary},
    summary::{Bounds, Correction, Summary, Tally},
};

/// The summary of what is judged so far, in the form that is stored with a run.
pub async fn summarize(store: &Store, run: &Run) -> Result<Value> {
    Ok(match run.kind {
        Kind::Judge => json!(FullSummary::compute(store, run).await?.summary),
        Kind::Suite => json!(FullSummary::compute(store, run).await?),
        Kind::Compare => json!(Comparison::compute(store, run).await?),
        Kind::Audit => json!(Audit::compute(store, run).await?),
        Kind::Tune => Value::Null,
    })
}

impl FullSummary {
    /// The stored summary of a run that has ended, or else one of what is judged so far, corrected by its labels.
    pub async fn of(store: &Store, run: &Run) -> Result<Self> {
        run.require_verdicts()?;
        let whole = match run.summary()? {
            Some(whole) => whole,
            None => Self::compute(store, run).await?,
        };
        Ok(Self { summary: whole.summary.corrected(store, run).await?, ..whole })
    }

    /// Reads every outcome that the store holds for `run`. Only a suite has findings.
    async fn compute(store: &Store, run: &Run) -> Result<Self> {
        let mut tally = Tally::of(run);
        let mut findings = (run.kind == Kind::Suite).then(|| FindingsTally::new(run)).transpose()?;
        let mut outcomes = store.outcomes::<Outcome>(run);
        while let Some((position, outcome)) = outcomes.try_next().await? {
            tally.add(&outcome);
            findings.iter_mut().for_each(|findings| findings.add(position, &outcome));
        }
        let mut summary = Summary { labelled: Bounds::of_file(store, run).await?, ..tally.finish(run) };
        let findings = findings.map(|findings| findings.finish(run, &mut summary)).unwrap_or_default();
        Ok(Self { summary, findings })
    }
}

impl Summary {
    /// See [`FullSummary::of`].
    pub async fn of(store: &Store, run: &Run) -> Result<Self> {
        FullSummary::of(store, run).await.map(|whole| whole.summary)
    }

    async fn corrected(mut self, store: &Store, run: &Run) -> Result<Self> {
        let (store, run) = &store.original(run).await?;
        let correction = Correction::of(store, run, &mut self).await?;
        let pass_range = Some(self.counts().range());
        let labelled = Bounds::of_all(store, run).await?.or(self.labelled);
        let corrected_rate = correction.as_ref().and_then(|correction| correction.rate);
        let mut summary = Self { pass_range, corrected_rate, correction, labelled, ..self };
        let note = labelled.and_then(|bounds| bounds.note(&summary));
        summary.notes.extend(note);
        Ok(summary)
    }

    /// Adds the correction to the JSON of a run's summary, for fronts that pass it on as it is.
    pub async fn correct_json(store: &Store, run: &mut Run) -> Result<()> {
        if run.summary.is_some() && run.require_verdicts().is_ok() {
            let Self { pass_range, corrected_rate, correction, labelled, .. } = Self::of(store, run).await?;
            if let Some(Value::Object(stored)) = &mut run.summary {
                stored.extend([
                    ("pass_range".into(), json!(pass_range)),
                    ("corrected_rate".into(), json!(corrected_rate)),
                    ("correction".into(), json!(correction)),
                ]);
                stored.extend(labelled.map(|bounds| ("labelled".to_owned(), json!(bounds))));
            }
        }
        Ok(())
    }
}
