//! Chat transcripts, in the forms of OpenAI's chat and Responses APIs, Anthropic, Gemini, Bedrock Converse, ShareGPT,
//! LangChain and OpenTelemetry.
//!
//! Every form is read into one list of [`Event`]s, which [`Transcript`] then folds into turns. Reasoning is dropped.
//! Whatever is not understood is noted in [`Found`], and makes its case an error.

mod answer;
pub(crate) mod envelope;
mod items;
mod media;
mod message;
mod parts;
mod tags;
mod tools;
mod turns;

use assize_core::{Error, Result, Step};
use serde_json::Value;

pub use answer::read_reply;
pub(crate) use media::Found;
pub use media::image_beside;
pub(crate) use message::is_transcript;
pub(crate) use parts::is_content;
pub(crate) use tools::are_recorded_calls;
pub(crate) use turns::Transcript;

#[derive(Debug)]
pub(crate) enum Event {
    Said {
        role: String,
        text: String,
    },
    /// With the id that its result will give.
    Call(Option<String>, Box<Step>),
    Result(ToolResult),
    /// Words that a person sent along with a tool's result.
    Aside(String),
}

#[derive(Debug, Default)]
pub(crate) struct ToolResult {
    call: Option<String>,
    name: Option<String>,
    value: Value,
    failed: bool,
}

/// What happened in a list of messages, in order.
pub(crate) fn events(messages: &Value, found: &mut Found<'_>) -> Result<Vec<Event>> {
    let example = r#"a transcript is [{"role": "user", "content": "…"}, {"role": "assistant", "content": "…"}]"#;
    let list = messages.as_array().ok_or_else(|| {
        let text = messages.as_str().filter(|text| text.trim_start().starts_with('['));
        let cause = text.and_then(|text| serde_json::from_str::<Value>(text).err());
        let cause = cause.map(|cause| format!(", since its JSON is cut off or damaged: {cause}")).unwrap_or_default();
        Error::invalid(format!("not a list of messages{cause}")).help(example)
    })?;
    let mut events = Vec::new();
    for (number, message) in (1..).zip(list) {
        found.message = Some(number);
        message::read(message, found, &mut events);
    }
    found.message = None;
    Ok(events)
}

/// The text of a system prompt or of a message's content, which may be a string or parts.
pub(crate) fn text_of(content: &Value, found: &mut Found<'_>) -> String {
    let content = first(content, &["parts", "content"]).unwrap_or(content);
    let mut events = Vec::new();
    parts::read(content, "system", found, &mut events);
    let texts =
        events.into_iter().filter_map(|event| if let Event::Said { text, .. } = event { Some(text) } else { None });
    texts.collect::<Vec<_>>().join("\n")
}

/// The first of `keys` that has a value. The SDKs write a key that is not set as null.
fn first<'a>(value: &'a Value, keys: &[&str]) -> Option<&'a Value> {
    keys.iter().filter_map(|key| value.get(key)).find(|value| !value.is_null())
}

fn string<'a>(value: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| value.get(key)?.as_str())
}

fn list<'a>(value: &'a Value, key: &str) -> &'a [Value] {
    value[key].as_array().map_or(&[], Vec::as_slice)
}
