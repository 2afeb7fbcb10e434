//! Handing a run to workers through apalis's queue on PostgreSQL, and following it there.
//!
//! A job is a range of a run's cases. Outcomes are stored by position and replies by request, so a job that runs twice
//! counts once, and pays again only for what was in flight.

mod shared;
mod worker;

use std::{collections::BTreeMap, ops::Range, time::Duration};

use apalis::prelude::{TaskBuilder, TaskSink};
use apalis_postgres::PostgresStorage;
use assize_judges::Limits;
use serde::{Deserialize, Serialize};
pub(crate) use shared::{Shared, paced};
use tokio::time::{Instant, sleep};

use crate::{Bench, Engine, Error, Event, Kind, Result, Run, RunStatus, Store, Watch, store::failed};

/// A job holds as many cases as its judges take at once, within these bounds.
const JOB_CASES: Range<usize> = 32..256;
/// An idle worker looks for jobs at each heartbeat. One that misses them all has its jobs taken over.
const HEARTBEAT: Duration = Duration::from_millis(500);
const MISSED_HEARTBEATS: usize = 24;
/// How long workers take to notice that a run has ended, and to store what they hold.
const WIND_DOWN: Duration = HEARTBEAT.saturating_mul(3);
/// How long a call to the store is tried again, which outlasts a restart or a failover.
const PATIENCE: Duration = Duration::from_secs(90);
const POLL: Duration = Duration::from_millis(200);

/// It names no key, address or case text: a worker finds those in its own environment and in the store.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Job {
    run: String,
    number: i64,
    dispatch: i64,
    cases: Range<u64>,
    /// By seat, as configured where the run was handed over.
    limits: Vec<Limits>,
}

/// The queue, whose tables are made if they are missing.
async fn open(store: &Store) -> Result<PostgresStorage<Job>> {
    let pool = store.queue_pool().ok_or_else(|| {
        Error::invalid("workers need a store that they can share")
            .help("set --store or ASSIZE_STORE to a postgres:// URL")
    })?;
    PostgresStorage::setup(pool).await.map_err(failed)?;
    // A worker sends no heartbeat while it holds a fetched job that it has no room for, so it fetches one at a time.
    let config = apalis_postgres::Config::default().queue("assize").batch_size(1).lock_tasks(false);
    Ok(PostgresStorage::new(pool)
        .with_config(config.heartbeat_interval(HEARTBEAT).missed_heartbeats(MISSED_HEARTBEATS)))
}

impl Run {
    /// Whether it can be judged in parts, by workers.
    pub fn suits_workers(&self) -> bool {
        let options = &self.spec.options;
        matches!(self.kind, Kind::Judge | Kind::Compare) && !options.batch && options.stop_early.is_none()
    }
}

/// Puts the whole of `run` on the queue. Cases that are already settled are passed over there.
pub(crate) async fn push(store: &Store, run: &Run, bench: &Bench) -> Result<()> {
    if !run.suits_workers() {
        return Err(Error::invalid("workers take runs of `judge` and `compare`, without --batch or --stop-early"));
    }
    let mut queue = open(store).await?;
    let (total, size) =
        (run.spec.input.cases, crate::bench::window(&bench.judges).clamp(JOB_CASES.start, JOB_CASES.end));
    let starts = (0..total).step_by(size);
    let dispatch = store.dispatch(run, starts.clone()).await?;
    let limits: Vec<_> = bench.judges.iter().map(|judge| judge.limits()).collect();
    let task = |start: u64| {
        let cases = start..total.min(start + size as u64);
        let job = Job { run: run.id.clone(), number: run.number, dispatch, cases, limits: limits.clone() };
        // The early cases of every run go before the late cases of any, so a small run never waits for a huge one.
        let priority = (i32::MAX as usize).saturating_sub(start as usize);
        let task = TaskBuilder::new(job).priority(priority).max_attempts(i32::MAX as usize);
        // The database's clock decides when a job is due, and this machine's may be ahead of it.
        task.run_at_timestamp(dispatch as u64 / 1_000_000 - 3600).idempotency_key(format!("{dispatch}:{start}")).build()
    };
    queue.push_all(futures::stream::iter(starts.map(task))).await.map_err(failed)
}

async fn patiently<T, F: Future<Output = Result<T>>>(attempt: impl Fn() -> F) -> Result<T> {
    let began = Instant::now();
    loop {
        match attempt().await {
            Err(error) if error.kind == crate::ErrorKind::Unavailable && began.elapsed() < PATIENCE => {
                sleep(POLL).await
            }
            ended => return ended,
        }
    }
}

impl Engine {
    /// Takes a run back from the workers, and gives them time to abandon it. What they judged is kept.
    pub async fn recall(&self, run: &Run) -> Result<()> {
        if let Some(dispatch) = self.store.dispatch_of(run.number).await? {
            self.store.end_dispatch(run.number, dispatch, RunStatus::Cancelled, None, None).await?;
            sleep(WIND_DOWN).await;
        }
        Ok(())
    }

    /// Reports the progress of a queued run, and gives the run once it has ended. Cancelling `watch` recalls it.
    pub(crate) async fn follow(&self, run: &Run, watch: &Watch) -> Result<Run> {
        let count =
            |counts: &BTreeMap<String, u64>| (counts.values().sum::<u64>(), counts.get("error").copied().unwrap_or(0));
        let (total, began) = (run.spec.input.cases, Instant::now());
        (watch.on_event)(Event::Started { run: run.id.clone(), total, remaining: total });
        let (mut shown, mut errors) = (0, 0);
        loop {
            if watch.cancel.is_cancelled() {
                self.recall(run).await?;
                return self.store.run(&run.id).await;
            }
            let asked = Instant::now();
            let now = patiently(|| self.store.run(&run.id)).await?;
            if now.status == RunStatus::Done {
                return Ok(now);
            } else if now.status != RunStatus::Queued {
                sleep(WIND_DOWN).await;
                return self.store.run(&run.id).await;
            }
            let (judged, erred) = count(&patiently(|| self.store.counts(run)).await?);
            for case in 0..judged.saturating_sub(shown) {
                (watch.on_event)(Event::Judged { verdict: if errors + case < erred { "error" } else { "judged" } });
            }
            (shown, errors) = (judged, erred);
            if judged == 0 && now.totals.calls == 0 && began.elapsed() > Duration::from_secs(5) {
                (watch.on_event)(Event::Waiting("waiting for a worker: `assize worker` starts one".to_owned()));
            }
            // Counting a large run takes a while, and must leave the database to the workers.
            watch.cancel.run_until_cancelled(sleep((asked.elapsed() * 10).clamp(POLL, 25 * POLL))).await;
        }
    }
}
