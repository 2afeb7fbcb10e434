//! Valid replies built from a request's schema or questions, with the best or the worst grade.

use serde_json::{Value, json};

pub(crate) fn from_schema(schema: &Value, passes: bool) -> Value {
    if let Some(options) = schema["enum"].as_array() {
        return choose(options, passes);
    }
    match schema["type"].as_str() {
        Some("object") => {
            let properties = schema["properties"].as_object().into_iter().flatten();
            Value::Object(properties.map(|(name, field)| (name.clone(), from_schema(field, passes))).collect())
        }
        Some("array") => json!([]),
        Some("boolean") => json!(passes),
        Some("integer" | "number") => json!(end_of_range(schema, passes)),
        _ if passes => json!("The output meets the criterion."),
        _ => json!("The output does not meet the criterion."),
    }
}

fn choose(options: &[Value], passes: bool) -> Value {
    let wanted = if passes { ["pass", "yes"] } else { ["fail", "no"] };
    let named = |option: &&Value| option.as_str().is_some_and(|name| wanted.contains(&name.to_lowercase().as_str()));
    let ascending = options.iter().all(Value::is_number);
    let by_place = if passes == ascending { options.last() } else { options.first() };
    options.iter().find(named).or(by_place).cloned().unwrap_or_default()
}

/// Portable schemas state their range in the description.
fn end_of_range(schema: &Value, top: bool) -> i64 {
    let words = schema["description"].as_str().unwrap_or_default().split(|c: char| !c.is_ascii_digit() && c != '-');
    let stated = words.filter_map(|word| word.parse().ok());
    let bounds = stated.chain(schema["minimum"].as_i64()).chain(schema["maximum"].as_i64());
    if top { bounds.max().unwrap_or(1) } else { bounds.min().unwrap_or(0) }
}

/// The probability of each of `count` levels: `top` on the highest and the rest on the lowest.
fn spread(count: usize, top: f64) -> impl Iterator<Item = (usize, f64)> {
    (0..count).map(move |level| match level {
        0 => (level, 1.0 - top),
        _ if level + 1 == count => (level, top),
        _ => (level, 0.0),
    })
}

pub(crate) fn openai_decisions(questions: &Value, yes: f64) -> Value {
    let answer = |question: &Value| match question["levels"].as_array() {
        None => json!({"type": "predicate", "name": question["name"], "probability": yes}),
        Some(levels) => {
            let probabilities: Value = spread(levels.len(), yes)
                .map(|(level, p)| json!({"label": levels[level]["label"], "value": level, "probability": p}))
                .collect();
            let score = yes * (levels.len() as f64 - 1.0);
            json!({"type": "score", "name": question["name"], "score": score, "confidence": yes.max(1.0 - yes),
                "probabilities": probabilities})
        }
    };
    questions.as_array().into_iter().flatten().map(answer).collect()
}

pub(crate) fn gemini_decisions(questions: &Value, yes: f64) -> Value {
    let answer = |question: &Value| match question["criteria"].as_array() {
        None => json!({"type": "noul", "noul": yes, "confidence": yes.max(1.0 - yes)}),
        Some(levels) => {
            let probabilities: Value = spread(levels.len(), yes).map(|(level, p)| (level.to_string(), p)).collect();
            json!({"type": "score", "score": yes * (levels.len() as f64 - 1.0), "confidence": yes.max(1.0 - yes),
                "legend": {}, "probabilities": probabilities})
        }
    };
    questions.as_object().into_iter().flatten().map(|(name, question)| (name.clone(), answer(question))).collect()
}
