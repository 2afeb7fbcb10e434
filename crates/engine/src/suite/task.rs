//! The task of `assize run`: hold each test's conversation with each agent, and grade it turn by turn.

use std::{collections::HashMap, sync::Arc};

use assize_core::{Case, Grade, Key, Message, Outcome, Status, Verdict, Vote, verdict::fold};
use futures::future::{join_all, try_join_all};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::Semaphore;

use super::{
    Answered, Attempt, CodeGraders, Entrant, Examiner, Exchange, Function, Mark, Played, PythonGraders, Scope,
    SuiteSummary, Test, examiner::Seating, themes,
};
use crate::{
    Bench, Config, Error, Result, Run, Spec, Store,
    agent::{Answer, Turn},
    gate::Gates,
    pipeline::{Asker, Halt, Task, all},
};

/// The name of the grade that an agent's crash or time-out leaves.
pub(super) const EXECUTION: &str = "execution";

/// What a run stores of its task.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Stored {
    pub agents: Vec<Option<String>>,
    pub seating: Seating,
    pub scope: Scope,
    /// What gates the run where no baseline does.
    pub gates: Gates,
}

/// Tests and the agents that take them. Clones share the agents.
#[derive(Clone)]
pub struct Suite(pub(super) Arc<Parts>);

pub(super) struct Parts {
    pub tests: Vec<Test>,
    /// Each with a permit for every conversation that it may hold at once.
    pub entrants: Vec<(Entrant, Semaphore)>,
    /// The test and the entrant of each case, by the case's id.
    pub cases: HashMap<String, (usize, usize)>,
    pub examiner: Examiner,
    pub code: Arc<dyn CodeGraders>,
    pub window: usize,
    /// Unset in a stored run, which asks nothing new.
    pub bench: Option<Bench>,
    /// The seat of the judge that is to name the themes of the failures.
    pub themes: Option<usize>,
}

impl Suite {
    /// The task of a stored run. It can rebuild prompts and sum up, but has no agent to carry the run on with.
    pub fn of(run: &Run) -> Result<Self> {
        let code = Arc::new(PythonGraders::new(&Config::default()));
        let mut examiner = Examiner::new(code.clone());
        examiner.seating = run.spec.task::<Stored>()?.seating;
        let (tests, entrants, cases) = Default::default();
        Ok(Self(Arc::new(Parts { tests, entrants, cases, examiner, code, window: 1, bench: None, themes: None })))
    }

    /// Starts the agents and the custom graders, so that a failed import or a missing key shows before anything is spent.
    pub(super) async fn start(&self) -> Result<()> {
        let Parts { tests, entrants, code, bench, examiner, .. } = &*self.0;
        if let Some(bench) = bench.as_ref().filter(|_| entrants.iter().any(|(entrant, _)| !entrant.is_on_record())) {
            let judges = examiner.seating.values().flatten().map(|seat| bench.judge(*seat));
            for judge in judges.filter(|judge| judge.kind() != assize_judges::Kind::Embedded) {
                judge.prepare(&|_| {}).await?;
            }
        }
        let entrants: Vec<_> = entrants.iter().map(|(entrant, _)| entrant).collect();
        start(tests, &entrants, code.as_ref()).await
    }

    /// Lets the agents finish. Without this, they are ended when the last clone is dropped.
    pub async fn close(&self) {
        let entrants: Vec<_> = self.0.entrants.iter().map(|(entrant, _)| entrant).collect();
        close(&entrants, self.0.code.as_ref()).await;
    }

    /// The id of each case in order, with a hash of all that will grade it.
    pub fn graders(&self, spec: &Spec) -> Vec<(String, Key)> {
        let mut cases: Vec<_> = self.0.cases.iter().collect();
        cases.sort_by_key(|(_, place)| **place);
        cases.into_iter().map(|(id, (test, _))| (id.clone(), self.fingerprint(&self.0.tests[*test], spec))).collect()
    }

