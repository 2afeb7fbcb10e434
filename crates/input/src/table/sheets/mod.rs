//! Workbooks: chooses the sheet, and reads its cells as the sheet shows them.

mod ods;
mod xls;
mod xlsx;

use std::collections::HashMap;

use assize_core::{Error, LeftoverKind, Result};
use calamine::Dimensions;

use crate::{
    grid::{self, Line},
    row::{Place, same_name},
    sink::Sink,
};

pub(super) use ods::open as open_ods;
pub(super) use xls::open as open_xls;
pub(super) use xlsx::Streamed;

type Lines<'a> = Box<dyn Iterator<Item = Result<Line>> + 'a>;

pub(super) struct Sheet {
    name: String,
    hidden: bool,
}

pub(super) trait Workbook {
    fn sheets(&self) -> Vec<Sheet>;
    /// The rows that hold text, in order.
    fn lines(&mut self, sheet: &str) -> Result<Lines<'_>>;
    fn merges(&mut self, sheet: &str) -> Result<Vec<Dimensions>>;
    /// The first row, in one of `columns`, with a formula whose result was not saved. Asked after its lines were read.
    fn uncomputed(&mut self, _sheet: &str, _columns: &[usize]) -> Result<Option<Place>> {
        Ok(None)
    }
}

pub(super) fn read(book: &mut dyn Workbook, sink: &mut Sink) -> Result<()> {
    sink.choices.sheets = book.sheets().into_iter().filter(|sheet| !sheet.hidden).map(|sheet| sheet.name).collect();
    let sheet = match &sink.layout.sheet {
        Some(name) => find(&book.sheets(), name)?,
        None => choose(book, sink)?,
    };
    let mut merges = Merges::new(book.merges(&sheet)?);
    let lines = book.lines(&sheet)?.map(|line| line.map(|line| merges.fill(line)));
    grid::read(lines, sink, |_, _| Ok(()))?;
    let is_wanted = |column: &usize| sink.wanted.iter().any(|name| same_name(name, &sink.headers.names[*column]));
    let columns: Vec<_> = (0..sink.headers.names.len()).filter(is_wanted).collect();
    if let Some(place) = book.uncomputed(&sheet, &columns)? {
        return Err(Error::invalid("a cell holds a formula, or text that starts with `=`, and no result")
            .help("open the workbook in a spreadsheet program and save it again, or write the cell as text")
            .at(place));
    }
    sink.table.sheet = Some(sheet);
    Ok(())
}

fn find(sheets: &[Sheet], name: &str) -> Result<String> {
    let names = || sheets.iter().map(|sheet| sheet.name.as_str());
    let found = names().find(|sheet| sheet.trim().to_lowercase() == name.trim().to_lowercase());
    found.map(str::to_owned).ok_or_else(|| Error::invalid(format!("there is no sheet `{name}`")).suggest(name, names()))
}

/// The one visible sheet that has the wanted headers. The others are reported.
fn choose(book: &mut dyn Workbook, sink: &mut Sink) -> Result<String> {
    let mut filled = Vec::new();
    for sheet in book.sheets() {
        let top = book.lines(&sheet.name)?.take(grid::HEADER_WINDOW).collect::<Result<Vec<_>>>()?;
        let guess = grid::guess_header(&top, sink.wanted);
        if let Some(first) = top.first() {
            // Two known headers make a table; a third does not make it the more likely one.
            let rank = (!sheet.hidden, top.len() > guess.index + 1, guess.matches.min(2), guess.width > 1);
            filled.push((rank, sheet.name, first.text()));
        }
    }
    let best = filled.iter().map(|(rank, ..)| *rank).max().ok_or_else(|| Error::invalid("every sheet is empty"))?;
    let (mut chosen, others): (Vec<_>, Vec<_>) = filled.into_iter().partition(|(rank, ..)| *rank == best);
    if let [(_, first, _), _, ..] = chosen.as_slice() {
        let names: Vec<_> = chosen.iter().map(|(_, name, _)| format!("`{name}`")).collect();
        return Err(Error::invalid(format!("the sheets {} could each hold the data", names.join(" and ")))
            .help(format!("choose one, as in --sheet '{first}'")));
    }
    for (_, name, text) in others {
        sink.table.leave(format_args!("sheet `{name}`"), LeftoverKind::Unread, &text);
    }
    Ok(chosen.swap_remove(0).1)
}

/// A cell that is merged down over several rows shows its text beside each of them.
struct Merges {
    /// Those not yet reached, the last first.
    ahead: Vec<Dimensions>,
    /// By column: the text, and the last row that shows it.
    open: HashMap<usize, (String, u64)>,
}

impl Merges {
    fn new(mut ahead: Vec<Dimensions>) -> Self {
        ahead.retain(|merge| merge.end.0 > merge.start.0);
        ahead.sort_unstable_by_key(|merge| std::cmp::Reverse(merge.start));
        Self { ahead, open: HashMap::new() }
    }

    fn fill(&mut self, mut line: Line) -> Line {
        let Place::Row(row) = line.place else { return line };
        self.open.retain(|_, (_, last)| *last >= row);
        for (&column, (text, _)) in &self.open {
            line.cells.resize(line.cells.len().max(column + 1), String::new());
            line.cells[column].clone_from(text);
        }
        while let Some(merge) = self.ahead.pop_if(|merge| u64::from(merge.start.0) < row) {
            let column = merge.start.1 as usize;
            if let Some(text) = line.cells.get(column).filter(|_| u64::from(merge.start.0) + 1 == row) {
                self.open.insert(column, (text.clone(), u64::from(merge.end.0) + 1));
            }
        }
        line
    }
}

/// A workbook in a format that has to be read whole.
#[derive(Default)]
pub(super) struct Loaded(Vec<LoadedSheet>);

struct LoadedSheet {
    name: String,
    hidden: bool,
    lines: Vec<Line>,
    merges: Vec<Dimensions>,
    /// Why the sheet cannot be read, which matters only if it is the one chosen.
    fault: Option<Error>,
}

impl Loaded {
    fn named(&self, name: &str) -> impl Iterator<Item = &LoadedSheet> + use<'_> {
        self.0.iter().find(|sheet| sheet.name == name).into_iter()
    }
}

impl Workbook for Loaded {
    fn sheets(&self) -> Vec<Sheet> {
        self.0.iter().map(|sheet| Sheet { name: sheet.name.clone(), hidden: sheet.hidden }).collect()
    }

    fn lines(&mut self, sheet: &str) -> Result<Lines<'_>> {
        Ok(Box::new(self.named(sheet).flat_map(|sheet| &sheet.lines).cloned().map(Ok)))
    }

    fn merges(&mut self, sheet: &str) -> Result<Vec<Dimensions>> {
        self.named(sheet).try_fold(Vec::new(), |_, sheet| sheet.fault.clone().map_or(Ok(sheet.merges.clone()), Err))
    }
}

/// Puts a cell's text in its row.
fn put(cells: &mut Vec<String>, column: usize, text: String) -> Result<()> {
    crate::limits::check_columns(column + 1)?;
    cells.resize(cells.len().max(column + 1), String::new());
    cells[column] = text;
    Ok(())
}

fn broken(error: impl std::fmt::Display) -> Error {
    Error::invalid(format!("the workbook is damaged: {error}"))
        .help("open it in a spreadsheet program and save it again")
}
