//! Moving runs, labels and rubrics between stores. An export is itself a SQLite store, so migrations keep it readable.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use assize_core::{Error, Result};
use futures::TryStreamExt;
use serde::Serialize;
use sqlx::{AnyConnection, Executor, Row, any::AnyRow};

use crate::{
    DATABASE, Run, Statement, Store,
    activity::Action,
    damaged, failed,
    runs::OF_A_RUN,
    sql::{Param, statement},
};

/// The tables whose rows belong to no one run, each with the rows that go along. `RUNS` stands for the runs' numbers.
const SHARED: [(&str, &str); 8] = [
    ("chunks", "hash IN (SELECT hash FROM run_chunks WHERE run IN (RUNS))"),
    ("replies", "(key, stamp) IN (SELECT key, stamp FROM uses WHERE run IN (RUNS))"),
    ("labels", "TRUE"),
    ("draws", "TRUE"),
    ("kept_samples", "TRUE"),
    ("tuned", "TRUE"),
    ("rewordings", "TRUE"),
    ("rubrics", "TRUE"),
];

/// What was copied. Whatever the other store already had under the same id or name is kept as it is.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Copied {
    pub runs: u64,
    pub labels: u64,
    pub rubrics: u64,
    /// Entries of the activity record.
    pub entries: u64,
    /// The runs, labels and rubrics that were already there.
    pub kept: u64,
}

impl Store {
    /// Writes every label and saved rubric, with `runs` or else all runs, to the new file `path`.
    pub async fn export(&self, path: &Path, runs: &[Run]) -> Result<Copied> {
        let unwritten = |error: std::io::Error| Error::invalid(format!("cannot write {}: {error}", path.display()));
        if path.exists() {
            return Err(
                Error::invalid(format!("{} already exists", path.display())).help("an export never replaces a file")
            );
        }
        let folder = tempfile::tempdir_in(path.parent().unwrap_or(path)).map_err(unwritten)?;
        let target = Self::open_folder(folder.path()).await?;
        let copied = copy(self, &target, runs).await;
        target.close().await;
        let (copied, file) = (copied?, path.display().to_string());
        // Recorded first, so that no export goes unrecorded.
        if runs.is_empty() {
            self.record(Action::Exported, &file, "the whole store").await?;
        }
        for run in runs {
            self.record(Action::Exported, &run.id, &file).await?;
        }
        std::fs::rename(folder.path().join(DATABASE), path).map(|()| copied).map_err(unwritten)
    }

    /// Adds what the export at `path` holds, all of it or none.
    pub async fn import(&self, path: &Path) -> Result<Copied> {
        let refused = |cause: String| Error::invalid(format!("cannot import {}: {cause}", path.display()));
        // Opening may migrate it, so a copy is opened.
        let folder = tempfile::tempdir().map_err(failed)?;
        let mut file = std::fs::File::open(path).map_err(|error| refused(error.to_string()))?;
        let copying =
            std::fs::File::create(folder.path().join(DATABASE)).and_then(|mut to| std::io::copy(&mut file, &mut to));
        copying.map_err(|error| refused(error.to_string()))?;
        let source = Self::open_folder(folder.path())
            .await
            .map_err(|error| Error { help: error.help, ..refused(error.message) })?;
        let copied = copy(&source, self, &[]).await;
        source.close().await;
        match copied? {
            nothing if nothing == Copied::default() => Err(refused("it holds no runs, labels or rubrics".to_owned())),
            copied => {
                let detail = format!("runs: {}, labels: {}, rubrics: {}", copied.runs, copied.labels, copied.rubrics);
                self.record(Action::Imported, &path.display().to_string(), &detail).await.map(|()| copied)
            }
        }
    }
}

