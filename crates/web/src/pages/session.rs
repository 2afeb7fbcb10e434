//! Signing in through the identity provider or with the server's token, and out.

use askama::Template;
use assize_store::activity::{Actor, Via};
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
    form::{Fields, encode},
    oidc::Provider,
    who,
};

/// The cookie of a sign-in that is under way: its seed, a dot, and where to go afterwards.
const ATTEMPT: &str = "assize_attempt";
const ATTEMPT_SECONDS: i64 = 600;
/// A longer path would not fit in that cookie.
const MAX_PATH: usize = 1000;

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignIn<'a> {
    next: &'a str,
    /// The link to the identity provider, if there is one. The content policy would stop a form that led there.
    start: Option<String>,
    fault: Option<&'a Fault>,
}

/// Where to go after signing in. Only a path on this server will do: `//host` and `/\host` lead to another.
pub(crate) fn next(fields: &Fields) -> &str {
    own_path(fields.get("next"))
}

fn own_path(path: Option<&str>) -> &str {
    let plain = |next: &&str| next.len() <= MAX_PATH && next.chars().all(|c| c.is_ascii_graphic() && c != '\\');
    path.filter(|next| next.starts_with('/') && !next.starts_with("//")).filter(plain).unwrap_or("/")
}

fn page(app: &App, next: &str, fault: Option<&Fault>) -> Answer {
    let start = app.provider.as_ref().map(|_| format!("/sign-in/start?next={}", encode(next)));
    Ok(Page::new(Section::None, "Sign in", &SignIn { next, start, fault })?.after(fault).into_response())
}

pub(crate) async fn form(State(app): State<App>, Query(fields): Query<Fields>) -> Answer {
    if app.asks_sign_in() { page(&app, next(&fields), None) } else { go("/") }
}

pub(crate) async fn sign_in(State(app): State<App>, headers: HeaderMap, Form(fields): Form<Fields>) -> Answer {
    match app.token.as_ref().filter(|token| app.provider.is_none() && token.is(&fields.text("token"))) {
        Some(_) => Ok((who::begin_shared_session(&app, &headers).await?, go(next(&fields))).into_response()),
        None => page(
            &app,
            next(&fields),
            Some(&Fault::new(StatusCode::UNAUTHORIZED, "That is not this server’s access token.")),
        ),
    }
}

fn provider(app: &App) -> Answer<&Provider> {
    app.provider.as_ref().ok_or_else(|| Fault::new(StatusCode::NOT_FOUND, "this server has no identity provider"))
}

/// Sends the browser to the identity provider.
pub(crate) async fn start(State(app): State<App>, Query(fields): Query<Fields>) -> Answer {
    let (provider, seed, next) = (provider(&app)?, Provider::new_seed(), next(&fields));
    match provider.authorize(&seed).await {
        Ok(url) => {
            let attempt = who::cookie(provider.is_https(), ATTEMPT, &format!("{seed}.{next}"), ATTEMPT_SECONDS);
            Ok((attempt, go(url)).into_response())
        }
        Err(fault) => page(&app, next, Some(&fault)),
    }
}

/// Where the identity provider sends the browser back to. Any copy of the server can finish what another began.
pub(crate) async fn callback(State(app): State<App>, headers: HeaderMap, Query(fields): Query<Fields>) -> Answer {
    let (provider, attempt) = (provider(&app)?, who::read_cookie(&headers, ATTEMPT).unwrap_or_default());
    let (seed, next) = attempt.split_once('.').unwrap_or_default();
    let next = own_path(Some(next));
    let grant = match provider.identify(seed, &fields).await {
        Ok(grant) => grant,
        Err(fault) => return page(&app, next, Some(&fault)),
    };
    let session = who::begin_session(&app, &headers, &grant, provider.is_https());
    let mut cookies = Actor::new(&grant.name, Via::SignIn).does(session).await?;
    for (name, value) in &who::cookie(provider.is_https(), ATTEMPT, "", 0) {
        cookies.append(name, value.clone());
    }
    Ok((cookies, go(next)).into_response())
}

pub(crate) async fn sign_out(State(app): State<App>, headers: HeaderMap) -> Answer {
    Ok((who::end_session(&app, &headers).await?, go("/sign-in")).into_response())
}
