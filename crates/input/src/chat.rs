//! Chat transcripts, in the message forms of OpenAI, Anthropic, Gemini, ShareGPT and OpenTelemetry.

use assize_core::{Error, Message, Part, Result, Step, StepKind, StepStatus, prompt::Phrases};
use serde_json::Value;

use crate::row::Cell;

/// One message, with its tool use apart from its text.
pub(crate) struct ChatMessage {
    pub role: String,
    pub text: String,
    /// Its text, reasoning and images, in order.
    parts: Vec<Part>,
    /// Each call, and the id that its result will give.
    pub calls: Vec<(Option<String>, Step)>,
    results: Vec<ToolResult>,
}

struct ToolResult {
    call: Option<String>,
    value: Value,
    failed: bool,
}

/// The first of `keys` that has a value.
fn first<'a>(value: &'a Value, keys: &[&str]) -> Option<&'a Value> {
    keys.iter().filter_map(|key| value.get(key)).find(|value| !value.is_null())
}

fn string(value: &Value, keys: &[&str]) -> Option<String> {
    first(value, keys)?.as_str().map(str::to_owned)
}

pub(crate) fn role(message: &Value) -> Option<String> {
    let typed = || string(message, &["type"]).filter(|kind| ["human", "ai", "system", "tool"].contains(&kind.as_str()));
    let role = string(message, &["role", "from", "speaker"]).or_else(typed)?.trim().to_lowercase();
    Some(match role.as_str() {
        "human" => "user".into(),
        "ai" | "gpt" | "bot" | "model" | "chatbot" => "assistant".into(),
        "function" => "tool".into(),
        _ => role,
    })
}

pub(crate) fn is_transcript(value: &Value) -> bool {
    let has_text = |message| first(message, &["content", "value", "text", "parts"]).is_some();
    value.as_array().is_some_and(|list| list.iter().any(has_text) && list.iter().all(|message| role(message).is_some()))
}

pub(crate) fn turns(messages: &Value) -> Result<Vec<ChatMessage>> {
    let example = r#"a transcript is [{"role": "user", "content": "…"}, {"role": "assistant", "content": "…"}]"#;
    let list = messages.as_array().ok_or_else(|| Error::invalid("not a list of messages").help(example))?;
    let turn = |(number, message): (usize, _)| {
        ChatMessage::new(message)
            .ok_or_else(|| Error::invalid(format!("message {number} lacks a role or content")).help(example))
    };
    (1..).zip(list).map(turn).collect()
}

impl ChatMessage {
    fn new(message: &Value) -> Option<Self> {
        const CONTENT: [&str; 6] = ["content", "value", "text", "parts", "message", "refusal"];
        let mut turn = Self {
            role: role(message)?,
            text: String::new(),
            parts: Vec::new(),
            calls: Vec::new(),
            results: Vec::new(),
        };
        let calls = message.get("tool_calls").and_then(Value::as_array).into_iter().flatten();
        calls.chain(first(message, &["function_call"])).for_each(|call| turn.add_call(call));
        match first(message, &CONTENT) {
            Some(Value::Array(parts)) => parts.iter().for_each(|part| turn.add_part(part)),
            Some(content) => turn.add(Part::Text(Cell::from(content.clone()).into_text())),
            None if turn.calls.is_empty() && message.get("content").is_none() => return None,
            None => {}
        }
        if turn.role == "tool" && turn.results.is_empty() {
            let value = decoded(std::mem::take(&mut turn.text).into());
            turn.parts.clear();
            turn.results.push(ToolResult { call: string(message, &["tool_call_id"]), value, failed: false });
        }
        Some(turn)
    }

