//! XLSX, a row at a time, with each number in its cell's format.

use assize_core::Result;
use calamine::{DataRef, Dimensions, Reader, SheetType, SheetVisible, Style, Xlsx};
use ssfmt::{DateSystem, FormatOptions, NumberFormat};

use super::{Lines, Sheet, Workbook, broken, put};
use crate::row::Place;
use crate::source::{Content, ReadSeek};
use crate::table::grid::{Line, tidy};

pub(in crate::table) struct Streamed<'a>(Xlsx<Box<dyn ReadSeek + 'a>>);

impl<'a> Streamed<'a> {
    pub fn open(content: &'a Content) -> Result<Self> {
        Xlsx::new(content.reader()?).map(Self).map_err(broken)
    }
}

impl Workbook for Streamed<'_> {
    fn sheets(&self) -> Vec<Sheet> {
        let sheets = self.0.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        sheets.map(|sheet| Sheet { name: sheet.name.clone(), hidden: sheet.visible != SheetVisible::Visible }).collect()
    }

    fn lines(&mut self, sheet: &str) -> Result<Lines<'_>> {
        let date_system = if self.0.has_1904_epoch() { DateSystem::Date1904 } else { DateSystem::Date1900 };
        let options = FormatOptions { date_system, ..FormatOptions::default() };
        let mut cells = self.0.worksheet_cells_reader(sheet).map_err(broken)?;
        let formats: Vec<_> = cells.styles().iter().map(number_format).collect();
        let mut current: Option<Line> = None;
        let mut ended = false;
        let mut next = move || {
            while !ended && let Some((cell, style)) = cells.next_cell_with_style_id().map_err(broken)? {
                let text = shown(cell.get_value(), formats.get(style).and_then(Option::as_ref), &options);
                if text.is_empty() {
                    continue;
                }
                let (row, column) = cell.get_position();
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
        self.0.merge_cells_by_sheet_name(sheet).map_err(broken)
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
