//! A test case checked into what is run: its turns, each with all that grades it.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use assize_core::{
    Error, Message, Result,
    check::{Check, Expected},
    gold,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{
    By, Function, Grading, Question, Seconds,
    file::{Gold, GraderConfig, TestCase, TurnConfig},
    graders::{Graders, Surroundings},
};
use crate::agent::{Answer, Turn};

/// A case as written, with the suite that it was found in and the checks and graders that its file shares.
#[derive(Debug, Clone, Default)]
pub struct Found {
    pub suite: String,
    pub case: TestCase,
    pub shared: Vec<Expected>,
    /// The folder of its file.
    pub folder: PathBuf,
}

impl Found {
    pub fn id(&self) -> String {
        let name = self.case.name.as_deref().unwrap_or_default();
        if self.suite.is_empty() { name.to_owned() } else { format!("{}/{name}", self.suite) }
    }
}

/// A test case that is ready to run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Test {
    pub id: String,
    pub suite: String,
    pub name: String,
    pub description: Option<String>,
    /// Where it was read.
    pub file: String,
    /// Its YAML file, and any data file.
    #[serde(skip)]
    pub sources: Vec<PathBuf>,
    /// For a row of a data file, each field with the header that it was read from.
    #[serde(skip)]
    pub read_from: Vec<(String, String)>,
    pub critical: Option<bool>,
    pub tags: Vec<String>,
    pub group: Option<String>,
    pub label: Option<Value>,
    pub metadata: Map<String, Value>,
    pub context: Option<String>,
    pub reference_tools: Vec<String>,
    pub history: Vec<Message>,
    pub timeout: Option<Seconds>,
    pub retries: Option<u32>,
    /// Never empty.
    pub turns: Vec<Stage>,
}

/// One turn of a [`Test`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Stage {
    pub user: String,
    #[serde(skip)]
    pub recorded: Option<Answer>,
    pub reference: Vec<String>,
    pub gold: Vec<String>,
    /// The `expected` keys that are set, for prompts and custom graders.
    pub expected: Map<String, Value>,
    /// The checks of `expected` come first.
    pub gradings: Vec<Grading>,
}

impl Test {
    /// Refuses anything that would be ignored, or that could not be graded as written.
    pub fn check(found: Found, graders: &mut Graders) -> Result<Self> {
        let id = found.id();
        let Found { mut case, shared, folder, suite } = found;
        let name = case.name.take().unwrap_or_default();
        let mut turns =
            stages(&mut case, shared, &folder, graders).map_err(|error| error.at(place(&case.place, &name)))?;
        tell_apart(&mut turns);
        Ok(Self {
            id,
            suite,
            name,
            description: case.description,
            file: case.place,
            sources: case.sources,
            read_from: case.read_from,
            critical: case.critical,
            label: case.label,
            tags: case.tags.0,
            group: case.group,
            metadata: case.metadata.unwrap_or_default(),
            context: case.context,
            reference_tools: case.reference_tools.0,
            history: case.history.unwrap_or_default(),
            timeout: case.timeout,
            retries: case.retries,
            turns,
        })
    }

    pub fn gradings(&self) -> impl Iterator<Item = &Grading> {
        self.turns.iter().flat_map(|turn| &turn.gradings)
    }

    /// What it asks of judges.
    pub fn questions(&self) -> impl Iterator<Item = &Question> {
        self.gradings().filter_map(Grading::question)
    }

    pub(super) fn functions(&self) -> impl Iterator<Item = &Function> {
        self.gradings().filter_map(|grading| match &grading.by {
            By::Code { function, .. } => Some(function),
            By::Check(_) | By::Judge { .. } => None,
        })
    }

    /// The test without its checks and custom graders.
    pub(super) fn only_questions(&self) -> Self {
        let mut test = self.clone();
        test.turns.iter_mut().for_each(|turn| turn.gradings.retain(|grading| grading.question().is_some()));
        test
    }

    /// What the agent is told besides the input, before the first turn.
    pub(super) fn opening(&self) -> Turn {
        let (history, context, metadata) = (self.history.clone(), self.context.clone(), self.metadata.clone());
        Turn { case: self.id.clone(), history, context, metadata, ..Turn::default() }
    }

    /// Its file and name, for an error.
    pub fn place(&self) -> String {
        place(&self.file, &self.name)
    }
}

