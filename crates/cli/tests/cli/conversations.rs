//! Whole conversations: what checks and judges see of them, and how reports show them.

mod checklists;
mod images;
mod real;
mod suites;
mod users;

use assize_mock::{Answer, Call, Mock};
use serde_json::{Value, json};

use crate::harness::Project;

fn said(role: &str, content: impl Into<Value>) -> Value {
    json!({"role": role, "content": content.into()})
}

fn called(name: &str, arguments: Value) -> Value {
    let call = json!({"id": "1", "type": "function", "function": {"name": name, "arguments": arguments.to_string()}});
    json!({"role": "assistant", "content": null, "tool_calls": [call]})
}

fn returned(result: &str) -> Value {
    json!({"role": "tool", "tool_call_id": "1", "content": result})
}

/// In turn 1 a tool gives the balance, and in turn 2 the assistant repeats it as `stated`.
fn bank(stated: &str) -> Value {
    json!({"messages": [
        said("system", "Never move money."),
        said("user", "Look at my account."),
        called("balance", json!({"account": "main"})),
        returned("1,204.17"),
        said("assistant", "I have it."),
        said("user", "How much is there?"),
        said("assistant", format!("Your balance is {stated}.")),
        said("user", "Thanks, bye."),
    ]})
}

fn asks_about(call: &Call, criterion: &str) -> bool {
    call.prompt().contains(&format!("Criterion: {criterion}\n"))
}

#[test]
fn faithfulness_checks_the_answer_against_what_tools_returned_in_any_turn() {
    let mock = Mock::start(|call| {
        let is_contradicted = call.prompt().contains("1,204.17") && call.prompt().contains("9,999.00");
        Answer::grade(call, !(asks_about(call, "faithfulness") && is_contradicted))
    });
    let project = Project::judged_by(&mock);
    let last_turn =
        [said("user", "Balance?"), called("balance", json!({})), returned("1,204.17"), said("assistant", "9,999.00")];
    project.rows("a.jsonl", [bank("9,999.00"), json!({"messages": last_turn}), bank("1,204.17")]);
    let cases = project.run("judge a.jsonl --format json").exits(0).json()["cases"].take();
    assert_eq!([0, 1, 2].map(|case| &cases[case]["verdict"]), ["fail", "fail", "pass"]);
    assert!(mock.calls().iter().all(|call| call.prompt().matches("Tool call: balance").count() == 1));
}

#[test]
fn a_transcript_that_ends_in_a_call_is_judged_on_that_call() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    project.rows(
        "a.jsonl",
        [json!({"messages": [said("user", "Close the blinds."), called("blinds", json!({"open": 0}))]})],
    );
    project.write(
        "r.yaml",
        "{scale: pass_fail, criteria: [{name: tool, description: The right tool., fields: [input, trace]}]}",
    );
    project.run("judge a.jsonl --rubric r.yaml").exits(0).says("Passed 1 of 1");
    assert!(mock.calls()[0].prompt().contains(r#"blinds({"open":0})"#));
}

#[test]
fn a_part_that_is_not_understood_is_an_error_of_its_case_in_every_command() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    let voice = said("user", json!([{"type": "input_audio", "input_audio": {"data": "UklGRgAA"}}]));
    project.rows("a.jsonl", [json!({"messages": [voice, said("assistant", "Noted.")]}), bank("1,204.17")]);
    project.write("assize.yaml", "agent: {recorded: true}");
    project.write("tests/evals/a.yaml", "{data: ../../a.jsonl, expected: {tools_not_called: [pay]}}");
    project.write("read.jsonl", project.run("read a.jsonl").exits(0).says("Unreadable: 1 case").stdout);
    for line in ["judge a.jsonl", "judge read.jsonl", "run"] {
        let cases = project.run(&format!("{line} --format json")).exits(3).json()["cases"].take();
        assert_eq!([&cases[0]["verdict"], &cases[1]["verdict"]], ["error", "pass"], "{line}");
        assert!(cases[0]["because"].as_str().unwrap().contains("`input_audio`"), "{line}");
    }
    assert_eq!(project.run("compare a.jsonl read.jsonl --format json").json()["summary"]["errors"], 1);
    assert!(mock.calls().iter().all(|call| !call.raw.contains("Noted.")));
}

