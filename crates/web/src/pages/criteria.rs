//! Step 3: the rubric as a form. It is stored as typed, and checked when the person goes on.

use askama::Template;
use assize_core::{Criterion, Error, Result, Rubric, Scale, builtin};
use assize_service::setup::rescale;
use axum::{
    Form,
    extract::{Query, State},
    http::StatusCode,
    response::IntoResponse,
};
use serde_json::json;

use super::{
    Page, Section, go, rubrics, titled,
    wizard::{Step, Steps, Wizard},
};
use crate::{
    App,
    fault::{Answer, Fault},
    form::{Fields, Upload, decode},
};

const SCALES: [Scale; 4] = [
    Scale::PassFail,
    Scale::Range { low: 1, high: 5 },
    Scale::Range { low: 1, high: 10 },
    Scale::Range { low: 0, high: 100 },
];

#[derive(Template)]
#[template(path = "criteria.html")]
struct Criteria<'a> {
    steps: Steps,
    id: &'a str,
    rubric: &'a Rubric,
    /// The scale that the form's numbers are on, as JSON.
    scale: String,
    scales: Vec<(String, String, bool)>,
    scored: bool,
    threshold: String,
    rows: Vec<Row>,
    /// The built-in criteria that the rubric lacks.
    ready_made: Vec<(&'a str, String)>,
    fault: Option<&'a Fault>,
    saved: bool,
    /// The row that was just added, if any.
    focus: usize,
}

struct Row {
    /// The criterion as JSON, which carries what the form does not show.
    base: String,
    name: String,
    wording: String,
    is_prompt: bool,
    fixed: bool,
    weight: f64,
    share: String,
    min: String,
    levels: String,
}

pub(super) fn typed(number: Option<f64>) -> String {
    number.map(|number| number.to_string()).unwrap_or_default()
}

/// A criterion's part of all the weight.
pub(super) fn share(rubric: &Rubric, criterion: &Criterion) -> String {
    let total: f64 = rubric.criteria.iter().map(Criterion::weight).sum();
    format!("{:.0}%", if total > 0.0 { 100.0 * criterion.weight() / total } else { 0.0 })
}

