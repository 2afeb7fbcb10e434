//! One request, as the mock received it.

use axum::http::HeaderMap;
use serde_json::Value;

#[derive(Debug, Clone, Default)]
pub struct Call {
    /// Its place in the order of arrival, from 0.
    pub number: usize,
    /// The calls open when it arrived, itself included.
    pub in_flight: usize,
    pub method: String,
    /// With the query, if there is one.
    pub path: String,
    pub headers: HeaderMap,
    pub raw: String,
    /// Null when `raw` is not JSON.
    pub body: Value,
    /// Whether it came inside a batch.
    pub batched: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    OpenAi,
    Anthropic,
    Gemini,
    OpenAiDecisions,
    GeminiDecisions,
}

impl Call {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The text of every message, the system's first, joined by newlines.
    pub fn prompt(&self) -> String {
        let mut texts = Vec::new();
        for field in ["system", "systemInstruction", "messages", "contents", "input"] {
            gather(&self.body[field], &mut texts);
        }
        texts.join("\n")
    }

    /// The JSON Schema asked of the reply.
    pub fn schema(&self) -> Option<&Value> {
        ["/response_format/json_schema/schema", "/output_config/format/schema", "/generationConfig/responseJsonSchema"]
            .into_iter()
            .find_map(|place| self.body.pointer(place))
    }

    pub fn model(&self) -> &str {
        let in_path = || self.path.split_once("/models/")?.1.split(':').next();
        self.body["model"].as_str().or_else(in_path).unwrap_or_default()
    }

    pub(crate) fn format(&self) -> Format {
        if self.path.ends_with("/decisions") {
            if self.body["questions"].is_object() { Format::GeminiDecisions } else { Format::OpenAiDecisions }
        } else if self.path.ends_with("/messages") {
            Format::Anthropic
        } else if self.path.ends_with(":generateContent") {
            Format::Gemini
        } else {
            Format::OpenAi
        }
    }
}

fn gather<'a>(value: &'a Value, texts: &mut Vec<&'a str>) {
    match value {
        Value::String(text) => texts.push(text),
        Value::Array(items) => items.iter().for_each(|item| gather(item, texts)),
        Value::Object(_) => ["content", "parts", "text"].into_iter().for_each(|field| gather(&value[field], texts)),
        _ => {}
    }
}
