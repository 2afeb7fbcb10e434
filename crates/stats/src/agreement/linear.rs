//! Intervals by the delta method, for statistics of counted rows, and the arithmetic that those statistics share.

use std::collections::BTreeMap;

use crate::{Clustered, Estimate, t95};

/// How many cases a row stands for, and the cluster that they belong to. With none, each is its own.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Weight {
    pub count: f64,
    pub cluster: Option<u64>,
}

impl From<u64> for Weight {
    fn from(count: u64) -> Self {
        Self { count: count as f64, cluster: None }
    }
}

/// What it costs to give one rating in place of another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Distance {
    /// Every difference costs the same.
    Plain,
    Linear,
    Quadratic,
}

impl Distance {
    pub(super) fn between(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Plain => f64::from(a != b),
            Self::Linear => (a - b).abs(),
            Self::Quadratic => (a - b).powi(2),
        }
    }

    /// For each of the ascending `values`, its mean distance from a rating drawn in proportion to `counts`.
    pub(super) fn expected(self, values: &[f64], counts: &[f64]) -> Vec<f64> {
        let total: f64 = counts.iter().sum();
        let shares = || values.iter().zip(counts).map(|(&value, count)| (value, count / total));
        let mean: f64 = shares().map(|(value, share)| value * share).sum();
        match self {
            Self::Plain => shares().map(|(_, share)| 1.0 - share).collect(),
            Self::Linear => {
                let (mut below, mut moment) = (0.0, 0.0);
                let from = |(value, share): (f64, f64)| {
                    (below, moment) = (below + share, moment + value * share);
                    value * (2.0 * below - 1.0) + mean - 2.0 * moment
                };
                shares().map(from).collect()
            }
            Self::Quadratic => {
                let variance: f64 = shares().map(|(value, share)| (value - mean).powi(2) * share).sum();
                values.iter().map(|value| (value - mean).powi(2) + variance).collect()
            }
        }
    }
}

/// A statistic's value, and how fast it changes with the count of each row.
pub(super) struct Linear {
    pub value: f64,
    pub influence: Vec<f64>,
}

impl Linear {
    pub fn mean(rows: impl Iterator<Item = (f64, Weight)> + Clone) -> Self {
        let total: f64 = rows.clone().map(|(_, weight)| weight.count).sum();
        let value = rows.clone().map(|(value, weight)| value * weight.count).sum::<f64>() / total;
        Self { value, influence: rows.map(|(each, _)| (each - value) / total).collect() }
    }

    /// The cluster-robust standard error, and its degrees of freedom. It needs two clusters.
    pub fn error(&self, weights: impl Iterator<Item = Weight>) -> Option<(f64, f64)> {
        let (mut squares, mut clusters, mut named) = (0.0, 0.0, BTreeMap::<u64, f64>::new());
        for (influence, Weight { count, cluster }) in self.influence.iter().zip(weights) {
            match cluster {
                Some(cluster) => *named.entry(cluster).or_default() += influence * count,
                None => (squares, clusters) = (squares + influence * influence * count, clusters + count),
            }
        }
        squares += named.values().map(|sum| sum * sum).sum::<f64>();
        clusters += named.len() as f64;
        (clusters >= 2.0).then(|| ((squares * clusters / (clusters - 1.0)).sqrt(), clusters - 1.0))
    }

    /// The interval around `value`, where `self` is the same statistic on the rows with [`pseudo_rows`] added.
    pub fn around(&self, value: f64, weights: impl Iterator<Item = Weight>, (bottom, top): (f64, f64)) -> Estimate {
        let half = self.error(weights).map_or(f64::INFINITY, |(error, degrees)| t95(degrees) * error);
        let (low, high) = (value.min(self.value) - half, value.max(self.value) + half);
        Estimate { value, low: low.max(bottom).min(value), high: high.min(top).max(value) }
    }
}

/// Three cases in all, spread over the pairs of levels. They enter intervals only, never values. Without them an
/// empty cell reads as an impossible one, and perfect agreement on 20 cases would claim an interval of no width.
pub(super) fn pseudo_rows(first: &[usize], second: &[usize]) -> Vec<(usize, usize, Weight)> {
    let spaced = |levels: &[usize]| -> Vec<usize> {
        let picks = levels.len().min(8);
        (0..picks).map(|pick| levels[pick * (levels.len() - 1) / (picks - 1).max(1)]).collect()
    };
    let (first, second) = (spaced(first), spaced(second));
    let weight = Weight { count: 3.0 / (first.len() * second.len()) as f64, cluster: None };
    first.iter().flat_map(|&a| second.iter().map(move |&b| (a, b, weight))).collect()
}

/// The share of the cases that are hits.
pub(super) fn rate(rows: impl Iterator<Item = (bool, Weight)>) -> Option<Estimate> {
    rate_of_parts(rows.map(|(hit, weight)| (f64::from(hit), 1.0, weight)))
}

/// The same, from the part of each case that is a hit and the part that counts at all. Parts vary less than whole
/// hits and misses do, so the interval errs on the wide side.
pub(super) fn rate_of_parts(rows: impl Iterator<Item = (f64, f64, Weight)>) -> Option<Estimate> {
    let mut hits = Clustered::default();
    for (hit, part, weight) in rows.filter(|(_, part, weight)| part * weight.count > 0.0) {
        hits.add_parts(hit, part, weight.count, weight.cluster);
    }
    hits.rate()
}

/// The distinct `values`, ascending.
pub(super) fn levels(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut levels: Vec<_> = values.collect();
    levels.sort_unstable_by(f64::total_cmp);
    levels.dedup();
    levels
}

/// The place of `value` among `levels`.
pub(super) fn index(levels: &[f64], value: f64) -> usize {
    levels.partition_point(|level| *level < value)
}

/// The rank of each level, as a share of all: what lies below it, and half of what lies at it.
pub(super) fn midranks(counts: &[f64]) -> Vec<f64> {
    let (total, mut through) = (counts.iter().sum::<f64>(), 0.0);
    let rank = |count: &f64| {
        through += count;
        (through - count / 2.0) / total
    };
    counts.iter().map(rank).collect()
}
