//! Fitting cut-offs to labels, and measuring on other labels what a change to the judge gained.
//!
//! Both go by balanced accuracy: the mean of the agreement on what people pass and on what they fail. Plain accuracy
//! would reward passing everything whenever most cases pass, even on labels that are noise.

use serde::Serialize;

use super::{Undefined, Weight, linear::Linear};
use crate::Estimate;

/// A labelled case, with the judge's verdict before and after a change. `None` is undecided.
#[derive(Debug, Clone, Copy)]
pub struct Trial {
    pub people: bool,
    pub before: Option<bool>,
    pub after: Option<bool>,
    pub cluster: Option<u64>,
}

/// Balanced accuracy before and after a change.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Gain {
    pub before: f64,
    pub after: f64,
    pub change: Estimate,
}

/// An undecided case is worth what a coin would be.
fn credit(people: bool, judge: Option<bool>) -> f64 {
    judge.map_or(0.5, |judge| f64::from(judge == people))
}

/// From people's verdict and the judge's on each case. `None` unless people both passed and failed some.
pub fn balanced_accuracy(cases: impl Iterator<Item = (bool, Option<bool>)>) -> Option<f64> {
    let (mut credits, mut counts) = ([0.0; 2], [0.0; 2]);
    for (people, judge) in cases {
        credits[usize::from(people)] += credit(people, judge);
        counts[usize::from(people)] += 1.0;
    }
    (!counts.contains(&0.0)).then(|| f64::midpoint(credits[0] / counts[0], credits[1] / counts[1]))
}

/// The paired change. Its interval adds half a gain and half a loss to each class (Agresti and Min, 2005), so that a
/// few changes in one direction are not taken for certain.
pub fn gain(trials: &[Trial]) -> Result<Gain, Undefined> {
    let accuracy = |judge: fn(&Trial) -> Option<bool>| {
        balanced_accuracy(trials.iter().map(|trial| (trial.people, judge(trial))))
            .ok_or(Undefined("the labels must hold both passes and failures"))
    };
    let (before, after) = (accuracy(|trial| trial.before)?, accuracy(|trial| trial.after)?);
    let (mut smoothed, mut weights) = (Linear { value: 0.0, influence: Vec::new() }, Vec::new());
    for class in [false, true] {
        let change = |trial: &Trial| credit(class, trial.after) - credit(class, trial.before);
        let seen = trials.iter().filter(|trial| trial.people == class);
        let seen = seen.map(|trial| (change(trial), Weight { count: 1.0, cluster: trial.cluster }));
        let rows = seen.chain([-1.0, 1.0].map(|change| (change, Weight { count: 0.5, cluster: None })));
        let mean = Linear::mean(rows.clone());
        smoothed.value += mean.value / 2.0;
        smoothed.influence.extend(mean.influence.iter().map(|influence| influence / 2.0));
        weights.extend(rows.map(|(_, weight)| weight));
    }
    Ok(Gain { before, after, change: smoothed.around(after - before, weights.into_iter(), (-1.0, 1.0)) })
}

/// From each case's probability of passing and people's verdict: the probability below which to fail, and the one
/// from which to pass, so that about nine in ten of either are right. What lies between is left to a person.
pub fn fit_bands(cases: &[(f64, bool)]) -> (f64, f64) {
    let mut cases = cases.to_vec();
    cases.sort_by(|a, b| a.0.total_cmp(&b.0));
    // The longest run from one end whose right verdicts pay for its wrong ones, at nine to one.
    let reach = |passes: bool, tied: &mut dyn Iterator<Item = &[(f64, bool)]>| {
        let (mut profit, mut best, mut taken) = (0, (0, 0), 0);
        for tied in tied {
            profit += tied.iter().map(|case| if case.1 == passes { 1 } else { -9 }).sum::<i64>();
            taken += tied.len();
            best = best.max((profit, taken));
        }
        best.1
    };
    let tied = || cases.chunk_by(|a, b| a.0 == b.0);
    let cut = |below: usize| match (below.checked_sub(1).map(|last| cases[last]), cases.get(below)) {
        (Some(last), Some(next)) => f64::midpoint(last.0, next.0),
        (None, _) => 0.0,
        (_, None) => 1.0,
    };
    let (fail, pass) = (cut(reach(false, &mut tied())), cut(cases.len() - reach(true, &mut tied().rev())));
    (fail.min(pass), pass.max(fail))
}
