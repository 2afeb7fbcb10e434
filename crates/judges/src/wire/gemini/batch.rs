//! Gemini's batch API.

use assize_core::{Key, Reply};
use chrono::{DateTime, Utc};
use reqwest::Url;
use serde_json::{Value, json};

use crate::{
    BatchState,
    endpoint::Endpoint,
    wire::{BatchApi, Item, Unread},
};

pub(super) struct Batches;

impl BatchApi for Batches {
    fn around_entry(&self, key: Key) -> (String, &'static str) {
        (format!(r#"{{"metadata":{{"key":"{key}"}},"request":"#), "},")
    }

    fn creation(&self, label: &str, entries: &[u8]) -> Vec<u8> {
        let name = json!(label);
        let head = format!(r#"{{"batch":{{"displayName":{name},"inputConfig":{{"requests":{{"requests":["#);
        [head.as_bytes(), entries.strip_suffix(b",").unwrap_or(entries), b"]}}}}"].concat()
    }

    fn creation_url(&self, endpoint: &Endpoint) -> Url {
        super::model_url(endpoint, "batchGenerateContent")
    }

    fn url(&self, endpoint: &Endpoint, steps: &[&str]) -> Url {
        endpoint.url([super::version(endpoint), "batches"].iter().chain(steps).copied())
    }

    fn listing(&self) -> (&'static str, &'static str) {
        ("pageSize", "operations")
    }

    fn id<'a>(&self, batch: &'a Value) -> Option<&'a str> {
        batch["name"].as_str()?.rsplit('/').next()
    }

    fn may_be(&self, batch: &Value, label: &str, _: usize, _: DateTime<Utc>) -> bool {
        batch["metadata"]["displayName"] == label
    }

    fn state(&self, batch: &Value) -> Option<BatchState> {
        Some(match batch["metadata"]["state"].as_str()?.rsplit('_').next()? {
            "SUCCEEDED" | "EXPIRED" => BatchState::Over,
            "FAILED" => BatchState::failed(&batch["error"]),
            "CANCELLED" => BatchState::cancelled(),
            _ => BatchState::Working,
        })
    }

    fn result_urls(&self, _: &Endpoint, _: &str, _: &Value) -> Vec<Url> {
        Vec::new()
    }

    fn inline_results<'a>(&self, batch: &'a Value) -> &'a [Value] {
        let results = |output: &'a Value| output["inlinedResponses"]["inlinedResponses"].as_array();
        results(&batch["metadata"]["output"]).or_else(|| results(&batch["response"])).map_or(&[], Vec::as_slice)
    }

    fn item<'a>(&self, result: &'a Value) -> Option<Item<'a>> {
        let key = &result["metadata"]["key"];
        if result["response"].is_object() {
            return Item::new(key, 200, &result["response"]);
        }
        Item::new(key, status(result["error"]["code"].as_u64()?), &result["error"])
    }

    fn reply(&self, body: &[u8]) -> Result<Reply, Unread> {
        super::reply(body)
    }
}

/// Inside a batch, an error's code is one of `google.rpc.Code`.
fn status(code: u64) -> u64 {
    match code {
        3 | 9 | 11 => 400,
        16 => 401,
        7 => 403,
        5 => 404,
        8 => 429,
        400.. => code,
        _ => 500,
    }
}
