//! Rows into cases.

mod build;
mod citations;
mod edited;
mod ids;
mod images;
mod lists;
mod mapping;
mod questions;
mod transcript;
mod unused;

use std::path::PathBuf;

use assize_core::{Case, Error, LeftoverKind, Reading, Result, Transcribed, Unused};
use ids::Ids;
use mapping::Mapping;
use questions::Questions;
use unused::Suspects;

use crate::{
    Choices, Layout, Row, Source, Table,
    columns::{Columns, given},
    fields::Field,
    limits,
    reshape::{self, Reshaper},
    row::Cell,
    table::{JsonHasher, read_reshaped},
};

/// How to read a file as cases.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Options {
    /// A field, and the header that holds it. An empty header says that no column does.
    pub columns: Vec<(String, String)>,
    pub layout: Layout,
    /// A second file, with the questions that the rows answer.
    pub questions: Option<PathBuf>,
    pub shape: Shape,
}

impl Options {
    /// The headers and paths that the user named.
    fn named(&self) -> Vec<String> {
        self.columns.iter().map(|(_, header)| header.clone()).filter(|header| !header.is_empty()).collect()
    }
}

/// What a person can choose from to read `source`. It is read as far as its first row.
pub fn choices(source: Source, options: &Options) -> Choices {
    let (mut choices, mut columns) = (Choices::default(), Vec::new());
    let reshaper = Reshaper::new(options.named(), true);
    // An error is the way to stop there.
    drop(read_reshaped(source, &options.layout, &mapping::wanted(options), reshaper, &mut choices, &mut |row| {
        columns = row.headers().to_vec();
        columns.extend(
            reshape::paths(&row).into_iter().filter(|path| !row.headers().contains(path)).take(limits::COLUMNS),
        );
        Err(Error::invalid("enough"))
    }));
    Choices { columns, ..choices }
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
    let (table, Mapped { columns, unused, cited }) = match source {
        Source::Cases { cases, .. } => ready_cases(cases, &mut give)?,
        source => mapped_cases(source, options, &mut give)?,
    };
    let (cases, ids_given) = (ids.count(), ids.any_given());
    if cases == 0 {
        let found = match table.rows {
            _ if table.headers.is_empty() => "",
            _ if table.cases_left_out > 0 => ": every row was left out",
            0 => ": there is a header and no row below it",
            _ => ": no row has an input or an output",
        };
        return Err(Error::invalid(format!("no cases{found}")).at(name));
    }
    ids.check_distinct().map_err(|error| error.at(&name))?;
    let Table {
        hash, headers, former_columns, tool, sheet, encoding, leftovers, leftover_count, cases_left_out, ..
    } = table;
    Ok(Reading {
        name,
        hash,
        cases,
        headers,
        columns,
        former_columns,
        unused,
        cited,
        tool,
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

/// Which columns were used, and which were not. See [`Reading`].
#[derive(Default)]
struct Mapped {
    columns: Columns,
    unused: Vec<Unused>,
    cited: u64,
}

fn mapped_cases(
    source: Source,
    options: &Options,
    give: &mut dyn FnMut(Case) -> Result<()>,
) -> Result<(Table, Mapped)> {
    let (name, folder, layout) = (source.name(), source.folder(), &options.layout);
    let mut questions = options.questions.as_deref().map(|file| Questions::read(file, options)).transpose()?;
    let (mut mapping, mut suspects, mut left) = (None::<Mapping>, Suspects::default(), Table::default());
    let mut each = |row: Row| {
        let place = row.place;
        let rows = match &mut questions {
            Some(questions) => questions.prepare(&row).map(|()| questions.join(row)),
            None => check_has_questions(&row, options).map(|()| Ok(vec![row])),
        };
        let bad_row = |left: &mut Table, error: Error| {
            left.bad_row(layout, place, error.at(place)).map_err(|error| error.at(&name))
        };
        let rows = match rows.map_err(|error| error.at(&name))? {
            Ok(rows) => rows,
            Err(error) => return bad_row(&mut left, error),
        };
        for row in rows {
            let mapping = match &mut mapping {
                Some(mapping) if mapping.fits(&row) => mapping,
                stale => stale.insert(Mapping::find(&row, options, stale.as_ref()).map_err(|error| error.at(&name))?),
            };
            if build::is_note(&row, mapping) {
                let cells: Vec<_> = row.cells.iter().filter(|cell| !cell.is_blank()).map(Cell::text).collect();
                left.leave(place, LeftoverKind::Unpaired, &cells.join(" | "));
                continue;
            }
            suspects.add(&row);
            match build::case(row, mapping, folder.as_deref()) {
                Ok(case) => give(case)?,
                Err(error) => bad_row(&mut left, error)?,
            }
        }
        Ok(())
    };
    let (wanted, reshaper) = (mapping::wanted(options), Reshaper::new(options.named(), true));
    let mut table = read_reshaped(source, layout, &wanted, reshaper, &mut Choices::default(), &mut each)?;
    table.leave_all(left);
    questions.into_iter().for_each(|questions| questions.add_to(&mut table));
    let Some(mapping) = mapping else { return Ok((table, Mapped::default())) };
    // So that to withhold the column is to withhold the prompt.
    if mapping.system_held_a_prompt.get() {
        table.former_columns.push(("system_prompt".to_owned(), mapping.header(Field::System).to_owned()));
    }
    let (cited, unused) = (mapping.cited.get(), suspects.finish(&table.headers, &mapping, &options.columns));
    let mapped = mapping.finish(options).and_then(|columns| Ok(Mapped { columns, unused: unused?, cited }));
    Ok((table, mapped.map_err(|error| error.at(&name))?))
}

fn check_has_questions(row: &Row, options: &Options) -> Result<()> {
    match row.headers.tool.filter(|tool| tool.answers) {
        Some(tool) if given(&options.columns, "input")?.is_none() => {
            Err(Error::invalid(format!("this file is from {}, and holds only the answers", tool.name))
                .help("name the file of questions or requests with --questions FILE"))
        }
        _ => Ok(()),
    }
}

/// Cases that need no mapping. Their headers and columns are the fields that they fill.
fn ready_cases(
    cases: impl Iterator<Item = Result<Case>>,
    give: &mut dyn FnMut(Case) -> Result<()>,
) -> Result<(Table, Mapped)> {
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
    Ok((Table { hash: hasher.finish(), ..table }, Mapped { columns, ..Mapped::default() }))
}
