//! `assize diff`, `--baseline` and `--stop-early`.

mod baselines;

use assize_mock::{Answer, Mock};
use serde_json::{Value, json};

use crate::harness::Project;

/// Fails an answer that says WRONG, and cannot be read on one that says GARBLED.
pub fn judge() -> Mock {
    Mock::start(|call| match call.prompt() {
        prompt if prompt.contains("GARBLED") => Answer::text("hm"),
        prompt => Answer::grade(call, !prompt.contains("WRONG")),
    })
}

pub fn case(n: usize, word: &str) -> Value {
    json!({"id": format!("c{n}"), "input": format!("question {n}?"), "output": format!("{word} answer {n}.")})
}

/// Writes `count` cases, of which the first `changed` say `word`.
fn answers(project: &Project, name: &str, count: usize, changed: usize, word: &str) {
    project.rows(name, (0..count).map(|n| case(n, if n < changed { word } else { "right" })));
}

fn judged(project: &Project, line: &str) -> String {
    project.run(&format!("judge {line} --rubric correctness --format json")).json()["run"].as_str().unwrap().to_owned()
}

#[test]
fn a_significant_drop_is_worse_and_names_its_cases_and_what_changed() {
    let mock = judge();
    let project = Project::judged_by(&mock);
    answers(&project, "old.jsonl", 40, 0, "");
    answers(&project, "new.jsonl", 40, 8, "WRONG");
    let (old, new) = (judged(&project, "old.jsonl --meta prompt=v1"), judged(&project, "new.jsonl --meta prompt=v2"));

    let diff = project.run(&format!("diff {old} latest --format json --output-file diff.html")).exits(1).json();
    assert_eq!((&diff["outcome"], &diff["delta"]["value"]), (&json!("worse"), &json!(-0.2)));
    assert_eq!(diff["regressed"], json!((0..8).map(|n| format!("c{n}")).collect::<Vec<_>>()));
    assert!(diff["changed"].as_array().unwrap().contains(&json!({"what": "meta prompt", "base": "v1", "new": "v2"})));
    assert!(["right answer 3.", "WRONG answer 3."].iter().all(|text| project.read("diff.html").contains(text)));

    project.run(&format!("diff {new} {old}")).exits(0).says("Better: pass rate +20 points");
    project.run(&format!("diff {old} {old}")).exits(0).says("Same").says("would be caught four times in five");
}

#[test]
fn a_drop_past_the_margin_or_lost_cases_are_unclear() {
    let mock = judge();
    let project = Project::judged_by(&mock);
    answers(&project, "old.jsonl", 20, 0, "");
    project.run("judge old.jsonl --rubric correctness --output-file base.json").exits(0);
    let gated =
        |options: &str| project.run(&format!("judge new.jsonl --rubric correctness --baseline base.json {options}"));

    answers(&project, "new.jsonl", 20, 2, "WRONG");
    gated("").exits(3).says("which chance could explain. To tell, run about");
    gated("--margin 0.1").exits(0);
    answers(&project, "new.jsonl", 20, 3, "GARBLED");
    assert_eq!(gated("--format json").exits(3).json()["diff"]["undecided"], json!(["c0", "c1", "c2"]));
    answers(&project, "new.jsonl", 15, 0, "");
    gated("").exits(3).says("5 cases are now missing").says("c15, c16");
}

#[test]
fn another_rubric_or_judge_is_refused_before_any_call_with_a_command_that_works() {
    let mock = judge();
    let project = Project::judged_by(&mock);
    answers(&project, "old.jsonl", 6, 0, "");
    project.run("judge old.jsonl --rubric correctness --output-file base.json").exits(0);
    let paid = mock.count();

    project
        .run("judge old.jsonl --rubric correctness --judge openai:gpt-4o --baseline latest")
        .exits(2)
        .says("different judges");
    let command = "judge base.json --rubric relevance --judge openai:gpt-4o-mini";
    project.run("judge old.jsonl --rubric relevance --baseline base.json").exits(2).says(command);
    project.run("judge old.jsonl --rubric correctness --baseline base.json --output-file base.json").exits(2);
    assert_eq!(mock.count(), paid);

    project.run(command).exits(0);
    project.run("judge old.jsonl --rubric relevance --baseline latest").exits(0).says("6 cases paired");
}

#[test]
fn cases_without_ids_are_paired_by_input_when_rows_move() {
    let mock = judge();
    let project = Project::judged_by(&mock);
    let row = |n: usize| json!({"input": format!("question {n}?"), "output": if n < 5 { "WRONG" } else { "right" }});
    project.rows("old.jsonl", (0..12).map(row)).rows("new.jsonl", (0..13).rev().map(row));
    let (old, new) = (judged(&project, "old.jsonl"), judged(&project, "new.jsonl"));
    let diff = project.run(&format!("diff {old} {new} --format json")).exits(0).json();
    assert_eq!([&diff["regressed"], &diff["improved"], &diff["added"]], [&json!([]), &json!([]), &json!(["1"])]);
}

