//! How to judge and what to gate on. The command line, the API and Python all take their options from these types.

use std::time::Duration;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

const MAX_REPEATS: u32 = 100;
const MAX_CONCURRENCY: usize = 10_000;

/// The options that every judging command shares. A run stores them, with the config's part merged in.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
#[command(next_help_heading = "Judging")]
pub struct Options {
    /// embedded, or PROVIDER:MODEL such as ollama:llama3.3. Repeat it for a panel [default: ASSIZE_JUDGE, the config's, or embedded]
    #[arg(long = "judge", value_name = "NAME")]
    #[serde(alias = "judge")]
    #[schemars(rename = "judge")]
    pub judges: Vec<String>,
    /// Send the cases that are left at review or error to this judge
    #[arg(long, value_name = "JUDGE")]
    pub escalate: Option<String>,
    /// The most calls in flight [default: adapts to the provider]
    #[arg(long, value_name = "N")]
    pub concurrency: Option<usize>,
    /// Ask each question this many times, and take the majority
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub repeats: u32,
    /// Ask again, even where a reply is stored
    #[arg(long)]
    pub no_cache: bool,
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
    /// `Some` turns redaction on, with the user's own patterns besides the built-in ones.
    #[arg(skip)]
    #[schemars(skip)]
    pub redact: Option<Vec<String>>,
    /// Keep a column from the judge. May repeat
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    #[schemars(extend("separator" = ","))]
    pub withhold: Vec<String>,
    /// Judge in a shuffled order, and stop once the pass rate is known to be on one side of this gate.
    #[arg(skip)]
    #[schemars(skip)]
    pub stop_early: Option<f64>,
    /// Record this with the run. May repeat
    #[arg(long, value_name = "KEY=VALUE", value_parser = pairs::parse)]
    #[serde(with = "pairs")]
    #[schemars(with = "IndexMap<String, String>")]
    pub meta: Vec<(String, String)>,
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
            meta: Vec::new(),
        }
    }
}

impl Options {
    pub fn check(&self) -> Result<()> {
        let fault = if !(1..=MAX_REPEATS).contains(&self.repeats) {
            format!("repeats must be between 1 and {MAX_REPEATS}")
        } else if self.concurrency.is_some_and(|calls| !(1..=MAX_CONCURRENCY).contains(&calls)) {
            format!("concurrency must be between 1 and {MAX_CONCURRENCY}")
        } else if self.budget.is_some_and(|usd| !(usd >= 0.0 && usd.is_finite())) {
            "the budget must be an amount of US dollars, such as 2.50".to_owned()
        } else if self.batch && self.stop_early.is_some() {
            "a batch is paid for at once, so it cannot stop early".to_owned()
        } else {
            return Ok(());
        };
        Err(Error::invalid(fault))
    }

    pub fn privacy(&self) -> PrivacySettings {
        PrivacySettings { redact: self.redact.clone(), withhold: self.withhold.clone() }
    }

    /// Privacy settings only ever add up.
    pub fn add_privacy(&mut self, more: &PrivacySettings) {
        let mut privacy = self.privacy();
        privacy.add(more);
        PrivacySettings { redact: self.redact, withhold: self.withhold } = privacy;
    }
}

/// The part of a run's options that says what may be sent.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PrivacySettings {
    pub redact: Option<Vec<String>>,
    pub withhold: Vec<String>,
}

impl PrivacySettings {
    pub fn add(&mut self, more: &Self) {
        let add_new = |list: &mut Vec<String>, more: &[String]| {
            for item in more {
                if !list.contains(item) {
                    list.push(item.clone());
                }
            }
        };
        add_new(&mut self.withhold, &more.withhold);
        if let Some(patterns) = &more.redact {
            add_new(self.redact.get_or_insert_default(), patterns);
        }
    }
}

/// The conditions on a run that set its exit code. A run stores them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
#[command(next_help_heading = "Gates")]
pub struct Gates {
    /// Exit 1 if the pass rate is below this fraction, such as 0.8
    #[arg(long, value_name = "X")]
    pub min_pass_rate: Option<f64>,
    #[arg(skip)]
    #[schemars(skip)]
    pub max_failures: Option<u64>,
    /// Exit 1 if the screens warn about any case
    #[arg(long)]
    pub fail_on_warning: bool,
    /// Whether a suite's critical cases must pass, whatever the other gates tolerate.
    #[arg(skip)]
    #[schemars(skip)]
    pub on_critical: bool,
    /// Exit 1 if this run is worse than that one: a run's id, latest, or a saved JSON report
    #[arg(long, value_name = "RUN")]
    pub baseline: Option<String>,
    /// The id of the run that the baseline held when it was first read. A file may have been replaced since.
    #[arg(skip)]
    #[schemars(skip)]
    pub baseline_run: Option<String>,
    /// A larger drop from the baseline that is not significant exits 3 [default: 0.05]
    #[arg(long, value_name = "X")]
    pub margin: Option<f64>,
    /// In a comparison, the least that B's win rate must be.
    #[arg(skip)]
    #[schemars(skip)]
    pub min_win_rate: Option<f64>,
}

impl Gates {
    pub fn check(&self) -> Result<()> {
        if let Some(rate) =
            self.min_pass_rate.into_iter().chain(self.min_win_rate).find(|rate| !(0.0..=1.0).contains(rate))
        {
            return Err(Error::invalid(format!("{rate} is not a fraction between 0 and 1"))
                .help("write a rate such as 0.8 for 80%"));
        }
        if self.margin.is_some() && self.baseline.is_none() {
            return Err(Error::invalid("--margin needs a --baseline"));
        }
        Self::margin_or_default(self.margin).map(drop)
    }

    /// The largest drop from a baseline that may be called `same` for want of significance.
    pub fn margin_or_default(margin: Option<f64>) -> Result<f64> {
        match margin.unwrap_or(0.05) {
            margin @ 0.0..1.0 => Ok(margin),
            margin => Err(Error::invalid(format!("a margin of {margin} is not a fraction below 1"))
                .help("write 5 points as 0.05")),
        }
    }

    /// Whether one of them says how many cases must pass.
    pub fn on_quality(&self) -> bool {
        self.min_pass_rate.is_some() || self.max_failures.is_some()
    }
}

/// A time limit in seconds.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
pub struct Seconds(f64);

impl Seconds {
    const WEEK: f64 = 7.0 * 24.0 * 3600.0;

    pub fn duration(self) -> Duration {
        Duration::from_secs_f64(self.0)
    }
}

impl TryFrom<f64> for Seconds {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        let valid = seconds > 0.0 && seconds <= Self::WEEK;
        valid.then_some(Self(seconds)).ok_or("a time-out is a number of seconds, above 0 and at most a week")
    }
}

/// Named values, which are `NAME=VALUE` on a command line and an object in JSON.
pub mod pairs {
    use indexmap::IndexMap;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn parse(text: &str) -> Result<(String, String), &'static str> {
        let (key, value) =
            text.split_once('=').filter(|(key, _)| !key.trim().is_empty()).ok_or("write it as NAME=VALUE")?;
        Ok((key.trim().to_owned(), value.to_owned()))
    }

    pub fn serialize<S: Serializer>(pairs: &[(String, String)], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(pairs.iter().map(|(key, value)| (key, value)))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<(String, String)>, D::Error> {
        IndexMap::<String, String>::deserialize(deserializer).map(Vec::from_iter)
    }
}
