//! The store: runs, cases, raw replies, outcomes and labels, in SQL that SQLite and PostgreSQL both run.

pub mod access;
pub mod activity;
mod batches;
mod browse;
mod cases;
mod deletion;
mod dispatches;
mod index;
mod labels;
mod library;
mod outcomes;
mod redaction;
mod replies;
mod run;
mod runs;
mod sql;
mod transfer;

pub use batches::Batch;
pub use browse::{CaseFilter, Found, MAX_MATCHES, Order};
pub use cases::{Chunk, Chunker};
pub use deletion::Deletions;
pub use index::{Ending, Index, Indexed};
pub use labels::{Draw, Label, Review};
pub use outcomes::{Call, Line, Record, Row};
pub use redaction::Redaction;
pub use replies::{Exchange, Stored};
pub use run::{Forecast, History, Kind, REPORT_VERSION, Run, RunJudge, RunStatus, Spec, Totals};
pub use runs::{NewRun, RunFilter};
pub use sql::Statement;
pub use transfer::Copied;

use std::{
    fmt::Display,
    fs,
    io::{self, Write},
    path::Path,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicI64, Ordering},
    },
};

use assize_core::{Error, Result};
use sqlx::{
    AnyPool, AssertSqlSafe, Executor, PgPool, SqlSafeStr,
    any::AnyPoolOptions,
    migrate::{MigrateError, Migration, MigrationType, Migrator},
    postgres::PgPoolOptions,
};

/// The store's format version is the number of these that it has had. A released one is never edited.
const MIGRATIONS: [(&str, &str); 4] = [
    ("store", include_str!("../migrations/1_store.sql")),
    ("kept samples", include_str!("../migrations/2_kept_samples.sql")),
    ("phrases", include_str!("../migrations/3_phrases.sql")),
    ("conversations", include_str!("../migrations/4_conversations.sql")),
];

const DATABASE: &str = "assize.db";

/// With a write-ahead log, a killed process loses no commit, and readers never wait for the writer.
/// Turning the log on changes only a new, empty file, which is not worth waiting for the disk.
/// `secure_delete` overwrites what a user deletes.
const SQLITE_SETTINGS: &str = "PRAGMA busy_timeout = 60000; PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; \
    PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 4000; PRAGMA secure_delete = ON";

/// A handle on a store. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Store {
    pool: AnyPool,
    /// On PostgreSQL, the connections of the queue. They are opened only when it is used.
    queue: Option<PgPool>,
    /// Where set, the cases, rows and reviews that are read through this handle come redacted.
    redaction: Option<Arc<Redaction>>,
}

impl Store {
    /// Opens the store in a folder or at a `postgres://` URL, creating or migrating it as needed.
    pub async fn open(location: &str) -> Result<Self> {
        sqlx::any::install_default_drivers();
        match location.split_once("://") {
            None => Self::open_folder(Path::new(location)).await.map_err(|error| error.at(location)),
            Some(("postgres" | "postgresql", _)) => {
                // The pool waits a fifth of its time-out between tries, which is how late it can be to see the database return.
                let pool = AnyPoolOptions::new().max_connections(8).acquire_timeout(std::time::Duration::from_secs(10));
                let pool = pool.connect(location).await.map_err(failed)?;
                let queue = Some(PgPoolOptions::new().max_connections(2).connect_lazy(location).map_err(failed)?);
                Self { pool, queue, redaction: None }.migrated(str::to_owned).await
            }
            Some((scheme, _)) => {
                Err(Error::invalid(format!("a store is a folder or a postgres:// URL, not {scheme}://")))
            }
        }
    }

    /// Whether there is a store at `location` already.
    pub fn exists(location: &str) -> bool {
        location.contains("://") || Path::new(location).join(DATABASE).exists()
    }

    async fn open_folder(folder: &Path) -> Result<Self> {
        // SQLite does not wait for others while it turns its log on, so two first commands take turns.
        let (_turn, file) =
            prepare_folder(folder).map_err(|error| Error::invalid(format!("cannot use this store: {error}")))?;
        let path =
            percent_encoding::percent_encode(file.as_os_str().as_encoded_bytes(), percent_encoding::NON_ALPHANUMERIC);
        // The pool would try a damaged file again until its time-out, so the first connection's fault is taken from it.
        let first = Arc::new(OnceLock::new());
        let noted = first.clone();
        let pool = AnyPoolOptions::new()
            .max_connections(4)
            .test_before_acquire(false)
            .acquire_timeout(std::time::Duration::from_secs(120))
            .after_connect(move |connection, _| {
                let noted = noted.clone();
                Box::pin(async move {
                    let set_up = connection.execute(SQLITE_SETTINGS).await.map(drop);
                    noted.set(set_up.as_ref().err().map(failed)).or(set_up)
                })
            })
            .connect(&format!("sqlite:{path}"))
            .await
            .map_err(failed)?;
        if let Some(Some(fault)) = first.get() {
            return Err(fault.clone());
        }
        Self { pool, queue: None, redaction: None }
            .migrated(|sql| sql.replace("/* sqlite: WITHOUT ROWID */", "WITHOUT ROWID"))
            .await
    }

