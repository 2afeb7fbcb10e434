//! Anthropic's Messages API.

mod batch;

use assize_core::{Finish, Reply, Request, Result, Usage};
use reqwest::Url;
use serde::{Deserialize, Serialize};
use serde_json::{json, value::RawValue};

use super::{BatchApi, Dropped, Extra, Prompt, Protocol, Unread, key_header};
use crate::endpoint::Endpoint;

const VERSION: &str = "2026-10-21";

pub(super) struct Anthropic;

impl Protocol for Anthropic {
    fn url(&self, endpoint: &Endpoint) -> Url {
        endpoint.url(["v1", "messages"])
    }

    fn headers<'a>(&self, endpoint: &'a Endpoint) -> Vec<(&'a str, String)> {
        let mut headers = key_header(endpoint, "authorization");
        headers.push(("anthropic-version", endpoint.settings.api_version.as_deref().unwrap_or(VERSION).into()));
        headers
    }

    fn body(&self, endpoint: &Endpoint, request: &Request, dropped: Dropped) -> Result<Vec<u8>> {
        let prompt = Prompt::new(endpoint, request, dropped)?;
        prompt.write(&body(endpoint, &prompt, dropped))
    }

    fn reply(&self, _: &Request, body: &[u8]) -> Result<Reply, Unread> {
        reply(body)
    }

    fn can_drop(&self, extra: Extra) -> bool {
        !matches!(extra, Extra::JsonMode | Extra::Cap)
    }

    fn batches(&self) -> Option<&'static dyn BatchApi> {
        Some(&batch::Batches)
    }
}

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    max_tokens: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<[System<'a>; 1]>,
    messages: [Message<'a>; 1],
    #[serde(skip_serializing_if = "Option::is_none")]
    output_config: Option<Output<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    thinking: Option<Typed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "text")]
struct System<'a> {
    text: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<Typed>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Typed {
    Ephemeral,
    Disabled,
}

#[derive(Serialize)]
#[serde(tag = "role", rename = "user")]
struct Message<'a> {
    content: super::Content<'a>,
}

#[derive(Serialize)]
struct Output<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<Format<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    effort: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "json_schema")]
struct Format<'a> {
    schema: &'a RawValue,
}

fn body<'a>(endpoint: &'a Endpoint, prompt: &'a Prompt, dropped: Dropped) -> Body<'a> {
    let cache_control = dropped.keeps(Extra::CacheMarks).then_some(Typed::Ephemeral);
    let format = prompt.schema.map(|schema| Format { schema });
    let image = |_: &_, (media_type, data): (&str, &str)| json!({"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}});
    let content = super::Content::new(&prompt.user, prompt.images, |text| json!({"type": "text", "text": text}), image);
    let effort = prompt.effort.filter(|effort| *effort != "none");
    Body {
        model: &endpoint.model,
        max_tokens: endpoint.max_tokens(),
        system: prompt.system.as_deref().map(|text| [System { text, cache_control }]),
        messages: [Message { content }],
        output_config: (format.is_some() || effort.is_some()).then_some(Output { format, effort }),
        thinking: (prompt.effort == Some("none")).then_some(Typed::Disabled),
        temperature: endpoint.settings.temperature,
    }
}

#[derive(Deserialize)]
struct Answer {
    model: Option<String>,
    content: Vec<Block>,
    stop_reason: Option<String>,
    stop_details: Option<StopDetails>,
    usage: Option<Counts>,
}

#[derive(Deserialize)]
struct Block {
    r#type: String,
    text: Option<String>,
}

#[derive(Deserialize)]
struct StopDetails {
    category: Option<String>,
}

#[derive(Default, Deserialize)]
struct Counts {
    input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    output_tokens_details: Option<OutputDetails>,
}

#[derive(Deserialize)]
struct OutputDetails {
    thinking_tokens: Option<u64>,
}

fn reply(body: &[u8]) -> Result<Reply, Unread> {
    let Answer { model, content, stop_reason, stop_details, usage } = serde_json::from_slice(body)?;
    let finish = match stop_reason.as_deref() {
        Some("end_turn" | "stop_sequence") => Finish::Stop,
        Some("max_tokens" | "model_context_window_exceeded") => Finish::Length,
        Some("refusal") => Finish::Refused(match stop_details.and_then(|details| details.category) {
            Some(category) => format!("refusal, category {category}"),
            None => "refusal".into(),
        }),
        other => Finish::Other(other.unwrap_or("no stop reason").into()),
    };
    let counts = usage.unwrap_or_default();
    let [fresh, cached, cache_written, output] =
        [counts.input_tokens, counts.cache_read_input_tokens, counts.cache_creation_input_tokens, counts.output_tokens]
            .map(Option::unwrap_or_default);
    let reasoning = counts.output_tokens_details.and_then(|details| details.thinking_tokens).unwrap_or(0);
    Ok(Reply {
        text: content.into_iter().filter(|block| block.r#type == "text").filter_map(|block| block.text).collect(),
        finish,
        usage: Usage {
            input: fresh.saturating_add(cached).saturating_add(cache_written),
            cached,
            cache_written,
            output,
            reasoning,
        },
        model: model.unwrap_or_default(),
        cost_usd: None,
    })
}