    /// The verdict of one more conversation about the case with this id. Judges are asked afresh under `repeat`.
    pub(super) async fn try_case(&self, id: &str, repeat: u32, asker: &Asker) -> Result<Verdict, Halt> {
        let &(test, entrant) = self.0.cases.get(id).ok_or(Halt)?;
        let test = &self.0.tests[test];
        Ok(vote(test, &self.converse(test, entrant, repeat, asker).await?, repeat).verdict)
    }

    /// Whether an agent answers the case, so that asking again could give another answer.
    pub(super) fn can_ask_again(&self, id: &str) -> bool {
        self.0.cases.get(id).is_some_and(|(_, entrant)| !self.0.entrants[*entrant].0.is_on_record())
    }

    async fn converse(&self, test: &Test, entrant: usize, repeat: u32, asker: &Asker) -> Result<Attempt, Halt> {
        let (entrant, workers) = &self.0.entrants[entrant];
        let mut permit = workers.acquire().await.ok();
        let mut turn = Turn { session: format!("{:032x}", rand::random::<u128>()), ..test.opening() };
        let mut attempt = Attempt::default();
        for (number, stage) in test.turns.iter().enumerate() {
            turn.input.clone_from(&stage.user);
            let answer = match entrant.on_record(test, number, repeat) {
                Some(answer) => answer,
                None => entrant.ask(test, &turn, asker).await?,
            };
            let answer = match answer {
                Ok(answer) => answer,
                Err(cause) => return Ok(Attempt { error: Some(cause), ..attempt }),
            };
            if number + 1 == test.turns.len() || entrant.is_on_record() {
                drop(permit.take());
            }
            let said =
                Exchange { test, turn: number, history: &turn.history, answer: &answer, system: entrant.system() };
            let marks = self.0.examiner.grade(said, Some(asker), repeat..repeat + 1).await?;
            let ended = marks.iter().any(Mark::ends_it);
            extend(&mut turn.history, &stage.user, &answer);
            attempt.turns.push(Answered { input: stage.user.clone(), answer, marks });
            if ended {
                break;
            }
        }
        Ok(attempt)
    }

    /// Asks the judges about `answers` as a conversation would, with no side effect.
    async fn rehearse(&self, test: &Test, answers: Vec<Answer>, system: Option<&str>, repeat: u32, asker: &Asker) {
        let mut history = test.history.clone();
        for (turn, (stage, answer)) in test.turns.iter().zip(&answers).enumerate() {
            let said = Exchange { test, turn, history: &history, answer, system };
            if !said.passes_checks() {
                return;
            }
            // A question with no stored reply halts, and the later turns' questions count all the same.
            let _ = self.0.examiner.rehearse(said, asker, repeat..repeat + 1).await;
            extend(&mut history, &stage.user, answer);
        }
    }

    /// A dry run. An answer that is not known yet is taken to pass its checks.
    async fn forecast(&self, id: &str, test: &Test, entrant: &Entrant, asker: &Asker) {
        let unchecked = test.only_questions();
        for repeat in 0..asker.spec().options.repeats {
            entrant.forecast(test, repeat, asker).await;
            let stand_in =
                |turn| Answer { output: format!("(answer {} of the agent to {id})", turn + 1), ..Answer::default() };
            let turns = 0..test.turns.len();
            let (test, answers) = match entrant.is_on_record() {
                true => (test, turns.map_while(|turn| entrant.on_record(test, turn, repeat)?.ok()).collect()),
                false => (&unchecked, turns.map(stand_in).collect()),
            };
            self.rehearse(test, answers, entrant.system(), repeat, asker).await;
        }
    }

    /// A hash of all that decides the test's verdict, given the answers.
    fn fingerprint(&self, test: &Test, spec: &Spec) -> Key {
        let seats =
            test.questions().flat_map(|question| self.0.examiner.seats(question, spec).iter().chain(&spec.escalate));
        let judges: Vec<_> = seats.map(|seat| (spec.judges[*seat].likeness(), spec.judges[*seat].style)).collect();
        let turns: Vec<_> = test.turns.iter().map(super::Stage::grading_json).collect();
        Key::of([json!([turns, judges]).to_string()])
    }
}

