//! Python's callables as judges, agents and graders, and its iterables as rows. Each is a call down a job's line.

use std::{sync::Arc, time::Duration};

use assize_agents::{Agent, AgentRequest, CodeGraders, GraderInput, within};
use assize_core::{Answer, Chat, Error, Reply, Result, test::Function};
use assize_input::Source;
use assize_judges::{Backend, BoxFuture, Fault, Judge};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use crate::{job::Line, parse};

tokio::task_local! {
    /// The line of the grader that this task does. Judges outlive any one of them.
    pub static GRADING: Arc<Line>;
}

/// What a call came to. Any but `Value` is an exception, as the package classed it.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Returned<T> {
    Value(T),
    Failed(String),
    Transient(String),
    RateLimited(String, Option<f64>),
    Stop(String),
}

fn returned<T: DeserializeOwned>(json: &str) -> Result<T, Fault> {
    match parse(json).map_err(|error| Fault::Case(error.message))? {
        Returned::Value(value) => Ok(value),
        Returned::Failed(cause) => Err(Fault::Case(cause)),
        Returned::Transient(cause) => Err(Fault::Transient { cause, wait: None }),
        Returned::RateLimited(cause, seconds) => {
            let wait = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
            Err(Fault::RateLimited { cause, wait })
        }
        Returned::Stop(cause) => Err(Fault::Stop(Error::invalid(cause))),
    }
}

fn failed(fault: Fault) -> Error {
    Error::invalid(fault.to_string())
}

/// A callable that the package knows by `name`.
pub struct Callable {
    pub name: String,
    /// With none, that of the present [`GRADING`].
    pub line: Option<Arc<Line>>,
}

impl Callable {
    async fn call<T: DeserializeOwned>(&self, role: &str, given: Value) -> Result<T, Fault> {
        let line = self.line.clone().or_else(|| GRADING.try_with(Arc::clone).ok());
        let line = line.ok_or_else(|| Fault::Case("Python is not waiting for this call".to_owned()))?;
        returned(&line.ask(json!([role, self.name, given])).await)
    }
}

/// A callable that judges, as the package describes it.
#[derive(Serialize, Deserialize)]
pub struct CallableJudge {
    name: String,
    /// For one that the user gave no name, the run or call that its replies belong to.
    pub scope: Option<String>,
}

impl CallableJudge {
    pub fn open(&self, line: Option<Arc<Line>>, concurrency: Option<usize>) -> Judge {
        let judge = Judge::custom(&self.name, Arc::new(Callable { name: self.name.clone(), line }), concurrency);
        match &self.scope {
            Some(scope) => judge.unnamed(scope),
            None => judge,
        }
    }
}

impl Backend for Callable {
    fn send<'a>(&'a self, chat: &'a Chat) -> BoxFuture<'a, Result<Reply, Fault>> {
        Box::pin(async move { Ok(Reply { text: self.call("judge", json!(chat)).await?, ..Reply::default() }) })
    }
}

impl Agent for Callable {
    fn answer<'a>(&'a self, turn: &'a AgentRequest, timeout: Duration) -> BoxFuture<'a, Result<Answer>> {
        let answer = async move { Answer::from_json(self.call("agent", json!(turn)).await.map_err(failed)?) };
        Box::pin(within(timeout, answer))
    }
}

impl CodeGraders for Callable {
    fn grade<'a>(&'a self, function: &'a Function, seen: &'a GraderInput) -> BoxFuture<'a, Result<Value>> {
        Box::pin(async move { self.call("grader", json!([function, seen])).await.map_err(failed) })
    }
}

/// The rows of the iterable called `name`. They come in batches, of which the last is empty.
pub fn rows(name: &str, line: Arc<Line>) -> Source {
    let call = json!(["rows", name, null]);
    let batches = std::iter::from_fn(move || {
        let batch = line.ask_blocking(call.clone());
        match batch.and_then(|json| returned::<Vec<Map<String, Value>>>(&json).map_err(failed)) {
            Ok(rows) if rows.is_empty() => None,
            Ok(rows) => Some(rows.into_iter().map(Ok).collect::<Vec<_>>()),
            Err(error) => Some(vec![Err(error)]),
        }
    });
    Source::Rows { name: name.to_owned(), rows: Box::new(batches.flatten()) }
}
