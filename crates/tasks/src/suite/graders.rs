//! Turns each `graders:` entry into a check, a piece of the user's code, or a rubric for a judge.

use std::{collections::HashMap, path::Path, sync::Arc};

use assize_config::{Rubrics, judge_name};
use assize_core::{
    About, Criterion, Error, Key, Result, Rubric, Scale, builtin,
    check::{Check, Expected},
    prompt::{OPTIONAL_COLUMNS, OTHER_FIELDS, Template, USUAL_FIELDS, same_name},
    reply::stated_scale,
    test::{Function, Grader, GraderKind, JudgedRubric},
};
use serde_json::{Map, Value, json};

use super::{
    file::{CriterionConfig, GraderConfig, Written, from_json},
    prompt,
};

const DEFAULT_TASK: &str = "The output does what the input asks, correctly and completely.";
const RUBRIC_SCALE: Scale = Scale::Range { low: 1, high: 5 };
const RUBRIC_FRACTION: f64 = 0.7;

/// The variables that a suite gives to prompts, besides a case's fields and its `metadata`.
const VARIABLES: [&str; 6] = ["task", "test_case_name", "description", "expected", "reference_tools", "gold"];

/// What a grader's meaning depends on, besides its own keys.
pub(super) struct Surroundings<'a> {
    /// Where a rubric file is looked for.
    pub folder: &'a Path,
    pub expected: &'a [Expected],
    pub metadata: &'a Map<String, Value>,
    pub has_history: bool,
}

/// Checks cases into tests. Those that ask a judge the same share one rubric.
pub struct Loader<'a> {
    /// The rubrics saved in the store, which graders may name.
    saved: &'a [Rubric],
    known: HashMap<Key, Arc<JudgedRubric>>,
}

impl<'a> Loader<'a> {
    pub fn new(saved: &'a [Rubric]) -> Self {
        Self { saved, known: HashMap::new() }
    }

    /// One grader, or for a rubric that has checks, those and then the rubric.
    pub(super) fn graders(&mut self, config: &GraderConfig, around: &Surroundings<'_>) -> Result<Vec<Grader>> {
        let kind = config.kind.trim().to_lowercase();
        let name = config.name.clone().unwrap_or_else(|| kind.clone());
        if Check::NAMES.contains(&kind.as_str()) {
            return Ok(vec![Grader::new(name, GraderKind::Check(check(&kind, config, around.expected)?))]);
        }
        if kind == "custom" {
            only(config, &["module", "function", "params", "threshold"])?;
            let (Some(module), Some(function)) = (&config.module, &config.function) else {
                return Err(Error::invalid("it needs a `module` and a `function`"));
            };
            let (params, threshold) = (config.params.clone().unwrap_or_default(), config.threshold);
            let kind = GraderKind::Code {
                function: Function { module: module.clone(), name: function.clone() },
                params,
                threshold,
            };
            return Ok(vec![Grader::new(config.name.as_ref().unwrap_or(function).clone(), kind)]);
        }
        let mut config = lift_params(config)?;
        let reference = config.reference.take().map(|texts| texts.0);
        let judged = self.rubric(&kind, &name, &config, around)?;
        let name = match (judged.rubric.criteria.as_slice(), &config.name) {
            ([only], None) => only.name.clone(),
            _ => name,
        };
        Ok(Grader::of_rubric(name, judged, reference))
    }

    fn rubric(
        &mut self,
        kind: &str,
        name: &str,
        config: &GraderConfig,
        around: &Surroundings<'_>,
    ) -> Result<Arc<JudgedRubric>> {
        let columns: Vec<_> = around.metadata.keys().collect();
        let key = Key::of([json!([config, around.folder.to_string_lossy(), columns, around.has_history]).to_string()]);
        if let Some(judged) = self.known.get(&key) {
            return Ok(judged.clone());
        }
        let mut rubric = match kind {
            "llm" => llm(name, config, around)?,
            "llm_rubric" | "rubric" => llm_rubric(config, around, self.saved)?,
            _ if builtin::names().any(|builtin| builtin == kind) => {
                only(config, &["model", "provider", "threshold", "pass_threshold", "about"])?;
                with_threshold(builtin::rubric(kind)?, config)?
            }
            _ => {
                let kinds = ["llm", "llm_rubric", "custom"].into_iter().chain(builtin::names()).chain(Check::NAMES);
                return Err(Error::invalid("there is no such type of grader").suggest(kind, kinds));
            }
        };
        let mut variables = Vec::new();
        for criterion in &mut rubric.criteria {
            criterion.about = criterion.about.or(config.about);
            variables.extend(show_the_case(criterion, around)?);
        }
        let (rubric, judge) = (rubric.checked()?, judge_name(config.provider.as_deref(), config.model.as_deref()));
        let task = config.task.clone().unwrap_or_else(|| DEFAULT_TASK.to_owned());
        let judged = Arc::new(JudgedRubric::new(rubric, judge, task, variables));
        self.known.insert(key, judged.clone());
        Ok(judged)
    }
}

