//! The change in what the answers cost and how long they took. It is shown, and decides nothing.

use assize_core::Effort;
use assize_stats::{Clustered, Estimate, comparison::mean};
use serde::Serialize;

use super::pairing::Pairing;

/// A mean over the cases that record the figure in both runs.
#[derive(Debug, Clone, Serialize)]
pub struct Shift {
    pub cases: u64,
    pub base: f64,
    pub new: f64,
    pub delta: Estimate,
}

impl Shift {
    pub(super) fn of(pairing: &Pairing<'_>, figure: fn(Effort) -> Option<f64>) -> Option<Self> {
        let pairs = pairing
            .all()
            .filter_map(|(before, after)| Some((figure(before.effort)?, figure(after?.effort)?, before.cluster)));
        let pairs: Vec<_> = pairs.collect();
        let (mut deltas, mut largest) = (Clustered::default(), 0.0_f64);
        for (before, after, cluster) in &pairs {
            deltas.add(after - before, *cluster);
            largest = largest.max(*before).max(*after);
        }
        Some(Self {
            cases: deltas.count(),
            base: mean(pairs.iter().map(|(before, ..)| *before))?,
            new: mean(pairs.iter().map(|(_, after, _)| *after))?,
            delta: deltas.mean(-largest, largest)?,
        })
    }
}
