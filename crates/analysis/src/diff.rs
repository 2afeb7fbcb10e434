//! The regression test between two runs: pair their cases, test what moved, and say why.

mod columns;
mod effort;
mod measures;
mod pairing;
mod provenance;
mod rules;
mod saved;
mod snapshot;
mod wording;

use std::cmp::Ordering;

use assize_core::{Gates, Result};
use assize_stats::{Estimate, comparison::Regression};
use columns::Columns;
use measures::Measures;
use pairing::Pairing;
use serde::Serialize;
use snapshot::CaseResult;

use crate::gate::{Gate, Standing};

pub use assize_stats::comparison::{Change, Outcome};
pub use effort::Shift;
pub use provenance::Changed;
pub use rules::{Blocker, Reason};
pub use snapshot::{Answered, Snapshot};

/// How many cases are shown side by side.
const EXAMPLES: usize = 100;

/// What became of a baseline in a new run.
#[derive(Debug, Clone, Serialize)]
pub struct Diff {
    pub outcome: Outcome,
    /// What decided the outcome, in a sentence or two.
    pub because: String,
    /// The new pass rate less the baseline's, over the cases that could be compared.
    pub delta: Option<Estimate>,
    pub margin: f64,
    /// The runs' ids, or their reports' paths.
    pub base: String,
    pub new: String,
    pub pass_rate: Change,
    /// Each on a scale from 0 to 1.
    pub criteria: Vec<CriterionChange>,
    /// What a case's answers cost, and the seconds that they took.
    pub cost_usd: Option<Shift>,
    pub seconds: Option<Shift>,
    /// In a suite, the cases that keep the gate from holding whatever the statistics, the gravest reason first.
    pub blockers: Vec<Blocker>,
    /// The ids of the cases whose failure may be noise, and those that asking again showed to be.
    #[serde(skip)]
    pub to_ask_again: Vec<String>,
    pub passed_when_asked_again: Vec<String>,
    /// The ids of the cases that went from pass to fail, and the other way.
    pub regressed: Vec<String>,
    pub improved: Vec<String>,
    /// The ids of the cases that only the baseline has, and that only the new run has. Where the runs are two samples
    /// of traffic, none is missing.
    pub missing: Vec<String>,
    pub added: Vec<String>,
    /// The ids of the cases that the baseline decided and the new run left in review or error.
    pub undecided: Vec<String>,
    /// The ids of the cases that both runs have and the baseline left in review or error.
    pub undecided_before: Vec<String>,
    /// The ids of the baseline's cases that the new run's selection left out. They count for nothing.
    pub unselected: Vec<String>,
    /// What differs between the records of the two runs.
    pub changed: Vec<Changed>,
    /// The regressed cases, then those that fell furthest on a criterion that dropped.
    pub examples: Vec<Example>,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct CriterionChange {
    pub name: String,
    pub figure: Figure,
    #[serde(flatten)]
    pub change: Change,
}

/// What a criterion is compared by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Figure {
    PassRate,
    /// The mean score, as a share of its scale.
    Score,
}

impl Figure {
    pub fn words(self) -> &'static str {
        match self {
            Self::PassRate => "pass rate",
            Self::Score => "mean score",
        }
    }
}

/// One case in both runs.
#[derive(Debug, Clone, Serialize)]
pub struct Example {
    pub base: Answered,
    pub new: Answered,
}

