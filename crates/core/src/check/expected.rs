//! The `expected:` block of a test case, which is the short way to write checks.

use std::{borrow::Cow, fmt, ops::Deref};

use schemars::{JsonSchema, SchemaGenerator, json_schema};
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor, value::MapAccessDeserializer},
};
use serde_json::{Map, Value};

use super::{Check, Pattern, Schema, ToolCalls, tool_calls};

/// Free checks on the output and the trace. They run first; when one fails, no judge is called.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Expected {
    /// The output holds each of these, in any letter case.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub output_contains: Texts,
    /// The output holds none of these, in any letter case.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub output_not_contains: Texts,
    /// The output is this text, runs of white space aside.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_equals: Option<String>,
    /// This regular expression, in Python's syntax, matches somewhere in the output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_matches: Option<Pattern>,
    /// The output is JSON that fits this JSON Schema. `{}` accepts any JSON.
    #[serde(alias = "json_schema", skip_serializing_if = "Option::is_none")]
    pub output_schema: Option<Schema>,
    /// Each of these tools was called.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tools_called: Texts,
    /// None of these tools was called.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tools_not_called: Texts,
    /// These tools were called in this order, with any others between them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tool_call_order: Texts,
    /// Each of these calls was made and did not fail: a list of `name` and `args`, or `calls` with options.
    #[serde(deserialize_with = "tool_calls::listed_or_whole", skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<tool_calls::Written>")]
    pub tool_calls: Option<ToolCalls>,
    /// The most that the answers may cost, in US dollars, by the agent's own `cost_usd`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_cost_usd: Option<f64>,
    /// The most seconds that the answers may take.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_steps: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_steps: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_tool_calls: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_llm_calls: Option<usize>,
    /// Whether the agent reports success and gives some output.
    #[serde(deserialize_with = "crate::yaml::switch", skip_serializing_if = "Option::is_none")]
    pub task_completed: Option<bool>,
    /// Values for a `custom` grader to read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub custom: Option<Map<String, Value>>,
}

impl Expected {
    /// Reads `{}` as no block at all. Keys with no values do make one, since someone forgot to fill them in.
    pub fn unless_keyless<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Self>, D::Error> {
        deserializer.deserialize_any(ExpectedVisitor)
    }

    /// The checks that it asks for. An empty list asks for none.
    pub fn checks(&self) -> Vec<Check> {
        let listed = |texts: &Texts| (!texts.is_empty()).then(|| texts.clone());
        let checks = [
            listed(&self.output_contains).map(|values| Check::Contains { values, case_sensitive: false }),
            listed(&self.output_not_contains).map(|values| Check::NotContains { values, case_sensitive: false }),
            listed(&self.tools_called).map(|required| Check::ToolCalled { required }),
            listed(&self.tools_not_called).map(|forbidden| Check::ToolNotCalled { forbidden }),
            listed(&self.tool_call_order).map(|expected_order| Check::ToolOrder { expected_order }),
            self.max_steps.map(|max_steps| Check::MaxSteps { max_steps }),
            self.max_tool_calls.map(|max_tool_calls| Check::MaxToolCalls { max_tool_calls }),
            self.max_llm_calls.map(|max_llm_calls| Check::MaxLlmCalls { max_llm_calls }),
            self.task_completed.map(|require_success| Check::TaskCompleted { require_success }),
            self.output_equals.clone().map(|expected| Check::Equals { expected, normalize_whitespace: true }),
            self.output_matches.clone().map(|pattern| Check::Regex { pattern }),
            self.min_steps.map(|min_steps| Check::MinSteps { min_steps }),
            self.output_schema.clone().map(|schema| Check::JsonSchema { schema }),
            self.tool_calls.clone().map(Check::ToolCalls),
            self.max_cost_usd.map(|max_cost_usd| Check::MaxCostUsd { max_cost_usd }),
            self.max_seconds.map(|max_seconds| Check::MaxSeconds { max_seconds }),
        ];
        checks.into_iter().flatten().collect()
    }
}

struct ExpectedVisitor;

impl<'de> Visitor<'de> for ExpectedVisitor {
    type Value = Option<Expected>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("checks, such as `output_contains: [refund]`")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        let mut watched = WatchedMap { map, has_key: false };
        let expected = Expected::deserialize(MapAccessDeserializer::new(&mut watched))?;
        Ok(watched.has_key.then_some(expected))
    }
}

struct WatchedMap<A> {
    map: A,
    has_key: bool,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for WatchedMap<A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, A::Error> {
        self.map.next_key_seed(seed).inspect(|key| self.has_key |= key.is_some())
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.map.next_value_seed(seed)
    }
}

/// A list of texts, which may be written as one text, or left blank.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Texts(pub Vec<String>);

impl Deref for Texts {
    type Target = Vec<String>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

// Written out because an untagged enum would read the item `1.50` as a number and lose its last digit.
impl<'de> Deserialize<'de> for Texts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextsVisitor).map(Self)
    }
}

struct TextsVisitor;

impl<'de> Visitor<'de> for TextsVisitor {
    type Value = Vec<String>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of texts, or one text in quotes")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Self::Value, E> {
        Ok(Vec::new())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        Ok(vec![text.to_owned()])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect()
    }
}

impl JsonSchema for Texts {
    fn schema_name() -> Cow<'static, str> {
        "Texts".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> schemars::Schema {
        json_schema!({"type": ["array", "string", "null"], "items": {"type": ["string", "number"]}})
    }
}
