//! Checks a project's tests, agents and judges into a plan.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use assize_core::{Case, Key, grader::needs_chat_judge};
use assize_input::Source;
use serde_json::json;
use tokio::sync::Semaphore;

use super::{
    CodeGraders, Entrant, Examiner, Graders, PythonGraders, Question, Scope, Selection, Suite, Test, discover,
    entrant::Voice,
    rejudge::Earlier,
    task::{self, Parts, Stored},
};
use crate::{Bench, Config, Engine, Error, Kind, Plan, Result, Spec, gate::Gates};

const DEFAULT_WORKERS: usize = 16;
const MOST_WORKERS: usize = 10_000;

/// What to run.
#[derive(Default)]
pub struct SuiteRequest {
    pub tests: Vec<Test>,
    /// How `tests` were selected, and which of the config's `agents` to test.
    pub scope: Scope,
    /// An agent to test in place of the config's.
    pub agent: Option<Entrant>,
    /// Judge the answers of this run or JSON report again, and ask no agent.
    pub rejudge: Option<String>,
    /// In place of `execution.workers`.
    pub workers: Option<usize>,
    /// What would gate the run with no baseline. A baseline applies them to the cases that it lacks.
    pub gates: Gates,
    /// Have a judge name the common themes of the failures.
    pub themes: bool,
    /// What runs `custom` graders. The default is the project's Python.
    pub code: Option<Arc<dyn CodeGraders>>,
}

/// The selected tests of a project, checked.
pub fn load(config: &Config, selection: &Selection) -> Result<Vec<Test>> {
    let mut graders = Graders::default();
    discover(config, selection)?.into_iter().map(|found| Test::check(found, &mut graders)).collect()
}

impl Engine {
    /// Plans to run each test against each agent. [Start](Plan::started) the plan before executing it.
    pub async fn plan_suite(&self, request: SuiteRequest, mut bench: Bench) -> Result<Plan<Suite>> {
        let SuiteRequest { tests, scope, agent, rejudge, workers, gates, themes, code } = request;
        let mut notes = Vec::new();
        let mut earlier = match &rejudge {
            Some(name) => Some(Earlier::load(&self.store, name, &tests).await?),
            None => None,
        };
        let entrants = match (&mut earlier, agent) {
            (Some(earlier), _) => {
                bench.options.repeats = earlier.spec.options.repeats;
                stored_entrants(earlier, &scope.agents, &self.config, &tests, &mut notes)?
            }
            (None, Some(agent)) => vec![agent],
            (None, None) => configured_entrants(&self.config, &scope.agents, &mut bench)?,
        };
        check_entrants(&tests, &entrants)?;
        check_options(&bench, &entrants)?;
        let code = code.unwrap_or_else(|| Arc::new(PythonGraders::new(&self.config)));
        let mut examiner = Examiner::new(code.clone());
        examiner.seat(&tests, &mut bench)?;
        let judges: Vec<_> =
            examiner.seating.values().flatten().copied().collect::<BTreeSet<_>>().into_iter().collect();
        let themes = themes.then(|| chat_seat(&bench, &judges)).transpose()?;

        let workers = [workers, Some(self.config.execution.workers), bench.options().concurrency];
        let workers =
            workers.into_iter().flatten().find(|count| *count > 0).unwrap_or(DEFAULT_WORKERS).min(MOST_WORKERS);
        let window =
            workers * entrants.len() + judges.iter().map(|seat| bench.judge(*seat).window()).max().unwrap_or(0);
        let (cases, places) = cases(&tests, &entrants);
        let source = Source::Cases { name: name_of(&tests), cases: Box::new(cases.into_iter().map(Ok)) };
        let mut draft = self.draft(Kind::Suite, source, assize_input::Options::default(), bench.clone()).await?;

        let spec = &mut draft.run.spec;
        if !judges.is_empty() {
            spec.panel = judges;
        }
        spec.input.columns.retain(|(field, _)| field == "label");
        spec.input.former_columns = columns_read(&tests);
        spec.withhold_fields();
        spec.history.agent =
            entrants.iter().map(|entrant| entrant.hash).reduce(|a, b| Some(Key::of([a?.0, b?.0]))).flatten();
        if let Some(earlier) = earlier {
            spec.history = earlier.spec.history;
        }
        let agents = entrants.iter().map(|entrant| entrant.name.clone()).collect();
        spec.task = json!(Stored { agents, seating: examiner.seating.clone(), scope, gates });
        spec.questions = questions(&tests);
        notes.extend(own_family(&entrants, &bench, &examiner));
        let checked = entrants.iter().try_for_each(|entrant| {
            entrant.check_withheld(&tests, &spec.options.withhold).map(|note| notes.extend(note))
        });
        spec.notes = notes;
        let checked = checked.and_then(|()| check_questions(&tests, &examiner, spec));
        let entrants = entrants.into_iter().map(|entrant| (entrant, Semaphore::new(workers))).collect();
        let parts = Parts { tests, entrants, cases: places, examiner, code, window, bench: Some(bench), themes };
        draft.finish(checked.map(|()| Suite(Arc::new(parts)))).await
    }
}

