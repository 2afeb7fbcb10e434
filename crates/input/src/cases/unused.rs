//! Columns that were not used, though they could hold the output, the reference or the context.

use std::collections::HashSet;

use assize_core::{Result, Unused};

use super::mapping::Mapping;
use crate::{
    Row,
    columns::{Columns, given, only},
    fields::{Field, may_be_gold, names, suspected_field, tells_nothing},
    row::{Cell, position},
};

/// How many of a column's values are looked at.
const SAMPLE: usize = 20;

#[derive(Default)]
pub(super) struct Suspects {
    /// How many headers have been looked at.
    seen: usize,
    columns: Vec<Suspect>,
}

struct Suspect {
    column: usize,
    /// What its header suggests, if anything.
    field: Option<Field>,
    /// How many of its values were sampled, and the hashes of those that have letters.
    filled: usize,
    texts: HashSet<blake3::Hash>,
}

impl Suspect {
    /// Answers differ from row to row, as a category or a verdict does not.
    fn may_be_answers(&self) -> bool {
        self.texts.len() * 4 > self.filled * 3
    }
}

impl Suspects {
    pub fn add(&mut self, row: &Row) {
        for (column, header) in row.headers().iter().enumerate().skip(self.seen) {
            let field = suspected_field(header);
            let suspect = Suspect { column, field, filled: 0, texts: HashSet::new() };
            self.columns.extend((field.is_some() || tells_nothing(header)).then_some(suspect));
        }
        self.seen = row.headers().len();
        for suspect in self.columns.iter_mut().filter(|suspect| suspect.filled < SAMPLE) {
            match row.cells.get(suspect.column).filter(|cell| cell.is_filled()) {
                None | Some(Cell::Json(serde_json::Value::Bool(_))) => continue,
                Some(Cell::Text(text)) if text.contains(char::is_alphabetic) && !is_a_verdict(text) => {
                    suspect.texts.insert(blake3::hash(text.as_bytes()));
                }
                Some(_) => {}
            }
            suspect.filled += 1;
        }
    }

    /// Refuses a file whose `answer` may be the right answer to another column's.
    pub fn finish(self, headers: &[String], mapping: &Mapping, overrides: &Columns) -> Result<Vec<Unused>> {
        let output = mapping.header(Field::Output);
        let lacks_reference = !mapping.has(Field::Reference) && given(overrides, "reference")?.is_none();
        let may_judge_gold = lacks_reference && may_be_gold(output) && given(overrides, "output")?.is_none();
        let holds_a_field = |header: &str| {
            mapping.used().any(|used| used.strip_prefix(header).is_some_and(|rest| rest.starts_with(['.', '['])))
        };
        let mut unused = Vec::new();
        for suspect in self.columns.iter().filter(|suspect| suspect.filled > 0 && mapping.place.is_none()) {
            let header = &headers[suspect.column];
            let field = match suspect.field {
                _ if mapping.is_mapped(suspect.column) || holds_a_field(header) => continue,
                Some(Field::Output) if may_judge_gold => {
                    let rivals: Vec<_> = [suspect.column].into_iter().chain(position(headers, output)).collect();
                    return only(headers, "output", &rivals).map(|_| unused).map_err(|error| {
                        let help = error.help.clone().unwrap_or_default();
                        error.help(format!("{help}, and add --column reference={output} if that is the right answer"))
                    });
                }
                Some(Field::Output) if lacks_reference && may_be_gold(header) => Field::Reference,
                Some(Field::Output) if mapping.has(Field::Output) || mapping.has(Field::Messages) => Field::Output,
                Some(field) if field != Field::Output && !mapping.has(field) => field,
                None if may_judge_gold && suspect.may_be_answers() => Field::Output,
                _ => continue,
            };
            let field = names(field).name();
            unused.extend(
                given(overrides, field)?.is_none().then(|| Unused { header: header.clone(), field: field.to_owned() }),
            );
        }
        Ok(unused)
    }
}

fn is_a_verdict(text: &str) -> bool {
    ["pass", "fail", "true", "false", "correct", "incorrect"].iter().any(|word| word.eq_ignore_ascii_case(text))
}
