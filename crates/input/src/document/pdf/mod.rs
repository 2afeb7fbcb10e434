//! PDF. It holds only words at positions, so paragraphs, headings and tables are recovered from the layout.

mod bidi;
mod columns;
mod cuts;
mod file;
mod flow;
mod glyphs;
mod hyphens;
mod margins;
mod notes;
mod rules;
mod table;
mod words;

use std::collections::HashSet;

use assize_core::{Error, LeftoverKind, Result};
use hayro_interpret::hayro_syntax::Pdf;

use super::{Part, marks, report_struck};
use crate::{row::Place, sink::Sink};

/// Positions this close, in points, are the same.
const NEAR: f32 = 2.5;

pub(crate) fn parts(bytes: &[u8], sink: &mut Sink) -> Result<Vec<Part>> {
    let items = items(&file::open(bytes)?, sink)?;
    let rows = notes::to_marks(margins::strip(rows(items), sink), sink);
    let mut parts = Vec::new();
    for region in table::regions(rows)? {
        match region {
            table::Region::Table(lines) => parts.push(Part::Table(lines)),
            table::Region::Text(rows) => {
                let mut lines = columns::in_reading_order(rows);
                lines.iter_mut().for_each(Row::close_label);
                parts.extend(flow::pieces(&lines).into_iter().map(Part::Text));
            }
        }
    }
    Ok(parts)
}

/// The phrases of every page. A page that is only a picture, or whose fonts name no letters, is reported.
fn items(pdf: &Pdf, sink: &mut Sink) -> Result<Vec<Item>> {
    let painter = glyphs::Painter::new(pdf);
    let (mut items, mut stamps, mut has_codes) = (Vec::new(), HashSet::new(), false);
    for (number, page) in (1..).zip(pdf.pages().iter()) {
        let (place, drawing) = (Place::Page(number.into()), painter.draw(page));
        if drawing.is_overfull {
            return Err(Error::invalid(format!("there are more letters or lines than the limit of {}", glyphs::MARKS))
                .at(place));
        }
        let is_code = |c: char| c == char::REPLACEMENT_CHARACTER || c.is_control() && !c.is_whitespace();
        let letters = drawing.glyphs.len();
        let codes = drawing.glyphs.iter().filter(|glyph| glyph.text.contains(is_code)).count();
        if codes * 10 > letters {
            has_codes = true;
            sink.table.leave_case(place, LeftoverKind::Unread, "a page whose fonts do not say which letters they draw");
            continue;
        }
        // A scanner may stamp a few words on its picture.
        if drawing.has_scan && letters < 40 {
            sink.table.leave_case(place, LeftoverKind::Unread, "a scanned page or a picture");
            continue;
        }
        if codes > 0 {
            sink.table.leave(place, LeftoverKind::Unread, "some letters that their font does not name, shown as �");
        }
        if !drawing.turned.trim().is_empty() && stamps.insert(drawing.turned.clone()) {
            sink.table.leave(place, LeftoverKind::Unpaired, &drawing.turned);
        }
        let mut struck = Vec::new();
        items.extend(words::items(drawing.glyphs, &drawing.rules, number, &mut struck));
        struck.iter().for_each(|text| report_struck(place, text, sink));
    }
    match (items.is_empty(), has_codes) {
        (false, _) => Ok(items),
        (true, true) => Err(Error::invalid("the PDF's fonts do not say which letters they draw")
            .help("run it through OCR first, or use the file that it was made from")),
        (true, false) => Err(Error::invalid("the PDF has no text: it is scanned, or its pages are pictures")
            .help("run it through OCR first, for example with `ocrmypdf`, or use the file that it was made from")),
    }
}

/// A phrase: words in one style, with no wide gap between them.
#[derive(Clone)]
struct Item {
    text: String,
    page: u32,
    x: f32,
    y: f32,
    width: f32,
    font_size: f32,
    is_bold: bool,
}

/// The words on one baseline. `y` grows upwards.
struct Row {
    items: Vec<Item>,
    text: String,
    page: u32,
    y: f32,
    left: f32,
    right: f32,
    size: f32,
}

