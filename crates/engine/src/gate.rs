//! Gates, and what they make of a run: it holds, it is lost, or the run cannot tell.

use serde::{Deserialize, Serialize};

use crate::{Error, Result, Run, RunStatus, labels::Basis, summary::Summary};

/// A rate that equals its gate on paper may miss it by a rounding error.
const ROUNDING: f64 = 1e-12;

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

/// The gates on a run of `judge` or `run`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Gates {
    pub min_pass_rate: Option<f64>,
    pub max_failures: Option<u64>,
    pub fail_on_warning: bool,
}

impl Gates {
    pub fn check(&self) -> Result<()> {
        self.min_pass_rate.map_or(Ok(()), check_rate)
    }

    pub fn apply(&self, run: &Run, summary: &Summary) -> Vec<Gate> {
        let rate = self.min_pass_rate.map(|bar| pass_rate(bar, run, summary));
        let failures = self.max_failures.map(|most| failures(most, summary));
        [rate, failures, self.fail_on_warning.then(|| warnings(summary))].into_iter().flatten().collect()
    }
}

pub fn check_rate(rate: f64) -> Result<()> {
    if (0.0..=1.0).contains(&rate) {
        return Ok(());
    }
    Err(Error::invalid(format!("{rate} is not a rate between 0 and 1")).help("write 80% as 0.8"))
}

fn pass_rate(bar: f64, run: &Run, summary: &Summary) -> Gate {
    let cases = summary.cases as f64;
    let (name, passes, open) = match summary.corrected_rate.zip(summary.correction.as_ref()) {
        None => ("pass rate", summary.passed as f64, summary.undecided()),
        Some((rate, correction)) => {
            let open = if correction.basis == Basis::Sample { 0 } else { summary.errors + summary.unjudged };
            ("corrected pass rate", rate.value * (cases - open as f64), open)
        }
    };
    let (worst, best) = (passes / cases, (passes + open as f64) / cases);
    let percent = |rate: f64| format!("{}%", assize_core::show_score(rate * 100.0));
    let (gate, judged) = (percent(bar), summary.cases - summary.unjudged);
    let decided_early = run.spec.options.stop_early == Some(bar) && summary.corrected_rate.is_none();
    let (standing, because) = match (run.status, Standing::between(worst, best, bar)) {
        (RunStatus::GateHeld, _) if decided_early => {
            (Standing::Holds, format!("{judged} cases showed that the pass rate reaches {gate}"))
        }
        (RunStatus::GateLost, _) if decided_early => {
            (Standing::Lost, format!("{judged} cases showed that the pass rate is below {gate}"))
        }
        (_, Standing::Holds) if open == 0 => {
            (Standing::Holds, format!("the {name} of {} reaches {gate}", percent(worst)))
        }
        (_, Standing::Lost) if open == 0 => {
            (Standing::Lost, format!("the {name} of {} is below {gate}", percent(worst)))
        }
        (_, standing) => {
            let range = format!("{} to {}", percent(worst), percent(best));
            (standing, format!("with {open} undecided, the {name} could be {range}, against a gate of {gate}"))
        }
    };
    let at_best = summary.labelled.map_or(1.0, |bounds| bounds.range(summary.cases).1);
    let refuted = (at_best < bar - ROUNDING)
        .then(|| format!("by people's labels the pass rate is at most {}, below {gate}", percent(at_best)));
    Gate { name: "min_pass_rate".into(), standing, because }.unless(refuted)
}

fn failures(most: u64, summary: &Summary) -> Gate {
    let (failed, open) = (summary.failed, summary.undecided());
    let standing = Standing::between(-((failed + open) as f64), -(failed as f64), -(most as f64));
    let allowed = if most == 0 { "every case must pass".to_owned() } else { format!("at most {most} may fail") };
    let undecided = if open == 0 { String::new() } else { format!(" and {open} undecided") };
    let refuted = summary.labelled.filter(|bounds| bounds.failed > most);
    let refuted = refuted.map(|bounds| format!("people's labels fail {}; {allowed}", bounds.failed));
    Gate { name: "max_failures".into(), standing, because: format!("{failed} failed{undecided}; {allowed}") }
        .unless(refuted)
}

fn warnings(summary: &Summary) -> Gate {
    let (standing, because) = match (summary.warned, summary.unjudged) {
        (0, 0) => (Standing::Holds, "no case has a warning".to_owned()),
        (0, unjudged) => (Standing::Unclear, format!("{unjudged} cases were not screened")),
        (warned, _) => (Standing::Lost, format!("{warned} of {} cases have a warning", summary.cases)),
    };
    Gate { name: ON_WARNINGS.into(), standing, because }
}
