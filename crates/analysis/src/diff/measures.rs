//! Feeding two runs' cases to the statistical test: in pairs where they can be, and otherwise as two samples.

use assize_stats::comparison::Measure;

use super::{
    Snapshot,
    columns::{Columns, Side},
    pairing::Pairing,
    snapshot::CaseResult,
};

pub(super) struct Measures {
    pub pass_rate: Measure,
    /// One for each criterion of the baseline.
    pub criteria: Vec<Measure>,
}

impl Measures {
    pub(super) fn new(pairing: &Pairing<'_>, columns: &Columns, base: &Snapshot, new: &Snapshot) -> Self {
        let mut measures =
            Self { pass_rate: Measure::default(), criteria: vec![Measure::default(); base.criteria.len()] };
        if new.is_suite() {
            // The cases that the baseline has no verdict on are gated by the rules for suites.
            let known = pairing.all().filter(|(before, _)| before.share.is_some());
            known.for_each(|(before, after)| measures.add_pair(before, after, columns));
        } else {
            measures.add_files(pairing, columns, new);
        }
        measures
    }

    fn add_files(&mut self, pairing: &Pairing<'_>, columns: &Columns, new: &Snapshot) {
        // The very same answer in review on both sides cannot hide a change, but most of a run must be decided.
        let is_unchanged = |(before, after): (&CaseResult, Option<&CaseResult>)| {
            before.output_in_review.is_some()
                && after.is_some_and(|after| after.output_in_review == before.output_in_review)
        };
        let are_few = 2 * pairing.all().filter(|pair| is_unchanged(*pair)).count() <= new.results.len();
        let is_new_sample = pairing.is_new_sample();
        for (before, after) in pairing.all().filter(|pair| !(are_few && is_unchanged(*pair))) {
            if after.is_some() || !is_new_sample {
                self.add_pair(before, after, columns);
            }
        }

        let added: Vec<_> = pairing.added().collect();
        let missing = pairing.all().filter(|(_, after)| after.is_none() && !is_new_sample).count() as u64;
        // The cases that the new run never judged are the missing ones, as far as those go.
        let unknown = new.unjudged().saturating_sub(missing);
        if added.is_empty() && unknown == 0 {
            return;
        }
        // Cases that were added to the same set are tested against all of the baseline's.
        let sample = pairing.all().filter(|(_, after)| after.is_none() || !is_new_sample);
        sample.for_each(|(before, _)| self.add_unpaired(before, Side::Base, columns));
        added.into_iter().for_each(|after| self.add_unpaired(after, Side::New, columns));
        (0..unknown).for_each(|_| self.pass_rate.add_unpaired_new(None, None));
    }

    fn add_pair(&mut self, before: &CaseResult, after: Option<&CaseResult>, columns: &Columns) {
        self.pass_rate.add(before.share, after.and_then(|after| after.share), before.cluster);
        for (criterion, base, new) in columns.values(before, after) {
            self.criteria[criterion].add(Some(base), new, before.cluster);
        }
    }

    fn add_unpaired(&mut self, case: &CaseResult, side: Side, columns: &Columns) {
        let add = match side {
            Side::Base => Measure::add_unpaired_base,
            Side::New => Measure::add_unpaired_new,
        };
        add(&mut self.pass_rate, case.share, case.cluster);
        for (criterion, level) in columns.levels(case, side) {
            add(&mut self.criteria[criterion], level, case.cluster);
        }
    }
}
