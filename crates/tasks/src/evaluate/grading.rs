//! Grades one answer: the checks, then the user's code, then the judges, each only if nothing before it failed.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
    sync::{Arc, Mutex},
};

use assize_agents::{CodeGraders, GraderInput, read_grade};
use assize_core::{
    Answer, AnsweredTurn, Case, Effort, Error, Grade, GraderResult, Key, Passages, Result, Status, Step, Trace,
    check::{Check, Observed},
    lock,
    test::{Grader, GraderKind, JudgedRubric, Test, TestTurn},
    verdict::{empty_output, unreadable},
};
use assize_pipeline::{Asker, Halt, JudgeSet, all};
use assize_store::Spec;
use serde_json::{Map, Value, json};

use crate::scorer::Scorer;

/// The run's judges for each name that a grader gives. The empty name is for graders that give none.
pub(super) type NamedJudges = BTreeMap<String, Vec<usize>>;

/// An answer to be graded.
#[derive(Debug, Clone, Copy)]
pub(super) struct Subject<'a> {
    case: &'a Case,
    at: Option<InTest<'a>>,
}

/// An answer's place in its test.
#[derive(Debug, Clone, Copy)]
pub(super) struct InTest<'a> {
    pub test: &'a Test,
    pub earlier: &'a [AnsweredTurn],
    pub answer: &'a Answer,
}

impl<'a> InTest<'a> {
    pub fn turn(self) -> &'a TestTurn {
        &self.test.turns[self.earlier.len()]
    }
}

pub(super) struct Grading {
    pub code: Arc<dyn CodeGraders>,
    judges: NamedJudges,
    scorers: Mutex<HashMap<Key, Arc<Scorer>>>,
}

/// Adds the judges that `tests` name. Judges that were asked for by name for the whole run take their place.
pub(super) fn add_judges<'a>(tests: impl IntoIterator<Item = &'a Test>, judges: &mut JudgeSet) -> Result<NamedJudges> {
    let (is_overridden, mut named) = (!judges.options.judges.is_empty(), NamedJudges::new());
    for test in tests {
        for name in test.rubrics().map(|rubric| rubric.judge.as_deref().unwrap_or_default()) {
            if !named.contains_key(name) {
                let panel = match is_overridden || name.is_empty() {
                    true => judges.panel.clone(),
                    false => vec![judges.add(name).map_err(|error| error.at(test.place()))?],
                };
                named.insert(name.to_owned(), panel);
            }
        }
    }
    Ok(named)
}

impl Grading {
    pub fn new(code: Arc<dyn CodeGraders>, judges: NamedJudges) -> Self {
        Self { code, judges, scorers: Mutex::default() }
    }

    pub fn panel<'a>(&'a self, rubric: &JudgedRubric, spec: &'a Spec) -> &'a [usize] {
        self.judges.get(rubric.judge.as_deref().unwrap_or_default()).unwrap_or(&spec.panel)
    }

    /// Refuses a rubric that its judge cannot grade, or that needs something withheld.
    pub fn scorer(&self, judged: &JudgedRubric, spec: &Spec) -> Result<Arc<Scorer>> {
        if let Some(scorer) = lock(&self.scorers).get(&judged.key) {
            return Ok(scorer.clone());
        }
        let scorer = Arc::new(Scorer::new(judged.rubric.clone(), spec, self.panel(judged, spec))?);
        lock(&self.scorers).insert(judged.key, scorer.clone());
        Ok(scorer)
    }

    /// A result for each of `graders`, in their order, and one more for an empty answer that they let pass. Each judge is
    /// asked once for each of `repeats`. With no rubric among the graders, no `asker` is needed.
    pub async fn grade(
        &self,
        graders: &[Grader],
        subject: Subject<'_>,
        asker: Option<&Asker>,
        repeats: Range<u32>,
    ) -> Result<Vec<GraderResult>, Halt> {
        if let Some(cause) = &subject.case.unreadable {
            return Ok(vec![unreadable(cause)]);
        }
        let mut results = vec![None; graders.len()];
        for round in 0..=2 {
            let due: Vec<_> = (0..graders.len()).filter(|index| round_of(&graders[*index]) == round).collect();
            let grading = due.iter().map(|index| self.result(&graders[*index], subject, asker, repeats.clone()));
            for (result, index) in all(grading.collect::<Vec<_>>()).await?.into_iter().zip(due) {
                results[index] = Some(result);
            }
            if results.iter().flatten().any(GraderResult::is_final) {
                break;
            }
        }
        let or_skipped = |(result, grader): (Option<_>, &Grader)| {
            result.unwrap_or_else(|| grader.skipped("Not graded, since a check did not pass."))
        };
        let mut results: Vec<_> = results.into_iter().zip(graders).map(or_skipped).collect();
        if subject.lacks_an_answer(graders) && !results.iter().any(|result| result.status == Status::Fail) {
            results.push(empty_output().into());
        }
        Ok(results)
    }

