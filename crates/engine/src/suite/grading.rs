//! One checked way to grade a turn, and the names that its grades take.

use std::sync::Arc;

use assize_core::{Criterion, Grade, Key, Outcome, Rubric, Status, check::Check};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Function, Mark};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Grading {
    pub name: String,
    pub by: By,
    /// Follows the names of its grades, where an earlier grade of the case has one of them.
    pub(super) suffix: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum By {
    Check(Check),
    Code {
        function: Function,
        params: Map<String, Value>,
        threshold: Option<f64>,
    },
    /// With the grader's own reference, where it has one.
    Judge {
        question: Arc<Question>,
        reference: Option<Vec<String>>,
    },
}

/// A rubric, and who is to judge it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Question {
    pub rubric: Rubric,
    /// The judge that the grader names.
    pub judge: Option<String>,
    pub(super) task: String,
    /// The variables of its prompts.
    pub(super) variables: Vec<String>,
    /// A hash of the rubric and the judge's name.
    pub(super) key: Key,
}

impl Question {
    pub(super) fn is_gold(&self) -> bool {
        self.rubric.criteria.iter().any(Criterion::is_gold)
    }

    pub(super) fn uses(&self, variable: &str) -> bool {
        self.variables.iter().any(|name| name == variable)
    }
}

impl By {
    /// The cheaper kinds go first.
    pub(super) fn round(&self) -> u8 {
        match self {
            Self::Check(_) => 0,
            Self::Code { .. } => 1,
            Self::Judge { .. } => 2,
        }
    }
}

impl From<Check> for Grading {
    fn from(check: Check) -> Self {
        Self::new(check.name().to_owned(), By::Check(check))
    }
}

impl Grading {
    pub fn new(name: String, by: By) -> Self {
        Self { name, by, suffix: String::new() }
    }

    pub fn question(&self) -> Option<&Question> {
        match &self.by {
            By::Judge { question, .. } => Some(question),
            By::Check(_) | By::Code { .. } => None,
        }
    }

    pub(super) fn unique(&self, name: &str) -> String {
        format!("{name}{}", self.suffix)
    }

    /// The names of its grades: those of its criteria if it has several, and otherwise its own.
    pub(super) fn grade_names(&self) -> Vec<String> {
        match self.question().map(|question| &question.rubric.criteria).filter(|criteria| criteria.len() > 1) {
            Some(criteria) => criteria.iter().map(|criterion| self.unique(&criterion.name)).collect(),
            None => vec![self.unique(&self.name)],
        }
    }

    pub(super) fn skipped(&self, why: &str) -> Mark {
        let grades = self.grade_names().into_iter().map(|name| Grade::new(name, Status::Skipped, why)).collect();
        Mark {
            name: self.unique(&self.name),
            status: Status::Skipped,
            because: why.to_owned(),
            grades,
            ..Mark::default()
        }
    }

    /// Its mark, from the outcome of its rubric.
    pub(super) fn judged(&self, outcome: Outcome) -> Mark {
        let Outcome { verdict, score, mut because, mut grades, mut votes, .. } = outcome;
        let criteria = self.question().map_or(0, |question| question.rubric.criteria.len());
        if let Some(matching) =
            grades.iter().find_map(|grade| grade.gold.as_ref()).filter(|_| criteria == 1 && votes.is_empty())
        {
            because = matching.reason().filter(|_| verdict.passed() == Some(false)).unwrap_or(because);
        }
        for grade in grades.iter_mut().chain(votes.iter_mut().flat_map(|vote| &mut vote.grades)) {
            grade.criterion = self.unique(if criteria == 1 { &self.name } else { &grade.criterion });
        }
        Mark { name: self.unique(&self.name), status: verdict.into(), score, because, grades, votes }
    }
}
