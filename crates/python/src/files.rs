//! Test cases, configs and spans, read for Python by the engine's own readers.

use std::path::PathBuf;

use assize_config::Config;
use assize_core::{Answer, Result, check::Expected, test::Test, yaml};
use assize_input::cases_from_spans;
use assize_service::Context;
use assize_tasks::suite::{Found, Loader, Selection, TestCase, discover};
use serde::Deserialize;
use serde_json::{Map, Value, json};

/// A config as Python holds it. With no `values`, it is read from `file`, or else from the working folder.
#[derive(Deserialize)]
pub struct GivenConfig {
    file: Option<PathBuf>,
    values: Option<Box<Config>>,
}

impl GivenConfig {
    pub fn load(self) -> Result<Config> {
        match self.values {
            Some(values) => Ok(Config { file: self.file, ..*values }),
            None => Config::load(self.file.as_deref()),
        }
    }
}

/// A test case as Python holds it.
#[derive(Deserialize)]
pub struct GivenCase {
    values: Box<TestCase>,
    /// Where its rubric files are looked for.
    folder: PathBuf,
}

impl GivenCase {
    /// It may name a rubric that is saved in the store of `context`.
    pub async fn check(self, context: &mut Context) -> Result<Test> {
        let found = Found { case: *self.values, folder: self.folder, ..Found::default() };
        context.with_saved_rubrics(|saved| Loader::new(saved).test(found.clone())).await
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Config(GivenConfig),
    Discover { config: GivenConfig, paths: Vec<PathBuf> },
    Parse(String),
    Check { case: GivenCase, config: GivenConfig },
    Keywords(String),
    Answer(Map<String, Value>),
    Yaml(Value),
    Spans(Value),
}

pub fn read(request: Request) -> Result<Value> {
    Ok(match request {
        Request::Config(config) => config.load().map(|config| json!({"file": config.file, "values": config}))?,
        Request::Discover { config, paths } => {
            discover(&config.load()?, &Selection { paths, ..Selection::default() })?.iter().map(found).collect()
        }
        Request::Parse(text) => json!(TestCase::parse(&text, "the YAML text")?),
        Request::Check { case, config } => {
            let mut context = Context::default().with_config(config.load()?);
            crate::stores::runtime()?.block_on(case.check(&mut context)).map(|_| Value::Null)?
        }
        Request::Keywords(command) => json!(crate::command::keyword_names(&command)?),
        Request::Answer(fields) => json!(Answer::from_json(fields)?),
        Request::Yaml(value) => yaml::write(&value)?.into(),
        Request::Spans(spans) => json!(cases_from_spans(&spans)?),
    })
}

fn found(found: &Found) -> Value {
    let shared: Vec<_> = found.shared.iter().flat_map(Expected::checks).collect();
    let folder = found.folder.to_string_lossy();
    json!({"id": found.id(), "suite": found.suite, "values": found.case, "shared": shared, "folder": folder})
}