fn page(wizard: &Wizard, query: &Fields, fault: Option<&Fault>) -> Answer {
    let rubric = &wizard.setup.rubric;
    let row = |criterion: &Criterion| Row {
        base: json!(criterion).to_string(),
        name: criterion.name.clone(),
        wording: criterion.prompt.clone().or_else(|| criterion.description.clone()).unwrap_or_default(),
        is_prompt: criterion.prompt.is_some(),
        fixed: criterion.builtin.is_some(),
        weight: criterion.weight(),
        share: share(rubric, criterion),
        min: typed(criterion.min),
        levels: criterion.levels.iter().map(|(score, text)| format!("{score}: {}\n", one_line(text))).collect(),
    };
    let scales = SCALES.into_iter().chain(Some(rubric.scale).filter(|own| !SCALES.contains(own)));
    let scale = |scale: Scale| {
        let words = if scale == Scale::PassFail { "Pass or fail".to_owned() } else { format!("Scores from {scale}") };
        (json!(scale).to_string(), words, scale == rubric.scale)
    };
    let lacked = builtin::criteria()?.iter().filter(|ready| rubric.criteria.iter().all(|own| own.name != ready.name));
    let body = Criteria {
        steps: wizard.steps(Step::Criteria),
        id: &wizard.id,
        rubric,
        scale: json!(rubric.scale).to_string(),
        scales: scales.map(scale).collect(),
        scored: rubric.scale != Scale::PassFail,
        threshold: typed(rubric.threshold),
        rows: rubric.criteria.iter().map(row).collect(),
        ready_made: lacked
            .map(|ready| {
                (
                    ready.name.as_str(),
                    if ready.name == "gold" {
                        "Makes every point of the reference".to_owned()
                    } else {
                        titled(&ready.name)
                    },
                )
            })
            .collect(),
        fault,
        saved: query.get("saved").is_some(),
        focus: query.count("focus").map_or(usize::MAX, |row| row as usize),
    };
    Ok(Page::new(Section::New, "Set the criteria", &body)?.after(fault).into_response())
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub(crate) async fn show(wizard: Wizard, Query(query): Query<Fields>) -> Answer {
    // The next step sends people back here with `check` when the rubric is not valid.
    let fault = query.get("check").and_then(|_| wizard.setup.rubric.clone().checked().err()).map(Fault::from);
    wizard.detour(Step::Criteria).unwrap_or_else(|| page(&wizard, &query, fault.as_ref()))
}

fn from_json<T: serde::de::DeserializeOwned>(fields: &Fields, name: &str) -> Result<T> {
    serde_json::from_str(&fields.text(name)).map_err(|error| Error::invalid(error.to_string()).at(name))
}

/// The rubric that the form holds, with what the form does not show of the one `before`.
fn read(fields: &Fields, before: &Rubric) -> Result<Rubric> {
    let scale = from_json(fields, "shown")?;
    let rows = (0..)
        .map(|row| move |part: &str| format!("c{row}.{part}"))
        .take_while(|key| fields.get(&key("base")).is_some());
    let criteria = rows.map(|key| {
        let mut criterion: Criterion = from_json(fields, &key("base"))?;
        criterion.name = fields.text(&key("name")).trim().to_owned();
        if criterion.builtin.is_none() {
            let wording = if criterion.prompt.is_some() { &mut criterion.prompt } else { &mut criterion.description };
            *wording = Some(fields.text(&key("wording")));
        }
        if scale != Scale::PassFail {
            let weight = fields.number(&key("weight"), "a weight")?;
            if weight != Some(criterion.weight()) {
                criterion.weight = weight;
            }
            criterion.min = fields.number(&key("min"), "a minimum")?;
        }
        let level = |line: &str| {
            let (score, text) = line.split_once(':').unwrap_or((line, ""));
            let kept = criterion.levels.get(score.trim()).filter(|was| one_line(was) == one_line(text));
            (score.trim().to_owned(), kept.map_or(text.trim(), String::as_str).to_owned())
        };
        criterion.levels =
            fields.text(&key("levels")).lines().filter(|line| !line.trim().is_empty()).map(level).collect();
        Ok(criterion)
    });
    let (name, threshold) = (fields.text("name").trim().to_owned(), fields.number("threshold", "the threshold")?);
    let mut rubric = Rubric { name, scale, threshold, criteria: criteria.collect::<Result<_>>()?, ..before.clone() };
    rescale(&mut rubric, from_json(fields, "scale")?);
    Ok(rubric)
}

pub(crate) async fn change(State(app): State<App>, mut wizard: Wizard, Form(fields): Form<Fields>) -> Answer {
    match act(&app, &mut wizard, &fields).await {
        Err(fault) => page(&wizard, &Fields::default(), Some(&fault)),
        done => done,
    }
}

async fn act(app: &App, wizard: &mut Wizard, fields: &Fields) -> Answer {
    let mut rubric = read(fields, &wizard.setup.rubric)?;
    if rubric.name.is_empty() {
        rubric.name.clone_from(&wizard.setup.domain);
    }
    if let Some(row) = fields.count("remove").filter(|row| (*row as usize) < rubric.criteria.len()) {
        rubric.criteria.remove(row as usize);
    }
    match fields.get("add") {
        None => {}
        Some("own") => rubric.criteria.push(Criterion::default()),
        Some(name) => {
            rubric.criteria.push(Criterion { builtin: Some(name.to_owned()), ..builtin::criterion(name)?.clone() })
        }
    }
    wizard.setup.rubric = rubric.clone();
    wizard.save(app).await?;
    let here = wizard.link(Step::Criteria);
    match fields.get("action") {
        Some("keep") => Ok(StatusCode::NO_CONTENT.into_response()),
        Some("back") => go(wizard.link(Step::Upload)),
        Some("next") => rubric.checked().map(|_| go(wizard.link(Step::Model)))?,
        Some("download") => rubrics::file(&rubric.checked()?),
        Some("save") => {
            app.project.store.save_rubric(&rubric.clone().checked()?, rubric.name == wizard.setup.domain).await?;
            wizard.setup.domain = rubric.name;
            wizard.save(app).await?;
            go(format!("{here}?saved=1"))
        }
        _ if fields.get("add").is_some() => go(format!("{here}?focus={}", rubric.criteria.len() - 1)),
        _ => go(here),
    }
}

pub(crate) async fn import(State(app): State<App>, mut wizard: Wizard, upload: Answer<Upload>) -> Answer {
    let imported = upload.and_then(|upload| {
        let (name, bytes) = upload.file.ok_or_else(|| Error::invalid("Choose a rubric file to import."))?;
        Ok(Rubric::parse(&decode(&bytes).map_err(|error| error.at(&name))?, &name)?)
    });
    match imported {
        Ok(rubric) => wizard.setup.rubric = rubric,
        Err(fault) => return page(&wizard, &Fields::default(), Some(&fault)),
    }
    wizard.save(&app).await?;
    go(wizard.link(Step::Criteria))
}
