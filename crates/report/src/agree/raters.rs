//! What the view of `agree` adds for several raters: the judge beside a rater, and the cases on which raters split.

use assize_analysis::agree::{Disagreement, Section};
use assize_stats::agreement::{Agreement, Level};

use super::{CASES_ON_SCREEN, coefficient, fact, used};
use crate::{
    Block, Cell,
    figures::{count, counted, excerpt, rate},
};

/// The judge against a rater picked at random, and under it two such raters against each other, for each named part.
pub(super) fn side_by_side(parts: &[(&str, &Agreement)]) -> Option<Block> {
    let mut rows = Vec::new();
    for (name, part) in parts {
        let sides = [
            ("The judge and a rater", "judge_vs_rater.", part.against_one_rater()),
            ("Two raters", "rater_vs_rater.", part.rater_vs_rater),
        ];
        for (who, key, found) in sides {
            let Some(found) = found else { continue };
            let key = if part.rater_vs_rater.is_some() { key } else { "" };
            let kappas = [("kappa", found.kappa), ("kappa_quadratic", found.kappa_quadratic)].map(|(name, kappa)| {
                Cell::from(fact(part, "", &format!("{key}{name}"), kappa.map(coefficient)).unwrap_or_default().1)
            });
            let first = [(*name).into(), who.into(), found.n.into(), rate(found.accuracy).into()];
            rows.push(first.into_iter().chain(kappas).collect());
        }
    }
    let columns = ["", "Picked at random", "Cases", "Accuracy", "Kappa", "Quadratic kappa"];
    parts.iter().any(|(_, part)| part.rater_vs_rater.is_some()).then(|| used(&columns, rows.into_iter()))
}

/// What several raters' ratings of a case are merged into.
pub(super) fn merged_name(figures: &Agreement) -> &'static str {
    if figures.level.is_some_and(Level::is_scale) { "median" } else { "majority" }
}

/// The first few split cases, and how to settle them.
pub(super) fn first_splits(section: &Section) -> Vec<Block> {
    let mut blocks = splits(section, CASES_ON_SCREEN);
    if section.no_majority_count > 0 && !blocks.is_empty() {
        blocks.push(Block::Text(format!(
            "No rating leads in {}. To settle one, have its raters agree, or add another person's rating.",
            counted(section.no_majority_count, "case")
        )));
    }
    blocks
}

/// Every split case that is listed, unless the first few are all of them.
pub(super) fn all_splits(section: &Section) -> Vec<Block> {
    if section.splits.len() > CASES_ON_SCREEN { splits(section, usize::MAX) } else { Vec::new() }
}

/// The judge's verdict is not shown, so that it does not sway whoever settles a case.
fn splits(section: &Section, most: usize) -> Vec<Block> {
    let shown = &section.splits[..section.splits.len().min(most)];
    if shown.is_empty() {
        return Vec::new();
    }
    let row = |case: &Disagreement| {
        vec![
            Cell::case(&case.id),
            excerpt(&super::ratings(case), 160).into(),
            case.human.clone().unwrap_or_default().into(),
        ]
    };
    let merged = format!("Their {}", merged_name(&section.figures));
    vec![
        Block::Heading(format!("Cases on which the raters split: {} of {}", shown.len(), count(section.split_count))),
        used(&["Case", "Ratings", &merged], shown.iter().map(row)),
    ]
}
