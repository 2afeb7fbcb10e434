//! One running program that reads requests and writes answers, a JSON object a line, matched by `id`.

use std::{
    collections::{HashMap, VecDeque},
    ffi::OsString,
    path::{Path, PathBuf},
    process::{ExitStatus, Stdio},
    sync::{Arc, Mutex},
    time::Duration,
};

use assize_core::{Error, Result};
use serde_json::{Map, Value};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader},
    process::{Child, ChildStdin, Command},
    sync::{mpsc, oneshot},
    time::timeout,
};
use tokio_util::sync::CancellationToken;

use super::{MOST_BYTES, excerpt, too_large};
use crate::pipeline::lock;

pub(super) type Object = Map<String, Value>;

/// How long a program gets to exit by itself.
const GRACE: Duration = Duration::from_secs(2);

/// How to start a program.
pub(super) struct Launch {
    pub program: OsString,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub folder: PathBuf,
}

impl Launch {
    /// A bare name is looked up on the path; any other is relative to the project's folder.
    pub fn locate(program: &Path, root: &Path) -> OsString {
        let in_project = (program.components().count() > 1).then(|| std::path::absolute(root.join(program)));
        in_project.and_then(Result::ok).unwrap_or_else(|| program.to_owned()).into()
    }
}

/// Why a request has no answer.
#[derive(Debug, Clone)]
pub(super) enum Silence {
    Ended { cleanly: bool, how: String },
    Late,
}

/// A running program. Dropping it ends the program and everything that it started.
pub(super) struct Process {
    /// `None` closes the program's input.
    lines: mpsc::UnboundedSender<Option<String>>,
    state: Arc<Mutex<State>>,
    ended: CancellationToken,
    id: Option<u32>,
}

#[derive(Default)]
struct State {
    asked: u64,
    waiting: HashMap<u64, oneshot::Sender<Result<Object, Silence>>>,
    /// The last lines that were not answers, which explain a crash.
    printed: VecDeque<String>,
    end: Option<Silence>,
    answered: bool,
    /// Whether it ever had two requests at once.
    crowded: bool,
    reaped: bool,
}

impl Process {
    pub fn spawn(launch: &Launch) -> Result<Self> {
        let mut command = Command::new(&launch.program);
        command.args(&launch.args).envs(launch.env.iter().cloned()).current_dir(&launch.folder);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        // In a group of its own, Ctrl-C does not reach it and pose as a crash, and its children can be ended with it.
        #[cfg(unix)]
        command.process_group(0);
        let mut child = command
            .spawn()
            .map_err(|error| Error::invalid(format!("cannot start `{}`: {error}", launch.program.display())))?;
        let (lines, queued) = mpsc::unbounded_channel();
        let process = Self { lines, state: Arc::default(), ended: CancellationToken::new(), id: child.id() };
        if let Some(stdin) = child.stdin.take() {
            tokio::spawn(write(stdin, queued));
        }
        tokio::spawn(watch(child, process.state.clone(), process.ended.clone()));
        Ok(process)
    }

    /// Sends `request` under a new `id`, and waits for the line that carries that `id`.
    pub async fn ask(&self, request: &Object, limit: Duration) -> Result<Object, Silence> {
        let (sender, answer) = oneshot::channel();
        let id = {
            let mut state = lock(&self.state);
            if let Some(end) = &state.end {
                return Err(end.clone());
            }
            state.asked += 1;
            state.crowded |= !state.waiting.is_empty();
            let id = state.asked;
            state.waiting.insert(id, sender);
            id
        };
        let mut line = Object::from_iter([("id".to_owned(), id.into())]);
        line.extend(request.clone());
        // If the program is gone, `watch` says so to all who wait.
        let _ = self.lines.send(Some(format!("{}\n", Value::Object(line))));
        let answer = timeout(limit, answer).await;
        lock(&self.state).waiting.remove(&id);
        answer.ok().and_then(Result::ok).unwrap_or(Err(Silence::Late))
    }

    pub fn is_running(&self) -> bool {
        lock(&self.state).end.is_none()
    }

    pub fn has_answered(&self) -> bool {
        lock(&self.state).answered
    }

    pub fn was_crowded(&self) -> bool {
        lock(&self.state).crowded
    }

    /// What it last printed, as the end of a sentence about its failure.
    pub fn last_words(&self) -> String {
        let state = lock(&self.state);
        let lines: Vec<_> = state.printed.iter().map(String::as_str).collect();
        if lines.is_empty() { String::new() } else { format!("; it last printed: {}", lines.join(" | ")) }
    }

