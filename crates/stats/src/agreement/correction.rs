//! The pass rate that people would have given, from a judge's verdicts and a random sample of labels.

use serde::{Deserialize, Serialize};

use super::{Measure, Undefined};
use crate::{Estimate, wilson};

/// The fewest labels that correct a rate. With fewer, one label moves the value that a gate reads by ten points.
pub const MIN_LABELS: f64 = 10.0;

/// The cases that got one outcome from the judge, such as `pass`, `fail` or undecided.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Stratum {
    /// All of them, labelled or not.
    pub cases: f64,
    pub labelled: f64,
    /// The labelled ones that people passed. A case on which people split evenly is a half.
    pub passed: f64,
}

impl Stratum {
    /// Adds `count` labelled cases, which each have these pass/fail `ratings`. They are not added to `cases`.
    pub fn label(&mut self, ratings: &mut [f64], count: f64) {
        if !ratings.is_empty() {
            self.labelled += count;
            self.passed += count * super::Level::PassFail.merge(ratings).unwrap_or(0.5);
        }
    }

    /// The share of its labelled cases that people passed.
    pub fn rate(&self) -> Option<f64> {
        (self.labelled > 0.0).then(|| self.passed / self.labelled)
    }
}

/// The prediction-powered estimate (Angelopoulos, Duchi and Zrnic, 2023), tuned for each outcome of the judge.
/// For verdicts that is people's pass rate within each outcome, weighted by the outcome's share of all cases, so a
/// useless judge gives back the rate of the labels alone. The labelled cases must be a random sample.
///
/// The interval is Wilson's at the effective sample size. The variance behind that size is taken with one more case in
/// each judge-by-people cell, as a few labels near 100% often show no error of the judge at all.
///
/// `design_effect` is how many times the variance of the judge's own rate exceeds that of independent cases: 1, unless
/// the cases are clustered.
pub fn corrected_rate(strata: &[Stratum], design_effect: f64) -> Measure {
    let strata = || strata.iter().filter(|stratum| stratum.cases > 0.0);
    let sum = |term: &dyn Fn(&Stratum) -> f64| strata().map(term).sum::<f64>();
    let (cases, labelled) = (sum(&|s| s.cases), sum(&|s| s.labelled));
    if labelled == 0.0 || labelled < MIN_LABELS.min(cases) {
        return Err(Undefined("it needs at least 10 labels drawn at random"));
    }
    // A random draw misses an outcome that it should hold eight times about once in 3,000.
    if strata().any(|s| s.labelled == 0.0 && labelled * s.cases / cases >= 8.0) {
        return Err(Undefined(
            "one of the judge's outcomes is common but has no labels, so these are no random sample",
        ));
    }
    let overall = sum(&|s| s.passed) / labelled;
    let value = sum(&|s| s.cases * if s.labelled > 0.0 { s.passed / s.labelled } else { overall }) / cases;

    let smoothed = |s: &Stratum| (s.passed + 1.0) / (s.labelled + 2.0);
    let centre = sum(&|s| s.cases * smoothed(s)) / cases;
    let within = sum(&|s| (s.cases / cases).powi(2) * smoothed(s) * (1.0 - smoothed(s)) / s.labelled.max(1.0));
    let between = sum(&|s| s.cases / cases * (smoothed(s) - centre).powi(2)) / cases;
    // Clustering inflates the variance of the cases' own rate, of which a sample's variance is otherwise a part.
    let clustering = (design_effect - 1.0).max(0.0) * centre * (1.0 - centre) / cases;
    Ok(cautious_wilson(value.clamp(0.0, 1.0), centre * (1.0 - centre) / (within + between + clustering)))
}

/// Wilson's interval, with a continuity correction toward 0 or 1 when under ten cases lie between the rate and it.
/// There the plain bound stops short (Brown, Cai and DasGupta, 2001).
fn cautious_wilson(rate: f64, n: f64) -> Estimate {
    let step = |room: f64| if room * n < 10.0 { room.min(0.5 / n) } else { 0.0 };
    let (down, up) = if rate < 0.5 { (step(rate), 0.0) } else { (0.0, step(1.0 - rate)) };
    Estimate { value: rate, low: wilson(rate - down, n).low, high: wilson((rate + up).min(1.0), n).high }
}

/// How a judge treats the cases that people pass and those that people fail.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ErrorRates {
    /// Of the cases that people pass, the share that the judge passes.
    pub sensitivity: Estimate,
    /// Of the cases that people fail, the share that the judge does not pass.
    pub specificity: Estimate,
}

impl ErrorRates {
    /// From the labelled cases that the judge `passed`, and the `rest`. Refuses a judge that is near chance.
    pub fn measure(passed: Stratum, rest: Stratum) -> Result<Self, Undefined> {
        let good = passed.passed + rest.passed;
        let bad = passed.labelled + rest.labelled - good;
        if good <= 0.0 || bad <= 0.0 {
            return Err(Undefined("the labels must hold both passes and failures"));
        }
        let sensitivity = cautious_wilson(passed.passed / good, good);
        let specificity = cautious_wilson((rest.labelled - rest.passed) / bad, bad);
        // The correction divides by Youden's index, so near zero it multiplies every error.
        let index = sensitivity.value + specificity.value - 1.0;
        if index - (sensitivity.value - sensitivity.low).hypot(specificity.value - specificity.low) < 0.1 {
            return Err(Undefined("on these labels the judge is too near chance to carry over to other cases"));
        }
        Ok(Self { sensitivity, specificity })
    }

    /// People's pass rate on other cases, of which the judge passed the share `judged` (Rogan and Gladen, 1978). It
    /// assumes that the judge errs on them as it did on the labelled ones.
    pub fn true_rate(&self, judged: f64) -> f64 {
        let wrongly_passed = 1.0 - self.specificity.value;
        ((judged - wrongly_passed) / (self.sensitivity.value - wrongly_passed)).clamp(0.0, 1.0)
    }

    /// [`Self::true_rate`] with its interval.
    ///
    /// The interval holds each rate at which the judge would be expected to pass what it did, within the three
    /// intervals squared and added (Zou and Donner, 2008).
    pub fn correct(&self, judged: Estimate) -> Measure {
        let Self { sensitivity, specificity } = *self;
        let excess = |rate: f64| judged.value - rate * sensitivity.value - (1.0 - rate) * (1.0 - specificity.value);
        let (down, up) = (|e: Estimate| e.value - e.low, |e: Estimate| e.high - e.value);
        let too_low = |rate: f64| {
            excess(rate) > down(judged).hypot(rate * up(sensitivity)).hypot((1.0 - rate) * down(specificity))
        };
        let too_high = |rate: f64| {
            -excess(rate) > up(judged).hypot(rate * down(sensitivity)).hypot((1.0 - rate) * up(specificity))
        };
        if too_low(1.0) || too_high(0.0) {
            return Err(Undefined(
                "the judge passes more or fewer cases here than the errors measured there can explain",
            ));
        }
        let value = self.true_rate(judged.value);
        Ok(Estimate { value, low: edge(value, 0.0, too_low), high: edge(value, 1.0, too_high) })
    }
}

/// The point nearest to `limit`, going from `inside`, that is not `rejected`.
fn edge(mut inside: f64, mut limit: f64, rejected: impl Fn(f64) -> bool) -> f64 {
    if !rejected(limit) {
        return limit;
    }
    for _ in 0..40 {
        let middle = f64::midpoint(inside, limit);
        if rejected(middle) { limit = middle } else { inside = middle }
    }
    inside
}
