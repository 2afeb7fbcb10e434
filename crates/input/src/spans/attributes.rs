//! What a span was asked and what it answered, under the OpenInference and GenAI conventions.

use std::collections::BTreeMap;

use assize_core::Message;
use serde_json::{Value, json};

use super::Span;
use crate::{
    chat::{self, ChatMessage, decoded},
    row::Cell,
};

#[derive(Clone, Copy)]
pub(super) enum Side {
    Input,
    Output,
}

impl Side {
    fn pick<T>(self, input: T, output: T) -> T {
        match self {
            Self::Input => input,
            Self::Output => output,
        }
    }
}

/// The last question put to the span, and the turns before it.
pub(super) fn question(span: &Span) -> Option<(String, Vec<Message>)> {
    let mut turns = messages(span, Side::Input);
    let Some(last) = turns.iter().rposition(ChatMessage::is_question) else {
        return Some((plain(span, Side::Input)?, Vec::new()));
    };
    let question = turns.drain(last..).next()?.text;
    Some((question, turns.into_iter().map(ChatMessage::into_message).collect()))
}

pub(super) fn answer(span: &Span) -> Option<String> {
    let reply = messages(span, Side::Output).into_iter().rfind(|turn| turn.role == "assistant");
    reply.map(|turn| turn.text).or_else(|| plain(span, Side::Output))
}

pub(super) fn messages(span: &Span, side: Side) -> Vec<ChatMessage> {
    let whole = span.value(&[side.pick("gen_ai.input.messages", "gen_ai.output.messages")]).cloned().map(decoded);
    let flat = || {
        let prefixes = side.pick(["llm.input_messages", "gen_ai.prompt"], ["llm.output_messages", "gen_ai.completion"]);
        let items = prefixes.iter().map(|prefix| indexed(span, prefix)).find(|items| !items.is_empty())?;
        Some(items.iter().map(|item| flat_message(item, side)).collect())
    };
    // Frameworks record their state, with the messages under a key, and LangChain wraps each in `data`.
    let state = || {
        let value = raw(span, side)?;
        let messages = value.get("messages").unwrap_or(&value).as_array()?.iter();
        let unwrapped = messages.map(|message| match (message.get("data"), message.as_array().map(Vec::as_slice)) {
            (Some(data), _) => json!({"role": message["type"], "content": data["content"]}),
            (_, Some([role, content])) => json!({"role": role, "content": content}),
            _ => message.clone(),
        });
        Some(unwrapped.collect()).filter(chat::is_transcript)
    };
    whole.or_else(flat).or_else(state).and_then(|messages| chat::turns(&messages).ok()).unwrap_or_default()
}

/// A message whose parts were flattened to keys such as `message.role` and `message.contents.0.message_content.text`.
fn flat_message(item: &[(&str, &Value)], side: Side) -> Value {
    let ending = |ends: &'static [&str]| item.iter().filter(move |(key, _)| ends.iter().any(|end| key.ends_with(end)));
    let role = ending(&["role"]).next().map_or(side.pick("user", "assistant").into(), |(_, role)| (*role).clone());
    let parts: Vec<_> =
        ending(&["content", ".text"]).map(|(_, text)| Cell::from((*text).clone()).into_text()).collect();
    json!({"role": role, "content": parts.join("\n")})
}

/// The attributes `PREFIX.N.KEY`, as a list of each N's keys and values.
fn indexed<'a>(span: &'a Span, prefix: &str) -> Vec<Vec<(&'a str, &'a Value)>> {
    let mut items: BTreeMap<u64, Vec<_>> = BTreeMap::new();
    for (key, value) in &span.attributes {
        if let Some((index, key)) = key.strip_prefix(prefix).and_then(|rest| rest.strip_prefix('.')?.split_once('.'))
            && let Ok(index) = index.parse()
        {
            items.entry(index).or_default().push((key, value));
        }
    }
    items.into_values().collect()
}

pub(super) fn raw(span: &Span, side: Side) -> Option<Value> {
    span.value(&side.pick(["input.value", "gen_ai.prompt"], ["output.value", "gen_ai.completion"]))
        .cloned()
        .map(decoded)
}

/// The recorded text. A chain's `{"question": "…"}` or `{"answer": "…"}` gives the text inside.
pub(super) fn plain(span: &Span, side: Side) -> Option<String> {
    let keys: &[&str] = side.pick(
        &["input", "question", "query", "prompt", "task"],
        &["output", "answer", "result", "response", "final_output"],
    );
    let value = raw(span, side)?;
    let mut inner = keys.iter().filter_map(|key| value.get(key)?.as_str());
    match (inner.next(), inner.next()) {
        (Some(text), None) => Some(text.into()),
        _ => span.text(&side.pick(["input.value", "gen_ai.prompt"], ["output.value", "gen_ai.completion"])),
    }
}

/// The text of the documents that a retriever found.
pub(super) fn passages(span: &Span) -> Vec<String> {
    let documents = indexed(span, "retrieval.documents").into_iter().flatten();
    documents
        .filter(|(key, _)| *key == "document.content")
        .filter_map(|(_, text)| Some(text.as_str()?.into()))
        .collect()
}
