//! Which column each field takes in a given file.

use std::sync::Arc;

use assize_core::{Error, Result};

use super::{Options, Shape, lists};
use crate::{
    Row, chat,
    columns::{Columns, candidates, given, only, unknown_header},
    fields::{Field, NAMES, Names, may_be_gold, names},
    row::{Cell, Headers, Place, position},
};

/// Headers that a transcript may have, though not only a transcript.
const MAY_BE_MESSAGES: [&str; 4] = ["contents", "traj", "trajectory", "transcript"];

/// Every header that may be looked for.
pub(super) fn wanted(options: &Options) -> Vec<&str> {
    let known = NAMES.iter().flat_map(|names| names.usual.iter().chain(names.loose)).copied().chain(MAY_BE_MESSAGES);
    known.chain(options.columns.iter().map(|(_, header)| header.as_str()).filter(|header| !header.is_empty())).collect()
}

/// Which column each field takes.
pub(super) struct Mapping {
    headers: Arc<Headers>,
    columns: Vec<(Field, usize)>,
    pub shape: Shape,
    /// The `place` column of a file that `assize read` wrote.
    pub place: Option<usize>,
    /// Whether the user chose the column of the context, and how many rows held only links or citations there.
    pub is_context_chosen: bool,
    pub cited: std::cell::Cell<u64>,
    pub system_held_a_prompt: std::cell::Cell<bool>,
    /// Columns that could each hold one field, and whether each has held anything so far. At most one of a field may.
    twins: Vec<(usize, bool)>,
    /// Where the first row stands.
    first: Place,
}

impl Mapping {
    /// Maps the headers seen up to `row`. `earlier` is the mapping of the rows before it, which had fewer keys.
    pub fn find(row: &Row, options: &Options, earlier: Option<&Self>) -> Result<Self> {
        let (headers, overrides) = (row.headers(), &options.columns);
        let place = own_place_column(row);
        let find = |names: &Names| names.find(headers, overrides, place.is_some());
        let has = |field| !find(names(field)).is_ok_and(|found| found.is_empty());
        let shape = match earlier.map_or(options.shape, |earlier| earlier.shape) {
            Shape::Either if has(Field::OutputA) && has(Field::OutputB) && !has(Field::Output) => Shape::Pair,
            Shape::Either => Shape::Single,
            shape => shape,
        };
        let (mut columns, mut twins) = (Vec::new(), Vec::new());
        let was_filled = |column| earlier.is_some_and(|earlier| earlier.may_have_filled(column));
        for names in NAMES.iter().filter(|names| names.applies(shape == Shape::Pair)) {
            let found = find(names)?;
            let is_filled = |column: &usize| was_filled(*column) || row.cells.get(*column).is_some_and(Cell::is_filled);
            let filled: Vec<_> = found.iter().copied().filter(is_filled).collect();
            // Beside an empty `response`, `answer` is the right answer, and nothing has been answered yet.
            let is_gold = names.field == Field::Output && filled.iter().any(|column| may_be_gold(&headers[*column]));
            let chosen = only(headers, names.name(), if is_gold { &found } else { &filled })?;
            columns.extend(chosen.or(found.first().copied()).map(|column| (names.field, column)));
            twins.extend(found.iter().filter(|_| found.len() > 1).map(|column| (*column, filled.contains(column))));
        }
        let first = earlier.map_or(row.place, |earlier| earlier.first);
        let is_context_chosen = given(overrides, "context")?.is_some() || place.is_some();
        let cited = earlier.map(|earlier| earlier.cited.clone()).unwrap_or_default();
        let system_held_a_prompt = earlier.map(|earlier| earlier.system_held_a_prompt.clone()).unwrap_or_default();
        let mut mapping = Self {
            headers: Arc::clone(&row.headers),
            columns,
            shape,
            place,
            first,
            twins,
            is_context_chosen,
            cited,
            system_held_a_prompt,
        };
        if given(overrides, "input")?.is_none() && place.is_none() {
            mapping.add_instruction(overrides);
        }
        mapping.find_messages(row, overrides, earlier)?;
        mapping.drop_spare_messages();
        let holds_a_case = mapping.column(Field::Input).is_some_and(|column| holds_transcript(row, column));
        if earlier.is_none() && !(holds_a_case && shape == Shape::Single) {
            mapping.check_required(overrides)?;
        }
        match earlier {
            Some(earlier) => mapping.check_agrees(earlier, row.place)?,
            None => mapping.check_input(row, overrides)?,
        }
        Ok(mapping)
    }

    fn add_instruction(&mut self, overrides: &Columns) {
        if let [instruction] = candidates(&self.headers.names, &["instruction"], overrides)[..]
            && let Some(input) = self.columns.iter().position(|&(field, c)| field == Field::Input && c != instruction)
        {
            self.columns.insert(input, (Field::Instruction, instruction));
        }
    }

    /// Where a case is not complete without it, a transcript is taken whatever its column is called.
    fn find_messages(&mut self, row: &Row, overrides: &Columns, earlier: Option<&Self>) -> Result<()> {
        let is_complete = self.has(Field::Input) && (self.has(Field::Output) || self.shape != Shape::Single);
        if is_complete && earlier.is_none() || self.has(Field::Messages) || given(overrides, "messages")?.is_some() {
            return Ok(());
        }
        let free = (0..row.cells.len()).filter(|column| !self.is_mapped(*column) && holds_transcript(row, *column));
        let found = match earlier {
            Some(earlier) => earlier.column(Field::Messages).filter(|column| !self.is_mapped(*column)),
            None => only(&self.headers.names, "messages", &free.collect::<Vec<_>>())?,
        };
        self.columns.extend(found.map(|column| (Field::Messages, column)));
        Ok(())
    }

