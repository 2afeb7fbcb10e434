//! Builds one case from one row.

use std::path::Path;

use assize_core::{Case, Error, Passages, Result, Rival, Trace, conversation::without_reasoning};
use serde_json::{Map, Value};

use super::{
    Shape, images, lists,
    mapping::Mapping,
    transcript::{self, Messages, Said},
};
use crate::{
    Row,
    chat::{self, Found, Transcript},
    fields::{Field, names},
    row::{Cell, same_name},
};

/// `folder` is where the row's file is, if it is on this computer.
pub(super) fn case(mut row: Row, mapping: &Mapping, folder: Option<&Path>) -> Result<Case> {
    let place = mapping.place.map(|column| row.take(column)).and_then(name).unwrap_or_else(|| row.place());
    let extra = other_columns(&mut row, mapping);
    let mut take = |field| match mapping.column(field) {
        Some(column) if mapping.is_shared(column) => row.cells.get(column).cloned().unwrap_or_default(),
        Some(column) => row.take(column),
        None => Cell::Absent,
    };
    let within = |field| move |error: Error| error.at(format_args!("`{}`", mapping.header(field)));
    let mut found = Found::beside(folder);
    let mut case = Case {
        id: name(take(Field::Id)).unwrap_or_default(),
        reference: lists::texts(take(Field::Reference)),
        context: Passages::of(lists::texts(take(Field::Context))),
        trace: trace(take(Field::Trace)).map_err(within(Field::Trace))?,
        group: name(take(Field::Group)),
        label: Some(take(Field::Label)).filter(|label| !label.is_blank()).map(Cell::into_value),
        place: Some(place),
        extra,
        ..Case::default()
    };
    for field in [Field::Checklist, Field::Images, Field::OutputImages] {
        let cell = lists::structured(take(field));
        case.extra.extend(cell.map(|value| (names(field).name().to_owned(), value)));
    }
    transcript::add_history(&mut case, take(Field::History), &mut found).map_err(within(Field::History))?;
    let (output, system) =
        if mapping.shape == Shape::Pair { (Field::OutputA, Field::SystemA) } else { (Field::Output, Field::System) };
    if mapping.shape == Shape::Pair {
        let output = present(take(Field::OutputB)).ok_or_else(|| mapping.lacks(Field::OutputB))?;
        case.rival = Some(Rival { output: answer(output, &mut found), system: name(take(Field::SystemB)) });
    }

    let mut said = Said { input: None, output: None };
    let mut messages = Vec::new();
    match lists::unpacked(take(Field::Input), chat::is_transcript) {
        // ragas gives a whole conversation this header.
        Ok(list) => messages.push(Messages { list, is_prompt: !same_name(mapping.header(Field::Input), "user_input") }),
        Err(input) => said.input = present(input).map(|input| content(input, &mut found)),
    }
    messages.extend(lists::structured(take(Field::Messages)).map(|list| Messages { list, is_prompt: false }));
    match lists::unpacked(take(output), |value| mapping.shape != Shape::Pair && chat::is_reply(value)) {
        Ok(reply) => {
            let earlier = messages.pop();
            messages.push(Messages::with_reply(earlier, said.input.clone(), reply));
        }
        Err(output) => said.output = present(output).map(|output| answer(output, &mut found)),
    }
    let mut system = take(system);
    if !messages.is_empty() {
        let field = if mapping.has(Field::Messages) { Field::Messages } else { Field::Input };
        for messages in messages {
            messages.fill(&mut case, &mut said, mapping.shape, &mut found).map_err(within(field))?;
        }
        system = transcript::add_system_prompt(&mut case, system, &mut found);
    }
    case.system = name(system);
    case.input = match (name(take(Field::Instruction)), said.input) {
        (Some(instruction), Some(input)) if !input.trim().is_empty() => format!("{instruction}\n\n{input}"),
        (Some(input), _) | (None, Some(input)) => input,
        (None, None) if mapping.has(Field::Input) && case.context.is_none() => return Err(mapping.lacks(Field::Input)),
        (None, None) => String::new(),
    };
    case.output = match said.output {
        Some(output) => output,
        None if mapping.shape == Shape::Inputs => String::new(),
        None => return Err(mapping.lacks(if mapping.has(output) { output } else { Field::Messages })),
    };
    take_written_fields(&mut case, &mut found)?;
    images::add(&mut case, &mut found);
    found.give_to(&mut case);
    Ok(case)
}

fn other_columns(row: &mut Row, mapping: &Mapping) -> Map<String, Value> {
    let others = row.headers.names.iter().zip(&mut row.cells).enumerate();
    let others = others.filter(|(column, (_, cell))| **cell != Cell::Absent && !mapping.is_mapped(*column));
    others.map(|(_, (header, cell))| (header.clone(), std::mem::take(cell).into_value())).collect()
}

/// Takes the fields that are known by their content as well as their name, since a file of some other kind may well
/// have a column of that name.
fn take_written_fields(case: &mut Case, found: &mut Found<'_>) -> Result<()> {
    if let Some(closing) = case.extra.get("closing").filter(|closing| chat::is_transcript(closing)) {
        let mut said = Case::default();
        Transcript::new(chat::events(closing, found)?).add_to(&mut said, None);
        case.closing = said.history;
        case.extra.shift_remove("closing");
    }
    if let Some(cause) = case.extra.get("unreadable").and_then(Value::as_str).filter(|cause| cause.contains(' ')) {
        found.fault(cause);
        case.extra.shift_remove("unreadable");
    }
    // The trials of one task are not independent.
    if case.group.is_none() && case.column("trial").is_some() {
        case.group = case.column("task_id").cloned().map(Cell::from).and_then(name);
    }
    Ok(())
}

/// A cell's text, where it may also be the parts of a message.
fn content(cell: Cell, found: &mut Found<'_>) -> String {
    lists::unpacked(cell, chat::is_content).map_or_else(Cell::into_text, |parts| chat::text_of(&parts, found))
}

fn answer(cell: Cell, found: &mut Found<'_>) -> String {
    let mut text = content(cell, found);
    text.drain(..text.len() - without_reasoning(&text).len());
    text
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
