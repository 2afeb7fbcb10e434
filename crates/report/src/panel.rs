//! The view of a panel: how far its judges agree, and which way each one leans.

use assize_analysis::panel::{Member, Panel};

use crate::{
    Block,
    figures::{interval, points, rate},
};

/// `columns` name each judge's mean vote and its distance from the others'.
pub fn blocks(panel: &Panel, columns: [&str; 2]) -> [Block; 3] {
    let concord = &panel.concord;
    let worth = |votes| format!("{} of {}", interval(votes, |votes| format!("{votes:.1}")), panel.judges.len());
    let facts = [
        ("Two judges agree", rate(concord.agreement)),
        (
            "Fleiss' kappa",
            concord.kappa.map(|kappa| interval(kappa, |kappa| format!("{kappa:.2}"))).unwrap_or_default(),
        ),
        ("Independent votes", concord.effective_votes.map(worth).unwrap_or_default()),
    ];
    let row = |Member { judge, sat_out, leaning }: &Member| {
        let leniency = leaning.leniency.map(|leniency| interval(leniency, points)).unwrap_or_default();
        vec![judge.as_str().into(), leaning.votes.into(), (*sat_out).into(), rate(leaning.rate).into(), leniency.into()]
    };
    [
        Block::heading("Panel"),
        Block::facts(facts.into_iter().filter(|(_, value)| !value.is_empty())),
        Block::table(&["Judge", "Votes", "Sat out", columns[0], columns[1]], panel.judges.iter().map(row)),
    ]
}
