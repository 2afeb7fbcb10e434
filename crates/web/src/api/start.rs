//! Previewing a file, starting a run, and judging one case while the caller waits.

use assize_core::{Case, Error, Result};
use assize_input::Source;
use assize_service::{Keyword, keywords, requests, setup::Setup, take_keywords};
use assize_store::RunStatus;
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

/// The options of `assize judge` that an upload may carry. A server compares runs through `/api/diff`, and reads no file of its own.
pub(super) fn options() -> impl Iterator<Item = Keyword> {
    const LEFT_OUT: [&str; 6] = ["file", "questions", "dry_run", "distribute", "baseline", "margin"];
    keywords::<requests::Judge>().into_iter().filter(|keyword| !LEFT_OUT.contains(&keyword.name.as_str()))
}

fn read(Upload { file, fields }: Upload) -> Result<(requests::Judge, Setup, Vec<u8>)> {
    let names: Vec<_> = options().map(|keyword| keyword.name).collect();
    fields.only(&names.iter().map(String::as_str).chain(["edits"]).collect::<Vec<_>>())?;
    let (name, bytes) = file.ok_or_else(|| Error::invalid("there is no part called `file`"))?;
    let given = names.iter().filter(|name| fields.get(name).is_some());
    let mut given: Map<_, _> = given.map(|name| (name.clone(), fields.all(name).collect())).collect();
    given.insert("file".to_owned(), name.as_str().into());
    let request: requests::Judge = take_keywords(&mut given)?;
    let edits = serde_json::from_str(fields.get("edits").unwrap_or("{}"));
    let setup = Setup {
        file: Some(name),
        columns: request.input.column.clone(),
        layout: request.input.options(assize_input::Shape::Single).layout,
        edits: edits.map_err(|error| Error::invalid(error.to_string()).at("edits"))?,
        ..Setup::default()
    };
    Ok((request, setup, bytes))
}

/// Reads a file and prices its run. Nothing is stored or sent.
#[utoipa::path(
    post, path = "/api/preview", request_body(content = schema::NewRun, content_type = "multipart/form-data"),
    responses((status = 200, description = "`reading` (columns and leftovers), the first 20 `cases`, and the `estimate`.", body = Object)),
)]
pub(crate) async fn preview(State(app): State<App>, upload: Upload) -> Answer<Json<Value>> {
    let (request, setup, bytes) = read(upload)?;
    let found = setup.preview(bytes, 0..PREVIEWED).await?;
    let estimate = found.estimate(&request, &mut app.context()).await?;
    let cases: Vec<_> = found.cases.iter().map(Case::to_row).collect();
    Ok(Json(json!({"reading": found.reading, "cases": cases, "estimate": estimate})))
}

/// Starts judging a file.
#[utoipa::path(
    post, path = "/api/runs", request_body(content = schema::NewRun, content_type = "multipart/form-data"),
    responses((status = 202, description = "The file and the rubric are valid, and judging has begun.", body = schema::Started)),
)]
pub(crate) async fn start_run(State(app): State<App>, upload: Upload) -> Answer {
    let (request, setup, bytes) = read(upload)?;
    let run = app.jobs.start(setup.plan(request, bytes, &mut app.context()).await?).await?;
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
    let mut request = requests::Judge { file: "one case".into(), rubric: new.rubric, ..requests::Judge::default() };
    request.judging.options.judges.extend(new.judge);
    let (mut context, rows) = (app.context(), Box::new(std::iter::once(Ok(new.row))));
    context.given.sources.insert(request.file.clone(), Source::Rows { name: "one case".to_owned(), rows });
    let id = app.jobs.start_here(request.plan(&mut context).await?).await?;
    let run = app.jobs.wait(&id).await?;
    if run.status != RunStatus::Done {
        return Err(
            Error::unavailable(run.cause.unwrap_or_else(|| format!("run {id} was {}", run.status.words()))).into()
        );
    }
    let report = assize_report::Report::of(&app.project.store, &run).await?;
    let mut case = super::runs::as_json(&report, &[0]).await?.pop().unwrap_or_default();
    case["run"] = id.into();
    Ok(Json(case))
}
