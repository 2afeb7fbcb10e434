//! The record of who did what. The store adds to it as it acts, so no front can forget to. No entry is ever changed or
//! removed.

use assize_core::Result;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::{
    Run, RunStatus, Statement, Store,
    runs::{from_word, time, word},
    sql::statement,
    stamp,
};

tokio::task_local! {
    static ACTOR: Actor;
}

/// Whom the store acts for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Actor {
    pub who: String,
    pub via: Via,
}

/// How an actor's name is known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Via {
    /// An identity provider vouched for it.
    SignIn,
    /// It is the name of the token that a server was shown.
    Token,
    /// A server that asks for no sign-in.
    Web,
    /// It is the user of a process that has the store open: the command line, or a library.
    Local,
    /// A server or a worker acted by itself.
    System,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Ran,
    Resumed,
    Cancelled,
    Labelled,
    Confirmed,
    Overrode,
    Exported,
    Imported,
    Deleted,
    SavedRubric,
    DeletedRubric,
    SignedIn,
    CreatedToken,
    Revoked,
}

/// One line of the record. It may name a file or a case's id, and never holds a case's text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Entry {
    pub time: DateTime<Utc>,
    #[serde(flatten)]
    pub actor: Actor,
    pub action: Action,
    /// A run's id, or the name of a rubric, a token, a person or an export.
    pub subject: String,
    pub detail: String,
    /// Whether it came from another store, which this one cannot vouch for.
    pub imported: bool,
}

/// Which entries to list.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct Filter {
    pub who: Option<String>,
    pub subject: Option<String>,
    /// Only those older than this time, in microseconds since 1970.
    pub before: Option<i64>,
}

impl Actor {
    pub fn new(who: impl Into<String>, via: Via) -> Self {
        Self { who: who.into(), via }
    }

    /// Runs `work`, and records what it does under this actor. A task that it spawns is not covered.
    pub fn does<F: Future>(self, work: F) -> impl Future<Output = F::Output> {
        ACTOR.scope(self, work)
    }

    /// The actor of the work in hand, or else the user of this process.
    pub(crate) fn current() -> Self {
        ACTOR.try_with(Self::clone).unwrap_or_else(|_| {
            let user = ["USER", "USERNAME", "LOGNAME"].into_iter().find_map(|name| std::env::var(name).ok());
            Self::new(user.unwrap_or_else(|| "unknown".to_owned()), Via::Local)
        })
    }
}

/// An entry by the current actor, to write in one transaction with what it records.
pub(crate) fn entry(action: Action, subject: &str, detail: &str) -> Result<Statement> {
    let Actor { who, via } = Actor::current();
    let insert = "INSERT INTO activity VALUES ($1, $2, $3, $4, $5, $6, 0) ON CONFLICT DO NOTHING";
    Ok(statement!(insert, stamp(), who, word(via)?, word(action)?, subject, detail))
}

/// An entry that says what the run was, since it outlives the run.
pub(crate) fn run_entry(action: Action, run: &Run) -> Result<Statement> {
    let judges: Vec<_> = run.spec.judges.iter().map(|judge| judge.name.as_str()).collect();
    let about = format!("{} {}", run.kind.name(), run.spec.input.name);
    entry(action, &run.id, &format!("{}, with {}", about.trim_end(), judges.join(" and ")))
}

/// The entry for setting `run` going, from the status that it has now.
pub(crate) fn start_entry(run: &Run) -> Result<Statement> {
    run_entry(if run.status == RunStatus::Planned { Action::Ran } else { Action::Resumed }, run)
}

impl Store {
    /// Records something that the store cannot see for itself, such as a report being handed out.
    pub async fn record(&self, action: Action, subject: &str, detail: &str) -> Result<()> {
        self.write(vec![entry(action, subject, detail)?]).await.map(drop)
    }

    pub async fn record_start(&self, run: &Run) -> Result<()> {
        self.write(vec![start_entry(run)?]).await.map(drop)
    }

    /// Up to `limit` entries, newest first, and the `before` of the next page if there is one.
    pub async fn activity(&self, filter: &Filter, limit: u32) -> Result<(Vec<Entry>, Option<i64>)> {
        let select = "SELECT done, who, via, action, subject, detail, copied FROM activity WHERE done < $1";
        let mut select = statement!(select, filter.before.unwrap_or(i64::MAX));
        for (column, value) in [("who", &filter.who), ("subject", &filter.subject)] {
            if let Some(value) = value.as_deref().map(str::trim).filter(|value| !value.is_empty()) {
                select.params.push(value.into());
                select.sql += &format!(" AND {column} = ${}", select.params.len());
            }
        }
        select.sql += &format!(" ORDER BY done DESC LIMIT {}", u64::from(limit) + 1);
        let mut rows = self.fetch::<(i64, String, String, String, String, String, i64)>(select).await?;
        let more = rows.len() > limit as usize;
        rows.truncate(limit as usize);
        let before = rows.last().filter(|_| more).map(|last| last.0);
        let mut entries = Vec::new();
        for (done, who, via, action, subject, detail, copied) in rows {
            let (actor, action) = (Actor { who, via: from_word(via)? }, from_word(action)?);
            entries.push(Entry { time: time(done), actor, action, subject, detail, imported: copied != 0 });
        }
        Ok((entries, before))
    }
}
