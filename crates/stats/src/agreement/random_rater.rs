//! The judge against one of a case's raters, picked at random, beside two such raters against each other.
//!
//! A majority is steadier than any one person, so a judge agrees with it more often than people agree with each
//! other, even when it is no better than they are. These two figures can be set side by side.

use serde::Serialize;

use super::{Agreement, Distance, Measure, Raters, Row, Setup, crosstab::Pairs};
use crate::Estimate;

/// How far two sides agree. Each case counts once, however many ratings it has.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct OneToOne {
    pub n: u64,
    pub accuracy: Option<Estimate>,
    pub kappa: Option<Estimate>,
    /// On a scale only.
    pub kappa_quadratic: Option<Estimate>,
}

impl Agreement {
    /// The judge against a rater picked at random, which is the only rater where no case has two.
    pub fn against_one_rater(&self) -> Option<OneToOne> {
        let Self { n, accuracy, kappa, kappa_quadratic, .. } = *self;
        self.judge_vs_rater.or(accuracy.map(|_| OneToOne { n, accuracy, kappa, kappa_quadratic }))
    }

    /// `whole` is whether people gave only whole numbers.
    pub(super) fn compare_judge_with_a_rater(&mut self, rows: &[Row], setup: &Setup, whole: bool) {
        let (mut pairs, mut given) = (Pairs::default(), Vec::new());
        for (row, judge) in rows.iter().filter_map(|row| Some((row, row.judge?))) {
            given.clear();
            given.extend(row.given());
            given.sort_unstable_by(f64::total_cmp);
            pairs.add(&given, setup.level.judge_class(judge, whole), row.weight);
        }
        let table = pairs.count();
        let quadratic = setup.level.is_scale().then(|| table.kappa(Distance::Quadratic));
        let figures = [table.accuracy(), table.kappa(Distance::Plain)];
        self.judge_vs_rater = Some(self.one_to_one("judge_vs_rater", table.count(), figures, quadratic));
    }

    /// `all` holds every case with two ratings. Those with no verdict are left out here too, or a judge that passes
    /// over the hard cases would be set beside people who did not.
    pub(super) fn compare_two_raters(&mut self, rows: &[Row], setup: &Setup, all: &Raters) {
        let passed_over = setup.judged && rows.iter().any(|row| row.judge.is_none() && row.given().count() > 1);
        let decided = rows.iter().filter(|row| row.judge.is_some()).map(|row| (row.given(), row.weight));
        let decided = passed_over.then(|| Raters::new(decided));
        let raters = decided.as_ref().unwrap_or(all);
        let quadratic = setup.level.is_scale().then(|| raters.quadratic_kappa());
        let figures = [raters.accuracy(), raters.fleiss_kappa()];
        self.rater_vs_rater = Some(self.one_to_one("rater_vs_rater", raters.count(), figures, quadratic));
    }

    fn one_to_one(
        &mut self,
        name: &str,
        n: u64,
        [accuracy, kappa]: [Measure; 2],
        quadratic: Option<Measure>,
    ) -> OneToOne {
        OneToOne {
            n,
            accuracy: self.note(&format!("{name}.accuracy"), accuracy),
            kappa: self.note(&format!("{name}.kappa"), kappa),
            kappa_quadratic: quadratic.and_then(|kappa| self.note(&format!("{name}.kappa_quadratic"), kappa)),
        }
    }
}
