//! How often several tries at one task all pass. The tries are a case's repeats, or the recorded trials of a group.

use assize_core::{Outcome, Verdict, verdict::majority};
use assize_stats::{Estimate, PassK};
use assize_store::Spec;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::cluster;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reliability {
    pub pass_k: Vec<AllPass>,
    /// The tasks with a try in review or error. They are in none of the figures.
    pub left_out: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AllPass {
    pub k: u32,
    pub tasks: u64,
    #[serde(flatten)]
    pub rate: Estimate,
}

/// The tries at one task.
#[derive(Debug, Clone, Copy, Default)]
struct Task {
    passes: u32,
    tries: u32,
    is_undecided: bool,
}

impl Task {
    fn and(self, verdict: Option<Verdict>) -> Self {
        let passed = verdict.and_then(Verdict::passed);
        let is_undecided = self.is_undecided || passed.is_none();
        Self { passes: self.passes + u32::from(passed == Some(true)), tries: self.tries + 1, is_undecided }
    }
}

/// [`Reliability`] in the making.
#[derive(Debug, Clone, Default)]
pub(crate) struct Tries {
    repeats: u32,
    /// By group and system, where the cases are trials.
    trials: Option<IndexMap<(u64, Option<u64>), Task>>,
    pass_k: PassK,
    left_out: u64,
}

impl Tries {
    pub fn of(spec: &Spec) -> Self {
        let repeats = spec.options.repeats;
        Self { repeats, trials: (repeats == 1 && spec.input.has_trials()).then(IndexMap::new), ..Self::default() }
    }

    pub fn add(&mut self, outcome: &Outcome) {
        let group = cluster(outcome.group.as_deref());
        if let Some((trials, group)) = self.trials.as_mut().zip(group) {
            let task = trials.entry((group, cluster(outcome.system.as_deref()))).or_default();
            *task = task.and(Some(outcome.verdict));
        } else if self.repeats > 1 {
            // A panel's votes are folded within each repeat. A case that was decided with no vote has none.
            let of_repeat = |repeat| {
                let votes: Vec<_> =
                    outcome.votes.iter().filter(|vote| vote.repeat == repeat).map(|vote| vote.verdict).collect();
                if outcome.votes.is_empty() { Some(outcome.verdict) } else { majority(&votes) }
            };
            self.add_task((0..self.repeats).map(of_repeat).fold(Task::default(), Task::and), group);
        }
    }

    fn add_task(&mut self, task: Task, cluster: Option<u64>) {
        match task.is_undecided {
            true => self.left_out += 1,
            false => self.pass_k.add(task.passes, task.tries, cluster),
        }
    }

    /// `None` unless every task that counts was decided more than once.
    pub fn finish(mut self) -> Option<Reliability> {
        for ((group, _), task) in self.trials.take().unwrap_or_default() {
            self.add_task(task, Some(group));
        }
        let pass_k: Vec<_> =
            (1..).zip(self.pass_k.estimates()).map(|(k, (rate, tasks))| AllPass { k, tasks, rate }).collect();
        (pass_k.len() > 1).then_some(Reliability { pass_k, left_out: self.left_out })
    }
}
