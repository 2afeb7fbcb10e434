//! The batch APIs of OpenAI, Anthropic and Gemini: what is sent, and what their answers mean.

use assize_core::Key;
use chrono::{DateTime, TimeDelta, Utc};
use reqwest::Url;
use serde_json::{Value, json};

use super::{gemini_url, gemini_version};
use crate::{catalog::Api, endpoint::Endpoint};

const OPENAI_CHAT: &str = "/v1/chat/completions";
/// How far a provider's clock may be from ours.
const CLOCK_SKEW: TimeDelta = TimeDelta::minutes(10);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum BatchApi {
    OpenAi,
    Anthropic,
    Gemini,
}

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

impl BatchApi {
    pub fn of(api: Api) -> Option<Self> {
        match api {
            Api::OpenAi => Some(Self::OpenAi),
            Api::Anthropic => Some(Self::Anthropic),
            Api::Gemini => Some(Self::Gemini),
            _ => None,
        }
    }

    /// A request's `body` as an entry of a batch, with the byte that parts it from the next.
    pub fn entry(self, key: Key, body: &[u8]) -> Vec<u8> {
        let (head, tail) = match self {
            Self::OpenAi => (format!(r#"{{"custom_id":"{key}","method":"POST","url":"{OPENAI_CHAT}","body":"#), "}\n"),
            Self::Anthropic => (format!(r#"{{"custom_id":"{key}","params":"#), "},"),
            Self::Gemini => (format!(r#"{{"metadata":{{"key":"{key}"}},"request":"#), "},"),
        };
        // A schema is sent as it was written, and may span lines.
        let body = body.iter().map(|byte| if *byte == b'\n' { b' ' } else { *byte });
        head.bytes().chain(body).chain(tail.bytes()).collect()
    }

    /// The body that creates a batch. For OpenAI, `content` is the id of the uploaded entries; else it is the entries.
    pub fn creation(self, label: &str, content: &[u8]) -> Vec<u8> {
        let (head, tail) = match self {
            Self::OpenAi => {
                let body = json!({"input_file_id": String::from_utf8_lossy(content), "endpoint": OPENAI_CHAT,
                    "completion_window": "24h", "metadata": {"assize": label}});
                return body.to_string().into_bytes();
            }
            Self::Anthropic => (r#"{"requests":["#.to_owned(), "]}"),
            Self::Gemini => {
                let name = json!(label);
                (format!(r#"{{"batch":{{"displayName":{name},"inputConfig":{{"requests":{{"requests":["#), "]}}}}")
            }
        };
        [head.as_bytes(), content.strip_suffix(b",").unwrap_or(content), tail.as_bytes()].concat()
    }

    pub fn creation_url(self, endpoint: &Endpoint) -> Url {
        if self == Self::Gemini { gemini_url(endpoint, "batchGenerateContent") } else { self.url(endpoint, &[]) }
    }

    /// The URL of all batches, with `steps` added.
    pub fn url(self, endpoint: &Endpoint, steps: &[&str]) -> Url {
        let root: &[&str] = match self {
            Self::OpenAi => &["batches"],
            Self::Anthropic => &["v1", "messages", "batches"],
            Self::Gemini => &[gemini_version(endpoint), "batches"],
        };
        endpoint.url(root.iter().chain(steps).copied())
    }

    /// The URL that lists the newest batches.
    pub fn list_url(self, endpoint: &Endpoint) -> Url {
        let mut url = self.url(endpoint, &[]);
        url.query_pairs_mut().append_pair(if self == Self::Gemini { "pageSize" } else { "limit" }, "100");
        url
    }

    pub fn id(self, batch: &Value) -> Option<String> {
        let id = if self == Self::Gemini { batch["name"].as_str()?.rsplit('/').next() } else { batch["id"].as_str() };
        id.map(str::to_owned)
    }

    /// The ids in a `list` of those that may be the batch with this label, of `count` requests, sent at that time.
    pub fn candidates(self, list: &Value, label: &str, count: usize, sent: DateTime<Utc>) -> Vec<String> {
        let is_match = |batch: &&Value| match self {
            Self::OpenAi => batch["metadata"]["assize"] == label,
            Self::Gemini => batch["metadata"]["displayName"] == label,
            // Anthropic's batches have no name.
            Self::Anthropic => {
                let counts = batch["request_counts"].as_object().into_iter().flatten();
                let created = batch["created_at"].as_str().and_then(|text| text.parse::<DateTime<Utc>>().ok());
                counts.filter_map(|(_, count)| count.as_u64()).sum::<u64>() == count as u64
                    && created.is_some_and(|created| (created - sent).abs() < CLOCK_SKEW)
            }
        };
        let batches = list[if self == Self::Gemini { "operations" } else { "data" }].as_array();
        batches.into_iter().flatten().filter(is_match).filter_map(|batch| self.id(batch)).collect()
    }

    /// `None` for an answer that is not a batch. A state that is new to us counts as working.
    pub fn state(self, batch: &Value) -> Option<BatchState> {
        let (word, error) = match self {
            Self::OpenAi => (batch["status"].as_str()?, &batch["errors"]["data"][0]),
            Self::Anthropic => (batch["processing_status"].as_str()?, &Value::Null),
            Self::Gemini => (batch["metadata"]["state"].as_str()?.rsplit('_').next()?, &batch["error"]),
        };
        Some(match word.to_lowercase().as_str() {
            "ended" if batch["cancel_initiated_at"].is_string() => BatchState::Failed("it was cancelled".into()),
            "completed" | "ended" | "succeeded" | "expired" => BatchState::Over,
            "failed" if error["code"] == "token_limit_exceeded" => BatchState::QueueFull,
            "failed" => BatchState::Failed(error["message"].as_str().unwrap_or("no cause was given").into()),
            "cancelled" => BatchState::Failed("it was cancelled".into()),
            _ => BatchState::Working,
        })
    }

    /// The files of JSON Lines that hold an ended batch's results.
    pub fn result_urls(self, endpoint: &Endpoint, id: &str, batch: &Value) -> Vec<Url> {
        match self {
            Self::OpenAi => {
                let files = ["output_file_id", "error_file_id"].into_iter().filter_map(|name| batch[name].as_str());
                files.map(|file| endpoint.url(["files", file, "content"])).collect()
            }
            // Behind a gateway, `results_url` names Anthropic's own host, which must not get the gateway's key.
            Self::Anthropic => {
                let named = batch["results_url"].as_str().and_then(|url| Url::parse(url).ok());
                let named = named.filter(|url| url.origin() == endpoint.base.origin());
                vec![named.unwrap_or_else(|| self.url(endpoint, &[id, "results"]))]
            }
            Self::Gemini => Vec::new(),
        }
    }

    /// The results that an ended batch holds itself.
    pub fn inline_results(batch: &Value) -> impl Iterator<Item = &Value> {
        let outputs = [&batch["metadata"]["output"], &batch["response"]];
        outputs
            .into_iter()
            .find_map(|output| output["inlinedResponses"]["inlinedResponses"].as_array())
            .into_iter()
            .flatten()
    }

    /// What to delete, so that the provider keeps no cases or replies of an ended batch.
    pub fn leftovers(self, endpoint: &Endpoint, id: &str, batch: &Value) -> Vec<Url> {
        if self != Self::OpenAi {
            return vec![self.url(endpoint, &[id])];
        }
        let files = ["input_file_id", "output_file_id", "error_file_id"].map(|name| batch[name].as_str());
        files.into_iter().flatten().map(|file| endpoint.url(["files", file])).collect()
    }

    /// `None` for a request that was not ours, or that the provider never ran.
    pub fn item(self, result: &Value) -> Option<Item<'_>> {
        let key = if self == Self::Gemini { &result["metadata"]["key"] } else { &result["custom_id"] };
        let (status, body) = match self {
            Self::OpenAi => (result["response"]["status_code"].as_u64()?, &result["response"]["body"]),
            Self::Anthropic => match result["result"]["type"].as_str()? {
                "succeeded" => (200, &result["result"]["message"]),
                "errored" => (anthropic_status(&result["result"]["error"]), &result["result"]["error"]),
                _ => return None,
            },
            Self::Gemini if result["response"].is_object() => (200, &result["response"]),
            Self::Gemini => (gemini_status(result["error"]["code"].as_u64()?), &result["error"]),
        };
        Some(Item { key: serde::Deserialize::deserialize(key).ok()?, status: status.try_into().ok()?, body })
    }
}

fn anthropic_status(error: &Value) -> u64 {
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

/// Inside a batch, an error's code is one of `google.rpc.Code`.
fn gemini_status(code: u64) -> u64 {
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
