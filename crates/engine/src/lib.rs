//! The Rust API of assize: plan, run, store and analyse.
//!
//! Open an [`Engine`], make a [`Plan`] (for example with [`Engine::plan_judge`]), [execute](Plan::execute) it,
//! and read the [`Run`] and its outcomes from the [`Store`].

mod batch;
mod bench;
mod options;
mod privacy;
mod queue;
mod redacted;
mod retention;
mod run;
mod spool;
mod stored;

pub mod access;
pub mod activity;
pub mod agent;
pub mod agree;
pub mod audit;
pub mod browse;
pub mod compare;
pub mod config;
pub mod diff;
pub mod gate;
pub mod labels;
pub mod panel;
pub mod pipeline;
pub mod rank;
pub mod scoring;
pub mod store;
pub mod suite;
pub mod summary;
pub mod tune;

use std::sync::Arc;

pub use assize_core::{self as core, Error, ErrorKind, Result};
pub use assize_input as input;
pub use assize_judges as judges;
pub use assize_stats as stats;
pub use bench::Bench;
pub use config::Config;
pub use options::Options;
pub use pipeline::{Event, Plan, Watch};
pub use privacy::PrivacySettings;
pub use run::{History, Kind, Run, RunStatus, Seat, Spec, Totals};
pub use store::Store;

/// The format version of the saved JSON report.
pub const REPORT_VERSION: u32 = 1;

/// A store and the config that applies to it. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Engine {
    pub store: Store,
    pub config: Arc<Config>,
}

impl Engine {
    /// Opens the store at `location`, else [the project's](Config::store_location).
    pub async fn open(config: Config, location: Option<&str>) -> Result<Self> {
        let store = Store::open(&location.map_or_else(|| config.store_location(), str::to_owned)).await?;
        Ok(Self { store, config: Arc::new(config) })
    }
}
