//! The rubrics: what each asks, its file, and its pass rate over time.

use askama::Template;
use assize_core::{Rubric, builtin, yaml};
use assize_report::{figures::plotted, verdicts::rubric_blocks};
use assize_store::RunFilter;
use axum::{
    Form,
    extract::{Query, State},
    response::IntoResponse,
};

use super::{
    Page, Section, go,
    history::{Row, Table},
    html, titled,
    wizard::{Card, DOMAINS},
};
use crate::{
    App,
    fault::Answer,
    form::{Fields, encode},
    runs::attachment,
};

/// The trend shows this many of the newest runs.
const POINTS: usize = 40;
/// The rubrics of this many of the newest runs are listed, so that those from files have a trend too.
const RECENT: usize = 200;

pub(super) fn link(name: &str) -> String {
    format!("/rubric?name={}", encode(name))
}

/// The rubric as the file that the command line reads.
pub(super) fn file(rubric: &Rubric) -> Answer {
    Ok(attachment(&format!("{}.yaml", rubric.name), yaml::write(rubric)?))
}

#[derive(Template)]
#[template(path = "rubrics.html")]
struct List {
    groups: [(&'static str, Vec<Card>); 4],
}

pub(crate) async fn list(State(app): State<App>) -> Answer {
    let (saved, mut used) = (Card::saved(&app).await?, Vec::<Card>::new());
    for rubric in
        app.project.store.runs(&RunFilter::default(), RECENT).await?.into_iter().filter_map(|run| run.spec.rubric)
    {
        if !builtin::names().any(|name| name == rubric.name)
            && !saved.iter().chain(&used).any(|card| card.name == rubric.name)
        {
            used.push(Card::of(rubric));
        }
    }
    let single = Card::builtin(builtin::names().filter(|name| !DOMAINS.contains(name)))?;
    let groups = [
        ("Saved", saved),
        ("Used in recent runs", used),
        ("Domains", Card::builtin(DOMAINS)?),
        ("Single checks", single),
    ];
    Ok(Page::new(Section::Rubrics, "Rubrics", &List { groups })?.into_response())
}

#[derive(Template)]
#[template(path = "rubric.html")]
struct Shown<'a> {
    title: String,
    rubric: &'a Rubric,
    saved: bool,
    blocks: String,
    points: Vec<Point>,
    /// The times of the first point and the last.
    span: (String, String),
    table: Table,
}

/// One run on the chart. Each place is a percentage of the plot, from its top left.
struct Point {
    run: String,
    words: String,
    x: f64,
    y: f64,
    top: f64,
    bottom: f64,
    /// The point before it, if that was judged by the same version of the rubric.
    from: Option<(f64, f64)>,
}

fn points(rows: &[&Row]) -> Vec<Point> {
    let x = |index: usize| 100.0 * (index as f64 + 0.5) / rows.len() as f64;
    let y = |rate: f64| 100.0 - 100.0 * rate;
    let point = |(index, row): (usize, &&Row)| {
        let (estimate, words) = plotted(row.pass_rate?);
        let before = index.checked_sub(1).filter(|before| rows[*before].config == row.config);
        let commit = if row.commit.is_empty() { String::new() } else { format!(", commit {}", row.commit) };
        Some(Point {
            run: row.id.clone(),
            words: format!("{}: {words}{commit}, config {}", row.started, row.config),
            x: x(index),
            y: y(estimate.value),
            top: y(estimate.high),
            bottom: y(estimate.low),
            from: before.and_then(|before| Some((x(before), y(plotted(rows[before].pass_rate?).0.value)))),
        })
    };
    rows.iter().enumerate().filter_map(point).collect()
}

/// The rubric called `name` and its newest runs. One that only runs know is taken from the newest.
async fn find(app: &App, query: &Fields) -> Answer<(Rubric, Vec<Row>)> {
    let name = query.text("name");
    let runs =
        app.project.store.runs(&RunFilter { rubric: Some(name.clone()), ..RunFilter::default() }, POINTS).await?;
    let used = runs.first().and_then(|run| run.spec.rubric.clone());
    let rubric = app.project.named_rubric(&name).await.or_else(|error| used.ok_or(error))?;
    Ok((rubric, runs.iter().filter(|run| run.require_verdicts().is_ok()).map(Row::of).collect()))
}

pub(crate) async fn show(State(app): State<App>, Query(query): Query<Fields>) -> Answer {
    let (rubric, rows) = find(&app, &query).await?;
    let rated: Vec<_> = rows.iter().rev().filter(|row| row.pass_rate.is_some()).collect();
    let time = |row: Option<&&Row>| row.map(|row| row.started.clone()).unwrap_or_default();
    let body = Shown {
        title: titled(&rubric.name),
        saved: app.project.store.rubrics().await?.iter().any(|saved| saved.name == rubric.name),
        blocks: html(&rubric_blocks(&rubric)[1..], 3, ""),
        rubric: &rubric,
        points: points(&rated),
        span: (time(rated.first()), time(rated.last())),
        table: Table { rows },
    };
    Ok(Page::new(Section::Rubrics, titled(&rubric.name), &body)?.into_response())
}

pub(crate) async fn download(State(app): State<App>, Query(query): Query<Fields>) -> Answer {
    file(&find(&app, &query).await?.0)
}

pub(crate) async fn delete(State(app): State<App>, Form(fields): Form<Fields>) -> Answer {
    app.project.store.delete_rubric(&fields.text("name")).await?;
    go("/rubrics")
}
