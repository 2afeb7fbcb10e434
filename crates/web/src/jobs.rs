//! The runs that this server is judging. Every run starts here. On a shared store it goes to the queue; otherwise
//! one that a server began is finished by the next.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use assize_core::{Error, Result, lock};
use assize_pipeline::{Event, Plan, Watch};
use assize_service::{Given, Offer, Project, requests::carry_out};
use assize_store::{Kind, Run, RunStatus, activity::Action};
use tokio_util::sync::CancellationToken;

use crate::metrics::Metrics;

const SWEEP: Duration = Duration::from_secs(2);
const SWEEPS_AN_HOUR: u64 = 1800;

#[derive(Clone)]
pub(crate) struct Jobs {
    project: Project,
    offer: Offer,
    metrics: Metrics,
    live: Arc<Mutex<HashMap<String, Job>>>,
    closing: CancellationToken,
}

#[derive(Clone)]
struct Job {
    cancel: CancellationToken,
    ended: CancellationToken,
    /// What it is waiting for, until the next case lands.
    waiting: Option<String>,
}

pub(crate) fn can_resume(run: &Run) -> bool {
    matches!(run.kind, Kind::Judge | Kind::Compare | Kind::Audit)
}

impl Jobs {
    pub fn new(project: Project, offer: Offer, metrics: Metrics) -> Self {
        Self { project, offer, metrics, live: Arc::default(), closing: CancellationToken::new() }
    }

    fn live(&self) -> MutexGuard<'_, HashMap<String, Job>> {
        lock(&self.live)
    }

    /// Starts judging a planned or stored run, and gives its id at once.
    pub async fn start(&self, mut plan: Plan) -> Result<String> {
        if !plan.store.is_shared() || !plan.run.suits_workers() {
            return self.start_here(plan).await;
        }
        // Should this server die before the jobs are all on the queue, the next one queues them again.
        plan.store.adopt(&mut plan.run).await?;
        plan.enqueue().await.map(|queued| queued.id)
    }

    /// As [`Jobs::start`], but in this process whatever the store, for a caller who will [wait](Jobs::wait).
    pub async fn start_here(&self, mut plan: Plan) -> Result<String> {
        plan.store.adopt(&mut plan.run).await?;
        let (jobs, run, id) = (self.clone(), plan.run.clone(), plan.run.id.clone());
        let job = Job { cancel: self.closing.child_token(), ended: CancellationToken::new(), waiting: None };
        let (watcher, watched) = (self.clone(), id.clone());
        let watch = Watch { cancel: job.cancel.clone(), ..Watch::new(move |event| watcher.note(&watched, event)) };
        let ended = job.ended.clone().drop_guard();
        self.live().insert(id.clone(), job);
        tokio::spawn(async move {
            // In a task of its own, so that the books are closed even if it crashes.
            let judged = tokio::spawn(async move { carry_out(&plan, &watch).await }).await;
            let unfinished = matches!(judged, Ok(Ok(Run { status: RunStatus::Cancelled, .. })));
            let closed = match unfinished && jobs.closing.is_cancelled() {
                true => jobs.project.store.hand_on(&run).await,
                false => jobs.project.store.disown(&run).await,
            };
            if let Err(error) = closed {
                tracing::warn!(run = run.id, %error, "the end of a run could not be recorded");
            }
            jobs.live().remove(&run.id);
            drop(ended);
        });
        Ok(id)
    }

    fn note(&self, run: &str, event: Event) {
        self.metrics.note(&event);
        if let Some(job) = self.live().get_mut(run) {
            job.waiting = event.waiting();
        }
    }

    /// What a run of this server is waiting for.
    pub fn waiting(&self, run: &Run) -> Option<String> {
        self.live().get(&run.id)?.waiting.clone()
    }

    /// Judges the cases of a stored run that are unjudged or in error.
    pub async fn resume(&self, run: Run) -> Result<String> {
        // A suite would run its agent, which may be a command.
        if !can_resume(&run) {
            return Err(Error::invalid(format!("run {} was made by `assize {}`", run.id, run.kind.name()))
                .help(format!("carry it on where its agent is, with `assize resume {}`", run.id)));
        }
        run.spec.judges.iter().try_for_each(|judge| self.offer.check(&judge.name))?;
        self.start(self.project.reopen(run, &Given::default())?).await
    }

    /// Stops the run and waits until it has. One that has ended stays as it is.
    pub async fn cancel(&self, run: &Run) -> Result<()> {
        self.project.store.disown(run).await?;
        if run.is_live() {
            self.project.store.record(Action::Cancelled, &run.id, "").await?;
        }
        let Some(job) = self.live().get(&run.id).cloned() else { return self.project.cancel(run).await };
        job.cancel.cancel();
        job.ended.cancelled().await;
        Ok(())
    }

    /// Waits for the end of a run that this server is judging.
    pub async fn wait(&self, run: &str) -> Result<Run> {
        let ended = self.live().get(run).map(|job| job.ended.clone());
        if let Some(ended) = ended {
            ended.cancelled().await;
        }
        self.project.store.run(run).await
    }

    /// Takes up the runs that a server left unfinished, and clears old setups. It never returns.
    pub async fn keep_house(&self) {
        for sweep in (0..SWEEPS_AN_HOUR).cycle() {
            if let Err(error) = self.sweep(sweep == 0).await {
                tracing::warn!(%error, "housekeeping failed");
            }
            tokio::time::sleep(SWEEP).await;
        }
    }

    async fn sweep(&self, expire: bool) -> Result<()> {
        let store = &self.project.store;
        if expire {
            store.expire_setups().await?;
        }
        for run in store.orphans().await? {
            if self.live().contains_key(&run.id) {
                continue;
            }
            // If its judge is gone, it stays interrupted, and resuming it by hand gives the cause.
            if self.resume(run.clone()).await.is_err() && store.run(&run.id).await?.status == RunStatus::Interrupted {
                store.disown(&run).await?;
            }
        }
        Ok(())
    }

    /// Cancelled when the server begins to stop.
    pub fn closing(&self) -> CancellationToken {
        self.closing.clone()
    }

    /// Stops every run, and leaves each for the next server.
    pub async fn close(&self) {
        self.closing.cancel();
        let ends: Vec<_> = self.live().values().map(|job| job.ended.clone().cancelled_owned()).collect();
        futures::future::join_all(ends).await;
    }
}
