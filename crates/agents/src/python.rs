//! Python functions, as agents and as graders. They run in the user's Python, under a worker that we pass to it.

use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
    sync::OnceLock,
    time::Duration,
};

use assize_config::AgentConfig;
use assize_core::{Answer, Error, Result};
use futures::future::BoxFuture;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    Agent, AgentRequest,
    pool::{Pool, Sharing},
    process::Launch,
    template,
};

/// The source of the worker. The Python package calls functions in its own process by the same rules.
pub const WORKER: &str = include_str!("worker.py");
pub const LANGCHAIN: &str = include_str!("runnables.py");

static PREFERRED: OnceLock<PathBuf> = OnceLock::new();

/// Names the Python that this process is, which then runs the functions whose config names none.
pub fn prefer_python(python: PathBuf) {
    PREFERRED.get_or_init(|| python);
}

/// What the worker does with the function.
#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    Agent,
    Langchain,
    Grader,
}

/// A function in the user's project.
#[derive(Debug, Serialize)]
pub(crate) struct PythonFunction<'a> {
    pub role: Role,
    pub module: &'a str,
    pub class_name: Option<&'a str>,
    pub function: Option<&'a str>,
}

impl PythonFunction<'_> {
    /// Workers for it, in the Python and the environment that `config` gives.
    pub fn pool(&self, config: &AgentConfig, root: &Path) -> Result<Pool> {
        let mut args = vec!["-u".to_owned(), "-c".to_owned(), WORKER.to_owned(), json!(self).to_string()];
        args.extend(matches!(self.role, Role::Langchain).then(|| LANGCHAIN.to_owned()));
        let program = interpreter(config.python.as_deref(), root);
        let launch = Launch { program, args, env: config.environment()?, folder: root.to_owned() };
        Ok(Pool::new(launch, Sharing::Concurrent(Default::default())))
    }
}

fn interpreter(named: Option<&Path>, root: &Path) -> OsString {
    let (in_environment, on_path) =
        if cfg!(windows) { ("Scripts/python.exe", "python") } else { ("bin/python", "python3") };
    let active = env::var_os("VIRTUAL_ENV").map(|folder| PathBuf::from(folder).join(in_environment));
    let local = Path::new(".venv").join(in_environment);
    let found =
        PREFERRED.get().cloned().into_iter().chain(active).chain([local]).find(|python| root.join(python).is_file());
    Launch::locate(named.or(found.as_deref()).unwrap_or(Path::new(on_path)), root)
}

pub(crate) struct PythonAgent {
    pool: Pool,
    body: Option<Value>,
}

impl PythonAgent {
    pub fn new(config: &AgentConfig, root: &Path) -> Result<Self> {
        let role = match config.framework.as_deref() {
            None => Role::Agent,
            Some(name) if name.eq_ignore_ascii_case("langchain") => Role::Langchain,
            Some(name) => {
                return Err(Error::invalid(format!("unknown framework `{name}`"))
                    .help("the only one is `langchain`; for any other, leave it out and name a plain function"));
            }
        };
        let (class_name, function) = (config.class_name.as_deref(), config.function.as_deref());
        if class_name.or(function).is_none() {
            return Err(Error::invalid("the agent has a `module` but no `function`"));
        }
        let module = config.module.as_deref().unwrap_or_default();
        let pool = PythonFunction { role, module, class_name, function }.pool(config, root)?;
        Ok(Self { pool, body: config.body.clone() })
    }
}

#[derive(Serialize)]
struct Request<'a> {
    #[serde(flatten)]
    turn: &'a AgentRequest,
    body: Option<Value>,
}

impl Agent for PythonAgent {
    fn start(&self) -> BoxFuture<'_, Result<()>> {
        self.pool.start()
    }

    fn answer<'a>(&'a self, turn: &'a AgentRequest, timeout: Duration) -> BoxFuture<'a, Result<Answer>> {
        Box::pin(async move {
            let body = self.body.as_ref().map(|body| template::fill_json(body, turn)).transpose()?;
            Answer::from_json(self.pool.ask(&Request { turn, body }, timeout).await?)
        })
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        self.pool.close()
    }
}
