//! Gates, and what they make of a run: it holds, it is lost, or the run cannot tell.
//!
//! [`apply`] is a pure function of a run's counts and labels. Turning a pass into anything else never
//! improves its result.

mod evidence;
mod pass_rate;
#[cfg(test)]
mod tests;

pub use evidence::{Counts, Evidence, LabelEvidence, Range};

use assize_core::Gates;
use serde::{Deserialize, Serialize};

/// A rate that equals its gate on paper may miss it by a rounding error.
const ROUNDING: f64 = 1e-12;

pub const ON_PASS_RATE: &str = "min_pass_rate";
const ON_WARNINGS: &str = "fail_on_warning";

/// In order of precedence: a gate that is surely lost outweighs one that is undecided.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Holds,
    Unclear,
    Lost,
}

impl Standing {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Holds => 0,
            Self::Lost => 1,
            Self::Unclear => 3,
        }
    }

    /// For a value known to lie between `worst` and `best`, which must reach `bar`.
    pub fn between(worst: f64, best: f64, bar: f64) -> Self {
        match (worst >= bar - ROUNDING, best >= bar - ROUNDING) {
            (true, _) => Self::Holds,
            (false, true) => Self::Unclear,
            (false, false) => Self::Lost,
        }
    }

    /// Of a whole command: its worst gate, or without one, whether every case was judged.
    /// The gate on warnings says nothing about quality, so it does not hide errors.
    pub fn overall(gates: &[Gate], errors_or_unjudged: u64) -> Self {
        let ungated = if errors_or_unjudged > 0 { Self::Unclear } else { Self::Holds };
        let on_quality = gates.iter().any(|gate| gate.name != ON_WARNINGS);
        gates.iter().map(|gate| gate.standing).fold(if on_quality { Self::Holds } else { ungated }, Self::max)
    }
}

/// One gate, and how the run stands against it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Gate {
    pub name: String,
    pub standing: Standing,
    pub because: String,
}

impl Gate {
    /// Lost, where people's labels give a reason that it is.
    fn unless(self, refuted: Option<String>) -> Self {
        match refuted.filter(|_| self.standing != Standing::Lost) {
            Some(because) => Self { standing: Standing::Lost, because, ..self },
            None => self,
        }
    }
}

fn failures(most: u64, evidence: &Evidence) -> Gate {
    let (failed, open) = (evidence.counts.failed(), evidence.counts.undecided());
    let standing = Standing::between(-((failed + open) as f64), -(failed as f64), -(most as f64));
    let allowed = if most == 0 { "every case must pass".to_owned() } else { format!("at most {most} may fail") };
    let undecided = if open == 0 { String::new() } else { format!(" and {open} undecided") };
    let refuted = (evidence.failed_by_people > most)
        .then(|| format!("people's labels fail {}; {allowed}", evidence.failed_by_people));
    Gate { name: "max_failures".into(), standing, because: format!("{failed} failed{undecided}; {allowed}") }
        .unless(refuted)
}

/// The gate on a suite's critical cases, if any of them did not pass.
pub fn on_critical(failed: u64, undecided: u64) -> Option<Gate> {
    let standing = if failed > 0 { Standing::Lost } else { Standing::Unclear };
    let because = format!("of the cases marked critical, {failed} failed and {undecided} are undecided");
    (failed + undecided > 0).then(|| Gate { name: "critical".into(), standing, because })
}

fn warnings(counts: &Counts) -> Gate {
    let (standing, because) = match (counts.warned, counts.unjudged) {
        (0, 0) => (Standing::Holds, "no case has a warning".to_owned()),
        (0, unjudged) => (Standing::Unclear, format!("{unjudged} cases were not screened")),
        (warned, _) => (Standing::Lost, format!("{warned} of {} cases have a warning", counts.cases())),
    };
    Gate { name: ON_WARNINGS.into(), standing, because }
}

/// How a run stands against those of `gates` that read its counts and labels.
pub fn apply(gates: &Gates, evidence: &Evidence) -> Vec<Gate> {
    let rate = gates.min_pass_rate.map(|bar| pass_rate::gate(bar, evidence));
    let failures = gates.max_failures.map(|most| failures(most, evidence));
    [rate, failures, gates.fail_on_warning.then(|| warnings(&evidence.counts))].into_iter().flatten().collect()
}

/// The part of a run's stored summary that says how it stood against its baseline, which may be gone by now.
#[derive(Debug, Serialize, Deserialize)]
pub struct BaselineResult {
    pub baseline: Option<Gate>,
}
