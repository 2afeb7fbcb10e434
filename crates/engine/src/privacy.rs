//! Which privacy settings a run is under: its own options, and what the project's config says now.

use assize_core::{privacy::Privacy, prompt::same_name};
use serde::{Deserialize, Serialize};

use crate::{Config, Engine, Options, Result, Run, Spec, config::Redact};

const ADDED: &str = "Privacy settings were added while this run was under way. Earlier cases were sent without them.";

/// The part of a run's options that says what may be sent.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PrivacySettings {
    pub redact: Option<Vec<String>>,
    pub withhold: Vec<String>,
}

impl Options {
    pub(crate) fn privacy_settings(&self) -> PrivacySettings {
        PrivacySettings { redact: self.redact.clone(), withhold: self.withhold.clone() }
    }

    /// The config's settings always apply: an option can only add to them.
    pub(crate) fn add_privacy(&mut self, config: &Config) {
        add_new(&mut self.withhold, config.withhold.as_slice());
        match &config.redact {
            Redact::Switch(false) => {}
            Redact::Switch(true) => _ = self.redact.get_or_insert_default(),
            Redact::Patterns(patterns) => add_new(self.redact.get_or_insert_default(), patterns),
        }
    }
}

pub(crate) fn add_new(list: &mut Vec<String>, more: &[String]) {
    for item in more {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
}

impl Spec {
    pub(crate) fn privacy(&self) -> Result<Privacy> {
        let withheld = &self.options.withhold;
        let withheld: Vec<_> = withheld.iter().cloned().chain(self.fields_read_from(&self.setting.columns)).collect();
        Privacy::new(self.options.redact.as_deref(), &withheld)
    }

    pub(crate) fn add_privacy(&mut self, config: &Config) {
        self.options.add_privacy(config);
        self.withhold_fields();
    }

    /// Withholds each field that a withheld name stands for: one that was read from that column, in this input or in
    /// the file behind it, or that such a column usually holds. Call it once the columns are known.
    pub(crate) fn withhold_fields(&mut self) {
        let is_a_column = |name: &&String| self.input.headers.iter().any(|header| same_name(header, name));
        let usual = self.options.withhold.iter().filter(|name| !is_a_column(name));
        let mut fields: Vec<_> = usual.filter_map(|name| assize_input::field_of(name)).map(str::to_owned).collect();
        fields.extend(self.fields_read_from(&self.setting.columns));
        fields.extend(self.fields_read_from(&self.input.former_columns));
        add_new(&mut self.options.withhold, &fields);
    }

    fn fields_read_from(&self, columns: &[(String, String)]) -> Vec<String> {
        let is_withheld = |header: &str| self.options.withhold.iter().any(|name| same_name(name, header));
        columns.iter().filter(|(_, header)| is_withheld(header)).map(|(field, _)| field.clone()).collect()
    }
}

impl Engine {
    /// A stored run with what the config has gained since, to be carried on.
    pub(crate) fn under_current_privacy(&self, mut run: Run) -> Result<Run> {
        let (spec, config) = (&mut run.spec, self.config.current()?);
        let before = spec.options.privacy_settings();
        spec.add_privacy(&config);
        if spec.options.privacy_settings() != before {
            spec.earlier_privacy.push(before);
            add_new(&mut spec.notes, &[ADDED.to_owned()]);
        }
        Ok(run)
    }
}
