//! The running copies of one program, kept so that a crash or a hang costs only the request that caused it.

use std::{
    path::Path,
    sync::{Arc, Mutex},
    time::Duration,
};

use assize_config::{AgentConfig, CommandLine};
use assize_core::{Answer, Error, Result, lock, text::text};
use futures::future::{BoxFuture, join_all};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    Agent, AgentRequest,
    process::{Launch, Object, Process, Silence},
    timed_out,
};

/// Importing a module may load a model.
const START_LIMIT: Duration = Duration::from_secs(300);
const PING_LIMIT: Duration = Duration::from_secs(1);

pub(crate) struct Pool {
    launch: Launch,
    sharing: Sharing,
    /// Copies that take one request at a time and have none.
    idle: Mutex<Vec<Process>>,
}

pub(crate) enum Sharing {
    /// Each copy takes one request at a time, so a command can be a plain loop.
    Never,
    /// One copy takes all requests at once and answers pings, as our Python worker does. Imports are paid for once.
    Concurrent(tokio::sync::Mutex<Option<Arc<Process>>>),
}

impl Pool {
    pub(crate) fn new(launch: Launch, sharing: Sharing) -> Self {
        Self { launch, sharing, idle: Mutex::default() }
    }

    pub(crate) fn of_command(line: &CommandLine, config: &AgentConfig, root: &Path) -> Result<Self> {
        let words = match line {
            CommandLine::Shell(line) if cfg!(windows) => vec!["cmd".to_owned(), "/C".to_owned(), line.clone()],
            CommandLine::Shell(line) => vec!["/bin/sh".to_owned(), "-c".to_owned(), line.clone()],
            CommandLine::Words(words) => words.clone(),
        };
        let (program, args) = words.split_first().ok_or_else(|| Error::invalid("the agent's `command` is empty"))?;
        let launch = Launch {
            program: Launch::locate(Path::new(program), root),
            args: args.to_vec(),
            env: config.environment()?,
            folder: root.to_owned(),
        };
        Ok(Self::new(launch, Sharing::Never))
    }

    /// Starts the first copy.
    pub async fn warm(&self) -> Result<()> {
        match &self.sharing {
            Sharing::Concurrent(slot) => self.shared(slot).await.map(drop),
            Sharing::Never => self.spawn().await.map(|process| lock(&self.idle).push(process)),
        }
    }

    /// The answer to `request`. One that carries an `error` is an error.
    pub async fn ask(&self, request: &impl Serialize, timeout: Duration) -> Result<Object> {
        let Value::Object(request) = json!(request) else { return Err(Error::invalid("a request must be an object")) };
        let answer = match &self.sharing {
            Sharing::Concurrent(slot) => self.ask_shared(slot, &request, timeout).await?,
            Sharing::Never => self.ask_alone(&request, timeout).await?,
        };
        without_error(answer)
    }

    pub async fn shut(&self) {
        let mut all: Vec<_> = lock(&self.idle).drain(..).map(Arc::new).collect();
        if let Sharing::Concurrent(slot) = &self.sharing {
            all.extend(slot.lock().await.take());
        }
        join_all(all.iter().map(|process| process.close())).await;
    }

    async fn spawn(&self) -> Result<Process> {
        let process = Process::spawn(&self.launch)?;
        if let Sharing::Concurrent(_) = self.sharing {
            let ready = process.ask(&ping(), START_LIMIT).await;
            without_error(ready.map_err(|silence| explain(silence, &process, START_LIMIT))?)?;
        }
        Ok(process)
    }

    async fn shared(&self, slot: &tokio::sync::Mutex<Option<Arc<Process>>>) -> Result<Arc<Process>> {
        let mut slot = slot.lock().await;
        match slot.as_ref().filter(|process| process.is_running()) {
            Some(process) => Ok(process.clone()),
            None => Ok(slot.insert(Arc::new(self.spawn().await?)).clone()),
        }
    }

    async fn ask_shared(
        &self,
        slot: &tokio::sync::Mutex<Option<Arc<Process>>>,
        request: &Object,
        timeout: Duration,
    ) -> Result<Object> {
        let process = self.shared(slot).await?;
        let silence = match process.ask(request, timeout).await {
            Ok(answer) => return Ok(answer),
            Err(silence) => silence,
        };
        // A thread cannot be stopped, so the copy is retired: it ends when its other requests have.
        slot.lock().await.take_if(|current| Arc::ptr_eq(current, &process));
        if !process.was_crowded() {
            return Err(explain(silence, &process, timeout));
        }
        if matches!(silence, Silence::Late) && process.ask(&ping(), PING_LIMIT).await.is_ok() {
            return Err(timed_out(timeout));
        }
        // The whole copy died or froze, perhaps through another case. Asking alone shows whose fault it was.
        drop(process);
        self.ask_alone(request, timeout).await
    }

    async fn ask_alone(&self, request: &Object, timeout: Duration) -> Result<Object> {
        loop {
            let idle = lock(&self.idle).pop();
            let process = match idle {
                Some(process) => process,
                None => self.spawn().await?,
            };
            match process.ask(request, timeout).await {
                Ok(answer) => {
                    lock(&self.idle).push(process);
                    return Ok(answer);
                }
                // A program may answer one request and exit.
                Err(Silence::Ended { cleanly: true, .. })
                    if matches!(self.sharing, Sharing::Never) && process.has_answered() => {}
                Err(silence) => return Err(explain(silence, &process, timeout)),
            }
        }
    }
}

fn ping() -> Object {
    Object::from_iter([("ping".to_owned(), true.into())])
}

fn without_error(mut answer: Object) -> Result<Object> {
    answer.shift_remove("id");
    match answer.shift_remove("error") {
        None | Some(Value::Null | Value::Bool(false)) => Ok(answer),
        Some(error) if error == "" => Ok(answer),
        Some(error) => Err(Error::invalid(text(error))),
    }
}

fn explain(silence: Silence, process: &Process, timeout: Duration) -> Error {
    let cause = match silence {
        Silence::Ended { how, .. } => how,
        Silence::Late => timed_out(timeout).message,
    };
    Error::invalid(cause + &process.last_words())
}

impl Agent for Pool {
    fn start(&self) -> BoxFuture<'_, Result<()>> {
        Box::pin(self.warm())
    }

    fn answer<'a>(&'a self, turn: &'a AgentRequest, timeout: Duration) -> BoxFuture<'a, Result<Answer>> {
        Box::pin(async move { Answer::from_json(self.ask(turn, timeout).await?) })
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        Box::pin(self.shut())
    }
}
