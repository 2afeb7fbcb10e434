//! The rubrics and criteria that ship with assize, compiled in from `data/`.

use crate::{Criterion, Error, Result, Rubric, yaml};

const RUBRICS: [(&str, &str); 10] = [
    ("general", include_str!("../data/rubrics/general.yaml")),
    ("legal", include_str!("../data/rubrics/legal.yaml")),
    ("medical", include_str!("../data/rubrics/medical.yaml")),
    ("finance", include_str!("../data/rubrics/finance.yaml")),
    ("relevance", include_str!("../data/rubrics/relevance.yaml")),
    ("faithfulness", include_str!("../data/rubrics/faithfulness.yaml")),
    ("correctness", include_str!("../data/rubrics/correctness.yaml")),
    ("gold", include_str!("../data/rubrics/gold.yaml")),
    ("conversation", include_str!("../data/rubrics/conversation.yaml")),
    ("checklist", include_str!("../data/rubrics/checklist.yaml")),
];

/// Whether the built-in prompts, criteria or rubrics use these very words.
pub(crate) fn uses_words(words: &str) -> bool {
    let others = [
        include_str!("../data/prompts.yaml"),
        include_str!("../data/pairwise.yaml"),
        include_str!("../data/criteria.yaml"),
        include_str!("../data/conversation.yaml"),
    ];
    let stands_in = |text: &str| {
        text.match_indices(words).any(|(at, _)| {
            !text[..at].ends_with(char::is_alphanumeric) && !text[at + words.len()..].starts_with(char::is_alphanumeric)
        })
    };
    RUBRICS.iter().map(|(_, text)| *text).chain(others).any(stands_in)
}

/// The names that [`rubric`] takes: the rubrics, then each other criterion as a pass/fail rubric by itself.
pub fn names() -> impl Iterator<Item = &'static str> {
    RUBRICS.iter().map(|(name, _)| *name).chain(["bias", "toxicity", "harmful_advice"])
}

pub fn rubric(name: &str) -> Result<Rubric> {
    match RUBRICS.iter().find(|(known, _)| *known == name) {
        Some((_, text)) => Rubric::parse(text, name),
        None if names().any(|known| known == name) => {
            Rubric::parse(&format!("{{name: {name}, scale: pass_fail, criteria: [use: {name}]}}"), name)
        }
        None => Err(Error::invalid(format!("there is no built-in rubric `{name}`")).suggest(name, names())),
    }
}

/// The criteria that a rubric can take with `use:`.
pub fn criteria() -> Result<&'static [Criterion]> {
    static CRITERIA: std::sync::LazyLock<Result<Vec<Criterion>>> =
        std::sync::LazyLock::new(|| yaml::parse(include_str!("../data/criteria.yaml"), "criteria.yaml"));
    CRITERIA.as_deref().map_err(Error::clone)
}

pub fn criterion(name: &str) -> Result<&'static Criterion> {
    let all = criteria()?;
    all.iter().find(|criterion| criterion.name == name).ok_or_else(|| {
        Error::invalid(format!("there is no built-in criterion `{name}`")).suggest(name, all.iter().map(|c| &*c.name))
    })
}
