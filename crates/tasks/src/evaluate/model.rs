//! A chat model with a prompt as the system under test.

use assize_agents::{AgentRequest, template};
use assize_core::{Answer, Chat, Error, Finish, Request, Result, Step, StepKind, Tokens, Trace};
use assize_pipeline::{Asker, Halt};

pub(super) async fn ask_model(
    judge: usize,
    prompt: &str,
    request: &AgentRequest,
    asker: &Asker,
) -> Result<Result<Answer>, Halt> {
    let case = request.to_case();
    let shown = asker.shown(&case);
    let chat = match chat(prompt, &request.as_shown(&shown)) {
        Ok(chat) => chat,
        Err(error) => return Ok(Err(error)),
    };
    let reply = match asker.ask_afresh(judge, &Request::Chat(chat), &shown).await? {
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
    Ok(Ok(Answer { output: shown.restore(&output), trace, cost_usd: reply.cost_usd, ..Answer::default() }))
}

/// A prompt that places the input is the user's message; any other is the system message.
/// The context and the earlier turns go in front, unless the prompt places them.
pub(super) fn chat(prompt: &str, request: &AgentRequest) -> Result<Chat> {
    let uses = |name| template::uses(prompt, name);
    let filled = template::fill(prompt, request)?;
    let (system, message) =
        if uses("input") || uses("messages") { (String::new(), filled) } else { (filled, request.input.clone()) };
    let mut parts = Vec::new();
    if let Some(context) = request.context.as_ref().filter(|_| !uses("context")) {
        parts.push(format!("Context:\n{context}"));
    }
    if !request.history.is_empty() && !uses("history") && !uses("messages") {
        let lines: Vec<_> = request.history.iter().map(|said| format!("{}: {}", said.role, said.text())).collect();
        parts.push(format!("The conversation so far:\n{}\n\nThe user's next message:", lines.join("\n")));
    }
    parts.push(message);
    Ok(Chat { system: system.into(), user: parts.join("\n\n"), ..Chat::default() })
}
