//! A case: one thing to judge.

pub(crate) mod outcome;
pub mod test;
pub(crate) mod turns;

use std::borrow::Cow;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value, json};
use test::Test;

use crate::{Effort, Image, Key, Message, Trace, check::Texts, image, prompt::same_name, text::each_string};

/// One thing to judge. Its serde form is the stored one; [`Case::to_row`] is the one that users see.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Case {
    pub id: String,
    pub input: String,
    pub output: String,
    /// Right answers. Agreeing with any one of them is enough.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reference: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<Passages>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<Message>,
    /// What the agent did, in every turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<Box<Trace>>,
    /// What the user said after the output, and got no answer to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub closing: Vec<Message>,
    /// Set where it was read from a transcript, which records what the agent did even if that was nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transcript: Option<Transcribed>,
    /// The images whose markers stand in its texts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    /// What of it was not understood. Such a case is never graded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unreadable: Option<String>,
    /// Who wrote the output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system: Option<String>,
    /// Related cases share a group, and count as one cluster in every interval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// A person's grade, as written. Never shown to a judge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<Value>,
    /// In a pair, side B. `output` and `system` are then side A.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rival: Option<Rival>,
    /// Where the case stands in its file, such as `row 3`, `line 12` or `page 2`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<String>,
    /// The other columns, by header.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub extra: Map<String, Value>,
    /// Its own turns and graders, as a suite gives them. A case with none is graded by its run's rubric.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<Box<Test>>,
}

/// The sources that an answer should keep to, in the order that they were retrieved. One is written as a plain text.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "Texts")]
pub struct Passages(pub Vec<String>);

impl Passages {
    /// `None` where there is no text.
    pub fn of(passages: Vec<String>) -> Option<Self> {
        passages.iter().any(|passage| !passage.is_empty()).then_some(Self(passages))
    }

    /// All of them, as paragraphs.
    pub fn text(&self) -> Cow<'_, str> {
        match self.0.as_slice() {
            [one] => one.into(),
            several => several.join("\n\n").into(),
        }
    }
}

impl From<Texts> for Passages {
    fn from(texts: Texts) -> Self {
        Self(texts.0)
    }
}

impl Serialize for Passages {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.as_slice() {
            [one] => one.serialize(serializer),
            several => several.serialize(serializer),
        }
    }
}

/// How much of a case a transcript gave.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Transcribed {
    /// The answer stood apart from what came before it.
    Prompt,
    /// One list of messages held it all.
    Whole,
}

/// The second output of a pair.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rival {
    pub output: String,
    pub system: Option<String>,
}

/// A hash of what a case was asked, in which spacing and line ends do not count.
pub fn question_key(history: &[Message], input: &str) -> Key {
    let texts = history.iter().map(Message::text).chain([input.into()]);
    Key::of(texts.map(|text| text.split_whitespace().collect::<Vec<_>>().join(" ")))
}

impl Case {
    /// About how many bytes it adds to a request.
    pub fn size(&self) -> usize {
        let passages = self.context.iter().flat_map(|context| &context.0);
        let texts = [&self.input, &self.output].into_iter().chain(&self.reference).chain(passages);
        let nested = serde_json::to_vec(&(&self.history, &self.trace, &self.closing, &self.rival, &self.extra));
        let images: usize = self.images.iter().map(|image| image.url().len()).sum();
        texts.map(String::len).sum::<usize>() + nested.map_or(0, |json| json.len()) + images
    }

    /// The value in one of the other columns, whose letter case and separators do not matter.
    pub fn column(&self, name: &str) -> Option<&Value> {
        let alike = || self.extra.iter().find(|(header, _)| same_name(header, name)).map(|(_, value)| value);
        self.extra.get(name).or_else(alike)
    }

    /// What its answer took, as far as its columns or its trace record that.
    pub fn effort(&self) -> Effort {
        let number = |name| {
            let value = self.column(name)?;
            let typed = || value.as_str()?.trim().trim_start_matches('$').parse().ok();
            value.as_f64().or_else(typed).filter(|number: &f64| number.is_finite() && *number >= 0.0)
        };
        let traced = self.trace.as_ref().and_then(|trace| trace.duration_ms);
        let ms = || number("duration_ms").or_else(|| number("latency_ms")).or(traced);
        Effort { cost_usd: number("cost_usd"), seconds: number("seconds").or_else(|| Some(ms()? / 1000.0)) }
    }

    /// Moves the data URLs in its texts to its images.
    pub fn lift_images(&mut self) {
        let (mut images, mut fault) = (std::mem::take(&mut self.images), None);
        self.edit_texts(&mut |text| fault = fault.take().or(image::lift(text, &mut images).err()));
        self.images = images;
        self.unreadable = self.unreadable.take().or(fault.map(|error| error.message));
    }

    /// Calls `edit` on each text of the conversation that can hold an image.
    pub fn edit_texts(&mut self, edit: &mut dyn FnMut(&mut String)) {
        let rival = self.rival.iter_mut().map(|rival| &mut rival.output);
        [&mut self.input, &mut self.output].into_iter().chain(rival).for_each(&mut *edit);
        for message in self.history.iter_mut().chain(&mut self.closing) {
            message.edit(edit, |edit, text| edit(text), |_, _| {});
        }
        for step in self.trace.iter_mut().flat_map(|trace| &mut trace.steps) {
            step.reasoning_text.iter_mut().for_each(&mut *edit);
            [&mut step.tool_args, &mut step.tool_result]
                .into_iter()
                .flatten()
                .for_each(|value| each_string(value, edit));
        }
    }

    pub fn context_text(&self) -> Option<Cow<'_, str>> {
        self.context.as_ref().map(Passages::text)
    }

    /// The case as one flat object under the product's field names, which reads back as the same case.
    pub fn to_row(&self) -> Map<String, Value> {
        let (output, system) = if self.rival.is_some() { ("output_a", "system_a") } else { ("output", "system") };
        let reference = match self.reference.as_slice() {
            [] => Value::Null,
            [one] => json!(one),
            several => json!(several),
        };
        let fields = [
            ("id", json!(self.id)),
            ("input", json!(self.input)),
            (output, json!(self.output)),
            ("output_b", json!(self.rival.as_ref().map(|rival| &rival.output))),
            ("reference", reference),
            ("context", json!(self.context_text())),
            ("history", json!((!self.history.is_empty()).then(|| Message::as_texts(&self.history)))),
            ("trace", json!(self.trace)),
            ("closing", json!((!self.closing.is_empty()).then_some(&self.closing))),
            ("transcript", json!(self.transcript)),
            ("images", json!((!self.images.is_empty()).then_some(&self.images))),
            ("unreadable", json!(self.unreadable)),
            (system, json!(self.system)),
            ("system_b", json!(self.rival.as_ref().map(|rival| &rival.system))),
            ("group", json!(self.group)),
            ("label", json!(self.label)),
            ("place", json!(self.place)),
        ];
        let mut row: Map<_, _> = fields
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(name, value)| (name.into(), value))
            .collect();
        for (header, value) in &self.extra {
            row.entry(header).or_insert_with(|| value.clone());
        }
        row
    }
}
