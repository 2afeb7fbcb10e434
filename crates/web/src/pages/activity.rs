//! The record of who did what, for admins.

use askama::Template;
use assize_store::activity::Filter;
use axum::{
    extract::{Query, State},
    response::IntoResponse,
};

use super::{Page, Section, html};
use crate::{App, api, fault::Answer};

#[derive(Template)]
#[template(path = "activity.html")]
struct Activity<'a> {
    who: &'a str,
    subject: &'a str,
    table: String,
    older: Option<String>,
}

pub(crate) async fn show(State(app): State<App>, Query(filter): Query<Filter>) -> Answer {
    let (entries, older) = api::activity::page(&app, &filter).await?;
    let body = Activity {
        who: filter.who.as_deref().unwrap_or_default(),
        subject: filter.subject.as_deref().unwrap_or_default(),
        table: html(&assize_report::team::activity(&entries).summary, 2, ""),
        older,
    };
    Ok(Page::new(Section::Activity, "Activity", &body)?.into_response())
}
