//! The sheet that people fill, and its way back in.

use assize_input::{Source, read_rows};
use assize_mock::{Answer, Mock};
use serde_json::{Map, Value, json};

use super::{agree, judged, lenient, number};
use crate::harness::Project;

fn rows(project: &Project, file: &str, sheet: Option<&str>) -> Vec<Map<String, Value>> {
    let mut rows = Vec::new();
    let mut keep = |row: assize_input::Row| {
        rows.push(row.into_map());
        Ok(())
    };
    read_rows(
        Source::Path(project.path(file)),
        &assize_input::Layout::of_sheet(sheet.map(str::to_owned)),
        &["id", "label"],
        &mut keep,
    )
    .unwrap();
    rows
}

fn fill(mut rows: Vec<Map<String, Value>>, column: &str, rating: impl Fn(usize) -> Value) -> Vec<Value> {
    for row in &mut rows {
        let case = row["output"].as_str().unwrap().trim_matches(|c: char| !c.is_numeric()).parse().unwrap();
        row.insert(column.to_owned(), rating(case));
    }
    rows.into_iter().map(Value::Object).collect()
}

#[test]
fn a_sheet_has_the_judges_instructions_and_none_of_its_verdicts() {
    let mock = Mock::replying(r#"{"explanation": "Tell-tale.", "issues": [], "verdict": "fail"}"#);
    let project = Project::judged_by(&mock);
    let long = "é".repeat(40_000);
    let cases = [json!({"input": "=1+1", "output": long, "system": "rival"}), json!({"input": "b", "output": "c"})];
    project.rows("cases.jsonl", cases).run("judge cases.jsonl --rubric correctness").exits(0);
    project.run("label latest --output-file sheet.csv").exits(0);
    let sheet = project.read("sheet.csv");
    assert!(sheet.contains("The output gives the right answer") && sheet.contains(",'=1+1,"));
    assert!(!sheet.contains("Tell-tale") && !sheet.contains("rival"));

    project.run("label latest --output-file sheet.xlsx").exits(0);
    let row = rows(&project, "sheet.xlsx", None).into_iter().find(|row| row["input"] == "=1+1").unwrap();
    assert_eq!(format!("{}{}", row["output"].as_str().unwrap(), row["output, part 2"].as_str().unwrap()), long);
    project.run("label latest --output-file sheet.xlsx").exits(2).says("may hold someone's work");
}

#[test]
fn sheets_are_read_as_several_people_fill_them() {
    let mock = lenient();
    let project = judged(&mock, 20);
    project.run("label latest --output-file sheet.xlsx").exits(0);
    let spellings = ["yes", "Y", "TRUE", " Pass ", "1", "✓", "no", "N", "FALSE", "0"];
    let mut ann = fill(rows(&project, "sheet.xlsx", None), "label", |case| json!(spellings[case % 10]));
    ann.reverse();
    // As when a spreadsheet has rewritten the ids.
    ann.iter_mut().for_each(|row| row["id"] = json!(7));
    let bob = fill(rows(&project, "sheet.xlsx", None), "label", |case| json!((case < 10).then_some(case < 6)));
    project.rows("ann.jsonl", ann).rows("bob.jsonl", bob);
    project
        .run("label latest --import ann.jsonl bob.jsonl")
        .exits(0)
        .says("30 labels on 20 cases")
        .says("10 rows left blank");

    let found = agree(&project);
    assert_eq!((&found["confusion"], &found["humans"]["raters"]), (&json!([[4, 4], [0, 12]]), &json!(["ann", "bob"])));
    assert_eq!((&found["humans"]["alpha"]["value"], &found["corrected_rate"]["value"]), (&json!(1.0), &json!(0.6)));
}

#[test]
fn a_faulty_sheet_is_refused_whole_with_its_place() {
    let mock = lenient();
    let project = judged(&mock, 5);
    let faults = [
        ("id,label\nc0,pass\nc1,maybe\n", "line 3, `label`: `maybe` is not pass or fail"),
        ("id,label\nc0,pass\nc9,fail\n", "has no case `c9`"),
        ("id,label\nc0,pass\nc0,fail\n", "rated the same case differently"),
        ("id,label,case_key\nc0,pass,k0123456789abcdef\n", "has the text that this row was drawn with"),
        ("id,verdict\nc0,pass\n", "no column holds labels"),
        ("id,label\nc0,\n", "no row has a label"),
    ];
    for (sheet, message) in faults {
        project.write("ann.csv", sheet).run("label latest --import ann.csv").exits(2).says(message);
    }
    project.run("agree latest").exits(2).says("has a label");
}

#[test]
fn single_criteria_are_labelled_on_the_rubrics_scale() {
    let mock =
        Mock::start(|call| Answer::text(json!({"explanation": "So.", "score": number(call) % 5 + 1}).to_string()));
    let project = Project::judged_by(&mock);
    let rubric = "{scale: [1, 5], threshold: 3, criteria: [{name: tone, description: Kind.}, {name: depth, description: Deep.}]}";
    project
        .cases("cases.jsonl", 20)
        .write("rubric.yaml", rubric)
        .run("judge cases.jsonl --rubric rubric.yaml")
        .exits(0);
    project.run("label latest --criterion tnoe").exits(2).says("`tone`");
    project.run("label latest --criterion tone --output-file sheet.csv").exits(0);
    project.rows("ann.jsonl", fill(rows(&project, "sheet.csv", None), "label: tone", |case| json!(case % 5 + 1)));
    project.run("label latest --import ann.jsonl").exits(0);
    let found = agree(&project);
    assert_eq!((&found["by"]["tone"]["kappa_quadratic"]["value"], &found["by"]["depth"]), (&json!(1.0), &Value::Null));
    project
        .write("bob.csv", "id,tone\nc1,6\n")
        .run("label latest --import bob.csv")
        .exits(2)
        .says("a score from 1 to 5");
}

#[test]
fn pairs_are_labelled_with_a_side_or_a_tie() {
    let mock = Mock::start(|call| {
        let winner = if call.prompt().find("Paris") < call.prompt().find("Lyon") { "A" } else { "B" };
        Answer::text(json!({"explanation": "So.", "winner": winner}).to_string())
    });
    let project = Project::judged_by(&mock);
    let pair =
        |id: usize| json!({"id": id, "input": format!("Capital {id}?"), "output_a": "Lyon", "output_b": "Paris"});
    project.rows("pairs.jsonl", (0..4).map(pair)).run("compare pairs.jsonl").exits(0);
    project.run("label latest --output-file sheet.csv").exits(0);
    assert!(project.read("sheet.csv").contains("id,input,output_a,output_b,label"));
    project.write("ann.csv", "id,label\n0,B\n1,Output b\n2,tie\n3,a\n").run("label latest --import ann.csv").exits(0);
    let pairwise = agree(&project)["pairwise"].take();
    assert_eq!((&pairwise["with_ties"]["value"], &pairwise["n_without_ties"]), (&json!(0.5), &json!(3)));
}

#[test]
fn a_copy_of_a_sheet_is_by_the_same_rater() {
    let mock = lenient();
    let project = judged(&mock, 5);
    for name in ["ann", "ann (1)", "ann(2)", "ann - Copy (2)", "ann copy 2", "Copy of ann", "rater 2"] {
        let file = format!("{name}.csv");
        let mut import = project.write(&file, "id,label\nc0,pass\n").command("label latest --import");
        assert!(import.arg(&file).output().unwrap().status.success());
    }
    assert_eq!(agree(&project)["humans"]["raters"], json!(["ann", "rater 2"]));
}
