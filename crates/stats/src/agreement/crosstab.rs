//! Two raters' ratings of the same cases, counted, and Cohen's kappa on them.

use std::{collections::HashMap, ops::Range};

use super::{
    Distance, Measure, Undefined, Weight,
    linear::{self, Linear, pseudo_rows},
};
use crate::Estimate;

/// Measurements hardly repeat, so past this many pairs of ratings, looking for equal ones costs more than it saves.
const MAX_KNOWN_PAIRS: usize = 1 << 14;

/// How often each pair of ratings was given. Categories are any distinct numbers.
#[derive(Debug, Clone)]
pub struct Crosstab {
    pub(super) levels: Vec<f64>,
    /// The cells of whole cases, then those that the shared cases add up to.
    pub(super) cells: Vec<Cell>,
    whole: usize,
    shared: Shared,
}

/// The cases that are shared among several cells. Intervals need them, as the parts of a case are not independent.
#[derive(Debug, Clone, Default)]
struct Shared {
    /// Each case's place among `parts`.
    cases: Vec<(Range<usize>, Weight)>,
    /// A cell, counted from the first that is not of whole cases, and the share of a case that lies in it.
    parts: Vec<(usize, f64)>,
}

/// The cases of a [`Crosstab`] in the making, which may each have several first ratings.
#[derive(Debug, Default)]
pub(super) struct Pairs {
    whole: Vec<(f64, f64, Weight)>,
    shared: Shared,
    /// What the shared cases add up to, and where some pairs of ratings stand in that.
    sums: Vec<(f64, f64, Weight)>,
    known: HashMap<[u64; 2], usize>,
}

impl Pairs {
    /// Adds cases that count once each, shared equally among their `first` ratings, which are in order.
    pub fn add(&mut self, first: &[f64], second: f64, weight: Weight) {
        if first.first() == first.last() {
            return self.whole.extend(first.first().map(|&first| (first, second, weight)));
        }
        let start = self.shared.parts.len();
        for run in first.chunk_by(|a, b| a == b) {
            let (cell, share) = (self.cell(run[0] + 0.0, second + 0.0), run.len() as f64 / first.len() as f64);
            self.sums[cell].2.count += share * weight.count;
            self.shared.parts.push((cell, share));
        }
        self.shared.cases.push((start..self.shared.parts.len(), weight));
    }

    fn cell(&mut self, first: f64, second: f64) -> usize {
        let (pair, new) = ([first.to_bits(), second.to_bits()], self.sums.len());
        if let Some(&cell) = self.known.get(&pair) {
            return cell;
        }
        if new < MAX_KNOWN_PAIRS {
            self.known.insert(pair, new);
        }
        self.sums.push((first, second, 0.into()));
        new
    }

    /// Whether these are just the whole cases in `pairs`.
    pub fn are(&self, pairs: &[(f64, f64, Weight)]) -> bool {
        self.sums.is_empty() && self.whole == pairs
    }

    pub fn count(self) -> Crosstab {
        Crosstab::with_shared(self.whole, self.sums, self.shared)
    }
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
        Self::with_shared(pairs, Vec::new(), Shared::default())
    }

    fn with_shared<W: Into<Weight>>(
        pairs: impl IntoIterator<Item = (f64, f64, W)>,
        sums: Vec<(f64, f64, Weight)>,
        shared: Shared,
    ) -> Self {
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
        let whole = pairs.len();
        pairs.extend(sums);
        let levels = linear::levels(pairs.iter().flat_map(|pair| [pair.0, pair.1]));
        let cell = |(a, b, weight)| Cell { a: linear::index(&levels, a), b: linear::index(&levels, b), weight };
        Self { cells: pairs.into_iter().map(cell).collect(), levels, whole, shared }
    }

    /// For each case, its mean over the cells that it lies in of a figure that is given by the cell's place.
    fn by_case(&self, figure: impl Fn(usize) -> f64 + Copy) -> impl Iterator<Item = (f64, Weight)> {
        let whole = self.cells[..self.whole].iter().enumerate().map(move |(at, cell)| (figure(at), cell.weight));
        whole.chain(self.shared.cases.iter().map(move |(parts, weight)| {
            let parts = self.shared.parts[parts.clone()].iter();
            (parts.map(|(at, share)| share * figure(self.whole + at)).sum(), *weight)
        }))
    }

    /// The share of equal ratings in the cells that are picked by `among`.
    pub(super) fn agreement_among(&self, among: impl Fn(&Cell) -> bool) -> Option<Estimate> {
        let counted = self.by_case(|at| f64::from(among(&self.cells[at])));
        let hits = self.by_case(|at| f64::from(self.cells[at].a == self.cells[at].b && among(&self.cells[at])));
        linear::rate_of_parts(hits.zip(counted).map(|((hit, weight), (part, _))| (hit, part, weight)))
    }

    /// The table in which both sides gave the level `into` wherever they gave `level`.
    pub(super) fn merging(&self, level: usize, into: usize) -> Self {
        let moved = |at| if at == level { into } else { at };
        let cells = self.cells.iter().map(|cell| Cell { a: moved(cell.a), b: moved(cell.b), ..*cell }).collect();
        Self { levels: self.levels.clone(), cells, whole: self.whole, shared: self.shared.clone() }
    }

    /// The number of cases.
    pub fn count(&self) -> u64 {
        self.by_case(|_| 0.0).map(|(_, weight)| weight.count as u64).sum()
    }

    /// The share of cases with equal ratings.
    pub fn accuracy(&self) -> Measure {
        self.agreement_among(|_| true).ok_or(NO_CASES)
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

    fn estimate(&self, statistic: impl Fn(&[Cell]) -> Linear, used: (&[usize], &[usize]), limit: f64) -> Estimate {
        let mut smoothed = self.cells.clone();
        smoothed.extend(pseudo_rows(used.0, used.1).into_iter().map(|(a, b, weight)| Cell { a, b, weight }));
        let value = statistic(&self.cells).value.clamp(-limit, limit);
        let by_cell = statistic(&smoothed);
        let cases = || {
            let pseudo = (self.cells.len()..smoothed.len()).map(|at| (by_cell.influence[at], smoothed[at].weight));
            self.by_case(|at| by_cell.influence[at]).chain(pseudo)
        };
        let by_case = Linear { value: by_cell.value, influence: cases().map(|(influence, _)| influence).collect() };
        by_case.around(value, cases().map(|(_, weight)| weight), (-limit, limit))
    }
}

pub(super) const NO_CASES: Undefined = Undefined("no case has both ratings");
pub(super) const ONE_CLASS: Undefined = Undefined("every rating is the same");
