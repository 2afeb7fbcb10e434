//! Checking a project's tests, agents and judges into a plan.

use assize_core::test::{JudgedRubric, Test};
use std::{collections::BTreeSet, sync::Arc};

use assize_agents::{Agent, PythonGraders};
use assize_analysis::suite::{Scope, SuitePlan};
use assize_core::{Case, Error, Gates, Key, Options, Reading, Result, grading::needs_chat_judge};
use assize_input::Source;
use assize_pipeline::{JudgeSet, Plan, Planner, Questions, Task};
use assize_store::{History, Kind, Spec};
use indexmap::IndexSet;
use serde_json::json;

use super::{
    Earlier, Evaluation, SuiteAgent,
    grading::{Grading, NamedJudges, add_judges},
    rejudge::{case_id, check_names},
    simulation::{Players, add_players},
};

const DEFAULT_WORKERS: usize = 16;
const MOST_WORKERS: usize = 10_000;

/// A project's tests, and how to run them.
pub struct Suite {
    pub tests: Vec<Test>,
    /// How `tests` were selected, and which of the config's `agents` to test.
    pub scope: Scope,
    pub answers: Answers,
    /// In place of `execution.workers`.
    pub workers: Option<usize>,
    /// What would gate the run with no baseline. A baseline applies them to the cases that it lacks.
    pub gates: Gates,
    /// Have a judge name the common themes of the failures.
    pub themes: bool,
}

pub enum Answers {
    /// Those of the config's agents, or with none, the outputs that the tests record.
    Configured,
    Given(Arc<dyn Agent>),
    Earlier(Box<Earlier>),
}

/// Plans to run each test against each agent.
pub async fn plan_suite(mut planner: Planner, mut suite: Suite) -> Result<Plan> {
    let (judges, mut notes) = (&mut planner.judges, Vec::new());
    let workers = [suite.workers, Some(judges.config.execution.workers), judges.options.concurrency];
    let workers = workers.into_iter().flatten().find(|count| *count > 0).unwrap_or(DEFAULT_WORKERS).min(MOST_WORKERS);
    let agents = match &mut suite.answers {
        Answers::Configured => configured_agents(&suite.scope.agents, judges, workers)?,
        Answers::Given(agent) => vec![SuiteAgent::of(None, Some(agent.clone()), &judges.config, workers)],
        Answers::Earlier(earlier) => {
            judges.options.repeats = earlier.spec.options.repeats;
            notes = earlier.select(&suite.scope.agents, &suite.tests)?;
            earlier.agents.iter().map(|(name, _)| SuiteAgent::of(name.clone(), None, &judges.config, workers)).collect()
        }
    };
    let Suite { tests, scope, answers, gates, themes, .. } = suite;
    let earlier = if let Answers::Earlier(earlier) = answers { Some(earlier) } else { None };
    if earlier.is_none() {
        check_agents(&tests, &agents)?;
    }
    check_options(&judges.options, &agents)?;
    let players = if earlier.is_none() { add_players(&tests, judges)? } else { Players::new() };
    let named = add_judges(&tests, judges)?;
    let themes = themes.then(|| chat_judge(judges, &named)).transpose()?;
    notes.extend(own_family(&agents, judges, &named));
    if !named.is_empty() {
        judges.panel = named.values().flatten().copied().collect::<BTreeSet<_>>().into_iter().collect();
    }
    let (names, asks_agents) =
        (agents.iter().map(|agent| agent.name.clone()).collect(), !agents.iter().all(SuiteAgent::is_on_record));
    let has_weights = tests.iter().flat_map(Test::rubrics).any(|judged| judged.rubric.threshold.is_some());
    let rejudges = earlier.as_ref().map(|earlier| earlier.run.clone());
    let plan = SuitePlan {
        agents: names,
        asks_agents,
        rejudges,
        workers,
        judges: named,
        players,
        themes,
        has_weights,
        scope,
        gates,
    };
    let cases = cases(&tests, &agents, earlier.as_deref());
    let source = Source::Cases { name: name_of(&tests), cases: Box::new(cases.into_iter().map(Ok)) };
    let describe = |input: &mut Reading| {
        input.columns.retain(|(field, _)| field == "label");
        input.former_columns = columns_read(&tests);
    };
    let mut draft =
        planner.draft(suite_questions(&tests, &plan), source, assize_input::Options::default(), describe).await?;
    let spec = &mut draft.run.spec;
    spec.history = earlier
        .map_or_else(|| History { agent: hash_of(&agents), ..spec.history.clone() }, |earlier| earlier.spec.history);
    let evaluation = Evaluation::of_suite(&tests, agents, plan.judges, plan.players, &draft.judges);
    let checked = evaluation
        .check_images(&tests, spec, &draft.judges)
        .and_then(|()| evaluation.check_suite(&tests, spec))
        .map(|more| (evaluation, [notes, more].concat()));
    draft.finish(checked).await
}

