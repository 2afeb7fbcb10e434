//! The regression test between two runs: the pass rate and each criterion, with one false-alarm rate over them all.

use serde::{Deserialize, Serialize};

use super::{
    Paired, normal_above,
    paired::{TINY, Tails},
    unpaired::{Contrast, Unpaired},
};
use crate::{Clustered, Estimate};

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
    /// A drop beyond the margin that is not significant. Or lost cases could hide such a drop, or a significant one.
    Unclear,
    Better,
    Same,
}

/// One figure, between 0 and 1, followed from a baseline to a new run.
#[derive(Debug, Clone, Default)]
pub struct Measure {
    known: Cases,
    /// The same had every unknown value been at the top in the baseline, and at the bottom in the new run.
    worst: Cases,
    lost: u64,
}

/// The cases that both runs have, and samples of those that only one has.
#[derive(Debug, Clone, Default)]
struct Cases {
    paired: Paired,
    unpaired: Unpaired,
}

/// What some [`Cases`] show.
struct Shift {
    before: f64,
    delta: Estimate,
    tails: Tails,
    /// The part of the new run's cases that have no partner.
    unpaired_share: f64,
}

/// How one measure moved.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub outcome: Outcome,
    /// The cases that both runs decided.
    pub paired: u64,
    /// The decided cases of each run that were tested as independent samples.
    pub unpaired_base: u64,
    pub unpaired_new: u64,
    /// The cases whose change is not known, since one run or both did not decide them.
    pub lost: u64,
    /// The means over the compared cases.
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
            Outcome::Better | Outcome::Same if pass_rate.delta.is_none() => Outcome::Unclear,
            Outcome::Better if fewer_pass => Outcome::Same,
            gravest => gravest,
        };
        Self { outcome, pass_rate, criteria }
    }
}

impl Measure {
    /// Adds a case of the baseline. A side is `None` where that run lacks the case or could not decide it.
    pub fn add(&mut self, base: Option<f64>, new: Option<f64>, cluster: Option<u64>) {
        self.worst.paired.add(base.unwrap_or(1.0), new.unwrap_or(0.0), cluster);
        match base.zip(new) {
            Some((base, new)) => self.known.paired.add(base, new, cluster),
            // At the top now, it cannot have fallen.
            None => self.lost += u64::from(new != Some(1.0)),
        }
    }

    /// Adds a case to the baseline's independent sample.
    pub fn add_unpaired_base(&mut self, value: Option<f64>, cluster: Option<u64>) {
        self.worst.unpaired.before.add(value.unwrap_or(1.0), cluster);
        match value {
            Some(value) => self.known.unpaired.before.add(value, cluster),
            None => self.lost += 1,
        }
    }

    /// Adds a case to the new run's independent sample.
    pub fn add_unpaired_new(&mut self, value: Option<f64>, cluster: Option<u64>) {
        self.worst.unpaired.after.add(value.unwrap_or(0.0), cluster);
        match value {
            Some(value) => self.known.unpaired.after.add(value, cluster),
            None => self.lost += 1,
        }
    }

    /// Whether there is nothing to compare, known or not.
    pub fn is_empty(&self) -> bool {
        self.worst.paired.count() == 0 && self.worst.unpaired.contrast().is_none()
    }

    fn change(&self, alpha: f64, margin: f64) -> Change {
        let known = self.known.shift();
        let worst = (self.lost > 0).then(|| self.worst.shift()).flatten();
        let fall = |shift: &Option<Shift>| shift.as_ref().map_or(0.0, |shift| -shift.delta.value);
        let tails = |shift: &Option<Shift>| shift.as_ref().map_or(Tails { fell: 1.0, rose: 1.0 }, |shift| shift.tails);
        let (drop, worst_drop) = (fall(&known), if worst.is_some() { fall(&worst) } else { fall(&known) });
        let outcome = match () {
            () if tails(&known).fell <= alpha => Outcome::Worse,
            () if drop.max(worst_drop) > margin + TINY || tails(&worst).fell <= alpha => Outcome::Unclear,
            () if tails(&known).rose <= alpha => Outcome::Better,
            () => Outcome::Same,
        };
        let power = known.as_ref().map(|shift| self.known.power(shift.unpaired_share, alpha));
        let is_sampled = known.as_ref().is_some_and(|shift| shift.unpaired_share > 0.0);
        let sampled = |sample: &Clustered| if is_sampled { sample.count() } else { 0 };
        let (paired, unpaired_new) = (self.known.paired.count(), sampled(&self.known.unpaired.after));
        Change {
            outcome,
            paired,
            unpaired_base: sampled(&self.known.unpaired.before),
            unpaired_new,
            lost: self.lost,
            base: known.as_ref().map(|shift| shift.before),
            new: known.as_ref().map(|shift| shift.before + shift.delta.value),
            delta: known.as_ref().map(|shift| shift.delta),
            p_value: tails(&known).fell.min(1.0),
            alpha,
            worst_delta: -worst_drop,
            detectable_drop: power.as_ref().and_then(Power::detectable_drop),
            cases_needed: power
                .filter(|_| outcome == Outcome::Unclear && drop > margin + TINY)
                .map(|power| power.cases_needed(drop).max(paired + unpaired_new + 1)),
        }
    }
}

