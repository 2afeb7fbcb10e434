//! HTTP clients with our rules for TLS, proxies and redirects.

use std::time::Duration;

use assize_core::{Error, Result};
use reqwest::{Certificate, Client, ClientBuilder, Response, header::HeaderMap, redirect::Policy};

use crate::{Fault, endpoint::Endpoint};

/// A client's settings: rustls with the system's authorities (or `SSL_CERT_FILE`), and the usual proxy variables.
pub fn http_builder() -> ClientBuilder {
    // It fails only when a provider is installed already.
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds without a C++ toolchain or cmake")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder().user_agent(concat!("assize/", env!("CARGO_PKG_VERSION"))).connect_timeout(Duration::from_secs(10))
}

fn build(builder: ClientBuilder) -> Result<Client> {
    builder.build().map_err(|error| Error::unavailable(format!("cannot set up HTTPS: {}", root_cause(&error))))
}

/// A client for one judge, which sends `headers` with each request and to no other origin.
pub(crate) fn client_for(endpoint: &Endpoint, headers: HeaderMap) -> Result<Client> {
    let origin = endpoint.base.origin();
    let redirects = Policy::custom(move |attempt| {
        let keeps_method = matches!(attempt.status().as_u16(), 307 | 308);
        let follows = keeps_method && attempt.url().origin() == origin && attempt.previous().len() < 5;
        if follows { attempt.follow() } else { attempt.stop() }
    });
    let mut builder = http_builder().default_headers(headers).redirect(redirects).referer(false);
    if let Some(path) = &endpoint.settings.ca_file {
        let bad = |cause: String| Error::invalid(format!("`ca_file` {}: {cause}", path.display()));
        let pem = std::fs::read(path).map_err(|error| bad(error.to_string()))?;
        let authorities = Certificate::from_pem_bundle(&pem).ok().filter(|found| !found.is_empty());
        builder = builder.tls_certs_merge(authorities.ok_or_else(|| bad("it holds no PEM certificate".into()))?);
    }
    if endpoint.is_loopback() {
        // Through a proxy, the cases of a local judge would leave the machine.
        builder = builder.no_proxy();
        if endpoint.base.scheme() == "http" {
            // Loading the system's authorities would take longer than a whole short run.
            builder = builder.tls_certs_only([]);
        }
    }
    build(builder)
}

/// Reads a body of at most `limit` bytes.
pub(crate) async fn read(mut response: Response, limit: usize, endpoint: &Endpoint) -> Result<Vec<u8>, Fault> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| fault(&error, endpoint))? {
        if body.len() + chunk.len() > limit {
            return Err(Fault::Case(format!("the reply is larger than the limit of {} MB", limit >> 20)));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

pub(crate) fn fault(error: &reqwest::Error, endpoint: &Endpoint) -> Fault {
    let (cause, address) = (root_cause(error), endpoint.address());
    if cause.contains("certificate") {
        let help = "if a private authority signed it, name its PEM file as the judge's `ca_file`, or in SSL_CERT_FILE";
        Fault::Stop(Error::unavailable(format!("cannot trust {address}: {cause}")).help(help))
    } else if error.is_connect() {
        Fault::Unreachable(format!("cannot connect to {address}: {cause}"))
    } else {
        Fault::Lost(format!("the connection to {address} broke: {cause}"))
    }
}

/// The innermost error. The outer ones say little, and reqwest's own prints the URL, which can hold a secret.
pub(crate) fn root_cause(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(std::error::Error::source(error), |cause| cause.source());
    let status = || error.status().map_or_else(|| "the request failed".into(), |status| format!("HTTP {status}"));
    causes.last().map_or_else(status, ToString::to_string)
}

/// What a server answered.
pub(crate) struct Received {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}
