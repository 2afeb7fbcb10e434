//! Finding each case of the baseline in the new run.

use std::{collections::HashMap, hash::Hash};

use assize_core::{Error, Result};

use super::{Snapshot, provenance::Provenance, snapshot::CaseResult};

pub(super) struct Pairing<'a> {
    base: &'a [CaseResult],
    new: &'a [CaseResult],
    /// For each case of the baseline, its index in the new run.
    partners: Vec<Option<usize>>,
    /// For each case of the baseline, whether the new run's selection left it out.
    unselected: Vec<bool>,
}

impl<'a> Pairing<'a> {
    /// Refuses runs with no case in common, unless they can be two samples of traffic.
    pub(super) fn new(base: &'a Snapshot, new: &'a Snapshot) -> Result<Self> {
        let pairing =
            if base.is_suite() || new.is_suite() { Self::of_suites(base, new) } else { Self::of_files(base, new) };
        let is_sample = |side: &Snapshot| {
            !side.is_suite() && (side.provenance.is_some() || side.results.iter().any(|case| case.input.is_some()))
        };
        if let (Some(before), Some(after)) = (base.results.first(), new.results.first())
            && !(is_sample(base) && is_sample(new))
            && pairing.partners.iter().all(Option::is_none)
        {
            return Err(Error::invalid(format!("{} and {} have no case in common", base.name, new.name))
                .help(format!("cases are paired by id; the first ids are `{}` and `{}`", before.id, after.id)));
        }
        Ok(pairing)
    }

    /// By the id of the test.
    fn of_suites(base: &'a Snapshot, new: &'a Snapshot) -> Self {
        let [before, after] =
            [base, new].map(|side| side.provenance.as_ref().map(Provenance::suite).unwrap_or_default());
        // A lone agent may be renamed, but one of several is known by its name.
        let by_agent = before.agents.len() > 1 || after.agents.len() > 1;
        let [old_keys, new_keys] = [(base, &before), (new, &after)].map(|(side, suite)| {
            let keys = side.results.iter().map(|case| test_and_agent(&case.id, &suite.agents));
            keys.map(|(test, agent)| Some((test, agent.filter(|_| by_agent)))).collect::<Vec<_>>()
        });
        let partners = partners(&old_keys, &new_keys);
        let unselected =
            base.results.iter().zip(old_keys.iter().flatten()).zip(&partners).map(|((case, key), partner)| {
                partner.is_none() && !after.scope.covers(key.0, key.1, &case.tags, case.place.as_deref())
            });
        Self { base: &base.results, new: &new.results, unselected: unselected.collect(), partners }
    }

    /// Only cases with the same input are partners: first those that also share an id, then the rest in their order.
    /// Row numbers alone say nothing, since the files may hold different traffic.
    fn of_files(base: &'a Snapshot, new: &'a Snapshot) -> Self {
        let numbered = base.numbered() || new.numbered();
        let key = |case: &'a CaseResult| (!numbered || case.input.is_some()).then_some((case.id.as_str(), case.input));
        let [old_keys, new_keys] = [base, new].map(|side| side.results.iter().map(key).collect::<Vec<_>>());
        let by_id = partners(&old_keys, &new_keys);

        let mut new_inputs: Vec<_> = new.results.iter().map(|case| case.input).collect();
        by_id.iter().flatten().for_each(|taken| new_inputs[*taken] = None);
        let old_inputs =
            base.results.iter().zip(&by_id).map(|(case, partner)| case.input.filter(|_| partner.is_none()));
        let by_input = partners(&old_inputs.collect::<Vec<_>>(), &new_inputs);
        let partners = by_id.into_iter().zip(by_input).map(|(by_id, by_input)| by_id.or(by_input)).collect();
        Self { base: &base.results, new: &new.results, partners, unselected: vec![false; base.results.len()] }
    }

    /// Whether the baseline's cases with no partner gave way to other cases, as in two days' traffic. Otherwise they
    /// are missing from a run of the same cases, which a few new ones must not hide.
    pub(super) fn is_new_sample(&self) -> bool {
        let paired = self.partners.iter().flatten().count();
        let (gone, added) = (self.base.len() - paired, self.new.len() - paired);
        gone > 0 && (2 * added >= gone || added > paired)
    }

    /// Each case of the baseline that the new run selected, with its partner if it has one.
    pub(super) fn all(&self) -> impl Iterator<Item = (&'a CaseResult, Option<&'a CaseResult>)> + '_ {
        let pairs = self.base.iter().zip(self.partners.iter().map(|partner| partner.map(|index| &self.new[index])));
        pairs.zip(&self.unselected).filter(|(_, unselected)| !**unselected).map(|(pair, _)| pair)
    }

    /// The cases of the baseline that the new run's selection left out.
    pub(super) fn unselected(&self) -> impl Iterator<Item = &'a CaseResult> + '_ {
        self.base.iter().zip(&self.unselected).filter(|(_, unselected)| **unselected).map(|(case, _)| case)
    }

    /// The cases that only the new run has.
    pub(super) fn added(&self) -> impl Iterator<Item = &'a CaseResult> {
        let mut paired = vec![false; self.new.len()];
        self.partners.iter().flatten().for_each(|index| paired[*index] = true);
        self.new.iter().zip(paired).filter(|(_, paired)| !paired).map(|(case, _)| case)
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
