//! A case: one thing to judge.

pub(crate) mod outcome;
pub mod test;

use std::borrow::Cow;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value, json};
use test::Test;

use crate::{Key, Message, Trace, check::Texts};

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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<Box<Trace>>,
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
        let nested = serde_json::to_vec(&(&self.history, &self.trace, &self.rival, &self.extra));
        texts.map(String::len).sum::<usize>() + nested.map_or(0, |json| json.len())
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
