//! Signing in, tokens and roles, against an identity provider on loopback.

mod activity;
mod provider;
mod shared;

use assize_mock::Mock;
use assize_store::{Store, access::Grant};
use assize_web::{Role, routes};
use provider::{CLIENT, Provider, SECRET};
use reqwest::Method;
use serde_json::{Value, json};

use crate::{
    harness::Project,
    serve::{Reply, Served},
};

const ROLES: &str = "admins: Ada@example.com, reviewers: ['group:clinic'], viewers: ['*@example.com']";

/// A header that says who is asking.
type Identity = (&'static str, String);

fn project(mock: &Mock, provider: &Provider, roles: &str) -> Project {
    let project = Project::judged_by(mock).env("ASSIZE_OIDC_SECRET", SECRET);
    let place = format!("issuer: '{}', client_id: {CLIENT}, url: 'https://assize.test'", provider.url);
    project.write("assize.yaml", format!("sign_in: {{{place}, {roles}}}"));
    project
}

fn cookie(reply: &Reply) -> Identity {
    ("cookie", reply.header("set-cookie").split(';').next().unwrap().to_owned())
}

fn ask(server: &Served, method: Method, path: &str, (name, value): &Identity) -> Reply {
    server.send(method, path, |request| request.header(*name, value))
}

/// Begins a sign-in, and gives the browser's cookie and the path that the provider sends it back to.
fn begin(server: &Served, provider: &Provider, claims: Value) -> (Identity, String) {
    let sent = server.get("/sign-in/start?next=/runs%3Frubric%3Da.b").is(303);
    (cookie(&sent), provider.approve(sent.header("location"), claims))
}

fn sign_in(server: &Served, provider: &Provider, claims: Value) -> Reply {
    let (attempt, back) = begin(server, provider, claims);
    ask(server, Method::GET, &back, &attempt)
}

fn person(server: &Served, provider: &Provider, role: Role) -> Identity {
    let claims = match role {
        Role::Admin => json!({"email": "ada@example.com"}),
        Role::Reviewer => json!({"email": "Rae@example.com", "groups": ["staff", "clinic"]}),
        _ => json!({"email": "vic@example.com", "groups": ["staff"]}),
    };
    cookie(&sign_in(server, provider, claims).is(303))
}

fn program(project: &Project, name: &str, role: Role) -> Identity {
    let made = project.run(&format!("token create {name} --role {}", role.name())).exits(0);
    ("authorization", format!("Bearer {}", made.stdout.trim()))
}

/// An admin's session and token that ran out a second ago.
#[tokio::main(flavor = "current_thread")]
async fn expired(project: &Project) -> [Identity; 2] {
    let store = Store::open(&project.store()).await.unwrap();
    let expires = chrono::Utc::now() - chrono::TimeDelta::seconds(1);
    let grant = Grant { name: "old".to_owned(), role: Role::Admin, expires };
    let (session, token) =
        (store.begin_session(&grant, None).await.unwrap(), store.create_token(&grant).await.unwrap());
    store.close().await;
    [("cookie", format!("assize_session={session}")), ("authorization", format!("Bearer {token}"))]
}

#[test]
fn every_route_refuses_a_missing_expired_revoked_or_under_privileged_identity() {
    let (mock, provider) = (Mock::passing(), Provider::start());
    let project = project(&mock, &provider, ROLES);
    let server = Served::start(&project, "");
    let known = [Role::Viewer, Role::Reviewer, Role::Admin]
        .map(|role| (role, [person(&server, &provider, role), program(&project, role.name(), role)]));
    let mut unknown = vec![
        ("accept", "*/*".to_owned()),
        ("authorization", "Bearer assize_0".to_owned()),
        // A session is no token.
        ("authorization", known[2].1[0].1.replace("assize_session=", "Bearer ")),
        program(&project, "revoked", Role::Admin),
        cookie(&sign_in(&server, &provider, json!({"email": "left@example.com"})).is(303)),
    ];
    project.run("token revoke revoked").exits(0);
    project.run("token revoke left@example.com").exits(0);
    unknown.extend(expired(&project));

    let (open, guarded): (Vec<_>, Vec<_>) = routes().into_iter().partition(|route| route.role == Role::Anyone);
    let is_door =
        |path: &str| ["/api/health", "/ready", "/assets/", "/sign-"].iter().any(|door| path.starts_with(door));
    assert!(open.iter().all(|route| is_door(&route.path)) && guarded.len() > 50);
    for route in guarded {
        let (path, about) = (route.path.replace(['{', '}'], ""), format!("{} {}", route.method, route.path));
        // Whatever changes something needs more than a viewer, and whatever deletes needs an admin.
        let changes = route.method != Method::GET && route.path != "/api/runs/{run}/weights";
        let guarded = route.method == Method::DELETE || path.ends_with("/delete") || path.ends_with("/activity");
        assert!((!changes || route.role >= Role::Reviewer) && (!guarded || route.role == Role::Admin), "{about}");
        let answer = |identity| {
            let reply = ask(&server, route.method.clone(), &path, identity);
            if reply.header("location").starts_with("/sign-in") { 401 } else { reply.status }
        };
        for identity in &unknown {
            assert_eq!(answer(identity), 401, "{about} with {identity:?}");
        }
        for (role, identities) in &known {
            for status in identities.iter().map(answer) {
                assert!(status != 401 && (status == 403) == (*role < route.role), "{about} gave a {role:?} {status}");
            }
        }
    }
}

#[test]
fn a_sign_in_begun_on_one_copy_ends_on_another_and_signing_out_ends_it_on_both() {
    let (mock, provider) = (Mock::passing(), Provider::start());
    let project = project(&mock, &provider, ROLES);
    let (one, other) = (Served::start(&project, ""), Served::start(&project, ""));
    one.get("/sign-in?next=/runs").is(200).says("href=\"/sign-in/start?next=%2Fruns\"");
    let (attempt, back) = begin(&one, &provider, json!({"email": "ADA@example.com"}));
    let signed = ask(&other, Method::GET, &back, &attempt).is(303);
    assert_eq!(signed.header("location"), "/runs?rubric=a.b");
    assert!(signed.header("set-cookie").ends_with("HttpOnly; SameSite=Lax; Secure"));
    ask(&one, Method::GET, &back, &attempt).is(401);

    let session = cookie(&signed);
    ask(&one, Method::GET, "/activity", &session).is(200).says("ada@example.com").says("signed in");
    ask(&one, Method::POST, "/sign-out", &session).is(303);
    ask(&other, Method::GET, "/api/runs", &session).is(401);
}

#[test]
fn an_answer_that_is_not_for_this_browser_client_and_moment_signs_nobody_in() {
    let (mock, provider) = (Mock::passing(), Provider::start());
    let project = project(&mock, &provider, ROLES);
    let (server, ada) = (Served::start(&project, ""), json!({"email": "ada@example.com"}));
    let refused = |reply: Reply, status| assert_eq!(reply.is(status).header("set-cookie"), "");
    let past = chrono::Utc::now().timestamp() - 5;
    for (claim, value) in
        [("nonce", json!("other")), ("aud", json!("other")), ("iss", json!("https://other.test")), ("exp", json!(past))]
    {
        refused(sign_in(&server, &provider, json!({"email": "ada@example.com", claim: value})), 401);
    }
    let ((mine, back), (theirs, their_back)) =
        (begin(&server, &provider, ada.clone()), begin(&server, &provider, ada.clone()));
    refused(server.get(&back).says("not begun in this browser"), 401);
    refused(ask(&server, Method::GET, &back, &theirs), 401);
    // Their code with my state fails on PKCE.
    let (their_code, my_state) = (their_back.split_once('&').unwrap().0, back.split_once('&').unwrap().1);
    refused(ask(&server, Method::GET, &format!("{their_code}&{my_state}"), &mine), 401);
    let denied = format!("/sign-in/callback?error=access_denied&{my_state}");
    refused(ask(&server, Method::GET, &denied, &mine).says("access_denied"), 401);

    for email in ["eve@other.test", "eve@notexample.com", "ada@example.com.other.test"] {
        refused(sign_in(&server, &provider, json!({"email": email})).says("has no role"), 403);
    }
    let unverified = json!({"email": "ada@example.com", "email_verified": false});
    refused(sign_in(&server, &provider, unverified).says("has not verified"), 403);

    provider.use_keys('A', 'B');
    refused(sign_in(&server, &provider, ada.clone()), 401);
    provider.use_keys('B', 'B');
    let session = cookie(&sign_in(&server, &provider, ada).is(303));
    drop(provider);
    server.get("/sign-in/start").is(503).says("could not be reached");
    ask(&server, Method::GET, "/api/runs", &session).is(200);
}

#[test]
fn a_name_and_a_role_can_come_from_any_claim() {
    let (mock, provider) = (Mock::passing(), Provider::start());
    let project = project(&mock, &provider, "name_claim: upn, groups_claim: realm.roles, admins: 'group:owner'");
    let server = Served::start(&project, "");
    let signed = sign_in(&server, &provider, json!({"upn": "kim", "realm": {"roles": ["owner"]}})).is(303);
    assert_eq!(ask(&server, Method::GET, "/api/activity", &cookie(&signed)).json()["activity"][0]["who"], "kim");
    sign_in(&server, &provider, json!({"upn": "group:owner", "groups": ["owner"]})).is(403);
    sign_in(&server, &provider, json!({"realm": {"roles": ["owner"]}})).is(403).says("sent no <code>upn");
}

#[test]
fn a_config_that_cannot_sign_anyone_in_safely_is_refused() {
    let project = Project::new();
    for (rest, cause) in [
        (
            "issuer: 'http://id.test', url: 'https://a.test', viewers: '*'",
            "`sign_in.issuer` in the config must be an https",
        ),
        (
            "issuer: 'https://id.test', url: 'http://a.test', viewers: '*'",
            "`sign_in.url` in the config must be an https",
        ),
        ("issuer: 'https://id.test', url: 'https://a.test/b', viewers: '*'", "must end after the host"),
        ("issuer: 'https://id.test', url: 'https://a.test'", "gives nobody a role"),
        ("issuer: 'https://id.test', url: 'https://a.test', admin: ada", "admins"),
    ] {
        project.write("assize.yaml", format!("sign_in: {{client_id: a, {rest}}}"));
        project.run("serve --port 0").exits(2).says(cause);
    }
}

#[test]
fn a_token_is_shown_once_and_kept_only_as_a_hash() {
    let project = Project::new().env("ASSIZE_STORE", "here").env("ASSIZE_TOKEN", "the-servers-own-secret");
    let secret = project.run("token create nightly").exits(0).stdout.trim().to_owned();
    project.run("token create nightly").exits(2).says("already a token");
    project.run("token create ada@example.com").exits(2).says("cannot be the name");
    let listed = project.run("token list --format json").exits(0);
    assert_eq!(listed.json()["tokens"][0]["role"], "viewer");
    let stored = String::from_utf8_lossy(&std::fs::read(project.path("here/assize.db")).unwrap()).into_owned();
    assert!(stored.contains("nightly") && !(stored + &listed.stdout).contains(&secret["assize_".len()..]));

    let (server, token) = (Served::start(&project, ""), ("authorization", format!("Bearer {secret}")));
    ask(&server, Method::GET, "/api/runs", &token).is(200);
    ask(&server, Method::POST, "/api/runs", &token).is(403).says("needs the role reviewer");
    project.run("token revoke nightly").exits(0);
    ask(&server, Method::GET, "/api/runs", &token).is(401);
    project.run("token revoke nightly").exits(2).says("there is no token");
}
