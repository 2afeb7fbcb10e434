//! What a suite's run has beyond any other: its agents' figures, where its failures are, and its gates.

mod agents;
mod failures;
mod scope;

use std::collections::BTreeMap;

use agents::AgentTally;
use assize_core::{Gates, Outcome, Result, Verdict, is_zero};
use assize_stats::comparison::repeatable_streak;
use assize_store::Run;
use failures::FailureTally;
use serde::{Deserialize, Serialize};

use crate::{
    gate::{Evidence, Gate, ON_PASS_RATE, Standing, apply, on_critical},
    summary::Summary,
};

pub use agents::{AgentSummary, Difference};
pub use failures::{Count, Failures, GoldSummary};
pub use scope::{Scope, within};

/// The checks that pass on a trace with no steps.
const BLIND_CHECKS: [&str; 4] = ["tool_not_called", "max_steps", "max_tool_calls", "max_llm_calls"];

/// What a suite's run stores of its task.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SuitePlan {
    /// Their names. A project's only agent has none.
    pub agents: Vec<Option<String>>,
    /// False when every answer is on record.
    pub asks_agents: bool,
    /// The run whose answers are judged again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rejudges: Option<String>,
    /// The most conversations that an agent holds at once.
    pub workers: usize,
    /// For each judge that a grader names, the run's judges that stand for it. Graders that name none go by "".
    #[serde(rename = "seating")]
    pub judges: BTreeMap<String, Vec<usize>>,
    /// For each model that a simulated user names, the run's judge that plays it. Users that name none go by "".
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub players: BTreeMap<String, usize>,
    /// The judge that is to name the themes of the failures.
    pub themes: Option<usize>,
    /// Whether some grader scores on a scale, and so has weights and a threshold.
    pub has_weights: bool,
    pub scope: Scope,
    /// What gates the run where no baseline does.
    pub gates: Gates,
}

/// All that a run of `judge` or `run` is summed up to. It also reads as a plain [`Summary`], and as [`Findings`].
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct FullSummary {
    #[serde(flatten)]
    pub summary: Summary,
    #[serde(flatten)]
    pub findings: Findings,
}

/// What a suite's summary has beyond that of any run.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Findings {
    /// The best first.
    pub agents: Vec<AgentSummary>,
    /// One for each pair of agents.
    pub differences: Vec<Difference>,
    pub failures: Failures,
    pub gold: Option<GoldSummary>,
    pub themes: Vec<Theme>,
    /// The cases marked critical that failed, and that are in review or error.
    #[serde(skip_serializing_if = "is_zero")]
    pub critical_failed: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub critical_undecided: u64,
    /// The cases that fell from a baseline, and what came of asking them again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub asked_again: Vec<AskedAgain>,
}

/// How one case did when it was asked again.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AskedAgain {
    pub id: String,
    pub failures: u32,
    pub undecided: u32,
    /// One pass shows that the failure was noise, and ends the asking.
    pub passed: bool,
}

impl AskedAgain {
    /// The number of failures from which a case of `asked` counts as repeatable, if any does.
    pub fn repeatable_from(asked: &[Self]) -> Option<u32> {
        let streaks: Vec<_> = asked.iter().filter(|case| !case.passed).map(|case| case.failures).collect();
        repeatable_streak(asked.len() as u64, &streaks)
    }
}

/// A cause that failures share, in a judge's words.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Theme {
    pub name: String,
    pub explanation: String,
    /// The ids of the failures that show it, among those that the judge read.
    pub cases: Vec<String>,
}

/// [`Findings`] in the making.
pub(crate) struct FindingsTally {
    agents: AgentTally,
    failures: FailureTally,
    findings: Findings,
}

impl FindingsTally {
    pub fn new(run: &Run) -> Result<Self> {
        let agents = AgentTally::new(run.spec.task::<SuitePlan>()?.agents, &run.spec);
        Ok(Self { agents, failures: FailureTally::default(), findings: Findings::default() })
    }

    pub fn add(&mut self, position: u64, outcome: &Outcome) {
        self.failures.add(outcome);
        self.agents.add(position, outcome);
        match outcome.verdict {
            _ if outcome.critical != Some(true) => {}
            Verdict::Pass => {}
            Verdict::Fail => self.findings.critical_failed += 1,
            Verdict::Review | Verdict::Error => self.findings.critical_undecided += 1,
        }
    }

    /// Adds a note to `summary` where a check could not have failed.
    pub fn finish(self, run: &Run, summary: &mut Summary) -> Findings {
        let ((agents, differences), (failures, gold)) = (self.agents.finish(run), self.failures.finish());
        // Pooled over several agents, it would describe none of them.
        summary.reliability.take_if(|_| agents.len() > 1);
        let blind = summary
            .criteria
            .iter()
            .find(|criterion| BLIND_CHECKS.contains(&criterion.name.as_str()) && criterion.passed > 0);
        if let Some(check) = blind.filter(|_| agents.iter().any(|agent| agent.steps == 0)) {
            summary.notes.push(format!(
                "An agent reported no steps at all, so `{}` could not fail. If it uses tools, have it return a trace.",
                check.name
            ));
        }
        Findings { agents, differences, failures, gold, ..self.findings }
    }
}

impl FullSummary {
    /// How the run stands against `gates`.
    pub fn gates(&self, run: &Run, gates: &Gates) -> Vec<Gate> {
        let mut found = self.gates_on_agents(run, gates);
        if gates.on_critical {
            found.extend(on_critical(self.findings.critical_failed, self.findings.critical_undecided));
        }
        found
    }

    /// Each of several agents must hold the gates, so that a good one cannot hide a poor one.
    fn gates_on_agents(&self, run: &Run, gates: &Gates) -> Vec<Gate> {
        let agents = &self.findings.agents;
        if agents.len() < 2 {
            return apply(gates, &self.summary.evidence(run));
        }
        let of_agent = |agent: &AgentSummary| {
            let name = agent.name.clone().unwrap_or_default();
            apply(gates, &Evidence { counts: agent.counts(), ..Evidence::default() })
                .into_iter()
                .map(move |gate| Gate { because: format!("{name}: {}", gate.because), ..gate })
        };
        let mut found: Vec<_> = agents.iter().flat_map(of_agent).collect();
        // Labels speak of all the agents together. If they put that rate below the gate, some agent's is below it.
        let is_lost = |gate: &Gate| gate.name == ON_PASS_RATE && gate.standing == Standing::Lost;
        if !found.iter().any(is_lost) {
            found.extend(apply(gates, &self.summary.evidence(run)).into_iter().filter(is_lost));
        }
        found
    }
}
