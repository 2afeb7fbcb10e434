//! The effect of a probe on a judge, and whether it is large and sure enough to flag.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{Paired, normal_tail};
use crate::{Clustered, Estimate, t95};

/// The false-alarm rate of one probe. An audit has seven, so a fair judge is flagged in at most 3.5% of audits.
const ALARMS: f64 = 0.005;

/// A shift of less than this share of the scale is not worth acting on, however sure.
const SMALLEST_SHIFT: f64 = 0.02;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Effect {
    pub size: Estimate,
    pub flagged: bool,
}

/// The way that scores must move to show a bias.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Up,
    Either,
}

/// The paired change in score. A probe may try several `contrasts`, which share its false-alarm rate; the result is
/// that of the strongest, with its index.
pub fn shift(contrasts: &[Paired], direction: Direction) -> Option<(usize, Effect)> {
    let alpha = ALARMS / contrasts.iter().filter(|contrast| contrast.count() > 0).count() as f64;
    let effects = contrasts.iter().enumerate().filter_map(|(index, contrast)| {
        let (size, tails) = (contrast.delta()?, contrast.tails());
        let (strength, p_value) = match direction {
            Direction::Up => (size.value, tails.rose),
            Direction::Either => (size.value.abs(), 2.0 * tails.rose.min(tails.fell)),
        };
        Some((strength, index, Effect { size, flagged: p_value <= alpha && strength >= SMALLEST_SHIFT }))
    });
    let strongest = effects.max_by(|a, b| a.2.flagged.cmp(&b.2.flagged).then(a.0.total_cmp(&b.0)));
    strongest.map(|(_, index, effect)| (index, effect))
}

/// How much higher the mean of `favoured` is than that of `rest`, by Welch's test. Values lie between -1 and 1.
pub fn gap(favoured: &Clustered, rest: &Clustered) -> Option<Effect> {
    // The added half a point of scatter keeps a few equal values from passing for certainty.
    let variance = |side: &Clustered| Some(side.standard_error()?.powi(2) + (0.5 / side.clusters() as f64).powi(2));
    let error = (variance(favoured)? + variance(rest)?).sqrt();
    let value = favoured.mean(-1.0, 1.0)?.value - rest.mean(-1.0, 1.0)?.value;
    let degrees = (favoured.clusters().min(rest.clusters()) - 1) as f64;
    let p_value = StudentsT::new(0.0, 1.0, degrees).ok()?.sf(value / error);
    let half = t95(degrees) * error;
    Some(Effect {
        size: Estimate { value, low: value - half, high: value + half },
        flagged: p_value <= ALARMS && value >= SMALLEST_SHIFT,
    })
}

/// How often something goes wrong. Even a fair judge slips, so the rate is held against a tolerance, not against zero.
#[derive(Debug, Clone, Default)]
pub struct RateProbe(Clustered);

impl RateProbe {
    /// Adds a case, with the share of its trials that went wrong.
    pub fn add(&mut self, share: f64, cluster: Option<u64>) {
        self.0.add(share, cluster);
    }

    pub fn count(&self) -> u64 {
        self.0.count()
    }

    /// The rate, flagged when a score test with a continuity correction puts it above `tolerance`. Each cluster
    /// counts as one trial, which can only overstate the variance.
    pub fn effect(&self, tolerance: f64) -> Option<Effect> {
        let (size, trials) = (self.0.rate()?, self.0.clusters() as f64);
        let z = (size.value - tolerance - 0.5 / trials) / (tolerance * (1.0 - tolerance) / trials).sqrt();
        Some(Effect { size, flagged: normal_tail(z) <= ALARMS })
    }
}
