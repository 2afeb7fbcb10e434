//! How to run, whatever is being judged.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{Config, Error, Result};

const MAX_REPEATS: u32 = 100;
const MAX_CONCURRENCY: usize = 10_000;

/// The options that every judging command shares. A run stores them, with the config's part merged in.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// Several make a panel. With none: `ASSIZE_JUDGE`, then the config's, then `embedded`.
    pub judges: Vec<String>,
    /// Takes the cases that the first judge leaves at `review` or `error`.
    pub escalate: Option<String>,
    /// The most calls in flight for each judge. With none, it adapts.
    pub concurrency: Option<usize>,
    pub repeats: u32,
    pub no_cache: bool,
    /// In US dollars.
    pub budget: Option<f64>,
    pub single_call: bool,
    pub batch: bool,
    /// Hand the cases to the workers of a PostgreSQL store.
    pub distribute: bool,
    /// `Some` turns redaction on, with the user's own patterns besides the built-in ones.
    pub redact: Option<Vec<String>>,
    pub withhold: Vec<String>,
    /// Judge in a shuffled order, and stop once the pass rate is known to be on one side of this gate.
    pub stop_early: Option<f64>,
    pub meta: IndexMap<String, String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            judges: Vec::new(),
            escalate: None,
            concurrency: None,
            repeats: 1,
            no_cache: false,
            budget: None,
            single_call: false,
            batch: false,
            distribute: false,
            redact: None,
            withhold: Vec::new(),
            stop_early: None,
            meta: IndexMap::new(),
        }
    }
}

impl Options {
    /// Checks the options, and adds what the environment and the config say.
    pub(crate) fn resolved(mut self, config: &Config) -> Result<Self> {
        self.check()?;
        if self.judges.is_empty() {
            let from_environment = std::env::var("ASSIZE_JUDGE").unwrap_or_default();
            self.judges =
                from_environment.split(',').map(str::trim).filter(|name| !name.is_empty()).map(Into::into).collect();
        }
        self.add_privacy(config);
        Ok(self)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let fault = if !(1..=MAX_REPEATS).contains(&self.repeats) {
            format!("repeats must be between 1 and {MAX_REPEATS}")
        } else if self.concurrency.is_some_and(|calls| !(1..=MAX_CONCURRENCY).contains(&calls)) {
            format!("concurrency must be between 1 and {MAX_CONCURRENCY}")
        } else if self.budget.is_some_and(|usd| !(usd >= 0.0 && usd.is_finite())) {
            "the budget must be an amount of US dollars, such as 2.50".to_owned()
        } else if self.batch && self.stop_early.is_some() {
            "a batch is paid for at once, so it cannot stop early".to_owned()
        } else {
            return self.stop_early.map_or(Ok(()), crate::gate::check_rate);
        };
        Err(Error::invalid(fault))
    }
}
