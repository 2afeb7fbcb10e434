//! The answers of an earlier run, from the store or from a saved JSON report, to be judged again.

use std::{collections::HashMap, fs::File, io::BufReader};

use assize_analysis::suite::SuitePlan;
use assize_core::{
    Answer, AnsweredTurn, Attempt, Case, Effort, Ending, Error, Grade, Message, Outcome, Result, Step,
    test::{EXECUTION, Test, TestTurn},
};
use assize_store::{Kind, Run, Spec, Store};
use futures::TryStreamExt;
use serde::Deserialize;

/// An agent's attempts, by the id of the test.
type Attempts = HashMap<String, Vec<Attempt>>;

pub struct Earlier {
    pub run: String,
    pub spec: Spec,
    /// By the agent's name.
    pub agents: Vec<(Option<String>, Attempts)>,
}

#[derive(Deserialize)]
struct Report {
    run: String,
    kind: Kind,
    spec: Spec,
    cases: Vec<Saved>,
}

#[derive(Deserialize)]
struct Saved {
    grades: Vec<Grade>,
    #[serde(default)]
    effort: Effort,
    #[serde(flatten)]
    case: Case,
}

impl Earlier {
    pub async fn of_run(store: &Store, run: &Run) -> Result<Self> {
        let mut earlier = Self::new(run.id.clone(), run.kind, run.spec.clone())?;
        let mut outcomes = store.outcomes::<Outcome>(run);
        while let Some((_, outcome)) = outcomes.try_next().await? {
            if let Some((answers, test)) = earlier.place_of(&outcome.id, outcome.system.as_deref()) {
                answers.insert(test, outcome.attempts);
            }
        }
        Ok(earlier)
    }

    /// Keeps the agents that are `wanted`, or with none named, all. Gives notes for the user.
    /// Tests that have no answer here stay in the run, and end in error.
    pub(super) fn select(&mut self, wanted: &[String], tests: &[Test]) -> Result<Vec<String>> {
        let (run, agents) = (&self.run, &mut self.agents);
        check_names(wanted, agents.iter().flat_map(|(name, _)| name))?;
        agents.retain(|(name, _)| wanted.is_empty() || name.as_ref().is_some_and(|name| wanted.contains(name)));
        let lacking =
            tests.iter().filter(|test| !agents.iter().any(|(_, answers)| answers.contains_key(&test.id))).count();
        if lacking == tests.len() {
            return Err(Error::invalid(format!("run {run} has no answer to any of the selected cases")));
        }
        let gap = format!("It has none for {lacking} of the {} selected cases, which count as errors.", tests.len());
        Ok([format!("The answers are those of run {run}.")].into_iter().chain((lacking > 0).then_some(gap)).collect())
    }

    fn new(run: String, kind: Kind, spec: Spec) -> Result<Self> {
        if kind != Kind::Suite {
            return Err(Error::invalid(format!("run {run} comes from `{}`, not from a suite", kind.name())));
        }
        let agents = spec.task::<SuitePlan>()?.agents.into_iter().map(|name| (name, HashMap::new())).collect();
        Ok(Self { run, spec, agents })
    }

    /// The answers of the agent that a case belongs to, and the id of its test.
    fn place_of(&mut self, id: &str, system: Option<&str>) -> Option<(&mut Attempts, String)> {
        let count = self.agents.len();
        let (name, answers) = self.agents.iter_mut().find(|(name, _)| count == 1 || name.as_deref() == system)?;
        Some((answers, id.strip_suffix(&case_id("", name.as_deref(), count))?.to_owned()))
    }

