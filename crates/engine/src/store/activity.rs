//! The activity record in the store. Nothing here or elsewhere changes or removes an entry.

use super::{
    Statement, Store,
    runs::{from_word, time, word},
    sql::statement,
    stamp,
};
use crate::{
    Result, Run, RunStatus,
    activity::{Action, Actor, Entry, Filter},
};

/// An entry by the current actor, to write in one transaction with what it records.
pub(super) fn entry(action: Action, subject: &str, detail: &str) -> Result<Statement> {
    let Actor { who, via } = Actor::current();
    let insert = "INSERT INTO activity VALUES ($1, $2, $3, $4, $5, $6, 0) ON CONFLICT DO NOTHING";
    Ok(statement!(insert, stamp(), who, word(via)?, word(action)?, subject, detail))
}

/// An entry that says what the run was, since it outlives the run.
pub(super) fn run_entry(action: Action, run: &Run) -> Result<Statement> {
    let judges: Vec<_> = run.spec.judges.iter().map(|seat| seat.name.as_str()).collect();
    let about = format!("{} {}", run.kind.name(), run.spec.input.name);
    entry(action, &run.id, &format!("{}, with {}", about.trim_end(), judges.join(" and ")))
}

/// The entry for setting `run` going, from the status that it has now.
pub(super) fn start_entry(run: &Run) -> Result<Statement> {
    run_entry(if run.status == RunStatus::Planned { Action::Ran } else { Action::Resumed }, run)
}

impl Store {
    /// Records something that the store cannot see for itself, such as a report being handed out.
    pub async fn record(&self, action: Action, subject: &str, detail: &str) -> Result<()> {
        self.write(vec![entry(action, subject, detail)?]).await.map(drop)
    }

    pub(crate) async fn record_start(&self, run: &Run) -> Result<()> {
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
