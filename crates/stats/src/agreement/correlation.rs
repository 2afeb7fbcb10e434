//! Pearson's, Spearman's and Kendall's correlations, with ties.

use super::{
    Crosstab, Measure,
    crosstab::{Cell, margins},
    linear::{Linear, midranks},
};

impl Crosstab {
    pub fn pearson(&self) -> Measure {
        self.measure(|cells| Moments::new(cells, &self.levels, &self.levels).correlation(cells))
    }

    /// Pearson's correlation of the midranks.
    pub fn spearman(&self) -> Measure {
        self.measure(|cells| {
            let (first, second) = margins(cells, self.levels.len());
            let moments = Moments::new(cells, &midranks(&first), &midranks(&second));
            let mut linear = moments.correlation(cells);
            // One more case also raises the rank of every case above it.
            let (mut pull_a, mut pull_b) = (vec![0.0; first.len()], vec![0.0; first.len()]);
            for cell in cells {
                let (x, y, share) = (moments.x[cell.a], moments.y[cell.b], cell.weight.count / moments.total);
                pull_a[cell.a] += share * (y - linear.value * x) / moments.spread.0;
                pull_b[cell.b] += share * (x - linear.value * y) / moments.spread.1;
            }
            let (above_a, above_b) = (above(&pull_a), above(&pull_b));
            for (cell, influence) in cells.iter().zip(&mut linear.influence) {
                *influence += (above_a[cell.a] + above_b[cell.b]) / moments.total;
            }
            linear
        })
    }

    /// Kendall's tau-b.
    pub fn kendall(&self) -> Measure {
        self.measure(|cells| {
            let (first, second) = margins(cells, self.levels.len());
            let total: f64 = first.iter().sum();
            let untied = |counts: &[f64]| counts.iter().map(|count| count * (total - count)).sum::<f64>();
            let (untied_a, untied_b) = (untied(&first), untied(&second));
            let concordance = concordance(cells, first.len());
            let scale = (untied_a * untied_b).sqrt();
            let value = cells.iter().zip(&concordance).map(|(cell, net)| cell.weight.count * net).sum::<f64>() / scale;
            let influence = cells.iter().zip(concordance).map(|(cell, net)| {
                2.0 * net / scale - value * ((total - first[cell.a]) / untied_a + (total - second[cell.b]) / untied_b)
            });
            Linear { value, influence: influence.collect() }
        })
    }
}

/// Each level's standard score on either side.
struct Moments {
    x: Vec<f64>,
    y: Vec<f64>,
    spread: (f64, f64),
    total: f64,
}

impl Moments {
    fn new(cells: &[Cell], x: &[f64], y: &[f64]) -> Self {
        let (first, second) = margins(cells, x.len());
        let total: f64 = first.iter().sum();
        let standard = |values: &[f64], counts: &[f64]| {
            let mean_of =
                |f: &dyn Fn(f64) -> f64| values.iter().zip(counts).map(|(v, n)| f(*v) * n).sum::<f64>() / total;
            let mean = mean_of(&|value| value);
            let spread = mean_of(&|value| (value - mean).powi(2)).sqrt();
            (values.iter().map(|value| (value - mean) / spread).collect(), spread)
        };
        let ((x, spread_x), (y, spread_y)) = (standard(x, &first), standard(y, &second));
        Self { x, y, spread: (spread_x, spread_y), total }
    }

    fn correlation(&self, cells: &[Cell]) -> Linear {
        let scores = cells.iter().map(|cell| (self.x[cell.a], self.y[cell.b], cell.weight.count));
        let value = scores.clone().map(|(x, y, count)| x * y * count).sum::<f64>() / self.total;
        Linear {
            value,
            influence: scores.map(|(x, y, _)| (x * y - value * (x * x + y * y) / 2.0) / self.total).collect(),
        }
    }
}

/// For each level, the sum of the `amounts` above it and half of its own.
fn above(amounts: &[f64]) -> Vec<f64> {
    let mut left: f64 = amounts.iter().sum();
    let rest = |amount: &f64| {
        left -= amount;
        left + amount / 2.0
    };
    amounts.iter().map(rest).collect()
}

/// For each cell, the cases that both raters order the same way against it, less those that they order oppositely.
fn concordance(cells: &[Cell], levels: usize) -> Vec<f64> {
    let mut order: Vec<_> = (0..cells.len()).collect();
    order.sort_by_key(|&cell| cells[cell].a);
    let mut net = vec![0.0; cells.len()];
    for sign in [1.0, -1.0] {
        let mut seen = PrefixSums(vec![0.0; levels + 1]);
        for tied in order.chunk_by(|&x, &y| cells[x].a == cells[y].a) {
            let all = seen.below(levels);
            tied.iter().for_each(|&at| net[at] += sign * (seen.below(cells[at].b) + seen.below(cells[at].b + 1) - all));
            tied.iter().for_each(|&at| seen.add(cells[at].b, cells[at].weight.count));
        }
        order.reverse();
    }
    net
}

/// Fenwick's tree.
struct PrefixSums(Vec<f64>);

impl PrefixSums {
    fn add(&mut self, level: usize, count: f64) {
        let mut node = level + 1;
        while let Some(sum) = self.0.get_mut(node) {
            *sum += count;
            node += node.isolate_lowest_one();
        }
    }

    fn below(&self, mut level: usize) -> f64 {
        let mut sum = 0.0;
        while level > 0 {
            sum += self.0[level];
            level &= level - 1;
        }
        sum
    }
}
