//! A worker: it takes jobs from the queue, and judges them through the same pipeline as a single process.

use std::{collections::HashMap, sync::Arc, time::Duration};

use apalis::prelude::{Attempt, WorkerBuilder, WorkerBuilderExt, WorkerError};
use assize_config::Config;
use assize_core::{Error, ErrorKind, PrivacySettings, Result};
use assize_judges::BoxFuture;
use assize_store::{Run, RunStatus, Store, failed};
use serde_json::Value;
use tokio::{
    sync::{Mutex, RwLock},
    time::{Instant, sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use crate::{
    AnyTask, Plan, Session, Watch,
    queue::{HEARTBEAT, Job},
    session::GRACE,
    shared::Shared,
    under_current_privacy,
};

/// While one job's last calls are answered, the next keeps the judges busy.
const JOBS_AT_ONCE: usize = 3;
/// A job that has failed or lost its worker this often stops its run.
const MOST_ATTEMPTS: usize = 30;
/// After the signal to stop, jobs get this long to finish. The rest stop calling, and go back on the queue.
const DRAIN: Duration = Duration::from_secs(3);
const IDLE: Duration = Duration::from_secs(5);
const RETRY_WAIT: Duration = Duration::from_secs(1);

/// What a worker must be told about runs of each kind.
pub trait Runs: Send + Sync + 'static {
    /// The plan that carries a stored run on.
    fn reopen(&self, run: Run) -> Result<Plan>;
    /// The summary to store with a run that has ended.
    fn conclude<'a>(&'a self, run: &'a Run) -> BoxFuture<'a, Result<Value>>;
}

struct Worker {
    store: Store,
    config: Arc<Config>,
    runs: Box<dyn Runs>,
    /// It hears the events of every job.
    watch: Watch,
    /// The jobs of one run share its connections, pace and limit on calls in flight. Each has when it was last in use.
    open: Mutex<HashMap<OpenKey, (Arc<OpenRun>, Instant)>>,
}

/// A run's hand-over, and the privacy settings that its jobs were taken under.
type OpenKey = (i64, PrivacySettings);

/// This worker's part in one run.
struct OpenRun {
    task: Arc<dyn AnyTask>,
    session: Arc<Session>,
    /// Each job at work holds it for reading.
    jobs: RwLock<()>,
}

impl OpenRun {
    /// Stops calling, waits for the calls in flight, and stores all that it holds.
    async fn close(self: Arc<Self>) {
        self.session.cancel();
        let _idle = self.jobs.write().await;
        if let Err(error) = self.session.close().await {
            tracing::warn!(%error, "the last replies of a run were not stored");
        }
    }
}

/// Works on the queue until `watch` is cancelled, through any restart of the database.
pub async fn work(store: &Store, config: &Arc<Config>, runs: impl Runs, watch: &Watch) -> Result<()> {
    let (queue, stop) = (crate::queue::open(store).await?, &watch.cancel);
    let watch = Watch { cancel: CancellationToken::new(), ..watch.clone() };
    let worker = Arc::new(Worker {
        store: store.clone(),
        config: config.clone(),
        runs: Box::new(runs),
        watch,
        open: Mutex::default(),
    });
    let serve = async {
        while !stop.is_cancelled() {
            // Under a new name, since only a worker that falls silent has its jobs put back on the queue.
            let name = format!("assize-{:016x}", rand::random::<u64>());
            tracing::info!(worker = name, "taking jobs");
            let (taker, stopped) = (worker.clone(), stop.clone().cancelled_owned());
            let handle = move |job: Job, attempt: Attempt| taker.clone().take(job, attempt.current());
            let taking = WorkerBuilder::new(name).backend(queue.clone()).concurrency(JOBS_AT_ONCE).build(handle);
            let ended = taking.run_until(async {
                stopped.await;
                Ok::<_, WorkerError>(())
            });
            if let Err(error) = ended.await {
                tracing::warn!(%error, "the queue failed");
                // Its jobs will be handed out again, so their replies must be in the store before it takes more.
                worker.close_all().await;
                sleep(RETRY_WAIT).await;
            }
        }
    };
    let deadline = async {
        stop.cancelled().await;
        sleep(DRAIN).await;
        worker.watch.cancel.cancel();
        sleep(GRACE + RETRY_WAIT / 2).await;
    };
    tokio::select! { () = serve => {}, () = deadline => {}, () = worker.close_finished() => {} }
    timeout(2 * RETRY_WAIT, worker.close_all()).await.map_err(failed)
}

impl Worker {
    /// An error puts the job back on the queue.
    async fn take(self: Arc<Self>, job: Job, attempt: usize) -> Result<()> {
        // In a task of its own, so that the calls in flight outlive a failure of the queue.
        let (worker, taken) = (self.clone(), job.clone());
        match tokio::spawn(async move { worker.judge(&taken, attempt).await }).await.map_err(failed)? {
            Ok(()) => tracing::info!(run = job.run, from = job.cases.start, to = job.cases.end, "job ended"),
            Err(error) if error.kind == ErrorKind::Unavailable => {
                tracing::warn!(run = job.run, from = job.cases.start, "job failed, and will be tried again");
                self.watch.cancel.run_until_cancelled(sleep(RETRY_WAIT)).await;
                return Err(error);
            }
            Err(error) => self.stop_run(&job, &error).await?,
        }
        Ok(())
    }

    async fn judge(&self, job: &Job, attempt: usize) -> Result<()> {
        if self.store.dispatch_of(job.number).await? != Some(job.dispatch) {
            return Ok(());
        } else if attempt > MOST_ATTEMPTS {
            let cause = format!("cases {} to {} were tried {MOST_ATTEMPTS} times", job.cases.start + 1, job.cases.end);
            return self.stop_run(job, &Error::unavailable(cause).help("the workers' logs say why")).await;
        }
        let open = self.open_run(job).await?;
        let (session, at_work) = (&open.session, open.jobs.read().await);
        let judged = session.unless_abandoned(open.task.clone().drive(session.clone(), job.cases.clone(), true)).await;
        drop(at_work);
        if session.flush().await.is_err() || session.is_cancelled() {
            self.open.lock().await.retain(|_, (held, _)| !Arc::ptr_eq(held, &open));
            open.clone().close().await;
            // A run that was taken back needs no more of this job.
            let is_wanted = self.store.dispatch_of(job.number).await? == Some(job.dispatch);
            return if is_wanted { Err(Error::unavailable("the job was cut short")) } else { Ok(()) };
        }
        judged.transpose()?;
        match session.stopped() {
            Some(cause) => self.stop_run(job, &cause).await,
            None => self.finish(job).await,
        }
    }

    /// Notes that the job is done, and ends the run if it was the last.
    async fn finish(&self, job: &Job) -> Result<()> {
        if self.store.finish_part(job.number, job.dispatch, job.cases.start).await? {
            let run = Run { status: RunStatus::Done, ..self.store.run(&job.run).await? };
            let summary = self.runs.conclude(&run).await?.to_string();
            self.store.end_dispatch(job.number, job.dispatch, RunStatus::Done, None, Some(summary)).await?;
            tracing::info!(run = job.run, "run done");
        }
        Ok(())
    }

    async fn stop_run(&self, job: &Job, cause: &Error) -> Result<()> {
        // The cause may quote a provider, which may quote a case, so it goes to the run and not to the log.
        tracing::warn!(run = job.run, "run stopped; `assize show` gives the cause");
        self.store.end_dispatch(job.number, job.dispatch, RunStatus::Stopped, Some(cause.to_string()), None).await
    }

    async fn open_run(&self, job: &Job) -> Result<Arc<OpenRun>> {
        let mut all = self.open.lock().await;
        let run = under_current_privacy(self.store.run(&job.run).await?, &self.config)?;
        let key = (job.dispatch, run.spec.options.privacy());
        if let Some((open, _)) = all.get(&key) {
            return Ok(open.clone());
        }
        let Plan { store, judges, task, run } = self.runs.reopen(run)?;
        task.start().await?;
        let shared = Shared::of_worker(&store, &run, job.dispatch, job.limits.clone());
        let session = Session::open_with(&store, &run, judges, &self.watch, shared, run.number)?;
        let open = Arc::new(OpenRun { task, session, jobs: RwLock::default() });
        all.insert(key, (open.clone(), Instant::now()));
        Ok(open)
    }

    async fn close_all(&self) {
        let all = std::mem::take(&mut *self.open.lock().await);
        futures::future::join_all(all.into_values().map(|(open, _)| open.close()).collect::<Vec<_>>()).await;
    }

    /// Closes the runs that have ended elsewhere, and those that no job needs. It never returns.
    async fn close_finished(&self) {
        loop {
            sleep(HEARTBEAT).await;
            let held: Vec<_> =
                self.open.lock().await.iter().map(|(key, (open, _))| (key.clone(), open.session.run.number)).collect();
            for (key, number) in held {
                let Ok(current) = self.store.dispatch_of(number).await else { break };
                let mut all = self.open.lock().await;
                let Some((open, used)) = all.get_mut(&key) else { continue };
                if Arc::strong_count(open) > 1 {
                    *used = Instant::now();
                }
                if current != Some(key.0) || used.elapsed() > IDLE {
                    tokio::spawn(open.clone().close());
                    all.remove(&key);
                }
            }
        }
    }
}
