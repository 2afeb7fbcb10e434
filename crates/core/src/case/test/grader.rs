//! One way to grade an answer, and the names that its grades take.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{
    About, Criterion, Grade, GraderResult, Key, Rubric, Status,
    check::{Check, Expected},
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Grader {
    pub name: String,
    #[serde(rename = "by")]
    pub kind: GraderKind,
    /// Follows the names of its grades, where an earlier grade of the case has one of them.
    pub suffix: String,
    /// Whether it grades every turn, and not only the one that it stands on.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub spans_turns: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GraderKind {
    Check(Check),
    Code {
        function: Function,
        params: Map<String, Value>,
        threshold: Option<f64>,
    },
    /// With the grader's own reference, where it has one.
    Judge {
        #[serde(rename = "question")]
        rubric: Arc<JudgedRubric>,
        reference: Option<Vec<String>>,
    },
}

/// The function that a `custom` grader names.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Function {
    pub module: String,
    pub name: String,
}

/// A rubric, and who is to judge it.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct JudgedRubric {
    pub rubric: Rubric,
    /// The judge that the grader names.
    pub judge: Option<String>,
    pub task: String,
    /// The variables of its prompts.
    pub variables: Vec<String>,
    /// A hash of the rubric and the judge's name.
    pub key: Key,
}

impl JudgedRubric {
    pub fn new(rubric: Rubric, judge: Option<String>, task: String, variables: Vec<String>) -> Self {
        Self { key: Key::of([json!([rubric, judge]).to_string()]), rubric, judge, task, variables }
    }

    pub fn is_gold(&self) -> bool {
        self.rubric.criteria.iter().any(Criterion::is_gold)
    }

    pub fn is_about_the_conversation(&self) -> bool {
        self.uses("conversation")
            || self.rubric.criteria.iter().any(|criterion| criterion.about == Some(About::Conversation))
    }

    pub fn uses(&self, variable: &str) -> bool {
        self.variables.iter().any(|name| name == variable)
    }
}

impl From<Check> for Grader {
    fn from(check: Check) -> Self {
        Self::new(check.name().to_owned(), GraderKind::Check(check))
    }
}

impl Grader {
    pub fn new(name: String, kind: GraderKind) -> Self {
        Self { name, kind, suffix: String::new(), spans_turns: false }
    }

    /// The grader as one that a case states, and not one of its turns.
    #[must_use]
    pub fn of_case(self) -> Self {
        let spans_turns = match &self.kind {
            GraderKind::Check(check) => check.spans_turns(),
            GraderKind::Judge { rubric, .. } => rubric.is_about_the_conversation(),
            GraderKind::Code { .. } => false,
        };
        Self { spans_turns, ..self }
    }

    /// The graders that a rubric stands for: its checks, then its criteria.
    pub fn of_rubric(name: String, rubric: Arc<JudgedRubric>, reference: Option<Vec<String>>) -> Vec<Self> {
        let mut graders: Vec<_> = rubric.rubric.checks.iter().flat_map(Expected::checks).map(Self::from).collect();
        graders.push(Self::new(name, GraderKind::Judge { rubric, reference }));
        graders
    }

    pub fn rubric(&self) -> Option<&JudgedRubric> {
        match &self.kind {
            GraderKind::Judge { rubric, .. } => Some(rubric),
            GraderKind::Check(_) | GraderKind::Code { .. } => None,
        }
    }

    /// The name of its result, which no other grader of the case has.
    pub fn unique_name(&self) -> String {
        format!("{}{}", self.name, self.suffix)
    }

    /// The name that a criterion's grade takes: the grader's own, unless it has several criteria.
    fn grade_name(&self, criterion: &str) -> String {
        let has_several = self.rubric().is_some_and(|judged| judged.rubric.criteria.len() > 1);
        format!("{}{}", if has_several { criterion } else { &self.name }, self.suffix)
    }

    pub fn grade_names(&self) -> Vec<String> {
        match self.rubric() {
            Some(judged) => judged.rubric.criteria.iter().map(|criterion| self.grade_name(&criterion.name)).collect(),
            None => vec![self.unique_name()],
        }
    }

    pub fn skipped(&self, why: &str) -> GraderResult {
        let grades = self.grade_names().into_iter().map(|name| Grade::new(name, Status::Skipped, why)).collect();
        let scale = self.rubric().map(|judged| judged.rubric.scale);
        GraderResult {
            name: self.unique_name(),
            status: Status::Skipped,
            because: why.to_owned(),
            grades,
            scale,
            ..GraderResult::default()
        }
    }

    /// Its rubric's result as one of several in a test: each grade has a name of its own, and states its scale.
    pub fn in_test(&self, mut result: GraderResult) -> GraderResult {
        if let ([only], [], Status::Fail) = (result.grades.as_slice(), result.votes.as_slice(), result.status)
            && let Some(reason) = only.gold.as_ref().and_then(|matching| matching.reason())
        {
            result.because = reason;
        }
        for grade in result.grades.iter_mut().chain(result.votes.iter_mut().flat_map(|vote| &mut vote.grades)) {
            grade.criterion = self.grade_name(&grade.criterion);
            grade.scale = result.scale.filter(|_| grade.score.is_some());
        }
        result
    }

    /// Its grades among those of a test, under the names of its rubric's criteria.
    pub(crate) fn own_grades(&self, grades: &[Grade]) -> Vec<Grade> {
        let own = |criterion: &Criterion| {
            let grade = grades.iter().find(|grade| grade.criterion == self.grade_name(&criterion.name))?;
            Some(Grade { criterion: criterion.name.clone(), ..grade.clone() })
        };
        self.rubric().iter().flat_map(|judged| &judged.rubric.criteria).filter_map(own).collect()
    }
}
