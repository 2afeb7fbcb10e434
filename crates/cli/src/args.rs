//! The groups of options that several commands share, so that each means the same everywhere.

use assize_engine::{
    Bench, Engine, Error, Options, Plan, Result, Run,
    gate::Gates,
    input::{self, Shape},
    pipeline::Task,
};
use assize_report::runs;

use crate::{host, output::OutputArgs, progress};

/// Reads `KEY=VALUE`.
pub fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) =
        text.split_once('=').filter(|(key, _)| !key.trim().is_empty()).ok_or("write it as NAME=VALUE")?;
    Ok((key.trim().to_owned(), value.to_owned()))
}

/// Reads a fraction such as 0.8.
pub fn fraction(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|rate| (0.0..=1.0).contains(rate))
        .ok_or("write a fraction between 0 and 1, such as 0.8 for 80%")
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Input")]
pub struct InputArgs {
    /// Say which column holds a field, such as output=Reply. May repeat
    #[arg(long, value_name = "FIELD=HEADER", value_parser = pair)]
    pub column: Vec<(String, String)>,
    /// The sheet of a workbook [default: the one that has the columns]
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
}

impl InputArgs {
    pub fn options(&self, shape: Shape) -> input::Options {
        input::Options { columns: self.column.clone(), sheet: self.sheet.clone(), shape }
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Judging")]
pub struct JudgeArgs {
    /// embedded, or PROVIDER:MODEL such as ollama:llama3.3. Repeat it for a panel [default: ASSIZE_JUDGE, the config's, or embedded]
    #[arg(long, value_name = "NAME")]
    pub judge: Vec<String>,
    /// Send the cases that are left at review or error to this judge
    #[arg(long, value_name = "JUDGE")]
    pub escalate: Option<String>,
    /// The most calls in flight [default: adapts to the provider]
    #[arg(long, value_name = "N")]
    pub concurrency: Option<usize>,
    /// Ask each question this many times, and take the majority [default: 1]
    #[arg(long, value_name = "N")]
    pub repeats: Option<u32>,
    /// Ask again, even where a reply is stored
    #[arg(long)]
    pub no_cache: bool,
    /// Show the number of calls, their cost and one exact prompt, and call nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Stop before this many US dollars are spent
    #[arg(long, value_name = "USD")]
    pub budget: Option<f64>,
    /// Grade a whole rubric in one request
    #[arg(long)]
    pub single_call: bool,
    /// Use the provider's half-price batch API, which may take up to a day
    #[arg(long)]
    pub batch: bool,
    /// Hand the cases to the workers of a PostgreSQL store, and wait for them
    #[arg(long)]
    pub distribute: bool,
    /// Replace e-mail addresses, dates of birth, PINs, and phone, card, account and id numbers before anything is sent
    #[arg(long)]
    pub redact: bool,
    /// Redact, and also replace what this regular expression matches. May repeat
    #[arg(long, value_name = "REGEX")]
    pub redact_pattern: Vec<String>,
    /// Keep a column from the judge. May repeat
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    pub withhold: Vec<String>,
    /// Record this with the run. May repeat
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    pub meta: Vec<(String, String)>,
}

impl JudgeArgs {
    pub fn options(&self) -> Options {
        Options {
            judges: self.judge.clone(),
            escalate: self.escalate.clone(),
            concurrency: self.concurrency,
            repeats: self.repeats.unwrap_or(1),
            no_cache: self.no_cache,
            budget: self.budget,
            single_call: self.single_call,
            batch: self.batch,
            distribute: self.distribute,
            redact: (self.redact || !self.redact_pattern.is_empty()).then(|| self.redact_pattern.clone()),
            withhold: self.withhold.clone(),
            stop_early: None,
            meta: self.meta.iter().cloned().collect(),
        }
    }

    /// The judges that the options name. `stop_early` is the gate to stop at.
    pub fn bench(&self, engine: &Engine, stop_early: Option<f64>) -> Result<Bench> {
        Bench::open(&engine.config, Options { stop_early, ..self.options() }, host::judges(self.concurrency))
    }

    /// Runs `plan` under a progress bar. A dry run prints its forecast instead, and gives no run.
    pub async fn execute<T: Task>(&self, plan: Plan<T>, output: &OutputArgs) -> Result<Option<Run>> {
        if !self.dry_run {
            return progress::follow(async |watch| plan.execute(watch).await).await.map(Some);
        }
        let report = plan.forecast().await.map(|forecast| runs::forecast(&plan.run, &forecast));
        plan.discard().await?;
        output.print(&report?).await.map(|()| None)
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Gates")]
pub struct GateArgs {
    /// Exit 1 if the pass rate is below this fraction, such as 0.8
    #[arg(long, value_name = "X", value_parser = fraction)]
    pub min_pass_rate: Option<f64>,
    /// Exit 1 if the screens warn about any case
    #[arg(long)]
    pub fail_on_warning: bool,
}

impl GateArgs {
    pub fn gates(&self) -> Gates {
        Gates { min_pass_rate: self.min_pass_rate, fail_on_warning: self.fail_on_warning, ..Gates::default() }
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Gates")]
pub struct StopArgs {
    /// Judge in a shuffled order, and stop once the pass rate is known to be on one side of the gate
    #[arg(long)]
    pub stop_early: bool,
}

impl StopArgs {
    /// The pass rate to stop at, if stopping early was asked for.
    pub fn gate(&self, gates: &Gates) -> Result<Option<f64>> {
        let missing = || Error::invalid("--stop-early needs a gate to decide").help("add --min-pass-rate, such as 0.8");
        self.stop_early.then(|| gates.min_pass_rate.ok_or_else(missing)).transpose()
    }
}
