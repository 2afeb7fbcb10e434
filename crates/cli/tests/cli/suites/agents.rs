//! Each kind of agent, and what happens when one misbehaves.

use assize_mock::{Answer, Mock};
use serde_json::json;

use super::{PYTHON, column, grades, project};
use crate::harness::Project;

/// A project whose cases are named after their inputs, and pass on any answer.
fn asking(config: &str, inputs: &[&str]) -> Project {
    let project = Project::new();
    let cases: Vec<_> = inputs.iter().map(|input| json!({"name": input, "input": input})).collect();
    project.write("assize.yaml", config).write("tests/evals/a.yaml", json!(cases).to_string());
    project
}

#[test]
fn a_python_function_may_be_sync_or_async_and_take_the_history_or_not() {
    let project = asking("", &[]);
    project.write("tests/evals/a.yaml", "name: a\nturns: [{user: one}, {user: two}]");
    let code = "def plain(text):\n    print('noise')\n    return text\n\
        async def both(text, history):\n    return ' '.join(f'{m.role}={m.content}' for m in history) or 'first'\n\
        def setting(text, model='small'):\n    return model\n\
        def traced(text):\n    return {'output': {'a': 1}, 'steps': [{'type': 'tool_call', 'tool_name': 't'}]}\n\
        class Bot:\n    def run(self, text):\n        yield from ('str', 'eam')\n";
    project.write("pkg/bot.py", code);
    for (agent, output) in [
        ("function: plain", "two"),
        ("function: both", "user=one assistant=first"),
        ("function: setting", "small"),
        ("function: traced", r#"{"a":1}"#),
        ("class_name: Bot, function: run", "stream"),
    ] {
        project.write("assize.yaml", format!("agent: {{module: pkg.bot, {agent}}}"));
        assert_eq!(column(&project.run("run --format json").exits(0), "output"), json!([output]));
    }
    project.write("assize.yaml", "agent: {module: pkg.bot, function: plain}").run("run -v").exits(0).says("noise");
}

#[test]
fn an_agent_that_cannot_load_stops_the_run_and_leaves_none_behind() {
    let project = asking(PYTHON, &["a"]);
    project.write("bot.py", "import nowhere_to_be_found").run("run").exits(2).says("nowhere_to_be_found");
    project.write("bot.py", "").run("run").exits(2).says("has no attribute 'run'");
    project.write("assize.yaml", "agent: {command: [./missing]}").run("run").exits(2).says("cannot start");
    project.run("show latest").exits(2).says("no runs");
}

#[test]
fn a_crash_or_a_hang_is_the_error_of_its_own_case_alone() {
    let project = asking(PYTHON, &[]);
    let cases = "[{name: a, input: fine}, {name: b, input: raise}, {name: c, input: die}, {name: d, input: hang, timeout: 0.5}, {name: e, input: fine}]";
    let code = "import os, time\ndef run(text):\n    if text == 'raise': raise KeyError('lost')\n    \
        if text == 'die': os._exit(7)\n    time.sleep(600 if text == 'hang' else 0.1)\n    return 'ok'\n";
    let ran = project.write("tests/evals/a.yaml", cases).write("bot.py", code).run("run --format json").exits(3);
    assert_eq!(column(&ran, "verdict"), json!(["pass", "error", "error", "error", "pass"]));
    ran.says("KeyError: 'lost' (bot.py, line 3)").says("exit status: 7").says("timed out after 0.5 s");
}

#[test]
fn answers_are_asked_for_at_once_up_to_the_number_of_workers() {
    let project = asking(PYTHON, &["a", "b", "c", "d", "e", "f"]);
    let code = "import threading, time\nmeet, open = threading.Barrier(3), []\ndef run(text):\n    open.append(text)\n    \
        meet.wait(20)\n    time.sleep(0.05)\n    seen = len(open)\n    meet.wait(20)\n    open.remove(text)\n    return str(seen)\n";
    let ran = project.write("bot.py", code).run("run -w 3 --format json").exits(0);
    assert_eq!(column(&ran, "output"), json!(["3", "3", "3", "3", "3", "3"]));
}

#[test]
fn only_a_crash_is_tried_again() {
    let project = asking(&format!("{PYTHON}execution: {{retries: 1}}"), &[]);
    let code = "seen = []\ndef run(text):\n    seen.append(text)\n    \
        if seen.count(text) == 1 and text == 'flaky': raise OSError\n    return f'try {seen.count(text)}'\n";
    let cases = "expected: {output_contains: [try 2]}\ncases: [{name: a, input: flaky}, {name: b, input: wrong}]";
    let ran = project.write("bot.py", code).write("tests/evals/a.yaml", cases).run("run --format json").exits(1);
    assert_eq!(column(&ran, "output"), json!(["try 2", "try 1"]));
}

#[test]
fn a_command_speaks_json_lines_and_is_never_sent_the_right_answer() {
    let project = asking("agent: {command: python3 -u bot.py, env: {WHO: '${PERSON}'}}", &[]).env("PERSON", "Ada");
    let code = "import json, os, sys\nfor line in sys.stdin:\n    r = json.loads(line)\n    print('a log line')\n    \
        answer = {'error': 'no can do'} if r['input'] == 'bad' else {'output': os.environ['WHO'] + line}\n    \
        print(json.dumps({'id': r['id'], **answer}))\n";
    let cases = "[{name: a, input: good, reference: secret, metadata: {tier: 2}, expected: {output_contains: [Ada, tier]}}, {name: b, input: bad}]";
    let ran = project.write("bot.py", code).write("tests/evals/a.yaml", cases).run("run --format json").exits(3);
    assert_eq!(column(&ran, "verdict"), json!(["pass", "error"]));
    assert!(!column(&ran, "output").to_string().contains("secret"));
    ran.says("no can do");
}

#[test]
fn a_command_may_answer_once_and_exit_but_must_repeat_the_id() {
    let project = asking("agent: {command: [python3, bot.py]}\nexecution: {workers: 1}", &["a", "b", "c"]);
    project.write(
        "bot.py",
        "import json\nr = json.loads(input())\nprint(json.dumps({'id': r['id'], 'output': r['input']}))",
    );
    assert_eq!(column(&project.run("run --format json").exits(0), "output"), json!(["a", "b", "c"]));
    project.write("bot.py", "input()\nprint('{\"output\": \"x\"}')").run("run").exits(3).says("`id`");
}

#[test]
fn an_endpoint_gets_its_own_body_and_its_key_is_never_stored() {
    let mock = Mock::start(|call| match call.prompt().as_str() {
        "bad" => Answer::status(500, format!("wrong key {}", call.header("authorization").unwrap())),
        said => Answer::text(format!("you said {said}")),
    });
    let config = json!({"agent": {
        "url": format!("{}/v1/chat/completions", mock.url()),
        "headers": {"Authorization": "Bearer ${TOKEN}"},
        "body": {"model": "m", "messages": "{{ messages }}"},
        "output_path": "choices[0].message.content",
    }});
    let project =
        asking(&config.to_string(), &["\"{{ input }}\"", "bad"]).env("TOKEN", "hunter2").env("NO_PROXY", "127.0.0.1");
    let ran = project.run("run --format json").exits(3);
    assert_eq!(column(&ran, "output"), json!(["you said \"{{ input }}\"", ""]));
    assert_eq!(mock.calls()[0].header("authorization"), Some("Bearer hunter2"));
    assert!(!ran.stdout.contains("hunter2"));
    ran.says("HTTP 500");
}

#[test]
fn a_model_under_test_is_asked_afresh_while_its_judge_is_cached() {
    let mock =
        Mock::start(
            |call| if call.model() == "writer" { Answer::text("Porto").tokens(10, 2) } else { Answer::pass(call) },
        );
    let project = project(&mock);
    project.write("assize.yaml", "judge: gpt-4o-mini\nagent: {model: 'openai:writer', prompt: Be brief.}");
    project
        .write("tests/evals/a.yaml", "name: a\nturns: [{user: I am moving}, {user: Where?}]\ngraders: [{type: llm}]");
    project.run("run --dry-run").exits(0).says("3 calls");
    assert_eq!(mock.count(), 0);
    project.run("run").exits(0);
    assert_eq!(project.run("run --format json").exits(0).json()["agents"][0]["tokens"], 24);
    let models: Vec<_> = mock.calls().iter().map(|call| call.model().to_owned()).collect();
    assert_eq!(models, ["writer", "writer", "gpt-4o-mini", "writer", "writer"]);
    let second = mock.calls()[1].prompt();
    assert!(second.starts_with("Be brief.") && second.contains("user: I am moving\nassistant: Porto"), "{second}");
    project.run("run --batch").exits(2).says("--rejudge");
}

#[test]
fn a_run_is_judged_again_without_its_agent_from_the_store_or_its_report() {
    let project = asking(PYTHON, &[]);
    project.write(
        "bot.py",
        "def run(text):\n    return {'output': text.upper(), 'steps': [{'type': 'tool_call', 'tool_name': 't'}]}",
    );
    let cases = |wanted: &str, second: &str| {
        format!(
            "expected: {{output_equals: {wanted}, tools_called: [t]}}\ncases: [{{name: a, turns: [{{user: x}}, {{user: y}}]}}, {second}]"
        )
    };
    project.write("tests/evals/a.yaml", cases("N", "{name: b, input: y}")).run("run --output-file old.json").exits(1);
    project
        .write("bot.py", "raise SystemExit")
        .write("tests/evals/a.yaml", cases("Y", "{name: b, input: z}, {name: new, input: y}"));
    for source in ["latest", "old.json"] {
        let ran = project.run(&format!("run --rejudge {source} --format json")).exits(3);
        assert_eq!(column(&ran, "verdict"), json!(["pass", "error", "error"]));
        assert_eq!(grades(&ran.json()["cases"][0]), ["tool_called pass", "equals pass"]);
        ran.says("another input").says("none for 1 of the 3");
    }
    project.run("resume latest").exits(2).says("--rejudge");
}
