//! OpenAI's chat completions, which Azure, DeepSeek, Ollama, OpenRouter and most local servers also speak.

mod batch;

use assize_core::{Finish, Image, Reply, Request, Result, Usage};
use reqwest::Url;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::RawValue};

use super::{BatchApi, Dropped, Extra, Prompt, Protocol, Unread, key_header};
use crate::{catalog::CATALOG, endpoint::Endpoint};

/// OpenAI caches no prefix under 1,024 tokens, and a token is seldom under two bytes.
const SHORTEST_CACHED: usize = 2048;
const EXPLICIT: Mode = Mode { mode: "explicit" };

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    OpenAi,
    Azure,
    DeepSeek,
    Ollama,
    OpenRouter,
}

impl Protocol for Dialect {
    fn url(&self, endpoint: &Endpoint) -> Url {
        match (self, &endpoint.settings.api_version) {
            (Self::OpenAi | Self::DeepSeek | Self::OpenRouter, _) => endpoint.url(["chat", "completions"]),
            (Self::Ollama, _) => endpoint.url(["v1", "chat", "completions"]),
            (Self::Azure, None) => endpoint.url(["openai", "v1", "chat", "completions"]),
            (Self::Azure, Some(version)) => {
                let mut url = endpoint.url(["openai", "deployments", &endpoint.model, "chat", "completions"]);
                url.query_pairs_mut().append_pair("api-version", version);
                url
            }
        }
    }

    fn headers<'a>(&self, endpoint: &'a Endpoint) -> Vec<(&'a str, String)> {
        let is_dated_azure = *self == Self::Azure && endpoint.settings.api_version.is_some();
        let is_entra_token = endpoint.credential.variable.as_deref() == Some("AZURE_OPENAI_AD_TOKEN");
        key_header(endpoint, if is_dated_azure && !is_entra_token { "api-key" } else { "authorization" })
    }

    fn body(&self, endpoint: &Endpoint, request: &Request, dropped: Dropped) -> Result<Vec<u8>> {
        let prompt = Prompt::new(endpoint, request, dropped)?;
        prompt.write(&body(*self, endpoint, &prompt, dropped))
    }

    fn reply(&self, _: &Request, body: &[u8]) -> Result<Reply, Unread> {
        reply(body, *self)
    }

    fn can_drop(&self, extra: Extra) -> bool {
        extra != Extra::Schema || *self != Self::DeepSeek
    }

    fn batches(&self) -> Option<&'static dyn BatchApi> {
        (*self == Self::OpenAi).then_some(&batch::Batches)
    }

    fn model_help(&self, endpoint: &Endpoint) -> Option<String> {
        match self {
            Self::Ollama => Some(format!("fetch it with `ollama pull {}`", endpoint.model)),
            Self::OpenAi if !endpoint.base.path().ends_with("/v1") => {
                Some("check the model's name, and whether the base URL should end in /v1".into())
            }
            _ => None,
        }
    }
}

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    messages: Vec<Message<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_format: Option<Format<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_completion_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_effort: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    store: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt_cache_options: Option<Mode>,
    #[serde(skip_serializing_if = "Option::is_none")]
    provider: Option<Routing>,
}

