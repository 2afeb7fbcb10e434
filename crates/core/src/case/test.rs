//! A case that carries its own turns and graders. Suite files and the Python classes are both loaded into this.

mod grader;

use std::{borrow::Cow, path::PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{
    Answer, AnsweredTurn, Attempt, Case, Effort, Image, Message, Passages, Seconds, Step, Trace, checklist,
    conversation::turns_in, gold, user::SimulatedUser,
};

pub use grader::{Function, Grader, GraderKind, JudgedRubric};

/// The name of the grade that an agent's crash or time-out leaves.
pub const EXECUTION: &str = "execution";

/// A test case that is ready to run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Test {
    pub id: String,
    pub suite: String,
    pub name: String,
    pub description: Option<String>,
    /// Where it was read.
    pub file: String,
    /// Its YAML file, and any data file.
    #[serde(skip)]
    pub sources: Vec<PathBuf>,
    /// For a row of a data file, each field with the header that it was read from.
    #[serde(skip)]
    pub read_from: Vec<(String, String)>,
    pub critical: Option<bool>,
    pub tags: Vec<String>,
    pub group: Option<String>,
    pub label: Option<Value>,
    pub metadata: Map<String, Value>,
    pub context: Option<Passages>,
    pub reference_tools: Vec<String>,
    pub history: Vec<Message>,
    pub timeout: Option<Seconds>,
    pub retries: Option<u32>,
    /// What the user said after the last recorded answer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub closing: Vec<Message>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    /// What was not understood in the row that it was read from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unreadable: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checklist: Vec<checklist::Item>,
    /// Who writes the user's turns. The test then has one turn, which stands for the last: see [`Test::as_held`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user: Option<SimulatedUser>,
    /// Never empty.
    pub turns: Vec<TestTurn>,
    /// The attempts of an earlier run, where those are to be graded again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub earlier: Option<Vec<Attempt>>,
}

/// One turn of a [`Test`].
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TestTurn {
    pub user: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recorded: Option<Answer>,
    pub reference: Vec<String>,
    pub gold: Vec<String>,
    /// The `expected` keys that are set, for prompts and custom graders.
    pub expected: Map<String, Value>,
    /// The checks of `expected` come first.
    #[serde(rename = "gradings")]
    pub graders: Vec<Grader>,
}

/// A case's file and name, for an error.
pub fn place(file: &str, name: &str) -> String {
    if file.is_empty() { format!("case `{name}`") } else { format!("{file}, case `{name}`") }
}

impl Test {
    pub fn place(&self) -> String {
        place(&self.file, &self.name)
    }

    pub fn graders(&self) -> impl Iterator<Item = &Grader> {
        self.turns.iter().flat_map(|turn| &turn.graders)
    }

