//! Stored runs: their state, their cases, their reports, and the test of one against another.

use assize_analysis::weights::{Trial, Weights};
use assize_core::{Error, PrivacySettings, Result};
use assize_report::Report;
use assize_store::{Found, Run, RunFilter, activity::Action};
use axum::{
    Json,
    extract::{Path, Query, State},
    http::StatusCode,
};
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::IntoParams;

use super::schema::{self, RunPath};
use crate::{
    App,
    fault::Answer,
    form::encode,
    runs::{self, CaseQuery, Named},
};

const RUNS_A_PAGE: usize = 50;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct RunQuery {
    /// Only the runs of the rubric with this name.
    rubric: Option<String>,
    /// As `next` gives it.
    before: Option<i64>,
}

/// Lists the runs, newest first.
#[utoipa::path(get, path = "/api/runs", params(RunQuery), responses((status = 200, description = "A page of runs.", body = schema::Runs)))]
pub(crate) async fn list_runs(State(app): State<App>, Query(query): Query<RunQuery>) -> Answer<Json<Value>> {
    let filter = RunFilter { before: query.before, rubric: query.rubric, ..RunFilter::default() };
    let (page, before) = runs::page(&app, &filter, RUNS_A_PAGE).await?;
    let rubric = filter.rubric.map(|name| format!("&rubric={}", encode(&name))).unwrap_or_default();
    let next = before.map(|before| format!("/api/runs?before={before}{rubric}"));
    Ok(Json(json!({"runs": assize_report::runs::list(&page).json.get("runs"), "next": next})))
}

async fn state(app: &App, run: Run) -> Answer<Json<Value>> {
    Ok(Json(runs::reported(app, run).await?.1.json_head().into()))
}

/// A run's status and summary: its JSON report without the cases.
#[utoipa::path(get, path = "/api/runs/{run}", params(RunPath), responses((status = 200, description = "The run.", body = schema::Run)))]
pub(crate) async fn run(State(app): State<App>, Named(run): Named) -> Answer<Json<Value>> {
    state(&app, run).await
}

/// Deletes a run, with its file and the replies that only it used.
#[utoipa::path(delete, path = "/api/runs/{run}", params(RunPath), responses((status = 204, description = "Deleted.")))]
pub(crate) async fn delete_run(State(app): State<App>, Named(run): Named) -> Answer<StatusCode> {
    runs::delete(&app, &run).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Stops judging. What was judged is kept.
#[utoipa::path(post, path = "/api/runs/{run}/cancel", params(RunPath), responses((status = 200, description = "The run, once it has stopped.", body = schema::Run)))]
pub(crate) async fn cancel(State(app): State<App>, Named(run): Named) -> Answer<Json<Value>> {
    app.jobs.cancel(&run).await?;
    state(&app, app.project.store.run(&run.id).await?).await
}

/// Judges the cases that are unjudged or in error.
#[utoipa::path(post, path = "/api/runs/{run}/resume", params(RunPath), responses((status = 202, description = "Judging has begun.", body = schema::Started)))]
pub(crate) async fn resume(State(app): State<App>, Named(run): Named) -> Answer<(StatusCode, Json<Value>)> {
    Ok((StatusCode::ACCEPTED, Json(json!({"run": app.jobs.resume(run).await?}))))
}

/// The cases at `positions`, as the JSON report has them.
pub(super) async fn as_json(report: &Report, positions: &[u64]) -> Result<Vec<Value>> {
    let entries = runs::entries(report, positions).await?;
    let cases: serde_json::Result<_> = entries.iter().map(|entry| serde_json::from_str(&entry.json()?)).collect();
    cases.map_err(|error| Error::unavailable(format!("a case could not be written: {error}")))
}

/// A page of cases, for the route of `run` that ends in `list`.
pub(super) async fn paged(app: &App, run: Run, list: &str, query: &CaseQuery, found: Found) -> Answer<Json<Value>> {
    let (run, report) = runs::reported(app, run).await?;
    let end = query.offset() + query.limit();
    let next = (end < found.total).then(|| format!("/api/runs/{}/{list}?{}", run.id, query.at(end)));
    let cases = as_json(&report, &found.positions).await?;
    Ok(Json(json!({"cases": cases, "next": next, "total": found.total, "capped": found.capped})))
}

/// Lists the judged cases.
#[utoipa::path(get, path = "/api/runs/{run}/cases", params(RunPath, CaseQuery), responses((status = 200, description = "A page of cases.", body = schema::Cases)))]
pub(crate) async fn cases(
    State(app): State<App>,
    Named(run): Named,
    Query(query): Query<CaseQuery>,
) -> Answer<Json<Value>> {
    let found = query.find(&app, &run).await?;
    paged(&app, run, "cases", &query, found).await
}

/// One case, with the exact prompts and replies as `exchanges`.
#[utoipa::path(
    get, path = "/api/runs/{run}/cases/{case}", params(RunPath, ("case" = String, Path, description = "The case's id.", example = "1")),
    responses((status = 200, description = "The case.", body = schema::Case)),
)]
pub(crate) async fn case(
    State(app): State<App>,
    Named(run): Named,
    Path((_, id)): Path<(String, String)>,
) -> Answer<Json<Value>> {
    let run = runs::summarized(&app, run).await?;
    Ok(Json(app.project.case(&run, &id).await?.json.into()))
}

