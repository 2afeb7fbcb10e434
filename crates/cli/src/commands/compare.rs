//! `assize compare` and `assize rank`.

use std::path::PathBuf;

use assize_engine::{
    Result,
    config::{load_rubric, read_text},
    core::pairwise::Question,
    gate::Standing,
    input::Shape,
    rank::rank,
};
use assize_report::compare;

use crate::{
    App,
    args::{InputArgs, JudgeArgs, fraction},
    host,
    output::OutputArgs,
};

#[derive(Debug, clap::Args)]
pub struct QuestionArgs {
    /// What makes one output better than another, in your own words [default: it does what was asked, and is true]
    #[arg(long, value_name = "TEXT")]
    criterion: Option<String>,
    /// A file with your own prompt for comparing, which may use {{ input }}, {{ output_a }} and {{ output_b }}
    #[arg(long, value_name = "FILE", conflicts_with = "criterion")]
    prompt: Option<PathBuf>,
}

impl QuestionArgs {
    pub fn question(&self) -> Result<Question> {
        match &self.prompt {
            Some(file) => read_text(file).map(Question::Prompt),
            None => Ok(self.criterion.clone().map(Question::Criterion).unwrap_or_default()),
        }
    }
}

#[derive(Debug, clap::Args)]
pub struct Compare {
    /// One file with output_a and output_b, or one file for each system, joined on id or input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    question: QuestionArgs,
    /// Compare by the criteria of this rubric, taken together
    #[arg(long, value_name = "NAME|FILE", conflicts_with_all = ["criterion", "prompt"])]
    rubric: Option<String>,
    /// Exit 1 if B's win rate is below this fraction, such as 0.5. Of two files, B is the second
    #[arg(long, value_name = "X", value_parser = fraction)]
    min_win_rate: Option<f64>,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    judging: JudgeArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Compare {
    pub async fn run(self, app: &App) -> Result<Standing> {
        self.output.check(&self.files)?;
        let question = match &self.rubric {
            Some(rubric) => Question::of_rubric(&load_rubric(rubric)?)?,
            None => self.question.question()?,
        };
        let engine = app.engine().await?;
        let (sources, bench) = (self.files.iter().map(host::source).collect(), self.judging.bench(engine, None)?);
        let plan = engine.plan_compare(sources, self.input.options(Shape::Pair), question, bench).await?;
        let plan = if self.min_win_rate.is_some() { plan.for_gate(&engine.store).await? } else { plan };
        let Some(run) = self.judging.execute(plan, &self.output).await? else { return Ok(Standing::Holds) };
        self.output.deliver(&compare::report(engine, &run, self.min_win_rate).await?).await
    }
}

#[derive(Debug, clap::Args)]
pub struct Rank {
    /// A table of votes, with system_a, system_b and winner (a, b or tie); - reads standard input
    file: PathBuf,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Rank {
    pub async fn run(self) -> Result<Standing> {
        self.output.check(&[&self.file])?;
        let source = host::source(&self.file);
        let (name, leaderboard) = (source.name(), rank(source, &self.input.options(Shape::Pair))?);
        self.output.deliver(&compare::ranking(&name, &leaderboard)).await
    }
}
