//! What people's labels add to a summary.

use assize_stats::{Estimate, agreement::ErrorRates};
use serde::{Deserialize, Serialize};

use crate::gate::LabelEvidence;

/// How labels bear on a run's pass rate.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Correction {
    /// Over all cases but those in error or unjudged. `None` when the labels cannot correct the rate, and the
    /// explanation then says why.
    pub rate: Option<Estimate>,
    pub basis: Basis,
    pub labels: u64,
    /// What the rate rests on and assumes, for people.
    pub explanation: String,
    /// What a gate may take from the labels. Another run's can lose it even where they give no rate.
    #[serde(skip)]
    pub evidence: Option<LabelEvidence>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
pub enum Basis {
    /// A random sample of this run's cases.
    Sample,
    /// The judge's errors on a sample of another run.
    EarlierRun { run: String, error_rates: Option<ErrorRates> },
}

/// The cases on which people reached a verdict. Their pass rate cannot lie outside what the rest allow.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bounds {
    pub passed: u64,
    pub failed: u64,
}
