//! The part of a chat request that all cases share: the instructions and the schema of the reply.

use std::sync::Arc;

use serde_json::{Value, json, value::RawValue};

use crate::{
    About, Chat, Criterion, Example, Scale,
    prompt::{Phrases, Setting, Wording, blocks},
    reply::states_reply_format,
};

/// The request for one criterion, with its user text left empty.
pub(super) fn chat(criterion: &Criterion, about: About, scale: Scale, setting: &Setting, tagged: bool) -> Chat {
    let (wording, phrases) = (&*setting.wording_about(about), &setting.phrases);
    let tags = if tagged { wording.tags.as_str() } else { "" };
    if criterion.is_gold() {
        let parts = [
            &wording.conveys,
            &wording.guard,
            &scoring(Scale::PassFail, wording),
            &reply(&wording.reply, Scale::PassFail),
        ];
        return request(&parts.map(String::as_str), Some(schema(Scale::PassFail, about, phrases)));
    }
    let described = describe(criterion, scale, phrases);
    if criterion.prompt.as_deref().is_some_and(states_reply_format) {
        return request(&[tags, &wording.guard, &guidance(criterion, scale, phrases)], None);
    }
    let parts =
        [&wording.role, tags, &wording.guard, &described, &scoring(scale, wording), &reply(&wording.reply, scale)];
    request(&parts, Some(schema(scale, about, phrases)))
}

/// The request for several criteria at once, with its user text left empty.
pub(super) fn single_call(criteria: &[&Criterion], about: About, scale: Scale, setting: &Setting) -> Chat {
    let (wording, phrases) = (&*setting.wording_about(about), &setting.phrases);
    let described =
        paragraphs(&criteria.iter().map(|criterion| describe(criterion, scale, phrases)).collect::<Vec<_>>());
    let parts = [
        &wording.role,
        &wording.tags,
        &wording.guard,
        &described,
        &scoring(scale, wording),
        &reply(&wording.reply_all, scale),
    ];
    let properties = criteria.iter().map(|criterion| (criterion.name.clone(), schema(scale, about, phrases)));
    request(&parts.map(String::as_str), Some(object(properties.collect())))
}

pub(super) fn request(parts: &[&str], schema: Option<Value>) -> Chat {
    let schema = schema.and_then(|schema| serde_json::value::to_raw_value(&schema).ok()).map(Arc::<RawValue>::from);
    Chat { system: paragraphs(parts).into(), schema, ..Chat::default() }
}

pub(super) fn paragraphs<T: AsRef<str>>(parts: &[T]) -> String {
    parts.iter().map(AsRef::as_ref).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// A criterion as its judge reads it: the name, the description, the levels and any worked examples.
pub fn describe(criterion: &Criterion, scale: Scale, phrases: &Phrases) -> String {
    let description = criterion.description.as_deref().unwrap_or_default().trim();
    let heading = format!("{}\n{description}", phrases.fill("criterion", &[&criterion.name]));
    paragraphs(&[heading.trim_end(), &guidance(criterion, scale, phrases)])
}

fn guidance(criterion: &Criterion, scale: Scale, phrases: &Phrases) -> String {
    let levels: Vec<_> =
        criterion.scored_levels().map(|(score, text)| phrases.fill("level", &[&level(score, scale), text])).collect();
    let levels = if levels.is_empty() { String::new() } else { phrases.fill("levels", &[&levels.join("\n")]) };
    let examples = criterion.examples.iter().map(|example| worked(example, scale, phrases));
    paragraphs(&std::iter::once(levels).chain(examples).collect::<Vec<_>>())
}

fn worked(example: &Example, scale: Scale, phrases: &Phrases) -> String {
    let texts = [
        ("example-context", example.context.as_deref()),
        ("example-input", Some(example.input.as_str())),
        ("example-reference", example.reference.as_deref()),
        ("example-output", Some(example.output.as_str())),
    ];
    let texts: Vec<_> =
        texts.into_iter().filter_map(|(name, text)| Some((name, text.filter(|t| !t.is_empty())?))).collect();
    let why = example.explanation.as_deref().unwrap_or_default();
    phrases.fill("example", &[&level(example.score, scale), why, &blocks(&texts)])
}

fn level(score: f64, scale: Scale) -> String {
    match scale {
        Scale::PassFail => crate::Status::of(score >= 1.0).to_string(),
        Scale::Range { .. } => score.to_string(),
    }
}

fn scoring(scale: Scale, wording: &Wording) -> String {
    match scale {
        Scale::PassFail => wording.pass_fail.clone(),
        Scale::Range { low, high } => wording.range.replace("LOW", &low.to_string()).replace("HIGH", &high.to_string()),
    }
}

fn reply(wording: &str, scale: Scale) -> String {
    wording.replace("KEY", if scale == Scale::PassFail { "verdict" } else { "score" })
}

/// The explanation comes first, so that the score follows from it. The range is only described, since some
/// providers reject `minimum` and `maximum`.
fn schema(scale: Scale, about: About, phrases: &Phrases) -> Value {
    let (key, grade) = match scale {
        Scale::PassFail => ("verdict", json!({"type": "string", "enum": ["pass", "fail"]})),
        range => ("score", json!({"type": "integer", "description": phrases.fill("score", &[&range.to_string()])})),
    };
    let reasons =
        [("explanation", json!({"type": "string"})), ("issues", json!({"type": "array", "items": {"type": "string"}}))];
    let turn = (about == About::Conversation).then(|| ("turn", json!({"type": "integer"})));
    object(
        reasons.into_iter().chain(turn).chain([(key, grade)]).map(|(key, schema)| (key.to_owned(), schema)).collect(),
    )
}

pub(super) fn object(properties: serde_json::Map<String, Value>) -> Value {
    let required: Vec<_> = properties.keys().collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}