/// Starts the agents and loads the custom graders, and asks neither anything.
pub(super) async fn start(tests: &[Test], entrants: &[&Entrant], code: &dyn CodeGraders) -> Result<()> {
    let mut starts = Vec::new();
    for entrant in entrants {
        let name = entrant.name.as_ref().map(|name| format!(" `{name}`")).unwrap_or_default();
        let failed = move |error: Error| Error::invalid(format!("cannot load the agent{name}: {}", error.message));
        starts.extend(entrant.agent().map(|agent| async move { agent.start().await.map_err(failed) }));
    }
    try_join_all(starts).await?;
    let functions: indexmap::IndexSet<&Function> = tests.iter().flat_map(Test::functions).collect();
    code.start(functions.into_iter().collect()).await
}

pub(super) async fn close(entrants: &[&Entrant], code: &dyn CodeGraders) {
    let mut closing = vec![code.close()];
    closing.extend(entrants.iter().filter_map(|entrant| Some(entrant.agent()?.close())));
    join_all(closing).await;
}

fn extend(history: &mut Vec<Message>, user: &str, answer: &Answer) {
    let message = |role: &str, content: &str| Message { role: role.to_owned(), content: content.to_owned() };
    history.extend([message("user", user), message("assistant", &answer.output)]);
}

/// The verdict of one conversation, with a grade for everything that the test asks, reached or not.
fn vote(test: &Test, attempt: &Attempt, repeat: u32) -> Vote {
    let mut turns: Vec<Vec<Mark>> = attempt.turns.iter().map(|turn| turn.marks.clone()).collect();
    let answered = turns.len();
    let unreached = if attempt.error.is_some() { "The agent gave no answer." } else { "An earlier turn did not pass." };
    for stage in &test.turns[answered..] {
        turns.push(stage.gradings.iter().map(|grading| grading.skipped(unreached)).collect());
    }
    let judged = test.gradings().zip(turns.iter().flatten());
    let scores: Vec<_> =
        judged.filter_map(|(grading, mark)| Some((grading.question()?.rubric.scale, mark.score))).collect();
    if let Some(cause) = &attempt.error {
        let because = format!("The agent failed: {cause}");
        let grade = Grade::new(EXECUTION, Status::Error, &because);
        turns[answered].insert(0, Mark { because, ..grade.into() });
    }
    if test.turns.len() > 1 {
        for (number, mark) in
            (1..).zip(&mut turns).flat_map(|(number, marks)| marks.iter_mut().map(move |mark| (number, mark)))
        {
            if mark.status != Status::Pass {
                mark.because = format!("Turn {number}: {}", mark.because);
            }
            mark.grades.iter_mut().for_each(|grade| drop(grade.extra.insert("turn".to_owned(), format!("{number}"))));
        }
    }
    let (verdict, because) = Mark::verdict(turns.iter().flatten());
    // Scores on different scales have no mean.
    let one_scale = !scores.is_empty() && scores.iter().all(|(scale, _)| *scale == scores[0].0);
    let total: Option<f64> = scores.iter().map(|(_, score)| *score).sum();
    let score = total.filter(|_| one_scale && verdict != Verdict::Error).map(|total| total / scores.len() as f64);
    let grades: Vec<_> = turns.into_iter().flatten().flat_map(|mark| mark.grades).collect();
    Vote { judge: String::new(), repeat, verdict, score, because, grades }
}

/// Most repeats decide a case, but one is enough to fail it if it did what is forbidden, or the case is critical.
fn fail_on_any_grave_repeat(outcome: &mut Outcome, critical: Option<bool>) {
    let is_grave = |vote: &&Vote| {
        let did_forbidden = vote.grades.iter().any(|grade| !grade.forbidden.is_empty());
        vote.verdict == Verdict::Fail && critical.unwrap_or(did_forbidden)
    };
    if let Some(vote) = outcome.votes.iter().find(is_grave).filter(|_| outcome.verdict != Verdict::Fail) {
        outcome.because = format!("In repeat {} of {}: {}", vote.repeat + 1, outcome.votes.len(), vote.because);
        (outcome.verdict, outcome.score, outcome.grades) = (Verdict::Fail, vote.score, vote.grades.clone());
    }
}

