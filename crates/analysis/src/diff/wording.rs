//! The sentences that say what decided a diff.

use super::{Blocker, Change, Diff, Outcome, Reason, Snapshot};

pub(super) fn because(diff: &Diff, new: &Snapshot) -> String {
    let criteria = diff.criteria.iter().map(|c| (format!("The {} of `{}`", c.figure.words(), c.name), &c.change));
    let mut measures = std::iter::once(("The pass rate".to_owned(), &diff.pass_rate)).chain(criteria);
    let decider = measures.find(|(_, change)| change.outcome == diff.outcome && diff.outcome != Outcome::Same);
    let blockers = diff.blockers.iter().filter(|blocker| blocker.reason.outcome() == diff.outcome);
    let by_rule: Vec<_> = blockers.map(blocked).collect();
    let finding = match decider {
        _ if diff.pass_rate.delta.is_none() && diff.outcome == Outcome::Unclear => {
            return format!("No case passed or failed in both runs. {}", compared(diff));
        }
        None if !by_rule.is_empty() => return format!("{} {}", by_rule.join(" "), compared(diff)),
        None if diff.outcome == Outcome::Unclear && new.unjudged() == 0 => {
            "The sample is too small to tell.".to_owned()
        }
        None if diff.outcome == Outcome::Unclear => {
            return format!("The run stopped with {} unjudged. {}", cases(new.unjudged()), compared(diff));
        }
        None => format!("{}, and nothing dropped significantly.", moved("The pass rate", &diff.pass_rate)),
        Some((name, change)) if diff.outcome == Outcome::Unclear => {
            unclear(&name, change, new.provenance.as_ref().map_or(1, |run| run.spec.options.repeats))
        }
        Some((name, change)) => format!("{}, which is more than chance would explain.", moved(&name, change)),
    };
    let power = match diff.pass_rate.detectable_drop {
        Some(drop) => format!(
            "A real drop of {} in the pass rate would be caught four times in five, and a smaller one less often.",
            points(drop)
        ),
        None => "Too few were compared to catch any drop in the pass rate.".to_owned(),
    };
    [finding].into_iter().chain(by_rule).chain([compared(diff), power]).collect::<Vec<_>>().join(" ")
}

fn blocked(Blocker { reason, cases: ids }: &Blocker) -> String {
    let cases = cases(ids.len() as u64);
    match reason {
        Reason::Forbidden => format!("{cases} used a forbidden tool or text that the baseline did not."),
        Reason::Critical => format!("{cases} marked critical failed that did not fail in the baseline."),
        Reason::Repeatable => format!("{cases} passed in the baseline, and now failed every time when asked again."),
        Reason::NewFailure => format!("{cases} failed that the baseline has no verdict on."),
        Reason::Undecided => format!("{cases} ended in review or error, which could hide a new failure."),
        Reason::Missing => {
            format!("The run lacks {cases} of the baseline; if that is intended, save its report as the new baseline.")
        }
        Reason::Unconfirmed => {
            format!("{cases} fell, and could not be asked again often enough to rule out a real failure.")
        }
    }
}

fn cases(count: u64) -> String {
    if count == 1 { "1 case".to_owned() } else { format!("{count} cases") }
}

/// How many cases the finding rests on, and why the others are not among them.
fn compared(diff: &Diff) -> String {
    let Change { paired, unpaired_base, unpaired_new, .. } = diff.pass_rate;
    let reasons = [
        (diff.undecided_before.len(), "in review or error in the baseline"),
        (diff.undecided.len(), "now in review or error"),
        (diff.missing.len(), "missing"),
        (diff.added.len() - unpaired_new as usize, "new"),
    ];
    let others: usize = reasons.iter().map(|(count, _)| count).sum();
    let compared = format!("{} {} compared", cases(paired), if paired == 1 { "was" } else { "were" });
    let reasons = reasons.iter().filter(|(count, _)| *count > 0).map(|(count, why)| format!("{count} {why}"));
    let pairs = match others {
        0 => format!("{compared}."),
        _ => format!("{compared} and {others} could not be ({}).", reasons.collect::<Vec<_>>().join(", ")),
    };
    let samples = format!(
        "with other inputs {} tested against {unpaired_base} of the baseline, as independent samples.",
        if unpaired_new == 1 { "was" } else { "were" }
    );
    match (paired, unpaired_new) {
        (_, 0) => pairs,
        (0, _) => format!("{} {samples}", cases(unpaired_new)),
        _ => format!("{pairs} {unpaired_new} more {samples}"),
    }
}

/// `repeats` is how often the new run asked each case.
fn unclear(name: &str, change: &Change, repeats: u32) -> String {
    let Some(needed) = change.cases_needed else {
        return format!(
            "{}, but {} {} now missing, or in review or error on either side, which could hide a drop of up to {}.",
            moved(name, change),
            cases(change.lost),
            if change.lost == 1 { "is" } else { "are" },
            points(-change.worst_delta)
        );
    };
    let finding = format!("{}, which chance could explain. To tell, run about {needed} cases", moved(name, change));
    if change.unpaired_new > change.paired {
        return format!("{finding} on each side.");
    }
    let repeats = (needed * u64::from(repeats)).div_ceil(change.paired.max(1));
    format!("{finding}, or, if results vary from run to run, both sides with at least --repeats {repeats}.")
}

fn moved(name: &str, change: &Change) -> String {
    let percent = |value: f64| format!("{:.1}%", value * 100.0);
    let Some((base, new)) = change.base.zip(change.new) else { return format!("{name} could not be compared") };
    match percent(base) == percent(new) {
        true => format!("{name} stayed at {}", percent(new)),
        false => {
            format!("{name} {} from {} to {}", if new < base { "fell" } else { "rose" }, percent(base), percent(new))
        }
    }
}

fn points(share: f64) -> String {
    format!("{:.1} points", share * 100.0)
}
