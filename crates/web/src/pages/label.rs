//! Labelling a random sample without seeing the judge's verdicts, and how far the judge then agrees.

use askama::Template;
use assize_analysis::{
    agree,
    labels::{Form as Labelling, Progress},
};
use assize_core::ErrorKind;
use assize_report::Block;
use assize_report::{conversation, images};
use assize_store::Run;
use axum::{
    Extension, Form,
    extract::{Query, State},
    http::HeaderMap,
    response::IntoResponse,
};

use super::{
    go, html,
    run::{Head, page},
    titled,
};
use crate::{
    App,
    api::people::NewLabel,
    fault::Answer,
    form::Fields,
    runs::Named,
    who::{self, Who},
};

const USUAL_SAMPLE: u64 = 50;

#[derive(Template)]
#[template(path = "label.html")]
struct Label<'a> {
    run: &'a Run,
    head: Head<'a>,
    name: &'a str,
    /// Whether the name is the one that the person signed in with.
    verified: bool,
    progress: Progress,
    /// The size to suggest for the sample.
    size: u64,
    item: Option<Item>,
}

struct Item {
    turn: u64,
    id: String,
    texts: String,
    instructions: String,
    /// Each answer, its words and its key.
    choices: Vec<(String, String, char)>,
}

async fn item(form: &Labelling<'_>, turn: u64) -> Answer<Item> {
    let (item, question) = (form.item(turn).await?, form.whole());
    let sides = |a: &(String, String), b: &(String, String)| (a.0.as_str(), b.0.as_str()) == ("output_a", "output_b");
    let quotes = |fields: &[(String, String)]| Block::Quotes(fields.to_vec());
    let choice = |answer: &String| {
        (answer.clone(), titled(answer), answer.chars().next().unwrap_or_default().to_ascii_uppercase())
    };
    let talk = item.case.is_conversation().then(|| conversation(&item.case, &[]));
    let is_in_talk = |name: &str| talk.is_some() && ["history", "input", "trace", "output", "closing"].contains(&name);
    let others: Vec<_> = item.fields.iter().filter(|(name, _)| !is_in_talk(name)).cloned().collect();
    let blocks: Vec<_> =
        talk.iter().cloned().chain(others.chunk_by(sides).map(quotes)).chain(images(&item.case)).collect();
    Ok(Item {
        turn,
        texts: html(&blocks, 3, ""),
        id: item.id,
        instructions: question.instructions.clone(),
        choices: question.choices.iter().map(choice).collect(),
    })
}

pub(crate) async fn show(
    State(app): State<App>,
    Extension(who): Extension<Who>,
    Named(run): Named,
    Query(query): Query<Fields>,
) -> Answer {
    let (form, name) = (Labelling::of(&app.project.store, &run).await?, who.name.as_deref().unwrap_or_default());
    let progress = form.progress(name).await?;
    let turn = query.count("turn").filter(|turn| *turn < progress.drawn).or(progress.next);
    let item = match turn.filter(|_| !name.is_empty() && query.get("change").is_none()) {
        Some(turn) => Some(item(&form, turn).await?),
        None => None,
    };
    let finished = progress.next.is_none();
    let size = (progress.drawn + if finished { USUAL_SAMPLE } else { 0 }).min(run.spec.input.cases);
    let (head, verified) = (Head::new(&run, "/label"), who.verified().is_some());
    Ok(page(&run, "Label a sample", &Label { run: &run, head, name, verified, progress, size, item })?.into_response())
}

pub(crate) async fn draw(
    State(app): State<App>,
    Extension(who): Extension<Who>,
    Named(run): Named,
    headers: HeaderMap,
    Form(fields): Form<Fields>,
) -> Answer {
    let name = who.signature(fields.get("rater"))?;
    Labelling::of(&app.project.store, &run).await?.draw(fields.count("size").unwrap_or_default()).await?;
    Ok((who::remember_name(&headers, &name), go(format!("/runs/{}/label", run.id))).into_response())
}

pub(crate) async fn save(
    State(app): State<App>,
    Extension(who): Extension<Who>,
    Named(run): Named,
    Form(fields): Form<Fields>,
) -> Answer {
    let new = NewLabel {
        case: fields.text("case"),
        rater: None,
        label: fields.text("label"),
        note: fields.get("note").map(Into::into),
    };
    let progress = new.record(&app, &who, &run).await?;
    // On from here, past any case that was skipped; those come round again at the end.
    match progress.next.map(|next| next.max(fields.count("turn").unwrap_or_default() + 1)) {
        Some(turn) => go(format!("/runs/{}/label?turn={turn}", run.id)),
        None => go(format!("/runs/{}/agreement", run.id)),
    }
}

#[derive(Template)]
#[template(path = "agreement.html")]
struct Agreement<'a> {
    run: &'a Run,
    head: Head<'a>,
    /// The report, or why there is none.
    blocks: Result<String, String>,
}

pub(crate) async fn agreement(State(app): State<App>, Named(run): Named) -> Answer {
    let blocks = match agree::run(&app.project.store, &run, &Default::default()).await {
        Ok(found) => {
            let report = assize_report::agree::view(&found);
            Ok(html(&[report.summary, report.more].concat(), 3, &run.id))
        }
        Err(error) if error.kind == ErrorKind::Invalid => Err(error.message),
        Err(error) => return Err(error.into()),
    };
    Ok(page(&run, "Agreement", &Agreement { run: &run, head: Head::new(&run, "/agreement"), blocks })?.into_response())
}
