//! One span, from OTLP JSON or from the JSON that the SDKs' console exporters print.

use std::cmp::Reverse;

use assize_core::{Error, Result};
use serde_json::{Map, Value};

use crate::row::Cell;

pub(crate) struct Span {
    pub trace: String,
    pub(super) id: String,
    pub(super) parent: String,
    pub(super) name: String,
    /// Nanoseconds since 1970.
    pub(super) start: u64,
    pub(super) end: u64,
    /// The message, if the span failed.
    pub(super) error: Option<String>,
    /// Its own attributes, and those of its events.
    pub(super) attributes: Map<String, Value>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Model,
    Tool,
    /// A tool that is named by its kind.
    Lookup(&'static str),
    Chain,
    Other,
}

/// Whether an object with these keys is an export or a span, and not a row.
pub(crate) fn is_export(has: impl Fn(&str) -> bool) -> bool {
    let is_span = || has("spanId") || has("span_id") && has("trace_id") || has("parent_id") && has("context");
    has("resourceSpans") || has("resource_spans") || has("attributes") && has("name") && is_span()
}

/// Adds every span in `otlp`.
pub(crate) fn collect(otlp: &Value, spans: &mut Vec<Span>) -> Result<()> {
    const LEVELS: [&str; 6] =
        ["resourceSpans", "resource_spans", "scopeSpans", "scope_spans", "instrumentationLibrarySpans", "spans"];
    match otlp {
        Value::Array(items) => items.iter().try_for_each(|item| collect(item, spans)),
        _ if let Some(inner) = LEVELS.iter().find_map(|level| otlp.get(level)) => collect(inner, spans),
        // A resource or a scope with no spans.
        Value::Object(object) if !object.contains_key("name") && !object.contains_key("attributes") => Ok(()),
        _ => Span::new(otlp).map(|span| spans.push(span)),
    }
}

impl Span {
    fn new(span: &Value) -> Result<Self> {
        let at = |paths: &[&str]| paths.iter().find_map(|path| span.pointer(path)).unwrap_or(&Value::Null);
        let text = |paths: &[&str]| Cell::from(at(paths).clone()).into_text();
        let id = |paths: &[&str]| text(paths).trim_start_matches("0x").to_owned();
        let trace = id(&["/traceId", "/trace_id", "/context/trace_id"]);
        if trace.is_empty() {
            return Err(Error::invalid(format!("the span `{}` has no trace id", text(&["/name"]))));
        }
        let mut attributes = pairs(&span["attributes"]);
        for (key, value) in
            span["events"].as_array().into_iter().flatten().flat_map(|event| pairs(&event["attributes"]))
        {
            attributes.entry(key).or_insert(value);
        }
        let failed =
            ["2", "ERROR", "STATUS_CODE_ERROR"].contains(&text(&["/status/code", "/status/status_code"]).as_str());
        let mut span = Self {
            trace,
            id: id(&["/spanId", "/span_id", "/context/span_id"]),
            parent: id(&["/parentSpanId", "/parent_span_id", "/parent_id"]),
            name: text(&["/name"]),
            start: nanoseconds(&text(&["/startTimeUnixNano", "/start_time_unix_nano", "/start_time"])),
            end: nanoseconds(&text(&["/endTimeUnixNano", "/end_time_unix_nano", "/end_time"])),
            error: failed.then(|| text(&["/status/message", "/status/description"])),
            attributes,
        };
        if span.error.as_deref() == Some("") {
            span.error = span.text(&["exception.message", "error.type"]).or(Some("failed".into()));
        }
        Ok(span)
    }

    /// By start, and a parent before a child that starts with it.
    pub(super) fn order(&self) -> (u64, Reverse<u64>, bool) {
        (self.start, Reverse(self.end), !self.parent.is_empty())
    }

    /// The first of these attributes that the span has, unless the instrumentation hid its value.
    pub(super) fn value(&self, keys: &[&str]) -> Option<&Value> {
        keys.iter()
            .filter_map(|key| self.attributes.get(*key))
            .find(|value| !value.is_null() && *value != "__REDACTED__")
    }

    pub(super) fn text(&self, keys: &[&str]) -> Option<String> {
        self.value(keys).map(|value| Cell::from(value.clone()).into_text())
    }

    /// `None` for a span that follows neither convention, such as an HTTP request.
    pub(super) fn kind(&self) -> Option<Kind> {
        let Some(kind) = self.text(&["openinference.span.kind", "gen_ai.operation.name"]) else {
            return self.value(&["gen_ai.request.model"]).map(|_| Kind::Model);
        };
        Some(match kind.to_lowercase().as_str() {
            "llm" | "chat" | "text_completion" | "generate_content" => Kind::Model,
            "tool" | "execute_tool" => Kind::Tool,
            "retriever" | "retrieval" => Kind::Lookup("retriever"),
            "embedding" | "embeddings" => Kind::Lookup("embedding"),
            "reranker" => Kind::Lookup("reranker"),
            "chain" | "agent" | "invoke_agent" | "invoke_workflow" => Kind::Chain,
            _ => Kind::Other,
        })
    }
}

pub(super) fn milliseconds(start: u64, end: u64) -> Option<f64> {
    end.checked_sub(start).filter(|_| end > 0).map(|nanoseconds| nanoseconds as f64 / 1e6)
}

fn nanoseconds(time: &str) -> u64 {
    let dated = || u64::try_from(chrono::DateTime::parse_from_rfc3339(time).ok()?.timestamp_nanos_opt()?).ok();
    time.parse().ok().or_else(dated).unwrap_or_default()
}

/// OTLP's list of keys and typed values, or a plain object.
fn pairs(attributes: &Value) -> Map<String, Value> {
    let pair = |pair: &Value| Some((pair["key"].as_str()?.to_owned(), untyped(&pair["value"])));
    match attributes {
        Value::Array(list) => list.iter().filter_map(pair).collect(),
        other => other.as_object().cloned().unwrap_or_default(),
    }
}

fn untyped(value: &Value) -> Value {
    let Some((kind, inner)) = value.as_object().and_then(|typed| typed.iter().next()) else { return Value::Null };
    match kind.as_str() {
        "arrayValue" | "array_value" => inner["values"].as_array().into_iter().flatten().map(untyped).collect(),
        "kvlistValue" | "kvlist_value" => pairs(&inner["values"]).into(),
        // OTLP writes 64-bit integers as strings.
        "intValue" | "int_value" if let Some(Ok(int)) = inner.as_str().map(str::parse::<i64>) => int.into(),
        _ => inner.clone(),
    }
}
