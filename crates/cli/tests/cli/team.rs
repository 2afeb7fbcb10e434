//! Workers on a real PostgreSQL.

use std::{
    collections::HashSet,
    process::{Child, Stdio},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use assize_mock::{Answer, Mock};
use serde_json::Value;

use crate::{
    harness::{Project, Ran, signal, wait_until},
    judge::{ONE_CRITERION, case_number},
    postgres::{Server, new_database, sql},
};

const JUDGE: &str = "judge a.jsonl --rubric r.yaml --format json";

/// A process that is killed when the test ends.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

fn team(mock: &Mock, store: &str, cases: usize, workers: usize) -> (Project, Vec<Running>) {
    let project = Project::judged_by(mock).env("ASSIZE_STORE", store);
    project.cases("a.jsonl", cases).write("r.yaml", ONE_CRITERION);
    let log = || std::fs::File::options().create(true).append(true).open(project.path("workers.log")).unwrap();
    let workers = (0..workers).map(|_| Running(project.command("worker").stderr(log()).spawn().unwrap())).collect();
    (project, workers)
}

/// Starts a command whose report goes to `report.json`, since a pipe would fill.
fn submit(project: &Project, options: &str) -> Running {
    let mut command = project.command(&format!("{JUDGE} --distribute {options} --output-file report.json"));
    Running(command.stdout(Stdio::null()).stderr(Stdio::inherit()).spawn().unwrap())
}

fn report(project: &Project, mut submitted: Running) -> Value {
    submitted.0.wait().unwrap();
    serde_json::from_str(&project.read("report.json")).unwrap()
}

fn slow_judge(milliseconds: u64) -> Mock {
    Mock::start(move |call| {
        Answer::text(format!("SCORE: {}", case_number(call) % 11)).after(Duration::from_millis(milliseconds))
    })
}

#[test]
fn distributing_needs_a_shared_store() {
    let project = Project::judged_by(&Mock::passing()).env("ASSIZE_STORE", "here");
    project.cases("a.jsonl", 1).run("judge a.jsonl --distribute").exits(2).says("postgres://");
    project.run("worker").exits(2).says("postgres://");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_killed_worker_and_a_restarted_database_lose_no_case() {
    const CASES: usize = 20_000;
    const IN_FLIGHT: usize = 64;
    let (server, mock) = (Server::start(), slow_judge(20));
    let (project, mut workers) = team(&mock, &server.url(), CASES, 3);
    let submitted = submit(&project, &format!("--concurrency {IN_FLIGHT}"));

    wait_until(|| mock.count() > 2_000);
    drop(workers.pop());
    let killed = Instant::now();
    let held_by_the_silent = "SELECT count(*) FROM apalis.jobs JOIN apalis.workers ON lock_by = workers.id \
                              WHERE status IN ('Queued', 'Running') AND last_seen < now() - interval '4 seconds'";
    wait_until(|| sql(&server.url(), held_by_the_silent) != "0");
    assert!(mock.count() < CASES, "the restart must come in the middle of the run");
    server.control("restart");
    wait_until(|| sql(&server.url(), held_by_the_silent) == "0");
    assert!(killed.elapsed() < Duration::from_secs(30), "taken over after {:?}", killed.elapsed());

    let mut distributed = report(&project, submitted);
    let ids: HashSet<_> = distributed["cases"].as_array().unwrap().iter().map(|case| case["id"].to_string()).collect();
    assert_eq!((ids.len(), distributed["cases"].as_array().unwrap().len()), (CASES, CASES));
    // Each of three workers can lose its calls in flight, and the replies of a commit that was cut off.
    let paid_twice = mock.count() - CASES;
    assert!(paid_twice <= 3 * 4 * IN_FLIGHT, "{paid_twice} calls were paid twice");
    let log = project.read("workers.log");
    assert!(log.lines().all(|line| serde_json::from_str::<Value>(line).is_ok()) && !log.contains("answer "), "{log}");

    let mut alone = project.run(&format!("{JUDGE} --store here")).exits(0).json();
    for spent in ["calls", "cached", "tokens", "cost_usd"] {
        distributed["summary"][spent].take();
        alone["summary"][spent].take();
    }
    assert_eq!(distributed["summary"], alone["summary"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn three_workers_keep_one_rate_limit() {
    let times = Arc::new(Mutex::new(Vec::new()));
    let noted = times.clone();
    let mock = Mock::start(move |call| {
        noted.lock().unwrap().push(Instant::now());
        Answer::pass(call)
    });
    let store = new_database();
    let (project, _workers) = team(&mock, &store, 400, 3);
    wait_until(|| project.read("workers.log").matches("taking jobs").count() == 3);
    // The workers started before this config was written, so the limit must travel with the run.
    project.write("assize.yaml", "judges: {openai: {requests_per_minute: 3000}}");
    assert_eq!(report(&project, submit(&project, "--concurrency 8"))["summary"]["passed"], 400);
    assert!(sql(&store, "SELECT count(*) FROM sittings").parse::<u8>().unwrap() >= 3);
    let times = times.lock().unwrap();
    let busiest = (0..times.len())
        .map(|first| times[first..].partition_point(|time| *time - times[first] < Duration::from_secs(4)));
    assert!(busiest.max().unwrap() <= 4 * 50 + 24);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn three_workers_keep_one_budget_and_the_run_resumes() {
    let mock = Mock::start(|call| Answer::pass(call).tokens(300, 2000).after(Duration::from_millis(100)));
    let (project, _workers) = team(&mock, &new_database(), 600, 3);
    let stopped =
        project.run(&format!("{JUDGE} --distribute --concurrency 32 --budget 0.5")).exits(3).says("budget").json();
    // gpt-4o-mini costs $0.15 and $0.60 a million tokens.
    let paid = mock.count() as f64 * (300.0 * 0.15 + 2000.0 * 0.60) / 1e6;
    assert!((0.45..=0.5).contains(&paid), "{paid}");
    assert!((stopped["summary"]["cost_usd"].as_f64().unwrap() - paid).abs() < 1e-9);
    project.run("resume latest").exits(0).says("600 of 600 judged");
    assert_eq!(mock.count(), 600);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_small_run_passes_a_huge_one_which_ctrl_c_then_takes_back() {
    let mock = slow_judge(100);
    let (project, _workers) = team(&mock, &new_database(), 10_000, 1);
    let huge = submit(&project, "--concurrency 16");
    wait_until(|| mock.count() > 50);
    project.write("pairs.csv", "input,output_a,output_b\nq,\"\nanswer 1.\",\"\nanswer 1.\"\n");
    project.run("compare pairs.csv --distribute").exits(0);
    project
        .cases("small.jsonl", 5)
        .run("judge small.jsonl --rubric r.yaml --distribute --no-cache")
        .exits(0)
        .says("5 judged");
    signal(&huge.0, "INT");
    assert_eq!(report(&project, huge)["status"], "cancelled");
    let asked = mock.count();
    std::thread::sleep(Duration::from_secs(1));
    assert!(asked < 5_000 && mock.count() <= asked + 32);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_worker_uses_its_own_key_and_without_one_stops_the_run() {
    let mock = Mock::passing();
    let store = new_database();
    let (project, workers) = team(&mock, &store, 5, 1);
    let submitter = Project::judged_by(&mock).env("ASSIZE_STORE", &store).env("OPENAI_API_KEY", "sk-of-the-submitter");
    submitter.cases("a.jsonl", 5).run("judge a.jsonl --distribute").exits(0);
    assert!(mock.calls().iter().all(|call| !call.header("authorization").unwrap().contains("submitter")));
    drop(workers);
    let _elsewhere =
        Running(project.command("worker").env("OPENAI_BASE_URL", format!("{}/other", mock.url())).spawn().unwrap());
    submitter.run("judge a.jsonl --distribute --no-cache").exits(3).says("have changed since this run began");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn sigterm_drains_a_worker_within_ten_seconds_and_another_finishes_its_jobs() {
    let mock = slow_judge(500);
    let (project, mut workers) = team(&mock, &new_database(), 100, 1);
    let submitted = submit(&project, "--concurrency 4");
    wait_until(|| mock.count() > 0);
    let (worker, signalled) = (&mut workers[0].0, Instant::now());
    signal(worker, "TERM");
    assert!(worker.wait().unwrap().success() && signalled.elapsed() < Duration::from_secs(10));
    workers.push(Running(project.command("worker").spawn().unwrap()));
    assert_eq!(report(&project, submitted)["summary"]["unjudged"], 0);
    assert!(mock.count() <= 104);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_worker_deletes_runs_past_their_retention() {
    let (mock, store) = (Mock::passing(), new_database());
    let (project, _) = team(&mock, &store, 2, 0);
    for _ in 0..2 {
        project.run(&format!("{JUDGE} --no-cache")).exits(0);
    }
    sql(&store, "UPDATE runs SET touched = touched - (29 + number) * 86400000000 + 3600000000");
    let _worker = Running(project.write("assize.yaml", "retention_days: 30").command("worker").spawn().unwrap());
    wait_until(|| sql(&store, "SELECT string_agg(number::text, ',') FROM runs") == "1");
    assert_eq!(sql(&store, "SELECT count(*) FROM replies"), "2");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_unreachable_database_gives_one_message_without_its_password() {
    let project = Project::new()
        .env("ASSIZE_STORE", &format!("{}_missing", new_database().replace("assize@", "assize:hunter2@")));
    let Ran { stderr, .. } = project.run("runs").exits(3).says("the store failed");
    assert!(!stderr.contains("hunter2"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_worker_follows_its_own_config_as_it_is_when_it_takes_a_job() {
    let (mock, store) = (slow_judge(0), new_database());
    let (theirs, _workers) = team(&mock, &store, 0, 1);
    wait_until(|| theirs.read("workers.log").contains("taking jobs"));
    theirs.write("assize.yaml", "redact: [question]\nwithhold: [passages]");
    let (project, _) = team(&mock, &store, 0, 0);
    project
        .rows("a.jsonl", [serde_json::json!({"input": "question", "output": "answer 1.", "passages": "Quillfeather"})]);
    assert_eq!(report(&project, submit(&project, ""))["summary"]["failed"], 1);
    let sent = mock.calls()[0].prompt();
    assert!(sent.contains("[PRIVATE_1]") && !sent.contains("Quillfeather"), "{sent}");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn while_the_database_is_down_workers_stop_calling_and_keep_their_replies() {
    let (server, mock) = (Server::start(), slow_judge(200));
    let (project, _workers) = team(&mock, &server.url(), 400, 2);
    let submitted = submit(&project, "--concurrency 8");
    wait_until(|| mock.count() > 50);
    server.control("stop");
    std::thread::sleep(Duration::from_secs(5));
    let sent = mock.count();
    std::thread::sleep(Duration::from_secs(27));
    let sent_later = mock.count();
    server.control("start");
    assert!(sent_later == sent && sent < 400, "{sent}, then {sent_later}");
    let summary = report(&project, submitted)["summary"].take();
    assert_eq!((&summary["unjudged"], &summary["calls"]), (&0.into(), &mock.count().into()), "{summary}");
    assert_eq!(mock.count(), 400);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_run_whose_sender_dies_while_queueing_it_does_not_stay_running() {
    let (mock, store) = (Mock::passing(), new_database());
    let (project, workers) = team(&mock, &store, 5, 1);
    project.run(&format!("{JUDGE} --distribute")).exits(0);
    drop(workers);
    let stall = "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS \
                 'BEGIN PERFORM pg_sleep(3); RAISE EXCEPTION ''cut off''; END'; \
                 CREATE TRIGGER stall BEFORE INSERT ON apalis.jobs EXECUTE FUNCTION stall()";
    sql(&store, stall);
    let submitted = submit(&project, "--no-cache");
    let stalled = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()";
    wait_until(|| sql(&store, stalled) == "1");
    drop(submitted);
    sql(&store, "DROP TRIGGER stall ON apalis.jobs");

    let newest = || project.run("runs --format json").json()["runs"][0].take();
    wait_until(|| newest()["status"] == "interrupted");
    let _worker = Running(project.start("worker"));
    project.run("resume latest").exits(0).says("5 of 5 judged");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn workers_run_a_suite_against_the_agent_of_their_own_config() {
    let mock = Mock::passing();
    let (project, _) = team(&mock, &new_database(), 0, 0);
    let cases: Vec<_> = (0..30).map(|n| format!("{{name: c{n}, input: q{n}}}")).collect();
    project.write("tests/evals/a.yaml", format!("{{graders: [{{type: llm}}], cases: [{}]}}", cases.join(", ")));
    project.write("assize.yaml", "agent: {module: bot, function: run}");
    project.write(
        "bot.py",
        "import os\ndef run(text):\n    return text + ' answered by ' + os.environ.get('ROLE', 'sender')",
    );
    let _worker = Running(project.command("worker").env("ROLE", "worker").stderr(Stdio::null()).spawn().unwrap());
    project.run("run --distribute").exits(0).says("Passed 30 of 30");
    assert_eq!(mock.calls().iter().filter(|call| call.prompt().contains("answered by worker")).count(), 30);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn retention_counts_a_label_or_a_review_as_work() {
    let (mock, store) = (Mock::passing(), new_database());
    let (project, _) = team(&mock, &store, 2, 0);
    let runs = [(); 3].map(|()| project.run(JUDGE).exits(0).json()["run"].as_str().unwrap().to_owned());
    sql(&store, "UPDATE runs SET touched = touched - 40 * 86400000000");
    project.write("ann.csv", "id,label\nc0,pass\n").run(&format!("label {} --import ann.csv", runs[0])).exits(0);
    let review = serde_json::json!({"case": "c0", "verdict": "fail", "reason": "It is wrong.", "reviewer": "Ann"});
    crate::serve::Served::start(&project, "").post(&format!("/api/runs/{}/reviews", runs[1]), review).is(201);

    let _worker = Running(project.write("assize.yaml", "retention_days: 30").start("worker"));
    wait_until(|| sql(&store, "SELECT count(*) FROM runs") != "3");
    assert_eq!(sql(&store, "SELECT string_agg(number::text, ',' ORDER BY number) FROM runs"), "1,2");
}
