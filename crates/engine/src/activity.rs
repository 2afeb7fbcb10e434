//! The record of who did what. The store adds to it as it acts, so no front can forget to.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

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
