//! Bradley-Terry strengths from pairwise votes, with cluster-robust (sandwich) intervals.

use nalgebra::{DMatrix, DVector};

use super::logistic;
use crate::{Estimate, t95};

/// Votes between systems numbered from 0. It keeps 32 bytes a vote.
#[derive(Debug, Clone, Default)]
pub struct Votes {
    systems: usize,
    votes: Vec<Vote>,
}

#[derive(Debug, Clone, Copy)]
struct Vote {
    a: u32,
    b: u32,
    score: f32,
    cluster: Option<u64>,
}

/// The fitted strengths, by system number.
#[derive(Debug, Clone)]
pub struct Ranking {
    /// Natural logarithms with mean 0.
    pub strengths: Vec<Estimate>,
    /// Some set of systems never lost or tied against the rest, so the best fit is infinite. Each system was given
    /// one imaginary tie, spread over the others.
    pub smoothed: bool,
    wins: DMatrix<f64>,
}

/// The sets of systems that no chain of votes joins, so that no common scale exists.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Disconnected(pub Vec<Vec<usize>>);

impl Ranking {
    /// How often `system` beat `other`, with ties as halves.
    pub fn wins(&self, system: usize, other: usize) -> f64 {
        self.wins[(system, other)]
    }

    /// The strength of `system` on the Elo scale: the mean is 1000, and 400 points are odds of ten to one.
    pub fn rating(&self, system: usize) -> Estimate {
        let elo = |strength: f64| 1000.0 + strength * 400.0 / std::f64::consts::LN_10;
        let Estimate { value, low, high } = self.strengths[system];
        Estimate { value: elo(value), low: elo(low), high: elo(high) }
    }
}

impl Votes {
    /// Adds a vote between two different systems. `score` is 1 when `b` won, 0 when `a` did, and a half for a tie.
    pub fn add(&mut self, a: usize, b: usize, score: f64, cluster: Option<u64>) {
        self.systems = self.systems.max(a.max(b) + 1);
        self.votes.push(Vote { a: a as u32, b: b as u32, score: score as f32, cluster });
    }

    /// Fits the strengths by maximum likelihood. Time grows with the votes and with the cube of the systems.
    pub fn rank(mut self) -> Result<Ranking, Disconnected> {
        let size = self.systems;
        let mut wins = DMatrix::zeros(size, size);
        for vote in &self.votes {
            wins[(vote.b as usize, vote.a as usize)] += f64::from(vote.score);
            wins[(vote.a as usize, vote.b as usize)] += 1.0 - f64::from(vote.score);
        }
        let sets = reachable_sets(size, |i, j| wins[(i, j)] + wins[(j, i)] > 0.0);
        if sets.len() != 1 {
            return Err(Disconnected(sets));
        }
        let smoothed = reachable_sets(size, |i, j| wins[(i, j)] > 0.0).len() > 1
            || reachable_sets(size, |i, j| wins[(j, i)] > 0.0).len() > 1;
        let imaginary = if smoothed { 0.5 / (size - 1) as f64 } else { 0.0 };
        let (fit, bread) = fit(&wins.add_scalar(imaginary)).ok_or(Disconnected(sets))?;

        let (meat, clusters) = self.scatter(&fit);
        let spread = &bread * meat;
        let strengths = (0..size).map(|i| {
            let degrees = (clusters[i] - 1.0).max(1.0);
            let variance = spread.row(i).dot(&bread.row(i)) * (degrees + 1.0) / degrees;
            let reach = t95(degrees) * variance.sqrt();
            Estimate { value: fit[i], low: fit[i] - reach, high: fit[i] + reach }
        });
        Ok(Ranking { strengths: strengths.collect(), smoothed, wins })
    }

    /// The summed outer products of the clusters' residuals, and the number of clusters that each system is in.
    fn scatter(&mut self, fit: &DVector<f64>) -> (DMatrix<f64>, Vec<f64>) {
        let size = self.systems;
        self.votes.sort_by_key(|vote| vote.cluster);
        // Votes that are all about one input can only speak of that input, and on it they are independent.
        let several = self.votes.first().map(|vote| vote.cluster) != self.votes.last().map(|vote| vote.cluster);
        // One even vote's worth to begin with, since ties alone or a clean sweep leave no residuals.
        let mut meat = DMatrix::identity(size, size) / 4.0;
        let mut clusters = vec![0.0; size];
        let (mut residuals, mut present) = (vec![0.0; size], Vec::new());
        for cluster in self.votes.chunk_by(|x, y| several && x.cluster.is_some() && x.cluster == y.cluster) {
            for vote in cluster {
                let (a, b) = (vote.a as usize, vote.b as usize);
                let residual = f64::from(vote.score) - logistic(fit[b] - fit[a]);
                residuals[b] += residual;
                residuals[a] -= residual;
                present.extend([a, b]);
            }
            present.sort_unstable();
            present.dedup();
            for &j in &present {
                clusters[j] += 1.0;
                present.iter().for_each(|&i| meat[(i, j)] += residuals[i] * residuals[j]);
            }
            present.drain(..).for_each(|i| residuals[i] = 0.0);
        }
        (meat, clusters)
    }
}

/// Newton's method. Returns the strengths and the pseudo-inverse of the information matrix.
fn fit(wins: &DMatrix<f64>) -> Option<(DVector<f64>, DMatrix<f64>)> {
    let size = wins.nrows();
    let pairs = || (0..size).flat_map(|j| (0..j).map(move |i| (i, j)));
    let loss = |fit: &DVector<f64>| -> f64 {
        let surprise = |i: usize, j: usize| wins[(i, j)] * (fit[j] - fit[i]).min(700.0).exp().ln_1p();
        pairs().map(|(i, j)| surprise(i, j) + surprise(j, i)).sum()
    };
    // Only differences are identified. Adding a constant to the information pins the mean at 0.
    let pin = 1.0 / size as f64;
    let mut fit = DVector::zeros(size);
    for _ in 0..200 {
        let (mut slope, mut information) = (DVector::zeros(size), DMatrix::from_element(size, size, pin));
        for (i, j) in pairs() {
            let (games, chance) = (wins[(i, j)] + wins[(j, i)], logistic(fit[i] - fit[j]));
            let (residual, weight) = (wins[(i, j)] - games * chance, games * chance * (1.0 - chance));
            for (this, other, sign) in [(i, j, 1.0), (j, i, -1.0)] {
                slope[this] += sign * residual;
                information[(this, this)] += weight;
                information[(this, other)] -= weight;
            }
        }
        let factors = information.cholesky()?;
        let mut step = factors.solve(&slope);
        if step.amax() < 1e-7 {
            return Some((fit + step, factors.inverse().add_scalar(-pin)));
        }
        let before = loss(&fit);
        while step.amax() > 0.1 && loss(&(&fit + &step)) > before {
            step /= 2.0;
        }
        fit += step;
    }
    None
}

/// Splits the systems into sets: those that edges lead to from the first, then from the first one left, and so on.
fn reachable_sets(size: usize, edge: impl Fn(usize, usize) -> bool) -> Vec<Vec<usize>> {
    let mut left: Vec<usize> = (0..size).collect();
    let mut sets = Vec::new();
    while !left.is_empty() {
        let (mut set, mut visited) = (vec![left.remove(0)], 0);
        while let Some(&from) = set.get(visited) {
            set.extend(left.extract_if(.., |to| edge(from, *to)));
            visited += 1;
        }
        sets.push(set);
    }
    sets
}
