//! The record of who did what.

use assize_core::Result;
use assize_store::activity::{Entry, Filter};
use axum::{
    Json,
    extract::{Query, State},
};
use serde_json::{Value, json};

use crate::{App, fault::Answer, form::encode};

const ENTRIES_A_PAGE: u32 = 100;

/// A page of entries, and the query of the next one.
pub(crate) async fn page(app: &App, filter: &Filter) -> Result<(Vec<Entry>, Option<String>)> {
    let (entries, before) = app.project.store.activity(filter, ENTRIES_A_PAGE).await?;
    let [who, subject] = [&filter.who, &filter.subject].map(|value| encode(value.as_deref().unwrap_or_default()));
    Ok((entries, before.map(|before| format!("?before={before}&who={who}&subject={subject}"))))
}

/// Lists who ran, labelled, overrode, exported and deleted what, newest first.
#[utoipa::path(
    get, path = "/api/activity",
    params(
        ("who" = Option<String>, Query, description = "Only what this person or token did."),
        ("subject" = Option<String>, Query, description = "Only what was done to this run, rubric or token."),
        ("before" = Option<i64>, Query, description = "As `next` gives it."),
    ),
    responses((status = 200, description = "`activity[]`, and the path of the `next` page.", body = Object)),
)]
pub(crate) async fn activity(State(app): State<App>, Query(filter): Query<Filter>) -> Answer<Json<Value>> {
    let (entries, next) = page(&app, &filter).await?;
    Ok(Json(json!({"activity": entries, "next": next.map(|query| format!("/api/activity{query}"))})))
}
