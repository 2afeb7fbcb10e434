//! Step 4: choosing a judge, knowing where the text goes and what it will cost, and starting the run.

use askama::Template;
use assize_core::{Result, Rubric, builtin};
use assize_report::figures::{counted, money};
use assize_service::{
    Offered,
    setup::{Preview, Setup},
};
use axum::{Form, extract::State, response::IntoResponse};

use super::{
    Page, Section, go, titled,
    wizard::{Step, Steps, Wizard},
};
use crate::{
    App,
    fault::{Answer, Fault},
    form::Fields,
};

/// The rubric that the embedded judge is offered with, when it cannot grade the chosen one.
const NARROW: &str = "general";

#[derive(Template)]
#[template(path = "model.html")]
struct Model<'a> {
    steps: Steps,
    id: &'a str,
    pairs: String,
    choices: Vec<Choice<'a>>,
    chosen: &'a str,
    others: Vec<(&'a str, &'a str)>,
    rubric: String,
    /// The pairs that have no reference and no source.
    bare: Option<String>,
    fault: Option<&'a Fault>,
}

struct Choice<'a> {
    judge: &'a Offered,
    /// Its cost and calls, or why it cannot judge this.
    estimate: Result<(String, String), String>,
    /// It would grade by [`NARROW`] in place of the rubric.
    narrowed: bool,
}

async fn choice<'a>(app: &App, judge: &'a Offered, preview: &Preview, rubric: &Rubric) -> Result<Choice<'a>> {
    let narrowed = judge.embedded && !assize_service::setup::embedded_grades(rubric)?;
    let rubric = if narrowed { builtin::rubric(NARROW)? } else { rubric.clone() };
    let mut context = app.context();
    context.given.rubric = Some(rubric);
    let request = Setup { judges: vec![judge.name.clone()], ..Setup::default() }.request();
    let estimate = preview.estimate(&request, &mut context).await;
    let estimate = estimate.map_err(|error| error.to_string()).map(|estimate| {
        let cost = match estimate.cost_usd {
            None => "Price unknown".to_owned(),
            Some(0.0) => "Free".to_owned(),
            Some(..0.01) => "Under $0.01".to_owned(),
            Some(usd @ ..1.0) => format!("About ${usd:.2}"),
            usd => format!("About {}", money(usd)),
        };
        (cost, counted(estimate.calls, "check"))
    });
    Ok(Choice { judge, estimate, narrowed })
}

async fn page(app: &App, wizard: &Wizard, fault: Option<&Fault>) -> Answer {
    if let Some(detour) = wizard.detour(Step::Model) {
        return detour;
    }
    let setup = &wizard.setup;
    let preview = setup.preview(app.project.store.upload(&wizard.id).await?, 0..0).await;
    let Ok(preview) = preview else { return go(wizard.link(Step::Upload)) };
    let Ok(rubric) = setup.rubric.clone().checked() else { return go(wizard.link(Step::Criteria) + "?check=1") };
    let (mut choices, mut others) = (Vec::new(), Vec::new());
    for judge in app.offer.judges() {
        match &judge.enable {
            None => choices.push(choice(app, judge, &preview, &rubric).await?),
            Some(enable) => others.push((judge.name.as_str(), enable.as_str())),
        }
    }
    // The first is the server's default. A judge that sends text out is never chosen just for having a key.
    let earlier = choices.iter().find(|choice| setup.judges.contains(&choice.judge.name));
    let chosen = earlier.or(choices.first()).map_or("", |choice| choice.judge.name.as_str());
    let body = Model {
        steps: wizard.steps(Step::Model),
        id: &wizard.id,
        pairs: counted(preview.kept, "pair"),
        choices,
        chosen,
        others,
        rubric: titled(&rubric.name),
        bare: (preview.bare > 0).then(|| counted(preview.bare, "pair")),
        fault,
    };
    Ok(Page::new(Section::New, "Choose the judge", &body)?.after(fault).into_response())
}

pub(crate) async fn show(State(app): State<App>, wizard: Wizard) -> Answer {
    page(&app, &wizard, None).await
}

pub(crate) async fn start(State(app): State<App>, mut wizard: Wizard, Form(fields): Form<Fields>) -> Answer {
    wizard.setup.judges = fields.all("judge").map(str::to_owned).collect();
    let narrowed = fields.all("narrowed").any(|name| wizard.setup.judges == [name]);
    match begin(&app, &wizard, narrowed).await {
        Ok(run) => wizard.setup.run = Some(run),
        Err(error) => return page(&app, &wizard, Some(&error.into())).await,
    }
    wizard.save(&app).await?;
    go(wizard.link(Step::Evaluate))
}

async fn begin(app: &App, wizard: &Wizard, narrowed: bool) -> Result<String> {
    let rubric = if narrowed { builtin::rubric(NARROW) } else { wizard.setup.rubric.clone().checked() }?;
    let (setup, mut context) = (&wizard.setup, app.context());
    context.given.rubric = Some(rubric);
    let mut plan = setup.plan(setup.request(), app.project.store.upload(&wizard.id).await?, &mut context).await?;
    plan.run.spec.notes.extend(narrowed.then(|| {
        format!(
            "The {} rubric was not used, since the built-in judge cannot grade by it. The general rubric took its place.",
            titled(&wizard.setup.rubric.name)
        )
    }));
    app.jobs.start(plan).await
}
