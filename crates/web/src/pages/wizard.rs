//! The wizard's frame, and its first step. Its state is a setup in the store, so any address of it can be shared.

use askama::Template;
use assize_core::{Error, Result, Rubric, builtin};
use assize_service::setup::Setup;
use axum::{
    Extension, Form,
    extract::{FromRequestParts, Path, State},
    http::request::Parts,
    response::IntoResponse,
};

use super::{Page, Section, go, titled};
use crate::{
    App, Role,
    fault::{Answer, Fault},
    form::Fields,
    who::Who,
};

pub(super) const DOMAINS: [&str; 4] = ["general", "legal", "medical", "finance"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Step {
    Domain,
    Upload,
    Criteria,
    Model,
    Evaluate,
    Results,
}

/// The setup that the path names. One that is not stored yet is empty.
pub(crate) struct Wizard {
    pub id: String,
    pub setup: Setup,
}

impl FromRequestParts<App> for Wizard {
    type Rejection = Fault;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Answer<Self> {
        let id = Path::<String>::from_request_parts(parts, app).await.ok().map(|Path(id)| id);
        let id = id.filter(|id| id.len() <= 64 && id.chars().all(|c| c.is_ascii_hexdigit()));
        Ok(Self::load(app, id.ok_or_else(|| Error::not_found("there is no such evaluation"))?).await?)
    }
}

#[derive(Template)]
#[template(path = "steps.html")]
pub(super) struct Steps {
    /// Each step's name, its address if it can be opened, and whether it is `done`, `now` or `later`.
    steps: Vec<(String, Option<String>, &'static str)>,
}

impl Wizard {
    pub async fn load(app: &App, id: String) -> Result<Self> {
        Ok(Self { setup: app.project.store.setup(&id).await?.unwrap_or_default(), id })
    }

    pub async fn save(&self, app: &App) -> Result<()> {
        app.project.store.save_setup(&self.id, &self.setup, self.setup.run.clone(), None).await
    }

    pub(super) fn link(&self, step: Step) -> String {
        match (step, &self.setup.run) {
            (Step::Evaluate | Step::Results, Some(run)) => format!("/runs/{run}"),
            _ => format!("/setup/{}/{}", self.id, format!("{step:?}").to_lowercase()),
        }
    }

    /// The last step that has all it needs.
    fn furthest(&self) -> Step {
        match &self.setup {
            Setup { domain, .. } if domain.is_empty() => Step::Domain,
            Setup { file: None, .. } => Step::Upload,
            Setup { run: None, .. } => Step::Model,
            _ => Step::Results,
        }
    }

    /// The way back to an earlier step, if `step` lacks what it needs.
    pub(super) fn detour(&self, step: Step) -> Option<Answer> {
        (step > self.furthest()).then(|| go(self.link(self.furthest())))
    }

    pub(super) fn steps(&self, now: Step) -> Steps {
        let step = |step: Step| {
            let state = ["done", "now", "later"][(step.cmp(&now) as i8 + 1) as usize];
            let opens = step != now && step <= self.furthest() && step.min(now) < Step::Evaluate;
            (format!("{step:?}"), opens.then(|| self.link(step)), state)
        };
        Steps {
            steps: [Step::Domain, Step::Upload, Step::Criteria, Step::Model, Step::Evaluate, Step::Results]
                .map(step)
                .into(),
        }
    }
}

/// A rubric on a card.
pub(super) struct Card {
    pub name: String,
    pub title: String,
    pub about: String,
    pub checks: Vec<String>,
}

impl Card {
    pub fn of(rubric: Rubric) -> Self {
        let checks = rubric.criteria.iter().map(|criterion| titled(&criterion.name)).collect();
        Self { title: titled(&rubric.name), about: rubric.description.unwrap_or_default(), name: rubric.name, checks }
    }

    pub async fn saved(app: &App) -> Result<Vec<Self>> {
        Ok(app.project.store.rubrics().await?.into_iter().map(Self::of).collect())
    }

    pub fn builtin<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<Vec<Self>> {
        names.into_iter().map(|name| builtin::rubric(name).map(Self::of)).collect()
    }
}

#[derive(Template)]
#[template(path = "domain.html")]
struct Domain<'a> {
    steps: Steps,
    groups: [(&'a str, Vec<Card>); 3],
    chosen: &'a str,
}

pub(crate) async fn begin(Extension(who): Extension<Who>) -> Answer {
    if who.role < Role::Reviewer { go("/runs") } else { go(format!("/setup/{}/domain", Setup::new_id())) }
}

pub(crate) async fn domain(State(app): State<App>, wizard: Wizard) -> Answer {
    let groups = [
        ("Domains", Card::builtin(DOMAINS)?),
        ("Agents and checklists", Card::builtin(["conversation", "checklist"])?),
        ("Your saved rubrics", Card::saved(&app).await?),
    ];
    let listed = |name: &&str| groups.iter().flat_map(|(_, cards)| cards).any(|card| card.name == *name);
    let chosen = Some(wizard.setup.domain.as_str()).filter(listed).unwrap_or(DOMAINS[0]);
    Ok(Page::new(Section::New, "Choose a domain", &Domain { steps: wizard.steps(Step::Domain), groups, chosen })?
        .into_response())
}

pub(crate) async fn choose_domain(State(app): State<App>, mut wizard: Wizard, Form(fields): Form<Fields>) -> Answer {
    let name = fields.text("domain");
    // Going back and on again must keep the changes made to the criteria.
    if name != wizard.setup.domain {
        wizard.setup.rubric = app.project.named_rubric(&name).await?;
        wizard.setup.domain = name;
        wizard.save(&app).await?;
    }
    go(wizard.link(Step::Upload))
}