/// Decides the run again under other weights, minimums or threshold. It makes no call and changes nothing.
#[utoipa::path(
    post, path = "/api/runs/{run}/weights", params(RunPath), request_body = schema::Weights,
    responses((status = 200, description = "The `rubric` and `summary` that result, how many verdicts `changed`, and the first 100 `changes`.", body = Object)),
)]
pub(crate) async fn try_weights(
    State(app): State<App>,
    Named(run): Named,
    Json(weights): Json<Weights>,
) -> Answer<Json<Trial>> {
    Ok(Json(weights.try_on(&app.project.store, &run).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct ReportQuery {
    /// `json` (the default), `jsonl`, `csv`, `xlsx`, `html`, `md`, `xml` (JUnit) or `txt`.
    #[param(example = "html")]
    format: Option<String>,
    /// Replace private values and leave out withheld columns, for a report that is to be handed on.
    redact: Option<bool>,
}

/// The run's whole report, as a file.
#[utoipa::path(
    get, path = "/api/runs/{run}/report", params(RunPath, ReportQuery),
    responses((status = 200, description = "The file.", content_type = "application/octet-stream")),
)]
pub(crate) async fn report(State(app): State<App>, Named(run): Named, Query(query): Query<ReportQuery>) -> Answer {
    let whole = match query.redact {
        Some(true) => {
            let (store, run) = app.project.redacted(&run, &PrivacySettings::default()).await?;
            Report::of(&store, &run).await?
        }
        _ => Report::of(&app.project.store, &run).await?,
    };
    let format = query.format.as_deref().unwrap_or("json");
    let file = runs::download(whole, &format!("assize-{}", run.id), format).await?;
    app.project.store.record(Action::Exported, &run.id, &format!("report, as {format}")).await?;
    Ok(file)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct DiffQuery {
    /// The id of the earlier run.
    #[param(example = "latest")]
    base: String,
    #[param(example = "latest")]
    new: String,
}

/// Tests one run against another.
#[utoipa::path(get, path = "/api/diff", params(DiffQuery), responses((status = 200, description = "`outcome`, `delta`, `regressed[]` and `improved[]`.", body = Object)))]
pub(crate) async fn diff(State(app): State<App>, Query(query): Query<DiffQuery>) -> Answer<Json<Value>> {
    Ok(Json(runs::diff(&app, &query.base, &query.new).await?.json_head().into()))
}
