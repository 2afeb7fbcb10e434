//! A suite that was stopped carries on, and its agent is not asked again what it has answered.

use std::{
    collections::HashSet,
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use assize_mock::{Answer, Mock};
use serde_json::json;

use super::PYTHON;
use crate::harness::{Project, Ran, signal, wait_until};

const CASES: usize = 40;
const BOT: &str = "
import time
def run(text):
    time.sleep(0.05)
    with open('asked.log', 'a') as log:
        log.write(text + '\\n')
    return 'On ' + text
";

/// A judge that answers as `broken` does until the flag is set.
fn judge(broken: fn() -> Answer) -> (Mock, Arc<AtomicBool>) {
    let is_mended = Arc::new(AtomicBool::new(false));
    let seen = is_mended.clone();
    (Mock::start(move |call| if seen.load(Ordering::SeqCst) { Answer::pass(call) } else { broken() }), is_mended)
}

fn suite(mock: &Mock) -> Project {
    let cases: Vec<_> = (0..CASES).map(|n| json!({"name": format!("c{n}"), "input": format!("q{n}")})).collect();
    let project = Project::judged_by(mock);
    project.write("assize.yaml", PYTHON).write("bot.py", BOT).write("asked.log", "");
    project.write("tests/evals/a.yaml", json!({"graders": [{"type": "llm"}], "cases": cases}).to_string());
    project
}

fn asked(project: &Project) -> Vec<String> {
    project.read("asked.log").lines().map(str::to_owned).collect()
}

#[track_caller]
fn resumes_asking_each_case_once(project: &Project) {
    project.run("resume latest").exits(0).says("Passed 40 of 40");
    let asked = asked(project);
    assert_eq!((asked.len(), asked.iter().collect::<HashSet<_>>().len()), (CASES, CASES));
}

#[test]
fn after_ctrl_c() {
    let mock = Mock::passing();
    let project = suite(&mock);
    let running = project.start("run --workers 2");
    wait_until(|| asked(&project).len() >= 6);
    signal(&running, "INT");
    Ran::end_of(running).exits(3);
    assert!(asked(&project).len() < CASES);
    resumes_asking_each_case_once(&project);
    assert_eq!(mock.count(), CASES);
}

#[test]
fn after_a_kill_while_the_judge_hangs() {
    let (mock, is_mended) = judge(Answer::hang);
    let project = suite(&mock);
    let running = project.start("run --concurrency 64");
    wait_until(|| mock.count() == CASES && project.summary()["calls"] == CASES);
    signal(&running, "KILL");
    Ran::end_of(running);
    is_mended.store(true, Ordering::SeqCst);
    resumes_asking_each_case_once(&project);
}

#[test]
fn after_the_judge_has_refused_the_key() {
    let (mock, is_mended) = judge(|| Answer::status(401, "no"));
    let project = suite(&mock);
    project.run("run --workers 4").exits(3).says("access was refused").says("assize resume");
    assert!(!asked(&project).is_empty());
    is_mended.store(true, Ordering::SeqCst);
    resumes_asking_each_case_once(&project);

    project.run("run").exits(0);
    assert_eq!(asked(&project).len(), 2 * CASES, "a new run asks the agent afresh");
}

#[test]
fn but_not_with_another_agent() {
    let (mock, _) = judge(|| Answer::status(401, "no"));
    let project = suite(&mock);
    project.run("run").exits(3);
    project.write("other.py", BOT).write("assize.yaml", "agent: {module: other, function: run}");
    project.run("resume latest").exits(2).says("not the one that this run began with");
}

#[test]
fn nor_at_another_commit() {
    let (mock, _) = judge(|| Answer::status(401, "no"));
    let project = suite(&mock);
    let commit = || {
        let script =
            "git init -q && git -c user.name=Ann -c user.email=ann@example.com commit -q --allow-empty -m change";
        assert!(Command::new("sh").args(["-c", script]).current_dir(project.path("")).status().unwrap().success());
    };
    commit();
    project.run("run").exits(3);
    commit();
    project.run("resume latest").exits(2).says("tests the agent of commit");
}

#[test]
fn nor_against_a_baseline_that_was_replaced() {
    let project = Project::new();
    let case = |output| format!("{{name: a, input: q, output: {output}, expected: {{output_not_contains: [secret]}}}}");
    project.write("tests/evals/a.yaml", case("fine")).run("run --output-file base.json").exits(0);
    project.write("tests/evals/a.yaml", case("secret")).run("run --baseline base.json").exits(1);
    project.run("resume latest").exits(1);
    project.run("report latest --output-file base.json").exits(0);
    project.run("resume latest").exits(2).says("`base.json` no longer gives that");
    project.run("show latest").says("Gate lost");
}