/// The keys that are set, less `type` and `name`.
fn keys(config: &GraderConfig) -> Map<String, Value> {
    let Value::Object(mut keys) = json!(config) else { return Map::new() };
    keys.retain(|key, value| !["type", "name"].contains(&key.as_str()) && !value.is_null() && *value != json!({}));
    keys
}

/// Refuses a key that this type of grader would ignore.
fn only(config: &GraderConfig, allowed: &[&str]) -> Result<()> {
    match keys(config).keys().find(|key| !allowed.contains(&key.as_str())) {
        Some(key) => {
            Err(Error::invalid(format!("it takes no `{key}`")).help(format!("it takes: {}", allowed.join(", "))))
        }
        None => Ok(()),
    }
}

/// A judge's grader may have its keys under `params`, as the other graders do.
fn lift_params(config: &GraderConfig) -> Result<GraderConfig> {
    let Some(mut params) = config.params.clone() else { return Ok(config.clone()) };
    if params.shift_remove("temperature").is_some_and(|temperature| temperature.as_f64() != Some(0.0)) {
        return Err(
            Error::invalid("`temperature` is a setting of the judge").help("set it under `judges` in the config")
        );
    }
    let mut all = keys(&GraderConfig { params: None, ..config.clone() });
    all.extend(params.into_iter().chain([("type".into(), json!(config.kind)), ("name".into(), json!(config.name))]));
    from_json(all.into()).map_err(|error| error.at("`params`"))
}

fn check(kind: &str, config: &GraderConfig, expected: &[Expected]) -> Result<Check> {
    only(config, &["params", "values", "required", "pattern", "case_sensitive"])?;
    // As in evaldeck, what the grader leaves out comes from the `expected` key of the same kind.
    let inherited = expected.iter().flat_map(Expected::checks).rfind(|check| check.name() == kind);
    let mut options = match json!(inherited) {
        Value::Object(options) => options,
        _ => Map::from_iter([("type".to_owned(), json!(kind))]),
    };
    let mut own = keys(config);
    own.shift_remove("params");
    options
        .extend(own.into_iter().chain(config.params.clone().unwrap_or_default()).filter(|(_, value)| !value.is_null()));
    if options.shift_remove("field").is_some_and(|field| field != "output") {
        return Err(Error::invalid("the only `field` that a check can read is `output`"));
    }
    if options.values().any(|value| *value == json!([])) {
        return Err(Error::invalid("its list is empty, so it could never fail"));
    }
    from_json(options.into()).map_err(|error| error.at("`params`"))
}

fn llm(name: &str, config: &GraderConfig, around: &Surroundings<'_>) -> Result<Rubric> {
    only(config, &["prompt", "task", "about", "model", "provider", "scale", "threshold", "pass_threshold"])?;
    let prompt = config.prompt.as_deref().unwrap_or_default();
    let stated = || stated_scale(prompt);
    let asks_for = |word| prompt.split(|c: char| !c.is_alphabetic()).any(|own| own.eq_ignore_ascii_case(word));
    let scale = match (config.scale, config.threshold.or(config.pass_threshold)) {
        (Some(scale), _) => scale,
        // With no prompt, the scale is ours to choose.
        (None, Some(threshold)) if config.prompt.is_none() && threshold <= 1.0 => Scale::default(),
        (None, Some(threshold)) => stated().ok_or_else(|| {
            Error::invalid(format!("it has a threshold of {threshold}, but its prompt does not state one clear scale"))
                .help(
                    "add `scale: [1, 5]`, or whichever range the prompt means; for PASS or FAIL, remove the threshold",
                )
        })?,
        // The missing threshold is then refused, rather than a score being read as a verdict.
        (None, None) if !["pass", "yes", "true"].into_iter().any(asks_for) => stated().unwrap_or(Scale::PassFail),
        (None, None) => Scale::PassFail,
    };
    let criterion = match &config.prompt {
        Some(prompt) => Criterion { prompt: Some(template(prompt, around)?), ..Criterion::default() },
        None => Criterion {
            description: Some(config.task.as_deref().unwrap_or(DEFAULT_TASK).into()),
            ..Criterion::default()
        },
    };
    let criteria = vec![Criterion { name: name.to_owned(), ..criterion }];
    with_threshold(Rubric { name: name.to_owned(), scale, criteria, ..Rubric::default() }, config)
}