/// The conversation as reports show it: its last turn, with the rest as history.
fn last_turn(test: &Test, attempt: &Attempt) -> Case {
    let last = attempt.turns.len() - usize::from(attempt.error.is_none());
    let mut history = test.history.clone();
    attempt.turns[..last].iter().for_each(|turn| extend(&mut history, &turn.input, &turn.answer));
    let silence = Answer::default();
    let answer = attempt.turns.get(last).map_or(&silence, |turn| &turn.answer);
    let case = Exchange { test, turn: last, history: &history, answer, system: None }.case();
    let reference = if case.reference.is_empty() { test.turns[last].gold_texts() } else { case.reference };
    Case { reference, ..case }
}

impl Task for Suite {
    type Outcome = Played;
    type Summary = SuiteSummary;

    async fn judge(&self, case: Case, asker: &Asker) -> Result<Played, Halt> {
        let Some(&(test, seat)) = self.0.cases.get(&case.id) else {
            return Err(asker.stop(Error::invalid("a suite's run cannot be carried on").help("use `assize run` again")));
        };
        let (test, entrant) = (&self.0.tests[test], &self.0.entrants[seat].0);
        if !asker.is_live() {
            self.forecast(&case.id, test, entrant, asker).await;
            return Err(Halt);
        }
        let repeats = 0..asker.spec().options.repeats;
        let attempts = all(repeats.map(|repeat| self.converse(test, seat, repeat, asker)).collect::<Vec<_>>()).await?;
        let judge = asker.spec().panel_names().join(", ");
        let vote = |(repeat, attempt)| Vote { judge: judge.clone(), ..vote(test, attempt, repeat) };
        let mut outcome = fold(case.id.clone(), (0..).zip(&attempts).map(vote).collect());
        fail_on_any_grave_repeat(&mut outcome, test.critical);
        let typical = outcome.votes.iter().position(|vote| vote.verdict == outcome.verdict).unwrap_or(0);
        let mut panels = attempts
            .iter()
            .flat_map(|attempt| &attempt.turns)
            .flat_map(|turn| &turn.marks)
            .filter(|mark| !mark.votes.is_empty());
        if let ([_], Some(panel), None) = (attempts.as_slice(), panels.next(), panels.next())
            && panel.status == outcome.verdict.into()
        {
            outcome.votes.clone_from(&panel.votes);
        }
        let Case { id, system, group, .. } = case;
        let answered = Case { id, system: system.clone(), group: group.clone(), ..last_turn(test, &attempts[typical]) };
        let (warnings, graders) = (asker.screen(&answered), Some(self.fingerprint(test, asker.spec())));
        asker.answered(answered);
        Ok(Played {
            outcome: Outcome {
                warnings,
                system,
                group,
                tags: test.tags.clone(),
                graders,
                critical: test.critical,
                ..outcome
            },
            suite: test.suite.clone(),
            attempts,
            asked: test.questions().next().map(|_| (test.only_questions(), entrant.system().map(str::to_owned))),
        })
    }

    async fn summarize(&self, store: &Store, run: &Run) -> Result<SuiteSummary> {
        let mut whole = SuiteSummary::compute(store, run).await?;
        if let Some((bench, seat)) = self.0.bench.clone().zip(self.0.themes).filter(|_| whole.summary.failed > 0) {
            match themes::name(store, run, bench, seat, whole.summary.failed).await? {
                Ok(themes) => whole.findings.themes = themes,
                Err(cause) => whole.summary.notes.push(format!("The judge named no themes: {cause}")),
            }
            whole.summary.totals = store.with_totals(run.clone()).await?.totals;
        }
        Ok(whole)
    }

    async fn replay(&self, _: Case, played: &Played, asker: &Asker) {
        let Some((test, system)) = &played.asked else { return };
        for (repeat, attempt) in (0..).zip(&played.attempts) {
            let answers = attempt.turns.iter().map(|turn| turn.answer.clone()).collect();
            self.rehearse(test, answers, system.as_deref(), repeat, asker).await;
        }
    }

    fn window(&self) -> Option<usize> {
        Some(self.0.window)
    }
}
