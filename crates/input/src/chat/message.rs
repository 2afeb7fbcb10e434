//! One message: who sent it, and the calls or the result that stand beside its content.

use std::collections::HashSet;

use assize_core::{literal, text::decoded};
use serde_json::{Value, json};

use super::{Event, Found, first, items, list, parts, string, tags, tools};

const CONTENT: [&str; 6] = ["content", "value", "text", "parts", "message", "refusal"];

/// The message inside LangChain's two wrappers, and the name of its class.
fn unwrapped(message: &Value) -> (&Value, Option<&str>) {
    let class = list(message, "id").last().and_then(Value::as_str).or_else(|| string(message, &["type"]));
    let inner = first(message, &["kwargs", "data"]).filter(|inner| inner.is_object() && class.is_some());
    (inner.unwrap_or(message), class)
}

fn role_named(name: &str) -> String {
    let name = name.trim().to_lowercase();
    match name.as_str() {
        "human" | "customer" => "user".into(),
        "ai" | "gpt" | "bot" | "model" | "chatbot" | "agent" => "assistant".into(),
        "function" | "observation" | "ipython" | "function_response" | "tool_response" | "tool_result" => "tool".into(),
        "tool_call" => "function_call".into(),
        _ => name,
    }
}

fn is_usual(role: &str) -> bool {
    ["user", "assistant", "system", "developer", "tool"].contains(&role)
}

fn role(message: &Value) -> Option<String> {
    if let Some([Value::String(name), _]) = message.as_array().map(Vec::as_slice) {
        return Some(role_named(name)).filter(|role| is_usual(role));
    }
    let (inner, class) = unwrapped(message);
    let of_class = || {
        let name = class?.trim_end_matches("Chunk").trim_end_matches("Message");
        Some(role_named(name)).filter(|role| is_usual(role) && inner.get("content").is_some())
    };
    // In Gemini's form, the user's role may be left out.
    let of_parts = || inner["parts"].is_array().then(|| "user".to_owned());
    string(inner, &["role", "from", "speaker"]).map(role_named).or_else(of_class).or_else(of_parts)
}

pub(crate) fn is_transcript(value: &Value) -> bool {
    let has_content = |message: &Value| {
        let inner = unwrapped(message).0;
        role(message).is_some() && (message.is_array() || first(inner, &CONTENT).or(inner.get("tool_calls")).is_some())
    };
    let is_item = |item: &Value| role(item).is_some() || string(item, &["type"]).is_some();
    let items = value.as_array().map_or(&[][..], Vec::as_slice);
    items.iter().any(|item| has_content(item) || items::is_call(item)) && items.iter().all(is_item)
}

/// Whether it is one message of the assistant's, as an API writes it.
pub(super) fn is_assistants(message: &Value) -> bool {
    let inner = unwrapped(message).0;
    let is_ours = inner["speaker"].is_null() && inner["role"] != "agent";
    let has_body =
        ["content", "parts", "tool_calls"].iter().any(|key| inner.get(key).is_some()) || inner["from"] == "gpt";
    message.is_object() && is_ours && has_body && role(message).is_some_and(|role| role == "assistant")
}

/// Whether it is messages in which only the assistant and its tools speak.
pub(super) fn is_reply(value: &Value) -> bool {
    let is_own = |item| role(item).is_none_or(|role| ["assistant", "tool", "function_call"].contains(&role.as_str()));
    is_transcript(value) && value.as_array().into_iter().flatten().all(is_own)
}