    async fn migrated(self, dialect: impl Fn(&str) -> String) -> Result<Self> {
        let migration = |(version, (name, sql)): (i64, (&'static str, &str))| {
            let sql = AssertSqlSafe(dialect(sql).replace("\r\n", "\n")).into_sql_str();
            Migration::new(version, name.into(), MigrationType::Simple, sql, false)
        };
        let migrator = Migrator::with_migrations((1..).zip(MIGRATIONS).map(migration).collect());
        match migrator.run(&self.pool).await {
            Ok(()) => Ok(self),
            Err(MigrateError::VersionMissing(version)) => Err(Error::invalid(format!(
                "the store has format version {version}, and this assize knows only up to {}",
                MIGRATIONS.len()
            ))
            .help("upgrade assize")),
            Err(error) => Err(failed(error)),
        }
    }

    pub fn redacted(&self, redaction: Arc<Redaction>) -> Self {
        Self { redaction: Some(redaction), ..self.clone() }
    }

    /// This store and `run` with no redaction. Labels are found by a case's real text.
    pub async fn original(&self, run: &Run) -> Result<(Self, Run)> {
        let store = Self { redaction: None, ..self.clone() };
        let run = if self.redaction.is_some() { store.run(&run.id).await? } else { run.clone() };
        Ok((store, run))
    }

    /// Whether other machines can use this store too.
    pub fn is_shared(&self) -> bool {
        self.queue.is_some()
    }

    /// Fails unless the database answers.
    pub async fn ping(&self) -> Result<()> {
        self.pool.execute("SELECT value FROM counters").await.map(drop).map_err(failed)
    }

    pub fn queue_pool(&self) -> Option<&PgPool> {
        self.queue.as_ref()
    }

    /// Closes every connection. For SQLite that folds the log into the one database file.
    pub async fn close(&self) {
        self.pool.close().await;
    }
}

/// Makes a folder that only its owner can read and that git ignores. Gives a lock on it, and the database's path.
fn prepare_folder(folder: &Path) -> io::Result<(fs::File, std::path::PathBuf)> {
    let (mut builder, mut private) = (fs::DirBuilder::new(), fs::File::options());
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut private, 0o600);
    }
    builder.recursive(true).create(folder)?;
    // A folder that holds other things is the user's own, and git must go on seeing them.
    let ours = fs::read_dir(folder)?.next().is_none();
    let turn = private.append(true).create(true).open(folder.join("assize.lock"))?;
    turn.lock()?;
    if let Ok(mut ignore) = fs::File::create_new(folder.join(".gitignore")) {
        ignore.write_all(if ours { b"*\n" } else { b"assize.db*\nassize.lock\n" })?;
    }
    let file = folder.join(DATABASE);
    // Closing any handle on a file drops the process's locks on it, so an existing database is never opened here.
    if !file.exists() {
        private.open(&file)?;
    }
    Ok((turn, std::path::absolute(file)?))
}

/// The time in microseconds, never the same twice in one process.
pub fn stamp() -> i64 {
    static LAST: AtomicI64 = AtomicI64::new(0);
    let now = chrono::Utc::now().timestamp_micros();
    let last = LAST.update(Ordering::Relaxed, Ordering::Relaxed, |last| now.max(last + 1));
    now.max(last + 1)
}

pub fn failed(error: impl Display) -> Error {
    Error::unavailable(format!("the store failed: {error}"))
}

pub fn damaged(error: impl Display) -> Error {
    Error::unavailable(format!("the store holds a record that cannot be read: {error}"))
}

fn to_json(value: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(failed)
}

fn compress(lines: &[u8]) -> Result<Vec<u8>> {
    zstd::bulk::compress(lines, 1).map_err(failed)
}

fn decompress(body: &[u8]) -> Result<String> {
    String::from_utf8(zstd::decode_all(body).map_err(damaged)?).map_err(damaged)
}
