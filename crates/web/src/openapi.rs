//! The OpenAPI document, made from the routes.

use std::sync::LazyLock;

use axum::Json;
use serde_json::{Value, json};
use utoipa::{
    PartialSchema,
    openapi::{Components, Info, OpenApi, path::Paths},
};

use crate::{Role, fault::Fault, routes::routes};

const ABOUT: &str = "Judge AI answers, and check the judge against people. \
    When the server asks for sign-in, every call but health needs a bearer token: ASSIZE_TOKEN, or one from \
    `assize token create`.";

static DOCUMENT: LazyLock<Value> = LazyLock::new(|| {
    let mut document = OpenApi::new(Info::new("assize", env!("CARGO_PKG_VERSION")), Paths::new());
    let (mut components, mut open) = (Components::new(), Vec::new());
    components.schemas.insert("Fault".to_owned(), Fault::schema());
    for route in routes() {
        open.extend((route.role == Role::Anyone).then_some(route.path));
        document.paths.merge(route.paths);
        components.schemas.extend(route.schemas);
    }
    document.components = Some(components);
    let mut document = json!(document);
    document["info"]["description"] = json!(ABOUT);
    document["components"]["securitySchemes"] = json!({"token": {"type": "http", "scheme": "bearer"}});
    let fault = json!({"application/json": {"schema": {"$ref": "#/components/schemas/Fault"}}});
    for (path, item) in document["paths"].as_object_mut().into_iter().flatten() {
        for operation in item.as_object_mut().into_iter().flat_map(|item| item.values_mut()) {
            operation["responses"]["4XX"] = json!({"description": "The request was refused.", "content": fault});
            operation["responses"]["503"] = json!({"description": "The store or a judge failed.", "content": fault});
            operation["security"] = if open.contains(path) { json!([]) } else { json!([{"token": []}]) };
        }
    }
    document
});

/// This document.
#[utoipa::path(get, path = "/api/openapi.json", responses((status = 200, description = "OpenAPI 3.", body = Object)))]
pub(crate) async fn openapi() -> Json<&'static Value> {
    Json(&DOCUMENT)
}
