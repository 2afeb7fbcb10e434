//! What is known of providers and models, from `data/models.json`. A model that it lacks still works.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::price::Listed;

pub(crate) static CATALOG: LazyLock<Catalog> =
    LazyLock::new(|| serde_json::from_str(include_str!("../data/models.json")).expect("the model list is valid"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Catalog {
    pub providers: Vec<Vendor>,
    takes_effort: Vec<String>,
    takes_cache_marks: Vec<String>,
    pub prices: Vec<Listed>,
    shutdowns: Vec<Shutdown>,
    /// Words that, in a model's name, show its family.
    families: Vec<Vec<String>>,
}

/// A provider, with the variables that its official SDK reads, in their order of precedence.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Vendor {
    pub name: String,
    pub api: Api,
    pub url: Option<String>,
    pub url_variables: Vec<String>,
    pub key_variables: Vec<String>,
    pub model: Option<String>,
    model_prefix: Option<String>,
    /// The name of its price list.
    pub prices: Option<String>,
}

/// A wire format, or a dialect of OpenAI's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Api {
    OpenAi,
    Azure,
    DeepSeek,
    Ollama,
    OpenRouter,
    Anthropic,
    Gemini,
    #[serde(rename = "openai-decisions")]
    OpenAiDecisions,
    #[serde(rename = "gemini-decisions")]
    GeminiDecisions,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Shutdown {
    pub date: String,
    pub successor: String,
    models: Vec<String>,
}

impl Catalog {
    pub fn vendor(&self, name: &str) -> Option<&Vendor> {
        self.providers.iter().find(|vendor| vendor.name.eq_ignore_ascii_case(name))
    }

    /// The provider that a bare model name belongs to.
    pub fn vendor_of(&self, model: &str) -> Option<&Vendor> {
        let owns = |vendor: &&Vendor| vendor.model_prefix.as_ref().is_some_and(|prefix| model.starts_with(prefix));
        self.providers.iter().filter(owns).max_by_key(|vendor| vendor.model_prefix.as_ref().map(String::len))
    }

    pub fn takes_effort(&self, model: &str) -> bool {
        self.takes_effort.iter().any(|prefix| model.starts_with(prefix))
    }

    pub fn takes_cache_marks(&self, model: &str) -> bool {
        self.takes_cache_marks.iter().any(|prefix| model.starts_with(prefix))
    }

    pub fn shutdown(&self, model: &str) -> Option<&Shutdown> {
        let find =
            |name: &str| self.shutdowns.iter().find(|shutdown| shutdown.models.iter().any(|listed| listed == name));
        find(model).or_else(|| find(model.split_once("-202")?.0))
    }

    /// The family of a model, or of a system named after one, such as `GPT-4o (RAG)` or `qwen3:8b`.
    pub fn family(&self, name: &str) -> Option<usize> {
        let name = name.to_lowercase();
        let is_marked = |word: &str, mark: &str| {
            word.strip_prefix(mark).is_some_and(|version| version.chars().next().is_none_or(|c| c.is_ascii_digit()))
        };
        name.split(|c: char| !c.is_alphanumeric())
            .find_map(|word| self.families.iter().position(|marks| marks.iter().any(|mark| is_marked(word, mark))))
    }
}
