//! The words of prompts that are not in [`Wording`](super::Wording), by name.

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{About, yaml};

const FILES: &str = concat!(
    include_str!("../data/phrases.yaml"),
    include_str!("../data/pairwise.yaml"),
    include_str!("../data/conversation.yaml")
);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Phrases(IndexMap<String, String>);

impl Phrases {
    /// Those of this version of assize.
    pub fn current() -> &'static Self {
        static CURRENT: LazyLock<Phrases> =
            LazyLock::new(|| yaml::parse(FILES, "phrases.yaml").expect("the built-in phrases are valid"));
        &CURRENT
    }

    pub fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    /// The phrase in the words that suit what a criterion is `about`.
    pub(crate) fn about(&self, about: About, name: &str) -> &str {
        match about {
            About::Output => self.get(name),
            About::Conversation => self.get(&format!("conversation_{name}")),
        }
    }

    /// False for a run whose judges saw no step of an earlier turn, and took no tool's result as evidence.
    pub fn has_turns(&self) -> bool {
        self.0.contains_key("turn")
    }

    /// The phrase with `values` in place of its `{}`s. The values are not searched for more.
    pub fn fill(&self, name: &str, values: &[&str]) -> String {
        let mut pieces = self.get(name).split("{}");
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        filled.extend(values.iter().zip(pieces).flat_map(|(value, piece)| [*value, piece]));
        filled
    }
}
