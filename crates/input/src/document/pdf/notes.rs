//! Moves each footnote from the foot of its page, where it would join some other answer, to its mark.

use assize_core::LeftoverKind;

use super::{Item, NEAR, Row, body_size, hyphens::Hyphens};
use crate::{document::notation, sink::Sink};

struct Note {
    /// As it stands in the text above.
    mark: String,
    x: f32,
    y: f32,
    size: f32,
    text: String,
}

/// A note whose mark could as well be an exponent elsewhere on the page is reported, and the marks stay.
pub(super) fn to_marks(rows: Vec<Row>, sink: &mut Sink) -> Vec<Row> {
    let (body, hyphens) = (body_size(&rows), Hyphens::new(&rows));
    let mut kept = Vec::new();
    for page in rows.chunk_by(|a, b| a.page == b.page) {
        let mut notes = starts(page, body);
        let mut items: Vec<Item> = Vec::new();
        for item in page.iter().flat_map(|row| &row.items) {
            let is_over = |note: &&mut Note| {
                note.y > item.y - NEAR && note.x < item.x + 2.0 * note.size && item.font_size < note.size * 1.05
            };
            let column = |note: &&mut Note| (note.x / 100.0) as i32;
            match notes.iter_mut().filter(is_over).max_by_key(column) {
                Some(note) if hyphens.breaks(&note.text, &item.text) => {
                    note.text.pop();
                    note.text += &item.text;
                }
                Some(note) => note.text += &format!(" {}", item.text),
                None => items.push(item.clone()),
            }
        }
        for Note { mark, text, .. } in &notes {
            let mut found =
                items.iter().enumerate().flat_map(|(index, item)| places(&item.text, mark).map(move |at| (index, at)));
            if let (Some((index, at)), None, Some((_, text))) = (found.next(), found.next(), split_mark(text.trim())) {
                drop(found);
                items[index].text.replace_range(at..at + mark.len(), &notation::note(text));
            } else {
                sink.table.leave(page[0].place(), LeftoverKind::Unpaired, &format!("footnote:{text}"));
            }
        }
        kept.extend(super::rows(items));
    }
    kept
}

/// Where notes start: at a mark that stands raised further up, in small print with no larger text below.
fn starts(page: &[Row], body: f32) -> Vec<Note> {
    let mut notes = Vec::new();
    for (index, row) in page.iter().enumerate() {
        let mut right = f32::MIN;
        for (position, item) in row.items.iter().enumerate() {
            let opens_column = item.x - std::mem::replace(&mut right, item.x + item.width) > item.font_size;
            let Some((mark, rest)) = split_mark(&item.text).filter(|_| opens_column) else { continue };
            let words = if rest.is_empty() { row.items.get(position + 1) } else { Some(item) };
            let Some(words) = words else { continue };
            let is_small = words.font_size < body * 0.95;
            let is_larger_below =
                |other: &Item| other.font_size > words.font_size * 1.05 && (other.x - item.x).abs() < 4.0 * body;
            if is_small
                && is_cited(&mark, &page[..index])
                && !page[index + 1..].iter().flat_map(|row| &row.items).any(is_larger_below)
            {
                notes.push(Note { mark, x: item.x, y: item.y, size: words.font_size, text: String::new() });
            }
        }
    }
    notes
}

/// Whether the row opens with a mark that stands raised elsewhere on its page.
pub(super) fn opens_note(row: &Row, page: &[Row]) -> bool {
    split_mark(&row.text).is_some_and(|(mark, rest)| !rest.is_empty() && is_cited(&mark, page))
}

fn is_cited(mark: &str, rows: &[Row]) -> bool {
    rows.iter().any(|row| places(&row.text, mark).any(|at| at > 0))
}

/// The mark that opens a note, in its raised form, and the note's text.
fn split_mark(text: &str) -> Option<(String, &str)> {
    let kinds: [fn(char) -> bool; 3] = [notation::is_raised, |c| c.is_ascii_digit(), |c| "*∗†‡".contains(c)];
    let lettered = text.strip_prefix("^(").and_then(|rest| rest.split_once(')'));
    let (mark, rest) = lettered.or_else(|| {
        let length = kinds.iter().map(|&kind| text.len() - text.trim_start_matches(kind).len()).max()?;
        (length > 0).then(|| text.split_at(length))
    })?;
    Some((notation::script(mark, true), rest.trim_start_matches(['.', ')', ' '])))
}

/// Where `mark` stands by itself, and not as a digit of a longer one.
fn places<'a>(text: &'a str, mark: &'a str) -> impl Iterator<Item = usize> + 'a {
    let is_mark = |c| notation::is_raised(c) || c == '*';
    let found = text.match_indices(mark).map(|(at, _)| at);
    found.filter(move |&at| !text[..at].ends_with(is_mark) && !text[at + mark.len()..].starts_with(is_mark))
}