    pub async fn result(
        &self,
        grader: &Grader,
        subject: Subject<'_>,
        asker: Option<&Asker>,
        repeats: Range<u32>,
    ) -> Result<GraderResult, Halt> {
        let name = grader.unique_name();
        let graded = match (&grader.kind, asker) {
            (GraderKind::Check(check), _) => Ok(subject.check(grader, check)),
            (GraderKind::Code { function, params, threshold }, _) => {
                let returned = self.code.grade(function, &subject.for_code(params)).await;
                returned.and_then(|returned| read_grade(&name, returned, *threshold))
            }
            (GraderKind::Judge { .. }, None) => Err(Error::invalid("no judge is open")),
            (GraderKind::Judge { rubric, .. }, Some(asker)) => match self.scorer(rubric, asker.spec()) {
                Ok(scorer) => return subject.judged(grader, &scorer, asker, repeats).await,
                Err(error) => Err(error),
            },
        };
        Ok(graded.unwrap_or_else(|error| Grade::new(name, Status::Error, error.message)).into())
    }
}

/// The cheaper kinds go first.
fn round_of(grader: &Grader) -> u8 {
    match grader.kind {
        GraderKind::Check(_) => 0,
        GraderKind::Code { .. } => 1,
        GraderKind::Judge { .. } => 2,
    }
}

impl<'a> Subject<'a> {
    pub fn recorded(case: &'a Case) -> Self {
        Self { case, at: None }
    }

    pub fn in_test(case: &'a Case, at: InTest<'a>) -> Self {
        Self { case, at: Some(at) }
    }

    /// The grade of a grader that is a check.
    pub fn checked(&self, grader: &Grader) -> Option<Grade> {
        if let GraderKind::Check(check) = &grader.kind { Some(self.check(grader, check)) } else { None }
    }

    fn check(&self, grader: &Grader, check: &Check) -> Grade {
        let (case, no_steps) = (self.case, Trace::default());
        let effort = match self.at {
            Some(at) if !grader.spans_turns => return check.grade(&grader.unique_name(), at.answer.into(), None),
            Some(at) => {
                let answers = at.earlier.iter().map(|turn| &turn.answer).chain([at.answer]);
                // The turns that report a cost may break the limit by themselves.
                let reported: f64 = answers.clone().filter_map(|answer| answer.cost_usd).sum();
                let is_over = matches!(check, Check::MaxCostUsd { max_cost_usd } if reported > *max_cost_usd);
                let effort = Effort::of(answers);
                Effort { cost_usd: effort.cost_usd.or(is_over.then_some(reported)), ..effort }
            }
            None => case.effort(),
        };
        let records_steps = self.at.is_some() || case.transcript.is_some();
        let trace = case.trace.as_deref().or(records_steps.then_some(&no_steps));
        let last_turn = Some(case.last_turn()).filter(|turn| *turn > 1);
        check.grade(&grader.unique_name(), Observed { output: &case.output, trace, effort }, last_turn)
    }

    async fn judged(
        self,
        grader: &Grader,
        scorer: &Scorer,
        asker: &Asker,
        repeats: Range<u32>,
    ) -> Result<GraderResult, Halt> {
        let in_test = self.at.map(|at| Box::new(at.test.case_for(at.turn(), grader, self.case.clone())));
        let outcome = scorer.outcome_over(in_test.as_deref().unwrap_or(self.case), asker, repeats).await?;
        let result = GraderResult::of_rubric(grader.unique_name(), scorer.rubric().scale, outcome);
        Ok(if in_test.is_some() { grader.in_test(result) } else { result })
    }

    /// Whether the output is empty, where it is graded and none of `graders` gives a sign that it should be.
    fn lacks_an_answer(&self, graders: &[Grader]) -> bool {
        let allows_it = |grader: &Grader| match &grader.kind {
            GraderKind::Check(check) => check.allows_empty_output(),
            // The user's code may be grading the calls.
            GraderKind::Code { .. } => self.at.is_some_and(|at| at.answer.trace.steps.iter().any(Step::is_tool_call)),
            GraderKind::Judge { .. } => false,
        };
        self.case.output.trim().is_empty() && !graders.is_empty() && !graders.iter().any(allows_it)
    }

    fn for_code(&self, params: &Map<String, Value>) -> GraderInput {
        let mut trace = self.at.map_or_else(|| json!(Trace::default()), |at| json!(at.answer.trace));
        let output = self.at.map_or(&self.case.output, |at| &at.answer.output);
        (trace["input"], trace["output"]) = (json!(self.case.input), json!(output));
        let case = self.at.map(|at| {
            let (test, turn) = (at.test, at.turn());
            json!({
                "id": test.id,
                "name": test.name,
                "description": test.description,
                "input": turn.user,
                "history": self.case.history,
                "context": test.context.as_ref().map(Passages::text),
                "expected": turn.expected,
                "reference_output": turn.reference.first(),
                "references": turn.reference,
                "reference_tools": test.reference_tools,
                "gold": turn.gold_texts(),
                "tags": test.tags,
                "metadata": test.metadata,
            })
        });
        GraderInput { trace, case: case.into(), params: params.clone() }
    }
}
