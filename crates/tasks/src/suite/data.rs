//! Test cases from the rows of a data file.

use std::path::Path;

use assize_core::{
    Case, Error, Result,
    check::{Expected, Texts},
    checklist,
    text::text,
};
use assize_input::{Options, Shape, Source, read_cases};
use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::file::{TestCase, Written, from_json};

pub(super) fn read(path: &Path, columns: &IndexMap<String, String>) -> Result<Vec<TestCase>> {
    let options =
        Options { columns: columns.clone().into_iter().collect(), shape: Shape::Inputs, ..Options::default() };
    let mut rows = Vec::new();
    let reading = read_cases(Source::Path(path.to_owned()), &options, &mut |row| {
        rows.push(row);
        Ok(())
    })?;
    let has_outputs = reading.columns.iter().any(|(field, _)| field == "output");
    let case = |row: Case| {
        let place = format!("{}, {}", reading.name, row.place.as_ref().unwrap_or(&row.id));
        test_case(row, reading.ids_given, has_outputs).map_err(|error| error.at(&place)).map(|case| TestCase {
            place,
            read_from: reading.columns.clone(),
            ..case
        })
    };
    rows.into_iter().map(case).collect()
}

/// The columns `name`, `tags` and `critical`, and those named after an `expected` key, mean what they do in YAML.
/// The rest are the case's metadata.
fn test_case(mut row: Case, has_id: bool, has_outputs: bool) -> Result<TestCase> {
    let (effort, checklist) = (row.effort(), checklist::of(&row)?);
    // The agent is sent the other columns, and must not see what it is graded by.
    row.extra.retain(|key, value| {
        key != checklist::COLUMN && !(key == checklist::OTHER_COLUMN && checklist::has_points(value))
    });
    let output = (has_outputs || !row.output.is_empty()).then(|| row.output.clone());
    let history = if output.is_some() { row.history.clone() } else { row.history_with_tools() };
    let mut trace = row
        .trace
        .take()
        .filter(|trace| output.is_some() || trace.steps.iter().any(|step| step.earlier_turn.is_none()))
        .map(|trace| json!(trace));
    for (key, value) in [("cost_usd", effort.cost_usd), ("duration_ms", effort.seconds.map(|seconds| seconds * 1000.0))]
    {
        if let Some(value) = value.filter(|_| output.is_some()) {
            trace.get_or_insert_default()[key] = value.into();
        }
    }
    let name = if has_id { None } else { row.extra.shift_remove("name").map(text) };
    let tags = match row.extra.shift_remove("tags").map(parsed) {
        Some(Value::Array(tags)) => tags.into_iter().map(text).collect(),
        tags => {
            text(tags.into()).split([',', ';']).map(str::trim).filter(|tag| !tag.is_empty()).map(Into::into).collect()
        }
    };
    let critical = match row.extra.shift_remove("critical").map(text).unwrap_or_default().trim().to_lowercase().as_str()
    {
        "" => None,
        "true" | "yes" | "y" | "1" => Some(true),
        "false" | "no" | "n" | "0" => Some(false),
        other => {
            return Err(Error::invalid(format!("`critical` is `{other}`; write true or false, or leave it blank")));
        }
    };
    // A column called `expected` is read as the reference, but may hold the checks.
    let mut expected = match row.reference.as_slice() {
        [one] => serde_json::from_str::<Map<_, _>>(one).ok().filter(|keys| keys.keys().any(|key| is_check(key))),
        _ => None,
    };
    if expected.is_some() {
        row.reference.clear();
    }
    let (checks, metadata): (Map<_, _>, Map<_, _>) = row.extra.into_iter().partition(|(key, _)| is_check(key));
    for (key, cell) in checks {
        let value = if text(cell.clone()).trim().is_empty() { Value::Null } else { check_value(&key, cell)? };
        let keys = expected.get_or_insert_default();
        if !value.is_null() || !keys.contains_key(&key) {
            keys.insert(key, value);
        }
    }
    Ok(TestCase {
        name: name.filter(|name| !name.trim().is_empty()).or(Some(row.id)),
        input: Some(row.input).filter(|input| !input.is_empty() || row.unreadable.is_some()),
        images: Texts(row.images.iter().map(|image| image.url().to_owned()).collect()),
        closing: Some(row.closing).filter(|closing| !closing.is_empty()),
        unreadable: row.unreadable,
        checklist: (!checklist.is_empty()).then(|| checklist.into_iter().map(Written::Full).collect()),
        history: Some(history).filter(|history| !history.is_empty()),
        expected: expected.map(|keys| from_json(keys.into())).transpose()?,
        reference_output: Texts(row.reference),
        context: row.context,
        output,
        trace,
        critical,
        tags: Texts(tags),
        group: row.group,
        label: row.label,
        metadata: Some(metadata),
        ..TestCase::default()
    })
}

fn is_check(key: &str) -> bool {
    from_json::<Expected>(json!({key: null})).is_ok()
}

/// A cell as the type that its check takes, since a CSV file holds lists, numbers and schemas as text.
fn check_value(key: &str, cell: Value) -> Result<Value> {
    let as_json = parsed(cell.clone());
    let list = Some(as_json.clone()).filter(Value::is_array);
    let forms = [list, Some(cell.clone()), Some(as_json), Some(text(cell.clone()).into())];
    let fits = |value: &Value| from_json::<Expected>(json!({key: value}));
    forms
        .into_iter()
        .flatten()
        .find(|value| fits(value).is_ok())
        .ok_or_else(|| fits(&cell).err().unwrap_or_else(|| Error::invalid("it cannot be read")).at(format!("`{key}`")))
}

fn parsed(cell: Value) -> Value {
    let json = |text: &str| serde_json::from_str(text).or_else(|_| text.to_lowercase().parse().map(Value::Bool)).ok();
    cell.as_str().and_then(json).unwrap_or(cell)
}
