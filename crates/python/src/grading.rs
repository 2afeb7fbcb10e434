//! Grading one case at a time, for the Python classes. Its judges, their connections and their session stay open from
//! one case to the next.

use std::{collections::BTreeSet, sync::Arc};

use assize_analysis::suite::SuitePlan;
use assize_config::Config;
use assize_core::{
    Answer, AnsweredTurn, Attempt, Ending, Error, GraderResult, Key, Options, Reading, Result, Status,
    check::Expected,
    test::{GraderKind, Test},
    verdict::combine,
};
use assize_judges::Judge;
use assize_pipeline::{Asker, Halt, JudgeSet, Session, Watch};
use assize_service::Context;
use assize_store::Kind;
use assize_tasks::evaluate::{Evaluation, SuiteAgent, suite_questions};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio::sync::Mutex;

use crate::{
    callables::{Callable, CallableJudge, GRADING},
    files::{GivenCase, GivenConfig},
    job::{Job, Product, cancelled},
    stores::{self, Lease},
};

const MOST_OPEN: usize = 16;

/// Parts of the names of the variables that say which judge is called, where, and with what key.
const JUDGE_VARIABLES: [&str; 8] = ["ASSIZE", "API", "URL", "ENDPOINT", "HOST", "PROXY", "KEY", "TOKEN"];

/// The most recently used comes last.
static OPEN: Mutex<Vec<(Key, Arc<OpenJudges>)>> = Mutex::const_new(Vec::new());

#[derive(Deserialize)]
pub struct Request {
    case: GivenCase,
    /// The answer to its only turn. With none, Python's agent is asked for each turn.
    answer: Option<Map<String, Value>>,
    /// Grade by the first of the graders that `expected` does not give, alone.
    is_alone: bool,
    config: GivenConfig,
    judge: Option<GivenJudge>,
}

/// A judge that grades in place of any that the case names.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum GivenJudge {
    Callable(CallableJudge),
    Named { name: Option<String>, api_key: Option<String>, temperature: Option<f64> },
}

struct OpenJudges {
    evaluation: Evaluation,
    session: Arc<Session>,
    _lease: Arc<Lease>,
}

pub fn start(request: Request) -> Result<Job> {
    let (job, worker) = Job::new();
    stores::runtime()?.spawn(async move {
        let line = worker.0.clone();
        let graded = line.cancel.run_until_cancelled(GRADING.scope(line.clone(), Box::pin(grade(request)))).await;
        worker.finish(graded.unwrap_or_else(|| Err(cancelled())).map(Product::Json));
    });
    Ok(job)
}

pub async fn close() -> Result<()> {
    let all = std::mem::take(&mut *OPEN.lock().await);
    let mut closed = Ok(());
    for (_, open) in all {
        closed = closed.and(open.session.close().await);
    }
    closed
}

async fn grade(Request { case, answer, is_alone, config, mut judge }: Request) -> Result<Value> {
    let mut context = Context::default().with_config(config.load()?);
    let mut test = case.check(&mut context).await?;
    let agent = SuiteAgent::of(None, answer.is_none().then(|| callable("agent") as _), &*context.config()?, 1);
    if answer.is_none() {
        test = test.for_agent();
    }
    test.turns[0].recorded = answer.map(Answer::from_json).transpose()?;
    if let ([turn], true) = (test.turns.as_mut_slice(), is_alone) {
        let expected: Expected = crate::parse(&json!(turn.expected).to_string())?;
        let graders = turn.graders.split_off(expected.checks().len().min(turn.graders.len()));
        // A rubric's own checks come before it.
        let end = graders.iter().position(|grader| grader.rubric().is_some()).unwrap_or(0) + 1;
        turn.graders = graders.into_iter().take(end).collect();
    }
    let mut attempt = if !test.needs_models() {
        let evaluation = Evaluation::of_tests_like(&test, None, callable("grader"))?;
        evaluation.attempt(&test, &agent, 0, None).await.map_err(|Halt| cancelled())?
    } else {
        let scope = judge.as_mut().and_then(GivenJudge::take_scope);
        OpenJudges::for_test(&test, &mut context, judge).await?.attempt(&test, &agent, scope).await?
    };
    // A grader that is called by itself gives its own grade and no other.
    attempt.turns.iter_mut().filter(|_| is_alone).for_each(|turn| turn.results.truncate(test.turns[0].graders.len()));
    let held = test.as_held(&attempt);
    let turns: Vec<_> = (0..attempt.turns.len())
        .map(|turn| describe_turn(&held, &attempt.turns[..turn], &attempt.turns[turn]))
        .collect();
    let why =
        test.results(&attempt).into_iter().find(|result| result.status == Status::Error && result.scale.is_none());
    let is_the_agents = test.unreadable.is_none() && attempt.ending != Some(Ending::UserFailed);
    let error = attempt.error.map(|cause| match why.filter(|_| !is_the_agents) {
        Some(result) => result.because,
        None => format!("The agent gave no answer: {cause}"),
    });
    Ok(json!({"turns": turns, "error": error}))
}

