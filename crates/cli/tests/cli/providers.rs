//! Providers through the binary: stopping, budgets, cheaper runs and private data.

mod batch;
mod privacy;

use std::time::Duration;

use assize_mock::{Answer, Mock};
use serde_json::{Value, json};

use crate::harness::Project;

const JUDGE: &str = "judge cases.jsonl --rubric relevance --format json";
const PROVIDERS: [&str; 3] = ["openai", "anthropic", "gemini"];

fn project(mock: &Mock, cases: usize) -> Project {
    let project = Project::judged_by(mock);
    project.cases("cases.jsonl", cases);
    project
}

/// The JSON report of judging `cases.jsonl` with these options, which must exit with `code`.
#[track_caller]
fn judge(project: &Project, options: &str, code: i32) -> Value {
    project.run(&format!("{JUDGE} {options}")).exits(code).json()
}

fn error(status: u16, code: &str) -> Answer {
    Answer::status(status, json!({"error": {"code": code, "message": code}}))
}

#[test]
fn every_provider_grades_a_file_and_reports_its_cost() {
    let mock = Mock::start(|call| Answer::grade(call, !call.prompt().contains("answer 1.")));
    let project = project(&mock, 2);
    for name in ["openai", "anthropic", "gemini", "azure:gpt-4o", "ollama:m", "openai-decisions", "gemini-decisions"] {
        let report = judge(&project, &format!("--judge {name}"), 0);
        assert_eq!([&report["cases"][0]["verdict"], &report["cases"][1]["verdict"]], ["pass", "fail"], "{name}");
        assert_eq!(report["summary"]["cost_usd"].as_f64().unwrap() > 0.0, name != "ollama:m", "{name}");
    }
}

#[test]
fn a_bad_key_or_no_credit_stops_a_thousand_cases_with_one_message() {
    for (answer, advice) in
        [(error(401, "invalid_api_key"), "OPENAI_API_KEY"), (error(429, "insufficient_quota"), "add credit")]
    {
        let mock = Mock::start(move |_| answer.clone());
        let ran = project(&mock, 1000).run("judge cases.jsonl").exits(3);
        let flat = format!("{} {}", ran.stdout, ran.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
        assert_eq!(flat.matches(advice).count(), 1, "{flat}");
        assert!(mock.count() <= 100);
    }
}

#[test]
fn a_server_that_is_not_there_stops_the_run() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let project = project(&Mock::passing(), 1000).env("OPENAI_BASE_URL", &format!("http://{closed}/v1"));
    project.run("judge cases.jsonl").exits(3).says("cannot connect");
}

#[test]
#[ignore = "needs 25 seconds of wall time"]
fn a_server_that_fails_every_call_stops_the_run_within_a_hundred_requests() {
    let mock = Mock::start(|_| error(503, "server_is_overloaded"));
    project(&mock, 1000).run("judge cases.jsonl").exits(3).says("it is not answering");
    assert!(mock.count() <= 100, "{}", mock.count());
}

#[test]
fn a_call_that_is_never_answered_is_an_error_and_its_retries_show() {
    let mock = Mock::start(|_| Answer::hang());
    let project = project(&mock, 1);
    project.write("assize.yaml", "judges: {openai: {timeout: 0.1}}");
    let ran = project.run(JUDGE).exits(3);
    assert!(ran.stderr.contains("retry 1: timed out"), "{}", ran.stderr);
    assert!(ran.json()["cases"][0]["because"].as_str().unwrap().contains("timed out"));
}

#[test]
fn a_filtered_case_takes_one_request_and_the_others_are_judged() {
    for blocked in [error(400, "content_filter"), Answer::text("").finish("content_filter")] {
        let mock = Mock::start(
            move |call| if call.prompt().contains("answer 2.") { blocked.clone() } else { Answer::pass(call) },
        );
        let summary = &judge(&project(&mock, 5), "", 3)["summary"];
        assert_eq!((&summary["passed"], &summary["errors"], mock.count()), (&json!(4), &json!(1), 5));
    }
}

#[test]
fn a_hosted_judge_is_reached_through_the_proxy_and_a_local_one_never() {
    let (mock, proxy) = (Mock::passing(), Mock::passing());
    let project = project(&mock, 1).env("HTTP_PROXY", proxy.url());
    judge(&project, "", 0);
    assert_eq!((mock.count(), proxy.count()), (1, 0));
    // The proxy answers for this name, which is reserved and never looked up.
    judge(&project.env("OPENAI_BASE_URL", "http://judge.invalid/v1"), "", 0);
    assert_eq!(proxy.calls()[0].path, "http://judge.invalid/v1/chat/completions");
}

