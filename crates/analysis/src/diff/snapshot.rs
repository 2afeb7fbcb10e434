//! One side of a diff: a few numbers for each case, and a way back to its texts.

use std::path::Path;

use assize_core::{
    Case, Effort, Error, Grade, Key, Message, Outcome, Passages, Result, Scale, Status, Verdict, question_key,
    verdict::majority,
};
use assize_stats::comparison::mean;
use assize_store::{Kind, Run, Store};
use futures::TryStreamExt;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::{
    pairing::Pairing,
    provenance::{Provenance, admit_graders},
    saved,
};
use crate::{
    spool::{Spool, blocking, crashed},
    suite::{AskedAgain, Findings},
    summary::cluster,
};

/// A run or a saved report, ready to be compared.
#[derive(Debug)]
pub struct Snapshot {
    /// The run's id, or the report's path.
    pub name: String,
    pub(super) provenance: Option<Provenance>,
    pub(super) criteria: IndexSet<String>,
    pub(super) results: Vec<CaseResult>,
    pub(super) asked_again: Vec<AskedAgain>,
    pub(super) texts: Texts,
}

#[derive(Debug)]
pub(super) enum Texts {
    Stored(Store, Box<Run>),
    Saved(Spool),
}

/// How one case did.
#[derive(Debug, Default)]
pub(super) struct CaseResult {
    pub id: String,
    pub position: u64,
    /// A hash of what it was asked, where it records that.
    pub input: Option<Key>,
    /// In review, a hash of its output.
    pub output_in_review: Option<Key>,
    pub cluster: Option<u64>,
    /// In a suite, a hash of all that grades it.
    pub graders: Option<Key>,
    /// In a suite, what it can be selected by.
    pub tags: Vec<String>,
    pub place: Option<String>,
    pub critical: Option<bool>,
    /// Of its repeats that were decided, the share that passed. `None` when the case is undecided.
    pub share: Option<f64>,
    /// Whether one of its repeats ended in an error.
    pub erred: bool,
    pub effort: Effort,
    pub values: Vec<Value>,
}

/// How one case did on one criterion, over its votes. With neither figure, the grade is undecided.
#[derive(Debug)]
pub(super) struct Value {
    pub criterion: usize,
    pub share: Option<f64>,
    pub score: Option<f64>,
    /// In a suite, the scale of its rubric.
    pub scale: Option<Scale>,
    /// The forbidden tools or texts that it found in any repeat.
    pub forbidden: Vec<String>,
}

/// A case as one of the runs answered and judged it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Answered {
    pub id: String,
    pub input: String,
    pub output: String,
    pub verdict: Verdict,
    pub score: Option<f64>,
    pub because: String,
    pub grades: Vec<Grade>,
}

/// The part of an outcome that the test reads. Passing over the explanations is what makes a large diff quick.
#[derive(Deserialize)]
pub(super) struct Judged {
    id: String,
    verdict: Verdict,
    #[serde(default)]
    input: String,
    #[serde(default)]
    history: Vec<Message>,
    context: Option<Passages>,
    #[serde(default)]
    output: String,
    #[serde(default)]
    effort: Effort,
    critical: Option<bool>,
    group: Option<String>,
    graders: Option<Key>,
    #[serde(default)]
    tags: Vec<String>,
    place: Option<String>,
    #[serde(default)]
    grades: Vec<Graded>,
    #[serde(default)]
    votes: Vec<Voted>,
}

#[derive(Deserialize)]
struct Voted {
    repeat: u32,
    verdict: Verdict,
    grades: Vec<Graded>,
}

#[derive(Deserialize)]
struct Graded {
    criterion: String,
    status: Status,
    score: Option<f64>,
    scale: Option<Scale>,
    #[serde(default)]
    forbidden: Vec<String>,
}

impl Judged {
    pub(super) fn case(self, position: u64, criteria: &mut IndexSet<String>) -> CaseResult {
        let voted = || self.votes.iter().flat_map(|vote| &vote.grades);
        let mut value = |grade: &Graded| {
            let known = criteria.get_index_of(&grade.criterion);
            let criterion = known.unwrap_or_else(|| criteria.insert_full(grade.criterion.clone()).0);
            let mut each: Vec<_> = voted().filter(|each| each.criterion == grade.criterion).collect();
            if each.is_empty() {
                each.push(grade);
            }
            let share = mean(each.iter().filter_map(|grade| grade.status.passed()).map(f64::from));
            let forbidden = each.iter().flat_map(|grade| &grade.forbidden).cloned().collect();
            Value {
                criterion,
                share,
                scale: each.iter().find_map(|grade| grade.scale),
                score: mean(each.iter().filter_map(|grade| grade.score)),
                forbidden,
            }
        };
        let is_graded = |grade: &&Graded| {
            grade.status != Status::Skipped
                || voted().any(|each| each.criterion == grade.criterion && !each.forbidden.is_empty())
        };
        let values = self.grades.iter().filter(is_graded).map(&mut value).collect();
        CaseResult {
            position,
            input: self.asked(),
            output_in_review: (self.verdict == Verdict::Review && !self.output.is_empty()).then(|| {
                Key::of([self.output.as_str(), &*self.context.as_ref().map(Passages::text).unwrap_or_default()])
            }),
            cluster: cluster(self.group.as_deref()),
            share: self.share(),
            erred: self.votes.iter().any(|vote| vote.verdict == Verdict::Error)
                && self.votes.iter().any(|vote| vote.repeat > 0),
            values,
            effort: self.effort,
            place: self.place.filter(|_| self.graders.is_some()),
            id: self.id,
            graders: self.graders,
            tags: self.tags,
            critical: self.critical,
        }
    }