impl Row {
    fn new(items: Vec<Item>) -> Self {
        let longest = items.iter().max_by_key(|item| item.text.len());
        let (page, y, size) = longest.map_or((0, 0.0, 0.0), |item| (item.page, item.y, item.font_size));
        let left = items.iter().map(|item| item.x).fold(f32::MAX, f32::min);
        let right = items.iter().map(|item| item.x + item.width).fold(f32::MIN, f32::max);
        let mut text = items.first().map(|item| item.text.clone()).unwrap_or_default();
        for [before, item] in items.array_windows() {
            text += if item.x - (before.x + before.width) > words::SPACE * size { " " } else { "" };
            text += &item.text;
        }
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ").replace('\u{f0b7}', "•");
        Self { items, text: bidi::in_reading_order(text), page, y, left, right, size }
    }

    fn place(&self) -> Place {
        Place::Page(self.page.into())
    }

    /// The runs of words, parted by gaps wider than a space.
    fn runs(&self) -> impl Iterator<Item = &[Item]> {
        self.items.chunk_by(|a, b| b.x - (a.x + a.width) < 0.5 * a.font_size)
    }

    /// Whether gaps far wider than any between words show this to be a row of a table.
    fn has_cells(&self) -> bool {
        let is_apart = |pair: &[Item]| pair[1].x - (pair[0].x + pair[0].width) > 3.0 * pair[0].font_size;
        !marks::is_marked(&self.text) && self.items.windows(2).any(is_apart)
    }

    /// The words in one column, given where each column but the first starts.
    fn column(&self, starts: &[f32], column: usize) -> Option<Self> {
        let items: Vec<_> = self.items.iter().filter(|item| column_of(item, starts) == column).cloned().collect();
        Some(Self::new(items)).filter(|row| !row.text.is_empty())
    }

    /// Gives its colon to a label that only a tab or a cell's edge parts from its text.
    fn close_label(&mut self) {
        let [first, second, ..] = self.items.as_slice() else { return };
        let name = first.text.trim();
        let is_apart = second.x - (first.x + first.width) > first.font_size;
        let is_open = marks::label(name).is_some_and(|label| label.stop.is_none() && label.rest.is_empty());
        if is_apart && is_open && self.text.starts_with(name) {
            self.text.insert(name.len(), ':');
        }
    }

    /// Whether the first word of `next` had no room left on this line, before the right edge at `edge`.
    fn is_full(&self, next: &Self, edge: f32) -> bool {
        let word = next.text.split(' ').next().unwrap_or_default();
        let letters = if word.is_ascii() { word.len() } else { word.chars().count().min(12) };
        let letter_width = (next.right - next.left) / next.text.chars().count().max(1) as f32;
        self.right + (letters + 2) as f32 * letter_width > edge
    }
}

fn column_of(item: &Item, starts: &[f32]) -> usize {
    starts.partition_point(|&start| start <= item.x + NEAR)
}

/// Every page's rows from the top down, each across the page's whole width.
fn rows(mut items: Vec<Item>) -> Vec<Row> {
    items.sort_by(|a, b| a.page.cmp(&b.page).then(b.y.total_cmp(&a.y)));
    let rows = items.chunk_by_mut(|a, b| a.page == b.page && a.y - b.y < NEAR).map(|row| {
        row.sort_by(|a, b| a.x.total_cmp(&b.x));
        Row::new(row.to_vec())
    });
    rows.filter(|row| !row.text.is_empty()).collect()
}

/// The size in which most of the text is set.
fn body_size(rows: &[Row]) -> f32 {
    let sizes = rows.iter().flat_map(|row| std::iter::repeat_n(row.size.round() as u8, row.text.len() / 16 + 1));
    commonest(sizes).unwrap_or_default().into()
}

/// The value that occurs most often; the smallest, of several.
fn commonest<T: Ord + Copy>(values: impl Iterator<Item = T>) -> Option<T> {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable();
    values.chunk_by(|a, b| a == b).rev().max_by_key(|run| run.len()).map(|run| run[0])
}
