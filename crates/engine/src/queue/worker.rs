//! A worker: it takes jobs from the queue, and judges them through the same pipeline as a single process.

use std::{collections::HashMap, sync::Arc, time::Duration};

use apalis::prelude::{Attempt, WorkerBuilder, WorkerBuilderExt, WorkerError};
use tokio::{
    sync::Mutex,
    time::{Instant, sleep},
};

use super::{HEARTBEAT, Job, Shared};
use crate::{
    Engine, Error, ErrorKind, PrivacySettings, Result, RunStatus, Watch,
    pipeline::{CancellationToken, Piecework, Session},
};

/// While one job's last calls are answered, the next keeps the judges busy.
const JOBS_AT_ONCE: usize = 3;
/// A job that has failed or lost its worker this often stops its run.
const MOST_ATTEMPTS: usize = 30;
/// After the signal to stop, jobs get this long to finish. The rest go back on the queue.
const DRAIN: Duration = Duration::from_secs(6);
const IDLE: Duration = Duration::from_secs(5);
const RETRY_WAIT: Duration = Duration::from_secs(1);

struct Crew {
    engine: Engine,
    /// It hears the events of every job.
    watch: Watch,
    /// The jobs of one run share its connections, pace and limit on calls in flight.
    shifts: Mutex<HashMap<ShiftKey, (Arc<Shift>, Instant)>>,
    drained: CancellationToken,
}

/// A run's hand-over, and the privacy settings that its jobs were taken under.
type ShiftKey = (i64, PrivacySettings);

/// This worker's part in one run.
struct Shift {
    number: i64,
    work: Box<dyn Piecework>,
    session: Arc<Session>,
    recalled: CancellationToken,
}

impl Engine {
    /// Works on the queue until `watch` is cancelled, through any restart of the database.
    pub async fn work(&self, watch: &Watch) -> Result<()> {
        let (queue, stop) = (super::open(&self.store).await?, &watch.cancel);
        let watch = Watch { cancel: CancellationToken::new(), ..watch.clone() };
        let crew =
            Arc::new(Crew { engine: self.clone(), watch, shifts: Mutex::default(), drained: CancellationToken::new() });
        let serve = async {
            while !stop.is_cancelled() {
                // Under a new name, since only a worker that falls silent has its jobs put back on the queue.
                let name = format!("assize-{:016x}", rand::random::<u64>());
                tracing::info!(worker = name, "taking jobs");
                let (crew, stopped) = (crew.clone(), stop.clone().cancelled_owned());
                let handle = move |job: Job, attempt: Attempt| crew.clone().take(job, attempt.current());
                let worker = WorkerBuilder::new(name).backend(queue.clone()).concurrency(JOBS_AT_ONCE).build(handle);
                let ended = worker.run_until(async {
                    stopped.await;
                    Ok::<_, WorkerError>(())
                });
                if let Err(error) = ended.await {
                    tracing::warn!(%error, "the queue failed");
                    sleep(RETRY_WAIT).await;
                }
            }
        };
        let deadline = async {
            stop.cancelled().await;
            sleep(DRAIN).await;
            crew.drained.cancel();
            sleep(RETRY_WAIT).await;
        };
        tokio::select! { () = serve => {}, () = deadline => {}, () = crew.tend() => {} }
        let shifts = std::mem::take(&mut *crew.shifts.lock().await);
        let closing = futures::future::try_join_all(shifts.values().map(|(shift, _)| shift.session.close()));
        tokio::time::timeout(2 * RETRY_WAIT, closing).await.map_err(crate::store::failed)?.map(drop)
    }
}

impl Crew {
    /// An error puts the job back on the queue.
    async fn take(self: Arc<Self>, job: Job, attempt: usize) -> Result<()> {
        let Some(ended) = self.drained.run_until_cancelled(self.judge(&job, attempt)).await else {
            return Err(Error::unavailable("the worker was stopped"));
        };
        match ended {
            Ok(()) => tracing::info!(run = job.run, from = job.cases.start, to = job.cases.end, "job ended"),
            Err(error) if error.kind == ErrorKind::Unavailable => {
                tracing::warn!(run = job.run, from = job.cases.start, "job failed, and will be tried again");
                sleep(RETRY_WAIT).await;
                return Err(error);
            }
            Err(error) => self.stop_run(&job, &error).await?,
        }
        Ok(())
    }

