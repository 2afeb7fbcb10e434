//! PDF and word-processor files, saved by LibreOffice unless their names say otherwise.

use std::io::{Cursor, Write};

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

#[test]
fn two_columns_are_read_one_after_the_other_from_each_producer() {
    let expected: Vec<(String, String)> = serde_json::from_slice(&fixture("pairs.json")).unwrap();
    for name in ["columns-chromium.pdf", "columns-reportlab.pdf", "columns-pdftex.pdf"] {
        let read = read(name, fixture(name));
        let pairs: Vec<_> = read.pairs().into_iter().map(|(input, output)| (words(input), words(output))).collect();
        assert_eq!(pairs, expected, "{name}");
    }
}

#[test]
fn scripts_footnotes_and_struck_out_text_keep_their_meaning_from_each_producer() {
    for kind in [".docx", ".odt", ".rtf", ".pdf", "-chromium.pdf", "-reportlab.pdf", "-pdftex.pdf"] {
        let name = format!("meaning{kind}");
        let read = read(&name, fixture(&name));
        let expected = [
            ("When is a drop safe?", "Below 5 x 10⁶/mL, or 10⁻³ of the H₂O."),
            ("What is the most in a day?", "No more than 60 [Note: For adults only.] tablets, at C_(max)."),
            ("What is the dose?", "Take 125 mg, once a day."),
            ("How does it grow?", "As 2^(k+1) from the 1st day."),
        ];
        assert_eq!(read.pairs(), expected, "{name}");
        let struck = ["struck out: 250 mg", "struck out: twice", "struck out: week"];
        assert_eq!(read.left(LeftoverKind::Unpaired), struck, "{name}");
    }
}

#[test]
fn a_doc_file_is_refused_only_when_it_would_be_misread() {
    refused("a.doc", fixture("meaning.doc"), "save it as DOCX");
    assert_eq!(read("a.doc", fixture("plain.doc")).pairs(), [("Is it safe?", "Yes.")]);
}