    /// A case with no input, such as a summary, is known by its context.
    fn asked(&self) -> Option<Key> {
        let input =
            if self.input.trim().is_empty() { self.context.as_ref()?.text() } else { self.input.as_str().into() };
        Some(question_key(&self.history, &input))
    }

    /// A panel's votes are folded within each repeat, as they are for the verdict.
    fn share(&self) -> Option<f64> {
        let last = self.votes.iter().map(|vote| vote.repeat).max().unwrap_or(0);
        if last == 0 {
            return self.verdict.passed().map(f64::from);
        }
        let repeats: IndexSet<_> = self.votes.iter().map(|vote| vote.repeat).collect();
        let result = |repeat: &u32| {
            let verdicts: Vec<_> = self.votes.iter().filter(|v| v.repeat == *repeat).map(|v| v.verdict).collect();
            majority(&verdicts)?.passed().map(f64::from)
        };
        // Repeats that split evenly are a result. Repeats that errors robbed of a majority are not.
        let is_decided = self.verdict.passed().is_some() || repeats.iter().all(|repeat| result(repeat).is_some());
        mean(repeats.iter().filter_map(result)).filter(|_| is_decided)
    }
}

impl Snapshot {
    /// Whether `name` stands for a saved report, which needs no store.
    pub fn names_file(name: &str) -> bool {
        let path = Path::new(name);
        name != "latest" && (path.is_file() || path.extension().is_some() || path.components().count() > 1)
    }

    pub async fn of_file(path: &str) -> Result<Self> {
        let name = path.to_owned();
        blocking(move || saved::read(name)).await
    }

    pub async fn of_run(store: &Store, run: Run) -> Result<Self> {
        run.require_verdicts()?;
        // On a task of its own, so that both sides of a diff are parsed at once.
        tokio::spawn(Self::load(store.clone(), run)).await.map_err(crashed)?
    }

    async fn load(store: Store, run: Run) -> Result<Self> {
        let (mut criteria, mut results) = (IndexSet::new(), Vec::new());
        let mut rows = store.rows::<Judged>(&run);
        while let Some(row) = rows.try_next().await? {
            let Case { input, history, context, output, place, .. } = row.case;
            let judged = Judged { input, history, context, output, place, ..row.outcome };
            results.push(judged.case(row.position, &mut criteria));
        }
        drop(rows);
        let asked_again = run.summary::<Findings>()?.unwrap_or_default().asked_again;
        let (name, provenance) = (run.id.clone(), Some(Provenance::of(&run)));
        Ok(Self { name, provenance, criteria, results, asked_again, texts: Texts::Stored(store, Box::new(run)) })
    }

    /// The id of its run, which a report may not give.
    pub fn run(&self) -> Option<String> {
        self.provenance.as_ref()?.run.clone()
    }

    /// Refuses a planned run that could not be tested against this baseline, before it spends anything.
    /// `graders` are a suite's cases, each with the hash of all that will grade it.
    pub fn admit(&self, store: &Store, planned: &Run, graders: Vec<(String, Key)>) -> Result<()> {
        if planned.spec.options.stop_early.is_some() {
            return Err(Error::invalid("a run that is tested against a baseline cannot stop early")
                .help("drop --stop-early: the cases that it leaves unjudged could hide a drop"));
        }
        let provenance = Provenance::of(planned);
        self.provenance.as_ref().map_or(Ok(()), |base| base.admit(&provenance, self))?;
        let new = Self {
            name: "this run".to_owned(),
            provenance: Some(provenance),
            criteria: IndexSet::new(),
            results: graders
                .into_iter()
                .map(|(id, key)| CaseResult { id, graders: Some(key), ..CaseResult::default() })
                .collect(),
            asked_again: Vec::new(),
            texts: Texts::Stored(store.clone(), Box::new(planned.clone())),
        };
        admit_graders(&Pairing::new(self, &new)?, self, &new)
    }

    pub(super) fn is_stored(&self) -> bool {
        matches!(self.texts, Texts::Stored(..))
    }

    /// How many of its cases have no outcome: the run stopped before them, or they could not be read.
    pub(super) fn unjudged(&self) -> u64 {
        let input = self.provenance.as_ref().map(|run| &run.spec.input);
        input.map_or(0, |input| input.cases.saturating_sub(self.results.len() as u64) + input.cases_left_out)
    }

    pub(super) fn is_suite(&self) -> bool {
        self.provenance.as_ref().is_some_and(|run| run.kind == Kind::Suite)
    }

    /// Whether its ids are only the cases' numbers.
    pub(super) fn numbered(&self) -> bool {
        self.provenance.as_ref().is_some_and(|run| !run.spec.input.ids_given)
    }

    /// The cases at `positions`, in that order.
    pub(super) async fn answered(&self, positions: &[u64]) -> Result<Vec<Answered>> {
        match &self.texts {
            Texts::Saved(spool) => {
                positions.iter().map(|at| spool.get(*at as usize).map_err(|error| error.at(&self.name))).collect()
            }
            Texts::Stored(store, run) => {
                let rows = store.rows_at::<Outcome>(run, positions).await?.into_iter().map(|row| {
                    let Outcome { id, verdict, score, because, grades, .. } = row.outcome;
                    Answered { id, input: row.case.input, output: row.case.output, verdict, score, because, grades }
                });
                Ok(rows.collect())
            }
        }
    }
}
