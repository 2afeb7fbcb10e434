//! An agent as the config describes it.

use std::path::PathBuf;

use assize_core::{Error, Result, Seconds};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The system under test. One of `module`, `command`, `url`, `model` and `recorded` says which kind it is.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AgentConfig {
    /// A Python module, imported from the project's folder.
    pub module: Option<String>,
    /// The function in it, which takes `(input)` or `(input, history)`.
    pub function: Option<String>,
    /// A class in the module. It is made with no arguments, and `function` names its method.
    pub class_name: Option<String>,
    /// `langchain`: `function` names a runnable, or makes one.
    pub framework: Option<String>,
    /// The Python to use. The default is the active virtual environment's, then `.venv`'s, then the one on the path.
    pub python: Option<PathBuf>,

    /// A program that reads requests and writes answers as JSON lines.
    pub command: Option<CommandLine>,
    /// Environment variables for the Python agent or the command. `${NAME}` stands for one of your own.
    pub env: IndexMap<String, String>,

    /// An HTTP endpoint that takes each turn as a POST.
    pub url: Option<String>,
    /// Headers to send. `${NAME}` stands for an environment variable.
    pub headers: IndexMap<String, String>,
    /// The JSON to send, or the runnable's input, with `{{ input }}`, `{{ history }}` or `{{ messages }}` in its strings.
    pub body: Option<Value>,
    /// Where the output is in the response, such as `choices.0.message.content`.
    pub output_path: Option<String>,

    /// A chat model, named as a judge is.
    pub model: Option<String>,
    /// The model's prompt. With `{{ input }}` in it, it is the user's message; otherwise the system message.
    pub prompt: Option<String>,
    /// A file that holds the prompt.
    pub prompt_file: Option<PathBuf>,

    /// Grade the outputs that the cases record.
    pub recorded: bool,

    /// Seconds for one answer, in place of `execution.timeout`.
    pub timeout: Option<Seconds>,
}

/// A program and its arguments, or one line for the shell.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a command is a line of text, or a list of a program and its arguments, each in quotes")]
pub enum CommandLine {
    Shell(String),
    Words(Vec<String>),
}

/// The kind of agent that a config describes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum AgentKind<'a> {
    Python,
    Command(&'a CommandLine),
    Http(&'a str),
    Model(&'a str),
    Recorded,
}

impl AgentConfig {
    /// Which kind it is. A key that this kind would ignore is refused.
    pub fn kind(&self) -> Result<AgentKind<'_>> {
        let python: &[_] = match self.framework {
            Some(_) => &["module", "function", "class_name", "framework", "python", "env", "body"],
            None => &["module", "function", "class_name", "python", "env"],
        };
        let kinds: [(_, &[_]); 5] = [
            (self.module.as_ref().map(|_| AgentKind::Python), python),
            (self.command.as_ref().map(AgentKind::Command), &["command", "env"]),
            (self.url.as_deref().map(AgentKind::Http), &["url", "headers", "body", "output_path"]),
            (self.model.as_deref().map(AgentKind::Model), &["model", "prompt", "prompt_file"]),
            (self.recorded.then_some(AgentKind::Recorded), &["recorded"]),
        ];
        let Some((kind, keys)) = kinds.into_iter().find_map(|(kind, keys)| Some((kind?, keys))) else {
            return Err(Error::invalid("the agent does not say what it is")
                .help("give it `module` and `function`, a `command`, a `url`, a `model`, or `recorded: true`"));
        };
        match self.keys_set().find(|key| !keys.contains(key)) {
            Some(stray) => Err(Error::invalid(format!("`{stray}` does not go with `{}`", keys[0]))
                .help(format!("this kind of agent takes: {}, timeout", keys.join(", ")))),
            None => Ok(kind),
        }
    }

    fn keys_set(&self) -> impl Iterator<Item = &'static str> {
        let keys = [
            ("module", self.module.is_some()),
            ("function", self.function.is_some()),
            ("class_name", self.class_name.is_some()),
            ("framework", self.framework.is_some()),
            ("python", self.python.is_some()),
            ("command", self.command.is_some()),
            ("env", !self.env.is_empty()),
            ("url", self.url.is_some()),
            ("headers", !self.headers.is_empty()),
            ("body", self.body.is_some()),
            ("output_path", self.output_path.is_some()),
            ("model", self.model.is_some()),
            ("prompt", self.prompt.is_some()),
            ("prompt_file", self.prompt_file.is_some()),
            ("recorded", self.recorded),
        ];
        keys.into_iter().filter_map(|(key, set)| set.then_some(key))
    }

    /// `env`, with its references to our own environment filled in.
    pub fn environment(&self) -> Result<Vec<(String, String)>> {
        self.env.iter().map(|(name, value)| Ok((name.clone(), expand(value, &mut Vec::new())?))).collect()
    }
}

/// Replaces each `${NAME}` with that environment variable, and adds the values used to `secrets`.
pub fn expand(text: &str, secrets: &mut Vec<String>) -> Result<String> {
    let mut expanded = String::new();
    let mut rest = text;
    while let Some((before, (name, after))) =
        rest.split_once("${").and_then(|(before, open)| Some((before, open.split_once('}')?)))
    {
        let value = std::env::var(name).ok().filter(|value| !value.is_empty());
        let value = value.ok_or_else(|| Error::invalid(format!("the environment variable {name} is not set")))?;
        expanded.extend([before, &value]);
        secrets.push(value);
        rest = after;
    }
    Ok(expanded + rest)
}
