//! Who is asking, and whether they may. This is the only place that reads credentials.

use assize_core::{Error, Result};
use assize_store::{
    access::{Grant, Role},
    activity::{Actor, Via},
};
use axum::{
    Extension,
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header},
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
};
use blake3::Hash;
use chrono::{TimeDelta, Utc};
use percent_encoding::percent_decode_str;

use crate::{App, fault::Fault, form::encode};

const SESSION: &str = "assize_session";
const NAME: &str = "assize_name";
const MAX_NAME: usize = 100;
/// Whom the record names for what is done with the server's token.
const SHARED: &str = "ASSIZE_TOKEN";
const SHARED_SESSION: TimeDelta = TimeDelta::hours(12);
/// A neighbouring host can set a cookie of the same name, so a few are tried. Each costs a look-up.
const MAX_SESSIONS: usize = 4;
const NAME_SECONDS: i64 = 365 * 24 * 3600;

/// The asker of a request. Handlers take it as `Extension<Who>`.
#[derive(Debug, Clone)]
pub(crate) struct Who {
    pub role: Role,
    /// The person's verified name, or else the one that this browser last signed a label or a decision with.
    pub name: Option<String>,
    /// Whether there is a session to sign out of.
    pub signed_in: bool,
    /// Whom the activity record names.
    pub actor: Actor,
    /// Whether any name that it gives is marked as a program's, so that it cannot pass for a person's.
    program: bool,
}

impl Who {
    fn nobody() -> Self {
        let actor = Actor::new("anonymous", Via::Web);
        Self { role: Role::Anyone, name: None, signed_in: false, actor, program: false }
    }

    fn program(name: &str, role: Role) -> Self {
        Self { role, actor: Actor::new(name, Via::Token), program: true, ..Self::nobody() }
    }

    async fn of(app: &App, headers: &HeaderMap) -> Result<Self> {
        let (store, name) = (&app.project.store, read_cookie(headers, NAME));
        if !app.asks_sign_in() {
            return Ok(Self { role: Role::Admin, name, ..Self::nobody() });
        }
        // With no identity provider there are no verified names to protect, and people share the server's token.
        let people_share = app.provider.is_none();
        let shared = Self { name, program: !people_share, ..Self::program(SHARED, Role::Admin) };
        if app.token.as_ref().zip(bearer(headers)).is_some_and(|(token, secret)| token.is(secret)) {
            return Ok(shared);
        }
        // A proxy in front may have added a bearer token of its own, so an unknown one does not end the search.
        if let Some(secret) = bearer(headers)
            && let Some(Grant { name, role, .. }) = store.token(secret).await?
        {
            return Ok(Self::program(&name, role));
        }
        for secret in sessions(headers) {
            let Some(Grant { name, role, .. }) = store.session(&secret, shared_token(app)).await? else { continue };
            if people_share {
                return Ok(Self { signed_in: true, ..shared });
            }
            let actor = Actor::new(&name, Via::SignIn);
            return Ok(Self { role, name: Some(name), signed_in: true, actor, program: false });
        }
        Ok(Self::nobody())
    }

    /// The name that the identity provider vouched for.
    pub fn verified(&self) -> Option<&str> {
        (self.actor.via == Via::SignIn).then_some(&self.actor.who)
    }

    /// The name to record with a label or a decision: the verified one, else the one `given` in the request, else
    /// the remembered one.
    pub fn signature(&self, given: Option<&str>) -> Result<String> {
        let typed = given.or(self.name.as_deref()).map(str::trim).filter(|name| !name.is_empty());
        let name = match (self.verified(), self.program, typed) {
            (Some(name), ..) => Some(name.to_owned()),
            (None, true, Some(name)) => Some(format!("{name} (token {})", self.actor.who)),
            (None, true, None) => Some(format!("token {}", self.actor.who)),
            (None, false, name) => name.map(str::to_owned),
        };
        name.filter(|name| name.chars().count() <= MAX_NAME).ok_or_else(|| {
            Error::invalid(format!("your name is needed, in up to {MAX_NAME} characters"))
                .help("it is recorded with what you decide")
        })
    }
}

