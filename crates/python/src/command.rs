//! A command of the command line, run for Python.

use std::{
    collections::HashSet,
    path::Path,
    sync::{Arc, Mutex, OnceLock},
};

use assize::host::{self, Host};
use assize_engine::{
    Config, Engine, Error, Result, Watch,
    input::Source,
    judges::{BoxFuture, Judge},
    suite::{Entrant, SuiteRequest},
};
use serde::Deserialize;

use crate::{
    callables::{self, Callable, CallableJudge},
    job::{Job, Line, Product},
    lock,
    outcome::Report,
    stores::{self, Lease},
};

/// That of a main thread, which the commands are written for.
const STACK_BYTES: usize = 8 << 20;

#[derive(Deserialize)]
pub struct Request {
    args: Vec<String>,
    /// The arguments that name an iterable, not a file.
    rows: Vec<String>,
    judges: Vec<CallableJudge>,
    /// Whether a callable answers in place of the config's agent.
    agent: bool,
    /// The ids of the test cases to keep.
    only: Option<HashSet<String>>,
}

struct Python {
    request: Request,
    line: Arc<Line>,
    lease: OnceLock<Arc<Lease>>,
    report: Mutex<Option<assize_report::Report>>,
}

pub fn start(request: Request) -> Result<Job> {
    let (runtime, (job, worker)) = (stores::runtime()?, Job::new());
    let python = Arc::new(Python { request, line: worker.0.clone(), lease: OnceLock::new(), report: Mutex::default() });
    let work = move || {
        let product = runtime.block_on(host::run(&python.request.args, python.clone())).and_then(|()| {
            let report = lock(&python.report).take().ok_or_else(|| Error::invalid("this command has no report"))?;
            Ok(Product::Report(Box::new(Report::new(report, python.lease.get().cloned()))))
        });
        drop(python);
        worker.finish(product);
    };
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work);
    thread.map(|_| job).map_err(|error| Error::unavailable(format!("cannot start: {error}")))
}

impl Host for Python {
    fn engine(&self, config: Config, location: Option<String>) -> BoxFuture<'_, Result<Engine>> {
        Box::pin(async move {
            let (engine, lease) = stores::open(config, location).await?;
            self.lease.get_or_init(|| lease);
            Ok(engine)
        })
    }

    fn source(&self, name: &Path) -> Option<Source> {
        let name = self.request.rows.iter().find(|rows| Path::new(rows) == name)?;
        Some(callables::rows(name, self.line.clone()))
    }

    fn judges(&self, concurrency: Option<usize>) -> Vec<Judge> {
        self.request.judges.iter().map(|judge| judge.open(Some(self.line.clone()), concurrency)).collect()
    }

    fn amend(&self, request: &mut SuiteRequest, config: &Config) -> Result<()> {
        if let Some(only) = &self.request.only {
            if let Some(id) = only.iter().find(|id| !request.tests.iter().any(|test| test.id == **id)) {
                let ids = request.tests.iter().map(|test| test.id.as_str());
                return Err(Error::invalid(format!("there is no case `{id}`")).suggest(id, ids));
            }
            request.tests.retain(|test| only.contains(&test.id));
        }
        let agent = Callable { name: "agent".to_owned(), line: Some(self.line.clone()) };
        request.agent = self.request.agent.then(|| Entrant::of(Arc::new(agent), config));
        Ok(())
    }

    fn watch(&self) -> Watch {
        self.line.watch()
    }

    fn receive(&self, report: assize_report::Report) {
        *lock(&self.report) = Some(report);
    }
}
