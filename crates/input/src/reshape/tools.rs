//! Rows of other tools' files, as `data/tools.yaml` describes them.

use std::{borrow::Cow, sync::LazyLock};

use assize_core::{
    Error, Result,
    text::{decoded, excerpt, text},
    yaml,
};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::preferences;
use crate::{fields::usual_field, path};

static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    yaml::parse(include_str!("../../data/tools.yaml"), "tools.yaml").expect("the built-in file is valid")
});

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Tool {
    pub name: String,
    pub lists: Vec<String>,
    has: Vec<String>,
    lacks: Vec<String>,
    fields: IndexMap<String, Vec<String>>,
    id: Vec<String>,
    repeat: Option<String>,
    verdict: Vec<String>,
    passes: Vec<String>,
    fails: Vec<String>,
    error: Vec<String>,
    cause: Vec<String>,
    drop: Vec<String>,
    opens: bool,
    pub answers: bool,
    is_pair: bool,
    refusal: Option<String>,
}

impl Tool {
    pub fn of(row: &Map<String, Value>) -> Option<&'static Self> {
        let has = |path: &String| path::get(row, path).is_some();
        TOOLS.iter().find(|tool| tool.has.iter().all(has) && !tool.lacks.iter().any(has))
    }

    /// The row under the product's field names, followed by the rest of it.
    pub fn read(&self, mut row: Map<String, Value>) -> Result<Map<String, Value>> {
        if let Some(refusal) = &self.refusal {
            return Err(Error::invalid(format!("this file is from {}, but {refusal}", self.name)));
        }
        if let Some(Value::Object(attachments)) = row.get("attachments").cloned() {
            row.get_mut("messages").into_iter().for_each(|messages| attach(messages, &attachments));
        }
        let mut case = if self.is_pair { preferences::pair(&mut row) } else { Map::new() };
        case.extend(self.id(&row).map(|id| ("id".to_owned(), id.into())));
        let mut taken = Vec::new();
        for (field, paths) in &self.fields {
            let Some((path, value)) = first(&row, paths) else { continue };
            case.insert(field.clone(), if self.opens { opened(value) } else { value });
            taken.push(path);
        }
        let has_no_output = self.fields.contains_key("output") && !case.contains_key("output");
        if has_no_output {
            case.insert("output".to_owned(), "".into());
        }
        let was_empty =
            || self.fields["output"].iter().any(|path| path::get(&row, path).is_some_and(|value| *value == ""));
        let cause =
            first(&row, &self.error).or_else(|| first(&row, &self.cause).filter(|_| has_no_output && !was_empty()));
        match cause {
            Some((_, cause)) => {
                let cause = format!("{} recorded no answer: {}", self.name, excerpt(&text(cause)));
                case.insert("unreadable".to_owned(), cause.into());
            }
            None => {
                let verdict = first(&row, &self.verdict).and_then(|(_, verdict)| self.passed(&verdict));
                case.extend(
                    verdict.map(|passed| ("tool_verdict".to_owned(), if passed { "pass" } else { "fail" }.into())),
                );
            }
        }
        taken.into_iter().chain(&self.drop).for_each(|path| path::remove(&mut row, path));
        let is_given = |field: &str| case.contains_key(field) || self.fields.contains_key(field);
        row.retain(|key, _| !is_given(key) && !usual_field(key).is_some_and(is_given));
        case.extend(row);
        Ok(case)
    }

    fn id(&self, row: &Map<String, Value>) -> Option<String> {
        let part = |path: &String| path::get(row, path).map(|part| text(part.into_owned()));
        let id = self.id.iter().filter_map(part).reduce(|id, part| format!("{id}-{part}"))?;
        let repeat = self.repeat.as_ref().and_then(part).filter(|repeat| repeat != "1");
        Some(repeat.map_or(id.clone(), |repeat| format!("{id}#{repeat}")))
    }

    /// Of several verdicts, all must pass. A score between 0 and 1 is none.
    fn passed(&self, verdict: &Value) -> Option<bool> {
        match verdict {
            Value::Bool(passed) => Some(*passed),
            Value::Number(number) => number.as_f64().filter(|number| [0.0, 1.0].contains(number)).map(|one| one == 1.0),
            Value::String(word) => {
                (self.passes.contains(word) || self.fails.contains(word)).then(|| self.passes.contains(word))
            }
            Value::Array(all) => all.iter().try_fold(true, |so_far, one| Some(so_far & self.passed(one)?)),
            Value::Null | Value::Object(_) => None,
        }
    }
}

/// The first of `paths` that has a value, and that value.
fn first<'p>(row: &Map<String, Value>, paths: &'p [String]) -> Option<(&'p String, Value)> {
    paths.iter().find_map(|path| {
        let value = match path::get(row, path).map(Cow::into_owned)? {
            // Each turn's passages are a list of their own.
            Value::Array(lists) if path.contains('*') => lists
                .into_iter()
                .flat_map(|list| if let Value::Array(items) = list { items } else { vec![list] })
                .collect(),
            value => value,
        };
        (!(value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty))).then_some((path, value))
    })
}

fn opened(value: Value) -> Value {
    match decoded(value.clone()) {
        Value::Object(mut fields) if fields.len() == 1 && fields.values().all(Value::is_string) => {
            fields.values_mut().map(Value::take).next().unwrap_or_default()
        }
        // Some exports write every value as JSON, a text too.
        Value::String(json) if let Ok(text) = serde_json::from_str::<String>(&json) => text.into(),
        _ => value,
    }
}

/// Inspect keeps images and long texts apart, and refers to them.
fn attach(value: &mut Value, attachments: &Map<String, Value>) {
    match value {
        Value::String(text)
            if let Some(whole) = text.strip_prefix("attachment://").and_then(|key| attachments.get(key)) =>
        {
            *value = whole.clone();
        }
        Value::Array(items) => items.iter_mut().for_each(|item| attach(item, attachments)),
        Value::Object(fields) => fields.values_mut().for_each(|field| attach(field, attachments)),
        _ => {}
    }
}
