//! The sheet that people label: a sample's cases, the judge's instructions, and nothing of its verdicts.

use assize_analysis::labels::{Answers, Item, LabelQuestion, Sheet, header};
use assize_core::Result;
use rust_xlsxwriter::{
    DataValidation, DataValidationRule, Format, FormatAlign, FormatBorder, Workbook, Worksheet, XlsxError,
};

use crate::{csv::is_formula, spool::unwritten, view::Line};

/// A cell of Excel holds 32,767 UTF-16 units. A longer text goes on in the next column.
const CELL_UNITS: usize = 32_000;

const HOW: &str = "Read each row and fill its empty cells. Work from the top, and pass over a row only if you cannot \
    tell: the rows are a random sample, and picking among them would bias the result. The note and the corrected answer \
    are optional. Leave the id and the case_key as they are.";

struct Column<'a> {
    header: String,
    role: Role<'a>,
    /// Empty in a column that people fill.
    cells: Vec<&'a str>,
}

enum Role<'a> {
    Name,
    Text,
    Rating(&'a LabelQuestion),
    Remark,
}

/// `text` in pieces that each fit a cell.
fn pieces(mut text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let mut units = 0;
        let overflows = |c: char| {
            units += c.len_utf16();
            units > CELL_UNITS
        };
        let (piece, rest) = text.split_at(text.find(overflows).unwrap_or(text.len()));
        pieces.push(piece);
        text = rest;
    }
    pieces
}

fn rating_header(index: usize, question: &LabelQuestion) -> String {
    if index == 0 { header::LABEL.to_owned() } else { header::criterion(&question.name) }
}

fn columns(sheet: &Sheet) -> Vec<Column<'_>> {
    let blank = |header: String, role| Column { header, role, cells: Vec::new() };
    let names = |header: &str, name: fn(&Item) -> &str| Column {
        cells: sheet.items.iter().map(name).collect(),
        ..blank(header.to_owned(), Role::Name)
    };
    let mut columns = vec![names(header::ID, |item| &item.id)];
    for name in sheet.fields.iter().filter(|name| *name != header::ID) {
        let texts = sheet.items.iter().map(|item| item.fields.iter().find(|(field, _)| field == name));
        let texts: Vec<_> = texts.map(|field| pieces(field.map_or("", |(_, text)| text))).collect();
        for part in 0..texts.iter().map(Vec::len).max().unwrap_or_default().max(1) {
            let header = if part == 0 { name.clone() } else { format!("{name}, part {}", part + 1) };
            let cells = texts.iter().map(|pieces| pieces.get(part).copied().unwrap_or_default()).collect();
            columns.push(Column { header, role: Role::Text, cells });
        }
    }
    let ratings = sheet.questions.iter().enumerate();
    columns.extend(ratings.map(|(index, question)| blank(rating_header(index, question), Role::Rating(question))));
    columns.extend([header::NOTE, header::ANSWER].map(|header| blank(header.to_owned(), Role::Remark)));
    columns.push(names(header::KEY, |item| &item.key));
    columns
}

/// A heading and a text for the sheet as a whole, then for each column of ratings.
fn instructions(sheet: &Sheet) -> Vec<(String, String)> {
    let asked = sheet.questions.iter().enumerate().map(|(index, question)| {
        (
            format!("In `{}`, give {}", rating_header(index, question), question.kind.expected()),
            question.instructions.clone(),
        )
    });
    [("How to label".to_owned(), HOW.to_owned())].into_iter().chain(asked).collect()
}

/// The instructions stand in the last column of the first row, so that the file stays one plain table.
pub fn csv(sheet: &Sheet) -> Result<Vec<u8>> {
    let columns = columns(sheet);
    let told: Vec<_> = instructions(sheet).iter().map(|(heading, text)| format!("{heading}:\n{text}")).collect();
    let told = told.join("\n\n");
    // Without the byte-order mark, Excel reads the file in the machine's old encoding.
    let mut out = ::csv::Writer::from_writer("\u{feff}".as_bytes().to_vec());
    let inert = |text: &str| crate::csv::field(&text.into()).into_owned();
    let headers = columns.iter().map(|column| column.header.as_str()).chain(["instructions"]);
    out.write_record(headers.map(inert)).map_err(unwritten)?;
    for row in 0..sheet.items.len() {
        let cells = columns.iter().map(|column| column.cells.get(row).copied().unwrap_or_default());
        out.write_record(cells.chain([if row == 0 { told.as_str() } else { "" }]).map(inert)).map_err(unwritten)?;
    }
    out.into_inner().map_err(unwritten)
}

