//! A case as a conversation: its history, last turn, steps and closing words, put back in their order.
//!
//! Each message of the user begins a turn, and the first is turn 1. What comes before it is turn 0.

use std::borrow::Cow;

use super::Case;
use crate::{Message, Step, StepKind, conversation::turns_in, phrases::Phrases, text::text};

#[derive(Debug, Clone, PartialEq)]
pub struct Turn<'a> {
    pub number: u32,
    pub events: Vec<Event<'a>>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Event<'a> {
    Said {
        role: &'a str,
        text: Cow<'a, str>,
    },
    /// A tool call, or a remark between calls.
    Did(&'a Step),
}

impl Case {
    /// The number of the turn that `input` begins.
    pub fn last_turn(&self) -> u32 {
        turns_in(&self.history) + 1
    }

    pub fn steps(&self) -> &[Step] {
        self.trace.as_ref().map_or(&[], |trace| &trace.steps)
    }

    /// Whether there is more to it than one question and its answer.
    pub fn is_conversation(&self) -> bool {
        !self.history.is_empty() || !self.closing.is_empty() || self.steps().iter().any(Step::is_tool_call)
    }

    /// Every turn in which something happened.
    pub fn turns(&self) -> Vec<Turn<'_>> {
        let mut turns = vec![Turn { number: 0, events: Vec::new() }];
        let last_turn = self.last_turn();
        let last = [("user", self.input.as_str()), ("assistant", self.words_of_output())];
        let last = last.into_iter().map(|(role, text)| (role, Cow::from(text)));
        for (role, text) in self.history.iter().map(said).chain(last).chain(self.closing.iter().map(said)) {
            if role == "user" {
                turns.push(Turn { number: turns.len() as u32, events: Vec::new() });
            }
            let Some(turn) = turns.last_mut() else { continue };
            let is_asked = matches!(turn.events.first(), Some(Event::Said { role: "user", .. }));
            let is_call = turn.number == last_turn && self.ends_on_a_call();
            // An empty reply to the user is kept, since it may be the fault.
            if !text.is_empty() || role == "assistant" && is_asked && !is_call {
                turn.events.push(Event::Said { role, text });
            }
        }
        let mut steps = vec![Vec::new(); turns.len()];
        for step in self.steps().iter().filter(|step| step.kind != StepKind::LlmCall) {
            steps[step.earlier_turn.map_or(last_turn, |turn| turn.min(last_turn)) as usize].push(Event::Did(step));
        }
        for (Turn { events, .. }, steps) in turns.iter_mut().zip(steps) {
            let answer = events.iter().position(|event| matches!(event, Event::Said { role: "assistant", .. }));
            let at = answer.unwrap_or(events.len());
            events.splice(at..at, steps);
        }
        turns.retain(|turn| !turn.events.is_empty());
        turns
    }

    /// The output, unless it only spells out the tool calls that the transcript ends on.
    fn words_of_output(&self) -> &str {
        let last_call = self.steps().last().filter(|step| step.is_tool_call() && step.earlier_turn.is_none());
        let is_call = last_call.is_some_and(|call| self.output.ends_with(&call.call_text()));
        if is_call { "" } else { &self.output }
    }

    /// Whether the answer is a tool call, which the trace holds too.
    pub fn ends_on_a_call(&self) -> bool {
        self.words_of_output().len() < self.output.len()
    }

    /// The history with each tool call and result of those turns as a message, in its place.
    pub fn history_with_tools(&self) -> Vec<Message> {
        self.history_in(Phrases::current())
    }

    pub(crate) fn history_in(&self, phrases: &Phrases) -> Vec<Message> {
        if self.steps().iter().all(|step| step.earlier_turn.is_none()) || !phrases.has_turns() {
            return self.history.iter().map(|message| Message::new(&message.role, message.text_in(phrases))).collect();
        }
        let last_turn = self.last_turn();
        let earlier = self.turns().into_iter().filter(|turn| turn.number < last_turn);
        earlier.flat_map(|turn| turn.events).flat_map(|event| event.messages(phrases)).collect()
    }

    /// All of it, turn by turn. A message's later lines are indented, so that none can pass for another speaker's.
    pub(crate) fn conversation_in(&self, phrases: &Phrases) -> String {
        let turn = |Turn { number, events }: Turn<'_>| {
            let heading = (number > 0).then(|| phrases.fill("turn", &[&number.to_string()]));
            let line =
                |message: Message| phrases.fill("message", &[&message.role, &message.text()]).replace('\n', "\n  ");
            let lines = events.iter().flat_map(|event| event.messages(phrases)).map(line);
            heading.into_iter().chain(lines).collect::<Vec<_>>().join("\n")
        };
        self.turns().into_iter().map(turn).collect::<Vec<_>>().join("\n\n")
    }
}

fn said(message: &Message) -> (&str, Cow<'_, str>) {
    (&message.role, message.text())
}

impl Event<'_> {
    fn messages(&self, phrases: &Phrases) -> Vec<Message> {
        let step = match self {
            Self::Said { role, text } if text.is_empty() => {
                return vec![Message::new(role, phrases.get("empty_reply"))];
            }
            Self::Said { role, text } => return vec![Message::new(role, text.clone())],
            Self::Did(Step { kind: StepKind::HumanInput, input: Some(text), .. }) => {
                return vec![Message::new("user", text)];
            }
            Self::Did(step) => step,
        };
        let result =
            step.tool_result.clone().map(text).into_iter().chain(step.error.clone()).reduce(|a, b| a + "\n" + &b);
        let result = match step.is_marked_failed() {
            true => Some(phrases.fill("failed_result", &[&result.unwrap_or_default()])),
            false => result,
        };
        let action = Message::new("assistant", step.action_in(phrases));
        [action].into_iter().chain(result.map(|result| Message::new("tool", result))).collect()
    }
}
