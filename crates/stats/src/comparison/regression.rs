//! The regression test between two runs: the pass rate and each criterion, with one false-alarm rate over them all.

use serde::{Deserialize, Serialize};

use super::{Paired, normal_above, paired::TINY};
use crate::Estimate;

/// The one-sided false-alarm rates of the pass rate, and of all criteria together. By Bonferroni's inequality an
/// unchanged system is called worse at most 5% of the time, however the measures are correlated. The tests are
/// exact and the counts discrete, so in practice it is nearer 3%.
const PASS_RATE_ALARMS: f64 = 0.04;
const CRITERIA_ALARMS: f64 = 0.01;

/// A drop is called detectable when the test would miss it this rarely.
const MISSES: f64 = 0.2;

/// What a change amounts to, the gravest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// A significant drop.
    Worse,
    /// A drop beyond the margin that is not significant, or that lost cases could hide.
    Unclear,
    Better,
    Same,
}

/// One figure, between 0 and 1, followed from a baseline to a new run.
#[derive(Debug, Clone, Default)]
pub struct Measure {
    paired: Paired,
    lost: u64,
    lost_total: f64,
}

/// How one measure moved.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub outcome: Outcome,
    /// The cases that both runs decided.
    pub paired: u64,
    /// The cases that only the baseline decided.
    pub lost: u64,
    /// The means over the paired cases.
    pub base: Option<f64>,
    pub new: Option<f64>,
    pub delta: Option<Estimate>,
    /// The chance of so large a drop had nothing changed, and the level under which it is significant.
    pub p_value: f64,
    pub alpha: f64,
    /// The delta if every lost case had come out at the bottom.
    pub worst_delta: f64,
    /// The smallest drop that these cases would show four times in five. `None` when they are too few to show any.
    pub detectable_drop: Option<f64>,
    /// For a drop beyond the margin that is not significant: about how many cases would show it four times in five.
    pub cases_needed: Option<u64>,
}

/// The result of the whole test.
#[derive(Debug, Clone, PartialEq)]
pub struct Regression {
    pub outcome: Outcome,
    pub pass_rate: Change,
    pub criteria: Vec<Change>,
}

impl Regression {
    /// Tests every measure. `margin` is the largest drop that may be called `same` for want of significance.
    pub fn test(pass_rate: &Measure, criteria: &[Measure], margin: f64) -> Self {
        let pass_rate = pass_rate.change(PASS_RATE_ALARMS, margin);
        let alpha = CRITERIA_ALARMS / criteria.len() as f64;
        let criteria: Vec<_> = criteria.iter().map(|criterion| criterion.change(alpha, margin)).collect();
        let fewer_pass = pass_rate.delta.is_some_and(|delta| delta.value < -TINY);
        let outcome = match criteria.iter().map(|change| change.outcome).fold(pass_rate.outcome, Ord::min) {
            Outcome::Better | Outcome::Same if pass_rate.paired == 0 => Outcome::Unclear,
            Outcome::Better if fewer_pass => Outcome::Same,
            gravest => gravest,
        };
        Self { outcome, pass_rate, criteria }
    }
}

impl Measure {
    /// Adds a case that the baseline decided. `new` is `None` where the new run lacks it or could not decide it.
    pub fn add(&mut self, base: f64, new: Option<f64>, cluster: Option<u64>) {
        match new {
            Some(new) => self.paired.add(base, new, cluster),
            None => {
                self.lost += 1;
                self.lost_total += base;
            }
        }
    }

    /// Whether the baseline decided no case.
    pub fn is_empty(&self) -> bool {
        self.paired.count() + self.lost == 0
    }

    fn change(&self, alpha: f64, margin: f64) -> Change {
        let (count, (before, after)) = (self.paired.count(), self.paired.totals());
        let mean = |total: f64| (count > 0).then(|| total / count as f64);
        let tails = self.paired.tails();
        let drop = mean(before - after).unwrap_or(0.0);
        let worst_delta = (after - before - self.lost_total) / (count + self.lost).max(1) as f64;
        let outcome = match () {
            () if tails.fell <= alpha => Outcome::Worse,
            () if drop.max(-worst_delta) > margin + TINY => Outcome::Unclear,
            () if tails.rose <= alpha => Outcome::Better,
            () => Outcome::Same,
        };
        let z_squared = (normal_above(alpha) + normal_above(MISSES)).powi(2);
        let can_be_significant = 0.5_f64.powf(self.paired.clusters() as f64) <= alpha;
        Change {
            outcome,
            paired: count,
            lost: self.lost,
            base: mean(before),
            new: mean(after),
            delta: self.paired.delta(),
            p_value: tails.fell.min(1.0),
            alpha,
            worst_delta,
            detectable_drop: can_be_significant.then(|| self.detectable_drop(z_squared)),
            cases_needed: (outcome == Outcome::Unclear && drop > margin + TINY).then(|| {
                let spread = self.paired.changes().map(|change| change * change).sum::<f64>() / count as f64;
                ((z_squared * spread / (drop * drop)).ceil() as u64).max(count + 1)
            }),
        }
    }

    /// Solves `fallen² = z² (noise + fallen · size)` for the total that must fall. Changes in the rarer direction
    /// measure the noise, which goes both ways; a real drop adds variance of its own, a whole cluster at a time.
    fn detectable_drop(&self, z_squared: f64) -> f64 {
        let squares = |sign: f64| self.paired.changes().map(|change| (change * sign).max(0.0).powi(2)).sum::<f64>();
        let noise = 2.0 * squares(1.0).min(squares(-1.0));
        let count = self.paired.count() as f64;
        let half = z_squared * count / self.paired.clusters() as f64 / 2.0;
        ((half + (half * half + z_squared * noise).sqrt()) / count).min(1.0)
    }
}
