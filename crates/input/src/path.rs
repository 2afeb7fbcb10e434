//! Paths into a row's nested data, such as `response.choices.0.text` or `hits[*].text`.

use std::borrow::Cow;

use assize_core::literal;
use serde_json::{Map, Value};

use crate::row::same_name;

/// Whether `name` may be a path, and not just a header.
pub(crate) fn is_path(name: &str) -> bool {
    name.contains(['.', '['])
}

pub(crate) fn steps(path: &str) -> Vec<&str> {
    path.split(['.', '[', ']']).filter(|step| !step.is_empty()).collect()
}

/// The key that `steps` begin with, and the steps after it. A key may itself hold dots, as `inputs.query` does.
fn key_in<'k, 's>(fields: &'k Map<String, Value>, steps: &'s [&'s str]) -> Option<(&'k String, &'s [&'s str])> {
    (1..=steps.len()).find_map(|taken| {
        let name = steps[..taken].join(".");
        let alike = || fields.keys().find(|key| same_name(key, &name));
        Some((fields.get_key_value(&name).map(|(key, _)| key).or_else(alike)?, &steps[taken..]))
    })
}

/// The value at `path`. A negative index counts from the end, `*` gives a list of all, and JSON in a text is opened.
pub(crate) fn get<'a>(fields: &'a Map<String, Value>, path: &str) -> Option<Cow<'a, Value>> {
    let steps = steps(path);
    let (key, rest) = key_in(fields, &steps)?;
    follow(&fields[key], rest)
}

fn follow<'a>(value: &'a Value, steps: &[&str]) -> Option<Cow<'a, Value>> {
    let all = |items: &mut dyn Iterator<Item = &Value>| {
        let found: Vec<_> = items.filter_map(|item| follow(item, &steps[1..])).map(Cow::into_owned).collect();
        (!found.is_empty()).then(|| Cow::Owned(found.into()))
    };
    match (value, steps) {
        (_, []) => Some(Cow::Borrowed(value)),
        (Value::String(text), _) => Some(Cow::Owned(follow(&literal::parse(text)?, steps)?.into_owned())),
        (Value::Array(items), ["*", ..]) => all(&mut items.iter()),
        (Value::Object(fields), ["*", ..]) => all(&mut fields.values()),
        (Value::Array(items), [index, rest @ ..]) => {
            let index: isize = index.parse().ok()?;
            follow(items.get(if index < 0 { items.len().checked_add_signed(index)? } else { index as usize })?, rest)
        }
        (Value::Object(fields), _) => key_in(fields, steps).and_then(|(key, rest)| follow(&fields[key], rest)),
        _ => None,
    }
}

/// Removes the value at `path`, with the whole of any list that it is in, and any object that is left empty.
pub(crate) fn remove(fields: &mut Map<String, Value>, path: &str) {
    remove_steps(fields, &steps(path));
}

fn remove_steps(fields: &mut Map<String, Value>, steps: &[&str]) {
    let Some((key, rest)) = key_in(fields, steps).map(|(key, rest)| (key.clone(), rest)) else { return };
    let value = &mut fields[&key];
    if let Some(opened) = value.as_str().filter(|_| !rest.is_empty()).and_then(literal::parse) {
        *value = opened;
    }
    match value {
        Value::Object(inner) if rest.first().is_some_and(|step| *step != "*") => {
            remove_steps(inner, rest);
            if !inner.is_empty() {
                return;
            }
        }
        _ => {}
    }
    fields.shift_remove(&key);
}

/// The path and the value of each key within the objects of `fields`, down to `depth` levels.
pub(crate) fn nested(
    fields: &Map<String, Value>,
    depth: usize,
    enters: &dyn Fn(&str, &Value) -> bool,
) -> Vec<(String, Value)> {
    let mut found = Vec::new();
    for (key, value) in fields.iter().filter(|_| depth > 0) {
        let opened = value.as_str().and_then(literal::parse);
        let value = opened.as_ref().unwrap_or(value);
        let Some(inner) = value.as_object().filter(|_| enters(key, value)) else { continue };
        let own = inner.iter().map(|(name, value)| (name.clone(), value.clone()));
        found.extend(own.chain(nested(inner, depth - 1, enters)).map(|(rest, value)| (format!("{key}.{rest}"), value)));
    }
    found
}
