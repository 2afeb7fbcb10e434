//! How far a judge agrees with people, on a run or on any table of ratings.

mod parts;
mod run;
mod table;
mod vocabulary;

use assize_stats::agreement::{Agreement, Level, Row, Setup};
use indexmap::IndexMap;
pub(crate) use parts::Parts;
pub use run::{RunOptions, run};
use serde::Serialize;
pub use table::{TableOptions, table};

use crate::labels::Correction;

/// The most disagreements that one section lists.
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
    pub disagreements: Vec<Disagreement>,
    pub disagreement_count: u64,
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
    /// Measures the `rows`. `samples` are cases to list if they are disagreements: a row, an id and an explanation.
    fn new<'a>(
        rows: &[Row],
        setup: &Setup,
        samples: impl Iterator<Item = (&'a Row, &'a str, Option<&'a str>)>,
    ) -> Self {
        let whole = rows.iter().flat_map(|row| row.humans.iter().flatten()).all(|rating| rating.fract() == 0.0);
        let differs = |row: &Row| {
            let mut given: Vec<_> = row.humans.iter().flatten().copied().collect();
            let judge = row.judge.map(|judge| setup.level.judge_class(judge, whole));
            match setup.judged {
                true => setup.level.class(&mut given).zip(judge).is_some_and(|(human, judge)| human != judge),
                false => given.windows(2).any(|pair| pair[0] != pair[1]),
            }
        };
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
        Self {
            figures: assize_stats::agreement::analyse(rows, setup),
            disagreements: samples.filter(|(row, ..)| differs(row)).take(LISTED).map(describe).collect(),
            disagreement_count: rows.iter().filter(|row| differs(row)).map(|row| row.weight.count as u64).sum(),
        }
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
