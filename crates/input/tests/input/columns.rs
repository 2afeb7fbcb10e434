//! Which column gives which field, and ids.

use assize_input::{Options, Shape};

use crate::{read, read_with, refused, refused_with};

pub fn naming(field: &str, header: &str) -> Options {
    Options { columns: vec![(field.into(), header.into())], ..Options::default() }
}

#[test]
fn usual_names_are_found_in_any_spelling_and_other_columns_are_kept() {
    let read = read("a.csv", "PROMPT,Completion,Ground Truth,source,Ward\nWhy?,So.,Because,The book says so.,B2\n");
    let case = &read.cases[0];
    assert_eq!(read.pairs(), [("Why?", "So.")]);
    assert_eq!((case.reference[0].as_str(), case.context_text().as_deref()), ("Because", Some("The book says so.")));
    assert_eq!(case.extra["Ward"], "B2");
    assert!(read.reading.columns.contains(&("reference".into(), "Ground Truth".into())));
}

#[test]
fn two_candidates_are_refused_until_one_is_named() {
    let csv = "question,answer,response\nWhy?,One,Two\n";
    refused("a.csv", csv, "`answer` and `response` could each be the output; the headers are `question`, `answer`");
    refused("a.csv", csv, "--column output=response");
    assert_eq!(read_with("a.csv", csv, &naming("output", "Response")).unwrap().pairs(), [("Why?", "Two")]);
}

#[test]
fn a_missing_field_lists_the_headers() {
    refused(
        "a.csv",
        "question,Antwort\nWhy?,So.\n",
        "no column holds the output; the headers are `question`, `Antwort`",
    );
    refused("a.csv", "Frage,answer\nWhy?,So.\n", "--column input=HEADER");
    assert_eq!(read_with("a.csv", "topic,answer\ntax,So.\n", &naming("input", "")).unwrap().pairs(), [("", "So.")]);
}

#[test]
fn a_misspelt_option_is_answered_with_the_nearest_name() {
    let csv = "question,Antwort\nWhy?,So.\n";
    refused_with("a.csv", csv, &naming("output", "Antwrot"), "did you mean --column output=Antwort?");
    refused_with("a.csv", csv, &naming("outptu", "Antwort"), "did you mean `output`?");
}

#[test]
fn an_instruction_stands_before_its_input() {
    let read = read("a.csv", "instruction,input,output\nTranslate.,Hallo,Hello\nGreet me.,,Hi\n");
    assert_eq!(read.pairs(), [("Translate.\n\nHallo", "Hello"), ("Greet me.", "Hi")]);
}

#[test]
fn two_outputs_make_a_pair() {
    let csv = "input,output_a,output_b\nWhy?,One,Two\n";
    let read = read_with("a.csv", csv, &Options { shape: Shape::Either, ..Options::default() }).unwrap();
    assert_eq!((read.cases[0].output.as_str(), read.cases[0].rival.as_ref().unwrap().output.as_str()), ("One", "Two"));
    refused("a.csv", csv, "assize compare");
}

#[test]
fn duplicate_ids_are_named_with_their_places() {
    refused("a.csv", "id,output\nx,1\ny,2\nx,3\n", "duplicate ids: `x` (line 2; line 4)");
    refused("a.csv", "id,output\n,1\n1,2\n", "duplicate ids: `1`");
}