fn llm_rubric(config: &GraderConfig, around: &Surroundings<'_>, saved: &[Rubric]) -> Result<Rubric> {
    let written = match &config.rubric {
        None => return Err(Error::invalid("it has no `rubric`").help("give it criteria by name, or a rubric file")),
        Some(Written::Full(criteria)) => criteria,
        Some(Written::Short(name)) => {
            only(config, &["rubric", "about", "model", "provider", "threshold", "pass_threshold"])?;
            return with_threshold(Rubrics { saved, folder: Some(around.folder) }.find(name)?, config);
        }
    };
    only(config, &["rubric", "task", "about", "model", "provider", "scale", "threshold", "pass_threshold"])?;
    let criterion = |(name, written): (&String, &Written<CriterionConfig>)| {
        let CriterionConfig { description, prompt, about, weight, min, levels } = match written.clone() {
            Written::Short(description) => CriterionConfig { description: Some(description), ..Default::default() },
            Written::Full(criterion) => criterion,
        };
        let task = config.task.as_ref().map(|task| format!("\nThe task: {task}")).unwrap_or_default();
        let description = description.map(|description| description + &task);
        let prompt = prompt.map(|prompt| template(&prompt, around)).transpose()?;
        Ok(Criterion { name: name.clone(), description, prompt, about, weight, min, levels, ..Criterion::default() })
    };
    let criteria = written.iter().map(criterion).collect::<Result<_>>()?;
    let scale = config.scale.unwrap_or(RUBRIC_SCALE);
    let threshold = (scale != Scale::PassFail).then(|| fraction_of(scale, RUBRIC_FRACTION));
    with_threshold(Rubric { name: "llm_rubric".to_owned(), scale, threshold, criteria, ..Rubric::default() }, config)
}

/// Puts the grader's threshold, if it has one, on the rubric's scale.
fn with_threshold(mut rubric: Rubric, config: &GraderConfig) -> Result<Rubric> {
    let scale = rubric.scale;
    // Taken as a score, 1 would pass all or nearly all of such a scale.
    let one_is_the_top = scale.bottom() >= 1.0 || scale.top() >= 10.0;
    rubric.threshold = match (config.threshold, config.pass_threshold) {
        (Some(_), Some(_)) => return Err(Error::invalid("it has both `threshold` and `pass_threshold`; keep one")),
        (Some(part), None) if 0.0 < part && part < 1.0 || part == 1.0 && one_is_the_top => {
            Some(fraction_of(scale, part))
        }
        (None, Some(part)) if (0.0..=1.0).contains(&part) => Some(fraction_of(scale, part)),
        (None, Some(part)) => return Err(Error::invalid(format!("`pass_threshold` {part} is not between 0 and 1"))),
        (score, None) => score.or(rubric.threshold),
    };
    Ok(rubric)
}

/// Rounded, so that 0.07 of 100 is 7.
fn fraction_of(scale: Scale, part: f64) -> f64 {
    ((part * scale.top() * 1e9).round() / 1e9).max(scale.bottom())
}

fn variables<'a>(around: &'a Surroundings<'_>) -> Vec<&'a str> {
    let built_in = USUAL_FIELDS.into_iter().chain(OTHER_FIELDS).chain(OPTIONAL_COLUMNS).chain(VARIABLES);
    built_in.chain(around.metadata.keys().map(String::as_str)).collect()
}

fn template(prompt: &str, around: &Surroundings<'_>) -> Result<String> {
    prompt::to_template(prompt, &variables(around))
}

/// Attaches what a prompt leaves out and a judge cannot do without: the answer, and the conversation before it.
/// Returns the prompt's variables, having refused any unknown one.
fn show_the_case(criterion: &mut Criterion, around: &Surroundings<'_>) -> Result<Vec<String>> {
    let Some(prompt) = &criterion.prompt else { return Ok(Vec::new()) };
    let named = Template::new(prompt)?.variables().to_vec();
    let known = variables(around);
    let is_known = |name: &str| known.contains(&name) || around.metadata.keys().any(|key| same_name(key, name));
    if let Some(name) = named.iter().find(|name| !is_known(name)) {
        return Err(Error::invalid(format!("the prompt has no variable `{name}`")).suggest(name, known));
    }
    let shows = |field: &str| named.iter().chain(&criterion.fields).any(|name| name == field);
    // A prompt that names no part of the case has all of it attached.
    if named.iter().any(|name| name != "today_date")
        && !shows("conversation")
        && criterion.about != Some(About::Conversation)
    {
        let history = (around.has_history && !shows("history")).then_some("history");
        let unseen = !shows("output") && !shows("trace");
        let input = (unseen && !shows("input")).then_some("input");
        let attached = history.into_iter().chain(input).chain(unseen.then_some("output"));
        criterion.fields.extend(attached.map(String::from));
    }
    Ok(named)
}
