//! What is known of providers and models, from `data/models.json`. A model that it lacks still works.

use std::{collections::BTreeMap, sync::LazyLock};

use serde::Deserialize;

use crate::price::Listed;

pub(crate) static CATALOG: LazyLock<Catalog> =
    LazyLock::new(|| serde_json::from_str(include_str!("../data/models.json")).expect("the model list is valid"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Catalog {
    pub providers: Vec<Vendor>,
    takes_effort: Vec<String>,
    takes_no_images: Vec<String>,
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
    /// The name of its protocol.
    pub api: String,
    pub url: Option<String>,
    pub url_variables: Vec<String>,
    /// What is taken off the end of a base URL: the protocol adds it, and people often write it too.
    pub url_endings: Vec<String>,
    pub key_variables: Vec<String>,
    pub version_variable: Option<String>,
    /// The variables that name an account, by the header that carries each.
    #[serde(default)]
    pub account_variables: BTreeMap<String, String>,
    /// Whether it serves models on the user's own machine: for free, a few calls at a time, and within a context that
    /// it cuts prompts to. Its address may be a bare host.
    #[serde(default)]
    pub local: bool,
    /// How to set it up, if it has no address of its own.
    pub setup: Option<String>,
    pub model: Option<String>,
    model_prefix: Option<String>,
    /// The name of its price list.
    pub prices: Option<String>,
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

    /// A model that is not listed is sent them, and its server refuses what it cannot read.
    pub fn takes_images(&self, model: &str) -> bool {
        let name = model.rsplit('/').next().unwrap_or(model);
        !self.takes_no_images.iter().any(|prefix| name.starts_with(prefix))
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
