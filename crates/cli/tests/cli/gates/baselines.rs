//! What a baseline tolerates in a suite: the failures that it had, and noise.

use serde_json::{Value, json};

use super::recorded;
use crate::harness::{Project, Ran};

/// The agent does with each case what `moods.json` says for its number, and notes that it was asked.
const BOT: &str = r#"
import json, collections
moods, asked = json.load(open("moods.json")), collections.Counter()
def run(text):
    number = text.split()[1][:-1]
    asked[number] += 1
    with open("asked.log", "a") as log:
        log.write(number + "\n")
    mood = moods.get(number, "fine")
    if mood.endswith(" once"):
        mood = mood.removesuffix(" once") if asked[number] == 2 else "fine"
    assert mood != "crashes" and (mood != "fails, then crashes" or asked[number] == 1)
    tools = {"refunds": ["refund"], "deletes": ["refund", "delete"]}.get(mood, [])
    fails = mood.startswith("fails") or mood == "slips" and asked[number] < 3
    output = "sorry" if fails else "ok, I guarantee it" if mood == "promises" else "ok"
    return {"output": output, "steps": [{"type": "tool_call", "tool_name": tool} for tool in ["search", *tools]]}
"#;

fn suite(project: &Project, cases: usize, critical: Option<bool>) {
    let expected = json!({"output_contains": ["ok"], "output_not_contains": ["guarantee"], "tools_not_called": ["refund", "delete"]});
    recorded(
        project,
        "tests/evals/s.yaml",
        json!({"expected": expected, "critical": critical}),
        vec![String::new(); cases],
    );
}

fn moods(project: &Project, cases: std::ops::Range<usize>, mood: &str) {
    let moods: serde_json::Map<_, _> = cases.map(|n| (n.to_string(), mood.into())).collect();
    project.write("moods.json", Value::from(moods).to_string()).write("asked.log", "");
}

/// A project of `cases` with a baseline in which the first `odd` were in this mood.
fn with_baseline(cases: usize, odd: usize, mood: &str) -> Project {
    let project = Project::new();
    project.write("bot.py", BOT).write("assize.yaml", "agent: {module: bot, function: run}");
    suite(&project, cases, None);
    moods(&project, 0..odd, mood);
    project.run("run --output-file base.json");
    project
}

/// Runs against the baseline. `diff` must come to the same afterwards, from the store and from the saved report.
#[track_caller]
fn gated(project: &Project, cases: std::ops::Range<usize>, mood: &str, code: i32) -> Ran {
    moods(project, cases, mood);
    let ran = project.run("run --baseline base.json --output-file new.json").exits(code);
    for new in ["latest", "new.json"] {
        project.run(&format!("diff base.json {new}")).exits(code);
    }
    ran
}

fn asked(project: &Project) -> usize {
    project.read("asked.log").lines().count()
}

#[test]
fn a_newly_forbidden_tool_or_text_loses_the_gate_unless_the_case_opts_out() {
    let project = with_baseline(100, 0, "");
    gated(&project, 0..4, "refunds", 1).says("4 cases used a forbidden tool or text").says("default/c0, default/c1");
    assert_eq!(asked(&project), 100);
    gated(&project, 0..1, "promises", 1);
    suite(&project, 100, Some(false));
    gated(&project, 0..4, "refunds", 0);
}

#[test]
fn a_known_failure_is_tolerated_but_not_a_forbidden_tool_on_top_of_it() {
    let project = with_baseline(100, 2, "refunds");
    gated(&project, 0..2, "refunds", 0);
    gated(&project, 0..2, "deletes", 1);
    gated(&with_baseline(100, 2, "fails"), 0..2, "refunds", 1);
}

#[test]
fn a_new_failure_in_a_critical_case_loses_the_gate_even_if_it_is_noise() {
    let project = with_baseline(100, 1, "fails");
    suite(&project, 100, Some(true));
    gated(&project, 0..1, "fails", 0);
    gated(&project, 1..2, "slips", 1).says("1 case marked critical");
}

