//! Several agents, repeats, and where a run fails.

use assize_mock::{Answer, Mock};
use serde_json::{Value, json};

use super::{PYTHON, column};
use crate::harness::Project;

/// Thirty cases whose inputs are their numbers, and which pass on `yes`.
fn numbered(project: Project, config: &str, code: &str) -> Project {
    let case = |n: usize| json!({"name": format!("c{n}"), "input": n.to_string(), "tags": [if n < 10 { "low" } else { "high" }]});
    let cases = json!({"expected": {"output_equals": "yes"}, "cases": (0..30).map(case).collect::<Vec<_>>()});
    project.write("tests/evals/a.yaml", cases.to_string()).write("assize.yaml", config).write("bot.py", code);
    project
}

#[test]
fn only_a_difference_beyond_chance_is_called_real_and_each_agent_has_its_own_gate() {
    let agents = "agents:\n  poor: {module: bot, function: poor}\n  good: {module: bot, function: good}\n  near: {module: bot, function: near}";
    let code = "def wrong_below(n):\n    return lambda text: {'output': 'no' if int(text) < n else 'yes', 'cost_usd': 0.5}\n\
        good, near, poor = wrong_below(0), wrong_below(2), wrong_below(12)\n";
    let project = numbered(Project::new(), agents, code);
    let ran = project.run("run --min-pass-rate 0.8 --format json").exits(1);
    let report = ran.json();
    let rows = |key: &str, fields: [&str; 3]| -> Value {
        report[key].as_array().unwrap().iter().map(|row| json!(fields.map(|field| &row[field]))).collect()
    };
    assert_eq!(
        rows("agents", ["name", "passed", "cost_usd"]),
        json!([["good", 30, 15.0], ["near", 28, 15.0], ["poor", 18, 15.0]])
    );
    let differences = json!([["good", "poor", true], ["near", "poor", true], ["good", "near", false]]);
    assert_eq!(rows("differences", ["ahead", "behind", "real"]), differences);
    // Twelve of twelve changes in one direction, two-sided, for the first of three pairs.
    assert_eq!(report["differences"][0]["p_value"], 3.0 * 2.0 / 4096.0);
    assert_eq!(column(&ran, "id")[1], "default/c0@good");
    project.run("show latest").exits(0).says("No agent is clearly the best").says("could be chance");
    let alone = project.run("run --rejudge latest --agent good --format json").exits(0);
    assert_eq!(column(&alone, "id")[1], "default/c1");
}

#[test]
fn repeats_ask_the_agent_again_and_mark_the_cases_that_it_wavers_on() {
    let code = "import itertools\ncalls = itertools.count()\ndef run(text):\n    return 'no' if text == '7' and next(calls) == 0 else 'yes'\n";
    let report = numbered(Project::new(), PYTHON, code).run("run --repeats 3 --format json").exits(0).json();
    assert_eq!((&report["agents"][0]["answers"], &report["summary"]["cases"]), (&json!(90), &json!(30)));
    assert_eq!((&report["summary"]["unstable"], &report["cases"][7]["unstable"]), (&json!(1), &json!(true)));
    assert_eq!(report["cases"][7]["output"], "yes");
}

#[test]
fn failures_are_grouped_and_on_request_given_themes() {
    let themes = json!({"themes": [
        {"name": "Small numbers", "explanation": "It refuses them.", "failures": [1, 2, 99]},
        {"name": "Invented", "explanation": "", "failures": [0]},
    ]});
    let mock = Mock::start(move |_| Answer::text(themes.to_string()));
    let code = "def run(text):\n    return 'ask ada@example.com' if int(text) < 11 else 'yes'\n";
    let project = numbered(Project::judged_by(&mock), PYTHON, code);
    project.run("run").exits(1).says("tag low 10 of 10").says("tag high 1 of 20").says("criterion equals 11 of 30");
    assert_eq!(mock.count(), 0);
    let report = project.run("run --themes --redact --format json").exits(1).json();
    let theme =
        json!({"name": "Small numbers", "explanation": "It refuses them.", "cases": ["default/c0", "default/c1"]});
    assert_eq!((&report["themes"], &report["summary"]["calls"]), (&json!([theme]), &json!(1)));
    assert!(!mock.calls()[0].prompt().contains("ada@example.com"));
    project.run("run --themes --judge embedded").exits(2).says("chat model");
}

#[test]
fn a_check_that_an_agent_with_no_trace_cannot_fail_is_pointed_out() {
    let project = Project::new();
    project.write("tests/evals/a.yaml", "name: a\ninput: q\noutput: x\nexpected: {tools_not_called: [delete]}");
    project.run("run").exits(0).says("`tool_not_called` could not fail");
}
