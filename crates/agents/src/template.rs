//! Putting a turn into an agent's request body or prompt. What is put in is never expanded again.

use assize_core::{Error, Result, text::text};
use serde_json::{Value, json};

use crate::AgentRequest;

const VARIABLES: [&str; 8] = ["input", "history", "messages", "case", "session", "context", "repeat", "images"];

/// Fills each string of `body`. A string that is one variable and nothing else takes that variable's JSON type.
pub(crate) fn fill_json(body: &Value, turn: &AgentRequest) -> Result<Value> {
    match body {
        Value::String(template) => match next_variable(template) {
            Some(("", name, "")) => variable(name, turn),
            _ => fill(template, turn).map(Value::String),
        },
        Value::Array(items) => items.iter().map(|item| fill_json(item, turn)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, value)| Ok((key.clone(), fill_json(value, turn)?))).collect(),
        other => Ok(other.clone()),
    }
}

pub fn fill(template: &str, turn: &AgentRequest) -> Result<String> {
    let mut filled = String::new();
    let mut rest = template;
    while let Some((before, name, after)) = next_variable(rest) {
        filled.extend([before, &text(variable(name, turn)?)]);
        rest = after;
    }
    Ok(filled + rest)
}

pub fn uses(template: &str, name: &str) -> bool {
    std::iter::successors(next_variable(template), |(_, _, after)| next_variable(after))
        .any(|(_, used, _)| used == name)
}

/// The first `{{ name }}` or `{input}`: the text before it, the name, and the text after it.
fn next_variable(template: &str) -> Option<(&str, &str, &str)> {
    template.match_indices('{').find_map(|(at, _)| {
        let (before, rest) = template.split_at(at);
        if let Some(after) = rest.strip_prefix("{input}") {
            return Some((before, "input", after));
        }
        let inside = rest.strip_prefix("{{")?.trim_start();
        let (name, after) = inside.split_at(inside.find(|c: char| !c.is_alphanumeric() && c != '_')?);
        (!name.is_empty()).then_some((before, name, after.trim_start().strip_prefix("}}")?))
    })
}

fn variable(name: &str, turn: &AgentRequest) -> Result<Value> {
    Ok(match name {
        "input" => json!(turn.input),
        "history" => json!(turn.history),
        "messages" => {
            let earlier = turn.history.iter().map(|message| json!(message));
            earlier.chain([json!({"role": "user", "content": turn.input})]).collect()
        }
        "case" => json!(turn.case),
        "session" => json!(turn.session),
        "context" => json!(turn.context),
        "repeat" if !turn.metadata.contains_key(name) => json!(turn.repeat),
        "images" if !turn.metadata.contains_key(name) => json!(turn.images),
        _ => turn.metadata.get(name).cloned().ok_or_else(|| {
            let known = VARIABLES.into_iter().chain(turn.metadata.keys().map(String::as_str));
            Error::invalid(format!("the agent uses `{{{{ {name} }}}}`, which the case does not have"))
                .suggest(name, known)
        })?,
    })
}
