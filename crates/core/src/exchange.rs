//! What is sent to a judge and what comes back, whatever the provider.

use std::{ops::AddAssign, sync::Arc};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::Image;

/// One call to a judge. Each kind of judge takes one kind of request.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Chat(Chat),
    Narrow(Narrow),
    Decide(Decide),
}

impl Request {
    /// What its reply is stored under: the whole request, the judge's fingerprint, and the repeat number.
    pub fn key(&self, judge: Key, repeat: u32) -> Key {
        let repeat = repeat.to_le_bytes();
        match self {
            Self::Chat(Chat { system, user, schema, images }) => {
                let schema = schema.as_deref().map_or("", RawValue::get);
                let images: Vec<_> = images.iter().map(Image::key).collect();
                let texts = [&judge.0[..], &repeat, system.as_bytes(), user.as_bytes(), schema.as_bytes()];
                Key::of(texts.into_iter().chain(images.iter().map(|image| &image.0[..])))
            }
            other => Key::of([&judge.0[..], &repeat, serde_json::json!(other).to_string().as_bytes()]),
        }
    }

    pub fn images(&self) -> &[Image] {
        match self {
            Self::Chat(Chat { images, .. }) | Self::Decide(Decide { images, .. }) => images,
            Self::Narrow(_) => &[],
        }
    }

    /// The request as people read it.
    pub fn text(&self) -> String {
        match self {
            Self::Chat(chat) if chat.system.is_empty() => chat.user.clone(),
            Self::Chat(chat) => format!("[system]\n{}\n\n[user]\n{}", chat.system, chat.user),
            Self::Narrow(narrow) => format!("{:#}", serde_json::json!(narrow)),
            Self::Decide(decide) => format!("{:#}", serde_json::json!(Decide { images: Vec::new(), ..decide.clone() })),
        }
    }
}

/// A request to a chat model.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Chat {
    /// The text that all cases share, sent first so that providers can cache it. May be empty.
    pub system: Arc<str>,
    pub user: String,
    /// The JSON Schema of the reply, in the subset that every provider takes.
    pub schema: Option<Arc<RawValue>>,
    /// The images whose markers `user` holds. They are added as the request leaves.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
}

/// The questions that the embedded judge can answer.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Narrow {
    Relevance { input: String, references: Vec<String>, output: String },
    Faithfulness { input: String, context: String, output: String },
    Correctness { input: String, references: Vec<String>, output: String },
    Conveys { output: String, item: String },
}

/// The embedded judge's answer, which is the JSON text of its reply.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub explanation: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub issues: Vec<String>,
    /// The calibrated chance that a person would pass it.
    pub probability: f64,
    /// `None` when unsure.
    pub passes: Option<bool>,
}

/// A request to a Decisions endpoint: several questions about one text.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Decide {
    pub input: String,
    /// As those of a [`Chat`].
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    pub questions: Vec<DecisionQuestion>,
}

#[derive(Debug, Clone, Serialize)]
pub struct DecisionQuestion {
    pub name: String,
    pub instructions: String,
    /// Descriptions of the levels, lowest first. Empty for a yes/no question.
    pub levels: Vec<String>,
}

/// The answer to one [`DecisionQuestion`]. The text of the reply is a JSON array of these, in the order asked.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// The probability of yes.
    Yes(f64),
    /// The probability of each level, lowest first.
    Levels(Vec<f64>),
    Refused,
}

/// A judge's raw reply.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    pub finish: Finish,
    pub usage: Usage,
    /// The model version that answered, as the provider names it.
    pub model: String,
    /// `None` when the price is unknown.
    pub cost_usd: Option<f64>,
}

/// Why a reply ended. Only `Stop` can become a grade.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finish {
    #[default]
    Stop,
    /// Cut off by the token limit.
    Length,
    /// Refused or blocked, with the provider's reason. Asking again would not help.
    Refused(String),
    /// The server cut the prompt, so the judge did not see the whole case. Asking again would not help.
    PromptCut,
    /// Any other ending, as the provider names it.
    Other(String),
}

/// Token counts. `cached` and `cache_written` are part of `input`; `reasoning` is part of `output`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub input: u64,
    pub cached: u64,
    pub cache_written: u64,
    pub output: u64,
    pub reasoning: u64,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.cached = self.cached.saturating_add(other.cached);
        self.cache_written = self.cache_written.saturating_add(other.cache_written);
        self.output = self.output.saturating_add(other.output);
        self.reasoning = self.reasoning.saturating_add(other.reasoning);
    }
}

/// The tokens and money that some replies took.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Spend {
    pub tokens: Usage,
    /// `None` when any part has no known price.
    pub cost_usd: Option<f64>,
}

impl Default for Spend {
    fn default() -> Self {
        Self { tokens: Usage::default(), cost_usd: Some(0.0) }
    }
}

impl AddAssign for Spend {
    fn add_assign(&mut self, other: Self) {
        self.tokens += other.tokens;
        self.cost_usd = self.cost_usd.zip(other.cost_usd).map(|(mine, theirs)| mine + theirs);
    }
}

impl Reply {
    pub fn spend(&self) -> Spend {
        Spend { tokens: self.usage, cost_usd: self.cost_usd }
    }
}

/// A 128-bit content hash, written as hex.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key(#[serde(with = "hex")] pub [u8; 16]);

impl Key {
    /// The hash of `parts`. Each is prefixed with its length, so moving text from one to the next changes the key.
    pub fn of<P: AsRef<[u8]>>(parts: impl IntoIterator<Item = P>) -> Self {
        let mut hasher = blake3::Hasher::new();
        for part in parts {
            hasher.update(&(part.as_ref().len() as u64).to_le_bytes());
            hasher.update(part.as_ref());
        }
        let mut key = [0; 16];
        hasher.finalize_xof().fill(&mut key);
        Self(key)
    }
}

impl std::fmt::Display for Key {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}
