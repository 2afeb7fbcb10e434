//! Agents: the systems under test. Each kind answers a turn of a conversation with an output and a trace.

mod config;
mod http;
mod pool;
mod process;
mod python;
pub(crate) mod template;

use std::{path::Path, sync::Arc, time::Duration};

use assize_core::{Case, Error, Message, Result, Trace};
use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use config::{AgentConfig, CommandLine, Kind};
pub(crate) use pool::Pool;
pub use python::{LANGCHAIN, WORKER, prefer_python};
pub(crate) use python::{PythonFunction, Role};

/// The `tracing` target of the lines that agents print.
pub const PRINTED: &str = "agent";

/// What an agent is asked. Its JSON form is the request of the command protocol, and the default HTTP body.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Turn {
    pub input: String,
    /// The earlier turns of this conversation.
    pub history: Vec<Message>,
    /// The id of the test case.
    pub case: String,
    /// The same for every turn of one conversation, and never used for another.
    pub session: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    /// The case's `metadata`. References and gold items are never sent.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub metadata: Map<String, Value>,
}

impl Turn {
    /// As a case, so that privacy settings can be applied to it.
    pub(crate) fn to_case(&self) -> Case {
        let Self { input, history, case: id, context, metadata: extra, session: _ } = self.clone();
        Case { id, input, history, context, extra, ..Case::default() }
    }

    /// With the texts of `shown`, which came from [`Turn::to_case`].
    pub(crate) fn as_shown(&self, shown: &Case) -> Self {
        let Case { id: case, input, history, context, extra: metadata, .. } = shown.clone();
        Self { input, history, case, context, metadata, session: self.session.clone() }
    }
}

/// An agent's answer to one turn.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Answer {
    pub output: String,
    pub trace: Trace,
    /// What the answer cost, where the agent says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<f64>,
    /// The passages that the agent retrieved, for graders of faithfulness.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
}

/// Anything that answers turns, several at once. An error is that case's `error`, and stops no other.
pub trait Agent: Send + Sync {
    /// Gets ready, so that a fault such as a failed import stops the run before anything is spent.
    fn start(&self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async { Ok(()) })
    }

    /// Answers within `timeout`; see [`within`]. The limit is the agent's to keep, since only it can leave out the
    /// time that it takes to start, and clear up after a late answer.
    fn answer<'a>(&'a self, turn: &'a Turn, timeout: Duration) -> BoxFuture<'a, Result<Answer>>;

    /// Lets go of what [`Agent::start`] took.
    fn close(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }
}

/// Builds the agent that `config` describes, without starting it. `root` is the project's folder.
pub fn build(config: &AgentConfig, root: &Path) -> Result<Option<Arc<dyn Agent>>> {
    Ok(match config.kind()? {
        Kind::Python => Some(Arc::new(python::PythonAgent::new(config, root)?)),
        Kind::Command(line) => Some(Arc::new(Pool::of_command(line, config, root)?)),
        Kind::Http(url) => Some(Arc::new(http::Endpoint::new(url, config)?)),
        Kind::Model(_) | Kind::Recorded => None,
    })
}

/// Awaits `work` for at most `timeout`.
pub async fn within<T>(timeout: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(timeout, work).await.unwrap_or_else(|_| Err(timed_out(timeout)))
}

fn timed_out(timeout: Duration) -> Error {
    Error::unavailable(format!("timed out after {} s", timeout.as_secs_f64()))
}

impl Answer {
    /// Reads an object with an `output`, and with its steps either under `trace` or, as evaldeck has them, beside it.
    /// An output that is not text is taken as its JSON.
    pub fn from_json(mut fields: Map<String, Value>) -> Result<Self> {
        let Some(output) = fields.remove("output") else {
            let keys: Vec<_> = fields.keys().map(String::as_str).collect();
            return Err(Error::invalid(format!("its answer has no `output`, only: {}", keys.join(", "))));
        };
        let cost_usd = fields.get("cost_usd").and_then(Value::as_f64).filter(|cost| *cost >= 0.0);
        let context = fields.remove("context").map(passages).filter(|context| !context.is_empty());
        let elapsed_ms = fields.get("elapsed_ms").and_then(Value::as_f64);
        let trace = match fields.remove("trace") {
            Some(steps @ Value::Array(_)) => Some(serde_json::json!({"steps": steps})),
            Some(Value::Null) | None => fields.get("steps").is_some_and(Value::is_array).then_some(fields.into()),
            trace => trace,
        };
        let trace: Option<Trace> = trace
            .map(serde_json::from_value)
            .transpose()
            .map_err(|error| Error::invalid(format!("its trace cannot be read: {error}")))?;
        let mut trace = trace.unwrap_or_default();
        trace.duration_ms = trace.duration_ms.or(elapsed_ms);
        Ok(Self { output: text(output), trace, cost_usd, context })
    }
}

/// A JSON value as the text that a reader would see.
pub(crate) fn text(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text,
        other => other.to_string(),
    }
}

fn passages(value: Value) -> String {
    match value {
        Value::Array(passages) => passages.into_iter().map(text).collect::<Vec<_>>().join("\n\n"),
        other => text(other),
    }
}

/// The most that one answer may take, so that a runaway agent cannot exhaust memory.
const MOST_BYTES: usize = 64 << 20;

fn too_large() -> String {
    format!("its answer is larger than the limit of {} MiB", MOST_BYTES >> 20)
}

/// The start of a text that an error quotes.
pub(crate) fn excerpt(text: &str) -> String {
    const MOST_CHARS: usize = 300;
    let text = text.trim();
    text.char_indices().nth(MOST_CHARS).map_or_else(|| text.to_owned(), |(cut, _)| format!("{}…", &text[..cut]))
}
