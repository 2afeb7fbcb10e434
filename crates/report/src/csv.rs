//! A report as CSV: a row for each case, or where it lists none, its main table.

use std::{borrow::Cow, io::Write};

use assize_core::Result;
use futures::TryStreamExt;

use crate::{Block, Cell, Report, Table, spool::unwritten, terminal::inert};

pub(crate) async fn write(report: &Report, out: &mut (impl Write + Send)) -> Result<()> {
    let mut writer = ::csv::Writer::from_writer(out);
    let mut row = |cells: &[Cell]| {
        cells.iter().try_for_each(|cell| writer.write_field(field(cell).as_bytes())).map_err(unwritten)?;
        writer.write_record(None::<&[u8]>).map_err(unwritten)
    };
    let table = match &report.cases {
        Some(cases) => Table { columns: cases.columns.clone(), rows: Vec::new() },
        None => main_table(report),
    };
    row(&table.columns.into_iter().map(Cell::from).collect::<Vec<_>>())?;
    table.rows.iter().try_for_each(|cells| row(cells))?;
    let mut entries = report.entries();
    while let Some(entry) = entries.try_next().await? {
        row(&entry.cells())?;
    }
    writer.flush().map_err(unwritten)
}

/// The first table, or else the headline.
fn main_table(report: &Report) -> Table {
    let blocks = || report.summary.iter().chain(&report.more);
    let first = blocks().find(|block| matches!(block, Block::Table(_))).and_then(Block::to_table);
    first.or_else(|| blocks().find_map(Block::to_table)).unwrap_or_else(|| {
        let rows = blocks().flat_map(Block::to_lines).map(|cell| vec![cell]);
        Table { columns: vec!["result".to_owned()], rows: rows.collect() }
    })
}

pub(crate) fn field(cell: &Cell) -> Cow<'_, str> {
    match (cell.number, inert(&cell.text)) {
        (Some(number), _) => number.to_string().into(),
        (None, text) if is_formula(&text) => format!("'{text}").into(),
        (None, text) => text,
    }
}

/// Whether a spreadsheet would calculate `text` if it were typed into a cell.
pub(crate) fn is_formula(text: &str) -> bool {
    let is_number = text.bytes().all(|byte| b"+-.0123456789".contains(&byte)) && text.parse::<f64>().is_ok();
    text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) && !is_number
}
