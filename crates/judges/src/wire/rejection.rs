//! Sorts a provider's error into one of four responses: retry, adapt the request, fail the case, or stop the run.

use std::time::Duration;

use assize_core::Error;
use serde_json::Value;

use super::{Dropped, Extra, headers};
use crate::{Fault, catalog::CATALOG, endpoint::Endpoint, http::Received};

const LONGEST_MESSAGE: usize = 400;

const NO_CREDIT: &[&str] = &[
    "insufficient_quota",
    "credit_balance_exhausted",
    "billing_not_active",
    "spend_limit_exceeded",
    "spend_limit_reached",
    "credit balance is too low",
];
const BAD_KEY: &[&str] = &["api_key_invalid", "invalid_api_key", "api key not valid", "api key expired"];
const UNKNOWN_MODEL: &[&str] = &[
    "model_not_found",
    "model not found",
    "deploymentnotfound",
    "model not exist",
    "not a valid model",
    "invalid model",
    "unknown model",
    "model_decommissioned",
];
const RETIRED: &[&str] =
    &["deprecated", "model_deprecated", "retired", "decommissioned", "shut down", "no longer available"];
const TOO_LONG: &[&str] = &[
    "context_length_exceeded",
    "exceed_context_size_error",
    "prompt is too long",
    "request too large",
    "request_too_large",
    "exceeds the maximum number of tokens",
];
const FILTERED: &[&str] =
    &["content_filter", "responsibleaipolicyviolation", "content_policy_violation", "requires moderation"];

/// The words by which an error names each extra, in the order of trying.
const EXTRAS: &[(Extra, &[&str])] = &[
    (Extra::CacheMarks, &["prompt_cache_options", "prompt_cache_breakpoint", "cache_control"]),
    (Extra::Store, &["store"]),
    (Extra::Effort, EFFORT),
    (Extra::CapName, &["max_completion_tokens"]),
    (Extra::Schema, FORMAT),
    (Extra::JsonMode, FORMAT),
    (Extra::Effort, &["output_config"]),
    (
        Extra::SystemRole,
        &["system role", "role 'system'", "support 'system'", "systeminstruction", "developer instruction"],
    ),
    (Extra::Cap, CAP),
];
const EFFORT: &[&str] =
    &["reasoning_effort", "effort", "thinking", "thinkingconfig", "thinking_config", "thinkinglevel", "thinking_level"];
const FORMAT: &[&str] = &[
    "response_format",
    "json_schema",
    "json_object",
    "json mode",
    "output_config",
    "responsejsonschema",
    "response_json_schema",
    "responsemimetype",
    "response_mime_type",
    "structured outputs",
];
const CAP: &[&str] = &["max_tokens", "max_completion_tokens", "maxoutputtokens", "max_output_tokens"];

/// An answer that is not a reply.
pub(crate) struct Rejection {
    status: u16,
    /// The provider's message, fit to show: one line, short, and without the key.
    message: String,
    /// The whole error in lower case. Providers and gateways nest their codes in many ways, so it is searched as text.
    text: String,
    wait: Option<Duration>,
    should_retry: Option<bool>,
}

impl Rejection {
    pub fn new(Received { status, headers, body }: &Received, scrub: impl Fn(&mut String)) -> Self {
        let json: Value = serde_json::from_slice(body).unwrap_or_default();
        let json = json.get(0).unwrap_or(&json);
        let error = json.get("error").unwrap_or(json);
        let raw = String::from_utf8_lossy(body);
        let location = headers::text(headers, "location").and_then(|url| url.split('?').next());
        let message = [&error["message"], error, &json["detail"]].into_iter().find_map(Value::as_str);
        let mut message = location.or(message).unwrap_or(&raw).to_owned();
        scrub(&mut message);
        let words = message.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
        let message = words.collect::<Vec<_>>().join(" ").chars().take(LONGEST_MESSAGE).collect();
        // A gateway that has already sent its 200 puts the real status in the body.
        let inner = error["code"].as_u64().filter(|code| *status == 200 && (400..600).contains(code));
        let delay =
            || error["details"].as_array()?.iter().find_map(|detail| headers::duration(detail["retryDelay"].as_str()?));
        Self {
            status: inner.map_or(*status, |code| code as u16),
            message,
            text: raw.to_lowercase(),
            wait: headers::wait(headers).or_else(delay).filter(|wait| !wait.is_zero()),
            should_retry: headers::text(headers, "x-should-retry").and_then(|text| text.parse().ok()),
        }
    }

    fn has(&self, marks: &[&str]) -> bool {
        marks.iter().any(|mark| self.text.contains(mark))
    }

    /// Whether this is a complaint about the request's form that has one of `words` as a whole word.
    fn names(&self, words: &[&str]) -> bool {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let stands_alone = |(at, word): (usize, &str)| {
            !self.text[..at].ends_with(is_word) && !self.text[at + word.len()..].starts_with(is_word)
        };
        matches!(self.status, 400 | 422)
            && !self.has(FILTERED)
            && !self.has(TOO_LONG)
            && words.iter().any(|word| self.text.match_indices(word).any(stands_alone))
    }

