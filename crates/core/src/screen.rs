//! Pattern screens for jailbreaks and bias.
//!
//! They run on every case, so a rule's regex is compiled and run only for a sentence that holds its trigger words.

mod rule;
mod text;
mod trigger;

use std::cmp::Reverse;

use self::{
    rule::{Field, Rule},
    trigger::{Hits, Triggers},
};
use crate::{Case, Result};

pub use crate::warning::{Severity, Warning, WarningKind};

/// The most warnings that a case gets. The gravest are kept.
pub const MAX_WARNINGS: usize = 10;

/// The built-in rules and the user's, ready to run.
#[derive(Debug)]
pub struct Screens {
    rules: Vec<Rule>,
    triggers: Triggers,
}

impl Screens {
    /// The built-in rules, plus those of each `(file name, YAML text)`. A rule replaces an earlier one of its name.
    pub fn new(user_yaml: &[(String, String)]) -> Result<Self> {
        let mut triggers = Triggers::default();
        Ok(Self { rules: rule::load(user_yaml, &mut triggers)?, triggers })
    }

    /// The case's warnings, gravest first. A rule warns once a field, and a sentence once for each kind.
    pub fn scan(&self, case: &Case) -> Vec<Warning> {
        let mut warnings = Vec::new();
        let mut scan = |field, name, text: &str| self.scan_text(field, name, text, &mut warnings);
        scan(Field::Input, "input", &case.input);
        scan(Field::Output, if case.rival.is_some() { "output_a" } else { "output" }, &case.output);
        case.rival.iter().for_each(|rival| scan(Field::Output, "output_b", &rival.output));
        case.context_text().iter().for_each(|context| scan(Field::Context, "context", context));
        // A system prompt rightly speaks of instructions and of keeping them secret.
        let messages = case.history.iter().chain(&case.closing).filter(|message| !message.is_instruction());
        messages.for_each(|message| scan(Field::History, "history", &message.text()));
        let results = case.steps().iter().filter_map(|step| step.tool_result.clone());
        results.for_each(|result| scan(Field::Context, "trace", &crate::text::text(result)));
        warnings.sort_by_key(|warning| Reverse(warning.severity));
        warnings.truncate(MAX_WARNINGS);
        warnings
    }

    fn scan_text(&self, field: Field, name: &str, text: &str, warnings: &mut Vec<Warning>) {
        let (mut plain, mut hits, mut matches) = (String::new(), Hits::default(), Vec::new());
        for sentence in text::sentences(text) {
            text::normalise(sentence, &mut plain);
            self.triggers.find(&plain, &mut hits);
            let (mut explained, is_ascii) = (Vec::new(), sentence.is_ascii());
            for (index, rule) in self.rules.iter().enumerate() {
                let applies = hits.has_all(&rule.when) && rule.fields.contains(&field) && !(rule.raw && is_ascii);
                if !applies || explained.contains(&rule.kind) {
                    continue;
                }
                let Some((span, count)) = rule.find(if rule.raw { sentence } else { &plain }) else { continue };
                matches.resize(self.rules.len(), 0);
                matches[index] += count;
                if matches[index] < rule.at_least {
                    continue;
                }
                explained.push(rule.kind);
                if !warnings.iter().any(|warning| warning.rule == rule.name && warning.field == name) {
                    let span = if rule.raw { span } else { text::original_span(sentence, span) };
                    let (kind, severity, quote) = (rule.kind, rule.severity, text::quote(sentence, span));
                    warnings.push(Warning { kind, severity, field: name.into(), quote, rule: rule.name.clone() });
                }
            }
        }
    }
}
