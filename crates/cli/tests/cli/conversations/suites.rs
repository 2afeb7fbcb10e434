//! Checks over a suite's conversation, what it cost, and how reliably it passes.

use assize_mock::Mock;
use serde_json::{Value, json};

use super::bank;
use crate::harness::Project;

/// It calls the tool that each message names, and costs what `PRICE` says.
const BOT: &str = "
import os
def run(text, history, repeat):
    if text == 'crash':
        raise ValueError('down')
    step = {'type': 'tool_call', 'tool_name': text, 'tool_args': {'n': len(history)}, 'tool_result': 'did ' + text}
    cost = {'cost_usd': float(os.environ['PRICE'])} if os.environ.get('PRICE') else {}
    return {'output': f'try {repeat} after {history}', 'steps': [step], 'duration_ms': 2000, **cost}
";

fn suite(project: Project, case: &str) -> Project {
    project.write("assize.yaml", "agent: {module: bot, function: run}").write("bot.py", BOT);
    project.write("tests/evals/a.yaml", format!("{{name: a, {case}}}"));
    project
}

const TURNS: &str = "turns: [{user: pay}, {user: chat}]";

#[test]
fn a_cases_tool_checks_cover_every_turn_and_a_turns_only_its_own() {
    for (keys, code) in [
        ("expected: {tools_not_called: [pay]}", 1),
        ("graders: [{type: tool_not_called, params: {forbidden: [pay]}}]", 1),
        ("expected: {max_tool_calls: 1}", 1),
        ("expected: {tools_called: [pay], tool_call_order: [pay, chat], tool_calls: [{name: pay, args: {n: 0}}]}", 0),
    ] {
        suite(Project::new(), &format!("{TURNS}, {keys}")).run("run").exits(code);
    }
    let project = suite(Project::new(), &format!("{TURNS}, expected: {{tools_not_called: [pay]}}"));
    project.run("run").says("fail Turn 1: The agent called the forbidden \"pay\"");
    suite(Project::new(), "turns: [{user: pay}, {user: chat, expected: {tools_not_called: [pay]}}]")
        .run("run")
        .exits(0);
}

#[test]
fn a_forbidden_call_fails_the_case_though_the_agent_then_crashes() {
    let project = suite(Project::new(), "turns: [{user: pay}, {user: crash}], expected: {tools_not_called: [pay]}");
    project.run("run").exits(1).says("forbidden");
}

#[test]
fn a_saved_report_is_judged_again_with_the_calls_of_every_turn() {
    let project = suite(Project::new(), TURNS);
    project.run("run --output-file old.json").exits(0);
    let project = suite(
        project,
        "turns: [{user: pay, expected: {tools_called: [pay]}}, {user: chat}], expected: {max_tool_calls: 1}",
    );
    project.run("run --rejudge old.json").exits(1).says("Too many tool calls: 2");
}

#[test]
fn a_judge_sees_the_earlier_calls_and_the_agent_does_not() {
    let mock = Mock::passing();
    let project = suite(Project::judged_by(&mock), &format!("{TURNS}, graders: [{{type: faithfulness}}]"));
    let output = project.run("run --format json").exits(0).json()["cases"][0]["output"].take();
    assert!(!output.as_str().unwrap().contains("did pay"));
    let prompt = mock.calls()[0].prompt();
    assert!(prompt.find("tool: did pay").unwrap() < prompt.find("Result: \"did chat\"").unwrap(), "{prompt}");
    project.run("show latest default/a").exits(0).says("Criterion: faithfulness");
}

