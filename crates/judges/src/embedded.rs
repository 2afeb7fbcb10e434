//! The embedded judge: a small model, run in process, that answers narrow questions.

use std::path::PathBuf;

use assize_core::{Error, Narrow, Reply, Result};

/// The embedded judge. Opening it is cheap; the model is fetched and loaded when first needed.
#[derive(Debug)]
pub struct Embedded {
    identity: String,
}

impl Embedded {
    /// The most tokens that the model reads at once. Longer texts are checked piece by piece, never cut.
    pub const WINDOW: usize = 512;

    /// The judge on the weights in `folder`, or else on the default model from the model hub.
    pub fn open(folder: Option<PathBuf>) -> Result<Self> {
        let identity = folder.map_or_else(|| "google/flan-t5-base".into(), |folder| folder.display().to_string());
        Ok(Self { identity })
    }

    /// Names the weights, prompts and calibration. Replies are cached under it.
    pub fn identity(&self) -> &str {
        &self.identity
    }

    /// Downloads the model unless it is there already, reporting bytes done and bytes in all.
    pub async fn prepare(&self, _progress: &(dyn Fn(u64, u64) + Sync)) -> Result<()> {
        Ok(())
    }

    /// Answers with the JSON of an [`assize_core::Evidence`] as the reply's text.
    pub async fn ask(&self, _question: &Narrow) -> Result<Reply> {
        Err(Error::unavailable("the embedded judge has no model yet"))
    }
}