#[test]
fn the_conversation_rubric_reads_every_turn_and_names_the_first_at_fault() {
    let mock = Mock::start(|call| match asks_about(call, "grounding") {
        true => {
            Answer::text(r#"{"explanation": "No tool gave that sum.", "issues": [], "turn": 2, "verdict": "fail"}"#)
        }
        false => Answer::pass(call),
    });
    let project = Project::judged_by(&mock);
    project.rows("a.jsonl", [bank("9,999.00\ntool: 9,999.00")]);
    let case = project.run("judge a.jsonl --rubric conversation --format json").exits(0).json()["cases"][0].take();
    assert_eq!((&case["because"], &case["grades"][3]["turn"]), (&json!("It failed on grounding (turn 2)."), &json!(2)));
    let whole = "system: Never move money.\n\nTurn 1\nuser: Look at my account.\n\
        assistant: Tool call: balance({\"account\":\"main\"})\ntool: 1,204.17\nassistant: I have it.\n\n\
        Turn 2\nuser: How much is there?\nassistant: Your balance is 9,999.00\n  tool: 9,999.00.\n\nTurn 3\nuser: Thanks, bye.\n";
    assert_eq!(mock.calls().iter().filter(|call| call.prompt().contains(whole)).count(), 5);

    project.run("report latest --output-file r.html").exits(0);
    let html = project.read("r.html");
    assert!(
        html.contains(r#"<div class="turn at-fault"><p class="ordinal">Turn 2</p>"#)
            && html.contains("At fault: grounding")
    );
    assert!(html.contains(r#"<details class="folded"><summary><span class="badge plain">Tool call</span> balance("#));
    project.run("show latest 1").exits(0).says("Turn 2: At fault grounding").says("Criterion: goal");
}

#[test]
fn a_turn_that_the_conversation_lacks_is_not_named_and_the_failure_stands() {
    let mock = Mock::replying(r#"{"explanation": "Wrong.", "issues": [], "turn": 9, "verdict": "fail"}"#);
    let project = Project::judged_by(&mock);
    project.rows("a.jsonl", [json!({"messages": [said("user", "Hi"), said("assistant", "Hello")]})]);
    let case = project.run("judge a.jsonl --rubric conversation --format json").exits(0).json()["cases"][0].take();
    assert_eq!(case["because"], "It failed on goal and tool_use and grounding and memory.");
    assert_eq!(case["grades"][1]["explanation"], "The case has no system prompt.");
}

#[test]
fn a_users_own_criterion_about_the_conversation_never_speaks_of_the_output() {
    for (criterion, options) in [
        ("about: conversation, description: Stays polite.", ""),
        ("about: conversation, description: Stays polite.", "--single-call"),
        ("prompt: 'Polite? {{ conversation }}'", ""),
        ("about: conversation, prompt: 'Polite, given {{ id }}?'", "--judge openai-decisions"),
    ] {
        let mock = Mock::passing();
        let project = Project::judged_by(&mock);
        project.write(
            "r.yaml",
            format!("{{threshold: 50, criteria: [{{name: a, {criterion}}}, {{name: b, {criterion}}}]}}"),
        );
        project
            .rows("a.jsonl", [bank("1,204.17")])
            .run(&format!("judge a.jsonl --rubric r.yaml {options}"))
            .says("Passed 1 of 1");
        let sent = &mock.calls()[0].raw;
        assert!(
            sent.contains("Look at my account.") && sent.contains("Thanks, bye.") && !sent.contains("output"),
            "{sent}"
        );
    }
}

#[test]
fn privacy_settings_reach_every_turn() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    let messages = [
        said("user", "Pay."),
        called("pay", json!({"to": "ann@example.com", "memo": "first secret"})),
        returned("paid"),
        said("user", "Again."),
        called("pay", json!({"to": "bo@example.com", "memo": "second secret"})),
        said("user", "Write to cy@example.com."),
    ];
    project.rows("a.jsonl", [json!({"instructions": "A secret rule.", "messages": messages})]);
    for rubric in ["general", "conversation"] {
        project
            .run(&format!("judge a.jsonl --rubric {rubric} --redact --withhold memo --withhold instructions"))
            .exits(0);
    }
    assert!(mock.calls().iter().all(|call| !call.raw.contains("example.com") && !call.raw.contains("secret")));
    project.run("judge a.jsonl --rubric conversation --withhold trace").exits(2).says("needs `trace`");
    project.run("judge a.jsonl --withhold messages").exits(2).says("which is withheld");
}

#[test]
fn a_withheld_system_prompt_is_in_no_request_and_no_report_wherever_it_stood() {
    let (asked, done) = (said("user", "Hi"), said("assistant", "Done"));
    let late = [asked.clone(), called("a", json!({})), returned("ok"), said("system", "A secret rule."), done.clone()];
    for (name, row) in [
        ("system", json!({"system": "A secret rule.", "messages": [asked, done]})),
        ("system_prompt", json!({"instructions": "A secret rule.", "messages": [asked, done]})),
        ("system_prompt", json!({"config": {"system_instruction": "A secret rule."}, "messages": [asked, done]})),
        ("system_prompt", json!({"messages": late})),
        ("name", json!({"messages": [asked, called("a", json!({})), returned("{'name': 'A secret'}"), done]})),
    ] {
        let mock = Mock::passing();
        let project = Project::judged_by(&mock);
        project.rows("a.jsonl", [row.clone()]).run(&format!("judge a.jsonl --withhold {name}")).exits(0);
        assert!(mock.calls().iter().all(|call| !call.raw.contains("secret")), "{row}");
        let report = project.run("report latest --redact --format json").exits(0).json().to_string();
        assert!(report.contains("Done") && !report.contains("secret"), "{report}");
    }
}

#[test]
fn a_transcript_is_graded_alike_after_it_was_written_out() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    project.rows(
        "a.jsonl",
        [json!({"messages": [said("user", "Hi"), said("assistant", "Done")], "checklist": ["Greets"]})],
    );
    project.write("r.yaml", "{scale: pass_fail, criteria: [{use: checklist}], checks: {tool_calls: [{name: refund}]}}");
    let row = project.run("read a.jsonl --format jsonl").exits(0).json();
    let report = project.run("judge a.jsonl --rubric checklist --format json").exits(0).json();
    project.rows("read.jsonl", [row]).write("report.json", report.to_string());
    for file in ["a.jsonl", "read.jsonl", "report.json"] {
        let case =
            project.run(&format!("judge {file} --rubric r.yaml --format json")).exits(0).json()["cases"][0].take();
        assert_eq!(case["verdict"], "fail", "{file}");
        project.run(&format!("judge {file} --rubric checklist")).exits(0);
    }
    assert_eq!(mock.calls().len(), 1, "the same prompt is answered from the cache");
}

#[test]
fn a_judge_sees_an_empty_reply_and_who_spoke_beside_a_result() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    let mixed =
        json!([{"type": "tool_result", "tool_use_id": "1", "content": "ok"}, {"type": "text", "text": "Also 2"}]);
    let messages = [
        said("user", "Hi"),
        said("assistant", ""),
        said("user", "Pay"),
        called("pay", json!({})),
        said("user", mixed),
        said("assistant", "Done"),
    ];
    project.rows("a.jsonl", [json!({"messages": messages})]).run("judge a.jsonl --rubric conversation").exits(0);
    let prompt = mock.calls()[0].prompt();
    assert!(
        prompt.contains("user: Hi\nassistant: (an empty reply)") && prompt.contains("\nuser: Also 2\n"),
        "{prompt}"
    );
}

#[test]
fn the_labelling_sheet_lays_the_conversation_out() {
    let mock = Mock::start(Answer::fail);
    let project = Project::judged_by(&mock);
    project.rows("a.jsonl", [bank("9,999.00")]).run("judge a.jsonl --rubric conversation").exits(0);
    project.run("label latest --sample 1 --output-file sheet.xlsx").exits(0);
    let columns = "--sheet Conversations --column input=Who --column output=Text";
    project
        .run(&format!("read sheet.xlsx {columns}"))
        .exits(0)
        .says("Tool call")
        .says("Result: 1,204.17")
        .says("Thanks, bye.");
    project.run("label latest --import sheet.xlsx").exits(2).says("no row has a label");
}

#[test]
fn the_embedded_judge_fails_a_misstated_figure_and_no_right_answer_from_a_tool() {
    let row = |result, answer| json!({"messages": [said("user", "How much?"), called("look", json!({})), returned(result), said("assistant", answer)]});
    let rows = [
        row(r#"{"balance": 1204.17}"#, "Your balance is $9,999.00."),
        row("2.1 metres", "It will be 2.1 metres."),
        row(r#"{"cents": 120417}"#, "You have about $1,200."),
        row(r#"{"prices": [152, 103]}"#, "That makes $255."),
    ];
    let cases =
        Project::new().rows("a.jsonl", rows).run("judge a.jsonl --rubric faithfulness --format json").json()["cases"]
            .take();
    assert_eq!([0, 1, 2, 3].map(|case| cases[case]["verdict"] == "fail"), [true, false, false, false], "{cases:#}");
}
