//! Where the answers of a run come from: an agent, a model with a prompt, the cases themselves, or an earlier run.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use assize_core::{Chat, Finish, Key, Request, Step, StepKind, Tokens, Trace};
use serde_json::json;

use super::{AgentConfig, Attempt, Seconds, Test};
use crate::{
    Bench, Config, Error, Result,
    agent::{self, Agent, Answer, Kind, Turn, template, within},
    config::read_text,
    pipeline::{Asker, Halt, Query},
};

pub(super) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// One system under test.
pub struct Entrant {
    /// Unset for a project's only agent.
    pub name: Option<String>,
    pub(super) voice: Voice,
    /// For a case that sets none.
    timeout: Option<Seconds>,
    retries: u32,
    /// A hash of its config.
    pub(super) hash: Option<Key>,
}

pub(super) enum Voice {
    Agent(Arc<dyn Agent>),
    Model {
        seat: usize,
        name: String,
        prompt: String,
    },
    Recorded,
    /// The attempts of an earlier run, by the id of the test.
    Stored(HashMap<String, Vec<Attempt>>),
}

impl Entrant {
    /// An agent of the caller's own, under the config's time-out and retries.
    pub fn of(agent: Arc<dyn Agent>, config: &Config) -> Self {
        Self::new(None, Voice::Agent(agent), config)
    }

    pub(super) fn new(name: Option<String>, voice: Voice, config: &Config) -> Self {
        let timeout = config.execution.timeout.or(config.defaults.timeout);
        let retries = config.execution.retries.or(config.defaults.retries).unwrap_or(0);
        Self { name, voice, timeout, retries, hash: None }
    }

    /// The agent that `agent` describes. Nothing is started.
    pub(super) fn build(name: Option<&str>, agent: &AgentConfig, config: &Config, bench: &mut Bench) -> Result<Self> {
        let mut prompt = agent.prompt.clone().unwrap_or_default();
        let voice = match (agent::build(agent, config.root())?, agent.kind()?) {
            (Some(built), _) => Voice::Agent(built),
            (None, Kind::Model(model)) => {
                if let Some(file) = &agent.prompt_file {
                    if agent.prompt.is_some() {
                        return Err(Error::invalid("it has both `prompt` and `prompt_file`; keep one"));
                    }
                    prompt = read_text(&config.root().join(file))?;
                }
                let seat = bench.seat(model)?;
                if bench.judge(seat).kind() != assize_judges::Kind::Chat {
                    return Err(Error::invalid(format!("`{model}` is not a chat model, so it cannot write answers")));
                }
                Voice::Model { seat, name: bench.judge(seat).name().to_owned(), prompt: prompt.clone() }
            }
            (None, _) => Voice::Recorded,
        };
        let entrant = Self::new(name.map(str::to_owned), voice, config);
        let hash = Some(Key::of([json!(agent).to_string(), prompt]));
        Ok(Self { timeout: agent.timeout.or(entrant.timeout), hash, ..entrant })
    }

    /// The model where that is known, so that a judge can tell its own family.
    pub(super) fn system(&self) -> Option<&str> {
        match &self.voice {
            Voice::Model { name, .. } => Some(name),
            _ => self.name.as_deref(),
        }
    }

    /// Whether its answers are known without calling anything.
    pub(super) fn is_on_record(&self) -> bool {
        matches!(self.voice, Voice::Recorded | Voice::Stored(_))
    }

    pub(super) fn agent(&self) -> Option<&dyn Agent> {
        match &self.voice {
            Voice::Agent(agent) => Some(agent.as_ref()),
            _ => None,
        }
    }

    /// Refuses a test that it could not answer.
    pub(super) fn check(&self, test: &Test) -> Result<()> {
        match &self.voice {
            Voice::Recorded if test.turns.iter().any(|turn| turn.recorded.is_none()) => {
                Err(Error::invalid("it records no `output`, and there is no agent to ask")
                    .help("add `agent:` to assize.yaml, such as `agent: {module: my_agent, function: run}`"))
            }
            Voice::Model { prompt, .. } => template::fill(prompt, &test.opening()).map(drop),
            _ => Ok(()),
        }
    }

    /// For a model under test: refuses a prompt that needs what is withheld, and notes what it will not be given.
    pub(super) fn check_withheld(&self, tests: &[Test], withheld: &[String]) -> Result<Option<String>> {
        let Voice::Model { name, prompt, .. } = &self.voice else { return Ok(None) };
        if let Some(needed) = withheld.iter().find(|field| *field == "input" || template::uses(prompt, field)) {
            return Err(Error::invalid(format!("the agent `{name}` needs `{needed}`, which is withheld"))
                .help("take it out of `withhold`, or out of the agent's prompt"));
        }
        let loses_context =
            withheld.iter().any(|field| field == "context") && tests.iter().any(|test| test.context.is_some());
        Ok(loses_context.then(|| format!("{name} answers without the cases' context, which is withheld.")))
    }

    /// The answer that is on record for a turn. `None` for an entrant that has to be asked.
    pub(super) fn on_record(&self, test: &Test, turn: usize, repeat: u32) -> Option<Result<Answer, String>> {
        let stage = &test.turns[turn];
        let attempts = match &self.voice {
            Voice::Recorded => return stage.recorded.clone().map(Ok),
            Voice::Stored(stored) => stored.get(&test.id).map(Vec::as_slice).unwrap_or_default(),
            Voice::Agent(_) | Voice::Model { .. } => return None,
        };
        let Some(attempt) = attempts.get(repeat as usize) else {
            return Some(Err("the earlier run has no answer to this case".to_owned()));
        };
        Some(match (attempt.turns.get(turn), &attempt.error) {
            (Some(old), _) if old.input == stage.user => Ok(old.answer.clone()),
            (Some(_), _) => Err("the stored answer is to another input".to_owned()),
            (None, Some(error)) => Err(error.clone()),
            (None, None) => Err("the stored conversation ended before this turn".to_owned()),
        })
    }

