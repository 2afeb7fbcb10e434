//! Builds one case from one row.

use std::path::Path;

use assize_core::{
    Case, Error, Passages, Result, Rival, Trace, Transcribed, conversation::without_reasoning, text::decoded,
};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    Shape,
    citations::{is_citation, is_link},
    images, lists,
    mapping::Mapping,
    transcript::{self, Messages, Said},
};
use crate::{
    Row,
    chat::{self, Found, Transcript, envelope},
    fields::{Field, names, qualified_field, usual_field},
    path,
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
    drop_citations(&mut case, mapping);
    for field in [Field::Checklist, Field::Images, Field::OutputImages] {
        let cell = lists::structured(take(field));
        case.extra.extend(cell.map(|value| (names(field).name().to_owned(), value)));
    }
    if let Some(cause) = case.extra.get("unreadable").and_then(Value::as_str).filter(|cause| cause.contains(' ')) {
        found.fault(cause);
        case.extra.shift_remove("unreadable");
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
    let input = take(Field::Input);
    match lists::opened(&input, envelope::request) {
        // ragas gives a whole conversation this header.
        Some(list) => {
            messages.push(Messages { list, is_prompt: !same_name(mapping.header(Field::Input), "user_input") })
        }
        None => said.input = present(input).map(|input| content(input, &mut found)),
    }
    messages.extend(lists::structured(take(Field::Messages)).map(|list| Messages { list, is_prompt: false }));
    let given = present(take(output));
    let reply = match &given {
        _ if mapping.shape == Shape::Pair => None,
        Some(cell) => reply_in(cell, &mut case, mapping.shape),
        None => take_reply_columns(&mut case.extra),
    };
    let (stands_apart, is_reply) = (given.is_some() || reply.is_some(), reply.is_some());
    match reply {
        Some(reply) => Messages::add_reply(&mut messages, reply, &mut said, &mut found).map_err(within(output))?,
        None => said.output = given.map(|output| answer(output, &mut found)),
    }
    if is_reply || !messages.is_empty() {
        case.transcript = Some(if stands_apart { Transcribed::Prompt } else { Transcribed::Whole });
    }
    let mut system = take(system);
    if !messages.is_empty() {
        let field = if mapping.has(Field::Messages) { Field::Messages } else { Field::Input };
        for messages in messages {
            messages.fill(&mut case, &mut said, mapping.shape, &mut found).map_err(within(field))?;
        }
        let is_prompt;
        (system, is_prompt) = transcript::add_system_prompt(&mut case, system, &mut found);
        mapping.system_held_a_prompt.update(|before| before || is_prompt);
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

/// The messages of the reply in an output's `cell`, with the tool calls that are written into it or stand beside it.
fn reply_in(cell: &Cell, case: &mut Case, shape: Shape) -> Option<Result<Value, String>> {
    lists::opened(cell, envelope::reply).or_else(|| {
        // DeepEval's form.
        let is_of_calls = |calls: &Value| calls[0]["name"].is_string();
        if let Some(calls) =
            case.column("tools_called").filter(|calls| shape != Shape::Inputs && is_of_calls(calls)).cloned()
        {
            case.extra.retain(|header, _| !same_name(header, "tools_called"));
            return Some(Ok(json!([{"role": "assistant", "content": cell.text(), "toolsCalled": calls}])));
        }
        let calls = case.extra.get("tool_calls").cloned().map(decoded).filter(chat::are_recorded_calls);
        let calls = calls.filter(|_| shape != Shape::Inputs && case.trace.is_none())?;
        case.extra.shift_remove("tool_calls");
        let words = (!cell.is_blank()).then(|| json!({"role": "assistant", "content": cell.text()}));
        Some(Ok([json!({"role": "assistant", "tool_calls": calls})].into_iter().chain(words).collect()))
    })
}

/// The reply, where a row with no output is the body of one, with the request's messages added.
fn take_reply_columns(columns: &mut Map<String, Value>) -> Option<Result<Value, String>> {
    if !envelope::REPLY_KEYS.iter().any(|key| columns.contains_key(*key)) {
        return None;
    }
    let reply = envelope::reply(&columns.iter().map(|(header, value)| (header, decoded(value.clone()))).collect())?;
    columns.retain(|header, _| !envelope::REPLY_KEYS.contains(&header.as_str()));
    Some(reply)
}

fn other_columns(row: &mut Row, mapping: &Mapping) -> Map<String, Value> {
    let others = row.headers.names.iter().zip(&mut row.cells).enumerate();
    let others = others.filter(|(column, (_, cell))| **cell != Cell::Absent && !mapping.is_mapped(*column));
    let mut others = others.map(|(_, (header, cell))| (header.clone(), std::mem::take(cell).into_value())).collect();
    // A second copy of a field would get past `withhold`, and show an agent its reference.
    let is_nested = |header: &&str| {
        path::is_path(header) && !mapping.used().any(|outer| path::steps(header).first() == Some(&outer))
    };
    mapping.used().filter(is_nested).for_each(|header| path::remove(&mut others, header));
    others
}

/// Moves a context that only names its sources to the other columns.
fn drop_citations(case: &mut Case, mapping: &Mapping) {
    let header = mapping.header(Field::Context);
    let names_a_source =
        if usual_field(header).is_some() || qualified_field(header).is_some() { is_link } else { is_citation };
    let is_cited =
        |context: &mut Passages| !mapping.is_context_chosen && context.0.iter().all(|text| names_a_source(text));
    if let Some(cited) = case.context.take_if(is_cited) {
        case.extra.insert(if same_name(header, "context") { "context_links" } else { header }.to_owned(), json!(cited));
        mapping.cited.update(|count| count + 1);
    }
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
    if let Some(kind) = case
        .extra
        .get("transcript")
        .filter(|kind| kind.is_string())
        .and_then(|kind| Transcribed::deserialize(kind).ok())
    {
        case.transcript = Some(kind);
        case.extra.shift_remove("transcript");
    }
    // The trials of one task are not independent.
    if case.group.is_none() && case.column("trial").is_some() {
        case.group = case.column("task_id").cloned().map(Cell::from).and_then(name);
    }
    Ok(())
}

/// A cell's text, where it may also be the parts of a message.
fn content(cell: Cell, found: &mut Found<'_>) -> String {
    let parts = lists::opened(&cell, |parts| chat::is_content(parts).then(|| parts.clone()));
    parts.map_or_else(|| cell.into_text(), |parts| chat::text_of(&parts, found))
}

/// The answer in a cell, which may be the body of a reply.
fn answer(cell: Cell, found: &mut Found<'_>) -> String {
    let reply = lists::opened(&cell, envelope::reply).map(|reply| {
        let events = reply.and_then(|messages| chat::events(&messages, found).map_err(|error| error.message));
        let events = events.inspect_err(|cause| found.fault(cause)).unwrap_or_default();
        Transcript::new(events).into_last().answer().unwrap_or_default()
    });
    let mut text = reply.unwrap_or_else(|| cell.into_text());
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
