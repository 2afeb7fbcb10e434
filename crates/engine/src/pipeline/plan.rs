//! Reading the cases through into a planned run, and carrying a run to its end.

use std::sync::Arc;

use assize_core::{prompt::Setting, redact::Redactor, screen::Screens};
use assize_input::{Reading, Source};
use tokio::sync::mpsc;

use super::{Event, Piecework, Session, Task, Watch, drive::drive};
use crate::{
    Bench, Engine, Error, History, Kind, Result, Run, RunStatus, Spec, batch, config::read_text, queue, store::Chunker,
};

/// Chunks on their way from the reader to the store. Each may hold a megabyte.
const CHUNKS_IN_TRANSIT: usize = 8;

/// A run whose cases are stored, and whose task has yet to be checked against them.
pub struct Draft {
    engine: Engine,
    bench: Bench,
    pub run: Run,
}

/// A valid run that has spent nothing yet, or a stored one that can be carried on.
pub struct Plan<T> {
    pub(super) engine: Engine,
    pub(super) bench: Bench,
    pub(super) task: Arc<T>,
    pub run: Run,
}

impl Engine {
    /// Reads `source` through into a new run. Seat every judge that the task needs first.
    pub async fn draft(
        &self,
        kind: Kind,
        source: Source,
        reading: assize_input::Options,
        bench: Bench,
    ) -> Result<Draft> {
        let commit = tokio::task::spawn_blocking(git_commit);
        let mut run = self.store.create_run(kind, Self::spec(&self.config, &bench)?).await?;
        match self.ingest(&run, source, reading).await {
            Ok(input) => run.spec.input = input,
            Err(error) => return Err(self.abandon(&run, error).await),
        }
        run.spec.setting.columns = run.spec.input.columns.clone();
        run.spec.withhold_fields();
        run.spec.history.commit = commit.await.ok().flatten();
        Ok(Draft { engine: self.clone(), bench, run })
    }

    /// A run with no cases, to keep the replies of cases that are judged one by one through its [`Session`].
    pub async fn open_session(&self, kind: Kind, bench: Bench, watch: &Watch) -> Result<Arc<Session>> {
        let mut spec = Self::spec(&self.config, &bench)?;
        spec.withhold_fields();
        let run = self.store.create_run(kind, spec).await?;
        self.store.record_start(&run).await?;
        Session::open(&self.store, &run, bench, watch)
    }

    pub(crate) fn spec(config: &crate::Config, bench: &Bench) -> Result<Spec> {
        let file = |path: &std::path::PathBuf| Ok((path.display().to_string(), read_text(&config.root().join(path))?));
        let screens = config.screens.iter().map(file).collect::<Result<Vec<_>>>()?;
        if !screens.is_empty() {
            Screens::new(&screens)?;
        }
        bench.options.redact.as_deref().map(Redactor::new).transpose()?;
        Ok(Spec {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            input: Reading::default(),
            options: bench.options.clone(),
            judges: bench.seats(),
            panel: bench.panel.clone(),
            escalate: bench.escalate,
            setting: Setting::new(chrono::Local::now().date_naive().to_string())?,
            screens,
            rubric: None,
            questions: Spec::UNKNOWN_QUESTIONS,
            task: serde_json::Value::Null,
            history: History::default(),
            notes: Vec::new(),
            earlier_privacy: Vec::new(),
        })
    }

    async fn ingest(&self, run: &Run, source: Source, options: assize_input::Options) -> Result<Reading> {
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
            self.store.write(chunks.drain(..).flatten().collect()).await?;
        }
        reader.await.map_err(|error| Error::invalid(format!("the input could not be read: {error}")))?
    }

    /// Removes a run that turned out invalid, and hands back the reason.
    async fn abandon(&self, run: &Run, reason: Error) -> Error {
        // If the store fails here too, the first cause is the one to report; the next run clears what is left.
        let _ = self.store.delete_run(run).await;
        reason
    }

    /// A stored run, ready to judge the cases that are unjudged or in error.
    pub(crate) fn reopen<T: Task>(&self, run: Run, task: T) -> Result<Plan<T>> {
        let bench = Bench::reopen(&self.config, &run.spec)?;
        Ok(Plan { engine: self.clone(), bench, task: Arc::new(task), run })
    }
}