    /// Beside a whole case, a transcript only supplies the history, and only if no column does.
    fn drop_spare_messages(&mut self) {
        let has_output = self.has(Field::Output) || self.shape != Shape::Single;
        if self.has(Field::Input) && has_output && self.has(Field::History) {
            self.columns.retain(|(field, _)| *field != Field::Messages);
        }
    }

    fn check_required(&self, overrides: &Columns) -> Result<()> {
        let required: &[Field] = match self.shape {
            Shape::Pair => &[Field::OutputA, Field::OutputB],
            _ if self.has(Field::Messages) => &[],
            Shape::Inputs => &[Field::Input],
            _ => &[Field::Output],
        };
        let Some(&field) = required.iter().find(|&&field| !self.has(field)) else { return Ok(()) };
        let error = names(field).missing(&self.headers.names, overrides);
        let is_pair = !candidates(&self.headers.names, names(Field::OutputB).usual, overrides).is_empty();
        Err(match field {
            Field::Output if is_pair => {
                error.help("compare two outputs with `assize compare`, or choose one with --column output=HEADER")
            }
            _ if self.headers.is_grid => {
                let help = error.help.clone().unwrap_or_default();
                error.help(format!("{help}. If these are not the headers, give their row with --header-row N"))
            }
            _ => error,
        })
    }

    /// Cases may have no input, but not while a column of text goes unread that may well be it.
    fn check_input(&self, row: &Row, overrides: &Columns) -> Result<()> {
        if self.has(Field::Input) || self.has(Field::Messages) || given(overrides, "input")?.is_some() {
            return Ok(());
        }
        let is_text = |cell: &Cell| matches!(cell, Cell::Text(text) if text.contains(char::is_alphabetic));
        if !row.cells.iter().enumerate().any(|(column, cell)| !self.is_mapped(column) && is_text(cell)) {
            return Ok(());
        }
        let error = names(Field::Input).missing(&self.headers.names, overrides);
        Err(error.help("name it with --column input=HEADER, or its file with --questions FILE; if the cases have no input, pass --column input="))
    }

    /// A key that first appears late must not take a field from the key that earlier rows used.
    fn check_agrees(&self, earlier: &Self, place: Place) -> Result<()> {
        for &(field, before) in &earlier.columns {
            let instruction_moved = field == Field::Input && self.column(Field::Instruction) == Some(before);
            if let Some(now) =
                self.column(field).filter(|&now| now != before && !instruction_moved && earlier.may_have_filled(before))
            {
                only(&self.headers.names, names(field).name(), &[before, now]).map_err(|error| error.at(place))?;
            }
        }
        let had_task = [Field::Input, Field::Context, Field::Messages].iter().any(|&field| earlier.has(field));
        match self.column(Field::Input) {
            Some(_) if !had_task => Err(self.lacks(Field::Input).at(self.first)),
            _ => Ok(()),
        }
    }

    pub fn fits(&self, row: &Row) -> bool {
        let is_newly_filled =
            |&(column, was): &(usize, bool)| !was && row.cells.get(column).is_some_and(Cell::is_filled);
        self.headers.names.len() == row.headers().len() && !self.twins.iter().any(is_newly_filled)
    }

    fn may_have_filled(&self, column: usize) -> bool {
        self.twins
            .iter()
            .find(|(twin, _)| *twin == column)
            .map_or(self.is_mapped(column), |(_, was_filled)| *was_filled)
    }

    /// The headers of the columns that fields take.
    pub fn used(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|(_, column)| self.headers.names[*column].as_str())
    }

    pub fn column(&self, field: Field) -> Option<usize> {
        self.columns.iter().find(|(mapped, _)| *mapped == field).map(|&(_, column)| column)
    }

    pub fn has(&self, field: Field) -> bool {
        self.column(field).is_some()
    }

    /// Whether a later field takes the same column, as after `--column input=text --column context=text`.
    pub fn is_shared(&self, column: usize) -> bool {
        self.columns.iter().filter(|(_, mapped)| *mapped == column).count() > 1
    }

    pub fn is_mapped(&self, column: usize) -> bool {
        self.columns.iter().any(|(_, mapped)| *mapped == column)
    }

    pub fn header(&self, field: Field) -> &str {
        self.column(field).map_or(names(field).name(), |column| &self.headers.names[column])
    }

    pub fn lacks(&self, field: Field) -> Error {
        Error::invalid(format!("the row has no `{}`, which other rows have", self.header(field)))
            .help(format!("give it one; an empty {} is written as \"\"", names(field).name()))
    }

    /// The fields and their headers, once every row was seen and so every header that the user named must have been.
    pub fn finish(self, options: &Options) -> Result<Columns> {
        for (field, header) in options.columns.iter().filter(|(_, header)| !header.is_empty()) {
            if position(&self.headers.names, header).is_none() {
                return Err(unknown_header(&self.headers.names, field, header));
            }
        }
        Ok(self.columns.iter().map(|&(field, _)| (names(field).name().into(), self.header(field).into())).collect())
    }
}

fn holds_transcript(row: &Row, column: usize) -> bool {
    row.cells
        .get(column)
        .is_some_and(|cell| lists::opened(cell, |value| chat::is_transcript(value).then_some(())).is_some())
}

/// The `place` column, if `row` was written by `assize read`. Such a row has each field under the field's own name.
fn own_place_column(row: &Row) -> Option<usize> {
    let exact = |name: &str| row.headers().iter().position(|header| header == name);
    let place = row.get("place")?;
    let (unit, number) = place.split_once(' ')?;
    let is_ours = ["line", "row", "item", "page", "paragraph"].contains(&unit) && number.parse::<u64>().is_ok();
    exact("id").and(exact("input")).and(exact("place")).filter(|_| is_ours)
}
