//! OpenAI's batch API.

use assize_core::{Key, Reply};
use chrono::{DateTime, Utc};
use reqwest::Url;
use serde_json::{Value, json};

use crate::{
    BatchState,
    endpoint::Endpoint,
    wire::{BatchApi, Item, Unread},
};

const CHAT: &str = "/v1/chat/completions";

pub(super) struct Batches;

impl BatchApi for Batches {
    fn around_entry(&self, key: Key) -> (String, &'static str) {
        (format!(r#"{{"custom_id":"{key}","method":"POST","url":"{CHAT}","body":"#), "}\n")
    }

    fn upload_url(&self, endpoint: &Endpoint) -> Option<Url> {
        Some(endpoint.url(["files"]))
    }

    fn creation(&self, label: &str, file: &[u8]) -> Vec<u8> {
        let body = json!({"input_file_id": String::from_utf8_lossy(file), "endpoint": CHAT,
            "completion_window": "24h", "metadata": {"assize": label}});
        body.to_string().into_bytes()
    }

    fn url(&self, endpoint: &Endpoint, steps: &[&str]) -> Url {
        endpoint.url(["batches"].iter().chain(steps).copied())
    }

    fn may_be(&self, batch: &Value, label: &str, _: usize, _: DateTime<Utc>) -> bool {
        batch["metadata"]["assize"] == label
    }

    fn state(&self, batch: &Value) -> Option<BatchState> {
        let error = &batch["errors"]["data"][0];
        Some(match batch["status"].as_str()? {
            "completed" | "expired" => BatchState::Over,
            "failed" if error["code"] == "token_limit_exceeded" => BatchState::QueueFull,
            "failed" => BatchState::failed(error),
            "cancelled" => BatchState::cancelled(),
            _ => BatchState::Working,
        })
    }

    fn result_urls(&self, endpoint: &Endpoint, _: &str, batch: &Value) -> Vec<Url> {
        let files = ["output_file_id", "error_file_id"].into_iter().filter_map(|name| batch[name].as_str());
        files.map(|file| endpoint.url(["files", file, "content"])).collect()
    }

    fn leftovers(&self, endpoint: &Endpoint, _: &str, batch: &Value) -> Vec<Url> {
        let files = ["input_file_id", "output_file_id", "error_file_id"].map(|name| batch[name].as_str());
        files.into_iter().flatten().map(|file| endpoint.url(["files", file])).collect()
    }

    fn item<'a>(&self, result: &'a Value) -> Option<Item<'a>> {
        Item::new(&result["custom_id"], result["response"]["status_code"].as_u64()?, &result["response"]["body"])
    }

    fn reply(&self, body: &[u8]) -> Result<Reply, Unread> {
        super::reply(body, super::Dialect::OpenAi)
    }
}
