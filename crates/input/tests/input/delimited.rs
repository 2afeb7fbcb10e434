//! CSV and its kin.

use assize_core::LeftoverKind;
use assize_input::limits;
use proptest::prelude::*;

use crate::{read, refused, seeded};

const CSV: &str = "question,answer\nWie groß ist das Café?,\"20 m², très petit\"\nWhy?,\"One.\nTwo.\"\n";

#[test]
fn every_usual_way_of_saving_gives_the_same_cases() {
    let utf16: Vec<_> = format!("\u{feff}{CSV}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let parted = |separator: &str| CSV.replace(",\"", &format!("{separator}\"")).replacen(',', separator, 1);
    let files: [(&str, Vec<u8>); 12] = [
        ("plain.csv", CSV.into()),
        ("UPPER.CSV", CSV.into()),
        ("no extension", CSV.into()),
        ("crlf.csv", CSV.replace('\n', "\r\n").into()),
        ("cr.csv", CSV.replace('\n', "\r").into()),
        ("utf16.csv", utf16),
        ("windows.csv", encoding_rs::WINDOWS_1252.encode(CSV).0.into()),
        ("semicolons.csv", format!("sep=;\n{}", parted(";")).into()),
        ("tabs.txt", parted("\t").into()),
        ("titled.csv", format!("Export of 3 March, by Ann\n\n{CSV},\n\n").into()),
        ("spaces.csv", CSV.replace("question,answer", " Question , ANSWER ").replace("Why?", " Why? ").into()),
        ("trailing.csv", CSV.replace("\"\n", "\",\n").into()),
    ];
    for (name, bytes) in files {
        let expected = [("Wie groß ist das Café?", "20 m², très petit"), ("Why?", "One.\nTwo.")];
        assert_eq!(read(name, bytes).pairs(), expected, "{name}");
    }
}

#[test]
fn an_id_stays_text_and_a_quoted_separator_stays_in_its_field() {
    let read = read("a.csv", "\u{feff}id;answer\n007;\"1,5 kg; net\"");
    assert_eq!((read.cases[0].id.as_str(), read.cases[0].output.as_str()), ("007", "1,5 kg; net"));
}

#[test]
fn a_place_counts_the_lines_inside_fields() {
    assert_eq!(read("a.csv", format!("{CSV}\nHow?,So.")).cases[2].place.as_deref(), Some("line 6"));
}

#[test]
fn units_and_totals_are_reported_and_an_empty_answer_is_a_case() {
    let read = read("a.csv", "question,answer,cost\n,,USD\nWhy?,,2\nTotal,,2\n");
    assert_eq!(read.pairs(), [("Why?", "")]);
    assert_eq!(read.left(LeftoverKind::Unpaired), ["USD", "Total | 2"]);
}

#[test]
fn a_malformed_file_is_refused_with_its_line() {
    refused("a.csv", "question,answer\nWhy?,\"open\nHow?,so\n", "a.csv: line 2: a quote is opened");
    refused("a.csv", "question,answer\nWhy?,so\nHow?,one, two\n", "line 3: the row has 3 fields");
    refused("a.csv", "question,answer\nWhy?,so\nHow?\n", "line 3: the row has 1 field");
    refused("a.csv", "question,answer\n", "a header and no row");
    refused("a.csv", "", "the file is empty");
    refused("a.csv", [0x1f, 0x8b, 8, 0], "compressed");
}

#[test]
fn too_many_columns_are_refused() {
    let headers: String = (0..limits::COLUMNS).map(|column| format!(",c{column}")).collect();
    refused("a.csv", format!("input,output{headers}\n"), "more columns than the limit");
}

#[test]
fn lists_that_pandas_wrote_are_lists() {
    let read = read("a.csv", "input,output,references\nWho?,Ann,\"['Ann', \"\"O'Neil\"\"]\"\nWhich?,1,\"[1, 2]\"\n");
    assert_eq!(read.cases[0].reference, ["Ann", "O'Neil"]);
    assert_eq!(read.cases[1].reference, ["[1, 2]"]);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn what_a_csv_writer_wrote_is_read_back(
        rows in prop::collection::vec(["[x\"',;é中][xy \"',;|\t\n\\\\é中]{0,12}[x\",;]"; 2], 1..5),
        separator in prop::sample::select(&b",;\t|"[..]),
    ) {
        let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
        writer.write_record(["input", "output"]).unwrap();
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        let expected: Vec<_> = rows.iter().map(|[input, output]| (input.as_str(), output.as_str())).collect();
        let read = read("a.csv", writer.into_inner().unwrap());
        prop_assert_eq!(read.pairs(), expected);
    }
}
