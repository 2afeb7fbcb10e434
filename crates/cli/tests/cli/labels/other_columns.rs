//! Columns that are headed like people's ratings and hold something else.

use assize_mock::{Answer, Mock};
use serde_json::{Value, json};

use super::{agree, columns::judged_with, is_good, lenient, summary};
use crate::{harness::Project, serve::Served};

const LEFT_OUT: &str = "The column `label` is left out";

fn speciality(case: usize) -> Value {
    json!(["Cardiology", "Oncology"][case % 2])
}

/// Draws 60 cases of the latest run, and labels them.
fn label_a_sample(project: &Project) {
    let drawn =
        project.run("label latest --sample 60 --output-file s.csv --format json").exits(0).json()["drawn"].take();
    let rows = drawn
        .as_array()
        .unwrap()
        .iter()
        .map(|id| json!({"id": id, "label": is_good(id.as_str().unwrap()[1..].parse().unwrap())}));
    project.rows("ann.jsonl", rows).run("label latest --import ann.jsonl").exits(0);
}

#[test]
fn a_label_column_of_names_or_class_ids_is_left_out_by_all_that_reads_labels() {
    for class in [speciality, |case| json!(case % 8)] {
        let mock = lenient();
        let project = judged_with(&mock, |case| json!({"id": format!("c{case}"), "label": class(case)}));
        project.run("agree latest").exits(2).says("has a label").says(LEFT_OUT).says("assize label");
        project.run("tune latest").exits(2).says("has 0 labelled").says(LEFT_OUT);
        project.run("label latest --export-gold gold.yaml").exits(2).says("nobody has approved").says(LEFT_OUT);

        label_a_sample(&project);
        let found = agree(&project);
        assert_eq!((&found["n"], &found["humans"]["raters"]), (&json!(60), &json!(["ann"])));
        assert!(found["corrected_rate"].is_object() && found["left_out"]["unlabelled"] == 40);
        project.run("agree latest --by label").exits(0).says(LEFT_OUT).says("is not pass or fail").says("One by one");
        project.run("tune latest --no-calls").exits(0).says(LEFT_OUT);
        project.run("label latest --export-gold gold.yaml").exits(0).says(LEFT_OUT);
    }
}

#[test]
fn the_agreement_page_says_which_column_it_left_out() {
    let mock = lenient();
    let project = judged_with(&mock, |case| json!({"id": format!("c{case}"), "label": speciality(case)}));
    let run = project.run("report latest --format json").json()["run"].take();
    let (server, page) = (Served::start(&project, ""), format!("/runs/{}/agreement", run.as_str().unwrap()));
    server.get(&page).is(200).says("Label a sample").says("is left out");
    label_a_sample(&project);
    server.get(&page).is(200).says("The judge agrees with people").says("is left out");
}

#[test]
fn each_column_is_decided_by_itself() {
    let mock = lenient();
    let project = judged_with(
        &mock,
        |case| json!({"label": case % 8, "label ann": is_good(case), "label ward": speciality(case)}),
    );
    let found = agree(&project);
    assert_eq!((&found["n"], &found["humans"]["raters"]), (&json!(100), &json!(["ann"])));
    project.run("agree latest").says(LEFT_OUT).says("The column `label ward` is left out");
    assert_eq!(summary(&project)["labelled"], json!({"passed": 60, "failed": 40}));
}

#[test]
fn one_rater_may_give_scores_and_another_verdicts() {
    let mock = Mock::start(|call| Answer::grade(call, true));
    let project = Project::judged_by(&mock);
    let row = |case: usize| {
        let score = if is_good(case) { 90 } else { 20 };
        json!({"input": "?", "output": format!("answer {case}."), "label ann": is_good(case), "label bob": score})
    };
    project.write("r.yaml", "{name: r, threshold: 50, criteria: [{name: tone, description: It is kind.}]}");
    project.rows("cases.jsonl", (0..20).map(row)).run("judge cases.jsonl --rubric r.yaml").exits(0);
    let found = agree(&project);
    assert_eq!((&found["rater_vs_rater"]["n"], &found["split_count"]), (&json!(20), &json!(0)));
}

#[test]
fn a_slip_in_a_column_of_ratings_is_named_however_short_the_column() {
    for labelled in [4, 100] {
        let mock = lenient();
        let label = |case: usize| if case == 2 { json!("psas") } else { json!((case < labelled).then_some("pass")) };
        let project = judged_with(&mock, |case| json!({"label": label(case)}));
        project
            .run("agree latest")
            .exits(2)
            .says("line 3, `label`: `psas` is not pass or fail")
            .says("judge the file again");
    }
}

#[test]
fn a_column_that_the_user_names_is_never_left_out() {
    let mock = lenient();
    let project = judged_with(&mock, |case| json!({"label": speciality(case), "ann": is_good(case)}));
    project.run("agree latest --human ann,label").exits(2).says("line 1, `label`: `Cardiology` is not pass or fail");
}

#[test]
fn an_audit_takes_no_class_ids_for_labels() {
    let mock = Mock::start(|call| Answer::grade(call, call.prompt().contains("1.")));
    let project = Project::judged_by(&mock);
    let effect = |classes: usize| {
        let row = |case: usize| {
            let system = ["gpt-4.1", "llama3"][case / 16];
            json!({"input": "?", "output": format!("answer {case}."), "system": system, "label": case % classes})
        };
        let ran =
            project.rows("cases.jsonl", (0..32).map(row)).run("audit cases.jsonl --rubric correctness --format json");
        let probes = ran.exits(0).json()["probes"].take();
        probes.as_array().unwrap().iter().find(|probe| probe["name"] == "self_preference").unwrap()["effect"].clone()
    };
    assert!(effect(2).is_object() && effect(4).is_null());
}
