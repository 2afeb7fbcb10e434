//! Grades one answer: the checks, then the user's code, then the judges, each only if nothing before it failed.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
    sync::{Arc, Mutex},
};

use assize_core::{Case, Grade, Key, Message, Status, check::Finding, verdict::empty_output};
use serde_json::{Value, json};

use super::{By, CodeGraders, Grading, Mark, Question, Seen, Stage, Test, custom::read_grade};
use crate::{
    Bench, Result, Spec,
    agent::Answer,
    pipeline::{Asker, Halt, all, lock},
    scoring::Scorer,
};

/// One turn of a test case, answered.
#[derive(Debug, Clone, Copy)]
pub struct Exchange<'a> {
    pub test: &'a Test,
    /// From 0.
    pub turn: usize,
    /// All that was said before this turn.
    pub history: &'a [Message],
    pub answer: &'a Answer,
    /// Who answered, so that a judge of the same family can sit out.
    pub system: Option<&'a str>,
}

/// The seats of the judges for each name that a grader gives. The empty name is for graders that give none.
pub(super) type Seating = BTreeMap<String, Vec<usize>>;

pub struct Examiner {
    code: Arc<dyn CodeGraders>,
    pub(super) seating: Seating,
    scorers: Mutex<HashMap<Key, Arc<Scorer>>>,
}

impl Examiner {
    /// Until judges are [seated](Examiner::seat), the run's panel grades everything.
    pub fn new(code: Arc<dyn CodeGraders>) -> Self {
        Self { code, seating: Seating::new(), scorers: Mutex::default() }
    }

    /// Seats the judges that `tests` name. Judges that were asked for by name for the whole run take their place.
    pub fn seat<'a>(&mut self, tests: impl IntoIterator<Item = &'a Test>, bench: &mut Bench) -> Result<()> {
        let overridden = !bench.options().judges.is_empty();
        for test in tests {
            for question in test.questions() {
                let name = question.judge.as_deref().unwrap_or_default();
                if !self.seating.contains_key(name) {
                    let seats = match overridden || name.is_empty() {
                        true => bench.panel().to_vec(),
                        false => vec![bench.seat(name).map_err(|error| error.at(test.place()))?],
                    };
                    self.seating.insert(name.to_owned(), seats);
                }
            }
        }
        Ok(())
    }

    pub(super) fn seats<'a>(&'a self, question: &Question, spec: &'a Spec) -> &'a [usize] {
        self.seating.get(question.judge.as_deref().unwrap_or_default()).unwrap_or(&spec.panel)
    }

    /// Refuses a question that its judge cannot answer, or that needs something withheld.
    pub fn scorer(&self, question: &Question, spec: &Spec) -> Result<Arc<Scorer>> {
        if let Some(scorer) = lock(&self.scorers).get(&question.key) {
            return Ok(scorer.clone());
        }
        let scorer = Arc::new(Scorer::new(question.rubric.clone(), spec, self.seats(question, spec))?);
        lock(&self.scorers).insert(question.key, scorer.clone());
        Ok(scorer)
    }

    /// A mark for each of the turn's gradings, in their order, and one more for an empty answer that they let pass.
    /// Each judge is asked once for each of `repeats`. A turn that has no question for a judge needs no `asker`.
    pub async fn grade(
        &self,
        said: Exchange<'_>,
        asker: Option<&Asker>,
        repeats: Range<u32>,
    ) -> Result<Vec<Mark>, Halt> {
        let gradings = &said.stage().gradings;
        let mut marks = vec![None; gradings.len()];
        for round in 0..=2 {
            let due = gradings.iter().enumerate().filter(|(_, grading)| grading.by.round() == round);
            let repeats = &repeats;
            let mark =
                |(index, grading)| async move { Ok((index, self.mark(grading, said, asker, repeats.clone()).await?)) };
            for (index, mark) in all(due.map(mark).collect::<Vec<_>>()).await? {
                marks[index] = Some(mark);
            }
            if marks.iter().flatten().any(Mark::ends_it) {
                break;
            }
        }
        let spared = |grading: &Grading| grading.skipped("Not graded, since a check did not pass.");
        let marks = marks.into_iter().zip(gradings).map(|(mark, grading)| mark.unwrap_or_else(|| spared(grading)));
        let mut marks: Vec<_> = marks.collect();
        if said.lacks_an_answer() && !marks.iter().any(|mark| mark.status == Status::Fail) {
            marks.push(empty_output().into());
        }
        Ok(marks)
    }

    /// Asks the judges as [`Examiner::grade`] would, and runs none of the user's code.
    pub(super) async fn rehearse(&self, said: Exchange<'_>, asker: &Asker, repeats: Range<u32>) -> Result<(), Halt> {
        let questions = said.stage().gradings.iter().filter(|grading| grading.question().is_some());
        all(questions.map(|grading| self.mark(grading, said, Some(asker), repeats.clone())).collect::<Vec<_>>())
            .await
            .map(drop)
    }

    async fn mark(
        &self,
        grading: &Grading,
        said: Exchange<'_>,
        asker: Option<&Asker>,
        repeats: Range<u32>,
    ) -> Result<Mark, Halt> {
        let name = grading.unique(&grading.name);
        let graded = match (&grading.by, asker) {
            (By::Check(check), _) => check.run(&said.answer.output, &said.answer.trace).map(
                |Finding { passed, message, forbidden, .. }| Grade {
                    forbidden,
                    ..Grade::new(&name, Status::of(passed), message)
                },
            ),
            (By::Code { function, params, threshold }, _) => {
                let seen = Seen { trace: said.trace_json(), case: said.case_json(), params: params.clone() };
                self.code.grade(function, &seen).await.and_then(|returned| read_grade(&name, returned, *threshold))
            }
            (By::Judge { .. }, None) => Err(crate::Error::invalid("no judge is open")),
            (By::Judge { question, reference }, Some(asker)) => match self.scorer(question, asker.spec()) {
                Ok(scorer) => {
                    let case = said.shown_for(question, reference.as_deref());
                    return Ok(grading.judged(scorer.outcome_over(&case, asker, repeats).await?));
                }
                Err(error) => Err(error),
            },
        };
        Ok(graded.unwrap_or_else(|error| Grade::new(name, Status::Error, error.message)).into())
    }
}

