//! The labelled part of a run's random sample, counted by what the run made of each case.

use std::collections::HashSet;

use assize_core::{Key, Outcome, Result, Verdict};
use assize_stats::agreement::{MIN_LABELS, Stratum};
use assize_store::Draw;
use serde::{Deserialize, Serialize};

use super::Form;
use crate::summary::cluster;

/// The labelled and the skipped cases of a random sample differ by this many standard errors once in 1,000.
const UNLIKELY_Z: f64 = 3.3;

/// It holds no text, so it is kept when its run is deleted.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Sample {
    pub passed: Stratum,
    /// By a judge.
    pub failed: Stratum,
    pub review: Stratum,
    /// Failed by a check, in error, or never reached. No label corrects these.
    pub ungraded: Stratum,
    pub skipped: u64,
    pub tuned: u64,
    /// Why it cannot be taken as random.
    #[serde(skip)]
    pub flaw: Option<&'static str>,
}

impl Sample {
    pub fn labels(&self) -> f64 {
        self.graded_labels() + self.ungraded.labelled
    }

    pub fn graded_labels(&self) -> f64 {
        self.passed.labelled + self.failed.labelled + self.review.labelled
    }

    /// Whether it says enough about the judge for later runs to use.
    pub fn can_be_borrowed(&self) -> bool {
        self.flaw.is_none() && self.graded_labels() >= MIN_LABELS
    }
}

impl Form<'_> {
    /// `None` when no drawn case has a label.
    pub async fn sample(&self) -> Result<Option<Sample>> {
        let draws = self.draws().await?;
        if draws.is_empty() {
            return Ok(None);
        }
        let (labels, tuned) = (self.store.labels(self.whole().key).await?, self.store.tuned(self.whole().key).await?);
        if !draws.iter().any(|draw| labels.contains_key(&draw.content)) {
            return Ok(None);
        }
        // Any start of a random order is a random sample, so stopping part of the way down does no harm. Labels that
        // are scattered through it were picked by someone. This takes the longest start that is two thirds labelled.
        let (mut labelled, mut end) = (0, 0);
        for (count, _) in (1..).zip(&draws).filter(|(_, draw)| labels.contains_key(&draw.content)) {
            labelled += 1;
            end = if 3 * labelled >= 2 * count { count } else { end };
        }
        let (mut sample, mut skipped_passes) = (Sample::default(), 0.0);
        // Which labels `tune` could use depends on what they say. So its whole half is left out, as far down the sample
        // as it reached, and a hash alone decides what remains.
        let reached = draws[..end].iter().rposition(|draw| tuned.contains(&draw.content)).map_or(0, |last| last + 1);
        let positions: Vec<_> = draws[..reached].iter().map(|draw| draw.position).collect();
        let (cases, failed_checks) = (self.cases_at(&positions).await?, self.failed_checks(&draws[..end]).await?);
        for (turn, draw) in draws[..end].iter().enumerate() {
            let in_half =
                cases.get(turn).is_some_and(|(_, case)| is_for_fitting(draw.content, cluster(case.group.as_deref())));
            let stratum = match draw.verdict {
                Some(Verdict::Pass) => &mut sample.passed,
                Some(Verdict::Fail) if !failed_checks.contains(&draw.position) => &mut sample.failed,
                Some(Verdict::Review) => &mut sample.review,
                _ => &mut sample.ungraded,
            };
            match labels.get(&draw.content) {
                given if in_half || tuned.contains(&draw.content) => sample.tuned += u64::from(given.is_some()),
                Some(labels) => stratum.label(&mut labels.iter().map(|label| label.rating).collect::<Vec<_>>(), 1.0),
                None => {
                    sample.skipped += 1;
                    skipped_passes += f64::from(draw.verdict == Some(Verdict::Pass));
                }
            }
        }
        let (kept, skipped) = (sample.labels(), sample.skipped as f64);
        let share = (sample.passed.labelled + skipped_passes) / (kept + skipped);
        let error = (share * (1.0 - share) * (1.0 / kept + 1.0 / skipped)).sqrt();
        if skipped > 0.0 && (sample.passed.labelled / kept - skipped_passes / skipped).abs() > UNLIKELY_Z * error {
            sample.flaw = Some("the cases left blank are unlike the labelled ones, so label those too");
        } else if labelled as f64 >= MIN_LABELS && (end as f64) < MIN_LABELS {
            sample.flaw = Some("over a third of the drawn cases were passed over, so label those too");
        }
        Ok(Some(sample))
    }

    /// The positions of the drawn cases that failed a check.
    async fn failed_checks(&self, draws: &[Draw]) -> Result<HashSet<u64>> {
        let failed = draws.iter().filter(|draw| draw.verdict == Some(Verdict::Fail));
        let rows = self.store.rows_at::<Outcome>(self.run, &Vec::from_iter(failed.map(|draw| draw.position))).await?;
        Ok(rows.iter().filter(|row| row.outcome.failed_a_check()).map(|row| row.position).collect())
    }
}

/// Whether a case is in the half that rubrics are fitted to.
pub fn is_for_fitting(content: Key, cluster: Option<u64>) -> bool {
    cluster.map_or(content, |group| Key::of([group.to_le_bytes()])).0[15].is_multiple_of(2)
}
