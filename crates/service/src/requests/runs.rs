//! The requests on stored runs: `runs`, `show`, `report`, `resume` and `delete`.

use std::{path::Path, time::Duration};

use assize_analysis::{suite::SuitePlan, summary::Summary};
use assize_core::{Error, Gates, PrivacySettings, Result, pairs};
use assize_pipeline::{Event, Watch};
use assize_report::Report;
use assize_store::{Kind, Run, RunFilter, RunStatus, Store};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::time::sleep;

use super::{Redacting, baseline::Baseline, finish::report_on, refuse_options};
use crate::{Context, Request};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct Runs {
    /// Only runs at a git commit that starts with this
    #[arg(long, value_name = "HASH")]
    pub commit: Option<String>,
    /// Only runs of an agent whose config hash starts with this
    #[arg(long, value_name = "HASH")]
    pub agent: Option<String>,
    /// Only runs under the rubric with this name
    #[arg(long, value_name = "NAME")]
    pub rubric: Option<String>,
    /// Only runs that recorded this. May repeat
    #[arg(long, value_name = "KEY=VALUE", value_parser = pairs::parse)]
    #[serde(with = "pairs")]
    #[schemars(with = "IndexMap<String, String>")]
    pub meta: Vec<(String, String)>,
    /// The most runs to list [default: 20]
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
}

impl Request for Runs {
    async fn run(self, context: &mut Context) -> Result<Report> {
        let (Self { commit, agent, rubric, meta, limit }, store) = (self, context.project().await?.store);
        let mut found =
            store.runs(&RunFilter { before: None, commit, agent, rubric, meta }, limit.unwrap_or(20)).await?;
        for run in &mut found {
            Summary::correct_json(&store, run).await?;
        }
        Ok(assize_report::runs::list(&found))
    }
}

/// Refuses gates that a user asks of a stored run, unless it can have them. Gives whether any is asked for.
fn check_gates(asked: &Gates, run: &Run) -> Result<bool> {
    asked.check()?;
    if *asked == Gates::default() { Ok(false) } else { run.require_verdicts().map(|()| true) }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct Show {
    /// A run's id, or latest
    #[arg(default_value = "latest")]
    pub run: String,
    #[command(flatten)]
    pub redacting: Redacting,
    /// Redact, and also leave this column out. May repeat
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    #[schemars(extend("separator" = ","))]
    pub withhold: Vec<String>,
    #[command(flatten)]
    pub gates: Gates,
}

impl Show {
    /// Set for a report that is to be handed on.
    fn privacy(&self) -> Option<PrivacySettings> {
        let privacy = PrivacySettings { redact: self.redacting.patterns(), withhold: self.withhold.clone() };
        (privacy != PrivacySettings::default()).then_some(privacy)
    }
}

impl Request for Show {
    async fn run(mut self, context: &mut Context) -> Result<Report> {
        let (project, run) = context.stored(&[], &self.run).await?;
        let is_gated = check_gates(&self.gates, &run)?;
        refuse_options(
            &[("--baseline", self.gates.baseline.is_some() && self.privacy().is_some())],
            "in a redacted report",
        )?;
        let baseline = Baseline::of_run(&project.store, &run, &mut self.gates, context).await?;
        context.output.spare(Path::new(&run.spec.input.name))?;
        let (store, run) = match self.privacy() {
            Some(privacy) => project.redacted(&run, &privacy).await?,
            None => (project.store, run),
        };
        let mut report = match is_gated {
            true => Report::gated(&store, &run, &self.gates).await?,
            false => Report { is_only_shown: true, ..Report::of(&store, &run).await? },
        };
        if let Some(baseline) = baseline {
            assize_report::diff::attach(&mut report, &baseline.test(&store, &run).await?);
        }
        context.output.record_export(&store, &run, "report").await.map(|()| report)
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct ShowCase {
    #[command(flatten)]
    pub show: Show,
    /// A case's id
    pub case: Option<String>,
}

impl Request for ShowCase {
    async fn run(self, context: &mut Context) -> Result<Report> {
        let Some(case) = self.case else { return self.show.run(context).await };
        refuse_options(
            &[
                ("--baseline", self.show.gates.baseline.is_some()),
                ("--redact or --withhold", self.show.privacy().is_some()),
            ],
            "with one case",
        )?;
        let (project, run) = context.stored(&[], &self.show.run).await?;
        let report = project.case(&run, &case).await?;
        context.output.record_export(&project.store, &run, &format!("case {case}")).await.map(|()| report)
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct Resume {
    /// A run's id, or latest. It keeps the gates that it was run under, unless you name others
    #[arg(default_value = "latest")]
    pub run: String,
    #[command(flatten)]
    pub gates: Gates,
}

impl Request for Resume {
    async fn run(self, context: &mut Context) -> Result<Report> {
        let (project, run) = context.stored(&[], &self.run).await?;
        if run.kind == Kind::Suite
            && let Some(earlier) = run.spec.task::<SuitePlan>()?.rejudges
        {
            return Err(Error::invalid(format!(
                "run {} has no agent to ask: its answers are those of run {earlier}",
                run.id
            ))
            .help(format!("use `assize run --rejudge {earlier}` again: it pays only for what is not stored")));
        }
        let mut run = once_idle(&project.store, run, &context.watch).await?;
        if check_gates(&self.gates, &run)? {
            run.spec.gates = match run.kind {
                Kind::Suite if self.gates.baseline.is_some() => project.config.thresholds.stated(self.gates)?,
                Kind::Suite => project.config.thresholds.gates(self.gates)?,
                _ => self.gates,
            };
        }
        let mut gates = run.spec.gates.clone();
        let baseline = Baseline::of_run(&project.store, &run, &mut gates, context).await?;
        run.spec.gates = gates;
        context.output.spare(Path::new(&run.spec.input.name))?;
        let plan = project.reopen(run, &context.given)?;
        let report = report_on(&plan, baseline, &context.watch).await?;
        context.output.record_export(&project.store, &plan.run, "report").await.map(|()| report)
    }
}

/// A run whose process has just died reads as running for some seconds. This waits to see which it is.
async fn once_idle(store: &Store, mut run: Run, watch: &Watch) -> Result<Run> {
    let last_seen = run.updated;
    while run.status == RunStatus::Running {
        if run.updated != last_seen || watch.cancel.is_cancelled() {
            return Err(Error::invalid(format!("run {} is still being judged", run.id)));
        }
        watch.emit(Event::Waiting("waiting up to 15 seconds, to see that no other process has this run".to_owned()));
        sleep(Duration::from_millis(250)).await;
        run = store.run(&run.id).await?;
    }
    Ok(run)
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct Delete {
    /// A run's id, or latest. One that is being judged is cancelled first
    pub run: String,
}

impl Request for Delete {
    async fn run(self, context: &mut Context) -> Result<Report> {
        let (project, run) = context.stored(&[], &self.run).await?;
        project.delete(&run).await?;
        Ok(Report::message(format!("Deleted run {} of {}.", run.id, run.spec.input.name)))
    }
}