impl<'a> Exchange<'a> {
    fn stage(&self) -> &'a Stage {
        &self.test.turns[self.turn]
    }

    /// Whether the output is empty, in a turn that is graded and gives no sign that it should be.
    fn lacks_an_answer(&self) -> bool {
        let allows_it = |grading: &Grading| match &grading.by {
            By::Check(check) => check.allows_empty_output(),
            // The user's code may be grading the calls.
            By::Code { .. } => self.answer.trace.tools_called().next().is_some(),
            By::Judge { .. } => false,
        };
        let gradings = &self.stage().gradings;
        self.answer.output.trim().is_empty() && !gradings.is_empty() && !gradings.iter().any(allows_it)
    }

    pub(super) fn passes_checks(&self) -> bool {
        self.stage().gradings.iter().all(|grading| match &grading.by {
            By::Check(check) => check.run(&self.answer.output, &self.answer.trace).is_ok_and(|found| found.passed),
            By::Code { .. } | By::Judge { .. } => true,
        })
    }

    /// The turn as a case. What the agent retrieved stands in for a context that the test does not give.
    pub(super) fn case(&self) -> Case {
        let (test, stage) = (self.test, self.stage());
        Case {
            id: test.id.clone(),
            input: stage.user.clone(),
            output: self.answer.output.clone(),
            reference: stage.reference.clone(),
            context: test.context.clone().or_else(|| self.answer.context.clone()),
            history: self.history.to_vec(),
            trace: (!self.answer.trace.steps.is_empty()).then(|| Box::new(self.answer.trace.clone())),
            system: self.system.map(str::to_owned),
            group: test.group.clone(),
            label: test.label.clone(),
            place: Some(test.file.clone()).filter(|file| !file.is_empty()),
            extra: test.metadata.clone(),
            rival: None,
        }
    }

    fn shown_for(&self, question: &Question, reference: Option<&[String]>) -> Case {
        let (test, stage, mut case) = (self.test, self.stage(), self.case());
        let gold = Some(stage.gold.as_slice()).filter(|gold| question.is_gold() && !gold.is_empty());
        if let Some(reference) = reference.or(gold) {
            case.reference = reference.to_vec();
        }
        if question.uses("trace") {
            case.trace.get_or_insert_default();
        }
        for name in &question.variables {
            let value = match name.as_str() {
                "task" => json!(question.task),
                "test_case_name" => json!(test.name),
                "description" => json!(test.description),
                "expected" => json!(stage.expected),
                "reference_tools" => json!(test.reference_tools),
                "gold" => json!(stage.gold_texts().join("\n")),
                _ => continue,
            };
            case.extra.entry(name).or_insert(value);
        }
        case
    }

    fn trace_json(&self) -> Value {
        let mut trace = json!(self.answer.trace);
        (trace["input"], trace["output"]) = (json!(self.stage().user), json!(self.answer.output));
        trace
    }

    fn case_json(&self) -> Value {
        let (test, stage) = (self.test, self.stage());
        json!({
            "id": test.id,
            "name": test.name,
            "description": test.description,
            "input": stage.user,
            "history": self.history,
            "context": test.context,
            "expected": stage.expected,
            "reference_output": stage.reference.first(),
            "references": stage.reference,
            "reference_tools": test.reference_tools,
            "gold": stage.gold_texts(),
            "tags": test.tags,
            "metadata": test.metadata,
        })
    }
}