pub(super) fn read(message: &Value, found: &mut Found<'_>, events: &mut Vec<Event>) {
    let role = match role(message) {
        _ if items::read(message, found, events) => return,
        Some(role) => role,
        None => {
            return found.not_understood(&match string(message, &["type"]) {
                Some(kind) => format!("an item of the type `{kind}`"),
                None => "an item with no role".to_owned(),
            });
        }
    };
    let pair = message.as_array().map(|pair| json!({"content": pair[1]}));
    let message = pair.as_ref().unwrap_or(unwrapped(message).0);
    let content = first(message, &CONTENT).or_else(|| first(&message["audio"], &["transcript"]));
    // In OpenAI's Harmony format, reasoning is a message of its own.
    if message["channel"] == "analysis" && role == "assistant" && calls_beside(message).is_empty() {
        return;
    }
    let written_out = content.and_then(Value::as_str).filter(|text| role != "tool" && text.starts_with('['));
    let written_out = written_out.and_then(literal::parse).filter(parts::is_content);
    let content = written_out.as_ref().or(content);
    let mut own = Vec::new();
    match (role.as_str(), content) {
        ("tool", content) if !content.is_some_and(parts::holds_results) => {
            own.extend(tags::results(content).unwrap_or_else(|| vec![tools::result(message, content, found)]));
        }
        ("function_call", Some(calls)) => tags::calls_written_out(calls, found, &mut own),
        ("user", content) if let Some(results) = tags::results(content) => own = results,
        (_, Some(content)) => parts::read(content, &role, found, &mut own),
        (_, None) if !message["audio"].is_null() => found.not_understood("audio"),
        (_, None) if message.get("content").is_none() && calls_beside(message).is_empty() && role != "system" => {
            found.not_understood("a message with no content");
        }
        (_, None) => {}
    }
    // Ollama's form.
    for image in list(message, "images") {
        let text = found.image_part(image);
        own.push(Event::Said { role: role.clone(), text });
    }
    // LangChain may write one call both in the content and beside it.
    let id = |event: &Event| if let Event::Call(id, _) = event { id.clone() } else { None };
    let known: HashSet<_> = own.iter().filter_map(id).collect();
    let calls = calls_beside(message).into_iter().map(|call| tools::call(&call, found));
    own.extend(calls.filter(|call| id(call).is_none_or(|id| !known.contains(&id))));
    // In Vercel's and DeepEval's forms, the calls and their results came before the message's words.
    let mut invoked = Vec::new();
    for call in ["toolInvocations", "toolsCalled", "tools_called"].into_iter().flat_map(|key| list(message, key)) {
        invoked.push(tools::call(call, found));
        invoked.extend(first(call, &["result", "output"]).map(|result| tools::result(call, Some(result), found)));
    }
    events.append(&mut invoked);

    let has_results = own.iter().any(|event| matches!(event, Event::Result(_)));
    if own.is_empty() {
        own.push(Event::Said { role, text: String::new() });
    }
    for event in joined(own) {
        match event {
            Event::Said { role, text } if role == "assistant" => tags::assistant_text(&text, found, events),
            Event::Said { text, .. } if has_results => events.push(Event::Aside(text)),
            other => events.push(other),
        }
    }
}

/// LangChain keeps the provider's own form of the same calls under `additional_kwargs`.
fn calls_beside(message: &Value) -> Vec<Value> {
    let of = |message: &Value| -> Vec<Value> {
        let keys = ["tool_calls", "toolCalls", "invalid_tool_calls", "function_call"];
        let calls = keys.into_iter().flat_map(|key| match decoded(message[key].clone()) {
            Value::Array(calls) => calls,
            Value::String(text) if text.trim().is_empty() => Vec::new(),
            one @ (Value::Object(_) | Value::String(_)) => vec![one],
            _ => Vec::new(),
        });
        calls.filter(|call| *call != json!({})).collect()
    };
    Some(of(message)).filter(|calls| !calls.is_empty()).unwrap_or_else(|| of(&message["additional_kwargs"]))
}

/// Texts that follow one another are one.
fn joined(mut events: Vec<Event>) -> Vec<Event> {
    events.dedup_by(|next, last| {
        let (Event::Said { text: more, .. }, Event::Said { text, .. }) = (next, last) else { return false };
        text.extend([if text.is_empty() || more.is_empty() { "" } else { "\n" }, more]);
        true
    });
    events
}