    /// Has a dry run count the calls to a model under test.
    pub(super) async fn forecast(&self, test: &Test, repeat: u32, asker: &Asker) {
        let Voice::Model { seat, prompt, .. } = &self.voice else { return };
        for stage in &test.turns {
            let turn = Turn { input: stage.user.clone(), ..test.opening() };
            let case = turn.to_case();
            let about = asker.shown(&case);
            let Ok(chat) = chat(prompt, &turn.as_shown(&about)) else { return };
            // No reply is stored under such a repeat, so each is counted as a call.
            let query = Query {
                seat: *seat,
                repeat: u32::MAX - 1 - repeat,
                label: "agent",
                request: &Request::Chat(chat),
                about: &about,
            };
            let _ = asker.ask(query, |_| Ok(())).await;
        }
    }

    /// Asks afresh. The inner error is why there is no answer, after any retries.
    pub(super) async fn ask(&self, test: &Test, turn: &Turn, asker: &Asker) -> Result<Result<Answer, String>, Halt> {
        let timeout = test.timeout.or(self.timeout).map(Seconds::duration);
        let mut retries = test.retries.unwrap_or(self.retries);
        loop {
            if asker.is_stopped() {
                return Err(Halt);
            }
            let began = Instant::now();
            let answer = match &self.voice {
                Voice::Agent(agent) => agent.answer(turn, timeout.unwrap_or(DEFAULT_TIMEOUT)).await,
                // Its calls may queue behind a rate limit, and already have a time-out of their own.
                Voice::Model { seat, prompt, .. } => {
                    let asked = async { Ok(ask_model(*seat, prompt, turn, asker).await) };
                    within(timeout.unwrap_or(Duration::MAX), asked).await.unwrap_or_else(|late| Ok(Err(late)))?
                }
                Voice::Recorded | Voice::Stored(_) => Err(Error::invalid("no answer is on record")),
            };
            match answer {
                Ok(mut answer) => {
                    answer.trace.duration_ms.get_or_insert(began.elapsed().as_secs_f64() * 1000.0);
                    return Ok(Ok(answer));
                }
                Err(error) if retries == 0 => return Ok(Err(error.message)),
                Err(_) => retries -= 1,
            }
        }
    }
}

async fn ask_model(seat: usize, prompt: &str, turn: &Turn, asker: &Asker) -> Result<Result<Answer>, Halt> {
    let case = turn.to_case();
    let shown = asker.shown(&case);
    let chat = match chat(prompt, &turn.as_shown(&shown)) {
        Ok(chat) => chat,
        Err(error) => return Ok(Err(error)),
    };
    let reply = match asker.ask_afresh(seat, &Request::Chat(chat), &shown).await? {
        Ok(reply) => reply,
        Err(cause) => return Ok(Err(Error::unavailable(cause))),
    };
    let output = match reply.finish {
        Finish::Stop => reply.text,
        // Refusing is an answer, and may be the one that the case expects.
        Finish::Refused(reason) => Some(reply.text).filter(|text| !text.is_empty()).unwrap_or(reason),
        Finish::Length => return Ok(Err(Error::invalid("its answer was cut off by the token limit"))),
        Finish::PromptCut => return Ok(Err(Error::invalid("the server cut its prompt"))),
        Finish::Other(reason) => return Ok(Err(Error::invalid(format!("its answer ended early: {reason}")))),
    };
    let (prompt_tokens, completion_tokens) = (reply.usage.input, reply.usage.output);
    let tokens =
        Tokens { prompt_tokens, completion_tokens, total_tokens: prompt_tokens.saturating_add(completion_tokens) };
    let step = Step { kind: StepKind::LlmCall, model: Some(reply.model), tokens: Some(tokens), ..Step::default() };
    let trace = Trace { steps: vec![step], ..Trace::default() };
    Ok(Ok(Answer { output: shown.restore(&output), trace, cost_usd: reply.cost_usd, context: None }))
}

/// A prompt that places the input is the user's message; any other is the system message.
/// The context and the earlier turns go in front, unless the prompt places them.
fn chat(prompt: &str, turn: &Turn) -> Result<Chat> {
    let uses = |name| template::uses(prompt, name);
    let filled = template::fill(prompt, turn)?;
    let (system, message) =
        if uses("input") || uses("messages") { (String::new(), filled) } else { (filled, turn.input.clone()) };
    let mut parts = Vec::new();
    if let Some(context) = turn.context.as_ref().filter(|_| !uses("context")) {
        parts.push(format!("Context:\n{context}"));
    }
    if !turn.history.is_empty() && !uses("history") && !uses("messages") {
        let lines: Vec<_> = turn.history.iter().map(|said| format!("{}: {}", said.role, said.content)).collect();
        parts.push(format!("The conversation so far:\n{}\n\nThe user's next message:", lines.join("\n")));
    }
    parts.push(message);
    Ok(Chat { system: system.into(), user: parts.join("\n\n"), schema: None })
}
