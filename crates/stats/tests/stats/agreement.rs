//! Agreement and corrected rates: by hand, against reference values, and in simulation.

#![expect(clippy::unwrap_used, reason = "helpers of tests fail as the tests do")]

mod measures;
mod random_rater;
mod reference;
mod simulation;

use assize_stats::agreement::{Level, Row, Setup};

#[track_caller]
fn close(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-9, "{found} is not {expected}");
}

fn row(humans: &[f64], judge: Option<f64>, count: u64) -> Row {
    Row { humans: humans.iter().copied().map(Some).collect(), judge, weight: count.into() }
}

fn setup(level: Level, raters: usize) -> Setup {
    Setup::new(level, (1..=raters).map(|rater| format!("rater {rater}")).collect())
}
