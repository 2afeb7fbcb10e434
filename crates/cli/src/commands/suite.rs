//! The commands on suites: `run`, `validate`, `init` and `create`. Their short options are evaldeck's.

use std::path::{Path, PathBuf};

use assize_engine::{
    Bench, Config, Options, Result,
    gate::Standing,
    suite::{self, Scope, Selection, SuiteRequest, scaffold},
};
use assize_report::{Format, LogSafe, figures::counted, terminal::inert};
use tracing_subscriber::{
    filter::{LevelFilter, Targets},
    prelude::*,
};

use super::diff::BaselineArgs;
use crate::{
    App,
    args::{GateArgs, JudgeArgs, StopArgs},
    host,
    output::{self, OutputArgs},
};

#[derive(Debug, clap::Args)]
struct SelectArgs {
    /// Files or folders of test cases [default: the config's suites, or tests/evals]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only this suite. May repeat
    #[arg(short, long, value_name = "NAME")]
    suite: Vec<String>,
    /// Only cases with this tag. May repeat
    #[arg(short, long, value_name = "TAG")]
    tag: Vec<String>,
    /// Only this one of the config's `agents`. May repeat
    #[arg(long, value_name = "NAME")]
    agent: Vec<String>,
    /// The same as --config
    #[arg(short = 'c', value_name = "FILE")]
    config_file: Option<PathBuf>,
}

impl SelectArgs {
    fn load(&self, app: &App) -> Result<(Config, SuiteRequest)> {
        let config = self.config_file.as_deref().map_or_else(|| app.config(), |file| Config::load(Some(file)))?;
        let selection = Selection { paths: self.paths.clone(), suites: self.suite.clone(), tags: self.tag.clone() };
        let tests = suite::load(&config, &selection)?;
        let named = self.config_file.as_ref().or(app.config.as_ref()).map(|file| file.display().to_string());
        let (selected, scope) =
            (tests.len(), Scope { agents: self.agent.clone(), config: named, ..Scope::of(selection, &tests) });
        let mut request = SuiteRequest { tests, scope, ..SuiteRequest::default() };
        if let Some(host) = host::current() {
            host.amend(&mut request, &config)?;
        }
        if request.tests.len() < selected {
            request.scope.tests = request.tests.iter().map(|test| test.id.clone()).collect();
        }
        Ok((config, request))
    }
}

