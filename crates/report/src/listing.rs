//! The cases of a report. They stream from the store, and each format takes only the form that it needs.

use std::sync::Arc;

use assize_core::{Case, Result};
use assize_store::{Review, Row, Run, Store};
use futures::{
    FutureExt, StreamExt, TryStreamExt,
    future::BoxFuture,
    stream::{self, BoxStream},
};
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::{Block, Cell, Report, Tone, figures::excerpt};

/// One case of a report.
pub trait Entry: Send + Sync {
    fn brief(&self) -> Brief;

    /// Its object in the JSON report.
    fn json(&self) -> serde_json::Result<String>;

    /// Its row in a spreadsheet, under [`Listing::columns`].
    fn cells(&self) -> Vec<Cell>;

    /// Its texts, and how it came to its verdict.
    fn detail(&self) -> Vec<Block>;

    /// Its place in JUnit. With none, it stands under its id in a suite named after the input.
    fn test(&self) -> Option<JunitName> {
        None
    }
}

/// A case as a test report names it.
#[derive(Debug, Clone, PartialEq)]
pub struct JunitName {
    pub suite: String,
    pub name: String,
    pub seconds: Option<f64>,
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
    /// A person's latest decision, which a format shows beside the verdict and above the detail.
    pub review: Option<Review>,
}

/// The cases of a report, in order.
#[derive(Clone)]
pub struct Listing {
    pub columns: Vec<String>,
    /// Whether these are all of a run's cases, and not just those picked to explain a result.
    pub(crate) is_whole: bool,
    source: Arc<dyn Entries>,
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
        Self { columns, is_whole: true, source: Arc::new(Stored { store: store.clone(), run: run.clone(), entry }) }
    }

    /// Some cases, already in memory, that explain the report's result.
    pub fn held<E: Entry + Clone + 'static>(columns: Vec<String>, entries: Vec<E>) -> Self {
        Self { columns, is_whole: false, source: Arc::new(entries) }
    }

    pub fn entries(&self) -> BoxStream<'_, Result<Box<dyn Entry>>> {
        self.source.all()
    }

    /// The entries at `positions`, in that order.
    pub async fn at(&self, positions: &[u64]) -> Result<Vec<Box<dyn Entry>>> {
        self.source.at(positions).await
    }
}

impl Report {
    pub(crate) fn lists_every_case(&self) -> bool {
        self.cases.as_ref().is_some_and(|cases| cases.is_whole)
    }

    /// The judged cases and then the rest, so that a list of part of a run cannot pass for the whole.
    pub(crate) fn entries(&self) -> BoxStream<'_, Result<Box<dyn Entry>>> {
        let Some(cases) = &self.cases else { return stream::empty().boxed() };
        if self.unjudged == 0 {
            return cases.entries();
        }
        let entry = move |case| Box::new(Unjudged { case, columns: cases.columns.clone() }) as Box<dyn Entry>;
        cases.entries().chain(cases.source.unjudged().map_ok(entry)).boxed()
    }
}

/// A case that the run stopped before.
struct Unjudged {
    case: Case,
    columns: Vec<String>,
}

impl Entry for Unjudged {
    fn brief(&self) -> Brief {
        let (id, input) = (self.case.id.clone(), excerpt(&self.case.input, 160));
        let because = "The run stopped before this case.".to_owned();
        Brief { id, verdict: "unjudged", tone: Tone::Error, because, input, ..Brief::default() }
    }

    fn json(&self) -> serde_json::Result<String> {
        serde_json::to_string(&self.case.to_row())
    }

    fn cells(&self) -> Vec<Cell> {
        let (brief, row) = (self.brief(), self.case.to_row());
        let cell = |column: &String| match column.as_str() {
            "verdict" | "winner" => Cell::toned(brief.tone, brief.verdict),
            "because" => brief.because.as_str().into(),
            "id" | "input" | "output" | "output_a" | "output_b" => {
                row.get(column).and_then(|text| text.as_str()).unwrap_or_default().into()
            }
            _ => Cell::default(),
        };
        self.columns.iter().map(cell).collect()
    }

    fn detail(&self) -> Vec<Block> {
        crate::texts(&self.case, &[])
    }
}

trait Entries: Send + Sync {
    fn unjudged(&self) -> BoxStream<'_, Result<Case>> {
        stream::empty().boxed()
    }

    fn all(&self) -> BoxStream<'_, Result<Box<dyn Entry>>>;
    fn at<'a>(&'a self, positions: &'a [u64]) -> BoxFuture<'a, Result<Vec<Box<dyn Entry>>>>;
}

struct Stored<O> {
    store: Store,
    run: Run,
    entry: Box<dyn Fn(Row<O>) -> Box<dyn Entry> + Send + Sync>,
}

impl<O: DeserializeOwned + Send + Sync + 'static> Entries for Stored<O> {
    fn unjudged(&self) -> BoxStream<'_, Result<Case>> {
        let start = (self.store.cases(&self.run), self.store.outcomes::<IgnoredAny>(&self.run), None);
        stream::try_unfold(start, |(mut cases, mut judged, mut next_judged)| async move {
            while let Some((position, case)) = cases.try_next().await? {
                while next_judged < Some(position) {
                    next_judged = Some(judged.try_next().await?.map_or(u64::MAX, |(position, _)| position));
                }
                if next_judged != Some(position) {
                    return Ok(Some((case, (cases, judged, next_judged))));
                }
            }
            Ok(None)
        })
        .boxed()
    }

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
