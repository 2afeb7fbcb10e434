//! PDF. It holds only words at positions, so paragraphs, headings and tables are recovered from the layout.

mod columns;
mod cuts;
mod flow;
mod margins;
mod table;

use std::collections::{HashMap, HashSet};

use assize_core::{Error, LeftoverKind, Result};
use pdf_inspector::{
    DetectionConfig, PdfError, PositionFrame, ScanStrategy, TextItem,
    extractor::group_into_lines_preserving_all_text,
    types::{ItemType, TextLine},
};

use super::{Part, marks, office};
use crate::{limits, row::Place, sink::Sink};

/// Positions this close, in points, are the same.
const NEAR: f32 = 2.5;

pub(crate) fn parts(bytes: &[u8], sink: &mut Sink) -> Result<Vec<Part>> {
    let items = text_items(bytes, sink)?;
    let rows = margins::strip(rows(items), sink);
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

fn text_items(bytes: &[u8], sink: &mut Sink) -> Result<Vec<TextItem>> {
    // The parser repairs what it can, and would give the first pages of a broken download as the whole.
    let tail = bytes.trim_ascii_end();
    if tail.starts_with(b"%PDF") && !tail[tail.len().saturating_sub(2048)..].windows(5).any(|window| window == b"%%EOF")
    {
        return Err(Error::invalid("the PDF is truncated: its end is missing").help("download or export it again"));
    }
    let config = DetectionConfig { strategy: ScanStrategy::Sample(1), ..DetectionConfig::default() };
    let pages = pdf_inspector::detect_pdf_type_mem_with_config(bytes, config).map_err(explain)?.page_count;
    if pages > limits::PAGES {
        return Err(Error::invalid(format!("the PDF has {pages} pages, more than the limit of {}", limits::PAGES))
            .help("split it"));
    }
    let items = pdf_inspector::extract_text_with_positions_mem_in_frame(bytes, None, PositionFrame::Display)
        .map_err(explain)?;
    let is_text = |item: &TextItem| {
        matches!(item.item_type, ItemType::Text | ItemType::FormField) && !item.text.trim().is_empty()
    };
    let (text, others): (Vec<_>, Vec<_>) = items.into_iter().partition(is_text);
    check_legible(&text, &others, sink)?;
    // Watermarks and stamps run across or beside the text.
    let (upright, turned): (Vec<_>, Vec<_>) = text.into_iter().partition(TextItem::is_upright);
    let mut seen = HashSet::new();
    for item in turned.iter().filter(|item| seen.insert(&item.text)) {
        sink.table.leave(Place::Page(item.page.into()), LeftoverKind::Unpaired, &item.text);
    }
    Ok(upright)
}

/// Refuses a PDF whose text is all pictures or codes, and reports each page that is only a picture.
fn check_legible(text: &[TextItem], others: &[TextItem], sink: &mut Sink) -> Result<()> {
    let mut letters = HashMap::new();
    text.iter().for_each(|item| *letters.entry(item.page).or_insert(0) += item.text.len());
    let is_scan = |item: &&TextItem| matches!(item.item_type, ItemType::Image) && item.width.min(item.height) > 250.0;
    let mut scanned: Vec<_> = others.iter().filter(is_scan).map(|image| image.page).collect();
    // A scanner may stamp a few words on its picture.
    scanned.retain(|page| letters.get(page).is_none_or(|&count| count < 40));
    scanned.dedup();
    if letters.keys().all(|page| scanned.contains(page)) {
        return Err(Error::invalid("the PDF has no text: it is scanned, or its pages are pictures")
            .help("run it through OCR first, for example with `ocrmypdf`, or use the file that it was made from"));
    }
    let characters = || text.iter().flat_map(|item| item.text.chars());
    if characters().filter(|&c| c == '\u{fffd}' || c.is_control()).count() * 10 > characters().count() {
        return Err(Error::invalid("the PDF's fonts do not say which letters they draw")
            .help("run it through OCR first, or use the file that it was made from"));
    }
    for page in scanned {
        sink.table.leave_case(Place::Page(page.into()), LeftoverKind::Unread, "a scanned page or a picture");
    }
    Ok(())
}

fn explain(error: PdfError) -> Error {
    match error {
        PdfError::Encrypted => office::encrypted(),
        PdfError::NotAPdf(cause) => Error::invalid(format!("this is not a PDF: {cause}")),
        other => Error::invalid(format!("the PDF is damaged: {other}")).help("download or export it again"),
    }
}

/// The words on one baseline. `y` grows upwards.
struct Row {
    items: Vec<TextItem>,
    text: String,
    page: u32,
    y: f32,
    left: f32,
    right: f32,
    size: f32,
}

impl Row {
    fn new(items: Vec<TextItem>) -> Self {
        let longest = items.iter().max_by_key(|item| item.text.len());
        let (page, y, size) = longest.map_or((0, 0.0, 0.0), |item| (item.page, item.line_y(), item.font_size));
        let left = items.iter().map(|item| item.x).fold(f32::MAX, f32::min);
        let right = items.iter().map(|item| item.x + item.width).fold(f32::MIN, f32::max);
        let line = TextLine { items, y, page, adaptive_threshold: 0.1 };
        let mut text = line.text();
        // Hebrew and Arabic, whose words the library knows how to order.
        if text.contains(|c| matches!(c, '\u{590}'..='\u{8ff}')) {
            let lines = group_into_lines_preserving_all_text(line.items.clone());
            text = lines.iter().map(TextLine::text).collect::<Vec<_>>().join(" ");
        }
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ").replace('\u{f0b7}', "•");
        Self { items: line.items, text, page, y, left, right, size }
    }

    fn place(&self) -> Place {
        Place::Page(self.page.into())
    }

    /// The runs of words, parted by gaps wider than a space.
    fn runs(&self) -> impl Iterator<Item = &[TextItem]> {
        self.items.chunk_by(|a, b| b.x - (a.x + a.width) < 0.5 * a.font_size)
    }

    /// Whether gaps far wider than any between words show this to be a row of a table.
    fn has_cells(&self) -> bool {
        let is_apart = |pair: &[TextItem]| pair[1].x - (pair[0].x + pair[0].width) > 3.0 * pair[0].font_size;
        !marks::is_marked(&self.text) && self.items.windows(2).any(is_apart)
    }

    /// The words in one column, given where each column but the first starts.
    fn column(&self, starts: &[f32], column: usize) -> Option<Self> {
        let items: Vec<_> = self.items.iter().filter(|item| column_of(item, starts) == column).cloned().collect();
        (!items.is_empty()).then(|| Self::new(items))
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

fn column_of(item: &TextItem, starts: &[f32]) -> usize {
    starts.partition_point(|&start| start <= item.x + NEAR)
}

/// Every page's rows from the top down, each across the page's whole width.
fn rows(mut items: Vec<TextItem>) -> Vec<Row> {
    items.sort_by(|a, b| a.page.cmp(&b.page).then(b.line_y().total_cmp(&a.line_y())));
    let rows = items.chunk_by_mut(|a, b| a.page == b.page && a.line_y() - b.line_y() < NEAR).map(|row| {
        row.sort_by(|a, b| a.x.total_cmp(&b.x));
        Row::new(row.to_vec())
    });
    rows.collect()
}

/// The value that occurs most often; the smallest, of several.
fn commonest<T: Ord + Copy>(values: impl Iterator<Item = T>) -> Option<T> {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable();
    values.chunk_by(|a, b| a == b).rev().max_by_key(|run| run.len()).map(|run| run[0])
}
