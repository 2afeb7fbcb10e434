//! Previewing a file, starting a run, and judging one case while the caller waits.

use std::sync::Arc;

use assize_engine::{
    Bench, Error, ErrorKind, Result, RunStatus,
    browse::Setup,
    core::{Case, Rubric},
    input::Source,
};
use axum::{
    Json,
    extract::State,
    http::{StatusCode, header},
    response::IntoResponse,
};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::schema;
use crate::{App, fault::Answer, form::Upload};

const PREVIEWED: u64 = 20;

async fn rubric(app: &App, given: Option<&str>) -> Result<Rubric> {
    // The request is at fault, not its address.
    let invalid = |error: Error| Error { kind: ErrorKind::Invalid, ..error };
    let found = app.engine.rubric(given.unwrap_or("general")).await;
    found.map_err(|error| if error.kind == ErrorKind::NotFound { invalid(error) } else { error })
}

async fn setup(app: &App, Upload { file, fields }: Upload) -> Result<(Setup, Vec<u8>, Bench)> {
    fields.only(&["rubric", "judge", "column", "sheet", "edits"])?;
    let (name, bytes) = file.ok_or_else(|| Error::invalid("there is no part called `file`"))?;
    let column = |pair: &str| {
        let split = pair.split_once('=').map(|(field, header)| (field.trim().to_owned(), header.to_owned()));
        split.ok_or_else(|| Error::invalid(format!("column `{pair}` is not FIELD=HEADER")))
    };
    let edits = serde_json::from_str(fields.get("edits").unwrap_or("{}"));
    let setup = Setup {
        rubric: rubric(app, fields.get("rubric")).await?,
        file: Some(name),
        columns: fields.all("column").map(column).collect::<Result<_>>()?,
        sheet: fields.get("sheet").map(Into::into),
        edits: edits.map_err(|error| Error::invalid(error.to_string()).at("edits"))?,
        judges: fields.all("judge").map(|name| name.trim().to_owned()).collect(),
        ..Setup::default()
    };
    app.offer.bench(&setup.judges).map(|bench| (setup, bytes, bench))
}

/// Reads a file and prices its run. Nothing is stored or sent.
#[utoipa::path(
    post, path = "/api/preview", request_body(content = schema::NewRun, content_type = "multipart/form-data"),
    responses((status = 200, description = "`reading` (columns and leftovers), the first 20 `cases`, and the `estimate`.", body = Object)),
)]
pub(crate) async fn preview(State(app): State<App>, upload: Upload) -> Answer<Json<Value>> {
    let (setup, bytes, bench) = setup(&app, upload).await?;
    let found = Arc::new(setup.preview(bytes, 0..PREVIEWED).await?);
    let estimate = found.estimate(&setup.rubric, bench).await?;
    let cases: Vec<_> = found.cases.iter().map(Case::to_row).collect();
    Ok(Json(json!({"reading": found.reading, "cases": cases, "estimate": estimate})))
}

/// Starts judging a file.
#[utoipa::path(
    post, path = "/api/runs", request_body(content = schema::NewRun, content_type = "multipart/form-data"),
    responses((status = 202, description = "The file and the rubric are valid, and judging has begun.", body = schema::Started)),
)]
pub(crate) async fn start_run(State(app): State<App>, upload: Upload) -> Answer {
    let (setup, bytes, bench) = setup(&app, upload).await?;
    let run = app.jobs.start(setup.plan(&app.engine, bytes, bench).await?.run).await?;
    Ok((StatusCode::ACCEPTED, [(header::LOCATION, format!("/api/runs/{run}"))], Json(json!({"run": run})))
        .into_response())
}

#[derive(Deserialize)]
pub(crate) struct NewCase {
    rubric: Option<String>,
    judge: Option<String>,
    #[serde(flatten)]
    row: Map<String, Value>,
}

/// Judges one case, and answers with its verdict. It is stored as a run of one case.
#[utoipa::path(
    post, path = "/api/judge", request_body = schema::NewCase,
    responses((status = 200, description = "The judged case, with its `run`.", body = schema::Case)),
)]
pub(crate) async fn judge_case(State(app): State<App>, Json(new): Json<NewCase>) -> Answer<Json<Value>> {
    let (engine, bench) = (&app.engine, app.offer.bench(new.judge.as_slice())?);
    let rubric = rubric(&app, new.rubric.as_deref()).await?;
    let source = Source::Rows { name: "one case".to_owned(), rows: Box::new(std::iter::once(Ok(new.row))) };
    let id = app.jobs.start_here(engine.plan_judge(source, Default::default(), rubric, bench).await?.run).await?;
    let run = app.jobs.wait(&id).await?;
    if run.status != RunStatus::Done {
        return Err(
            Error::unavailable(run.cause.unwrap_or_else(|| format!("run {id} was {}", run.status.words()))).into()
        );
    }
    let report = assize_report::Report::of(engine, &run).await?;
    let mut case = super::runs::as_json(&report, &[0]).await?.pop().unwrap_or_default();
    case["run"] = id.into();
    Ok(Json(case))
}
