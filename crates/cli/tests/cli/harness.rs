//! A scratch folder to run the binary in, and what a run printed.

use std::{
    path::{Path, PathBuf},
    process::{Child, Command, Output, Stdio},
    time::{Duration, Instant},
};

use assize_mock::Mock;
use serde_json::{Value, json};

/// Only these reach the binary, so no key or base URL of the machine's can.
const INHERITED: [&str; 7] = ["PATH", "HOME", "TMPDIR", "XDG_", "HF_", "SSL_CERT_", "ASSIZE_TEST_"];

pub struct Project {
    folder: tempfile::TempDir,
    env: Vec<(String, String)>,
}

impl Project {
    pub fn new() -> Self {
        let project = Self { folder: tempfile::tempdir().unwrap(), env: Vec::new() };
        // CI runs the tests of the store a second time, this way.
        if std::env::var_os("ASSIZE_TEST_ON_POSTGRES").is_some() {
            project.env("ASSIZE_STORE", &crate::postgres::new_database())
        } else {
            project
        }
    }

    /// A project whose providers all point at `mock`, with an OpenAI model there as the default judge.
    pub fn judged_by(mock: &Mock) -> Self {
        let project = Self::new().env("ASSIZE_JUDGE", "openai:gpt-4o-mini");
        mock.env().into_iter().fold(project, |project, (name, value)| project.env(name, &value))
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Where the binary keeps its runs.
    pub fn store(&self) -> String {
        let named = self.env.iter().rfind(|(name, _)| name == "ASSIZE_STORE");
        named.map_or_else(|| self.path(".assize").display().to_string(), |(_, url)| url.clone())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    /// Writes `rows` as JSON Lines.
    pub fn rows(&self, name: &str, rows: impl IntoIterator<Item = Value>) -> &Self {
        self.write(name, rows.into_iter().map(|row| format!("{row}\n")).collect::<String>())
    }

    /// Writes `count` cases, with the ids `c0`, `c1`, … and the outputs `answer 0.`, `answer 1.`, …
    pub fn cases(&self, name: &str, count: usize) -> &Self {
        self.rows(
            name,
            (0..count).map(
                |n| json!({"id": format!("c{n}"), "input": format!("question {n}?"), "output": format!("answer {n}.")}),
            ),
        )
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The binary with the arguments in `line`, which are split at spaces. Its output is piped.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_assize"));
        let inherited = std::env::vars().filter(|(name, _)| INHERITED.iter().any(|start| name.starts_with(start)));
        command.env_clear().envs(inherited).envs(self.env.clone()).current_dir(self.folder.path());
        command.args(line.split_whitespace()).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn start(&self, line: &str) -> Child {
        self.command(line).spawn().unwrap()
    }

    /// The summary of the newest run.
    pub fn summary(&self) -> Value {
        self.run("report latest --format json").json()["summary"].take()
    }

    pub fn run(&self, line: &str) -> Ran {
        self.command(line).output().unwrap().into()
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Ran {
    pub fn end_of(process: Child) -> Self {
        process.wait_with_output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that either stream holds `words`, wherever lines were wrapped.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        let flat = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let all = format!("{}\n{}", self.stdout, self.stderr);
        assert!(flat(&all).contains(&flat(words)), "`{words}` is not in:\n{all}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}:\n{}\n{}", self.stdout, self.stderr))
    }
}

/// A variable that CI sets for the tests that need more than the repository.
pub fn needed(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("this test needs {variable}; see CONTRIBUTING.md"))
}

/// A file of the public data sets.
pub fn data(name: &str) -> PathBuf {
    Path::new(&needed("ASSIZE_TEST_DATA")).join(name)
}

/// Sends a signal, such as `INT`, to a process that the test started.
pub fn signal(process: &Child, name: &str) {
    assert!(Command::new("kill").args(["-s", name, &process.id().to_string()]).status().unwrap().success());
}

#[track_caller]
pub fn wait_until(holds: impl Fn() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(120), "what the test waited for never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}
