//! The figures of a run whose cases pass or fail.

mod lead;
mod people;
mod reliability;
mod tally;

pub use lead::Lead;
pub use people::{Basis, Bounds, Correction};
pub(crate) use reliability::Tries;
pub use reliability::{AllPass, Reliability};
pub use tally::Tally;

use std::hash::Hasher;

use assize_core::{Outcome, Result, Verdict, is_zero};
use assize_stats::Estimate;
use assize_store::{Ending, Run, RunStatus, Store, Totals};
use futures::TryStreamExt;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use siphasher::sip::SipHasher13;

use crate::{
    gate::{Counts, Evidence, Range},
    panel::Panel,
};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    /// All cases, judged or not.
    pub cases: u64,
    pub passed: u64,
    pub failed: u64,
    /// Those of the failed that failed a check or had no answer. `None` in a stored summary that does not say.
    pub failed_by_check: Option<u64>,
    pub review: u64,
    pub errors: u64,
    /// Cases that the run stopped before.
    pub unjudged: u64,
    /// Cases that the input holds too little of to judge. They are not among `cases`, and gates count them.
    #[serde(skip_serializing_if = "is_zero")]
    pub left_out: u64,
    /// Over passed and failed cases.
    pub pass_rate: Option<Estimate>,
    /// Over all cases.
    pub pass_range: Option<Range>,
    /// The rate that people would have given, and what it rests on. Labels come after a run, so these two are
    /// never stored.
    pub corrected_rate: Option<Estimate>,
    pub correction: Option<Correction>,
    /// The cases that people passed and failed, drawn at random or not. What is stored covers the file's own columns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labelled: Option<Bounds>,
    /// With repeats or recorded trials, how often several tries all pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reliability: Option<Reliability>,
    /// The mean over cases that have a score.
    pub score: Option<Estimate>,
    #[serde(flatten)]
    pub totals: Totals,
    pub criteria: Vec<CriterionSummary>,
    /// Cases with a warning of any kind, and of each.
    pub warned: u64,
    pub jailbreak_warnings: u64,
    pub bias_warnings: u64,
    pub unstable: u64,
    pub incomplete: u64,
    /// The lowest-scoring failures, then cases for review.
    pub worst: Vec<Example>,
    /// The first causes of errors, each with its count.
    pub causes: IndexMap<String, u64>,
    pub panel: Option<Panel>,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CriterionSummary {
    pub name: String,
    pub passed: u64,
    pub failed: u64,
    pub review: u64,
    pub skipped: u64,
    pub errors: u64,
    pub pass_rate: Option<Estimate>,
    /// On a numeric scale: the mean, and how many scores fell in each part of the scale.
    pub mean: Option<Estimate>,
    pub histogram: Vec<Bar>,
}

/// The scores from `from` up to the next bar.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Bar {
    pub from: f64,
    pub count: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Example {
    pub id: String,
    pub verdict: Verdict,
    pub score: Option<f64>,
    pub because: String,
    /// The explanation of the grade that weighed most against it.
    pub explanation: String,
}

impl Summary {
    /// The counts of what is judged so far, from the index alone. It has no rates: those need every outcome.
    pub async fn counted(store: &Store, run: &Run) -> Result<Self> {
        let counts = store.counts(run).await?;
        let [passed, failed, review, errors] =
            Verdict::ALL.map(|verdict| *counts.get(&Ending::Verdict(verdict)).unwrap_or(&0));
        let (cases, totals) = (run.spec.input.cases, run.totals.clone());
        let unjudged = cases.saturating_sub(counts.values().sum());
        Ok(Self { cases, passed, failed, review, errors, unjudged, totals, ..Self::default() })
    }

    /// Fills in `failed_by_check` from the outcomes, where a stored summary does not say.
    pub async fn count_failed_checks(&mut self, store: &Store, run: &Run) -> Result<()> {
        if self.failed_by_check.is_none() {
            let count = async |count, (_, outcome): (u64, Outcome)| Ok(count + u64::from(outcome.failed_a_check()));
            self.failed_by_check = Some(store.outcomes(run).try_fold(0, count).await?);
        }
        Ok(())
    }

    pub fn counts(&self) -> Counts {
        let failed_by_check = self.failed_by_check.unwrap_or(0);
        Counts {
            passed: self.passed,
            failed_by_judge: self.failed - failed_by_check,
            failed_by_check,
            review: self.review,
            errors: self.errors,
            unjudged: self.unjudged + self.left_out,
            warned: self.warned,
        }
    }

    /// What gates decide by.
    pub fn evidence(&self, run: &Run) -> Evidence {
        // Stopping early tests the cases that were read, so it says nothing of those that were left out.
        let held = match run.status {
            RunStatus::GateHeld if self.left_out == 0 => Some(true),
            RunStatus::GateLost if self.left_out == 0 => Some(false),
            _ => None,
        };
        Evidence {
            counts: self.counts(),
            decided_early: run.spec.options.stop_early.zip(held),
            labels: self.correction.as_ref().and_then(|correction| correction.evidence),
            failed_by_people: self.labelled.map_or(0, |bounds| bounds.failed),
        }
    }
}

/// The cluster that a case's `group` stands for. It decides which half of the labels `tune` spends, and stores rely
/// on that split, so this hash must never change.
pub fn cluster(group: Option<&str>) -> Option<u64> {
    let mut hasher = SipHasher13::new();
    hasher.write(group?.as_bytes());
    hasher.write(&[0xff]);
    Some(hasher.finish())
}

#[cfg(test)]
mod tests {
    /// Stores hold labels that `tune` split by this value.
    #[test]
    fn a_groups_cluster_never_changes() {
        assert_eq!(super::cluster(Some("ward 7")), Some(4_073_193_343_323_181_468));
    }
}
