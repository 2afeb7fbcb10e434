//! An agent's answer that holds a provider's reply, its messages or its tool calls.

use assize_core::{Answer, Case, Error, Result, Trace, literal};
use serde_json::{Value, json};

use super::{Found, Transcript, envelope, is_transcript, turns::Turn};

/// The answer with the text of the reply that it holds as its output, and without reasoning. Unless the agent gave
/// steps of its own, the tool calls in it or beside it are its steps.
pub fn read_reply(mut answer: Answer) -> Result<Answer> {
    let (beside, mut found) = (Value::from(std::mem::take(&mut answer.beside)), Found::default());
    let mut last_turn =
        |messages: Value| Ok::<_, Error>(Transcript::new(super::events(&messages, &mut found)?).into_last());
    let (mut case, mut turns) = (Case::default(), Vec::<Turn>::new());
    match literal::parse(&answer.output).as_ref().and_then(envelope::reply) {
        Some(reply) => {
            turns.push(last_turn(reply.map_err(Error::invalid)?)?);
            case.output = turns[0].answer().unwrap_or_default();
        }
        None => case.output = std::mem::take(&mut answer.output),
    }
    if answer.trace.steps.is_empty() {
        let messages = Some(&beside["messages"]).filter(|messages| is_transcript(messages)).cloned();
        let calls = Some(json!([{"role": "assistant", "content": "", "tool_calls": beside["tool_calls"]}]));
        let written =
            super::tags::has_call(&case.output).then(|| json!([{"role": "assistant", "content": case.output}]));
        let reply = envelope::reply(&beside).and_then(Result::ok);
        for messages in [messages, reply, calls, written].into_iter().flatten() {
            turns.push(last_turn(messages)?);
        }
        let steps = turns.into_iter().map(|turn| turn.steps).find(|steps| !steps.is_empty());
        case.trace = steps.map(|steps| Box::new(Trace { steps, ..Trace::default() }));
    }
    // An answer keeps its images in its texts.
    let images = found.into_images().map_err(Error::invalid)?;
    case.edit_texts(&mut |text| images.iter().for_each(|image| *text = text.replace(&image.marker(), image.url())));
    answer.trace.steps.extend(case.trace.into_iter().flat_map(|trace| trace.steps));
    Ok(Answer { output: case.output, ..answer }.without_reasoning())
}
