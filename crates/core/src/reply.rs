//! Reading a judge's reply. A wrong reading is worse than none, so whatever is ambiguous is [`Unreadable`].

use std::fmt;

use indexmap::IndexMap;
use serde_json::{Map, Value};

use crate::{Finish, Reply, Scale};

/// One grade, as the judge gave it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reading {
    /// On the scale that was asked for. Pass is 1 and fail is 0.
    pub score: f64,
    pub explanation: String,
    pub issues: Vec<String>,
    /// The reply's other `KEY: value` lines or JSON keys.
    pub extra: IndexMap<String, String>,
}

/// Which of two outputs a judge chose, in the order that it saw them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    A,
    B,
    Tie,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Preference {
    pub winner: Choice,
    pub explanation: String,
}

/// Why a reply gives no grade.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unreadable {
    pub cause: String,
    /// Whether a second call could help.
    pub ask_again: bool,
}

impl Unreadable {
    fn because(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), ask_again: true }
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)
    }
}

impl std::error::Error for Unreadable {}

/// Reads one grade. `judged` is all the untrusted text of the case.
pub fn read_grade(reply: &Reply, scale: Scale, judged: &[&str]) -> Result<Reading, Unreadable> {
    grade(&Value::Object(read_object(reply, judged)?), scale)
}

/// Reads a grade for each of `names` from one reply, in that order.
pub fn read_grades(reply: &Reply, names: &[&str], scale: Scale, judged: &[&str]) -> Vec<Result<Reading, Unreadable>> {
    let object = read_object(reply, judged).map(Value::Object);
    names.iter().map(|name| grade(&object.as_ref().map_err(Clone::clone)?[name], scale)).collect()
}

/// Reads which of two outputs the judge prefers.
pub fn read_preference(reply: &Reply, judged: &[&str]) -> Result<Preference, Unreadable> {
    let object = Value::Object(read_object(reply, judged)?);
    let winner = match object["winner"].as_str() {
        Some("A") => Choice::A,
        Some("B") => Choice::B,
        Some("tie") => Choice::Tie,
        _ => return Err(Unreadable::because("the judge's reply names no winner")),
    };
    Ok(Preference { winner, explanation: object["explanation"].as_str().unwrap_or_default().into() })
}

/// Reads the judge's own JSON object.
pub fn read_object(reply: &Reply, _judged: &[&str]) -> Result<Map<String, Value>, Unreadable> {
    let lasting = |cause: String| Err(Unreadable { cause, ask_again: false });
    match &reply.finish {
        Finish::Stop => serde_json::from_str(&reply.text).map_err(|_| Unreadable::because("the reply holds no JSON")),
        Finish::Length => Err(Unreadable::because("the judge's reply was cut off by the token limit")),
        Finish::Refused(reason) => lasting(format!("the judge refused: {reason}")),
        Finish::PromptCut => lasting("the server cut the prompt, so the judge did not see the whole case".into()),
        Finish::Other(reason) => Err(Unreadable::because(format!("the judge's reply ended early: {reason}"))),
    }
}

/// Whether a user's prompt says how to reply, so that no schema should be imposed on it.
pub fn states_reply_format(prompt: &str) -> bool {
    ["VERDICT:", "SCORE:", "[[", "JSON"].iter().any(|marker| prompt.contains(marker))
}

/// The range of scores that a user's prompt states, if it states exactly one.
pub fn stated_scale(prompt: &str) -> Option<Scale> {
    let (low, high) = prompt.split_once("from ")?.1.split(['.', ' ']).next()?.split_once('-')?;
    Some(Scale::Range { low: low.parse().ok()?, high: high.parse().ok()? })
}

fn grade(object: &Value, scale: Scale) -> Result<Reading, Unreadable> {
    let score = match (scale, object["verdict"].as_str()) {
        (Scale::PassFail, Some("pass")) => Some(1.0),
        (Scale::PassFail, Some("fail")) => Some(0.0),
        (Scale::PassFail, _) => None,
        _ => object["score"].as_f64().filter(|score| scale.contains(*score)),
    };
    Ok(Reading {
        score: score.ok_or_else(|| Unreadable::because("the judge's reply holds no grade"))?,
        explanation: object["explanation"].as_str().unwrap_or_default().into(),
        issues: serde_json::from_value(object["issues"].clone()).unwrap_or_default(),
        extra: IndexMap::new(),
    })
}
