//! The one evaluation, behind `assize judge`, `assize run` and the Python classes.
//!
//! A case is graded by its own test's graders, or else by its run's rubric. Its answer is on record, or comes from an
//! agent. Either way the graders run through [`Grading`], and [`conclude`] gives the verdict.

mod agent;
mod ask_again;
mod conversation;
mod grading;
mod model;
mod plan_file;
mod plan_suite;
mod rejudge;
mod simulation;

pub use agent::SuiteAgent;
use assize_core::test::{Function, Grader, JudgedRubric, Test, TestTurn};
pub use plan_file::{plan_file, rubric_questions};
pub use plan_suite::{Answers, Suite, plan_suite, suite_questions, validate};
pub use rejudge::Earlier;

use std::sync::Arc;

use assize_agents::CodeGraders;
use assize_analysis::suite::SuitePlan;
use assize_core::{Case, Effort, Error, Key, Outcome, Result, verdict::conclude};
use assize_judges::Judge;
use assize_pipeline::{Asker, Halt, JudgeSet, Task, all};
use assize_store::{Run, Spec, Store};
use futures::{
    TryStreamExt,
    future::{join_all, ready, try_join_all},
};
use grading::{Grading, NamedJudges, Subject};
use serde_json::json;
use simulation::Players;
use tokio::sync::Semaphore;

/// The most bytes of tests' answers that are being graded at once.
const ANSWER_BYTES: usize = 8 << 20;

pub struct Evaluation {
    /// For a case that has no test.
    graders: Vec<Grader>,
    agents: Vec<SuiteAgent>,
    grading: Grading,
    players: Players,
    /// What must be ready before an agent is asked: the custom graders, and the judges that need a key.
    functions: Vec<Function>,
    hosted_judges: Vec<Judge>,
    answer_bytes: Semaphore,
}

impl Evaluation {
    /// The evaluation of a run, with no agent. That is all that a run of a file needs, or rebuilding prompts does.
    pub fn of(spec: &Spec, code: Arc<dyn CodeGraders>) -> Result<Self> {
        let SuitePlan { judges, players, .. } = spec.task::<Option<SuitePlan>>()?.unwrap_or_default();
        let graders = spec.rubric.clone().map(|rubric| {
            let name = if let [only] = rubric.criteria.as_slice() { only.name.clone() } else { rubric.name.clone() };
            Grader::of_rubric(name, Arc::new(JudgedRubric::new(rubric, None, String::new(), Vec::new())), None)
        });
        Ok(Self { graders: graders.unwrap_or_default(), players, ..Self::with(Grading::new(code, judges)) })
    }

    /// An evaluation of tests that are given one by one, with no run. It adds the judges that `test` names.
    pub fn of_tests_like(test: &Test, judges: Option<&mut JudgeSet>, code: Arc<dyn CodeGraders>) -> Result<Self> {
        let Some(judges) = judges else { return Ok(Self::with(Grading::new(code, NamedJudges::new()))) };
        let players = simulation::add_players([test], judges)?;
        Ok(Self { players, ..Self::with(Grading::new(code, grading::add_judges([test], judges)?)) })
    }

    fn with(grading: Grading) -> Self {
        let (graders, agents, players, functions, hosted_judges) = Default::default();
        Self { graders, agents, grading, players, functions, hosted_judges, answer_bytes: Semaphore::new(ANSWER_BYTES) }
    }

    /// Refuses a test with a rubric that its judge cannot grade, or that needs something withheld.
    pub fn check(&self, test: &Test, spec: &Spec) -> Result<()> {
        test.rubrics()
            .try_for_each(|rubric| self.grading.scorer(rubric, spec).map(drop))
            .map_err(|error| error.at(test.place()))
    }

    /// The same for the run's rubric, which must also name only variables that the input has.
    pub fn check_rubric(&self, spec: &Spec) -> Result<()> {
        self.graders
            .iter()
            .filter_map(Grader::rubric)
            .try_for_each(|rubric| self.grading.scorer(rubric, spec)?.check_variables(spec).map(drop))
    }

    /// Lets the agents and the custom graders finish. Without this, they are ended when the evaluation is dropped.
    pub async fn close(&self) {
        let agents = self.agents.iter().filter_map(SuiteAgent::process).map(|agent| agent.close());
        join_all(agents.chain([self.grading.code.close()]).collect::<Vec<_>>()).await;
    }

    /// The id of each case of a suite's run, with its [fingerprint](Self::fingerprint).
    pub async fn fingerprints(&self, store: &Store, run: &Run) -> Result<Vec<(String, Key)>> {
        let of_case =
            |(_, case): (u64, Case)| ready(Ok(case.test.map(|test| (case.id, self.fingerprint(&test, &run.spec)))));
        store.cases(run).try_filter_map(of_case).try_collect().await
    }

