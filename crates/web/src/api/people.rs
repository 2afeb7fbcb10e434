//! People in the loop: the review queue, decisions, blind labels and agreement.

use assize_analysis::{
    agree,
    labels::{self, Decision, Form, Given, Progress, Sheet, header},
};
use assize_core::{Result, Verdict};
use assize_store::{Review, Run};
use axum::{
    Extension, Json,
    extract::{Query, State},
    http::StatusCode,
};
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::{IntoParams, ToSchema};

use super::schema::{self, RunPath};
use crate::{
    App,
    fault::Answer,
    runs::{CaseQuery, Named},
    who::Who,
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct QueueQuery {
    /// How many cases to pass over.
    offset: Option<u32>,
}

/// The cases that wait for a reviewer: those for review, then warnings, then failures.
#[utoipa::path(get, path = "/api/runs/{run}/queue", params(RunPath, QueueQuery), responses((status = 200, description = "A page of cases.", body = schema::Cases)))]
pub(crate) async fn queue(
    State(app): State<App>,
    Named(run): Named,
    Query(query): Query<QueueQuery>,
) -> Answer<Json<Value>> {
    let query = CaseQuery { offset: query.offset, ..CaseQuery::default() };
    let found = app.project.store.review_queue(&run, query.offset(), query.limit()).await?;
    super::runs::paged(&app, run, "queue", &query, found).await
}

/// Every decision that reviewers have recorded, oldest first.
#[utoipa::path(get, path = "/api/runs/{run}/reviews", params(RunPath), responses((status = 200, description = "`reviews[]`.", body = Object)))]
pub(crate) async fn reviews(State(app): State<App>, Named(run): Named) -> Answer<Json<Value>> {
    Ok(Json(json!({"reviews": app.project.store.reviews(&run).await?})))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NewReview {
    /// The case's id.
    #[schema(example = "1")]
    pub case: String,
    pub reviewer: Option<String>,
    #[schema(value_type = String, pattern = "^(pass|fail)$")]
    pub verdict: Verdict,
    /// Needed unless the decision confirms the judge's verdict.
    pub reason: Option<String>,
    /// A right answer, in place of a wrong one.
    pub answer: Option<String>,
}

impl NewReview {
    pub async fn record(self, app: &App, who: &Who, run: &Run) -> Result<Review> {
        let Self { case, reviewer, verdict, reason, answer } = self;
        let decision = Decision {
            reviewer: who.signature(reviewer.as_deref())?,
            verdict,
            reason: reason.unwrap_or_default(),
            answer,
        };
        labels::review(&app.project.store, run, &case, decision).await
    }
}

/// Confirms or overrides a verdict. The decision stands beside the judge's, which never changes.
#[utoipa::path(
    post, path = "/api/runs/{run}/reviews", params(RunPath), request_body = NewReview,
    responses((status = 201, description = "The decision, with its name and time.", body = Object)),
)]
pub(crate) async fn review(
    State(app): State<App>,
    Extension(who): Extension<Who>,
    Named(run): Named,
    Json(new): Json<NewReview>,
) -> Answer<(StatusCode, Json<Review>)> {
    Ok((StatusCode::CREATED, Json(new.record(&app, &who, &run).await?)))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NewSample {
    /// A larger sample extends a smaller one.
    #[schema(minimum = 1, maximum = 10000)]
    size: u32,
}

/// Draws a random sample to label, and gives it without the judge's verdicts.
#[utoipa::path(
    post, path = "/api/runs/{run}/sample", params(RunPath), request_body = NewSample,
    responses((status = 200, description = "The `questions` to answer, and the `items`.", body = Object)),
)]
pub(crate) async fn sample(
    State(app): State<App>,
    Named(run): Named,
    Json(new): Json<NewSample>,
) -> Answer<Json<Sheet>> {
    Ok(Json(Form::of(&app.project.store, &run).await?.sheet(new.size.into(), &[]).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NewLabel {
    /// The case's id.
    #[schema(example = "1")]
    pub case: String,
    pub rater: Option<String>,
    /// `pass` or `fail`; for a pair, `a`, `b` or `tie`.
    #[schema(example = "pass")]
    pub label: String,
    pub note: Option<String>,
}

impl NewLabel {
    pub async fn record(self, app: &App, who: &Who, run: &Run) -> Result<Progress> {
        let (form, rater) = (Form::of(&app.project.store, run).await?, who.signature(self.rater.as_deref())?);
        let given = Given { ratings: [(header::LABEL.to_owned(), self.label)].into(), note: self.note, answer: None };
        form.save(&rater, &self.case, &given).await?;
        form.progress(&rater).await
    }
}

/// Stores one person's label of one case.
#[utoipa::path(
    post, path = "/api/runs/{run}/labels", params(RunPath), request_body = NewLabel,
    responses((status = 200, description = "How many cases are `drawn`, and how many the rater has `labelled`.", body = Object)),
)]
pub(crate) async fn label(
    State(app): State<App>,
    Extension(who): Extension<Who>,
    Named(run): Named,
    Json(new): Json<NewLabel>,
) -> Answer<Json<Progress>> {
    Ok(Json(new.record(&app, &who, &run).await?))
}

/// How far the judge agrees with people, and the corrected pass rate.
#[utoipa::path(get, path = "/api/runs/{run}/agreement", params(RunPath), responses((status = 200, description = "As `assize agree --format json`.", body = Object)))]
pub(crate) async fn agreement(State(app): State<App>, Named(run): Named) -> Answer<Json<agree::Report>> {
    Ok(Json(agree::run(&app.project.store, &run, &Default::default()).await?))
}
