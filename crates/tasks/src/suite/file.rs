//! Test cases as users write them.

use std::{fmt, path::PathBuf};

use assize_core::{
    About, Message, Passages, Result, Scale, Seconds,
    check::{Expected, Texts},
    checklist,
    gold::Item,
    user::SimulatedUser,
    yaml,
};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{
        self, DeserializeOwned, MapAccess, SeqAccess, Visitor,
        value::{MapAccessDeserializer, SeqAccessDeserializer},
    },
};
use serde_json::{Map, Value};

/// One test case. With `cases` or `data`, it stands for several, which share its other keys.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TestCase {
    /// Unique in its suite. The case's id is `suite/name`.
    pub name: Option<String>,
    pub description: Option<String>,
    /// What the user says, in a case of one turn.
    pub input: Option<String>,
    /// A conversation. It stops at the first turn that does not pass.
    pub turns: Option<Vec<TurnConfig>>,
    pub user: Option<SimulatedUser>,
    /// The images that go with the first turn: files beside this one, or data URLs.
    pub images: Texts,
    /// Messages that came before the first turn.
    #[schemars(with = "Option<Vec<IndexMap<String, String>>>")]
    pub history: Option<Vec<Message>>,

    /// Checks. Those on tools, cost and time cover every turn, and the rest read the last.
    #[serde(deserialize_with = "Expected::unless_keyless")]
    #[schemars(with = "Option<Expected>")]
    pub expected: Option<Expected>,
    /// Graders of the last turn.
    pub graders: Option<Vec<GraderConfig>>,
    /// Right answers to the last turn. Agreeing with one is enough.
    #[serde(alias = "reference")]
    pub reference_output: Texts,
    /// The tools that an ideal answer calls, for prompts and custom graders.
    pub reference_tools: Texts,
    /// The ideal answer to the last turn: a text, or a list of items.
    pub gold: Option<Gold>,
    /// What the answers should do, for points, and for negative points what they must not.
    pub checklist: Option<Vec<Written<checklist::Item>>>,
    /// The source that the answer should keep to, or its passages. The agent is given it too.
    #[serde(deserialize_with = "passages")]
    #[schemars(with = "Texts")]
    pub context: Option<Passages>,
    /// A recorded answer to the last turn, which is graded when there is no agent.
    pub output: Option<String>,
    /// The recorded answer's trace.
    pub trace: Option<Value>,
    /// What the user said after the recorded answer.
    #[schemars(with = "Option<Vec<IndexMap<String, String>>>")]
    pub closing: Option<Vec<Message>>,
    /// What was not understood in the row that it was read from. The case is then an error.
    #[schemars(skip)]
    pub unreadable: Option<String>,
    /// A person's grade of the recorded answer.
    pub label: Option<Value>,

    /// With `true`, a new failure loses a `--baseline` gate whatever the statistics. With `false`, only the statistics
    /// count. Left out, a newly forbidden tool or text loses the gate, and so does a failure that repeats.
    #[serde(deserialize_with = "yaml::switch")]
    pub critical: Option<bool>,
    pub tags: Texts,
    /// Related cases share a group, and count as one in every interval.
    pub group: Option<String>,
    /// Sent to the agent, and usable in prompts by name.
    pub metadata: Option<Map<String, Value>>,
    /// Seconds for each answer.
    pub timeout: Option<Seconds>,
    pub retries: Option<u32>,

    #[serde(alias = "test_cases")]
    pub cases: Option<Vec<TestCase>>,
    /// A CSV, JSON Lines or other data file with a case in each row, relative to this file.
    pub data: Option<PathBuf>,
    /// The header of each field in `data`, where it has no usual name.
    pub columns: IndexMap<String, String>,

    /// Where it was read.
    #[serde(skip)]
    pub place: String,
    #[serde(skip)]
    pub sources: Vec<PathBuf>,
    /// For a row of a data file, each field with the header that it was read from.
    #[serde(skip)]
    pub read_from: Vec<(String, String)>,
}

/// One turn of a conversation.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TurnConfig {
    #[serde(alias = "input")]
    pub user: String,
    #[serde(default, deserialize_with = "Expected::unless_keyless")]
    #[schemars(with = "Option<Expected>")]
    pub expected: Option<Expected>,
    pub graders: Option<Vec<GraderConfig>>,
    #[serde(default, alias = "reference")]
    pub reference_output: Texts,
    pub gold: Option<Gold>,
    /// A recorded answer.
    #[serde(alias = "assistant")]
    pub output: Option<String>,
    pub trace: Option<Value>,
}

