//! Carrying a stored run on.

use std::{path::Path, time::Duration};

use assize_analysis::suite::SuitePlan;
use assize_core::{Error, Gates, Result};
use assize_pipeline::{Event, Watch, git_commit};
use assize_report::Report;
use assize_store::{Kind, Run, RunStatus, Store};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::time::sleep;

use super::{baseline::Baseline, finish::report_on, runs::asked_gates};
use crate::{Context, Request};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct Resume {
    /// A run's id, or latest. It keeps the gates that it was run under, unless you name others
    #[arg(default_value = "latest")]
    pub run: String,
    /// Stop before spending more than this, in place of the run's own budget
    #[arg(long, value_name = "USD")]
    pub budget: Option<f64>,
    #[command(flatten)]
    pub gates: Gates,
}

impl Request for Resume {
    async fn run(self, context: &mut Context) -> Result<Report> {
        let (project, run) = context.stored(&[], &self.run).await?;
        if run.kind == Kind::Suite {
            check_suite(&run)?;
        }
        let mut run = once_idle(&project.store, run, &context.watch).await?;
        run.spec.options.budget = self.budget.or(run.spec.options.budget);
        run.spec.options.check()?;
        if asked_gates(self.gates.clone(), &run)?.is_some() {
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

/// Refuses a suite's run that cannot go on as it began.
fn check_suite(run: &Run) -> Result<()> {
    let (plan, id) = (run.spec.task::<SuitePlan>()?, &run.id);
    let rejudge = |source: &str| format!("grade its answers again with `assize run --rejudge {source}`");
    if run.spec.request.is_null() {
        return Err(Error::invalid(format!("run {id} did not store its graders or its gates")).help(rejudge(id)));
    }
    if let Some(earlier) = plan.rejudges {
        let message = format!("run {id} has no agent to ask: its answers are those of run {earlier}");
        return Err(Error::invalid(message).help(rejudge(&earlier)));
    }
    match run.spec.history.commit.as_ref().filter(|_| plan.asks_agents).zip(git_commit()) {
        Some((then, now)) if *then != now => {
            Err(Error::invalid(format!("run {id} tests the agent of commit {then:.7}, and this is {now:.7}"))
                .help("check that commit out, or start a new run"))
        }
        _ => Ok(()),
    }
}