impl Plan<Suite> {
    /// Starts the agents and the custom graders. If one cannot start, the run is removed.
    pub async fn started(self) -> Result<Self> {
        match self.task().start().await {
            Ok(()) => Ok(self),
            Err(error) => self.discard().await.and(Err(error)),
        }
    }
}

/// Checks what planning would, and that the agents and custom graders load, with no store and no case asked.
/// Gives what a run would still have to be told.
pub async fn validate(request: &SuiteRequest, mut bench: Bench) -> Result<Vec<String>> {
    let (config, tests) = (bench.config.clone(), &request.tests);
    let entrants = configured_entrants(&config, &request.scope.agents, &mut bench)?;
    let code = Arc::new(PythonGraders::new(&config));
    let mut examiner = Examiner::new(code.clone());
    examiner.seat(tests, &mut bench)?;
    let no_agent = config.agent.is_none() && config.agents.is_empty();
    let no_judge = bench.options().judges.is_empty() && config.judge.as_slice().is_empty();
    let by_default = bench.panel().iter().all(|seat| bench.judge(*seat).kind() == assize_judges::Kind::Embedded);
    let mut spec = Engine::spec(&config, &bench)?;
    spec.input.former_columns = columns_read(tests);
    spec.input.headers =
        tests.iter().flat_map(|test| test.metadata.keys()).collect::<BTreeSet<_>>().into_iter().cloned().collect();
    spec.withhold_fields();
    let mut notes = Vec::new();
    for (checked, open) in [
        (check_entrants(tests, &entrants), no_agent),
        (check_questions(tests, &examiner, &spec), no_judge && by_default),
    ] {
        match checked {
            Err(error) if open => notes.push(format!("Before it can run: {error}")),
            checked => checked?,
        }
    }
    let entrants: Vec<_> = entrants.iter().collect();
    let started = task::start(tests, &entrants, &*code).await;
    task::close(&entrants, &*code).await;
    started.map(|()| notes)
}

/// Tests that `earlier` has no answer to stay in the run, and end in error.
fn stored_entrants(
    earlier: &mut Earlier,
    wanted: &[String],
    config: &Config,
    tests: &[Test],
    notes: &mut Vec<String>,
) -> Result<Vec<Entrant>> {
    let (run, mut agents) = (&earlier.run, std::mem::take(&mut earlier.agents));
    check_names(wanted, agents.iter().flat_map(|(name, _)| name))?;
    agents.retain(|(name, _)| wanted.is_empty() || name.as_ref().is_some_and(|name| wanted.contains(name)));
    let answered = tests.iter().filter(|test| agents.iter().any(|(_, answers)| answers.contains_key(&test.id))).count();
    if answered == 0 {
        return Err(Error::invalid(format!("run {run} has no answer to any of the selected cases")));
    }
    notes.push(format!("The answers are those of run {run}."));
    if answered < tests.len() {
        let (lacking, selected) = (tests.len() - answered, tests.len());
        notes.push(format!("It has none for {lacking} of the {selected} selected cases, which count as errors."));
    }
    Ok(agents.into_iter().map(|(name, answers)| Entrant::new(name, Voice::Stored(answers), config)).collect())
}

fn configured_entrants(config: &Config, wanted: &[String], bench: &mut Bench) -> Result<Vec<Entrant>> {
    check_names(wanted, config.agents.keys())?;
    let named = config.agents.iter().filter(|(name, _)| wanted.is_empty() || wanted.contains(name));
    match (&config.agent, config.agents.is_empty()) {
        (Some(_), false) => {
            Err(Error::invalid("the config has both `agent` and `agents`")
                .help("move `agent` into `agents`, under a name"))
        }
        (Some(agent), true) => {
            Ok(vec![Entrant::build(None, agent, config, bench).map_err(|error| error.at("`agent`"))?])
        }
        (None, true) => Ok(vec![Entrant::new(None, Voice::Recorded, config)]),
        (None, false) => named
            .map(|(name, agent)| {
                Entrant::build(Some(name), agent, config, bench).map_err(|error| error.at(format!("agent `{name}`")))
            })
            .collect(),
    }
}

