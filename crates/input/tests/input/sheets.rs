//! Workbooks, each saved by LibreOffice from `book.fods`.

use assize_core::LeftoverKind;
use std::io::{Cursor, Write};

use assize_input::Options;

use crate::{fixture, read, refused, refused_with};

#[test]
fn the_sheet_with_the_columns_is_read_as_it_shows() {
    for (name, date) in [("book.xlsx", "1 March 2024"), ("book.ods", "1 March 2024"), ("book.xls", "2024-03-01")] {
        let read = read(name, fixture(name));
        let expected = [("What is the rate?", "12.5%"), ("When is it due?", date), ("How much\nin all?", "1,234.50")];
        assert_eq!(read.pairs(), expected, "{name}");
        let second = &read.cases[1];
        assert_eq!((second.id.as_str(), second.place.as_deref()), ("008", Some("row 5")), "{name}");
        assert_eq!(second.group.as_deref(), Some("loans"), "a merged cell stands in each of its rows");
        assert_eq!(read.reading.sheet.as_deref(), Some("March"));
        assert_eq!(read.left(LeftoverKind::Unread), ["Read the next sheet."]);
        assert_eq!(read.left(LeftoverKind::Title), ["Answers for review"]);
    }
}

#[test]
fn a_named_sheet_is_the_one_read() {
    let sheet =
        |name: &str| Options { layout: assize_input::Layout::of_sheet(Some(name.into())), ..Options::default() };
    refused_with("book.xlsx", fixture("book.xlsx"), &sheet("notes"), "no cases");
    refused_with("book.xlsx", fixture("book.xlsx"), &sheet("Marhc"), "did you mean `March`?");
    refused_with("a.csv", "input,output\na,b\n", &sheet("March"), "not a workbook");
}

#[test]
fn a_formula_with_no_result_is_not_an_empty_answer() {
    let with_answer = |cell: &str| {
        let text = |text| format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#);
        let (question, answer, why) = (text("question"), text("answer"), text("Why?"));
        let rows = format!("<row>{question}{answer}</row><row>{why}{cell}<c><f>1+1</f></c></row>");
        let mut old = zip::ZipArchive::new(Cursor::new(fixture("book.xlsx"))).unwrap();
        let mut new = zip::ZipWriter::new(Cursor::new(Vec::new()));
        let sheet = "xl/worksheets/sheet2.xml";
        let replaced = old.index_for_name(sheet).unwrap();
        for index in (0..old.len()).filter(|&index| index != replaced) {
            new.raw_copy_file(old.by_index_raw(index).unwrap()).unwrap();
        }
        new.start_file(sheet, zip::write::SimpleFileOptions::default()).unwrap();
        write!(new, "<worksheet><sheetData>{rows}</sheetData></worksheet>").unwrap();
        new.finish().unwrap().into_inner()
    };
    refused("a.xlsx", with_answer("<c><f>A2</f><v></v></c>"), "row 2: a cell holds a formula");
    assert_eq!(read("a.xlsx", with_answer(r#"<c t="str"><f>""</f><v></v></c>"#)).pairs(), [("Why?", "")]);
}

#[test]
fn text_under_a_workbooks_name_is_refused() {
    refused("a.xlsx", "input,output\na,b\n", "the content is not XLSX");
}

#[test]
fn an_archive_that_unpacks_past_the_limit_is_refused() {
    let mut bytes = fixture("book.xlsx");
    let entry = bytes.windows(4).position(|window| window == b"PK\x01\x02").unwrap();
    bytes[entry + 24..entry + 28].copy_from_slice(&0x7fff_ffff_u32.to_le_bytes());
    refused("a.xlsx", bytes, "the unpacked content is larger than the limit");
}