#[derive(Serialize)]
struct Message<'a> {
    role: &'static str,
    content: Content<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a> {
    Text(&'a str),
    Marked([Marked<'a>; 1]),
    User(super::Content<'a>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "text")]
struct Marked<'a> {
    text: &'a str,
    prompt_cache_breakpoint: Mode,
}

#[derive(Serialize)]
struct Mode {
    mode: &'static str,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Format<'a> {
    JsonSchema { json_schema: Schema<'a> },
    JsonObject,
}

#[derive(Serialize)]
struct Schema<'a> {
    name: &'static str,
    strict: bool,
    schema: &'a RawValue,
}

/// Which of OpenRouter's providers may serve the request.
#[derive(Serialize)]
struct Routing {
    data_collection: &'static str,
    require_parameters: bool,
}

fn body<'a>(dialect: Dialect, endpoint: &'a Endpoint, prompt: &'a Prompt, dropped: Dropped) -> Body<'a> {
    let settings = &endpoint.settings;
    let is_openai = matches!(dialect, Dialect::OpenAi | Dialect::Azure);
    // Left to itself, OpenAI marks the end of the case: each call would pay to write a prefix that none reads.
    let marks = is_openai && dropped.keeps(Extra::CacheMarks) && CATALOG.takes_cache_marks(&endpoint.model);
    let system = prompt.system.as_deref().map(|text| Message {
        role: "system",
        content: if marks && text.len() >= SHORTEST_CACHED {
            Content::Marked([Marked { text, prompt_cache_breakpoint: EXPLICIT }])
        } else {
            Content::Text(text)
        },
    });
    let schema =
        prompt.schema.map(|schema| Format::JsonSchema { json_schema: Schema { name: "grade", strict: true, schema } });
    let image = |image: &Image, _: (&str, &str)| json!({"type": "image_url", "image_url": {"url": image.url()}});
    let user = super::Content::new(&prompt.user, prompt.images, |text| json!({"type": "text", "text": text}), image);
    let cap = dropped.keeps(Extra::Cap).then(|| endpoint.max_tokens());
    let has_new_name = is_openai && dropped.keeps(Extra::CapName);
    Body {
        model: &endpoint.model,
        messages: system.into_iter().chain([Message { role: "user", content: Content::User(user) }]).collect(),
        response_format: schema.or(prompt.json_mode.then_some(Format::JsonObject)),
        max_completion_tokens: cap.filter(|_| has_new_name),
        max_tokens: cap.filter(|_| !has_new_name),
        reasoning_effort: prompt.effort,
        temperature: settings.temperature,
        store: (is_openai && dropped.keeps(Extra::Store)).then_some(false),
        prompt_cache_options: marks.then_some(EXPLICIT),
        provider: (dialect == Dialect::OpenRouter).then(|| Routing {
            data_collection: "deny",
            // Otherwise it drops, without a word, a parameter that the user set.
            require_parameters: settings.temperature.is_some() || settings.effort.is_some(),
        }),
    }
}

#[derive(Deserialize)]
struct Completion {
    model: Option<String>,
    choices: Vec<Choice>,
    usage: Option<Counts>,
}

#[derive(Deserialize)]
struct Choice {
    message: Option<Said>,
    finish_reason: Option<String>,
}

#[derive(Default, Deserialize)]
struct Said {
    /// Text, or on some servers a list of parts.
    content: Option<Value>,
    refusal: Option<String>,
}

#[derive(Default, Deserialize)]
struct Counts {
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    total_tokens: Option<u64>,
    prompt_cache_hit_tokens: Option<u64>,
    prompt_tokens_details: Option<Details>,
    completion_tokens_details: Option<Details>,
    cost: Option<Value>,
}

#[derive(Default, Deserialize)]
struct Details {
    cached_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
    reasoning_tokens: Option<u64>,
}

fn reply(body: &[u8], dialect: Dialect) -> Result<Reply, Unread> {
    let Completion { model, choices, usage } = serde_json::from_slice(body)?;
    let Choice { message, finish_reason } = choices.into_iter().next().ok_or(Unread::Malformed)?;
    let Said { content, refusal } = message.unwrap_or_default();
    let finish = match (refusal.filter(|refusal| !refusal.is_empty()), finish_reason.as_deref()) {
        (Some(refusal), _) => Finish::Refused(refusal),
        (None, None | Some("stop" | "eos" | "eos_token" | "end_turn")) => Finish::Stop,
        (None, Some("length" | "model_length" | "max_tokens")) => Finish::Length,
        (None, Some("content_filter")) => Finish::Refused("content filter".into()),
        (None, Some(reason @ ("error" | "insufficient_system_resource"))) => {
            return Err(Unread::Aborted(format!("the provider broke off its reply ({reason})")));
        }
        (None, Some(other)) => Finish::Other(other.into()),
    };
    let text = match content {
        Some(Value::String(text)) => text,
        Some(Value::Array(parts)) => {
            parts.iter().filter(|part| part["type"] == "text").filter_map(|part| part["text"].as_str()).collect()
        }
        _ => String::new(),
    };
    let counts = usage.unwrap_or_default();
    let details = counts.prompt_tokens_details.unwrap_or_default();
    let input = counts.prompt_tokens.unwrap_or(0);
    let usage = Usage {
        input,
        cached: details.cached_tokens.or(counts.prompt_cache_hit_tokens).unwrap_or(0),
        cache_written: details.cache_write_tokens.unwrap_or(0),
        // Some servers count reasoning in the total alone.
        output: counts.completion_tokens.unwrap_or(0).max(counts.total_tokens.unwrap_or(0).saturating_sub(input)),
        reasoning: counts.completion_tokens_details.and_then(|details| details.reasoning_tokens).unwrap_or(0),
    };
    let cost_usd =
        counts.cost.and_then(|cost| cost.as_f64()).filter(|cost| dialect == Dialect::OpenRouter && *cost >= 0.0);
    Ok(Reply { text, finish, usage, model: model.unwrap_or_default(), cost_usd })
}
