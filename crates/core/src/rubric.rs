//! Rubrics as users write them, and the checks that make one usable.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Error, Key, Result, Scale, builtin,
    check::{Check, Expected},
    template::{Template, label_is_never_sent},
    yaml,
};

const MAX_CRITERIA: usize = 200;

/// Criteria on one scale, with weights, hard minimums and a threshold.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rubric {
    #[serde(default)]
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(default)]
    pub scale: Scale,
    /// The lowest weighted mean that passes. A pass/fail rubric has none: every criterion must pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub threshold: Option<f64>,
    /// Free checks, in the keys of a suite's `expected`. When one fails, so does the case, and no judge is paid.
    #[serde(default, deserialize_with = "Expected::unless_keyless", skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Expected>")]
    pub checks: Option<Expected>,
    pub criteria: Vec<Criterion>,
}

/// One question put to the judge about a case.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Criterion {
    pub name: String,
    /// The built-in criterion that this one is.
    #[serde(rename = "use", skip_serializing_if = "Option::is_none")]
    pub builtin: Option<String>,
    /// What a good output does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The user's own prompt, in place of a description.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// What is graded: the last output, or the whole conversation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub about: Option<About>,
    /// Relative; 1 when unset.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weight: Option<f64>,
    /// A score below this fails the case, whatever the mean.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<f64>,
    /// What scores mean, in the order that the judge reads them.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub levels: IndexMap<String, String>,
    /// Graded cases that show the judge where the line is.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<Example>,
    /// The fields and columns that the judge sees beside a description. Empty means the six usual ones.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
    /// The criterion is skipped for a case that lacks one of these.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<String>,
    /// With `false`, a case does not pass on this criterion alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sufficient: Option<bool>,
    /// Where a judge that answers with a probability decides, in place of its own calibration.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bands: Option<Bands>,
}

/// What a criterion grades.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum About {
    /// The answer to the last turn.
    #[default]
    Output,
    /// All that the assistant said and did, in every turn.
    Conversation,
}

/// A worked example: a case and the score that it deserves (1 or 0 on pass/fail).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Example {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub input: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    pub output: String,
    pub score: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explanation: Option<String>,
}

/// A probability at or above `pass` passes, one below `fail` fails, and one between is for review.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Bands {
    pub fail: f64,
    pub pass: f64,
}

impl Bands {
    /// Even odds are how a judge withholds its verdict, as on a changed number. No bands overrule that.
    pub const WITHHELD: f64 = 0.5;

    pub fn passes(self, probability: f64) -> Option<bool> {
        let decided = probability >= self.pass || probability < self.fail;
        (decided && probability != Self::WITHHELD).then_some(probability >= self.pass)
    }
}

impl Rubric {
    /// Reads and checks a rubric. One with no name is named after `file`.
    pub fn parse(text: &str, file: &str) -> Result<Self> {
        let mut rubric: Self = yaml::parse(text, file)?;
        if rubric.name.trim().is_empty() {
            rubric.name = std::path::Path::new(file).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        }
        rubric.checked().map_err(|error| error.at(file))
    }

    /// Fills in each `use:` and refuses anything that could not be judged as written.
    pub fn checked(mut self) -> Result<Self> {
        self.check_threshold()?;
        if self.criteria.is_empty() || self.criteria.len() > MAX_CRITERIA {
            let count = self.criteria.len();
            return Err(Error::invalid(format!("a rubric needs 1 to {MAX_CRITERIA} criteria, and this has {count}")));
        }
        let mut names = Vec::new();
        for (number, criterion) in (1..).zip(&mut self.criteria) {
            criterion.fill_in().and_then(|()| criterion.check(self.scale)).map_err(|error| match &*criterion.name {
                "" => error.at(format!("criterion {number}")),
                name => error.at(format!("criterion `{name}`")),
            })?;
            if names.contains(&criterion.name) {
                return Err(Error::invalid(format!("two criteria are named `{}`", criterion.name)));
            }
            names.push(criterion.name.clone());
        }
        if self.criteria.iter().all(|criterion| criterion.weight() == 0.0) {
            return Err(Error::invalid("every weight is 0").help("give at least one criterion a weight above 0"));
        }
        self.check_checks().map_err(|error| error.at("`checks`"))?;
        Ok(self)
    }

    fn check_checks(&self) -> Result<()> {
        let Some(expected) = &self.checks else { return Ok(()) };
        let checks = expected.checks();
        let is_a_criterion = |check: &&Check| self.criteria.iter().any(|criterion| criterion.name == check.name());
        if expected.custom.is_some() {
            Err(Error::invalid("`custom` is for a suite's own graders"))
        } else if checks.is_empty() || checks.iter().any(Check::is_vacuous) {
            Err(Error::invalid("a check has no value, so it could never fail")
                .help("fill the value in, or remove the check"))
        } else if let Some(check) = checks.iter().find(is_a_criterion) {
            Err(Error::invalid(format!("a criterion has the name of the check `{}`", check.name())).help("rename it"))
        } else {
            Ok(())
        }
    }

