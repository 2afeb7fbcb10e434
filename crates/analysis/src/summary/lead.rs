//! The figure that a run's reports, pages and lists lead with.

use assize_stats::Estimate;
use assize_store::Run;

use super::{Basis, Summary};
use crate::gate::{Counts, Evidence, Range};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Lead {
    /// The judge's pass rate, where it decided all cases but a few.
    Rate(Estimate),
    /// The rate that people would have given.
    Corrected(Estimate),
    /// The lowest and the highest pass rate that the undecided cases allow.
    Range(Range),
}

impl Summary {
    /// `None` while no case has passed or failed, and no labels make up for that.
    pub fn lead(&self, run: &Run) -> Option<Lead> {
        let counts = self.counts_to_lead_by(run);
        // People who labelled this run's sample have spoken for the cases in review.
        let has_own_sample = self.correction.as_ref().is_some_and(|correction| correction.basis == Basis::Sample);
        let uncovered = if has_own_sample { counts.ungraded() } else { counts.undecided() };
        match self.corrected_rate {
            Some(rate) if !Range::is_needed(uncovered, counts.cases()) => Some(Lead::Corrected(rate)),
            _ => self.judges_lead(run),
        }
    }

    /// The same, with no regard to labels.
    pub fn judges_lead(&self, run: &Run) -> Option<Lead> {
        let (counts, rate) = (self.counts_to_lead_by(run), self.pass_rate?);
        Some(match Range::is_needed(counts.undecided(), counts.cases()) {
            true => Lead::Range(self.counts().range()),
            false => Lead::Rate(rate),
        })
    }

    /// In a run that stopped early, the judged cases are a random sample and stand for the rest.
    fn counts_to_lead_by(&self, run: &Run) -> Counts {
        let Evidence { counts, decided_early, .. } = self.evidence(run);
        if decided_early.is_some() { Counts { unjudged: 0, ..counts } } else { counts }
    }
}
