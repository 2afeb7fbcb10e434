//! Tool calls and their results, under each form's names for their fields.

use assize_core::{Step, StepKind, StepStatus, text::decoded};
use serde_json::{Value, json};

use super::{Event, Found, ToolResult, first, parts, string};

/// Gemini's code runs under no name of its own.
const CODE_TOOL: &str = "code_execution";

pub(super) fn call_of(id: Option<&str>, name: &str, arguments: Option<Value>) -> Event {
    let step =
        Step { kind: StepKind::ToolCall, tool_name: Some(name.to_owned()), tool_args: arguments, ..Step::default() };
    Event::Call(id.map(str::to_owned), Box::new(step))
}

pub(super) fn call(call: &Value, found: &mut Found<'_>) -> Event {
    let inner = first(call, &["function", "custom"]).filter(|inner| inner.is_object()).unwrap_or(call);
    let bare_name = call.as_str().filter(|name| !name.contains([' ', '{', '(']));
    let name = string(inner, &["name", "function", "toolName", "tool_name", "toolType", "tool_type"]).or(bare_name);
    if name.is_none() {
        found.not_understood("a tool call with no name");
    }
    let arguments = first(
        inner,
        &["arguments", "input", "args", "parameters", "inputParameters", "input_parameters", "server_tool_call"],
    )
    .cloned()
    .map(decoded);
    let id = string(call, &["call_id", "toolUseId", "toolCallId", "id"]);
    let mut event = call_of(id, name.unwrap_or_default(), arguments);
    // The model did not finish writing such a call, or LangChain could not parse it, so it never ran.
    if let (Event::Call(_, step), true) =
        (&mut event, call["type"] == "invalid_tool_call" || call["status"] == "incomplete")
    {
        step.status = StepStatus::Failure;
        step.error = string(call, &["error"]).map(str::to_owned);
    }
    event
}

/// Whether it is calls as an API recorded them. A list with only names and arguments may be the calls that are expected.
pub(crate) fn are_recorded_calls(calls: &Value) -> bool {
    let is_recorded =
        |call: &Value| call["function"].is_object() || first(call, &["id", "call_id"]).and(call.get("name")).is_some();
    calls.as_array().is_some_and(|calls| !calls.is_empty() && calls.iter().all(is_recorded))
}

/// `holder` is the message, the part or the item that has the result's `content`.
pub(super) fn result(holder: &Value, content: Option<&Value>, found: &mut Found<'_>) -> Event {
    let error = first(holder, &["error"]);
    let content = content.or(error).unwrap_or(&Value::Null);
    let failed = error.is_some()
        || first(holder, &["is_error", "isError"]).is_some_and(|flag| *flag == true)
        || matches!(string(holder, &["status"]), Some("error" | "failed" | "incomplete"))
        || string(content, &["type"]).is_some_and(|kind| kind.ends_with("_error"))
        || content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice).iter().any(is_failed_command);
    // A message's own `id` is not that of a call.
    let own_id = string(holder, &["id"]).filter(|_| first(holder, &["role", "additional_kwargs"]).is_none());
    let call = string(holder, &["tool_call_id", "tool_use_id", "call_id", "toolUseId", "toolCallId"]).or(own_id);
    let name = string(holder, &["name", "tool_name", "toolName", "function"]);
    let (call, name) = (call.map(str::to_owned), name.map(str::to_owned));
    let mut value = value(content, found);
    // Gemini sends a result's images beside it.
    if holder.get("response").is_some() && holder["parts"].as_array().is_some_and(|parts| !parts.is_empty()) {
        value = json!([value, super::text_of(holder, found)]);
    }
    Event::Result(ToolResult { call, name, value, failed })
}

fn is_failed_command(result: &Value) -> bool {
    let code = result["return_code"].as_i64().or(result["outcome"]["exit_code"].as_i64());
    code.is_some_and(|code| code != 0) || result["outcome"]["type"] == "timeout"
}

fn value(content: &Value, found: &mut Found<'_>) -> Value {
    let content = decoded(content.clone());
    if parts::is_parts(&content) { decoded(super::text_of(&content, found).into()) } else { readable(content, found) }
}

/// A tool's own data, without what only its provider can read, and with a marker for each image.
fn readable(value: Value, found: &mut Found<'_>) -> Value {
    let is_mcp_media = value["data"].is_string() && first(&value, &["mimeType", "mime_type"]).is_some();
    match value {
        Value::Array(items) => items.into_iter().map(|item| readable(item, found)).collect(),
        _ if value["type"] == "computer_screenshot"
            || value["type"] == "image" && (value["source"].is_object() || is_mcp_media) =>
        {
            found.image_part(&value).into()
        }
        _ if value["type"] == "audio" && is_mcp_media => found.blob(&value).into(),
        _ if value["type"] == "document" && value["source"].is_object() => parts::document(&value, found).into(),
        Value::Object(mut fields) => {
            fields
                .retain(|key, _| !matches!(key.as_str(), "encrypted_content" | "encrypted_stdout" | "encrypted_index"));
            fields.into_iter().map(|(key, value)| (key, readable(value, found))).collect()
        }
        plain => plain,
    }
}

pub(super) fn code(body: &Value) -> Event {
    call_of(string(body, &["id"]), CODE_TOOL, Some(json!({"code": body["code"]})))
}

pub(super) fn code_result(body: &Value) -> Event {
    Event::Result(ToolResult {
        call: string(body, &["id"]).map(str::to_owned),
        name: Some(CODE_TOOL.to_owned()),
        value: body["output"].clone(),
        failed: matches!(string(body, &["outcome"]), Some("OUTCOME_FAILED" | "OUTCOME_DEADLINE_EXCEEDED")),
    })
}
