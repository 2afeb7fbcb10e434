//! Test cases, configs and spans, read for Python by the engine's own readers.

use std::path::PathBuf;

use assize_engine::{
    Config, Result,
    agent::Answer,
    core::{check::Expected, yaml},
    input::cases_from_spans,
    suite::{Found, Graders, Selection, Test, TestCase, discover},
};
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
    pub fn check(self) -> Result<Test> {
        Test::check(Found { case: *self.values, folder: self.folder, ..Found::default() }, &mut Graders::default())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Config(GivenConfig),
    Discover { config: GivenConfig, paths: Vec<PathBuf> },
    Parse(String),
    Check(GivenCase),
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
        Request::Check(case) => case.check().map(|_| Value::Null)?,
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
