//! A request of the service, made from Python's keywords.

use std::sync::{Arc, Mutex};

use assize_core::{Error, Result, lock};
use assize_service::{Context, Request, requests, take_keywords};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{
    callables::{self, Callable, CallableJudge},
    job::{Job, Line, Product},
    outcome::Report,
    stores::{self, Lease},
};

/// That of a main thread, which requests are written for.
const STACK_BYTES: usize = 8 << 20;

#[derive(Deserialize)]
pub struct Command {
    name: String,
    keywords: Map<String, Value>,
    /// The names that stand for an iterable, not a file.
    rows: Vec<String>,
    judges: Vec<CallableJudge>,
    /// Whether a callable answers in place of the config's agent.
    agent: bool,
}

type Leases = Arc<Mutex<Vec<Arc<Lease>>>>;

/// `earlier` are the stores of the results that the command names, by the ids of their runs.
pub fn start(command: Command, earlier: Vec<(String, Arc<Lease>)>) -> Result<Job> {
    let (runtime, (job, worker)) = (stores::runtime()?, Job::new());
    let work = move || {
        let leases = Leases::new(Mutex::new(earlier.iter().map(|(_, lease)| lease.clone()).collect()));
        let mut context = context(&command, &worker.0, &leases);
        context.given.stores = earlier.iter().map(|(run, lease)| (run.clone(), lease.store.clone())).collect();
        let report = runtime.block_on(Box::pin(run(&command.name, command.keywords, &mut context)));
        let leases = std::mem::take(&mut *lock(&leases));
        worker.finish(report.map(|report| Product::Report(Box::new(Report::new(report, leases)))));
    };
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work);
    thread.map(|_| job).map_err(|error| Error::unavailable(format!("cannot start: {error}")))
}

fn context(command: &Command, line: &Arc<Line>, leases: &Leases) -> Context {
    let mut context = Context::default();
    let concurrency = command.keywords.get("concurrency").and_then(Value::as_u64).map(|calls| calls as usize);
    context.watch = line.watch();
    context.given.sources =
        command.rows.iter().map(|name| (name.into(), callables::rows(name, line.clone()))).collect();
    context.given.judges = command.judges.iter().map(|judge| judge.open(Some(line.clone()), concurrency)).collect();
    context.given.agent =
        command.agent.then(|| Arc::new(Callable { name: "agent".to_owned(), line: Some(line.clone()) }) as _);
    let leases = leases.clone();
    context.open_store = Some(Box::new(move |location| {
        let leases = leases.clone();
        Box::pin(async move {
            let lease = stores::open(location).await?;
            Ok(lock(&leases).push_mut(lease).store.clone())
        })
    }));
    context
}

/// Evaluates `$body` with `$request` as the type of the request called `$name`.
macro_rules! with_request {
    ($name:expr, $request:ident => $body:expr) => {
        with_request!($name, $request => $body;
            "judge" Judge, "compare" Compare, "audit" Audit, "rank" Rank, "diff" Diff, "agree" Agree,
            "run" RunSuite, "resume" Resume, "label" Label, "tune" Tune)
    };
    ($name:expr, $request:ident => $body:expr; $($word:literal $type:ident),*) => {
        match $name {
            $($word => {
                type $request = requests::$type;
                $body
            })*
            other => Err(Error::invalid(format!("there is no command `{other}`"))),
        }
    };
}

async fn run(name: &str, mut given: Map<String, Value>, context: &mut Context) -> Result<assize_report::Report> {
    if given.get("verbose") == Some(&Value::Bool(true)) {
        assize::show_what_agents_print();
    }
    with_request!(name, R => answer(take_keywords::<R>(&mut given)?, given, context).await)
}

/// `rest` are the keywords that are not the request's own.
async fn answer(
    request: impl Request,
    mut rest: Map<String, Value>,
    context: &mut Context,
) -> Result<assize_report::Report> {
    (context.output, context.location) = (take_keywords(&mut rest)?, take_keywords(&mut rest)?);
    if let Some(name) = rest.keys().next() {
        return Err(Error::invalid(format!("there is no option `{name}`")));
    }
    context.output.check()?;
    let report = request.run(context).await?;
    context.output.save(&report).await.map(|()| report)
}

/// The keywords of the request called `name`.
pub fn keyword_names(name: &str) -> Result<Vec<String>> {
    with_request!(name, R => Ok(assize_service::keywords::<R>().into_iter().map(|keyword| keyword.name).collect()))
}
