//! What judging one case produces: its grades and its verdict.

use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{Scale, Spend, checklist::Checked, gold::Matching};

/// How one criterion or check went.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Pass,
    Fail,
    Review,
    Skipped,
    #[default]
    Error,
}

/// The outcome of a case.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Pass,
    Fail,
    /// A person should decide.
    Review,
    /// It could not be judged.
    #[default]
    Error,
}

impl Verdict {
    pub const ALL: [Self; 4] = [Self::Pass, Self::Fail, Self::Review, Self::Error];

    /// Whether it passed, when that is decided.
    pub fn passed(self) -> Option<bool> {
        matches!(self, Self::Pass | Self::Fail).then_some(self == Self::Pass)
    }

    pub fn name(self) -> &'static str {
        Status::from(self).name()
    }
}

impl Status {
    pub fn of(passed: bool) -> Self {
        if passed { Self::Pass } else { Self::Fail }
    }

    /// Whether it passed, when that is decided.
    pub fn passed(self) -> Option<bool> {
        matches!(self, Self::Pass | Self::Fail).then_some(self == Self::Pass)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::Review => "review",
            Self::Skipped => "skipped",
            Self::Error => "error",
        }
    }
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass => Self::Pass,
            Verdict::Fail => Self::Fail,
            Verdict::Review => Self::Review,
            Verdict::Error => Self::Error,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// One criterion or check on one case.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Grade {
    pub criterion: String,
    pub status: Status,
    /// Only a `pass` or a `fail` can have one.
    pub score: Option<f64>,
    /// The scale of a score in a suite, whose graders may each have their own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale: Option<Scale>,
    /// The judge's explanation, or the cause of a skip or an error.
    pub explanation: String,
    pub issues: Vec<String>,
    /// In a conversation, the first turn at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn: Option<u32>,
    /// The forbidden tools or texts that a check found.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub forbidden: Vec<String>,
    /// Other `KEY: value` lines of the reply.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub extra: IndexMap<String, String>,
    /// Who decided. A check has no judge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judge: Option<String>,
    /// The chance of a pass, from a judge that answers with probabilities.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probability: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gold: Option<Box<Matching>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub checklist: Vec<Checked>,
    /// What its replies cost when they were first asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spend: Option<Spend>,
}

impl Grade {
    /// A grade with no score.
    pub fn new(criterion: impl Into<String>, status: Status, explanation: impl Into<String>) -> Self {
        Self { criterion: criterion.into(), status, explanation: explanation.into(), ..Self::default() }
    }
}

/// The verdict that one judge reached in one repeat.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Vote {
    pub judge: String,
    pub repeat: u32,
    pub verdict: Verdict,
    pub score: Option<f64>,
    pub because: String,
    pub grades: Vec<Grade>,
}