#[test]
fn falling_scores_are_worse_though_every_case_still_passes() {
    let mock =
        Mock::start(|call| Answer::text(if call.prompt().contains("thin answer") { "SCORE: 70" } else { "SCORE: 95" }));
    let project = Project::judged_by(&mock);
    project.write("depth.yaml", "threshold: 60\ncriteria: [{name: depth, description: It goes deep.}]");
    answers(&project, "old.jsonl", 12, 0, "");
    answers(&project, "new.jsonl", 12, 12, "thin");
    project.run("judge old.jsonl --rubric depth.yaml").exits(0);
    let ran = project.run("judge new.jsonl --rubric depth.yaml --baseline latest").exits(1);
    ran.says("The mean score of `depth` fell from 95.0% to 70.0%").says("depth: mean score").says("thin answer 0.");
}

#[test]
fn repeats_and_groups_count_as_one_case() {
    let mock = judge();
    let project = Project::judged_by(&mock);
    for (name, word) in [("old.jsonl", "right"), ("new.jsonl", "WRONG")] {
        answers(&project, name, 3, 3, word);
        let grouped = (0..12).map(|n| json!({"id": n, "group": n / 4, "input": format!("q{n}"), "output": word}));
        project.rows(&format!("grouped-{name}"), grouped);
    }
    for (start, options) in [("", "--repeats 5"), ("grouped-", "")] {
        let old = judged(&project, &format!("{start}old.jsonl {options}"));
        let new = judged(&project, &format!("{start}new.jsonl {options}"));
        project.run(&format!("diff {old} {new}")).exits(3).says("fell from 100.0% to 0.0%, which chance could explain");
    }
}

#[test]
fn a_saved_report_is_read_in_any_unicode_encoding_and_anything_else_is_refused() {
    let report = |id: &str| json!({"cases": [{"id": id, "verdict": "pass"}]}).to_string();
    let utf16: Vec<_> = format!("\u{feff}{}", report("x")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let project = Project::new();
    project.write("plain.json", report("x")).write("wide.json", utf16).write("other.json", report("y"));
    project.write("cut.json", &report("x")[..20]).write("pairs.json", r#"{"cases": [{"id": "x", "winner": "a"}]}"#);

    project.run("diff plain.json wide.json").exits(0).says("1 case paired");
    assert!(!project.path(".assize").exists());
    project.run("diff plain.json other.json").exits(2).says("no case in common");
    project.run("diff plain.json cut.json").exits(2).says("cut.json is not a JSON report");
    project.run("diff plain.json pairs.json").exits(2).says("case 1: missing field `verdict`");
    project.run("diff plain.json absent.json").exits(2).says("cannot read absent.json");
}

#[test]
fn stopping_early_judges_a_small_part_of_a_file_that_is_sorted_by_difficulty() {
    let mock = judge();
    let project = Project::judged_by(&mock);
    answers(&project, "cases.jsonl", 2000, 200, "WRONG");
    project.run("judge cases.jsonl --rubric correctness --min-pass-rate 0.8 --stop-early").exits(0);
    assert!(mock.count() < 500, "{} calls", mock.count());
    project.run("judge cases.jsonl --rubric correctness --min-pass-rate 0.8 --stop-early --baseline latest").exits(2);
}

#[test]
fn a_baseline_gates_a_suite_in_place_of_every_case_having_to_pass() {
    let project = Project::new();
    let suite = |failing: usize, word: &str| {
        for n in 0..12 {
            let output = if n < failing { "no" } else { "yes" };
            let case = format!("name: c{n}\ninput: q\noutput: '{output}'\nexpected: {{output_contains: ['{word}']}}");
            project.write(&format!("tests/evals/c{n}.yaml"), case);
        }
    };
    suite(2, "yes");
    project.run("run --output-file base.json").exits(1);
    project.run("run --baseline base.json").exits(0).says("Same");
    suite(9, "yes");
    project.run("run --baseline base.json").exits(1).says("7 regressed").says("contains: pass rate");
    suite(2, "ye");
    project.run("run --baseline base.json").exits(2).says("assize run --rejudge base.json");
}

#[test]
fn scores_with_no_recorded_scale_are_compared_on_the_smallest_that_holds_them() {
    let project = Project::new();
    for (name, score) in [("old.json", 5), ("new.json", 4)] {
        let case = |n| json!({"id": format!("c{n}"), "verdict": "pass", "grades": [{"criterion": "tone", "status": "pass", "score": score}]});
        project.write(name, json!({"cases": (0..10).map(case).collect::<Vec<_>>()}).to_string());
    }
    project.run("diff old.json new.json").exits(1).says("`tone` fell from 100.0% to 80.0%");
}
