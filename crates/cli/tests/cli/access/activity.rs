//! The record of who did what.

use assize_mock::Mock;
use assize_web::Role;
use reqwest::Method;
use serde_json::{Value, json};

use super::{Identity, Provider, ROLES, ask, person, program, project};
use crate::{harness::Project, serve::Served};

/// Each entry as `WHO VIA ACTION`, oldest first.
fn deeds(listed: &Value) -> Vec<String> {
    let deed = |entry: &Value| ["who", "via", "action"].map(|key| entry[key].as_str().unwrap()).join(" ");
    listed["activity"].as_array().unwrap().iter().rev().map(deed).collect()
}

#[test]
fn the_record_and_the_labels_carry_verified_names_and_outlive_the_run() {
    let (mock, provider) = (Mock::passing(), Provider::start());
    let project = project(&mock, &provider, ROLES).env("USER", "sam");
    let server = Served::start(&project, "");
    let [vic, rae, ada] = [Role::Viewer, Role::Reviewer, Role::Admin].map(|role| person(&server, &provider, role));
    let nightly = program(&project, "nightly", Role::Reviewer);
    let post = |path: &str, (name, value): &Identity, body: Value| {
        server.send(Method::POST, path, |request| request.header(*name, value).json(&body))
    };
    let judged = post("/api/judge", &rae, json!({"id": "c", "input": "private question", "output": "private answer"}));
    let id = judged.is(200).json()["run"].as_str().unwrap().to_owned();
    let run = format!("/api/runs/{id}");

    let decision = json!({"case": "c", "verdict": "fail", "reason": "private reason", "reviewer": "ada@example.com"});
    let signed = |by| post(&format!("{run}/reviews"), by, decision.clone()).is(201).json()["reviewer"].clone();
    assert_eq!([signed(&rae), signed(&nightly)], ["rae@example.com", "ada@example.com (token nightly)"]);
    post(&format!("{run}/labels"), &rae, json!({"case": "c", "label": "fail", "rater": "ada@example.com"})).is(200);
    ask(&server, Method::GET, &format!("/runs/{id}/case?id=c"), &rae)
        .says("value=\"rae@example.com\"")
        .says("readonly");
    ask(&server, Method::GET, &format!("{run}/report?format=csv"), &vic).is(200);
    project.run(&format!("report {id} --output-file a.html")).exits(0);
    ask(&server, Method::DELETE, &run, &rae).is(403);
    ask(&server, Method::DELETE, &run, &ada).is(204);

    let listed = ask(&server, Method::GET, &format!("/api/activity?subject={id}"), &ada).is(200);
    let expected = [
        "rae@example.com sign_in ran",
        "rae@example.com sign_in overrode",
        "nightly token overrode",
        "rae@example.com sign_in labelled",
        "vic@example.com sign_in exported",
        "sam local exported",
        "ada@example.com sign_in deleted",
    ];
    assert_eq!(deeds(&listed.json()), expected);
    assert!(!listed.says("case c, as rae@example.com").text.contains("private"));
}

#[test]
fn the_command_line_is_recorded_and_an_export_carries_the_record_but_no_token() {
    let mock = Mock::passing();
    let (from, to) = (Project::judged_by(&mock).env("USER", "sam"), Project::new().env("USER", "tam"));
    from.cases("a.jsonl", 2).run("judge a.jsonl --dry-run").exits(0);
    from.write("ann.csv", "id,label\nc0,pass\n");
    for line in ["judge a.jsonl", "label latest --import ann.csv", "delete latest", "judge a.jsonl", "token create ci"]
    {
        from.run(line).exits(0);
    }
    let listed = |project: &Project| project.run("activity --format json").exits(0).json();
    let done = ["ran", "labelled", "deleted", "ran", "created_token"].map(|action| format!("sam local {action}"));
    assert_eq!(deeds(&listed(&from)), done);
    from.run("activity --limit 1").says("created token").says("older entries");

    from.run("export all.assize").exits(0);
    assert_eq!(deeds(&listed(&from)).pop().unwrap(), "sam local exported");
    for _ in 0..2 {
        to.run(&format!("import {}", from.path("all.assize").display())).exits(0);
    }
    let imported = listed(&to);
    assert_eq!(deeds(&imported)[..5], done);
    assert_eq!(deeds(&imported)[5..], ["tam local imported"; 2]);
    assert_eq!([1, 2].map(|index| imported["activity"][index]["imported"].clone()), [false, true]);
    assert_eq!(to.run("token list --format json").json()["tokens"], json!([]));
}
