//! `assize label`, `assize agree` and `assize tune`.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use assize_engine::{
    Error, ErrorKind, Result,
    activity::Action,
    agree,
    gate::Standing,
    input::Source,
    labels::{self, Form, ImportOptions},
    stats::agreement::Level,
    tune,
};
use assize_report::{Format, sheet};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::{App, host, output::OutputArgs, progress};

#[derive(Debug, clap::Args)]
pub struct Label {
    /// A run's id, or latest
    run: String,
    /// Draw this many cases. The same number gives the same cases again, and a larger one adds to them
    #[arg(long, value_name = "N", default_value_t = 100, conflicts_with_all = ["import", "export_gold"])]
    sample: u64,
    /// Leave the cases that someone has already labelled off the sheet
    #[arg(long, conflicts_with_all = ["import", "export_gold"])]
    unlabelled: bool,
    /// Ask for a grade on this criterion too, or on `all`. May repeat
    #[arg(long, value_name = "NAME", conflicts_with_all = ["import", "export_gold"])]
    criterion: Vec<String>,
    /// The sheet to write: .xlsx or .csv [default: labels-RUN-N.xlsx]
    #[arg(long, value_name = "PATH", conflicts_with_all = ["import", "export_gold"])]
    output_file: Option<PathBuf>,
    /// Import filled sheets, one for each rater
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "export_gold")]
    import: Vec<PathBuf>,
    /// Who filled the sheet [default: its `rater` column, or else the file's name]
    #[arg(long, value_name = "NAME", requires = "import")]
    rater: Option<String>,
    /// The workbook's sheet to import
    #[arg(long, value_name = "NAME", requires = "import")]
    sheet: Option<String>,
    /// Write the cases that people approved or corrected as a suite file
    #[arg(long, value_name = "PATH")]
    export_gold: Option<PathBuf>,
    /// Replace the file to write, if it exists
    #[arg(long)]
    force: bool,
    /// What to print: text or json [default: text]
    #[arg(long, value_name = "FORMAT")]
    format: Option<Format>,
}

impl Label {
    pub async fn run(self, app: &App) -> Result<Standing> {
        let (engine, run) = app.labelled(&self.run).await?;
        let form = Form::of(&engine.store, &run).await?;
        let report = if let Some(file) = &self.export_gold {
            let gold = labels::gold(&engine.store, &run).await?;
            write(file, gold.yaml.as_bytes(), self.force)?;
            engine.store.record(Action::Exported, &run.id, &format!("gold cases, to {}", file.display())).await?;
            assize_report::labels::exported(&gold, &run.id, &file.to_string_lossy())
        } else if !self.import.is_empty() {
            let sources = self.import.iter().map(Source::from_arg).collect();
            assize_report::labels::imported(
                &form.import(sources, &ImportOptions { rater: self.rater, sheet: self.sheet }).await?,
            )
        } else {
            let file = self.output_file.unwrap_or_else(|| format!("labels-{}-{}.xlsx", run.id, self.sample).into());
            let render = match file.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
                Some("xlsx") => sheet::xlsx,
                Some("csv") => sheet::csv,
                _ => return Err(Error::invalid(format!("{} must end in .xlsx or .csv", file.display()))),
            };
            let criteria = match self.criterion.iter().any(|name| name == "all") {
                true => form.questions.iter().map(|question| question.name.clone()).collect(),
                false => self.criterion,
            };
            let mut sheet = form.sheet(self.sample, &criteria).await?;
            if self.unlabelled {
                form.drop_labelled(&mut sheet).await?;
            }
            write(&file, &render(&sheet)?, self.force)?;
            engine.store.record(Action::Exported, &run.id, &format!("sample, to {}", file.display())).await?;
            assize_report::labels::drawn(&sheet, &file.to_string_lossy())
        };
        OutputArgs { format: self.format, output_file: Vec::new(), files_as: None }.deliver(&report).await
    }
}

fn taken(file: &Path) -> Error {
    Error::invalid(format!("{} exists, and may hold someone's work", file.display()))
        .help("name another file, or replace it with --force")
}

/// Writes a file that people go on to edit, so one that exists is replaced only with `force`.
fn write(file: &Path, bytes: &[u8], force: bool) -> Result<()> {
    let written = || {
        fs::create_dir_all(file.parent().unwrap_or(file))?;
        if force { fs::File::create(file) } else { fs::File::create_new(file) }?.write_all(bytes)
    };
    written().map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => taken(file),
        _ => Error::invalid(format!("cannot write {}: {error}", file.display())),
    })
}

