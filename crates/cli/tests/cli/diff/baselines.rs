//! `--baseline` on suites and on stored runs: what is refused, what is selected, and what is compared.

use serde_json::json;

use super::{answers, judge, judged};
use crate::harness::Project;

/// Recorded cases that pass, tagged with the name of their folder.
fn folder(project: &Project, name: &str, count: usize) {
    let cases: Vec<_> = (0..count).map(|n| json!({"name": format!("c{n}"), "input": "q", "output": "yes"})).collect();
    let file = json!({"tags": [name], "expected": {"output_contains": ["yes"]}, "cases": cases});
    project.write(&format!("tests/evals/{name}/cases.yaml"), file.to_string());
}

#[test]
fn a_suite_with_another_judge_is_refused_before_any_call_and_the_help_works_as_typed() {
    let mock = judge();
    let project = Project::judged_by(&mock);
    project.write("bot.py", "def run(text):\n    open('asked', 'w')\n    return 'right'\n");
    project.write("other.yaml", "agent: {module: bot, function: run}");
    project.write("evals/a.yaml", "name: a\ninput: q\ngraders: [{type: llm, prompt: 'Is it good? {output}'}]");
    project.run("run evals -c other.yaml --output-file base.json").exits(0);
    std::fs::remove_file(project.path("asked")).unwrap();
    let paid = mock.count();

    let line = "run evals -c other.yaml --judge openai:gpt-4o --redact --baseline";
    project.run(&format!("{line} base.json --dry-run")).exits(2).says("other checks, rubrics or judges");
    let refused = project.run(&format!("{line} base.json")).exits(2).says("--redact");
    assert_eq!(mock.count(), paid);
    project.run(refused.stderr.split_once(": assize ").unwrap().1).exits(0);
    assert!(!project.path("asked").exists());
    project.run(&format!("{line} base-rejudged.json")).exits(0).says("1 case was compared");
}

#[test]
fn cases_that_the_selection_leaves_out_are_not_missing_but_deleted_ones_are() {
    let project = Project::new();
    folder(&project, "orders", 6);
    folder(&project, "refunds", 6);
    let base = project.run("run --output-file base.json --format json").exits(0).json();
    let selections = ["--tag orders", "--suite orders", "./tests/evals/orders/", "tests/evals/orders/cases.yaml"];
    for (left, code) in [(6, 0), (4, 3)] {
        folder(&project, "orders", left);
        for selection in selections {
            for base in ["base.json", base["run"].as_str().unwrap()] {
                let report =
                    project.run(&format!("run {selection} --baseline {base} --format json")).exits(code).json();
                let counts = ["unselected", "missing"].map(|key| report["diff"][key].as_array().unwrap().len());
                assert_eq!(counts, [6, 6 - left], "{selection} against {base}");
            }
            project.run("diff base.json latest").exits(code).says("6 not selected");
        }
    }
}

#[test]
fn a_row_that_is_gone_from_the_data_of_a_selected_file_is_missing() {
    let project = Project::new();
    for name in ["one", "two"] {
        let file = format!("name: {name}\ndata: rows.csv\nexpected: {{output_contains: [x]}}");
        project.write(&format!("tests/evals/{name}.yaml"), file);
    }
    project
        .write("tests/evals/rows.csv", "name,input,output\na,q,x\nb,q,x\n")
        .run("run --output-file base.json")
        .exits(0);
    project.write("tests/evals/rows.csv", "name,input,output\na,q,x\n");
    let report = project.run("run tests/evals/one.yaml --baseline base.json --format json").exits(3).json();
    assert_eq!(report["diff"]["missing"], json!(["default/one/b"]));
}

#[test]
fn one_of_several_agents_is_tested_against_its_own_part_of_the_baseline() {
    let project = Project::new();
    project.write("tests/evals/a.yaml", "name: a\ninput: q\nexpected: {output_contains: [good]}");
    project.write("bot.py", "def good(text):\n    return 'good'\ndef poor(text):\n    return 'poor'\n");
    project
        .write("assize.yaml", "agents:\n  good: {module: bot, function: good}\n  poor: {module: bot, function: poor}");
    project.run("run --output-file base.json").exits(1);
    let report = project.run("run --agent poor --baseline base.json --format json").exits(0).json();
    assert_eq!((&report["diff"]["unselected"], &report["diff"]["regressed"]), (&json!(["default/a@good"]), &json!([])));
}

#[test]
fn the_gate_says_how_many_cases_the_baseline_had_no_verdict_on() {
    let mock = judge();
    let project = Project::judged_by(&mock);
    answers(&project, "old.jsonl", 12, 6, "GARBLED");
    answers(&project, "new.jsonl", 12, 0, "");
    judged(&project, "old.jsonl");
    let ran = project.run("judge new.jsonl --rubric correctness --baseline latest").exits(0);
    ran.says("6 cases were compared and 6 could not be (6 in review or error in the baseline)");
}

#[test]
fn a_stored_run_is_gated_by_a_baseline_with_no_call() {
    let mock = judge();
    let project = Project::judged_by(&mock);
    answers(&project, "old.jsonl", 12, 0, "");
    answers(&project, "new.jsonl", 12, 8, "WRONG");
    let (old, new) = (judged(&project, "old.jsonl"), judged(&project, "new.jsonl"));
    let paid = mock.count();
    for line in [format!("report {new} --baseline {old}"), "show --baseline latest".to_owned()] {
        project.run(&line).exits(1).says("Gate lost").says("8 regressed");
    }
    project.run(&format!("report {old} --baseline latest")).exits(0).says("Better");
    project.run(&format!("show {new} c0 --baseline {old}")).exits(2);
    assert_eq!(mock.count(), paid);
}
