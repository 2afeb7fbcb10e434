//! The native half of the Python package: a few calls that take and give JSON. `python/assize` does the rest.
//!
//! No thread of ours ever enters the interpreter. Work runs as a [`Job`], which the package polls for its progress,
//! for what it wants of Python's callables, and for its end.

mod callables;
mod command;
mod files;
mod grading;
mod job;
mod outcome;
mod stores;

use assize_core::{Error, ErrorKind, Result};
use pyo3::{exceptions::PyException, prelude::*};
use serde::de::DeserializeOwned;

pyo3::create_exception!(_native, Refusal, PyException, "An error of the engine, as its kind and its message.");

#[pymodule]
mod _native {
    use std::{ffi::OsString, path::PathBuf};

    use assize_agents as agent;
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::Refusal;
    use crate::{command, files, grading, parse, refusal, stores};
    #[pymodule_export]
    use crate::{job::Job, outcome::Report};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const WORKER: &str = agent::WORKER;
    #[pymodule_export]
    const LANGCHAIN: &str = agent::LANGCHAIN;

    /// Runs the whole command line, and gives its exit code.
    #[pyfunction]
    fn main(py: Python<'_>, args: Vec<OsString>) -> u8 {
        py.detach(|| assize::run(args))
    }

    /// Names the Python that runs a project's agents and graders.
    #[pyfunction]
    fn prefer_python(python: PathBuf) {
        agent::prefer_python(python);
    }

    /// Starts a command, which may name the runs of `results`. Its job ends with a report.
    #[pyfunction]
    fn start_command(request: &str, results: Vec<PyRef<'_, Report>>) -> PyResult<Job> {
        let earlier = results.iter().filter_map(|report| report.stored()).collect();
        parse(request).and_then(|command| command::start(command, earlier)).map_err(refusal)
    }

    /// Starts grading one answer. Its job ends with the results.
    #[pyfunction]
    fn start_grading(request: &str) -> PyResult<Job> {
        parse(request).and_then(grading::start).map_err(refusal)
    }

    /// Reads or checks cases, configs and spans, with no store and no judge.
    #[pyfunction]
    fn read(py: Python<'_>, request: &str) -> PyResult<String> {
        py.detach(|| parse(request).and_then(files::read)).map(|value| value.to_string()).map_err(refusal)
    }

    /// The text with nothing in it that a CI log would take for a command.
    #[pyfunction]
    fn log_safe(text: &str) -> String {
        assize_report::log_safe(text).into_owned()
    }

    /// Commits what has been paid for, and closes every store.
    #[pyfunction]
    fn close(py: Python<'_>) -> PyResult<()> {
        let closing = async {
            let closed = grading::close().await;
            stores::close().await;
            closed
        };
        py.detach(|| stores::runtime()?.block_on(closing)).map_err(refusal)
    }
}

fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    // A line and column in JSON that the user never wrote would mislead.
    serde_json::from_str(json).map_err(|error| {
        let text = error.to_string();
        Error::invalid(text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause))
    })
}

fn refusal(error: Error) -> PyErr {
    let kind = match error.kind {
        ErrorKind::Invalid => "invalid",
        ErrorKind::NotFound => "not_found",
        ErrorKind::Unavailable => "unavailable",
    };
    Refusal::new_err((kind, error.to_string()))
}
