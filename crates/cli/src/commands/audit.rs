//! `assize audit`.

use std::path::PathBuf;

use assize_engine::{
    Result,
    audit::{SAMPLE, Setup},
    config::load_rubric,
    gate::Standing,
    input::Shape,
};
use assize_report::audit;

use super::compare::QuestionArgs;
use crate::{
    App,
    args::{InputArgs, JudgeArgs},
    host,
    output::OutputArgs,
};

#[derive(Debug, clap::Args)]
pub struct Audit {
    /// Your own cases, with one output each or with output_a and output_b
    file: PathBuf,
    /// The rubric to audit. Of a pair it grades side A [default: general; pairs are compared instead]
    #[arg(long, value_name = "NAME|FILE")]
    rubric: Option<String>,
    #[command(flatten)]
    question: QuestionArgs,
    /// How many cases to probe
    #[arg(long, value_name = "N", default_value_t = SAMPLE)]
    sample: usize,
    /// Another seed draws another sample
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    judging: JudgeArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Audit {
    pub async fn run(self, app: &App) -> Result<Standing> {
        self.output.check(&[&self.file])?;
        let (rubric, question) = (self.rubric.as_deref().map(load_rubric).transpose()?, self.question.question()?);
        let (setup, engine) = (Setup { rubric, question, sample: self.sample, seed: self.seed }, app.engine().await?);
        let (source, bench) = (host::source(&self.file), self.judging.bench(engine, None)?);
        let plan = engine.plan_audit(source, self.input.options(Shape::Either), setup, bench).await?;
        let Some(run) = self.judging.execute(plan, &self.output).await? else { return Ok(Standing::Holds) };
        self.output.deliver(&audit::report(engine, &run).await?).await
    }
}
