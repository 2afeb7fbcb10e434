//! What every request that judges shares: its options, and what they make of its plan.

use assize_core::{Error, Gates, Key, Options, Result, pairs};
use assize_input::Layout;
use assize_input::Shape;
use assize_pipeline::{JudgeSet, Plan, Planner};
use assize_report::Report;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::path::PathBuf;

use super::{baseline::Baseline, finish::report_on};
use crate::Context;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
#[command(next_help_heading = "Input")]
pub struct Input {
    /// Say which column holds a field, such as output=Reply or output=result.text. May repeat
    #[arg(long, value_name = "FIELD=HEADER", value_parser = pairs::parse)]
    #[serde(with = "pairs")]
    #[schemars(with = "IndexMap<String, String>")]
    pub column: Vec<(String, String)>,
    /// The sheet of a workbook [default: the one that has the columns]
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
    /// The row of a sheet, or the line of a CSV file, that holds the headers [default: worked out]
    #[arg(long, value_name = "N")]
    pub header_row: Option<u64>,
    /// Where the list of cases is in a JSON or YAML file, such as results.rows [default: worked out]
    #[arg(long, value_name = "PATH")]
    pub list: Option<String>,
    /// A second file with the questions, joined to the answers on their ids
    #[arg(long, value_name = "FILE")]
    pub questions: Option<PathBuf>,
    /// Leave out rows that cannot be read. A gate counts each as undecided
    #[arg(long)]
    pub skip_bad_rows: bool,
}

impl Input {
    pub fn options(&self, shape: Shape) -> assize_input::Options {
        let Self { column, sheet, header_row, list, questions, skip_bad_rows } = self.clone();
        let layout = Layout { sheet, header_row, list, skip_bad_rows: Some(skip_bad_rows) };
        assize_input::Options { columns: column, layout, questions, shape }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct Redacting {
    /// Replace e-mail addresses, dates of birth, PINs, and phone, card, account and id numbers before any text leaves
    #[arg(long)]
    pub redact: bool,
    /// Redact, and also replace what this regular expression matches. May repeat
    #[arg(long, value_name = "REGEX")]
    pub redact_pattern: Vec<String>,
}

impl Redacting {
    /// The user's own patterns, if redaction is on.
    pub(super) fn patterns(&self) -> Option<Vec<String>> {
        (self.redact || !self.redact_pattern.is_empty()).then(|| self.redact_pattern.clone())
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
#[command(next_help_heading = "Judging")]
pub struct Judging {
    #[command(flatten)]
    pub options: Options,
    #[command(flatten)]
    pub redacting: Redacting,
    /// Show the number of calls, their cost and one exact prompt, and call nothing
    #[arg(long)]
    pub dry_run: bool,
}

impl Judging {
    /// `stop_early` is the pass rate to stop at.
    pub(super) fn judges(&self, stop_early: Option<f64>, context: &mut Context) -> Result<JudgeSet> {
        let mut options = Options { redact: self.redacting.patterns(), stop_early, ..self.options.clone() };
        if let Some(offer) = &context.offer {
            options = offer.limit(options)?;
        }
        if options.distribute && (!context.given.judges.is_empty() || context.given.agent.is_some()) {
            return Err(Error::invalid("a callable cannot judge or answer on other machines' workers"));
        }
        JudgeSet::open(&*context.config()?, options, context.given.judges.clone())
    }

    /// The planner of `request`, which these options are part of.
    pub(super) async fn planner(
        &self,
        request: Value,
        gates: Gates,
        stop_early: bool,
        context: &mut Context,
    ) -> Result<Planner> {
        gates.check()?;
        let missing = || Error::invalid("--stop-early needs a gate to decide").help("add --min-pass-rate, such as 0.8");
        let judges = self.judges(stop_early.then(|| gates.min_pass_rate.ok_or_else(missing)).transpose()?, context)?;
        Ok(Planner { store: context.project().await?.store, judges, request, gates })
    }

    /// Carries `plan` out and reports on it. A dry run gives its forecast instead, and leaves nothing behind.
    /// `graders` are a suite's cases, each with the hash of all that will grade it.
    pub(super) async fn report(
        &self,
        mut plan: Plan,
        graders: Vec<(String, Key)>,
        context: &mut Context,
    ) -> Result<Report> {
        let baseline = match Baseline::of_plan(&mut plan, graders, context).await {
            Ok(baseline) => baseline,
            Err(error) => return Err(plan.refuse(error).await),
        };
        if !self.dry_run {
            return report_on(&plan, baseline, &context.watch).await;
        }
        let forecast = plan.forecast().await;
        plan.store.discard(plan.run.number).await?;
        context.output.output_file.clear();
        Ok(assize_report::runs::forecast(&plan.run, &forecast?))
    }
}
