//! Word-processor files, through `anydoc`'s document model. They have no fixed pages, so places count paragraphs.
//!
//! That model has no superscripts or subscripts, so each format's module first marks them in the file's own text.

mod doc;
mod docx;
mod odt;
mod package;
mod rtf;

use anydoc::{
    ConvertError,
    model::{Block, CellSlot, Document, Inline, LinkTarget, List, Note, Table, inlines_to_plain_text},
};
use assize_core::{Error, Result};

use super::{
    Part, Piece, Style, join,
    notation::{self, Effect},
    split_bold_question, tables,
};
use crate::{grid::Line, row::Place};

pub(crate) fn parse(bytes: &[u8], format: anydoc::Format) -> Result<Document> {
    anydoc::to_document(bytes, format).map_err(|error| match error {
        ConvertError::Encrypted => encrypted(),
        ConvertError::ResourceLimit { .. } => {
            Error::invalid(format!("the file is too large to read: {error}")).help("split it")
        }
        _ => damaged(error),
    })
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("the file is damaged or cut short: {cause}"))
}

pub(crate) fn encrypted() -> Error {
    Error::invalid("the file is encrypted").help("open it with its password, and save a copy without one")
}

pub(crate) fn parts(bytes: &[u8], format: anydoc::Format) -> Result<Vec<Part>> {
    let marked = match format {
        anydoc::Format::Docx => docx::mark(bytes),
        anydoc::Format::Odt => odt::mark(bytes),
        anydoc::Format::Rtf => Ok(rtf::mark(bytes)),
        _ => doc::check(bytes).map(|()| bytes.to_vec()),
    };
    let document = parse(&marked?, format)?;
    let mut walker = Walker { notes: &document.notes, ..Walker::default() };
    walker.blocks(&document.blocks, 0);
    Ok(walker.parts)
}

pub(crate) fn text_of(blocks: &[Block]) -> String {
    Walker::default().text(blocks)
}

#[derive(Default)]
struct Walker<'a> {
    notes: &'a [Note],
    parts: Vec<Part>,
    paragraphs: u64,
    /// The marker that the next line takes, as the first of a list item.
    marker: Option<String>,
    /// Whether the last line was in a list.
    listed: bool,
}

