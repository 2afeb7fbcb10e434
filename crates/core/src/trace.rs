//! What an agent did on the way to its output. The JSON form is also evaldeck's.

use std::{fmt, sync::LazyLock};

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{literal, phrases::Phrases};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trace {
    pub status: TraceStatus,
    pub steps: Vec<Step>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<f64>,
    /// For custom graders. A judge never sees it.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub metadata: Map<String, Value>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TraceStatus {
    #[default]
    Success,
    Failure,
    Timeout,
    Error,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepKind {
    LlmCall,
    ToolCall,
    #[default]
    Reasoning,
    HumanInput,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepStatus {
    #[default]
    Success,
    Failure,
    Pending,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Step {
    #[serde(rename = "type")]
    pub kind: StepKind,
    #[serde(default)]
    pub status: StepStatus,
    /// In a conversation, the number of its turn. A step of the last turn has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub earlier_turn: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<Tokens>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_args: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_result: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning_text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<f64>,
    /// For custom graders. A judge never sees it.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub metadata: Map<String, Value>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tokens {
    pub prompt_tokens: u64,
    pub completion_tokens: u64,
    pub total_tokens: u64,
}

impl Trace {
    /// The trace as a judge reads it: every step, uncut. Timings are left out, so that a repeated answer is cached.
    pub fn text_in(&self, phrases: &Phrases) -> String {
        steps_in(self.steps.iter().filter(|step| step.earlier_turn.is_none() || phrases.has_turns()), phrases)
    }

    pub fn tool_calls(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| step.is_tool_call())
    }

    /// The names of the tools called, in order.
    pub fn tools_called(&self) -> impl Iterator<Item = &str> {
        self.tool_calls().filter_map(|step| step.tool_name.as_deref())
    }

    pub fn total_tokens(&self) -> u64 {
        let tokens = self.steps.iter().filter_map(|step| step.tokens);
        tokens
            .map(|t| t.total_tokens.max(t.prompt_tokens.saturating_add(t.completion_tokens)))
            .fold(0, u64::saturating_add)
    }
}

/// Numbered steps, under the names of their turns if there are several.
pub(crate) fn steps_in<'a>(steps: impl Iterator<Item = &'a Step>, phrases: &Phrases) -> String {
    let (mut text, mut turn) = (String::new(), None);
    for (number, step) in (1_u64..).zip(steps) {
        if std::mem::replace(&mut turn, step.earlier_turn) != turn {
            let heading =
                turn.map_or(phrases.get("last_turn").into(), |turn| phrases.fill("turn", &[&turn.to_string()]));
            text.extend([&heading, "\n"]);
        }
        text += &step.text_in(number, phrases);
    }
    if text.is_empty() { phrases.get("no_steps").to_owned() } else { text }
}

impl Step {
    pub fn is_tool_call(&self) -> bool {
        self.kind == StepKind::ToolCall
    }

    /// A tool call with its arguments, on one line.
    pub fn call_text(&self) -> String {
        self.action_in(Phrases::current())
    }

    /// Whether it is marked as failed, or its result is an error. Many logs have no other way to say so.
    pub fn failed(&self) -> bool {
        self.is_marked_failed() || self.tool_result.as_ref().is_some_and(is_error)
    }

    pub(crate) fn is_marked_failed(&self) -> bool {
        self.status == StepStatus::Failure || self.error.is_some()
    }

    /// Whether it is a tool call that brought something back, be it only an error.
    pub(crate) fn is_evidence(&self) -> bool {
        let has_result = self.tool_result.as_ref().is_some_and(|result| !result.is_null() && *result != "");
        self.is_tool_call() && (has_result || self.is_marked_failed())
    }

    pub(crate) fn action_in(&self, phrases: &Phrases) -> String {
        let said = |phrase, field: &Option<String>| phrases.fill(phrase, &[field.as_deref().unwrap_or_default()]);
        match self.kind {
            StepKind::ToolCall => {
                let arguments = self.tool_args.as_ref().map(Value::to_string).unwrap_or_default();
                phrases.fill("tool_call", &[self.tool_name.as_deref().unwrap_or_default(), &arguments])
            }
            StepKind::LlmCall => said("model_call", &self.output),
            StepKind::Reasoning => said("note", &self.reasoning_text),
            StepKind::HumanInput => said("human_input", &self.input),
        }
    }

    fn text_in(&self, number: u64, phrases: &Phrases) -> String {
        let mut text = phrases.fill("step", &[&number.to_string(), &self.action_in(phrases)]);
        if let Some(result) = &self.tool_result {
            text += &phrases.fill("step_result", &[&result.to_string()]);
        }
        if self.is_marked_failed() {
            text += &phrases.fill("step_failure", &[self.error.as_deref().unwrap_or_default()]);
        }
        text
    }
}

/// Such as `Error: no seats`, `ValueError: …`, `{"error": "…"}` or `{"success": false}`.
fn is_error(result: &Value) -> bool {
    static ERROR: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = concat!(
            r#"^\s*"?(?i:([\w.]*(error|exception)|failed|failure)\s*[:(]|error\s*($|-\s)|[<\[](\w+_)?error[>\]]"#,
            r#"|error (executing|calling|invoking|while|in) |failed to |an error occurred|traceback \(|\{'error': ['"])"#,
        );
        Regex::new(pattern).expect("the pattern is valid")
    });
    let is_set = |value: &Value| match value {
        Value::Bool(set) => *set,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        Value::Null | Value::Number(_) => false,
    };
    match result {
        Value::String(text) if let Some(value) = literal::parse(text) => is_error(&value),
        Value::Array(items) => {
            matches!(items.as_slice(), [Value::Object(only)] if only.len() == 1 && is_error(&items[0]))
        }
        Value::String(text) => ERROR.is_match(text),
        Value::Object(fields) => fields.iter().any(|(key, value)| match key.as_str() {
            "error" | "is_error" | "isError" => is_set(value),
            "success" | "ok" => *value == false,
            "status" if *value == "error" => true,
            "status" => {
                ["error", "failed", "failure"]
                    .iter()
                    .any(|word| value.as_str().is_some_and(|status| status.eq_ignore_ascii_case(word)))
                    && !is_about_a_record(fields)
            }
            "errors" => is_set(value) && fields.get("data").is_none_or(Value::is_null) && !is_about_a_record(fields),
            // Gemini wraps a result that is text.
            _ => fields.len() == 1 && matches!(key.as_str(), "result" | "output") && is_error(value),
        }),
        _ => false,
    }
}

/// Whether a result describes something, as a payment with the status `failed` does, and not just how the call went.
fn is_about_a_record(fields: &Map<String, Value>) -> bool {
    const OF_THE_CALL: [&str; 10] =
        ["status", "errors", "data", "message", "msg", "reason", "code", "detail", "details", "error_code"];
    fields.keys().any(|key| !OF_THE_CALL.contains(&key.as_str()))
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text_in(Phrases::current()))
    }
}
