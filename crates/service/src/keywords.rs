//! A request's options as flat keywords, for Python and the API. They are derived from the request's type.

use assize_core::{
    Error, Result, pairs,
    text::{excerpt, text},
};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

/// One option.
#[derive(Debug)]
pub struct Keyword {
    pub name: String,
    /// The JSON Schema of its value, with its help as the description.
    pub schema: Value,
    /// The groups of options that it lies in, outermost first.
    groups: Vec<String>,
}

pub fn keywords<R: JsonSchema>() -> Vec<Keyword> {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    within(settings.into_generator().into_root_schema_for::<R>().as_value(), &[])
}

fn within(group: &Value, groups: &[String]) -> Vec<Keyword> {
    let of_field = |(name, schema): (&String, &Value)| match schema.get("properties") {
        Some(_) => within(schema, &[groups, std::slice::from_ref(name)].concat()),
        None => vec![Keyword { name: name.clone(), schema: schema.clone(), groups: groups.to_vec() }],
    };
    group["properties"].as_object().into_iter().flatten().flat_map(of_field).collect()
}

/// Makes an `R` from those of `given` that it has, and removes them. A null counts as not given.
pub fn take_keywords<R: JsonSchema + DeserializeOwned>(given: &mut Map<String, Value>) -> Result<R> {
    let mut fields = json!({});
    for keyword in keywords::<R>() {
        if let Some(value) = given.shift_remove(&keyword.name).filter(|value| !value.is_null()) {
            let group = keyword.groups.iter().fold(&mut fields, |group, name| &mut group[name]);
            group[&keyword.name] =
                fit(value, &keyword.schema).map_err(|error| error.at(format!("`{}`", keyword.name)))?;
        }
    }
    serde_json::from_value(fields).map_err(|error| Error::invalid(error.to_string()))
}

/// `value` as the type that `schema` wants. A form sends only texts, and one value may stand for a list of one.
fn fit(value: Value, schema: &Value) -> Result<Value> {
    let wanted = schema["type"].as_str().or_else(|| schema["type"][0].as_str()).unwrap_or("string");
    match (wanted, value) {
        ("array", value) => {
            let split = |item: Value| match (item.as_str(), schema["separator"].as_str()) {
                (Some(text), Some(separator)) => text.split(separator).map(Value::from).collect(),
                _ => vec![item],
            };
            listed(value).into_iter().flat_map(split).map(|item| fit(item, &schema["items"])).collect()
        }
        ("object", Value::Object(fields)) => Ok(fields.into_iter().map(|(name, value)| (name, text(value))).collect()),
        ("object", value) => {
            let pair = |item| pairs::parse(&text(item)).map_err(Error::invalid);
            listed(value).into_iter().map(pair).collect()
        }
        (_, Value::Array(mut one)) if one.len() == 1 => fit(one.remove(0), schema),
        (_, Value::Array(_)) => Err(Error::invalid("it takes one value")),
        ("string", value) => Ok(text(value).into()),
        (wanted, value) => {
            let written = text(value);
            let number = || written.trim().parse::<f64>().map_or(Value::Null, Value::from);
            let parsed = serde_json::from_str::<Value>(written.trim()).unwrap_or_else(|_| number());
            let (fits, words) = match wanted {
                "boolean" => (parsed.is_boolean(), "true or false"),
                "integer" => (parsed.is_u64(), "a whole number"),
                _ => (parsed.is_number(), "a number"),
            };
            if fits { Ok(parsed) } else { Err(Error::invalid(format!("`{}` is not {words}", excerpt(&written)))) }
        }
    }
}

fn listed(value: Value) -> Vec<Value> {
    if let Value::Array(items) = value { items } else { vec![value] }
}
