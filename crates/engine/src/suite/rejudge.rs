//! The answers of an earlier run, from the store or from a saved JSON report, to be judged again.

use std::{collections::HashMap, fs::File, io::BufReader, path::Path};

use assize_core::{Case, Grade, Message};
use futures::TryStreamExt;
use serde::Deserialize;

use super::{
    Answered, Attempt, Played, Test,
    plan::case_id,
    task::{EXECUTION, Stored},
};
use crate::{Error, Kind, Result, Spec, Store, agent::Answer};

/// An agent's attempts, by the id of the test.
type Answers = HashMap<String, Vec<Attempt>>;

pub(super) struct Earlier {
    pub run: String,
    pub spec: Spec,
    /// By the agent's name.
    pub agents: Vec<(Option<String>, Answers)>,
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
    #[serde(flatten)]
    case: Case,
}

impl Earlier {
    /// `name` is a run's id or a report's path.
    pub async fn load(store: &Store, name: &str, tests: &[Test]) -> Result<Self> {
        if Path::new(name).is_file() || name.ends_with(".json") {
            return Self::of_report(name, tests).map_err(|error| error.at(name));
        }
        let run = store.run_of(&[crate::Kind::Suite], name).await?;
        let mut earlier = Self::new(run.id.clone(), run.kind, run.spec.clone())?;
        let mut outcomes = store.outcomes::<Played>(&run);
        while let Some((_, Played { outcome, attempts, .. })) = outcomes.try_next().await? {
            if let Some((answers, test)) = earlier.place_of(&outcome.id, outcome.system.as_deref()) {
                answers.insert(test, attempts);
            }
        }
        Ok(earlier)
    }

    fn new(run: String, kind: Kind, spec: Spec) -> Result<Self> {
        if kind != Kind::Suite {
            return Err(Error::invalid(format!("run {run} comes from `{}`, not from a suite", kind.name())));
        }
        let agents = spec.task::<Stored>()?.agents.into_iter().map(|name| (name, HashMap::new())).collect();
        Ok(Self { run, spec, agents })
    }

    /// The answers of the agent that a case belongs to, and the id of its test.
    fn place_of(&mut self, id: &str, system: Option<&str>) -> Option<(&mut Answers, String)> {
        let count = self.agents.len();
        let (name, answers) = self.agents.iter_mut().find(|(name, _)| count == 1 || name.as_deref() == system)?;
        Some((answers, id.strip_suffix(&case_id("", name.as_deref(), count))?.to_owned()))
    }

    fn of_report(path: &str, tests: &[Test]) -> Result<Self> {
        let file = File::open(path).map_err(|error| Error::invalid(format!("cannot be read: {error}")))?;
        let Report { run, kind, spec, cases } = serde_json::from_reader(BufReader::new(file))
            .map_err(|error| Error::invalid(format!("not a JSON report of `assize run`: {error}")))?;
        if spec.options.repeats > 1 {
            return Err(Error::invalid("a report keeps only one of each case's repeated answers")
                .help(format!("use --rejudge {run} with the store that holds that run")));
        }
        let mut earlier = Self::new(run, kind, spec)?;
        let tests: HashMap<_, _> = tests.iter().map(|test| (test.id.as_str(), test)).collect();
        for saved in cases {
            if let Some((answers, id)) = earlier.place_of(&saved.case.id, saved.case.system.as_deref())
                && let Some(test) = tests.get(id.as_str())
            {
                answers.insert(id, vec![saved.attempt(test)]);
            }
        }
        Ok(earlier)
    }
}

impl Saved {
    /// A report has the last turn whole, and only the words of the turns before it.
    fn attempt(self, test: &Test) -> Attempt {
        let Case { input, output, history, trace, context, .. } = self.case;
        let said = history.get(test.history.len()..).unwrap_or_default().as_chunks::<2>().0;
        if test.turns.iter().take(said.len()).any(|turn| turn.reads_trace()) {
            return Attempt {
                turns: Vec::new(),
                error: Some("the report has no trace of its earlier turns".to_owned()),
            };
        }
        let answered = |input, answer| Answered { input, answer, marks: Vec::new() };
        let earlier = |[user, agent]: &[Message; 2]| {
            answered(user.content.clone(), Answer { output: agent.content.clone(), ..Answer::default() })
        };
        let mut turns: Vec<_> = said.iter().map(earlier).collect();
        if self.grades.iter().any(|grade| grade.criterion == EXECUTION) {
            return Attempt { turns, error: Some("it gave no answer in the earlier run".to_owned()) };
        }
        turns.push(answered(input, Answer { output, trace: *trace.unwrap_or_default(), cost_usd: None, context }));
        Attempt { turns, error: None }
    }
}