fn place(file: &str, name: &str) -> String {
    if file.is_empty() { format!("case `{name}`") } else { format!("{file}, case `{name}`") }
}

/// Gives every grade of a case a name of its own, since runs are summed up and compared by those names.
fn tell_apart(stages: &mut [Stage]) {
    let mut taken = HashSet::new();
    for (turn, stage) in (1..).zip(stages) {
        for grading in &mut stage.gradings {
            let by_turn = (turn > 1).then(|| format!(" (turn {turn})"));
            for suffix in [String::new()].into_iter().chain(by_turn).chain((2..).map(|number| format!(" ({number})"))) {
                grading.suffix = suffix;
                if !grading.grade_names().iter().any(|name| taken.contains(name)) {
                    break;
                }
            }
            taken.extend(grading.grade_names());
        }
    }
}

fn stages(case: &mut TestCase, mut shared: Vec<Expected>, folder: &Path, graders: &mut Graders) -> Result<Vec<Stage>> {
    let mut turns = turns(case)?;
    let unchecked = shared
        .iter()
        .chain(&case.expected)
        .chain(turns.iter().flat_map(|turn| &turn.expected))
        .all(|expected| expected.checks().is_empty())
        && turns.iter().all(|turn| turn.graders.as_ref().is_none_or(Vec::is_empty));
    let has_expected =
        !shared.is_empty() || case.expected.is_some() || turns.iter().any(|turn| turn.expected.is_some());
    let count = turns.len();
    let metadata = case.metadata.clone().unwrap_or_default();
    let has_history = case.history.as_ref().is_some_and(|history| !history.is_empty());
    let mut stages = Vec::new();
    for (number, turn) in (1..).zip(&mut turns) {
        let mut expected = Vec::new();
        if number == count {
            expected.extend(shared.drain(..).chain(case.expected.take()));
        }
        expected.extend(turn.expected.take());
        if unchecked && turn.gold.is_none() && !turn.reference_output.is_empty() {
            turn.graders = Some(vec![of_type("correctness")]);
        }
        let around =
            Surroundings { folder, expected: &expected, metadata: &metadata, has_history: has_history || number > 1 };
        let stage = stage(std::mem::take(turn), &around, graders);
        stages.push(stage.map_err(|error| if count > 1 { error.at(format!("turn {number}")) } else { error })?);
    }
    // A case that states nothing still asks for an answer.
    if let (true, Some(last)) = (stages.iter().all(|stage| stage.gradings.is_empty()), stages.last_mut()) {
        if has_expected {
            return Err(Error::invalid("its `expected` gives no check a value, so any answer would pass").help(
                "fill the value in; to expect the word null, quote it; to accept any answer, remove `expected`",
            ));
        }
        last.gradings.push(Check::TaskCompleted { require_success: true }.into());
    }
    Ok(stages)
}

/// The turns, with what the case says of its last one moved there.
fn turns(case: &mut TestCase) -> Result<Vec<TurnConfig>> {
    let mut turns = match (case.input.take(), case.turns.take().unwrap_or_default()) {
        (Some(user), turns) if turns.is_empty() => vec![TurnConfig { user, ..TurnConfig::default() }],
        (Some(_), _) => {
            return Err(Error::invalid("it has both `input` and `turns`").help("make the input the first turn"));
        }
        (None, turns) => turns,
    };
    let last = turns.last_mut().ok_or_else(|| Error::invalid("it has neither an `input` nor any `turns`"))?;
    last.graders.get_or_insert_default().extend(case.graders.take().unwrap_or_default());
    last.reference_output.0.append(&mut case.reference_output.0);
    move_once("gold", &mut case.gold, &mut last.gold)?;
    move_once("output", &mut case.output, &mut last.output)?;
    move_once("trace", &mut case.trace, &mut last.trace)?;
    Ok(turns)
}

fn move_once<T>(key: &str, from: &mut Option<T>, to: &mut Option<T>) -> Result<()> {
    if from.is_some() && to.is_some() {
        return Err(Error::invalid(format!("both the case and its last turn have `{key}`; keep one")));
    }
    *to = to.take().or(from.take());
    Ok(())
}

fn of_type(kind: &str) -> GraderConfig {
    GraderConfig { kind: kind.to_owned(), ..GraderConfig::default() }
}

