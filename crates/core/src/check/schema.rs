//! The check that an output is JSON of a given shape.

use std::sync::Arc;

use jsonschema::Validator;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Finding, compiled::Compiled};
use crate::{Error, Result};

/// A JSON Schema. `$ref` reaches only within it: nothing is fetched.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Value", into = "Value")]
pub struct Schema {
    source: Arc<Value>,
    validator: Arc<Validator>,
}

impl Schema {
    const MOST_FAULTS: usize = 3;

    pub(super) fn check(&self, output: &str) -> Finding {
        let fault = match serde_json::from_str(output) {
            Ok(value) => self.faults(&value),
            // A program that parses the output would stumble on the fence too.
            Err(_) if output.trim_start().starts_with("```") => Some("is not JSON: it is inside a code fence".into()),
            Err(error) => Some(format!("is not JSON: {error}")),
        };
        let message = format!("The output {}.", fault.as_deref().unwrap_or("is JSON that fits the schema"));
        Finding::new(fault.is_none(), message, &self.source)
    }

    fn faults(&self, value: &Value) -> Option<String> {
        // The library would quote the faulty value, which may be the whole output.
        let describe = |error: jsonschema::ValidationError<'_>| match error.instance_path().as_str() {
            "" => error.masked_with("the value").to_string(),
            path => format!("at {path}, {}", error.masked_with("the value")),
        };
        let faults: Vec<_> = self.validator.iter_errors(value).take(Self::MOST_FAULTS).map(describe).collect();
        (!faults.is_empty()).then(|| format!("does not fit the schema: {}", faults.join("; ")))
    }
}

impl TryFrom<Value> for Schema {
    type Error = Error;

    fn try_from(source: Value) -> Result<Self> {
        static COMPILED: Compiled<Validator> = Compiled::new();
        match COMPILED.get(&source.to_string(), || jsonschema::options().should_validate_formats(true).build(&source)) {
            Ok(validator) => Ok(Self { source: Arc::new(source), validator }),
            Err(error) => Err(Error::invalid(format!("invalid JSON Schema: {error}"))),
        }
    }
}

impl From<Schema> for Value {
    fn from(schema: Schema) -> Self {
        Arc::unwrap_or_clone(schema.source)
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}
