//! Checks a case as it was written into a test: its turns, each with all that grades it.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use assize_core::{
    About, Answer, Content, Criterion, Error, Image, Result,
    check::{Check, Expected},
    checklist, gold, image,
    test::{Grader, GraderKind, Test, TestTurn, place},
};
use serde_json::{Value, json};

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
        let file = case.place.clone();
        let at = |error: Error| error.at(place(&file, &name));
        let checklist = checklist_of(&case).map_err(at)?;
        let mut turns = test_turns(&mut case, shared, &folder, self).map_err(at)?;
        let images = images_of(&case, &mut turns[0], &folder).map_err(at)?;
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
            closing: case.closing.unwrap_or_default(),
            images,
            unreadable: case.unreadable,
            checklist,
            user: case.user,
            timeout: case.timeout,
            retries: case.retries,
            turns,
            earlier: None,
        })
    }
}

fn checklist_of(case: &TestCase) -> Result<Vec<checklist::Item>> {
    match checklist::items(json!(case.checklist))? {
        items if items.is_empty() && case.checklist.is_some() => Err(Error::invalid("its `checklist` is empty")),
        items => Ok(items),
    }
}

/// Reads the case's images. Those that its texts do not mark yet go with its `first` turn.
fn images_of(case: &TestCase, first: &mut TestTurn, folder: &Path) -> Result<Vec<Image>> {
    let mut images = Vec::new();
    let said =
        if case.images.is_empty() { String::new() } else { json!([case.history, case.closing, first]).to_string() };
    for name in case.images.iter() {
        if case.user.is_some() {
            return Err(Error::invalid("a simulated `user` sends no `images`"));
        }
        let marker = image::add(&mut images, assize_input::image_beside(folder, name)?)?;
        if !said.contains(&marker) {
            first.user.extend(["\n", &marker]);
        }
    }
    Ok(images)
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
    let is_whole = turns.len() > 1 || case.user.is_some() || is_a_transcript(case);
    let mut of_case = case.graders.take().unwrap_or_default();
    let unchecked = shared
        .iter()
        .chain(&case.expected)
        .chain(turns.iter().flat_map(|turn| &turn.expected))
        .all(|expected| expected.checks().is_empty())
        && of_case.is_empty()
        && case.checklist.is_none()
        && turns.iter().all(|turn| turn.graders.as_ref().is_none_or(Vec::is_empty));
    let has_expected =
        !shared.is_empty() || case.expected.is_some() || turns.iter().any(|turn| turn.expected.is_some());
    let count = turns.len();
    let has_ideal = turns.iter().any(|turn| turn.gold.is_some() || !turn.reference_output.is_empty());
    if unchecked && !has_expected && !has_ideal && case.user.is_some() {
        of_case.push(of_type("conversation"));
    }
    let metadata = case.metadata.clone().unwrap_or_default();
    let has_history = case.history.as_ref().is_some_and(|history| !history.is_empty());
    let mut test_turns = Vec::new();
    for (number, turn) in (1..).zip(&mut turns) {
        let mut expected = Vec::new();
        let mut stated = OfCase::default();
        if number == count {
            expected.extend(shared.drain(..).chain(case.expected.take()));
            let (graders, has_checklist) = (std::mem::take(&mut of_case), case.checklist.is_some());
            stated = OfCase { expected: expected.len(), graders, has_checklist, is_whole };
        }
        expected.extend(turn.expected.take());
        if unchecked && turn.gold.is_none() && !turn.reference_output.is_empty() {
            turn.graders = Some(vec![of_type("correctness")]);
        }
        let around = Surroundings {
            folder,
            expected: &expected,
            metadata: &metadata,
            has_history: has_history || number > 1 || case.user.is_some(),
        };
        let test_turn = test_turn(std::mem::take(turn), stated, &around, loader);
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

/// Whether it was read from a transcript in which every answer is the agent's own.
fn is_a_transcript(case: &TestCase) -> bool {
    let has_column = |name: &str| case.read_from.iter().any(|(field, _)| field == name);
    has_column("messages") && !has_column("output")
}

/// What the case states, as opposed to its last turn.
#[derive(Default)]
struct OfCase {
    /// How many of the turn's `expected` blocks are the case's. They come first.
    expected: usize,
    graders: Vec<GraderConfig>,
    has_checklist: bool,
    /// Whether the agent gave more answers than the last, which its checklist then covers too.
    is_whole: bool,
}

/// The turns, with what the case says of its last one moved there.
fn turns(case: &mut TestCase) -> Result<Vec<TurnConfig>> {
    let mut turns = match (case.input.take(), case.turns.take().unwrap_or_default()) {
        (None, turns) if let Some(user) = case.user.as_ref().filter(|_| turns.is_empty()) => {
            user.check().map_err(|error| error.at("`user`"))?;
            vec![TurnConfig::default()]
        }
        _ if case.user.is_some() => {
            return Err(Error::invalid("it has a simulated `user`, and also an `input` or `turns`")
                .help("keep one; to begin with fixed messages, put them in `history`"));
        }
        (Some(user), turns) if turns.is_empty() => vec![TurnConfig { user, ..TurnConfig::default() }],
        (Some(_), _) => {
            return Err(Error::invalid("it has both `input` and `turns`").help("make the input the first turn"));
        }
        (None, turns) => turns,
    };
    let last = turns
        .last_mut()
        .ok_or_else(|| Error::invalid("it has neither an `input` nor any `turns`, nor a simulated `user`"))?;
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

fn test_turn(
    turn: TurnConfig,
    of_case: OfCase,
    around: &Surroundings<'_>,
    loader: &mut Loader<'_>,
) -> Result<TestTurn> {
    let keys = around.expected.iter().filter_map(|expected| json!(expected).as_object().cloned());
    let mut test_turn = TestTurn {
        user: turn.user,
        recorded: recorded(turn.output, turn.trace)?,
        reference: turn.reference_output.0,
        gold: turn.gold.as_ref().map(Gold::to_reference).unwrap_or_default(),
        expected: keys.flatten().collect(),
        graders: Vec::new(),
    };
    let scoped = |is_of_case| move |grader: Grader| if is_of_case { grader.of_case() } else { grader };
    for (index, expected) in around.expected.iter().enumerate() {
        test_turn.graders.extend(expected.checks().into_iter().map(Grader::from).map(scoped(index < of_case.expected)));
    }
    let own = turn.graders.into_iter().flatten().map(|config| (config, false));
    for (mut config, is_of_case) in own.chain(of_case.graders.into_iter().map(|config| (config, true))) {
        if config.kind.trim().eq_ignore_ascii_case("checklist") && of_case.is_whole {
            config.about.get_or_insert(About::Conversation);
        }
        let can_answer =
            |found: Vec<Grader>| found.iter().try_for_each(|grader| can_answer(&test_turn, grader)).map(|()| found);
        let found = loader.graders(&config, around).and_then(can_answer);
        let found = found.map_err(|error| error.at(format!("grader `{}`", config.kind)))?;
        test_turn.graders.extend(found.into_iter().map(scoped(is_of_case)));
    }
    let reads_checklist = |grader: &Grader| {
        grader.rubric().is_some_and(|asked| asked.rubric.criteria.iter().any(Criterion::is_checklist))
    };
    match (of_case.has_checklist, test_turn.graders.iter().any(reads_checklist)) {
        (true, false) => {
            let config =
                GraderConfig { about: of_case.is_whole.then_some(About::Conversation), ..of_type("checklist") };
            test_turn.graders.extend(loader.graders(&config, around)?.into_iter().map(Grader::of_case));
        }
        (false, true) if test_turn.graders.iter().any(|grader| grader.name == "checklist") => {
            return Err(Error::invalid("it is graded by a checklist, and has none").help("add `checklist` to the case"));
        }
        _ => {}
    }
    let is_vacuous = |grader: &&Grader| matches!(&grader.kind, GraderKind::Check(check) if check.is_vacuous());
    if let Some(grader) = test_turn.graders.iter().find(is_vacuous) {
        return Err(Error::invalid(format!(
            "the check `{}` looks for {}, so it could never fail",
            grader.name,
            if grader.name == "tool_calls" { "no call" } else { "an empty text" }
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
    let cost_usd = trace.as_ref().and_then(|trace| trace.get("cost_usd")).cloned();
    let fields = [("output", output), ("trace", trace.into()), ("cost_usd", cost_usd.into())];
    Answer::from_json(fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()).map(Some)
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
