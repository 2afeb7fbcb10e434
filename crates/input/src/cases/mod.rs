//! Rows into cases.

mod build;
mod edited;
mod ids;
mod images;
mod lists;
mod mapping;
mod transcript;

use assize_core::{Case, Error, LeftoverKind, Reading, Result, Transcribed};
use ids::Ids;
use mapping::Mapping;

use crate::{Source, Table, columns::Columns, fields::Field, read_rows, row::Cell, table::JsonHasher};

/// How to read a file as cases.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Options {
    /// A field, and the header that holds it. An empty header says that no column does.
    pub columns: Vec<(String, String)>,
    /// The sheet of a workbook; by default, the one that has the columns.
    pub sheet: Option<String>,
    pub shape: Shape,
}

/// How many outputs a case has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Shape {
    #[default]
    Single,
    /// `output_a` and `output_b`. Side B becomes [`Case::rival`].
    Pair,
    /// A pair if the file has those columns, else single.
    Either,
    /// An input is needed, and an output is not.
    Inputs,
}

/// Reads the cases of `source`, and gives each to `each` in order.
///
/// A fault may be found after some cases were given, and repeated ids only after all were: act on none until this
/// returns. An error from `each` ends the reading and is returned as it is.
pub fn read_cases(source: Source, options: &Options, each: &mut dyn FnMut(Case) -> Result<()>) -> Result<Reading> {
    if let Source::Edited { source, edits } = source {
        return edited::read_edited(*source, &edits, options, each);
    }
    crate::fields::check_overrides(&options.columns)?;
    let name = source.name();
    let mut ids = Ids::default();
    let (mut with_images, mut unreadable, mut whole_transcripts) = (0, 0, false);
    let mut give = |mut case: Case| {
        with_images += u64::from(!case.images.is_empty());
        unreadable += u64::from(case.unreadable.is_some());
        whole_transcripts |= case.transcript == Some(Transcribed::Whole);
        ids.assign(&mut case)?;
        each(case)
    };
    let (table, columns) = match source {
        Source::Cases { cases, .. } => ready_cases(cases, &mut give)?,
        source => mapped_cases(source, options, &mut give)?,
    };
    let (cases, ids_given) = (ids.count(), ids.any_given());
    if cases == 0 {
        let found = match table.rows {
            _ if table.headers.is_empty() => "",
            0 => ": there is a header and no row below it",
            _ => ": no row has an input or an output",
        };
        return Err(Error::invalid(format!("no cases{found}")).at(name));
    }
    ids.check_distinct().map_err(|error| error.at(&name))?;
    let Table { hash, headers, former_columns, sheet, encoding, leftovers, leftover_count, cases_left_out, .. } = table;
    Ok(Reading {
        name,
        hash,
        cases,
        headers,
        columns,
        former_columns,
        ids_given,
        sheet,
        encoding,
        leftovers,
        leftover_count,
        cases_left_out,
        whole_transcripts,
        with_images,
        unreadable,
    })
}

fn mapped_cases(
    source: Source,
    options: &Options,
    give: &mut dyn FnMut(Case) -> Result<()>,
) -> Result<(Table, Columns)> {
    let name = source.name();
    let folder = source.folder();
    let mut mapping: Option<Mapping> = None;
    let mut notes = Table::default();
    let mut table = read_rows(source, options.sheet.as_deref(), &mapping::wanted(options), &mut |row| {
        let mapping = match &mut mapping {
            Some(mapping) if mapping.fits(&row) => mapping,
            stale => stale.insert(Mapping::find(&row, options, stale.as_ref()).map_err(|error| error.at(&name))?),
        };
        let place = row.place;
        if build::is_note(&row, mapping) {
            let cells: Vec<_> = row.cells.iter().filter(|cell| !cell.is_blank()).map(Cell::text).collect();
            notes.leave(place, LeftoverKind::Unpaired, &cells.join(" | "));
            return Ok(());
        }
        give(build::case(row, mapping, folder.as_deref()).map_err(|error| error.at(place).at(&name))?)
    })?;
    table.leave_all(notes);
    // So that to withhold the column is to withhold the prompt.
    if let Some(mapping) = mapping.as_ref().filter(|mapping| mapping.system_held_a_prompt.get()) {
        table.former_columns.push(("system_prompt".to_owned(), mapping.header(Field::System).to_owned()));
    }
    let columns = mapping.map(|mapping| mapping.finish(options)).transpose().map_err(|error| error.at(&name))?;
    Ok((table, columns.unwrap_or_default()))
}

/// Cases that need no mapping. Their headers and columns are the fields that they fill.
fn ready_cases(
    cases: impl Iterator<Item = Result<Case>>,
    give: &mut dyn FnMut(Case) -> Result<()>,
) -> Result<(Table, Columns)> {
    let mut hasher = JsonHasher::default();
    let mut table = Table::default();
    let mut columns = Columns::new();
    for case in cases {
        let case = case?;
        let row = case.to_row();
        hasher.add(&row)?;
        for (header, _) in row {
            if !table.headers.contains(&header) {
                if !case.extra.contains_key(&header) && header != "place" {
                    columns.push((header.clone(), header.clone()));
                }
                table.headers.push(header);
            }
        }
        give(case)?;
    }
    Ok((Table { hash: hasher.finish(), ..table }, columns))
}
