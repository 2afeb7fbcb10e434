//! Other tools' files and untidy tables, from reading through to gates, privacy and agreement.

use assize_mock::Mock;
use serde_json::{Value, json};

use crate::harness::{Project, Ran, data};

const PROMPTFOO: &str = include_str!("../../../input/tests/fixtures/tools/promptfoo.json");

#[test]
fn another_tools_judge_is_measured_against_peoples_labels() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    project.write("results.json", PROMPTFOO).run("judge results.json").says("recorded no answer");
    project.write("ann.csv", "id,label\n0-0,pass\n1-0,pass\n").run("label latest --import ann.csv").exits(0);
    let accuracy = |options: &str| {
        project.run(&format!("agree latest --format json {options}")).exits(0).json()["accuracy"]["value"].take()
    };
    assert_eq!((accuracy("--predicted tool_verdict"), accuracy("")), (json!(0.5), json!(1.0)));
    project.run("agree latest --predicted verdict").exits(2).says("no column `verdict`");
}

#[test]
fn a_row_that_is_left_out_counts_against_the_gate() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    project.write("a.csv", "input,output\nWhy?,So.\nHow?,Thus,and more\n");
    project.run("judge a.csv").exits(2).says("line 3").says("--skip-bad-rows");
    project.run("judge a.csv --skip-bad-rows --min-pass-rate 0.9").exits(3);
    project.run("judge a.csv --skip-bad-rows --min-pass-rate 0.5").exits(0);
    project.write("q.csv", "id,question\n1,Why?\n2,How?\n").write("b.csv", "id,answer\n1,So.\n");
    project.run("judge b.csv --questions q.csv --min-pass-rate 0.9").exits(3);
}

#[test]
fn the_summary_says_what_was_not_used() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    project.write("a.csv", "question,response,source,gold_text\nDose?,5 mg.,https://example.com/a,6 mg\n");
    project.run("judge a.csv").exits(0).says("`gold_text` was not used").says("only links or citations");
    assert!(mock.calls().iter().all(|call| !call.raw.contains("example.com")));
    project.write("r.yaml", "{scale: pass_fail, criteria: [{name: a, description: B., fields: [output, gold_text]}]}");
    assert!(!project.run("judge a.csv --rubric r.yaml").exits(0).stdout.contains("was not used"));
}

#[test]
fn a_nested_field_is_withheld_by_its_path_its_parent_or_its_own_name() {
    for name in ["inputs.passage", "passage", "context", "record"] {
        let mock = Mock::passing();
        let project = Project::judged_by(&mock);
        let parent = if name == "record" { "record" } else { "inputs" };
        project.rows(
            "a.jsonl",
            [json!({"question": "Why?", "answer": "So.", parent: {"passage": "A secret text.", "n": 1}})],
        );
        project.write("r.yaml", "{scale: pass_fail, criteria: [{name: kind, description: It is kind.}]}");
        project.run(&format!("judge a.jsonl --rubric r.yaml --withhold {name}")).exits(0);
        assert!(mock.calls().iter().all(|call| !call.raw.contains("secret")), "{name}");
        assert!(!project.run("report latest --redact --format json").exits(0).stdout.contains("secret"), "{name}");
    }
}

#[test]
fn a_rubric_takes_a_quoted_number_and_names_a_character_that_only_looks_right() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    project.write("a.csv", "input,output\nWhy?,So.\n");
    let rubric = "scale: ['1', \"5\"]\nthreshold: \"4\"\ncriteria:\n  - name: kind\n    description: It is\u{a0}kind.\n    weight: '2'\n";
    project.write("r.yaml", rubric).run("judge a.csv --rubric r.yaml").exits(0);
    for (plain, odd, named) in [
        ("- name", "-\u{a0}name", "line 4, column 4 has a non-breaking space"),
        ("    weight", "\u{a0}\u{a0}\u{a0}\u{a0}weight", "line 6, column 1 has a non-breaking space"),
        ("threshold: \"4\"", "threshold:\u{a0}4", "line 2, column 11 has a non-breaking space"),
        ("'2'", "\u{201c}2\u{201d}", "a curly quote"),
    ] {
        project.write("r.yaml", rubric.replace(plain, odd)).run("judge a.csv --rubric r.yaml").exits(2).says(named);
    }
}

#[test]
fn a_suite_that_would_copy_a_large_context_into_thousands_of_cases_is_refused() {
    let cases: Vec<_> =
        (0..5000).map(|number| json!({"name": format!("c{number}"), "input": "Why?", "output": "So."})).collect();
    let suite = json!({"context": "word ".repeat(200_000), "cases": cases});
    Project::new().write("tests/evals/a.yaml", suite.to_string()).run("run").exits(2).says("limit of 256 MB");
}

#[test]
#[ignore = "needs ASSIZE_TEST_DATA"]
fn each_known_faulty_table_is_read_rightly_or_refused() {
    let read = |name: &str| -> Ran {
        Project::new().command("read").arg(data("../faults").join(name)).output().unwrap().into()
    };
    let field = |name: &str, field: &str| -> Vec<Value> {
        read(name)
            .exits(0)
            .stdout
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap()[field].take())
            .collect()
    };
    assert_eq!(field("envelope.json", "output"), ["Eight legs.", "Fresh milk."]);
    assert_eq!(field("envelope.json", "history"), [Value::Null, Value::Null]);
    assert_eq!(field("nested.json", "output"), ["Lime.", "Turnip."]);
    for name in ["input", "output", "context", "reference"] {
        assert!(field("prefixed-headers.json", name)[0].is_string(), "{name}");
    }
    assert_eq!(field("empty-twin-column.json", "context"), ["The sauna is kept at 80 degrees."]);
    assert_eq!(field("nan.jsonl", "output"), ["After six."]);
    assert_eq!(field("source-is-a-link.csv", "context"), [Value::Null, Value::Null]);
    read("header-missed.csv").exits(2).says("`rag_answer` and `answer` could each be the output");
    read("two-cell-title.xlsx").exits(2).says("the headers are `Ticket`");
    read("cover-sheet.xlsx").exits(2).says("the headers are `Ticket`");
    read("two-sheets.xlsx").exits(2).says("`January` and `February`");
    assert_eq!(field("pdf-word-order.pdf", "input")[0], "How early must I reach the pier before the morning ferry?");
    let superscripts = read("superscripts.docx").exits(0).stdout;
    assert!(superscripts.contains("10⁹/L") && !superscripts.contains("1000 mg"), "{superscripts}");
    assert!(field("answer-label.txt", "output").iter().all(|output| !output.as_str().unwrap().starts_with("R:")));
}