    /// What to leave out next, if the error names something that we added and the user did not ask for.
    pub fn adapt(&self, endpoint: &Endpoint, dropped: Dropped) -> Option<Dropped> {
        let settings = &endpoint.settings;
        let is_ours = |extra| match extra {
            Extra::Effort => settings.effort.is_none() && endpoint.effort().is_some(),
            // A small local model may have less room than our cap. Where calls are paid for, a budget rests on it.
            Extra::Cap => settings.max_tokens.is_none() && !endpoint.hosted(),
            _ => true,
        };
        if self.users_own(endpoint, &["temperature", "effort"]).is_some() {
            return None;
        }
        let can_drop = |extra| dropped.keeps(extra) && endpoint.protocol().can_drop(extra) && is_ours(extra);
        let (extra, _) = EXTRAS.iter().find(|(extra, words)| can_drop(*extra) && self.names(words))?;
        Some(dropped.and(*extra))
    }

    /// The setting, one of `among`, that the user gave and the error names.
    fn users_own(&self, Endpoint { settings, .. }: &Endpoint, among: &[&str]) -> Option<&'static str> {
        let given = [
            ("temperature", settings.temperature.is_some(), &["temperature"][..]),
            ("effort", settings.effort.is_some(), EFFORT),
            // With a word on the context, it is this case that leaves no room for the reply.
            ("max_tokens", settings.max_tokens.is_some() && !self.has(&["context"]), CAP),
        ];
        let named =
            given.into_iter().find(|(name, is_set, words)| *is_set && among.contains(name) && self.names(words));
        named.map(|(name, ..)| name)
    }

    pub fn cause(&self) -> String {
        match (self.status, self.message.as_str()) {
            (200, message) => format!("the answer is not a reply of this API: {message}"),
            (status, "") => format!("HTTP {status}"),
            (status, message) => format!("HTTP {status}: {message}"),
        }
    }

    pub fn fault(&self, endpoint: &Endpoint) -> Fault {
        let (cause, wait) = (self.cause(), self.wait);
        if self.has(FILTERED) && self.status != 200 {
            return Fault::Case(format!("blocked by the provider's content filter ({cause})"));
        }
        if self.has(TOO_LONG) || self.status == 413 {
            return Fault::Case(format!("the case is too long for this judge ({cause})"));
        }
        if let Some((what, help)) = self.lasting(endpoint) {
            return Fault::Stop(Error::unavailable(format!("{what} ({cause})")).help(help));
        }
        match (self.status, self.should_retry) {
            (_, Some(false)) => Fault::Case(cause),
            (402 | 429, _) => Fault::RateLimited { cause, wait },
            (200, _) => Fault::Lost(cause),
            (408 | 409 | 500.., _) | (_, Some(true)) => Fault::Transient { cause, wait },
            _ => Fault::Case(cause),
        }
    }

    /// What is wrong and what to do, if every other call would fail in the same way.
    fn lasting(&self, endpoint: &Endpoint) -> Option<(String, String)> {
        let status = self.status;
        let is_retired = CATALOG.shutdown(&endpoint.model).is_some() && self.names(RETIRED);
        let then_resume = |action| format!("{action}; the same command then resumes");
        Some(if self.has(NO_CREDIT) || (status == 402 && !self.has(&["in_flight_budget_exhausted"])) {
            ("the account is out of credit".into(), then_resume("add credit or raise the spending limit"))
        } else if status == 429 && self.has(&["perday"]) {
            ("the day's quota is used up".into(), then_resume("wait for the next day or raise the quota"))
        } else if (matches!(status, 404 | 410) || self.has(UNKNOWN_MODEL) || is_retired) && status < 500 {
            (format!("{} has no model `{}`", endpoint.address(), endpoint.model), model_help(endpoint))
        } else if matches!(status, 401 | 403) || self.has(BAD_KEY) {
            ("access was refused".into(), key_help(endpoint))
        } else if status == 407 {
            ("the proxy wants a password".into(), "put it in the URL in HTTPS_PROXY or HTTP_PROXY".into())
        } else if matches!(status, 300..400 | 405) || self.has(&["failed_precondition"]) {
            let help = "check the base URL and the account's region; a redirect to another host is never followed";
            (format!("{} does not serve this request", endpoint.address()), help.into())
        } else {
            let setting = self.users_own(endpoint, &["temperature", "effort", "max_tokens"])?;
            (
                format!("the `{setting}` that you set was refused"),
                "change or remove it under `judges` in the config".into(),
            )
        })
    }
}

fn key_help(endpoint: &Endpoint) -> String {
    match (&endpoint.credential.variable, &endpoint.credential.key) {
        (Some(variable), Some(_)) => format!("check the key in {variable}"),
        (Some(variable), None) => format!("set {variable}"),
        (None, Some(_)) => "check the API key".into(),
        (None, None) => "name the variable that holds its key as `api_key_env`, under `judges` in the config".into(),
    }
}

fn model_help(endpoint: &Endpoint) -> String {
    let Endpoint { alias, model, .. } = endpoint;
    match CATALOG.shutdown(model) {
        Some(end) => {
            format!("the shutdown date of `{model}` is {}; its successor is `{alias}:{}`", end.date, end.successor)
        }
        None => endpoint.protocol().model_help(endpoint).unwrap_or("check the model's name and the base URL".into()),
    }
}
