//! A report as a workbook: its summary, a row for each case, and its record. Rows go to disk as they are written.

use std::{io::Write, panic::AssertUnwindSafe};

use assize_engine::Result;
use futures::{FutureExt, TryStreamExt};
use rust_xlsxwriter::{Format, FormatAlign, FormatBorder, Workbook, Worksheet, XlsxError};

use crate::{Block, Cell, Report, Tone, csv::is_formula, figures::cut, format::unwritten, terminal::inert};

/// Excel's limits: the rows of a sheet under its header, and the UTF-16 units of a cell less room for a remark.
const ROWS: u32 = 1_048_575;
const CELL: usize = 32_700;
/// A column's width in characters.
const NARROWEST: usize = 9;
const WIDEST: usize = 60;
/// A zip entry of over 4 GB needs an extension that not every reader has, so it is used only near that size.
const ZIP64_FROM: usize = 1 << 29;

pub(crate) async fn write(report: &Report, out: &mut (impl Write + Send)) -> Result<()> {
    // The library panics when it cannot write, as on a full disk.
    let written = AssertUnwindSafe(workbook(report, out)).catch_unwind().await;
    written.unwrap_or_else(|_| Err(unwritten("the disk may be full")))
}

async fn workbook(report: &Report, out: &mut (impl Write + Send)) -> Result<()> {
    let mut book = Workbook::new();
    let summary = [vec![Block::heading(&report.title)], report.full_summary()].concat();
    page(book.add_worksheet(), "Summary", &summary).map_err(unwritten)?;
    let (mut entries, mut bytes) = (report.entries(), 0);
    let mut next = entries.try_next().await?;
    for number in 1.. {
        let Some(cases) = report.cases.as_ref().filter(|_| next.is_some()) else { break };
        let name = if number == 1 { "Cases".to_owned() } else { format!("Cases {number}") };
        let mut sheet =
            book.add_worksheet_with_constant_memory().and_then(|sheet| Sheet::new(sheet, &name)).map_err(unwritten)?;
        sheet.header(&cases.columns).map_err(unwritten)?;
        while sheet.row <= ROWS
            && let Some(entry) = next.take()
        {
            let cells = entry.cells();
            bytes += cells.iter().map(|cell| cell.text.len() + 16).sum::<usize>();
            sheet.cells(&cells).map_err(unwritten)?;
            next = entries.try_next().await?;
        }
        sheet.finish_list().map_err(unwritten)?;
    }
    if !report.record.is_empty() {
        page(book.add_worksheet(), "Record", &report.record).map_err(unwritten)?;
    }
    book.use_zip_large_file(bytes > ZIP64_FROM).save_to_writer(out).map_err(unwritten)
}

fn page(sheet: &mut Worksheet, name: &str, blocks: &[Block]) -> Result<(), XlsxError> {
    let mut sheet = Sheet::new(sheet.set_screen_gridlines(false), name)?;
    for block in blocks {
        if let Some(table) = block.to_table() {
            if table.columns.iter().any(|name| !name.is_empty()) {
                sheet.header(&table.columns)?;
            }
            table.rows.iter().try_for_each(|row| sheet.cells(row))?;
        }
        for (index, line) in block.to_lines().iter().enumerate() {
            sheet.line(line, index == 0 && matches!(block, Block::Headline { .. } | Block::Heading(_)))?;
        }
        sheet.row += u32::from(!matches!(block, Block::Heading(_)));
    }
    sheet.finish()
}

/// A worksheet that is filled from the top, and whose columns are then fitted to their text.
struct Sheet<'a> {
    sheet: &'a mut Worksheet,
    row: u32,
    widths: Vec<usize>,
    plain: Format,
}

impl<'a> Sheet<'a> {
    fn new(sheet: &'a mut Worksheet, name: &str) -> Result<Self, XlsxError> {
        sheet.set_name(name)?.set_landscape();
        Ok(Self { sheet, row: 0, widths: Vec::new(), plain: Format::new().set_text_wrap().set_align(FormatAlign::Top) })
    }

    fn header(&mut self, names: &[String]) -> Result<(), XlsxError> {
        let format = self.plain.clone().set_bold().set_background_color(0xE9ECF1).set_border_bottom(FormatBorder::Thin);
        for (column, name) in (0..).zip(names) {
            self.widen(column, name);
            put(self.sheet, self.row, column, &name.as_str().into(), &format)?;
        }
        self.row += 1;
        Ok(())
    }

    fn cells(&mut self, cells: &[Cell]) -> Result<(), XlsxError> {
        for (column, cell) in (0..).zip(cells).filter(|(_, cell)| !cell.text.is_empty()) {
            self.widen(column, &cell.text);
            put(self.sheet, self.row, column, cell, &self.plain)?;
        }
        self.row += 1;
        Ok(())
    }

    /// Text that runs on over the empty cells beside it.
    fn line(&mut self, line: &Cell, is_heading: bool) -> Result<(), XlsxError> {
        let format = if is_heading { Format::new().set_bold().set_font_size(13) } else { Format::new() };
        put(self.sheet, self.row, 0, line, &format)?;
        self.row += 1;
        Ok(())
    }

    fn widen(&mut self, column: u16, text: &str) {
        let column = usize::from(column);
        self.widths.resize(self.widths.len().max(column + 1), NARROWEST);
        self.widths[column] = self.widths[column].max(text.len() + 3).min(WIDEST);
    }

    /// Ends a sheet that is one table, whose header stays in view and filters it.
    fn finish_list(self) -> Result<(), XlsxError> {
        self.sheet.set_freeze_panes(1, 1)?.set_repeat_rows(0, 0)?;
        self.sheet.autofilter(0, 0, self.row - 1, self.widths.len().saturating_sub(1) as u16)?;
        self.finish()
    }

    fn finish(self) -> Result<(), XlsxError> {
        (0..)
            .zip(self.widths)
            .try_for_each(|(column, width)| self.sheet.set_column_width(column, width as f64).map(drop))
    }
}

fn put(sheet: &mut Worksheet, row: u32, column: u16, cell: &Cell, format: &Format) -> Result<(), XlsxError> {
    let colour = match cell.tone {
        Tone::Plain => None,
        Tone::Good => Some(0x17633A_u32),
        Tone::Bad => Some(0xA82121),
        Tone::Unsure => Some(0x7D5200),
        Tone::Error => Some(0x65389C),
    };
    let toned = colour.map(|colour| format.clone().set_bold().set_font_color(colour));
    let format = toned.as_ref().unwrap_or(format);
    if let Some(number) = cell.number {
        return sheet.write_number_with_format(row, column, number, format).map(drop);
    }
    // The prefix keeps it text even after someone edits the cell.
    let quoted = is_formula(&cell.text).then(|| format.clone().set_quote_prefix());
    sheet
        .write_string_with_format(row, column, cut(&inert(&cell.text), CELL), quoted.as_ref().unwrap_or(format))
        .map(drop)
}
