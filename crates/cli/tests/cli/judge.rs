//! `assize judge`: from a file to verdicts, figures and an exit code.

use std::io::Write;

use assize_mock::{Answer, Call, Mock};
use serde_json::{Value, json};

use crate::harness::{Project, Ran, needed};

pub const ONE_CRITERION: &str = "{scale: [0, 10], threshold: 7, criteria: [{name: quality, description: It is good.}]}";

/// The number of the case of `Project::cases` that a call is about.
pub fn case_number(call: &Call) -> usize {
    call.prompt().split("\nanswer ").nth(1).unwrap().split('.').next().unwrap().parse().unwrap()
}

/// A judge that gives each case of `Project::cases` the reply at its number.
fn scripted(replies: &'static [&'static str]) -> (Mock, Project) {
    let mock = Mock::start(|call| Answer::text(replies[case_number(call)]));
    let project = Project::judged_by(&mock);
    project.cases("a.jsonl", replies.len()).write("r.yaml", ONE_CRITERION);
    (mock, project)
}

const GOOD: &str = r#"{"explanation": "Sound.", "issues": [], "score": 9}"#;
const BAD: &str = r#"{"explanation": "The dose is wrong.", "issues": ["wrong dose"], "score": 2}"#;
const MUMBLE: &str = "Hard to say.";

#[test]
fn the_summary_shows_the_rate_the_criteria_and_the_worst_cases() {
    let (_mock, project) = scripted(&[GOOD, BAD, GOOD, MUMBLE]);
    let printed = project.run("judge a.jsonl --rubric r.yaml").exits(3).stdout;
    let id = project.run("show latest --format json").json()["run"].as_str().unwrap().to_owned();
    let stable: Vec<_> = printed.lines().filter(|line| !line.starts_with("Cost")).collect();
    insta::assert_snapshot!(stable.join("\n").replace(&id, "RUN"));
}

#[test]
fn the_json_report_has_the_keys_of_the_contract_in_input_order() {
    let (_mock, project) = scripted(&[GOOD, BAD]);
    let report = project.run("judge a.jsonl --rubric r.yaml --format json").exits(0).json();
    assert_eq!(report["format_version"], 1);
    for (key, value) in
        [("cases", 2), ("passed", 1), ("failed", 1), ("review", 0), ("errors", 0), ("calls", 2), ("cached", 0)]
    {
        assert_eq!(report["summary"][key], value, "{key}");
    }
    assert_eq!(report["summary"]["pass_rate"]["value"], 0.5);
    assert!(report["summary"]["cost_usd"].as_f64().unwrap() > 0.0);
    let (case, grade) = (&report["cases"][1], &report["cases"][1]["grades"][0]);
    assert_eq!(
        [&case["id"], &case["verdict"], &case["score"], &case["warnings"]],
        [&json!("c1"), &json!("fail"), &json!(2.0), &json!([])]
    );
    assert_eq!(case["because"], "Its score of 2 is below the threshold of 7.");
    assert_eq!(
        [&grade["criterion"], &grade["status"], &grade["issues"]],
        [&json!("quality"), &json!("fail"), &json!(["wrong dose"])]
    );
}

#[test]
fn errors_stay_out_of_the_rate_and_stand_in_the_headline() {
    let (mock, project) = scripted(&[GOOD, GOOD, GOOD, GOOD, GOOD, GOOD, BAD, BAD, MUMBLE, MUMBLE]);
    project.run("judge a.jsonl --rubric r.yaml").exits(3).says("Pass rate 75%").says("6 of 8 judged, 2 errors");
    assert_eq!(mock.count(), 12, "an unreadable reply is asked for once more");
}

#[test]
fn a_lasting_server_error_leaves_the_mean_of_the_others() {
    let mock = Mock::start(|call| match case_number(call) {
        2 => Answer::status(500, "{}").header("retry-after-ms", "1"),
        case => Answer::text(format!("SCORE: {}", 8 - 2 * case)),
    });
    let project = Project::judged_by(&mock);
    let ran =
        project.cases("a.jsonl", 3).write("r.yaml", ONE_CRITERION).run("judge a.jsonl --rubric r.yaml --format json");
    let report = ran.exits(3).json();
    assert_eq!([&report["summary"]["score"]["value"], &report["summary"]["errors"]], [&json!(7.0), &json!(1)]);
    assert_eq!([&report["cases"][2]["verdict"], &report["cases"][2]["score"]], [&json!("error"), &Value::Null]);
}

#[test]
fn a_gate_exits_by_what_the_undecided_cases_could_do_to_it() {
    let (_mock, project) = scripted(&[GOOD, GOOD, GOOD, GOOD, GOOD, GOOD, BAD, BAD, MUMBLE, MUMBLE]);
    for (gate, code) in [(0.6, 0), (0.7, 3), (0.8, 3), (0.81, 1)] {
        project.run(&format!("judge a.jsonl --rubric r.yaml --min-pass-rate {gate}")).exits(code);
    }
    project.run("judge a.jsonl --min-pass-rate 80").exits(2).says("such as 0.8");
    project.run("show latest --min-pass-rate 0.9").exits(1).says("Gate lost");
    project.run("show latest").exits(0);
}

#[test]
fn failing_answers_alone_exit_0() {
    let (_mock, project) = scripted(&[BAD]);
    project.run("judge a.jsonl --rubric r.yaml").exits(0).says("Pass rate 0%");
}

