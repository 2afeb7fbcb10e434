//! Servers and workers as a platform runs them: copies on one PostgreSQL, probes, logs, metrics and SIGTERM.

use std::{
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use assize_mock::{Answer, Mock};
use reqwest::Method;
use serde_json::{Value, json};

use crate::{
    harness::{Project, wait_until},
    postgres::{Server, new_database, sql},
    serve::Served,
};

/// A judge that answers its first 40 calls at once, and then none until the switch is thrown.
fn stalling_judge() -> (Mock, Arc<AtomicBool>) {
    let (freed, calls) = (Arc::new(AtomicBool::new(false)), std::sync::atomic::AtomicU32::new(0));
    let switch = freed.clone();
    let mock = Mock::start(move |call| {
        let stalls = calls.fetch_add(1, Ordering::Relaxed) >= 40 && !freed.load(Ordering::Relaxed);
        Answer::pass(call).after(Duration::from_secs(if stalls { 300 } else { 0 }))
    });
    (mock, switch)
}

/// Starts `line` on a free port, with its log in `log`.
fn logged(project: &Project, line: &str, log: &str) -> Served {
    let mut command = project.command(line);
    let process = command.env("PORT", "0").stderr(std::fs::File::create(project.path(log)).unwrap()).spawn().unwrap();
    let address = || {
        let entries = project.read(log);
        entries.lines().find_map(|line| Some(serde_json::from_str::<Value>(line).ok()?["address"].as_str()?.to_owned()))
    };
    wait_until(|| address().is_some());
    Served::at(process, format!("http://{}", address().unwrap()))
}

/// Sends SIGTERM, and asserts that the process ends by itself, in good order.
fn terminate(served: &mut Served) {
    let sent = Instant::now();
    assert!(Command::new("sh").args(["-c", &format!("kill {}", served.process.id())]).status().unwrap().success());
    assert!(served.process.wait().unwrap().success(), "after {:?}", sent.elapsed());
}

#[test]
fn the_log_is_json_with_no_case_text_and_the_metrics_count_what_happened() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    let mut server = logged(project.cases("a.jsonl", 3), "serve --log-requests", "log");
    server.get("/ready").is(200);
    let run = server.begin(&project, "a.jsonl", &[]);
    server.done(&run);
    server.get(&format!("{run}/cases?search=answer")).is(200);
    server.get(&format!("{run}/cases/question")).is(404);
    server
        .get("/metrics")
        .says("assize_cases_judged_total{verdict=\"pass\"} 3\n")
        .says("assize_runs{status=\"done\"} 1\n")
        .says("assize_http_requests_total{method=\"GET\",route=\"/api/runs/{run}/cases/{case}\",status=\"404\"} 1\n");
    terminate(&mut server);
    let log = project.read("log");
    let entries: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(entries.iter().any(|entry| entry["route"] == "/api/runs" && entry["status"] == 202), "{log}");
    assert!(!log.replace("answered", "").contains("answer") && !log.contains("question"), "{log}");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn any_copy_shows_cancels_and_resumes_a_run_and_finishes_it_when_the_other_is_stopped() {
    let (mock, switch) = stalling_judge();
    let project = Project::judged_by(&mock).env("ASSIZE_STORE", &new_database());
    let mut one = Served::start(project.cases("a.jsonl", 200), "--concurrency 8");
    let run = one.begin(&project, "a.jsonl", &[("rubric", "relevance")]);
    wait_until(|| mock.count() > 40);
    assert_eq!(sql(&project.store(), "SELECT status FROM runs"), "queued");

    let other = Served::start(&project, "");
    wait_until(|| other.get(&run).json()["summary"]["passed"] == 40);
    assert_eq!(other.get(&run).json()["status"], "running");
    other.post(&format!("{run}/resume"), json!({})).is(400).says("already being judged");
    assert_eq!(other.post(&format!("{run}/cancel"), json!({})).is(200).json()["status"], "cancelled");
    assert_eq!(one.get(&run).json()["status"], "cancelled");
    terminate(&mut { other });

    let before = mock.count();
    one.post(&format!("{run}/resume"), json!({})).is(202);
    wait_until(|| mock.count() > before);
    terminate(&mut one);
    switch.store(true, Ordering::Relaxed);
    let next = Served::start(&project, "");
    assert_eq!(next.done(&run)["summary"]["passed"], 200);
    let record = next.get("/api/activity").json();
    assert_eq!([2, 1, 0].map(|index| record["activity"][index]["action"].clone()), ["ran", "cancelled", "resumed"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn deleting_a_run_that_is_with_the_workers_leaves_nothing_of_it() {
    let (mock, _) = stalling_judge();
    let project = Project::judged_by(&mock).env("ASSIZE_STORE", &new_database());
    let server = Served::start(project.cases("a.jsonl", 100), "");
    let run = server.begin(&project, "a.jsonl", &[]);
    wait_until(|| mock.count() > 40);
    server.send(Method::DELETE, &run, |request| request).is(204);
    terminate(&mut { server });
    for table in ["runs", "replies", "blocks", "chunks", "unfinished"] {
        assert_eq!(sql(&project.store(), &format!("SELECT count(*) FROM {table}")), "0", "{table}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_server_and_a_worker_are_healthy_but_not_ready_while_the_database_is_down() {
    let (database, mock) = (Server::start(), Mock::passing());
    let project = Project::judged_by(&mock).env("ASSIZE_STORE", &database.url());
    let worker = logged(project.cases("a.jsonl", 3), "worker", "worker.log");
    project.run("judge a.jsonl --distribute").exits(0);
    worker.get("/metrics").says("assize_cases_judged_total{verdict=\"pass\"} 3\n");
    worker.get("/api/runs").is(404);
    let mut both = [worker, Served::start(&project, "")];
    database.control("stop");
    let down = both.each_ref().map(|copy| (copy.get("/api/health").status, copy.get("/ready").status));
    database.control("start");
    assert_eq!(down, [(200, 503); 2]);
    for copy in &mut both {
        wait_until(|| copy.get("/ready").status == 200);
        terminate(copy);
    }
}
