//! All runs, and the test of one against another.

use askama::Template;
use assize_analysis::summary::Lead;
use assize_report::{
    Block,
    figures::{count, counted, listed, percent},
    runs::ListedResult,
};
use assize_store::{Run, RunFilter};
use axum::{
    extract::{Query, State},
    response::IntoResponse,
};
use futures::TryStreamExt;

use super::{Page, Section, TIME, html, run};
use crate::{
    App,
    fault::{Answer, Fault},
    form::Fields,
    runs,
};

const RUNS_A_PAGE: usize = 30;
/// How many changed cases the diff shows side by side.
const SIDE_BY_SIDE: usize = 30;

/// Runs, one to a line. Ticking two compares them.
#[derive(Template)]
#[template(path = "runs.html")]
pub(super) struct Table {
    pub rows: Vec<Row>,
}

pub(super) struct Row {
    pub id: String,
    name: String,
    about: String,
    pub started: String,
    cases: String,
    result: String,
    detail: String,
    status: Option<(&'static str, String)>,
    /// The git commit, and the start of the hash of what was asked and how it was scored.
    pub commit: String,
    pub config: String,
    comparable: bool,
    pub pass_rate: Option<Lead>,
}

impl Row {
    pub fn of(run: &Run) -> Self {
        let key = |key: &str| run.summary.as_ref()?.get(key);
        let leader = key("leaderboard").and_then(|board| board["ranking"][0]["system"].as_str());
        let rated = match ListedResult::of(run).filter(|_| leader.is_none()) {
            Some(ListedResult::Passes(lead @ Lead::Corrected(_))) => Some((lead, "passed, corrected".to_owned())),
            Some(ListedResult::Passes(lead)) => Some((lead, "passed".to_owned())),
            Some(ListedResult::Wins(lead)) => {
                Some((lead, format!("won by {}", key("system_b").and_then(|name| name.as_str()).unwrap_or("B"))))
            }
            None => None,
        };
        let flagged = key("probes").and_then(|probes| probes.as_array()).map(|probes| {
            let flagged = probes.iter().filter(|probe| probe["flagged"] == true).count();
            format!("{} flagged", counted(flagged as u64, "probe"))
        });
        let result = rated.as_ref().map(|(lead, words)| format!("{} {words}", listed(*lead)));
        let errors = key("errors").and_then(|errors| errors.as_u64()).filter(|errors| *errors > 0);
        let interval = rated.as_ref().map(|(lead, _)| match lead {
            Lead::Rate(rate) | Lead::Corrected(rate) => format!("{} to {}", percent(rate.low), percent(rate.high)),
            Lead::Range(_) => "depending on the undecided cases".to_owned(),
        });
        let detail: Vec<_> =
            interval.into_iter().chain(errors.map(|errors| format!("{} not judged", count(errors)))).collect();
        let start = |text: &str| text.chars().take(7).collect();
        Self {
            id: run.id.clone(),
            name: run.spec.input.name.clone(),
            about: format!("{}, judged by {}", run::task(run), run::judges(run)),
            started: run.started.format(TIME).to_string(),
            cases: count(run.spec.input.cases),
            result: result.or(leader.map(|system| format!("{system} ranks first"))).or(flagged).unwrap_or_default(),
            detail: detail.join(", "),
            status: (run.status != assize_store::RunStatus::Done).then(|| run::status(run)),
            commit: start(run.spec.history.commit.as_deref().unwrap_or_default()),
            config: start(&run.spec.questions.to_string()),
            comparable: run.require_verdicts().is_ok(),
            pass_rate: rated.map(|(lead, _)| lead).filter(|_| run.require_verdicts().is_ok()),
        }
    }
}

#[derive(Template)]
#[template(path = "history.html")]
struct History {
    table: Table,
    newest: bool,
    older: Option<i64>,
}

pub(crate) async fn runs(State(app): State<App>, Query(query): Query<Fields>) -> Answer {
    let filter = RunFilter { before: query.count("before").map(u64::cast_signed), ..RunFilter::default() };
    let (page, older) = runs::page(&app, &filter, RUNS_A_PAGE).await?;
    let body =
        History { table: Table { rows: page.iter().map(Row::of).collect() }, newest: filter.before.is_none(), older };
    Ok(Page::new(Section::History, "History", &body)?.into_response())
}

#[derive(Template)]
#[template(path = "diff.html")]
struct Diff {
    sides: [(&'static str, Row); 2],
    blocks: String,
    /// Each changed case's id and its two versions.
    cases: Vec<(String, String)>,
    shown: String,
}

pub(crate) async fn diff(State(app): State<App>, Query(query): Query<Fields>) -> Answer {
    let &[one, other] = query.all("run").collect::<Vec<_>>().as_slice() else {
        return Err(Fault::from(assize_core::Error::invalid("Tick exactly two runs to compare them.")));
    };
    let mut sides = [app.project.store.run(one).await?, app.project.store.run(other).await?];
    sides.sort_by_key(|run| run.number);
    let [base, new] = &sides;
    let (report, mut cases) = (runs::diff(&app, &base.id, &new.id).await?, Vec::new());
    if let Some(listing) = &report.cases {
        let mut entries = listing.entries();
        while let Some(entry) = entries.try_next().await?.filter(|_| cases.len() < SIDE_BY_SIDE) {
            let brief = entry.brief();
            cases.push((format!("{}: {}", brief.id, brief.verdict), html(&entry.detail(), 3, &new.id)));
        }
    }
    let blocks: Vec<Block> = [report.summary.as_slice(), &report.more].concat();
    let body = Diff {
        sides: [("Earlier", Row::of(base)), ("Later", Row::of(new))],
        blocks: html(&blocks, 2, &new.id),
        shown: counted(cases.len() as u64, "changed case"),
        cases,
    };
    Ok(Page::new(Section::History, "What changed", &body)?.into_response())
}
