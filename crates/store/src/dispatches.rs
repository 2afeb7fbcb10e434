//! What workers share about a run: which parts are left, what it has cost, and when its judges may next be called.

use std::time::Duration;

use assize_core::{Key, Result};

use crate::{Run, RunStatus, Statement, Store, activity::start_entry, runs::word, sql::statement, stamp};

/// Only the hand-over with the stamp `$2` may change the run `$1`.
const IS_CURRENT: &str = "EXISTS (SELECT 1 FROM dispatches WHERE run = $1 AND stamp = $2)";

impl Store {
    /// Marks `run` as handed over in parts that begin at `starts`, in place of any earlier hand-over. Gives its stamp.
    ///
    /// The run reads as running until it is [marked as queued](Store::mark_queued), so if this process dies before its jobs
    /// are on the queue, it shows as interrupted and can be resumed.
    pub async fn dispatch(&self, run: &Run, starts: impl Iterator<Item = u64>) -> Result<i64> {
        let dispatch = stamp();
        let start = "UPDATE runs SET status = 'running', cause = NULL, summary = NULL, touched = $2 WHERE number = $1";
        let mut statements = vec![
            statement!(start, run.number, dispatch),
            statement!("DELETE FROM dispatches WHERE run = $1", run.number),
            statement!("DELETE FROM unfinished WHERE run = $1", run.number),
            statement!("INSERT INTO dispatches VALUES ($1, $2, 0, 0)", run.number, dispatch),
        ];
        // A server has recorded the run that it adopted.
        statements.extend((run.status != RunStatus::Running).then(|| start_entry(run)).transpose()?);
        let parts = starts.map(|start| [run.number.into(), start.into()]).collect();
        statements.extend(Statement::insert("INSERT INTO unfinished", parts, ""));
        self.write(statements).await.map(|_| dispatch)
    }

    /// Leaves the run to the workers, unless they have ended it already.
    pub async fn mark_queued(&self, run: &Run, dispatch: i64) -> Result<()> {
        let mark =
            format!("UPDATE runs SET status = 'queued' WHERE number = $1 AND status = 'running' AND {IS_CURRENT}");
        let disown = statement!("DELETE FROM adopted WHERE run = $1", run.number);
        self.write(vec![statement!(mark, run.number, dispatch), disown]).await.map(drop)
    }

    /// The stamp of the run's hand-over, while it is with the workers.
    pub async fn dispatch_of(&self, run: i64) -> Result<Option<i64>> {
        let found = self.fetch::<(i64,)>(statement!("SELECT stamp FROM dispatches WHERE run = $1", run)).await?.pop();
        Ok(found.map(|(stamp,)| stamp))
    }

    /// How many jobs, of all runs, are waiting for a worker or are with one.
    pub async fn backlog(&self) -> Result<i64> {
        let counted = self.fetch::<(i64,)>(statement!("SELECT count(*) FROM unfinished")).await?.pop();
        Ok(counted.map_or(0, |(jobs,)| jobs))
    }

    /// Notes that the part at `start` is judged. Gives whether that leaves none.
    pub async fn finish_part(&self, run: i64, dispatch: i64, start: u64) -> Result<bool> {
        let delete = format!("DELETE FROM unfinished WHERE run = $1 AND start = $3 AND {IS_CURRENT}");
        self.write(vec![statement!(delete, run, dispatch, start)]).await?;
        Ok(self
            .fetch::<(i64,)>(statement!("SELECT start FROM unfinished WHERE run = $1 LIMIT 1", run))
            .await?
            .is_empty())
    }

    /// Takes a run back from the workers. Of several that try, the first decides how it ended.
    pub async fn end_dispatch(
        &self,
        run: i64,
        dispatch: i64,
        status: RunStatus,
        cause: Option<String>,
        summary: Option<String>,
    ) -> Result<()> {
        let end = format!(
            "UPDATE runs SET status = $3, cause = $4, summary = $5, touched = $6 WHERE number = $1 AND {IS_CURRENT}"
        );
        let statements = vec![
            // Waits for any other process that is ending it, so that what follows sees whether it did.
            statement!("UPDATE dispatches SET calling = calling WHERE run = $1", run),
            statement!(end, run, dispatch, word(status)?, cause, summary, stamp()),
            statement!(format!("DELETE FROM unfinished WHERE run = $1 AND {IS_CURRENT}"), run, dispatch),
            statement!("DELETE FROM dispatches WHERE run = $1 AND stamp = $2", run, dispatch),
            // The queue keeps its jobs for ever. One that a worker still holds goes at the next run's end.
            statement!(
                "DELETE FROM apalis.jobs WHERE id IN (SELECT id FROM apalis.jobs WHERE status = 'Done' \
                 OR status IN ('Pending', 'Failed') AND idempotency_key LIKE $1 FOR UPDATE SKIP LOCKED)",
                format!("{run}:{dispatch}:%")
            ),
        ];
        self.write(statements).await.map(drop)
    }

    /// Adds `usd` and `calls` to a hand-over's account, unless that would pass `limit`. Gives whether it did.
    pub async fn commit_spending(&self, dispatch: i64, usd: f64, calls: i64, limit: f64) -> Result<bool> {
        let sql = "UPDATE dispatches SET committed = committed + $2, calling = calling + $3 WHERE stamp = $1 AND committed + $2 <= $4";
        Ok(self.write(vec![statement!(sql, dispatch, usd, calls, limit)]).await? > 0)
    }

    /// Whether some worker still holds a job of this run.
    pub async fn has_jobs_at_work(&self, run: &Run) -> Result<bool> {
        let sql =
            "SELECT id FROM apalis.jobs WHERE status IN ('Queued', 'Running') AND idempotency_key LIKE $1 LIMIT 1";
        Ok(!self.fetch::<(String,)>(statement!(sql, format!("{}:%", run.number))).await?.is_empty())
    }

    /// A hand-over's committed dollars, and its calls in flight.
    pub async fn spending(&self, dispatch: i64) -> Result<Option<(f64, i64)>> {
        Ok(self.fetch(statement!("SELECT committed, calling FROM dispatches WHERE stamp = $1", dispatch)).await?.pop())
    }

    /// Books the judge's next `span` of time, by the database's clock. Gives how long it is until that begins.
    pub async fn book(&self, judge: Key, span: Duration) -> Result<Duration> {
        const NOW: &str = "(extract(epoch FROM statement_timestamp()) * 1000000)::BIGINT";
        let sql = format!(
            "INSERT INTO paces VALUES ($1, {NOW} + $2) ON CONFLICT (judge) DO UPDATE SET due = greatest(paces.due, {NOW}) + $2 \
             RETURNING due - $2 - {NOW}"
        );
        let wait = self.fetch::<(i64,)>(statement!(sql, judge, span.as_micros() as u64)).await?.pop();
        Ok(Duration::from_micros(wait.map_or(0, |(micros,)| micros.max(0) as u64)))
    }
}
