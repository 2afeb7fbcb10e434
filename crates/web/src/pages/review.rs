//! One case with all that lies behind its verdict, a reviewer's decision on it, and the queue of cases that await one.

use askama::Template;
use assize_core::{Error, Verdict};
use assize_report::{
    Brief, Tone,
    figures::{counted, excerpt},
};
use assize_store::{Exchange, Review, Run};
use axum::{
    Extension, Form,
    extract::{Query, State},
    http::HeaderMap,
    response::IntoResponse,
};

use super::{
    Pager, TIME, case_link, go, html,
    results::Table,
    run::{Head, page},
    verdict_words,
};
use crate::{
    App, Role,
    api::people::NewReview,
    fault::{Answer, Fault},
    form::Fields,
    runs::{self, Named},
    who::{self, Who},
};

const QUEUE_PAGE: u64 = 50;

#[derive(Template)]
#[template(path = "case.html")]
struct Case<'a> {
    head: Head<'a>,
    brief: Brief,
    verdict: String,
    detail: String,
    exchanges: Vec<Exchange>,
    /// Each decision's class, verdict, author and time, and reason. The newest is first.
    decisions: Vec<(&'static str, String, String, String)>,
    /// Whether the newest differs from the judge's verdict.
    overridden: bool,
    /// Each button's verdict and words. There are none for someone who may not decide.
    buttons: Vec<(&'static str, &'static str)>,
    name: String,
    /// Whether the name is the one that the person signed in with.
    verified: bool,
    reason: String,
    fault: Option<&'a Fault>,
}

async fn show(app: &App, who: &Who, run: Run, query: &Fields, typed: &Fields, fault: Option<&Fault>) -> Answer {
    let (store, (run, report)) = (&app.project.store, runs::reported(app, run).await?);
    let position = store.position(&run, query.get("id").unwrap_or_default()).await?;
    let entry = runs::entries(&report, &[position]).await?.pop();
    let entry = entry.ok_or_else(|| Error::not_found(format!("run {} does not list its cases", run.id)))?;
    let brief = entry.brief();
    let decision = |review: Review| {
        let what = if review.confirms() { "Confirmed" } else { "Decided" };
        let by = format!("{what} by {}, {}", review.reviewer, review.time.format(TIME));
        (Tone::from(review.verdict).class(), verdict_words(review.verdict.name()), by, review.reason)
    };
    let reviews = store.reviews_at(&run, &[position]).await?;
    let standing = reviews.last().filter(|review| !review.confirms());
    let buttons = match brief.verdict {
        _ if who.role < Role::Reviewer || run.require_verdicts().is_err() => Vec::new(),
        _ if standing.is_some_and(|review| review.verdict == Verdict::Pass) => vec![("fail", "Change to fail")],
        _ if standing.is_some() => vec![("pass", "Change to pass")],
        "pass" => vec![("pass", "Confirm the pass"), ("fail", "Override: fail")],
        "fail" => vec![("fail", "Confirm the failure"), ("pass", "Override: pass")],
        _ => vec![("pass", "Pass it"), ("fail", "Fail it")],
    };
    let title = format!("Case {}", excerpt(&brief.id, 60));
    let body = Case {
        head: Head::new(&run, if query.get("queue").is_some() { "/review" } else { "" }),
        verdict: verdict_words(brief.verdict),
        detail: html(&entry.detail(), 3, &run.id),
        exchanges: app.project.exchanges(&run, position).await?,
        overridden: standing.is_some(),
        decisions: reviews.iter().cloned().rev().map(decision).collect(),
        buttons,
        name: who.signature(typed.get("reviewer")).unwrap_or_default(),
        verified: who.verified().is_some(),
        reason: typed.text("reason"),
        brief,
        fault,
    };
    Ok(page(&run, &title, &body)?.after(fault).into_response())
}

pub(crate) async fn case(
    State(app): State<App>,
    Extension(who): Extension<Who>,
    Named(run): Named,
    Query(query): Query<Fields>,
) -> Answer {
    show(&app, &who, run, &query, &Fields::default(), None).await
}

pub(crate) async fn decide(
    State(app): State<App>,
    Extension(who): Extension<Who>,
    Named(run): Named,
    Query(query): Query<Fields>,
    headers: HeaderMap,
    Form(typed): Form<Fields>,
) -> Answer {
    let new = NewReview {
        case: query.get("id").unwrap_or_default().to_owned(),
        reviewer: typed.get("reviewer").map(Into::into),
        verdict: Verdict::ALL
            .into_iter()
            .find(|verdict| typed.get("verdict") == Some(verdict.name()))
            .unwrap_or_default(),
        reason: Some(typed.text("reason")),
        answer: None,
    };
    let review = match new.record(&app, &who, &run).await {
        Ok(review) => review,
        Err(error) => return show(&app, &who, run, &query, &typed, Some(&error.into())).await,
    };
    let mut next = case_link(&run.id, &review.id);
    if query.get("queue").is_some() {
        let store = &app.project.store;
        let first =
            store.rows_at::<assize_core::Outcome>(&run, &store.review_queue(&run, 0, 1).await?.positions).await?.pop();
        next = first.map_or(format!("/runs/{}/review", run.id), |row| case_link(&run.id, &row.outcome.id) + "&queue=1");
    }
    Ok((who::remember_name(&headers, &review.reviewer), go(next)).into_response())
}

#[derive(Template)]
#[template(path = "queue.html")]
struct Queue<'a> {
    run: &'a Run,
    head: Head<'a>,
    waiting: String,
    table: Table,
}

pub(crate) async fn queue(State(app): State<App>, Named(run): Named, Query(query): Query<Fields>) -> Answer {
    let ((run, report), offset) = (runs::reported(&app, run).await?, query.count("offset").unwrap_or_default());
    let found = app.project.store.review_queue(&run, offset, QUEUE_PAGE).await?;
    let pager = Pager::new(offset, QUEUE_PAGE, found.total, |offset| format!("?offset={offset}"));
    let table = Table::new(&app, &run, &report, &found.positions, pager, "&queue=1").await?;
    let body = Queue { run: &run, head: Head::new(&run, "/review"), waiting: counted(found.total, "case"), table };
    Ok(page(&run, "Review queue", &body)?.into_response())
}
