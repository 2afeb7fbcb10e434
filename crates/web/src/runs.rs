//! What the pages and the API both do with a stored run: load it, page through it, and send it as a file.

use std::io::{Seek, Write};

use assize_analysis::{
    diff::{Diff, Snapshot},
    stored::summarize,
    summary::Summary,
};
use assize_core::{Error, Result};
use assize_report::{Entry, Format, Report};
use assize_store::{CaseFilter, Ending, Found, Order, Run, RunFilter, RunStatus};
use axum::{
    body::Body,
    extract::{FromRequestParts, Path},
    http::{StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::json;
use tokio_util::io::ReaderStream;
use utoipa::IntoParams;

use crate::{
    App,
    fault::{Answer, Fault},
    form::encode,
};

/// The formats to download, by extension, each with its name for people.
pub(crate) const DOWNLOADS: [(&str, &str); 7] = [
    ("html", "Web page"),
    ("xlsx", "Excel workbook"),
    ("csv", "CSV"),
    ("md", "Markdown"),
    ("json", "JSON"),
    ("jsonl", "JSON Lines"),
    ("xml", "JUnit XML"),
];

/// The run that the path's `{run}` names.
pub(crate) struct Named(pub Run);

#[derive(Deserialize)]
struct RunId {
    run: String,
}

impl FromRequestParts<App> for Named {
    type Rejection = Fault;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Answer<Self> {
        let path = Path::<RunId>::from_request_parts(parts, app).await;
        let Path(RunId { run }) = path.map_err(|error| Fault::new(StatusCode::BAD_REQUEST, error.body_text()))?;
        let (store, mut run) = (&app.project.store, app.project.store.run(&run).await?);
        // Between one server and the next it is about to go on, and whoever follows it must not take it for ended.
        if matches!(run.status, RunStatus::Interrupted | RunStatus::Cancelled) && store.is_adopted(&run).await? {
            run.status = RunStatus::Running;
        }
        Ok(Self(run))
    }
}

/// Up to `size` runs, and the `before` of the next page if there is one.
pub(crate) async fn page(app: &App, filter: &RunFilter, size: usize) -> Result<(Vec<Run>, Option<i64>)> {
    let mut runs = app.project.store.runs(filter, size + 1).await?;
    let more = runs.len() > size;
    runs.truncate(size);
    let before = runs.last().filter(|_| more).map(|last| last.number);
    Ok((runs.into_iter().map(as_shown).collect(), before))
}

/// The run with a summary. While it is being judged that holds only the counts, which the index gives quickly.
pub(crate) async fn summarized(app: &App, mut run: Run) -> Result<Run> {
    if run.summary.is_none() && run.require_verdicts().is_ok() {
        let store = &app.project.store;
        run.summary = Some(if run.is_live() {
            json!(Summary::counted(store, &run).await?)
        } else {
            summarize(store, &run).await?
        });
    }
    Summary::correct_json(&app.project.store, &mut run).await?;
    Ok(as_shown(run))
}

/// A run that is with the workers shows as running, so that a client sees the same states on either store.
fn as_shown(run: Run) -> Run {
    if run.is_live() { Run { status: RunStatus::Running, ..run } } else { run }
}

/// The run, [summarized], with its report.
pub(crate) async fn reported(app: &App, run: Run) -> Result<(Run, Report)> {
    let run = summarized(app, run).await?;
    Report::of(&app.project.store, &run).await.map(|report| (run, report))
}

/// The entries of `report` at `positions`.
pub(crate) async fn entries(report: &Report, positions: &[u64]) -> Result<Vec<Box<dyn Entry>>> {
    match &report.cases {
        Some(cases) => cases.at(positions).await,
        None => Ok(Vec::new()),
    }
}

/// Tests the stored run `new` against `base`. Neither can name a file.
pub(crate) async fn diff(app: &App, base: &str, new: &str) -> Result<Report> {
    let store = &app.project.store;
    let base = Snapshot::of_run(store, store.run(base).await?).await?;
    let new = Snapshot::of_run(store, store.run(new).await?).await?;
    Diff::between(&base, &new, None).await.map(assize_report::diff::report)
}

/// Which cases to list.
#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct CaseQuery {
    /// `pass`, `fail`, `review` or `error`; in a comparison, the winner.
    #[param(value_type = Option<String>, pattern = "^(pass|fail|review|error|a|b|tie|flipped|probed)?$")]
    #[serde(default, deserialize_with = "ending")]
    pub verdict: Option<Ending>,
    /// Only cases with a safety warning.
    pub warned: Option<bool>,
    /// Words to find in a case's id, input, output, references or context. It finds the first 1,000 matches.
    #[param(max_length = 200)]
    pub search: Option<String>,
    /// `input` (the file's order), or by score: `lowest` or `highest`.
    #[param(value_type = Option<String>, pattern = "^(input|lowest|highest)$")]
    pub sort: Option<Order>,
    /// How many cases to pass over.
    pub offset: Option<u32>,
    /// The size of the page: 50 unless given.
    #[param(minimum = 1, maximum = 1000)]
    pub limit: Option<u32>,
}

/// A form sends an empty text for "any".
fn ending<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Ending>, D::Error> {
    let name = String::deserialize(deserializer)?;
    Some(name.trim()).filter(|name| !name.is_empty()).map(str::parse).transpose().map_err(serde::de::Error::custom)
}

impl CaseQuery {
    pub fn filter(&self) -> CaseFilter {
        CaseFilter {
            verdict: self.verdict,
            or_reviewed: false,
            warned: self.warned.unwrap_or_default(),
            search: self.search.as_deref().map(str::trim).filter(|text| !text.is_empty()).map(Into::into),
            order: self.sort.unwrap_or_default(),
        }
    }

    pub fn offset(&self) -> u64 {
        self.offset.unwrap_or_default().into()
    }

    pub fn limit(&self) -> u64 {
        self.limit.unwrap_or(50).clamp(1, 1000).into()
    }

    /// This query, for the page that starts at `offset`.
    pub fn at(&self, offset: u64) -> String {
        let CaseFilter { verdict, warned, search, .. } = self.filter();
        let pairs = [
            ("verdict", verdict.map(|ending| ending.name().to_owned())),
            ("warned", warned.then(|| "true".to_owned())),
            ("search", search),
            ("sort", self.sort.map(word)),
            ("limit", self.limit.map(|limit| limit.to_string())),
            ("offset", Some(offset.to_string())),
        ];
        let given = pairs.into_iter().filter_map(|(name, value)| Some(format!("{name}={}", encode(&value?))));
        given.collect::<Vec<_>>().join("&")
    }

    pub async fn find(&self, app: &App, run: &Run) -> Result<Found> {
        app.project.store.find_cases(run, &self.filter(), self.offset(), self.limit()).await
    }
}

/// A plain enum as the word that JSON has for it.
pub(crate) fn word(value: impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().to_owned()
}

pub(crate) async fn delete(app: &App, run: &Run) -> Result<()> {
    app.jobs.cancel(run).await?;
    app.project.delete(run).await
}

/// The report as a file to save. It is written to a nameless temporary file first, so that memory stays flat and a
/// failure cannot pass for a short report.
pub(crate) async fn download(report: Report, name: &str, extension: &str) -> Answer {
    let (format, runtime) = (extension.parse::<Format>()?, tokio::runtime::Handle::current());
    let unwritten = |error: std::io::Error| Error::unavailable(format!("the report could not be written: {error}"));
    let written = tokio::task::spawn_blocking(move || {
        let mut file = tempfile::tempfile().map_err(unwritten)?;
        if format == Format::Csv {
            // Without a byte-order mark, Excel reads the file in the machine's old code page.
            file.write_all("\u{feff}".as_bytes()).map_err(unwritten)?;
        }
        runtime.block_on(report.write(format, &mut file))?;
        file.rewind().map(|()| file).map_err(unwritten)
    });
    let file = written.await.map_err(|error| unwritten(error.into()))??;
    let body = Body::from_stream(ReaderStream::with_capacity(tokio::fs::File::from_std(file), 1 << 16));
    Ok(attachment(&format!("{name}.{extension}"), body))
}

pub(crate) fn attachment(name: &str, body: impl Into<Body>) -> Response {
    let disposition = format!("attachment; filename*=UTF-8''{}", encode(name));
    let headers =
        [(header::CONTENT_TYPE, "application/octet-stream".to_owned()), (header::CONTENT_DISPOSITION, disposition)];
    (headers, body.into()).into_response()
}
