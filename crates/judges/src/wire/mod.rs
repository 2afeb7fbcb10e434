//! The providers' wire formats: pure functions from requests to bytes, and from bytes to replies and errors.

mod anthropic;
mod batch;
mod decisions;
mod gemini;
mod headers;
mod openai;
mod rejection;

use std::borrow::Cow;

use assize_core::{Chat, Error, Reply, Request, Result};
pub use batch::BatchState;
pub(crate) use batch::{BatchApi, Item};
pub(crate) use headers::ceiling;
pub(crate) use rejection::Rejection;
use reqwest::Url;
use secrecy::ExposeSecret;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::{catalog::Api, endpoint::Endpoint};

const ANTHROPIC_VERSION: &str = "2026-10-21";

/// Something that we add to a request by default, and can do without.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Extra {
    /// Asking the provider not to keep the request.
    Store,
    Effort,
    CacheMarks,
    Schema,
    /// JSON mode, which stands in for a schema.
    JsonMode,
    /// `max_completion_tokens`, for which older servers have `max_tokens`.
    CapName,
    Cap,
    SystemRole,
}

/// A set of [`Extra`]s left out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Dropped(pub u8);

impl Dropped {
    fn keeps(self, extra: Extra) -> bool {
        self.0 & (1 << extra as u8) == 0
    }

    fn and(self, extra: Extra) -> Self {
        Self(self.0 | (1 << extra as u8))
    }
}

/// Why an HTTP 200 holds no reply.
#[derive(Debug)]
pub(crate) enum Unread {
    /// It is not a reply of this API; perhaps it is an error.
    Malformed,
    /// The provider gave up midway, and another attempt may work.
    Aborted(String),
}

impl From<serde_json::Error> for Unread {
    fn from(_: serde_json::Error) -> Self {
        Self::Malformed
    }
}

/// A chat request in the shape that one server takes.
struct Prompt<'a> {
    system: Option<Cow<'a, str>>,
    user: Cow<'a, str>,
    schema: Option<&'a RawValue>,
    /// Whether to ask for JSON of any shape, the schema being in the text.
    json_mode: bool,
    effort: Option<&'a str>,
}

impl<'a> Prompt<'a> {
    fn new(endpoint: &'a Endpoint, chat: &'a Chat, dropped: Dropped) -> Self {
        let takes_schema = dropped.keeps(Extra::Schema) && endpoint.api() != Api::DeepSeek;
        let (mut system, mut user) = (Cow::Borrowed(&*chat.system), Cow::Borrowed(chat.user.as_str()));
        let in_text = chat.schema.as_deref().filter(|_| !takes_schema);
        if let Some(schema) = in_text {
            let text = format!(
                "{system}\n\nReply with one JSON object, and nothing else, that follows this schema:\n{schema}"
            );
            system = text.trim_start().to_owned().into();
        }
        if !dropped.keeps(Extra::SystemRole) && !system.is_empty() {
            user = format!("{}\n\n{user}", std::mem::take(&mut system)).into();
        }
        Self {
            system: Some(system).filter(|text| !text.is_empty()),
            user,
            schema: chat.schema.as_deref().filter(|_| takes_schema),
            json_mode: in_text.is_some() && dropped.keeps(Extra::JsonMode),
            effort: endpoint.effort().filter(|_| dropped.keeps(Extra::Effort)),
        }
    }
}

pub(crate) fn wrong_kind() -> Error {
    Error::invalid("it does not take this kind of request")
}

fn gemini_version(endpoint: &Endpoint) -> &str {
    // The `-latest` aliases exist only in the beta API.
    let default = if endpoint.model.ends_with("-latest") { "v1beta" } else { "v1" };
    endpoint.settings.api_version.as_deref().unwrap_or(default)
}

fn gemini_url(endpoint: &Endpoint, method: &str) -> Url {
    let model = endpoint.model.strip_prefix("models/").unwrap_or(&endpoint.model);
    endpoint.url([gemini_version(endpoint), "models", &format!("{model}:{method}")])
}

