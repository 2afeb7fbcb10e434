//! The outermost layer. It turns away requests that another site made, and gives every response its final form.

use std::net::IpAddr;

use axum::{
    Json,
    body::{Body, to_bytes},
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, StatusCode, header, uri::Authority},
    middleware::Next,
    response::{IntoResponse, Response},
};

use crate::{
    App,
    fault::{Answer, Fault},
    pages::Page,
    who::{Who, is_api},
};

pub(crate) const BODY_MB: usize = 16;

const HEADERS: [(&str, &str); 7] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
    // With `no-referrer`, browsers would send our own forms with the origin `null`.
    ("referrer-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub(crate) async fn guard(State(app): State<App>, request: Request, next: Next) -> Response {
    let api = is_api(request.uri());
    let response = match check(&app, &request) {
        Ok(()) => next.run(request).await,
        Err(fault) => fault.into_response(),
    };
    let mut response = finish(response, api).await;
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

fn check(app: &App, request: &Request) -> Answer<()> {
    let headers = request.headers();
    let host = text(headers, "host").unwrap_or_default();
    // A page that has pointed its own name at this machine is same-origin with it. Only the name gives it away.
    if app.hosts.as_ref().is_some_and(|names| !is_ours(host, names, app.asks_sign_in())) {
        return Err(Fault::new(StatusCode::FORBIDDEN, "this server does not answer to that host name")
            .help("use the address that it printed, or start it with --allow-host NAME"));
    }
    let same = |origin: &str| origin.split_once("://").is_some_and(|(_, name)| name.eq_ignore_ascii_case(host));
    let foreign = text(headers, "origin").is_some_and(|origin| !same(origin));
    let sent_across = text(headers, "sec-fetch-site").is_some_and(|site| !matches!(site, "same-origin" | "none"));
    if foreign || (sent_across && !request.method().is_safe()) {
        return Err(Fault::new(StatusCode::FORBIDDEN, "this request came from another site")
            .help("behind a proxy, pass the Host header on unchanged"));
    }
    Ok(())
}

/// A header's value. One that is not text matches nothing.
fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// Health checks come by IP address, so `any_address` admits those.
fn is_ours(host: &str, names: &[String], any_address: bool) -> bool {
    let Some(authority) = host.parse::<Authority>().ok().filter(|_| !host.contains('@')) else { return false };
    let name = authority.host().trim_matches(['[', ']']);
    match name.parse::<IpAddr>() {
        Ok(address) => address.is_loopback() || any_address,
        Err(_) => names.iter().map(String::as_str).chain(["localhost"]).any(|ours| ours.eq_ignore_ascii_case(name)),
    }
}

/// Writes a [`Page`] inside the shell, and a fault as JSON or as a page.
async fn finish(response: Response, api: bool) -> Response {
    let (mut parts, body) = response.into_parts();
    let who = parts.extensions.remove::<Who>();
    let written = match (parts.extensions.remove::<Page>(), parts.extensions.remove::<Fault>()) {
        (Some(page), _) => page.write(who.as_ref()),
        (None, None) if parts.status.as_u16() < 400 => return Response::from_parts(parts, body),
        (None, fault) => {
            let fault = match fault {
                Some(fault) => fault,
                None => rejection(parts.status, body).await,
            };
            if api { Json(fault).into_response() } else { Page::of_fault(fault).write(who.as_ref()) }
        }
    };
    let (written, body) = written.into_parts();
    parts.headers.remove(header::CONTENT_LENGTH);
    parts.headers.extend(written.headers);
    Response::from_parts(parts, body)
}

/// What axum says of a request that reached no handler.
async fn rejection(status: StatusCode, body: Body) -> Fault {
    let said = to_bytes(body, 1 << 16).await.unwrap_or_default();
    match status {
        StatusCode::PAYLOAD_TOO_LARGE => {
            Fault::new(status, format!("the request is larger than the limit of {} MB", BODY_MB))
        }
        StatusCode::NOT_FOUND => Fault::new(status, "there is nothing at this address"),
        _ if said.is_empty() => Fault::new(status, status.canonical_reason().unwrap_or_default().to_lowercase()),
        _ => Fault::new(status, String::from_utf8_lossy(&said)),
    }
}
