//! A table in a document: a pair a row, labels beside their texts, or just part of an answer.

use assize_core::LeftoverKind;

use super::{Piece, Style, marks, pairs::Found};
use crate::{
    fields::field_of,
    grid::{Line, guess_header},
    row::same_name,
};

/// What the table holds, if it has a pair a row. Where the text around it has questions of its own, a table counts
/// only if it asks too: an answer may well show an example under the headers `Input` and `Output`.
pub(super) fn pairs(rows: &[Line], wanted: &[&str], amid_questions: bool) -> Option<Vec<Found>> {
    let guess = guess_header(&rows[..rows.len().min(3)], wanted);
    let (headers, first): (Vec<String>, _) = if guess.matches > 1 {
        (rows[guess.index].cells.iter().map(|header| marks::plain(header)).collect(), guess.index + 1)
    } else {
        let has_title = !rows.first()?.cells.iter().any(|cell| marks::prompts(cell));
        (unnamed_columns(rows)?.iter().map(|&header| header.into()).collect(), usize::from(has_title))
    };
    let column = |field| headers.iter().position(|header| field_of(header) == Some(field));
    let (question, answer) = (column("input"), column("output"));
    let cell = |row: &Line, column: Option<usize>| row.cells.get(column?).filter(|cell| !cell.is_empty()).cloned();
    let share = |test: fn(&str) -> bool| {
        rows[first..].iter().filter(|row| cell(row, question).is_some_and(|cell| test(&cell))).count()
    };
    let needed = (rows.len() - first).div_ceil(2).max(1);
    if amid_questions && share(marks::holds_question) < needed || guess.matches < 2 && share(marks::prompts) < needed {
        return None;
    }

    let is_named = guess.matches > 1;
    let titles = &rows[..if is_named { guess.index } else { first }];
    let mut found: Vec<_> =
        titles.iter().map(|row| Found::Leftover(row.place, LeftoverKind::Title, row.text())).collect();
    for row in rows[first..].iter().filter(|row| !row.is_blank()) {
        let is_header = row.cells.iter().zip(&headers).all(|(cell, header)| same_name(cell, header));
        match (cell(row, question), cell(row, answer), found.last_mut()) {
            _ if is_header => {}
            // A lone cell that asks nothing is a heading within the table, unless its column has a header.
            (asked, None, _)
                if answer.is_some() && !asked.as_deref().is_some_and(|text| is_named || marks::prompts(text)) =>
            {
                found.push(Found::Leftover(row.place, LeftoverKind::Unpaired, row.text()));
            }
            // The rest of an answer, in a row of its own.
            (None, Some(more), Some(Found::Pair(_, cells))) if question.is_some() && row.filled().count() == 1 => {
                cells
                    .iter_mut()
                    .filter(|(header, _)| field_of(header) == Some("output"))
                    .for_each(|(_, text)| *text += &format!("\n\n{more}"));
            }
            _ => found.push(Found::Pair(row.place, cells(row, &headers))),
        }
    }
    Some(found)
}

/// The columns of a table with no header: two, or three where the first only counts the rows.
fn unnamed_columns(rows: &[Line]) -> Option<&'static [&'static str]> {
    let is_number = |cell: &String| cell.len() <= 10 && !cell.chars().skip(1).any(char::is_alphabetic);
    match rows.iter().map(|row| row.cells.len()).max()? {
        2 => Some(&["question", "answer"]),
        3 if rows.iter().skip(1).all(|row| row.cells.first().is_none_or(is_number)) => {
            Some(&["number", "question", "answer"])
        }
        _ => None,
    }
}

fn cells(row: &Line, headers: &[String]) -> Vec<(String, String)> {
    let cell = |column: usize| {
        let header = headers.get(column).filter(|header| !header.is_empty());
        let header = header.cloned().unwrap_or_else(|| format!("column {}", column + 1));
        let text = row.cells.get(column).cloned().unwrap_or_default();
        match field_of(&header) {
            Some("input") if !text.contains('\n') => (header, marks::question_text(&text)),
            _ => (header, text),
        }
    };
    (0..headers.len().max(row.cells.len())).map(cell).collect()
}

/// The table as text. A row such as `Question | Is it safe?` becomes a labelled line, and a lone cell its own lines.
pub(super) fn pieces(rows: &[Line]) -> Vec<Piece> {
    let labelled = |row: &Line| match row.cells.as_slice() {
        [label, text] => Some(format!("{}: {text}", marks::plain(label).trim_end_matches([':', '.'])))
            .filter(|line| marks::label(line).is_some()),
        _ => None,
    };
    let is_labelled = rows
        .iter()
        .filter_map(labelled)
        .filter_map(|line| marks::label(&line))
        .any(|label| label.role == marks::Role::Question);
    let is_frame = rows.iter().all(|row| row.cells.len() == 1);
    let mut pieces = Vec::new();
    for (index, row) in rows.iter().enumerate().filter(|(_, row)| !row.is_blank()) {
        let piece = |text, style, opens_paragraph| Piece { place: row.place, text, style, opens_paragraph };
        match labelled(row).filter(|_| is_labelled) {
            Some(line) => pieces.push(piece(line, Style::Plain, true)),
            None if is_frame => {
                pieces.extend(row.text().split("\n\n").map(|text| piece(text.into(), Style::Plain, true)))
            }
            None => {
                let rule = if index == 0 { format!("\n|{}", "---|".repeat(row.cells.len())) } else { String::new() };
                pieces.push(piece(format!("| {} |{rule}", row.cells.join(" | ")), Style::Verbatim, index == 0));
            }
        }
    }
    pieces
}
