//! Signing in with the server's token, and out.

use askama::Template;
use axum::{
    Form,
    extract::{Query, State},
    http::{HeaderMap, StatusCode},
    response::IntoResponse,
};

use super::{Page, Section, go};
use crate::{
    App,
    fault::{Answer, Fault},
    form::Fields,
    who,
};

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignIn<'a> {
    next: &'a str,
    fault: Option<&'a Fault>,
}

/// Where to go after signing in. Only a path on this server will do: `//host` and `/\host` lead to another.
pub(crate) fn next(fields: &Fields) -> &str {
    let plain = |next: &&str| next.chars().all(|c| c.is_ascii_graphic() && c != '\\');
    fields.get("next").filter(|next| next.starts_with('/') && !next.starts_with("//")).filter(plain).unwrap_or("/")
}

fn page(fields: &Fields, fault: Option<&Fault>) -> Answer {
    Ok(Page::new(Section::None, "Sign in", &SignIn { next: next(fields), fault })?.after(fault).into_response())
}

pub(crate) async fn form(State(app): State<App>, Query(fields): Query<Fields>) -> Answer {
    if app.token.is_some() { page(&fields, None) } else { go("/") }
}

pub(crate) async fn sign_in(State(app): State<App>, headers: HeaderMap, Form(fields): Form<Fields>) -> Answer {
    match app.token.as_ref().filter(|token| token.is(&fields.text("token"))) {
        Some(token) => Ok((token.begin_session(&headers), go(next(&fields))).into_response()),
        None => page(&fields, Some(&Fault::new(StatusCode::UNAUTHORIZED, "That is not this server’s access token."))),
    }
}

pub(crate) async fn sign_out(headers: HeaderMap) -> impl IntoResponse {
    (who::end_session(&headers), go("/sign-in"))
}
