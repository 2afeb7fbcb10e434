//! The report of a stored run of any kind, and of one of its cases.

use assize_analysis::gate::BaselineResult;
use assize_core::{Error, Gates, Result};
use assize_store::{Exchange, Kind, Run, Store};
use serde_json::Value;

use crate::{Block, Report, figures::excerpt, verdicts};

impl Report {
    /// The report of a stored run of any kind, with how it stands against the gates that it was run under.
    pub async fn of(store: &Store, run: &Run) -> Result<Self> {
        let mut report = Self::gated(store, run, &run.spec.gates).await?;
        report.gates.extend(run.summary::<BaselineResult>()?.and_then(|stored| stored.baseline));
        Ok(report)
    }

    /// The report of a stored run under `gates`, less any baseline among them.
    pub async fn gated(store: &Store, run: &Run, gates: &Gates) -> Result<Self> {
        match run.kind {
            Kind::Suite => crate::suite::report(store, run, gates).await,
            Kind::Judge => verdicts::report(store, run, gates).await,
            Kind::Compare => crate::compare::report(store, run, gates.min_win_rate).await,
            Kind::Audit => crate::audit::report(store, run).await,
            other => Err(Error::invalid(format!("a run of `{}` has no report", other.name()))),
        }
    }
}

/// One case of a stored run, with the exact prompts and replies behind it.
pub async fn case(store: &Store, run: &Run, id: &str, exchanges: Vec<Exchange>) -> Result<Report> {
    let position = store.position(run, id).await?;
    let cases = Report::of(store, run).await?.cases;
    let entry = match &cases {
        Some(cases) => cases.at(&[position]).await?.pop(),
        None => None,
    };
    let entry = entry.ok_or_else(|| Error::not_found(format!("run {} does not list its cases", run.id)))?;
    let brief = entry.brief();
    let mut report = Report::new(format!("Case {} of run {}", excerpt(id, 80), run.id));
    report.summary.push(Block::Headline { tone: brief.tone, text: brief.verdict.to_owned(), detail: brief.because });
    report.summary.extend(crate::reviews::detail(brief.review.as_ref()));
    let reviews = store.reviews_at(run, &[position]).await?;
    report.summary.extend(crate::labels::reviews(&reviews));
    report.set("reviews", reviews);
    report.summary.extend(entry.detail());
    for exchange in &exchanges {
        let about: Vec<_> = [&exchange.label, &exchange.judge].into_iter().flatten().map(String::as_str).collect();
        let prompt = exchange.prompt.as_deref().unwrap_or("This version of assize words the request differently.");
        report.summary.push(Block::Heading(format!("Request {}: {}", exchange.key, about.join(", "))));
        report.summary.extend([Block::quote("Prompt", prompt), Block::quote("Reply", &exchange.reply.text)]);
    }
    report.set("run", &run.id);
    report
        .set_all(entry.json().and_then(|json| serde_json::from_str::<Value>(&json)).map_err(crate::spool::unwritten)?);
    report.set("exchanges", exchanges);
    Ok(report)
}
