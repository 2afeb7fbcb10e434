//! PDF and word-processor files, each saved by LibreOffice.

use assize_core::LeftoverKind;
use assize_input::Options;
use proptest::prelude::*;

use crate::{fixture, read, read_with, refused, seeded};

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn each_layout_gives_every_pair_whole_and_reports_the_preamble() {
    let expected: Vec<(String, String)> = serde_json::from_slice(&fixture("pairs.json")).unwrap();
    let names = "labelled.pdf numbered.pdf headings.pdf columns.pdf hanging.pdf table.pdf centred.pdf \
        numbered.docx bold.docx table.docx unmarked.odt";
    for name in names.split(' ') {
        let read = read(name, fixture(name));
        let pairs: Vec<_> = read.pairs().into_iter().map(|(input, output)| (words(input), words(output))).collect();
        assert_eq!(pairs, expected, "{name}");
        let preamble = "The assistant wrote these answers in March. Please review each one.";
        assert_eq!(read.left(LeftoverKind::Unpaired), [preamble], "{name}");
    }
}

#[test]
fn a_case_keeps_the_page_of_its_question() {
    let read = read("labelled.pdf", fixture("labelled.pdf"));
    assert_eq!([0, 11].map(|case| read.cases[case].place.clone().unwrap()), ["page 1", "page 2"]);
}

#[test]
fn a_table_in_an_answer_stays_in_that_answer() {
    let read = read("doses.pdf", fixture("doses.pdf"));
    assert_eq!(read.pairs()[1..], [("Is it safe?", "Yes"), ("What is 6 x 7?", "42")]);
    assert!(read.cases[0].output.ends_with("6 years 300 mg 6 g a day\n7 years 350 mg 7 g a day"));
}

#[test]
fn an_answer_that_every_page_repeats_is_no_header() {
    let read = read("pages.pdf", fixture("pages.pdf"));
    assert_eq!(read.pairs(), [("Is it safe?", "Ask us"), ("Is it free?", "Ask us"), ("Is it legal?", "Ask us")]);
}

#[test]
fn a_scanned_or_encrypted_pdf_is_refused_with_that_cause() {
    refused("a.pdf", fixture("scanned.pdf"), "it is scanned");
    refused("a.pdf", fixture("encrypted.pdf"), "encrypted");
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    for (name, cause) in [
        ("labelled.pdf", "truncated"),
        ("bold.docx", "cut short"),
        ("book.xlsx", "cut short"),
        ("cases.parquet", "cut short"),
    ] {
        let bytes = fixture(name);
        refused(name, &bytes[..bytes.len() * 3 / 4], cause);
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_damaged_file_gives_cases_or_an_error_that_names_it(
        name in prop::sample::select(&["doses.pdf", "bold.docx", "book.xlsx", "book.xls", "book.ods", "cases.parquet"][..]),
        damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..8),
    ) {
        let mut bytes = fixture(name);
        damage.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
        match read_with(name, bytes, &Options::default()) {
            Ok(read) => prop_assert!(!read.cases.is_empty()),
            Err(error) => prop_assert!(error.message.starts_with(name), "{}", error),
        }
    }
}
