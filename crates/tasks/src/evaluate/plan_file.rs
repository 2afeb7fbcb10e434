//! Checking a file and its rubric into a plan.

use std::sync::Arc;

use assize_agents::PythonGraders;
use assize_core::{Error, Result, Rubric, test::GraderKind};
use assize_input::Source;
use assize_pipeline::{Draft, Plan, Planner, Questions};
use assize_store::{Kind, Run, Store};
use futures::{TryStreamExt, future::ready};
use serde_json::Value;

use super::Evaluation;

/// What a run asks when `rubric`, which must have been [checked](Rubric::checked), grades every case.
pub fn rubric_questions(rubric: Rubric) -> Questions {
    Questions { kind: Kind::Judge, fingerprint: rubric.fingerprint(), rubric: Some(rubric), task: Value::Null }
}

/// Plans to grade each case of `source` against `rubric`.
pub async fn plan_file(
    planner: Planner,
    source: Source,
    reading: assize_input::Options,
    rubric: Rubric,
) -> Result<Plan> {
    let draft = planner.draft(rubric_questions(rubric), source, reading, |_| {}).await?;
    let checked = check_file(&draft).await;
    draft.finish(checked).await
}

async fn check_file(Draft { store, judges, run }: &Draft) -> Result<(Evaluation, Vec<String>)> {
    let evaluation = Evaluation::of(&run.spec, Arc::new(PythonGraders::new(&judges.config)))?;
    let (panel, mut notes): (Vec<_>, _) = (judges.panel().cloned().collect(), Vec::new());
    for grader in &evaluation.graders {
        match &grader.kind {
            GraderKind::Judge { rubric, .. } => {
                notes = evaluation.grading.scorer(rubric, &run.spec)?.try_on(store, run, &panel).await?
            }
            GraderKind::Check(check) if check.reads_trace() && !records_steps(store, run).await? => {
                return Err(Error::invalid(format!(
                    "the check `{}` reads what an agent did, and no case records that",
                    check.name()
                ))
                .help("add a `trace` or a `messages` column, or take the check out of the rubric"));
            }
            GraderKind::Check(_) | GraderKind::Code { .. } => {}
        }
    }
    Ok((evaluation, notes))
}

async fn records_steps(store: &Store, run: &Run) -> Result<bool> {
    store.cases(run).try_any(|(_, case)| ready(case.trace.is_some() || case.transcript.is_some())).await
}