#[test]
fn a_budget_holds_with_256_calls_in_flight_and_the_run_resumes() {
    let mock = Mock::start(|call| {
        let wait = Duration::from_millis(if (1..=256).contains(&call.number) { 1500 } else { 0 });
        Answer::pass(call).tokens(200, 4000).after(wait)
    });
    let project = project(&mock, 500);
    let first = judge(&project, "--judge openai --concurrency 256 --budget 0.8", 3);
    let (paid, billed) = (mock.count(), mock.count() as f64 * (200.0 * 0.1 + 4000.0 * 0.5) / 1e6);
    assert!((0.79..=0.8).contains(&billed) && (first["summary"]["cost_usd"].as_f64().unwrap() - billed).abs() < 1e-9);
    assert!(first["cause"].as_str().unwrap().contains("budget"));
    let summary = &judge(&project, "--judge openai --concurrency 256 --budget 0.8", 0)["summary"];
    assert_eq!((&summary["passed"], &summary["cached"], mock.count()), (&json!(500), &json!(paid), 500));
}

#[test]
fn an_unknown_price_is_shown_as_unknown_and_a_budget_refuses_to_guess_it() {
    let mock = Mock::passing();
    let project = project(&mock, 1);
    project.run(&format!("{JUDGE} --judge openai:mine --budget 1")).exits(2).says("price");
    assert_eq!(mock.count(), 0);
    assert_eq!(judge(&project, "--judge openai:mine", 0)["summary"]["cost_usd"], Value::Null);
    project.write("assize.yaml", "judges: {'openai:mine': {price: {input: 1, output: 2}}}");
    assert!(
        judge(&project, "--judge openai:mine --budget 1 --no-cache", 0)["summary"]["cost_usd"].as_f64().unwrap() > 0.0
    );
}

#[test]
fn identical_requests_are_sent_once() {
    let mock = Mock::start(|call| Answer::pass(call).after(Duration::from_millis(50)));
    let project = Project::judged_by(&mock);
    project
        .rows("cases.jsonl", (0..40).map(|n| json!({"id": n, "input": "q?", "output": format!("answer {}", n % 2)})));
    assert_eq!(judge(&project, "--dry-run", 0)["calls"], 2);
    for (options, calls) in [("", 2), ("--no-cache", 4)] {
        assert_eq!((&judge(&project, options, 0)["summary"]["passed"], mock.count()), (&json!(40), calls));
    }
}

#[test]
fn a_whole_rubric_takes_one_request_in_a_single_call_or_at_a_decisions_endpoint() {
    for options in ["--single-call", "--judge openai-decisions", "--judge gemini-decisions"] {
        let mock = Mock::passing();
        let report = project(&mock, 3)
            .run(&format!("judge cases.jsonl --rubric medical --format json {options}"))
            .exits(0)
            .json();
        let grades = report["cases"][0]["grades"].as_array().unwrap();
        assert!(grades.iter().filter(|grade| grade["status"] == "pass").count() > 2, "{report}");
        assert_eq!(mock.count(), 3);
    }
}

#[test]
fn only_undecided_cases_are_escalated_and_each_grade_says_who_decided() {
    let mock = Mock::start(|call| match (call.model(), call.prompt()) {
        ("gpt-6-luna", prompt) if prompt.contains("answer 1.") => Answer::probability(0.5),
        ("gpt-6-luna", prompt) if prompt.contains("answer 2.") => error(400, "context_length_exceeded"),
        (model, _) => Answer::grade(call, model == "gpt-6-luna"),
    });
    let report = judge(&project(&mock, 3), "--judge openai-decisions --escalate gemini", 0);
    let decided = |case: usize| json!([report["cases"][case]["verdict"], report["cases"][case]["grades"][0]["judge"]]);
    assert_eq!(decided(0), json!(["pass", "openai-decisions:gpt-6-luna"]));
    assert_eq!([decided(1), decided(2)], [(); 2].map(|()| json!(["fail", "gemini:gemini-3.5-flash-lite"])));
    assert_eq!(mock.count(), 5);
}

#[test]
fn judges_are_listed_without_a_call_and_tried_with_one_each() {
    let mock =
        Mock::start(|call| if call.model() == "claude-haiku-5-5" { error(401, "no") } else { Answer::pass(call) });
    let project = Project::judged_by(&mock).env("DEEPSEEK_API_KEY", "");
    project.write("assize.yaml", "allowed_judges: [embedded, openai, anthropic, gemini-decisions]");
    project.run("judges").exits(0).says("gpt-6-luna").says("allowed_judges");
    assert_eq!(mock.count(), 0);
    let report = project.run("judges --try --format json").exits(3).json();
    let tried = report["judges"].as_array().unwrap().iter().filter(|judge| !judge["works"].is_null());
    let tried: Value = tried.map(|judge| json!([judge["name"], judge["works"]])).collect();
    assert_eq!(tried, json!([["openai", true], ["anthropic", false], ["gemini-decisions", true]]));
    assert_eq!(mock.count(), 3);
    project.run("judges opnai").exits(2).says("did you mean `openai`");
    Project::new().run("judges anthropic").exits(0).says("set ANTHROPIC_API_KEY");
}
