//! Raw replies in the store, by the hash of their request.

use std::collections::HashMap;

use assize_core::{Finish, Key, Reply, Result, Usage};
use serde::Serialize;

use crate::{Statement, Store, damaged, sql::statement, to_json};

/// A reply, and when it landed.
#[derive(Debug, Clone)]
pub struct Stored {
    pub stamp: i64,
    pub reply: Reply,
}

/// All of a reply but its text. A tuple, since names would take more room than most replies.
type Facts = (Finish, String, [u64; 5], Option<f64>);

impl Store {
    pub fn insert_replies(replies: impl Iterator<Item = (Key, Stored)>) -> Result<Vec<Statement>> {
        let row = |(key, Stored { stamp, reply }): (Key, Stored)| {
            let Usage { input, cached, cache_written, output, reasoning } = reply.usage;
            let facts: Facts =
                (reply.finish, reply.model, [input, cached, cache_written, output, reasoning], reply.cost_usd);
            Ok([key.into(), stamp.into(), reply.text.into_bytes().into(), to_json(&facts)?.into()])
        };
        Ok(Statement::insert("INSERT INTO replies", replies.map(row).collect::<Result<_>>()?, "ON CONFLICT DO NOTHING"))
    }

    pub fn insert_uses(run: i64, uses: impl Iterator<Item = (Key, i64)>) -> Vec<Statement> {
        Statement::insert(
            "INSERT INTO uses",
            uses.map(|(key, stamp)| [run.into(), key.into(), stamp.into()]).collect(),
            "",
        )
    }

    /// Every stored reply to each of `keys`.
    pub async fn replies(&self, mut keys: Vec<Key>) -> Result<HashMap<Key, Vec<Stored>>> {
        keys.sort_unstable();
        keys.dedup();
        let select = statement!("SELECT key, stamp, body, facts FROM replies WHERE key").among(&keys);
        let mut found = HashMap::<Key, Vec<Stored>>::new();
        for (key, stamp, text, facts) in self.fetch_each::<(Vec<u8>, i64, Vec<u8>, String)>(select).await? {
            let (finish, model, [input, cached, cache_written, output, reasoning], cost_usd): Facts =
                serde_json::from_str(&facts).map_err(damaged)?;
            let usage = Usage { input, cached, cache_written, output, reasoning };
            let reply = Reply { text: String::from_utf8(text).map_err(damaged)?, finish, usage, model, cost_usd };
            found.entry(Key(key.as_slice().try_into().map_err(damaged)?)).or_default().push(Stored { stamp, reply });
        }
        Ok(found)
    }
}

/// One request that a case rests on, with its raw reply.
#[derive(Debug, Clone, Serialize)]
pub struct Exchange {
    pub key: Key,
    /// These three are `None` if this version of assize does not rebuild a request with that hash.
    pub judge: Option<String>,
    pub label: Option<String>,
    pub prompt: Option<String>,
    pub reply: Reply,
}
