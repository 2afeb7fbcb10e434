//! Regular expressions with the meaning that Python's `re.search` gives them.

use std::sync::Arc;

use fancy_regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::{Finding, compiled::Compiled, quoted};
use crate::{Error, Result};

/// A regular expression in Python's syntax. Flags go in front, as in `(?i)refund`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern {
    source: String,
    regex: Arc<Regex>,
}

impl Pattern {
    pub(super) fn check(&self, output: &str) -> Result<Finding> {
        let shown = quoted(&[&self.source]);
        let passed = self
            .regex
            .is_match(&output.nfc().collect::<String>())
            .map_err(|error| Error::invalid(format!("the pattern {shown} could not be matched: {error}")))?;
        let verb = if passed { "matches" } else { "does not match" };
        Ok(Finding::new(passed, format!("The output {verb} the pattern {shown}."), &self.source))
    }
}

impl TryFrom<String> for Pattern {
    type Error = Error;

    fn try_from(source: String) -> Result<Self> {
        static COMPILED: Compiled<Regex> = Compiled::new();
        match COMPILED.get(&source, || Regex::new(&from_python(&source.nfc().collect::<String>()))) {
            Ok(regex) => Ok(Self { source, regex }),
            Err(error) => Err(Error::invalid(format!("invalid regular expression {}: {error}", quoted(&[source])))),
        }
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.source
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

/// Rewrites the few spellings that both dialects accept and read differently.
fn from_python(source: &str) -> String {
    let mut out = String::with_capacity(source.len());
    let mut chars = source.chars().peekable();
    let mut in_class = false;
    while let Some(c) = chars.next() {
        match (c, in_class) {
            ('\\', _) => match chars.next() {
                Some('Z') if !in_class => out.push_str(r"\z"),
                // Word boundaries here, plain characters there.
                Some(angle @ ('<' | '>')) => out.push(angle),
                escaped => out.extend(Some('\\').into_iter().chain(escaped)),
            },
            // Python's `$` also matches before a last newline, which most programs print.
            ('$', false) => out.push_str(r"(?:$|\n\z)"),
            ('[', false) => {
                in_class = true;
                out.push('[');
                out.extend(chars.next_if_eq(&'^'));
                if chars.next_if_eq(&']').is_some() {
                    out.push_str(r"\]");
                }
            }
            (']', true) => {
                in_class = false;
                out.push(']');
            }
            // Nested classes and set operations here, plain characters there.
            ('[' | '&' | '~', true) => out.extend(['\\', c]),
            _ => out.push(c),
        }
    }
    out
}
