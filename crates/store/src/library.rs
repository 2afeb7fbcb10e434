//! What a server keeps between requests: saved rubrics, runs being set up, and the runs that it must finish.

use assize_core::{Error, Result, Rubric, builtin};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Run, RunStatus, Store,
    activity::{Action, start_entry},
    damaged,
    sql::statement,
    stamp, to_json,
};

/// A setup that nobody has touched for this many microseconds is removed, with its file.
const SETUP_LIFE: i64 = 7 * 24 * 3600 * 1_000_000;
const MAX_NAME: usize = 80;

impl Store {
    /// The saved rubrics, by name.
    pub async fn rubrics(&self) -> Result<Vec<Rubric>> {
        let rows = self.fetch::<(String,)>(statement!("SELECT body FROM rubrics ORDER BY name")).await?;
        rows.iter().map(|(body,)| serde_json::from_str(body).map_err(damaged)).collect()
    }

    /// Saves a checked rubric under its name. One of that name is replaced only with `replace`.
    pub async fn save_rubric(&self, rubric: &Rubric, replace: bool) -> Result<()> {
        let name = rubric.name.as_str();
        let plain = name.starts_with(char::is_alphanumeric)
            && !name.ends_with(' ')
            && name.chars().all(|c| c.is_alphanumeric() || " _-.,&'()".contains(c));
        if !plain || name.chars().count() > MAX_NAME {
            return Err(Error::invalid(format!("`{name}` cannot be the name of a saved rubric"))
                .help(format!("use up to {MAX_NAME} letters, digits, spaces and dashes")));
        }
        if builtin::names().any(|known| known == name) {
            return Err(
                Error::invalid(format!("`{name}` is the name of a built-in rubric")).help("choose another name")
            );
        }
        let conflict = if replace { "UPDATE SET body = excluded.body, saved = excluded.saved" } else { "NOTHING" };
        let sql = format!("INSERT INTO rubrics VALUES ($1, $2, $3) ON CONFLICT (name) DO {conflict}");
        match self.write(vec![statement!(sql, name, to_json(rubric)?, stamp())]).await? {
            0 => Err(Error::invalid(format!("a rubric is already saved as `{name}`")).help("choose another name")),
            _ => self.record(Action::SavedRubric, name, "").await,
        }
    }

    /// Runs that used it keep their own copy.
    pub async fn delete_rubric(&self, name: &str) -> Result<()> {
        match self.write(vec![statement!("DELETE FROM rubrics WHERE name = $1", name)]).await? {
            0 => Err(Error::not_found(format!("there is no saved rubric `{name}`"))),
            _ => self.record(Action::DeletedRubric, name, "").await,
        }
    }

    /// A run that is being set up step by step.
    pub async fn setup<S: DeserializeOwned>(&self, id: &str) -> Result<Option<S>> {
        let found = self.fetch::<(String,)>(statement!("SELECT state FROM setups WHERE id = $1", id)).await?.pop();
        found.map(|(state,)| serde_json::from_str(&state).map_err(damaged)).transpose()
    }

    /// The id of the setup that last became `run`.
    pub async fn setup_of(&self, run: &Run) -> Result<Option<String>> {
        let select = statement!("SELECT id FROM setups WHERE run = $1", run.number);
        Ok(self.fetch::<(String,)>(select).await?.pop().map(|(id,)| id))
    }

    /// Stores the setup with the id of the `run` that it last became, and with `file` its new file.
    pub async fn save_setup(
        &self,
        id: &str,
        setup: &impl Serialize,
        run: Option<String>,
        file: Option<Vec<u8>>,
    ) -> Result<()> {
        let state = "INSERT INTO setups VALUES ($1, $2, (SELECT number FROM runs WHERE runs.id = $3), $4) \
                     ON CONFLICT (id) DO UPDATE SET state = excluded.state, run = excluded.run, touched = excluded.touched";
        let upload = "INSERT INTO uploads VALUES ($1, $2) ON CONFLICT (setup) DO UPDATE SET body = excluded.body";
        let mut statements = vec![statement!(state, id, to_json(setup)?, run, stamp())];
        statements.extend(file.map(|bytes| statement!(upload, id, bytes)));
        self.write(statements).await.map(drop)
    }

    pub async fn upload(&self, setup: &str) -> Result<Vec<u8>> {
        let found =
            self.fetch::<(Vec<u8>,)>(statement!("SELECT body FROM uploads WHERE setup = $1", setup)).await?.pop();
        found.map(|(body,)| body).ok_or_else(|| Error::invalid("no file has been uploaded yet"))
    }

    /// Removes the setups that were left a week ago, and their files.
    pub async fn expire_setups(&self) -> Result<()> {
        let expire = statement!("DELETE FROM setups WHERE touched < $1", stamp() - SETUP_LIFE);
        let files = statement!("DELETE FROM uploads WHERE setup NOT IN (SELECT id FROM setups)");
        self.write(vec![expire, files]).await.map(drop)
    }

    /// Marks the run as running, and as a server's to finish. Refuses one that another process has, or has just taken.
    pub async fn adopt(&self, run: &mut Run) -> Result<()> {
        let claim = statement!(
            "UPDATE runs SET status = 'running', cause = NULL, summary = NULL, touched = $3 \
             WHERE number = $1 AND (touched = $2 OR status = 'planned')",
            run.number,
            run.updated.timestamp_micros(),
            stamp(),
        );
        if run.is_live() || self.write(vec![claim]).await? == 0 {
            return Err(Error::invalid(format!("run {} is already being judged", run.id)));
        }
        let adopt = statement!("INSERT INTO adopted VALUES ($1) ON CONFLICT DO NOTHING", run.number);
        self.write(vec![adopt, start_entry(run)?]).await?;
        run.status = RunStatus::Running;
        Ok(())
    }

    /// Whether a server is to finish the run.
    pub async fn is_adopted(&self, run: &Run) -> Result<bool> {
        Ok(!self.fetch::<(i64,)>(statement!("SELECT run FROM adopted WHERE run = $1", run.number)).await?.is_empty())
    }

    /// No server will take the run up again by itself.
    pub async fn disown(&self, run: &Run) -> Result<()> {
        self.write(vec![statement!("DELETE FROM adopted WHERE run = $1", run.number)]).await.map(drop)
    }

    /// Leaves an adopted run for the next server to take up at once.
    pub async fn hand_on(&self, run: &Run) -> Result<()> {
        let sql = "UPDATE runs SET status = 'interrupted' WHERE number = $1 AND number IN (SELECT run FROM adopted)";
        self.write(vec![statement!(sql, run.number)]).await.map(drop)
    }

    /// The adopted runs that have lost their process.
    pub async fn orphans(&self) -> Result<Vec<Run>> {
        let mut orphans = Vec::new();
        for (id,) in self.fetch::<(String,)>(statement!("SELECT id FROM runs JOIN adopted ON run = number")).await? {
            orphans.extend(Some(self.run(&id).await?).filter(|run| run.status == RunStatus::Interrupted));
        }
        Ok(orphans)
    }
}
