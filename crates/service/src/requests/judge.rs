//! `assize judge`.

use std::{path::PathBuf, sync::Arc};

use assize_agents::PythonGraders;
use assize_core::{Case, Gates, Reading, Result, Rubric};
use assize_input::Shape;
use assize_pipeline::{Plan, forecast_sample};
use assize_report::Report;
use assize_store::{Forecast, Kind, Run};
use assize_tasks::evaluate::{Evaluation, plan_file, rubric_questions};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Input, Judging};
use crate::{Context, Request};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct Judge {
    /// A table, a document or a trace export; - reads standard input
    pub file: PathBuf,
    /// A rubric file, a saved rubric, or one of: general, relevance, faithfulness, correctness, gold, conversation, checklist, legal, medical, finance [default: general]
    #[arg(long, value_name = "NAME|FILE")]
    pub rubric: Option<String>,
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub judging: Judging,
    #[command(flatten)]
    pub gates: Gates,
    /// Judge in a shuffled order, and stop once the pass rate is known to be on one side of the gate
    #[arg(long, help_heading = "Gates")]
    pub stop_early: bool,
}

impl Judge {
    /// Reads the file through and checks the rubric on it. Nothing is spent.
    pub async fn plan(&self, context: &mut Context) -> Result<Plan> {
        let (source, rubric) = (context.source(&self.file)?, self.rubric(context).await?);
        let planner =
            self.judging.planner(json!({"judge": self}), self.gates.clone(), self.stop_early, context).await?;
        plan_file(planner, source, self.input.options(Shape::Single), rubric).await
    }

    /// What it would ask about a `sample` of the cases of `input`, with no stored reply to help it.
    pub(crate) async fn forecast_sample(
        &self,
        input: Reading,
        sample: Vec<Case>,
        context: &mut Context,
    ) -> Result<Forecast> {
        let (rubric, judges, project) =
            (self.rubric(context).await?, self.judging.judges(None, context)?, context.project().await?);
        let mut run = Run::unstored(Kind::Judge, judges.spec(rubric_questions(rubric), input)?);
        run.spec.options.no_cache = true;
        let evaluation = Evaluation::of(&run.spec, Arc::new(PythonGraders::new(&project.config)))?;
        evaluation.check_rubric(&run.spec)?;
        forecast_sample(&project.store, &run, &judges, evaluation, sample).await
    }

    async fn rubric(&self, context: &mut Context) -> Result<Rubric> {
        context.rubric(self.rubric.as_deref().unwrap_or("general")).await
    }
}

impl Request for Judge {
    async fn run(self, context: &mut Context) -> Result<Report> {
        let plan = self.plan(context).await?;
        self.judging.report(plan, Vec::new(), context).await
    }
}
