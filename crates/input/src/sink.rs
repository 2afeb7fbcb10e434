//! Where a reader puts the rows that it finds.

use std::sync::Arc;

use assize_core::Result;
use serde_json::{Map, Value};

use crate::{
    Row, Table,
    row::{Cell, Headers, Place},
    spans::Span,
};

pub(crate) struct Sink<'a> {
    pub table: Table,
    pub headers: Arc<Headers>,
    pub wanted: &'a [&'a str],
    /// The OpenTelemetry spans so far. They become rows at the end, since a trace's spans come in any order.
    pub spans: Option<Vec<Span>>,
    pub each: &'a mut dyn FnMut(Row) -> Result<()>,
}

impl Sink<'_> {
    /// A row whose cells are in the order of `self.headers`.
    pub fn row(&mut self, place: Place, cells: Vec<Cell>) -> Result<()> {
        let row = Row { headers: Arc::clone(&self.headers), cells, place };
        row.check_limits()?;
        self.table.rows += 1;
        (self.each)(row)
    }

    /// A row that names its own columns.
    pub fn keyed<K: AsRef<str>>(&mut self, place: Place, pairs: impl IntoIterator<Item = (K, Cell)>) -> Result<()> {
        let mut cells = Vec::with_capacity(self.headers.names.len());
        for (key, cell) in pairs {
            self.headers.put(&mut cells, key.as_ref(), cell).map_err(|error| error.at(place))?;
        }
        self.row(place, cells)
    }

    pub fn object(&mut self, place: Place, object: Map<String, Value>) -> Result<()> {
        self.keyed(place, object.into_iter().map(|(key, value)| (key, value.into())))
    }
}
