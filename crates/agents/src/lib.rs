//! Agents: the systems under test. Each kind answers a turn of a conversation with an output and a trace.
//! The user's own graders run here too, since they are Python functions like many agents.

mod code_graders;
mod group;
mod http;
mod pool;
mod process;
mod python;
pub mod template;

pub use code_graders::{CodeGraders, GraderInput, PythonGraders, read_grade};
pub use python::{LANGCHAIN, WORKER, prefer_python};

use std::{collections::BTreeMap, path::Path, sync::Arc, time::Duration};

use assize_config::{AgentConfig, AgentKind};
use assize_core::{Answer, AnsweredTurn, Case, Error, Image, Message, Passages, Result, test::Test};
use futures::future::BoxFuture;
use pool::Pool;
use serde::Serialize;
use serde_json::{Map, Value};

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
/// The `tracing` target of the lines that agents print.
pub const PRINTED: &str = "agent";

/// What an agent is asked. Its JSON form is the request of the command protocol, and the default HTTP body.
#[derive(Debug, Clone, Default, Serialize)]
pub struct AgentRequest {
    pub input: String,
    /// The earlier turns of this conversation.
    pub history: Vec<Message>,
    /// The id of the test case.
    pub case: String,
    /// The same for every turn of one conversation, and never used for another.
    pub session: String,
    /// Which try at the case this is, from 0.
    pub repeat: u32,
    /// As data URLs, in the order of their markers in the texts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    /// The case's `metadata`. References and gold items are never sent.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub metadata: Map<String, Value>,
}

impl AgentRequest {
    /// The request that asks `input` after the `earlier` turns of `test`.
    pub fn new(test: &Test, earlier: &[AnsweredTurn], input: &str) -> Self {
        let history = test.history_after(earlier);
        let said: Vec<_> = history.iter().map(Message::text).chain([input.into()]).collect();
        let place = |image: &Image| {
            let marker = image.marker();
            said.iter().enumerate().find_map(|(message, text)| Some((message, text.find(&marker)?)))
        };
        let images: BTreeMap<_, _> =
            test.images.iter().filter_map(|image| Some((place(image)?, image.clone()))).collect();
        Self {
            input: input.to_owned(),
            images: images.into_values().collect(),
            history,
            case: test.id.clone(),
            context: test.context.as_ref().map(|context| context.text().into()),
            metadata: test.metadata.clone(),
            ..Self::default()
        }
    }

    /// As a case, so that privacy settings can be applied to it.
    pub fn to_case(&self) -> Case {
        let Self { input, history, case: id, context, metadata: extra, images, session: _, repeat: _ } = self.clone();
        let context = context.map(|text| Passages(vec![text]));
        let mut case = Case { id, input, history, context, extra, images, ..Case::default() };
        case.lift_images();
        case
    }

    /// With the texts of `shown`, which came from [`AgentRequest::to_case`].
    pub fn as_shown(&self, shown: &Case) -> Self {
        let Case { id: case, input, history, extra: metadata, images, .. } = shown.clone();
        let context = shown.context_text().map(Into::into);
        Self { input, history, case, context, metadata, images, session: self.session.clone(), repeat: self.repeat }
    }
}

/// Anything that answers turns, several at once. An error is that case's `error`, and stops no other.
pub trait Agent: Send + Sync {
    /// Gets ready, so that a fault such as a failed import stops the run before anything is spent.
    fn start(&self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async { Ok(()) })
    }

    /// Answers within `timeout`; see [`within`]. The limit is the agent's to keep, since only it can leave out the
    /// time that it takes to start, and clear up after a late answer.
    fn answer<'a>(&'a self, turn: &'a AgentRequest, timeout: Duration) -> BoxFuture<'a, Result<Answer>>;

    /// Lets go of what [`Agent::start`] took.
    fn close(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }
}

/// Builds the agent that `config` describes, without starting it. `root` is the project's folder.
pub fn build(config: &AgentConfig, root: &Path) -> Result<Option<Arc<dyn Agent>>> {
    Ok(match config.kind()? {
        AgentKind::Python => Some(Arc::new(python::PythonAgent::new(config, root)?)),
        AgentKind::Command(line) => Some(Arc::new(Pool::of_command(line, config, root)?)),
        AgentKind::Http(url) => Some(Arc::new(http::Endpoint::new(url, config)?)),
        AgentKind::Model(_) | AgentKind::Recorded => None,
    })
}

/// Awaits `work` for at most `timeout`.
pub async fn within<T>(timeout: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(timeout, work).await.unwrap_or_else(|_| Err(timed_out(timeout)))
}

fn timed_out(timeout: Duration) -> Error {
    Error::unavailable(format!("timed out after {} s", timeout.as_secs_f64()))
}

/// The most that one answer may take, so that a runaway agent cannot exhaust memory.
const MOST_BYTES: usize = 64 << 20;

fn too_large() -> String {
    format!("its answer is larger than the limit of {} MiB", MOST_BYTES >> 20)
}
