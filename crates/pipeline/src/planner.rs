//! Reading the cases through into a planned run. Nothing is spent here.

use assize_core::{Criterion, prompt::same_name};
use std::{path::PathBuf, sync::Arc};

use assize_config::read_text;
use assize_core::{
    Error, Gates, Key, PrivacySettings, Reading, Result, Rubric, prompt::Setting, redact::Redactor, screen::Screens,
};
use assize_input::Source;
use assize_store::{Chunker, History, Kind, NewRun, Run, Spec, Store};
use serde_json::Value;
use tokio::sync::mpsc;

use crate::{JudgeSet, Plan, Task, add_privacy, check_withheld, plan::abandon};

/// Chunks on their way from the reader to the store. Each may hold a megabyte.
const CHUNKS_IN_TRANSIT: usize = 8;

/// What a run asks of its cases. No run can be made without it.
#[derive(Debug, Clone)]
pub struct Questions {
    pub kind: Kind,
    /// A hash of what is asked and how it is scored. Labels and baselines carry over only between runs that share it.
    pub fingerprint: Key,
    /// Set when one rubric grades every case.
    pub rubric: Option<Rubric>,
    /// What else the task needs in order to be built again.
    pub task: Value,
}

/// All of a new run that does not depend on its kind.
pub struct Planner {
    pub store: Store,
    /// Every judge that the task needs must be added before the cases are read.
    pub judges: JudgeSet,
    pub request: Value,
    pub gates: Gates,
}

/// A run whose cases are stored, and whose task has yet to be checked against them.
pub struct Draft {
    pub store: Store,
    pub judges: JudgeSet,
    pub run: Run,
}

impl JudgeSet {
    /// The spec of a run in which these judges put `questions` to the cases of `input`.
    pub fn spec(&self, questions: Questions, input: Reading) -> Result<Spec> {
        let file = |path: &PathBuf| Ok((path.display().to_string(), read_text(&self.config.root().join(path))?));
        let screens = self.config.screens.iter().map(file).collect::<Result<Vec<_>>>()?;
        if !screens.is_empty() {
            Screens::new(&screens)?;
        }
        self.options.redact.as_deref().map(Redactor::new).transpose()?;
        let criteria = questions.rubric.iter().flat_map(|rubric| &rubric.criteria);
        let notes = input.notes(|header| {
            let names_it = |criterion: &Criterion| {
                criterion.fields.iter().any(|field| same_name(field, header))
                    || criterion.prompt.as_ref().is_some_and(|prompt| prompt.contains(header))
            };
            criteria.clone().any(names_it) || self.options.withhold.iter().any(|name| same_name(name, header))
        });
        let mut spec = Spec {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            request: Value::Null,
            options: self.options.clone(),
            gates: Gates::default(),
            judges: self.records(),
            panel: self.panel.clone(),
            escalate: self.escalate,
            setting: Setting {
                columns: input.columns.clone(),
                whole_transcripts: input.whole_transcripts,
                ..Setting::new(chrono::Local::now().date_naive().to_string())?
            },
            input,
            screens,
            rubric: questions.rubric,
            questions: questions.fingerprint,
            task: questions.task,
            history: History::default(),
            notes,
            earlier_privacy: Vec::new(),
        };
        add_privacy(&mut spec, &PrivacySettings::default());
        Ok(spec)
    }
}

impl Planner {
    /// Reads `source` through into a new run. Where its cases were made from other files, `describe` records those.
    pub async fn draft(
        self,
        questions: Questions,
        source: Source,
        options: assize_input::Options,
        describe: impl FnOnce(&mut Reading) + Send,
    ) -> Result<Draft> {
        let Self { store, judges, request, gates } = self;
        let commit = tokio::task::spawn_blocking(git_commit);
        let run = store.begin_run(questions.kind).await?;
        let spec = ingest(&store, &run, source, options).await.and_then(|mut input| {
            describe(&mut input);
            judges.spec(questions, input)
        });
        let spec = match spec {
            Ok(spec) => spec,
            Err(error) => return Err(abandon(&store, run.number, error).await),
        };
        let history = History { commit: commit.await.ok().flatten(), agent: None };
        Ok(Draft { store, judges, run: run.with(Spec { request, gates, history, ..spec }) })
    }
}

impl Draft {
    /// Stores the run, with the notes that checking its `task` gave. If that is an error, the run is removed.
    pub async fn finish(self, task: Result<(impl Task, Vec<String>)>) -> Result<Plan> {
        let Self { store, judges, mut run } = self;
        let see_images = judges.panel.iter().copied().chain(judges.escalate).filter(|_| run.spec.input.with_images > 0);
        let checked = check_withheld(&run.spec).and(crate::batch::check(&judges)).and(judges.check_images(see_images));
        match task.and_then(|task| checked.map(|()| task)) {
            Ok((task, notes)) => {
                run.spec.notes.extend(notes);
                store.save_run(&run).await?;
                Ok(Plan { store, judges, task: Arc::new(task), run })
            }
            Err(error) => Err(abandon(&store, run.number, error).await),
        }
    }
}

async fn ingest(store: &Store, run: &NewRun, source: Source, options: assize_input::Options) -> Result<Reading> {
    let (sender, mut receiver) = mpsc::channel(CHUNKS_IN_TRANSIT);
    let mut chunker = Chunker::new(run);
    let reader = tokio::task::spawn_blocking(move || {
        let send = |chunk: Option<_>| {
            chunk.map_or(Ok(()), |chunk| {
                sender.blocking_send(chunk).map_err(|_| Error::unavailable("reading was stopped"))
            })
        };
        let reading = assize_input::read_cases(source, &options, &mut |case| send(chunker.push(&case)?))?;
        send(chunker.cut()?).map(|()| reading)
    });
    let mut chunks = Vec::new();
    while receiver.recv_many(&mut chunks, CHUNKS_IN_TRANSIT).await > 0 {
        store.write(chunks.drain(..).flatten().collect()).await?;
    }
    reader.await.map_err(|error| Error::invalid(format!("the input could not be read: {error}")))?
}

/// The commit that is checked out in the working folder.
pub fn git_commit() -> Option<String> {
    let output = std::process::Command::new("git").args(["rev-parse", "--verify", "-q", "HEAD"]).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
