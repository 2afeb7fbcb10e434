//! The requests on a whole store: `export`, `import` and `activity`.

use std::{num::NonZeroU32, path::PathBuf};

use assize_core::Result;
use assize_report::{Report, figures::counted};
use assize_store::Copied;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Context, Request};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct Export {
    /// The file to write, such as backup.assize
    pub file: PathBuf,
    /// Export only this run, with the labels and rubrics. May repeat [default: every run]
    #[arg(long, value_name = "RUN")]
    pub run: Vec<String>,
}

impl Request for Export {
    async fn run(self, context: &mut Context) -> Result<Report> {
        let store = context.project().await?.store;
        let runs = futures::future::try_join_all(self.run.iter().map(|id| store.run(id))).await?;
        Ok(copied(&format!("Wrote {}", self.file.display()), &store.export(&self.file, &runs).await?))
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct Import {
    /// A file that `assize export` wrote
    pub file: PathBuf,
}

impl Request for Import {
    async fn run(self, context: &mut Context) -> Result<Report> {
        Ok(copied("Imported", &context.project().await?.store.import(&self.file).await?))
    }
}

fn copied(done: &str, Copied { runs, labels, rubrics, kept, .. }: &Copied) -> Report {
    let counts =
        [(runs, "run"), (labels, "label"), (rubrics, "rubric")].map(|(count, noun)| counted(*count, noun)).join(", ");
    let kept =
        if *kept == 0 { String::new() } else { format!(" The store already had {kept} more, and kept its own.") };
    Report::message(format!("{done}: {counts}.{kept}"))
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct Activity {
    /// Only what this person or token did
    #[arg(long, value_name = "NAME")]
    pub who: Option<String>,
    /// Only what was done to this run, rubric or token, by its id or name
    #[arg(long, value_name = "ID")]
    pub subject: Option<String>,
    /// The most entries to list [default: 50]
    #[arg(long, value_name = "N")]
    pub limit: Option<NonZeroU32>,
}

impl Request for Activity {
    async fn run(self, context: &mut Context) -> Result<Report> {
        let filter = assize_store::activity::Filter { who: self.who, subject: self.subject, before: None };
        let (entries, more) =
            context.project().await?.store.activity(&filter, self.limit.map_or(50, NonZeroU32::get)).await?;
        let asides = Vec::from_iter(more.map(|_| "There are older entries: raise --limit to see them.".to_owned()));
        Ok(Report { asides, ..assize_report::team::activity(&entries) })
    }
}
