//! The HTML report: one file that needs nothing else. The web pages use its blocks and its stylesheet.

mod blocks;
mod chart;
mod conversation;

use std::io::Write;

use askama::{Template, filters::urlencode_strict};
use assize_core::{Result, show_score};
use futures::TryStreamExt;

use crate::{
    Block, Brief, Report, Tone,
    figures::{count, counted},
    reviews,
    spool::{Spool, unwritten},
    terminal::inert,
};

pub use blocks::Blocks;
pub(crate) use blocks::escaped;

/// The colours, light and dark, and the styles of [`Blocks`].
pub const STYLESHEET: &str = include_str!("../assets/blocks.css");

/// Later cases stand in `noscript`, which a browser keeps as plain text until the script needs them.
const PARSED_AT_ONCE: u64 = 100;

/// How many cases have one verdict.
struct Tally {
    verdict: &'static str,
    tone: Tone,
    cases: u64,
}

#[derive(Default)]
struct Tallies {
    verdicts: Vec<Tally>,
    cases: u64,
    warned: u64,
    reviewed: u64,
}

impl Tallies {
    fn add(&mut self, brief: &Brief) {
        self.cases += 1;
        self.warned += u64::from(brief.warnings > 0);
        self.reviewed += u64::from(brief.review.is_some());
        match self.verdicts.iter_mut().find(|tally| tally.verdict == brief.verdict) {
            Some(tally) => tally.cases += 1,
            None => self.verdicts.push(Tally { verdict: brief.verdict, tone: brief.tone, cases: 1 }),
        }
    }
}

impl Tally {
    fn count(&self) -> String {
        count(self.cases)
    }
}

#[derive(Template)]
#[template(path = "opening.html")]
struct Opening<'a> {
    title: &'a str,
    byline: String,
    styles: [&'a str; 2],
    script: &'a str,
    headline: String,
    summary: String,
    tallies: &'a Tallies,
    lists_every_case: bool,
    has_record: bool,
}

#[derive(Template)]
#[template(path = "case.html")]
struct Case<'a> {
    brief: &'a Brief,
    anchor: String,
    score: String,
    warnings: String,
    /// The class and the words of a person's decision.
    decision: Option<(&'static str, String)>,
    detail: String,
    deferred: bool,
}

#[derive(Template)]
#[template(path = "closing.html")]
struct Closing {
    has_cases: bool,
    record: String,
}

fn anchor(id: &str) -> String {
    let Ok(id) = urlencode_strict(id);
    format!("case-{id}")
}

/// Which run the report is about, from its record.
fn byline(report: &Report) -> String {
    let Some(Block::Facts(facts)) = report.record.first() else { return String::new() };
    let facts = facts.iter().filter(|(name, _)| matches!(name.as_str(), "Run" | "Started"));
    facts.map(|(name, value)| format!("{name} {value}")).collect::<Vec<_>>().join(" · ")
}

fn fragment(blocks: &[Block]) -> String {
    Blocks { blocks, level: 3, link: &|id| format!("#{}", anchor(id)) }.to_string()
}

fn render(template: &impl Template, out: &mut impl Write) -> Result<()> {
    writeln!(out, "{}", inert(&template.render().map_err(unwritten)?)).map_err(unwritten)
}

pub(crate) async fn write(report: &Report, out: &mut (impl Write + Send)) -> Result<()> {
    let (mut spool, mut tallies, mut entries) = (Spool::new(), Tallies::default(), report.entries());
    while let Some(entry) = entries.try_next().await? {
        let brief = entry.brief();
        tallies.add(&brief);
        let case = Case {
            anchor: anchor(&brief.id),
            score: brief.score.map(show_score).unwrap_or_default(),
            warnings: if brief.warnings > 0 { counted(brief.warnings as u64, "warning") } else { String::new() },
            decision: brief.review.as_ref().map(|review| (Tone::from(review.verdict).class(), reviews::words(review))),
            detail: fragment(&reviews::detail(brief.review.as_ref())) + &fragment(&entry.detail()),
            deferred: tallies.cases > PARSED_AT_ONCE,
            brief: &brief,
        };
        render(&case, &mut spool)?;
    }
    tallies.verdicts.sort_by_key(|tally| (tally.tone as u8, tally.verdict));

    let summary = report.full_summary();
    let (headline, summary) = summary.split_at(summary.len().min(1));
    let opening = Opening {
        title: &report.title,
        byline: byline(report),
        styles: [STYLESHEET, include_str!("../assets/report.css")],
        script: include_str!("../assets/report.js"),
        headline: fragment(headline),
        summary: fragment(summary),
        tallies: &tallies,
        lists_every_case: report.lists_every_case(),
        has_record: !report.record.is_empty(),
    };
    render(&opening, out)?;
    std::io::copy(&mut spool.reader()?, out).map_err(unwritten)?;
    render(&Closing { has_cases: tallies.cases > 0, record: fragment(&report.record) }, out)
}
