//! The fields of a case, their usual headers, and which column each one takes in a given file.

use std::sync::Arc;

use assize_core::{Error, Result};

use super::{Columns, Options, Shape};
use crate::{
    Row,
    columns::{candidates, given, missing, only, unknown_header},
    row::{Cell, Headers, Place, position, same_name},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Id,
    /// Stands before the input, in data sets that split the task from its material.
    Instruction,
    Input,
    Output,
    OutputA,
    OutputB,
    Messages,
    Reference,
    Context,
    History,
    Trace,
    System,
    SystemA,
    SystemB,
    Group,
    Label,
}

/// A field's headers. Two `usual` ones in one file are ambiguous, even when one is the field's own name: beside
/// `output`, `answer` may be the expected answer or the final one. A `loose` one counts only where no usual one is.
struct Names {
    field: Field,
    /// The first is the field's own name.
    usual: &'static [&'static str],
    loose: &'static [&'static str],
}

#[rustfmt::skip]
const NAMES: [Names; 15] = [
    Names { field: Field::Id, usual: &["id"],
        loose: &["case_id", "test_id", "test_case_id", "sample_id", "example_id", "item_id", "row_id", "uid", "uuid"] },
    Names { field: Field::Input,
        usual: &["input", "question", "prompt", "query", "user_input", "user_question", "user_prompt", "user_query",
            "user_message", "question_text", "input_text"],
        loose: &["instruction", "questions", "inputs", "prompts", "request", "problem", "q"] },
    Names { field: Field::Output,
        usual: &["output", "answer", "response", "completion", "prediction", "actual_output", "actual_answer",
            "actual_response", "model_output", "model_answer", "model_response", "generated_answer", "generated_text",
            "generated_response", "generation", "predicted_answer", "ai_answer", "ai_response", "ai_output",
            "llm_answer", "llm_response", "llm_output", "bot_answer", "bot_response", "chatbot_response",
            "assistant_response", "answer_text", "output_text", "response_text"],
        loose: &["answers", "outputs", "responses", "reply", "actual", "a"] },
    Names { field: Field::OutputA,
        usual: &["output_a", "answer_a", "response_a", "completion_a", "output_1", "answer_1", "response_1"], loose: &[] },
    Names { field: Field::OutputB,
        usual: &["output_b", "answer_b", "response_b", "completion_b", "output_2", "answer_2", "response_2"], loose: &[] },
    Names { field: Field::Messages, usual: &["messages", "conversation", "conversations"], loose: &[] },
    Names { field: Field::Reference,
        usual: &["reference", "references", "expected", "gold", "ground_truth", "ground_truths", "expected_output",
            "expected_answer", "expected_response", "reference_answer", "reference_answers", "reference_output",
            "gold_answer", "gold_answers", "golden_answer", "gold_standard", "ground_truth_answer", "correct_answer",
            "correct_answers", "ideal", "ideal_answer"],
        loose: &["target", "targets"] },
    Names { field: Field::Context,
        usual: &["context", "contexts", "retrieved_context", "retrieved_contexts", "retrieval_context", "passage",
            "passages", "source_text", "source_document", "source_documents"],
        loose: &["source", "sources", "document", "documents"] },
    Names { field: Field::History, usual: &["history", "chat_history", "conversation_history"], loose: &[] },
    Names { field: Field::Trace, usual: &["trace"], loose: &[] },
    Names { field: Field::System, usual: &["system"], loose: &["model", "model_name", "system_name"] },
    Names { field: Field::SystemA, usual: &["system_a"], loose: &["model_a", "system_1", "model_1"] },
    Names { field: Field::SystemB, usual: &["system_b"], loose: &["model_b", "system_2", "model_2"] },
    Names { field: Field::Group, usual: &["group"], loose: &["group_id"] },
    Names { field: Field::Label, usual: &["label"], loose: &["human_label"] },
];

impl Names {
    fn name(&self) -> &'static str {
        self.usual[0]
    }

    fn applies(&self, pair: bool) -> bool {
        match self.field {
            Field::Output | Field::System => !pair,
            Field::OutputA | Field::OutputB | Field::SystemA | Field::SystemB => pair,
            _ => true,
        }
    }

    /// The column, if the file has it so far. Where `own_names` holds, the field's own name settles any doubt.
    fn find(&self, headers: &[String], overrides: &Columns, own_names: bool) -> Result<Option<usize>> {
        if let Some(header) = given(overrides, self.name())? {
            return Ok(position(headers, header).filter(|_| !header.is_empty()));
        }
        let tiers = if own_names { [&self.usual[..1], &[]] } else { [self.usual, self.loose] };
        let found = tiers.iter().map(|names| candidates(headers, names, overrides)).find(|found| !found.is_empty());
        only(headers, self.name(), &found.unwrap_or_default())
    }

    fn missing(&self, headers: &[String], overrides: &Columns) -> Error {
        match given(overrides, self.name()) {
            Ok(Some(header)) if !header.is_empty() => unknown_header(headers, self.name(), header),
            _ => missing(headers, self.name(), self.usual),
        }
    }
}