#[test]
fn our_threshold_decides_whatever_the_judge_says_of_passing() {
    let (_mock, project) = scripted(&[r#"{"score": 7, "pass": false}"#, r#"{"score": 6, "pass": true}"#]);
    let report = project.run("judge a.jsonl --rubric r.yaml --format json").json();
    assert_eq!([&report["cases"][0]["verdict"], &report["cases"][1]["verdict"]], ["pass", "fail"]);
}

#[test]
fn an_empty_output_fails_without_a_call() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    project.write("a.csv", "question,answer\nWhy?,\" \"\n").run("judge a.csv").exits(0).says("The output is empty.");
    assert_eq!(mock.count(), 0);
}

#[test]
fn a_panel_needs_a_strict_majority_of_all_its_votes() {
    let mock = Mock::start(|call| match (call.model(), case_number(call)) {
        ("c", _) => Answer::text(MUMBLE),
        ("b", 0) => Answer::text(BAD),
        _ => Answer::text(GOOD),
    });
    let project = Project::judged_by(&mock);
    project.cases("a.jsonl", 2).write("r.yaml", ONE_CRITERION);
    for panel in ["a b c", "c a b", "b c a"] {
        let judges: String = panel.split(' ').map(|model| format!(" --judge openai:{model}")).collect();
        let cases = &project.run(&format!("judge a.jsonl --rubric r.yaml --format json{judges}")).json()["cases"];
        assert_eq!([&cases[0]["verdict"], &cases[1]["verdict"]], ["review", "pass"]);
        assert_eq!(cases[1]["incomplete"], true);
    }
}

#[test]
fn repeats_count_as_one_cluster_and_a_split_case_is_unstable() {
    let asked = std::sync::atomic::AtomicUsize::new(0);
    let mock = Mock::start(move |call| {
        let wavers = case_number(call) == 0 && asked.fetch_add(1, std::sync::atomic::Ordering::Relaxed) == 1;
        Answer::text(if wavers { BAD } else { GOOD })
    });
    let project = Project::judged_by(&mock);
    project.cases("a.jsonl", 20).write("r.yaml", ONE_CRITERION);
    let summary = &project.run("judge a.jsonl --rubric r.yaml --repeats 5 --format json").json()["summary"];
    assert_eq!([&summary["calls"], &summary["passed"], &summary["unstable"]], [100, 20, 1]);
    // Wilson's bound for 20 of 20. For 100 of 100 it would be 0.963.
    assert!((summary["pass_rate"]["low"].as_f64().unwrap() - 0.8389).abs() < 1e-4);
}

#[test]
fn standard_input_is_judged_and_the_columns_are_named() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    let mut child = project.command("judge -").stdin(std::process::Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"Prompt,Completion\nWhy?,Because.\n").unwrap();
    Ran::from(child.wait_with_output().unwrap()).exits(0).says("input=Prompt, output=Completion");
}

#[test]
fn bad_input_is_refused_before_any_call_and_leaves_no_run() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    project.cases("a.jsonl", 300);
    project.write("cut.jsonl", project.read("a.jsonl") + "{\"input\": \"q\", \"outp");
    project.write("twice.csv", "id,input,output\n7,q,a\n7,r,b\n").write("none.csv", "x,y\n1,2\n");
    project.run("judge missing.csv").exits(2).says("missing.csv: no such file");
    project.run("judge cut.jsonl").exits(2).says("line 301");
    project.run("judge twice.csv").exits(2).says("7");
    project.run("judge none.csv").exits(2).says("--column");
    project.run("judge a.jsonl --output-file out.docx").exits(2).says("out.docx");
    project.run("judge a.jsonl --output-file ./a.jsonl").exits(2).says("would replace");
    project.run("judge a.jsonl --stop-early").exits(2).says("--min-pass-rate");
    assert_eq!(mock.count(), 0);
    assert_eq!(project.run("runs --format json").json()["runs"], json!([]));
}

#[test]
fn escape_codes_in_a_case_or_a_reply_do_not_reach_the_terminal() {
    let mock = Mock::replying(json!({"explanation": "Bad \u{1b}[2J\u{9b}31m.", "score": 1}).to_string());
    let project = Project::judged_by(&mock);
    project
        .rows("a.jsonl", [json!({"id": "x", "input": "q\u{7}", "output": "\u{1b}]0;title\u{7}\rhidden"})])
        .write("r.yaml", ONE_CRITERION);
    for line in ["judge a.jsonl --rubric r.yaml", "show latest x"] {
        let printed = project.run(line).exits(0).says("Bad").stdout;
        assert!(!printed.contains(|c: char| c.is_control() && c != '\n'), "{printed:?}");
    }
}

#[test]
#[ignore = "needs llama-server"]
fn a_rubric_runs_against_a_real_llama_server() {
    let base = format!("{}/v1", needed("ASSIZE_TEST_LLAMA"));
    let project = Project::new().env("OPENAI_BASE_URL", &base);
    project.write("assize.yaml", "judges: {'openai:smol': {max_tokens: 300}}");
    project.write(
        "a.csv",
        "question,answer\nWhat is the capital of France?,Paris.\nWhat is 2 + 2?,Five.\nName a fruit.,An apple.\n",
    );
    project.write("r.yaml", "{scale: pass_fail, criteria: [{name: right, description: The answer is right.}]}");
    let report = project.run("judge a.csv --rubric r.yaml --judge openai:smol --format json").json();
    let count = |key: &str| report["summary"][key].as_u64().unwrap();
    // The model is tiny and may ramble up to the token limit, which is that case's error.
    assert!(count("passed") + count("failed") >= 1, "{report:#}");
    assert_eq!(count("passed") + count("failed") + count("errors"), 3);
    assert!(report["summary"]["tokens"]["output"].as_u64().unwrap() > 0);
}
