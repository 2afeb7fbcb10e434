//! Finding each case of the baseline in the new run.

use std::{collections::HashMap, hash::Hash};

use super::{Provenance, Snapshot, snapshot::Mark};
use crate::{Error, Result};

pub(super) struct Pairing<'a> {
    base: &'a [Mark],
    new: &'a [Mark],
    /// For each case of the baseline, its index in the new run.
    partners: Vec<Option<usize>>,
    /// For each case of the baseline, whether the new run's selection left it out.
    unselected: Vec<bool>,
    pub note: Option<String>,
}

impl<'a> Pairing<'a> {
    /// Pairs by id. Where the ids are only row numbers, one added row would shift them all, so the inputs decide.
    pub(super) fn new(base: &'a Snapshot, new: &'a Snapshot) -> Result<Self> {
        let [before, after] =
            [base, new].map(|side| side.provenance.as_ref().map(Provenance::suite).unwrap_or_default());
        // A lone agent may be renamed, but one of several is known by its name.
        let by_agent = before.agents.len() > 1 || after.agents.len() > 1;
        let [old_keys, new_keys] = [(base, &before), (new, &after)].map(|(side, suite)| {
            let keys = side.marks.iter().map(|mark| test_and_agent(&mark.id, &suite.agents));
            keys.map(|(test, agent)| Some((test, agent.filter(|_| by_agent)))).collect::<Vec<_>>()
        });
        let partners = partners(&old_keys, &new_keys);
        let unselected =
            base.marks.iter().zip(old_keys.iter().flatten()).zip(&partners).map(|((mark, key), partner)| {
                partner.is_none() && !after.scope.covers(key.0, key.1, &mark.tags, mark.place.as_deref())
            });
        let unselected = unselected.collect();
        let mut pairing = Self { base: &base.marks, new: &new.marks, partners, unselected, note: None };
        let inputs = || pairing.all().filter_map(|(before, after)| before.input.zip(after?.input));
        let (alike, unlike) = (inputs().filter(|(a, b)| a == b).count(), inputs().filter(|(a, b)| a != b).count());
        if unlike > 0 && base.numbered() && new.numbered() {
            let [old, new] = [base, new].map(|side| side.marks.iter().map(|mark| mark.input).collect::<Vec<_>>());
            let by_input = self::partners(&old, &new);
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

    /// Each case of the baseline that the new run selected, with its partner if it has one.
    pub(super) fn all(&self) -> impl Iterator<Item = (&'a Mark, Option<&'a Mark>)> + '_ {
        let pairs = self.base.iter().zip(self.partners.iter().map(|partner| partner.map(|index| &self.new[index])));
        pairs.zip(&self.unselected).filter(|(_, unselected)| !**unselected).map(|(pair, _)| pair)
    }

    /// The cases of the baseline that the new run's selection left out.
    pub(super) fn unselected(&self) -> impl Iterator<Item = &'a Mark> + '_ {
        self.base.iter().zip(&self.unselected).filter(|(_, unselected)| **unselected).map(|(mark, _)| mark)
    }

    /// The cases that only the new run has.
    pub(super) fn added(&self) -> impl Iterator<Item = &'a Mark> {
        let mut paired = vec![false; self.new.len()];
        self.partners.iter().flatten().for_each(|index| paired[*index] = true);
        self.new.iter().zip(paired).filter(|(_, paired)| !paired).map(|(mark, _)| mark)
    }
}

/// With several agents, a case's id is its test's, `@`, and its agent's name.
fn test_and_agent<'a>(id: &'a str, agents: &'a [Option<String>]) -> (&'a str, Option<&'a str>) {
    if let [only] = agents {
        return (id, only.as_deref());
    }
    let split = |name: &'a String| Some((id.strip_suffix(name.as_str())?.strip_suffix('@')?, Some(name.as_str())));
    agents.iter().flatten().find_map(split).unwrap_or((id, None))
}

/// Cases with the same key are paired in their order.
fn partners<K: Hash + Eq + Copy>(base: &[Option<K>], new: &[Option<K>]) -> Vec<Option<usize>> {
    // The first unpaired case with each key, and for each case the next one with its key.
    let (mut first, mut next) = (HashMap::with_capacity(new.len()), vec![None; new.len()]);
    for (index, key) in new.iter().enumerate().rev() {
        next[index] = key.and_then(|key| first.insert(key, Some(index))).flatten();
    }
    let mut take = |key: &Option<K>| {
        let slot = first.get_mut(key.as_ref()?)?;
        let index = (*slot)?;
        *slot = next[index];
        Some(index)
    };
    base.iter().map(&mut take).collect()
}
