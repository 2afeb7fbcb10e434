//! An OpenID Connect provider on loopback, which checks the client's secret and PKCE as a real one does.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use axum::{
    Form, Json, Router,
    extract::State,
    http::{HeaderMap, StatusCode},
    routing::{get, post},
};
use openidconnect::{
    AdditionalClaims, CsrfToken, IdToken, PkceCodeChallenge, PkceCodeVerifier, PrivateSigningKey,
    core::{CoreEdDsaPrivateSigningKey, CoreGenderClaim, CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm},
    url::Url,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub const CLIENT: &str = "assize";
pub const SECRET: &str = "the-clients-secret";
/// The two above, as HTTP Basic sends them.
const BASIC: &str = "Basic YXNzaXplOnRoZS1jbGllbnRzLXNlY3JldA==";

type Params = HashMap<String, String>;

#[derive(Debug, Serialize, Deserialize)]
struct Others {
    #[serde(flatten)]
    claims: Map<String, Value>,
}

impl AdditionalClaims for Others {}

type Token = IdToken<Others, CoreGenderClaim, CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm>;

pub struct Provider {
    pub url: String,
    books: Arc<Books>,
    _runtime: tokio::runtime::Runtime,
}

struct Books {
    /// The key that it publishes, and the one that it signs with.
    keys: Mutex<(char, char)>,
    /// Each unused code's request and claims.
    codes: Mutex<HashMap<String, (Params, Value)>>,
}

/// An Ed25519 key whose seed, in Base64, is one letter repeated.
fn key(letter: char) -> CoreEdDsaPrivateSigningKey {
    let (seed, label) = (letter.to_string().repeat(43), "PRIVATE KEY");
    let pem = format!("-----BEGIN {label}-----\nMC4CAQAwBQYDK2VwBCIEI{seed}\n-----END {label}-----\n");
    CoreEdDsaPrivateSigningKey::from_ed25519_pem(&pem, None).unwrap()
}

impl Provider {
    pub fn start() -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let discovery = json!({
            "issuer": url, "authorization_endpoint": format!("{url}/authorize"),
            "token_endpoint": format!("{url}/token"), "jwks_uri": format!("{url}/keys"),
            "response_types_supported": ["code"], "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": ["EdDSA"],
        });
        let books = Arc::new(Books { keys: Mutex::new(('A', 'A')), codes: Mutex::default() });
        let router = Router::new()
            .route("/.well-known/openid-configuration", get(move || async move { Json(discovery) }))
            .route("/keys", get(keys))
            .route("/token", post(token))
            .with_state(books.clone());
        runtime.spawn(axum::serve(listener, router).into_future());
        Self { url, books, _runtime: runtime }
    }

    pub fn use_keys(&self, published: char, signing: char) {
        *self.books.keys.lock().unwrap() = (published, signing);
    }

    /// Signs in someone who was sent to `link`, with `claims` over the usual ones. Gives the path to come back to.
    pub fn approve(&self, link: &str, claims: Value) -> String {
        assert!(link.starts_with(&format!("{}/authorize?", self.url)), "{link}");
        let asked: Params = Url::parse(link).unwrap().query_pairs().into_owned().collect();
        let flow = ["response_type", "client_id", "code_challenge_method", "scope"].map(|name| asked[name].as_str());
        assert_eq!(flow, ["code", CLIENT, "S256", "openid email profile"]);
        let now = chrono::Utc::now().timestamp();
        let mut all = json!({
            "iss": self.url, "aud": CLIENT, "sub": "1", "iat": now - 600, "exp": now + 600,
            "nonce": asked["nonce"], "email_verified": true,
        });
        all.as_object_mut().unwrap().extend(claims.as_object().unwrap().clone());
        let code = CsrfToken::new_random().secret().clone();
        let back =
            format!("{}?code={code}&state={}", Url::parse(&asked["redirect_uri"]).unwrap().path(), asked["state"]);
        self.books.codes.lock().unwrap().insert(code, (asked, all));
        back
    }
}

async fn keys(State(books): State<Arc<Books>>) -> Json<Value> {
    Json(json!({"keys": [key(books.keys.lock().unwrap().0).as_verification_key()]}))
}

async fn token(
    State(books): State<Arc<Books>>,
    headers: HeaderMap,
    Form(form): Form<Params>,
) -> (StatusCode, Json<Value>) {
    let challenge = PkceCodeChallenge::from_code_verifier_sha256(&PkceCodeVerifier::new(form["code_verifier"].clone()));
    let issued = books.codes.lock().unwrap().remove(&form["code"]).filter(|(asked, _)| {
        headers.get("authorization").is_some_and(|sent| sent == BASIC)
            && asked["code_challenge"] == challenge.as_str()
            && asked["redirect_uri"] == form["redirect_uri"]
    });
    let Some((_, claims)) = issued else { return (StatusCode::BAD_REQUEST, Json(json!({"error": "invalid_grant"}))) };
    let (claims, key) = (serde_json::from_value(claims).unwrap(), key(books.keys.lock().unwrap().1));
    let token = Token::new(claims, &key, CoreJwsSigningAlgorithm::EdDsa, None, None).unwrap();
    (StatusCode::OK, Json(json!({"access_token": "unused", "token_type": "Bearer", "id_token": token.to_string()})))
}
