//! What the server refuses, and what it never gives away.

use assize_mock::{Answer, KEY, Mock};
use assize_web::{Role, routes};
use reqwest::Method;
use serde_json::json;

use super::Served;
use crate::harness::Project;

const TOKEN: &str = "a-long-random-secret-for-the-test";

#[test]
fn it_listens_on_loopback_and_anywhere_else_only_with_a_token() {
    let project = Project::new();
    project.run("serve --help").says("[default: 127.0.0.1]");
    project.run("serve --port 0 --host 0.0.0.0").exits(2).says("set ASSIZE_TOKEN");
    project.run("serve --port 0 --allow-host assize.test").exits(2).says("set ASSIZE_TOKEN");
    Project::new().env("ASSIZE_TOKEN", " ").run("serve --port 0 --host 0.0.0.0").exits(2).says("ASSIZE_TOKEN is empty");
    let project = project.env("ASSIZE_TOKEN", TOKEN);
    let server = Served::start(&project, "--host 0.0.0.0 --allow-host assize.test");
    let named =
        |host: &str| server.send(Method::GET, "/api/runs", |get| get.header("host", host).bearer_auth(TOKEN)).status;
    assert_eq!([named("assize.test"), named("other.test")], [200, 403]);
}

#[test]
fn a_foreign_host_or_origin_is_refused() {
    let project = Project::new();
    let server = Served::start(&project, "");
    let with = |method, name: &str, value: &str| {
        server.send(method, "/api/runs", |request| request.header(name, value)).status
    };
    for host in ["localhost:9", "LOCALHOST", "[::1]:9", "127.0.0.1"] {
        assert_eq!(with(Method::GET, "host", host), 200, "{host}");
    }
    for host in ["other.test", "localhost.other.test", "127.0.0.1.other.test", "other.test@localhost", "192.0.2.1", ""]
    {
        assert_eq!(with(Method::GET, "host", host), 403, "{host}");
    }
    for origin in ["http://other.test", "null", "http://127.0.0.1:9", &format!("{}.other.test", server.url)] {
        assert_eq!([Method::GET, Method::POST].map(|method| with(method, "origin", origin)), [403, 403], "{origin}");
    }
    assert_eq!(with(Method::POST, "sec-fetch-site", "cross-site"), 403);
    assert_eq!(with(Method::GET, "origin", &server.url), 200);
}

#[test]
fn every_response_has_a_strict_content_policy() {
    let project = Project::new();
    let server = Served::start(&project, "");
    for path in ["/", "/runs", "/nowhere", "/api/health", "/api/runs/none", "/assets/app.js"] {
        let reply = server.get(path);
        let policy = reply.header("content-security-policy");
        assert!(policy.starts_with("default-src 'none'; script-src 'self';") && !policy.contains("unsafe"), "{path}");
        assert_eq!(reply.header("x-content-type-options"), "nosniff");
    }
}

#[test]
fn with_a_token_every_route_but_health_and_signing_in_needs_it() {
    let project = Project::new().env("ASSIZE_TOKEN", TOKEN);
    let server = Served::start(&project, "");
    let open: Vec<_> =
        routes().into_iter().filter(|route| route.role == Role::Anyone).map(|route| route.path).collect();
    let signing = ["/sign-in", "/sign-in", "/sign-in/start", "/sign-in/callback", "/sign-out"];
    assert_eq!(open, [&["/api/health", "/ready", "/assets/{name}"][..], &signing].concat());
    for route in routes().into_iter().filter(|route| route.role > Role::Anyone) {
        let path = route.path.replace(['{', '}'], "");
        let forged = format!("assize_session=99999999999-{}", "0".repeat(64));
        let refused = |name: &str, value: &str| {
            let reply = server.send(route.method.clone(), &path, |request| request.header(name, value));
            reply.status == 401 || reply.header("location").starts_with("/sign-in")
        };
        assert!(
            refused("accept", "*/*") && refused("authorization", "Bearer wrong") && refused("cookie", &forged),
            "{path}"
        );
        assert!(!refused("authorization", &format!("Bearer {TOKEN}")), "{path}");
    }
}

#[test]
fn signing_in_gives_a_cookie_without_the_token_and_leads_to_no_other_site() {
    let project = Project::new().env("ASSIZE_TOKEN", TOKEN);
    let server = Served::start(&project, "");
    let sign_in = |token: &str, next: &str| {
        server.send(Method::POST, "/sign-in", |post| post.form(&[("token", token), ("next", next)]))
    };
    assert_eq!(sign_in("wrong", "/runs").is(401).header("set-cookie"), "");
    let reply = sign_in(TOKEN, "/runs").is(303);
    let cookie = reply.header("set-cookie");
    assert!(reply.header("location") == "/runs" && cookie.contains("HttpOnly") && !cookie.contains(TOKEN));
    server.send(Method::GET, "/runs", |get| get.header("cookie", cookie.split(';').next().unwrap())).is(200);
    for next in ["//other.test", "/\\other.test", "https://other.test", "/\t/other.test"] {
        assert_eq!(sign_in(TOKEN, next).header("location"), "/");
    }
}

#[test]
fn keys_stay_on_the_server_even_when_a_provider_echoes_one() {
    let mock = Mock::start(|_| Answer::status(400, json!({"error": {"message": format!("bad request for {KEY}")}})));
    let project = Project::judged_by(&mock);
    let server = Served::start(project.cases("cases.jsonl", 1), "");
    let run = server.begin(&project, "cases.jsonl", &[]);
    server.done(&run);
    let page = run.trim_start_matches("/api");
    server.get(page).says("Rejected: not judged").says("bad request for");
    let paths = [
        "/api/judges",
        "/api/runs",
        &run,
        &format!("{run}/report"),
        &format!("{run}/cases/c0"),
        page,
        &format!("{page}/case?id=c0"),
    ];
    for path in paths {
        assert!(!server.get(path).is(200).text.contains(KEY), "{path}");
    }
    assert!(!server.get("/api/judges").text.contains(mock.url()));
}

