//! Anthropic's batch API.

use assize_core::{Key, Reply};
use chrono::{DateTime, TimeDelta, Utc};
use reqwest::Url;
use serde_json::Value;

use crate::{
    BatchState,
    endpoint::Endpoint,
    wire::{BatchApi, Item, Unread},
};

/// How far the provider's clock may be from ours.
const CLOCK_SKEW: TimeDelta = TimeDelta::minutes(10);

pub(super) struct Batches;

impl BatchApi for Batches {
    fn around_entry(&self, key: Key) -> (String, &'static str) {
        (format!(r#"{{"custom_id":"{key}","params":"#), "},")
    }

    fn creation(&self, _: &str, entries: &[u8]) -> Vec<u8> {
        [br#"{"requests":["#, entries.strip_suffix(b",").unwrap_or(entries), b"]}"].concat()
    }

    fn url(&self, endpoint: &Endpoint, steps: &[&str]) -> Url {
        endpoint.url(["v1", "messages", "batches"].iter().chain(steps).copied())
    }

    /// These batches have no name.
    fn may_be(&self, batch: &Value, _: &str, count: usize, sent: DateTime<Utc>) -> bool {
        let counts = batch["request_counts"].as_object().into_iter().flatten();
        let created = batch["created_at"].as_str().and_then(|text| text.parse::<DateTime<Utc>>().ok());
        counts.filter_map(|(_, count)| count.as_u64()).sum::<u64>() == count as u64
            && created.is_some_and(|created| (created - sent).abs() < CLOCK_SKEW)
    }

    fn state(&self, batch: &Value) -> Option<BatchState> {
        Some(match batch["processing_status"].as_str()? {
            "ended" if batch["cancel_initiated_at"].is_string() => BatchState::cancelled(),
            "ended" => BatchState::Over,
            _ => BatchState::Working,
        })
    }

    /// Behind a gateway, `results_url` names Anthropic's own host, which must not get the gateway's key.
    fn result_urls(&self, endpoint: &Endpoint, id: &str, batch: &Value) -> Vec<Url> {
        let named = batch["results_url"].as_str().and_then(|url| Url::parse(url).ok());
        let named = named.filter(|url| url.origin() == endpoint.base.origin());
        vec![named.unwrap_or_else(|| self.url(endpoint, &[id, "results"]))]
    }

    fn item<'a>(&self, result: &'a Value) -> Option<Item<'a>> {
        let (key, result) = (&result["custom_id"], &result["result"]);
        match result["type"].as_str()? {
            "succeeded" => Item::new(key, 200, &result["message"]),
            "errored" => Item::new(key, status(&result["error"]), &result["error"]),
            _ => None,
        }
    }

    fn reply(&self, body: &[u8]) -> Result<Reply, Unread> {
        super::reply(body)
    }
}

fn status(error: &Value) -> u64 {
    match error["error"]["type"].as_str() {
        Some("invalid_request_error") => 400,
        Some("authentication_error") => 401,
        Some("billing_error") => 402,
        Some("permission_error") => 403,
        Some("not_found_error") => 404,
        Some("rate_limit_error") => 429,
        _ => 500,
    }
}
