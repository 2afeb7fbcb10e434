//! `assize compare`, `assize rank` and `assize audit`.

use assize_analysis::{rank::rank, spool::blocking};
use std::path::{Path, PathBuf};

use assize_config::read_text;
use assize_core::{Error, Gates, Result, pairwise::PairQuestion};
use assize_input::Shape;
use assize_report::Report;
use assize_tasks::{audit, compare};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Input, Judging, refuse_options};
use crate::{Context, Request};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct Preference {
    /// What makes one output better than another, in your own words [default: it does what was asked, and is true]
    #[arg(long, value_name = "TEXT")]
    pub criterion: Option<String>,
    /// A file with your own prompt for comparing, which may use {{ input }}, {{ output_a }} and {{ output_b }}
    #[arg(long, value_name = "FILE")]
    pub prompt: Option<String>,
}

impl Preference {
    fn question(&self, context: &Context) -> Result<PairQuestion> {
        match (self.criterion.clone(), self.prompt.clone()) {
            (Some(_), Some(_)) => Err(Error::invalid("--criterion cannot be used with --prompt")),
            (None, Some(text)) if text.contains('\n') || text.contains("{{") => Ok(PairQuestion::Prompt(text)),
            (None, Some(file)) => read_text(context.file(Path::new(&file))?).map(PairQuestion::Prompt),
            (criterion, None) => Ok(criterion.map(PairQuestion::Criterion).unwrap_or_default()),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct Compare {
    /// One file with output_a and output_b, or one file for each system, joined on id or input
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub preference: Preference,
    /// Compare by the criteria of this rubric, taken together
    #[arg(long, value_name = "NAME|FILE")]
    pub rubric: Option<String>,
    /// Exit 1 if B's win rate is below this fraction, such as 0.5. Of two files, B is the second
    #[arg(long, value_name = "X")]
    pub min_win_rate: Option<f64>,
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub judging: Judging,
}

impl Request for Compare {
    async fn run(self, context: &mut Context) -> Result<Report> {
        let sources = self.files.iter().map(|file| context.source(file)).collect::<Result<_>>()?;
        let question = match &self.rubric {
            Some(rubric) => {
                let Preference { criterion, prompt } = &self.preference;
                refuse_options(
                    &[("--criterion", criterion.is_some()), ("--prompt", prompt.is_some())],
                    "with --rubric",
                )?;
                PairQuestion::of_rubric(&context.rubric(rubric).await?)?
            }
            None => self.preference.question(context)?,
        };
        let gates = Gates { min_win_rate: self.min_win_rate, ..Gates::default() };
        let planner = self.judging.planner(json!({"compare": self}), gates, false, context).await?;
        let plan = compare::plan(planner, sources, self.input.options(Shape::Pair), question).await?;
        self.judging.report(plan, Vec::new(), context).await
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct Rank {
    /// A table of votes, with system_a, system_b and winner (a, b or tie); - reads standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub input: Input,
}

impl Request for Rank {
    async fn run(self, context: &mut Context) -> Result<Report> {
        let source = context.source(&self.file)?;
        let (name, options) = (source.name(), self.input.options(Shape::Pair));
        let leaderboard = blocking(move || rank(source, &options)).await?;
        Ok(assize_report::compare::ranking(&name, &leaderboard))
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct Audit {
    /// Your own cases, with one output each or with output_a and output_b
    pub file: PathBuf,
    /// The rubric to audit. Of a pair it grades side A [default: general; pairs are compared instead]
    #[arg(long, value_name = "NAME|FILE")]
    pub rubric: Option<String>,
    #[command(flatten)]
    pub preference: Preference,
    /// How many cases to probe [default: 100]
    #[arg(long, value_name = "N")]
    pub sample: Option<usize>,
    /// Another seed draws another sample
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub judging: Judging,
}

impl Request for Audit {
    async fn run(self, context: &mut Context) -> Result<Report> {
        let source = context.source(&self.file)?;
        let rubric = match &self.rubric {
            Some(name) => Some(context.rubric(name).await?),
            None => None,
        };
        let (question, sample) = (self.preference.question(context)?, self.sample.unwrap_or(audit::SAMPLE));
        let planner = self.judging.planner(json!({"audit": self}), Gates::default(), false, context).await?;
        let setup = audit::Setup { rubric, question, sample, seed: self.seed };
        let plan = audit::plan(planner, source, self.input.options(Shape::Either), setup).await?;
        self.judging.report(plan, Vec::new(), context).await
    }
}