fn stage(turn: TurnConfig, around: &Surroundings<'_>, graders: &mut Graders) -> Result<Stage> {
    let keys = around.expected.iter().filter_map(|expected| json!(expected).as_object().cloned());
    let mut stage = Stage {
        user: turn.user,
        recorded: recorded(turn.output, turn.trace)?,
        reference: turn.reference_output.0,
        gold: turn.gold.as_ref().map(Gold::to_reference).unwrap_or_default(),
        expected: keys.flatten().collect(),
        gradings: around.expected.iter().flat_map(Expected::checks).map(Grading::from).collect(),
    };
    for config in turn.graders.iter().flatten() {
        let grading = graders.check(config, around).and_then(|grading| stage.can_answer(&grading).map(|()| grading));
        stage.gradings.push(grading.map_err(|error| error.at(format!("grader `{}`", config.kind)))?);
    }
    let is_vacuous = |grading: &&Grading| matches!(&grading.by, By::Check(check) if check.is_vacuous());
    if let Some(grading) = stage.gradings.iter().find(is_vacuous) {
        return Err(Error::invalid(format!(
            "the check `{}` looks for an empty text, so it could never fail",
            grading.name
        ))
        .help("fill the value in, or remove the check"));
    }
    let reads_gold = |grading: &Grading| grading.question().is_some_and(|asked| asked.is_gold() || asked.uses("gold"));
    if !stage.gold.is_empty() && !stage.gradings.iter().any(reads_gold) {
        stage.gradings.push(graders.check(&of_type("gold"), around)?);
    }
    if !stage.gold.is_empty() {
        gold::items(&stage.gold)?;
    }
    let has_code = stage.gradings.iter().any(|grading| matches!(grading.by, By::Code { .. }));
    if stage.expected.get("custom").is_some_and(|custom| *custom != json!({})) && !has_code {
        return Err(
            Error::invalid("nothing reads `expected.custom`").help("add a grader with `type: custom`, or remove it")
        );
    }
    Ok(stage)
}

impl Stage {
    /// Whether a grade of it could depend on the trace.
    pub(super) fn reads_trace(&self) -> bool {
        use Check::{Contains, Equals, JsonSchema, NotContains, Regex};
        !self.gradings.iter().all(|grading| {
            matches!(
                grading.by,
                By::Check(Contains { .. } | NotContains { .. } | Equals { .. } | Regex { .. } | JsonSchema { .. })
            )
        })
    }

    pub(super) fn gold_texts(&self) -> Vec<String> {
        gold::items(&self.gold).unwrap_or_default().into_iter().map(|item| item.text).collect()
    }

    /// All that decides its grades besides the answer and the judges, whose names may be spelt in several ways.
    pub(super) fn grading_json(&self) -> Value {
        let grading = |grading: &Grading| match &grading.by {
            By::Judge { question, reference } => {
                let expected = question.uses("expected").then_some(&self.expected);
                json!([question.rubric.fingerprint(), question.task, reference, self.reference, self.gold, expected])
            }
            By::Code { .. } => json!([grading.by, self.expected, self.reference]),
            By::Check(check) => json!(check),
        };
        self.gradings.iter().map(grading).collect()
    }

    /// Refuses a judge's question that needs a right answer which the turn lacks.
    fn can_answer(&self, grading: &Grading) -> Result<()> {
        let By::Judge { question, reference } = &grading.by else { return Ok(()) };
        let no_reference = reference.as_ref().unwrap_or(&self.reference).is_empty();
        // A prompt with an `if` may allow for that itself.
        let prompts = || question.rubric.criteria.iter().flat_map(|criterion| &criterion.prompt);
        let needs =
            |name| question.uses(name) && !prompts().any(|prompt| prompt.contains("{%") || prompt.contains("default"));
        let lacking = match (no_reference, self.gold.is_empty()) {
            (true, true) if question.is_gold() => "gold",
            (true, _) if needs("reference") || needs("references") => "reference_output",
            (_, true) if needs("gold") => "gold",
            _ => return Ok(()),
        };
        Err(Error::invalid(format!("it needs the case's `{lacking}`, and there is none")))
    }
}

fn recorded(output: Option<String>, trace: Option<Value>) -> Result<Option<Answer>> {
    let Some(output) = output.map(Value::String).or_else(|| trace.as_ref()?.get("output").cloned()) else {
        return match trace {
            Some(_) => Err(Error::invalid("it records a `trace` but no `output`")),
            None => Ok(None),
        };
    };
    Answer::from_json(Map::from_iter([("output".into(), output), ("trace".into(), trace.into())])).map(Some)
}
