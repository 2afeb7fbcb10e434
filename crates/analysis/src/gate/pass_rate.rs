//! The gate on the pass rate: what the verdicts show, and how far labels may change that.

use super::{Counts, Evidence, Gate, LabelEvidence, ON_PASS_RATE, ROUNDING, Range, Standing};

struct Finding {
    standing: Standing,
    because: String,
}

pub(super) fn gate(bar: f64, evidence: &Evidence) -> Gate {
    let mut counts = evidence.counts;
    let by_verdicts = match evidence.decided_early.filter(|(decided, _)| *decided == bar) {
        Some((_, holds)) => {
            // The cases were judged in a random order, so they stand for the rest.
            counts.unjudged = 0;
            decided_early(holds, counts.cases(), bar)
        }
        None => against("pass rate", counts.range(), counts.undecided(), bar),
    };
    let Finding { standing, because } = match evidence.labels {
        Some(labels) => with_labels(by_verdicts, labels, &counts, bar),
        None => by_verdicts,
    };
    let at_best = 1.0 - evidence.failed_by_people as f64 / evidence.counts.cases().max(1) as f64;
    let refuted = (at_best < bar - ROUNDING)
        .then(|| format!("by people's labels the pass rate is at most {}, below {}", percent(at_best), percent(bar)));
    Gate { name: ON_PASS_RATE.into(), standing, because }.unless(refuted)
}

/// Any sample can lose the gate. Only the run's own can lift it, and only with the low end of its interval.
fn with_labels(by_verdicts: Finding, labels: LabelEvidence, counts: &Counts, bar: f64) -> Finding {
    let cases = counts.cases().max(1) as f64;
    if let LabelEvidence::Own(rate) = labels
        && let low = rate.low * counts.graded() as f64 / cases
        && low >= bar - ROUNDING
    {
        let because = format!(
            "the corrected pass rate reaches {}, even at the low end of its interval, {}",
            percent(bar),
            percent(low)
        );
        return Finding { standing: Standing::Holds, because };
    }
    // At best, a case with no grade is worth what the judge's pass is. Were it worth more, a crash could help.
    let range = Range {
        low: people_pass(labels, counts.passed, counts.graded()) / cases,
        high: people_pass(labels, counts.passed + counts.ungraded(), counts.graded() + counts.ungraded()) / cases,
    };
    let name = match labels {
        LabelEvidence::Own(_) | LabelEvidence::ErrorRates(_) => "corrected pass rate",
        LabelEvidence::Shares { .. } => "roughly corrected pass rate",
    };
    let by_labels = against(name, range, counts.ungraded(), bar);
    let not_lifted = match labels {
        _ if by_labels.standing > by_verdicts.standing => return by_labels,
        LabelEvidence::Shares { .. } => return by_verdicts,
        _ if by_labels.standing == by_verdicts.standing => return by_labels,
        _ if by_labels.standing != Standing::Holds => return by_verdicts,
        LabelEvidence::Own(_) => "The corrected rate reaches it, but the low end of its interval does not",
        LabelEvidence::ErrorRates(_) => "The corrected rate reaches it, but another run's labels cannot lift a gate",
    };
    Finding { because: format!("{}. {not_lifted}", by_verdicts.because), ..by_verdicts }
}

/// How many of the `graded` cases people would pass, when the judge `passed` so many.
fn people_pass(labels: LabelEvidence, passed: u64, graded: u64) -> f64 {
    let (passed, graded) = (passed as f64, graded as f64);
    match labels {
        LabelEvidence::Own(rate) => rate.value * graded,
        LabelEvidence::ErrorRates(rates) => rates.true_rate(passed / graded.max(1.0)) * graded,
        LabelEvidence::Shares { of_passed, of_rest } => of_passed * passed + of_rest.min(of_passed) * (graded - passed),
    }
}

fn against(name: &str, range: Range, undecided: u64, bar: f64) -> Finding {
    let standing = Standing::between(range.low, range.high, bar);
    let [low, high, bar] = [range.low, range.high, bar].map(percent);
    let because = match standing {
        _ if undecided > 0 => {
            format!("with {undecided} undecided, the {name} could be {low} to {high}, against a gate of {bar}")
        }
        Standing::Holds => format!("the {name} of {low} reaches {bar}"),
        Standing::Unclear | Standing::Lost => format!("the {name} of {low} is below {bar}"),
    };
    Finding { standing, because }
}

fn decided_early(holds: bool, judged: u64, bar: f64) -> Finding {
    let (standing, side) = if holds { (Standing::Holds, "reaches") } else { (Standing::Lost, "is below") };
    Finding { standing, because: format!("{judged} cases showed that the pass rate {side} {}", percent(bar)) }
}

fn percent(rate: f64) -> String {
    format!("{}%", assize_core::show_score(rate * 100.0))
}
