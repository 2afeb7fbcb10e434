//! One side of a diff: a few numbers for each case, and a way back to its texts.

use std::path::Path;

use assize_core::{Grade, Key, Outcome, Status, Verdict, verdict::majority};
use assize_stats::comparison::mean;
use futures::TryStreamExt;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::{Provenance, saved};
use crate::{
    Engine, Error, ErrorKind, Result, Run, Store,
    spool::{Spool, blocking, crashed},
    summary::cluster,
};

/// A run or a saved report, ready to be compared.
#[derive(Debug)]
pub struct Snapshot {
    /// The run's id, or the report's path.
    pub name: String,
    pub(super) provenance: Option<Provenance>,
    pub(super) criteria: IndexSet<String>,
    pub(super) marks: Vec<Mark>,
    pub(super) texts: Texts,
}

#[derive(Debug)]
pub(super) enum Texts {
    Stored(Store, Box<Run>),
    Saved(Spool),
}

/// How one case did.
#[derive(Debug)]
pub(super) struct Mark {
    pub id: String,
    pub position: u64,
    /// A hash of its input, where that was read.
    pub input: Option<u64>,
    pub cluster: Option<u64>,
    /// In a suite, a hash of all that grades it.
    pub graders: Option<Key>,
    /// Of its repeats that were decided, the share that passed.
    pub share: Option<f64>,
    pub values: Vec<Value>,
}

/// How one case did on one criterion, over its votes. With neither figure, the grade is undecided.
#[derive(Debug)]
pub(super) struct Value {
    pub criterion: usize,
    pub share: Option<f64>,
    pub score: Option<f64>,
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
    pub input: Option<String>,
    group: Option<String>,
    graders: Option<Key>,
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
}

impl Judged {
    pub(super) fn mark(self, position: u64, criteria: &mut IndexSet<String>) -> Mark {
        let voted = || self.votes.iter().flat_map(|vote| &vote.grades);
        let mut value = |grade: &Graded| {
            let known = criteria.get_index_of(&grade.criterion);
            let criterion = known.unwrap_or_else(|| criteria.insert_full(grade.criterion.clone()).0);
            let mut each: Vec<_> = voted().filter(|each| each.criterion == grade.criterion).collect();
            if each.is_empty() {
                each.push(grade);
            }
            let share = mean(each.iter().filter_map(|grade| grade.status.passed()).map(f64::from));
            Value { criterion, share, score: mean(each.iter().filter_map(|grade| grade.score)) }
        };
        let values = self.grades.iter().filter(|grade| grade.status != Status::Skipped).map(&mut value).collect();
        let (input, cluster, share) = (cluster(self.input.as_deref()), cluster(self.group.as_deref()), self.share());
        Mark { id: self.id, position, input, cluster, graders: self.graders, share, values }
    }

    /// A panel's votes are folded within each repeat, as they are for the verdict.
    fn share(&self) -> Option<f64> {
        let last = self.votes.iter().map(|vote| vote.repeat).max().unwrap_or(0);
        if last == 0 {
            return self.verdict.passed().map(f64::from);
        }
        let repeats: IndexSet<_> = self.votes.iter().map(|vote| vote.repeat).collect();
        mean(repeats.into_iter().filter_map(|repeat| {
            let verdicts: Vec<_> = self.votes.iter().filter(|v| v.repeat == repeat).map(|v| v.verdict).collect();
            majority(&verdicts)?.passed().map(f64::from)
        }))
    }
}

impl Engine {
    /// The run with this id, or else the saved JSON report at this path.
    pub async fn snapshot(&self, id_or_path: &str) -> Result<Snapshot> {
        let path = Path::new(id_or_path);
        let is_path = path.exists() || path.extension().is_some() || path.components().count() > 1;
        match self.store.run_of(&[crate::Kind::Judge, crate::Kind::Suite], id_or_path).await {
            Ok(run) => Snapshot::of_run(&self.store, run).await,
            Err(error) if error.kind == ErrorKind::NotFound && is_path => {
                let name = id_or_path.to_owned();
                blocking(move || saved::read(name)).await
            }
            Err(error) => Err(error),
        }
    }
}

impl Snapshot {
    pub async fn of_run(store: &Store, run: Run) -> Result<Self> {
        run.require_verdicts()?;
        // On a task of its own, so that both sides of a diff are parsed at once.
        tokio::spawn(Self::load(store.clone(), run)).await.map_err(crashed)?
    }

    async fn load(store: Store, run: Run) -> Result<Self> {
        let (mut criteria, mut marks) = (IndexSet::new(), Vec::new());
        if run.spec.input.ids_given {
            let mut outcomes = store.outcomes::<Judged>(&run);
            while let Some((position, judged)) = outcomes.try_next().await? {
                marks.push(judged.mark(position, &mut criteria));
            }
        } else {
            let mut rows = store.rows::<Judged>(&run);
            while let Some(row) = rows.try_next().await? {
                marks.push(Judged { input: Some(row.case.input), ..row.outcome }.mark(row.position, &mut criteria));
            }
        }
        let (name, provenance) = (run.id.clone(), Some(Provenance::of(&run)));
        Ok(Self { name, provenance, criteria, marks, texts: Texts::Stored(store, Box::new(run)) })
    }

    /// Refuses a planned run that could not be tested against this baseline, before it spends anything.
    pub fn admit(&self, planned: &Run) -> Result<()> {
        if planned.spec.options.stop_early.is_some() {
            return Err(Error::invalid("a run that is tested against a baseline cannot stop early")
                .help("drop --stop-early: the cases that it leaves unjudged could hide a drop"));
        }
        self.provenance.as_ref().map_or(Ok(()), |base| base.admit(&Provenance::of(planned), self))
    }

    pub(super) fn is_stored(&self) -> bool {
        matches!(self.texts, Texts::Stored(..))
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
