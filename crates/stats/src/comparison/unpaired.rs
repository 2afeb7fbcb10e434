//! Two independent samples of different cases, and the test of whether their means differ.

use super::{normal_tail, paired::Tails};
use crate::{Clustered, Estimate, Z95};

/// Values between 0 and 1, from a baseline and from a new run.
#[derive(Debug, Clone, Default)]
pub(super) struct Unpaired {
    pub before: Clustered,
    pub after: Clustered,
}

/// The two samples summed up.
#[derive(Debug, Clone, Copy)]
pub(super) struct Contrast {
    pub before: f64,
    pub delta: Estimate,
    /// Of the difference between the means.
    pub variance: f64,
    pub tails: Tails,
}

impl Unpaired {
    /// Agresti and Caffo's test, with clusters as the units. `None` unless both samples have a value.
    pub fn contrast(&self) -> Option<Contrast> {
        let ((padded_before, variance_before), (padded_after, variance_after)) =
            (self.before.padded()?, self.after.padded()?);
        let variance = variance_before + variance_after;
        let (shift, error) = (padded_after - padded_before, variance.sqrt());
        let before = self.before.rate()?.value;
        let value = self.after.rate()?.value - before;
        let (low, high) = ((shift - Z95 * error).clamp(-1.0, value), (shift + Z95 * error).clamp(value, 1.0));
        let tails = Tails { fell: normal_tail(-shift / error), rose: normal_tail(shift / error) };
        Some(Contrast { before, delta: Estimate { value, low, high }, variance, tails })
    }
}
