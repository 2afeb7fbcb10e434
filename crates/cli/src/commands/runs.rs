//! The commands on stored runs: `runs`, `show`, `report`, `resume` and `delete`.

use assize_engine::{
    Engine, Error, PrivacySettings, Result, Run, RunStatus,
    activity::Action,
    gate::{Gates, Standing},
    store::RunFilter,
};
use assize_report::{Format, Report, runs, terminal::inert};

use super::diff::{Baseline, BaselineArgs};
use crate::{
    App,
    args::{GateArgs, pair},
    output::{self, OutputArgs},
    progress,
};

#[derive(Debug, clap::Args)]
pub struct List {
    /// Only runs at a git commit that starts with this
    #[arg(long, value_name = "HASH")]
    commit: Option<String>,
    /// Only runs of an agent whose config hash starts with this
    #[arg(long, value_name = "HASH")]
    agent: Option<String>,
    /// Only runs under the rubric with this name
    #[arg(long, value_name = "NAME")]
    rubric: Option<String>,
    /// Only runs that recorded this. May repeat
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    meta: Vec<(String, String)>,
    /// The most runs to list
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
    #[command(flatten)]
    output: OutputArgs,
}

impl List {
    pub async fn run(self, app: &App) -> Result<Standing> {
        let Self { commit, agent, rubric, meta, limit, output } = self;
        let filter = RunFilter { before: None, commit, agent, rubric, meta };
        let store = &app.engine().await?.store;
        let mut found = store.runs(&filter, limit).await?;
        for run in &mut found {
            assize_engine::summary::Summary::correct_json(store, run).await?;
        }
        output.deliver(&runs::list(&found)).await
    }
}

#[derive(Debug, clap::Args)]
pub struct Show {
    #[command(flatten)]
    write: Write,
    /// A case's id
    #[arg(conflicts_with_all = ["baseline", "redact", "redact_pattern", "withhold"])]
    case: Option<String>,
}

impl Show {
    pub async fn run(self, app: &App) -> Result<Standing> {
        let Some(case) = self.case else { return self.write.run(app).await };
        let args = &self.write.report;
        let (engine, run) = app.stored(&args.run).await?;
        let report = runs::case(engine, &run, &case).await?;
        args.record(engine, &run, &format!("case {case}")).await?;
        args.output.deliver(&report).await
    }
}

#[derive(Debug, clap::Args)]
pub struct Write {
    #[command(flatten)]
    report: ReportArgs,
    /// Replace private values and leave out withheld columns, in a report that is to be handed on
    #[arg(long, conflicts_with = "baseline", help_heading = "Output")]
    redact: bool,
    /// Redact, and also replace what this regular expression matches. May repeat
    #[arg(long, value_name = "REGEX", conflicts_with = "baseline", help_heading = "Output")]
    redact_pattern: Vec<String>,
    /// Redact, and also leave this column out. May repeat
    #[arg(long, value_name = "COLUMN", value_delimiter = ',', conflicts_with = "baseline", help_heading = "Output")]
    withhold: Vec<String>,
}

impl Write {
    pub async fn run(self, app: &App) -> Result<Standing> {
        let Self { report: args, redact, redact_pattern, withhold } = self;
        let (engine, run) = app.stored(&args.run).await?;
        let baseline = args.baseline.load_for(engine, &args.output, &run).await?;
        args.output.check(&[&run.spec.input.name])?;
        let (engine, run) = match redact || !redact_pattern.is_empty() || !withhold.is_empty() {
            true => engine.redacted(&run, &PrivacySettings { redact: Some(redact_pattern), withhold }).await?,
            false => (engine.clone(), run),
        };
        let standing = args.deliver(&engine, &run, &baseline).await?;
        // Without a gate, the job was only to show the run.
        Ok(if args.gates.gates() == Gates::default() && !args.baseline.is_named() { Standing::Holds } else { standing })
    }
}

#[derive(Debug, clap::Args)]
struct ReportArgs {
    /// A run's id, or latest
    #[arg(default_value = "latest")]
    run: String,
    #[command(flatten)]
    gates: GateArgs,
    #[command(flatten)]
    baseline: BaselineArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl ReportArgs {
    async fn deliver(&self, engine: &Engine, run: &Run, baseline: &Baseline) -> Result<Standing> {
        let report = baseline.test(engine, run, Report::gated(engine, run, &self.gates.gates()).await?).await?;
        self.record(engine, run, "report").await?;
        self.output.deliver(&report).await
    }

    /// Anything but text on the screen counts as an export.
    async fn record(&self, engine: &Engine, run: &Run, what: &str) -> Result<()> {
        let printed = self.output.format.filter(|format| *format != Format::Text).map(|_| "standard output".to_owned());
        let files = self.output.output_file.iter().map(|file| file.display().to_string());
        for to in printed.into_iter().chain(files) {
            engine.store.record(Action::Exported, &run.id, &format!("{what}, to {to}")).await?;
        }
        Ok(())
    }
}

#[derive(Debug, clap::Args)]
pub struct Resume {
    #[command(flatten)]
    report: ReportArgs,
}

impl Resume {
    pub async fn run(self, app: &App) -> Result<Standing> {
        let (engine, run) = app.stored(&self.report.run).await?;
        if run.status == RunStatus::Running {
            return Err(Error::invalid(format!("run {} is still being judged", run.id))
                .help("if its process has just died, try again in 15 seconds"));
        }
        let baseline = self.report.baseline.load_for(engine, &self.report.output, &run).await?;
        self.report.output.check(&[&run.spec.input.name])?;
        let run = progress::follow(async |watch| engine.resume(run, watch).await).await?;
        self.report.deliver(engine, &run, &baseline).await
    }
}

#[derive(Debug, clap::Args)]
pub struct Delete {
    /// A run's id, or latest
    run: String,
}

impl Delete {
    pub async fn run(self, app: &App) -> Result<Standing> {
        let (engine, run) = app.stored(&self.run).await?;
        engine.recall(&run).await?;
        engine.store.delete_run(&run).await?;
        output::print(&format!("Deleted run {} of {}.\n", run.id, inert(&run.spec.input.name)))
            .map(|()| Standing::Holds)
    }
}
