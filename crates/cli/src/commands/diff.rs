//! `assize diff`, and the `--baseline` of the commands that judge.

use assize_engine::{
    Engine, Error, Kind, Plan, Result, Run,
    core::Key,
    diff::{Diff, MARGIN, Snapshot},
    gate::Standing,
    pipeline::Task,
    store::RunFilter,
    suite::Suite,
};
use assize_report::{Report, diff};

use crate::{App, args::fraction, output::OutputArgs, progress};

/// How many runs are searched for the one before a stored run.
const LOOK_BACK: usize = 100;

#[derive(Debug, clap::Args)]
pub struct Test {
    /// The baseline: a run's id, or a saved JSON report
    base: String,
    /// The new run: an id, latest, or a saved JSON report
    new: String,
    /// A larger drop that is not significant is unclear rather than the same
    #[arg(long, value_name = "X", value_parser = margin, default_value_t = MARGIN)]
    margin: f64,
    #[command(flatten)]
    output: OutputArgs,
}

fn margin(text: &str) -> Result<f64, &'static str> {
    fraction(text).ok().filter(|margin| *margin < 1.0).ok_or("write a fraction below 1, such as 0.05 for 5 points")
}

impl Test {
    pub async fn run(self, app: &App) -> Result<Standing> {
        self.output.check(&[&self.base, &self.new])?;
        let (base, new) = tokio::try_join!(snapshot(app, &self.base), snapshot(app, &self.new))?;
        self.output.deliver(&diff::report(Diff::between(&base, &new, self.margin).await?)).await
    }
}

/// Opens the store only for a run that is in it.
async fn snapshot(app: &App, name: &str) -> Result<Snapshot> {
    if Snapshot::names_file(name) { Snapshot::of_file(name).await } else { app.engine().await?.snapshot(name).await }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Gates")]
pub struct BaselineArgs {
    /// Exit 1 if this run is worse than that one: a run's id, latest, or a saved JSON report
    #[arg(long, value_name = "RUN")]
    baseline: Option<String>,
    /// A larger drop from the baseline that is not significant exits 3
    #[arg(long, value_name = "X", value_parser = margin, default_value_t = MARGIN, requires = "baseline")]
    margin: f64,
}

/// The baseline that the options name, if any.
pub struct Baseline(Option<Snapshot>, f64);

impl BaselineArgs {
    pub fn is_named(&self) -> bool {
        self.baseline.is_some()
    }

    /// Reads the baseline before `plan` starts, so that `latest` is the run before it, and nothing is spent on a
    /// run that could not be tested. `graders` are those of a suite's cases.
    pub async fn load<T: Task>(
        &self,
        engine: &Engine,
        output: &OutputArgs,
        plan: Plan<T>,
        graders: Vec<(String, Key)>,
    ) -> Result<(Plan<T>, Baseline)> {
        let Some(name) = &self.baseline else { return Ok((plan, Baseline(None, self.margin))) };
        let admitted = async {
            output.check(&[name])?;
            let base = engine.snapshot(name).await?;
            base.admit(&engine.store, &plan.run, graders).map(|()| base)
        };
        match admitted.await {
            Ok(base) => Ok((plan, Baseline(Some(base), self.margin))),
            Err(refusal) => plan.discard().await.and(Err(refusal)),
        }
    }

    /// Reads the baseline of a stored `run`. Where that is itself the latest, `latest` is the one of its kind before it.
    pub async fn load_for(&self, engine: &Engine, output: &OutputArgs, run: &Run) -> Result<Baseline> {
        let Some(name) = &self.baseline else { return Ok(Baseline(None, self.margin)) };
        run.require_verdicts()?;
        output.check(&[name])?;
        let mut name = name.clone();
        if name == "latest" && engine.store.run_of(&[Kind::Judge, Kind::Suite], &name).await?.id == run.id {
            let filter = RunFilter { before: Some(run.number), ..RunFilter::default() };
            let earlier = engine.store.runs(&filter, LOOK_BACK).await?.into_iter().find(|old| old.kind == run.kind);
            let none = || Error::not_found(format!("no recent run of `{}` comes before {}", run.kind.name(), run.id));
            name = earlier.ok_or_else(none)?.id;
        }
        Ok(Baseline(Some(engine.snapshot(&name).await?), self.margin))
    }
}

impl Baseline {
    /// Has the suite's agents answer again the cases of `run` that fell from the baseline.
    pub async fn ask_again(&self, engine: &Engine, suite: &Suite, run: Run) -> Result<Run> {
        let Self(Some(base), margin) = self else { return Ok(run) };
        let id = run.id.clone();
        let asked = progress::follow(async |watch| suite.ask_again(&engine.store, run, base, *margin, watch).await);
        asked.await.map_err(|error| untested(&id, error))
    }

    /// Tests `run` against the baseline, and adds the outcome to its `report` as a gate.
    pub async fn test(&self, engine: &Engine, run: &Run, mut report: Report) -> Result<Report> {
        if let Self(Some(base), margin) = self {
            let new = Snapshot::of_run(&engine.store, run.clone()).await?;
            let diff = Diff::between(base, &new, *margin).await.map_err(|error| untested(&run.id, error))?;
            diff::attach(&mut report, &diff);
        }
        Ok(report)
    }
}

fn untested(run: &str, error: Error) -> Error {
    error.at(format!("run {run} is stored, but could not be tested"))
}
