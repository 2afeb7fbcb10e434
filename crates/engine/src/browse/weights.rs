//! Deciding a stored run again under other weights, minimums or threshold. It makes no call and changes nothing.

use assize_core::{Outcome, Rubric, Verdict, verdict::reweigh};
use futures::TryStreamExt;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{
    Error, Result, Run, Store,
    summary::{Summary, Tally},
};

/// The most changed cases that a trial lists.
const LISTED: usize = 100;

/// What to change. Whatever is not named stays as it was; a minimum of `None` is removed.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Weights {
    pub threshold: Option<f64>,
    pub weights: IndexMap<String, f64>,
    pub minimums: IndexMap<String, Option<f64>>,
}

/// How the run would have gone.
#[derive(Debug, Serialize)]
pub struct Trial {
    pub rubric: Rubric,
    pub summary: Summary,
    /// How many verdicts differ, and the first of them.
    pub changed: u64,
    pub changes: Vec<Change>,
}

#[derive(Debug, Serialize)]
pub struct Change {
    pub id: String,
    pub was: Verdict,
    pub now: Verdict,
    pub because: String,
}

impl Weights {
    /// The run's rubric with these changes.
    pub fn applied(&self, run: &Run) -> Result<Rubric> {
        run.require_verdicts()?;
        let lacking = || Error::invalid(format!("run {} was not judged by one rubric, so it has no weights", run.id));
        let mut rubric = run.spec.rubric.clone().ok_or_else(lacking)?;
        let names = || rubric.criteria.iter().map(|criterion| criterion.name.as_str());
        if let Some(name) = self.weights.keys().chain(self.minimums.keys()).find(|name| !names().any(|n| n == *name)) {
            return Err(Error::invalid(format!("the rubric has no criterion `{name}`")).suggest(name, names()));
        }
        rubric.threshold = self.threshold.or(rubric.threshold);
        for criterion in &mut rubric.criteria {
            criterion.weight = self.weights.get(&criterion.name).copied().or(criterion.weight);
            criterion.min = self.minimums.get(&criterion.name).copied().unwrap_or(criterion.min);
        }
        rubric.checked()
    }

    pub async fn try_on(&self, store: &Store, run: &Run) -> Result<Trial> {
        let rubric = self.applied(run)?;
        let (mut tally, mut changed, mut changes) = (Tally::new(Some(&rubric)), 0, Vec::new());
        let mut outcomes = store.outcomes::<Outcome>(run);
        while let Some((_, outcome)) = outcomes.try_next().await? {
            let was = outcome.verdict;
            let outcome = reweigh(&rubric, outcome);
            tally.add(&outcome);
            changed += u64::from(outcome.verdict != was);
            if outcome.verdict != was && changes.len() < LISTED {
                changes.push(Change { id: outcome.id, was, now: outcome.verdict, because: outcome.because });
            }
        }
        Ok(Trial { summary: tally.finish(run), rubric, changed, changes })
    }
}
