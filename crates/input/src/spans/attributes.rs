//! What a span was asked and what it answered, under the OpenInference and GenAI conventions.

use std::collections::BTreeMap;

use assize_core::{
    conversation::without_reasoning,
    text::{decoded, text},
};
use serde_json::{Map, Value, json};

use super::Span;
use crate::chat::{self, Event, Found, Transcript};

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

/// The last question put to the span.
pub(super) fn question(span: &Span) -> Option<String> {
    let transcript = Transcript::new(events(span, Side::Input, &mut Found::default()));
    transcript.into_last().question.or_else(|| plain(span, Side::Input))
}

/// Its reply: its words, or else the tool calls that it ends on.
pub(super) fn answer(span: &Span, found: &mut Found<'_>) -> Option<String> {
    let reply = Transcript::new(events(span, Side::Output, found)).into_last().answer();
    reply.or_else(|| Some(without_reasoning(&plain(span, Side::Output)?).to_owned()))
}

pub(super) fn events(span: &Span, side: Side, found: &mut Found<'_>) -> Vec<Event> {
    let whole = span.value(&[side.pick("gen_ai.input.messages", "gen_ai.output.messages")]).cloned().map(decoded);
    let flat = || {
        let prefixes = side.pick(["llm.input_messages", "gen_ai.prompt"], ["llm.output_messages", "gen_ai.completion"]);
        let items = prefixes.iter().map(|prefix| indexed(span, prefix)).find(|items| !items.is_empty())?;
        Some(items.into_iter().map(|item| flat_message(item, side)).collect())
    };
    // Frameworks record their state, with the messages under a key.
    let state = || {
        let value = raw(span, side)?;
        Some(value.get("messages").cloned().unwrap_or(value)).filter(chat::is_transcript)
    };
    let Some(messages) = whole.or_else(flat).or_else(state) else { return Vec::new() };
    chat::events(&messages, found).unwrap_or_else(|_| {
        found.fault(&format!("the messages of the span `{}` are not a whole list; they may have been cut", span.name));
        Vec::new()
    })
}

pub(super) fn system_prompt(span: &Span, found: &mut Found<'_>) -> Option<String> {
    span.value(&["gen_ai.system_instructions"]).map(|parts| chat::text_of(&decoded(parts.clone()), found))
}

/// A message whose fields were flattened to keys such as `message.role` and `message.contents.0.message_content.text`.
fn flat_message(mut item: Value, side: Side) -> Value {
    let mut message = item.get_mut("message").map(Value::take).unwrap_or(item);
    let inner = |list: &Value, key: &str| -> Vec<Value> {
        numbered(list).into_iter().map(|item| item.get(key).cloned().unwrap_or(item)).collect()
    };
    let mut calls = inner(&message["tool_calls"], "tool_call");
    if let Some(name) = message.get("function_call_name") {
        calls.push(json!({"name": name, "arguments": message["function_call_arguments_json"]}));
    }
    let mut parts = inner(&message["contents"], "message_content");
    // Such a part only marks where one of `tool_calls` stood.
    parts.retain(|part| part["type"] != "tool_use");
    json!({
        "role": message.get("role").cloned().unwrap_or(side.pick("user", "assistant").into()),
        "content": if parts.is_empty() { message["content"].take() } else { parts.into() },
        "tool_calls": calls,
        "tool_call_id": message["tool_call_id"],
        "name": message["name"],
    })
}

/// The attributes `PREFIX.N.KEY`, as an object for each N, nested by the dots of its keys.
fn indexed(span: &Span, prefix: &str) -> Vec<Value> {
    /// The conventions' keys have fewer parts. Any more stay in one key, so that a key cannot nest without limit.
    const DEEPEST: usize = 10;
    let mut tree = Value::Object(Map::new());
    for (key, value) in &span.attributes {
        let Some(path) = key.strip_prefix(prefix).and_then(|rest| rest.strip_prefix('.')) else { continue };
        let leaf = path.splitn(DEEPEST, '.').fold(&mut tree, |node, key| {
            if !node.is_object() {
                *node = Value::Object(Map::new());
            }
            &mut node[key]
        });
        leaf.clone_from(value);
    }
    numbered(&tree).into_iter().filter(Value::is_object).collect()
}

/// The values of an object whose keys are numbers, in their order.
fn numbered(object: &Value) -> Vec<Value> {
    let items =
        object.as_object().into_iter().flatten().filter_map(|(key, item)| Some((key.parse().ok()?, item.clone())));
    items.collect::<BTreeMap<u64, _>>().into_values().collect()
}

fn raw(span: &Span, side: Side) -> Option<Value> {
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
    let flat = indexed(span, "retrieval.documents").into_iter().map(|mut item| item["document"].take());
    let whole = span.value(&["gen_ai.retrieval.documents"]).cloned().map(decoded);
    let documents = flat.chain(whole.iter().filter_map(Value::as_array).flatten().cloned());
    let content =
        |document: Value| ["content", "text", "page_content"].iter().find_map(|key| document.get(key).cloned());
    documents.filter_map(content).map(text).collect()
}
