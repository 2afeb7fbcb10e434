//! The judges and rubrics that the server has.

use assize_core::{Rubric, builtin, yaml};
use axum::{
    Json,
    extract::{Path, State},
    http::StatusCode,
};
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::{App, fault::Answer};

/// The judges on offer, and how to enable the others.
#[utoipa::path(get, path = "/api/judges", responses((status = 200, description = "`judges[]`; `enable` is null for one that can be chosen.", body = Object)))]
pub(crate) async fn judges(State(app): State<App>) -> Json<Value> {
    Json(json!({"judges": app.offer.judges()}))
}

/// The built-in and saved rubrics.
#[utoipa::path(get, path = "/api/rubrics", responses((status = 200, description = "`builtin[]` and `saved[]`.", body = Object)))]
pub(crate) async fn rubrics(State(app): State<App>) -> Answer<Json<Value>> {
    let builtin = builtin::names().map(builtin::rubric).collect::<Result<Vec<_>, _>>()?;
    Ok(Json(json!({"builtin": builtin, "saved": app.project.store.rubrics().await?})))
}

/// One rubric.
#[utoipa::path(
    get, path = "/api/rubrics/{name}", params(("name" = String, Path, example = "legal")),
    responses((status = 200, description = "`rubric`, and the same as `yaml`.", body = Object)),
)]
pub(crate) async fn rubric(State(app): State<App>, Path(name): Path<String>) -> Answer<Json<Value>> {
    written(&app.project.named_rubric(&name).await?)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NewRubric {
    /// As in a rubric file.
    #[schema(example = "{scale: pass_fail, criteria: [use: relevance]}")]
    yaml: String,
}

/// Saves a rubric under a name, in place of any that has it.
#[utoipa::path(
    put, path = "/api/rubrics/{name}", params(("name" = String, Path)), request_body = NewRubric,
    responses((status = 200, description = "`rubric` as saved, and the same as `yaml`.", body = Object)),
)]
pub(crate) async fn save_rubric(
    State(app): State<App>,
    Path(name): Path<String>,
    Json(new): Json<NewRubric>,
) -> Answer<Json<Value>> {
    let saved = Rubric { name, ..Rubric::parse(&new.yaml, "rubric")? };
    app.project.store.save_rubric(&saved, true).await?;
    written(&saved)
}

/// Deletes a saved rubric. Runs keep their own copy.
#[utoipa::path(delete, path = "/api/rubrics/{name}", params(("name" = String, Path)), responses((status = 204, description = "Deleted.")))]
pub(crate) async fn delete_rubric(State(app): State<App>, Path(name): Path<String>) -> Answer<StatusCode> {
    app.project.store.delete_rubric(&name).await?;
    Ok(StatusCode::NO_CONTENT)
}

fn written(rubric: &Rubric) -> Answer<Json<Value>> {
    Ok(Json(json!({"rubric": rubric, "yaml": yaml::write(rubric)?})))
}
