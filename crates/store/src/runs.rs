//! Runs in the store: creating, finding, listing and deleting them.

use assize_core::{Error, Result};
use chrono::{DateTime, Utc};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{Kind, Run, RunStatus, Spec, Statement, Store, Totals, damaged, failed, sql::statement, stamp, to_json};

/// A live run is touched every few seconds. One that is not, for this many microseconds, has lost its process.
const SILENCE: i64 = 15_000_000;

/// The tables that record a run, by its number in their column `run`. They are exported and deleted with it.
pub(crate) const OF_A_RUN: &[&str] =
    &["uses", "run_chunks", "verdicts", "blocks", "sittings", "reviews", "sampled_runs"];

pub(crate) const NEXT_NUMBER: &str = "UPDATE counters SET value = value + 1 WHERE name = 'runs' RETURNING value";

pub(crate) const COLUMNS: &str = "SELECT number, id, kind, status, cause, started, touched, spec, summary FROM runs";
type Columns = (i64, String, String, String, Option<String>, i64, i64, String, Option<String>);

/// A run that has no spec yet, and so cannot be read.
#[derive(Debug)]
pub struct NewRun {
    id: String,
    pub number: i64,
    kind: Kind,
    started: DateTime<Utc>,
}

impl NewRun {
    /// The planned run. It is whole in the store once it is [saved](Store::save_run).
    pub fn with(self, spec: Spec) -> Run {
        let Self { id, number, kind, started } = self;
        let (status, totals) = (RunStatus::Planned, Totals::default());
        Run { id, number, kind, status, cause: None, started, updated: started, spec, totals, summary: None }
    }
}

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
            && self.meta.iter().all(|pair| spec.options.meta.contains(pair))
    }
}

impl Store {
    /// Gives a new run its number and its id, so that its cases can be stored before its spec is known.
    pub async fn begin_run(&self, kind: Kind) -> Result<NewRun> {
        self.delete_abandoned_plans().await?;
        let (number,): (i64,) =
            self.fetch(statement!(NEXT_NUMBER)).await?.pop().ok_or_else(|| damaged("the run counter is missing"))?;
        let insert = "INSERT INTO runs (number, id, kind, status, started, touched, spec) \
                      VALUES ($1, $2, $3, 'planned', $4, $4, '') ON CONFLICT (id) DO NOTHING";
        // The random part keeps the ids of different stores apart too, since a run can be imported.
        loop {
            let now = stamp();
            let id = format!("{}-{:08x}", time(now).format("%Y%m%d-%H%M%S"), rand::random::<u32>());
            if self.write(vec![statement!(insert, number, id.as_str(), word(kind)?, now)]).await? > 0 {
                return Ok(NewRun { id, number, kind, started: time(now) });
            }
        }
    }

    /// Records what the process that `began` on a run has spent so far, and that it is alive.
    pub fn report_spending(run: i64, began: i64, totals: &Totals) -> Result<[Statement; 2]> {
        let upsert =
            "INSERT INTO sittings VALUES ($1, $2, $3) ON CONFLICT (run, began) DO UPDATE SET totals = excluded.totals";
        let touch = "UPDATE runs SET touched = $2 WHERE number = $1 AND status IN ('planned', 'queued', 'running', 'cancelling')";
        let mut json = serde_json::json!(totals);
        json["abandoned"] = totals.abandoned.into();
        Ok([statement!(upsert, run, began, to_json(&json)?), statement!(touch, run, stamp())])
    }

    /// Asks the process that is judging a run to stop. The run reads as running until it has.
    pub async fn ask_to_cancel(&self, run: &Run) -> Result<()> {
        let ask =
            statement!("UPDATE runs SET status = 'cancelling' WHERE number = $1 AND status = 'running'", run.number);
        self.write(vec![ask]).await.map(drop)
    }

    /// Writes the run's status, cause, spec and summary.
    pub async fn save_run(&self, run: &Run) -> Result<()> {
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

    /// The run with this id. `latest` names the newest.
    pub async fn run(&self, id: &str) -> Result<Run> {
        if id == "latest" {
            let newest = self.runs(&RunFilter::default(), 1).await?.pop();
            return newest
                .ok_or_else(|| Error::not_found("this store holds no runs").help("start with `assize judge FILE`"));
        }
        match self.fetch(statement!(format!("{COLUMNS} WHERE id = $1 AND spec <> ''"), id)).await?.pop() {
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
        let sql = "SELECT CASE WHEN status NOT IN ('running', 'cancelling') THEN status \
                   WHEN touched < $1 THEN 'interrupted' ELSE 'running' END, count(*) \
                   FROM runs WHERE status <> 'planned' GROUP BY 1 ORDER BY 1";
        self.fetch(statement!(sql, stamp() - SILENCE)).await
    }

    pub async fn with_totals(&self, mut run: Run) -> Result<Run> {
        run.totals = Totals::default();
        let sittings = statement!("SELECT totals FROM sittings WHERE run = $1 ORDER BY began", run.number);
        for (totals,) in self.fetch::<(String,)>(sittings).await? {
            run.totals += serde_json::from_str(&totals).map_err(damaged)?;
        }
        Ok(run)
    }
}

pub(crate) fn decode((number, id, kind, status, cause, started, touched, spec, summary): Columns) -> Result<Run> {
    let status = match if status == "cancelling" { RunStatus::Running } else { from_word(status)? } {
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

pub(crate) fn time(micros: i64) -> DateTime<Utc> {
    DateTime::from_timestamp_micros(micros).unwrap_or_default()
}

/// A plain enum as the word that serde gives it.
pub(crate) fn word(value: impl Serialize) -> Result<String> {
    serde_json::to_value(value).and_then(serde_json::from_value).map_err(failed)
}

pub(crate) fn from_word<T: DeserializeOwned>(word: String) -> Result<T> {
    serde_json::from_value(word.into()).map_err(damaged)
}

impl Run {
    /// A run that is only thought about, as for an estimate.
    pub fn unstored(kind: Kind, spec: Spec) -> Self {
        NewRun { id: String::new(), number: 0, kind, started: Utc::now() }.with(spec)
    }
}
