//! The sentences that say what decided a diff.

use super::{Change, Diff, Outcome};

/// `repeats` is how often the new run asked each case.
pub(super) fn because(diff: &Diff, repeats: u32) -> String {
    let criteria = diff.criteria.iter().map(|c| (format!("The {} of `{}`", c.figure.words(), c.name), &c.change));
    let mut measures = std::iter::once(("The pass rate".to_owned(), &diff.pass_rate)).chain(criteria);
    let decider = measures.find(|(_, change)| change.outcome == diff.outcome && diff.outcome != Outcome::Same);
    let finding = match decider {
        _ if diff.pass_rate.paired == 0 && diff.outcome == Outcome::Unclear => {
            return format!("No case passed or failed in both runs. {}", compared(diff));
        }
        None => format!("{}, and nothing dropped significantly.", moved("The pass rate", &diff.pass_rate)),
        Some((name, change)) if diff.outcome == Outcome::Unclear => unclear(&name, change, repeats),
        Some((name, change)) => format!("{}, which is more than chance would explain.", moved(&name, change)),
    };
    let power = match diff.pass_rate.detectable_drop {
        Some(drop) => format!(
            "A real drop of {} in the pass rate would be caught four times in five, and a smaller one less often.",
            points(drop)
        ),
        None => "Too few were compared to catch any drop in the pass rate.".to_owned(),
    };
    format!("{finding} {} {power}", compared(diff))
}

/// How many cases the finding rests on, and why the others are not among them.
fn compared(diff: &Diff) -> String {
    let reasons = [
        (diff.undecided_before.len(), "in review or error in the baseline"),
        (diff.undecided.len(), "now in review or error"),
        (diff.missing.len(), "missing"),
        (diff.added.len(), "new"),
    ];
    let (paired, others) = (diff.pass_rate.paired, reasons.iter().map(|(count, _)| count).sum::<usize>());
    let compared = if paired == 1 { "1 case was compared".to_owned() } else { format!("{paired} cases were compared") };
    let reasons = reasons.iter().filter(|(count, _)| *count > 0).map(|(count, why)| format!("{count} {why}"));
    match others {
        0 => format!("{compared}."),
        _ => format!("{compared} and {others} could not be ({}).", reasons.collect::<Vec<_>>().join(", ")),
    }
}

fn unclear(name: &str, change: &Change, repeats: u32) -> String {
    let Some(needed) = change.cases_needed else {
        let cases = if change.lost == 1 { "1 case is".to_owned() } else { format!("{} cases are", change.lost) };
        return format!(
            "{}, but {cases} now missing, in review or in error, which could hide a drop of up to {}.",
            moved(name, change),
            points(-change.worst_delta)
        );
    };
    format!(
        "{}, which chance could explain. To tell, run about {needed} cases, or, if results vary from run to run, \
         both sides with at least --repeats {}.",
        moved(name, change),
        (needed * u64::from(repeats)).div_ceil(change.paired.max(1))
    )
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