fn git_commit() -> Option<String> {
    let output = std::process::Command::new("git").args(["rev-parse", "--verify", "-q", "HEAD"]).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

impl Draft {
    /// Stores the run's spec and makes the plan. If `task` is an error, the run is removed.
    pub async fn finish<T: Task>(self, task: Result<T>) -> Result<Plan<T>> {
        let Self { engine, bench, run } = self;
        match task.and_then(|task| check_withheld(&run.spec).and(batch::check(&bench)).map(|()| task)) {
            Ok(task) => engine.store.save_run(&run).await.map(|()| Plan { engine, bench, task: Arc::new(task), run }),
            Err(error) => Err(engine.abandon(&run, error).await),
        }
    }
}

/// A misspelt name would let the real column through.
pub(crate) fn check_withheld(spec: &Spec) -> Result<()> {
    let headers = || spec.input.headers.iter().map(String::as_str).chain(assize_core::prompt::USUAL_FIELDS);
    for name in &spec.options.withhold {
        let unknown = !headers().any(|header| assize_core::prompt::same_name(header, name));
        let distance = |header| strsim::damerau_levenshtein(&name.to_lowercase(), &str::to_lowercase(header));
        if let Some(near) = headers().find(|header| unknown && distance(header) <= name.len() / 5) {
            return Err(Error::invalid(format!("`{name}` is withheld, but there is no such column"))
                .help(format!("did you mean `{near}`?")));
        }
    }
    Ok(())
}

impl<T: Task> Plan<T> {
    pub fn task(&self) -> &T {
        &self.task
    }

    /// Removes a run that will not be started.
    pub async fn discard(self) -> Result<()> {
        self.engine.store.delete_run(&self.run).await
    }

    /// Judges the cases and gives the run as it ended, whole or not: its status says which.
    /// An error means that the store failed, or that a judge could not be set up.
    pub async fn execute(mut self, watch: &Watch) -> Result<Run> {
        let fresh = self.run.status == RunStatus::Planned;
        // A run that was imported from a shared store is carried on here.
        if self.run.spec.options.distribute && (fresh || self.engine.store.is_shared()) {
            let engine = self.engine.clone();
            return engine.follow(&self.enqueue().await?, watch).await;
        }
        let store = self.engine.store.clone();
        let total = self.run.spec.input.cases;
        let judged = if fresh { 0 } else { store.count_settled(&self.run).await? };
        // A server has recorded the run that it adopted.
        if self.run.status != RunStatus::Running {
            store.record_start(&self.run).await?;
        }
        (self.run.status, self.run.cause, self.run.summary) = (RunStatus::Running, None, None);
        store.save_run(&self.run).await?;
        (watch.on_event)(Event::Started { run: self.run.id.clone(), total, remaining: total - judged });

        let session = Session::open(&store, &self.run, self.bench.clone(), watch)?;
        let work = async {
            if self.run.spec.options.batch {
                batch::fill(&session, |missed| self.pending_since(session.began(), missed)).await;
            }
            drive(&self.task, &session, 0..total, !fresh).await
        };
        let ended = watch.cancel.run_until_cancelled(work).await;
        let closed = session.close().await;
        let stop = session.stopped();
        (self.run.status, self.run.cause) = match (ended.transpose().and_then(|ended| closed.map(|()| ended)), &stop) {
            (Err(error), _) => return Err(self.fail(error).await),
            (Ok(None), _) => (RunStatus::Cancelled, None),
            (Ok(Some(Some(holds))), _) => (if holds { RunStatus::GateHeld } else { RunStatus::GateLost }, None),
            (Ok(Some(None)), Some(error)) => (RunStatus::Stopped, Some(error.to_string())),
            (Ok(Some(None)), None) => (RunStatus::Done, None),
        };
        self.run = store.with_totals(self.run).await?;
        // A judge that was never usable, such as one with no key, is a fault in the config rather than a result.
        if let Some(error) =
            stop.filter(|_| fresh && session.never_ready() && self.run.totals.calls + self.run.totals.cached == 0)
        {
            return Err(self.engine.abandon(&self.run, error).await);
        }
        self.conclude().await
    }

    /// Hands the run to the store's workers, and gives it as it was queued.
    pub async fn enqueue(self) -> Result<Run> {
        // The workers read the spec from the store, and it may have gained a note since it was planned.
        if self.run.status == RunStatus::Planned {
            self.engine.store.save_run(&self.run).await?;
        }
        match queue::push(&self.engine.store, &self.run, &self.bench).await {
            Ok(()) => Ok(Run { status: RunStatus::Queued, cause: None, summary: None, ..self.run }),
            Err(error) if self.run.status == RunStatus::Planned => Err(self.engine.abandon(&self.run, error).await),
            Err(error) => Err(error),
        }
    }

    /// Stores the summary with the run's present status.
    pub(crate) async fn conclude(mut self) -> Result<Run> {
        self.run.summary = Some(self.summary(&self.run).await?);
        self.run.updated = chrono::Utc::now();
        self.engine.store.save_run(&self.run).await.map(|()| self.run)
    }

    async fn fail(mut self, error: Error) -> Error {
        (self.run.status, self.run.cause) = (RunStatus::Stopped, Some(error.to_string()));
        // The store is what failed, so this may too; the run then shows as interrupted.
        let _ = self.engine.store.save_run(&self.run).await;
        error
    }
}
