//! Putting a case into a prompt as data: its fields, the delimiters around them, and users' templates.

use std::{borrow::Cow, fmt::Write};

use minijinja::value::Serde;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{About, Case, Key, Result, Step, text::text, trace::steps_in, yaml};
pub use crate::{phrases::Phrases, template::Template};

/// The fields that a judge sees unless a criterion names others, in the order it reads them.
pub const USUAL_FIELDS: [&str; 6] = ["context", "history", "input", "reference", "trace", "output"];

/// The names that a prompt can use besides the usual fields and the file's other columns.
pub const OTHER_FIELDS: [&str; 6] = ["today_date", "references", "id", "system", "group", "conversation"];

/// Columns that built-in criteria use where they are there, so that a file may lack them.
pub const OPTIONAL_COLUMNS: [&str; 2] = ["goal", "system_prompt"];

/// What the judge of a whole conversation sees unless a criterion names others.
pub const CONVERSATION_FIELDS: [&str; 4] = ["context", "goal", "reference", "conversation"];

/// The fixed parts of every grading prompt, from `data/prompts.yaml`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Wording {
    pub role: String,
    pub tags: String,
    pub guard: String,
    pub pass_fail: String,
    pub range: String,
    pub reply: String,
    pub reply_all: String,
    pub conveys: String,
}

/// What prompts depend on besides the rubric and the case. A run stores it, so that they can be rebuilt.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    pub wording: Wording,
    #[serde(default)]
    pub phrases: Phrases,
    /// The value of `today_date`.
    pub today: String,
    /// Each field with the header it was read from, so that a prompt can name either.
    pub columns: Vec<(String, String)>,
    /// See [`crate::Reading::whole_transcripts`].
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub whole_transcripts: bool,
}

impl Setting {
    pub fn new(today: String) -> Result<Self> {
        let wording = yaml::parse(include_str!("../data/prompts.yaml"), "prompts.yaml")?;
        Ok(Self { wording, phrases: Phrases::current().clone(), today, columns: Vec::new(), whole_transcripts: false })
    }

    /// The fixed parts of a prompt, in the words that suit what its criterion is `about`.
    pub fn wording_about(&self, about: About) -> Cow<'_, Wording> {
        if about == About::Output {
            return Cow::Borrowed(&self.wording);
        }
        let [role, tags, pass_fail, range, reply, reply_all] =
            ["role", "tags", "pass_fail", "range", "reply", "reply_all"]
                .map(|name| self.phrases.about(about, name).into());
        Cow::Owned(Wording { role, tags, pass_fail, range, reply, reply_all, ..self.wording.clone() })
    }

    /// Whether tools returned something that the case's answer can be checked against.
    pub(crate) fn has_tool_evidence(&self, case: &Case) -> bool {
        case.steps().iter().any(Step::is_evidence) && self.phrases.has_turns()
    }

    /// The field that `name` stands for: itself, unless it is the header that a field was read from.
    pub fn field<'a>(&'a self, name: &'a str) -> &'a str {
        let is_field = USUAL_FIELDS.contains(&name) || OTHER_FIELDS.contains(&name);
        let read_as = self.columns.iter().find(|(_, header)| !is_field && same_name(header, name));
        read_as.map_or(name, |(field, _)| field)
    }

    /// The text of a field or column, or `None` where the case has none. A label is never given.
    pub fn text<'a>(&'a self, case: &'a Case, name: &str) -> Option<Cow<'a, str>> {
        let text = match self.field(name) {
            "input" => case.input.as_str().into(),
            "output" => case.output.as_str().into(),
            "id" => case.id.as_str().into(),
            "today_date" => self.today.as_str().into(),
            "context" => case.context_text()?,
            "system" => case.system.as_deref()?.into(),
            "group" => case.group.as_deref()?.into(),
            "trace" => case.trace.as_ref()?.text_in(&self.phrases).into(),
            "history" => {
                let messages = case.history_in(&self.phrases);
                lines(messages.iter().map(|message| self.phrases.fill("message", &[&message.role, &message.text()])))
            }
            "conversation" if self.phrases.has_turns() => case.conversation_in(&self.phrases).into(),
            "system_prompt" if case.column("system_prompt").is_none() => {
                lines(case.history.iter().filter(|message| message.is_instruction()).map(|said| said.text().into()))
            }
            "reference" | "references" => match case.reference.as_slice() {
                [one] => one.as_str().into(),
                several => lines(several.iter().map(|reference| self.phrases.fill("one_reference", &[reference]))),
            },
            "label" => return None,
            column => match case.column(column)? {
                Value::String(text) => text.as_str().into(),
                other => text(other.clone()).into(),
            },
        };
        Some(text).filter(|text: &Cow<'_, str>| !text.trim().is_empty())
    }

    /// Those of `names` that the case has, each with its text. Steps that the history shows are not in the trace again.
    pub fn texts<'a>(
        &'a self,
        case: &'a Case,
        names: impl IntoIterator<Item = &'a str>,
    ) -> Vec<(&'a str, Cow<'a, str>)> {
        let names: Vec<_> = names.into_iter().collect();
        let is_in_history = |step: &Step| step.earlier_turn.is_some() && !case.history.is_empty();
        let text = |name| match self.field(name) {
            "trace" if names.contains(&"history") && case.steps().iter().any(is_in_history) => {
                let mut rest = case.steps().iter().filter(|step| !is_in_history(step)).peekable();
                rest.peek().is_some().then(|| steps_in(rest, &self.phrases).into())
            }
            _ => self.text(case, name),
        };
        names.iter().filter_map(|name| Some((*name, text(name)?))).collect()
    }
}

