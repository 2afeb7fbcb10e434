//! Signing people in through an OpenID Connect provider: the authorization code flow, with PKCE, state and nonce.
//!
//! All three derive from one random seed that only the browser holds, so any copy of the server can finish a sign-in.

use std::{error::Error as StdError, io, net::IpAddr, time::Duration};

use assize_config::SignIn;
use assize_core::{Error, Result};
use assize_store::access::Grant;
use axum::http::StatusCode;
use futures::{FutureExt, future::BoxFuture};
use openidconnect::{
    AdditionalClaims, AsyncHttpClient, AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken,
    EndpointMaybeSet, EndpointNotSet, EndpointSet, HttpRequest, HttpResponse, IdToken, IssuerUrl, Nonce,
    PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, Scope, TokenResponse,
    core::{
        CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreGenderClaim, CoreJweContentEncryptionAlgorithm,
        CoreJwsSigningAlgorithm, CoreProviderMetadata,
    },
    url::Url,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{
    fault::{Answer, Fault},
    form::Fields,
};

pub(crate) const CALLBACK: &str = "/sign-in/callback";
const TIMEOUT: Duration = Duration::from_secs(10);

type Client =
    CoreClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointMaybeSet, EndpointMaybeSet>;

/// The claims that the standard does not define, such as groups.
#[derive(Debug, Serialize, Deserialize)]
struct OtherClaims {
    #[serde(flatten)]
    claims: Map<String, Value>,
}

impl AdditionalClaims for OtherClaims {}

type WholeToken = IdToken<OtherClaims, CoreGenderClaim, CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm>;

pub(crate) struct Provider {
    config: SignIn,
    issuer: IssuerUrl,
    callback: Url,
    secret: Option<ClientSecret>,
    http: Http,
}

impl Provider {
    /// Checks the config. The provider is not asked yet, so that programs can use the server while it is down.
    pub fn new(config: SignIn, secret: Option<String>) -> Result<Self> {
        let invalid = |key: &str, cause: &str| Error::invalid(format!("`sign_in.{key}` in the config {cause}"));
        let parse = |key: &str, text: &str| {
            let url = Url::parse(text).ok().filter(is_protected);
            url.ok_or_else(|| invalid(key, &format!("must be an https:// address, not `{text}`")))
        };
        let mut callback = parse("url", &config.url)?;
        if callback.path() != "/" || callback.query().is_some() || callback.fragment().is_some() {
            return Err(
                invalid("url", "must end after the host and port").help("write it as https://assize.example.com")
            );
        }
        callback.set_path(CALLBACK);
        parse("issuer", &config.issuer)?;
        let issuer = IssuerUrl::new(config.issuer.clone()).map_err(|error| invalid("issuer", &error.to_string()))?;
        if [&config.admins, &config.reviewers, &config.viewers].iter().all(|list| list.as_slice().is_empty()) {
            return Err(Error::invalid("`sign_in` in the config gives nobody a role")
                .help("list people or groups under `admins`, `reviewers` or `viewers`"));
        }
        // A redirect could carry the client's secret to another host.
        let http = assize_judges::http_builder().redirect(reqwest::redirect::Policy::none()).timeout(TIMEOUT);
        let http = Http(http.build().map_err(|error| Error::unavailable(format!("cannot set up HTTPS: {error}")))?);
        let secret = secret.map(|secret| secret.trim().to_owned()).filter(|secret| !secret.is_empty());
        Ok(Self { config, issuer, callback, secret: secret.map(ClientSecret::new), http })
    }

    /// The name that people reach this server by.
    pub fn host(&self) -> Option<String> {
        self.callback.host_str().map(str::to_owned)
    }

    pub fn is_https(&self) -> bool {
        self.callback.scheme() == "https"
    }

    /// 256 random bits, as text with no dot in it.
    pub fn new_seed() -> String {
        CsrfToken::new_random_len(32).secret().clone()
    }

    /// The provider is asked for its addresses and keys at each step, so a key that it has replaced is never used.
    async fn client(&self) -> Answer<Client> {
        let found = CoreProviderMetadata::discover_async(self.issuer.clone(), &self.http).await.map_err(|error| {
            failed(StatusCode::SERVICE_UNAVAILABLE, "the identity provider could not be reached", &error)
        })?;
        let takes_basic = found
            .token_endpoint_auth_methods_supported()
            .is_none_or(|methods| methods.contains(&CoreClientAuthMethod::ClientSecretBasic));
        let id = ClientId::new(self.config.client_id.clone());
        Ok(CoreClient::from_provider_metadata(found, id, self.secret.clone())
            .set_redirect_uri(RedirectUrl::from_url(self.callback.clone()))
            .set_auth_type(if takes_basic { AuthType::BasicAuth } else { AuthType::RequestBody }))
    }

    /// Where to send a browser that holds `seed`.
    pub async fn authorize(&self, seed: &str) -> Answer<String> {
        let client = self.client().await?;
        let Attempt { state, nonce, verifier } = Attempt::of(seed);
        let scopes = self.config.scopes.clone().unwrap_or_else(|| vec!["email".to_owned(), "profile".to_owned()]);
        let (url, ..) = client
            .authorize_url(CoreAuthenticationFlow::AuthorizationCode, move || CsrfToken::new(state), move || nonce)
            .add_scopes(scopes.into_iter().filter(|scope| scope != "openid").map(Scope::new))
            .set_pkce_challenge(PkceCodeChallenge::from_code_verifier_sha256(&verifier))
            .url();
        Ok(url.into())
    }

    /// Who has come back from the provider with `reply`, in a browser that holds `seed`.
    pub async fn identify(&self, seed: &str, reply: &Fields) -> Answer<Grant> {
        let Attempt { state, nonce, verifier } = Attempt::of(seed);
        if seed.is_empty() || reply.get("state") != Some(&state) {
            let cause = "this sign-in was not begun in this browser, or took too long";
            return Err(Fault::new(StatusCode::UNAUTHORIZED, cause).help("begin again"));
        }
        let Some(code) = reply.get("code") else {
            let said = reply.get("error_description").or(reply.get("error")).unwrap_or("it sent no code");
            return Err(Fault::new(StatusCode::UNAUTHORIZED, format!("the identity provider refused: {said}")));
        };
        let refused = |error: &(dyn StdError + 'static)| {
            failed(StatusCode::UNAUTHORIZED, "the identity provider’s answer was not accepted", error)
        };
        let client = self.client().await?;
        let exchange =
            client.exchange_code(AuthorizationCode::new(code.to_owned())).map_err(|error| refused(&error))?;
        let tokens = exchange.set_pkce_verifier(verifier).request_async(&self.http).await;
        let tokens = tokens.map_err(|error| refused(&error))?;
        let token = tokens.id_token().ok_or_else(|| refused(&io::Error::other("it holds no ID token")))?;
        let token: WholeToken = token.to_string().parse().map_err(|error: serde_json::Error| refused(&error))?;
        // This checks the signature, the issuer, the audience, the expiry and the nonce.
        let claims = token.claims(&client.id_token_verifier(), &nonce).map_err(|error| refused(&error))?;
        crate::claims::grant(&self.config, &json!(claims)).map_err(|error| {
            tracing::warn!(cause = error.message, "someone was turned away");
            Fault { status: StatusCode::FORBIDDEN, ..error.into() }
        })
    }
}

struct Attempt {
    state: String,
    nonce: Nonce,
    verifier: PkceCodeVerifier,
}

impl Attempt {
    fn of(seed: &str) -> Self {
        let derive = |purpose| blake3::Hash::from(blake3::derive_key(purpose, seed.as_bytes())).to_string();
        Self {
            state: derive("assize sign-in state"),
            nonce: Nonce::new(derive("assize sign-in nonce")),
            verifier: PkceCodeVerifier::new(derive("assize sign-in verifier")),
        }
    }
}

/// Whether nobody between the two ends can read what is sent to `url`.
fn is_protected(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let local = host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
    url.scheme() == "https" || (url.scheme() == "http" && local)
}

/// The cause goes only to the log, since whoever asked is not signed in.
fn failed(status: StatusCode, what: &str, error: &(dyn StdError + 'static)) -> Fault {
    let causes: Vec<_> =
        std::iter::successors(Some(error), |error| (*error).source()).map(ToString::to_string).collect();
    tracing::warn!(cause = causes.join(": "), "{what}");
    Fault::new(status, what).help("try again; the server’s log has the cause")
}

struct Http(reqwest::Client);

impl<'c> AsyncHttpClient<'c> for Http {
    type Error = io::Error;
    type Future = BoxFuture<'c, io::Result<HttpResponse>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        async move {
            let request = reqwest::Request::try_from(request).map_err(io::Error::other)?;
            if !is_protected(request.url()) {
                return Err(io::Error::other(format!("{} is not an https:// address", request.url())));
            }
            let response = self.0.execute(request).await.map_err(io::Error::other)?;
            let (status, headers) = (response.status(), response.headers().clone());
            let mut answer = HttpResponse::new(response.bytes().await.map_err(io::Error::other)?.to_vec());
            *answer.status_mut() = status;
            *answer.headers_mut() = headers;
            Ok(answer)
        }
        .boxed()
    }
}
