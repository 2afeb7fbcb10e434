//! Runs in the store: creating, finding, listing and deleting them.

use chrono::{DateTime, Utc};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{Statement, Store, activity::run_entry, damaged, failed, sql::statement, stamp, to_json};
use crate::{Error, Kind, Result, Run, RunStatus, Spec, Totals, activity::Action};

/// A live run is touched every few seconds. One that is not, for this many microseconds, has lost its process.
const SILENCE: i64 = 15_000_000;

/// A plan that nobody has started after this many microseconds never will be.
const ABANDONED: i64 = 24 * 3600 * 1_000_000;

/// The tables that record a run, by its number in their column `run`. They are exported and deleted with it.
pub(super) const OF_A_RUN: &[&str] =
    &["uses", "run_chunks", "verdicts", "blocks", "sittings", "reviews", "sampled_runs"];

pub(super) const NEXT_NUMBER: &str = "UPDATE counters SET value = value + 1 WHERE name = 'runs' RETURNING value";

const COLUMNS: &str = "SELECT number, id, kind, status, cause, started, touched, spec, summary FROM runs";
type Columns = (i64, String, String, String, Option<String>, i64, i64, String, Option<String>);

/// Which runs to list.
#[derive(Debug, Clone, Default)]
pub struct RunFilter {
    /// Only runs older than the one with this [number](Run::number).
    pub before: Option<i64>,
    /// The start of a git commit.
    pub commit: Option<String>,
    /// The start of an agent's hash.
    pub agent: Option<String>,
    pub rubric: Option<String>,
    pub meta: Vec<(String, String)>,
}

impl RunFilter {
    fn admits(&self, spec: &Spec) -> bool {
        let starts = |wanted: &Option<String>, actual: Option<String>| {
            wanted.as_ref().is_none_or(|wanted| actual.is_some_and(|actual| actual.starts_with(wanted)))
        };
        starts(&self.commit, spec.history.commit.clone())
            && starts(&self.agent, spec.history.agent.map(|hash| hash.to_string()))
            && self.rubric.as_ref().is_none_or(|name| spec.rubric.as_ref().is_some_and(|rubric| rubric.name == *name))
            && self.meta.iter().all(|(key, value)| spec.options.meta.get(key) == Some(value))
    }
}

impl Store {
    /// Adds a run in the state `planned`.
    pub(crate) async fn create_run(&self, kind: Kind, spec: Spec) -> Result<Run> {
        let now = stamp();
        let abandoned =
            statement!("SELECT number FROM runs WHERE status = 'planned' AND touched < $1", now - ABANDONED);
        for (number,) in self.fetch::<(i64,)>(abandoned).await? {
            self.delete_number(number, Vec::new()).await?;
        }
        let next = statement!(NEXT_NUMBER);
        let (number,): (i64,) = self.fetch(next).await?.pop().ok_or_else(|| damaged("the run counter is missing"))?;
        let started = time(now);
        let id = format!("{}-{:04x}", started.format("%Y%m%d-%H%M%S"), rand::random::<u16>());
        let insert = "INSERT INTO runs (number, id, kind, status, started, touched, spec) VALUES ($1, $2, $3, 'planned', $4, $4, $5)";
        self.write(vec![statement!(insert, number, id.as_str(), word(kind)?, now, to_json(&spec)?)]).await?;
        let (status, totals) = (RunStatus::Planned, Totals::default());
        Ok(Run { id, number, kind, status, cause: None, started, updated: started, spec, totals, summary: None })
    }

    /// Writes the run's status, cause, spec and summary.
    pub(crate) async fn save_run(&self, run: &Run) -> Result<()> {
        let update = statement!(
            "UPDATE runs SET status = $2, cause = $3, spec = $4, summary = $5, touched = $6 WHERE number = $1",
            run.number,
            word(run.status)?,
            run.cause.clone(),
            to_json(&run.spec)?,
            run.summary.as_ref().map(Value::to_string),
            stamp(),
        );
        match self.write(vec![update]).await? {
            0 => Err(Error::not_found(format!("run {} has been deleted", run.id))),
            _ => Ok(()),
        }
    }

    /// Records what the process that `began` on a run has spent so far, and that it is alive.
    pub(crate) fn report_sitting(run: i64, began: i64, totals: &Totals) -> Result<[Statement; 2]> {
        let upsert =
            "INSERT INTO sittings VALUES ($1, $2, $3) ON CONFLICT (run, began) DO UPDATE SET totals = excluded.totals";
        Ok([
            statement!(upsert, run, began, to_json(totals)?),
            statement!(
                "UPDATE runs SET touched = $2 WHERE number = $1 AND status IN ('planned', 'queued', 'running')",
                run,
                stamp()
            ),
        ])
    }

