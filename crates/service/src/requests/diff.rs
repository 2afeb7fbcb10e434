//! `assize diff`.

use assize_core::Result;
use assize_report::Report;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Context, Request};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct Diff {
    /// The baseline: a run's id, or a saved JSON report
    pub base: String,
    /// The new run: an id, latest, or a saved JSON report
    pub new: String,
    /// A larger drop that is not significant is unclear rather than the same [default: 0.05]
    #[arg(long, value_name = "X")]
    pub margin: Option<f64>,
}

impl Request for Diff {
    async fn run(self, context: &mut Context) -> Result<Report> {
        let (base, new) = (context.snapshot(&self.base).await?, context.snapshot(&self.new).await?);
        let (base, new) = tokio::try_join!(base, new)?;
        assize_analysis::diff::Diff::between(&base, &new, self.margin).await.map(assize_report::diff::report)
    }
}