/// Checks what planning would, and that the agents and custom graders load, with no store and no case asked.
/// Gives what a run would still have to be told.
pub async fn validate(tests: &[Test], scope: &Scope, mut judges: JudgeSet) -> Result<Vec<String>> {
    let config = judges.config.clone();
    let agents = configured_agents(&scope.agents, &mut judges, DEFAULT_WORKERS)?;
    let named = add_judges(tests, &mut judges)?;
    let users_fit = add_players(tests, &mut judges).map(drop);
    let headers =
        tests.iter().flat_map(|test| test.metadata.keys()).collect::<BTreeSet<_>>().into_iter().cloned().collect();
    let input = Reading { headers, former_columns: columns_read(tests), ..Reading::default() };
    let spec = judges.spec(suite_questions(tests, &SuitePlan::default()), input)?;
    let evaluation =
        Evaluation { hosted_judges: Vec::new(), ..Evaluation::of_suite(tests, agents, named, Players::new(), &judges) };
    let has_no_agent = config.agent.is_none() && config.agents.is_empty();
    let has_no_judge = judges.options.judges.is_empty()
        && config.judge.as_slice().is_empty()
        && judges.panel().all(|judge| judge.kind() == assize_judges::Kind::Embedded);
    let rubrics_fit = tests.iter().try_for_each(|test| evaluation.check(test, &spec));
    let mut notes = Vec::new();
    for (checked, is_left_open) in
        [(check_agents(tests, &evaluation.agents), has_no_agent), (users_fit.and(rubrics_fit), has_no_judge)]
    {
        match checked {
            Err(error) if is_left_open => notes.push(format!("Before it can run: {error}")),
            checked => checked?,
        }
    }
    let started = evaluation.start().await;
    evaluation.close().await;
    started.map(|()| notes)
}

impl Evaluation {
    fn of_suite(
        tests: &[Test],
        agents: Vec<SuiteAgent>,
        named: NamedJudges,
        players: Players,
        judges: &JudgeSet,
    ) -> Self {
        let used = named.values().flatten().chain(players.values()).map(|index| judges.get(*index));
        let asks_agents = !agents.iter().all(SuiteAgent::is_on_record);
        let hosted_judges =
            used.filter(|judge| asks_agents && judge.kind() != assize_judges::Kind::Embedded).cloned().collect();
        let functions = tests.iter().flat_map(Test::functions).collect::<IndexSet<_>>().into_iter().cloned().collect();
        let grading = Grading::new(Arc::new(PythonGraders::new(&judges.config)), named);
        Self { agents, players, functions, hosted_judges, ..Self::with(grading) }
    }

    /// The evaluation that carries a suite's run on. Its agents are the config's, or else the one that is `given`.
    pub fn resuming(spec: &Spec, judges: &mut JudgeSet, given: Option<Arc<dyn Agent>>) -> Result<Self> {
        let SuitePlan { agents: names, asks_agents, workers, judges: named, players, scope, .. } = spec.task()?;
        let config = judges.config.clone();
        let agents = match given {
            _ if !asks_agents => names.into_iter().map(|name| SuiteAgent::of(name, None, &config, workers)).collect(),
            Some(agent) => vec![SuiteAgent::of(None, Some(agent), &config, workers)],
            None => configured_agents(&scope.agents, judges, workers)?,
        };
        if asks_agents && (hash_of(&agents) != spec.history.agent || agents.iter().all(SuiteAgent::is_on_record)) {
            let help = match (spec.history.agent, scope.config) {
                (None, _) => {
                    "it tested a Python function: pass that again, as in assize.resume(run, agent=...)".to_owned()
                }
                (_, Some(file)) => {
                    format!("name the config that it began with, as in --config {file}, or start a new run")
                }
                (_, None) => "restore the agent's config, or start a new run".to_owned(),
            };
            return Err(Error::invalid("the agent is not the one that this run began with").help(help));
        }
        let evaluation = Self::of_suite(&[], agents, named, players, judges);
        evaluation.check_suite(&[], spec).map(|_| evaluation)
    }

    /// Refuses a test with images that one of its models cannot be shown.
    fn check_images(&self, tests: &[Test], spec: &Spec, judges: &JudgeSet) -> Result<()> {
        tests.iter().filter(|test| !test.images.is_empty()).try_for_each(|test| {
            let graders =
                test.rubrics().flat_map(|rubric| self.grading.panel(rubric, spec).iter().chain(&spec.escalate));
            let models = graders.copied().chain(self.agents.iter().filter_map(SuiteAgent::model));
            judges.check_images(models).map_err(|error| error.at(test.place()))
        })
    }

    /// Gives notes for the user.
    fn check_suite(&self, tests: &[Test], spec: &Spec) -> Result<Vec<String>> {
        let notes =
            self.agents.iter().filter_map(|agent| agent.check_withheld(tests, &spec.options.withhold).transpose());
        let notes = notes.collect::<Result<_>>()?;
        tests.iter().try_for_each(|test| self.check(test, spec)).map(|()| notes)
    }
}

