//! A person's corrections to the cases of a file, applied as it is read.

use std::collections::BTreeMap;

use assize_core::{Case, Passages};
use serde::{Deserialize, Serialize};

/// Corrections by case id.
pub type Edits = BTreeMap<String, Edit>;

/// What to change in one case. A field that is `None` stays as it was read.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Edit {
    /// Leave the case out.
    pub drop: bool,
    pub input: Option<String>,
    pub output: Option<String>,
    pub reference: Option<Vec<String>>,
    pub context: Option<String>,
}

impl Edit {
    /// The case with its new text, whether or not it is dropped.
    pub fn apply(&self, case: Case) -> Case {
        let Self { input, output, reference, context, .. } = self.clone();
        Case {
            input: input.unwrap_or(case.input),
            output: output.unwrap_or(case.output),
            reference: reference.unwrap_or(case.reference),
            context: context.map_or(case.context, |text| (!text.trim().is_empty()).then(|| Passages(vec![text]))),
            // A person's grade was of the text as it stood.
            label: case.label.filter(|_| !self.changes_text()),
            ..case
        }
    }

    pub fn changes_text(&self) -> bool {
        *self != Self { drop: self.drop, ..Self::default() }
    }
}
