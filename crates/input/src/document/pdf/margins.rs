//! Drops page numbers, and the headers and footers that pages repeat.

use std::collections::{HashMap, HashSet};

use super::Row;
use crate::LeftoverKind;
use crate::document::marks;
use crate::table::Sink;

/// How far up a page its footer reaches, in points: an inch and a little.
const FOOTER: f32 = 80.0;
/// How many rows a header or a footer may have.
const DEPTH: usize = 3;

/// Each distinct header or footer is reported once, since it is told from the text only by its looks.
pub(super) fn strip(rows: Vec<Row>, sink: &mut Sink) -> Vec<Row> {
    let pages: Vec<_> = rows.chunk_by(|a, b| a.page == b.page).collect();
    let mut counts: HashMap<(String, i32), usize> = HashMap::new();
    for row in pages.iter().flat_map(|page| edges(page)) {
        *counts.entry(pattern(row)).or_default() += 1;
    }
    // A third, since left and right pages may differ, and the first may have none.
    let repeats = |row: &Row| counts.get(&pattern(row)).is_some_and(|&count| count > 1 && count * 3 >= pages.len());
    let is_lone_footer = |row: &Row| pages.len() == 1 && row.y < FOOTER * 0.7;
    let mut dropped = HashSet::new();
    let mut reported = HashSet::new();
    for row in pages.iter().flat_map(|page| edges(page)) {
        let is_content = marks::holds_question(&row.text) || marks::label(&row.text).is_some();
        if is_page_number(row) || !is_content && (repeats(row) || is_lone_footer(row)) {
            dropped.insert((row.page, row.y.to_bits()));
            if !is_page_number(row) && reported.insert(pattern(row).0) {
                sink.table.leave(row.place(), LeftoverKind::Title, &row.text);
            }
        }
    }
    rows.into_iter().filter(|row| !dropped.contains(&(row.page, row.y.to_bits()))).collect()
}

/// The rows at a page's top and bottom that a gap sets off from the rest.
fn edges(page: &[Row]) -> impl Iterator<Item = &Row> {
    let gap_above =
        |index: usize| index == 0 || index == page.len() || page[index - 1].y - page[index].y > 1.6 * page[index].size;
    let top = (1..=DEPTH.min(page.len())).find(|&index| gap_above(index)).unwrap_or_default();
    let low = page.partition_point(|row| row.y >= FOOTER).max(page.len().saturating_sub(DEPTH));
    let bottom = (low..page.len()).find(|&index| gap_above(index)).unwrap_or(page.len());
    page[..top.min(bottom)].iter().chain(&page[bottom..])
}

/// The row's height, and its text without the numbers that change from page to page.
fn pattern(row: &Row) -> (String, i32) {
    let text = if row.text.contains(char::is_alphabetic) {
        row.text.replace(|c: char| c.is_ascii_digit(), "")
    } else {
        counted(row)
    };
    (text, (row.y / 4.0).round() as i32)
}

/// A bare number repeats only as an offset from its page's; otherwise it is an answer.
fn counted(row: &Row) -> String {
    row.text
        .parse::<i64>()
        .map_or_else(|_| row.text.clone(), |number| format!("page {}", number.saturating_sub(row.page.into())))
}

/// `3`, `- 3 -`, `3/9` or `Page 3 of 9`. Without the word, only in the footer or as the page's own number.
fn is_page_number(row: &Row) -> bool {
    let text = row.text.to_lowercase();
    let words: Vec<_> = text.split([' ', '-', '–', '/', '|']).filter(|word| !word.is_empty()).collect();
    let numbers: Option<Vec<u32>> =
        words.iter().filter(|word| !["page", "of"].contains(word)).map(|word| word.parse().ok()).collect();
    match numbers.as_deref() {
        Some(&[number] | &[number, _]) => words[0] == "page" || number == row.page || row.y < FOOTER * 0.7,
        _ => false,
    }
}
