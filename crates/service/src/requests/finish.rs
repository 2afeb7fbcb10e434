//! Carrying a plan out, with the calls that follow its cases, and reporting on it.

use assize_analysis::suite::SuitePlan;
use assize_core::Result;
use assize_pipeline::{Plan, Session, Watch};
use assize_report::Report;
use assize_store::{Kind, Run, RunStatus};
use assize_tasks::{evaluate::Evaluation, themes};
use chrono::Utc;

use super::baseline::{Baseline, amend_summary};
use crate::project::conclude;

/// Judges the cases of `plan`, and stores the run with its summary.
pub async fn carry_out(plan: &Plan, watch: &Watch) -> Result<Run> {
    let mut run = plan.execute(watch).await?;
    // Workers have summed up a run that they finished.
    if run.summary.is_none() {
        run.summary = Some(conclude(&plan.store, &run).await?);
        run.updated = Utc::now();
        plan.store.save_run(&run).await?;
    }
    Ok(run)
}

/// Carries `plan` out, with the calls that follow its cases, and reports on it under its gates.
pub(super) async fn report_on(plan: &Plan, baseline: Option<Baseline>, watch: &Watch) -> Result<Report> {
    let finished = async {
        let run = name_themes(plan, carry_out(plan, watch).await?, watch).await?;
        match &baseline {
            Some(baseline) => baseline.finish(plan, run, watch).await.map(|(run, diff)| (run, Some(diff))),
            None => Ok((run, None)),
        }
    };
    let finished = finished.await;
    if let Some(evaluation) = plan.task::<Evaluation>() {
        evaluation.close().await;
    }
    let (run, diff) = finished?;
    let mut report = Report::gated(&plan.store, &run, &run.spec.gates).await?;
    diff.iter().for_each(|diff| assize_report::diff::attach(&mut report, diff));
    Ok(report)
}

/// Has a judge say what the failures of a suite have in common, if that was asked for.
async fn name_themes(plan: &Plan, run: Run, watch: &Watch) -> Result<Run> {
    let judge = if run.kind == Kind::Suite { run.spec.task::<SuitePlan>()?.themes } else { None };
    let failed = run.summary.as_ref().and_then(|summary| summary["failed"].as_u64()).unwrap_or(0);
    let Some(judge) = judge.filter(|_| failed > 0 && run.status != RunStatus::Cancelled) else { return Ok(run) };
    let session = Session::open_after(&plan.store, &run, plan.judges.clone(), watch)?;
    let named = themes::name(&session, &plan.store, judge, failed).await?;
    amend_summary(&plan.store, run, |whole| match named {
        Ok(themes) => whole.findings.themes = themes,
        Err(cause) => whole.summary.notes.push(format!("The judge named no themes: {cause}")),
    })
    .await
}
