//! Judges against a mock on loopback.

#![allow(clippy::unwrap_used, clippy::panic)]

mod budget;
mod endings;
mod errors;
mod names;
mod network;
mod pacing;
mod sdks;

use std::sync::Arc;

use assize_core::{Chat, Reply, Request};
use assize_judges::{Budget, Failure, Judge, Settings};
use assize_mock::{Answer, Mock};
use serde_json::{Value, json};

const SYSTEM: &str = "Grade the answer.";
const USER: &str = "Paris is in France.";
const CHAT_PROVIDERS: [&str; 3] = ["openai", "anthropic", "gemini"];

fn chat(system: &str, user: &str) -> Request {
    let schema = json!({"type": "object", "properties": {"explanation": {"type": "string"}, "pass": {"type": "boolean"}},
        "required": ["explanation", "pass"], "additionalProperties": false});
    let schema = serde_json::value::to_raw_value(&schema).unwrap();
    Request::Chat(Chat {
        images: Vec::new(),
        system: system.into(),
        user: user.into(),
        schema: Some(Arc::from(schema)),
    })
}

/// The judge called `name` at `mock`, under the config's `judges` as in `settings`.
fn open_with(mock: &Mock, name: &str, settings: Value, concurrency: Option<usize>) -> Judge {
    let (settings, variables): (Settings, _) = (serde_json::from_value(settings).unwrap(), mock.env());
    let env = |wanted: &str| variables.iter().find(|(name, _)| *name == wanted).map(|(_, value)| value.clone());
    Judge::open_with(name, &settings, concurrency, &env).unwrap()
}

fn open(mock: &Mock, name: &str) -> Judge {
    open_with(mock, name, json!({}), None)
}

async fn ask(judge: &Judge) -> Result<Reply, Failure> {
    judge.ask(&chat(SYSTEM, USER), None, &|_| {}).await
}

/// Asks about `case 0.`, `case 1.` and so on, all at once.
async fn ask_many(judge: &Judge, count: usize, budget: Option<&Budget>) -> Vec<Result<Reply, Failure>> {
    let one = async |number| judge.ask(&chat(SYSTEM, &format!("case {number}.")), budget, &|_| {}).await;
    futures::future::join_all((0..count).map(one)).await
}

/// What `provider`'s judge makes of one answer that is given to every call, and how many calls that took.
async fn given(provider: &str, answer: Answer) -> (Result<Reply, Failure>, usize) {
    let mock = Mock::start(move |_| answer.clone());
    (ask(&open(&mock, provider)).await, mock.count())
}

fn error(status: u16, error: Value) -> Answer {
    Answer::status(status, json!({"error": error}))
}

#[track_caller]
fn stop_message(outcome: Result<Reply, Failure>) -> String {
    match outcome {
        Err(Failure::Stop(error)) => error.to_string(),
        other => panic!("the run should stop, but got {other:?}"),
    }
}
