//! How far a judge agrees with people, on a run or on any table of ratings.

mod run;
mod table;
mod vocabulary;

use assize_stats::agreement::{Agreement, Level, Row, Setup};
use indexmap::IndexMap;
use serde::Serialize;

use crate::summary::Correction;

pub use run::{RunOptions, run};
pub use table::{TableOptions, table};

/// The most disagreements, and the most split cases, that one section lists.
pub const LISTED: usize = 500;

/// The result of `assize agree`.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Report {
    /// The file's name, for a table.
    pub file: Option<String>,
    pub run: Option<String>,
    /// The judge's name, or its column's. `None` when only people are compared.
    pub judge: Option<String>,
    /// For a run, what its corrected rate rests on, or why it has none.
    pub correction: Option<Correction>,
    /// For a run, the `--sample` that adds the labels which the advice asks for.
    pub next_sample: Option<u64>,
    #[serde(flatten)]
    pub overall: Section,
    /// The same figures for each value of the `--by` column, or each criterion of a run.
    pub by: IndexMap<String, Section>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Section {
    #[serde(flatten)]
    pub figures: Agreement,
    /// The first [`LISTED`] cases on which the judge differs from people, or with no judge, people from each other.
    /// Where people have no majority, the judge must differ from them all.
    pub disagreements: Vec<Disagreement>,
    pub disagreement_count: u64,
    /// Up to [`LISTED`] cases on which people differ from each other. Those with no majority come first.
    pub splits: Vec<Disagreement>,
    pub split_count: u64,
    /// The split cases in which no rating leads.
    pub no_majority_count: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Disagreement {
    /// The case's id, or its place in the file.
    pub id: String,
    /// People's merged rating.
    pub human: Option<String>,
    pub predicted: Option<String>,
    /// Each person's rating.
    pub ratings: IndexMap<String, String>,
    /// The judge's.
    pub explanation: Option<String>,
}

impl Section {
    /// Measures the `rows`. `samples` are cases to list if anyone differs on them: a row, an id and an explanation.
    fn new<'a>(
        rows: &[Row],
        setup: &Setup,
        samples: impl Iterator<Item = (&'a Row, &'a str, Option<&'a str>)> + Clone,
    ) -> Self {
        let whole = rows.iter().flat_map(|row| row.humans.iter().flatten()).all(|rating| rating.fract() == 0.0);
        let (mut disagreement_count, mut split_count, mut no_majority_count, mut given) = (0, 0, 0, Vec::new());
        let mut dissent = |row: &Row| Dissent::of(row, setup, whole, &mut given);
        for row in rows {
            let (found, count) = (dissent(row), row.weight.count as u64);
            disagreement_count += count * u64::from(found.disagreement);
            split_count += count * u64::from(found.split);
            no_majority_count += count * u64::from(found.no_majority);
        }
        let describe = |(row, id, explanation): (&Row, &str, Option<&str>)| {
            let ratings = setup.raters.iter().zip(&row.humans);
            Disagreement {
                id: id.to_owned(),
                human: merged(row, setup.level).map(|rating| setup.name(rating)),
                predicted: row.judge.map(|rating| setup.name(rating)),
                ratings: ratings.filter_map(|(rater, rating)| Some((rater.clone(), setup.name((*rating)?)))).collect(),
                explanation: explanation.map(str::to_owned),
            }
        };
        let mut list = |wanted: fn(Dissent) -> bool, most: usize| -> Vec<_> {
            samples.clone().filter(|(row, ..)| wanted(dissent(row))).take(most).map(describe).collect()
        };
        let mut splits = list(|found| found.no_majority, LISTED);
        splits.extend(list(|found| found.split && !found.no_majority, LISTED - splits.len()));
        Self {
            figures: assize_stats::agreement::analyse(rows, setup),
            disagreements: list(|found| found.disagreement, LISTED),
            disagreement_count,
            splits,
            split_count,
            no_majority_count,
        }
    }
}

/// Who differs on a case.
struct Dissent {
    disagreement: bool,
    split: bool,
    no_majority: bool,
}

impl Dissent {
    /// `whole` is whether people gave only whole numbers. `given` is room to sort the ratings in.
    fn of(row: &Row, setup: &Setup, whole: bool, given: &mut Vec<f64>) -> Self {
        given.clear();
        given.extend(row.humans.iter().flatten());
        let split = given.windows(2).any(|pair| pair[0] != pair[1]);
        let leading = setup.level.leading(given);
        let differs = |judge| !leading.is_empty() && !leading.contains(&setup.level.judge_class(judge, whole));
        let disagreement = if setup.judged { row.judge.is_some_and(differs) } else { split };
        Self { disagreement, split, no_majority: leading.len() > 1 }
    }
}

fn merged(row: &Row, level: Level) -> Option<f64> {
    level.merge(&mut row.humans.iter().flatten().copied().collect::<Vec<_>>())
}

fn allowance(given: Option<f64>) -> assize_core::Result<f64> {
    match given.unwrap_or(Setup::EXPERT_ALLOWANCE) {
        allowance @ 0.0..=0.5 => Ok(allowance),
        other => Err(assize_core::Error::invalid(format!("an allowance of {other} is not between 0 and 0.5"))
            .help("use 0.2 when the raters are experts, 0.15 when they are trained, and 0.1 for crowd workers")),
    }
}
