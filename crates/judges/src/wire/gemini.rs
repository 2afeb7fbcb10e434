//! Gemini's `generateContent`.

mod batch;

use assize_core::{Finish, Reply, Request, Result, Usage};
use reqwest::Url;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::RawValue};

use super::{BatchApi, Dropped, Extra, Prompt, Protocol, Unread, key_header};
use crate::endpoint::Endpoint;

pub(super) struct Gemini;

impl Protocol for Gemini {
    fn url(&self, endpoint: &Endpoint) -> Url {
        model_url(endpoint, "generateContent")
    }

    fn headers<'a>(&self, endpoint: &'a Endpoint) -> Vec<(&'a str, String)> {
        key_header(endpoint, "x-goog-api-key")
    }

    fn body(&self, endpoint: &Endpoint, request: &Request, dropped: Dropped) -> Result<Vec<u8>> {
        let prompt = Prompt::new(endpoint, request, dropped)?;
        prompt.write(&body(endpoint, &prompt, dropped))
    }

    fn reply(&self, _: &Request, body: &[u8]) -> Result<Reply, Unread> {
        reply(body)
    }

    fn can_drop(&self, extra: Extra) -> bool {
        extra != Extra::Cap
    }

    fn batches(&self) -> Option<&'static dyn BatchApi> {
        Some(&batch::Batches)
    }
}

pub(super) fn version(endpoint: &Endpoint) -> &str {
    // The `-latest` aliases exist only in the beta API.
    let default = if endpoint.model.ends_with("-latest") { "v1beta" } else { "v1" };
    endpoint.settings.api_version.as_deref().unwrap_or(default)
}

fn model_url(endpoint: &Endpoint, method: &str) -> Url {
    let model = endpoint.model.strip_prefix("models/").unwrap_or(&endpoint.model);
    endpoint.url([version(endpoint), "models", &format!("{model}:{method}")])
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Body<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    system_instruction: Option<Content<'a>>,
    contents: [Content<'a>; 1],
    generation_config: Config<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    store: Option<bool>,
}

#[derive(Serialize)]
#[serde(tag = "role", rename = "user")]
struct Content<'a> {
    parts: Sent<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Sent<'a> {
    Text([Text<'a>; 1]),
    WithImages(Vec<Value>),
}

#[derive(Serialize)]
struct Text<'a> {
    text: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Config<'a> {
    max_output_tokens: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_mime_type: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_json_schema: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    thinking_config: Option<Thinking>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
}

/// The API takes either spelling of a key, and the official SDK uses this one here.
#[derive(Serialize)]
struct Thinking {
    thinking_level: String,
}

fn body<'a>(endpoint: &'a Endpoint, prompt: &'a Prompt, dropped: Dropped) -> Body<'a> {
    let content = |text| Content { parts: Sent::Text([Text { text }]) };
    let image = |_: &_, (media_type, data): (&str, &str)| json!({"inlineData": {"mimeType": media_type, "data": data}});
    let user = match super::Content::new(&prompt.user, prompt.images, |text| json!({"text": text}), image) {
        super::Content::Text(text) => content(text),
        super::Content::Parts(parts) => Content { parts: Sent::WithImages(parts) },
    };
    Body {
        system_instruction: prompt.system.as_deref().map(content),
        contents: [user],
        generation_config: Config {
            max_output_tokens: endpoint.max_tokens(),
            response_mime_type: (prompt.schema.is_some() || prompt.json_mode).then_some("application/json"),
            response_json_schema: prompt.schema,
            thinking_config: prompt.effort.map(|effort| Thinking { thinking_level: effort.to_uppercase() }),
            temperature: endpoint.settings.temperature,
        },
        store: dropped.keeps(Extra::Store).then_some(false),
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Answer {
    model_version: String,
    candidates: Vec<Candidate>,
    prompt_feedback: Feedback,
    usage_metadata: Counts,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Candidate {
    content: Parts,
    finish_reason: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Parts {
    parts: Vec<Part>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Part {
    text: String,
    thought: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Feedback {
    block_reason: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Counts {
    prompt_token_count: u64,
    cached_content_token_count: u64,
    candidates_token_count: u64,
    thoughts_token_count: u64,
}

fn reply(body: &[u8]) -> Result<Reply, Unread> {
    let Answer { model_version, candidates, prompt_feedback, usage_metadata: counts } = serde_json::from_slice(body)?;
    let (text, finish) = match (prompt_feedback.block_reason, candidates.into_iter().next()) {
        (Some(reason), _) => (String::new(), Finish::Refused(format!("the prompt was blocked: {reason}"))),
        (None, None) => return Err(Unread::Malformed),
        (None, Some(Candidate { content, finish_reason })) => {
            let finish = match finish_reason.as_deref() {
                Some("STOP") => Finish::Stop,
                Some("MAX_TOKENS" | "CONTINUATION") => Finish::Length,
                Some(reason @ ("SAFETY" | "RECITATION" | "BLOCKLIST" | "PROHIBITED_CONTENT" | "SPII")) => {
                    Finish::Refused(format!("content filter: {reason}"))
                }
                other => Finish::Other(other.unwrap_or("no finish reason").into()),
            };
            (content.parts.into_iter().filter(|part| !part.thought).map(|part| part.text).collect(), finish)
        }
    };
    let usage = Usage {
        input: counts.prompt_token_count,
        cached: counts.cached_content_token_count,
        cache_written: 0,
        output: counts.candidates_token_count.saturating_add(counts.thoughts_token_count),
        reasoning: counts.thoughts_token_count,
    };
    Ok(Reply { text, finish, usage, model: model_version, cost_usd: None })
}