async fn copy(from: &Store, to: &Store, only: &[Run]) -> Result<Copied> {
    // Names and types come from a new store, so that nothing in an imported file becomes SQL.
    let folder = tempfile::tempdir().map_err(failed)?;
    let schema = Store::open_folder(folder.path()).await?;
    let held: HashSet<(String,)> = to.fetch(statement!("SELECT id FROM runs")).await?.into_iter().collect();
    let drawn = to.fetch::<(Vec<u8>,)>(statement!("SELECT DISTINCT population FROM draws")).await?;
    let (mut reading, mut writing) = (from.pool.begin().await.map_err(failed)?, to.pool.begin().await.map_err(failed)?);
    if from.is_shared() {
        reading.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ").await.map_err(failed)?;
    }
    let (mut copied, mut numbers) = (Copied::default(), HashMap::new());
    for row in reading
        .fetch_all("SELECT number, id FROM runs WHERE status <> 'planned' ORDER BY number")
        .await
        .map_err(failed)?
    {
        let (number, id): (i64, String) = sqlx::FromRow::from_row(&row).map_err(damaged)?;
        if !only.is_empty() && only.iter().all(|run| run.number != number) {
            continue;
        } else if held.contains(&(id,)) {
            copied.kept += 1;
        } else {
            let next = writing.fetch_one(crate::runs::NEXT_NUMBER).await.map_err(failed)?;
            numbers.insert(number, next.try_get(0).map_err(damaged)?);
        }
    }
    let runs = numbers.keys().fold("0".to_owned(), |list, number: &i64| format!("{list},{number}"));
    let of_runs =
        [("runs", "number IN (RUNS)")].into_iter().chain(OF_A_RUN.iter().map(|table| (*table, "run IN (RUNS)")));
    let mut table = Table {
        to,
        reading: &mut reading,
        writing: &mut writing,
        numbers,
        drawn: drawn.into_iter().map(|(key,)| key).collect(),
    };
    let activity = if only.is_empty() { "TRUE" } else { "subject IN (SELECT id FROM runs WHERE number IN (RUNS))" };
    for (name, filter) in of_runs.chain(SHARED).chain([("activity", activity)]) {
        let columns = schema.fetch(statement!("SELECT name, type FROM pragma_table_info($1)", name)).await?;
        let (read, added) = table.copy(name, &columns, &filter.replace("RUNS", &runs)).await?;
        if name == "activity" {
            copied.entries = added;
        }
        match name {
            "runs" => copied.runs = added,
            "labels" => copied.labels = added,
            "rubrics" => copied.rubrics = added,
            _ => continue,
        }
        copied.kept += read - added;
    }
    schema.close().await;
    // No worker of the other store has been handed these.
    let orphaned =
        "UPDATE runs SET status = 'interrupted' WHERE status = 'queued' AND number NOT IN (SELECT run FROM dispatches)";
    writing.execute(orphaned).await.map_err(failed)?;
    writing.commit().await.map(|()| copied).map_err(failed)
}

struct Table<'a> {
    to: &'a Store,
    reading: &'a mut AnyConnection,
    writing: &'a mut AnyConnection,
    /// Each run's number in the one store and in the other.
    numbers: HashMap<i64, i64>,
    /// The populations that the other store has a sample of. Two samples mixed would not be random.
    drawn: HashSet<Vec<u8>>,
}

impl Table<'_> {
    /// Gives the number of rows that were read, and that were added.
    async fn copy(&mut self, name: &str, columns: &[(String, String)], filter: &str) -> Result<(u64, u64)> {
        let names = columns.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
        let select = statement!(format!("SELECT {names} FROM {name} WHERE {filter}"));
        let (mut pages, mut counts) = (self.reading.fetch(select.query(self.to)).try_chunks(32), (0, 0));
        while let Some(page) = pages.try_next().await.map_err(|error| failed(error.1))? {
            let is_drawn =
                |row: &&AnyRow| row.try_get::<Vec<u8>, _>("population").is_ok_and(|key| self.drawn.contains(&key));
            let rows = page
                .iter()
                .filter(|row| name != "draws" || !is_drawn(row))
                .map(|row| params(row, columns, &self.numbers));
            let rows = rows.collect::<sqlx::Result<Vec<_>>>().map_err(damaged)?;
            counts.0 += rows.len() as u64;
            for insert in Statement::insert(&format!("INSERT INTO {name} ({names})"), rows, "ON CONFLICT DO NOTHING") {
                counts.1 += self.writing.execute(insert.query(self.to)).await.map_err(failed)?.rows_affected();
            }
        }
        Ok(counts)
    }
}

fn params(row: &AnyRow, columns: &[(String, String)], numbers: &HashMap<i64, i64>) -> sqlx::Result<Vec<Param>> {
    let param = |(index, (name, kind)): (usize, &(String, String))| match (name.as_str(), kind.as_str()) {
        ("run" | "number", _) => row.try_get(index).map(|old: i64| Param::Integer(numbers.get(&old).copied())),
        ("copied", _) => Ok(true.into()),
        (_, "BIGINT") => row.try_get(index).map(Param::Integer),
        (_, "TEXT") => row.try_get(index).map(Param::Text),
        (_, "BYTEA") => row.try_get(index).map(Param::Bytes),
        _ => row.try_get(index).map(Param::Real),
    };
    columns.iter().enumerate().map(param).collect()
}
