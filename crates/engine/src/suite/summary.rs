//! Summing up a suite's run: the usual figures, each agent's, and where the failures are.

use assize_core::Verdict;
use futures::TryStreamExt;
use serde::{Deserialize, Serialize};

use super::{
    AgentSummary, AskedAgain, Difference, Failures, GoldSummary, Played, Theme, Thresholds, failures::FailureTally,
    selection::Contest, task::Stored,
};
use crate::{
    Result, Run, Store,
    gate::{Evidence, Gate, Gates, ON_PASS_RATE, Standing, on_critical},
    summary::{Summary, Tally, is_zero},
};

/// The checks that pass on a trace with no steps.
const BLIND_CHECKS: [&str; 4] = ["tool_not_called", "max_steps", "max_tool_calls", "max_llm_calls"];

/// It also reads as a plain [`Summary`], and as [`Findings`].
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct SuiteSummary {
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

impl SuiteSummary {
    /// The stored summary of a run that has ended, or else one of what is judged so far.
    pub async fn of(store: &Store, run: &Run) -> Result<Self> {
        let whole = match run.summary()? {
            Some(whole) => whole,
            None => Self::compute(store, run).await?,
        };
        Ok(Self { summary: whole.summary.corrected(store, run).await?, ..whole })
    }

    pub(crate) async fn compute(store: &Store, run: &Run) -> Result<Self> {
        let (mut tally, mut failures) = (Tally::of(run), FailureTally::default());
        let mut contest = Contest::new(run.spec.task::<Stored>()?.agents);
        let mut findings = Findings::default();
        let mut outcomes = store.outcomes::<Played>(run);
        while let Some((position, played)) = outcomes.try_next().await? {
            tally.add(&played.outcome);
            failures.add(&played.outcome);
            contest.add(position, &played);
            match played.outcome.verdict {
                _ if played.outcome.critical != Some(true) => {}
                Verdict::Pass => {}
                Verdict::Fail => findings.critical_failed += 1,
                Verdict::Review | Verdict::Error => findings.critical_undecided += 1,
            }
        }
        let (mut summary, (agents, differences), (failures, gold)) =
            (tally.finish(run), contest.finish(run), failures.finish());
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
        Ok(Self { summary, findings: Findings { agents, differences, failures, gold, ..findings } })
    }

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
            return gates.apply(&self.summary.evidence(run));
        }
        let of_agent = |agent: &AgentSummary| {
            let name = agent.name.clone().unwrap_or_default();
            gates
                .apply(&Evidence { counts: agent.counts(), ..Evidence::default() })
                .into_iter()
                .map(move |gate| Gate { because: format!("{name}: {}", gate.because), ..gate })
        };
        let mut found: Vec<_> = agents.iter().flat_map(of_agent).collect();
        // Labels speak of all the agents together. If they put that rate below the gate, some agent's is below it.
        let is_lost = |gate: &Gate| gate.name == ON_PASS_RATE && gate.standing == Standing::Lost;
        if !found.iter().any(is_lost) {
            found.extend(gates.apply(&self.summary.evidence(run)).into_iter().filter(is_lost));
        }
        found
    }
}

impl Thresholds {
    /// The gates of a suite's run: those `asked` for, then the config's. With no gate on quality, every case must pass.
    pub fn gates(&self, asked: Gates) -> Result<Gates> {
        let gates = self.stated(asked)?;
        Ok(match gates.on_quality() {
            true => Gates { on_critical: true, ..gates },
            false => Gates { max_failures: Some(0), ..gates },
        })
    }

    /// Only the gates `asked` for and the config's, for a run that a baseline gates on quality.
    pub fn stated(&self, asked: Gates) -> Result<Gates> {
        let min_pass_rate = asked.min_pass_rate.or(self.pass_rate());
        let max_failures = asked.max_failures.or(self.max_failures);
        let gates = Gates { min_pass_rate, max_failures, ..asked };
        gates.check().map(|()| gates).map_err(|error| error.at("`thresholds.min_pass_rate`"))
    }
}
