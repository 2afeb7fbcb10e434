//! What a platform asks of a server or a worker: readiness, metrics and a log of requests.

use std::time::{Duration, Instant};

use assize_core::Result;
use assize_service::Project;
use axum::{
    Json, Router,
    extract::{Request, State},
    http::{StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
    routing::get,
};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::{
    App, api,
    fault::{Answer, Fault},
    metrics::{Metrics, family},
    who::Who,
};

/// A probe gets an answer before it gives up, even when the database hangs.
const PATIENCE: Duration = Duration::from_secs(2);

async fn readiness(project: &Project, stop: &CancellationToken) -> Answer<Json<Value>> {
    let not_ready = |cause| Err(Fault::new(StatusCode::SERVICE_UNAVAILABLE, cause));
    if stop.is_cancelled() {
        return not_ready("it is stopping");
    }
    match tokio::time::timeout(PATIENCE, project.store.ping()).await {
        Ok(Ok(())) => Ok(Json(json!({"status": "ready"}))),
        _ => not_ready("the store is not answering"),
    }
}

pub(crate) async fn ready(State(app): State<App>) -> Answer<Json<Value>> {
    readiness(&app.project, &app.jobs.closing()).await
}

fn exposition(text: String) -> Response {
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text).into_response()
}

pub(crate) async fn metrics(State(app): State<App>) -> Answer {
    let (census, backlog) = (app.project.store.census().await?, app.project.store.backlog().await?);
    let runs = census.into_iter().map(|(status, runs)| (format!(r#"{{status="{status}"}}"#), runs));
    let families = [
        app.metrics.serving(),
        app.metrics.judging(),
        family("assize_runs", "gauge", "Runs in the store.", runs),
        family(
            "assize_queue_jobs",
            "gauge",
            "Jobs that wait for a worker or are with one.",
            [(String::new(), backlog)],
        ),
    ];
    Ok(exposition(families.concat()))
}

/// The layer that counts and logs each request, by its route: a path or a query can hold a case's id or words.
pub(crate) async fn observe(State((app, route)): State<(App, String)>, request: Request, next: Next) -> Response {
    let (method, began) = (request.method().clone(), Instant::now());
    let response = next.run(request).await;
    let (method, status, took) = (method.as_str(), response.status().as_u16(), began.elapsed());
    app.metrics.request(method, &route, status, took);
    let who = response.extensions().get::<Who>().map(|who| who.actor.who.as_str());
    let ms = took.as_millis() as u64;
    if status >= 500 {
        tracing::warn!(target: "request", method, route, status, ms, who, "failed");
    } else if !matches!(route.as_str(), "/api/health" | "/ready" | "/metrics") {
        tracing::info!(target: "request", method, route, status, ms, who, "answered");
    }
    response
}

/// Works on the queue until `stop` is cancelled. With a host and port to `listen` on, it answers probes there.
pub async fn work(project: &Project, listen: Option<(&str, u16)>, stop: CancellationToken) -> Result<()> {
    let metrics = Metrics::default();
    let watch = metrics.watch(stop.clone());
    if let Some((host, port)) = listen {
        let refused = |error| crate::cannot_listen(host, port, error);
        let listener = TcpListener::bind(crate::resolve(host, port).await?.as_slice()).await.map_err(refused)?;
        let address = listener.local_addr().map_err(refused)?;
        tracing::info!(%address, "answering probes");
        tokio::spawn(axum::serve(listener, probes(project.clone(), metrics, stop)).into_future());
    }
    tokio::select! {
        ended = project.work(&watch) => ended,
        never = project.keep_retention() => match never {},
    }
}

/// A worker's routes. They need no sign-in, so they tell nothing of what is stored.
fn probes(project: Project, metrics: Metrics, stop: CancellationToken) -> Router {
    let ready = move || async move { readiness(&project, &stop).await.map_err(|fault| (fault.status, Json(fault))) };
    Router::new()
        .route("/api/health", get(api::health))
        .route("/ready", get(ready))
        .route("/metrics", get(move || async move { exposition(metrics.judging()) }))
}
