//! Finding each criterion of the baseline in the new run, and putting both runs' grades between 0 and 1.

use assize_core::Scale;

use super::{
    Figure,
    snapshot::{CaseResult, Snapshot},
};

/// The tops of the scales that graders commonly have.
const TOPS: [f64; 4] = [1.0, 5.0, 10.0, 100.0];

/// One for each criterion of the baseline.
pub(super) struct Columns(Vec<Column>);

struct Column {
    in_new: Option<usize>,
    bottom: f64,
    top: f64,
    figure: Figure,
}

#[derive(Clone, Copy)]
pub(super) enum Side {
    Base,
    New,
}

impl Column {
    /// A grade that states its `scale` is measured on that.
    fn level(&self, score: f64, scale: Option<Scale>) -> f64 {
        let (bottom, top) = scale.map_or((self.bottom, self.top), |scale| (scale.bottom(), scale.top()));
        ((score - bottom) / (top - bottom)).clamp(0.0, 1.0)
    }
}

impl Columns {
    /// The score of a custom grader has no scale, so it gets the smallest common one that holds its scores in both
    /// runs. That cannot make a drop significant, since the test does not depend on the unit.
    pub(super) fn new(base: &Snapshot, new: &Snapshot) -> Self {
        let scale = base.provenance.as_ref().and_then(|run| Some(run.spec.rubric.as_ref()?.scale));
        let (before, after) = (extremes(base), extremes(new));
        let column = |(name, scores): (&String, Option<(f64, f64)>)| {
            let in_new = new.criteria.get_index_of(name);
            let later = in_new.map_or(scores, |at| after[at]);
            let figure = if scores.and(later).is_some() { Figure::Score } else { Figure::PassRate };
            let ((low, high), (least, most)) = (scores.unwrap_or_default(), later.unwrap_or_default());
            let (low, high) = (low.min(least), high.max(most));
            let fitted = (low, TOPS.into_iter().find(|top| *top >= high).unwrap_or(high));
            let (bottom, top) = scale.map_or(fitted, |scale| (scale.bottom(), scale.top()));
            Column { in_new, bottom, top, figure }
        };
        Self(base.criteria.iter().zip(before).map(column).collect())
    }

    pub(super) fn figure(&self, criterion: usize) -> Figure {
        self.0[criterion].figure
    }

    /// The level of a case with no partner on each criterion that it was graded on. `None` where that is undecided.
    pub(super) fn levels<'a>(
        &'a self,
        case: &'a CaseResult,
        side: Side,
    ) -> impl Iterator<Item = (usize, Option<f64>)> + 'a {
        case.values.iter().filter_map(move |value| {
            let criterion = match side {
                Side::Base => value.criterion,
                Side::New => self.0.iter().position(|column| column.in_new == Some(value.criterion))?,
            };
            Some((criterion, value.score.map(|score| self.0[criterion].level(score, value.scale)).or(value.share)))
        })
    }

    /// Each criterion that the baseline graded, with both levels; the new one is `None` where it was lost.
    /// A grade that the new run rightly did not ask for, as after a failed check, is not lost but left out.
    pub(super) fn values<'a>(
        &'a self,
        before: &'a CaseResult,
        after: Option<&'a CaseResult>,
    ) -> impl Iterator<Item = (usize, f64, Option<f64>)> + 'a {
        before.values.iter().filter_map(move |base| {
            let column = &self.0[base.criterion];

            let new = after.and_then(|after| after.values.iter().find(|new| Some(new.criterion) == column.in_new));
            let level = |score| column.level(score, base.scale.or(new.and_then(|new| new.scale)));
            let (before, after) = match (base.score, new.map(|new| (new.score, new.share))) {
                (_, None) if after.is_some_and(|after| after.share.is_some()) => return None,
                (Some(base), Some((Some(new), _))) => (level(base), Some(level(new))),
                (_, Some((_, Some(new)))) => (base.share?, Some(new)),
                (score, _) => (score.map(level).or(base.share)?, None),
            };
            Some((base.criterion, before, after))
        })
    }
}

/// The lowest and highest score on each criterion that has any, with 0 among them.
fn extremes(side: &Snapshot) -> Vec<Option<(f64, f64)>> {
    let mut extremes: Vec<Option<(f64, f64)>> = vec![None; side.criteria.len()];
    for value in side.results.iter().flat_map(|case| &case.values) {
        let Some(score) = value.score else { continue };
        let (low, high) = extremes[value.criterion].unwrap_or_default();
        extremes[value.criterion] = Some((score.min(low), score.max(high)));
    }
    extremes
}
