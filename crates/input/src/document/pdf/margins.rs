//! Drops page numbers, and the headers and footers that pages repeat.

use std::collections::{HashMap, HashSet};

use assize_core::LeftoverKind;

use super::{Row, notes};
use crate::{document::marks, fields::field_of, sink::Sink};

/// How far up a page its footer reaches, in points: an inch and a little.
const FOOTER: f32 = 80.0;
/// How far up a page number may stand, as it does on the wide margins of a book.
const WIDE_FOOTER: f32 = 150.0;
/// How many rows a header or a footer may have.
const DEPTH: usize = 3;

/// Each distinct header or footer is reported once, since it is told from the text only by its looks.
pub(super) fn strip(rows: Vec<Row>, sink: &mut Sink) -> Vec<Row> {
    let pages: Vec<_> = rows.chunk_by(|a, b| a.page == b.page).collect();
    let mut counts: HashMap<(String, i32), usize> = HashMap::new();
    for row in pages.iter().flat_map(|page| outer(page)) {
        *counts.entry(pattern(row)).or_default() += 1;
    }
    // Text may crowd a header on some pages. It is enough that it stands apart on one, or opens the document.
    let apart: HashSet<_> = pages.iter().flat_map(|page| set_apart(page)).chain(rows.first()).map(pattern).collect();
    // A third, since left and right pages may differ, and the first may have none.
    let repeats = |row: &Row| {
        let pattern = pattern(row);
        apart.contains(&pattern) && counts.get(&pattern).is_some_and(|&count| count > 1 && count * 3 >= pages.len())
    };
    let mut dropped = HashSet::new();
    let mut reported = HashSet::new();
    for page in &pages {
        let set_apart: Vec<_> = set_apart(page).map(|row| row.y).collect();
        let is_number = |row: &Row| (set_apart.contains(&row.y) || row.y < FOOTER) && is_page_number(row);
        let is_lone_footer = |row: &Row| set_apart.contains(&row.y) && pages.len() == 1 && row.y < FOOTER * 0.7;
        // `2 Acme Ltd` on a page with `m²` is a footer, if other pages have it too.
        let is_note = |row: &Row| {
            notes::opens_note(row, page) && (pages.len() == 1 || !row.text.starts_with(|c: char| c.is_ascii_digit()))
        };
        let is_margin =
            |row: &&Row| is_number(row) || !is_content(row) && (repeats(row) || is_lone_footer(row)) && !is_note(row);
        // From each edge inwards: below a question, a line that every page repeats is its answer.
        let top = page.iter().take(DEPTH).take_while(is_margin);
        let low = page.iter().rev().take(DEPTH).take_while(|row| row.y < WIDE_FOOTER).take_while(is_margin);
        for row in top.chain(low).chain(outer(page).filter(|row| row.y < FOOTER && is_number(row))) {
            dropped.insert((row.page, row.y.to_bits()));
            if !is_number(row) && reported.insert(pattern(row).0) {
                sink.table.leave(row.place(), LeftoverKind::Title, &row.text);
            }
        }
    }
    rows.into_iter().filter(|row| !dropped.contains(&(row.page, row.y.to_bits()))).collect()
}

/// A question, an answer, or the header of their table.
fn is_content(row: &Row) -> bool {
    let names = |field| row.items.iter().any(|item| field_of(&item.text) == Some(field));
    marks::holds_question(&row.text) || marks::label(&row.text).is_some() || names("input") && names("output")
}

/// The rows that may be a page's header or footer.
fn outer(page: &[Row]) -> impl Iterator<Item = &Row> {
    let (top, bottom) = page.split_at(DEPTH.min(page.len()));
    top.iter().chain(&bottom[bottom.len().saturating_sub(DEPTH)..])
}

/// The rows at a page's top and bottom that a gap sets off from the rest.
fn set_apart(page: &[Row]) -> impl Iterator<Item = &Row> {
    let gap_above =
        |index: usize| index == 0 || index == page.len() || page[index - 1].y - page[index].y > 1.6 * page[index].size;
    let top = (1..=DEPTH.min(page.len())).find(|&index| gap_above(index)).unwrap_or_default();
    let is_text = |row: &Row| row.y >= if is_page_number(row) { WIDE_FOOTER } else { FOOTER };
    let low = page.iter().rposition(is_text).map_or(0, |last| last + 1).max(page.len().saturating_sub(DEPTH));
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
