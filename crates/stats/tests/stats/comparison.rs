//! Tests of the comparisons, against reference values and seeded simulations.
#![expect(clippy::unwrap_used, clippy::print_stdout, reason = "helpers of tests, which print the rates they measure")]

mod panel;
mod probe;
mod ranking;
mod regression;
mod sequential;
mod wins;

use rand::{SeedableRng, rngs::Xoshiro256PlusPlus as Random};

/// The share of seeded trials in which `happens`.
fn share(trials: u64, mut happens: impl FnMut(&mut Random) -> bool) -> f64 {
    let share = (0..trials).filter(|seed| happens(&mut Random::seed_from_u64(*seed))).count() as f64 / trials as f64;
    println!("{share} of {trials} trials");
    share
}

fn covers(estimate: assize_stats::Estimate, truth: f64) -> bool {
    (estimate.low..=estimate.high).contains(&truth)
}

fn logistic(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}