fn zipped(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn a_docx_run_is_read_by_its_style_and_its_tracked_changes() {
    let run = |properties: &str, text: &str| format!("<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>");
    let raised = r#"<w:vertAlign w:val="superscript"/>"#;
    let answer = [
        run("", "A: 10"),
        run(raised, "−"),
        run(r#"<w:rStyle w:val="Power"/>"#, "12"),
        run("", " CO"),
        run(r#"<w:vertAlign w:val="subscript"/>"#, "2"),
        run(&format!("<w:rPrChange><w:rPr>{raised}</w:rPr></w:rPrChange>"), " in 5"),
        "<w:r><w:noBreakHyphen/></w:r><w:del><w:r><w:delText>7</w:delText></w:r></w:del>".into(),
        format!("<w:ins>{}</w:ins>", run("", "9 ")),
        r#"<w:r><w:sym w:font="Symbol" w:char="F06D"/><w:t>s</w:t></w:r>"#.into(),
        run("<w:dstrike/>", " or weeks"),
        run("<w:vanish/>", " or so"),
    ];
    let word = r#"xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main""#;
    let body = format!("<w:p>{}</w:p><w:p>{}</w:p>", run("", "Q: How much?"), answer.concat());
    let styles = format!(
        r#"<w:style w:styleId="Up"><w:rPr>{raised}</w:rPr></w:style>
           <w:style w:styleId="Power"><w:basedOn w:val="Up"/></w:style>"#
    );
    let file = zipped(&[
        ("[Content_Types].xml", r#"<Types><Default ContentType="wordprocessingml"/></Types>"#),
        ("word/document.xml", &format!("<w:document {word}><w:body>{body}</w:body></w:document>")),
        ("word/styles.xml", &format!("<w:styles {word}>{styles}</w:styles>")),
    ]);
    assert_eq!(read("a.docx", file).pairs(), [("How much?", "10⁻¹² CO₂ in 5-9 μs")]);
}

#[test]
fn an_odt_deletion_is_not_read() {
    let spaces =
        ["office", "text"].map(|name| format!(r#"xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0""#));
    let content = format!(
        r#"<office:document-content {}><office:body><office:text><text:tracked-changes>
           <text:changed-region text:id="c"><text:deletion><text:p>14</text:p></text:deletion></text:changed-region>
           </text:tracked-changes><text:p>Q: When?</text:p><text:p>A: In <text:change text:change-id="c"/>28 days.</text:p>
           </office:text></office:body></office:document-content>"#,
        spaces.join(" ")
    );
    let file = zipped(&[("mimetype", "application/vnd.oasis.opendocument.text"), ("content.xml", &content)]);
    assert_eq!(read("a.odt", file).pairs(), [("When?", "In 28 days.")]);
}

#[test]
fn rtf_scripts_and_deletions_end_where_their_group_or_their_switch_does() {
    let text = r"{\rtf1\ansi Q: How much?\par A: 10\super\u8722?6\nosupersub  of N{\sub 2}O in {\deleted 14 }28 days{\super 3}.\par}";
    assert_eq!(read("a.rtf", text).pairs(), [("How much?", "10⁻⁶ of N₂O in 28 days³.")]);
}

/// One page, with Courier at `/F`, whose letters are 0.6 of its size wide.
fn pdf(content: &str, annotations: &str) -> String {
    let font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Courier>>>>>>";
    format!(
        "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n\
         3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Resources{font}/Annots[{annotations}]>>\
         endobj\n4 0 obj<</Length {}>>stream\n{content}\nendstream endobj\ntrailer<</Root 1 0 R>>\n%%EOF",
        content.len()
    )
}

#[test]
fn a_move_to_the_next_line_by_no_leading_stays_on_the_line() {
    let content = "BT /F 10 Tf 70 700 Td 0 TL T* (Q: May a dog ride in the cabin of) Tj ET \
        BT 70 688 Td (the night train?) Tj ET BT 70 670 Td (A: Only on a lead.) ' ET";
    let read = read("a.pdf", pdf(content, ""));
    assert_eq!(read.pairs(), [("May a dog ride in the cabin of the night train?", "Only on a lead.")]);
}

#[test]
fn a_line_or_a_reviewer_strikes_a_part_of_one_string_and_an_underline_does_not() {
    let content = "BT /F 10 Tf 70 700 Td (Q: When?) Tj 0 -20 Td (A: In 14 28 days weeks.) Tj ET \
        106 683 m 118 683 l S 124 678.5 12 0.5 re f";
    let strike = "<</Subtype/StrikeOut/QuadPoints[166 688 202 688 166 678 202 678]>>";
    assert_eq!(read("a.pdf", pdf(content, strike)).pairs(), [("When?", "In 28 days.")]);
}

#[test]
fn the_bar_of_a_fraction_and_a_line_under_a_subscript_strike_nothing() {
    let content = "BT /F 10 Tf 70 700 Td (Q: How much?) Tj 0 -20 Td (A: 2) Tj /F 7 Tf 4 Ts (1) Tj [600] TJ \
        -3.5 Ts (4) Tj /F 10 Tf 0 Ts ( cups of H) Tj /F 7 Tf -3 Ts (2) Tj /F 10 Tf 0 Ts (O) Tj ET \
        94 682.5 m 98.2 682.5 l 152 679 m 158 679 l 158.2 679 m 162.4 679 l S";
    assert_eq!(read("a.pdf", pdf(content, "")).pairs(), [("How much?", "2¹⁄₄ cups of H₂O")]);
}

#[test]
fn a_request_in_a_pdf_of_short_lines_joins_no_answer() {
    let content =
        "BT /F 10 Tf 70 700 Td 14 TL (Is it safe?) Tj (Yes, in small doses.) ' (Describe the fee.) ' (Flat.) ' ET";
    let read = read("a.pdf", pdf(content, ""));
    assert_eq!(read.pairs(), [("Is it safe?", "Yes, in small doses."), ("Describe the fee.", "Flat.")]);
}

#[test]
fn a_line_that_a_superscript_pushes_down_stays_in_its_row() {
    let content = "BT /F 10 Tf 70 700 Td (Question) Tj 200 0 Td (Answer) Tj -200 -20 Td (How many?) Tj \
        200 -3 Td (10) Tj 4 Ts (9) Tj 0 Ts ( cells.) Tj -200 -23 Td (Is 5 m) Tj 4 Ts (2) Tj 0 Ts ( large?) Tj \
        200 3 Td (No.) Tj ET";
    assert_eq!(read("a.pdf", pdf(content, "")).pairs(), [("How many?", "10⁹ cells."), ("Is 5 m² large?", "No.")]);
}

#[test]
fn close_rows_whose_answers_have_no_full_stop_do_not_merge() {
    let content = "BT /F 10 Tf 70 700 Td (Question) Tj 200 0 Td (Answer) Tj -200 -20 Td (What is the fee?) Tj \
        200 0 Td (Ten pounds for each box) Tj -200 -14 Td (Who pays for it?) Tj 200 0 Td (The patient does) Tj ET";
    let pairs = [("What is the fee?", "Ten pounds for each box"), ("Who pays for it?", "The patient does")];
    assert_eq!(read("a.pdf", pdf(content, "")).pairs(), pairs);
}

#[test]
fn a_footnote_whose_mark_may_be_an_exponent_is_reported() {
    let content = "BT /F 10 Tf 70 700 Td (Q: How large?) Tj 0 -20 Td (A: At least 30) Tj 4 Ts (2) Tj 0 Ts ( m) Tj \
        4 Ts (2) Tj 0 Ts ( in all.) Tj /F 8 Tf 0 -580 Td (2 Walls included.) Tj ET";
    let read = read("a.pdf", pdf(content, ""));
    assert_eq!(read.pairs(), [("How large?", "At least 30² m² in all.")]);
    assert_eq!(read.left(LeftoverKind::Unpaired), ["footnote: 2 Walls included."]);
}

#[test]
fn a_page_that_is_set_sideways_is_read() {
    let content = "BT /F 10 Tf 0 1 -1 0 100 70 Tm (Q: Is it wide?) Tj 0 -20 Td (A: Very.) Tj ET";
    assert_eq!(read("a.pdf", pdf(content, "")).pairs(), [("Is it wide?", "Very.")]);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_damaged_file_gives_cases_or_an_error_that_names_it(
        name in prop::sample::select(&["doses.pdf", "bold.docx", "meaning.rtf", "plain.doc", "book.xlsx", "book.xls", "book.ods", "cases.parquet"][..]),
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
