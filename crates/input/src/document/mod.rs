//! Questions and answers in documents.
//!
//! Each format's reader gives [`Part`]s: lines of text with their emphasis, and tables. From there on the format does
//! not matter: `questions` finds where each pair starts, and `pairs` cuts the text, reporting all that is left over.

mod labels;
mod markdown;
mod marks;
mod notation;
pub(crate) mod office;
mod pairs;
pub(crate) mod pdf;
mod questions;
mod requests;
mod tables;
pub(crate) mod text;

use assize_core::{Error, LeftoverKind, Result};

use crate::{
    fields::field_of,
    grid::Line,
    row::{Cell, Place},
    sink::Sink,
};

pub(crate) enum Part {
    Text(Piece),
    Table(Vec<Line>),
    /// Text that is struck out, and so is in no other part.
    Struck(Place, String),
    /// Stands for a whole text that is past a limit.
    Refused(Error),
}

/// A line of text, joined with those that it wraps onto.
#[derive(Debug, Clone)]
pub(crate) struct Piece {
    place: Place,
    /// As written, with any indent, list marker and Markdown.
    text: String,
    style: Style,
    opens_paragraph: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Style {
    /// A lower number is a higher level.
    Heading(u8),
    Bold,
    Plain,
    /// Code, or a table in an answer. Never a question or a label.
    Verbatim,
    Rule,
}

impl Piece {
    fn is_emphasised(&self) -> bool {
        self.style < Style::Plain
    }

    fn is_prose(&self) -> bool {
        self.style <= Style::Plain
    }
}

/// The pieces as text, with an empty line between paragraphs.
fn join(pieces: &[Piece]) -> String {
    let mut text = String::new();
    for piece in pieces.iter().filter(|piece| piece.style == Style::Verbatim || !piece.text.is_empty()) {
        if !text.is_empty() {
            text += if piece.opens_paragraph { "\n\n" } else { "\n" };
        }
        text += &piece.text;
    }
    text.trim().to_owned()
}

/// Splits `**Is it safe?** Yes.` into two pieces, given the length of the bold text that opens it.
fn split_bold_question(mut piece: Piece, bold: usize) -> impl Iterator<Item = Piece> {
    let rest = piece.text.split_at_checked(bold).filter(|(lead, rest)| marks::asks(lead) && !rest.trim().is_empty());
    let rest = rest.map(|(_, rest)| Piece { text: rest.trim().into(), opens_paragraph: false, ..piece });
    if rest.is_some() {
        piece.text.truncate(bold);
        piece.style = Style::Bold;
    }
    std::iter::once(piece).chain(rest)
}

fn report_struck(place: Place, text: &str, sink: &mut Sink) {
    sink.table.leave(place, LeftoverKind::Unpaired, &format!("struck out: {text}"));
}

pub(crate) fn read(parts: Vec<Part>, sink: &mut Sink) -> Result<()> {
    for part in &parts {
        match part {
            Part::Struck(place, text) => report_struck(*place, text, sink),
            Part::Refused(error) => return Err(error.clone()),
            Part::Text(_) | Part::Table(_) => {}
        }
    }
    let mut any_answer = false;
    for found in pairs::find(parts, sink.wanted) {
        match found {
            pairs::Found::Pair(place, cells) => {
                any_answer |= cells.iter().all(|(header, text)| !text.is_empty() || field_of(header) != Some("output"));
                sink.keyed(place, cells.into_iter().map(|(key, text)| (key, Cell::Text(text))))?
            }
            pairs::Found::Leftover(place, kind, text) => sink.table.leave(place, kind, &text),
        }
    }
    if !any_answer {
        return Err(Error::invalid("no question with an answer was found").help(
            "start questions with `Q:` and answers with `A:`, or make the questions headings, bold or numbered; \
             if this is a table, give it a header and the extension .csv",
        ));
    }
    Ok(())
}
