//! Rebuilding the exact prompts of a stored case. The store keeps only their hashes, which prove them right.

use std::sync::{Arc, Mutex};

use assize_core::{Key, Reply};
use serde::Serialize;

use super::{
    Session, Task, Watch,
    session::{Mode, lock},
};
use crate::{
    Result, Run, Store,
    store::{Call, Row},
};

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

/// The exchanges behind `row`, in the order that their replies were read.
pub async fn exchanges<T: Task>(store: &Store, run: &Run, task: &T, row: &Row<T::Outcome>) -> Result<Vec<Exchange>> {
    let mut replies = store.replies(row.calls.iter().map(|call| call.0).collect()).await?;
    for (key, stored) in &mut replies {
        stored.retain(|stored| row.calls.contains(&Call(*key, stored.stamp)));
    }
    let mode = Mode::Replay { replies, asked: Mutex::default() };
    let session = Arc::new(Session::new(store, run, mode, Vec::new(), &Watch::default(), i64::MAX)?);
    task.replay(row.case.clone(), &row.outcome, &session.asker()).await;

    let Mode::Replay { replies, asked } = &session.mode else { return Ok(Vec::new()) };
    let asked = lock(asked);
    let exchange = |Call(key, stamp): &Call| {
        let reply = replies.get(key)?.iter().find(|stored| stored.stamp == *stamp)?.reply.clone();
        let request = asked.get(key);
        Some(Exchange {
            key: *key,
            judge: request.map(|(seat, ..)| run.spec.judges[*seat].name.clone()),
            label: request.map(|(_, label, _)| label.clone()),
            prompt: request.map(|(.., prompt)| prompt.clone()),
            reply,
        })
    };
    Ok(row.calls.iter().filter_map(exchange).collect())
}
