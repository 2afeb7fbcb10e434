//! A row's history and transcript, into its case.

use assize_core::{Case, Error, Message, Result, Trace};
use serde_json::Value;

use super::{Shape, build::Said, lists};
use crate::{
    chat::{ChatMessage, reply, role, turns},
    row::Cell,
};

/// A `history` cell: messages, `[question, answer]` pairs, or plain text, whose speakers cannot be told.
pub(super) fn history(cell: Cell) -> Result<Vec<Message>> {
    let message = |role: &str, content: &Value| Message::new(role, Cell::from(content.clone()).into_text());
    let earlier = |item: &Value| match item.as_array().map(Vec::as_slice) {
        Some([Value::String(role), content])
            if ["user", "human", "assistant", "ai", "system"].contains(&role.as_str()) =>
        {
            vec![message(role, content)]
        }
        Some([question, answer]) => vec![message("user", question), message("assistant", answer)],
        _ => vec![message("earlier", item)],
    };
    Ok(match lists::structured(cell) {
        None => Vec::new(),
        Some(Value::Array(items)) if items.iter().all(|item| role(item).is_none()) => {
            items.iter().flat_map(earlier).collect()
        }
        Some(messages @ Value::Array(_)) => turns(&messages)?.into_iter().map(ChatMessage::into_message).collect(),
        Some(text) => earlier(&text),
    })
}

/// Takes from a transcript what the row's columns did not give: the last question, its answer, the turns before it
/// as the history, and the tool calls in between as the trace.
pub(super) fn fill(case: &mut Case, said: &mut Said, messages: &Value, shape: Shape) -> Result<()> {
    let mut turns = turns(messages)?;
    let last = turns.iter().rposition(ChatMessage::is_question);
    // With a question of its own that the transcript does not end on, the row continues the transcript.
    let asked = last.filter(|&last| said.input.as_ref().is_none_or(|input| input.trim() == turns[last].text.trim()));
    if let Some(asked) = asked {
        let (answer, steps) = reply(turns.split_off(asked + 1));
        said.input = turns.pop().map(|question| question.text);
        match (&said.output, answer) {
            (Some(output), Some(answer)) if output.trim() != answer.trim() && shape == Shape::Single => {
                return Err(Error::invalid("the transcript ends in an answer that differs from the output column")
                    .help("judge the transcript's with --column output= , or remove it from the transcript"));
            }
            (None, answer) => said.output = answer,
            _ => {}
        }
        if !steps.is_empty() {
            case.trace.get_or_insert_with(|| Box::new(Trace { steps, ..Trace::default() }));
        }
    } else if said.input.is_none() {
        return Err(Error::invalid("the transcript has no message in the role `user`"));
    }
    case.history.extend(turns.into_iter().map(ChatMessage::into_message));
    Ok(())
}
