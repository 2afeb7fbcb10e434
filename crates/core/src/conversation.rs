//! The messages of a conversation.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{phrases::Phrases, text::text};

/// The headers of columns that hold a transcript's system prompt.
pub const SYSTEM_PROMPT_COLUMNS: [&str; 5] =
    ["system_prompt", "system_message", "system_instruction", "system_instructions", "instructions"];

/// How many turns `messages` begin.
pub fn turns_in(messages: &[Message]) -> u32 {
    messages.iter().filter(|message| message.role == "user").count() as u32
}

/// An answer without the reasoning that some models write before it. Reasoning that never ends leaves no answer.
pub fn without_reasoning(answer: &str) -> &str {
    const TAGS: [(&str, &str); 5] = [
        ("<think>", "</think>"),
        ("<thinking>", "</thinking>"),
        ("<thought>", "</thought>"),
        ("<reasoning>", "</reasoning>"),
        ("[THINK]", "[/THINK]"),
    ];
    let mut rest = answer;
    // Some chat templates put the opening tag in the prompt, so that the reply has only the closing one.
    if let Some((before, after)) = rest.split_once("\n</think>\n")
        && !before.contains("<think>")
    {
        rest = after.trim_start();
    }
    let opens = |text: &str, tag: &str| text.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag));
    while let Some((_, closing)) = TAGS.iter().find(|(opening, _)| opens(rest.trim_start(), opening)) {
        let end = rest.match_indices(&closing[..2]).find(|(at, _)| opens(&rest[*at..], closing));
        rest = end.map_or("", |(at, _)| rest[at + closing.len()..].trim_start());
    }
    rest
}

/// One message of a conversation.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    pub role: String,
    pub content: Content,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a message's content is text in quotes")]
pub enum Content {
    Text(String),
    /// As store format 3 has it. A case that is read now has its tool calls in its trace, and its images by themselves.
    Parts(Vec<Part>),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Text(String),
    /// What the model thought before it answered. No judge reads it.
    Reasoning(String),
    /// `kind` is the transcript's word for it.
    Image {
        kind: String,
        url: Option<String>,
    },
    ToolCall {
        id: Option<String>,
        name: String,
        arguments: Value,
    },
    /// `call` is the id of the call that it answers.
    ToolResult {
        call: Option<String>,
        value: Value,
        failed: bool,
    },
}

impl Message {
    pub fn new(role: &str, text: impl Into<String>) -> Self {
        Self { role: role.to_owned(), content: Content::Text(text.into()) }
    }

    /// Whether it instructs the assistant, and is no part of the talk.
    pub fn is_instruction(&self) -> bool {
        matches!(self.role.as_str(), "system" | "developer")
    }

    /// Its content as one text, with its tool use spelt out.
    pub fn text(&self) -> Cow<'_, str> {
        match &self.content {
            Content::Text(text) => text.into(),
            Content::Parts(_) => self.text_in(Phrases::current()),
        }
    }

    pub(crate) fn text_in(&self, phrases: &Phrases) -> Cow<'_, str> {
        match &self.content {
            Content::Text(text) => text.into(),
            Content::Parts(parts) => {
                let lines = parts.iter().map(|part| part.text_in(phrases)).filter(|line| !line.is_empty());
                lines.collect::<Vec<_>>().join("\n").into()
            }
        }
    }

    /// The form that reports show: each message's content is one text.
    pub fn as_texts(messages: &[Self]) -> Vec<Self> {
        messages.iter().map(|message| Self::new(&message.role, message.text())).collect()
    }

    /// Calls `edit` on each of its texts, and `edit_json` on each tool's arguments and result. An image cannot be edited,
    /// so it loses its address.
    pub(crate) fn edit<S: ?Sized>(
        &mut self,
        state: &mut S,
        edit: impl Fn(&mut S, &mut String),
        edit_json: impl Fn(&mut S, &mut Value),
    ) {
        let parts = match &mut self.content {
            Content::Text(text) => return edit(state, text),
            Content::Parts(parts) => parts,
        };
        for part in parts {
            match part {
                Part::Text(text) | Part::Reasoning(text) => edit(state, text),
                Part::Image { url, kind: _ } => *url = None,
                Part::ToolCall { name, arguments, id: _ } => {
                    edit(state, name);
                    edit_json(state, arguments);
                }
                Part::ToolResult { value, call: _, failed: _ } => edit_json(state, value),
            }
        }
    }
}

impl Part {
    fn text_in(&self, phrases: &Phrases) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Reasoning(_) => String::new(),
            Self::Image { kind, .. } => format!("[{kind}]"),
            Self::ToolCall { name, arguments, .. } => phrases.fill("tool_call", &[name, &arguments.to_string()]),
            Self::ToolResult { value, .. } => text(value.clone()),
        }
    }
}
