//! `assize label`, `assize agree` and `assize tune`.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use assize_analysis::{
    agree,
    labels::{self, Form, ImportOptions},
    spool::blocking,
};
use assize_core::{Error, ErrorKind, Result};
use assize_input::Source;
use assize_report::{Report, check_writable, sheet};
use assize_stats::agreement::Level;
use assize_store::{Kind, Run, Store, activity::Action};
use assize_tasks::tune::TuneOptions;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::refuse_options;
use crate::{Context, Project, Request};

/// The kinds of run that have labels. An audit has none, so `latest` passes over it.
const LABELLED: &[Kind] = &[Kind::Judge, Kind::Suite, Kind::Compare];

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct Label {
    /// A run's id, or latest
    pub run: String,
    /// Draw this many cases. The same number gives the same cases again, and a larger one adds to them [default: 100]
    #[arg(long, value_name = "N")]
    pub sample: Option<u64>,
    /// Leave the cases that someone has already labelled off the sheet
    #[arg(long)]
    pub unlabelled: bool,
    /// Ask for a grade on this criterion too, or on `all`. May repeat
    #[arg(long, value_name = "NAME")]
    pub criterion: Vec<String>,
    /// The sheet to write: .xlsx or .csv [default: labels-RUN-N.xlsx]
    #[arg(long, value_name = "PATH")]
    pub output_file: Option<PathBuf>,
    /// Import filled sheets, one for each rater
    #[arg(long, value_name = "FILE", num_args = 1..)]
    pub import: Vec<PathBuf>,
    /// Who filled the sheet [default: its `rater` column, or else the file's name]
    #[arg(long, value_name = "NAME")]
    pub rater: Option<String>,
    /// The workbook's sheet to import
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
    /// Write the cases that people approved or corrected as a suite file
    #[arg(long, value_name = "PATH")]
    pub export_gold: Option<PathBuf>,
    /// Replace the file to write, if it exists
    #[arg(long)]
    pub force: bool,
}

impl Label {
    /// It does one of three things, and refuses the options of the others.
    fn check(&self) -> Result<()> {
        let of_drawing = [
            ("--sample", self.sample.is_some()),
            ("--unlabelled", self.unlabelled),
            ("--criterion", !self.criterion.is_empty()),
            ("--output-file", self.output_file.is_some()),
        ];
        let of_importing = [("--rater", self.rater.is_some()), ("--sheet", self.sheet.is_some())];
        match (self.import.is_empty(), self.export_gold.is_some()) {
            (false, true) => Err(Error::invalid("--import cannot be used with --export-gold")),
            (false, false) => refuse_options(&of_drawing, "with --import"),
            (true, true) => {
                refuse_options(&of_drawing, "with --export-gold").and(refuse_options(&of_importing, "without --import"))
            }
            (true, false) => refuse_options(&of_importing, "without --import"),
        }
    }

    async fn draw(self, form: &Form<'_>, store: &Store, run: &Run) -> Result<Report> {
        let size = self.sample.unwrap_or(100);
        let file = self.output_file.unwrap_or_else(|| format!("labels-{}-{size}.xlsx", run.id).into());
        let render = match file.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("xlsx") => sheet::xlsx,
            Some("csv") => sheet::csv,
            _ => return Err(Error::invalid(format!("{} must end in .xlsx or .csv", file.display()))),
        };
        let criteria = match self.criterion.iter().any(|name| name == "all") {
            true => form.questions.iter().map(|question| question.name.clone()).collect(),
            false => self.criterion,
        };
        let mut sheet = form.sheet(size, &criteria).await?;
        if self.unlabelled {
            form.drop_labelled(&mut sheet).await?;
        }
        write(&file, &render(&sheet)?, self.force)?;
        store.record(Action::Exported, &run.id, &format!("sample, to {}", file.display())).await?;
        Ok(assize_report::labels::drawn(&sheet, &file.to_string_lossy()))
    }
}

