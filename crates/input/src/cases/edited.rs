//! Reading cases with a person's corrections.

use assize_core::{Case, Error, Reading, Result};

use super::{Options, read_cases};
use crate::{Edits, Source};

/// Reads `source` with `edits`. The hash covers them, so that the edited file is not taken for the original.
pub(super) fn read_edited(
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