impl Walker<'_> {
    fn blocks(&mut self, blocks: &[Block], depth: usize) {
        for block in blocks {
            match block {
                Block::Heading { level, content, .. } => self.paragraph(content, Style::Heading(*level), depth),
                Block::Paragraph(content) => self.paragraph(content, Style::Plain, depth),
                Block::List(list) => self.list(list, depth),
                Block::Table(table) if table.is_single_cell() => {
                    cells(table).flatten().for_each(|cell| self.blocks(cell, depth))
                }
                Block::Table(table) => self.table(table),
                Block::BlockQuote(blocks) => self.blocks(blocks, depth),
                Block::CodeBlock { text, .. } | Block::Math(text) => {
                    let (text, place) = (self.resolve(text, Place::Paragraph(self.paragraphs + 1)), self.next_place());
                    self.parts.push(Part::Text(Piece { place, text, style: Style::Verbatim, opens_paragraph: true }));
                }
                Block::Rule => {}
            }
        }
    }

    fn next_place(&mut self) -> Place {
        self.paragraphs += 1;
        Place::Paragraph(self.paragraphs)
    }

    fn resolve(&mut self, text: &str, place: Place) -> String {
        let mut struck = Vec::new();
        let text = notation::resolve(text, &mut struck);
        self.parts.extend(struck.into_iter().map(|text| Part::Struck(place, text)));
        text
    }

    fn list(&mut self, list: &List, depth: usize) {
        for (number, item) in (list.start..).zip(&list.items) {
            self.marker = Some(item.marker_label.clone().unwrap_or_else(|| list.marker.label(number)));
            self.blocks(&item.blocks, depth + 1);
        }
        self.marker = None;
    }

    fn table(&mut self, table: &Table) {
        let mut rows = Vec::new();
        for row in cells(table) {
            rows.push(Line { place: self.next_place(), cells: row.map(|cell| self.text(cell)).collect() });
        }
        self.parts.push(Part::Table(rows));
        self.listed = false;
    }

    fn text(&mut self, blocks: &[Block]) -> String {
        let mut inner = Walker { notes: self.notes, ..Walker::default() };
        inner.blocks(blocks, 0);
        let pieces = inner.parts.into_iter().flat_map(|part| match part {
            Part::Text(piece) => vec![piece],
            Part::Table(rows) => tables::pieces(&rows),
            Part::Struck(_, text) => {
                self.parts.push(Part::Struck(Place::Paragraph(self.paragraphs), text));
                Vec::new()
            }
            Part::Refused(_) => Vec::new(),
        });
        join(&pieces.collect::<Vec<_>>())
    }

    fn paragraph(&mut self, content: &[Inline], style: Style, depth: usize) {
        let mut place = None;
        for line in content.split(|inline| matches!(inline, Inline::LineBreak)) {
            let text: String = line.iter().map(|inline| self.inline(inline)).collect();
            let text = self.resolve(&text, place.unwrap_or(Place::Paragraph(self.paragraphs + 1)));
            if text.trim().is_empty() {
                continue;
            }
            let marker = self.marker.take().map_or(String::new(), |marker| marker + " ");
            let marker = notation::resolve(&marker, &mut Vec::new());
            let lead = format!("{}{marker}", "   ".repeat(depth.saturating_sub(1)));
            let bold: String =
                line.iter().take_while(|inline| is_bold(inline)).map(|inline| self.inline(inline)).collect();
            let bold = notation::resolve(&bold, &mut Vec::new());
            let is_all_bold = bold.trim() == text.trim() && text.contains(char::is_alphabetic);
            let style = if style == Style::Plain && is_all_bold { Style::Bold } else { style };
            let opens_paragraph = place.is_none() && !(self.listed && depth > 0);
            let place = *place.get_or_insert_with(|| self.next_place());
            let piece = Piece { place, text: format!("{lead}{}", text.trim()), style, opens_paragraph };
            self.parts.extend(split_bold_question(piece, lead.len() + bold.trim().len()).map(Part::Text));
            self.listed = depth > 0;
        }
    }

    /// A link's address and a footnote are kept in place: they are how an answer cites its sources.
    fn inline(&self, inline: &Inline) -> String {
        let text = match inline {
            Inline::Link { content, .. } => content.iter().map(|inline| self.inline(inline)).collect(),
            _ => inlines_to_plain_text(std::slice::from_ref(inline)),
        };
        match inline {
            Inline::Text { style, .. } if style.strike => Effect::Struck.wrap(&text),
            // The address of a link that is struck out goes with it.
            Inline::Link { target: LinkTarget::External(address), .. }
                if !address.contains(notation::resolve(&text, &mut Vec::new()).trim()) =>
            {
                format!("{} ({address}){}", text.trim_end(), &text[text.trim_end().len()..])
            }
            Inline::NoteRef(id) if let Some(note) = self.notes.iter().find(|note| note.id == *id) => {
                notation::note(&text_of(&note.blocks))
            }
            Inline::Image { .. } if !text.is_empty() => format!("[Image: {text}]"),
            Inline::Image { .. } => "[Image]".into(),
            _ => text,
        }
    }
}

fn cells(table: &Table) -> impl Iterator<Item = impl Iterator<Item = &[Block]>> {
    table.grid.iter().map(|row| {
        row.iter().map(|slot| match slot {
            CellSlot::Origin(cell) => cell.blocks.as_slice(),
            CellSlot::Covered { .. } => &[],
        })
    })
}

/// Spaces and punctuation between bold words count as bold, since writers rarely select them.
fn is_bold(inline: &Inline) -> bool {
    match inline {
        Inline::Text { text, style } => {
            style.bold || style.strike || !text.chars().any(char::is_alphabetic) && text.chars().count() < 6
        }
        Inline::Link { content, .. } => content.iter().all(is_bold),
        Inline::Anchor(_) | Inline::NoteRef(_) => true,
        _ => false,
    }
}
