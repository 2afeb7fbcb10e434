//! What the figures mean and what to do next, in plain words, the most pressing first.

use super::{Agreement, Crosstab, Distance, Level, Setup};
use crate::Estimate;

/// Below this, Krippendorff (2004) draws no conclusions from ratings.
pub const RELIABLE_ALPHA: f64 = 0.667;
/// Landis and Koch's (1977) lower bounds of "moderate" and of "substantial" agreement.
const MODERATE_KAPPA: f64 = 0.4;
const SUBSTANTIAL_KAPPA: f64 = 0.6;
/// On fewer cases than this, a figure is too loose to advise on.
const MIN_CASES: u64 = 10;

/// `classes` holds people's ratings against the judge's, where there is a judge.
pub(super) fn advise(found: &Agreement, classes: Option<&Crosstab>, setup: &Setup) -> Vec<String> {
    let alpha = found.humans.alpha.filter(|_| found.humans.n >= MIN_CASES);
    let reliable = alpha.is_none_or(|alpha| alpha.value >= RELIABLE_ALPHA);
    let enough = found.n >= MIN_CASES;
    let advice = [
        alpha.and_then(|alpha| raters(alpha, setup)),
        strength(found, setup).filter(|_| reliable && enough),
        classes.and_then(|classes| blurred_level(found, classes, setup)),
        leniency(found, setup),
        off_scale(found, setup),
        replacement(found).filter(|_| reliable),
    ];
    advice.into_iter().flatten().collect()
}

fn span(figure: Estimate) -> String {
    format!("{:.2}, from {:.2} to {:.2}", figure.value, figure.low, figure.high)
}

fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

fn raters(alpha: Estimate, setup: &Setup) -> Option<String> {
    if alpha.value < RELIABLE_ALPHA {
        return Some(format!(
            "The raters disagree with each other (alpha {}; reliable ratings reach 0.67). Fix the criterion before \
             blaming the judge: go through the cases they split on, reword it, and label again.",
            span(alpha)
        ));
    }
    (!setup.judged).then(|| format!("The raters agree well enough to check a judge against (alpha {}).", span(alpha)))
}

fn strength(found: &Agreement, setup: &Setup) -> Option<String> {
    let (name, kappa) =
        found.kappa_quadratic.map(|kappa| ("quadratic kappa", kappa)).or(found.kappa.map(|k| ("kappa", k)))?;
    // The report leads with the kappa against one rater, so a different one must say what it is.
    let against = match found.judge_vs_rater {
        Some(one) if one.kappa != found.kappa && setup.level.is_scale() => " against their median",
        Some(one) if one.kappa != found.kappa => " against their majority",
        _ => "",
    };
    let figure = format!("{name}{against} {}", span(kappa));
    Some(match kappa {
        Estimate { low, .. } if low <= 0.0 => {
            format!(
                "These labels do not show that the judge does better than chance ({figure}). Do not rely on it yet."
            )
        }
        Estimate { value, .. } if value < MODERATE_KAPPA => format!(
            "The judge agrees poorly with people ({figure}). Read the disagreements, then reword the criterion or try \
             another judge."
        ),
        Estimate { value, .. } if value < SUBSTANTIAL_KAPPA => {
            format!("The judge agrees moderately with people ({figure}). Have a person check the verdicts that matter.")
        }
        _ => format!("The judge agrees well with people ({figure})."),
    })
}

/// The level that the judge finds least often, if it lags well behind the rest, and the best one to merge it with.
fn blurred_level(found: &Agreement, table: &Crosstab, setup: &Setup) -> Option<String> {
    if !(3..=12).contains(&found.classes.len()) || setup.level == Level::Pairwise {
        return None;
    }
    let recalls = found.classes.iter().enumerate().filter(|(_, class)| class.n.0 >= 5.0);
    let (weak, recall) =
        recalls.filter_map(|(at, class)| Some((at, class.recall?))).min_by(|a, b| a.1.total_cmp(&b.1))?;
    let others = || (0..found.classes.len()).filter(|&other| other != weak);
    let elsewhere = others().map(|other| found.confusion[other][other].0).sum::<f64>()
        / (found.n as f64 - found.classes[weak].n.0).max(1.0);
    if recall >= 0.7 || elsewhere - recall < 0.15 {
        return None;
    }
    let merged = |into: usize| {
        let table = table.merging(weak, into);
        Some((into, table.accuracy().ok()?.value, table.kappa(Distance::Plain).ok()?.value))
    };
    let partners = others().filter(|other| !setup.level.is_scale() || other.abs_diff(weak) == 1);
    let (into, accuracy, kappa) = partners.filter_map(merged).max_by(|a, b| a.2.total_cmp(&b.2))?;
    Some(format!(
        "Level {} is not told apart: the judge finds {} of its cases, against {} of the others. Sharpen its description, \
         or merge it with level {}: merged, accuracy would be {} (now {}) and kappa {kappa:.2} (now {:.2}).",
        found.labels[weak],
        percent(recall),
        percent(elsewhere),
        found.labels[into],
        percent(accuracy),
        percent(found.accuracy?.value),
        found.kappa?.value,
    ))
}

