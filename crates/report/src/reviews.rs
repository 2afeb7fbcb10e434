//! People's latest decisions on a run's cases, in words. They stand beside the judge's verdicts and change no figure.

use std::collections::BTreeMap;

use assize_core::Verdict;
use assize_store::Review;

use crate::{
    Block, Cell, Report, Tone,
    figures::{count, counted, excerpt},
    runs::DATE,
};

/// The most overrides that a summary lists. The record lists every review.
const ON_SCREEN: usize = 5;

/// What a spreadsheet of a reviewed run has after `verdict`.
pub(crate) const COLUMNS: [&str; 4] = ["decision", "decided_by", "decided_at", "decision_reason"];

/// The reviews of a run.
#[derive(Debug)]
pub(crate) struct Reviews {
    /// Oldest first.
    all: Vec<Review>,
    /// Where in `all` each case's latest review is, by the case's position.
    latest: BTreeMap<u64, usize>,
}

impl Reviews {
    pub fn new(all: Vec<Review>) -> Self {
        Self { latest: all.iter().enumerate().map(|(index, review)| (review.position, index)).collect(), all }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// The decision that stands on the case at `position`.
    pub fn at(&self, position: u64) -> Option<&Review> {
        self.latest.get(&position).map(|index| &self.all[*index])
    }

    /// The decision that stands on the case with this id.
    pub fn of(&self, id: &str) -> Option<&Review> {
        self.all.iter().rfind(|review| review.id == id)
    }

    /// Adds a note under the headline, the first overrides above the footer, and every review to the record.
    pub fn add_to(&self, report: &mut Report) {
        report.set("reviews", &self.all);
        report.record.extend(crate::labels::reviews(&self.all));
        if self.is_empty() {
            return;
        }
        let mut overrides: Vec<_> =
            self.latest.values().map(|index| &self.all[*index]).filter(|review| is_override(review)).collect();
        overrides.sort_by_key(|review| review.verdict != Verdict::Fail);
        report.summary.insert(1, self.tally(&overrides));
        if overrides.is_empty() {
            return;
        }
        let heading = match overrides.len() {
            ..=ON_SCREEN => "Overridden by reviewers".to_owned(),
            all => format!("Overridden by reviewers (first {ON_SCREEN} of {})", count(all as u64)),
        };
        let row = |review: &&Review| {
            let change = format!("{} to {}", review.judged.name(), review.verdict.name());
            let reason = excerpt(&format!("{}: {}", review.reviewer, review.reason), 260);
            vec![Cell::case(&review.id), Cell::toned(review.verdict, change), reason.into()]
        };
        let footer = report.summary.pop();
        let table = Block::table(&["", "", ""], overrides.iter().take(ON_SCREEN).map(row));
        report.summary.extend([Block::Heading(heading), table].into_iter().chain(footer));
    }

    fn tally(&self, overrides: &[&Review]) -> Block {
        let (cases, overridden) = (self.latest.len() as u64, overrides.len() as u64);
        let failed = overrides.iter().filter(|review| review.verdict == Verdict::Fail).count() as u64;
        let confirmed = self.latest.values().filter(|index| self.all[**index].confirms()).count() as u64;
        let mut text = format!("Reviewers overrode {}", counted(overridden, "verdict"));
        let ways = [(failed, "pass to fail"), (overridden - failed, "fail to pass")];
        let ways: Vec<_> = ways
            .iter()
            .filter(|(cases, _)| *cases > 0)
            .map(|(cases, way)| format!("{} {way}", count(*cases)))
            .collect();
        if !ways.is_empty() {
            text += &format!(" ({})", ways.join(", "));
        }
        if confirmed > 0 {
            text += &format!(" and confirmed {}", count(confirmed));
        }
        if let open @ 1.. = cases - overridden - confirmed {
            text += &format!(". They decided {} that the judge did not", counted(open, "case"));
        }
        let tone = if confirmed == cases { Tone::Plain } else { Tone::Unsure };
        Block::Note(tone, text + ". The figures are the judge's: reviews do not change them.")
    }
}

/// Whether it reverses a pass or a failure, and does not just settle a case that the judge left open.
fn is_override(review: &Review) -> bool {
    !review.confirms() && review.judged.passed().is_some()
}

/// `Overridden to fail by Ann`.
pub(crate) fn words(review: &Review) -> String {
    let what = match (is_override(review), review.confirms()) {
        (true, _) => "Overridden to",
        (_, true) => "Confirmed as",
        _ => "Decided as",
    };
    format!("{what} {} by {}", review.verdict.name(), excerpt(&review.reviewer, 60))
}

/// The decision with its time, its reason and any corrected answer, to open a case's detail with.
pub(crate) fn detail(review: Option<&Review>) -> Vec<Block> {
    let Some(review) = review else { return Vec::new() };
    let text = format!("{}, {}. {}", words(review), review.time.format(DATE), review.reason);
    let answer = review.answer.iter().map(|answer| Block::quote("Corrected answer", answer));
    [Block::Note(review.verdict.into(), text.trim_end().to_owned())].into_iter().chain(answer).collect()
}

/// A case's cells under [`COLUMNS`].
pub(crate) fn cells(review: Option<&Review>) -> [Cell; 4] {
    review.map_or_else(Default::default, |review| {
        [
            Cell::toned(review.verdict, review.verdict.name()),
            review.reviewer.as_str().into(),
            review.time.format(DATE).to_string().into(),
            review.reason.as_str().into(),
        ]
    })
}
