//! `judge --baseline` on files that do not hold the same cases.

use serde_json::{Value, json};

use super::{case, judge};
use crate::harness::Project;

const GATED: &str = "judge new.jsonl --rubric correctness --baseline base.json";

/// The cases in `numbers`, of which `wrong` in ten fail. `id` gives each row's id from its place and its number.
fn day(project: &Project, file: &str, numbers: std::ops::Range<usize>, wrong: usize, id: fn(usize, usize) -> Value) {
    let row = |(place, n): (usize, usize)| {
        let mut row = case(n, if n % 10 < wrong { "WRONG" } else { "right" });
        row["id"] = id(place, n);
        row.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        row
    };
    project.rows(file, numbers.enumerate().map(row));
}

#[test]
fn two_days_of_traffic_are_tested_as_independent_samples_whatever_their_ids() {
    let mock = judge();
    let ids: [fn(usize, usize) -> Value; 3] =
        [|_, n| json!(format!("r{n}")), |place, _| json!(place), |_, _| Value::Null];
    for id in ids {
        let project = Project::judged_by(&mock);
        day(&project, "old.jsonl", 0..100, 1, id);
        project.run("judge old.jsonl --rubric correctness --output-file base.json").exits(0);
        day(&project, "new.jsonl", 1003..1083, 1, id);
        let diff = project.run(&format!("{GATED} --format json")).exits(0).json()["diff"].take();
        let counts = ["paired", "unpaired_base", "unpaired_new"].map(|key| diff["pass_rate"][key].as_u64().unwrap());
        assert_eq!((counts, &diff["regressed"], &diff["missing"]), ([0, 100, 80], &json!([]), &json!([])));
        day(&project, "new.jsonl", 1003..1083, 4, id);
        project.run(GATED).exits(1).says("fell from 90.0% to 60.0%").says("as independent samples");
    }
}

#[test]
fn shared_inputs_are_paired_and_the_rest_cannot_hide_a_drop_or_missing_cases() {
    let mock = judge();
    let project = Project::judged_by(&mock);
    day(&project, "old.jsonl", 0..100, 0, |_, _| Value::Null);
    project.run("judge old.jsonl --rubric correctness --output-file base.json").exits(0);
    let gated = |numbers: std::ops::Range<usize>, word: &str| {
        project.rows("new.jsonl", numbers.map(|n| case(n, if n < 100 { "right" } else { word }))).run(GATED)
    };
    gated(40..140, "right").exits(0).says("60 cases were compared. 40 more with other inputs");
    gated(40..140, "WRONG").exits(1);
    gated(0..140, "WRONG").exits(1);
    gated(0..140, "GARBLED").exits(3);
    gated(50..101, "right").exits(3).says("50 missing");
    gated(100..103, "right").exits(3).says("too small to tell");
}

#[test]
fn a_file_whose_cases_are_in_error_on_both_sides_holds_no_gate() {
    let mock = judge();
    let project = Project::judged_by(&mock);
    project.rows("new.jsonl", (0..50).map(|n| case(n, if n < 48 { "GARBLED" } else { "right" })));
    project.run("judge new.jsonl --rubric correctness --output-file base.json").exits(3);
    project.run(GATED).exits(3).says("48 cases are now missing, or in review or error");
}
