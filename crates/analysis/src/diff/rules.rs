//! What decides a suite's gate whatever the statistics say. Only failures that the baseline had are tolerated.

use std::collections::HashSet;

use assize_core::Gates;
use serde::Serialize;

use super::{Outcome, Snapshot, pairing::Pairing, snapshot::CaseResult};
use crate::{
    gate::{Counts, Evidence, Standing, apply},
    suite::AskedAgain,
};

/// Cases that keep the gate from holding, for one reason.
#[derive(Debug, Clone, Serialize)]
pub struct Blocker {
    pub reason: Reason,
    pub cases: Vec<String>,
}

/// The gravest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// It uses a forbidden tool or text that it did not use in the baseline.
    Forbidden,
    /// It is marked `critical`, and fails where the baseline did not.
    Critical,
    /// It passed in the baseline, and failed each time that it was asked again.
    Repeatable,
    /// The baseline has no verdict on it, and its failure would lose the gate with no baseline.
    NewFailure,
    /// It is in review or error, or one of its repeats ended in an error.
    Undecided,
    /// It did not fail in the baseline, and the new run lacks it.
    Missing,
    /// It passed in the baseline, and could not be asked often enough to show whether its failure repeats.
    Unconfirmed,
}

impl Reason {
    pub fn outcome(self) -> Outcome {
        if self <= Self::NewFailure { Outcome::Worse } else { Outcome::Unclear }
    }
}

/// The gravest first.
pub(super) fn blockers(pairing: &Pairing<'_>, base: &Snapshot, new: &Snapshot) -> Vec<Blocker> {
    let mut found = Vec::new();
    let mut unknown = Vec::new();
    let cases = pairing.all().map(|(before, after)| (Some(before), after));
    for (before, after) in cases.chain(pairing.added().map(|after| (None, Some(after)))) {
        let Some(after) = after else {
            found.extend(before.filter(|before| !fails(before)).map(|before| (Reason::Missing, before)));
            continue;
        };
        let is_new = |holds: &fn(&CaseResult) -> bool| holds(after) && !before.is_some_and(holds);
        if after.critical != Some(false) && is_newly_forbidden(before, after, base, new) {
            found.push((Reason::Forbidden, after));
        } else if after.critical == Some(true) && [fails, ever_fails].iter().any(is_new) {
            found.push((Reason::Critical, after));
        } else if before.is_none_or(|before| before.share.is_none()) {
            unknown.push(after);
        } else if after.share.is_none() || after.erred {
            found.push((Reason::Undecided, after));
        }
    }
    found.extend(as_with_no_baseline(&unknown, new));
    let mut found: Vec<_> = found.into_iter().map(|(reason, case)| (reason, &case.id)).collect();
    found.extend(after_asking_again(pairing, &new.asked_again));
    found.sort_by_key(|(reason, _)| *reason);
    let blocker = |same: &[(Reason, &String)]| Blocker {
        reason: same[0].0,
        cases: same.iter().map(|(_, id)| (*id).clone()).collect(),
    };
    found.chunk_by(|a, b| a.0 == b.0).map(blocker).collect()
}

/// The ids of the cases that passed in the baseline and in none of the new run's repeats, unless they opted out.
pub(super) fn flipped<'a>(pairing: &Pairing<'a>) -> impl Iterator<Item = &'a String> {
    pairing.all().filter_map(|(before, after)| {
        let after = after.filter(|after| after.share == Some(0.0) && after.critical != Some(false))?;
        passes(before).then_some(&after.id)
    })
}

fn passes(case: &CaseResult) -> bool {
    case.share.is_some_and(|share| share > 0.5)
}

/// Repeats that split evenly have not passed.
fn fails(case: &CaseResult) -> bool {
    case.share.is_some_and(|share| share <= 0.5)
}

fn ever_fails(case: &CaseResult) -> bool {
    case.share.is_some_and(|share| share < 1.0)
}

fn is_newly_forbidden(before: Option<&CaseResult>, after: &CaseResult, base: &Snapshot, new: &Snapshot) -> bool {
    after.values.iter().filter(|now| !now.forbidden.is_empty()).any(|now| {
        let check = base.criteria.get_index_of(&new.criteria[now.criterion]);
        let then = before.and_then(|before| before.values.iter().find(|then| Some(then.criterion) == check));
        match then.filter(|then| then.share.is_some_and(|share| share < 1.0)) {
            // A report of format 1 may say only that the check failed.
            Some(then) => !then.forbidden.is_empty() && now.forbidden.iter().any(|used| !then.forbidden.contains(used)),
            None => true,
        }
    })
}

/// Gates the cases that the baseline has no verdict on: each must pass, unless the run's gates tolerate less.
fn as_with_no_baseline<'a>(unknown: &[&'a CaseResult], new: &Snapshot) -> Vec<(Reason, &'a CaseResult)> {
    let gates = new.provenance.as_ref().map(|run| run.suite().gates).unwrap_or_default();
    let tolerates_failures = gates.min_pass_rate.is_some() || gates.max_failures.is_some_and(|most| most > 0);
    let standing = if tolerates_failures { whole_run(new, gates) } else { Standing::Lost };
    let reason = |case: &CaseResult| match standing {
        Standing::Lost if fails(case) => Some(Reason::NewFailure),
        Standing::Lost | Standing::Unclear if case.share.is_none() => Some(Reason::Undecided),
        _ => None,
    };
    unknown.iter().filter_map(|case| Some((reason(case)?, *case))).collect()
}

fn whole_run(new: &Snapshot, gates: Gates) -> Standing {
    let count = |holds: fn(&CaseResult) -> bool| new.results.iter().filter(|case| holds(case)).count() as u64;
    let counts = Counts {
        passed: count(passes),
        failed_by_judge: count(fails),
        errors: count(|case| case.share.is_none()),
        unjudged: new.unjudged(),
        ..Counts::default()
    };
    let gates = apply(&Gates { fail_on_warning: false, ..gates }, &Evidence { counts, ..Evidence::default() });
    Standing::overall(&gates, 0)
}

/// The cases may have been asked again for another baseline, so only those that fell from this one count.
fn after_asking_again<'a>(pairing: &Pairing<'_>, asked: &'a [AskedAgain]) -> Vec<(Reason, &'a String)> {
    let (flipped, from): (HashSet<_>, _) = (flipped(pairing).collect(), AskedAgain::repeatable_from(asked));
    let reason = |case: &AskedAgain| match from {
        Some(from) if case.failures >= from => Reason::Repeatable,
        _ => Reason::Unconfirmed,
    };
    let failing = asked.iter().filter(|case| !case.passed && flipped.contains(&case.id));
    failing.map(|case| (reason(case), &case.id)).collect()
}
