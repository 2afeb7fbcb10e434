//! How far the judges of a panel agree, which of them is lenient, and what their votes add.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    Clustered, Estimate,
    agreement::{Raters, Weight},
};

/// The votes of a panel. Cases with the same votes are only counted, so memory grows with the named clusters.
#[derive(Debug, Clone, Default)]
pub struct Ballots {
    agreement: Clustered,
    /// For each judge: its votes, and each of them less the mean of the others.
    judges: Vec<(Clustered, Clustered)>,
    patterns: BTreeMap<(Option<u64>, Vec<u64>), u64>,
}

/// The panel as a whole, over the cases on which two or more judges voted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Concord {
    /// The chance that two of the judges vote alike.
    pub agreement: Option<Estimate>,
    /// Fleiss' kappa: their agreement beyond chance.
    pub kappa: Option<Estimate>,
    /// How many unrelated votes would vary as little as the panel's mean does.
    pub effective_votes: Option<Estimate>,
}

/// One judge of a panel.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Leaning {
    pub votes: u64,
    /// Its mean vote: the share of cases that it passed, or of pairs that it gave to B.
    pub rate: Option<Estimate>,
    /// Its vote less the mean of the others' on the same cases.
    pub leniency: Option<Estimate>,
}

impl Ballots {
    pub fn new(judges: usize) -> Self {
        Self { judges: vec![Default::default(); judges], ..Self::default() }
    }

    /// Adds a case, with each judge's vote if it cast one: 1 for pass or B, 0 for fail or A, a half for neither.
    pub fn add(&mut self, votes: &[Option<f64>], cluster: Option<u64>) {
        let cast: Vec<f64> = votes.iter().flatten().copied().collect();
        let (total, others) = (cast.iter().sum::<f64>(), cast.len() as f64 - 1.0);
        for (vote, (rate, leniency)) in votes.iter().zip(&mut self.judges) {
            let Some(vote) = *vote else { continue };
            rate.add(vote, cluster);
            if others > 0.0 {
                leniency.add(vote - (total - vote) / others, cluster);
            }
        }
        if others > 0.0 {
            let alike: usize = cast.iter().map(|vote| cast.iter().filter(|other| *other == vote).count() - 1).sum();
            self.agreement.add(alike as f64 / (others * (others + 1.0)), cluster);
            *self.patterns.entry((cluster, cast.into_iter().map(f64::to_bits).collect())).or_default() += 1;
        }
    }

    /// The effective votes are Kish's `n / (1 + (n - 1) ρ)`, with kappa as the correlation `ρ` within a case.
    pub fn concord(&self) -> Concord {
        let cases = self.patterns.iter().map(|(&(cluster, ref votes), &count)| {
            (votes.iter().map(|bits| f64::from_bits(*bits)), Weight { count: count as f64, cluster })
        });
        let kappa = Raters::new(cases).fleiss_kappa().ok();
        let judges = self.judges.iter().filter(|(rate, _)| rate.clusters() > 0).count() as f64;
        let worth = |correlation: f64| judges / (1.0 + (judges - 1.0) * correlation.clamp(0.0, 1.0));
        let effective_votes = kappa.map(|k| Estimate { value: worth(k.value), low: worth(k.high), high: worth(k.low) });
        Concord { agreement: self.agreement.rate(), kappa, effective_votes }
    }

    /// Each judge, in the order of the votes.
    pub fn leanings(&self) -> impl Iterator<Item = Leaning> {
        self.judges.iter().map(|(rate, leniency)| Leaning {
            votes: rate.count(),
            rate: rate.rate(),
            leniency: leniency.mean(-1.0, 1.0),
        })
    }
}
