//! XLS. `calamine` gives exact text and positions but no number formats; `anydoc` applies the formats but flattens text.

use std::io::Cursor;

use anydoc::model::{Block, CellSlot, inlines_to_plain_text};
use assize_core::{Error, Result};
use calamine::{Data, Reader, SheetType, SheetVisible, Xls};

use super::{Loaded, LoadedSheet, broken, put};
use crate::{
    document::office,
    grid::{Line, tidy},
    row::Place,
};

pub(in crate::table) fn open(bytes: &[u8]) -> Result<Loaded> {
    let document = office::parse(bytes, anydoc::Format::Excel)?;
    let mut book = Xls::new(Cursor::new(bytes)).map_err(broken)?;
    let mut loaded = Loaded::default();
    for sheet in book.sheets_metadata().to_vec().into_iter().filter(|sheet| sheet.typ == SheetType::WorkSheet) {
        let range = book.worksheet_range(&sheet.name).map_err(broken)?;
        let (top, left) = range.start().unwrap_or_default();
        let cells: Vec<_> = range.used_cells().filter(|(.., value)| !is_blank(value)).collect();
        let hidden = sheet.visible != SheetVisible::Visible;
        // `anydoc` leaves out what is hidden, and then its cells cannot be paired with these.
        let shown =
            Some(shown_cells(&document.blocks, &sheet.name)).filter(|shown| !hidden && shown.len() == cells.len());
        let is_number = |value: &Data| matches!(value, Data::Int(_) | Data::Float(_) | Data::DateTime(_));
        let fault = (shown.is_none() && cells.iter().any(|(.., value)| is_number(value))).then(|| {
            Error::invalid(format!(
                "the numbers of sheet `{}` cannot be read as shown while cells are hidden",
                sheet.name
            ))
            .help("save the workbook as XLSX, or unhide the sheet, its rows and its columns")
        });
        let mut lines: Vec<Line> = Vec::new();
        for (index, (row, column, value)) in cells.into_iter().enumerate() {
            let text = match (value, &shown) {
                (Data::Bool(value), _) => value.to_string().to_uppercase(),
                (_, Some(shown)) if is_number(value) => tidy(&shown[index]),
                _ => tidy(&value.to_string()),
            };
            let place = Place::Row(u64::from(top) + row as u64 + 1);
            let mut line = lines.pop_if(|line| line.place == place).unwrap_or(Line { place, cells: Vec::new() });
            put(&mut line.cells, left as usize + column, text)?;
            lines.push(line);
        }
        let merges = book.merge_cells_by_sheet_name(&sheet.name).map_err(broken)?;
        loaded.0.push(LoadedSheet { name: sheet.name, hidden, lines, merges, fault });
    }
    Ok(loaded)
}

fn is_blank(value: &Data) -> bool {
    matches!(value, Data::String(text) if text.trim().is_empty())
}

/// The text of each filled cell of a sheet, in reading order. A workbook's only sheet has no heading.
fn shown_cells(blocks: &[Block], sheet: &str) -> Vec<String> {
    let is_named =
        |block: &Block| matches!(block, Block::Heading { content, .. } if inlines_to_plain_text(content) == sheet);
    let Some(Block::Table(table)) = blocks.get(blocks.iter().position(is_named).map_or(0, |heading| heading + 1))
    else {
        return Vec::new();
    };
    let text = |slot: &CellSlot| match slot {
        CellSlot::Origin(cell) => Some(office::text_of(&cell.blocks)).filter(|text| !text.trim().is_empty()),
        CellSlot::Covered { .. } => None,
    };
    table.grid.iter().flatten().filter_map(text).collect()
}
