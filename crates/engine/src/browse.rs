//! What a person at a browser needs of the engine: setting a run up step by step, choosing among the judges on offer,
//! finding cases in a large run, and trying other weights.

mod offer;
mod setup;
mod weights;

pub use offer::{Offer, Offered};
use serde::{Deserialize, Serialize};
pub use setup::{Estimate, Preview, Setup, embedded_grades, rescale};
pub use weights::{Change, Trial, Weights};

use crate::{Result, Run, Store, summary::Summary};

/// A search stops at this many matches, so that a common word costs no more than a rare one.
pub const MAX_MATCHES: usize = 1000;

/// Which of a run's judged cases to list, and in what order.
#[derive(Debug, Clone, Default)]
pub struct CaseFilter {
    pub verdict: Option<String>,
    /// `verdict` also admits the cases that a reviewer's newest decision gives it.
    pub or_reviewed: bool,
    /// Only cases with a warning.
    pub warned: bool,
    /// Words in the id, input, output, references or context, in any letter case.
    pub search: Option<String>,
    pub order: Order,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// As in the file.
    #[default]
    Input,
    /// By score. Cases with none come last either way.
    Lowest,
    Highest,
}

/// Some of the cases that a filter admits.
#[derive(Debug, Default)]
pub struct Found {
    pub positions: Vec<u64>,
    /// How many it admits in all.
    pub total: u64,
    /// The search stopped at [`MAX_MATCHES`].
    pub capped: bool,
}

impl Summary {
    /// The counts of what is judged so far, from the index alone. It has no rates: those need every outcome.
    pub async fn counted(store: &Store, run: &Run) -> Result<Self> {
        let counts = store.counts(run).await?;
        let [passed, failed, review, errors] =
            ["pass", "fail", "review", "error"].map(|word| *counts.get(word).unwrap_or(&0));
        let (cases, totals) = (run.spec.input.cases, run.totals.clone());
        let unjudged = cases.saturating_sub(counts.values().sum());
        Ok(Self { cases, passed, failed, review, errors, unjudged, totals, ..Self::default() })
    }
}
