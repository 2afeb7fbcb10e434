//! Deleting runs, with the cases and replies that no other run uses.

use assize_core::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;

use crate::{
    Run, RunStatus, Statement, Store,
    activity::{Action, run_entry},
    damaged,
    runs::{COLUMNS, OF_A_RUN, decode},
    sql::statement,
    stamp, to_json,
};

/// A plan that nobody has started after this many microseconds never will be.
const ABANDONED: i64 = 24 * 3600 * 1_000_000;

impl Store {
    /// Removes a run. People's labels stay, and so does `sample`: what they showed about its judges, for later runs.
    pub async fn delete_run(&self, run: &Run, sample: Option<impl Serialize>, is_expired: bool) -> Result<()> {
        let keep = "INSERT INTO kept_samples SELECT setup, id, started, $2 FROM sampled_runs JOIN runs ON number = run \
                    WHERE run = $1 ON CONFLICT DO NOTHING";
        let mut first = Vec::new();
        if let Some(sample) = sample {
            first.push(statement!(keep, run.number, to_json(&sample)?));
        }
        if is_expired {
            first.push(crate::activity::entry(Action::Deleted, &run.id, "at the end of its retention")?);
        } else if run.status != RunStatus::Planned {
            first.push(run_entry(Action::Deleted, run)?);
        }
        self.delete_after(first, run.number).await
    }

    /// Removes all that belongs to the run with this number, and leaves no entry: it never began, or is deleted already.
    pub async fn discard(&self, number: i64) -> Result<()> {
        self.delete_after(Vec::new(), number).await
    }

    pub(crate) async fn delete_abandoned_plans(&self) -> Result<()> {
        let abandoned =
            statement!("SELECT number FROM runs WHERE status = 'planned' AND touched < $1", stamp() - ABANDONED);
        for (number,) in self.fetch::<(i64,)>(abandoned).await? {
            self.discard(number).await?;
        }
        Ok(())
    }

    /// The runs that nobody has judged, labelled or reviewed since `time`.
    pub async fn runs_idle_since(&self, time: DateTime<Utc>) -> Result<Vec<Run>> {
        let sql = format!(
            "{COLUMNS} WHERE touched < $1 AND spec <> '' AND NOT EXISTS (SELECT 1 FROM activity \
             WHERE subject = runs.id AND done >= $1 AND action IN ('labelled', 'confirmed', 'overrode'))"
        );
        self.fetch(statement!(sql, time.timestamp_micros())).await?.into_iter().map(decode).collect()
    }

    /// Makes a transaction wait for any deletion that is under way, and the next deletion wait for it.
    pub fn wait_for_deletions() -> Statement {
        statement!("UPDATE counters SET value = value WHERE name = 'deletions'")
    }

    /// How many runs have ever been deleted, and whether this one has been deleted or asked to stop.
    pub async fn deletions(&self, run: i64) -> Result<Deletions> {
        let sql = "SELECT value, coalesce((SELECT status FROM runs WHERE number = $1), '') FROM counters WHERE name = 'deletions'";
        let found = self.fetch::<(i64, String)>(statement!(sql, run)).await?.pop();
        let (count, status) = found.ok_or_else(|| damaged("the count of deletions is missing"))?;
        Ok(Deletions { count, is_deleted: status.is_empty(), is_cancelled: status == "cancelling" })
    }

    /// The statements in `first` run in the same transaction, while the run still exists.
    async fn delete_after(&self, first: Vec<Statement>, number: i64) -> Result<()> {
        let count = statement!("UPDATE counters SET value = value + 1 WHERE name = 'deletions'");
        let deletes = [
            "DELETE FROM runs WHERE number = $1",
            "DELETE FROM replies WHERE (key, stamp) IN (SELECT key, stamp FROM uses WHERE run = $1 \
             EXCEPT SELECT key, stamp FROM uses WHERE run <> $1)",
            "DELETE FROM chunks WHERE hash IN \
             (SELECT hash FROM run_chunks WHERE run = $1 EXCEPT SELECT hash FROM run_chunks WHERE run <> $1)",
            "DELETE FROM dispatches WHERE run = $1",
            "DELETE FROM unfinished WHERE run = $1",
            "DELETE FROM uploads WHERE setup IN (SELECT id FROM setups WHERE run = $1)",
            "DELETE FROM setups WHERE run = $1",
            "DELETE FROM adopted WHERE run = $1",
        ];
        let records = OF_A_RUN.iter().map(|table| format!("DELETE FROM {table} WHERE run = $1"));
        let deletes = deletes.map(String::from).into_iter().chain(records).map(|sql| statement!(sql, number));
        self.write([count].into_iter().chain(first).chain(deletes).collect()).await.map(drop)
    }
}

/// What a process that is judging a run must know of other processes' deletions.
#[derive(Debug, Clone, Copy)]
pub struct Deletions {
    pub count: i64,
    pub is_deleted: bool,
    pub is_cancelled: bool,
}