pub(crate) fn url(endpoint: &Endpoint) -> Url {
    match (endpoint.api(), &endpoint.settings.api_version) {
        (Api::OpenAi | Api::DeepSeek | Api::OpenRouter, _) => endpoint.url(["chat", "completions"]),
        (Api::Ollama, _) => endpoint.url(["v1", "chat", "completions"]),
        (Api::Azure, None) => endpoint.url(["openai", "v1", "chat", "completions"]),
        (Api::Azure, Some(version)) => {
            let mut url = endpoint.url(["openai", "deployments", &endpoint.model, "chat", "completions"]);
            url.query_pairs_mut().append_pair("api-version", version);
            url
        }
        (Api::Anthropic, _) => endpoint.url(["v1", "messages"]),
        (Api::Gemini, _) => gemini_url(endpoint, "generateContent"),
        (Api::OpenAiDecisions, _) => endpoint.url(["decisions"]),
        (Api::GeminiDecisions, _) => endpoint.url([gemini_version(endpoint), "decisions"]),
    }
}

/// The headers of every request, the key's among them.
pub(crate) fn headers(endpoint: &Endpoint) -> Vec<(&str, String)> {
    let version = endpoint.settings.api_version.as_deref();
    let is_entra_token = endpoint.credential.variable.as_deref() == Some("AZURE_OPENAI_AD_TOKEN");
    let key_header = endpoint.settings.api_key_header.as_deref().unwrap_or(match endpoint.api() {
        Api::Gemini | Api::GeminiDecisions => "x-goog-api-key",
        Api::Azure if version.is_some() && !is_entra_token => "api-key",
        _ => "authorization",
    });
    let mut headers = endpoint.account.clone();
    if let Some(key) = &endpoint.credential.key {
        let scheme = if key_header.eq_ignore_ascii_case("authorization") { "Bearer " } else { "" };
        headers.push((key_header, format!("{scheme}{}", key.expose_secret())));
    }
    if endpoint.api() == Api::Anthropic {
        headers.push(("anthropic-version", version.unwrap_or(ANTHROPIC_VERSION).into()));
    }
    headers
}

pub(crate) fn body(endpoint: &Endpoint, request: &Request, dropped: Dropped) -> Result<Vec<u8>> {
    match (endpoint.api(), request) {
        (Api::OpenAiDecisions, Request::Decide(decide)) => bytes(&decisions::openai_body(endpoint, decide), 0),
        (Api::GeminiDecisions, Request::Decide(decide)) => bytes(&decisions::gemini_body(endpoint, decide), 0),
        (Api::OpenAiDecisions | Api::GeminiDecisions, _) | (_, Request::Decide(_) | Request::Narrow(_)) => {
            Err(wrong_kind())
        }
        (api, Request::Chat(chat)) => {
            let prompt = Prompt::new(endpoint, chat, dropped);
            let size = chat.system.len() + chat.user.len();
            match api {
                Api::Anthropic => bytes(&anthropic::body(endpoint, &prompt, dropped), size),
                Api::Gemini => bytes(&gemini::body(endpoint, &prompt, dropped), size),
                _ => bytes(&openai::body(endpoint, &prompt, dropped), size),
            }
        }
    }
}

fn bytes(body: &impl Serialize, text_size: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(text_size + text_size / 8 + 1024);
    serde_json::to_writer(&mut bytes, body)
        .map_err(|error| Error::invalid(format!("cannot write the request: {error}")))?;
    Ok(bytes)
}

pub(crate) fn reply(endpoint: &Endpoint, request: &Request, body: &[u8]) -> Result<Reply, Unread> {
    match (endpoint.api(), request) {
        (Api::OpenAiDecisions, Request::Decide(decide)) => decisions::openai_reply(decide, body),
        (Api::GeminiDecisions, Request::Decide(decide)) => decisions::gemini_reply(decide, body),
        (api, _) => chat_reply(api, body),
    }
}

pub(crate) fn chat_reply(api: Api, body: &[u8]) -> Result<Reply, Unread> {
    match api {
        Api::Anthropic => anthropic::reply(body),
        Api::Gemini => gemini::reply(body),
        api => openai::reply(body, api),
    }
}
