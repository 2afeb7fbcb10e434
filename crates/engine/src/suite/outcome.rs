//! What is stored of a test case: its outcome, and every answer that the agent gave.

use assize_core::{Grade, Outcome, Status, Verdict, Vote};
use serde::{Deserialize, Serialize};

use super::Test;
use crate::{
    agent::Answer,
    store::{Index, Indexed},
};

/// The outcome of one test case against one agent. It also reads as a plain [`Outcome`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Played {
    #[serde(flatten)]
    pub outcome: Outcome,
    pub suite: String,
    /// One for each repeat.
    pub attempts: Vec<Attempt>,
    /// Its questions to judges and the system that answered, to rebuild the prompts from when the files have changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) asked: Option<(Test, Option<String>)>,
}

impl Played {
    /// How long the agent took over all its answers, as far as that is known.
    pub fn duration_ms(&self) -> Option<f64> {
        let turns = self.attempts.iter().flat_map(|attempt| &attempt.turns);
        turns.filter_map(|turn| turn.answer.trace.duration_ms).reduce(|total, ms| total + ms)
    }
}

impl Indexed for Played {
    fn index(&self) -> Index {
        self.outcome.index()
    }
}

/// One conversation with the agent. It ends at the first turn that fails.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Attempt {
    pub turns: Vec<Answered>,
    /// Why the agent gave no answer to the turn after those.
    pub error: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Answered {
    pub input: String,
    pub answer: Answer,
    pub marks: Vec<Mark>,
}

/// What one check or grader made of an answer.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Mark {
    pub name: String,
    pub status: Status,
    pub score: Option<f64>,
    pub because: String,
    /// One for each criterion of a rubric, and otherwise just one. The store keeps them in the outcome alone.
    #[serde(skip)]
    pub grades: Vec<Grade>,
    /// Those of a panel.
    #[serde(skip)]
    pub votes: Vec<Vote>,
}

impl From<Grade> for Mark {
    fn from(grade: Grade) -> Self {
        let because = match grade.status {
            Status::Error => format!("It could not be graded by {}: {}", grade.criterion, grade.explanation),
            _ => grade.explanation.clone(),
        };
        let (name, status, score) = (grade.criterion.clone(), grade.status, grade.score);
        Self { name, status, score, because, grades: vec![grade], votes: Vec::new() }
    }
}

impl Mark {
    /// Whether what comes after it need not be graded.
    pub(super) fn ends_it(&self) -> bool {
        matches!(self.status, Status::Fail | Status::Error)
    }

    /// The verdict that `marks` earn together, and why. One failure decides, whatever else could not be graded.
    pub fn verdict<'a>(marks: impl IntoIterator<Item = &'a Self> + Clone) -> (Verdict, String) {
        let with = |verdict: Verdict| marks.clone().into_iter().filter(move |mark| mark.status == verdict.into());
        for verdict in [Verdict::Fail, Verdict::Error, Verdict::Review] {
            if let Some(mark) = with(verdict).next() {
                return (verdict, mark.because.clone());
            }
        }
        match with(Verdict::Pass).collect::<Vec<_>>().as_slice() {
            [] => (Verdict::Review, "Every grader skipped it.".to_owned()),
            [one] => (Verdict::Pass, one.because.clone()),
            _ => (Verdict::Pass, "It passed every check and grader.".to_owned()),
        }
    }
}
