//! Reviewers' confirmations and overrides. They stand beside the judge's verdict, and change no figure of the run.

use assize_core::{Error, Outcome, Result, Verdict};
use assize_store::{Review, Run, Store};
use chrono::Utc;
use serde::Deserialize;

use super::{filled, person};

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
