//! Two raters' ratings of the same cases, counted, and Cohen's kappa on them.

use super::{
    Distance, Measure, Undefined, Weight,
    linear::{self, Linear, pseudo_rows},
};

/// How often each pair of ratings was given. Categories are any distinct numbers.
#[derive(Debug, Clone)]
pub struct Crosstab {
    pub(super) levels: Vec<f64>,
    pub(super) cells: Vec<Cell>,
}

/// The first and the second rating, as places among the levels.
#[derive(Debug, Clone, Copy)]
pub(super) struct Cell {
    pub a: usize,
    pub b: usize,
    pub weight: Weight,
}

/// How often the first rater gave each of the `levels`, and how often the second did.
pub(super) fn margins(cells: &[Cell], levels: usize) -> (Vec<f64>, Vec<f64>) {
    let (mut first, mut second) = (vec![0.0; levels], vec![0.0; levels]);
    for cell in cells {
        first[cell.a] += cell.weight.count;
        second[cell.b] += cell.weight.count;
    }
    (first, second)
}

impl Crosstab {
    /// Takes the first rating, the second, and how many cases had them. Ratings must be finite.
    pub fn new<W: Into<Weight>>(pairs: impl IntoIterator<Item = (f64, f64, W)>) -> Self {
        // Adding zero turns -0 into 0, which would otherwise sort apart.
        let pairs = pairs.into_iter().map(|(a, b, weight)| (a + 0.0, b + 0.0, weight.into()));
        let mut pairs: Vec<(f64, f64, Weight)> = pairs.filter(|pair| pair.2.count > 0.0).collect();
        pairs
            .sort_unstable_by(|x, y| x.0.total_cmp(&y.0).then(x.1.total_cmp(&y.1)).then(x.2.cluster.cmp(&y.2.cluster)));
        pairs.dedup_by(|next, kept| {
            let same = (next.0, next.1, next.2.cluster) == (kept.0, kept.1, kept.2.cluster);
            kept.2.count += if same { next.2.count } else { 0.0 };
            same
        });
        let levels = linear::levels(pairs.iter().flat_map(|pair| [pair.0, pair.1]));
        let cell = |(a, b, weight)| Cell { a: linear::index(&levels, a), b: linear::index(&levels, b), weight };
        Self { cells: pairs.into_iter().map(cell).collect(), levels }
    }

    /// The number of cases.
    pub fn count(&self) -> u64 {
        self.cells.iter().map(|cell| cell.weight.count as u64).sum()
    }

    /// The share of cases with equal ratings.
    pub fn accuracy(&self) -> Measure {
        linear::rate(self.cells.iter().map(|cell| (cell.a == cell.b, cell.weight))).ok_or(NO_CASES)
    }

    /// Cohen's kappa (1960; weighted, 1968). Distances are between the ratings' values, so a level that nobody
    /// used still counts as a step.
    pub fn kappa(&self, distance: Distance) -> Measure {
        self.measure(|cells| {
            let (first, second) = margins(cells, self.levels.len());
            let total: f64 = first.iter().sum();
            let (to_second, to_first) =
                (distance.expected(&self.levels, &second), distance.expected(&self.levels, &first));
            let chance = first.iter().zip(&to_second).map(|(count, distance)| count * distance).sum::<f64>() / total;
            let apart = |cell: &Cell| (distance.between(self.levels[cell.a], self.levels[cell.b]), cell.weight);
            let seen = Linear::mean(cells.iter().map(apart));
            let ratio = seen.value / chance;
            let influence = cells.iter().zip(seen.influence).map(|(cell, on_seen)| {
                let on_chance = (to_second[cell.a] + to_first[cell.b] - 2.0 * chance) / total;
                (ratio * on_chance - on_seen) / chance
            });
            Linear { value: 1.0 - ratio, influence: influence.collect() }
        })
    }

    /// The mean of the second rating less the first.
    pub fn shift(&self) -> Measure {
        let (Some(bottom), Some(top)) = (self.levels.first(), self.levels.last()) else { return Err(NO_CASES) };
        if bottom == top {
            return Err(ONE_CLASS);
        }
        let mean = |cells: &[Cell]| {
            Linear::mean(cells.iter().map(|cell| (self.levels[cell.b] - self.levels[cell.a], cell.weight)))
        };
        let all: Vec<_> = (0..self.levels.len()).collect();
        Ok(self.estimate(mean, (&all, &all), top - bottom))
    }

    /// A statistic between -1 and 1 that needs both raters to vary.
    pub(super) fn measure(&self, statistic: impl Fn(&[Cell]) -> Linear) -> Measure {
        let used = |counts: Vec<f64>| -> Vec<_> { (0..counts.len()).filter(|&level| counts[level] > 0.0).collect() };
        let (first, second) = margins(&self.cells, self.levels.len());
        let (first, second) = (used(first), used(second));
        match self.levels.len() {
            0 => Err(NO_CASES),
            1 => Err(ONE_CLASS),
            _ if first.len() == 1 || second.len() == 1 => Err(Undefined("one side gave every case the same rating")),
            _ => Ok(self.estimate(statistic, (&first, &second), 1.0)),
        }
    }

    fn estimate(
        &self,
        statistic: impl Fn(&[Cell]) -> Linear,
        used: (&[usize], &[usize]),
        limit: f64,
    ) -> crate::Estimate {
        let mut smoothed = self.cells.clone();
        smoothed.extend(pseudo_rows(used.0, used.1).into_iter().map(|(a, b, weight)| Cell { a, b, weight }));
        let value = statistic(&self.cells).value.clamp(-limit, limit);
        statistic(&smoothed).around(value, smoothed.iter().map(|cell| cell.weight), (-limit, limit))
    }
}

pub(super) const NO_CASES: Undefined = Undefined("no case has both ratings");
pub(super) const ONE_CLASS: Undefined = Undefined("every rating is the same");
