//! Where a run fails: by criterion, by tag and by missed gold item.

use assize_core::{Outcome, Verdict};
use assize_stats::{Clustered, Estimate};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::summary::cluster;

/// How many of each kind a summary keeps, and how many example cases for each.
const KEPT: usize = 50;
const EXAMPLES: usize = 3;

/// Each list has the most failures first, and leaves out what never failed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Failures {
    pub criteria: Vec<Count>,
    pub tags: Vec<Count>,
    pub gold_items: Vec<Count>,
}

/// Something that `failed` in some of the cases where it was `decided`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Count {
    pub name: String,
    pub failed: u64,
    pub decided: u64,
    /// The ids of the first few.
    pub examples: Vec<String>,
}

/// Gold matching over a run. Recall and precision are means over cases.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct GoldSummary {
    pub matched: u64,
    pub missed: u64,
    pub undecided: u64,
    pub extra: u64,
    pub recall: Option<Estimate>,
    pub precision: Option<Estimate>,
}

#[derive(Default)]
pub(super) struct FailureTally {
    criteria: Counts,
    tags: Counts,
    gold_items: Counts,
    gold: Option<GoldSummary>,
    recall: Clustered,
    precision: Clustered,
}

impl FailureTally {
    pub fn add(&mut self, outcome: &Outcome) {
        let (id, cluster) = (&outcome.id, cluster(outcome.group.as_deref()));
        outcome.tags.iter().for_each(|tag| self.tags.add(tag, outcome.verdict.passed(), id));
        for grade in &outcome.grades {
            // A low grade in a case that passed on its mean is no cause of failure.
            let passed = grade.status.passed().map(|passed| passed || outcome.verdict == Verdict::Pass);
            self.criteria.add(&grade.criterion, passed, id);
            let Some(matching) = &grade.gold else { continue };
            matching.matched.iter().for_each(|item| self.gold_items.add(&item.text, Some(true), id));
            matching.missed.iter().for_each(|item| self.gold_items.add(&item.text, Some(false), id));
            let gold = self.gold.get_or_insert_default();
            gold.matched += matching.matched.len() as u64;
            gold.missed += matching.missed.len() as u64;
            gold.undecided += matching.undecided.len() as u64;
            gold.extra += matching.extra.len() as u64;
            matching.decided_recall().into_iter().for_each(|recall| self.recall.add(recall, cluster));
            matching.precision.into_iter().for_each(|precision| self.precision.add(precision, cluster));
        }
    }

    pub fn finish(self) -> (Failures, Option<GoldSummary>) {
        let (recall, precision) = (self.recall.rate(), self.precision.rate());
        let failures =
            Failures { criteria: self.criteria.worst(), tags: self.tags.worst(), gold_items: self.gold_items.worst() };
        (failures, self.gold.map(|gold| GoldSummary { recall, precision, ..gold }))
    }
}

#[derive(Default)]
struct Counts(IndexMap<String, Count>);

impl Counts {
    fn add(&mut self, name: &str, passed: Option<bool>, id: &str) {
        let Some(passed) = passed else { return };
        let count = self.0.entry(name.to_owned()).or_default();
        count.decided += 1;
        count.failed += u64::from(!passed);
        if !passed && count.examples.len() < EXAMPLES {
            count.examples.push(id.to_owned());
        }
    }

    fn worst(self) -> Vec<Count> {
        let failed = self.0.into_iter().filter(|(_, count)| count.failed > 0);
        let mut counts: Vec<_> = failed.map(|(name, count)| Count { name, ..count }).collect();
        counts.sort_by_key(|count| (std::cmp::Reverse(count.failed), count.decided));
        counts.truncate(KEPT);
        counts
    }
}
