//! Where a report goes.

use std::path::{Path, PathBuf};

use assize_core::{Error, Result};
use assize_report::{Format, Report, check_writable};
use assize_store::{Run, Store, activity::Action};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Debug, Clone, Default, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// What to print: text, json, jsonl, csv, markdown, junit or html [default: text]
    #[arg(long, value_name = "FORMAT")]
    #[serde(skip)]
    pub format: Option<Format>,
    /// Also write a report: .html, .xlsx, .csv, .json, .jsonl, .md, or .xml for JUnit. May repeat
    #[arg(long, value_name = "PATH")]
    pub output_file: Vec<PathBuf>,
    /// The format of every file, whatever its name.
    #[arg(skip)]
    #[serde(skip)]
    pub files_as: Option<Format>,
}

impl Output {
    /// Refuses, before anything is spent, a file of unknown format or one that cannot be written.
    pub fn check(&self) -> Result<()> {
        self.output_file.iter().try_for_each(|file| self.format_of(file).and_then(|_| check_writable(file)))
    }

    /// Refuses to replace `input`, which the request reads.
    pub(crate) fn spare(&self, input: &Path) -> Result<()> {
        let is_input = |file: &&PathBuf| {
            file.canonicalize().is_ok_and(|file| input.canonicalize().is_ok_and(|input| input == file))
        };
        match self.output_file.iter().find(is_input) {
            Some(file) => {
                Err(Error::invalid(format!("the report would replace {}, which is being read", file.display()))
                    .help("give --output-file another name"))
            }
            None => Ok(()),
        }
    }

    fn format_of(&self, file: &Path) -> Result<Format> {
        self.files_as.map_or_else(|| Format::of(file), Ok).or_else(|unknown| self.format.ok_or(unknown))
    }

    /// Writes the report's files.
    pub async fn save(&self, report: &Report) -> Result<()> {
        for file in &self.output_file {
            report.save(self.format_of(file)?, file).await?;
        }
        Ok(())
    }

    /// Records that `what` of `run` is leaving the store. Anything but text on the screen counts.
    pub(crate) async fn record_export(&self, store: &Store, run: &Run, what: &str) -> Result<()> {
        let printed = self.format.filter(|format| *format != Format::Text).map(|_| "standard output".to_owned());
        for to in printed.into_iter().chain(self.output_file.iter().map(|file| file.display().to_string())) {
            store.record(Action::Exported, &run.id, &format!("{what}, to {to}")).await?;
        }
        Ok(())
    }
}
