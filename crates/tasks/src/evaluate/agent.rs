//! Where the answers of a run come from: an agent, a model with a prompt, or the record.

use assize_core::test::Test;
use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use assize_agents::{Agent, AgentRequest, DEFAULT_TIMEOUT, template, within};
use assize_config::{AgentConfig, AgentKind, Config, read_text};
use assize_core::{Answer, AnsweredTurn, Error, Key, Request, Result, Seconds};
use assize_input::read_reply;
use assize_pipeline::{Asker, Halt, JudgeSet, Query};
use serde_json::json;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::model::{ask_model, chat};

const ADD_AGENT: &str = "add `agent:` to assize.yaml, such as `agent: {module: my_agent, function: run}`";

/// One system under test.
pub struct SuiteAgent {
    /// Unset for a project's only agent.
    pub name: Option<String>,
    origin: Origin,
    /// For a test that sets none.
    timeout: Option<Seconds>,
    retries: u32,
    /// A hash of its config.
    pub(super) hash: Option<Key>,
    /// The most conversations that it holds at once, and a permit for each.
    pub(super) workers: usize,
    permits: Semaphore,
}

enum Origin {
    Agent(Arc<dyn Agent>),
    Model {
        judge: usize,
        name: String,
        prompt: String,
    },
    /// The test's own outputs, or its attempts in an earlier run.
    Record,
}

impl SuiteAgent {
    /// An agent of the caller's own, under the config's time-out and retries. With none, answers come from the record.
    pub fn of(name: Option<String>, agent: Option<Arc<dyn Agent>>, config: &Config, workers: usize) -> Self {
        let timeout = config.execution.timeout.or(config.defaults.timeout);
        let retries = config.execution.retries.or(config.defaults.retries).unwrap_or(0);
        let origin = agent.map_or(Origin::Record, Origin::Agent);
        Self { name, origin, timeout, retries, hash: None, workers, permits: Semaphore::new(workers) }
    }

    /// The agent that `agent` describes. Nothing is started.
    pub(super) fn configured(
        name: Option<&str>,
        agent: &AgentConfig,
        judges: &mut JudgeSet,
        workers: usize,
    ) -> Result<Self> {
        let config = judges.config.clone();
        let mut built =
            Self::of(name.map(str::to_owned), assize_agents::build(agent, config.root())?, &config, workers);
        let prompt = match (&agent.prompt, &agent.prompt_file) {
            (Some(_), Some(_)) => return Err(Error::invalid("it has both `prompt` and `prompt_file`; keep one")),
            (None, Some(file)) => read_text(&config.root().join(file))?,
            (prompt, None) => prompt.clone().unwrap_or_default(),
        };
        built.hash = Some(Key::of([&json!(agent).to_string(), &prompt]));
        built.timeout = agent.timeout.or(built.timeout);
        if let AgentKind::Model(model) = agent.kind()? {
            let judge = judges.add(model)?;
            if judges.get(judge).kind() != assize_judges::Kind::Chat {
                return Err(Error::invalid(format!("`{model}` is not a chat model, so it cannot write answers")));
            }
            built.origin = Origin::Model { judge, name: judges.get(judge).name().to_owned(), prompt };
        }
        Ok(built)
    }

    /// The model where that is known, so that a judge can tell its own family.
    pub(super) fn system(&self) -> Option<&str> {
        match &self.origin {
            Origin::Model { name, .. } => Some(name),
            _ => self.name.as_deref(),
        }
    }

    /// Whether its answers are known without calling anything.
    pub(super) fn is_on_record(&self) -> bool {
        matches!(self.origin, Origin::Record)
    }

    /// The index of a model under test among the run's judges.
    pub(super) fn model(&self) -> Option<usize> {
        if let Origin::Model { judge, .. } = self.origin { Some(judge) } else { None }
    }

    pub(super) fn process(&self) -> Option<&dyn Agent> {
        if let Origin::Agent(agent) = &self.origin { Some(agent.as_ref()) } else { None }
    }

    pub(super) async fn start(&self) -> Result<()> {
        let Some(agent) = self.process() else { return Ok(()) };
        let name = self.name.as_ref().map(|name| format!(" `{name}`")).unwrap_or_default();
        agent.start().await.map_err(|error| Error::invalid(format!("cannot load the agent{name}: {}", error.message)))
    }

    /// Refuses a test that it could not answer.
    pub(super) fn check(&self, test: &Test) -> Result<()> {
        match &self.origin {
            _ if test.unreadable.is_some() => Ok(()),
            Origin::Record if test.user.is_some() => {
                Err(Error::invalid("it has a simulated `user`, and there is no agent to talk to").help(ADD_AGENT))
            }
            Origin::Record if test.turns.iter().any(|turn| turn.recorded.is_none()) => {
                Err(Error::invalid("it records no `output`, and there is no agent to ask").help(ADD_AGENT))
            }
            Origin::Model { prompt, .. } => template::fill(prompt, &AgentRequest::new(test, &[], "")).map(drop),
            _ => Ok(()),
        }
    }

    /// For a model under test: refuses a prompt that needs what is withheld, and notes what it will not be given.
    pub(super) fn check_withheld(&self, tests: &[Test], withheld: &[String]) -> Result<Option<String>> {
        let Origin::Model { name, prompt, .. } = &self.origin else { return Ok(None) };
        if let Some(needed) = withheld.iter().find(|field| *field == "input" || template::uses(prompt, field)) {
            return Err(Error::invalid(format!("the agent `{name}` needs `{needed}`, which is withheld"))
                .help("take it out of `withhold`, or out of the agent's prompt"));
        }
        let loses_context =
            withheld.iter().any(|field| field == "context") && tests.iter().any(|test| test.context.is_some());
        Ok(loses_context.then(|| format!("{name} answers without the cases' context, which is withheld.")))
    }

