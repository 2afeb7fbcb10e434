//! All that a gate may read of a run: how its cases ended, and what people's labels say of them.

use assize_stats::{Estimate, agreement::ErrorRates};
use serde::{Deserialize, Serialize};

/// The rate over the decided cases may lead while this many are undecided, if that is at most a third of them all.
const FEW: u64 = 3;
/// In a large run, it may while one case in this many is undecided.
const CASES_PER_UNDECIDED: u64 = 50;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Evidence {
    pub counts: Counts,
    /// The gate that `--stop-early` decided, and whether it held.
    pub decided_early: Option<(f64, bool)>,
    pub labels: Option<LabelEvidence>,
    /// The cases that people failed, however they were picked.
    pub failed_by_people: u64,
}

/// How the selected cases ended. Each is in exactly one count, `warned` aside.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Counts {
    pub passed: u64,
    /// Failed on a judge's word, which people may overrule.
    pub failed_by_judge: u64,
    /// Failed a check or gave no answer: facts, which no label corrects.
    pub failed_by_check: u64,
    pub review: u64,
    pub errors: u64,
    /// Never reached, or lacking something without which they could not be judged.
    pub unjudged: u64,
    pub warned: u64,
}

/// What a random sample of labels says about the [graded](Counts::graded) cases.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum LabelEvidence {
    /// From the run's own sample: the share of them that people would pass.
    Own(Estimate),
    /// From another run's: how the judge errs.
    ErrorRates(ErrorRates),
    /// From another run's, where the judge's error rates say too little: the share that people passed of the cases
    /// that it passed, and of the rest.
    Shares { of_passed: f64, of_rest: f64 },
}

/// A rate if every undecided case went against it, and if every one went for it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Range {
    pub low: f64,
    pub high: f64,
}

impl Range {
    pub fn new(sure: f64, undecided: u64, cases: u64) -> Self {
        let cases = cases.max(1) as f64;
        Self { low: sure / cases, high: (sure + undecided as f64) / cases }
    }

    /// Whether so many cases are undecided that a rate over the others would mislead.
    pub fn is_needed(undecided: u64, cases: u64) -> bool {
        undecided > FEW.min(cases / 3).max(cases / CASES_PER_UNDECIDED)
    }
}

impl Counts {
    pub fn cases(&self) -> u64 {
        self.passed + self.failed() + self.undecided()
    }

    pub fn failed(&self) -> u64 {
        self.failed_by_judge + self.failed_by_check
    }

    /// The cases that neither passed nor failed.
    pub fn undecided(&self) -> u64 {
        self.review + self.ungraded()
    }

    /// The cases whose verdict is a matter of judgment, and so the only ones that labels can correct.
    pub fn graded(&self) -> u64 {
        self.passed + self.failed_by_judge + self.review
    }

    /// The cases about which nothing is known.
    pub fn ungraded(&self) -> u64 {
        self.errors + self.unjudged
    }

    /// The pass rate over all cases.
    pub fn range(&self) -> Range {
        Range::new(self.passed as f64, self.undecided(), self.cases())
    }
}
