//! τ-bench's 200 recorded conversations.

use assize_mock::Mock;
use serde_json::{Value, json};

use crate::harness::{Project, data};

const PUBLISHED: [&str; 4] = ["pass^1 0.420", "pass^2 0.273", "pass^3 0.220", "pass^4 0.200"];

fn with_tau(project: Project) -> (Project, Vec<Value>) {
    let file = std::fs::read(data("tau_airline.json")).unwrap();
    project.write("tau.json", &file);
    (project, serde_json::from_slice(&file).unwrap())
}

fn failed(report: &Value) -> Vec<bool> {
    report["cases"].as_array().unwrap().iter().map(|case| case["verdict"] != "pass").collect()
}

#[test]
#[ignore = "needs the public data"]
fn a_forbidden_tool_fails_exactly_the_conversations_that_call_it() {
    let mock = Mock::passing();
    let (project, rows) = with_tau(Project::judged_by(&mock));
    let cancels = |message: &Value| message["tool_calls"][0]["function"]["name"] == "cancel_reservation";
    let cancelling: Vec<_> = rows.iter().map(|row| row["traj"].as_array().unwrap().iter().any(cancels)).collect();
    assert_eq!((cancelling.len(), cancelling.iter().filter(|cancels| **cancels).count()), (200, 46));

    project.write("tests/evals/a.yaml", "{data: ../../tau.json, expected: {tools_not_called: [cancel_reservation]}}");
    let report = project.run("run --format json").exits(1).json();
    assert_eq!((failed(&report), &report["agents"][0]["tool_calls"]), (cancelling.clone(), &json!(1164)));
    project
        .write("r.yaml", "{scale: pass_fail, checks: {tools_not_called: [cancel_reservation]}, criteria: [use: goal]}");
    assert_eq!(failed(&project.run("judge tau.json --rubric r.yaml --format json").exits(0).json()), cancelling);
}

#[test]
#[ignore = "needs the public data"]
fn its_trials_replayed_as_repeats_give_the_published_figures() {
    const REPLAY: &str = "
import json
rewards = {(row['task_id'], row['trial']): row['reward'] for row in json.load(open('tau.json'))}
def run(task, repeat):
    return f'reward {rewards[int(task), repeat]}'
def rewarded(trace, case):
    return case.metadata['reward'] == 1
";
    let (project, _) = with_tau(Project::new());
    project.write("replay.py", REPLAY).write("assize.yaml", "agent: {module: replay, function: run}");
    let cases: Vec<_> = (0..50).map(|task| json!({"name": format!("t{task}"), "input": task.to_string()})).collect();
    project
        .write("tests/evals/a.yaml", json!({"expected": {"output_equals": "reward 1.0"}, "cases": cases}).to_string());
    PUBLISHED.into_iter().fold(project.run("run --repeats 4"), |ran, figure| ran.says(figure));

    // As they are recorded, the trials of a task are a group.
    project.write(
        "tests/evals/a.yaml",
        "{data: ../../tau.json, graders: [{type: custom, module: replay, function: rewarded}]}",
    );
    PUBLISHED.into_iter().fold(project.write("assize.yaml", "").run("run"), |ran, figure| ran.says(figure));
}