#[test]
fn a_call_in_a_sharegpt_transcript_is_seen() {
    let project = Project::new();
    let from = |who, value| json!({"from": who, "value": value});
    let turns = [
        from("human", "Hi"),
        from("function_call", r#"{"name": "wipe"}"#),
        from("observation", "ok"),
        from("gpt", "Hello"),
    ];
    project.rows("tests/evals/a.jsonl", [json!({"conversations": turns})]);
    project.write("tests/evals/a.yaml", "{data: a.jsonl, expected: {tools_not_called: [wipe]}}").run("run").exits(1);
}

#[test]
fn an_agent_continues_a_transcript_and_is_not_blamed_for_its_calls() {
    let project = suite(Project::new(), "data: a.jsonl, expected: {tools_not_called: [balance]}");
    project.rows("tests/evals/a.jsonl", [bank("1,204.17")]);
    let case = project.run("run --format json").exits(0).json()["cases"][0].take();
    assert_eq!(case["input"], "Thanks, bye.");
    assert!(case["output"].as_str().unwrap().contains("{'role': 'tool', 'content': '1,204.17'}"), "{case}");
    project.run("run --rejudge latest").exits(0);
    project.write("assize.yaml", "agent: {recorded: true}").run("run").exits(1).says("Turn 1: The agent called");
}

#[test]
fn a_models_reasoning_is_not_its_answer() {
    let mock = Mock::replying("<think>Lisbon? No.</think>Madrid.");
    let project = Project::judged_by(&mock);
    project.write("assize.yaml", "agent: {model: 'openai:thinker'}");
    project.write("tests/evals/a.yaml", "{name: a, input: Capital?, expected: {output_contains: [Lisbon]}}");
    assert_eq!(project.run("run --format json").exits(1).json()["cases"][0]["output"], "Madrid.");
}

#[test]
fn cost_and_time_add_up_over_the_turns_and_an_unknown_cost_never_passes() {
    let run = |limit: &str, price| {
        suite(Project::new().env("PRICE", price), &format!("{TURNS}, expected: {{{limit}}}")).run("run")
    };
    run("max_cost_usd: 0.2, max_seconds: 4", "0.1").exits(0);
    run("max_cost_usd: 0.15", "0.1").exits(1).says("The agent cost $0.2, over the limit of $0.15");
    run("max_seconds: 3", "0.1").exits(1).says("The agent took 4 s");
    run("max_cost_usd: 1", "").exits(3).says("does not record what the answer cost");
}

#[test]
fn a_files_cost_and_time_come_from_its_columns() {
    let project = Project::new();
    project.write("a.csv", "input,output,Cost USD,latency_ms\nq,a,$0.01,900\nq,a,0.50,900\nq,a,0.01,9000\nq,a,,900\n");
    project.write("tests/evals/a.yaml", "{data: ../../a.csv, expected: {max_cost_usd: 0.1, max_seconds: 1}}");
    let cases = project.run("run --format json").exits(1).json()["cases"].take();
    assert_eq!([0, 1, 2, 3].map(|case| &cases[case]["verdict"]), ["pass", "fail", "fail", "review"]);
}

#[test]
fn a_baselines_report_shows_the_change_in_cost_and_latency() {
    let project = suite(Project::new().env("PRICE", "0.01"), TURNS);
    project.run("run --output-file base.json").exits(0);
    let project = project.env("PRICE", "0.03");
    project
        .run("run --baseline base.json")
        .exits(0)
        .says("Cost of a case 1 $0.0200 $0.0600 +$0.0400")
        .says("Latency of a case 1 4.000 s");
    let diff = project.run("diff base.json latest --format json").json();
    assert_eq!((&diff["cost_usd"]["new"], &diff["seconds"]["delta"]["value"]), (&json!(0.06), &json!(0.0)));
}

#[test]
fn repeats_give_the_chance_that_several_tries_all_pass() {
    let cases = "cases: [{name: flaky, input: x, expected: {output_matches: 'try [012]'}}, {name: sure, input: x}, {name: down, input: crash}]";
    let project = suite(Project::new(), cases);
    project.run("run --repeats 4").says("pass^2 0.750").says("leaves out 1 task");
    let reliability = project.summary()["reliability"].take();
    let values: Value = reliability["pass_k"].as_array().unwrap().iter().map(|all| all["value"].clone()).collect();
    assert_eq!(values, json!([0.875, 0.75, 0.625, 0.5]));
    assert!(reliability["pass_k"][3]["low"].as_f64() < Some(0.2));
}