    fn add_part(&mut self, part: &Value) {
        let kind = string(part, &["type"]).unwrap_or_default();
        if let Some(call) = first(part, &["functionCall", "function_call"]) {
            self.add_call(call);
        } else if let Some(result) = first(part, &["functionResponse", "function_response"]) {
            self.add_result(result);
        } else if kind == "tool_use" || kind == "tool_call" {
            self.add_call(part);
        } else if kind == "tool_result" || kind == "tool_call_response" {
            self.add_result(part);
        } else if ["thinking", "redacted_thinking", "reasoning"].contains(&kind.as_str()) || part["thought"] == true {
            self.parts.extend(string(part, &["thinking", "text", "content"]).map(Part::Reasoning));
        } else if let Some(text) =
            part.as_str().map(str::to_owned).or_else(|| string(part, &["text", "content", "refusal"]))
        {
            self.add(Part::Text(text));
        } else if kind.contains("image") {
            let url = ["/image_url/url", "/image_url", "/source/url"].iter().find_map(|at| part.pointer(at)?.as_str());
            self.add(Part::Image { kind, url: url.map(str::to_owned) });
        } else {
            // The judge cannot see a file, but should know that there was one.
            self.add(Part::Text(format!("[{}]", if kind.is_empty() { "attachment" } else { &kind })));
        }
    }

    fn add(&mut self, part: Part) {
        self.text += if self.text.is_empty() { "" } else { "\n" };
        self.text += &part.text_in(Phrases::current());
        self.parts.push(part);
    }

    fn add_call(&mut self, call: &Value) {
        let function = call.get("function").unwrap_or(call);
        let step = Step {
            kind: StepKind::ToolCall,
            tool_name: string(function, &["name"]),
            tool_args: first(function, &["arguments", "input", "args"]).cloned().map(decoded),
            ..Step::default()
        };
        self.calls.push((string(call, &["id"]), step));
    }

    fn add_result(&mut self, result: &Value) {
        let value = first(result, &["content", "response", "result"]).cloned().map(decoded).unwrap_or_default();
        self.results.push(ToolResult {
            call: string(result, &["tool_use_id", "id"]),
            value,
            failed: result["is_error"] == true,
        });
    }

    /// Whether a person wrote it: Anthropic and Gemini send tool results in the user's role.
    pub fn is_question(&self) -> bool {
        self.role == "user" && self.results.is_empty()
    }

    pub fn into_message(self) -> Message {
        let calls = self.calls.into_iter().map(|(id, call)| Part::ToolCall {
            id,
            name: call.tool_name.unwrap_or_default(),
            arguments: call.tool_args.unwrap_or_default(),
        });
        let results =
            self.results.into_iter().map(|ToolResult { call, value, failed }| Part::ToolResult { call, value, failed });
        Message::of_parts(self.role, self.parts.into_iter().chain(calls).chain(results).collect())
    }
}

/// A list or an object that was written as a JSON string, as tool arguments are.
pub(crate) fn decoded(value: Value) -> Value {
    let text = value.as_str().filter(|text| text.trim_start().starts_with(['{', '[']));
    text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or(value)
}

/// What followed the last question: the assistant's text after its last tool call, and the steps before that.
pub(crate) fn reply(turns: Vec<ChatMessage>) -> (Option<String>, Vec<Step>) {
    let answered = turns.iter().any(|turn| turn.role == "assistant");
    let mut steps: Vec<(Option<String>, Step)> = Vec::new();
    let mut texts = Vec::new();
    let note = |text| (None, Step { kind: StepKind::Reasoning, reasoning_text: Some(text), ..Step::default() });
    for turn in turns {
        match turn.role.as_str() {
            _ if turn.text.is_empty() => {}
            "assistant" => texts.push(turn.text),
            role => steps.push(note(format!("{role}: {}", turn.text))),
        }
        if !turn.calls.is_empty() {
            steps.extend(texts.drain(..).map(note).chain(turn.calls));
        }
        for result in turn.results {
            let waits = |(id, step): &(Option<String>, Step)| {
                step.kind == StepKind::ToolCall
                    && step.tool_result.is_none()
                    && (result.call.is_none() || *id == result.call)
            };
            let call = steps.iter().position(waits).unwrap_or(steps.len());
            if call == steps.len() {
                steps.push((None, Step { kind: StepKind::ToolCall, ..Step::default() }));
            }
            steps[call].1.tool_result = Some(result.value);
            steps[call].1.status = if result.failed { StepStatus::Failure } else { StepStatus::Success };
        }
    }
    (answered.then(|| texts.join("\n\n")), steps.into_iter().map(|(_, step)| step).collect())
}