fn describe_turn(test: &Test, earlier: &[AnsweredTurn], answered: &AnsweredTurn) -> Value {
    let turn = &test.turns[earlier.len()];
    let describe = |(index, result): (usize, &GraderResult)| {
        let mut described = json!(result);
        described["grades"] = json!(result.grades);
        match turn.graders.get(index).map(|grader| &grader.kind) {
            Some(GraderKind::Check(check)) => {
                let whole = test.whole(if turn.graders[index].spans_turns { earlier } else { &[] }, &answered.answer);
                described["finding"] = json!(check.run((&whole).into()).ok().flatten());
            }
            Some(GraderKind::Code { function, .. }) => described["function"] = json!(function),
            Some(GraderKind::Judge { rubric: judged, .. }) => described["top"] = json!(judged.rubric.scale.top()),
            None => {}
        }
        described
    };
    let results: Vec<_> = answered.results.iter().enumerate().map(describe).collect();
    json!({"input": answered.input, "verdict": combine(answered.results.clone()).verdict, "results": results})
}

fn callable(name: &str) -> Arc<Callable> {
    Arc::new(Callable { name: name.to_owned(), line: None })
}

impl OpenJudges {
    /// The judges of `test`, under the present config, environment and store.
    async fn for_test(test: &Test, context: &mut Context, judge: Option<GivenJudge>) -> Result<Arc<Self>> {
        let (config, location) = (context.config()?, context.store_location()?);
        let named: BTreeSet<_> = test.rubrics().map(|rubric| rubric.judge.as_deref()).collect();
        let variables: BTreeSet<_> = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .filter(|(name, _)| JUDGE_VARIABLES.iter().any(|part| name.contains(part)))
            .collect();
        let player = test.user.as_ref().map(|user| &user.model);
        let setting = json!([named, player, judge, config, variables]).to_string();
        let key = || Key::of([setting.clone(), format!("{:?}", stores::identity(&location))]);

        let (mut all, wanted) = (OPEN.lock().await, key());
        if let Some(at) = all.iter().position(|(key, _)| *key == wanted) {
            let open = all[at].1.clone();
            all[at..].rotate_left(1);
            return Ok(open);
        }
        let open = Arc::new(Self::open(test, &config, location.clone(), judge).await?);
        all.push((key(), open.clone()));
        if all.len() > MOST_OPEN {
            // Its store closes with it. If that has failed, the cases that are still with these judges will say so.
            let _ = all.remove(0).1.session.flush().await;
        }
        Ok(open)
    }

    async fn open(test: &Test, config: &Config, location: String, judge: Option<GivenJudge>) -> Result<Self> {
        let given = judge.map(|judge| judge.open(config)).transpose()?;
        let mut judges = JudgeSet::open(config, Options::default(), Vec::from_iter(given))?;
        let evaluation = Evaluation::of_tests_like(test, Some(&mut judges), callable("grader"))?;
        let spec =
            judges.spec(suite_questions(std::slice::from_ref(test), &SuitePlan::default()), Reading::default())?;
        let (lease, watch) = (
            stores::open(location).await?,
            Watch::new(|event| GRADING.try_with(|line| line.note(event)).unwrap_or_default()),
        );
        let session = Session::open_unlisted(&lease.store, Kind::Suite, spec, judges, None, &watch).await?;
        Ok(Self { evaluation, session, _lease: lease })
    }

    async fn attempt(self: Arc<Self>, test: &Test, agent: &SuiteAgent, scope: Option<String>) -> Result<Attempt> {
        self.evaluation.check(test, &self.session.run().spec)?;
        let attempt = self.evaluation.attempt(test, agent, 0, Some(&Asker::new(&self.session).within(scope))).await;
        // A session neither recovers from a stop nor asks again for a reply that it could not read. The next does.
        let erred = |attempt: &Attempt| {
            attempt
                .turns
                .iter()
                .flat_map(|turn| &turn.results)
                .any(|result| result.status == Status::Error && result.scale.is_some())
        };
        if attempt.as_ref().ok().is_none_or(erred) {
            OPEN.lock().await.retain(|(_, open)| !Arc::ptr_eq(open, &self));
            // The cause of the error is in the results or the stop, whatever this comes to.
            let _ = self.session.flush().await;
        }
        // A refused key is an error of this case, like an outage, and not a fault in the caller's request.
        attempt.map_err(|Halt| Error::unavailable(self.session.halted().to_string()))
    }
}

impl GivenJudge {
    /// Leaves an empty scope in its place, so that the calls of an unnamed judge share one session, and its pace.
    fn take_scope(&mut self) -> Option<String> {
        match self {
            Self::Callable(judge) => judge.scope.as_mut().map(std::mem::take),
            Self::Named { .. } => None,
        }
    }

    fn open(self, config: &Config) -> Result<Judge> {
        let (name, api_key, temperature) = match self {
            Self::Callable(judge) => return Ok(judge.open(None, None)),
            Self::Named { name, api_key, temperature } => (name, api_key, temperature),
        };
        let judges =
            JudgeSet::open(config, Options { judges: Vec::from_iter(name), ..Options::default() }, Vec::new())?;
        let [index] = judges.panel[..] else {
            return Err(Error::invalid("a key or a temperature is for one judge, not a panel").help("name the model"));
        };
        let (name, mut settings) = (judges.get(index).name(), config.judges.clone());
        if temperature.is_some() {
            settings.0.entry(name.to_owned()).or_default().temperature = temperature;
        }
        let judge = Judge::open(name, &settings, None)?;
        Ok(match api_key {
            Some(key) => judge.with_api_key(key),
            None => judge,
        })
    }
}