impl Cases {
    /// Each part weighs as much as it has cases in the new run, and is tested with that share of the false alarms
    /// (weighted Bonferroni). `None` when nothing can be compared.
    fn shift(&self) -> Option<Shift> {
        let count = self.paired.count() as f64;
        let paired = self.paired.delta().map(|delta| Shift {
            before: self.paired.totals().0 / count,
            delta,
            tails: self.paired.tails(),
            unpaired_share: 0.0,
        });
        let Some(Contrast { before, delta, tails, .. }) = self.unpaired.contrast() else { return paired };
        let Some(paired) = paired else { return Some(Shift { before, delta, tails, unpaired_share: 1.0 }) };

        let unpaired = self.unpaired.after.count() as f64;
        let share = unpaired / (unpaired + count);
        let rest = 1.0 - share;
        let value = rest * paired.delta.value + share * delta.value;
        let reach = |end: fn(Estimate) -> f64| {
            (rest * (end(paired.delta) - paired.delta.value)).hypot(share * (end(delta) - delta.value))
        };
        Some(Shift {
            before: rest * paired.before + share * before,
            delta: Estimate { value, low: value - reach(|each| each.low), high: value + reach(|each| each.high) },
            tails: Tails {
                fell: (paired.tails.fell / rest).min(tails.fell / share),
                rose: (paired.tails.rose / rest).min(tails.rose / share),
            },
            unpaired_share: share,
        })
    }

    /// That of the larger part alone, which understates the whole a little.
    fn power(&self, unpaired_share: f64, alpha: f64) -> Power {
        let alpha = alpha * unpaired_share.max(1.0 - unpaired_share);
        if let Some(contrast) = self.unpaired.contrast().filter(|_| unpaired_share > 0.5) {
            let (count, clusters) = (self.unpaired.after.count() as f64, self.unpaired.after.clusters() as f64);
            let noise = contrast.variance * count * count;
            return Power { alpha, count, clusters, noise, spread: noise };
        }
        // Changes in the rarer direction measure the noise, which goes both ways.
        let squares = |sign: f64| self.paired.changes().map(|change| (change * sign).max(0.0).powi(2)).sum::<f64>();
        let (rose, fell) = (squares(1.0), squares(-1.0));
        let (count, clusters) = (self.paired.count() as f64, self.paired.clusters() as f64);
        Power { alpha, count, clusters, noise: 2.0 * rose.min(fell), spread: rose + fell }
    }
}

/// What decides how small a drop a test can show.
struct Power {
    alpha: f64,
    count: f64,
    clusters: f64,
    /// The variance of the total change had nothing changed, and as it was seen.
    noise: f64,
    spread: f64,
}

impl Power {
    fn z_squared(&self) -> f64 {
        (normal_above(self.alpha) + normal_above(MISSES)).powi(2)
    }

    /// Solves `fallen² = z² (noise + fallen · size)` for the total that must fall: a real drop adds variance of its
    /// own, a whole cluster at a time.
    fn detectable_drop(&self) -> Option<f64> {
        let half = self.z_squared() * self.count / self.clusters / 2.0;
        let fallen = half + (half * half + self.z_squared() * self.noise).sqrt();
        (0.5_f64.powf(self.clusters) <= self.alpha).then(|| (fallen / self.count).min(1.0))
    }

    fn cases_needed(&self, drop: f64) -> u64 {
        (self.z_squared() * self.spread / self.count / (drop * drop)).ceil() as u64
    }
}