fn leniency(found: &Agreement, setup: &Setup) -> Option<String> {
    let shift = found.leniency.filter(|shift| shift.low > 0.0 || shift.high < 0.0)?;
    let lenient = shift.value > 0.0;
    let (near, far) = if lenient { (shift.low, shift.high) } else { (-shift.high, -shift.low) };
    let (word, size) = (if lenient { "lenient" } else { "strict" }, shift.value.abs());
    Some(match setup.level {
        Level::PassFail => format!(
            "The judge is {word} by {:.1} points ({:.1} to {:.1}): on the labelled cases its pass rate is that much {} than \
             people's.",
            size * 100.0,
            near * 100.0,
            far * 100.0,
            if lenient { "higher" } else { "lower" }
        ),
        _ => format!(
            "The judge is {word} by {size:.2} on the scale ({near:.2} to {far:.2}): it rates that much {} than people on average.",
            if lenient { "higher" } else { "lower" }
        ),
    })
}

/// Ratings that only the judge gives often mean that the two columns are not in the same terms.
fn off_scale(found: &Agreement, setup: &Setup) -> Option<String> {
    let unused = |class: &&super::Class| class.n.0 == 0.0;
    let strays: Vec<_> = match setup.level {
        Level::Nominal => found.classes.iter().filter(unused).collect(),
        Level::Ordinal | Level::Interval if found.n >= 100 => {
            found.classes.iter().take_while(unused).chain(found.classes.iter().rev().take_while(unused)).collect()
        }
        _ => return None,
    };
    let names: Vec<_> = strays.iter().take(5).map(|class| class.label.as_str()).collect();
    (!names.is_empty()).then(|| {
        format!(
            "The judge gave ratings that people never gave, such as {}. Check that both use one scale.",
            names.join(", ")
        )
    })
}

fn replacement(found: &Agreement) -> Option<String> {
    let test = found.replacement.as_ref()?;
    let won = test.raters.iter().filter(|duel| duel.won).count();
    if test.may_replace && found.agrees_poorly() {
        return Some(format!(
            "Keep the raters. The judge passes the alternative annotator test with an allowance of {}, but where most \
             cases get the same rating, a poor judge can pass it too.",
            test.allowance
        ));
    }
    Some(format!(
        "The judge {} replace one of the raters: it holds its own against {won} of {} in the alternative annotator test, \
         with an allowance of {}.",
        if test.may_replace { "may" } else { "is not shown fit to" },
        test.raters.len(),
        test.allowance
    ))
}

impl Agreement {
    /// Whether the judge's kappa is below "moderate", or not clearly above chance.
    pub fn agrees_poorly(&self) -> bool {
        self.kappa_quadratic.or(self.kappa).is_some_and(|kappa| kappa.low <= 0.0 || kappa.value < MODERATE_KAPPA)
    }

    /// Advises how many more labels would bring a rate to within five points, or to two once it is there, in place of
    /// any such advice so far. An interval's width falls with the root of the number of labels. `available` is how many
    /// cases are left to label.
    pub fn ask_for_labels(&mut self, name: &str, rate: Estimate, labelled: u64, available: Option<u64>) {
        const KNOWN: &str = "is known to within";
        self.advice.retain(|advice| !advice.contains(KNOWN));
        self.more_labels = None;
        let half = (rate.high - rate.low) * 50.0;
        let Some(goal) = [5.0, 2.0].into_iter().find(|goal| half > goal + 0.5) else { return };
        let more = (labelled as f64 * ((half / goal).powi(2) - 1.0) / 10.0).ceil() as u64 * 10;
        let known = format!("{name} {KNOWN} {half:.0} points either way.");
        self.more_labels = Some(more).filter(|more| available.is_none_or(|available| *more <= available));
        self.advice.push(match available {
            Some(available) if more > available => {
                format!("{known} Within {goal} takes about {more} more labels, and more cases than the {available} left to label.")
            }
            _ => format!("{known} Label about {more} more cases to know it to within {goal}."),
        });
    }
}
