//! Runs that are stopped or deleted midway: no reply is lost, and no call goes uncounted.

use std::time::Duration;

use assize_mock::{Answer, Mock};
use reqwest::Method;
use serde_json::json;

use crate::{
    harness::{Project, Ran, signal, wait_until},
    judge::{ONE_CRITERION, case_number},
    serve::Served,
};

const JUDGE: &str = "judge a.jsonl --rubric r.yaml --concurrency 8";

fn project(mock: &Mock, cases: usize) -> Project {
    let project = Project::judged_by(mock);
    project.cases("a.jsonl", cases).write("r.yaml", ONE_CRITERION);
    project
}

fn slow() -> Mock {
    Mock::start(|call| Answer::pass(call).after(Duration::from_millis(400)))
}

/// Answers the first four cases, and no other.
fn hanging() -> Mock {
    Mock::start(|call| if case_number(call) < 4 { Answer::pass(call) } else { Answer::hang() })
}

#[test]
fn ctrl_c_and_sigterm_keep_the_replies_of_the_calls_in_flight() {
    for name in ["INT", "TERM"] {
        let mock = slow();
        let project = project(&mock, 64);
        let judging = project.start(JUDGE);
        wait_until(|| mock.count() >= 16);
        signal(&judging, name);
        Ran::end_of(judging).exits(3);
        assert!(mock.count() < 64);
        assert_eq!(project.summary()["calls"], mock.count());
        project.run("resume latest").exits(0).says("64 of 64 judged");
        assert_eq!(mock.count(), 64);
    }
}

#[test]
fn a_cancel_from_the_api_keeps_them_too() {
    let mock = slow();
    let project = project(&mock, 64);
    let server = Served::start(&project, "");
    let run = server.begin(&project, "a.jsonl", &[("rubric", ONE_CRITERION), ("concurrency", "8")]);
    wait_until(|| mock.count() >= 16);
    assert_eq!(server.post(&format!("{run}/cancel"), json!({})).is(200).json()["status"], "cancelled");
    assert_eq!(project.summary()["calls"], mock.count());
    server.post(&format!("{run}/resume"), json!({})).is(202);
    assert_eq!((&server.done(&run)["summary"]["passed"], mock.count()), (&json!(64), 64));
}

#[test]
fn a_call_that_was_sent_and_abandoned_is_in_the_cost() {
    for signals in [&["INT"][..], &["INT", "INT"], &["KILL"]] {
        let mock = hanging();
        let project = project(&mock, 20);
        let judging = project.start(JUDGE);
        wait_until(|| mock.count() == 12 && project.summary()["passed"] == 4);
        for name in signals {
            signal(&judging, name);
            std::thread::sleep(Duration::from_millis(200));
        }
        Ran::end_of(judging);
        let report = project.run("report latest --format json").json();
        let stopped = &report["summary"];
        assert_eq!((&report["abandoned"], &stopped["calls"]), (&json!(8), &json!(12)), "{signals:?}");

        project.cases("a.jsonl", 4).run(&format!("{JUDGE} --no-cache")).exits(0);
        let of_four = project.summary()["cost_usd"].as_f64().unwrap();
        assert!(stopped["cost_usd"].as_f64().unwrap() > 2.0 * of_four, "{stopped}");
    }
}

#[test]
fn deleting_a_live_run_cancels_it_first() {
    let mock = slow();
    let project = project(&mock, 400);
    let judging = project.start(JUDGE);
    wait_until(|| mock.count() >= 8);
    project.run("delete latest").exits(0);
    let calls = mock.count();
    assert_ne!(Ran::end_of(judging).code, Some(0));
    assert!(mock.count() == calls && calls < 400);
    assert_eq!(project.run("runs --format json").json()["runs"], json!([]));
}

#[test]
fn deleting_a_run_takes_no_reply_from_a_live_run_that_uses_it() {
    let mock = Mock::start(|call| match case_number(call) {
        0..40 => Answer::pass(call),
        _ => Answer::pass(call).after(Duration::from_secs(2)),
    });
    let project = project(&mock, 40);
    let first = project.run(&format!("{JUDGE} --format json")).exits(0).json()["run"].take();
    let server = Served::start(&project, "");
    let second = project.cases("a.jsonl", 44).start(JUDGE);
    wait_until(|| mock.count() == 44);
    server.send(Method::DELETE, &format!("/api/runs/{}", first.as_str().unwrap()), |request| request).is(204);
    Ran::end_of(second).exits(0);
    project.run(JUDGE).exits(0);
    assert_eq!(mock.count(), 44);
}

#[test]
fn a_stored_run_keeps_its_gates() {
    let mock = Mock::start(|call| Answer::grade(call, case_number(call) < 5));
    let project = project(&mock, 10);
    project.run(&format!("{JUDGE} --min-pass-rate 0.8")).exits(1);
    project.run("show latest").exits(0).says("Gate lost");
    project.run("resume latest").exits(1);
    project.run("resume latest --min-pass-rate 0.5").exits(0);
}

#[test]
fn an_output_file_that_cannot_be_written_is_refused_before_any_call() {
    let mock = Mock::passing();
    let project = project(&mock, 2);
    project.write("file", "").write("folder.json/kept", "").write("b.jsonl", project.read("a.jsonl"));
    project.write("tests/evals/a.yaml", "{name: a, input: q, output: a, graders: [{type: llm}]}");
    for command in [JUDGE, "run", "compare a.jsonl b.jsonl", "audit a.jsonl --rubric r.yaml"] {
        for path in ["file/report.json", "folder.json"] {
            project.run(&format!("{command} --output-file {path}")).exits(2).says(path);
        }
    }
    assert_eq!(mock.count(), 0);
}

#[test]
fn a_run_that_its_budget_stopped_resumes_under_another() {
    let mock = Mock::passing();
    let project = project(&mock, 10);
    project.run(&format!("{JUDGE} --budget 0.0001")).exits(3).says("--budget USD");
    project.run("resume latest").exits(3);
    project.run("resume latest --budget=-1").exits(2);
    project.run("resume latest --budget 1").exits(0).says("10 of 10 judged");

    project.run(&format!("{JUDGE} --judge openai:unpriced")).exits(0);
    project.run("resume latest --budget 1").exits(2).says("price");
}
