//! Who is asking, and whether they may. This is the only place that reads credentials.

use assize_engine::{Error, Result};
use axum::{
    Extension,
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, Method, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
};
use blake3::Hash;
use percent_encoding::percent_decode_str;

use crate::{App, fault::Fault, form::encode, guard::is_api};

const SESSION: &str = "assize_session";
const NAME: &str = "assize_name";
const MAX_NAME: usize = 100;
const SESSION_SECONDS: i64 = 12 * 3600;
const NAME_SECONDS: i64 = 365 * 24 * 3600;

/// What a route needs. Each role may do all that the ones before it may.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Needs no sign-in.
    Anyone,
    /// Reads runs.
    Viewer,
    /// Starts runs, labels and overrides.
    Reviewer,
    /// Deletes.
    Admin,
}

/// The asker of a request. Handlers take it as `Extension<Who>`.
#[derive(Debug, Clone)]
pub(crate) struct Who {
    pub role: Role,
    /// The name that this browser last signed a label or a decision with.
    pub name: Option<String>,
    /// Whether there is a session to sign out of.
    pub signed_in: bool,
}

impl Who {
    async fn of(app: &App, headers: &HeaderMap) -> Self {
        let name = cookies(headers, NAME).next().map(|name| percent_decode_str(name).decode_utf8_lossy().into_owned());
        let Some(token) = &app.token else { return Self { role: Role::Admin, name, signed_in: false } };
        let signed_in = cookies(headers, SESSION).any(|session| token.issued(session));
        let known = signed_in || bearer(headers).is_some_and(|secret| token.is(secret));
        Self { role: if known { Role::Admin } else { Role::Anyone }, name, signed_in }
    }

    /// The name to record with a label or a decision: the one `given` in the request, else the remembered one.
    pub fn signature(&self, given: Option<&str>) -> Result<String> {
        let name = given.or(self.name.as_deref()).map(str::trim).filter(|name| !name.is_empty());
        match name.filter(|name| name.chars().count() <= MAX_NAME) {
            Some(name) => Ok(name.to_owned()),
            None => Err(Error::invalid(format!("your name is needed, in up to {MAX_NAME} characters"))
                .help("it is recorded with what you decide")),
        }
    }
}

/// The layer on every route: finds who is asking, and refuses them if they lack the role.
pub(crate) async fn admit(State((app, needs)): State<(App, Role)>, mut request: Request, next: Next) -> Response {
    let who = Who::of(&app, request.headers()).await;
    let response = if who.role >= needs {
        request.extensions_mut().insert(who.clone());
        next.run(request).await
    } else if who.role > Role::Anyone {
        Fault::new(StatusCode::FORBIDDEN, "your role does not allow this").into_response()
    } else if is_api(request.uri()) || request.method() != Method::GET {
        let fault = Fault::new(StatusCode::UNAUTHORIZED, "you are not signed in")
            .help("sign in, or send the header `Authorization: Bearer` with the server's ASSIZE_TOKEN");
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

/// A `Set-Cookie` header. `request` tells whether the browser came by HTTPS.
fn cookie(request: &HeaderMap, name: &str, value: &str, seconds: i64) -> HeaderMap {
    let https = request.get(header::ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https:"));
    let secure = if https { "; Secure" } else { "" };
    let line = format!("{name}={}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}", encode(value));
    HeaderValue::try_from(line).map(|line| (header::SET_COOKIE, line)).into_iter().collect()
}

pub(crate) fn remember_name(request: &HeaderMap, name: &str) -> HeaderMap {
    cookie(request, NAME, name, NAME_SECONDS)
}

pub(crate) fn end_session(request: &HeaderMap) -> HeaderMap {
    cookie(request, SESSION, "", 0)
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

    /// The cookie of a new session. It holds when the session ends and a signature on that, never the secret.
    pub fn begin_session(&self, request: &HeaderMap) -> HeaderMap {
        let ends = chrono::Utc::now().timestamp() + SESSION_SECONDS;
        cookie(request, SESSION, &format!("{ends}-{}", self.sign(ends)), SESSION_SECONDS)
    }

    fn issued(&self, session: &str) -> bool {
        let parsed = session.split_once('-').and_then(|(ends, sign)| ends.parse().ok().zip(Hash::from_hex(sign).ok()));
        parsed.is_some_and(|(ends, sign)| sign == self.sign(ends) && ends > chrono::Utc::now().timestamp())
    }

    fn sign(&self, ends: i64) -> Hash {
        blake3::keyed_hash(self.0.as_bytes(), &ends.to_le_bytes())
    }
}
