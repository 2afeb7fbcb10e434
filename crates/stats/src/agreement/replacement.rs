//! The alternative annotator test (Calderon, Reichart and Dror, 2025): may the judge replace one of the raters?
//!
//! Each rater is left out in turn. On each case, that rater and the judge compete to be closer to the other raters.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{Row, Setup, Undefined, Weight, linear::Linear};

/// The fewest cases on which the paper trusts its t-test.
const MIN_CASES: f64 = 30.0;
const FALSE_DISCOVERY_RATE: f64 = 0.05;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Replacement {
    /// Whether the judge wins against at least half of the raters.
    pub may_replace: bool,
    pub winning_rate: f64,
    /// The chance that the judge is at least as close to the others as a rater is.
    pub advantage_probability: f64,
    pub allowance: f64,
    pub raters: Vec<Duel>,
}

/// The judge against one rater.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Duel {
    pub rater: String,
    pub n: u64,
    pub advantage_probability: f64,
    pub p_value: f64,
    pub won: bool,
}

pub(super) fn test(rows: &[Row], setup: &Setup) -> Result<Replacement, Undefined> {
    let mut duels: Vec<_> = (0..setup.raters.len()).filter_map(|rater| duel(rows, setup, rater)).collect();
    if duels.len() < 3 {
        return Err(Undefined("it needs three raters, each sharing 30 judged cases with another"));
    }
    // Benjamini and Yekutieli's procedure, since the duels share their cases.
    let count = duels.len() as f64;
    let step = FALSE_DISCOVERY_RATE / count / (1..=duels.len()).map(|rank| 1.0 / rank as f64).sum::<f64>();
    let mut sorted: Vec<_> = duels.iter().map(|duel| duel.p_value).collect();
    sorted.sort_by(f64::total_cmp);
    let last = sorted.iter().enumerate().rfind(|&(rank, &p_value)| p_value <= (rank + 1) as f64 * step);
    duels.iter_mut().for_each(|duel| duel.won = last.is_some_and(|(_, &last)| duel.p_value <= last));
    let winning_rate = duels.iter().filter(|duel| duel.won).count() as f64 / count;
    Ok(Replacement {
        may_replace: winning_rate >= 0.5,
        winning_rate,
        advantage_probability: duels.iter().map(|duel| duel.advantage_probability).sum::<f64>() / count,
        allowance: setup.allowance,
        raters: duels,
    })
}

fn duel(rows: &[Row], setup: &Setup, rater: usize) -> Option<Duel> {
    // 1 where the rater is closer to the others, -1 where the judge is, and 0 where both are as close.
    let lead = |row: &Row| -> Option<(f64, Weight)> {
        let (own, judge) = (row.by(rater)?, row.judge?);
        let others = || row.humans.iter().enumerate().filter_map(|(other, rating)| rating.filter(|_| other != rater));
        others().next()?;
        let apart = |a: f64, b: f64| if setup.level.is_scale() { (a - b).powi(2) } else { f64::from(a != b) };
        let from_others = |rating| others().map(|other| apart(rating, other)).sum::<f64>();
        let (own, judge) = (from_others(own), from_others(judge));
        Some((f64::from(own < judge) - f64::from(own > judge), row.weight))
    };
    let leads: Vec<_> = rows.iter().filter_map(lead).collect();
    let n: f64 = leads.iter().map(|(_, weight)| weight.count).sum();
    if n < MIN_CASES {
        return None;
    }
    let mean = Linear::mean(leads.iter().copied());
    let (error, degrees) = mean.error(leads.iter().map(|(_, weight)| *weight))?;
    let p_value = match error > 0.0 {
        true => StudentsT::new(0.0, 1.0, degrees).ok()?.cdf((mean.value - setup.allowance) / error),
        false => f64::from(mean.value >= setup.allowance),
    };
    let as_close: f64 = leads.iter().filter(|(lead, _)| *lead <= 0.0).map(|(_, weight)| weight.count).sum();
    Some(Duel {
        rater: setup.raters[rater].clone(),
        n: n as u64,
        advantage_probability: as_close / n,
        p_value,
        won: false,
    })
}
