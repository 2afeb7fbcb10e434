//! The JSON API.

pub(crate) mod activity;
pub(crate) mod library;
pub(crate) mod people;
pub(crate) mod runs;
pub mod schema;
pub(crate) mod start;

use axum::Json;
use serde_json::{Value, json};

/// Whether the server is up.
#[utoipa::path(get, path = "/api/health", responses((status = 200, description = "`status` is `ok`.", body = Object)))]
pub(crate) async fn health() -> Json<Value> {
    Json(json!({"status": "ok", "version": env!("CARGO_PKG_VERSION")}))
}
