//! Handing a run to workers through apalis's queue on PostgreSQL, and following it there.
//!
//! A job is a range of a run's cases. Outcomes are stored by position and replies by request, so a job that runs twice
//! counts once, and pays again only for what was in flight.

use std::{collections::HashMap, ops::Range, time::Duration};

use apalis::prelude::{TaskBuilder, TaskSink};
use apalis_postgres::PostgresStorage;
use assize_core::{Error, Result};
use assize_judges::Limits;
use assize_store::{Run, RunStatus, Store, failed};
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};

use crate::{Event, JudgeSet, Watch, session::GRACE, shared::patiently};

/// A job holds as many cases as its judges take at once, within these bounds.
const JOB_CASES: Range<usize> = 32..256;
/// An idle worker looks for jobs at each heartbeat. One that misses them all has its jobs taken over.
pub(crate) const HEARTBEAT: Duration = Duration::from_millis(500);
const MISSED_HEARTBEATS: usize = 24;
/// How long workers take to notice that a run has ended.
const WIND_DOWN: Duration = HEARTBEAT.saturating_mul(3);
const POLL: Duration = Duration::from_millis(200);

/// It names no key, address or case text: a worker finds those in its own environment and in the store.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Job {
    pub run: String,
    pub number: i64,
    pub dispatch: i64,
    pub cases: Range<u64>,
    /// For each judge, as configured where the run was handed over.
    pub limits: Vec<Limits>,
}

/// The queue, whose tables are made if they are missing.
pub(crate) async fn open(store: &Store) -> Result<PostgresStorage<Job>> {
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

/// Puts the whole of `run` on the queue. Cases that are already settled are passed over there.
pub(crate) async fn push(store: &Store, run: &Run, judges: &JudgeSet) -> Result<()> {
    if !run.suits_workers() {
        return Err(Error::invalid(
            "workers take runs of `judge`, `run` and `compare`, without --batch or --stop-early",
        ));
    }
    let mut queue = open(store).await?;
    let (total, size) =
        (run.spec.input.cases, crate::judge_set::window(&judges.all).clamp(JOB_CASES.start, JOB_CASES.end));
    let starts = (0..total).step_by(size);
    let dispatch = store.dispatch(run, starts.clone()).await?;
    let limits: Vec<_> = judges.all.iter().map(|judge| judge.limits()).collect();
    let task = |start: u64| {
        let cases = start..total.min(start + size as u64);
        let job = Job { run: run.id.clone(), number: run.number, dispatch, cases, limits: limits.clone() };
        // The early cases of every run go before the late cases of any, so a small run never waits for a huge one.
        let priority = (i32::MAX as usize).saturating_sub(start as usize);
        let task = TaskBuilder::new(job).priority(priority).max_attempts(i32::MAX as usize);
        // The database's clock decides when a job is due, and this machine's may be ahead of it.
        task.run_at_timestamp(dispatch as u64 / 1_000_000 - 3600)
            .idempotency_key(format!("{}:{dispatch}:{start}", run.number))
            .build()
    };
    queue.push_all(futures::stream::iter(starts.map(task))).await.map_err(failed)?;
    store.mark_queued(run, dispatch).await
}

/// Takes a run back from the workers, and waits for them to store what they hold.
pub async fn recall(store: &Store, run: &Run) -> Result<()> {
    let Some(dispatch) = store.dispatch_of(run.number).await? else { return Ok(()) };
    store.end_dispatch(run.number, dispatch, RunStatus::Cancelled, None, None).await?;
    wind_down(store, run).await.map(drop)
}

/// The run, once its workers have noticed its end and stored what they hold. A dead one never does.
async fn wind_down(store: &Store, run: &Run) -> Result<Run> {
    let deadline = Instant::now() + WIND_DOWN + GRACE;
    while Instant::now() < deadline && store.has_jobs_at_work(run).await? {
        sleep(POLL).await;
    }
    store.run(&run.id).await
}

/// Reports the progress of a queued run, and gives the run once it has ended. Cancelling `watch` recalls it.
pub async fn follow(store: &Store, run: &Run, watch: &Watch) -> Result<Run> {
    let (total, began, mut shown) = (run.spec.input.cases, Instant::now(), HashMap::new());
    watch.emit(Event::Started { run: run.id.clone(), total, remaining: total });
    loop {
        if watch.cancel.is_cancelled() {
            recall(store, run).await?;
            return store.run(&run.id).await;
        }
        let asked = Instant::now();
        let now = patiently(store, || store.run(&run.id)).await?;
        match now.status {
            RunStatus::Queued => {}
            RunStatus::Done => return Ok(now),
            _ => return wind_down(store, run).await,
        }
        for (ending, count) in patiently(store, || store.counts(run)).await? {
            let before = shown.insert(ending, count).unwrap_or(0);
            (before..count).for_each(|_| watch.emit(Event::Judged(ending)));
        }
        if shown.is_empty() && now.totals.calls == 0 && began.elapsed() > Duration::from_secs(5) {
            watch.emit(Event::Waiting("waiting for a worker: `assize worker` starts one".to_owned()));
        }
        // Counting a large run takes a while, and must leave the database to the workers.
        watch.cancel.run_until_cancelled(sleep((asked.elapsed() * 10).clamp(POLL, 25 * POLL))).await;
    }
}