    /// Has a dry run count the calls to a model under test.
    pub(super) async fn forecast(&self, test: &Test, repeat: u32, asker: &Asker) {
        let Origin::Model { judge, prompt, .. } = &self.origin else { return };
        for turn in &test.turns {
            let request = AgentRequest::new(test, &[], &turn.user);
            let case = request.to_case();
            let about = asker.shown(&case);
            let Ok(chat) = chat(prompt, &request.as_shown(&about)) else { return };
            // No reply is stored under such a repeat, so each is counted as a call.
            let (repeat, request) = (u32::MAX - 1 - repeat, &Request::Chat(chat));
            let _ =
                asker.ask(Query { judge: *judge, repeat, label: "agent", request, about: &about }, |_| Ok(())).await;
        }
    }

    /// Begins a conversation, once the agent has room for one.
    pub(super) async fn converse<'a>(
        &'a self,
        test: &'a Test,
        repeat: u32,
        asker: Option<&'a Asker>,
    ) -> Conversation<'a> {
        let session = match asker.filter(|asker| asker.keeps_answers()) {
            Some(asker) => asker.key_in_run(&json!([test.id, self.name, repeat]).to_string()),
            None => Key(rand::random()),
        };
        let permit = self.permits.acquire().await.ok();
        Conversation { agent: self, test, repeat, asker, session, permit }
    }

    /// Asks afresh. The inner error is why there is no answer, after any retries.
    async fn ask(
        &self,
        test: &Test,
        request: &AgentRequest,
        asker: Option<&Asker>,
    ) -> Result<Result<Answer, String>, Halt> {
        let timeout = test.timeout.or(self.timeout).map(Seconds::duration);
        let mut retries = test.retries.unwrap_or(self.retries);
        loop {
            if let Some(asker) = asker {
                asker.until_calls_may_go().await?;
            }
            let began = Instant::now();
            let answer = match (&self.origin, asker) {
                (Origin::Agent(agent), _) => agent.answer(request, timeout.unwrap_or(DEFAULT_TIMEOUT)).await,
                // Its calls may queue behind a rate limit, and already have a time-out of their own.
                (Origin::Model { judge, prompt, .. }, Some(asker)) => {
                    let asked = async { Ok(ask_model(*judge, prompt, request, asker).await) };
                    within(timeout.unwrap_or(Duration::MAX), asked).await.unwrap_or_else(|late| Ok(Err(late)))?
                }
                _ => Err(Error::invalid("there is nobody to ask")),
            };
            match answer.and_then(read_reply) {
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

/// One conversation with an agent.
pub(super) struct Conversation<'a> {
    pub agent: &'a SuiteAgent,
    test: &'a Test,
    pub repeat: u32,
    pub asker: Option<&'a Asker>,
    /// The same when the run is carried on, so that the answers so far are found, and an agent knows the conversation.
    session: Key,
    permit: Option<SemaphorePermit<'a>>,
}

impl Conversation<'_> {
    /// Lets the next conversation begin, unless the agent is still needed for another turn.
    pub fn free_agent(&mut self, is_last_turn: bool) {
        self.permit.take_if(|_| self.agent.is_on_record() || is_last_turn);
    }

    /// The answer to `input`, after the `earlier` turns. It is stored as it lands, and never asked for twice.
    pub async fn answer(&mut self, earlier: &[AnsweredTurn], input: &str) -> Result<Result<Answer, String>, Halt> {
        if self.agent.is_on_record() {
            return Ok(on_record(self.test, earlier.len(), self.repeat));
        }
        let keeper = self.asker.filter(|asker| asker.keeps_answers());
        // A simulated user who is asked again may say something else.
        let said = self.test.user.as_ref().map(|_| input.as_bytes());
        let key = Key::of([&self.session.0[..], &earlier.len().to_le_bytes()].into_iter().chain(said));
        if let Some(asker) = keeper
            && let Some(answer) = asker.kept(key).await?
        {
            return Ok(Ok(answer));
        }
        let request = AgentRequest {
            session: self.session.to_string(),
            repeat: self.repeat,
            ..AgentRequest::new(self.test, earlier, input)
        };
        let answer = self.agent.ask(self.test, &request, self.asker).await?;
        if let (Some(asker), Ok(answer)) = (keeper, &answer) {
            asker.keep(key, answer)?;
        }
        Ok(answer)
    }
}

/// The answer that is on record for a turn, or why there is none.
pub(super) fn on_record(test: &Test, turn: usize, repeat: u32) -> Result<Answer, String> {
    let Some(attempts) = &test.earlier else {
        let recorded = test.turns[turn].recorded.clone().ok_or("no answer is on record")?;
        return read_reply(recorded).map_err(|error| error.message);
    };
    let attempt = attempts.get(repeat as usize).ok_or("the earlier run has no answer to this case")?;
    match (attempt.turns.get(turn), &attempt.error) {
        (Some(old), _) if old.input == test.turns[turn].user => Ok(old.answer.clone().without_reasoning()),
        (Some(_), _) => Err("the stored answer is to another input".to_owned()),
        (None, Some(error)) => Err(error.clone()),
        (None, None) => Err("the stored conversation ended before this turn".to_owned()),
    }
}
