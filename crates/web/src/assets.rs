//! The stylesheet, the script and the icon, compiled in.

use std::sync::LazyLock;

use axum::{
    extract::Path,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};

const ASSETS: [(&str, &str, &str); 4] = [
    ("report.css", "text/css; charset=utf-8", assize_report::html::STYLESHEET),
    ("app.css", "text/css; charset=utf-8", include_str!("../assets/app.css")),
    ("app.js", "text/javascript; charset=utf-8", include_str!("../assets/app.js")),
    ("icon.svg", "image/svg+xml", include_str!("../assets/icon.svg")),
];

/// A hash of them all. Pages put it in their addresses, so browsers may keep them for good.
pub(crate) static VERSION: LazyLock<String> =
    LazyLock::new(|| blake3::hash(ASSETS.map(|(.., text)| text).concat().as_bytes()).to_hex()[..12].to_owned());

pub(crate) async fn asset(Path(name): Path<String>) -> Response {
    let Some((_, kind, text)) = ASSETS.into_iter().find(|(known, ..)| *known == name) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    ([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "max-age=31536000, immutable")], text).into_response()
}