    async fn judge(&self, job: &Job, attempt: usize) -> Result<()> {
        let store = &self.engine.store;
        if store.dispatch_of(job.number).await? != Some(job.dispatch) {
            return Ok(());
        } else if attempt > MOST_ATTEMPTS {
            let cause = format!("cases {} to {} were tried {MOST_ATTEMPTS} times", job.cases.start + 1, job.cases.end);
            return self.stop_run(job, &Error::unavailable(cause).help("the workers' logs say why")).await;
        }
        let shift = self.shift(job).await?;
        let judging = shift.work.judge(&shift.session, job.cases.clone());
        let Some(judged) = shift.recalled.run_until_cancelled(judging).await else { return Ok(()) };
        if shift.session.flush().await.is_err() {
            self.shifts.lock().await.retain(|_, (held, _)| !Arc::ptr_eq(held, &shift));
            return shift.session.close().await.and(Err(Error::unavailable("the store failed")));
        }
        judged?;
        if let Some(cause) = shift.session.stopped() {
            return self.stop_run(job, &cause).await;
        }
        if store.finish_part(job.number, job.dispatch, job.cases.start).await? {
            let mut run = store.run(&job.run).await?;
            run.status = RunStatus::Done;
            let summary = shift.work.summary(&run).await?.to_string();
            store.end_dispatch(job.number, job.dispatch, RunStatus::Done, None, Some(summary)).await?;
            tracing::info!(run = job.run, "run done");
        }
        Ok(())
    }

    async fn stop_run(&self, job: &Job, cause: &Error) -> Result<()> {
        // The cause may quote a provider, which may quote a case, so it goes to the run and not to the log.
        tracing::warn!(run = job.run, "run stopped; `assize show` gives the cause");
        self.engine
            .store
            .end_dispatch(job.number, job.dispatch, RunStatus::Stopped, Some(cause.to_string()), None)
            .await
    }

    async fn shift(&self, job: &Job) -> Result<Arc<Shift>> {
        let mut shifts = self.shifts.lock().await;
        let store = &self.engine.store;
        let run = self.engine.under_current_privacy(store.run(&job.run).await?)?;
        let key = (job.dispatch, run.spec.options.privacy_settings());
        if let Some((shift, _)) = shifts.get(&key) {
            return Ok(shift.clone());
        }
        let shared = Shared::of(store, &run, job);
        let work = self.engine.piecework(run.clone())?;
        let session = Session::open_shared(store, &run, work.bench().clone(), &self.watch, shared)?;
        let shift = Arc::new(Shift { number: job.number, work, session, recalled: CancellationToken::new() });
        shifts.insert(key, (shift.clone(), Instant::now()));
        Ok(shift)
    }

    /// Abandons the runs that have ended elsewhere, and closes the shifts that no job needs.
    async fn tend(&self) {
        loop {
            sleep(HEARTBEAT).await;
            let held: Vec<_> =
                self.shifts.lock().await.iter().map(|(key, (shift, _))| (key.clone(), shift.number)).collect();
            for (key, number) in held {
                let Ok(current) = self.engine.store.dispatch_of(number).await else { break };
                let mut shifts = self.shifts.lock().await;
                let Some((shift, used)) = shifts.get_mut(&key) else { continue };
                if Arc::strong_count(shift) > 1 {
                    *used = Instant::now();
                }
                if current != Some(key.0) || used.elapsed() > IDLE {
                    let shift = shift.clone();
                    shifts.remove(&key);
                    drop(shifts);
                    shift.recalled.cancel();
                    if let Err(error) = shift.session.close().await {
                        tracing::warn!(%error, "the last replies of a run were not stored");
                    }
                }
            }
        }
    }
}
