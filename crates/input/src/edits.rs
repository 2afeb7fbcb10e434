//! A person's corrections to the cases of a file, applied as it is read.

use std::collections::BTreeMap;

use assize_core::{Case, Error, Passages, Reading, Result};
use serde::{Deserialize, Serialize};

use crate::{Options, Source, read_cases};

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

/// Reads `source` with `edits`. The hash covers them, so that the edited file is not taken for the original.
pub(crate) fn read_edited(
    source: Source,
    edits: &Edits,
    options: &Options,
    each: &mut dyn FnMut(Case) -> Result<()>,
) -> Result<Reading> {
    let (mut unused, mut dropped) = (edits.clone(), 0);
    let reading = read_cases(source, options, &mut |case| match unused.remove(&case.id) {
        None => each(case),
        Some(edit) if edit.drop => {
            dropped += 1;
            Ok(())
        }
        Some(edit) => each(edit.apply(case)),
    })?;
    if let Some(id) = unused.keys().next() {
        return Err(Error::invalid(format!("there is an edit for `{id}`, and no case has that id")).at(reading.name));
    }
    if dropped == reading.cases {
        return Err(Error::invalid("no cases: every one was left out").at(reading.name));
    }
    let hash = blake3::hash(serde_json::json!([reading.hash, edits]).to_string().as_bytes()).to_hex().to_string();
    Ok(Reading { cases: reading.cases - dropped, hash, ..reading })
}