/// The layer on every route: finds who is asking, refuses them if they lack the role, and acts in their name.
pub(crate) async fn admit(State((app, needs)): State<(App, Role)>, mut request: Request, next: Next) -> Response {
    let who = match Who::of(&app, request.headers()).await {
        Ok(who) => who,
        Err(_) if needs == Role::Anyone => Who::nobody(),
        // The asker is unknown, so the cause goes only to the log.
        Err(error) => {
            tracing::warn!(%error, "an identity could not be checked");
            return Fault::new(StatusCode::SERVICE_UNAVAILABLE, "the store is not answering").into_response();
        }
    };
    let response = if who.role >= needs {
        request.extensions_mut().insert(who.clone());
        who.actor.clone().does(next.run(request)).await
    } else if who.role > Role::Anyone {
        let cause = format!("this needs the role {}, and yours is {}", needs.name(), who.role.name());
        Fault::new(StatusCode::FORBIDDEN, cause).into_response()
    } else if is_api(request.uri()) || request.method() != Method::GET {
        let fault = Fault::new(StatusCode::UNAUTHORIZED, "you are not signed in").help(
            "sign in, or send the header `Authorization: Bearer` with the server's ASSIZE_TOKEN, or with a token \
             from `assize token create` that has not expired",
        );
        ([(header::WWW_AUTHENTICATE, "Bearer")], fault).into_response()
    } else {
        let wanted = request.uri().path_and_query().map_or("/", |wanted| wanted.as_str());
        Redirect::to(&format!("/sign-in?next={}", encode(wanted))).into_response()
    };
    (Extension(who), response).into_response()
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, secret) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(secret)
}

fn cookies<'a>(headers: &'a HeaderMap, name: &'a str) -> impl Iterator<Item = &'a str> {
    let lines = headers.get_all(header::COOKIE).iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(';')).filter_map(move |pair| pair.trim().strip_prefix(name)?.strip_prefix('='))
}

pub(crate) fn read_cookie(headers: &HeaderMap, name: &str) -> Option<String> {
    cookies(headers, name).next().map(|value| percent_decode_str(value).decode_utf8_lossy().into_owned())
}

/// Whether the browser sent this form by HTTPS.
fn is_https(request: &HeaderMap) -> bool {
    request.get(header::ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https:"))
}

/// A `Set-Cookie` header.
pub(crate) fn cookie(https: bool, name: &str, value: &str, seconds: i64) -> HeaderMap {
    let secure = if https { "; Secure" } else { "" };
    let line = format!("{name}={}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}", encode(value));
    HeaderValue::try_from(line).map(|line| (header::SET_COOKIE, line)).into_iter().collect()
}

pub(crate) fn remember_name(request: &HeaderMap, name: &str) -> HeaderMap {
    cookie(is_https(request), NAME, name, NAME_SECONDS)
}

fn sessions(request: &HeaderMap) -> Vec<String> {
    cookies(request, SESSION).take(MAX_SESSIONS).map(str::to_owned).collect()
}

/// The hash of the server's token, where that is what people sign in with.
fn shared_token(app: &App) -> Option<&[u8; 32]> {
    app.token.as_ref().filter(|_| app.provider.is_none()).map(|token| token.0.as_bytes())
}

/// Signs in whoever gave the server's token, and gives their cookie.
pub(crate) async fn begin_shared_session(app: &App, request: &HeaderMap) -> Result<HeaderMap> {
    let grant = Grant { name: SHARED.to_owned(), role: Role::Admin, expires: Utc::now() + SHARED_SESSION };
    Actor::new(SHARED, Via::Token).does(begin_session(app, request, &grant, is_https(request))).await
}

/// Gives the cookie of a new session. The browser's earlier one ends, since signing out could no longer reach it.
pub(crate) async fn begin_session(app: &App, request: &HeaderMap, grant: &Grant, https: bool) -> Result<HeaderMap> {
    end_session(app, request).await?;
    let secret = app.project.store.begin_session(grant, shared_token(app)).await?;
    Ok(cookie(https, SESSION, &secret, (grant.expires - Utc::now()).num_seconds()))
}

/// Ends the browser's session in the store, so that no copy of its cookie works, and gives the header that clears it.
pub(crate) async fn end_session(app: &App, request: &HeaderMap) -> Result<HeaderMap> {
    for secret in sessions(request) {
        app.project.store.end_session(&secret, shared_token(app)).await?;
    }
    Ok(cookie(is_https(request), SESSION, "", 0))
}

/// The server's secret, kept as a hash: comparing two of those takes constant time.
pub(crate) struct Token(Hash);

impl Token {
    pub fn new(secret: &str) -> Result<Self> {
        match secret.trim() {
            "" => Err(Error::invalid("ASSIZE_TOKEN is empty").help("set it to a long random secret, or unset it")),
            secret => Ok(Self(blake3::hash(secret.as_bytes()))),
        }
    }

    pub fn is(&self, secret: &str) -> bool {
        blake3::hash(secret.trim().as_bytes()) == self.0
    }
}

pub(crate) fn is_api(uri: &Uri) -> bool {
    uri.path().starts_with("/api/") || matches!(uri.path(), "/ready" | "/metrics")
}
