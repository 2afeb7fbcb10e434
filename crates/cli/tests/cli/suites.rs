//! `assize run`, `init`, `create` and `validate`: finding cases, gates and outputs.

mod agents;
mod graders;
mod processes;
mod resuming;
mod several;
mod stored;

use assize_mock::Mock;
use serde_json::{Value, json};

use crate::harness::{Project, Ran};

const PYTHON: &str = "agent: {module: bot, function: run}\n";

/// A project that reaches `mock` and names no judge.
fn project(mock: &Mock) -> Project {
    Project::judged_by(mock).env("ASSIZE_JUDGE", "")
}

/// A recorded case that passes, or fails, one check.
fn recorded(name: &str, passes: bool) -> String {
    format!("name: {name}\ninput: hi\noutput: {passes}\nexpected: {{output_contains: [true]}}\n")
}

/// One key of each case.
fn column(ran: &Ran, key: &str) -> Value {
    ran.json()["cases"].as_array().unwrap().iter().map(|case| case[key].clone()).collect()
}

/// The criterion and the status of each grade of a case.
fn grades(case: &Value) -> Vec<String> {
    let word = |value: &Value| value.as_str().unwrap().to_owned();
    case["grades"]
        .as_array()
        .unwrap()
        .iter()
        .map(|grade| word(&grade["criterion"]) + " " + &word(&grade["status"]))
        .collect()
}

#[test]
fn a_new_project_runs_at_once_and_a_created_case_joins_it() {
    let project = Project::new();
    project.run("init").exits(0);
    project.run("run").exits(0).says("Passed 2 of 2");
    let created = project.run("create second -i 1042 -c 1042 -c shipped -t find_order").exits(0);
    project.write("tests/evals/second.yaml", created.stdout);
    project.run("validate").exits(0).says("3 cases in 1 suite");
    project.run("run").exits(0).says("Passed 3 of 3");
    let schema: Value = serde_json::from_str(&project.read("schemas/cases.json")).unwrap();
    assert_eq!(schema["definitions"]["Expected"]["additionalProperties"], false);
}

#[test]
fn init_replaces_nothing_of_the_users_unless_forced() {
    let project = Project::new();
    project.write("tests/evals/example.yaml", "mine").write("schemas/config.json", "mine");
    project.run("init").exits(0);
    project.write("assize.yaml", "judge: embedded");
    project.run("init").exits(0);
    let kept = ["tests/evals/example.yaml", "schemas/config.json", "assize.yaml"].map(|name| project.read(name));
    assert_eq!(kept, ["mine", "mine", "judge: embedded"]);
    project.run("init --force").exits(0);
    project.run("run").exits(0);
}

#[test]
fn every_file_is_found_and_keeps_its_id_however_it_is_selected() {
    let project = Project::new();
    project
        .write("tests/evals/top.yaml", recorded("a", true))
        .write("tests/evals/_draft.yaml", "not a case")
        .write("tests/evals/core/two.yml", format!("{}---\n{}tags: [slow]\n", recorded("b", true), recorded("c", true)))
        .write("tests/evals/core/deep/list.yaml", "\u{feff}- {name: d, input: x, output: y}\r\n");
    let ids = |line: &str| column(&project.run(&format!("run --format json {line}")).exits(0), "id");
    assert_eq!(ids(""), json!(["default/a", "core/b", "core/c", "core/deep/d"]));
    assert_eq!(ids("tests/evals/core/two.yml"), json!(["core/b", "core/c"]));
    assert_eq!(ids("-s core -t slow"), json!(["core/c"]));
    project.write("elsewhere/config.yaml", "suites: [{name: main, path: ../tests/evals/core, tags: [all]}]");
    assert_eq!(ids("-c elsewhere/config.yaml -t all"), json!(["main/b", "main/c", "main/deep/d"]));
}

#[test]
fn selecting_nothing_is_an_error() {
    let project = Project::new();
    project.run("run").exits(2).says("assize init");
    project.write("tests/evals/core/a.yaml", recorded("a", true) + "tags: [smoke]");
    project.run("run -t smoky").exits(2).says("did you mean `smoke`?");
    project.run("run -s kore").exits(2).says("did you mean `core`?");
    project.run("run --agent x").exits(2).says("no agent `x`");
    project.write("tests/evals/core/a.yaml", "name: a\ninput: hi\n");
    project.run("run").exits(2).says("there is no agent");
    project.run("validate").exits(0).says("there is no agent");
}

#[test]
fn validating_loads_the_agent_and_the_graders_and_asks_them_nothing() {
    let project = Project::new();
    project.write("bot.py", "def run(*args):\n    open('asked', 'w')\n").write("assize.yaml", PYTHON);
    let case = |module| format!("name: a\ninput: hi\ngraders: [{{type: custom, module: {module}, function: run}}]");
    project.write("tests/evals/a.yaml", case("bot")).run("validate").exits(0);
    assert!(!project.path("asked").exists());
    project.write("tests/evals/a.yaml", case("absent")).run("validate").exits(2).says("cannot load the grader");
    project.write("tests/evals/a.yaml", case("bot"));
    for agent in ["agent: {module: bot, function: rnu}", "agent: {command: [./absent]}"] {
        project.write("assize.yaml", agent).run("validate").exits(2).says("cannot load the agent");
    }
}