    pub fn of_report(path: &str, tests: &[Test]) -> Result<Self> {
        let file = File::open(path).map_err(|error| Error::invalid(format!("cannot be read: {error}")))?;
        let Report { run, kind, spec, cases } = serde_json::from_reader(BufReader::new(file))
            .map_err(|error| Error::invalid(format!("not a JSON report of `assize run`: {error}")))?;
        if spec.options.repeats > 1 {
            return Err(Error::invalid("a report keeps only one of each case's repeated answers")
                .help(format!("use --rejudge {run} with the store that holds that run")));
        }
        let has_all_steps = spec.setting.phrases.has_turns();
        let mut earlier = Self::new(run, kind, spec)?;
        let tests: HashMap<_, _> = tests.iter().map(|test| (test.id.as_str(), test)).collect();
        for saved in cases {
            if let Some((answers, id)) = earlier.place_of(&saved.case.id, saved.case.system.as_deref())
                && let Some(test) = tests.get(id.as_str())
            {
                answers.insert(id, vec![saved.attempt(test, has_all_steps)]);
            }
        }
        Ok(earlier)
    }
}

impl Saved {
    /// A report has the words of every turn, and with `has_all_steps` their steps too. What each of several answers
    /// cost is not in it.
    fn attempt(self, test: &Test, has_all_steps: bool) -> Attempt {
        let ending = self.case.extra.get("ending").and_then(|ending| Ending::deserialize(ending).ok());
        let Case { input, output, history, trace, context, .. } = self.case;
        let most = if test.user.is_some() { usize::MAX } else { test.turns.len() - 1 };
        let said = history.get(test.history.len()..).unwrap_or_default().as_chunks::<2>().0;
        let said = &said[..said.len().min(most)];
        let reads_trace = |(answered, turn): (usize, &TestTurn)| {
            let spans = turn.graders.iter().any(|grader| grader.spans_turns);
            if answered < said.len() { turn.reads_trace() } else { spans && !said.is_empty() }
        };
        if !has_all_steps && test.turns.iter().enumerate().any(reads_trace) {
            return Attempt {
                error: Some("the report has no trace of its earlier turns".to_owned()),
                ..Attempt::default()
            };
        }
        let answered = |input, answer| AnsweredTurn { input, answer, results: Vec::new() };
        let earlier = |[user, agent]: &[Message; 2]| {
            answered(user.text().into(), Answer { output: agent.text().into(), ..Answer::default() })
        };
        let mut turns: Vec<_> = said.iter().map(earlier).collect();
        let (mut trace, first) = (*trace.unwrap_or_default(), test.turn_number(0));
        for step in std::mem::take(&mut trace.steps) {
            match step.earlier_turn.and_then(|turn| turns.get_mut(turn.checked_sub(first)? as usize)) {
                Some(turn) => turn.answer.trace.steps.push(Step { earlier_turn: None, ..step }),
                None => trace.steps.push(step),
            }
        }
        if self.grades.iter().any(|grade| grade.criterion == EXECUTION) {
            return Attempt { turns, error: Some("it gave no answer in the earlier run".to_owned()), ending };
        }
        let own = if turns.is_empty() { self.effort } else { Effort::default() };
        trace.duration_ms =
            own.seconds.map(|seconds| seconds * 1000.0).or(trace.duration_ms.filter(|_| turns.is_empty()));
        turns.push(answered(input, Answer { output, trace, cost_usd: own.cost_usd, context, ..Answer::default() }));
        Attempt { turns, error: None, ending }
    }
}

pub(super) fn check_names<'a>(wanted: &[String], known: impl Iterator<Item = &'a String>) -> Result<()> {
    let known: Vec<_> = known.map(String::as_str).collect();
    let Some(name) = wanted.iter().find(|name| !known.contains(&name.as_str())) else { return Ok(()) };
    let error = Error::invalid(format!("there is no agent `{name}`"));
    Err(if known.is_empty() {
        error.help("name agents under `agents:` in assize.yaml")
    } else {
        error.suggest(name, known)
    })
}

pub(super) fn case_id(test: &str, agent: Option<&str>, agents: usize) -> String {
    agent.filter(|_| agents > 1).map_or_else(|| test.to_owned(), |agent| format!("{test}@{agent}"))
}
