//! Roles, programs' tokens and people's sessions. Only a hash of each secret is kept, so a copy of the store opens no
//! server.

use assize_core::{Error, Result};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::{
    Statement, Store,
    activity::{Action, entry},
    runs::{from_word, time},
    sql::statement,
    stamp,
};

/// Each role may do all that the ones before it may.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Needs no sign-in.
    Anyone,
    /// Reads runs.
    Viewer,
    /// Starts runs, labels and overrides.
    Reviewer,
    /// Deletes, and reads the activity record.
    Admin,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Anyone => "anyone",
            Self::Viewer => "viewer",
            Self::Reviewer => "reviewer",
            Self::Admin => "admin",
        }
    }
}

/// What a program's token or a person's session stands for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Grant {
    pub name: String,
    pub role: Role,
    pub expires: DateTime<Utc>,
}

/// It lets a scanner, or a person, tell what a leaked token is for.
const TOKEN_PREFIX: &str = "assize_";
const MAX_NAME: usize = 40;

/// A secret has 256 random bits, so a fast hash with no salt leaves nothing to guess.
fn hash(secret: &str) -> Vec<u8> {
    blake3::hash(secret.trim().as_bytes()).as_bytes().to_vec()
}

/// A session that a shared `token` began is kept under a hash keyed by it, so no server without it finds it.
fn session_hash(secret: &str, token: Option<&[u8; 32]>) -> Vec<u8> {
    token.map_or_else(|| hash(secret), |token| blake3::keyed_hash(token, secret.trim().as_bytes()).as_bytes().to_vec())
}

fn new_secret() -> String {
    hex::encode(rand::random::<[u8; 32]>())
}

fn insert(table: &str, grant: &Grant, hash: Vec<u8>) -> Statement {
    let sql = format!("INSERT INTO {table} VALUES ($1, $2, $3, $4)");
    statement!(sql, grant.name.as_str(), hash, grant.role.name(), grant.expires.timestamp_micros())
}

impl Store {
    /// Makes a token, and gives its secret, which cannot be had again.
    pub async fn create_token(&self, grant: &Grant) -> Result<String> {
        let name = grant.name.as_str();
        let plain = name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_.".contains(c));
        if !plain || !(1..=MAX_NAME).contains(&name.len()) {
            return Err(Error::invalid(format!("`{name}` cannot be the name of a token"))
                .help(format!("use up to {MAX_NAME} small letters, digits and dashes")));
        }
        if self.tokens().await?.iter().any(|token| token.name == name) {
            return Err(Error::invalid(format!("there is already a token called `{name}`"))
                .help(format!("choose another name, or end that one with `assize token revoke {name}`")));
        }
        let secret = format!("{TOKEN_PREFIX}{}", new_secret());
        let made = entry(Action::CreatedToken, name, grant.role.name())?;
        self.write(vec![insert("tokens", grant, hash(&secret)), made]).await.map(|_| secret)
    }

    /// Every token that has not been revoked, by name.
    pub async fn tokens(&self) -> Result<Vec<Grant>> {
        self.grants(statement!("SELECT name, role, expires FROM tokens ORDER BY name")).await
    }

    /// What a token stands for, unless it is unknown, expired or revoked.
    pub async fn token(&self, secret: &str) -> Result<Option<Grant>> {
        self.grant("tokens", hash(secret)).await
    }

    /// Ends the token called `name`, and every session of the person called `name`.
    pub async fn revoke(&self, name: &str) -> Result<()> {
        let deletes = vec![
            statement!("DELETE FROM tokens WHERE name = $1", name),
            statement!("DELETE FROM sessions WHERE name IN ($1, $2)", name, name.to_ascii_lowercase()),
        ];
        match self.write(deletes).await? {
            0 => Err(Error::not_found(format!("there is no token, and nobody signed in, called `{name}`"))
                .help("`assize token list` lists the tokens")),
            _ => self.record(Action::Revoked, name, "").await,
        }
    }

    /// Starts a session that every server on this store honours, and gives its secret. `token` is the hash of the
    /// shared token that the person gave, where no identity provider vouched for them.
    pub async fn begin_session(&self, grant: &Grant, token: Option<&[u8; 32]>) -> Result<String> {
        let secret = new_secret();
        let statements = vec![
            statement!("DELETE FROM sessions WHERE expires <= $1", stamp()),
            insert("sessions", grant, session_hash(&secret, token)),
            entry(Action::SignedIn, &grant.name, grant.role.name())?,
        ];
        self.write(statements).await.map(|_| secret)
    }

    /// What a session stands for, unless it is unknown, has ended, or was begun with another `token`.
    pub async fn session(&self, secret: &str, token: Option<&[u8; 32]>) -> Result<Option<Grant>> {
        self.grant("sessions", session_hash(secret, token)).await
    }

    pub async fn end_session(&self, secret: &str, token: Option<&[u8; 32]>) -> Result<()> {
        self.write(vec![statement!("DELETE FROM sessions WHERE hash = $1", session_hash(secret, token))])
            .await
            .map(drop)
    }

    async fn grant(&self, table: &str, hash: Vec<u8>) -> Result<Option<Grant>> {
        let sql = format!("SELECT name, role, expires FROM {table} WHERE hash = $1 AND expires > $2");
        Ok(self.grants(statement!(sql, hash, stamp())).await?.pop())
    }

    async fn grants(&self, select: Statement) -> Result<Vec<Grant>> {
        let rows = self.fetch::<(String, String, i64)>(select).await?;
        let grant = |(name, role, expires)| Ok(Grant { name, role: from_word(role)?, expires: time(expires) });
        rows.into_iter().map(grant).collect()
    }
}
