//! A row's history and transcript, into its case.

use assize_core::{Case, Error, Message, Result, conversation::SYSTEM_PROMPT_COLUMNS, text::text};
use serde_json::{Value, json};

use super::{Shape, lists};
use crate::{
    chat::{self, Found, Transcript},
    row::Cell,
};

/// The input and the output, each `None` while nothing in the row has given it.
pub(super) struct Said {
    pub input: Option<String>,
    pub output: Option<String>,
}

/// Adds a `history` cell: messages, `[question, answer]` pairs, or plain text, whose speakers cannot be told.
pub(super) fn add_history(case: &mut Case, cell: Cell, found: &mut Found<'_>) -> Result<()> {
    let earlier = |item: Value| match item.as_array().map(Vec::as_slice) {
        Some([question, answer]) => {
            vec![Message::new("user", text(question.clone())), Message::new("assistant", text(answer.clone()))]
        }
        _ => vec![Message::new("earlier", text(item))],
    };
    let has_role = |item: &Value| item.get("role").is_some();
    match lists::structured(cell) {
        None => {}
        Some(messages)
            if chat::is_transcript(&messages)
                || messages.as_array().is_some_and(|items| items.iter().any(has_role)) =>
        {
            Transcript::new(chat::events(&messages, found)?).add_to(case, None);
        }
        Some(Value::Array(items)) => case.history.extend(items.into_iter().flat_map(earlier)),
        Some(text) => case.history.extend(earlier(text)),
    }
    Ok(())
}

/// The messages that a row holds, and how to take its end.
pub(super) struct Messages {
    pub list: Value,
    /// Whether it is a prompt, so that a last message of the user's is the question, and no closing word.
    pub is_prompt: bool,
}

impl Messages {
    /// The messages so far, or else the row's `input`, followed by those of a `reply`.
    fn with_reply(earlier: Option<Self>, input: Option<String>, reply: Value) -> Self {
        let mut list = earlier.map_or_else(|| json!([{"role": "user", "content": input}]), |earlier| earlier.list);
        if let (Value::Array(list), Value::Array(reply)) = (&mut list, reply) {
            list.extend(reply);
        }
        Self { list, is_prompt: false }
    }

    /// Adds a `reply` to what a row has given. Words alone are its output. With anything more, it ends the transcript.
    pub fn add_reply(
        all: &mut Vec<Self>,
        reply: Result<Value, String>,
        said: &mut Said,
        found: &mut Found<'_>,
    ) -> Result<()> {
        let reply = reply.inspect_err(|cause| found.fault(cause)).unwrap_or_else(|_| json!([]));
        let transcript = Transcript::new(chat::events(&reply, found)?);
        if transcript.has_question() {
            all.pop();
            all.push(Self { list: reply, is_prompt: false });
            return Ok(());
        }
        let turn = transcript.into_last();
        if turn.steps.is_empty() {
            said.output = Some(turn.words().unwrap_or_default());
        } else {
            let earlier = all.pop();
            all.push(Self::with_reply(earlier, said.input.clone(), reply));
        }
        Ok(())
    }

