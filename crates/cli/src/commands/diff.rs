//! `assize diff`, and the `--baseline` of the commands that judge.

use assize_engine::{
    Engine, Error, Plan, Result, Run,
    diff::{Diff, MARGIN, Snapshot},
    gate::Standing,
    pipeline::Task,
};
use assize_report::{Report, diff};

use crate::{App, args::fraction, output::OutputArgs};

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
        let diff = app.engine().await?.diff(&self.base, &self.new, self.margin).await?;
        self.output.deliver(&diff::report(diff)).await
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Gates")]
pub struct BaselineArgs {
    /// Exit 1 if this run is significantly worse than that one: a run's id, latest, or a saved JSON report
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
    /// run that could not be tested.
    pub async fn load<T: Task>(
        &self,
        engine: &Engine,
        output: &OutputArgs,
        plan: Plan<T>,
    ) -> Result<(Plan<T>, Baseline)> {
        let Some(name) = &self.baseline else { return Ok((plan, Baseline(None, self.margin))) };
        let admitted = async {
            output.check(&[name])?;
            let base = engine.snapshot(name).await?;
            base.admit(&plan.run).map(|()| base)
        };
        match admitted.await {
            Ok(base) => Ok((plan, Baseline(Some(base), self.margin))),
            Err(refusal) => plan.discard().await.and(Err(refusal)),
        }
    }
}

impl Baseline {
    /// Tests `run` against the baseline, and adds the outcome to its `report` as a gate.
    pub async fn test(&self, engine: &Engine, run: &Run, mut report: Report) -> Result<Report> {
        if let Self(Some(base), margin) = self {
            let new = Snapshot::of_run(&engine.store, run.clone()).await?;
            let stored = |error: Error| error.at(format!("run {} is stored, but could not be tested", run.id));
            diff::attach(&mut report, &Diff::between(base, &new, *margin).await.map_err(stored)?);
        }
        Ok(report)
    }
}
