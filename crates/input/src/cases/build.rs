//! Builds one case from one row.

use assize_core::{Case, Error, Passages, Result, Rival, Trace};
use serde_json::Value;

use super::{Shape, lists, mapping::Mapping, transcript};
use crate::{
    Row, chat,
    fields::Field,
    row::{Cell, same_name},
};

pub(super) fn case(mut row: Row, mapping: &Mapping) -> Result<Case> {
    let place = mapping.place.map(|column| row.take(column)).and_then(name).unwrap_or_else(|| row.place());
    let mut take = |field| match mapping.column(field) {
        Some(column) if mapping.is_shared(column) => row.cells.get(column).cloned().unwrap_or_default(),
        Some(column) => row.take(column),
        None => Cell::Absent,
    };
    let within = |field| move |error: Error| error.at(format_args!("`{}`", mapping.header(field)));
    let mut case = Case {
        id: name(take(Field::Id)).unwrap_or_default(),
        reference: lists::texts(take(Field::Reference)),
        context: Passages::of(lists::texts(take(Field::Context))),
        history: transcript::history(take(Field::History)).map_err(within(Field::History))?,
        trace: trace(take(Field::Trace)).map_err(within(Field::Trace))?,
        group: name(take(Field::Group)),
        label: Some(take(Field::Label)).filter(|label| !label.is_blank()).map(Cell::into_value),
        place: Some(place),
        ..Case::default()
    };
    let (output, system) =
        if mapping.shape == Shape::Pair { (Field::OutputA, Field::SystemA) } else { (Field::Output, Field::System) };
    case.system = name(take(system));
    if mapping.shape == Shape::Pair {
        let output = present(take(Field::OutputB)).ok_or_else(|| mapping.lacks(Field::OutputB))?.into_text();
        case.rival = Some(Rival { output, system: name(take(Field::SystemB)) });
    }

    let mut said = Said { input: None, output: present(take(output)).map(Cell::into_text) };
    match take(Field::Input) {
        Cell::Json(turns) if chat::is_transcript(&turns) => {
            transcript::fill(&mut case, &mut said, &turns, mapping.shape).map_err(within(Field::Input))?;
        }
        input => said.input = present(input).map(Cell::into_text),
    }
    if let Some(turns) = lists::structured(take(Field::Messages)) {
        transcript::fill(&mut case, &mut said, &turns, mapping.shape).map_err(within(Field::Messages))?;
    }
    case.input = match (name(take(Field::Instruction)), said.input) {
        (Some(instruction), Some(input)) if !input.trim().is_empty() => format!("{instruction}\n\n{input}"),
        (Some(input), _) | (None, Some(input)) => input,
        (None, None) if mapping.has(Field::Input) && case.context.is_none() => return Err(mapping.lacks(Field::Input)),
        (None, None) => String::new(),
    };
    case.output = match said.output {
        Some(output) => output,
        None if mapping.shape == Shape::Inputs => String::new(),
        None if mapping.has(output) => return Err(mapping.lacks(output)),
        None => {
            return Err(within(Field::Messages)(Error::invalid(
                "the transcript does not end in an assistant's answer",
            )));
        }
    };

    let others = row.headers.names.iter().zip(row.cells).enumerate();
    let others = others.filter(|(column, (_, cell))| *cell != Cell::Absent && !mapping.is_mapped(*column));
    case.extra = others.map(|(_, (header, cell))| (header.clone(), cell.into_value())).collect();
    Ok(case)
}

/// Whether a row of a CSV file or a sheet is a total, the units or a note. Judged, it would fail as an empty answer.
pub(super) fn is_note(row: &Row, mapping: &Mapping) -> bool {
    const SAID: [Field; 7] = [
        Field::Output,
        Field::OutputA,
        Field::OutputB,
        Field::Messages,
        Field::Instruction,
        Field::Context,
        Field::Trace,
    ];
    let cell = |field| row.cells.get(mapping.column(field)?).filter(|cell| !cell.is_blank());
    let is_total =
        |cell: &Cell| ["total", "totals", "grand total", "average"].iter().any(|word| same_name(&cell.text(), word));
    row.headers.is_grid
        && mapping.has(Field::Input)
        && SAID.into_iter().all(|field| cell(field).is_none())
        && cell(Field::Input).is_none_or(is_total)
}

/// The input and the output, each `None` while nothing in the row has given it.
pub(super) struct Said {
    pub input: Option<String>,
    pub output: Option<String>,
}

fn present(cell: Cell) -> Option<Cell> {
    (cell != Cell::Absent).then_some(cell)
}

/// A short text in which surrounding spaces mean nothing.
fn name(cell: Cell) -> Option<String> {
    let text = cell.into_text();
    let trimmed = text.trim();
    (!trimmed.is_empty()).then(|| trimmed.to_owned())
}

/// A trace in our form, which is also evaldeck's, or just its list of steps.
fn trace(cell: Cell) -> Result<Option<Box<Trace>>> {
    let trace = match lists::structured(cell) {
        None => return Ok(None),
        Some(steps @ Value::Array(_)) => serde_json::from_value(steps).map(|steps| Trace { steps, ..Trace::default() }),
        Some(trace) if trace.get("steps").is_some() => serde_json::from_value(trace),
        Some(_) => Err(serde::de::Error::custom("it has no `steps`")),
    };
    trace.map(|trace| Some(Box::new(trace))).map_err(|error| {
        Error::invalid(format!("not a trace: {error}"))
            .help(r#"a trace is {"steps": [{"type": "tool_call", "tool_name": "…"}]}; to read no trace, pass --column trace="#)
    })
}
