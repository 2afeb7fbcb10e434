//! Where a reader puts the rows that it finds.

use std::sync::Arc;

use assize_core::{Error, Result};
use serde_json::{Map, Value};

use crate::{
    Choices, Layout, Row, Table,
    reshape::Reshaper,
    row::{Cell, Headers, Place},
    spans::Span,
};

pub(crate) struct Sink<'a> {
    pub table: Table,
    pub headers: Arc<Headers>,
    pub layout: &'a Layout,
    pub choices: &'a mut Choices,
    pub reshaper: Reshaper,
    pub wanted: &'a [&'a str],
    /// The OpenTelemetry spans so far. They become rows at the end, since a trace's spans come in any order.
    pub spans: Option<Vec<Span>>,
    pub each: &'a mut dyn FnMut(Row) -> Result<()>,
}

impl Sink<'_> {
    /// A row whose cells are in the order of `self.headers`.
    pub fn row(&mut self, place: Place, cells: Vec<Cell>) -> Result<()> {
        self.give(Row { headers: Arc::clone(&self.headers), cells, place })
    }

    fn give(&mut self, row: Row) -> Result<()> {
        if let Err(error) = row.check_limits() {
            return self.bad_row(row.place, error);
        }
        self.table.rows += 1;
        let row = self.reshaper.row(row)?;
        (self.each)(row)
    }

    /// Refuses the file over one row, or leaves that row out. The `error` names its place.
    pub fn bad_row(&mut self, place: Place, error: Error) -> Result<()> {
        self.table.bad_row(self.layout, place, error)
    }

    /// A row that names its own columns.
    pub fn keyed<K: AsRef<str>>(&mut self, place: Place, pairs: impl IntoIterator<Item = (K, Cell)>) -> Result<()> {
        match Row::keyed(&mut self.headers, place, pairs) {
            Ok(row) => self.give(row),
            Err(error) => self.bad_row(place, error),
        }
    }

    pub fn object(&mut self, place: Place, object: Map<String, Value>) -> Result<()> {
        self.keyed(place, object.into_iter().map(|(key, value)| (key, value.into())))
    }
}
