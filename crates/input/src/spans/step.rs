//! A span as a step of a trace.

use assize_core::{Step, StepKind, StepStatus, Tokens, text::decoded};
use serde_json::{Value, json};

use super::{
    attributes::{self, Side},
    span::{Kind, Span, milliseconds},
};
use crate::chat::{Event, Found};

pub(super) fn step(span: &Span) -> Step {
    let step = match span.kind() {
        Some(Kind::Model) => model_call(span),
        Some(Kind::Tool) => {
            let name = span.text(&["tool.name", "gen_ai.tool.name", "tool_call.function.name"]);
            tool_call(span, name.unwrap_or_else(|| span.name.trim_start_matches("execute_tool ").into()))
        }
        Some(Kind::Lookup(name)) => tool_call(span, name.into()),
        _ => Step { kind: StepKind::Reasoning, reasoning_text: Some(span.name.clone()), ..Step::default() },
    };
    let status = if span.error.is_some() { StepStatus::Failure } else { StepStatus::Success };
    Step { status, error: span.error.clone(), duration_ms: milliseconds(span.start, span.end), ..step }
}

fn model_call(span: &Span) -> Step {
    let line = |event| match event {
        Event::Said { role, text } => Some(format!("[{role}]: {text}")),
        Event::Call(_, call) => Some(format!("[assistant]: {}", call.call_text())),
        Event::Result(_) | Event::Aside(_) => None,
    };
    let lines: Vec<_> =
        attributes::events(span, Side::Input, &mut Found::default()).into_iter().filter_map(line).collect();
    Step {
        kind: StepKind::LlmCall,
        model: span.text(&["llm.model_name", "gen_ai.response.model", "gen_ai.request.model"]),
        input: (!lines.is_empty()).then(|| lines.join("\n")).or_else(|| attributes::plain(span, Side::Input)),
        output: attributes::answer(span, &mut Found::default()),
        tokens: tokens(span),
        ..Step::default()
    }
}

fn tokens(span: &Span) -> Option<Tokens> {
    let count = |keys: &[&str]| span.text(keys).and_then(|count| count.parse::<u64>().ok());
    let prompt = count(&["llm.token_count.prompt", "gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens"]);
    let completion =
        count(&["llm.token_count.completion", "gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"]);
    let total = count(&["llm.token_count.total"]);
    total.or(prompt).or(completion)?;
    let (prompt_tokens, completion_tokens) = (prompt.unwrap_or_default(), completion.unwrap_or_default());
    let total_tokens = total.unwrap_or(prompt_tokens.saturating_add(completion_tokens));
    Some(Tokens { prompt_tokens, completion_tokens, total_tokens })
}

fn tool_call(span: &Span, name: String) -> Step {
    // `tool.parameters` comes last, since OpenInference defines it as the tool's schema.
    let keys = [
        "gen_ai.tool.call.arguments",
        "tool_call.function.arguments",
        "gen_ai.retrieval.query.text",
        "input.value",
        "tool.parameters",
    ];
    let arguments = span.value(&keys).cloned().map(decoded);
    let result = span.value(&["gen_ai.tool.call.result", "output.value"]).cloned().map(decoded);
    let passages = Some(attributes::passages(span)).filter(|passages| !passages.is_empty());
    Step {
        kind: StepKind::ToolCall,
        tool_name: Some(name),
        tool_args: arguments.map(|value| if value.is_object() { value } else { json!({"input": value}) }),
        tool_result: passages.map(Value::from).or(result),
        ..Step::default()
    }
}