#[test]
fn what_would_be_ignored_is_refused_with_its_place() {
    let project = Project::new();
    for (rest, says) in [
        ("expected: {output_contain: [x]}", "did you mean `output_contains`?"),
        ("expectd: {}", "a.yaml:4:1"),
        ("graders: [{type: contain}]", "did you mean `contains`?"),
        ("graders: [{type: contains}]", "`values`"),
        ("graders: [{type: contains, values: [x], threshold: 1}]", "it takes no `threshold`"),
        ("graders: [{type: llm, model: gpt-4o, prompt: '{{ answr }}'}]", "no variable `answr`"),
        ("graders: [{type: llm, model: gpt-4o, prompt: 'Good? {output}', threshold: 4}]", "scale"),
        ("graders: [{type: llm, model: gpt-4o, prompt: 'Rate it 1-5', threshold: 70}]", "not on the scale"),
        ("graders: [{type: llm, model: gpt-4o, prompt: '{reference} {output}'}]", "`reference_output`"),
        ("gold: []", "`gold` is empty"),
        ("graders: [{type: gold}]", "`gold`"),
        ("expected: {output_matches: '('}", "a.yaml"),
        ("expected: {custom: {a: 1}}", "nothing reads"),
        ("turns: [{user: x}]", "both `input` and `turns`"),
        ("---\nname: a\ninput: x", "two cases have the id `default/a`"),
    ] {
        project.write("tests/evals/a.yaml", format!("name: a\ninput: hi\noutput: x\n{rest}\n"));
        project.run("validate").exits(2).says(says);
    }
}

#[test]
fn yaml_as_people_leave_it_is_read() {
    let project = Project::new();
    project.write("evaldeck.yaml", "agent:\nsuites:\nexecution:\ngraders:\nthresholds:\n  # min_pass_rate: 0.9\n");
    let first = "- &first\n  name: 12\n  input: q\n  output: 1.50\n  context: [a, b]\n  tags:\n  graders:\n  \
        expected: {task_completed: yes, output_contains: [1.50]}\n";
    project.write("tests/evals/a.yaml", format!("{first}- {{<<: *first, name: b, output: '1.5'}}"));
    let ran = project.run("run --format json").exits(1);
    assert_eq!((column(&ran, "verdict"), &column(&ran, "context")[0]), (json!(["pass", "fail"]), &json!("a\n\nb")));
}

#[test]
fn cases_come_from_a_data_file_and_share_what_their_file_says() {
    let project = Project::new();
    let rows = "name,question,answer,tags,output_contains,max_steps,tier\n\
        one,q,\"a 007 b\",\"x, y\",007,3,gold\ntwo,q,a b,,\"[\"\"a\"\", \"\"c\"\"]\",,\nthree,q,sorry,,,,\n";
    project.write("tests/evals/rows.csv", rows);
    project.write("tests/evals/all.yaml", "data: rows.csv\ntags: [shared]\nexpected: {output_not_contains: [sorry]}\n");
    let ran = project.run("run --format json").exits(1);
    assert_eq!(column(&ran, "id"), json!(["default/one", "default/two", "default/three"]));
    assert_eq!(column(&ran, "verdict"), json!(["pass", "fail", "fail"]));
    let first = &ran.json()["cases"][0];
    assert_eq!(grades(first), ["not_contains pass", "contains pass", "max_steps pass"]);
    assert_eq!((&first["tags"], &first["extra"]), (&json!(["shared", "x", "y"]), &json!({"tier": "gold"})));
    project.run("run --output-file tests/evals/rows.csv").exits(2).says("is being read");
}

#[test]
fn any_failure_fails_the_run_unless_a_threshold_tolerates_it() {
    let project = Project::new();
    for n in 0..5 {
        project.write(&format!("tests/evals/{n}.yaml"), recorded(&format!("c{n}"), n > 0));
    }
    for (thresholds, code) in [
        ("{}", 1),
        ("{min_pass_rate: 0.0}", 1),
        ("{min_pass_rate: 0.8}", 0),
        ("{min_pass_rate: 0.9}", 1),
        ("{min_pass_rate: 0.0, max_failures: 1}", 0),
        ("{min_pass_rate: 0.5, max_failures: 0}", 1),
        ("{min_pass_rate: 80}", 2),
    ] {
        project.write("evaldeck.yaml", format!("thresholds: {thresholds}")).run("run").exits(code);
    }
    project.write("evaldeck.yaml", "").run("run --min-pass-rate 0.8").exits(0);
}

#[test]
fn junit_names_each_suite_and_keeps_the_text_of_an_error() {
    let project = Project::new();
    project.write("assize.yaml", PYTHON).write("bot.py", "def run(text):\n    return str(1 // int(text))\n");
    project.write(
        "tests/evals/sums/a.yaml",
        "- {name: zero, input: '0'}\n- {name: '[b]', input: '1', expected: {output_equals: '2'}}",
    );
    project.run("run -v -o junit --output-file results.out").exits(1).says("sums/[b]").says("ZeroDivisionError");
    let junit = project.read("results.out");
    for part in [
        "<testsuite name=\"sums\"",
        "<testcase name=\"zero\"",
        "<error message=\"The agent failed: ZeroDivisionError",
        "<failure",
    ] {
        assert!(junit.contains(part), "{part} is not in {junit}");
    }
}