impl Request for Label {
    async fn run(self, context: &mut Context) -> Result<Report> {
        self.check()?;
        let (Project { store, .. }, run) = context.stored(LABELLED, &self.run).await?;
        let form = Form::of(&store, &run).await?;
        if let Some(file) = &self.export_gold {
            let gold = labels::gold(&store, &run).await?;
            write(file, gold.yaml.as_bytes(), self.force)?;
            store.record(Action::Exported, &run.id, &format!("gold cases, to {}", file.display())).await?;
            Ok(assize_report::labels::exported(&gold, &run.id, &file.to_string_lossy()))
        } else if self.import.is_empty() {
            self.draw(&form, &store, &run).await
        } else {
            let sources = self.import.iter().map(|file| context.source(file)).collect::<Result<_>>()?;
            let imported = form.import(sources, &ImportOptions { rater: self.rater, sheet: self.sheet }).await?;
            Ok(assize_report::labels::imported(&imported))
        }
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

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct Agree {
    /// A run's id, or latest; or with --human, a table of ratings
    #[arg(value_name = "RUN|FILE")]
    pub subject: PathBuf,
    /// The columns with people's ratings: one for each rater, or one that holds lists. On a run, its file's
    #[arg(long, value_name = "COL[,COL…]", value_delimiter = ',')]
    #[schemars(extend("separator" = ","))]
    pub human: Vec<String>,
    /// The column with the judge's ratings. Without it, a run's own verdicts are measured, and a table's raters against each other
    #[arg(long, value_name = "COL")]
    pub predicted: Option<String>,
    /// What the ratings are [default: worked out from them]
    #[arg(long, value_parser = PossibleValuesParser::new(["nominal", "ordinal", "interval"])
        .try_map(|name| serde_json::from_value::<Level>(name.into())))]
    #[schemars(with = "Option<String>")]
    pub level: Option<Level>,
    /// Worded ratings from lowest to highest, such as low,medium,high
    #[arg(long, value_name = "WORDS", value_delimiter = ',')]
    #[schemars(extend("separator" = ","))]
    pub order: Vec<String>,
    /// Also measure each value of this column by itself, such as each criterion or system
    #[arg(long, value_name = "COL")]
    pub by: Option<String>,
    /// The column with the judge's explanations
    #[arg(long, value_name = "COL")]
    pub explanation: Option<String>,
    /// The workbook's sheet to read
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
    /// Vouch that the labelled rows were drawn at random, and correct the pass rate by them
    #[arg(long)]
    pub random_sample: bool,
    /// The judge's allowance in the test of whether it may replace a rater: 0.2 for experts, 0.1 for a crowd
    #[arg(long, value_name = "X")]
    pub allowance: Option<f64>,
}

impl Request for Agree {
    async fn run(self, context: &mut Context) -> Result<Report> {
        let Self { subject, human, predicted, level, order, by, explanation, sheet, random_sample, allowance } = self;
        let source = context.source(&subject)?;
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
            blocking(move || agree::table(source, &options)).await?
        } else {
            let found = context.stored(LABELLED, &subject.to_string_lossy()).await;
            let (project, run) = found.map_err(|error| match error.kind {
                ErrorKind::NotFound if subject.is_file() || !matches!(source, Source::Path(_)) => {
                    Error::invalid("no column is named for people's ratings")
                        .help("name them, and the judge's, as in --human ann,bob --predicted judge")
                }
                _ => error,
            })?;
            if level.is_some() || !order.is_empty() || explanation.is_some() || sheet.is_some() {
                return Err(Error::invalid("--level, --order, --explanation and --sheet are for a table")
                    .help("leave them out: a run has its own verdicts and scale"));
            }
            agree::run(&project.store, &run, &agree::RunOptions { human, predicted, by, random_sample, allowance })
                .await?
        };
        Ok(assize_report::agree::view(&found))
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct Tune {
    /// A run's id, or latest
    pub run: String,
    /// The rubric to write, if there is a gain [default: rubric-RUN.yaml]
    #[arg(long, value_name = "PATH")]
    pub output_file: Option<PathBuf>,
    /// Replace that file, if it exists
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub options: TuneOptions,
}

impl Request for Tune {
    async fn run(self, context: &mut Context) -> Result<Report> {
        let (Project { store, config }, run) = context.stored(LABELLED, &self.run).await?;
        let file = self.output_file.unwrap_or_else(|| format!("rubric-{}.yaml", run.id).into());
        if file.exists() && !self.force {
            return Err(taken(&file));
        }
        check_writable(&file)?;
        let tuning =
            assize_tasks::tune::tune(&store, &config, &run, &self.options, &context.given.judges, &context.watch)
                .await?;
        tuning.rubric.iter().try_for_each(|rubric| write(&file, rubric.as_bytes(), self.force))?;
        Ok(assize_report::labels::tuned(&tuning, tuning.improved.then(|| file.to_string_lossy()).as_deref()))
    }
}
