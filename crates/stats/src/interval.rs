//! 95% intervals for rates and means, over independent or clustered observations.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

/// The 97.5th percentile of the standard normal distribution.
pub const Z95: f64 = 1.959_963_984_540_054;

/// A value with its 95% interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

/// Wilson's score interval for a `rate` seen in `n` independent trials. `n` may be an effective, fractional size.
pub fn wilson(rate: f64, n: f64) -> Estimate {
    let shrink = Z95 * Z95 / n;
    let centre = (rate + shrink / 2.0) / (1.0 + shrink);
    let half = Z95 * (rate * (1.0 - rate) / n + shrink / (4.0 * n)).sqrt() / (1.0 + shrink);
    Estimate { value: rate, low: (centre - half).clamp(0.0, rate), high: (centre + half).clamp(rate, 1.0) }
}

/// A running mean whose observations may share clusters. Memory grows with the named clusters only.
#[derive(Debug, Clone, Default)]
pub struct Clustered {
    alone: Sums,
    /// Each named cluster's total and size.
    named: HashMap<u64, (f64, f64)>,
}

/// Sums over clusters of their totals `y` and sizes `m`.
#[derive(Debug, Clone, Copy, Default)]
struct Sums {
    clusters: f64,
    y: f64,
    m: f64,
    yy: f64,
    ym: f64,
    mm: f64,
}

impl Sums {
    fn add(&mut self, y: f64, m: f64, times: f64) {
        self.clusters += times;
        self.y += times * y;
        self.m += times * m;
        self.yy += times * y * y;
        self.ym += times * y * m;
        self.mm += times * m * m;
    }

    /// The cluster-robust variance of the mean, as a ratio estimator (Cochran, Sampling Techniques, 3.12).
    fn variance(&self) -> Option<f64> {
        let mean = self.y / self.m;
        let residuals = (self.yy - 2.0 * mean * self.ym + mean * mean * self.mm).max(0.0);
        (self.clusters > 1.0).then(|| residuals / (self.m * self.m) * self.clusters / (self.clusters - 1.0))
    }
}

impl Clustered {
    /// Adds an observation. With no `cluster` it is a cluster of its own.
    pub fn add(&mut self, value: f64, cluster: Option<u64>) {
        self.add_parts(value, 1.0, 1.0, cluster);
    }

    /// Adds `times` observations, of which only a `part` of each counts. `amount` is its value times that part.
    pub(crate) fn add_parts(&mut self, amount: f64, part: f64, times: f64, cluster: Option<u64>) {
        match cluster {
            None => self.alone.add(amount, part, times),
            Some(cluster) => {
                let (total, size) = self.named.entry(cluster).or_default();
                *total += times * amount;
                *size += times * part;
            }
        }
    }

    fn sums(&self) -> Option<Sums> {
        // Sorted, since the order of a float sum changes its last digits and reports must be reproducible.
        let mut named: Vec<_> = self.named.iter().collect();
        named.sort_unstable_by_key(|(cluster, _)| **cluster);
        let mut sums = self.alone;
        named.into_iter().for_each(|(_, &(total, size))| sums.add(total, size, 1.0));
        (sums.m > 0.0).then_some(sums)
    }

    /// The number of observations.
    pub fn count(&self) -> u64 {
        self.sums().map_or(0, |sums| sums.m as u64)
    }

    /// The number of clusters.
    pub fn clusters(&self) -> u64 {
        self.alone.clusters as u64 + self.named.len() as u64
    }

    /// The standard error of the mean. It needs two clusters.
    pub fn standard_error(&self) -> Option<f64> {
        self.sums()?.variance().map(f64::sqrt)
    }

    /// The mean of values between 0 and 1 and its variance, after adding a cluster of the usual size at each end. That
    /// keeps a normal test honest on few cases, and on cases that all agree (Agresti and Caffo, 2000).
    pub(crate) fn padded(&self) -> Option<(f64, f64)> {
        let mut sums = self.sums()?;
        let size = sums.m / sums.clusters;
        sums.add(0.0, size, 1.0);
        sums.add(size, size, 1.0);
        Some((sums.y / sums.m, sums.variance()? * (sums.clusters - 1.0) / sums.clusters))
    }

    /// The mean of values between 0 and 1, with Wilson's interval at the effective sample size (Korn and
    /// Graubard, 1998). Where the data show no variance, each cluster counts as one observation.
    pub fn rate(&self) -> Option<Estimate> {
        let sums = self.sums()?;
        let rate = sums.y / sums.m;
        let size = match sums.variance() {
            _ if sums.clusters >= sums.m => sums.m,
            Some(variance) if variance > 1e-15 => {
                let few_clusters = (t95(sums.m - 1.0) / t95(sums.clusters - 1.0)).powi(2);
                (rate * (1.0 - rate) / variance * few_clusters).clamp(1.0, sums.m)
            }
            _ => sums.clusters,
        };
        Some(wilson(rate, size))
    }

    /// The mean of values between `bottom` and `top`, with Student's interval cut to that range. Where the data
    /// show no variance, Student's would claim certainty, so the interval is that of a rate.
    pub fn mean(&self, bottom: f64, top: f64) -> Option<Estimate> {
        let sums = self.sums()?;
        let (value, span) = ((sums.y / sums.m).clamp(bottom, top), top - bottom);
        let (low, high) = match sums.variance() {
            Some(variance) if variance > 1e-15 * span * span => {
                let half = t95(sums.clusters - 1.0) * variance.sqrt();
                (value - half, value + half)
            }
            _ => {
                let unseen = 1.0 - wilson(1.0, sums.clusters).low;
                (value - unseen * (value - bottom), value + unseen * (top - value))
            }
        };
        Some(Estimate { value, low: low.max(bottom), high: high.min(top) })
    }
}

/// The 97.5th percentile of Student's t.
pub fn t95(degrees: f64) -> f64 {
    match StudentsT::new(0.0, 1.0, degrees) {
        Ok(t) if degrees < 1e5 => t.inverse_cdf(0.975),
        _ => Z95,
    }
}
