//! Turns what the model saw into a probability and a verdict, with weights fitted by `scripts/embedded/calibrate.py`.

use std::collections::BTreeMap;

use assize_core::{Error, Evidence, Result};
use serde::{Deserialize, Serialize};

/// The probability given where the model's own cannot be trusted, so that a rubric's own bands send it to review too.
const UNSURE: f64 = assize_core::Bands::WITHHELD;

/// What was seen in one case, before calibration.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Reading {
    /// The curve that applies to `features`. `None` when the case could not be measured.
    pub curve: Option<&'static str>,
    pub features: Vec<f64>,
    /// Why a person should look at it even if the odds say pass.
    pub against_passing: Option<String>,
    /// Why a person should look at it even if the odds say fail.
    pub against_failing: Option<String>,
    pub(super) evidence: String,
    /// What is wrong, should it fail.
    pub(super) issue: String,
}

impl Reading {
    pub(super) fn measured(curve: &'static str, features: Vec<f64>, evidence: String) -> Self {
        Self { curve: Some(curve), features, evidence, ..Self::default() }
    }

    pub(super) fn unsure(why: impl Into<String>) -> Self {
        Self { evidence: why.into(), ..Self::default() }
    }
}

#[derive(Debug, Deserialize)]
pub struct Calibration {
    curves: BTreeMap<String, Curve>,
}

/// A logistic curve, and the probabilities between which a case goes to review.
#[derive(Debug, Deserialize)]
struct Curve {
    bias: f64,
    weights: Vec<f64>,
    fail_below: f64,
    pass_above: f64,
}

impl Calibration {
    pub fn weigh(&self, reading: Reading) -> Result<Evidence> {
        let unsure = |explanation| Evidence { explanation, issues: Vec::new(), probability: UNSURE, passes: None };
        let Some(name) = reading.curve else { return Ok(unsure(reading.evidence)) };
        let curve = self.curves.get(name).filter(|curve| curve.weights.len() == reading.features.len());
        let curve =
            curve.ok_or_else(|| Error::invalid(format!("the calibration has no fitting curve for `{name}`")))?;
        let odds = curve.bias + curve.weights.iter().zip(&reading.features).map(|(a, b)| a * b).sum::<f64>();
        let probability = 1.0 / (1.0 + (-odds).exp());
        let doubt = if probability > UNSURE { reading.against_passing } else { reading.against_failing };
        if let Some(doubt) = doubt {
            return Ok(unsure(format!("Unsure, because {doubt}. {}", reading.evidence)));
        }
        let passes =
            (probability >= curve.pass_above || probability <= curve.fail_below).then_some(probability > UNSURE);
        let percent = (100.0 * probability).round().clamp(1.0, 99.0);
        let explanation = format!("{} Chance that a person would pass it: {percent}%.", reading.evidence);
        let issues = if passes == Some(false) { vec![reading.issue] } else { Vec::new() };
        Ok(Evidence { explanation, issues, probability: (probability * 1e3).round() / 1e3, passes })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_doubt_withholds_its_own_verdict_and_never_gives_one() {
        let json = r#"{"curves": {"c": {"bias": 0, "weights": [1], "fail_below": 0.2, "pass_above": 0.8}}}"#;
        let calibration: Calibration = serde_json::from_str(json).unwrap();
        let verdicts = |against_passing: bool, against_failing: bool| {
            [-3.0, 0.0, 3.0].map(|odds| {
                let mut reading = Reading::measured("c", vec![odds], String::new());
                reading.against_passing = against_passing.then(String::new);
                reading.against_failing = against_failing.then(String::new);
                calibration.weigh(reading).unwrap().passes
            })
        };
        assert_eq!(verdicts(false, false), [Some(false), None, Some(true)]);
        assert_eq!(verdicts(true, false), [Some(false), None, None]);
        assert_eq!(verdicts(false, true), [None, None, Some(true)]);
    }
}
