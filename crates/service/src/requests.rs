//! The requests, and the groups of options that several of them share.

mod baseline;
mod compare;
mod diff;
mod finish;
mod judge;
mod judges;
mod judging;
mod labels;
mod resume;
mod runs;
mod suite;
mod team;

pub use compare::{Audit, Compare, Rank};
pub use diff::Diff;
pub use finish::carry_out;
pub use judge::Judge;
pub use judges::Judges;
pub use judging::{Input, Judging, Redacting};
pub use labels::{Agree, Label, Tune};
pub use resume::Resume;
pub use runs::{Delete, Runs, Show, ShowCase};
pub use suite::{RunSuite, Validate};
pub use team::{Activity, Export, Import};

use assize_core::{Error, Result};
use assize_report::Report;
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};

use crate::Context;

/// What a user can ask for. A request that makes a run is stored with it.
pub trait Request: clap::Args + Serialize + DeserializeOwned + JsonSchema {
    /// The caller shows the report, and [saves](crate::Output::save) it.
    fn run(self, context: &mut Context) -> impl Future<Output = Result<Report>>;
}

/// Refuses the first of `options` that is given, since it makes no sense `because` of another.
fn refuse_options(options: &[(&str, bool)], because: &str) -> Result<()> {
    match options.iter().find(|(_, is_given)| *is_given) {
        Some((name, _)) => Err(Error::invalid(format!("{name} cannot be used {because}"))),
        None => Ok(()),
    }
}