    fn check_threshold(&self) -> Result<()> {
        match (self.scale, self.threshold) {
            (Scale::PassFail, None) => Ok(()),
            (Scale::PassFail, Some(_)) => {
                Err(Error::invalid("a pass_fail rubric takes no `threshold`")
                    .help("remove it: every criterion must pass"))
            }
            (scale, None) => Err(Error::invalid("the rubric has no `threshold`")
                .help(format!("add the lowest mean score that passes, from {scale}, or use `scale: pass_fail`"))),
            (scale, Some(threshold)) => on_scale("threshold", threshold, scale),
        }
    }

    /// The lowest score at which `criterion`'s own grade passes.
    pub fn bar(&self, criterion: &Criterion) -> f64 {
        match self.scale {
            Scale::PassFail => 1.0,
            scale => criterion.min.or(self.threshold).unwrap_or(scale.top()),
        }
    }

    /// A hash of all that affects a verdict. The rubric's own name and description do not.
    pub fn fingerprint(&self) -> Key {
        let judged = serde_json::to_vec(&(self.scale, self.threshold, &self.criteria));
        Key::of(judged.into_iter().chain(self.checks.iter().flat_map(serde_json::to_vec)))
    }
}

impl Criterion {
    pub fn weight(&self) -> f64 {
        self.weight.unwrap_or(1.0)
    }

    pub fn is_gold(&self) -> bool {
        self.builtin.as_deref() == Some("gold")
    }

    pub fn is_checklist(&self) -> bool {
        self.builtin.as_deref() == Some("checklist")
    }

    /// The levels as scores, in their written order.
    pub fn scored_levels(&self) -> impl Iterator<Item = (f64, &str)> {
        self.levels.iter().filter_map(|(level, text)| Some((level_score(level)?, text.as_str())))
    }

    fn fill_in(&mut self) -> Result<()> {
        let Some(name) = &self.builtin else { return Ok(()) };
        let builtin = builtin::criterion(name)?;
        if self.prompt.is_some()
            || self.description.as_ref().is_some_and(|own| Some(own) != builtin.description.as_ref())
        {
            return Err(Error::invalid(format!("`use: {name}` brings its own wording"))
                .help("remove `use` to word the criterion yourself, or remove `description` and `prompt`"));
        }
        if self.about.is_some_and(|about| about != builtin.about.unwrap_or_default()) && !self.is_checklist() {
            return Err(Error::invalid(format!("`use: {name}` says itself what it is about"))
                .help("remove `about`, or remove `use` and word the criterion yourself"));
        }
        self.about = self.about.or(builtin.about);
        if self.name.is_empty() {
            self.name.clone_from(name);
        }
        self.description.clone_from(&builtin.description);
        if self.fields.is_empty() {
            self.fields.clone_from(&builtin.fields);
        }
        self.needs.extend(builtin.needs.iter().filter(|need| !self.needs.contains(need)).cloned().collect::<Vec<_>>());
        Ok(())
    }

    fn check(&self, scale: Scale) -> Result<()> {
        let blank = |text: &Option<String>| text.as_ref().is_none_or(|text| text.trim().is_empty());
        if self.name.trim().is_empty() {
            return Err(Error::invalid("it has no `name`"));
        }
        if blank(&self.description) && blank(&self.prompt) {
            return Err(Error::invalid("it asks nothing").help("add a `description`, a `prompt` or `use`"));
        }
        self.prompt.as_deref().map(Template::new).transpose()?;
        if self.fields.iter().chain(&self.needs).any(|field| field.eq_ignore_ascii_case("label")) {
            return Err(label_is_never_sent());
        }
        if !(0.0..=1e9).contains(&self.weight()) {
            return Err(Error::invalid(format!("weight {} is not between 0 and a billion", self.weight())));
        }
        self.min.map(|min| on_scale("min", min, scale)).transpose()?;
        for level in self.levels.keys() {
            let score = level_score(level).ok_or_else(|| Error::invalid(format!("level `{level}` is not a score")))?;
            on_scale("level", score, scale)?;
        }
        self.examples.iter().try_for_each(|example| on_scale("example score", example.score, scale))?;
        match self.bands {
            Some(Bands { fail, pass }) if !(0.0 <= fail && fail <= pass && pass <= 1.0) => {
                Err(Error::invalid("`bands` needs 0 <= fail <= pass <= 1"))
            }
            _ => Ok(()),
        }
    }
}

fn level_score(level: &str) -> Option<f64> {
    match level.to_lowercase().as_str() {
        "pass" => Some(1.0),
        "fail" => Some(0.0),
        number => number.parse().ok(),
    }
}

fn on_scale(what: &str, value: f64, scale: Scale) -> Result<()> {
    if scale.contains(value) {
        return Ok(());
    }
    let (low, high) = (scale.bottom(), scale.top());
    Err(Error::invalid(format!("{what} {value} is not on the scale, {scale}"))
        .help(format!("use a number from {low} to {high}, or change `scale`")))
}
