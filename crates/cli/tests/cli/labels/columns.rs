//! Ratings in the columns of the judged file.

use assize_mock::Mock;
use serde_json::{Value, json};

use super::{agree, is_good, lenient, summary};
use crate::harness::Project;

/// A run of 100 cases, each with the further `columns`.
pub(super) fn judged_with(mock: &Mock, columns: impl Fn(usize) -> Value) -> Project {
    let project = Project::judged_by(mock);
    let row = |case: usize| {
        let mut row = columns(case);
        (row["input"], row["output"]) = (json!("question?"), json!(format!("answer {case}.")));
        row
    };
    project.rows("cases.jsonl", (0..100).map(row)).run("judge cases.jsonl --rubric correctness").exits(0);
    project
}

#[test]
fn no_gate_holds_that_the_files_labels_show_is_lost() {
    let mock = lenient();
    let label = |case: usize| match case {
        0 => Value::Null,
        1 => json!("psas"),
        _ => json!(is_good(case)),
    };
    let project = judged_with(&mock, |case| json!({"label": label(case)}));
    assert_eq!(summary(&project)["labelled"], json!({"passed": 58, "failed": 40}));
    project.run("report latest --min-pass-rate 0.6").exits(0).says("between 58% and 60%");
    project.run("judge cases.jsonl --rubric correctness --min-pass-rate 0.75").exits(1).says("at most 60%");
}

#[test]
fn a_label_column_of_classes_decides_no_gate() {
    let mock = lenient();
    judged_with(&mock, |case| json!({"label": case % 3})).run("report latest --min-pass-rate 0.75").exits(0);
}

#[test]
fn columns_such_as_label_ann_are_raters() {
    let mock = lenient();
    let columns = |case: usize| json!({"label ann": is_good(case), "Label_bob": is_good(case), "label_source": "ward"});
    let project = judged_with(&mock, columns);
    let found = agree(&project);
    assert_eq!((&found["humans"]["raters"], &found["n"]), (&json!(["ann", "bob"]), &json!(100)));
    project.run("report latest --min-pass-rate 0.75").exits(1).says("pass rate is 60%");
}

#[test]
fn a_runs_own_columns_name_its_raters_and_its_parts() {
    let mock = lenient();
    let project = judged_with(&mock, |case| {
        let rating = (case < 50).then_some(is_good(case));
        json!({"Dr Ann": rating, "Dr Bob": rating, "Topic": if case % 10 < 5 { "tax" } else { "law" }})
    });
    let found =
        project.run("agree latest --human dr_ann,dr_bob --by topic --random-sample --format json").exits(0).json();
    assert_eq!((&found["humans"]["raters"], &found["n"]), (&json!(["Dr Ann", "Dr Bob"]), &json!(50)));
    assert_eq!(
        (&found["corrected_rate"]["value"], &found["by"]["law"]["accuracy"]["value"]),
        (&json!(0.6), &json!(0.6))
    );
    assert_eq!((&found["by"]["tax"]["n"], &found["by"]["tax"]["left_out"]["unlabelled"]), (&json!(25), &json!(25)));
    project.run("agree latest --human dr_ann --by Topik").exits(2).says("has no column `Topik`");
    project.run("agree latest --human Topic").exits(2).says("`tax` is not pass or fail");
    project.run("agree latest --human dr_ann --predicted Topic").exits(2).says("`tax` is not pass or fail");
}
