//! Finding each criterion of the baseline in the new run, and putting both runs' grades between 0 and 1.

use super::snapshot::{Mark, Snapshot};

/// The tops of the scales that graders commonly have.
const TOPS: [f64; 4] = [1.0, 5.0, 10.0, 100.0];

/// One for each criterion of the baseline.
pub(super) struct Columns(Vec<Column>);

struct Column {
    in_new: Option<usize>,
    bottom: f64,
    top: f64,
}

impl Columns {
    /// A suite records no one scale, so each criterion gets the smallest common one that holds its scores in both
    /// runs. That cannot make a drop significant, since the test does not depend on the unit.
    pub(super) fn new(base: &Snapshot, new: &Snapshot) -> Self {
        let scale = base.provenance.as_ref().and_then(|run| Some(run.spec.rubric.as_ref()?.scale));
        let (before, after) = (extremes(base), extremes(new));
        let column = |(name, (low, high)): (&String, (f64, f64))| {
            let in_new = new.criteria.get_index_of(name);
            let (low, high) = in_new.map_or((low, high), |at| (low.min(after[at].0), high.max(after[at].1)));
            let fitted = (low, TOPS.into_iter().find(|top| *top >= high).unwrap_or(high));
            let (bottom, top) = scale.map_or(fitted, |scale| (scale.bottom(), scale.top()));
            Column { in_new, bottom, top }
        };
        Self(base.criteria.iter().zip(before).map(column).collect())
    }

    /// Each criterion that the baseline graded, with both levels; the new one is `None` where it was lost.
    /// A grade that the new run rightly did not ask for, as after a failed check, is not lost but left out.
    pub(super) fn values<'a>(
        &'a self,
        before: &'a Mark,
        after: Option<&'a Mark>,
    ) -> impl Iterator<Item = (usize, f64, Option<f64>)> + 'a {
        before.values.iter().filter_map(move |base| {
            let Column { in_new, bottom, top } = self.0[base.criterion];
            let level = |score: f64| ((score - bottom) / (top - bottom)).clamp(0.0, 1.0);
            let new = after.and_then(|after| after.values.iter().find(|new| Some(new.criterion) == in_new));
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

/// The lowest and highest score on each criterion, with 0 among them.
fn extremes(side: &Snapshot) -> Vec<(f64, f64)> {
    let mut extremes = vec![(0.0, 0.0); side.criteria.len()];
    for value in side.marks.iter().flat_map(|mark| &mark.values) {
        let ((low, high), score) = (extremes[value.criterion], value.score.unwrap_or_default());
        extremes[value.criterion] = (score.min(low), score.max(high));
    }
    extremes
}
