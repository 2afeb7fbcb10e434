//! What came of tuning a rubric.

use assize_stats::agreement::Gain;
use assize_store::Totals;
use serde::Serialize;

#[derive(Debug, Clone, Serialize)]
pub struct Tuning {
    pub run: String,
    /// Whether the whole interval of the gain is above zero.
    pub improved: bool,
    /// Balanced accuracy on the held-out labels.
    #[serde(flatten)]
    pub gain: Gain,
    pub fitted_on: u64,
    pub held_out: u64,
    /// What was changed, or without a gain, tried.
    pub changes: Vec<String>,
    /// The new rubric's YAML, when it is better.
    pub rubric: Option<String>,
    pub notes: Vec<String>,
    #[serde(flatten)]
    pub totals: Totals,
}
