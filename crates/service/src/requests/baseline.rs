//! Testing a run against the baseline that its gates name.

use assize_analysis::{
    diff::{Diff, Outcome, Snapshot},
    suite::FullSummary,
};
use assize_core::{Error, Gates, Key, Result};
use assize_pipeline::{Plan, Session, Watch};
use assize_store::{Kind, Run, RunFilter, RunStatus, Store};
use assize_tasks::evaluate::Evaluation;
use serde_json::json;

use crate::Context;

/// How many runs are searched for the one before a stored run.
const LOOK_BACK: usize = 100;

pub(super) struct Baseline {
    base: Snapshot,
    margin: Option<f64>,
}

impl Baseline {
    /// Reads the baseline before `plan` starts, so that `latest` is the run before it, and nothing is spent on a run that
    /// could not be tested.
    pub async fn of_plan(plan: &mut Plan, graders: Vec<(String, Key)>, context: &mut Context) -> Result<Option<Self>> {
        let Some(name) = &plan.run.spec.gates.baseline else { return Ok(None) };
        let base = context.snapshot(name).await?.await?;
        base.admit(&plan.store, &plan.run, graders)?;
        (plan.run.spec.gates.baseline, plan.run.spec.gates.baseline_run) = (Some(base.name.clone()), base.run());
        Ok(Some(Self { base, margin: plan.run.spec.gates.margin }))
    }

    /// The baseline that `gates` name for a stored `run`. Where that is itself the latest, `latest` becomes the one of its
    /// kind before it.
    pub async fn of_run(store: &Store, run: &Run, gates: &mut Gates, context: &mut Context) -> Result<Option<Self>> {
        let Some(name) = &mut gates.baseline else { return Ok(None) };
        if name == "latest" && store.run_of(&[Kind::Judge, Kind::Suite], name).await?.id == run.id {
            let filter = RunFilter { before: Some(run.number), ..RunFilter::default() };
            let earlier = store.runs(&filter, LOOK_BACK).await?.into_iter().find(|old| old.kind == run.kind);
            let none = || Error::not_found(format!("no recent run of `{}` comes before {}", run.kind.name(), run.id));
            *name = earlier.ok_or_else(none)?.id;
        }
        let base = async { context.snapshot(name).await?.await }.await;
        let base = match &gates.baseline_run {
            None => base?,
            Some(then) => base.ok().filter(|base| base.run().as_ref() == Some(then)).ok_or_else(|| {
                Error::invalid(format!(
                    "run {} has run {then} as its baseline, and `{name}` no longer gives that",
                    run.id
                ))
                .help("name the baseline with --baseline")
            })?,
        };
        name.clone_from(&base.name);
        gates.baseline_run = base.run();
        Ok(Some(Self { base, margin: gates.margin }))
    }

    pub async fn test(&self, store: &Store, run: &Run) -> Result<Diff> {
        let new = Snapshot::of_run(store, run.clone()).await?;
        let diff = Diff::between(&self.base, &new, self.margin).await;
        diff.map_err(|error| error.at(format!("run {} is stored, but could not be tested", run.id)))
    }

    /// Tests a run that has just ended, and stores the result with it. In a suite, the cases that fell are asked again,
    /// unless the gate is lost already.
    pub async fn finish(&self, plan: &Plan, mut run: Run, watch: &Watch) -> Result<(Run, Diff)> {
        let (store, mut diff) = (&plan.store, self.test(&plan.store, &run).await?);
        let is_in_doubt = run.kind == Kind::Suite
            && run.status == RunStatus::Done
            && diff.outcome != Outcome::Worse
            && !diff.to_ask_again.is_empty();
        if let Some(evaluation) = plan.task::<Evaluation>().filter(|_| is_in_doubt) {
            let session = Session::open_after(store, &run, plan.judges.clone(), watch)?;
            let asked = evaluation.ask_again(&session, store, &diff).await?;
            run = amend_summary(store, run, |whole| {
                whole.findings.asked_again = asked;
                whole.summary.notes.extend(session.stopped().map(|cause| format!("Asking again was stopped: {cause}")));
            })
            .await?;
            diff = self.test(store, &run).await?;
        }
        run.summary.get_or_insert_default()["baseline"] = json!(diff.gate());
        store.save_run(&run).await.map(|()| (run, diff))
    }
}

/// Changes a suite's stored summary after more calls, and counts those in it.
pub(super) async fn amend_summary(store: &Store, run: Run, amend: impl FnOnce(&mut FullSummary)) -> Result<Run> {
    let mut run = store.with_totals(run).await?;
    let mut whole: FullSummary = run.summary()?.unwrap_or_default();
    whole.summary.totals = run.totals.clone();
    amend(&mut whole);
    run.summary = Some(json!(whole));
    store.save_run(&run).await.map(|()| run)
}
