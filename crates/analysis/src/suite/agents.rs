//! Model selection: each agent's figures, and which differences between agents are real.

use assize_core::{Outcome, StepKind, Verdict};
use assize_stats::{
    Clustered, Estimate,
    comparison::{Measure, Regression},
};
use assize_store::{Run, Spec};
use serde::{Deserialize, Serialize};

use crate::{
    gate::Counts,
    summary::{Reliability, Tries, cluster},
};

/// The chance that any difference between equal agents is called real.
const FALSE_ALARMS: f64 = 0.05;

/// How one agent did. Steps, tokens and cost are totals over all its answers.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentSummary {
    pub name: Option<String>,
    pub cases: u64,
    pub passed: u64,
    pub failed: u64,
    pub review: u64,
    pub errors: u64,
    pub unjudged: u64,
    pub warned: u64,
    /// Cases that it both passed and failed over the repeats.
    pub unstable: u64,
    pub pass_rate: Option<Estimate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reliability: Option<Reliability>,
    pub answers: u64,
    pub steps: u64,
    pub tool_calls: u64,
    pub tokens: u64,
    /// Unknown unless every answer has a price.
    pub cost_usd: Option<f64>,
    pub median_ms: Option<f64>,
    pub p95_ms: Option<f64>,
}

/// Two agents, on the cases that both have decided.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub ahead: String,
    pub behind: String,
    /// The pass rate of `ahead` less that of `behind`.
    pub lead: Estimate,
    /// Two-sided, from the paired sign-flip test, with Holm's adjustment for the number of pairs.
    pub p_value: f64,
    pub real: bool,
}

impl AgentSummary {
    /// No labels correct one agent's rate, so the kinds of failure are not told apart.
    pub fn counts(&self) -> Counts {
        let Self { passed, failed, review, errors, unjudged, warned, .. } = *self;
        Counts { passed, failed_by_judge: failed, failed_by_check: 0, review, errors, unjudged, warned }
    }
}

/// The outcomes of a run whose cases go test by test, with one for each agent.
pub(super) struct AgentTally {
    /// Each with its pass rate, its answers' times and its tries.
    agents: Vec<(AgentSummary, Clustered, Vec<f64>, Tries)>,
    /// `pairs[a][b]` follows the pass rate from agent `a` to agent `b`.
    pairs: Vec<Vec<Measure>>,
    /// For each agent, the last test that it had decided, and its result.
    latest: Vec<Option<(u64, f64)>>,
}

impl AgentTally {
    pub fn new(names: Vec<Option<String>>, spec: &Spec) -> Self {
        let count = names.len();
        let agent = |name| {
            (
                AgentSummary { name, cost_usd: Some(0.0), ..Default::default() },
                Clustered::default(),
                Vec::new(),
                Tries::of(spec),
            )
        };
        let pairs = vec![vec![Measure::default(); count]; count];
        Self { agents: names.into_iter().map(agent).collect(), pairs, latest: vec![None; count] }
    }

    pub fn add(&mut self, position: u64, outcome: &Outcome) {
        let count = self.agents.len() as u64;
        let (test, index) = (position / count, (position % count) as usize);
        let (agent, pass_rate, durations, tries) = &mut self.agents[index];
        tries.add(outcome);
        *match outcome.verdict {
            Verdict::Pass => &mut agent.passed,
            Verdict::Fail => &mut agent.failed,
            Verdict::Review => &mut agent.review,
            Verdict::Error => &mut agent.errors,
        } += 1;
        agent.warned += u64::from(!outcome.warnings.is_empty());
        agent.unstable += u64::from(outcome.unstable);
        for answer in outcome.attempts.iter().flat_map(|attempt| &attempt.turns).map(|turn| &turn.answer) {
            let steps = &answer.trace.steps;
            agent.answers += 1;
            agent.steps += steps.len() as u64;
            agent.tool_calls += steps.iter().filter(|step| step.kind == StepKind::ToolCall).count() as u64;
            agent.tokens = agent.tokens.saturating_add(answer.trace.total_tokens());
            agent.cost_usd = agent.cost_usd.zip(answer.cost_usd).map(|(total, cost)| total + cost);
            durations.extend(answer.trace.duration_ms);
        }
        let Some(result) = outcome.verdict.passed().map(f64::from) else { return };
        let cluster = cluster(outcome.group.as_deref());
        pass_rate.add(result, cluster);
        for (other, latest) in self.latest.iter().enumerate() {
            if let Some((_, theirs)) = latest.filter(|(theirs, _)| *theirs == test) {
                self.pairs[other][index].add(Some(theirs), Some(result), cluster);
                self.pairs[index][other].add(Some(result), Some(theirs), cluster);
            }
        }
        self.latest[index] = Some((test, result));
    }

    pub fn finish(self, run: &Run) -> (Vec<AgentSummary>, Vec<Difference>) {
        let differences = self.differences();
        let cases = run.spec.input.cases / self.agents.len() as u64;
        let finish = |(agent, pass_rate, mut durations, tries): (AgentSummary, Clustered, Vec<f64>, Tries)| {
            durations.sort_by(f64::total_cmp);
            let at =
                |share: f64| durations.get(((durations.len() as f64 * share).ceil() as usize).checked_sub(1)?).copied();
            AgentSummary {
                cases,
                unjudged: cases.saturating_sub(agent.passed + agent.failed + agent.review + agent.errors),
                pass_rate: pass_rate.rate(),
                cost_usd: agent.cost_usd.filter(|_| agent.answers > 0),
                reliability: tries.finish(),
                median_ms: at(0.5),
                p95_ms: at(0.95),
                ..agent
            }
        };
        let mut agents: Vec<_> = self.agents.into_iter().map(finish).collect();
        // Not by pass rate, in which an agent that crashed on the hard cases would lead.
        agents.sort_by_key(|agent| (std::cmp::Reverse(agent.passed), agent.failed));
        (agents, differences)
    }

    fn differences(&self) -> Vec<Difference> {
        let name = |index: usize| self.agents[index].0.name.clone().unwrap_or_default();
        let change = |from: usize, to: usize| Regression::test(&self.pairs[from][to], &[], 1.0).pass_rate;
        let difference = |(a, b): (usize, usize)| {
            let (ahead, behind) = if change(a, b).delta?.value > 0.0 { (b, a) } else { (a, b) };
            let (lead, p_value) = (change(behind, ahead).delta?, 2.0 * change(ahead, behind).p_value);
            Some(Difference { ahead: name(ahead), behind: name(behind), lead, p_value, real: false })
        };
        let pairs = (0..self.agents.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
        let mut differences: Vec<_> = pairs.filter_map(difference).collect();
        differences.sort_by(|a, b| a.p_value.total_cmp(&b.p_value));
        let mut adjusted: f64 = 0.0;
        for (left, difference) in (1..=differences.len()).rev().zip(&mut differences) {
            adjusted = adjusted.max(difference.p_value * left as f64).min(1.0);
            (difference.p_value, difference.real) = (adjusted, adjusted <= FALSE_ALARMS);
        }
        differences
    }
}
