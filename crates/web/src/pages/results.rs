//! Steps 5 and 6: a run's progress, its headline, its warnings and its table of cases.

use std::collections::HashMap;

use askama::Template;
use assize_analysis::summary::{Lead, Summary};
use assize_core::{Outcome, Result, Verdict, show_score};
use assize_report::{
    Block, Brief, Report, Tone,
    figures::{count, counted, excerpt, interval, mean, percent},
};
use assize_stats::Estimate;
use assize_store::{CaseFilter, Ending, Kind, Order, Review, Run, RunStatus};
use axum::{
    extract::{Query, State},
    response::IntoResponse,
};
use serde::Deserialize;

use super::{
    Pager, case_link, html,
    run::{Head, page},
    titled, verdict_words,
    wizard::{Step, Steps, Wizard},
};
use crate::{
    App,
    fault::Answer,
    jobs::can_resume,
    runs::{self, CaseQuery, Named, word},
};

/// How many cases with warnings the panel shows.
const WARNED_SHOWN: u64 = 4;

#[derive(Template)]
#[template(path = "results.html")]
struct Results<'a> {
    run: &'a Run,
    steps: Option<Steps>,
    head: Head<'a>,
    progress: Option<Progress>,
    /// How many cases could not be judged, if they can be tried again.
    retry: Option<String>,
    verdicts: Option<Verdicts>,
    /// The report's own blocks: its charts, or all of it for a run that has no verdicts.
    blocks: String,
    record: String,
    query: &'a CaseQuery,
    filter: CaseFilter,
    /// Each choice's value, its words, and whether it is chosen.
    outcomes: Vec<(&'static str, String, bool)>,
    orders: Vec<(String, &'static str, bool)>,
    table: Table,
    capped: bool,
}

struct Progress {
    live: bool,
    judged: u64,
    words: String,
    waiting: Option<String>,
    resumable: bool,
}

struct Verdicts {
    rate: Option<Rate>,
    corrected: Option<Rate>,
    basis: String,
    /// Each verdict's word, class, name and count.
    tiles: Vec<(&'static str, &'static str, String, String)>,
    notes: Vec<String>,
    causes: Vec<(String, String)>,
    warned: String,
    /// Each finding's address, case, kind and quote.
    warnings: Vec<(String, String, String, String)>,
}

/// A rate with its interval, or a range, in words and as a bar.
#[derive(Template)]
#[template(path = "rate.html")]
pub(super) struct Rate {
    name: &'static str,
    /// `None` for a range.
    value: Option<String>,
    low: String,
    high: String,
}

impl Rate {
    fn new(name: &'static str, rate: Estimate) -> Self {
        Self { name, value: Some(percent(rate.value)), low: percent(rate.low), high: percent(rate.high) }
    }

    /// The judge's own pass rate, as a range where more than a few cases are undecided.
    pub fn of_verdicts(name: &'static str, run: &Run, summary: &Summary) -> Option<Self> {
        Some(match summary.judges_lead(run)? {
            Lead::Rate(rate) | Lead::Corrected(rate) => Self::new(name, rate),
            Lead::Range(all) => Self { name, value: None, low: percent(all.low), high: percent(all.high) },
        })
    }
}

/// Cases, one to a line, each with a reviewer's newest decision.
#[derive(Template)]
#[template(path = "cases.html")]
pub(super) struct Table {
    pub rows: Vec<Row>,
    scored: bool,
    pager: Pager,
}

pub(super) struct Row {
    pub link: String,
    brief: Brief,
    verdict: String,
    score: String,
    /// Who confirmed the verdict; or the class and words of the verdict that a reviewer gave instead, and who.
    confirmed: Option<String>,
    overridden: Option<(&'static str, String, String)>,
}

impl Table {
    /// `then` ends each case's address.
    pub async fn new(
        app: &App,
        run: &Run,
        report: &Report,
        positions: &[u64],
        pager: Pager,
        then: &str,
    ) -> Result<Self> {
        let (entries, reviews) =
            (runs::entries(report, positions).await?, app.project.store.reviews_at(run, positions).await?);
        let newest =
            |brief: &Brief| reviews.iter().filter(|review| review.id == brief.id).max_by_key(|review| review.time);
        let row = |brief: Brief| Row {
            link: case_link(&run.id, &brief.id) + then,
            verdict: verdict_words(brief.verdict),
            score: brief.score.map(show_score).unwrap_or_default(),
            confirmed: newest(&brief).filter(|review| review.confirms()).map(|review| review.reviewer.clone()),
            overridden: newest(&brief).filter(|review| !review.confirms()).map(
                |Review { verdict, reviewer, .. }| {
                    (Tone::from(*verdict).class(), verdict_words(verdict.name()), reviewer.clone())
                },
            ),
            brief: Brief { id: excerpt(&brief.id, 40), because: excerpt(&brief.because, 240), ..brief },
        };
        let rows: Vec<_> = entries.iter().map(|entry| row(entry.brief())).collect();
        Ok(Self { scored: rows.iter().any(|row| row.brief.score.is_some()), rows, pager })
    }
}

impl Verdicts {
    async fn of(app: &App, run: &Run, summary: &Summary) -> Result<Self> {
        let counts = [summary.passed, summary.failed, summary.review, summary.errors];
        let tile = |(verdict, cases): (Verdict, u64)| {
            (verdict.name(), Tone::from(verdict).class(), verdict_words(verdict.name()), count(cases))
        };
        let mut basis = format!(
            "{} of {} passed.",
            count(summary.passed),
            counted(summary.passed + summary.failed, "decided case")
        );
        let rate = Rate::of_verdicts("Pass rate", run, summary);
        if let Some(decided) = summary.pass_rate.filter(|_| rate.as_ref().is_some_and(|rate| rate.value.is_none())) {
            let undecided = counted(summary.counts().undecided(), "case");
            basis += &format!(" That is {}, and leaves {undecided} undecided.", interval(decided, percent));
        }
        let corrected = match summary.lead(run) {
            Some(Lead::Corrected(rate)) => Some(Rate::new("Pass rate, corrected by people’s labels", rate)),
            _ => None,
        };
        if summary.score.is_some() {
            basis += &format!(" Mean score {}.", mean(summary.score));
        }
        let mut notes: Vec<_> = summary
            .notes
            .iter()
            .map(|note| note.replace("name a chat judge with --judge", "choose a chat model as the judge"))
            .collect();
        notes.extend(summary.correction.iter().map(|correction| correction.explanation.clone()));
        let reviews = app.project.store.reviews(run).await?;
        let newest: HashMap<_, _> = reviews.iter().map(|review| (review.position, review.confirms())).collect();
        let overridden = newest.values().filter(|confirms| !**confirms).count() as u64;
        let caveats = [
            (
                overridden,
                "case",
                "got another verdict from a reviewer. The figures here stay the judge’s; the table shows both",
            ),
            (run.spec.input.left_out(), "passage", "of the file held no pair, so nothing there was judged"),
            (summary.unstable, "case", "both passed and failed when the judge was asked again"),
            (summary.incomplete, "case", "could be decided although part of the judging failed"),
        ];
        notes.extend(
            caveats.iter().filter(|(n, ..)| *n > 0).map(|(n, noun, words)| format!("{} {words}.", counted(*n, noun))),
        );
        let mut warnings = Vec::new();
        if summary.warned > 0 {
            let (store, warned) = (&app.project.store, CaseFilter { warned: true, ..CaseFilter::default() });
            let positions = store.find_cases(run, &warned, 0, WARNED_SHOWN).await?.positions;
            for Outcome { id, warnings: found, .. } in
                store.rows_at::<Outcome>(run, &positions).await?.into_iter().map(|row| row.outcome)
            {
                warnings.extend(found.iter().max_by_key(|warning| warning.severity).map(|warning| {
                    let kind = format!("{}, {}", titled(&word(warning.kind)), word(warning.severity));
                    (case_link(&run.id, &id), excerpt(&id, 40), kind, excerpt(&warning.quote, 200))
                }));
            }
        }
        Ok(Self {
            rate,
            corrected,
            basis,
            tiles: Verdict::ALL.into_iter().zip(counts).map(tile).collect(),
            notes,
            causes: summary
                .causes
                .iter()
                .map(|(cause, cases)| (counted(*cases, "case"), excerpt(cause, 400)))
                .collect(),
            warned: counted(summary.warned, "case"),
            warnings,
        })
    }
}

async fn progress(app: &App, run: &Run) -> Result<Option<Progress>> {
    if matches!(run.status, RunStatus::Done | RunStatus::GateHeld | RunStatus::GateLost) {
        return Ok(None);
    }
    let judged = app.project.store.counts(run).await?.values().sum();
    let words = format!("{} of {} judged", count(judged), counted(run.spec.input.cases, "case"));
    let waiting = app.jobs.waiting(run).or_else(|| run.cause.clone());
    Ok(Some(Progress { live: run.is_live(), judged, words, waiting, resumable: can_resume(run) }))
}

pub(crate) async fn show(State(app): State<App>, Named(run): Named, Query(query): Query<CaseQuery>) -> Answer {
    let ((run, report), live) = (runs::reported(&app, run.clone()).await?, run.is_live());
    let summary =
        run.require_verdicts().ok().and(report.json.get("summary")).and_then(|json| Summary::deserialize(json).ok());
    let (verdicts, blocks): (_, Vec<_>) = match &summary {
        Some(summary) => {
            let criteria = assize_report::verdicts::criteria(&summary.criteria);
            let charts = report.more.iter().filter(|block| matches!(block, Block::Chart(_) | Block::Histogram(..)));
            (Some(Verdicts::of(&app, &run, summary).await?), charts.cloned().chain(criteria).collect())
        }
        None => {
            // The record at the foot of the page says what the footer does.
            let footer = assize_report::runs::footer(&run);
            (None, report.summary.iter().chain(&report.more).filter(|block| **block != footer).cloned().collect())
        }
    };
    let progress = progress(&app, &run).await?;
    let steps = match app.project.store.setup_of(&run).await? {
        Some(id) => {
            Some(Wizard::load(&app, id).await?.steps(if progress.is_some() { Step::Evaluate } else { Step::Results }))
        }
        None => None,
    };
    let filter = CaseFilter { or_reviewed: true, ..query.filter() };
    let found = app.project.store.find_cases(&run, &filter, query.offset(), query.limit()).await?;
    let pager = Pager::new(query.offset(), query.limit(), found.total, |offset| format!("?{}#cases", query.at(offset)));
    let outcomes: &[&'static str] = match run.kind {
        Kind::Judge | Kind::Suite => &["pass", "fail", "review", "error"],
        Kind::Compare => &["a", "b", "tie", "flipped", "error"],
        Kind::Audit | Kind::Tune => &["error"],
    };
    let orders = [
        (Order::Input, "As in the file"),
        (Order::Lowest, "Lowest score first"),
        (Order::Highest, "Highest score first"),
    ];
    let body = Results {
        run: &run,
        steps,
        head: Head::new(&run, ""),
        progress,
        retry: (report.errors > 0 && !live && can_resume(&run)).then(|| counted(report.errors, "case")),
        verdicts,
        blocks: html(&blocks, 3, &run.id),
        record: html(&report.record, 3, &run.id),
        query: &query,
        outcomes: outcomes
            .iter()
            .map(|name| (*name, verdict_words(name), filter.verdict.map(Ending::name) == Some(name)))
            .collect(),
        orders: orders.map(|(order, name)| (word(order), name, order == filter.order)).into(),
        filter,
        table: Table::new(&app, &run, &report, &found.positions, pager, "").await?,
        capped: found.capped,
    };
    Ok(page(&run, if live { "Evaluating" } else { "Results" }, &body)?.into_response())
}
