//! Reading a judge's reply. A wrong reading is worse than none, so whatever is ambiguous is [`Unreadable`].
//!
//! A reply is laid out as a `page` of lines and JSON objects. Each place that states a grade becomes a `claim`, ranked
//! by how plainly it does so, unless it is quoted from the `judged` text. The claims of the highest rank must agree.

mod claim;
mod fields;
mod json;
mod judged;
mod label;
mod marker;
mod markup;
mod object;
mod page;
mod prompt;
mod rubric;
mod scan;
mod value;
mod words;

use std::fmt;

use indexmap::IndexMap;
use serde_json::{Map, Value};

use self::{judged::Judged, page::Page, value::Ask};
use crate::{Finish, Reply, Scale};

pub use prompt::{stated_scale, states_reply_format};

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
    let judged = Judged::new(judged);
    read(&Page::new(finished(reply)?, &judged)?, Ask::Grade(scale), &judged)
}

/// Reads a grade for each of `names` from one reply, in that order.
pub fn read_grades(reply: &Reply, names: &[&str], scale: Scale, judged: &[&str]) -> Vec<Result<Reading, Unreadable>> {
    let judged = Judged::new(judged);
    let page = finished(reply).and_then(|text| Page::new(text, &judged));
    let grade = |name: &&str| {
        let page = page.as_ref().map_err(Clone::clone)?;
        match rubric::part(page, name, names, &judged) {
            Some(part) => read(&part, Ask::Grade(scale), &judged),
            None if names.len() == 1 => read(page, Ask::Grade(scale), &judged),
            None => Err(Unreadable::because(format!("the judge's reply holds no grade for `{name}`"))),
        }
    };
    names.iter().map(grade).collect()
}

/// Reads which of two outputs the judge prefers.
pub fn read_preference(reply: &Reply, judged: &[&str]) -> Result<Preference, Unreadable> {
    let judged = Judged::new(judged);
    let Reading { score, explanation, .. } = read(&Page::new(finished(reply)?, &judged)?, Ask::Winner, &judged)?;
    Ok(Preference { winner: value::choice(score), explanation })
}

/// Reads the judge's own JSON object: the only one in the reply that is not quoted from the judged text.
pub fn read_object(reply: &Reply, judged: &[&str]) -> Result<Map<String, Value>, Unreadable> {
    let judged = Judged::new(judged);
    let page = Page::new(finished(reply)?, &judged)?;
    let own: Vec<_> = page.own_objects(&judged).collect();
    match own.as_slice() {
        _ if page.broken_json => Err(Unreadable::because(page::BROKEN_JSON)),
        [] => Err(Unreadable::because("the judge's reply holds no JSON object of its own")),
        [first, others @ ..] if others.iter().all(|other| other == first) => json::to_map(first)
            .map_err(|key| Unreadable::because(format!("the judge's reply gives two values for `{key}`"))),
        _ => Err(Unreadable::because("the judge's reply holds several JSON objects that differ")),
    }
}

fn read(page: &Page, ask: Ask, judged: &Judged) -> Result<Reading, Unreadable> {
    let claims = scan::claims(page, ask, judged)?;
    let decider = claim::decide(&claims, page, ask)?;
    let score = decider.value.clone().map_err(Unreadable::because)?;
    Ok(Reading { score, ..fields::around(decider, &claims, page, ask) })
}

/// The text of a reply that ran to its end. Any other may lack the last digit of a score, or a correction.
fn finished(reply: &Reply) -> Result<&str, Unreadable> {
    let lasting = |cause: String| Err(Unreadable { cause, ask_again: false });
    match &reply.finish {
        Finish::Stop => Ok(&reply.text),
        Finish::Length => Err(Unreadable::because("the judge's reply was cut off by the token limit")),
        Finish::Refused(reason) => lasting(format!("the judge refused: {reason}")),
        Finish::PromptCut => lasting("the server cut the prompt, so the judge did not see the whole case".into()),
        Finish::Other(reason) => Err(Unreadable::because(format!("the judge's reply ended early: {reason}"))),
    }
}
