//! Graders that are the user's own code.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Duration,
};

use assize_config::{AgentConfig, Config};
use assize_core::{Error, Grade, Result, Seconds, Status, lock, test::Function, text::text, verdict::reaches};
use futures::future::{BoxFuture, join_all, try_join_all};
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::{
    DEFAULT_TIMEOUT,
    pool::Pool,
    python::{PythonFunction, Role},
};

/// What a custom grader is called with, under the names of evaldeck's `Trace` and `EvalCase`.
#[derive(Debug, Serialize)]
pub struct GraderInput {
    pub trace: Value,
    pub case: Value,
    pub params: Map<String, Value>,
}

/// Runs the functions that `custom` graders name.
pub trait CodeGraders: Send + Sync {
    /// What the function returned: true or false, a score, or an object with a `status` or `passed`, and optionally a
    /// `score` and a `message`.
    fn grade<'a>(&'a self, function: &'a Function, seen: &'a GraderInput) -> BoxFuture<'a, Result<Value>>;

    /// Gets `functions` ready, so that a failed import stops the run before anything is spent.
    fn start<'a>(&'a self, _functions: Vec<&'a Function>) -> BoxFuture<'a, Result<()>> {
        Box::pin(async { Ok(()) })
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }
}

/// Runs each function in a worker of the user's Python.
pub struct PythonGraders {
    /// The Python agent, whose `python` and `env` graders share.
    like: AgentConfig,
    root: PathBuf,
    timeout: Duration,
    pools: Mutex<HashMap<Function, Arc<Pool>>>,
}

impl PythonGraders {
    pub fn new(config: &Config) -> Self {
        let like = config.agent.iter().chain(config.agents.values()).find(|agent| agent.module.is_some());
        let timeout = config.graders.timeout.map_or(DEFAULT_TIMEOUT, Seconds::duration);
        Self {
            like: like.cloned().unwrap_or_default(),
            root: config.root().to_owned(),
            timeout,
            pools: Mutex::default(),
        }
    }

    fn pool(&self, function: &Function) -> Result<Arc<Pool>> {
        let mut pools = lock(&self.pools);
        if let Some(pool) = pools.get(function) {
            return Ok(pool.clone());
        }
        let Function { module, name } = function;
        let python = PythonFunction { role: Role::Grader, module, class_name: None, function: Some(name) };
        let pool = Arc::new(python.pool(&self.like, &self.root)?);
        pools.insert(function.clone(), pool.clone());
        Ok(pool)
    }

    async fn warm(&self, function: &Function) -> Result<()> {
        let failed = |error: Error| {
            Error::invalid(format!("cannot load the grader `{}.{}`: {}", function.module, function.name, error.message))
        };
        self.pool(function)?.warm().await.map_err(failed)
    }
}

impl CodeGraders for PythonGraders {
    fn grade<'a>(&'a self, function: &'a Function, seen: &'a GraderInput) -> BoxFuture<'a, Result<Value>> {
        Box::pin(async move {
            Ok(self.pool(function)?.ask(seen, self.timeout).await?.shift_remove("output").unwrap_or_default())
        })
    }

    fn start<'a>(&'a self, functions: Vec<&'a Function>) -> BoxFuture<'a, Result<()>> {
        let warming = try_join_all(functions.into_iter().map(|function| self.warm(function)).collect::<Vec<_>>());
        Box::pin(async move { warming.await.map(drop) })
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        let pools: Vec<_> = lock(&self.pools).values().cloned().collect();
        Box::pin(async move { drop(join_all(pools.iter().map(|pool| pool.shut()).collect::<Vec<_>>()).await) })
    }
}

/// The grade in what a function returned. With a `threshold`, a score decides.
pub fn read_grade(name: &str, returned: Value, threshold: Option<f64>) -> Result<Grade> {
    let fields = match &returned {
        Value::Bool(_) => json!({"passed": returned}),
        Value::Number(_) => json!({"score": returned}),
        Value::Array(pair) if pair.len() == 2 => json!({"passed": pair[0], "message": pair[1]}),
        _ => returned.clone(),
    };
    let first = |keys: &[&str]| keys.iter().find_map(|key| fields.get(key).filter(|value| !value.is_null()));
    let score = first(&["score"]).and_then(Value::as_f64);
    let said = first(&["status", "passed", "pass"]).map(|said| text(said.clone()).to_lowercase());
    let status = match (said.as_deref(), score.zip(threshold)) {
        (Some("error"), _) => Status::Error,
        (Some("skip" | "skipped"), _) => Status::Skipped,
        (Some("review"), _) => Status::Review,
        (_, Some((score, threshold))) => Status::of(reaches(score, threshold)),
        (Some("pass" | "true"), None) => Status::Pass,
        (Some("fail" | "false"), None) => Status::Fail,
        (None, None) if score.is_some() => return Err(Error::invalid("it returned a score, and has no `threshold`")),
        _ => {
            return Err(Error::invalid(format!("it returned {returned}, not true, false or a result with a `status`")));
        }
    };
    let explanation = first(&["message", "reason", "explanation"]).cloned().map(text);
    let explanation = explanation.unwrap_or_else(|| format!("The grader {name} says: {status}."));
    Ok(Grade { score: score.filter(|_| status.passed().is_some()), ..Grade::new(name, status, explanation) })
}
