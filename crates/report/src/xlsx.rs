//! A report as a workbook: its summary, a row for each case, and its record. Rows go to disk as they are written.

use std::{io::Write, panic::AssertUnwindSafe};

use assize_core::Result;
use futures::{FutureExt, TryStreamExt};
use rust_xlsxwriter::{Format, FormatAlign, FormatBorder, Workbook, Worksheet, XlsxError};

use crate::{Block, Cell, Report, Tone, csv::is_formula, figures::cut, spool::unwritten, terminal::inert};

/// Excel's limits: the rows of a sheet under its header, and the UTF-16 units of a cell less room for a remark.
const ROWS: u32 = 1_048_575;
const CELL: usize = 32_700;
/// A column's width in characters.
const NARROWEST: usize = 11;
const LIST_WIDEST: usize = 60;
const PAGE_WIDEST: usize = 32;
const PADDING: usize = 4;
const PAGE_COLUMNS: u16 = 8;
/// A row's height in lines. Excel allows 409 points.
const LIST_LINES: usize = 6;
const PAGE_LINES: usize = 27;
const LINE_POINTS: f64 = 15.0;
/// The library keeps each row's height in memory, so later rows are left for the spreadsheet to fit.
const FITTED_ROWS: u32 = 20_000;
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
        let mut sheet = book
            .add_worksheet_with_constant_memory()
            .and_then(|sheet| Sheet::new(sheet, &name, LIST_WIDEST))
            .map_err(unwritten)?;
        let plain = sheet.plain.clone();
        sheet.header(&cases.columns).map_err(unwritten)?;
        while sheet.row <= ROWS
            && let Some(entry) = next.take()
        {
            let cells = entry.cells();
            bytes += cells.iter().map(|cell| cell.text.len() + 16).sum::<usize>();
            sheet.cells(&cells, &plain).map_err(unwritten)?;
            next = entries.try_next().await?;
        }
        sheet.finish_list().map_err(unwritten)?;
    }
    if !report.record.is_empty() {
        page(book.add_worksheet(), "Record", &report.record).map_err(unwritten)?;
    }
    book.use_zip_large_file(bytes > ZIP64_FROM).save_to_writer(out).map_err(unwritten)
}

/// A sheet of blocks. Their tables share its columns, so a long text at the end of a row is spread over the rest.
fn page(sheet: &mut Worksheet, name: &str, blocks: &[Block]) -> Result<(), XlsxError> {
    let mut sheet = Sheet::new(sheet.set_screen_gridlines(false).set_print_fit_to_pages(1, 0), name, PAGE_WIDEST)?;
    let (plain, heading) = (sheet.plain.clone(), sheet.plain.clone().set_bold());
    for block in blocks {
        if let Some(table) = block.to_table() {
            if table.columns.iter().any(|name| !name.is_empty()) {
                sheet.header(&table.columns)?;
            }
            for row in &table.rows {
                match row.split_last() {
                    Some((last, first)) if last.text.len() > PAGE_WIDEST => sheet.spread(first, last, &plain)?,
                    _ => sheet.cells(row, &plain)?,
                }
            }
        }
        for (index, line) in block.to_lines().iter().enumerate() {
            let is_heading = index == 0 && matches!(block, Block::Headline { .. } | Block::Heading(_));
            sheet.spread(&[], line, if is_heading { &heading } else { &plain })?;
        }
        sheet.row += u32::from(!matches!(block, Block::Heading(_)));
    }
    sheet.finish()
}

/// A worksheet that is filled from the top, with its rows and columns fitted to their text.
struct Sheet<'a> {
    sheet: &'a mut Worksheet,
    row: u32,
    widths: Vec<usize>,
    widest: usize,
    plain: Format,
}

impl<'a> Sheet<'a> {
    fn new(sheet: &'a mut Worksheet, name: &str, widest: usize) -> Result<Self, XlsxError> {
        sheet.set_name(name)?.set_landscape();
        let plain = Format::new().set_text_wrap().set_align(FormatAlign::Top).set_align(FormatAlign::Left);
        Ok(Self { sheet, row: 0, widths: Vec::new(), widest, plain })
    }

    fn header(&mut self, names: &[String]) -> Result<(), XlsxError> {
        let format = self.plain.clone().set_bold().set_background_color(0xE9ECF1).set_border_bottom(FormatBorder::Thin);
        self.cells(&names.iter().map(|name| name.as_str().into()).collect::<Vec<_>>(), &format)
    }

    fn cells(&mut self, cells: &[Cell], format: &Format) -> Result<(), XlsxError> {
        self.fill(cells, format)?;
        self.end_row(cells.iter().map(|cell| (cell, self.widest)).collect(), LIST_LINES)
    }

    /// A row that ends in `last`, merged with the cells to its right.
    fn spread(&mut self, first: &[Cell], last: &Cell, format: &Format) -> Result<(), XlsxError> {
        self.fill(first, format)?;
        let from = first.len() as u16;
        let to = PAGE_COLUMNS.max(from + 4) - 1;
        self.widen(to, "");
        self.sheet.merge_range(self.row, from, self.row, to, "", format)?;
        put(self.sheet, self.row, from, last, format)?;
        let width = self.widths[first.len()..=usize::from(to)].iter().sum();
        self.end_row(first.iter().map(|cell| (cell, self.widest)).chain([(last, width)]).collect(), PAGE_LINES)
    }

    fn fill(&mut self, cells: &[Cell], format: &Format) -> Result<(), XlsxError> {
        for (column, cell) in (0..).zip(cells).filter(|(_, cell)| !cell.text.is_empty()) {
            self.widen(column, &cell.text);
            put(self.sheet, self.row, column, cell, format)?;
        }
        Ok(())
    }

    /// Makes the row as high as its cells need at their widths: LibreOffice fits no row, and Excel no merged one.
    fn end_row(&mut self, cells: Vec<(&Cell, usize)>, most_lines: usize) -> Result<(), XlsxError> {
        if self.row < FITTED_ROWS {
            let lines = |(cell, width): (&Cell, usize)| -> usize {
                cell.text.lines().map(|line| 1 + line.chars().count() / (width - PADDING)).sum()
            };
            let lines = cells.into_iter().map(lines).max().unwrap_or_default().clamp(1, most_lines);
            self.sheet.set_row_height(self.row, lines as f64 * LINE_POINTS)?;
        }
        self.row += 1;
        Ok(())
    }

    fn widen(&mut self, column: u16, text: &str) {
        let column = usize::from(column);
        self.widths.resize(self.widths.len().max(column + 1), NARROWEST);
        self.widths[column] = self.widths[column].max(text.len() + PADDING).min(self.widest);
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
