//! What CSV files and sheets share: finding the header below any title, and telling data from decoration.

use std::{collections::HashSet, sync::Arc};

use assize_core::{Error, LeftoverKind, Result, text::shorten};

use crate::{
    fields::{names, qualified_field},
    row::{Cell, Place, letters},
    sink::Sink,
};

/// How many rows with text are searched for the header.
pub(crate) const HEADER_WINDOW: usize = 50;

/// How many of them are offered as the header.
const OFFERED: usize = 15;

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

    /// How many columns it reaches across.
    pub fn extent(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    fn number(&self) -> u64 {
        if let Place::Line(number) | Place::Row(number) = self.place { number } else { 0 }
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

/// The first row with the most wanted headers. With none anywhere, the first that spans the table.
pub(crate) fn guess_header(lines: &[Line], wanted: &[&str]) -> Guess {
    let wanted: HashSet<String> = wanted.iter().map(|name| letters(name).collect()).collect();
    let guesses = lines.iter().enumerate().map(|(index, line)| {
        let name = |cell: &str| match qualified_field(cell) {
            // A cell of data may well begin with `Question:`.
            Some(field) if cell.len() < 60 && !cell.contains([':', '?']) => letters(names(field).name()).collect(),
            _ => letters(cell).collect::<String>(),
        };
        let names = line.filled().filter(|cell| cell.len() < 200).map(name);
        let matches = names.filter(|name| wanted.contains(name)).collect::<HashSet<_>>().len();
        Guess { index, matches, width: line.filled().count() }
    });
    let mut extents: Vec<_> = lines.iter().map(Line::extent).collect();
    extents.sort_unstable();
    let usual = extents.get(extents.len() / 2).copied().unwrap_or_default();
    let spans_the_table = |guess: &Guess| {
        // A title such as `Report: | Q3` may be as wide as the table, and then stands apart from it.
        let stands_apart = matches!(&lines[guess.index..], [line, next, after, ..]
            if matches!(line.place, Place::Row(_)) && next.number() > line.number() + 1 && after.number() == next.number() + 1);
        let is_label = lines[guess.index].filled().next().is_some_and(|cell| cell.ends_with(':')) && guess.width == 2;
        guess.width > 1
            && lines[guess.index].extent() + 1 >= usual
            && guess.width * 2 > usual
            && !(stands_apart && is_label)
    };
    // One match is weak evidence: a cell of data may well read "answer". It cannot displace a row that is as wide.
    let better = |new: &Guess, old: &Guess| match (new.matches, old.matches) {
        (0, 0) => spans_the_table(new) && !spans_the_table(old) || new.width > 1 && old.width <= 1,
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
    sink.choices.header_rows =
        top.iter().take(OFFERED).map(|line| (line.number(), shorten(&line.text(), 80))).collect();
    let titles = match sink.layout.header_row {
        Some(number) => top.iter().position(|line| line.number() == number).ok_or_else(|| {
            Error::invalid(format!(
                "--header-row {number} is empty, or not among the first {HEADER_WINDOW} rows with text"
            ))
        })?,
        None => guess_header(&top, sink.wanted).index,
    };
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
        if let Err(error) = check(&header, &line) {
            sink.bad_row(line.place, error)?;
            continue;
        }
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
    for column in sink.headers.names.len()..line.extent() {
        let name = match header.cells.get(column) {
            Some(name) if !name.is_empty() => name.split_whitespace().collect::<Vec<_>>().join(" "),
            _ => format!("column {}", column + 1),
        };
        Arc::make_mut(&mut sink.headers).push(&name).map_err(|error| error.at(line.place))?;
    }
    Ok(())
}
