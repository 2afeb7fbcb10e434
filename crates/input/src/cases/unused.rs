//! Columns that were not used, though they could hold the output, the reference or the context.

use assize_core::{Result, Unused};

use super::mapping::{Mapping, may_be_gold};
use crate::{
    Row,
    columns::{Columns, given, only},
    fields::{Field, names, suspected_field},
    row::{Cell, position},
};

#[derive(Default)]
pub(super) struct Suspects {
    /// How many headers have been looked at.
    seen: usize,
    /// Each column with the field that it could hold, and whether any row has filled it.
    columns: Vec<(usize, Field, bool)>,
}

impl Suspects {
    pub fn add(&mut self, row: &Row) {
        let new = row.headers().iter().enumerate().skip(self.seen);
        self.columns.extend(new.filter_map(|(column, header)| Some((column, suspected_field(header)?, false))));
        self.seen = row.headers().len();
        let is_text = |cell: &Cell| cell.is_filled() && !matches!(cell, Cell::Json(value) if !value.is_array());
        for (column, _, is_filled) in self.columns.iter_mut().filter(|(.., is_filled)| !is_filled) {
            *is_filled = row.cells.get(*column).is_some_and(is_text);
        }
    }

    /// Refuses a file whose `answer` may be the right answer to another column's.
    pub fn finish(self, headers: &[String], mapping: &Mapping, overrides: &Columns) -> Result<Vec<Unused>> {
        let mut unused = Vec::new();
        for (column, field, _) in
            self.columns.into_iter().filter(|(column, _, is_filled)| *is_filled && !mapping.is_mapped(*column))
        {
            let (header, name) = (&headers[column], names(field).name());
            let holds_a_field = mapping
                .used()
                .any(|used| used.strip_prefix(header.as_str()).is_some_and(|rest| rest.starts_with(['.', '['])));
            let is_settled = match field {
                Field::Output => !mapping.has(field) && !mapping.has(Field::Messages),
                _ => mapping.has(field),
            };
            if is_settled || holds_a_field || mapping.place.is_some() || given(overrides, name)?.is_some() {
                continue;
            }
            let output = mapping.header(Field::Output);
            if field == Field::Output && may_be_gold(output) && !mapping.has(Field::Reference) {
                let rivals: Vec<_> = [column].into_iter().chain(position(headers, output)).collect();
                return only(headers, name, &rivals).map(|_| unused).map_err(|error| {
                    let help = error.help.clone().unwrap_or_default();
                    error.help(format!("{help}, and add --column reference={output} if that is the right answer"))
                });
            }
            let field = if may_be_gold(header) && !mapping.has(Field::Reference) { "reference" } else { name };
            unused.push(Unused { header: header.clone(), field: field.to_owned() });
        }
        Ok(unused)
    }
}
