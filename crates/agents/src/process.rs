//! One running program that reads requests and writes answers, a JSON object a line, matched by `id`.

use std::{
    collections::{HashMap, VecDeque},
    ffi::OsString,
    path::{Path, PathBuf},
    pin::pin,
    process::Stdio,
    sync::{Arc, Mutex},
    time::Duration,
};

use assize_core::{Error, Result, lock, text::excerpt};
use serde_json::{Map, Value};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader},
    process::{Child, ChildStdin, Command},
    sync::{mpsc, oneshot},
    time::timeout,
};
use tokio_util::sync::CancellationToken;

use crate::{MOST_BYTES, group::Group, too_large};

pub(crate) type Object = Map<String, Value>;

/// How long a program gets to exit by itself.
const GRACE: Duration = Duration::from_secs(2);

/// How to start a program.
pub(crate) struct Launch {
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
pub(crate) enum Silence {
    Ended { cleanly: bool, how: String },
    Late,
}

/// A running program. Dropping it ends the program and everything that it started.
pub(crate) struct Process {
    /// `None` closes the program's input.
    lines: mpsc::UnboundedSender<Option<String>>,
    state: Arc<Mutex<State>>,
    ended: CancellationToken,
    _alive: tokio_util::sync::DropGuard,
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
}

impl Process {
    pub fn spawn(launch: &Launch) -> Result<Self> {
        let mut command = Command::new(&launch.program);
        command.args(&launch.args).envs(launch.env.iter().cloned()).current_dir(&launch.folder);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let (mut child, group) = Group::spawn(&mut command)
            .map_err(|error| Error::invalid(format!("cannot start `{}`: {error}", launch.program.display())))?;
        let (lines, queued) = mpsc::unbounded_channel();
        let ended = CancellationToken::new();
        let process = Self { lines, state: Arc::default(), ended: ended.clone(), _alive: ended.clone().drop_guard() };
        if let Some(stdin) = child.stdin.take() {
            tokio::spawn(write(stdin, queued));
        }
        let watching = watch(child, group, process.state.clone(), ended.clone());
        tokio::spawn(ended.run_until_cancelled_owned(watching));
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

/// A task of its own, so that a request that is given up never leaves half a line behind.
async fn write(mut stdin: ChildStdin, mut queued: mpsc::UnboundedReceiver<Option<String>>) {
    while let Some(Some(line)) = queued.recv().await {
        if stdin.write_all(line.as_bytes()).await.is_err() {
            return;
        }
    }
}

/// Hands out answers until the program's output ends, then tells those still waiting how it ended.
async fn watch(mut child: Child, group: Group, state: Arc<Mutex<State>>, ended: CancellationToken) {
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
    let mut within_limit = pin!(within_limit);
    // A child of the program may hold its output open after it has gone.
    let (status, within_limit) = tokio::select! {
        fits = &mut within_limit => (timeout(if fits { GRACE } else { Duration::ZERO }, child.wait()).await.ok(), Some(fits)),
        status = child.wait() => (Some(status), timeout(GRACE / 4, within_limit).await.ok()),
    };
    drop(group);
    let (cleanly, how) = match status {
        _ if within_limit == Some(false) => (false, too_large()),
        Some(Ok(status)) => (status.success(), format!("it ended with no answer ({status})")),
        _ => (false, "it closed its output with no answer".to_owned()),
    };
    let end = Silence::Ended { cleanly, how };
    let _ = timeout(GRACE / 4, logs).await;
    let mut state = lock(&state);
    for (_, waiting) in state.waiting.drain() {
        let _ = waiting.send(Err(end.clone()));
    }
    state.end = Some(end);
    ended.cancel();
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
    let mut state = lock(state);
    match read_line(line, |id| state.waiting.contains_key(&id)) {
        Line::Answer(id, object) => {
            state.answered = true;
            state.waiting.remove(&id).map(|waiting| waiting.send(Ok(object)));
        }
        Line::Broken(how) => {
            for (_, waiting) in state.waiting.drain() {
                let _ = waiting.send(Err(Silence::Ended { cleanly: false, how: how.clone() }));
            }
        }
        Line::Log => state.note(line),
    }
}

/// What a line of a program's output is.
enum Line {
    Answer(u64, Object),
    /// Meant as an answer, with why it is not one. Waiting for another would only end in the time-out.
    Broken(String),
    Log,
}

fn read_line(line: &[u8], is_awaited: impl Fn(u64) -> bool) -> Line {
    /// What people call the output by mistake. A log line with an `id` has none of them.
    const MISNAMED: [&str; 6] = ["answer", "response", "result", "reply", "content", "text"];
    let object = match serde_json::from_slice::<Object>(line) {
        Ok(object) => object,
        Err(error) => {
            let text = String::from_utf8_lossy(line);
            let has_output = text.contains("\"output\"") || text.contains("'output'");
            let is_json_like = text.trim_start().starts_with(['{', '[', '"']);
            let how = format!("its answer is not one JSON object on one line ({error}): {}", excerpt(&text));
            return if has_output && is_json_like { Line::Broken(how) } else { Line::Log };
        }
    };
    let id = object.get("id").and_then(|id| id.as_u64().or_else(|| id.as_str()?.parse().ok()));
    let misnamed = MISNAMED.into_iter().find(|key| object.contains_key(*key));
    match (id, misnamed) {
        // Without its id, an answer could be taken for that of another case.
        (None, _) if object.contains_key("output") => {
            Line::Broken("its answer does not repeat the request's `id`".to_owned())
        }
        (Some(id), _) if is_awaited(id) && (object.contains_key("output") || object.contains_key("error")) => {
            Line::Answer(id, object)
        }
        (Some(id), Some(key)) if is_awaited(id) => Line::Broken(format!("its answer has `{key}`, and no `output`")),
        _ => Line::Log,
    }
}

impl State {
    const LINES_KEPT: usize = 4;

    fn note(&mut self, line: &[u8]) {
        let line = excerpt(&String::from_utf8_lossy(line));
        if line.is_empty() {
            return;
        }
        tracing::debug!(target: crate::PRINTED, "{line}");
        if self.printed.len() == Self::LINES_KEPT {
            self.printed.pop_front();
        }
        self.printed.push_back(line);
    }
}
