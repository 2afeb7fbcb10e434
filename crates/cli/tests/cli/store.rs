//! The store: what is cached, what survives a kill, and the commands on stored runs.

use std::{
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use assize_mock::{Answer, Mock};
use serde_json::{Value, json};

use crate::{
    harness::{Project, Ran, wait_until},
    judge::{ONE_CRITERION, case_number},
};

const JUDGE: &str = "judge a.jsonl --rubric r.yaml";

fn project(mock: &Mock, cases: usize) -> Project {
    let project = Project::judged_by(mock);
    project.cases("a.jsonl", cases).write("r.yaml", ONE_CRITERION);
    project
}

fn summary(project: &Project, line: &str) -> Value {
    project.run(&format!("{line} --format json")).json()["summary"].take()
}

/// A judge that gives `answer` for the cases from `first` on, until the flag is set.
fn faulty_from(first: usize, answer: fn() -> Answer) -> (Mock, Arc<AtomicBool>) {
    let mended = Arc::new(AtomicBool::new(false));
    let seen = mended.clone();
    (
        Mock::start(move |call| {
            if case_number(call) < first || seen.load(Ordering::Relaxed) { Answer::pass(call) } else { answer() }
        }),
        mended,
    )
}

#[test]
fn only_a_change_to_the_request_costs_a_call() {
    let (mock, other) = (Mock::passing(), Mock::passing());
    let project = project(&mock, 1);
    let calls = |project: &Project, options: &str| summary(project, &format!("{JUDGE} {options}"))["calls"].take();
    assert_eq!([calls(&project, ""), calls(&project, ""), calls(&project, "--no-cache")], [1, 0, 1]);
    assert_eq!(calls(&project, "--judge openai:gpt-4o"), 1);
    for (from, to, expected) in
        [("7", "3", 0), ("name: quality", "weight: 5, min: 2, name: quality", 0), ("good", "fine", 1), ("10", "9", 1)]
    {
        assert_eq!(calls(project.write("r.yaml", ONE_CRITERION.replace(from, to)), ""), expected, "{to}");
    }
    let project = project.env("OPENAI_API_KEY", "sk-another");
    assert_eq!(calls(&project, ""), 0);
    assert_eq!(calls(project.write("a.jsonl", project.read("a.jsonl").replace("answer 0.", "answer 0. More.")), ""), 1);
    assert_eq!(calls(&project.env("OPENAI_BASE_URL", &format!("{}/v1", other.url())), ""), 1);
}

#[test]
fn more_repeats_pay_only_for_the_new_ones() {
    let mock = Mock::passing();
    let project = project(&mock, 1);
    assert_eq!(
        [3, 3, 5].map(|repeats| summary(&project, &format!("{JUDGE} --repeats {repeats}"))["calls"].take()),
        [3, 0, 2]
    );
}

#[test]
fn the_same_command_asks_again_only_for_the_errors() {
    let (mock, mended) = faulty_from(8, || Answer::text("Hard to say."));
    let project = project(&mock, 10);
    assert_eq!(summary(&project, JUDGE)["errors"], 2);
    mended.store(true, Ordering::Relaxed);
    let again = summary(&project, JUDGE);
    assert_eq!([&again["calls"], &again["cached"], &again["passed"]], [2, 8, 10]);
}

/// Starts a run of 100 cases, and sends it `signal` once it has stored the first 60.
fn signalled_midway(signal: &str) -> (Mock, Project, Ran) {
    let (mock, mended) = faulty_from(60, Answer::hang);
    let project = project(&mock, 100);
    project.run("runs").exits(0);
    let child = project.command(&format!("{JUDGE} --concurrency 100")).spawn().unwrap();
    wait_until(|| mock.count() == 100 && summary(&project, "show latest")["passed"] == 60);
    assert!(Command::new("kill").args([signal, &child.id().to_string()]).status().unwrap().success());
    let ran = child.wait_with_output().unwrap().into();
    mended.store(true, Ordering::Relaxed);
    (mock, project, ran)
}

#[test]
fn after_kill_9_the_same_command_asks_only_for_the_rest() {
    let (mock, project, killed) = signalled_midway("-KILL");
    assert_eq!(killed.code, None);
    let again = summary(&project, JUDGE);
    assert_eq!([&again["calls"], &again["cached"], &again["passed"], &again["cases"]], [40, 60, 100, 100]);
    assert_eq!(mock.count(), 140);
}

#[test]
fn ctrl_c_shows_what_was_judged_and_the_run_resumes() {
    let (_mock, project, cancelled) = signalled_midway("-INT");
    cancelled.exits(3).says("60 of 60 judged, 0 errors, 40 left unjudged").says("This run was cancelled");
    project.run("resume latest").exits(0).says("100 of 100 judged, 0 errors.");
    assert_eq!(project.run("runs --format json").json()["runs"].as_array().unwrap().len(), 1);
}

#[test]
fn commands_that_start_at_once_on_a_new_store_all_work() {
    let mock = Mock::passing();
    let project = project(&mock, 400);
    let start = |model| project.command(&format!("{JUDGE} --judge openai:{model}")).spawn().unwrap();
    for child in ["a", "a", "b"].map(start) {
        Ran::from(child.wait_with_output().unwrap()).exits(0).says("400 of 400 judged");
    }
}

#[test]
fn a_case_shows_the_exact_prompt_and_reply() {
    let mock = Mock::replying("It is fine.\nSCORE: 8");
    let project = project(&mock, 1);
    project.run(JUDGE).exits(0);
    project.write("r.yaml", "changed since").write("a.jsonl", "");
    let exchange = &project.run("show latest c0 --format json").exits(0).json()["exchanges"][0];
    assert_eq!(exchange["reply"]["text"], "It is fine.\nSCORE: 8");
    assert!(mock.calls()[0].prompt().lines().all(|line| exchange["prompt"].as_str().unwrap().contains(line)));
    project.run("show latest c0").says("Score: (8 × 1) ÷ 1 = 8, against a threshold of 7.");
    project.run("show latest c9").exits(2).says("no judged case `c9`");
    project.run("show nothing").exits(2).says("`assize runs` lists them");
}

#[test]
fn deleting_a_run_removes_the_replies_that_only_it_used() {
    let mock = Mock::passing();
    let project = project(&mock, 2);
    project.run(JUDGE).exits(0);
    project.cases("a.jsonl", 3).run(JUDGE).exits(0);
    project.run("delete latest").exits(0);
    let again = summary(&project, JUDGE);
    assert_eq!([&again["calls"], &again["cached"]], [1, 2]);
}

#[test]
fn on_sqlite_a_deleted_reply_is_overwritten() {
    let mock = Mock::replying("A-PRIVATE-REMARK\nSCORE: 9");
    let project = project(&mock, 2);
    let is_on_disk = || {
        String::from_utf8_lossy(&std::fs::read(project.path(".assize/assize.db")).unwrap()).contains("A-PRIVATE-REMARK")
    };
    project.run(JUDGE).exits(0);
    assert!(is_on_disk());
    project.run("delete latest").exits(0);
    assert!(!is_on_disk());
}

#[test]
fn export_then_import_gives_identical_reports_and_keeps_the_cache() {
    let (mock, _) = faulty_from(90, || Answer::text("SCORE: 2"));
    let (from, to) = (project(&mock, 100), project(&mock, 3));
    from.run(JUDGE).exits(0);
    from.run(&format!("{JUDGE} --repeats 2")).exits(0);
    to.run(JUDGE).exits(0);
    from.run("export all.assize").exits(0).says("2 runs");
    from.run("export all.assize").exits(2).says("already exists");
    from.run("export last.assize --run latest").exits(0).says("1 run,");
    let import = format!("import {}", from.path("all.assize").display());
    to.run(&import).exits(0).says("2 runs");
    to.run(&import).exits(0).says("0 runs").says("already had 2");
    for run in from.run("runs --format json").json()["runs"].as_array().unwrap() {
        for line in ["report RUN --format json", "report RUN --format html", "show RUN c95"] {
            let line = line.replace("RUN", run["run"].as_str().unwrap());
            assert_eq!(from.run(&line).exits(0).stdout, to.run(&line).exits(0).stdout, "{line}");
        }
    }
    assert_eq!(summary(to.cases("a.jsonl", 100), JUDGE)["calls"], 0);
    to.run("import a.jsonl").exits(2).says("cannot import a.jsonl").says("not a database");
    to.write("empty", "").run("import empty").exits(2).says("holds no runs");
}

#[test]
fn latest_is_the_newest_run_that_a_command_can_use() {
    let mock = Mock::passing();
    let project = project(&mock, 3);
    let judged = project.run(&format!("{JUDGE} --format json")).json()["run"].take();
    project.run("audit a.jsonl --rubric r.yaml");
    assert_eq!(project.run("show latest --format json").json()["kind"], "audit");
    project.run("diff latest latest").exits(0);
    project.run("label latest --output-file sheet.csv").exits(0).says(judged.as_str().unwrap());
}

#[test]
fn on_sqlite_a_damaged_store_gives_its_cause() {
    Project::new()
        .write(".assize/assize.db", "not a database ".repeat(100))
        .run("runs")
        .exits(3)
        .says("not a database");
}

#[test]
fn runs_are_filtered_by_what_they_recorded() {
    let mock = Mock::passing();
    let project = project(&mock, 1);
    for prompt in ["v1", "v2", "v1"] {
        project.run(&format!("{JUDGE} --meta prompt={prompt}")).exits(0);
    }
    let listed =
        |options| project.run(&format!("runs --format json {options}")).json()["runs"].as_array().unwrap().len();
    assert_eq!(["", "--meta prompt=v1", "--meta prompt=v3", "--rubric r", "--limit 1"].map(listed), [3, 2, 0, 3, 1]);
}

#[cfg(unix)]
#[test]
fn on_sqlite_the_store_is_private_and_hides_from_git() {
    use std::os::unix::fs::PermissionsExt;
    let project = Project::new();
    assert_eq!(project.run("runs --format json").json()["runs"], json!([]));
    let mode = |name| project.path(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(".assize"), mode(".assize/assize.db")), (0o700, 0o600));
    assert_eq!(project.read(".assize/.gitignore"), "*\n");
}

#[cfg(unix)]
#[test]
fn on_sqlite_a_full_disk_gives_one_message_and_no_result() {
    let mock = Mock::start(|call| {
        Answer::text(format!("{}\nSCORE: 9", format!("Reason {}. ", case_number(call)).repeat(300)))
    });
    let project = project(&mock, 1000);
    // A limit on the size of files fails a write as a full disk does.
    let binary = project.command("");
    let mut limited = Command::new("sh");
    limited.args(["-c", &format!("trap '' XFSZ; ulimit -f 1600; exec \"$0\" {JUDGE}")]).arg(binary.get_program());
    limited
        .env_clear()
        .envs(binary.get_envs().filter_map(|(name, value)| Some((name, value?))))
        .current_dir(project.path(""));
    let ran = Ran::from(limited.output().unwrap()).exits(3).says("error: the store failed");
    assert_eq!((ran.stdout.as_str(), ran.stderr.matches("error:").count()), ("", 1), "{}", ran.stderr);
    assert!(mock.count() > 0);
    project.run(JUDGE).exits(0).says("1,000 of 1,000 judged");
}
