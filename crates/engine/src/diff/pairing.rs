//! Finding each case of the baseline in the new run.

use std::{collections::HashMap, hash::Hash};

use super::{Snapshot, snapshot::Mark};
use crate::{Error, Result};

pub(super) struct Pairing<'a> {
    base: &'a [Mark],
    new: &'a [Mark],
    /// For each case of the baseline, its index in the new run.
    partners: Vec<Option<usize>>,
    pub note: Option<String>,
}

impl<'a> Pairing<'a> {
    /// Pairs by id. Where the ids are only row numbers, one added row would shift them all, so the inputs decide.
    pub(super) fn new(base: &'a Snapshot, new: &'a Snapshot) -> Result<Self> {
        let partners = partners(&base.marks, &new.marks, |mark| Some(mark.id.as_str()));
        let mut pairing = Self { base: &base.marks, new: &new.marks, partners, note: None };
        let inputs = || pairing.all().filter_map(|(before, after)| before.input.zip(after?.input));
        let (alike, unlike) = (inputs().filter(|(a, b)| a == b).count(), inputs().filter(|(a, b)| a != b).count());
        if unlike > 0 && base.numbered() && new.numbered() {
            let by_input = self::partners(&base.marks, &new.marks, |mark| mark.input);
            if by_input.iter().flatten().count() > alike {
                pairing.partners = by_input;
                pairing.note =
                    Some("The cases have no ids and their order differs, so they are paired by input.".into());
            } else {
                pairing.note = Some(format!(
                    "The cases have no ids, so they are paired by row. The input differs in {unlike} of the pairs."
                ));
            }
        }
        if !base.marks.is_empty() && !new.marks.is_empty() && pairing.partners.iter().all(Option::is_none) {
            let (before, after) = (&base.marks[0].id, &new.marks[0].id);
            return Err(Error::invalid(format!("{} and {} have no case in common", base.name, new.name))
                .help(format!("cases are paired by id; the first ids are `{before}` and `{after}`")));
        }
        Ok(pairing)
    }

    /// Each case of the baseline, with its partner if it has one.
    pub(super) fn all(&self) -> impl Iterator<Item = (&'a Mark, Option<&'a Mark>)> + '_ {
        self.base.iter().zip(self.partners.iter().map(|partner| partner.map(|index| &self.new[index])))
    }

    /// The cases that only the new run has.
    pub(super) fn added(&self) -> impl Iterator<Item = &'a Mark> {
        let mut paired = vec![false; self.new.len()];
        self.partners.iter().flatten().for_each(|index| paired[*index] = true);
        self.new.iter().zip(paired).filter(|(_, paired)| !paired).map(|(mark, _)| mark)
    }
}

/// Cases with the same key are paired in their order.
fn partners<'a, K: Hash + Eq>(
    base: &'a [Mark],
    new: &'a [Mark],
    key: impl Fn(&'a Mark) -> Option<K>,
) -> Vec<Option<usize>> {
    // The first unpaired case with each key, and for each case the next one with its key.
    let (mut first, mut next) = (HashMap::with_capacity(new.len()), vec![None; new.len()]);
    for (index, mark) in new.iter().enumerate().rev() {
        next[index] = key(mark).and_then(|key| first.insert(key, Some(index))).flatten();
    }
    let mut take = |mark| {
        let slot = first.get_mut(&key(mark)?)?;
        let index = (*slot)?;
        *slot = next[index];
        Some(index)
    };
    base.iter().map(&mut take).collect()
}
