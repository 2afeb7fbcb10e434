//! What a protocol's batch API must say: what is sent, and what its answers mean.

use assize_core::{Key, Reply};
use chrono::{DateTime, Utc};
use reqwest::Url;
use serde_json::Value;

use super::Unread;
use crate::endpoint::Endpoint;

/// Where a batch stands.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum BatchState {
    Working,
    /// It ran to its end or its time limit. Requests with no result can be sent again.
    Over,
    /// It did not fit in the account's queue.
    QueueFull,
    /// It was refused or cancelled, for this cause.
    Failed(String),
    /// The provider does not know it.
    Gone,
}

/// One request's result, as the status and the body that a call would have got.
pub(crate) struct Item<'a> {
    pub key: Key,
    pub status: u16,
    pub body: &'a Value,
}

impl<'a> Item<'a> {
    pub(super) fn new(key: &Value, status: u64, body: &'a Value) -> Option<Self> {
        Some(Self { key: serde::Deserialize::deserialize(key).ok()?, status: status.try_into().ok()?, body })
    }
}

pub(crate) trait BatchApi: Sync {
    /// The text before and after a request's body in a batch, ending in the byte that parts it from the next.
    fn around_entry(&self, key: Key) -> (String, &'static str);

    /// Where the entries are uploaded as a file, if the batch does not hold them itself.
    fn upload_url(&self, _: &Endpoint) -> Option<Url> {
        None
    }

    /// The body that creates a batch. `content` is the entries, or the id of their uploaded file.
    fn creation(&self, label: &str, content: &[u8]) -> Vec<u8>;

    fn creation_url(&self, endpoint: &Endpoint) -> Url {
        self.url(endpoint, &[])
    }

    /// The URL of all batches, with `steps` added.
    fn url(&self, endpoint: &Endpoint, steps: &[&str]) -> Url;

    /// The parameter that sets how many batches are listed, and the key that they are listed under.
    fn listing(&self) -> (&'static str, &'static str) {
        ("limit", "data")
    }

    fn id<'a>(&self, batch: &'a Value) -> Option<&'a str> {
        batch["id"].as_str()
    }

    /// Whether a listed `batch` may be the one with this label, of `count` requests, sent at that time.
    fn may_be(&self, batch: &Value, label: &str, count: usize, sent: DateTime<Utc>) -> bool;

    /// `None` for an answer that is not a batch. A state that is new to us counts as working.
    fn state(&self, batch: &Value) -> Option<BatchState>;

    /// The files of JSON Lines that hold an ended batch's results.
    fn result_urls(&self, endpoint: &Endpoint, id: &str, batch: &Value) -> Vec<Url>;

    /// The results that an ended batch holds itself.
    fn inline_results<'a>(&self, _: &'a Value) -> &'a [Value] {
        &[]
    }

    /// What to delete, so that the provider keeps no cases or replies of an ended batch.
    fn leftovers(&self, endpoint: &Endpoint, id: &str, _: &Value) -> Vec<Url> {
        vec![self.url(endpoint, &[id])]
    }

    /// `None` for a request that was not ours, or that the provider never ran.
    fn item<'a>(&self, result: &'a Value) -> Option<Item<'a>>;

    fn reply(&self, body: &[u8]) -> Result<Reply, Unread>;
}

impl BatchState {
    pub(super) fn failed(error: &Value) -> Self {
        Self::Failed(error["message"].as_str().unwrap_or("no cause was given").into())
    }

    pub(super) fn cancelled() -> Self {
        Self::Failed("it was cancelled".into())
    }
}
