//! `--batch`.

use assize_mock::Call;

use super::*;
use crate::harness::wait_until;

fn creates(call: &Call) -> bool {
    call.method == "POST" && !call.path.ends_with("/files")
}

#[test]
fn a_batch_gives_each_case_its_own_verdict_at_half_the_price_and_is_then_erased() {
    for provider in PROVIDERS {
        let mock = Mock::start(|call| Answer::grade(call, !call.prompt().contains("answer 1.")));
        let project = project(&mock, 4);
        let batched = judge(&project, &format!("--judge {provider} --batch"), 0);
        assert!(mock.calls().iter().all(|call| call.batched) && mock.batches() == 1);
        assert!(mock.batch_requests().iter().any(|request| request.method == "DELETE"));
        let verdicts: Vec<_> = batched["cases"].as_array().unwrap().iter().map(|case| &case["verdict"]).collect();
        assert_eq!(verdicts, ["pass", "fail", "pass", "pass"]);
        assert_eq!([&batched["summary"]["calls"], &batched["summary"]["cached"]], [4, 0]);
        let plain = judge(&project, &format!("--judge {provider} --no-cache"), 0);
        let cost = |report: &Value| report["summary"]["cost_usd"].as_f64().unwrap();
        assert!((cost(&batched) / cost(&plain) - 0.5).abs() < 1e-9);
    }
}

#[test]
fn a_killed_command_collects_its_batch_and_submits_only_what_is_new() {
    for provider in PROVIDERS {
        let mock = Mock::passing();
        mock.hold_batches(true);
        let (project, options) = (project(&mock, 3), format!("--judge {provider} --batch"));
        let mut first = project.command(&format!("{JUDGE} {options}")).spawn().unwrap();
        wait_until(|| mock.batches() == 1);
        first.kill().and_then(|()| first.wait()).unwrap();
        mock.hold_batches(false);
        project.cases("cases.jsonl", 5);
        assert_eq!(judge(&project, &options, 0)["summary"]["passed"], 5);
        assert_eq!((mock.batches(), mock.count()), (2, 5), "{provider}");
    }
}

#[test]
fn a_batch_whose_id_never_arrived_is_found_and_not_submitted_again() {
    for provider in PROVIDERS {
        let mock = Mock::passing();
        mock.intercept_batches(|call| creates(call).then(|| error(502, "bad_gateway")));
        assert_eq!(judge(&project(&mock, 3), &format!("--judge {provider} --batch"), 0)["summary"]["passed"], 3);
        assert_eq!(mock.batches(), 1);
    }
}

#[test]
fn second_tries_and_escalations_are_batched_too() {
    let mock = Mock::start(|call| match (call.model(), call.prompt()) {
        ("gpt-6-luna", _) if call.raw.contains("reasoning_effort") => error(400, "Unknown parameter reasoning_effort"),
        ("gpt-6-luna", prompt) if prompt.contains("answer 0.") => Answer::text("no verdict"),
        ("gpt-6-luna", prompt) if prompt.contains("answer 1.") => error(400, "context_length_exceeded"),
        ("gpt-6-luna", prompt) if prompt.contains("answer 2.") => error(500, "server_error"),
        _ => Answer::pass(call),
    });
    assert_eq!(judge(&project(&mock, 4), "--judge openai --escalate anthropic --batch", 0)["summary"]["passed"], 4);
    assert!(mock.calls().iter().all(|call| call.batched));
    assert_eq!(mock.calls().iter().filter(|call| call.model() == "claude-haiku-5-5").count(), 3);
}

#[test]
fn a_judge_with_no_batch_api_is_refused_alone_and_called_plainly_beside_one() {
    let mock = Mock::start(|call| if call.batched { Answer::pass(call) } else { Answer::text("no verdict") });
    let project = project(&mock, 2);
    project.run(&format!("{JUDGE} --judge ollama:m --batch")).exits(2).says("no batch API");
    let summary = &judge(&project, "--judge ollama:m --escalate openai --batch", 0)["summary"];
    assert_eq!([&summary["passed"], &summary["calls"], &summary["cached"]], [2, 6, 0]);
}

#[test]
fn a_batch_that_fails_stops_the_run_and_nothing_is_sent_at_the_full_price() {
    let mock = Mock::passing();
    let failed = json!({"status": "failed", "errors": {"data": [{"message": "Wrong region."}]}});
    mock.intercept_batches(move |call| (call.method == "GET").then(|| Answer::status(200, &failed)));
    let project = project(&mock, 2);
    assert!(judge(&project, "--batch", 3)["cause"].as_str().unwrap().contains("Wrong region."));
    mock.intercept_batches(|_| None);
    assert_eq!(judge(&project, "--batch", 0)["summary"]["passed"], 2);
    assert!(mock.calls().iter().all(|call| call.batched));
}

#[test]
fn a_budget_holds_over_batches_and_what_it_paid_for_is_judged() {
    let mock = Mock::start(|call| Answer::pass(call).tokens(200, 4000));
    let project = project(&mock, 20);
    let summary = &judge(&project, "--judge openai --batch --budget 0.01", 3)["summary"];
    assert!((0.008..=0.01).contains(&summary["cost_usd"].as_f64().unwrap()), "{summary}");
    assert_eq!(summary["passed"], mock.count());
    judge(&project, "--judge openai --batch --budget 1", 0);
    assert_eq!(mock.count(), 20);
}

#[test]
fn a_batch_that_expired_or_found_the_queue_full_is_submitted_again() {
    let full = json!({"status": "failed", "errors": {"data": [{"code": "token_limit_exceeded"}]}});
    for ended in [json!({"status": "expired"}), full] {
        let mock = Mock::passing();
        mock.intercept_batches(move |call| call.path.ends_with("/batch_0").then(|| Answer::status(200, &ended)));
        assert_eq!(judge(&project(&mock, 2), "--batch", 0)["summary"]["passed"], 2);
        assert!(mock.calls().iter().all(|call| call.batched) && mock.batches() == 2);
    }
}