#[derive(Debug, clap::Args)]
pub struct Run {
    #[command(flatten)]
    select: SelectArgs,
    /// The most conversations that an agent holds at once [default: the config's, --concurrency, or 16]
    #[arg(short, long, value_name = "N")]
    workers: Option<usize>,
    /// Judge the answers of an earlier run, or of its JSON report, and ask no agent
    #[arg(long, value_name = "RUN|FILE", conflicts_with = "repeats")]
    rejudge: Option<String>,
    /// Have the judge name what the failures have in common
    #[arg(long)]
    themes: bool,
    /// List every case with its reasons, and show what the agent prints
    #[arg(short, long)]
    verbose: bool,
    /// The format of --output-file, whatever its name. With no file, the same as --format
    #[arg(short = 'o', long = "output", value_name = "FORMAT")]
    file_format: Option<Format>,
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

impl Run {
    pub async fn run(mut self, app: &App) -> Result<Standing> {
        self.output.files_as = self.file_format;
        self.output.format = self.output.format.or(self.file_format.filter(|_| self.output.output_file.is_empty()));
        let (config, request) = self.select.load(app)?;
        let (thresholds, asked) = (&config.thresholds, self.gates.gates());
        let alone = thresholds.gates(asked.clone())?;
        let gates = if self.baseline.is_named() { thresholds.stated(asked)? } else { alone.clone() };
        let mut inputs: Vec<&Path> = request.tests.iter().flat_map(|test| &test.sources).map(AsRef::as_ref).collect();
        inputs.extend(config.file.as_deref());
        self.output.check(&inputs)?;

        if self.verbose {
            show_what_agents_print();
        }
        let engine = app.engine_with(|| Ok(config)).await?;
        let request =
            SuiteRequest { rejudge: self.rejudge, workers: self.workers, gates: alone, themes: self.themes, ..request };
        let plan = engine.plan_suite(request, self.judging.bench(engine, self.stop.gate(&gates)?)?).await?;
        let graders = if self.baseline.is_named() { plan.task().graders(&plan.run.spec) } else { Vec::new() };
        let (plan, baseline) = self.baseline.load(engine, &self.output, plan, graders).await?;
        let plan = if self.judging.dry_run { plan } else { plan.started().await? };
        let suite = plan.task().clone();
        let ended = match self.judging.execute(plan, &self.output).await {
            Ok(Some(run)) => baseline.ask_again(engine, &suite, run).await.map(Some),
            ended => ended,
        };
        suite.close().await;
        let Some(run) = ended? else { return Ok(Standing::Holds) };

        let mut report = baseline.test(engine, &run, assize_report::suite::report(engine, &run, &gates).await?).await?;
        if self.verbose {
            report.summary.extend(assize_report::suite::every_case(engine, &run).await?);
        }
        self.output.deliver(&report).await
    }
}

fn show_what_agents_print() {
    let stderr = || LogSafe::new(std::io::stderr(), Format::Text);
    let lines = tracing_subscriber::fmt::layer().with_writer(stderr).without_time().with_level(false);
    let agents = Targets::new().with_target(assize_engine::agent::PRINTED, LevelFilter::DEBUG);
    // It fails only where a host program has a subscriber of its own.
    let _ = tracing_subscriber::registry().with(lines).with(agents).try_init();
}

#[derive(Debug, clap::Args)]
pub struct Validate {
    #[command(flatten)]
    select: SelectArgs,
    /// The judge that the run will use
    #[arg(long, value_name = "NAME")]
    judge: Vec<String>,
}

impl Validate {
    pub async fn run(self, app: &App) -> Result<Standing> {
        let (config, request) = self.select.load(app)?;
        config.thresholds.gates(Default::default())?;
        let bench = Bench::open(&config.into(), Options { judges: self.judge, ..Options::default() }, Vec::new())?;
        let notes = suite::validate(&request, bench).await?;
        let suites: std::collections::BTreeSet<_> = request.tests.iter().map(|test| &test.suite).collect();
        let counts = [(request.tests.len(), "case"), (suites.len(), "suite")].map(|(n, noun)| counted(n as u64, noun));
        notes.iter().for_each(|note| output::aside(note));
        output::print(&format!("Valid: {} in {}.\n", counts[0], counts[1])).map(|()| Standing::Holds)
    }
}

#[derive(Debug, clap::Args)]
pub struct Init {
    /// Replace assize.yaml and the example files
    #[arg(short, long)]
    force: bool,
}

impl Init {
    pub fn run(self) -> Result<Standing> {
        let mut text = String::new();
        for (file, written) in scaffold::init(Path::new("."), self.force)? {
            text += &format!("{} {}\n", if written { "Wrote" } else { "Kept " }, inert(&file.to_string_lossy()));
        }
        output::print(&(text + "\nNext: assize run\n")).map(|()| Standing::Holds)
    }
}

#[derive(Debug, clap::Args)]
pub struct Create {
    name: String,
    /// What the user says
    #[arg(short, long, value_name = "TEXT")]
    input: String,
    /// Text that the output must hold. May repeat
    #[arg(short = 'c', long, value_name = "TEXT")]
    output_contains: Vec<String>,
    /// A tool that the agent must call. May repeat
    #[arg(short, long, value_name = "TOOL")]
    tools: Vec<String>,
}

impl Create {
    pub fn run(self) -> Result<Standing> {
        output::print(&scaffold::create(&self.name, &self.input, self.output_contains, self.tools)?)
            .map(|()| Standing::Holds)
    }
}
