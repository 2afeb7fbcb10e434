//! Checks a case as it was written into a test: its turns, each with all that grades it.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use assize_core::{
    Answer, Content, Error, Result,
    check::{Check, Expected},
    gold,
    test::{Grader, GraderKind, Test, TestTurn, place},
};
use serde_json::{Map, Value, json};

use super::{
    file::{Gold, GraderConfig, TestCase, TurnConfig},
    graders::{Loader, Surroundings},
};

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

impl Loader<'_> {
    /// Refuses anything that would be ignored, or that could not be graded as written.
    pub fn test(&mut self, found: Found) -> Result<Test> {
        let id = found.id();
        let Found { mut case, shared, folder, suite } = found;
        let name = case.name.take().unwrap_or_default();
        let mut turns =
            test_turns(&mut case, shared, &folder, self).map_err(|error| error.at(place(&case.place, &name)))?;
        tell_apart(&mut turns);
        Ok(Test {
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
            earlier: None,
        })
    }
}

/// Gives every grade of a case a name of its own, since runs are summed up and compared by those names.
fn tell_apart(test_turns: &mut [TestTurn]) {
    let mut taken = HashSet::new();
    for (number, test_turn) in (1..).zip(test_turns) {
        for grader in &mut test_turn.graders {
            let by_turn = (number > 1).then(|| format!(" (turn {number})"));
            for suffix in [String::new()].into_iter().chain(by_turn).chain((2..).map(|number| format!(" ({number})"))) {
                grader.suffix = suffix;
                if !grader.grade_names().iter().any(|name| taken.contains(name)) {
                    break;
                }
            }
            taken.extend(grader.grade_names());
        }
    }
}

fn test_turns(
    case: &mut TestCase,
    mut shared: Vec<Expected>,
    folder: &Path,
    loader: &mut Loader<'_>,
) -> Result<Vec<TestTurn>> {
    if case.history.iter().flatten().any(|message| !matches!(message.content, Content::Text(_))) {
        return Err(Error::invalid("each message of `history` must have one text as its `content`"));
    }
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
    let mut test_turns = Vec::new();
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
        let test_turn = test_turn(std::mem::take(turn), &around, loader);
        test_turns.push(test_turn.map_err(|error| if count > 1 { error.at(format!("turn {number}")) } else { error })?);
    }
    // A case that states nothing still asks for an answer.
    if let (true, Some(last)) = (test_turns.iter().all(|test_turn| test_turn.graders.is_empty()), test_turns.last_mut())
    {
        if has_expected {
            return Err(Error::invalid("its `expected` gives no check a value, so any answer would pass").help(
                "fill the value in; to expect the word null, quote it; to accept any answer, remove `expected`",
            ));
        }
        last.graders.push(Check::TaskCompleted { require_success: true }.into());
    }
    Ok(test_turns)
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

fn test_turn(turn: TurnConfig, around: &Surroundings<'_>, loader: &mut Loader<'_>) -> Result<TestTurn> {
    let keys = around.expected.iter().filter_map(|expected| json!(expected).as_object().cloned());
    let mut test_turn = TestTurn {
        user: turn.user,
        recorded: recorded(turn.output, turn.trace)?,
        reference: turn.reference_output.0,
        gold: turn.gold.as_ref().map(Gold::to_reference).unwrap_or_default(),
        expected: keys.flatten().collect(),
        graders: around.expected.iter().flat_map(Expected::checks).map(Grader::from).collect(),
    };
    for config in turn.graders.iter().flatten() {
        let can_answer =
            |found: Vec<Grader>| found.iter().try_for_each(|grader| can_answer(&test_turn, grader)).map(|()| found);
        let found = loader.graders(config, around).and_then(can_answer);
        test_turn.graders.extend(found.map_err(|error| error.at(format!("grader `{}`", config.kind)))?);
    }
    let is_vacuous = |grader: &&Grader| matches!(&grader.kind, GraderKind::Check(check) if check.is_vacuous());
    if let Some(grader) = test_turn.graders.iter().find(is_vacuous) {
        return Err(Error::invalid(format!(
            "the check `{}` looks for an empty text, so it could never fail",
            grader.name
        ))
        .help("fill the value in, or remove the check"));
    }
    let reads_gold = |grader: &Grader| grader.rubric().is_some_and(|asked| asked.is_gold() || asked.uses("gold"));
    if !test_turn.gold.is_empty() && !test_turn.graders.iter().any(reads_gold) {
        test_turn.graders.extend(loader.graders(&of_type("gold"), around)?);
    }
    if !test_turn.gold.is_empty() {
        gold::items(&test_turn.gold)?;
    }
    let has_code = test_turn.graders.iter().any(|grader| matches!(grader.kind, GraderKind::Code { .. }));
    if test_turn.expected.get("custom").is_some_and(|custom| *custom != json!({})) && !has_code {
        return Err(
            Error::invalid("nothing reads `expected.custom`").help("add a grader with `type: custom`, or remove it")
        );
    }
    Ok(test_turn)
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

/// Refuses a judge's question that needs a right answer which the turn lacks.
fn can_answer(turn: &TestTurn, grader: &Grader) -> Result<()> {
    let GraderKind::Judge { rubric: judged, reference } = &grader.kind else { return Ok(()) };
    let no_reference = reference.as_ref().unwrap_or(&turn.reference).is_empty();
    // A prompt with an `if` may allow for that itself.
    let prompts = || judged.rubric.criteria.iter().flat_map(|criterion| &criterion.prompt);
    let needs =
        |name| judged.uses(name) && !prompts().any(|prompt| prompt.contains("{%") || prompt.contains("default"));
    let lacking = match (no_reference, turn.gold.is_empty()) {
        (true, true) if judged.is_gold() => "gold",
        (true, _) if needs("reference") || needs("references") => "reference_output",
        (_, true) if needs("gold") => "gold",
        _ => return Ok(()),
    };
    Err(Error::invalid(format!("it needs the case's `{lacking}`, and there is none")))
}
