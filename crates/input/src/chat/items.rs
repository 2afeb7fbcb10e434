//! The items of OpenAI's Responses API that are not messages.

use serde_json::{Map, Value, json};

use super::{Event, Found, first, string, tools};

/// Reasoning, and items that only steer the API.
const UNSEEN: [&str; 10] = [
    "reasoning",
    "mcp_list_tools",
    "mcp_approval_request",
    "mcp_approval_response",
    "additional_tools",
    "configuration_update",
    "reasoning_deadline",
    "compaction",
    "compaction_trigger",
    "remove",
];

/// The tools whose result stands in the item of the call.
const HOSTED: [&str; 5] = ["web_search", "file_search", "code_interpreter", "image_generation", "mcp"];
const RESULT: [&str; 5] = ["output", "outputs", "results", "result", "tools"];
const BOOKKEEPING: [&str; 8] = ["type", "id", "call_id", "status", "error", "container_id", "fingerprint", "execution"];

pub(super) fn is_call(item: &Value) -> bool {
    string(item, &["type"]).is_some_and(|kind| kind.ends_with("_call")) && item["call_id"].is_string()
}

/// Adds what `item` holds. False if it is none of these items.
pub(super) fn read(item: &Value, found: &mut Found<'_>, events: &mut Vec<Event>) -> bool {
    let Some(kind) = string(item, &["type"]) else { return false };
    match kind {
        _ if UNSEEN.contains(&kind) => {}
        _ if item["role"].is_string() => return false,
        "current_time_reminder" => {
            let text = format!("The time is {}.", assize_core::text::text(item["current_time"].clone()));
            events.push(Event::Said { role: "system".to_owned(), text });
        }
        "function_call" | "custom_tool_call" | "tool_call" => events.push(tools::call(item, found)),
        _ if kind.ends_with("_call_output") || matches!(kind, "tool_search_output" | "program_output") => {
            events.push(tools::result(item, first(item, &RESULT), found));
        }
        _ if let Some(tool) = kind.strip_suffix("_call").or((kind == "program").then_some(kind)) => {
            events.push(built_in_call(item, tool, found));
            if HOSTED.contains(&tool) {
                let image = first(item, &["result"]).filter(|_| tool == "image_generation");
                let image = image.map(|data| json!([{"type": "image", "data": data}]));
                events.push(tools::result(item, image.as_ref().or(first(item, &RESULT)), found));
                // The image is what the user was given.
                if let Some(image) = image {
                    events.push(Event::Said { role: "assistant".to_owned(), text: super::text_of(&image, found) });
                }
            }
        }
        _ => return false,
    }
    true
}

/// A tool of the provider's goes by its type, and its arguments are the item's own fields.
fn built_in_call(item: &Value, tool: &str, found: &mut Found<'_>) -> Event {
    if tool == "mcp" {
        return tools::call(item, found);
    }
    let is_argument =
        |key: &str, value: &Value| !value.is_null() && !BOOKKEEPING.contains(&key) && !RESULT.contains(&key);
    let fields = item.as_object().into_iter().flatten().filter(|(key, value)| is_argument(key, value));
    let fields: Map<_, _> = fields.map(|(key, value)| (key.clone(), value.clone())).collect();
    let arguments = first(item, &["arguments", "action", "operation"]).cloned().unwrap_or(fields.into());
    tools::call_of(string(item, &["call_id", "id"]), tool, Some(arguments))
}
