//! The cases of a report. They stream from the store, and each format takes only the form that it needs.

use assize_engine::{Result, Run, Store, store::Row};
use futures::{
    FutureExt, StreamExt, TryStreamExt,
    future::BoxFuture,
    stream::{self, BoxStream},
};
use serde::de::DeserializeOwned;

use crate::{Block, Cell, Tone};

/// One case of a report.
pub trait Entry: Send + Sync {
    fn brief(&self) -> Brief;

    /// Its object in the JSON report.
    fn json(&self) -> serde_json::Result<String>;

    /// Its row in a spreadsheet, under [`Listing::columns`].
    fn cells(&self) -> Vec<Cell>;

    /// Its texts, and how it came to its verdict.
    fn detail(&self) -> Vec<Block>;
}

/// A case in one line.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Brief {
    pub id: String,
    /// `pass`, `fail`, `review` or `error`, or the word of another kind of run.
    pub verdict: &'static str,
    pub tone: Tone,
    pub score: Option<f64>,
    pub because: String,
    /// The start of its input.
    pub input: String,
    pub warnings: usize,
}

/// The cases of a report, in order.
pub struct Listing {
    pub columns: Vec<String>,
    source: Box<dyn Entries>,
}

impl Listing {
    /// The judged cases of a stored run, each seen through `entry`.
    pub fn stored<O, E>(
        store: &Store,
        run: &Run,
        columns: Vec<String>,
        entry: impl Fn(Row<O>) -> E + Send + Sync + 'static,
    ) -> Self
    where
        O: DeserializeOwned + Send + Sync + 'static,
        E: Entry + 'static,
    {
        let entry = Box::new(move |row| Box::new(entry(row)) as Box<dyn Entry>);
        Self { columns, source: Box::new(Stored { store: store.clone(), run: run.clone(), entry }) }
    }

    /// Cases that are already in memory.
    pub fn held<E: Entry + Clone + 'static>(columns: Vec<String>, entries: Vec<E>) -> Self {
        Self { columns, source: Box::new(entries) }
    }

    pub fn entries(&self) -> BoxStream<'_, Result<Box<dyn Entry>>> {
        self.source.all()
    }

    /// The entries at `positions`, in that order.
    pub async fn at(&self, positions: &[u64]) -> Result<Vec<Box<dyn Entry>>> {
        self.source.at(positions).await
    }
}

trait Entries: Send + Sync {
    fn all(&self) -> BoxStream<'_, Result<Box<dyn Entry>>>;
    fn at<'a>(&'a self, positions: &'a [u64]) -> BoxFuture<'a, Result<Vec<Box<dyn Entry>>>>;
}

struct Stored<O> {
    store: Store,
    run: Run,
    entry: Box<dyn Fn(Row<O>) -> Box<dyn Entry> + Send + Sync>,
}

impl<O: DeserializeOwned + Send + Sync + 'static> Entries for Stored<O> {
    fn all(&self) -> BoxStream<'_, Result<Box<dyn Entry>>> {
        self.store.rows(&self.run).map_ok(&self.entry).boxed()
    }

    fn at<'a>(&'a self, positions: &'a [u64]) -> BoxFuture<'a, Result<Vec<Box<dyn Entry>>>> {
        async { Ok(self.store.rows_at(&self.run, positions).await?.into_iter().map(&self.entry).collect()) }.boxed()
    }
}

impl<E: Entry + Clone + 'static> Entries for Vec<E> {
    fn all(&self) -> BoxStream<'_, Result<Box<dyn Entry>>> {
        stream::iter(0..self.len()).map(|position| Ok(Box::new(self[position].clone()) as Box<dyn Entry>)).boxed()
    }

    fn at<'a>(&'a self, positions: &'a [u64]) -> BoxFuture<'a, Result<Vec<Box<dyn Entry>>>> {
        let found = positions.iter().filter_map(|position| self.get(*position as usize));
        futures::future::ok(found.map(|entry| Box::new(entry.clone()) as Box<dyn Entry>).collect()).boxed()
    }
}
