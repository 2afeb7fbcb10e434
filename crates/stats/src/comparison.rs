//! Comparing systems and judges: early stopping, regression tests, win rates, rankings, panels and bias probes.

mod paired;
mod panel;
mod probe;
mod ranking;
mod regression;
mod repeatable;
mod sequential;
mod unpaired;
mod wins;

pub use paired::Paired;
pub use panel::{Ballots, Concord, Leaning};
pub use probe::{Direction, Effect, RateProbe, gap, shift};
pub use ranking::{Disconnected, Ranking, Votes};
pub use regression::{Change, Measure, Outcome, Regression};
pub use repeatable::repeatable_streak;
pub use sequential::Sequential;
pub use wins::{LENGTH_CONTROL_PAIRS, Wins};

/// The chance that a standard normal variable exceeds `z`.
fn normal_tail(z: f64) -> f64 {
    statrs::function::erf::erfc(z / std::f64::consts::SQRT_2) / 2.0
}

/// The value that a standard normal variable exceeds with this `chance`.
fn normal_above(chance: f64) -> f64 {
    statrs::function::erf::erfc_inv(2.0 * chance) * std::f64::consts::SQRT_2
}

fn logistic(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

/// The plain mean, if there are any values.
pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (total, count) = values.into_iter().fold((0.0, 0.0), |(total, count), value| (total + value, count + 1.0));
    (count > 0.0).then(|| total / count)
}
