//! The config's privacy settings reach every request of every command, and a report can be redacted.

use assize_mock::{Answer, Call, Mock};
use serde_json::{Value, json};

use crate::{harness::Project, serve::Served};

const CONFIG: &str = "redact: ['MRN-\\d+']\nwithhold: [passages, patient]\n";
const REDACTED: &str = "MRN-7345";
const WITHHELD: &str = "Quillfeather";

/// Fails the cases whose number is odd, and quotes a private value that it was never sent.
fn judge() -> Mock {
    Mock::start(|call| {
        let asks_for = |key| call.schema().is_some_and(|schema| schema["properties"].get(key).is_some());
        match call.prompt() {
            _ if asks_for("themes") => Answer::text(r#"{"themes": []}"#),
            _ if asks_for("description") => Answer::text(r#"{"explanation": "So.", "description": "Better."}"#),
            prompt if call.model() == "gpt-4o" => Answer::text(prompt),
            prompt => Answer::grade(call, !prompt.contains("odd answer")),
        }
    })
}

/// A row with a private value in every field.
fn row(n: usize) -> Value {
    let text = |field: &str| format!("{field} {n} of {REDACTED}");
    let step = json!({"type": "tool_call", "tool_name": text("tool"), "tool_args": {text("key"): text("argument"),
        "patient": WITHHELD}, "tool_result": text("result"), "error": text("error")});
    json!({
        "id": text("id"), "input": text("input"), "output": text(["even answer", "odd answer"][n % 2]),
        "reference": text("reference"), "passages": [WITHHELD], "system": text("system"), "group": text("group"),
        "history": [{"role": "user", "content": text("turn")}], "trace": {"steps": [step]}, "label": n % 4 < 3,
        "patient": WITHHELD, "note": text("note"), "record": {"patient": WITHHELD, "ward": text("ward")},
    })
}

fn rubric() -> String {
    let text = |part: &str| format!("{part} for {REDACTED}");
    let example = json!({"output": text("example"), "context": WITHHELD, "score": 1, "explanation": text("why")});
    let prompt = format!(
        "{} {{{{ id }}}} {{{{ system }}}} {{{{ group }}}} {{{{ note }}}} {{{{ record }}}} {{{{ output }}}}",
        text("prompt")
    );
    let criteria = json!([
        {"name": "described", "description": text("description"), "levels": {"pass": text("level")}, "examples": [example]},
        {"name": "prompted", "prompt": prompt},
    ]);
    json!({"name": "private", "scale": "pass_fail", "criteria": criteria}).to_string()
}

fn leak(call: &Call) -> Option<&'static str> {
    [REDACTED, WITHHELD].into_iter().find(|marker| call.raw.contains(marker))
}

/// Runs a command that must call a judge, and send it nothing private.
#[track_caller]
fn calls_privately(project: &Project, mock: &Mock, folder: &str, line: &str) {
    let before = mock.count();
    let ran = project.command(line).current_dir(project.path(folder)).output().unwrap();
    assert!(mock.count() > before, "`{line}` called no judge: {ran:?}");
    for call in mock.calls().iter().chain(&mock.batch_requests()) {
        assert_eq!(leak(call), None, "`{line}` sent {}", call.raw);
    }
}

#[test]
fn a_marker_in_every_field_is_in_no_request_of_any_command() {
    let mock = judge();
    let project = Project::judged_by(&mock);
    project
        .write("assize.yaml", CONFIG)
        .write("work/deep/rubric.yaml", rubric())
        .rows("work/deep/a.jsonl", (0..40).map(row));
    project.rows(
        "work/deep/b.jsonl",
        (0..40).map(row).map(|mut row| {
            row["output"] = format!("Other words on {REDACTED}").into();
            row
        }),
    );
    let graders = json!([
        {"type": "llm", "task": format!("Helps {REDACTED}")},
        {"type": "llm", "task": format!("Greets {REDACTED}"), "prompt": "{task} {description} {expected} {output}"},
        {"type": "llm_rubric", "task": format!("Thanks {REDACTED}"), "rubric": {"tone": format!("Kind to {REDACTED}")}},
    ]);
    let checked = json!({"name": "checked", "input": "q", "output": "a", "metadata": {"patient": WITHHELD},
        "expected": {"output_contains": [WITHHELD, REDACTED]}});
    let rows = json!({"name": "rows", "description": REDACTED, "data": "a.jsonl", "graders": graders});
    project.write("work/deep/s.yaml", json!([rows, checked]).to_string());
    project.write("model.yaml", format!("{CONFIG}agent: {{model: 'openai:gpt-4o', prompt: 'Serve {REDACTED}'}}"));

    let judge = "judge a.jsonl --rubric rubric.yaml";
    for line in [
        format!("{judge} --output-file saved.json"),
        "tune latest --output-file tuned.yaml".to_owned(),
        format!("{judge} --single-call"),
        format!("{judge} --judge anthropic --batch"),
        format!("{judge} --judge gemini-decisions"),
        format!("{judge} --judge gemini --judge deepseek --repeats 2"),
        "judge saved.json --rubric correctness".to_owned(),
        "judge a.jsonl --rubric gold".to_owned(),
        format!("compare a.jsonl b.jsonl --criterion {REDACTED}"),
        "audit a.jsonl --rubric rubric.yaml --sample 10".to_owned(),
        "run s.yaml --themes --output-file suite.json".to_owned(),
        "run s.yaml --rejudge suite.json --no-cache".to_owned(),
        "judge suite.json --rubric relevance --no-cache".to_owned(),
        "run s.yaml --config ../../model.yaml".to_owned(),
    ] {
        calls_privately(&project, &mock, "work/deep", &line);
    }
    let asked = |words: &str| mock.calls().iter().any(|call| call.raw.contains(words));
    assert!(["\"themes\"", "People's verdict", "Helps [PRIVATE_1]", "Serve [PRIVATE_1]"].into_iter().all(asked));

    let (served, before) = (Served::start(&project, "--store empty"), mock.count());
    served.upload("/api/runs", &project, "work/deep/a.jsonl", &[("rubric", &rubric())]);
    crate::harness::wait_until(|| mock.count() >= before + 80);
    assert_eq!(mock.calls().iter().find_map(leak), None);
}

#[test]
fn a_column_stays_withheld_under_the_name_that_its_first_file_gave_it() {
    let mock = judge();
    let project = Project::judged_by(&mock);
    project.write("a.csv", format!("input,output,Case notes\nWhy?,Because.,{WITHHELD}\n"));
    project.write("s.yaml", "{data: a.csv, columns: {context: Case notes}, graders: [{type: llm}]}");
    project.write("assize.yaml", "withhold: [case_notes]");
    let lines = [
        "judge a.csv --column context=case_notes --rubric relevance --output-file one.json",
        "judge one.json --rubric correctness --output-file two.json",
        "judge two.json --rubric correctness --no-cache",
        "run s.yaml --output-file three.json",
        "judge three.json --rubric correctness --no-cache",
    ];
    lines.into_iter().for_each(|line| calls_privately(&project, &mock, ".", line));
    project.run("judge two.json --rubric faithfulness").exits(2).says("withheld");
}

#[test]
fn a_resumed_run_follows_the_config_as_it_is_now_and_still_shows_each_prompt() {
    let is_down = std::sync::Arc::new(std::sync::atomic::AtomicBool::new(true));
    let down = is_down.clone();
    let mock = Mock::start(move |call| match down.load(std::sync::atomic::Ordering::SeqCst) {
        true if call.prompt().contains("odd answer") => Answer::text("hm"),
        _ => Answer::pass(call),
    });
    let project = Project::judged_by(&mock);
    let numbered = (0..4).map(|n| json!({"input": REDACTED, "output": row(n)["output"], "passages": WITHHELD}));
    project.rows("a.jsonl", numbered);
    let needy = project.run("judge a.jsonl --rubric faithfulness --format json").exits(3).json()["run"].take();
    project.run("judge a.jsonl --rubric correctness").exits(3);
    is_down.store(false, std::sync::atomic::Ordering::SeqCst);

    let before = mock.count();
    project.write("assize.yaml", CONFIG).run("resume latest").exits(0).says("Privacy settings were added");
    project.run(&format!("resume {}", needy.as_str().unwrap())).exits(2).says("withheld");
    assert_eq!(Vec::from_iter(mock.calls()[before..].iter().map(leak)), [None, None]);
    let prompt =
        |case| project.run(&format!("show latest {case} --format json")).json()["exchanges"][0]["prompt"].take();
    assert!(prompt(1).as_str().unwrap().contains(REDACTED) && prompt(2).as_str().unwrap().contains("[PRIVATE_1]"));
}

#[test]
fn a_running_server_follows_a_config_that_was_written_after_it_started() {
    let mock = judge();
    let project = Project::judged_by(&mock);
    let served = Served::start(project.rows("a.jsonl", [row(0)]), "");
    project.write("assize.yaml", CONFIG);
    served.upload("/api/runs", &project, "a.jsonl", &[("rubric", "correctness")]);
    crate::harness::wait_until(|| mock.count() == 1);
    assert_eq!(leak(&mock.calls()[0]), None);
}

#[test]
fn a_model_under_test_gets_placeholders_and_its_answer_gets_the_values_back() {
    let mock = judge();
    let project = Project::judged_by(&mock);
    project.write("assize.yaml", format!("{CONFIG}agent: {{model: 'openai:gpt-4o'}}"));
    let case =
        json!({"name": "a", "input": REDACTED, "context": WITHHELD, "expected": {"output_contains": [REDACTED]}});
    project.write("s.yaml", case.to_string()).run("run s.yaml").exits(0).says("without the cases' context");
    assert_eq!(leak(&mock.calls()[0]), None);
}

#[test]
fn a_broad_pattern_leaves_the_scale_and_the_tags_whole() {
    let mock = Mock::replying("SCORE: 90");
    let project = Project::judged_by(&mock);
    project.write("r.yaml", "{threshold: 80, criteria: [{name: q, description: It names ward 73456.}]}");
    project.write("a.csv", "input,output\nWhere is bed 12?,In ward 73456.\n");
    project.run(r"judge a.csv --rubric r.yaml --redact-pattern \d+ --min-pass-rate 1").exits(0);
    let prompt = mock.calls()[0].prompt();
    assert!(
        ["0 to 100", "names ward [PRIVATE_2]", "In ward [PRIVATE_2]"].iter().all(|words| prompt.contains(words)),
        "{prompt}"
    );
    assert_eq!(prompt.matches("[PRIVATE_").count(), 3, "{prompt}");
}

#[test]
fn a_redacted_report_has_the_same_figures_and_nothing_private_in_any_format() {
    let mock = Mock::start(|call| {
        let verdict = if call.prompt().contains("odd answer") { "FAIL" } else { "PASS" };
        Answer::text(format!("It tells {WITHHELD} that 4821 opens {REDACTED}.\nVERDICT: {verdict}\nWINNER: TIE"))
    });
    let project = Project::judged_by(&mock);
    let rows = || {
        (0..12).map(|n| {
            let mut row = row(n);
            row["input"] = format!("I am {WITHHELD}. My PIN is 4821. Write to ann.lee@example.org").into();
            row
        })
    };
    project.write("rubric.yaml", rubric()).rows("a.jsonl", rows());
    project.rows(
        "b.jsonl",
        rows()
            .map(|row| json!({"id": row["id"], "input": row["input"], "history": row["history"], "output": REDACTED})),
    );
    project.write("s.yaml", json!({"data": "a.jsonl", "graders": [{"type": "llm", "task": REDACTED}]}).to_string());
    for line in [
        "judge a.jsonl --rubric rubric.yaml",
        "run s.yaml",
        "compare a.jsonl b.jsonl",
        "audit a.jsonl --rubric correctness",
    ] {
        project.write("assize.yaml", "");
        let whole = project.run(&format!("{line} --meta by={REDACTED} --format json")).json();
        project.write("assize.yaml", CONFIG);
        let redacted = project.run("report latest --redact --format json").exits(0).json();
        for key in ["pass_rate", "win_rate", "cases", "labelled"] {
            assert_eq!(redacted["summary"][key], whole["summary"][key], "{line}: {key}");
        }
        assert_eq!(redacted["cases"][1]["id"].as_str().map(|id| id.starts_with("case-")), Some(true), "{line}");
        for format in ["text", "json", "jsonl", "csv", "markdown", "junit", "html"] {
            let shown = project.run(&format!("report latest --redact --format {format}")).exits(0).stdout;
            let found =
                ["MRN-", WITHHELD, "that 4821", "is 4821", "ann.lee"].into_iter().find(|value| shown.contains(value));
            assert_eq!(found, None, "{line}, as {format}: {shown}");
        }
    }
    let run = project.run("judge a.jsonl --rubric relevance --format json").json()["run"].take();
    let report =
        Served::start(&project, "").get(&format!("/api/runs/{}/report?redact=true", run.as_str().unwrap())).text;
    assert!(report.contains("[EMAIL_1]") && !report.contains("ann.lee"));
}

#[test]
fn a_withheld_key_is_taken_out_of_json_that_a_transcript_holds_as_text() {
    let mock = judge();
    let project = Project::judged_by(&mock);
    let record = json!({"ward": "seven", "visits": [{"patient": WITHHELD}]}).to_string();
    let call = json!({"id": "1", "type": "function", "function": {"name": "find", "arguments": record}});
    let turn = [
        json!({"role": "user", "content": format!("Is {{this}} yours? {record} Thanks.")}),
        json!({"role": "assistant", "content": null, "tool_calls": [call]}),
        json!({"role": "tool", "tool_call_id": "1", "content": format!("Found: {record}")}),
        json!({"role": "assistant", "content": "Done."}),
    ];
    project.write("assize.yaml", CONFIG).rows("a.jsonl", [json!({"messages": ([turn.clone(), turn].concat())})]);
    calls_privately(&project, &mock, "", "judge a.jsonl --rubric correctness");
    assert!(mock.calls()[0].prompt().contains(r#"Is {this} yours? {"ward":"seven","visits":[{}]} Thanks."#));
    assert!(!project.run("report --redact --format json").stdout.contains(WITHHELD));
}

#[test]
fn a_redacted_report_hides_one_quoted_passage_and_a_name_in_a_crash() {
    let project = Project::new();
    project.write("assize.yaml", format!("{CONFIG}agent: {{module: bot, function: run}}"));
    project.write("bot.py", format!("def run(text):\n    assert text == 'a', '{WITHHELD}'\n    return 'A secret.'"));
    let case = |name| json!({"name": name, "input": name, "expected": {"output_contains": ["x"]}});
    let cases =
        json!({"context": ["A secret.", "More."], "metadata": {"patient": WITHHELD}, "cases": [case("a"), case("b")]});
    project.write("s.yaml", cases.to_string()).run("run s.yaml").says(WITHHELD);
    for format in ["text", "html", "json", "csv", "junit"] {
        let shown = project.run(&format!("report --redact --format {format}")).stdout;
        assert!(shown.contains("default/a") && !shown.contains(WITHHELD) && !shown.contains("A secret"), "{shown}");
    }
}

#[test]
fn a_subfolder_shares_the_projects_store_unless_it_has_its_own() {
    let mock = judge();
    let project = Project::judged_by(&mock);
    project.write("assize.yaml", CONFIG).cases("work/a.jsonl", 2);
    calls_privately(&project, &mock, "work", "judge a.jsonl --rubric correctness");
    project.run("runs").says("a.jsonl");
    calls_privately(&project, &mock, "work", "judge a.jsonl --rubric correctness --store .assize");
    let listed = project.command("runs --format json").current_dir(project.path("work")).output().unwrap();
    assert_ne!(String::from_utf8_lossy(&listed.stdout), project.run("runs --format json").stdout);
}

#[test]
fn a_redacted_report_leaves_a_withheld_key_out_of_a_traces_metadata() {
    let mock = judge();
    let project = Project::judged_by(&mock);
    let metadata = |whose: &str| json!({"patient": format!("{WITHHELD} of the {whose}"), "ward": "seven"});
    let step = json!({"type": "tool_call", "tool_name": "find", "metadata": metadata("step")});
    let row = json!({"input": "Why?", "output": "So.", "trace": {"metadata": metadata("trace"), "steps": [step]}});
    project.write("assize.yaml", CONFIG).rows("a.jsonl", [row]).run("judge a.jsonl --rubric correctness").exits(0);
    assert!(!project.run("report --redact --format json").says("seven").stdout.contains(WITHHELD));
}