impl Template {
    /// The prompt for `case`, or `None` when it prints something that the case lacks.
    pub fn render(&self, case: &Case, setting: &Setting) -> Result<Option<String>> {
        self.render_with(case, setting, &[])
    }

    /// As [`Template::render`], with `given` variables that take the place of the case's.
    pub fn render_with(&self, case: &Case, setting: &Setting, given: &[(&str, &str)]) -> Result<Option<String>> {
        let given = |name: &str| given.iter().find(|(given, _)| *given == name).map(|(_, text)| (*text).into());
        self.fill(|name| given(name).or_else(|| variable(case, setting, name)))
    }
}

fn variable(case: &Case, setting: &Setting, name: &str) -> Option<minijinja::Value> {
    match (setting.field(name), setting.text(case, name)) {
        // A first turn has no history, and that is no reason to skip it.
        ("input" | "output" | "history", text) => Some(text.unwrap_or_default().into()),
        ("references", Some(_)) => Some(case.reference.iter().collect()),
        (column, text) => match case.column(column) {
            Some(nested) if text.is_some() && (nested.is_object() || nested.is_array()) => Some(Serde(nested).into()),
            _ => text.map(Into::into),
        },
    }
}

fn lines<'a>(lines: impl Iterator<Item = String>) -> Cow<'a, str> {
    lines.collect::<Vec<_>>().join("\n").into()
}

/// Whether two column names differ only in letter case and separators, so that `patient_age` finds "Patient age".
pub fn same_name(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
    }
    letters(a).eq(letters(b))
}

/// Wraps each text in tags that no text can close: their names end in a code that none of the texts holds.
/// The code comes from the texts' hash, so the same case always gives the same prompt.
pub fn blocks<T: AsRef<str>>(texts: &[(&str, T)]) -> String {
    let mut key = Key::of(texts.iter().map(|(_, text)| text.as_ref()));
    let code = loop {
        let code = hex::encode(&key.0[..4]);
        if !texts.iter().any(|(_, text)| text.as_ref().contains(&code)) {
            break code;
        }
        key = Key::of([key.0]);
    };
    let mut prompt = String::with_capacity(texts.iter().map(|(_, text)| text.as_ref().len() + 64).sum());
    for (name, text) in texts {
        let gap = if prompt.is_empty() { "" } else { "\n\n" };
        // Writing to a String cannot fail.
        let _ = write!(prompt, "{gap}<{name}-{code}>\n{}\n</{name}-{code}>", text.as_ref());
    }
    prompt
}
