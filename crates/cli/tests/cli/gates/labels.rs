//! What people's labels may do to a gate, and what they may not.

use serde_json::json;

use super::{case, judge, recorded};
use crate::harness::{Project, Ran};

/// Draws `size` cases of the latest run and labels each by its number. Gives the run's id.
fn label(project: &Project, size: usize, passes: impl Fn(usize) -> bool) -> String {
    let drawn = project.run(&format!("label latest --sample {size} --output-file sheet.csv --force --format json"));
    let drawn = drawn.exits(0).json();
    let row = |id: &serde_json::Value| json!({"id": id, "label": passes(id.as_str().unwrap().rsplit('c').next().unwrap().parse().unwrap())});
    project.rows("ann.jsonl", drawn["drawn"].as_array().unwrap().iter().map(row));
    project.run("label latest --import ann.jsonl").exits(0);
    drawn["run"].as_str().unwrap().to_owned()
}

/// Judges 200 cases from the number `first` up, of which the judge passes `passed` in ten.
fn judged(project: &Project, first: usize, passed: usize, gate: f64) -> Ran {
    project.rows("a.jsonl", (first..first + 200).map(|n| case(n, if n % 10 < passed { "right" } else { "WRONG" })));
    project.run(&format!("judge a.jsonl --rubric correctness --min-pass-rate {gate}"))
}

#[test]
fn the_labels_of_one_suite_do_not_reach_another() {
    let mock = judge();
    let project = Project::judged_by(&mock);
    let outputs = |passed| (0..200).map(move |n| format!("{} {n}", if n % 10 < passed { "ok" } else { "WRONG" }));
    recorded(&project, "a.yaml", json!({"graders": [{"type": "llm"}]}), outputs(5));
    project.run("run a.yaml").exits(1);
    label(&project, 200, |n| n % 10 < 8);
    recorded(&project, "b.yaml", json!({"expected": {"output_contains": ["ok"]}}), outputs(6));
    let report = project.run("run b.yaml --min-pass-rate 0.8 --format json").exits(1).json();
    assert_eq!(report["summary"]["correction"], json!(null));
    project.run("run a.yaml").says("Corrected pass rate 80%");
}

#[test]
fn no_label_corrects_an_empty_answer_or_a_failed_check() {
    let mock = judge();
    let project = Project::judged_by(&mock);
    judged(&project, 0, 5, 0.0);
    label(&project, 200, |n| n % 10 < 8);
    let row = |n| if n % 2 == 0 { json!({"input": "q?", "output": ""}) } else { json!({"input": "q?", "output": n}) };
    let ran = project.rows("b.jsonl", (0..200).map(row)).run("judge b.jsonl --rubric correctness --min-pass-rate 0.7");
    assert!(!ran.exits(1).stdout.contains("Corrected pass rate 8"));

    let shared = json!({"expected": {"output_not_contains": ["guarantee"]}, "graders": [{"type": "llm"}]});
    let outputs = |words: [&'static str; 4]| (0..200).map(move |n| format!("{} {n}", words[n % 4]));
    recorded(&project, "s.yaml", shared.clone(), outputs(["ok", "ok", "WRONG", "WRONG"]));
    project.run("run s.yaml");
    label(&project, 200, |n| n % 4 < 3);
    recorded(&project, "s.yaml", shared, outputs(["ok", "WRONG", "guarantee", "guarantee"]));
    project.run("run s.yaml --min-pass-rate 0.45").exits(1).says("Corrected pass rate 37.5%");
    // Nor do the run's own labels, however lenient.
    label(&project, 200, |_| true);
    project.run("report latest --min-pass-rate 0.6").exits(1).says("Corrected pass rate 50%").says("stay failed (100)");
}

#[test]
fn another_runs_labels_never_make_a_gate_hold() {
    let mock = judge();
    let project = Project::judged_by(&mock);
    judged(&project, 0, 5, 0.0);
    label(&project, 200, |n| n % 10 < 8);
    judged(&project, 1000, 5, 0.7).exits(1).says("Corrected pass rate 80%").says("cannot lift a gate");
}

#[test]
fn a_lenient_judge_loses_the_gate_at_every_lower_rate_and_after_its_run_is_deleted() {
    let mock = judge();
    let project = Project::judged_by(&mock);
    judged(&project, 0, 8, 0.0);
    let labelled = label(&project, 200, |n| n % 10 < 3);
    let lose = |project: &Project| [8, 6, 5].map(|passed| judged(project, 1000, passed, 0.5).exits(1));
    lose(&project);
    let before = project.run("report latest --min-pass-rate 0.5 --format json").json();

    project.run(&format!("delete {labelled}")).exits(0);
    let after = project.run("report latest --min-pass-rate 0.5 --format json").exits(1).json();
    assert_eq!((&after["gates"], &after["summary"]), (&before["gates"], &before["summary"]));
    lose(&project);

    project.run("export all.assize").exits(0);
    let other = Project::judged_by(&mock);
    other.run(&format!("import {}", project.path("all.assize").display())).exits(0);
    lose(&other);
}

#[test]
fn a_judge_that_passes_everything_loses_a_later_gate_though_it_corrects_no_rate() {
    let mock = judge();
    let project = Project::judged_by(&mock);
    judged(&project, 0, 10, 0.0);
    label(&project, 100, |n| n % 10 < 3);
    judged(&project, 1000, 10, 0.8).exits(1).says("roughly corrected pass rate of 28% is below");
    judged(&project, 1000, 10, 0.35).exits(1);
    judged(&project, 1000, 10, 0.2).exits(0);
}

#[test]
fn its_own_sample_lifts_a_gate_only_by_the_low_end_of_its_interval() {
    let mock = judge();
    let project = Project::judged_by(&mock);
    judged(&project, 0, 5, 0.8).exits(1);
    label(&project, 10, |_| true);
    project.run("report latest --min-pass-rate 0.8").exits(1).says("the low end of its interval does not");
    label(&project, 60, |_| true);
    project.run("report latest --min-pass-rate 0.8").exits(0).says("even at the low end");
}

#[test]
fn labels_do_not_stand_in_for_cases_that_could_not_be_judged() {
    let mock = judge();
    let project = Project::judged_by(&mock);
    project.rows("a.jsonl", (0..1000).map(|n| case(n, "GARBLED"))).run("judge a.jsonl --rubric correctness").exits(3);
    label(&project, 10, |_| true);
    assert!(!project.run("report latest --min-pass-rate 0.95").exits(3).stdout.contains("Corrected pass rate"));
}