pub fn xlsx(sheet: &Sheet) -> Result<Vec<u8>> {
    workbook(sheet).map_err(unwritten)
}

fn workbook(sheet: &Sheet) -> Result<Vec<u8>, XlsxError> {
    let mut book = Workbook::new();
    let text = Format::new().set_text_wrap().set_align(FormatAlign::Top);
    let (bold, quoted) = (text.clone().set_bold(), text.clone().set_quote_prefix());
    let open = text.clone().set_background_color(0xFFF8DC).set_border(FormatBorder::Thin).set_border_color(0xCCCCCC);
    let (columns, rows) = (columns(sheet), sheet.items.len() as u32);

    let page = book.add_worksheet().set_name("Labels")?.set_freeze_panes(1, 1)?;
    for (at, column) in (0..).zip(&columns) {
        let width = match column.role {
            Role::Name | Role::Rating(_) => column.header.len().clamp(18, 40) as f64,
            Role::Remark => 30.0,
            Role::Text => 55.0,
        };
        page.set_column_width(at, width)?.write_string_with_format(0, at, &column.header, &bold)?;
        for row in 1..=rows {
            match column.cells.get(row as usize - 1) {
                Some(cell) => {
                    page.write_string_with_format(row, at, *cell, if is_formula(cell) { &quoted } else { &text })?
                }
                None => page.write_blank(row, at, &open)?,
            };
        }
        if let Role::Rating(question) = column.role {
            page.add_data_validation(1, at, rows, at, &validation(question)?)?;
        }
    }

    if sheet.items.iter().any(|item| item.case.is_conversation()) {
        conversations(sheet, book.add_worksheet().set_name("Conversations")?, [&bold, &quoted])?;
    }

    let page = book.add_worksheet().set_name("Instructions")?.set_column_width(0, 120)?;
    let mut row = 0;
    for (heading, told) in instructions(sheet) {
        page.write_string_with_format(row, 0, heading, &bold)?;
        // A row is at most 409 points high, so each paragraph has its own.
        for paragraph in told.split("\n\n").flat_map(pieces) {
            row += 1;
            page.write_string_with_format(row, 0, paragraph, &text)?;
        }
        row += 2;
    }
    book.save_to_buffer()
}

/// A row for each message. A tool call's arguments and result are in a folded row below its name.
fn conversations(sheet: &Sheet, page: &mut Worksheet, [bold, text]: [&Format; 2]) -> Result<(), XlsxError> {
    page.set_freeze_panes(1, 0)?.group_symbols_above(true);
    for (at, (header, width)) in (0..).zip([("Of case", 18), ("Turn", 7), ("Who", 22), ("Text", 110)]) {
        page.set_column_width(at, width)?.write_string_with_format(0, at, header, bold)?;
    }
    let mut row = 1;
    for item in sheet.items.iter().filter(|item| item.case.is_conversation()) {
        for turn in crate::texts::turns(&item.case, &[]) {
            for Line { speaker, text: whole, folded, .. } in &turn.lines {
                page.write_string_with_format(row, 0, &item.id, text)?.write_with_format(row, 1, turn.number, text)?;
                page.write_string_with_format(row, 2, speaker, text)?;
                let (first, pieces) = (row, folded.as_deref().into_iter().chain(pieces(whole)));
                for piece in pieces {
                    page.write_string_with_format(row, 3, piece, text)?;
                    row += 1;
                }
                row = row.max(first + 1);
                if folded.is_some() && row > first + 1 {
                    page.group_rows_collapsed(first + 1, row - 1)?;
                }
            }
        }
        row += 1;
    }
    Ok(())
}

fn validation(question: &LabelQuestion) -> Result<DataValidation, XlsxError> {
    let allowed = match question.kind {
        Answers::Range { low, high } if question.choices.is_empty() => {
            DataValidation::new().allow_whole_number(DataValidationRule::Between(low, high))
        }
        _ => DataValidation::new().allow_list_strings(&question.choices)?,
    };
    let hint = format!("Give {}. The Instructions sheet says how to decide.", question.kind.expected());
    allowed.set_input_message(&hint)?.set_error_message(&hint)
}
