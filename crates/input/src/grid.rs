//! What CSV files and sheets share: finding the header below any title, and telling data from decoration.

use std::{collections::HashSet, sync::Arc};

use assize_core::{LeftoverKind, Result};

use crate::{
    row::{Cell, Place, letters},
    sink::Sink,
};

/// How many rows with text are searched for the header.
pub(crate) const HEADER_WINDOW: usize = 50;

/// A row of cells, before it is known to be a title, the header or data.
#[derive(Clone)]
pub(crate) struct Line {
    pub place: Place,
    pub cells: Vec<String>,
}

impl Line {
    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty())
    }

    /// Empty, or a rule such as `---,---`.
    pub fn is_blank(&self) -> bool {
        self.filled().all(|cell| cell.len() >= 3 && cell.bytes().all(|byte| b"-=".contains(&byte)))
    }

    pub fn text(&self) -> String {
        self.filled().collect::<Vec<_>>().join(" | ")
    }
}

/// A cell without stray spaces, and with `\n` for its line ends. Several lines keep their indent: they may be code.
pub(crate) fn tidy(cell: &str) -> String {
    let cell = cell.trim_end();
    if cell.bytes().any(|byte| byte == b'\n' || byte == b'\r') {
        cell.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        cell.trim_start().to_owned()
    }
}

/// The row most likely to be the header.
#[derive(Clone, Copy, Default)]
pub(crate) struct Guess {
    pub index: usize,
    /// How many of the wanted headers it has.
    pub matches: usize,
    pub width: usize,
}

/// The first row with the most wanted headers. With none anywhere, the first row with several cells.
pub(crate) fn guess_header(lines: &[Line], wanted: &[&str]) -> Guess {
    let wanted: HashSet<String> = wanted.iter().map(|name| letters(name).collect()).collect();
    let guesses = lines.iter().enumerate().map(|(index, line)| {
        let names = line.filled().filter(|cell| cell.len() < 200).map(|cell| letters(cell).collect::<String>());
        let matches = names.filter(|name| wanted.contains(name)).collect::<HashSet<_>>().len();
        Guess { index, matches, width: line.filled().count() }
    });
    // One match is weak evidence: a cell of data may well read "answer". It cannot displace a row that is as wide.
    let better = |new: &Guess, old: &Guess| match (new.matches, old.matches) {
        (0, 0) => new.width > 1 && old.width <= 1,
        (1, 0) => new.width > old.width || new.width == 1 && old.width == 1,
        (new, old) => new > old,
    };
    guesses.reduce(|old, new| if better(&new, &old) { new } else { old }).unwrap_or_default()
}

/// Takes the header from `lines`, and the rows below it. `check` sees the header and each row of data.
pub(crate) fn read(
    mut lines: impl Iterator<Item = Result<Line>>,
    sink: &mut Sink,
    mut check: impl FnMut(&Line, &Line) -> Result<()>,
) -> Result<()> {
    let mut lines = lines.by_ref().filter(|line| !line.as_ref().is_ok_and(Line::is_blank));
    let top = lines.by_ref().take(HEADER_WINDOW).collect::<Result<Vec<_>>>()?;
    let titles = guess_header(&top, sink.wanted).index;
    let mut top = top.into_iter();
    for title in top.by_ref().take(titles) {
        sink.table.leave(title.place, LeftoverKind::Title, &title.text());
    }
    let Some(header) = top.next() else { return Ok(()) };
    Arc::make_mut(&mut sink.headers).is_grid = true;
    name_columns(&header, &header, sink)?;
    for line in top.map(Ok).chain(lines) {
        let line = line?;
        // Files that were joined repeat their header.
        if header.cells.len() > 1 && line.filled().map(|cell| cell.trim_start_matches('\u{feff}')).eq(header.filled()) {
            sink.table.leave(line.place, LeftoverKind::Title, &line.text());
            continue;
        }
        check(&header, &line)?;
        name_columns(&header, &line, sink)?;
        let mut cells = line.cells;
        cells.resize(sink.headers.names.len(), String::new());
        let cell = |(column, text): (usize, String)| match header.cells.get(column) {
            Some(name) if !name.is_empty() => Cell::Text(text),
            _ if text.is_empty() => Cell::Absent,
            _ => Cell::Text(text),
        };
        sink.row(line.place, cells.into_iter().enumerate().map(cell).collect())?;
    }
    Ok(())
}

/// Adds the columns up to the last one that `line` fills. One with no header is called `column 4`.
fn name_columns(header: &Line, line: &Line, sink: &mut Sink) -> Result<()> {
    let width = line.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
    for column in sink.headers.names.len()..width {
        let name = match header.cells.get(column) {
            Some(name) if !name.is_empty() => name.split_whitespace().collect::<Vec<_>>().join(" "),
            _ => format!("column {}", column + 1),
        };
        Arc::make_mut(&mut sink.headers).push(&name).map_err(|error| error.at(line.place))?;
    }
    Ok(())
}
