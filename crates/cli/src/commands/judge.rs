//! `assize judge`.

use std::path::PathBuf;

use assize_engine::{Result, config::load_rubric, gate::Standing, input::Shape};
use assize_report::verdicts;

use super::diff::BaselineArgs;
use crate::{
    App,
    args::{GateArgs, InputArgs, JudgeArgs, StopArgs},
    host,
    output::OutputArgs,
};

#[derive(Debug, clap::Args)]
pub struct Judge {
    /// A table, a document or a trace export; - reads standard input
    file: PathBuf,
    /// A rubric file, or one of: general, relevance, faithfulness, correctness, gold, legal, medical, finance
    #[arg(long, value_name = "NAME|FILE", default_value = "general")]
    rubric: String,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    judging: JudgeArgs,
    #[command(flatten)]
    gates: GateArgs,
    #[command(flatten)]
    stop: StopArgs,
    #[command(flatten)]
    baseline: BaselineArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Judge {
    pub async fn run(self, app: &App) -> Result<Standing> {
        self.output.check(&[&self.file])?;
        let (rubric, gates) = (load_rubric(&self.rubric)?, self.gates.gates());
        let engine = app.engine().await?;
        let bench = self.judging.bench(engine, self.stop.gate(&gates)?)?;
        let plan =
            engine.plan_judge(host::source(&self.file), self.input.options(Shape::Single), rubric, bench).await?;
        let (plan, baseline) = self.baseline.load(engine, &self.output, plan, Vec::new()).await?;
        let Some(run) = self.judging.execute(plan, &self.output).await? else { return Ok(Standing::Holds) };
        let report = verdicts::report(engine, &run, &gates).await?;
        self.output.deliver(&baseline.test(engine, &run, report).await?).await
    }
}