    /// Takes what the row's columns did not give: the last question that was answered, its answer, the turns before it
    /// as the history, the tool calls as the trace, and what the user said afterwards as the closing.
    pub fn fill(self, case: &mut Case, said: &mut Said, shape: Shape, found: &mut Found<'_>) -> Result<()> {
        let transcript = Transcript::new(chat::events(&self.list, found)?);
        let same = |given: &Option<String>, own: &Option<String>| {
            given.as_deref().zip(own.as_deref()).is_some_and(|(given, own)| given.trim() == own.trim())
        };
        let whole = transcript.last_answered().filter(|(_, turn)| match (&said.output, shape) {
            (_, Shape::Pair) => false,
            (Some(_), _) => same(&said.output, &turn.answer()) && (said.input.is_none() || shape == Shape::Single),
            (None, _) => !self.is_prompt && (said.input.is_none() || shape == Shape::Single),
        });
        // With a question of its own that the transcript does not end on, the row continues the transcript.
        let open =
            || transcript.last_asked().filter(|(_, turn)| said.input.is_none() || same(&said.input, &turn.question));
        let asked = whole.or_else(open);
        match asked {
            Some((_, turn)) => {
                if said.output.is_some()
                    && turn.words().is_some()
                    && !same(&said.output, &turn.words())
                    && shape == Shape::Single
                {
                    return Err(Error::invalid("the transcript ends in an answer that differs from the output column")
                        .help("judge the transcript's with --column output= , or remove it from the transcript"));
                }
                // Beside a whole conversation, an input of the row's own is the task that it was about.
                if let Some(task) = said.input.take().filter(|task| !same(&Some(task.clone()), &turn.question)) {
                    case.extra.entry("goal").or_insert(task.into());
                }
                said.input.clone_from(&turn.question);
                said.output = said.output.take().or_else(|| turn.answer());
            }
            None if said.input.is_none() => {
                found.fault("the transcript has no message in the role `user`");
                said.input = Some(String::new());
            }
            None => {}
        }
        if said.output.is_none() && shape == Shape::Single {
            found.fault("the transcript has no answer to the user's last message");
            said.output = Some(String::new());
        }
        let asked = asked.map(|(number, _)| number);
        transcript.add_to(case, asked);
        Ok(())
    }
}

/// Puts the system prompt that stands beside a transcript at the start of its history. `system` is the cell of that
/// name. Gives who wrote the output, and whether that cell was the prompt.
pub(super) fn add_system_prompt(case: &mut Case, system: Cell, found: &mut Found<'_>) -> (Cell, bool) {
    let model = ["model", "model_name", "modelId"].into_iter().find_map(|name| case.column(name)?.as_str());
    let is_prompt = match &system {
        Cell::Text(text) => !is_a_name(text) || model.is_some() && text.trim().contains(' '),
        other => matches!(other, Cell::Json(Value::Array(_) | Value::Object(_))),
    };
    let (prompt, system) = match is_prompt {
        true => (lists::structured(system), model.map(|model| Cell::Text(model.to_owned())).unwrap_or_default()),
        false => {
            let columns = SYSTEM_PROMPT_COLUMNS.iter().filter_map(|name| case.column(name));
            let config = case.column("config").and_then(|config| config.get("system_instruction"));
            (columns.chain(config).find(|prompt| !prompt.is_null()).cloned(), system)
        }
    };
    let prompt = match prompt {
        Some(Value::Array(messages)) if chat::is_transcript(&messages.clone().into()) => {
            messages.iter().map(|message| chat::text_of(message, found)).collect::<Vec<_>>().join("\n")
        }
        Some(prompt) => chat::text_of(&prompt, found),
        None => String::new(),
    };
    if !prompt.trim().is_empty() && !case.history.iter().any(|said| said.is_instruction() && said.text() == prompt) {
        case.history.insert(0, Message::new("system", prompt));
    }
    (system, is_prompt)
}

/// Whether a `system` cell names who wrote the output, as `GPT-4o (RAG)` does, and is not a prompt.
fn is_a_name(text: &str) -> bool {
    let (text, words) = (text.trim(), text.split_whitespace().collect::<Vec<_>>());
    let is_versioned = text.contains(|c: char| c.is_ascii_digit() || "(+_".contains(c));
    let is_sentence = matches!(words[..], [first, second] if first.starts_with(char::is_uppercase) && first.ends_with(char::is_lowercase) && second.chars().all(char::is_lowercase));
    // Chinese, Japanese and Thai put no spaces between words.
    let is_unspaced_prose = text.chars().filter(|c| c.len_utf8() > 2).count() > 7;
    let is_short = words.len() <= 2 && !is_sentence || words.len() <= 4 && is_versioned;
    text.len() <= 60 && !text.ends_with(['.', '!', '?', ':', '。']) && is_short && !is_unspaced_prose
}
