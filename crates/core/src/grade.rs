//! What judging one case produces: its grades and its verdict.

use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{Key, Spend, gold::Matching, screen::Warning};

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
    /// The judge's explanation, or the cause of a skip or an error.
    pub explanation: String,
    pub issues: Vec<String>,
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

/// A judged case.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    pub id: String,
    pub verdict: Verdict,
    /// The weighted mean, when no grade is missing. With several votes, their median.
    pub score: Option<f64>,
    /// What decided the verdict, in one sentence.
    pub because: String,
    /// With several votes, each criterion's median grade.
    pub grades: Vec<Grade>,
    pub warnings: Vec<Warning>,
    /// Each repeat's and each panel member's own verdict, when there are several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub votes: Vec<Vote>,
    /// The repeats of one judge both passed and failed it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unstable: bool,
    /// Some vote or grade ended in an error, though the verdict did not.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub incomplete: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// In a suite, a hash of all that grades this case. Two outcomes are comparable only if it is the same.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub graders: Option<Key>,
    /// In a suite, whether a new failure loses a baseline's gate by itself, where the case says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub critical: Option<bool>,
}

impl Outcome {
    /// Whether it failed on a fact, such as a check or an empty answer, and not only on a judge's word.
    pub fn failed_a_check(&self) -> bool {
        let mut grades = self.grades.iter().chain(self.votes.iter().flat_map(|vote| &vote.grades));
        self.verdict == Verdict::Fail && grades.any(|grade| grade.status == Status::Fail && grade.judge.is_none())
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