#[test]
fn a_request_can_pick_only_a_judge_that_the_server_offers() {
    let (mock, other) = (Mock::passing(), Mock::passing());
    let project = Project::new().env("OPENAI_BASE_URL", &format!("{}/v1", mock.url())).env("OPENAI_API_KEY", KEY);
    project.cases("cases.jsonl", 1).write("model/config.json", "{}");
    let pick =
        |server: &Served, judge: &str| server.upload("/api/preview", &project, "cases.jsonl", &[("judge", judge)]);
    let (any, listed) = (Served::start(&project, ""), Served::start(&project, "--judge openai:gpt-4o-mini"));
    let (folder, url) = (project.path("model").display().to_string(), other.url());
    let names =
        [url, &format!("openai:{url}"), &folder, &format!("embedded:{folder}"), "embedded:model", "Embedded:model"];
    for name in names.into_iter().chain(["openai:../files", "touch made", "anthropic", "ollama:llama3"]) {
        pick(&any, name).is(400).says("does not offer");
        any.post("/api/judge", json!({"input": "a", "output": "b", "judge": name})).is(400).says("does not offer");
    }
    pick(&any, "openai:gpt-4o").is(200);
    pick(&listed, "openai:gpt-4o").is(400).says("does not offer");
    pick(&listed, "gpt-4o-mini").is(200);
    assert_eq!((mock.count(), other.count()), (0, 0));
    // A key alone makes no hosted judge the default.
    assert_eq!(any.get("/api/judges").json()["judges"][0]["name"], "embedded");
}

#[test]
fn a_rubric_or_a_diff_reads_no_file_and_a_template_runs_within_limits() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    project.write("own.yaml", "{scale: pass_fail, criteria: [use: relevance]}").write("notes.txt", "private words");
    project.rows("cases.jsonl", [json!({"input": "a", "output": "b", "items": vec![0; 200]})]);
    project.run("judge cases.jsonl --rubric own.yaml --output-file report.json").exits(0);
    let (server, calls) = (Served::start(&project, ""), mock.count());
    let judge = |rubric: &str| server.upload("/api/runs", &project, "cases.jsonl", &[("rubric", rubric)]);
    judge("own.yaml").is(400).says("there is no rubric");
    server.get("/api/diff?base=report.json&new=latest").is(404);
    for prompt in [
        "{% include 'notes.txt' %}",
        "{{ output * 1000000000 }}",
        "{% for a in items %}{% for b in items %}{% for c in items %}{{ output }}{% endfor %}{% endfor %}{% endfor %}",
    ] {
        let rubric = json!({"scale": "pass_fail", "criteria": [{"name": "own", "prompt": prompt}]});
        assert!(!judge(&rubric.to_string()).is(400).says("of the prompt").text.contains("private words"));
    }
    assert_eq!(mock.count(), calls);
}

#[test]
fn an_upload_has_a_stated_limit_and_a_bad_file_gets_the_message_of_the_command_line() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    project
        .write("large.csv", "a".repeat((1 << 20) + 1))
        .write("empty.csv", "")
        .write("broken.pdf", "%PDF-1.7 and no more");
    project
        .write("columns.csv", "left,right\n1,2\n")
        .write("torn.jsonl", "{\"input\": \"a\", \"output\": \"b\"}\n{\"input\": ");
    let server = Served::start(&project, "--max-upload 1");
    server.upload("/api/runs", &project, "large.csv", &[]).is(413).says("limit of 1 MB");
    for file in ["empty.csv", "broken.pdf", "columns.csv", "torn.jsonl"] {
        let fault = server.upload("/api/runs", &project, file, &[]).is(400).json();
        let said = project
            .run(&format!("judge {file}"))
            .exits(2)
            .says(&format!("error: {}", fault["error"].as_str().unwrap()));
        said.says(fault["help"].as_str().unwrap_or_default());
    }
    assert_eq!(server.get("/api/runs").json()["runs"], json!([]));
}

#[test]
fn markup_in_a_file_stays_text_on_every_page() {
    let (markup, mock) = ("\"><b id=planted>", Mock::start(Answer::fail));
    let project = Project::judged_by(&mock);
    let server = Served::start(
        project.rows("<b id=planted>.jsonl", [json!({"id": markup, "input": markup, "output": markup})]),
        "",
    );
    let rubric = json!({"name": markup, "threshold": 50, "criteria": [{"name": markup, "description": markup}]});
    let run = server.begin(&project, "<b id=planted>.jsonl", &[("rubric", &rubric.to_string())]);
    server.done(&run);
    server
        .post(
            &format!("{run}/reviews"),
            json!({"case": markup, "verdict": "pass", "reviewer": markup, "reason": markup}),
        )
        .is(201);
    let (page, encoded) = (run.trim_start_matches("/api"), "%22%3E%3Cb%20id%3Dplanted%3E");
    let of_run = [
        "",
        "/weights?threshold=0",
        "/agreement",
        "/delete",
        &format!("/case?id={encoded}"),
        &format!("?search={encoded}"),
    ];
    let others =
        ["/runs".to_owned(), "/rubrics".to_owned(), format!("/rubric?name={encoded}"), format!("/runs/{encoded}")];
    for path in of_run.map(|rest| format!("{page}{rest}")).into_iter().chain(others) {
        assert!(!server.get(&path).says("planted").text.contains("<b id=planted"), "{path}");
    }
}
