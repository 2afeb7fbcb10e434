//! Reviewers' confirmations and overrides. They stand beside the judge's verdict, and change no figure of the run.

use assize_core::{Outcome, Verdict};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::{filled, person};
use crate::{Error, Result, Run, Store};

/// What a reviewer makes of a case.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    pub reviewer: String,
    /// `pass` or `fail`.
    pub verdict: Verdict,
    /// Needed unless the decision confirms the judge's verdict.
    #[serde(default)]
    pub reason: String,
    /// A right answer, in place of a wrong one.
    #[serde(default)]
    pub answer: Option<String>,
}

/// A recorded [`Decision`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Review {
    pub position: u64,
    pub id: String,
    pub reviewer: String,
    pub time: DateTime<Utc>,
    /// The judge's verdict at the time.
    pub judged: Verdict,
    pub verdict: Verdict,
    pub reason: String,
    pub answer: Option<String>,
}

impl Review {
    pub fn confirms(&self) -> bool {
        self.verdict == self.judged
    }
}

/// Records a decision on the case with this id. Earlier ones are kept, and the newest stands.
pub async fn review(store: &Store, run: &Run, id: &str, decision: Decision) -> Result<Review> {
    run.require_verdicts()?;
    if decision.verdict.passed().is_none() {
        return Err(Error::invalid("a reviewer's verdict is `pass` or `fail`"));
    }
    let row = store.row::<Outcome>(run, id).await?;
    let review = Review {
        position: row.position,
        id: row.outcome.id,
        reviewer: person(&decision.reviewer)?,
        time: Utc::now(),
        judged: row.outcome.verdict,
        verdict: decision.verdict,
        reason: decision.reason.trim().to_owned(),
        answer: filled(decision.answer.as_deref()),
    };
    if !review.confirms() && review.reason.is_empty() {
        return Err(Error::invalid("a reason is needed for a verdict that differs from the judge's"));
    }
    store.add_review(run, &review).await.map(|()| review)
}