    /// A hash of all that decides the test's verdict, given the answers.
    fn fingerprint(&self, test: &Test, spec: &Spec) -> Key {
        let judges = test.rubrics().flat_map(|rubric| self.grading.panel(rubric, spec).iter().chain(&spec.escalate));
        let judges: Vec<_> = judges.map(|index| (spec.judges[*index].likeness(), spec.judges[*index].style)).collect();
        let turns: Vec<_> = test.turns.iter().map(TestTurn::graders_json).collect();
        let checklist = (!test.checklist.is_empty()).then(|| json!(test.checklist).to_string());
        Key::of([json!([turns, judges]).to_string()].into_iter().chain(checklist))
    }

    /// The agent that is to answer `case`.
    fn agent_of(&self, case: &Case) -> Option<&SuiteAgent> {
        self.agents.iter().find(|agent| self.agents.len() == 1 || agent.name == case.system)
    }

    /// A case whose answer is its `output`. Its judges are repeated, since its answer cannot be.
    async fn judge_recorded(&self, case: Case, asker: &Asker) -> Result<Outcome, Halt> {
        let subject = Subject::recorded(&case);
        let results = self.grading.grade(&self.graders, subject, Some(asker), 0..asker.spec().options.repeats).await?;
        let (warnings, effort, Case { id, system, group, .. }) = (asker.screen(&case), case.effort(), case);
        Ok(Outcome { id, warnings, system, group, effort, ..conclude(vec![results], "", None) })
    }

    /// A test, with one attempt for each repeat.
    async fn judge_test(&self, case: Case, test: &Test, agent: &SuiteAgent, asker: &Asker) -> Result<Outcome, Halt> {
        let spec = asker.spec();
        let attempts = (0..spec.options.repeats).map(|repeat| self.attempt(test, agent, repeat, Some(asker)));
        let attempts = all(attempts.collect::<Vec<_>>()).await?;
        let results = attempts.iter().map(|attempt| test.results(attempt)).collect();
        let outcome = Outcome { attempts, ..conclude(results, &spec.panel_names().join(", "), test.critical) };
        let Case { id, system, group, .. } = case;
        let typical = test.last_turn(&outcome.attempts[outcome.typical_attempt()]);
        let answered = Case { id: id.clone(), system: system.clone(), group: group.clone(), ..typical };
        let warnings = asker.screen(&answered);
        asker.answered(answered);
        Ok(Outcome {
            id,
            warnings,
            system,
            group,
            effort: Effort::mean(&outcome.attempts),
            tags: test.tags.clone(),
            graders: Some(self.fingerprint(test, spec)),
            critical: test.critical,
            suite: Some(test.suite.clone()),
            asked: test.needs_models().then(|| Box::new((test.only_rubrics(), agent.system().map(str::to_owned)))),
            ..outcome
        })
    }
}

impl Task for Evaluation {
    type Outcome = Outcome;

    async fn judge(&self, mut case: Case, asker: &Asker) -> Result<Outcome, Halt> {
        match (case.test.take(), self.agent_of(&case)) {
            (None, _) if !self.graders.is_empty() => self.judge_recorded(case, asker).await,
            (Some(test), Some(agent)) if asker.is_live() => Box::pin(self.judge_test(case, &test, agent, asker)).await,
            (Some(test), Some(agent)) => Err(Box::pin(self.forecast(&case.id, &test, agent, asker)).await),
            _ => Err(asker
                .stop(Error::invalid("the run did not store what grades its cases").help("use `assize run` again"))),
        }
    }

    async fn replay(&self, case: Case, outcome: &Outcome, asker: &Asker) {
        let Some((test, system)) = outcome.asked.as_deref() else {
            return drop(self.judge_recorded(case, asker).await);
        };
        for (repeat, attempt) in (0..).zip(&outcome.attempts) {
            self.rehearse(test, attempt, system.as_deref(), repeat, asker).await;
        }
    }

    /// Starts the agents and loads the custom graders, and asks neither anything.
    async fn start(&self) -> Result<()> {
        for judge in &self.hosted_judges {
            judge.prepare(&|_| {}).await?;
        }
        try_join_all(self.agents.iter().map(SuiteAgent::start).collect::<Vec<_>>()).await?;
        self.grading.code.start(self.functions.iter().collect()).await
    }

    fn window(&self) -> usize {
        self.agents.iter().map(|agent| agent.workers).sum()
    }
}
