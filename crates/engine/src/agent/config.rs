//! An agent as the config describes it.

use std::path::PathBuf;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::suite::Seconds;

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
    /// The JSON to send, with `{{ input }}`, `{{ history }}` or `{{ messages }}` in its strings.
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
