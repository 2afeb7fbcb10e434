//! A suite's run is labelled, tuned and reweighed as a file's is.

use assize_mock::{Answer, Mock};
use serde_json::json;

use crate::{harness::Project, judge::case_number, serve::Served};

/// People pass six cases in ten.
fn is_good(case: usize) -> bool {
    case % 10 < 6
}

/// A run of 100 cases whose judge scores `facts` 5 for a good answer and 3 for a bad one, and `tone` always 4. All pass.
fn lenient_run() -> (Mock, Project) {
    let mock = Mock::start(|call| {
        let facts = if is_good(case_number(call)) { 5 } else { 3 };
        Answer::text(format!("SCORE: {}", if call.prompt().contains("Is kind") { 4 } else { facts }))
    });
    let case = |n| json!({"name": format!("c{n}"), "input": "q", "output": format!("answer {n}.")});
    let grader = json!({"type": "llm_rubric", "rubric": {"facts": "Is true", "tone": "Is kind"}, "threshold": 3});
    let project = Project::judged_by(&mock);
    let suite = json!({"graders": [grader], "cases": Vec::from_iter((0..100).map(case))});
    project.write("tests/evals/a.yaml", suite.to_string()).run("run").exits(0);
    (mock, project)
}

#[test]
fn its_labels_correct_its_rate_and_tune_its_rubric() {
    let (mock, project) = lenient_run();
    let drawn = project.run("label latest --sample 100 --output-file sheet.csv --format json").exits(0).json();
    let label = |id: &str| format!("{id},{}\n", is_good(id.rsplit('c').next().unwrap().parse().unwrap()));
    let rows: String = drawn["drawn"].as_array().unwrap().iter().map(|id| label(id.as_str().unwrap())).collect();
    project.write("ann.csv", format!("id,label\n{rows}")).run("label latest --import ann.csv").exits(0);
    assert_eq!(project.run("agree latest --format json").exits(0).json()["corrected_rate"]["value"], 0.6);

    let tuning = project.run("tune latest --no-calls --output-file tuned.yaml --format json").exits(0).json();
    assert_eq!((&tuning["improved"], &tuning["after"], mock.count()), (&json!(true), &json!(1.0), 200));
    project.cases("a.jsonl", 10).run("judge a.jsonl --rubric tuned.yaml").exits(0).says("Passed 6 of 10");
}

#[test]
fn other_weights_change_its_verdicts_with_no_call() {
    let (mock, project) = lenient_run();
    let server = Served::start(&project, "");
    let tried = server.post("/api/runs/latest/weights", json!({"weights": {"facts": 3}, "threshold": 3.5}));
    let tried = tried.is(200).json();
    assert_eq!((&tried["summary"]["passed"], &tried["changed"], mock.count()), (&json!(60), &json!(40), 200));
}

#[test]
fn its_diff_knows_the_scale() {
    let (_mock, project) = lenient_run();
    project.run("report latest --output-file base.json").exits(0);
    let diff = project.run("diff base.json latest --format json").exits(0).json();
    assert_eq!(diff["outcome"], "same");
    let saved: serde_json::Value = serde_json::from_str(&project.read("base.json")).unwrap();
    assert_eq!(saved["cases"][0]["grades"][0]["scale"], json!([1, 5]));
}

#[test]
fn a_tolerance_that_is_given_later_does_not_cover_a_critical_case() {
    let project = Project::new();
    project.write("tests/evals/a.yaml", super::recorded("a", true));
    project.write("tests/evals/b.yaml", super::recorded("b", false) + "critical: true").run("run").exits(1);
    for command in ["show", "report", "resume"] {
        project.run(&format!("{command} latest --min-pass-rate 0.5")).exits(1).says("critical");
    }
}
