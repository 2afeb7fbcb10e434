//! The parts of a message's content.

use assize_core::text::text;
use serde_json::Value;

use super::{Event, Found, first, list, string, tools};

/// Gemini's and Bedrock's parts have no type, and go by their key.
const KEYS: [(&str, &[&str]); 12] = [
    ("text", &["text"]),
    ("tool_call", &["functionCall", "function_call", "toolUse", "toolCall", "tool_call"]),
    ("tool_result", &["functionResponse", "function_response", "toolResult", "toolResponse", "tool_response"]),
    ("code", &["executableCode", "executable_code"]),
    ("code_result", &["codeExecutionResult", "code_execution_result"]),
    ("image", &["image", "image_url"]),
    ("blob", &["inlineData", "inline_data", "fileData", "file_data"]),
    ("document", &["document", "searchResult"]),
    ("wrapper", &["guardContent", "citationsContent", "audioTranscription", "audio_transcription"]),
    ("json", &["json"]),
    ("reasoning", &["reasoningContent", "thoughtSignature", "thought_signature"]),
    ("setting", &["cachePoint", "toolAddition", "toolRemoval"]),
];

enum Kind {
    Text,
    /// Reasoning, or a part that only steers the API.
    Unseen,
    Call,
    Result,
    Code,
    CodeResult,
    Image,
    /// An image, or a file of some other kind.
    Blob,
    Document,
    /// It holds other parts.
    Wrapper,
    Json,
}

/// What a part is, and the object that describes it.
fn kind(part: &Value) -> Option<(Kind, &Value)> {
    let by_key = || {
        KEYS.iter().find_map(|(name, keys)| {
            let body = first(part, keys)?;
            Some((*name, if body.is_object() && *name != "image" { body } else { part }))
        })
    };
    let (name, body) = string(part, &["type"]).map(|name| (name, part)).or_else(by_key)?;
    let kind = match name.replace('-', "_").as_str() {
        _ if part["thought"] == true => Kind::Unseen,
        "text" | "input_text" | "output_text" | "refusal" | "transcription" => Kind::Text,
        "thinking" | "redacted_thinking" | "reasoning" | "reasoning_text" | "reasoning_content" => Kind::Unseen,
        "setting" | "compaction" | "tool_addition" | "tool_removal" | "mcp_tool_listing" | "fallback"
        | "step_start" => Kind::Unseen,
        "tool_use" | "tool_call" | "function_call" | "server_tool_use" | "server_tool_call" | "mcp_tool_use"
        | "invalid_tool_call" => Kind::Call,
        name if name.ends_with("tool_result") || name.ends_with("tool_call_response") => Kind::Result,
        "code" => Kind::Code,
        "code_result" => Kind::CodeResult,
        "image" | "image_url" | "input_image" | "output_image" | "computer_screenshot" => Kind::Image,
        "blob" | "uri" | "file" | "media" => Kind::Blob,
        "document" | "search_result" | "text_plain" => Kind::Document,
        "wrapper" | "non_standard" => Kind::Wrapper,
        "json" => Kind::Json,
        _ => return None,
    };
    Some((kind, body))
}

/// Whether a cell is the content of a message, and not a structured answer: typed parts, as an API writes them.
pub(crate) fn is_content(value: &Value) -> bool {
    let parts = value.as_array().map_or(&[][..], Vec::as_slice);
    let is_plain = |part: &Value| match kind(part) {
        Some((Kind::Text, _)) => {
            let is_usual = |key: &String| {
                ["type", "text", "citations", "annotations", "logprobs", "cache_control"].contains(&key.as_str())
            };
            part["text"].is_string() && part.as_object().is_some_and(|fields| fields.keys().all(is_usual))
        }
        Some((Kind::Call, _)) => part["type"] == "tool_use" && part["id"].is_string(),
        Some((Kind::Result, _)) => part["tool_use_id"].is_string(),
        Some((Kind::Unseen, _)) => part["thinking"].is_string(),
        Some((Kind::Image, _)) => first(part, &["image_url", "source", "base64"]).is_some(),
        _ => false,
    };
    parts.iter().all(|part| part["type"].is_string())
        && parts.iter().any(is_plain)
        && parts
            .iter()
            .all(|part| kind(part).is_some() || string(part, &["type"]).is_some_and(|name| name.starts_with("input_")))
}

