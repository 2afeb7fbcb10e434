//! Tool calls and results that are written into a message's text, as in ShareGPT and the Hermes and Qwen templates.

use assize_core::{conversation::without_reasoning, text::decoded};
use serde_json::Value;

use super::{Event, Found, ToolResult, tools};

const CALL: (&str, &str) = ("<tool_call>", "</tool_call>");
/// Glaive's tag, which has no end.
const OPEN_CALL: &str = "<functioncall>";
const RESULT: (&str, &str) = ("<tool_response>", "</tool_response>");

/// Adds the assistant's words without its reasoning, and each call among them.
pub(super) fn assistant_text(text: &str, found: &mut Found<'_>, events: &mut Vec<Event>) {
    let said = |text: &str| Event::Said { role: "assistant".to_owned(), text: text.to_owned() };
    let whole = without_reasoning(text).replace(OPEN_CALL, CALL.0).replace("<|endoftext|>", "");
    let mut rest = whole.as_str();
    // A tag within backticks is being talked about.
    while let Some((before, after)) = rest.split_once(CALL.0).filter(|(before, _)| !is_in_code(before)) {
        events.extend(Some(before.trim()).filter(|words| !words.is_empty()).map(said));
        let (call, after) = after.split_once(CALL.1).unwrap_or((after, ""));
        calls(call, found, events);
        rest = after.trim();
    }
    if !rest.is_empty() || rest.len() == whole.len() {
        events.push(said(rest));
    }
}

pub(super) fn has_call(text: &str) -> bool {
    text.split_once(CALL.0)
        .is_some_and(|(before, after)| !is_in_code(before) && after.trim_start().starts_with(['{', '[']))
}

fn is_in_code(before: &str) -> bool {
    before.matches('`').count() % 2 == 1
}

/// The content of a message in the role `function_call`: one call or a list of them, as JSON or between tags.
pub(super) fn calls_written_out(content: &Value, found: &mut Found<'_>, events: &mut Vec<Event>) {
    match content {
        Value::String(text) if text.contains(CALL.0) => assistant_text(text, found, events),
        Value::String(text) => calls(without_reasoning(text), found, events),
        other => calls(&other.to_string(), found, events),
    }
}

fn calls(json: &str, found: &mut Found<'_>, events: &mut Vec<Event>) {
    match decoded(json.trim().into()) {
        Value::Array(calls) => events.extend(calls.iter().map(|call| tools::call(call, found))),
        call @ Value::Object(_) => events.push(tools::call(&call, found)),
        _ => found.not_understood("a tool call that is not JSON"),
    }
}

/// The results in a text that begins with one.
pub(super) fn results(content: Option<&Value>) -> Option<Vec<Event>> {
    let results = content?.as_str()?.trim_start().strip_prefix(RESULT.0)?.split(RESULT.0).map(|result| {
        let mut value = decoded(result.split(RESULT.1).next().unwrap_or_default().trim().into());
        let name = value["name"].as_str().filter(|_| value.get("content").is_some()).map(str::to_owned);
        let value = if name.is_some() { value["content"].take() } else { value };
        Event::Result(ToolResult { name, value, ..ToolResult::default() })
    });
    Some(results.collect())
}
