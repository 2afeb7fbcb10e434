//! What an agent did on the way to its output. The JSON form is also evaldeck's.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::phrases::Phrases;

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
        if self.steps.is_empty() {
            return phrases.get("no_steps").to_owned();
        }
        (1_u64..).zip(&self.steps).map(|(number, step)| step.text_in(number, phrases)).collect()
    }

    /// The names of the tools called, in order.
    pub fn tools_called(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().filter(|step| step.kind == StepKind::ToolCall).filter_map(|step| step.tool_name.as_deref())
    }

    pub fn total_tokens(&self) -> u64 {
        let tokens = self.steps.iter().filter_map(|step| step.tokens);
        tokens
            .map(|t| t.total_tokens.max(t.prompt_tokens.saturating_add(t.completion_tokens)))
            .fold(0, u64::saturating_add)
    }
}

impl Step {
    fn text_in(&self, number: u64, phrases: &Phrases) -> String {
        let said = |phrase, field: &Option<String>| phrases.fill(phrase, &[field.as_deref().unwrap_or_default()]);
        let action = match self.kind {
            StepKind::ToolCall => {
                let arguments = self.tool_args.as_ref().map(Value::to_string).unwrap_or_default();
                phrases.fill("tool_call", &[self.tool_name.as_deref().unwrap_or_default(), &arguments])
            }
            StepKind::LlmCall => said("model_call", &self.output),
            StepKind::Reasoning => said("note", &self.reasoning_text),
            StepKind::HumanInput => said("human_input", &self.input),
        };
        let mut text = phrases.fill("step", &[&number.to_string(), &action]);
        if let Some(result) = &self.tool_result {
            text += &phrases.fill("step_result", &[&result.to_string()]);
        }
        if self.status == StepStatus::Failure || self.error.is_some() {
            text += &said("step_failure", &self.error);
        }
        text
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text_in(Phrases::current()))
    }
}
