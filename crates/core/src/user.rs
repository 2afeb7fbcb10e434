//! A simulated user: what its model is asked, and what its reply means.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::to_raw_value};

use crate::{
    Case, Chat, Ending, Error, Message, Reply, Result,
    prompt::{Setting, blocks},
    reply::{Unreadable, read_object},
};

const MOST_TURNS: u32 = 1_000;

/// A chat model that plays the user, in place of `input` or `turns`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a simulated user, such as `{goal: Get order 1042 refunded}`")]
pub struct SimulatedUser {
    /// What the user came for, with every fact that they know.
    pub goal: String,
    /// How they behave.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub persona: Option<String>,
    /// The most messages that they write.
    #[serde(default = "usual_turns")]
    pub max_turns: u32,
    /// The model, as `--judge` names it. By default, the run's first chat judge.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
}

fn usual_turns() -> u32 {
    10
}

/// What the user does next. With both, the agent still answers the message, which may be the word that it waits for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Move {
    pub message: Option<String>,
    pub ending: Option<Ending>,
}

impl SimulatedUser {
    pub fn check(&self) -> Result<()> {
        if self.goal.trim().is_empty() {
            return Err(Error::invalid("its `goal` is empty"));
        }
        if !(1..=MOST_TURNS).contains(&self.max_turns) {
            return Err(Error::invalid(format!("its `max_turns` must be from 1 to {MOST_TURNS}")));
        }
        Ok(())
    }

    /// The request for the next message. `case` has the goal and the persona as columns, and as its history what has
    /// been said. The user sees no tool call and no system prompt.
    pub fn request(case: &Case, is_first: bool, setting: &Setting) -> Chat {
        let phrases = &setting.phrases;
        let is_heard = |message: &&Message| matches!(message.role.as_str(), "user" | "assistant");
        let heard = Case { history: case.history.iter().filter(is_heard).cloned().collect(), ..Case::default() };
        let mut texts = setting.texts(case, ["goal", "persona"]);
        texts.extend(setting.texts(&heard, ["conversation"]));
        let next = phrases.get(if is_first { "user_opening" } else { "user_next" });
        let mut properties = json!({"message": {"type": "string"}});
        if !is_first {
            properties["status"] = json!({"type": "string", "enum": ["continue", "goal_met", "gave_up"]});
        }
        let required: Vec<_> = properties.as_object().into_iter().flat_map(|keys| keys.keys()).collect();
        let schema =
            json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
        Chat {
            system: phrases.get("user_role").into(),
            user: format!("{}\n\n{next}", blocks(&texts)),
            schema: to_raw_value(&schema).ok().map(Into::into),
            ..Chat::default()
        }
    }

    pub fn read(reply: &Reply, is_first: bool) -> Result<Move, Unreadable> {
        let unreadable = |cause: &str| Err(Unreadable { cause: cause.to_owned(), ask_again: true });
        let of_model = |error: Unreadable| Unreadable { cause: error.cause.replace("the judge", "the model"), ..error };
        let object = read_object(reply, &[]).map_err(of_model)?;
        let text = |key| object.get(key).and_then(Value::as_str).map(str::trim).filter(|text| !text.is_empty());
        let ending = match text("status") {
            Some("continue") => None,
            None if is_first => None,
            _ if is_first => return unreadable("the model ended the conversation before it began"),
            Some("goal_met") => Some(Ending::GoalMet),
            Some("gave_up") => Some(Ending::GaveUp),
            _ => return unreadable("the model did not say whether the conversation goes on"),
        };
        let is_the_agents = |line: &str| line.trim_start().to_lowercase().starts_with("assistant:");
        match text("message") {
            None if ending.is_none() => unreadable("the model wrote no message"),
            Some(message) if message.lines().any(is_the_agents) => unreadable("the model wrote the assistant's part"),
            message => Ok(Move { message: message.map(str::to_owned), ending }),
        }
    }
}
