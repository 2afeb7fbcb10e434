//! A refused or failed request. The guard writes it as JSON for the API, and as a page for a browser.

use assize_core::{Error, ErrorKind};
use axum::{
    Extension,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde::Serialize;
use utoipa::ToSchema;

pub(crate) type Answer<T = Response> = Result<T, Fault>;

/// What went wrong, in the words that the command line uses.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Fault {
    #[serde(skip)]
    pub(crate) status: StatusCode,
    /// The place and the cause.
    pub(crate) error: String,
    /// What to do about it.
    pub(crate) help: Option<String>,
}

impl Fault {
    pub(crate) fn new(status: StatusCode, error: impl Into<String>) -> Self {
        Self { status, error: error.into(), help: None }
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

impl From<Error> for Fault {
    fn from(Error { kind, message, help }: Error) -> Self {
        let status = match kind {
            ErrorKind::Invalid => StatusCode::BAD_REQUEST,
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self { status, error: message, help }
    }
}

impl From<askama::Error> for Fault {
    fn from(error: askama::Error) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, format!("the page could not be written: {error}"))
    }
}

impl IntoResponse for Fault {
    fn into_response(self) -> Response {
        (self.status, Extension(self)).into_response()
    }
}
