//! The win rate of one system over another, plain and with length held equal.

use std::collections::BTreeMap;

use nalgebra::{Matrix3, Vector3};

use super::logistic;
use crate::{Clustered, Estimate, t95, wilson};

/// A length-controlled rate needs this many pairs, and this many in which each side is the longer.
pub const LENGTH_CONTROL_PAIRS: (usize, usize) = (30, 5);

/// A weak ridge, which keeps the fit finite when length decides every pair.
const RIDGE: f64 = 0.05;

/// Pairs of outputs, A against B. It keeps 32 bytes a pair.
#[derive(Debug, Clone, Default)]
pub struct Wins {
    scores: Clustered,
    pairs: Vec<Pair>,
}

#[derive(Debug, Clone, Copy)]
struct Pair {
    score: f64,
    longer_by: f64,
    cluster: Option<u64>,
}

impl Wins {
    /// Adds a pair. `score` is 1 when B won, 0 when A did, and a half otherwise; `longer_by` is B's length less A's.
    pub fn add(&mut self, score: f64, longer_by: f64, cluster: Option<u64>) {
        self.scores.add(score, cluster);
        self.pairs.push(Pair { score, longer_by, cluster });
    }

    /// B's win rate. Ties vary less than wins and losses do, so Wilson's interval is taken at the sample size that
    /// has the same variance. Without ties that is the number of pairs.
    pub fn rate(&self) -> Option<Estimate> {
        let plain = self.scores.rate()?;
        let count = self.pairs.len() as f64;
        if self.scores.clusters() < self.pairs.len() as u64 {
            return Some(plain);
        }
        let without_ties = count * plain.value * (1.0 - plain.value);
        let seen: f64 = self.pairs.iter().map(|pair| (pair.score - plain.value).powi(2)).sum();
        // The 1 stands for four unseen wins and losses, so that a run of ties does not claim certainty.
        Some(wilson(plain.value, count * (without_ties + 1.0) / (seen + 1.0)))
    }

    /// B's win rate had both outputs been equally long: the intercept of a logistic regression on the squashed
    /// difference in length (after Dubois et al., "Length-Controlled AlpacaEval"), with a sandwich interval.
    ///
    /// A second term is for being longer at all, and the pairs in which B is longer weigh as much together as those
    /// in which A is. Without either, a judge that simply picks the longer output would seem to favour one side.
    pub fn length_controlled(&self) -> Option<Estimate> {
        let (least, least_each_way) = LENGTH_CONTROL_PAIRS;
        let longer = self.pairs.iter().filter(|pair| pair.longer_by > 0.0).count();
        let shorter = self.pairs.iter().filter(|pair| pair.longer_by < 0.0).count();
        if self.pairs.len() < least || longer.min(shorter) < least_each_way || self.scores.clusters() < 2 {
            return None;
        }
        let squares: f64 = self.pairs.iter().map(|pair| pair.longer_by.powi(2)).sum();
        let spread = (squares / self.pairs.len() as f64).sqrt();
        let half = (longer + shorter) as f64 / 2.0;
        // Each pair's slope of the log-likelihood, and its curvature.
        let terms = |fit: Vector3<f64>| {
            self.pairs.iter().map(move |pair| {
                let side = if pair.longer_by > 0.0 { longer } else { shorter };
                let weight = if pair.longer_by == 0.0 { 1.0 } else { half / side as f64 };
                let x = Vector3::new(1.0, (pair.longer_by / spread).tanh(), pair.longer_by.clamp(-1.0, 1.0));
                let chance = logistic(fit.dot(&x));
                (x * (weight * (pair.score - chance)), x * x.transpose() * (weight * chance * (1.0 - chance)))
            })
        };

        let (mut fit, mut bread) = (Vector3::zeros(), Matrix3::zeros());
        for _ in 0..100 {
            let ridge = (-fit * RIDGE, Matrix3::identity() * RIDGE);
            let (slope, curvature) = terms(fit).fold(ridge, |sum, term| (sum.0 + term.0, sum.1 + term.1));
            bread = curvature.try_inverse()?;
            let step = bread * slope;
            fit += step.cap_magnitude(2.0);
            if step.norm() < 1e-9 {
                break;
            }
        }

        // One even pair's worth to begin with, since a perfect fit leaves no residuals.
        let mut variance = (bread[(0, 0)] / 2.0).powi(2);
        let mut named = BTreeMap::<u64, f64>::new();
        for (pair, (slope, _)) in self.pairs.iter().zip(terms(fit)) {
            let influence = (bread * slope).x;
            match pair.cluster {
                Some(cluster) => *named.entry(cluster).or_default() += influence,
                None => variance += influence * influence,
            }
        }
        variance += named.values().map(|influence| influence * influence).sum::<f64>();
        let clusters = self.scores.clusters() as f64;
        let reach = t95(clusters - 1.0) * (variance * clusters / (clusters - 1.0)).sqrt();
        Some(Estimate { value: logistic(fit.x), low: logistic(fit.x - reach), high: logistic(fit.x + reach) })
    }
}
