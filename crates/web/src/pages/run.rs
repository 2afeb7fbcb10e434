//! What every page of a run has at its top, and what can be done to a run as a whole.

use askama::Template;
use assize_analysis::suite::SuitePlan;
use assize_report::{Tone, figures::counted};
use assize_store::{Kind, Run, RunStatus};
use axum::{extract::State, response::IntoResponse};

use super::{Page, Section, TIME, go, titled};
use crate::{
    App,
    fault::Answer,
    runs::{self, DOWNLOADS, Named},
};

#[derive(Template)]
#[template(path = "run_head.html")]
pub(super) struct Head<'a> {
    run: &'a Run,
    about: String,
    started: String,
    status: (&'static str, String),
    /// Each tab's address under the run's, its name, and whether it is open.
    tabs: Vec<(&'static str, &'static str, bool)>,
    downloads: [(&'static str, &'static str); 7],
}

impl<'a> Head<'a> {
    pub fn new(run: &'a Run, open: &str) -> Self {
        let (verdicts, pairs) = (run.require_verdicts().is_ok(), run.kind == Kind::Compare);
        let tabs = [
            ("", "Results", true),
            ("/review", "Review queue", verdicts),
            ("/label", "Label a sample", verdicts || pairs),
            ("/agreement", "Agreement", verdicts || pairs),
            ("/weights", "Try weights", verdicts && has_weights(run)),
        ];
        let tabs = tabs.into_iter().filter(|(.., shown)| *shown).map(|(path, name, _)| (path, name, path == open));
        let about = format!("{} · Judged by {}", task(run), judges(run));
        let started = run.started.format(TIME).to_string();
        Self { run, about, started, status: status(run), tabs: tabs.collect(), downloads: DOWNLOADS }
    }
}

fn has_weights(run: &Run) -> bool {
    match &run.spec.rubric {
        Some(rubric) => rubric.threshold.is_some(),
        None => run.spec.task::<SuitePlan>().is_ok_and(|plan| plan.has_weights),
    }
}

/// A page of `run`.
pub(super) fn page(run: &Run, name: &str, body: &impl Template) -> Answer<Page> {
    Page::new(Section::History, format!("{name}: {}", run.spec.input.name), body)
}

/// What the run asked, in a few words.
pub(super) fn task(run: &Run) -> String {
    match (run.kind, &run.spec.rubric) {
        (Kind::Judge, Some(rubric)) => format!("{} rubric", titled(&rubric.name)),
        (Kind::Judge | Kind::Suite, _) => "Test suite".to_owned(),
        (Kind::Compare, _) => "Comparison".to_owned(),
        (Kind::Audit, _) => "Audit of the judge".to_owned(),
        (Kind::Tune, _) => "Tuning of a rubric".to_owned(),
    }
}

pub(super) fn judges(run: &Run) -> String {
    let names =
        run.spec.panel_names().into_iter().map(|name| if name == "embedded" { "the built-in judge" } else { name });
    names.collect::<Vec<_>>().join(" and ")
}

/// The class and the words of the run's status.
pub(super) fn status(run: &Run) -> (&'static str, String) {
    let tone = match run.status {
        RunStatus::Stopped => Tone::Error,
        RunStatus::Cancelled | RunStatus::Interrupted => Tone::Unsure,
        _ => Tone::Plain,
    };
    (tone.class(), titled(run.status.words()))
}

pub(crate) async fn cancel(State(app): State<App>, Named(run): Named) -> Answer {
    app.jobs.cancel(&run).await?;
    go(format!("/runs/{}", run.id))
}

pub(crate) async fn resume(State(app): State<App>, Named(run): Named) -> Answer {
    go(format!("/runs/{}", app.jobs.resume(run).await?))
}

#[derive(Template)]
#[template(path = "delete.html")]
struct Deleting<'a> {
    run: &'a Run,
    cases: String,
}

pub(crate) async fn confirm_delete(Named(run): Named) -> Answer {
    Ok(page(&run, "Delete", &Deleting { run: &run, cases: counted(run.spec.input.cases, "case") })?.into_response())
}

pub(crate) async fn delete(State(app): State<App>, Named(run): Named) -> Answer {
    runs::delete(&app, &run).await?;
    go("/runs")
}