fn configured_agents(wanted: &[String], judges: &mut JudgeSet, workers: usize) -> Result<Vec<SuiteAgent>> {
    let config = judges.config.clone();
    check_names(wanted, config.agents.keys())?;
    let named = config.agents.iter().filter(|(name, _)| wanted.is_empty() || wanted.contains(name));
    match (&config.agent, config.agents.is_empty()) {
        (Some(_), false) => {
            Err(Error::invalid("the config has both `agent` and `agents`")
                .help("move `agent` into `agents`, under a name"))
        }
        (Some(agent), true) => {
            Ok(vec![SuiteAgent::configured(None, agent, judges, workers).map_err(|error| error.at("`agent`"))?])
        }
        (None, true) => Ok(vec![SuiteAgent::of(None, None, &config, workers)]),
        (None, false) => named
            .map(|(name, agent)| {
                SuiteAgent::configured(Some(name), agent, judges, workers)
                    .map_err(|error| error.at(format!("agent `{name}`")))
            })
            .collect(),
    }
}

fn hash_of(agents: &[SuiteAgent]) -> Option<Key> {
    agents.iter().map(|agent| agent.hash).reduce(|a, b| Some(Key::of([a?.0, b?.0]))).flatten()
}

fn check_agents(tests: &[Test], agents: &[SuiteAgent]) -> Result<()> {
    let check =
        |test: &Test| agents.iter().try_for_each(|agent| agent.check(test)).map_err(|error| error.at(test.place()));
    tests.iter().try_for_each(check)
}

fn check_options(options: &Options, agents: &[SuiteAgent]) -> Result<()> {
    if options.batch && !agents.iter().all(SuiteAgent::is_on_record) {
        Err(Error::invalid("a batch is sent before the run, when an agent has given no answer yet")
            .help("drop --batch; it works on recorded outputs and with --rejudge"))
    } else if options.stop_early.is_some() && agents.len() > 1 {
        Err(Error::invalid("--stop-early decides one gate, and each agent has its own").help("choose one with --agent"))
    } else {
        Ok(())
    }
}

/// The fingerprint covers the different things that judges are asked, or with no judge, the different checks. Labels
/// carry over between runs that share it, so it does not change when a case is added that is graded like the others.
pub fn suite_questions(tests: &[Test], plan: &SuitePlan) -> Questions {
    let asked = |judged: &JudgedRubric| json!([judged.rubric.fingerprint(), judged.task]).to_string();
    let mut distinct: BTreeSet<_> = tests.iter().flat_map(Test::rubrics).map(asked).collect();
    if distinct.is_empty() {
        distinct.extend(tests.iter().flat_map(Test::graders).map(|grader| json!(grader.kind).to_string()));
    }
    Questions { kind: Kind::Suite, fingerprint: Key::of(distinct), rubric: None, task: json!(plan) }
}

/// Each field that a data file filled, with its header there.
fn columns_read(tests: &[Test]) -> Vec<(String, String)> {
    tests.iter().flat_map(|test| &test.read_from).collect::<BTreeSet<_>>().into_iter().cloned().collect()
}

fn chat_judge(judges: &JudgeSet, named: &NamedJudges) -> Result<usize> {
    let mut all = judges.panel.iter().chain(named.values().flatten()).copied();
    all.find(|index| judges.get(*index).kind() == assize_judges::Kind::Chat)
        .ok_or_else(|| needs_chat_judge("the themes of failures"))
}

fn own_family(agents: &[SuiteAgent], judges: &JudgeSet, named: &NamedJudges) -> Option<String> {
    let is_own =
        |model: &&str| named.values().any(|panel| panel.iter().all(|index| judges.get(*index).is_family_of(model)));
    let model = agents.iter().filter_map(SuiteAgent::system).find(is_own)?;
    Some(format!(
        "{model} is judged by its own model family, which judges tend to favour. Add a judge of another family."
    ))
}

/// A case for each test and agent, test by test. The agents' answers to one test are one cluster.
fn cases(tests: &[Test], agents: &[SuiteAgent], earlier: Option<&Earlier>) -> Vec<Case> {
    let case = |test: &Test, (index, agent): (usize, &SuiteAgent)| {
        let earlier = earlier.map(|earlier| earlier.agents[index].1.get(&test.id).cloned().unwrap_or_default());
        let test = Test { earlier, ..test.clone() };
        let test = if agent.is_on_record() && is_graded_as_recorded(&test) { test } else { test.for_agent() };
        Case {
            id: case_id(&test.id, agent.name.as_deref(), agents.len()),
            input: test.turns.last().map(|turn| turn.user.clone()).unwrap_or_default(),
            system: agent.name.as_deref().or(agent.system()).map(str::to_owned),
            group: test.group.clone().or_else(|| (agents.len() > 1).then(|| test.id.clone())),
            label: test.label.clone(),
            extra: test.metadata.clone(),
            test: Some(Box::new(test)),
            ..Case::default()
        }
    };
    tests.iter().flat_map(|test| agents.iter().enumerate().map(move |agent| case(test, agent))).collect()
}

/// False if the answers to be judged again came from an agent, and not from the test's own record.
fn is_graded_as_recorded(test: &Test) -> bool {
    let Some(answered) = test.earlier.iter().flatten().find_map(|attempt| attempt.turns.first()) else { return true };
    let turn = &test.turns[0];
    answered.input == turn.user && turn.recorded.as_ref().is_some_and(|answer| answer.output == answered.answer.output)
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