fn check_names<'a>(wanted: &[String], known: impl Iterator<Item = &'a String>) -> Result<()> {
    let known: Vec<_> = known.map(String::as_str).collect();
    let Some(name) = wanted.iter().find(|name| !known.contains(&name.as_str())) else { return Ok(()) };
    let error = Error::invalid(format!("there is no agent `{name}`"));
    Err(if known.is_empty() {
        error.help("name agents under `agents:` in assize.yaml")
    } else {
        error.suggest(name, known)
    })
}

fn check_entrants(tests: &[Test], entrants: &[Entrant]) -> Result<()> {
    let check = |test: &Test| {
        entrants.iter().try_for_each(|entrant| entrant.check(test)).map_err(|error| error.at(test.place()))
    };
    tests.iter().try_for_each(check)
}

fn check_options(bench: &Bench, entrants: &[Entrant]) -> Result<()> {
    if bench.options().batch && !entrants.iter().all(Entrant::is_on_record) {
        return Err(Error::invalid("a batch is sent before the run, when an agent has given no answer yet")
            .help("drop --batch; it works on recorded outputs and with --rejudge"));
    }
    if bench.options().stop_early.is_some() && entrants.len() > 1 {
        return Err(
            Error::invalid("--stop-early decides one gate, and each agent has its own").help("choose one with --agent")
        );
    }
    Ok(())
}

fn check_questions(tests: &[Test], examiner: &Examiner, spec: &Spec) -> Result<()> {
    tests.iter().try_for_each(|test| {
        test.questions()
            .try_for_each(|question| examiner.scorer(question, spec).map(drop))
            .map_err(|error| error.at(test.place()))
    })
}

/// A hash of the different things that judges are asked, or with no judge, of the different checks. Labels carry over
/// between runs that share it, so it does not change when a case is added that is graded like the others.
fn questions(tests: &[Test]) -> Key {
    let asked = |question: &Question| json!([question.rubric.fingerprint(), question.task]).to_string();
    let mut distinct: BTreeSet<_> = tests.iter().flat_map(Test::questions).map(asked).collect();
    if distinct.is_empty() {
        distinct.extend(tests.iter().flat_map(Test::gradings).map(|grading| json!(grading.by).to_string()));
    }
    Key::of(distinct)
}

/// Each field that a data file filled, with its header there.
fn columns_read(tests: &[Test]) -> Vec<(String, String)> {
    tests.iter().flat_map(|test| &test.read_from).collect::<BTreeSet<_>>().into_iter().cloned().collect()
}

fn chat_seat(bench: &Bench, judges: &[usize]) -> Result<usize> {
    let mut seats = bench.panel().iter().chain(judges).copied();
    seats
        .find(|seat| bench.judge(*seat).kind() == assize_judges::Kind::Chat)
        .ok_or_else(|| needs_chat_judge("the themes of failures"))
}

fn own_family(entrants: &[Entrant], bench: &Bench, examiner: &Examiner) -> Option<String> {
    let is_own = |model: &&str| {
        examiner.seating.values().any(|seats| seats.iter().all(|seat| bench.judge(*seat).is_family_of(model)))
    };
    let model = entrants.iter().filter_map(Entrant::system).find(is_own)?;
    Some(format!(
        "{model} is judged by its own model family, which judges tend to favour. Add a judge of another family."
    ))
}

pub(super) fn case_id(test: &str, agent: Option<&str>, agents: usize) -> String {
    agent.filter(|_| agents > 1).map_or_else(|| test.to_owned(), |agent| format!("{test}@{agent}"))
}

/// A case for each test and agent, test by test. The agents' answers to one test are one cluster.
fn cases(tests: &[Test], entrants: &[Entrant]) -> (Vec<Case>, HashMap<String, (usize, usize)>) {
    let (mut cases, mut places) = (Vec::new(), HashMap::new());
    for (index, test) in tests.iter().enumerate() {
        for (seat, entrant) in entrants.iter().enumerate() {
            let id = case_id(&test.id, entrant.name.as_deref(), entrants.len());
            places.insert(id.clone(), (index, seat));
            cases.push(Case {
                id,
                input: test.turns.last().map(|turn| turn.user.clone()).unwrap_or_default(),
                system: entrant.name.as_deref().or(entrant.system()).map(str::to_owned),
                group: test.group.clone().or_else(|| (entrants.len() > 1).then(|| test.id.clone())),
                label: test.label.clone(),
                extra: test.metadata.clone(),
                ..Case::default()
            });
        }
    }
    (cases, places)
}

/// The run's input, as lists of runs show it.
fn name_of(tests: &[Test]) -> String {
    let suites: BTreeSet<_> = tests.iter().map(|test| test.suite.as_str()).collect();
    match Vec::from_iter(suites).as_slice() {
        [one] => format!("suite {one}"),
        few @ ([_, _] | [_, _, _]) => format!("suites {}", few.join(", ")),
        many => format!("{} suites", many.len()),
    }
}
