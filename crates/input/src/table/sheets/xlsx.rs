//! XLSX, a row at a time, with each number in its cell's format.

use std::collections::HashSet;

use assize_core::Result;
use calamine::{DataRef, Dimensions, Reader, SheetType, SheetVisible, Style, Xlsx};
use ssfmt::{DateSystem, FormatOptions, NumberFormat};

use super::{Lines, Sheet, Workbook, broken, put};
use crate::{
    grid::{Line, tidy},
    row::Place,
    source::{Content, ReadSeek},
};

pub(in crate::table) struct Streamed<'a> {
    book: Xlsx<Box<dyn ReadSeek + 'a>>,
    /// The columns in which a cell had no value. Only there can a formula lack its result.
    valueless: HashSet<usize>,
}

impl<'a> Streamed<'a> {
    pub fn open(content: &'a Content) -> Result<Self> {
        Ok(Self { book: Xlsx::new(content.reader()?).map_err(broken)?, valueless: HashSet::new() })
    }
}

impl Workbook for Streamed<'_> {
    fn sheets(&self) -> Vec<Sheet> {
        let sheets = self.book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        sheets.map(|sheet| Sheet { name: sheet.name.clone(), hidden: sheet.visible != SheetVisible::Visible }).collect()
    }

    fn lines(&mut self, sheet: &str) -> Result<Lines<'_>> {
        let date_system = if self.book.has_1904_epoch() { DateSystem::Date1904 } else { DateSystem::Date1900 };
        let options = FormatOptions { date_system, ..FormatOptions::default() };
        let mut cells = self.book.worksheet_cells_reader(sheet).map_err(broken)?;
        let formats: Vec<_> = cells.styles().iter().map(number_format).collect();
        let mut current: Option<Line> = None;
        let mut ended = false;
        let valueless = &mut self.valueless;
        let mut next = move || {
            while !ended && let Some((cell, style)) = cells.next_cell_with_style_id().map_err(broken)? {
                let text = shown(cell.get_value(), formats.get(style).and_then(Option::as_ref), &options);
                let (row, column) = cell.get_position();
                if text.is_empty() {
                    valueless.insert(column as usize);
                    continue;
                }
                let place = Place::Row(u64::from(row) + 1);
                let whole = current.take_if(|line| line.place != place);
                let line = current.get_or_insert(Line { place, cells: Vec::new() });
                put(&mut line.cells, column as usize, text).map_err(|error| error.at(place))?;
                if whole.is_some() {
                    return Ok(whole);
                }
            }
            ended = true;
            Ok(current.take())
        };
        Ok(Box::new(std::iter::from_fn(move || next().transpose())))
    }

    fn merges(&mut self, sheet: &str) -> Result<Vec<Dimensions>> {
        self.book.merge_cells_by_sheet_name(sheet).map_err(broken)
    }

    /// Programs such as pandas write formulas without working them out.
    fn uncomputed(&mut self, sheet: &str, columns: &[usize]) -> Result<Option<Place>> {
        if !columns.iter().any(|column| self.valueless.contains(column)) {
            return Ok(None);
        }
        let mut cells = self.book.worksheet_cells_reader(sheet).map_err(broken)?;
        while let Some(cell) = cells.next_cell_with_formula().map_err(broken)? {
            if cell.formula.is_some() && cell.value == DataRef::Empty && columns.contains(&(cell.pos.1 as usize)) {
                return Ok(Some(Place::Row(u64::from(cell.pos.0) + 1)));
            }
        }
        Ok(None)
    }
}

fn number_format(style: &Style) -> Option<NumberFormat> {
    let format = style.number_format.as_ref()?;
    let code = match format.format_id {
        // These two follow the viewer's locale, so no order of day and month would be right for everyone.
        Some(14) => "yyyy-mm-dd",
        Some(22) => "yyyy-mm-dd hh:mm",
        _ if format.format_code.eq_ignore_ascii_case("general") || format.format_code == "@" => return None,
        _ => &format.format_code,
    };
    NumberFormat::parse(code).ok()
}

fn shown(value: &DataRef, format: Option<&NumberFormat>, options: &FormatOptions) -> String {
    let formatted = |number: f64| format.and_then(|format| format.try_format(number, options).ok());
    let number = |number: f64| tidy(&formatted(number).unwrap_or_else(|| general(number)));
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(int) => number(*int as f64),
        DataRef::Float(float) => number(*float),
        DataRef::DateTime(date) => match (formatted(date.as_f64()), date.as_datetime()) {
            (Some(text), _) => tidy(&text),
            (None, Some(date)) => date.to_string(),
            (None, None) => general(date.as_f64()),
        },
        DataRef::SharedString(text) => tidy(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => tidy(text),
        DataRef::Bool(value) => value.to_string().to_uppercase(),
        DataRef::Error(error) => error.to_string(),
    }
}

/// A number with no format, to the 15 digits that spreadsheets keep: 0.1 + 0.2 shows as 0.3.
fn general(number: f64) -> String {
    format!("{number:.14e}").parse().unwrap_or(number).to_string()
}