#[derive(Debug, clap::Args)]
pub struct Agree {
    /// A run's id, or latest; or with --human, a table of ratings
    #[arg(value_name = "RUN|FILE")]
    subject: PathBuf,
    /// The columns with people's ratings: one for each rater, or one that holds lists. On a run, its file's
    #[arg(long, value_name = "COL[,COL…]", value_delimiter = ',')]
    human: Vec<String>,
    /// The column with the judge's ratings. Without it, people are compared with each other
    #[arg(long, value_name = "COL", requires = "human")]
    predicted: Option<String>,
    /// What the ratings are [default: worked out from them]
    #[arg(long, requires = "human", value_parser = PossibleValuesParser::new(["nominal", "ordinal", "interval"])
        .try_map(|name| serde_json::from_value::<Level>(name.into())))]
    level: Option<Level>,
    /// Worded ratings from lowest to highest, such as low,medium,high
    #[arg(long, value_name = "WORDS", value_delimiter = ',', requires = "human")]
    order: Vec<String>,
    /// Also measure each value of this column by itself, such as each criterion or system
    #[arg(long, value_name = "COL")]
    by: Option<String>,
    /// The column with the judge's explanations
    #[arg(long, value_name = "COL", requires = "human")]
    explanation: Option<String>,
    /// The workbook's sheet to read
    #[arg(long, value_name = "NAME", requires = "human")]
    sheet: Option<String>,
    /// Vouch that the labelled rows were drawn at random, and correct the pass rate by them
    #[arg(long)]
    random_sample: bool,
    /// The judge's allowance in the test of whether it may replace a rater: 0.2 for experts, 0.1 for a crowd
    #[arg(long, value_name = "X")]
    allowance: Option<f64>,
    #[command(flatten)]
    output: OutputArgs,
}

impl Agree {
    pub async fn run(self, app: &App) -> Result<Standing> {
        let Self { subject, human, predicted, level, order, by, explanation, sheet, random_sample, allowance, output } =
            self;
        output.check(&[&subject])?;
        let source = host::source(&subject);
        let may_be_run = matches!(&source, Source::Path(path) if !path.exists() && path.extension().is_none());
        let found = if !human.is_empty() && !may_be_run {
            let options = agree::TableOptions {
                human,
                predicted,
                level,
                order,
                by,
                explanation,
                random_sample,
                allowance,
                sheet,
            };
            agree::table(source, &options)?
        } else {
            let (engine, run) = app.labelled(&subject.to_string_lossy()).await.map_err(|error| match error.kind {
                ErrorKind::NotFound if subject.is_file() => Error::invalid("no column is named for people's ratings")
                    .help("name them, and the judge's, as in --human ann,bob --predicted judge"),
                _ => error,
            })?;
            if predicted.is_some() || level.is_some() || !order.is_empty() || explanation.is_some() || sheet.is_some() {
                return Err(Error::invalid("--predicted, --level, --order, --explanation and --sheet are for a table")
                    .help("leave them out: a run has its own verdicts and scale"));
            }
            agree::run(&engine.store, &run, &agree::RunOptions { human, by, random_sample, allowance }).await?
        };
        output.deliver(&assize_report::agree::view(&found)).await
    }
}

#[derive(Debug, clap::Args)]
pub struct Tune {
    /// A run's id, or latest
    run: String,
    /// The rubric to write, if there is a gain [default: rubric-RUN.yaml]
    #[arg(long, value_name = "PATH")]
    output_file: Option<PathBuf>,
    /// Replace that file, if it exists
    #[arg(long)]
    force: bool,
    /// Fit only the threshold and the embedded judge's calibration, which need no call
    #[arg(long)]
    no_calls: bool,
    /// Stop before spending more than this many US dollars
    #[arg(long, value_name = "USD")]
    budget: Option<f64>,
    /// What to print: text or json [default: text]
    #[arg(long, value_name = "FORMAT")]
    format: Option<Format>,
}

impl Tune {
    pub async fn run(self, app: &App) -> Result<Standing> {
        let (engine, run) = app.labelled(&self.run).await?;
        let file = self.output_file.unwrap_or_else(|| format!("rubric-{}.yaml", run.id).into());
        if file.exists() && !self.force {
            return Err(taken(&file));
        }
        let options = tune::Options { no_calls: self.no_calls, budget: self.budget };
        let tuning = progress::follow(async |watch| engine.tune(&run, &options, watch).await).await?;
        tuning.rubric.iter().try_for_each(|rubric| write(&file, rubric.as_bytes(), self.force))?;
        let report = assize_report::labels::tuned(&tuning, tuning.improved.then(|| file.to_string_lossy()).as_deref());
        OutputArgs { format: self.format, output_file: Vec::new(), files_as: None }.deliver(&report).await
    }
}
