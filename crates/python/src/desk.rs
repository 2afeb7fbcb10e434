//! Grading single answers. A desk keeps its judges, their connections and its session from one answer to the next.

use std::{collections::BTreeSet, sync::Arc};

use assize_engine::{
    Bench, Config, Error, Kind, Options, Result, Watch,
    agent::Answer,
    core::{Key, Message, Status, check::Expected},
    judges::Judge,
    pipeline::Session,
    suite::{By, Examiner, Exchange, Grading, Mark, Test},
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio::sync::Mutex;

use crate::{
    callables::{Callable, CallableJudge, GRADING},
    files::{GivenCase, GivenConfig},
    job::{Job, Product, cancelled},
    stores::{self, Lease},
};

const MOST_DESKS: usize = 16;

/// Parts of the names of the variables that say which judge is called, where, and with what key.
const JUDGE_VARIABLES: [&str; 8] = ["ASSIZE", "API", "URL", "ENDPOINT", "HOST", "PROXY", "KEY", "TOKEN"];

/// The most recently used comes last.
static DESKS: Mutex<Vec<(Key, Arc<Desk>)>> = Mutex::const_new(Vec::new());

#[derive(Deserialize)]
pub struct Request {
    case: GivenCase,
    turn: usize,
    /// Grade by this one of the turn's gradings alone, counted from the first that `expected` does not give.
    alone: Option<usize>,
    history: Vec<Message>,
    answer: Map<String, Value>,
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

struct Desk {
    examiner: Examiner,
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
    let desks = std::mem::take(&mut *DESKS.lock().await);
    let mut closed = Ok(());
    for (_, desk) in desks {
        closed = closed.and(desk.session.close().await);
    }
    closed
}

async fn grade(Request { case, turn, alone, history, answer, config, mut judge }: Request) -> Result<Value> {
    let (mut test, answer) = (case.check()?, Answer::from_json(answer)?);
    let stage = test.turns.get_mut(turn).ok_or_else(|| Error::invalid("the case has no such turn"))?;
    if let Some(index) = alone {
        let expected: Expected = crate::parse(&json!(stage.expected).to_string())?;
        stage.gradings = stage.gradings.drain(..).skip(expected.checks().len() + index).take(1).collect();
    }
    let said = Exchange { test: &test, turn, history: &history, answer: &answer, system: None };
    let halted = || Error::unavailable("the store failed");
    let marks = if test.questions().next().is_none() {
        examiner().grade(said, None, 0..1).await.map_err(|_| halted())?
    } else {
        let scope = judge.as_mut().and_then(GivenJudge::take_scope);
        let desk = desk(&test, config.load()?, judge).await?;
        for question in test.questions() {
            desk.examiner.scorer(question, desk.session.spec()).map_err(|error| error.at(test.place()))?;
        }
        let graded = desk.examiner.grade(said, Some(&desk.session.asker().within(scope)), 0..1).await;
        // A session neither recovers from a stop nor asks again for a reply that it could not read. The next does.
        let gradings = &test.turns[turn].gradings;
        let erred = |marks: &Vec<Mark>| {
            marks.iter().zip(gradings).any(|(mark, by)| mark.status == Status::Error && by.question().is_some())
        };
        if graded.as_ref().ok().is_none_or(erred) {
            DESKS.lock().await.retain(|(_, open)| !Arc::ptr_eq(open, &desk));
            // The cause of the error is in the marks or the stop, whatever this comes to.
            let _ = desk.session.flush().await;
        }
        // A refused key is an error of this answer, like an outage, and not a fault in the caller's request.
        let cause = |_| desk.session.stopped().map_or_else(halted, |stop| Error::unavailable(stop.to_string()));
        graded.map_err(cause)?
    };
    // A grader that is called by itself gives its own grade and no other.
    let gradings = &test.turns[turn].gradings;
    let marks = if alone.is_some() { &marks[..gradings.len()] } else { &marks };
    let (verdict, because) = Mark::verdict(marks);
    let described = marks.iter().enumerate().map(|(index, mark)| describe(mark, gradings.get(index), &answer));
    Ok(json!({"verdict": verdict, "because": because, "marks": described.collect::<Vec<_>>()}))
}

fn describe(mark: &Mark, grading: Option<&Grading>, answer: &Answer) -> Value {
    let mut described = json!(mark);
    described["grades"] = json!(mark.grades);
    match grading.map(|grading| &grading.by) {
        Some(By::Check(check)) => described["finding"] = json!(check.run(&answer.output, &answer.trace).ok()),
        Some(By::Code { function, .. }) => described["function"] = json!(function),
        Some(By::Judge { question, .. }) => described["top"] = json!(question.rubric.scale.top()),
        None => {}
    }
    described
}

fn examiner() -> Examiner {
    Examiner::new(Arc::new(Callable { name: "grader".to_owned(), line: None }))
}

/// The desk for the judges of `test`, under the present config, environment and store.
async fn desk(test: &Test, config: Config, judge: Option<GivenJudge>) -> Result<Arc<Desk>> {
    let named = std::env::var("ASSIZE_STORE").ok().filter(|location| !location.is_empty());
    let location = named.unwrap_or_else(|| config.store_location());
    let judges: BTreeSet<_> = test.questions().map(|question| question.judge.as_deref()).collect();
    let variables: BTreeSet<_> = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .filter(|(name, _)| JUDGE_VARIABLES.iter().any(|part| name.contains(part)))
        .collect();
    let setting = json!([judges, judge, config, variables]).to_string();
    let key = || Key::of([setting.clone(), format!("{:?}", stores::identity(&location))]);

    let mut desks = DESKS.lock().await;
    let wanted = key();
    if let Some(at) = desks.iter().position(|(key, _)| *key == wanted) {
        let desk = desks[at].1.clone();
        desks[at..].rotate_left(1);
        return Ok(desk);
    }
    let (engine, lease) = stores::open(config, Some(location.clone())).await?;
    let given = judge.map(|judge| judge.open(&engine.config)).transpose()?;
    let mut bench = Bench::open(&engine.config, Options::default(), given.into_iter().collect())?;
    let mut examiner = examiner();
    examiner.seat([test], &mut bench)?;
    let watch = Watch::new(|event| GRADING.try_with(|line| line.note(event)).unwrap_or_default());
    let session = engine.open_session(Kind::Suite, bench, &watch).await?;
    let desk = Arc::new(Desk { examiner, session, _lease: lease });
    desks.push((key(), desk.clone()));
    if desks.len() > MOST_DESKS {
        let (_, oldest) = desks.remove(0);
        // Its store closes with it. If that has failed, the answers that are still at this desk will say so.
        let _ = oldest.session.flush().await;
    }
    Ok(desk)
}

impl GivenJudge {
    /// Leaves an empty scope in its place, so that the calls of an unnamed judge share one desk, and its pace.
    fn take_scope(&mut self) -> Option<String> {
        match self {
            Self::Callable(judge) => judge.scope.as_mut().map(std::mem::take),
            Self::Named { .. } => None,
        }
    }

    fn open(self, config: &Arc<Config>) -> Result<Judge> {
        let (name, api_key, temperature) = match self {
            Self::Callable(judge) => return Ok(judge.open(None, None)),
            Self::Named { name, api_key, temperature } => (name, api_key, temperature),
        };
        let bench = Bench::open(config, Options { judges: Vec::from_iter(name), ..Options::default() }, Vec::new())?;
        let [seat] = bench.panel() else {
            return Err(Error::invalid("a key or a temperature is for one judge, not a panel").help("name the model"));
        };
        let (name, mut settings) = (bench.judge(*seat).name(), config.judges.clone());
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
