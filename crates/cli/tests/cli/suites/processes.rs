//! An agent's processes: they end with it, and what they write wrongly is said at once.

use std::process::Command;

use crate::harness::{Project, Ran, signal, wait_until};

/// Starts a child that would live for ten minutes, and then does what the input says.
const BOT: &str = "
import os, subprocess, time
def run(text):
    child = subprocess.Popen(['sleep', '600'])
    with open('starting', 'w') as file:
        file.write(str(child.pid))
    os.rename('starting', 'child')
    if text == 'crash':
        os._exit(1)
    if text == 'hang':
        time.sleep(600)
    return 'done'
";

fn suite(input: &str, timeout: u32) -> Project {
    let project = Project::new();
    project.write("assize.yaml", super::PYTHON).write("bot.py", BOT).write(
        "tests/evals/a.yaml",
        format!("{{name: a, input: {input}, timeout: {timeout}, expected: {{output_equals: done}}}}"),
    );
    project
}

fn wait_for_the_child_to_end(project: &Project) {
    wait_until(|| {
        let state = Command::new("ps").args(["-o", "stat=", "-p", &project.read("child")]).output().unwrap().stdout;
        state.trim_ascii().first().is_none_or(|state| *state == b'Z')
    });
}

#[test]
fn its_children_end_when_it_answers_crashes_or_times_out() {
    for (input, timeout, code) in [("answer", 600, 0), ("crash", 600, 3), ("hang", 3, 3)] {
        let project = suite(input, timeout);
        project.run("run").exits(code);
        wait_for_the_child_to_end(&project);
    }
}

#[test]
fn its_children_end_however_assize_does() {
    for name in ["INT", "TERM", "HUP", "KILL"] {
        let project = suite("hang", 600);
        let running = project.start("run");
        wait_until(|| project.path("child").exists());
        signal(&running, name);
        Ran::end_of(running);
        wait_for_the_child_to_end(&project);
    }
}

#[test]
fn an_answer_that_cannot_be_parsed_says_so() {
    let project = Project::new();
    project.write("assize.yaml", "agent: {command: [python3, bot.py]}");
    project.write("tests/evals/a.yaml", "{name: a, input: q, timeout: 100, expected: {output_equals: done}}");
    for answer in [r#"{"id": %s, "output": "cut"#, r#"{"id": %s, "output": NaN}"#, r#"{"id": %s, "output": "\ud800"}"#]
    {
        let bot = format!(
            "import json, sys\nfor line in sys.stdin:\n    print(r'{answer}' % json.dumps(json.loads(line)['id']), flush=True)"
        );
        project.write("bot.py", bot).run("run").exits(3).says("is not one JSON object");
    }
}