/// One grader. Which keys apply depends on its `type`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GraderConfig {
    /// `llm`, `llm_rubric`, `gold`, `custom`, a built-in rubric such as `correctness`, or a check such as `contains`.
    #[serde(rename = "type")]
    pub kind: String,
    /// The name of its grade.
    pub name: Option<String>,
    /// A check's options, or a custom grader's keyword arguments.
    pub params: Option<Map<String, Value>>,

    /// The question for the judge, with `{{ input }}`, `{{ output }}` and the like.
    pub prompt: Option<String>,
    /// What `llm` asks when it has no prompt; also the variable `task`.
    pub task: Option<String>,
    /// With `conversation`, the judge grades every turn, and not only the last answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub about: Option<About>,
    /// The criteria by name, or a rubric file, or the name of a built-in rubric.
    pub rubric: Option<Written<IndexMap<String, Written<CriterionConfig>>>>,
    /// The judge, as `--judge` names it.
    #[serde(alias = "judge")]
    pub model: Option<String>,
    pub provider: Option<String>,
    pub scale: Option<Scale>,
    /// The lowest score that passes. A number between 0 and 1 is a fraction of the top score.
    pub threshold: Option<f64>,
    /// The threshold as a fraction of the top score.
    pub pass_threshold: Option<f64>,
    /// In place of the case's reference.
    #[serde(alias = "reference_output")]
    pub reference: Option<Texts>,

    /// The Python module of a `custom` grader.
    pub module: Option<String>,
    pub function: Option<String>,

    /// The same as `params.values`.
    pub values: Option<Texts>,
    /// The same as `params.required`.
    pub required: Option<Texts>,
    /// The same as `params.pattern`.
    pub pattern: Option<String>,
    /// The same as `params.case_sensitive`.
    pub case_sensitive: Option<bool>,
}

/// One criterion of an `llm_rubric` grader.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CriterionConfig {
    pub description: Option<String>,
    pub prompt: Option<String>,
    pub about: Option<About>,
    pub weight: Option<f64>,
    /// A score below this fails the case, whatever the mean.
    pub min: Option<f64>,
    /// What scores mean.
    pub levels: IndexMap<String, String>,
}

/// An ideal answer: a text, a list of items, or such lists under headings of your choice.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Gold {
    Whole(String),
    Items(Vec<Written<Item>>),
    Sections(IndexMap<String, Vec<Written<Item>>>),
}

impl<'de> Deserialize<'de> for Gold {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let gold = match Form::deserialize(deserializer)? {
            Form::Text(whole) => Self::Whole(whole),
            Form::List(items) => Self::Items(items),
            Form::Map(sections) => Self::Sections(sections),
            Form::Empty => Self::Items(Vec::new()),
        };
        let items = gold.to_reference();
        match items.is_empty() || items.iter().any(|item| item.trim().is_empty()) {
            true => Err(de::Error::custom("`gold` is empty, or has an empty item")),
            false => Ok(gold),
        }
    }
}

/// A value written as one text, or in full.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Written<T> {
    Short(String),
    Full(T),
}

// An untagged enum would answer a misspelt key with "matches no variant", and no line number.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for Written<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(match Form::<T, T>::deserialize(deserializer)? {
            Form::Text(text) => Self::Short(text),
            Form::Map(full) | Form::List(full) => Self::Full(full),
            Form::Empty => return Err(de::Error::custom("a value is missing")),
        })
    }
}

enum Form<M, L> {
    Empty,
    Text(String),
    Map(M),
    List(L),
}

impl<'de, M: Deserialize<'de>, L: Deserialize<'de>> Deserialize<'de> for Form<M, L> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::Empty)
    }
}

impl<'de, M: Deserialize<'de>, L: Deserialize<'de>> Visitor<'de> for Form<M, L> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text in quotes, a list, or keys with values")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Self, E> {
        Ok(Self::Empty)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self, E> {
        Ok(Self::Text(text.to_owned()))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self, A::Error> {
        M::deserialize(MapAccessDeserializer::new(map)).map(Self::Map)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self, A::Error> {
        L::deserialize(SeqAccessDeserializer::new(items)).map(Self::List)
    }
}

impl Gold {
    /// As a case's `reference`, which is where the `gold` criterion reads it.
    pub(super) fn to_reference(&self) -> Vec<String> {
        let item = |item: &Written<Item>| match item {
            Written::Short(text) => text.clone(),
            Written::Full(item) => item.to_reference(),
        };
        match self {
            Self::Whole(whole) => vec![whole.clone()],
            Self::Items(items) => items.iter().map(item).collect(),
            Self::Sections(sections) => sections.values().flatten().map(item).collect(),
        }
    }
}

impl TestCase {
    /// The cases of one file: one, a list, or several documents. `file` names it in errors.
    pub fn parse(text: &str, file: &str) -> Result<Vec<Self>> {
        let mut cases = Vec::new();
        for document in yaml::parse_all::<Form<Self, Vec<Self>>>(text, file)? {
            match document {
                Form::Map(case) => cases.push(case),
                Form::List(list) => cases.extend(list),
                Form::Empty => {}
                Form::Text(_) => {
                    let error = assize_core::Error::invalid("it holds plain text, not a test case").at(file);
                    return Err(error.help(
                        "a case starts with `name:` and `input:`; for a table, write `data: FILE` in a .yaml file",
                    ));
                }
            }
        }
        cases.iter_mut().for_each(|case| file.clone_into(&mut case.place));
        Ok(cases)
    }
}

fn passages<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Passages>, D::Error> {
    Texts::deserialize(deserializer).map(|passages| (!passages.is_empty()).then(|| passages.into()))
}

/// Reads a value that was kept as JSON, such as a check's `params`.
pub(super) fn from_json<T: DeserializeOwned>(value: Value) -> Result<T> {
    serde_json::from_value(value).map_err(|error| assize_core::Error::invalid(error.to_string()))
}
