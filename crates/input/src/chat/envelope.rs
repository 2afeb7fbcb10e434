//! The messages inside the body of a provider's request or reply.
//!
//! Each shape is known by more than one key, so that a structured answer is not taken for one.

use assize_core::text::{excerpt, text};
use serde_json::{Value, json};

use super::{first, is_transcript, list, message, parts, string};

/// The keys that hold the reply, where a row is itself the body of one.
pub(crate) const REPLY_KEYS: [&str; 4] = ["choices", "candidates", "content", "message"];

const SYSTEM: [&str; 4] = ["system", "instructions", "systemInstruction", "system_instruction"];
/// What else a request holds, if it names no model.
const SETTINGS: [&str; 11] = [
    "tools",
    "tool_choice",
    "toolConfig",
    "temperature",
    "max_tokens",
    "stream",
    "config",
    "generationConfig",
    "inferenceConfig",
    "safetySettings",
    "anthropic_version",
];

/// The messages of a request, with its system prompt first.
pub(crate) fn request(body: &Value) -> Option<Value> {
    if is_transcript(body) {
        return Some(body.clone());
    }
    let keys = body.as_object()?.keys().map(String::as_str);
    let others: Vec<_> = keys.filter(|key| !["messages", "contents", "input"].contains(key)).collect();
    let is_known = |key: &&str| SYSTEM.contains(key) || SETTINGS.contains(key);
    let names_model = first(body, &["model", "modelId"]).is_some();
    let messages = match first(body, &["messages", "contents", "input"])? {
        _ if !names_model && !others.iter().all(is_known) => return None,
        Value::String(question) if others.iter().any(is_known) => vec![json!({"role": "user", "content": question})],
        Value::String(question) if others == ["model"] => vec![json!({"role": "user", "content": question})],
        messages => messages.as_array().filter(|_| is_transcript(messages))?.clone(),
    };
    let system = first(body, &SYSTEM).or_else(|| first(&body["config"], &SYSTEM));
    let system = system.map(|prompt| json!({"role": "system", "content": first(prompt, &["parts"]).unwrap_or(prompt)}));
    Some(system.into_iter().chain(messages).collect())
}

/// The messages of a reply, or why it has none. `None` if `body` is no reply.
pub(crate) fn reply(body: &Value) -> Option<Result<Value, String>> {
    let one = |message: &Value| Some(Ok(json!([message])));
    let said = |content: &Value| one(&json!({"role": "assistant", "content": content}));
    let failed = |what: &str, cause: &Value| Some(Err(format!("{what}: {}", excerpt(&text(cause.clone())))));
    let has = |keys: &[&str]| first(body, keys).is_some();
    let (choice, candidate, error) = (&body["choices"][0], &body["candidates"][0], &body["error"]);
    let is_chunk = |body: &Value| body["choices"][0]["delta"].is_object() || body["type"] == "message_start";
    match body {
        _ if is_chunk(body) || is_chunk(&body[0]) => {
            Some(Err("the reply is a stream of chunks, which assize cannot read".to_owned()))
        }
        Value::Array(_) if message::is_reply(body) => Some(Ok(body.clone())),
        Value::Array(_) if parts::is_content(body) => said(body),
        Value::Object(_) if is_api_error(body) => failed("the reply is an error", &error["message"]),
        Value::Object(_) if message::is_assistants(&choice["message"]) => one(&choice["message"]),
        Value::Object(_) if choice["text"].is_string() && choice.get("finish_reason").is_some() => {
            said(&choice["text"])
        }
        Value::Object(_) if body["object"] == "response" => Some(Ok(list(body, "output").into())),
        Value::Object(_) if candidate["content"]["parts"].is_array() => said(&candidate["content"]["parts"]),
        Value::Object(_) if let Some(cause) = first(candidate, &["finishReason", "finish_reason"]) => {
            failed("the reply has no content", cause)
        }
        Value::Object(_)
            if let Some(feedback) = first(body, &["promptFeedback", "prompt_feedback"])
                && let Some(cause) = first(feedback, &["blockReason", "block_reason"]) =>
        {
            failed("the prompt was blocked", cause)
        }
        Value::Object(_) if message::is_assistants(body) => one(body),
        Value::Object(_) if has(&["stop_reason"]) && parts::is_content(&body["content"]) => said(&body["content"]),
        // Ollama's two forms.
        Value::Object(_) if message::is_assistants(&body["message"]) => one(&body["message"]),
        Value::Object(_) if body["done"].is_boolean() && has(&["model"]) && has(&["response"]) => {
            said(&body["response"])
        }
        // Bedrock's.
        Value::Object(_) if message::is_assistants(&body["output"]["message"]) => one(&body["output"]["message"]),
        Value::Object(_) if has(&["status_code", "statusCode"]) => reply(&body["body"]),
        // LangGraph's state, which repeats the prompt.
        Value::Object(fields) if fields.len() == 1 && is_transcript(&body["messages"]) => {
            Some(Ok(body["messages"].clone()))
        }
        _ => None,
    }
}

fn is_api_error(body: &Value) -> bool {
    let is_alone = || {
        let mut keys = body.as_object().into_iter().flat_map(|fields| fields.keys());
        keys.all(|key| ["error", "type", "request_id"].contains(&key.as_str()))
    };
    let error = &body["error"];
    string(error, &["message"]).is_some()
        && (body["object"] == "response" || first(error, &["type", "status"]).is_some() && is_alone())
}
