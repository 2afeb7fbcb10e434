//! The requests on stored runs: `runs`, `show`, `report` and `delete`.

use std::path::Path;

use assize_analysis::summary::Summary;
use assize_core::{Gates, PrivacySettings, Result, pairs};
use assize_report::Report;
use assize_store::{Kind, Run, RunFilter};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Redacting, baseline::Baseline, refuse_options};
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

/// The gates that a user asks of a stored run, if any. In a suite, a tolerance never covers its critical cases.
pub(super) fn asked_gates(asked: Gates, run: &Run) -> Result<Option<Gates>> {
    asked.check()?;
    if asked == Gates::default() {
        return Ok(None);
    }
    run.require_verdicts()?;
    let on_critical = run.kind == Kind::Suite && asked.baseline.is_none() && asked.on_quality();
    Ok(Some(Gates { on_critical, ..asked }))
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
        let asked = asked_gates(self.gates.clone(), &run)?;
        let is_gated = asked.is_some();
        self.gates = asked.unwrap_or_default();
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