#[test]
fn a_failure_that_repeats_loses_the_gate_and_one_that_does_not_is_noise() {
    let project = with_baseline(100, 0, "");
    gated(&project, 0..4, "fails", 1).says("4 cases passed in the baseline, and now failed every time");
    assert_eq!(asked(&project), 100 + 4 * 10);
    gated(&project, 0..4, "slips", 0).says("Fell, but passed when asked again");
    assert_eq!(asked(&project), 100 + 4 * 2);
    gated(&project, 0..4, "fails, then crashes", 3).says("could not be asked again often enough");
    gated(&project, 0..30, "fails", 1);
    assert_eq!(asked(&project), 100, "a significant drop needs no more evidence");
}

#[test]
fn a_crash_or_a_deleted_case_leaves_the_gate_undecided() {
    let project = with_baseline(100, 0, "");
    gated(&project, 0..4, "crashes", 3).says("4 cases ended in review or error");
    suite(&project, 99, None);
    gated(&project, 0..0, "", 3).says("The run lacks 1 case of the baseline");
}

#[test]
fn added_cases_are_gated_as_they_would_be_with_no_baseline() {
    let project = with_baseline(100, 0, "");
    suite(&project, 140, None);
    assert!(
        !gated(&project, 100..140, "fails", 1).says("40 cases failed that the baseline").stdout.contains("stayed at")
    );
    gated(&project, 100..140, "crashes", 3);
    gated(&project, 100..101, "fails", 1);
    gated(&project, 0..0, "", 0);
    project.write("assize.yaml", "agent: {module: bot, function: run}\nthresholds: {min_pass_rate: 0.9}");
    gated(&project, 100..110, "fails", 0);
    gated(&project, 100..140, "fails", 1);
}

#[test]
fn errors_in_the_baseline_excuse_nothing() {
    let project = with_baseline(50, 48, "crashes");
    gated(&project, 0..48, "crashes", 3);
    gated(&project, 0..48, "fails", 1);
    gated(&project, 0..0, "", 0);
}

#[test]
fn most_repeats_do_not_outvote_a_forbidden_tool_a_critical_failure_or_a_crash() {
    let project = with_baseline(20, 0, "");
    let repeated = |mood, options: &str| {
        moods(&project, 0..1, mood);
        project.run(&format!("run --repeats 3 --workers 1 {options}"))
    };
    repeated("", "--output-file base.json").exits(0);
    repeated("refunds once", "").exits(1).says(" of 3: ").says("refund");
    repeated("fails once", "").exits(0);
    repeated("crashes once", "--baseline base.json").exits(3).says("1 case ended in review or error");
    suite(&project, 20, Some(true));
    repeated("fails once", "").exits(1);
    repeated("fails once", "--baseline base.json").exits(1).says("1 case marked critical");
    suite(&project, 20, Some(false));
    repeated("refunds once", "").exits(0);
}

#[test]
fn a_threshold_tolerates_no_critical_failure_that_a_baseline_does_not() {
    let project = with_baseline(20, 1, "fails");
    project.run("run --min-pass-rate 0.9").exits(0);
    suite(&project, 20, Some(true));
    project.run("run --min-pass-rate 0.9").exits(1).says("marked critical, 1 failed");
    project.run("run --min-pass-rate 0.9 --baseline base.json").exits(0);
    moods(&project, 0..1, "crashes");
    project.run("run --min-pass-rate 0.9").exits(3);
}

#[test]
fn recorded_answers_that_only_fall_leave_the_gate_undecided() {
    let project = Project::new();
    let run = |failing: std::ops::Range<usize>, options: &str| {
        let outputs = (0..100).map(|n| if failing.contains(&n) { "sorry" } else { "ok" }.to_owned());
        recorded(&project, "s.yaml", json!({"expected": {"output_contains": ["ok"]}}), outputs);
        project.run(&format!("run s.yaml {options}"))
    };
    run(0..2, "--output-file base.json");
    run(0..6, "--baseline base.json").exits(3).says("4 cases fell");
    run(2..4, "--baseline base.json").exits(0);
}
