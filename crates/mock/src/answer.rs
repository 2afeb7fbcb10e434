//! What a script tells the mock to do, and its form on each provider's wire.

use std::time::Duration;

use serde_json::{Value, json};

use crate::{
    call::{Call, Format},
    sample,
};

#[derive(Debug, Clone, Default)]
pub struct Answer {
    text: String,
    yes: f64,
    finish: Option<String>,
    tokens: Option<(usize, usize)>,
    /// Set when `text` is the whole body.
    status: Option<u16>,
    pub(crate) delay: Duration,
    pub(crate) headers: Vec<(String, String)>,
}

impl Answer {
    /// A reply with this text, in the caller's wire format.
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// The best grade that the call's schema or questions allow, or else `VERDICT: PASS`.
    pub fn pass(call: &Call) -> Self {
        Self::grade(call, true)
    }

    /// The worst grade that the call's schema or questions allow, or else `VERDICT: FAIL`.
    pub fn fail(call: &Call) -> Self {
        Self::grade(call, false)
    }

    pub fn grade(call: &Call, passes: bool) -> Self {
        let text = match call.schema() {
            Some(schema) => sample::from_schema(schema, passes).to_string(),
            None => if passes { "VERDICT: PASS" } else { "VERDICT: FAIL" }.to_owned(),
        };
        Self { yes: if passes { 0.99 } else { 0.01 }, ..Self::text(text) }
    }

    /// For a Decisions call: this probability of yes, or of the top level, for every question.
    pub fn probability(yes: f64) -> Self {
        Self { yes, ..Self::default() }
    }

    /// This status and this body, as they are.
    pub fn status(code: u16, body: impl ToString) -> Self {
        Self { status: Some(code), ..Self::text(body.to_string()) }
    }

    /// Accepts the request and never answers.
    pub fn hang() -> Self {
        Self::default().after(Duration::from_secs(86_400))
    }

    /// Why the reply ended. `length` and `content_filter` become each provider's own word; others go as they are.
    #[must_use]
    pub fn finish(self, reason: impl Into<String>) -> Self {
        Self { finish: Some(reason.into()), ..self }
    }

    /// The usage to report, in place of one token for four bytes.
    #[must_use]
    pub fn tokens(self, input: usize, output: usize) -> Self {
        Self { tokens: Some((input, output)), ..self }
    }

    #[must_use]
    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    #[must_use]
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    pub(crate) fn render(&self, call: &Call) -> (u16, String) {
        match self.status {
            Some(status) => (status, self.text.clone()),
            None => (200, self.reply(call).to_string()),
        }
    }

    fn ending(&self, [stop, length, filter]: [&'static str; 3]) -> &str {
        match self.finish.as_deref() {
            None | Some("stop") => stop,
            Some("length") => length,
            Some("content_filter") => filter,
            Some(other) => other,
        }
    }

    fn reply(&self, call: &Call) -> Value {
        let (input, output) =
            self.tokens.unwrap_or_else(|| (call.prompt().len().div_ceil(4), self.text.len().div_ceil(4)));
        let (model, text, total) = (call.model(), &self.text, input + output);
        match call.format() {
            Format::OpenAi => json!({
                "id": "chatcmpl-mock", "object": "chat.completion", "created": 0, "model": model,
                "choices": [{"index": 0, "message": {"role": "assistant", "content": text},
                    "finish_reason": self.ending(["stop", "length", "content_filter"])}],
                "usage": {"prompt_tokens": input, "completion_tokens": output, "total_tokens": total},
            }),
            Format::Anthropic => json!({
                "id": "msg_mock", "type": "message", "role": "assistant", "model": model,
                "content": [{"type": "text", "text": text}],
                "stop_reason": self.ending(["end_turn", "max_tokens", "refusal"]),
                "usage": {"input_tokens": input, "output_tokens": output},
            }),
            Format::Gemini => json!({
                "candidates": [{"content": {"role": "model", "parts": [{"text": text}]},
                    "finishReason": self.ending(["STOP", "MAX_TOKENS", "SAFETY"])}],
                "usageMetadata": {"promptTokenCount": input, "candidatesTokenCount": output, "totalTokenCount": total},
                "modelVersion": model,
            }),
            Format::OpenAiDecisions => json!({
                "model": model, "answers": sample::openai_decisions(&call.body["questions"], self.yes),
                "usage": {"input_tokens": input, "output_tokens": 0, "total_tokens": input},
            }),
            Format::GeminiDecisions => json!({
                "model": model, "answers": sample::gemini_decisions(&call.body["questions"], self.yes),
                "usage": {"total_input_tokens": input, "total_tokens": input},
            }),
        }
    }
}
