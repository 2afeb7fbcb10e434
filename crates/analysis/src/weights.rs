//! Deciding a stored run again under other weights, minimums or threshold. It makes no call and changes nothing.

use assize_core::{Error, Key, Outcome, Result, Rubric, Verdict, test::Grader, verdict::reweigh};
use assize_store::{Run, Store};
use futures::TryStreamExt;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::summary::{Summary, Tally};

/// The most changed cases that a trial lists.
const LISTED: usize = 100;

/// What to change. Whatever is not named stays as it was; a minimum of `None` is removed.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Weights {
    /// In a suite, the grader whose rubric to change. See [`RunRubric::of`].
    pub grader: Option<String>,
    pub threshold: Option<f64>,
    pub weights: IndexMap<String, f64>,
    pub minimums: IndexMap<String, Option<f64>>,
}

/// How the run would have gone.
#[derive(Debug, Serialize)]
pub struct Trial {
    pub rubric: Rubric,
    pub summary: Summary,
    /// How many verdicts differ, and the first of them.
    pub changed: u64,
    pub changes: Vec<Change>,
}

#[derive(Debug, Serialize)]
pub struct Change {
    pub id: String,
    pub was: Verdict,
    pub now: Verdict,
    pub because: String,
}

/// The rubric that weights and tuning apply to.
#[derive(Debug, Clone)]
pub struct RunRubric {
    pub rubric: Rubric,
    /// In a suite, the grader that has it.
    pub grader: Option<Grader>,
}

impl RunRubric {
    /// The run's rubric. In a suite it is that of the `grader` with this name, or else the one that grades the most cases,
    /// among those with a threshold if there are any.
    pub async fn of(store: &Store, run: &Run, grader: Option<&str>) -> Result<Self> {
        run.require_verdicts()?;
        if let Some(rubric) = run.spec.rubric.clone().filter(|_| grader.is_none()) {
            return Ok(Self { rubric, grader: None });
        }
        let (mut uses, mut outcomes) = (IndexMap::<_, (u64, Grader)>::new(), store.outcomes::<Outcome>(run));
        while let Some((_, outcome)) = outcomes.try_next().await? {
            for found in outcome.asked.iter().flat_map(|asked| asked.0.graders()) {
                let key = found.rubric().map(|judged| judged.key);
                uses.entry((key, found.name.clone())).or_insert_with(|| (0, found.clone())).0 += 1;
            }
        }
        let rank = |found: &Grader| found.rubric().map(|judged| judged.rubric.threshold.is_some());
        let named = uses.values().rev().filter(|(_, found)| grader.is_none_or(|name| found.name == name));
        let most_used = named
            .max_by_key(|(cases, found)| (rank(found), *cases))
            .and_then(|(_, found)| Some((found, found.rubric()?)));
        match (most_used, grader) {
            (Some((found, judged)), _) => Ok(Self { rubric: judged.rubric.clone(), grader: Some(found.clone()) }),
            (None, Some(name)) if !uses.is_empty() => {
                Err(Error::invalid(format!("run {} has no judge's grader `{name}`", run.id))
                    .suggest(name, uses.keys().map(|(_, name)| name.as_str())))
            }
            (None, _) => {
                Err(Error::invalid(format!("no grader of run {} asked a judge, so there is no such rubric", run.id)))
            }
        }
    }

    /// In a suite, the key of the rubric.
    pub fn key(&self) -> Option<Key> {
        Some(self.grader.as_ref()?.rubric()?.key)
    }
}

impl Weights {
    /// `rubric` with these changes.
    pub fn applied(&self, mut rubric: Rubric) -> Result<Rubric> {
        let names = || rubric.criteria.iter().map(|criterion| criterion.name.as_str());
        if let Some(name) = self.weights.keys().chain(self.minimums.keys()).find(|name| !names().any(|n| n == *name)) {
            return Err(Error::invalid(format!("the rubric has no criterion `{name}`")).suggest(name, names()));
        }
        rubric.threshold = self.threshold.or(rubric.threshold);
        for criterion in &mut rubric.criteria {
            criterion.weight = self.weights.get(&criterion.name).copied().or(criterion.weight);
            criterion.min = self.minimums.get(&criterion.name).copied().unwrap_or(criterion.min);
        }
        rubric.checked()
    }

    pub async fn try_on(&self, store: &Store, run: &Run) -> Result<Trial> {
        let old = RunRubric::of(store, run, self.grader.as_deref()).await?;
        let (key, rubric) = (old.key(), self.applied(old.rubric)?);
        let (mut tally, mut changed, mut changes) = (Tally::new(key.is_none().then_some(&rubric)), 0, Vec::new());
        let mut outcomes = store.outcomes::<Outcome>(run);
        while let Some((_, outcome)) = outcomes.try_next().await? {
            let was = outcome.verdict;
            let outcome = match key {
                Some(key) => outcome.reweighed(key, &rubric),
                None => reweigh(&rubric, outcome),
            };
            tally.add(&outcome);
            changed += u64::from(outcome.verdict != was);
            if outcome.verdict != was && changes.len() < LISTED {
                changes.push(Change { id: outcome.id, was, now: outcome.verdict, because: outcome.because });
            }
        }
        Ok(Trial { summary: tally.finish(run), rubric, changed, changes })
    }
}
