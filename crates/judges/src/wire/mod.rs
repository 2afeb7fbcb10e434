//! The providers' protocols: pure functions from requests to bytes, and from bytes to replies and errors.

mod anthropic;
mod batch;
mod decisions;
mod gemini;
mod headers;
mod openai;
mod rejection;

use assize_core::Image;
use serde_json::Value;
use std::borrow::Cow;

use assize_core::{Error, Reply, Request, Result};
pub use batch::BatchState;
pub(crate) use batch::{BatchApi, Item};
pub(crate) use headers::ceiling;
use openai::Dialect;
pub(crate) use rejection::Rejection;
use reqwest::Url;
use secrecy::ExposeSecret;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::{Kind, endpoint::Endpoint};

/// How one kind of server is spoken to. Its addresses, variables and prices are in `data/models.json`.
pub(crate) trait Protocol: Sync {
    fn url(&self, endpoint: &Endpoint) -> Url;

    /// The headers of every request, the key's among them.
    fn headers<'a>(&self, endpoint: &'a Endpoint) -> Vec<(&'a str, String)> {
        key_header(endpoint, "authorization")
    }

    fn body(&self, endpoint: &Endpoint, request: &Request, dropped: Dropped) -> Result<Vec<u8>>;

    /// The reply in the body of an HTTP 200.
    fn reply(&self, request: &Request, body: &[u8]) -> Result<Reply, Unread>;

    /// Whether a request may hold `extra`, and can be sent again without it.
    fn can_drop(&self, extra: Extra) -> bool;

    fn kind(&self) -> Kind {
        Kind::Chat
    }

    fn batches(&self) -> Option<&'static dyn BatchApi> {
        None
    }

    /// What to do when the server does not know the model.
    fn model_help(&self, _: &Endpoint) -> Option<String> {
        None
    }
}

impl Endpoint {
    pub fn protocol(&self) -> &'static dyn Protocol {
        match self.vendor.api.as_str() {
            "openai" => &Dialect::OpenAi,
            "azure" => &Dialect::Azure,
            "deepseek" => &Dialect::DeepSeek,
            "ollama" => &Dialect::Ollama,
            "openrouter" => &Dialect::OpenRouter,
            "anthropic" => &anthropic::Anthropic,
            "gemini" => &gemini::Gemini,
            "openai-decisions" => &decisions::OpenAi,
            "gemini-decisions" => &decisions::Gemini,
            other => unreachable!("data/models.json names the protocol `{other}`"),
        }
    }
}

/// Something that we add to a request by default, and can do without.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extra {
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

/// A user's message: plain text, or with images, parts.
#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a> {
    Text(&'a str),
    Parts(Vec<Value>),
}

impl<'a> Content<'a> {
    /// Each image comes after its marker, and the text last, as providers advise. `image_part` is given the image's
    /// media type and Base64.
    fn new(
        text: &'a str,
        images: &[Image],
        text_part: impl Fn(&str) -> Value,
        image_part: impl Fn(&Image, (&str, &str)) -> Value,
    ) -> Self {
        if images.is_empty() {
            return Self::Text(text);
        }
        let labelled = |image: &Image| Some([text_part(&image.marker()), image_part(image, image.data()?)]);
        Self::Parts(images.iter().filter_map(labelled).flatten().chain([text_part(text)]).collect())
    }
}

/// A chat request in the shape that one server takes.
struct Prompt<'a> {
    system: Option<Cow<'a, str>>,
    user: Cow<'a, str>,
    images: &'a [Image],
    schema: Option<&'a RawValue>,
    /// Whether to ask for JSON of any shape, the schema being in the text.
    json_mode: bool,
    effort: Option<&'a str>,
}

impl<'a> Prompt<'a> {
    fn new(endpoint: &'a Endpoint, request: &'a Request, dropped: Dropped) -> Result<Self> {
        let Request::Chat(chat) = request else { return Err(wrong_kind()) };
        let takes_schema = dropped.keeps(Extra::Schema) && endpoint.protocol().can_drop(Extra::Schema);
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
        Ok(Self {
            system: Some(system).filter(|text| !text.is_empty()),
            user,
            images: &chat.images,
            schema: chat.schema.as_deref().filter(|_| takes_schema),
            json_mode: in_text.is_some() && dropped.keeps(Extra::JsonMode),
            effort: endpoint.effort().filter(|_| dropped.keeps(Extra::Effort)),
        })
    }

    /// `body`, which holds this prompt, as JSON.
    fn write(&self, body: &impl Serialize) -> Result<Vec<u8>> {
        let text_size = self.system.as_deref().map_or(0, str::len) + self.user.len();
        let mut bytes = Vec::with_capacity(text_size + text_size / 8 + 1024);
        serde_json::to_writer(&mut bytes, body)
            .map_err(|error| Error::invalid(format!("cannot write the request: {error}")))?;
        Ok(bytes)
    }
}

pub(crate) fn wrong_kind() -> Error {
    Error::invalid("it does not take this kind of request")
}

/// The header that holds the key, if there is one: `usual`, unless the user named another.
fn key_header<'a>(endpoint: &'a Endpoint, usual: &'a str) -> Vec<(&'a str, String)> {
    let name = endpoint.settings.api_key_header.as_deref().unwrap_or(usual);
    let scheme = if name.eq_ignore_ascii_case("authorization") { "Bearer " } else { "" };
    Vec::from_iter(endpoint.credential.key.as_ref().map(|key| (name, format!("{scheme}{}", key.expose_secret()))))
}