impl Diff {
    /// Refuses runs that were judged differently, since a change could then be the judge's.
    pub async fn between(base: &Snapshot, new: &Snapshot, margin: Option<f64>) -> Result<Self> {
        let margin = Gates::margin_or_default(margin)?;
        let (mut changed, mut notes) = (Vec::new(), Vec::new());
        if let Some((before, after)) = base.provenance.as_ref().zip(new.provenance.as_ref()) {
            before.admit(after, base)?;
            changed = before.changes(after);
            notes.extend(before.doubts(after));
        } else {
            notes.push("A report has no `spec`, so it is not known whether both were judged alike.".to_owned());
        }
        let pairing = Pairing::new(base, new)?;
        provenance::admit_graders(&pairing, base, new)?;

        let columns = Columns::new(base, new);
        let Measures { pass_rate, criteria } = Measures::new(&pairing, &columns, base, new);
        let is_new_sample = !new.is_suite() && pairing.is_new_sample();
        let [mut regressed, mut improved, mut missing, mut undecided, mut undecided_before] = [const { Vec::new() }; 5];
        for (before, after) in pairing.all() {
            let share = after.and_then(|after| after.share);
            match (after, moved(before, after)) {
                (None, _) if is_new_sample => {}
                (None, _) => missing.push(before.id.clone()),
                (Some(after), Ordering::Less) => regressed.push(after.id.clone()),
                (Some(after), Ordering::Greater) => improved.push(after.id.clone()),
                (Some(after), _) if before.share.is_none() => undecided_before.push(after.id.clone()),
                (Some(after), _) if share.is_none() => undecided.push(after.id.clone()),
                _ => {}
            }
        }
        let (names, criteria): (Vec<_>, Vec<_>) =
            base.criteria.iter().enumerate().zip(criteria).filter(|(_, measure)| !measure.is_empty()).unzip();
        let test = Regression::test(&pass_rate, &criteria, margin);
        let named = names.into_iter().zip(test.criteria).map(|((at, name), change)| CriterionChange {
            name: name.clone(),
            figure: columns.figure(at),
            change,
        });
        let criteria: Vec<_> = named.collect();

        let dropped = criteria.iter().filter(|criterion| criterion.change.outcome <= Outcome::Unclear);
        let dropped: Vec<_> = dropped.filter_map(|criterion| base.criteria.get_index_of(&criterion.name)).collect();
        let (before, after): (Vec<_>, Vec<_>) = furthest_fallen(&pairing, &columns, &dropped).into_iter().unzip();
        let shown = base.answered(&before).await?.into_iter().zip(new.answered(&after).await?);
        let blockers = if new.is_suite() { rules::blockers(&pairing, base, new) } else { Vec::new() };
        // A suite's run that was stopped has cases that no list names.
        let is_stopped = new.is_suite() && new.unjudged() > 0;
        let is_too_small = is_new_sample && test.pass_rate.detectable_drop.is_none();
        let unclear = (is_stopped || is_too_small).then_some(Outcome::Unclear);
        let by_rule = blockers.iter().map(|blocker| blocker.reason.outcome()).chain(unclear);
        let mut diff = Self {
            outcome: by_rule.fold(test.outcome, Ord::min),
            because: String::new(),
            delta: test.pass_rate.delta,
            margin,
            base: base.name.clone(),
            new: new.name.clone(),
            pass_rate: test.pass_rate,
            criteria,
            cost_usd: Shift::of(&pairing, |effort| effort.cost_usd),
            seconds: Shift::of(&pairing, |effort| effort.seconds),
            blockers,
            to_ask_again: rules::flipped(&pairing).cloned().collect(),
            passed_when_asked_again: new
                .asked_again
                .iter()
                .filter(|case| case.passed)
                .map(|case| case.id.clone())
                .collect(),
            regressed,
            improved,
            missing,
            added: pairing.added().map(|case| case.id.clone()).collect(),
            undecided,
            undecided_before,
            unselected: pairing.unselected().map(|case| case.id.clone()).collect(),
            changed,
            examples: shown.map(|(base, new)| Example { base, new }).collect(),
            notes,
        };
        diff.because = wording::because(&diff, new);
        Ok(diff)
    }

    /// The diff as a gate on the new run.
    pub fn gate(&self) -> Gate {
        let standing = match self.outcome {
            Outcome::Worse => Standing::Lost,
            Outcome::Unclear => Standing::Unclear,
            Outcome::Same | Outcome::Better => Standing::Holds,
        };
        Gate { name: "baseline".into(), standing, because: self.because.clone() }
    }
}

/// Which way a case's verdict went. Over repeats, its verdict is that of most of them.
fn moved(before: &CaseResult, after: Option<&CaseResult>) -> Ordering {
    let side = |case: &CaseResult| Some(case.share?.total_cmp(&0.5));
    after.and_then(side).zip(side(before)).map_or(Ordering::Equal, |(after, before)| after.cmp(&before))
}

/// The positions in each run of the cases most worth reading.
fn furthest_fallen(pairing: &Pairing<'_>, columns: &Columns, dropped: &[usize]) -> Vec<(u64, u64)> {
    let fall = |(before, after): (&CaseResult, Option<&CaseResult>)| {
        let falls = columns.values(before, after).filter(|(criterion, ..)| dropped.contains(criterion));
        let fall = falls.filter_map(|(_, base, new)| Some(base - new?)).fold(0.0, f64::max);
        let fall = if moved(before, after) == Ordering::Less { 2.0 + fall } else { fall };
        (fall > 0.0).then_some((fall, (before.position, after?.position)))
    };
    let mut fallen: Vec<_> = pairing.all().filter_map(fall).collect();
    fallen.sort_by(|a, b| b.0.total_cmp(&a.0));
    fallen.into_iter().take(EXAMPLES).map(|(_, positions)| positions).collect()
}