fn names(field: Field) -> &'static Names {
    NAMES.iter().find(|names| names.field == field).unwrap_or(&NAMES[1])
}

/// Every header that may be looked for.
pub(super) fn wanted(options: &Options) -> Vec<&str> {
    let known = NAMES.iter().flat_map(|names| names.usual.iter().chain(names.loose)).copied();
    known.chain(options.columns.iter().map(|(_, header)| header.as_str()).filter(|header| !header.is_empty())).collect()
}

pub(super) fn check_overrides(overrides: &Columns) -> Result<()> {
    for (field, header) in overrides {
        if !NAMES.iter().any(|names| same_name(names.name(), field)) {
            let error = Error::invalid(format!("`{field}` in --column {field}={header} is not a field of a case"));
            return Err(match NAMES.iter().find(|names| names.usual.iter().any(|usual| same_name(usual, field))) {
                Some(names) => error.help(format!("did you mean `{}`? The form is FIELD=HEADER", names.name())),
                None => error.suggest(field, NAMES.iter().map(Names::name)),
            });
        }
    }
    Ok(())
}

/// Which column each field takes.
pub(super) struct Mapping {
    headers: Arc<Headers>,
    columns: Vec<(Field, usize)>,
    pub shape: Shape,
    /// The `place` column of a file that `assize read` wrote.
    pub place: Option<usize>,
    /// Where the first row stands.
    first: Place,
}

impl Mapping {
    /// Maps the headers seen up to `row`. `earlier` is the mapping of the rows before it, which had fewer keys.
    pub fn find(row: &Row, options: &Options, earlier: Option<&Self>) -> Result<Self> {
        let (headers, overrides) = (row.headers(), &options.columns);
        let place = own_place_column(row);
        let find = |names: &Names| names.find(headers, overrides, place.is_some());
        let has = |field| !matches!(find(names(field)), Ok(None));
        let shape = match earlier.map_or(options.shape, |earlier| earlier.shape) {
            Shape::Either if has(Field::OutputA) && has(Field::OutputB) && !has(Field::Output) => Shape::Pair,
            Shape::Either => Shape::Single,
            shape => shape,
        };
        let mut columns = Vec::new();
        for names in NAMES.iter().filter(|names| names.applies(shape == Shape::Pair)) {
            columns.extend(find(names)?.map(|column| (names.field, column)));
        }
        let first = earlier.map_or(row.place, |earlier| earlier.first);
        let mut mapping = Self { headers: Arc::clone(&row.headers), columns, shape, place, first };
        if given(overrides, "input")?.is_none() && place.is_none() {
            mapping.add_instruction(overrides);
        }
        mapping.drop_spare_messages();
        mapping.check_required(overrides)?;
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
        Err(error.help("name it with --column input=HEADER; if the cases have no input, pass --column input="))
    }

    /// A key that first appears late must not take a field from the key that earlier rows used.
    fn check_agrees(&self, earlier: &Self, place: Place) -> Result<()> {
        for &(field, before) in &earlier.columns {
            let instruction_moved = field == Field::Input && self.column(Field::Instruction) == Some(before);
            if let Some(now) = self.column(field).filter(|&now| now != before && !instruction_moved) {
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
        self.headers.names.len() == row.headers().len()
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

/// The `place` column, if `row` was written by `assize read`. Such a row has each field under the field's own name.
fn own_place_column(row: &Row) -> Option<usize> {
    let exact = |name: &str| row.headers().iter().position(|header| header == name);
    let place = row.get("place")?;
    let (unit, number) = place.split_once(' ')?;
    let is_ours = ["line", "row", "item", "page", "paragraph"].contains(&unit) && number.parse::<u64>().is_ok();
    exact("id").and(exact("input")).and(exact("place")).filter(|_| is_ours)
}

/// The field that `header` is a name for, by its own name.
pub fn field_of(header: &str) -> Option<&'static str> {
    NAMES
        .iter()
        .find(|names| names.usual.iter().chain(names.loose).any(|name| same_name(name, header)))
        .map(Names::name)
}
