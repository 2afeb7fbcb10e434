//! Agreement among any number of raters, who need not all rate every case.

use std::collections::BTreeMap;

use super::{
    Distance, Level, Measure, Undefined, Weight,
    crosstab::ONE_CLASS,
    linear::{self, Linear, midranks, pseudo_rows},
};

const NO_PAIRS: Undefined = Undefined("no case has two ratings");

/// The cases that have two or more ratings. Categories are any distinct numbers.
#[derive(Debug, Clone)]
pub struct Raters {
    levels: Vec<f64>,
    units: Vec<Unit>,
}

/// One case's ratings, as ascending places among the levels.
#[derive(Debug, Clone)]
struct Unit {
    ratings: Vec<usize>,
    weight: Weight,
}

/// The two coefficients differ in what counts equally, and in how they draw a pair by chance.
#[derive(Clone, Copy, PartialEq)]
enum Coefficient {
    /// Each case; with replacement.
    Fleiss,
    /// Each rating; without.
    Krippendorff,
}

impl Raters {
    /// Takes the ratings that a case has, and how many cases had them. Ratings must be finite.
    pub fn new<R: IntoIterator<Item = f64>, W: Into<Weight>>(cases: impl IntoIterator<Item = (R, W)>) -> Self {
        let (mut counts, mut bits) = (BTreeMap::<Option<u64>, BTreeMap<Vec<u64>, f64>>::new(), Vec::new());
        for (ratings, weight) in cases {
            let Weight { count, cluster } = weight.into();
            bits.clear();
            bits.extend(ratings.into_iter().map(f64::to_bits));
            bits.sort_unstable();
            if bits.len() >= 2 && count > 0.0 {
                *counts.entry(cluster).or_default().entry(bits.clone()).or_default() += count;
            }
        }
        let levels = linear::levels(counts.values().flat_map(BTreeMap::keys).flatten().copied().map(f64::from_bits));
        let mut units = Vec::new();
        for (cluster, counts) in counts {
            for (bits, count) in counts {
                let mut ratings: Vec<_> =
                    bits.into_iter().map(|bits| linear::index(&levels, f64::from_bits(bits))).collect();
                ratings.sort_unstable();
                units.push(Unit { ratings, weight: Weight { count, cluster } });
            }
        }
        Self { levels, units }
    }

    /// The number of cases with two or more ratings.
    pub fn count(&self) -> u64 {
        self.units.iter().map(|unit| unit.weight.count as u64).sum()
    }

    /// Fleiss' kappa (1971). Where cases have unequal numbers of ratings, each case counts the same.
    pub fn fleiss_kappa(&self) -> Measure {
        self.measure(Coefficient::Fleiss, Level::Nominal)
    }

    /// Fleiss' kappa with squared distances, which is quadratic kappa between two raters picked at random.
    pub fn quadratic_kappa(&self) -> Measure {
        self.measure(Coefficient::Fleiss, Level::Interval)
    }

    /// The chance that two raters of a case, picked at random, gave the same rating.
    pub fn accuracy(&self) -> Measure {
        let agreed = |unit: &Unit| (1.0 - unit.disagreement(Distance::Plain, &self.levels), 1.0, unit.weight);
        linear::rate_of_parts(self.units.iter().map(agreed)).ok_or(NO_PAIRS)
    }

    /// Krippendorff's alpha.
    pub fn alpha(&self, level: Level) -> Measure {
        self.measure(Coefficient::Krippendorff, level)
    }

    fn measure(&self, coefficient: Coefficient, level: Level) -> Measure {
        match self.levels.len() {
            0 => return Err(NO_PAIRS),
            1 => return Err(ONE_CLASS),
            _ => {}
        }
        let all: Vec<_> = (0..self.levels.len()).collect();
        let pseudo = pseudo_rows(&all, &all).into_iter().map(|(a, b, weight)| Unit { ratings: vec![a, b], weight });
        let pseudo: Vec<_> = pseudo.collect();
        let smoothed = self.units.iter().chain(&pseudo);
        let value = self.statistic(self.units.iter(), coefficient, level).value;
        Ok(self.statistic(smoothed.clone(), coefficient, level).around(
            value,
            smoothed.map(|unit| unit.weight),
            (-1.0, 1.0),
        ))
    }

    /// One less the ratio of the disagreement within cases to that between any two ratings.
    fn statistic<'a>(
        &self,
        units: impl Iterator<Item = &'a Unit> + Clone,
        coefficient: Coefficient,
        level: Level,
    ) -> Linear {
        let size = |unit: &Unit| if coefficient == Coefficient::Fleiss { 1.0 } else { unit.ratings.len() as f64 };
        let mut counts = vec![0.0; self.levels.len()];
        for unit in units.clone() {
            let each = unit.weight.count * size(unit) / unit.ratings.len() as f64;
            unit.ratings.iter().for_each(|&rating| counts[rating] += each);
        }
        let total: f64 = counts.iter().sum();
        let (distance, values) = match level {
            Level::Ordinal => (Distance::Quadratic, midranks(&counts)),
            Level::Interval => (Distance::Quadratic, self.levels.clone()),
            _ => (Distance::Plain, self.levels.clone()),
        };
        let to_any = distance.expected(&values, &counts);
        let chance = counts.iter().zip(&to_any).map(|(count, distance)| count * distance).sum::<f64>() / total;
        let within: Vec<_> = units.clone().map(|unit| unit.disagreement(distance, &values)).collect();
        let seen =
            units.clone().zip(&within).map(|(unit, within)| unit.weight.count * size(unit) * within).sum::<f64>()
                / total;
        let factor = if coefficient == Coefficient::Fleiss { 1.0 } else { (total - 1.0) / total };
        let influence = units.zip(within).map(|(unit, within)| {
            let to_any = unit.ratings.iter().map(|&rating| to_any[rating]).sum::<f64>() / unit.ratings.len() as f64;
            factor * size(unit) * (2.0 * (to_any - chance) * seen / chance - (within - seen)) / (chance * total)
        });
        Linear { value: 1.0 - factor * seen / chance, influence: influence.collect() }
    }
}

impl Unit {
    /// The mean distance between two of its ratings.
    fn disagreement(&self, distance: Distance, values: &[f64]) -> f64 {
        let runs = || self.ratings.chunk_by(|a, b| a == b).map(|run| (values[run[0]], run.len() as f64));
        let sum: f64 = runs().flat_map(|(a, m)| runs().map(move |(b, n)| m * n * distance.between(a, b))).sum();
        sum / (self.ratings.len() * (self.ratings.len() - 1)) as f64
    }
}