pub(super) fn holds_results(content: &Value) -> bool {
    content.as_array().into_iter().flatten().any(|part| matches!(kind(part), Some((Kind::Result, _))))
}

/// Whether a tool's result is parts of a message, and not data of the tool's own.
pub(super) fn is_parts(result: &Value) -> bool {
    let is_part = |part: &Value| {
        let keys = part.as_object().map_or(0, |fields| fields.values().filter(|value| !value.is_null()).count());
        match kind(part) {
            _ if !part["type"].is_string() && keys > 1 => false,
            Some((Kind::Text, _)) => part["text"].is_string() && keys <= 4,
            Some((Kind::Image | Kind::Document, body)) => {
                first(body, &["source", "image", "image_url", "data", "base64"]).is_some()
            }
            Some((Kind::Json, _)) => true,
            _ => string(part, &["type"]).is_some_and(|name| name.starts_with("input_")),
        }
    };
    result.as_array().into_iter().flatten().any(is_part)
}

/// Adds what `content` holds: a text, a part, or a list of either.
pub(super) fn read(content: &Value, role: &str, found: &mut Found<'_>, events: &mut Vec<Event>) {
    let said = |text| Event::Said { role: role.to_owned(), text };
    let parts = match content {
        Value::Array(parts) => parts.as_slice(),
        Value::Object(_) if content["type"].is_string() && kind(content).is_some() => std::slice::from_ref(content),
        Value::Object(fields) if fields.len() == 1 && kind(content).is_some() => std::slice::from_ref(content),
        // ChatGPT's exports.
        Value::Object(_) if let Some(parts) = content["parts"].as_array() => parts,
        plain => return events.push(said(text(plain.clone()))),
    };
    let mut was_cited = false;
    for part in parts {
        let event = match kind(part) {
            _ if let Value::String(text) = part => said(text.clone()),
            Some((Kind::Unseen, _)) => continue,
            Some((Kind::Text, body)) if let Some(words) = string(body, &["text", "content", "value", "refusal"]) => {
                said(words.to_owned())
            }
            Some((Kind::Call, body)) => tools::call(body, found),
            Some((Kind::Result, body)) => {
                let keys = ["content", "response", "result", "output", "server_tool_call_response"];
                tools::result(body, first(body, &keys), found)
            }
            Some((Kind::Code, body)) => tools::code(body),
            Some((Kind::CodeResult, body)) => tools::code_result(body),
            Some((Kind::Image, body)) => said(found.image_part(body)),
            Some((Kind::Blob, body)) => said(found.blob(body)),
            Some((Kind::Json, _)) => said(part["json"].to_string()),
            Some((Kind::Document, body)) => said(document(body, found)),
            Some((Kind::Wrapper, body)) => {
                let inner = first(body, &["content", "value", "text"]).unwrap_or(body);
                said(super::text_of(first(inner, &["text"]).unwrap_or(inner), found))
            }
            Some((Kind::Text, _)) | None => {
                found.not_understood(&name(part));
                continue;
            }
        };
        // An answer is cut into parts where its citations begin and end, which may be within a sentence.
        let is_cited = !list(part, "citations").is_empty() || !part["citationsContent"].is_null();
        match (std::mem::replace(&mut was_cited, is_cited) || is_cited, events.last_mut(), event) {
            (true, Some(Event::Said { text, .. }), Event::Said { text: more, .. }) => text.push_str(&more),
            (_, _, event) => events.push(event),
        }
    }
}

/// A document that is given as text, under its title.
pub(super) fn document(body: &Value, found: &mut Found<'_>) -> String {
    let source = &body["source"];
    let data = first(source, &["data"]).filter(|_| source["type"] == "text");
    let Some(content) =
        data.or_else(|| first(source, &["text", "content"])).or_else(|| first(body, &["text", "content"]))
    else {
        found.not_understood("a document that is not text");
        return String::new();
    };
    let title = string(body, &["title", "name"]).map(|title| format!("{title}\n")).unwrap_or_default();
    title + &super::text_of(content, found)
}

fn name(part: &Value) -> String {
    let key = || part.as_object()?.iter().find(|(_, value)| !value.is_null()).map(|(key, _)| key.as_str());
    match string(part, &["type"]).or_else(key) {
        Some(name) => format!("a part of the type `{}`", assize_core::text::shorten(name, 60)),
        None => "a part with no type".to_owned(),
    }
}