    /// What it asks of judges.
    pub fn rubrics(&self) -> impl Iterator<Item = &JudgedRubric> {
        self.graders().filter_map(Grader::rubric)
    }

    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.graders().filter_map(|grader| match &grader.kind {
            GraderKind::Code { function, .. } => Some(function),
            GraderKind::Check(_) | GraderKind::Judge { .. } => None,
        })
    }

    /// Whether running it calls a model, as a judge or as the user.
    pub fn needs_models(&self) -> bool {
        self.user.is_some() || self.rubrics().next().is_some()
    }

    /// The test as an agent is asked it, where it records a whole transcript: the question is the last thing that the
    /// user said, and all before it is history, tool calls included.
    #[must_use]
    pub fn for_agent(mut self) -> Self {
        let [turn] = self.turns.as_slice() else { return self };
        let has_more = |answer: &&Answer| {
            !self.closing.is_empty() || answer.trace.steps.iter().any(|step| step.earlier_turn.is_some())
        };
        let Some(answer) = turn.recorded.as_ref().filter(has_more) else { return self };
        let mut case = self.case(&[], answer, None);
        if let Some(question) = case.closing.pop() {
            let last_turn = case.last_turn();
            for step in case.trace.iter_mut().flat_map(|trace| &mut trace.steps) {
                step.earlier_turn.get_or_insert(last_turn);
            }
            let answer = (!case.output.is_empty()).then(|| Message::new("assistant", &case.output));
            case.history.extend([Message::new("user", &case.input)].into_iter().chain(answer));
            case.history.append(&mut case.closing);
            self.turns[0].user = question.text().into();
        }
        Self { history: case.history_with_tools(), closing: Vec::new(), images: case.images, ..self }
    }

    /// The test with a turn for each message that its simulated user wrote in `attempt`.
    pub fn as_held(&self, attempt: &Attempt) -> Cow<'_, Self> {
        if self.user.is_none() {
            return Cow::Borrowed(self);
        }
        let unanswered = attempt.error.iter().map(|_| String::new());
        let inputs = attempt.turns.iter().map(|turn| turn.input.clone()).chain(unanswered);
        let mut turns: Vec<_> = inputs.map(|user| TestTurn { user, ..TestTurn::default() }).collect();
        let user = turns.pop().unwrap_or_default().user;
        turns.extend(self.turns.last().map(|last| TestTurn { user, ..last.clone() }));
        Cow::Owned(Self { turns, ..self.clone() })
    }

    /// The number of the turn that follows `answered` others, counting those of the history.
    pub fn turn_number(&self, answered: usize) -> u32 {
        turns_in(&self.history) + answered as u32 + 1
    }

    /// `answer` with the steps, the cost and the time of the `earlier` turns added.
    pub fn whole(&self, earlier: &[AnsweredTurn], answer: &Answer) -> Answer {
        let steps = (self.turn_number(0)..).zip(earlier).flat_map(|(number, turn)| {
            let in_turn = move |step: &Step| Step { earlier_turn: step.earlier_turn.or(Some(number)), ..step.clone() };
            turn.answer.trace.steps.iter().map(in_turn)
        });
        let answers = earlier.iter().map(|turn| &turn.answer).chain([answer]);
        let trace = Trace {
            steps: steps.chain(answer.trace.steps.iter().cloned()).collect(),
            duration_ms: answers.clone().map(|answer| answer.trace.duration_ms).sum(),
            status: answer.trace.status,
            metadata: answer.trace.metadata.clone(),
        };
        let cost_usd = Effort::of(answers).cost_usd;
        Answer { output: answer.output.clone(), trace, cost_usd, context: answer.context.clone(), beside: Map::new() }
    }

    /// The test without its checks, its custom graders and its answers.
    pub fn only_rubrics(&self) -> Self {
        let mut test = Self { earlier: None, ..self.clone() };
        for turn in &mut test.turns {
            turn.recorded = None;
            turn.graders.retain(|grader| grader.rubric().is_some());
        }
        test
    }

    /// The turn after the `earlier` ones as a case, answered by `system`. What the agent retrieved stands in for a context
    /// that the test does not give.
    pub fn case(&self, earlier: &[AnsweredTurn], answer: &Answer, system: Option<&str>) -> Case {
        let (turn, Answer { output, trace, context, .. }) = (&self.turns[earlier.len()], self.whole(earlier, answer));
        let goal = self.user.iter().map(|user| ("goal".to_owned(), json!(user.goal)));
        let checklist = (!self.checklist.is_empty()).then(|| (checklist::COLUMN.to_owned(), json!(self.checklist)));
        let mut case = Case {
            id: self.id.clone(),
            input: turn.user.clone(),
            output,
            reference: turn.reference.clone(),
            context: self.context.clone().or(context),
            history: self.history_after(earlier),
            trace: (!trace.steps.is_empty()).then(|| Box::new(trace)),
            closing: if earlier.len() + 1 == self.turns.len() { self.closing.clone() } else { Vec::new() },
            images: self.images.clone(),
            unreadable: self.unreadable.clone(),
            system: system.map(str::to_owned),
            group: self.group.clone(),
            label: self.label.clone(),
            place: Some(self.file.clone()).filter(|file| !file.is_empty()),
            extra: self.metadata.clone().into_iter().chain(goal).chain(checklist).collect(),
            ..Case::default()
        };
        case.lift_images();
        case
    }

    /// All that has been said once the `earlier` turns are over.
    pub fn history_after(&self, earlier: &[AnsweredTurn]) -> Vec<Message> {
        let said =
            |turn: &AnsweredTurn| [Message::new("user", &turn.input), Message::new("assistant", &turn.answer.output)];
        self.history.iter().cloned().chain(earlier.iter().flat_map(said)).collect()
    }

    /// The `case` of a `turn` as `grader` shows it to a judge: with that grader's reference, and its prompts' variables.
    pub fn case_for(&self, turn: &TestTurn, grader: &Grader, mut case: Case) -> Case {
        let GraderKind::Judge { rubric, reference } = &grader.kind else { return case };
        let gold = Some(&turn.gold).filter(|gold| rubric.is_gold() && !gold.is_empty());
        if let Some(reference) = reference.as_ref().or(gold) {
            case.reference.clone_from(reference);
        }
        if rubric.uses("trace") {
            case.trace.get_or_insert_default();
        }
        for name in &rubric.variables {
            let value = match name.as_str() {
                "task" => json!(rubric.task),
                "test_case_name" => json!(self.name),
                "description" => json!(self.description),
                "expected" => json!(turn.expected),
                "reference_tools" => json!(self.reference_tools),
                "gold" => json!(turn.gold_texts().join("\n")),
                _ => continue,
            };
            case.extra.entry(name).or_insert(value);
        }
        case
    }
}

impl TestTurn {
    /// Whether a grade of it could depend on the turns before it.
    pub fn reads_earlier_turns(&self) -> bool {
        self.graders.iter().any(|grader| grader.spans_turns || !matches!(grader.kind, GraderKind::Check(_)))
    }

    /// Whether a grade of it could depend on the trace.
    pub fn reads_trace(&self) -> bool {
        !self.graders.iter().all(|grader| matches!(&grader.kind, GraderKind::Check(check) if !check.reads_trace()))
    }

    pub fn gold_texts(&self) -> Vec<String> {
        gold::items(&self.gold).unwrap_or_default().into_iter().map(|item| item.text).collect()
    }

    /// All that decides its grades besides the answer and the judges, whose names may be spelt in several ways.
    pub fn graders_json(&self) -> Value {
        let grader = |grader: &Grader| match &grader.kind {
            GraderKind::Judge { rubric: judged, reference } => {
                let expected = judged.uses("expected").then_some(&self.expected);
                json!([judged.rubric.fingerprint(), judged.task, reference, self.reference, self.gold, expected])
            }
            GraderKind::Code { .. } => json!([grader.kind, self.expected, self.reference]),
            GraderKind::Check(check) => json!(check),
        };
        self.graders.iter().map(grader).collect()
    }
}
