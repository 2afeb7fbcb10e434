//! `assize read`.

use std::fs::File;

use assize_mock::Mock;
use serde_json::{Value, json};

use crate::harness::{Project, Ran, data};

const FAQ: &str = "Checked in March.\n\nQ: Is it safe?\nA: Yes.\n\nQ: Is it free?\n\nQ: Who pays?\nA: The tenant.\n";

fn lines(ran: &Ran) -> Vec<Value> {
    ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_pipe_gets_a_case_a_line_and_the_rest_goes_to_standard_error() {
    let project = Project::new();
    let ran = project.write("faq.txt", FAQ).run("read faq.txt").exits(0);
    let expected = [
        json!({"id": "1", "input": "Is it safe?", "output": "Yes.", "place": "line 3"}),
        json!({"id": "2", "input": "Is it free?", "output": "", "place": "line 6"}),
        json!({"id": "3", "input": "Who pays?", "output": "The tenant.", "place": "line 8"}),
    ];
    assert_eq!(lines(&ran), expected);
    ran.says("line 1 text in no case Checked in March.");
    assert!(!project.path(".assize").exists());
}

#[test]
fn what_it_prints_reads_back_the_same_from_standard_input() {
    let project = Project::new();
    project.write("a.csv", "Question,Answer,Reply,Gold\nWhy?,draft,So.,Because\n");
    let first = project.run("read a.csv --column output=Reply").exits(0);
    project.write("b", &first.stdout);
    let second: Ran = project.command("read -").stdin(File::open(project.path("b")).unwrap()).output().unwrap().into();
    assert_eq!(second.exits(0).stdout, first.stdout);
}

#[test]
fn a_fault_late_in_the_file_prints_no_cases() {
    let ran = Project::new().write("a.csv", "id,input,output\n1,a,b\n1,c,d\n").run("read a.csv");
    assert_eq!(ran.exits(2).says("a.csv: duplicate ids: `1` (line 2; line 3)").stdout, "");
}

#[test]
fn the_preview_shows_the_cases_then_what_was_left_out() {
    let ran = Project::new().write("faq.txt", FAQ).run("read faq.txt --format text").exits(0);
    insta::assert_snapshot!(ran.stdout, @"
    Case 1
    Input (line 3)  Is it safe?
    Output          Yes.

    Case 2
    Input (line 6)  Is it free?
    Output          (empty)

    Case 3
    Input (line 8)  Who pays?
    Output          The tenant.

    Left out
    Place   Kind             Text
    line 1  text in no case  Checked in March.

    3 cases in faq.txt
    Columns  input=question, output=answer

    If these are right, run the same command with `judge` in place of `read`.
    ");
}

#[test]
fn the_preview_is_short_and_inert_unless_all_is_asked_for() {
    let project = Project::new();
    let answer = format!("\u{1b}[2Jstart {} middle {} end", "a ".repeat(200), "b ".repeat(200));
    project.rows("a.jsonl", (0..12).map(|n| json!({"id": format!("c{n}"), "input": "Why?", "output": answer})));
    let short = project.run("read a.jsonl --format text").exits(0).says("The first 10 of 12").says("b end");
    assert!(!short.stdout.contains("middle") && !short.stdout.contains("c11") && !short.stdout.contains('\u{1b}'));
    project.run("read a.jsonl --format text --all").exits(0).says("Case c11").says("middle");
}

#[test]
fn json_holds_the_cases_and_how_the_file_was_read() {
    let read = Project::new().write("faq.txt", FAQ).run("read faq.txt --format json").exits(0).json();
    assert_eq!(read["cases"][2]["output"], "The tenant.");
    assert_eq!(read["file"]["leftovers"][0]["kind"], "unpaired");
}

#[test]
fn a_saved_report_gives_back_its_cases() {
    let mock = Mock::passing();
    let project = Project::judged_by(&mock);
    project.write("a.csv", "id,question,answer,gold,ward\n007,Why?,So.,Because,B2\n");
    project.run("judge a.csv --min-pass-rate 0 --output-file report.json").says("Wrote report.json");
    assert_eq!(lines(&project.run("read report.json").exits(0)), lines(&project.run("read a.csv")));
}

#[test]
#[ignore = "needs ASSIZE_TEST_DATA"]
fn real_documents_give_their_pairs_whole() {
    for (name, pairs, ending) in [
        ("conferencingspeech_faq.pdf", 8, "there is no limitation for the frame size."),
        ("dash_faq.docx", 14, "to answer any questions about the data."),
        ("qnamaker_faq.xlsx", 9, "</li></ul></p>"),
    ] {
        let ran: Ran = Project::new().command("read").arg(data("documents").join(name)).output().unwrap().into();
        let cases = lines(&ran.exits(0));
        assert_eq!(cases.len(), pairs, "{name}");
        assert!(cases[pairs - 1]["output"].as_str().unwrap().ends_with(ending), "{name}");
    }
}
