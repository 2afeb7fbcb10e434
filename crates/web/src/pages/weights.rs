//! Trying other weights, minimums and thresholds on a stored run.

use askama::Template;
use assize_analysis::{
    summary::Summary,
    weights::{Change, RunRubric, Weights},
};
use assize_core::{Criterion, Error, Result, Rubric};
use assize_report::{Block, Cell, figures::counted};
use assize_store::Run;
use axum::{
    Form,
    extract::{Query, State},
    response::IntoResponse,
};

use super::{
    criteria::{share, typed},
    go, html,
    results::Rate,
    rubrics,
    run::{Head, page},
    verdict_words,
};
use crate::{
    App,
    fault::{Answer, Fault},
    form::Fields,
    runs::Named,
};

#[derive(Template)]
#[template(path = "weights.html")]
struct Trying<'a> {
    head: Head<'a>,
    rubric: &'a Rubric,
    threshold: String,
    /// Each criterion's name, weight, share and minimum.
    rows: Vec<(&'a str, String, String, String)>,
    judged: Option<Rate>,
    tried: Option<Tried>,
    fault: Option<&'a Fault>,
}

struct Tried {
    rate: Option<Rate>,
    changed: String,
    changes: String,
}

/// The changes that the form holds. Criteria go by their position in the run's rubric.
fn read(fields: &Fields, rubric: &Rubric) -> Result<Weights> {
    let mut weights = Weights { threshold: fields.number("threshold", "the threshold")?, ..Weights::default() };
    for (row, criterion) in rubric.criteria.iter().enumerate() {
        weights
            .weights
            .extend(fields.number(&format!("weight{row}"), "a weight")?.map(|weight| (criterion.name.clone(), weight)));
        weights.minimums.insert(criterion.name.clone(), fields.number(&format!("min{row}"), "a minimum")?);
    }
    Ok(weights)
}

async fn attempt(app: &App, run: &Run, fields: &Fields, rubric: &mut Rubric) -> Result<Tried> {
    let trial = read(fields, rubric)?.try_on(&app.project.store, run).await?;
    let row = |change: &Change| {
        let [was, now] = [change.was, change.now].map(|verdict| Cell::toned(verdict, verdict_words(verdict.name())));
        vec![Cell::case(&change.id), was, now, change.because.as_str().into()]
    };
    let table = Block::table(&["Case", "As judged", "Now", "Why"], trial.changes.iter().map(row));
    *rubric = trial.rubric;
    Ok(Tried {
        rate: Rate::of_verdicts("Pass rate with these settings", run, &trial.summary),
        changed: counted(trial.changed, "verdict"),
        changes: if trial.changed > 0 { html(&[table], 3, &run.id) } else { String::new() },
    })
}

async fn write(app: &App, run: &Run, fields: &Fields, refused: Option<Fault>) -> Answer {
    let mut rubric = RunRubric::of(&app.project.store, run, None).await?.rubric;
    if rubric.threshold.is_none() {
        return Err(Error::invalid("this run is graded pass or fail, so it has no weights to try").into());
    }
    let (tried, fault) = match fields.get("threshold") {
        None => (None, refused),
        Some(_) => match attempt(app, run, fields, &mut rubric).await {
            Ok(tried) => (Some(tried), refused),
            Err(error) => (None, Some(error.into())),
        },
    };
    let weight = |criterion: &Criterion| criterion.weight().to_string();
    let body = Trying {
        head: Head::new(run, "/weights"),
        threshold: typed(rubric.threshold),
        rows: rubric.criteria.iter().map(|c| (c.name.as_str(), weight(c), share(&rubric, c), typed(c.min))).collect(),
        rubric: &rubric,
        judged: Rate::of_verdicts("Pass rate as judged", run, &Summary::of(&app.project.store, run).await?),
        tried,
        fault: fault.as_ref(),
    };
    Ok(page(run, "Try weights", &body)?.after(fault.as_ref()).into_response())
}

pub(crate) async fn show(State(app): State<App>, Named(run): Named, Query(fields): Query<Fields>) -> Answer {
    write(&app, &run, &fields, None).await
}

pub(crate) async fn save(State(app): State<App>, Named(run): Named, Form(fields): Form<Fields>) -> Answer {
    let name = fields.text("name").trim().to_owned();
    let saving = async {
        let rubric = RunRubric::of(&app.project.store, &run, None).await?.rubric;
        let tried = read(&fields, &rubric)?.applied(rubric)?;
        app.project.store.save_rubric(&Rubric { name: name.clone(), ..tried }, false).await
    };
    match saving.await {
        Ok(()) => go(rubrics::link(&name)),
        Err(error) => write(&app, &run, &fields, Some(error.into())).await,
    }
}
