//! JSON, JSON Lines, YAML and Parquet.

use assize_input::limits;
use serde_json::json;

use crate::{fixture, read, refused};

const ROWS: [&str; 2] = [r#"{"question": "Why?", "answer": "So."}"#, r#"{"question": "How?", "answer": "Thus."}"#];

#[test]
fn every_form_of_a_table_gives_the_same_cases() {
    let list = ROWS.join(",\n");
    for (name, text) in [
        ("lines.jsonl", ROWS.join("\n")),
        ("windows.JSONL", format!("\u{feff}{}\r\n\r\n", ROWS.join("\r\n"))),
        ("lines.json", ROWS.join("\n")),
        ("indented.jsonl", ROWS.join("\n").replace(", ", ",\n  ")),
        ("no extension", format!("[{list}]")),
        ("wrapped.json", format!(r#"{{"version": 2, "authors": [{{"name": "Ann"}}], "data": [{list}]}}"#)),
        ("keyed.json", format!(r#"{{"one": {}, "two": {}}}"#, ROWS[0], ROWS[1])),
        ("columns.json", r#"{"question": ["Why?", "How?"], "answer": ["So.", "Thus."]}"#.into()),
        ("pandas.json", r#"{"question": {"0": "Why?", "1": "How?"}, "answer": {"0": "So.", "1": "Thus."}}"#.into()),
        ("list.yaml", "- question: Why?\n  answer: So.\n- question: How?\n  answer: Thus.\n".into()),
        ("documents.yml", ROWS.join("\n---\n")),
    ] {
        assert_eq!(read(name, text).pairs(), [("Why?", "So."), ("How?", "Thus.")], "{name}");
    }
}

#[test]
fn text_is_kept_byte_for_byte() {
    for output in ["{# x {{ 7*7 }} {% if %} {output} <b>&</b>", "  indented\r\n", "利率是借款的成本。没有空格"]
    {
        assert_eq!(read("a.jsonl", json!({"input": "Why?", "output": output}).to_string()).cases[0].output, output);
    }
}

#[test]
fn values_other_than_text_read_as_written() {
    let read = read("a.jsonl", r#"{"id": 123456789012345678901234567890, "input": 1.50, "output": {"total": 3}}"#);
    assert_eq!(read.cases[0].id, "123456789012345678901234567890");
    assert_eq!(read.pairs(), [("1.50", r#"{"total":3}"#)]);
}

#[test]
fn yaml_keeps_its_scalars_as_written() {
    let read = read("a.yaml", "- {id: 007, input: 1.10, output: no}\n");
    assert_eq!((read.cases[0].id.as_str(), read.pairs()), ("007", vec![("1.10", "no")]));
}

#[test]
fn parquet_gives_its_numbers_lists_and_nulls() {
    let read = read("cases.parquet", fixture("cases.parquet"));
    assert_eq!(read.pairs(), [("Why?", "So."), ("Où?", "")]);
    assert_eq!((read.cases[0].id.as_str(), read.cases[0].reference.join("+")), ("7", "a+b".into()));
}

#[test]
fn a_malformed_file_is_refused_with_its_place() {
    let second = |row: &str| format!("{}\n{row}\n", ROWS[0]);
    refused("a.jsonl", second(r#"{"question": "How?", "ans"#), "a.jsonl: line 2, column 25: not valid JSON");
    refused("a.jsonl", second(r#"{"question": "How?"}"#), "line 2: the row has no `answer`");
    refused("a.jsonl", second(r#"{"answer": "a", "answer": "b"}"#), "`answer` stands twice");
    refused("a.jsonl", second("3"), "line 2: a row must be an object");
    refused("a.json", format!("[{},", ROWS[0]), "cut short");
    refused("a.yaml", "- input: a\n\toutput: b\n", "not valid YAML");
}

#[test]
fn a_field_past_a_limit_is_refused() {
    let row = |output: String| format!("{}\n{{\"question\": \"Why?\", \"answer\": {output}}}", ROWS[0]);
    for depth in [limits::NESTING + 1, 100_000] {
        refused("a.jsonl", row("[".repeat(depth) + &"]".repeat(depth)), "nested deeper than the limit");
    }
    let long = format!("\"{}\"", "a".repeat(limits::FIELD_BYTES as usize + 1));
    refused("a.jsonl", row(long), "line 2, `answer`: the field is larger than the limit of 16 MB");
}
