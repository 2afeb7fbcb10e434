//! Work under way, and its line to Python: calls go out, answers come back, and the end is waited for.

use std::{
    collections::HashMap,
    sync::{Arc, Condvar, Mutex, PoisonError},
    time::Duration,
};

use assize_core::{Error, Result, lock};
use assize_pipeline::{Event, Watch};
use assize_store::Ending;
use pyo3::prelude::*;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use crate::{outcome::Report, refusal};

/// What a job ends with.
pub enum Product {
    Json(Value),
    Report(Box<Report>),
}

#[derive(Default, Serialize)]
struct Progress {
    run: Option<String>,
    total: u64,
    done: u64,
    errors: u64,
    /// What the run last waited for.
    waiting: String,
}

#[derive(Default)]
struct State {
    progress: Progress,
    /// Those that Python has not yet taken, each with its number.
    calls: Vec<(u64, Value)>,
    askers: HashMap<u64, oneshot::Sender<String>>,
    asked: u64,
    ended: bool,
    product: Option<Result<Product>>,
}

#[derive(Default)]
pub struct Line {
    state: Mutex<State>,
    news: Condvar,
    pub cancel: CancellationToken,
}

impl Line {
    /// Python's answer, as JSON. Once Python has given up there is none, so the case stays unjudged and is not an error.
    pub async fn ask(&self, call: Value) -> String {
        let (sender, answer) = oneshot::channel();
        {
            let mut state = lock(&self.state);
            state.asked += 1;
            let number = state.asked;
            state.calls.push((number, call));
            state.askers.insert(number, sender);
        }
        self.news.notify_all();
        match answer.await {
            Ok(json) => json,
            Err(_) => std::future::pending().await,
        }
    }

    /// For a blocking task of the runtime. It gives up at a cancel.
    pub fn ask_blocking(&self, call: Value) -> Result<String> {
        tokio::runtime::Handle::current()
            .block_on(self.cancel.run_until_cancelled(self.ask(call)))
            .ok_or_else(cancelled)
    }

    pub fn note(&self, event: Event) {
        lock(&self.state).progress.note(event);
    }

    pub fn watch(self: &Arc<Self>) -> Watch {
        let line = self.clone();
        Watch { cancel: self.cancel.clone(), ..Watch::new(move |event| line.note(event)) }
    }
}

pub fn cancelled() -> Error {
    Error::unavailable("it was cancelled")
}

impl Progress {
    fn note(&mut self, event: Event) {
        self.waiting = event.waiting().unwrap_or_default();
        match event {
            Event::Started { run, total, remaining } => {
                (self.run, self.total, self.done) = (Some(run), total, total - remaining)
            }
            Event::Judged(ending) => {
                self.done += 1;
                self.errors += u64::from(ending == Ending::ERROR);
            }
            Event::Retry(_) | Event::Download { .. } | Event::Waiting(_) => {}
        }
    }
}

/// The worker's end of a line. Dropping it ends the job, so a panic cannot leave Python waiting.
pub struct Worker(pub Arc<Line>);

impl Worker {
    pub fn finish(self, product: Result<Product>) {
        lock(&self.0.state).product = Some(product);
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        lock(&self.0.state).ended = true;
        self.0.news.notify_all();
    }
}

/// Work under way.
#[pyclass(frozen, module = "assize._native")]
pub struct Job(Arc<Line>);

impl Job {
    pub fn new() -> (Self, Worker) {
        let line = Arc::<Line>::default();
        (Self(line.clone()), Worker(line))
    }
}

#[pymethods]
impl Job {
    /// Waits until there is a call to take or the job has ended, for at most `seconds`. Says whether it has ended.
    fn wait(&self, py: Python<'_>, seconds: f64) -> bool {
        py.detach(|| {
            let patience = Duration::try_from_secs_f64(seconds).unwrap_or_default();
            let is_quiet = |state: &mut State| state.calls.is_empty() && !state.ended;
            let waited = self.0.news.wait_timeout_while(lock(&self.0.state), patience, is_quiet);
            waited.unwrap_or_else(PoisonError::into_inner).0.ended
        })
    }

    /// Takes the new calls: each one's number, and its JSON.
    fn calls(&self) -> Vec<(u64, String)> {
        let calls = std::mem::take(&mut lock(&self.0.state).calls);
        calls.into_iter().map(|(number, call)| (number, call.to_string())).collect()
    }

    fn answer(&self, number: u64, json: String) {
        let asker = lock(&self.0.state).askers.remove(&number);
        if let Some(asker) = asker {
            // An asker that has gone away needs no answer.
            drop(asker.send(json));
        }
    }

    fn progress(&self) -> String {
        json!(lock(&self.0.state).progress).to_string()
    }

    /// Stops the work. The calls that are under way get a moment to be answered, and what has been judged is kept.
    fn cancel(&self) {
        self.0.cancel.cancel();
    }

    /// Says that no more calls will be answered.
    fn abandon(&self) {
        let mut state = lock(&self.0.state);
        state.calls.clear();
        state.askers.clear();
    }

    /// Takes what an ended job made: a report, or JSON.
    fn product(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        let product = lock(&self.0.state).product.take();
        match product.unwrap_or_else(|| Err(Error::unavailable("the engine crashed"))).map_err(refusal)? {
            Product::Json(value) => Ok(pyo3::types::PyString::new(py, &value.to_string()).into_any().unbind()),
            Product::Report(report) => Py::new(py, *report).map(Py::into_any),
        }
    }
}
