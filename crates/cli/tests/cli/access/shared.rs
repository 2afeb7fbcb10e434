//! Sessions begun with the server's shared token.

use assize_mock::Mock;
use assize_store::{Store, access::Grant};
use assize_web::Role;
use reqwest::Method;

use super::{Identity, Provider, ROLES, ask, cookie, person, program, project};
use crate::{
    harness::Project,
    serve::{Reply, Served},
};

const TOKEN: &str = "the-servers-own-secret";

fn shared() -> Project {
    Project::new().env("ASSIZE_TOKEN", TOKEN)
}

fn give(server: &Served, token: &str, cookies: &str) -> Reply {
    server.send(Method::POST, "/sign-in", |post| post.header("cookie", cookies).form(&[("token", token)]))
}

fn sign_in(server: &Served) -> Identity {
    cookie(&give(server, TOKEN, "").is(303))
}

/// Whether `identity` may read the activity record, which only an admin may.
fn is_admin(server: &Served, identity: &Identity) -> bool {
    ask(server, Method::GET, "/api/activity", identity).status == 200
}

#[test]
fn signing_out_ends_a_copy_of_the_cookie_on_every_server_and_after_a_restart() {
    let project = shared();
    let (one, other) = (Served::start(&project, ""), Served::start(&project, ""));
    let (copied, elsewhere) = (sign_in(&one), sign_in(&one));
    assert!(is_admin(&one, &copied) && is_admin(&other, &copied));
    assert!(ask(&one, Method::POST, "/sign-out", &copied).is(303).header("set-cookie").contains("Max-Age=0"));
    assert!(!is_admin(&one, &copied) && !is_admin(&other, &copied));

    drop((one, other));
    let restarted = Served::start(&project, "");
    ask(&restarted, Method::GET, "/api/runs", &copied).is(401);
    assert!(is_admin(&restarted, &elsewhere), "another browser stays signed in");
}

#[test]
fn signing_in_again_ends_the_browsers_earlier_session() {
    let project = shared();
    let server = Served::start(&project, "");
    let first = sign_in(&server);
    give(&server, "wrong", &first.1).is(401);
    assert!(is_admin(&server, &first));
    let second = cookie(&give(&server, TOKEN, &first.1).is(303));
    assert!(!is_admin(&server, &first) && is_admin(&server, &second));
}

#[test]
fn a_stray_cookie_of_the_same_name_hides_no_session_from_signing_out() {
    let project = shared();
    let server = Served::start(&project, "");
    let session = sign_in(&server);
    let both = ("cookie", format!("assize_session=stray; {}", session.1));
    assert!(is_admin(&server, &both));
    ask(&server, Method::POST, "/sign-out", &both).is(303);
    assert!(!is_admin(&server, &session));
}

#[test]
fn changing_the_token_or_revoking_its_name_ends_its_sessions() {
    let project = shared();
    let server = Served::start(&project, "");
    let revoked = sign_in(&server);
    project.run("token revoke ASSIZE_TOKEN").exits(0);
    assert!(!is_admin(&server, &revoked));

    let session = sign_in(&server);
    assert!(!is_admin(&Served::start(&project.env("ASSIZE_TOKEN", "a-new-secret"), ""), &session));
}

#[test]
fn a_session_holds_only_under_the_kind_of_sign_in_that_began_it() {
    let (mock, provider) = (Mock::passing(), Provider::start());
    let project = project(&mock, &provider, ROLES).env("ASSIZE_TOKEN", TOKEN);
    let with_provider = Served::start(&project, "");
    let with_token = Served::start(project.write("assize.yaml", "{}"), "");
    assert!(!is_admin(&with_provider, &sign_in(&with_token)));
    ask(&with_token, Method::GET, "/api/runs", &person(&with_provider, &provider, Role::Viewer)).is(401);
}

#[test]
fn a_programs_token_begins_no_session_that_could_outlive_it() {
    let project = shared();
    let (_, bearer) = program(&project, "nightly", Role::Admin);
    let reply = give(&Served::start(&project, ""), bearer.trim_start_matches("Bearer "), "");
    assert_eq!(reply.is(401).header("set-cookie"), "");
}

/// A session of the shared token that ends `seconds` from now.
#[tokio::main(flavor = "current_thread")]
async fn ending_in(project: &Project, seconds: i64) -> Identity {
    let store = Store::open(&project.store()).await.unwrap();
    let expires = chrono::Utc::now() + chrono::TimeDelta::seconds(seconds);
    let grant = Grant { name: "ASSIZE_TOKEN".to_owned(), role: Role::Admin, expires };
    let secret = store.begin_session(&grant, Some(blake3::hash(TOKEN.as_bytes()).as_bytes())).await.unwrap();
    store.close().await;
    ("cookie", format!("assize_session={secret}"))
}

#[test]
fn a_session_runs_out_at_the_server_whatever_the_browser_keeps() {
    let project = shared();
    let server = Served::start(&project, "");
    assert!(is_admin(&server, &ending_in(&project, 600)) && !is_admin(&server, &ending_in(&project, -1)));
}

#[test]
fn a_server_with_no_token_gives_no_session() {
    let project = Project::new();
    assert_eq!(give(&Served::start(&project, ""), "", "").is(401).header("set-cookie"), "");
}
