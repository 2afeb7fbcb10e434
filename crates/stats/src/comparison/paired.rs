//! The same cases measured twice, and the sign-flip test of whether they moved.

use std::collections::BTreeMap;

use super::normal_tail;
use crate::{Clustered, Estimate};

/// Up to this many changed clusters the test is exact. Beyond, the normal approximation is as good.
const EXACT_UP_TO: usize = 150;

/// The exact test rounds each change up to one of this many sizes. It stays exact, since rounding ignores the sign.
const SIZES: f64 = 32.0;

/// Differences smaller than this are rounding error.
pub(super) const TINY: f64 = 1e-9;

/// Paired values between 0 and 1. Memory grows with the changed cases and the named clusters only.
#[derive(Debug, Clone, Default)]
pub struct Paired {
    count: u64,
    before: f64,
    after: f64,
    differences: Clustered,
    alone: Vec<f64>,
    named: BTreeMap<u64, f64>,
}

/// One-sided p-values.
#[derive(Debug, Clone, Copy)]
pub(super) struct Tails {
    pub fell: f64,
    pub rose: f64,
}

impl Paired {
    /// Adds a case. With no `cluster` it is a cluster of its own.
    pub fn add(&mut self, before: f64, after: f64, cluster: Option<u64>) {
        let difference = after - before;
        self.count += 1;
        self.before += before;
        self.after += after;
        self.differences.add(difference, cluster);
        match cluster {
            _ if difference.abs() < TINY => {}
            Some(cluster) => *self.named.entry(cluster).or_default() += difference,
            None => self.alone.push(difference),
        }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn clusters(&self) -> u64 {
        self.differences.clusters()
    }

    /// The mean of after minus before.
    pub fn delta(&self) -> Option<Estimate> {
        self.differences.mean(-1.0, 1.0)
    }

    /// The sums before and after.
    pub(super) fn totals(&self) -> (f64, f64) {
        (self.before, self.after)
    }

    /// The net change of each cluster that changed.
    pub(super) fn changes(&self) -> impl Iterator<Item = f64> {
        self.alone.iter().chain(self.named.values()).copied().filter(|change| change.abs() >= TINY)
    }

    /// Fisher's sign-flip test: if nothing changed, each cluster was as likely to move up as down. On pass/fail
    /// cases with no clusters it is McNemar's exact test.
    pub(super) fn tails(&self) -> Tails {
        let changes: Vec<f64> = self.changes().collect();
        let smallest = changes.iter().fold(f64::INFINITY, |least, change| least.min(change.abs()));
        if changes.len() > EXACT_UP_TO {
            let sum: f64 = changes.iter().sum();
            let spread = changes.iter().map(|change| change * change).sum::<f64>().sqrt();
            return Tails {
                fell: normal_tail((-sum - smallest) / spread),
                rose: normal_tail((sum - smallest) / spread),
            };
        }
        let largest = changes.iter().fold(0.0, |most: f64, change| most.max(change.abs()));
        let unit = if largest - smallest < TINY { largest } else { largest / SIZES };
        let size = |change: &f64| (change.abs() / unit - TINY).ceil() as usize;
        let chances = subset_sums(changes.iter().map(size));
        let risen: usize = changes.iter().filter(|change| **change > 0.0).map(size).sum();
        Tails { fell: chances[..=risen].iter().sum(), rose: chances[risen..].iter().sum() }
    }
}

/// The chance of each total, when a fair coin decides whether each of `sizes` counts.
fn subset_sums(sizes: impl Iterator<Item = usize>) -> Vec<f64> {
    sizes.fold(vec![1.0], |chances, size| {
        let mut next = vec![0.0; chances.len() + size];
        for (total, chance) in chances.into_iter().enumerate() {
            next[total] += chance / 2.0;
            next[total + size] += chance / 2.0;
        }
        next
    })
}