    /// The run with this id. `latest` names the newest.
    pub async fn run(&self, id: &str) -> Result<Run> {
        if id == "latest" {
            let newest = self.runs(&RunFilter::default(), 1).await?.pop();
            return newest
                .ok_or_else(|| Error::not_found("this store holds no runs").help("start with `assize judge FILE`"));
        }
        match self.fetch(statement!(format!("{COLUMNS} WHERE id = $1"), id)).await?.pop() {
            Some(columns) => self.with_totals(decode(columns)?).await,
            None => {
                Err(Error::not_found(format!("there is no run `{id}` in this store")).help("`assize runs` lists them"))
            }
        }
    }

    /// As [`Store::run`], for a command that can use only runs of `kinds`: `latest` names the newest of those.
    pub async fn run_of(&self, kinds: &[Kind], id: &str) -> Result<Run> {
        let mut filter = RunFilter::default();
        while id == "latest"
            && let Some(run) = self.runs(&filter, 1).await?.pop()
        {
            if kinds.contains(&run.kind) {
                return Ok(run);
            }
            filter.before = Some(run.number);
        }
        self.run(id).await
    }

    /// Up to `limit` runs, newest first.
    pub async fn runs(&self, filter: &RunFilter, limit: usize) -> Result<Vec<Run>> {
        let sql = format!("{COLUMNS} WHERE number < $1 AND status <> 'planned' ORDER BY number DESC LIMIT 50");
        let (mut runs, mut before) = (Vec::new(), filter.before.unwrap_or(i64::MAX));
        loop {
            let page: Vec<Columns> = self.fetch(statement!(sql.as_str(), before)).await?;
            let Some(last) = page.last() else { return Ok(runs) };
            before = last.0;
            for columns in page {
                let run = decode(columns)?;
                if runs.len() == limit {
                    return Ok(runs);
                } else if filter.admits(&run.spec) {
                    runs.push(self.with_totals(run).await?);
                }
            }
        }
    }

    /// How many runs have each status.
    pub async fn census(&self) -> Result<Vec<(String, i64)>> {
        let sql = "SELECT CASE WHEN status = 'running' AND touched < $1 THEN 'interrupted' ELSE status END, count(*) \
                   FROM runs WHERE status <> 'planned' GROUP BY 1 ORDER BY 1";
        self.fetch(statement!(sql, stamp() - SILENCE)).await
    }

    pub(crate) async fn with_totals(&self, mut run: Run) -> Result<Run> {
        run.totals = Totals::default();
        let sittings = statement!("SELECT totals FROM sittings WHERE run = $1 ORDER BY began", run.number);
        for (totals,) in self.fetch::<(String,)>(sittings).await? {
            run.totals += serde_json::from_str(&totals).map_err(damaged)?;
        }
        Ok(run)
    }

    /// Removes a run, with the cases and replies that no other run uses. People's labels stay.
    pub async fn delete_run(&self, run: &Run) -> Result<()> {
        // One that was never started has left no entry either.
        let entry = (run.status != RunStatus::Planned).then(|| run_entry(Action::Deleted, run));
        self.delete_with(run, entry.transpose()?).await
    }

    /// Removes the runs that were last worked on before `time`, and gives their ids.
    pub(crate) async fn delete_runs_before(&self, time: DateTime<Utc>) -> Result<Vec<String>> {
        let old = statement!(format!("{COLUMNS} WHERE touched < $1"), time.timestamp_micros());
        let mut ids = Vec::new();
        for columns in self.fetch(old).await? {
            let run = decode(columns)?;
            let entry = super::activity::entry(Action::Deleted, &run.id, "at the end of its retention")?;
            self.delete_with(&run, Some(entry)).await?;
            ids.push(run.id);
        }
        Ok(ids)
    }

    async fn delete_with(&self, run: &Run, entry: Option<Statement>) -> Result<()> {
        let kept = self.keep_sample(run).await?;
        self.delete_number(run.number, kept.into_iter().chain(entry).collect()).await
    }

    /// The statements in `first` run in the same transaction, while the run still exists.
    async fn delete_number(&self, number: i64, first: Vec<Statement>) -> Result<()> {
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
        self.write(first.into_iter().chain(deletes).collect()).await.map(drop)
    }
}

fn decode((number, id, kind, status, cause, started, touched, spec, summary): Columns) -> Result<Run> {
    let status = match from_word(status)? {
        RunStatus::Running if stamp() - touched > SILENCE => RunStatus::Interrupted,
        status => status,
    };
    Ok(Run {
        id,
        number,
        kind: from_word(kind)?,
        status,
        cause,
        started: time(started),
        updated: time(touched),
        spec: serde_json::from_str(&spec).map_err(damaged)?,
        totals: Totals::default(),
        summary: summary.map(|summary| serde_json::from_str(&summary)).transpose().map_err(damaged)?,
    })
}

pub(super) fn time(micros: i64) -> DateTime<Utc> {
    DateTime::from_timestamp_micros(micros).unwrap_or_default()
}

/// A plain enum as the word that serde gives it.
pub(super) fn word(value: impl Serialize) -> Result<String> {
    serde_json::to_value(value).and_then(serde_json::from_value).map_err(failed)
}

pub(super) fn from_word<T: DeserializeOwned>(word: String) -> Result<T> {
    serde_json::from_value(word.into()).map_err(damaged)
}