    /// Closes its input and gives it a moment to finish, so that it can write out its own logs.
    pub async fn close(&self) {
        let _ = self.lines.send(None);
        let _ = timeout(GRACE, self.ended.cancelled()).await;
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Once a program is reaped, its id may be another's.
        if let Some(id) = self.id.filter(|_| !lock(&self.state).reaped) {
            kill_tree(id);
        }
    }
}

/// The standard library can only kill one process, and the agent is often the child of a shell or a launcher.
fn kill_tree(id: u32) {
    let (program, args) = match cfg!(windows) {
        true => ("taskkill", vec!["/F".to_owned(), "/T".to_owned(), "/PID".to_owned(), id.to_string()]),
        false => ("/bin/sh", vec!["-c".to_owned(), format!("kill -s KILL -- -{id}")]),
    };
    let _ = std::process::Command::new(program).args(args).stdout(Stdio::null()).stderr(Stdio::null()).status();
}

/// A task of its own, so that a request that is given up never leaves half a line behind.
async fn write(mut stdin: ChildStdin, mut queued: mpsc::UnboundedReceiver<Option<String>>) {
    while let Some(Some(line)) = queued.recv().await {
        if stdin.write_all(line.as_bytes()).await.is_err() {
            return;
        }
    }
}

/// Hands out answers until the program's output ends, then tells those still waiting how it ended.
async fn watch(mut child: Child, state: Arc<Mutex<State>>, ended: CancellationToken) {
    let (stderr, logged) = (child.stderr.take(), state.clone());
    let logs = tokio::spawn(async move {
        // A log line past the limit is read in parts; the pipe must never fill.
        each_line(stderr, |line| {
            lock(&logged).note(line);
            true
        })
        .await
    });
    let within_limit = each_line(child.stdout.take(), |line| {
        let fits = line.len() <= MOST_BYTES;
        if fits {
            deliver(line, &state);
        }
        fits
    });
    let end = match within_limit.await {
        true => ending(timeout(GRACE, child.wait()).await.ok().and_then(Result::ok), &state),
        false => Silence::Ended { cleanly: false, how: too_large() },
    };
    let _ = timeout(GRACE / 4, logs).await;
    let mut state = lock(&state);
    for (_, waiting) in state.waiting.drain() {
        let _ = waiting.send(Err(end.clone()));
    }
    state.end = Some(end);
    if let Some(id) = child.id().filter(|_| !state.reaped) {
        kill_tree(id);
        state.reaped = true;
    }
    ended.cancel();
}

fn ending(status: Option<ExitStatus>, state: &Mutex<State>) -> Silence {
    lock(state).reaped = status.is_some();
    match status {
        Some(status) => {
            Silence::Ended { cleanly: status.success(), how: format!("it ended with no answer ({status})") }
        }
        None => Silence::Ended { cleanly: false, how: "it closed its output with no answer".to_owned() },
    }
}

/// Calls `take` on each line, and returns whether it accepted them all.
async fn each_line(pipe: Option<impl AsyncRead + Unpin>, mut take: impl FnMut(&[u8]) -> bool) -> bool {
    let Some(mut reader) = pipe.map(BufReader::new) else { return true };
    loop {
        let mut line = Vec::new();
        match (&mut reader).take(MOST_BYTES as u64 + 1).read_until(b'\n', &mut line).await {
            Ok(0) | Err(_) => return true,
            Ok(_) if !take(&line) => return false,
            Ok(_) => {}
        }
    }
}

fn deliver(line: &[u8], state: &Mutex<State>) {
    let object = serde_json::from_slice::<Object>(line).unwrap_or_default();
    let id = object.get("id").and_then(|id| id.as_u64().or_else(|| id.as_str()?.parse().ok()));
    let mut state = lock(state);
    let is_answer = object.contains_key("output") || object.contains_key("error");
    match id.filter(|_| is_answer).and_then(|id| state.waiting.remove(&id)) {
        Some(waiting) => {
            state.answered = true;
            let _ = waiting.send(Ok(object));
        }
        // Without its id, an answer could be taken for that of another case.
        None if id.is_none() && object.contains_key("output") => {
            let how = "its answer does not repeat the request's `id`".to_owned();
            for (_, waiting) in state.waiting.drain() {
                let _ = waiting.send(Err(Silence::Ended { cleanly: false, how: how.clone() }));
            }
        }
        None => state.note(line),
    }
}

impl State {
    const LINES_KEPT: usize = 4;

    fn note(&mut self, line: &[u8]) {
        let line = excerpt(&String::from_utf8_lossy(line));
        if line.is_empty() {
            return;
        }
        tracing::debug!(target: super::PRINTED, "{line}");
        if self.printed.len() == Self::LINES_KEPT {
            self.printed.pop_front();
        }
        self.printed.push_back(line);
    }
}
