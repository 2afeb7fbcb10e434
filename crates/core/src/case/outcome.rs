//! The outcome of a case, with the answers that it got and what each grader made of them.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::test::Test;
use crate::{
    Error, Grade, Key, Passages, Result, Scale, Status, Trace, Verdict, Vote, conversation::without_reasoning,
    text::text, warning::Warning,
};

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
    /// The suite that it is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suite: Option<String>,
    /// What the answers of one attempt took, on average.
    #[serde(skip_serializing_if = "Effort::is_unknown")]
    pub effort: Effort,
    /// In a suite, every answer that it got: one attempt for each repeat.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Attempt>,
    /// In a suite, the test with only its rubrics, and the system that answered. Its prompts are rebuilt from these.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub asked: Option<Box<(Test, Option<String>)>>,
}

impl Outcome {
    /// How long the agent took over all its answers, as far as that is known.
    pub fn duration_ms(&self) -> Option<f64> {
        let turns = self.attempts.iter().flat_map(|attempt| &attempt.turns);
        turns.filter_map(|turn| turn.answer.trace.duration_ms).reduce(|total, ms| total + ms)
    }

    /// This case with the verdict, the score and the grades of `decided`.
    #[must_use]
    pub fn decided_as(self, decided: Self) -> Self {
        let Self { verdict, score, because, grades, votes, unstable, incomplete, .. } = decided;
        Self { verdict, score, because, grades, votes, unstable, incomplete, ..self }
    }

    /// Whether it failed on a fact, such as a check or an empty answer, and not only on a judge's word.
    pub fn failed_a_check(&self) -> bool {
        let mut grades = self.grades.iter().chain(self.votes.iter().flat_map(|vote| &vote.grades));
        self.verdict == Verdict::Fail && grades.any(|grade| grade.status == Status::Fail && grade.judge.is_none())
    }
}

/// The money and the time that an agent took. Each is `None` unless it is known of every answer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Effort {
    pub cost_usd: Option<f64>,
    pub seconds: Option<f64>,
}

impl Effort {
    pub fn is_unknown(&self) -> bool {
        *self == Self::default()
    }

    pub fn of<'a>(answers: impl Iterator<Item = &'a Answer> + Clone) -> Self {
        let ms: Option<f64> = answers.clone().map(|answer| answer.trace.duration_ms).sum();
        Self { cost_usd: answers.map(|answer| answer.cost_usd).sum(), seconds: ms.map(|ms| ms / 1000.0) }
    }

    /// The mean over the attempts that were answered to their end.
    pub fn mean(attempts: &[Attempt]) -> Self {
        let whole = attempts.iter().filter(|attempt| attempt.error.is_none());
        let Self { cost_usd, seconds } = Self::of(whole.clone().flat_map(Attempt::answers));
        let mean = |total: Option<f64>| Some(total? / whole.clone().count() as f64).filter(|mean| mean.is_finite());
        Self { cost_usd: mean(cost_usd), seconds: mean(seconds) }
    }
}

/// How a conversation with a simulated user ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    GoalMet,
    GaveUp,
    OutOfTurns,
    /// The model that plays the user gave no message. The attempt's `error` says why.
    UserFailed,
}

/// One conversation with the agent. It ends at the first turn that fails.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub turns: Vec<AnsweredTurn>,
    /// Why the agent gave no answer to the turn after those.
    pub error: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ending: Option<Ending>,
}

impl Attempt {
    pub fn answers(&self) -> impl Iterator<Item = &Answer> + Clone {
        self.turns.iter().map(|turn| &turn.answer)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AnsweredTurn {
    pub input: String,
    pub answer: Answer,
    #[serde(rename = "marks")]
    pub results: Vec<GraderResult>,
}

/// What one grader made of an answer.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct GraderResult {
    pub name: String,
    pub status: Status,
    pub score: Option<f64>,
    pub because: String,
    /// Those of a panel, or of repeats.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub votes: Vec<Vote>,
    /// One for each criterion of a rubric, and otherwise just one. The store keeps them in the outcome alone.
    #[serde(skip)]
    pub grades: Vec<Grade>,
    /// Set for a rubric.
    #[serde(skip)]
    pub scale: Option<Scale>,
}

impl From<Grade> for GraderResult {
    fn from(grade: Grade) -> Self {
        let because = match grade.status {
            Status::Error => format!("It could not be graded by {}: {}", grade.criterion, grade.explanation),
            _ => grade.explanation.clone(),
        };
        let (name, status, score) = (grade.criterion.clone(), grade.status, grade.score);
        Self { name, status, score, because, grades: vec![grade], ..Self::default() }
    }
}

impl GraderResult {
    /// The result of a rubric on `scale`, from the outcome that it alone gives the case.
    pub fn of_rubric(name: String, scale: Scale, outcome: Outcome) -> Self {
        let Outcome { verdict, score, because, grades, votes, .. } = outcome;
        Self { name, status: verdict.into(), score, because, votes, grades, scale: Some(scale) }
    }

    /// Whether what comes after it need not be graded.
    pub fn is_final(&self) -> bool {
        matches!(self.status, Status::Fail | Status::Error)
    }
}

/// An agent's answer to one turn.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Answer {
    pub output: String,
    pub trace: Trace,
    /// What the answer cost, where the agent says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<f64>,
    /// The passages that the agent retrieved, for graders of faithfulness.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<Passages>,
    /// The other keys of the object that the agent gave, until they have been searched for tool calls.
    #[serde(skip)]
    pub beside: Map<String, Value>,
}

impl Answer {
    /// Reasoning is never the answer.
    #[must_use]
    pub fn without_reasoning(self) -> Self {
        Self { output: without_reasoning(&self.output).to_owned(), ..self }
    }

    /// Reads an object with an `output`, and with its steps either under `trace` or, as evaldeck has them, beside it.
    /// An output that is not text is taken as its JSON.
    pub fn from_json(mut fields: Map<String, Value>) -> Result<Self> {
        let Some(output) = fields.remove("output") else {
            let keys: Vec<_> = fields.keys().map(String::as_str).collect();
            return Err(Error::invalid(format!("its answer has no `output`, only: {}", keys.join(", "))));
        };
        let cost_usd = fields.get("cost_usd").and_then(Value::as_f64).filter(|cost| *cost >= 0.0);
        let context = fields.remove("context").map(passages).and_then(Passages::of);
        let elapsed_ms = fields.get("elapsed_ms").and_then(Value::as_f64);
        let trace = match fields.remove("trace") {
            Some(steps @ Value::Array(_)) => Some(serde_json::json!({"steps": steps})),
            Some(Value::Null) | None => fields.get("steps").is_some_and(Value::is_array).then(|| fields.clone().into()),
            trace => trace,
        };
        let trace: Option<Trace> = trace
            .map(serde_json::from_value)
            .transpose()
            .map_err(|error| Error::invalid(format!("its trace cannot be read: {error}")))?;
        let mut trace = trace.unwrap_or_default();
        trace.duration_ms = trace.duration_ms.or(elapsed_ms);
        Ok(Self { output: text(output), trace, cost_usd, context, beside: fields })
    }
}

fn passages(value: Value) -> Vec<String> {
    match value {
        Value::Array(passages) => passages.into_iter().map(text).collect(),
        other => vec![text(other)],
    }
}
