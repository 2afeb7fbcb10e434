//! A run: the stored record of judging some cases.

use std::{collections::BTreeSet, ops::AddAssign};

use assize_core::{
    Error, Gates, Key, Options, PrivacySettings, Reading, Result, Rubric, Spend,
    grading::Style,
    privacy::Privacy,
    prompt::{Setting, same_name},
};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

/// The format version of the saved JSON report.
pub const REPORT_VERSION: u32 = 1;

#[derive(Debug, Clone, Serialize)]
pub struct Run {
    pub id: String,
    /// What the store's tables know it by.
    #[serde(skip)]
    pub number: i64,
    pub kind: Kind,
    pub status: RunStatus,
    /// Why it stopped before the end.
    pub cause: Option<String>,
    pub started: DateTime<Utc>,
    /// When it was last worked on.
    pub updated: DateTime<Utc>,
    pub spec: Spec,
    pub totals: Totals,
    /// Its task's summary, as of the last time that it ended.
    pub summary: Option<Value>,
}

/// The command that made a run, which decides the type of its outcomes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Judge,
    Suite,
    Compare,
    Audit,
    Tune,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    /// Its cases are stored, and nothing has been asked. Such a run is not listed.
    Planned,
    /// Waiting for workers, or being judged by them.
    Queued,
    Running,
    Done,
    /// Ended early, since its gate was sure to hold.
    GateHeld,
    /// Ended early, since its gate was sure to be lost.
    GateLost,
    /// The budget, the judge or the store stopped it.
    Stopped,
    Cancelled,
    /// Its process died.
    Interrupted,
}

/// All that is needed to carry a run on, or to rebuild its prompts.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Spec {
    /// The version of assize that planned it.
    pub version: String,
    /// The request that made it, as the user gave it.
    #[serde(default)]
    pub request: Value,
    pub input: Reading,
    pub options: Options,
    /// The gates that it was run under, with the config's part merged in.
    #[serde(default)]
    pub gates: Gates,
    pub judges: Vec<RunJudge>,
    /// The judges that grade every case, by their index in `judges`.
    pub panel: Vec<usize>,
    pub escalate: Option<usize>,
    pub setting: Setting,
    /// The user's own screen patterns: each file's name and text.
    pub screens: Vec<(String, String)>,
    /// Set when one rubric grades every case.
    pub rubric: Option<Rubric>,
    /// A hash of what is asked and how it is scored. With the judges, it says whether two runs are comparable.
    pub questions: Key,
    /// What else its kind of task needs.
    pub task: Value,
    pub history: History,
    /// What the user should know about the plan.
    pub notes: Vec<String>,
    /// The privacy settings that its earlier cases were sent under, where it was carried on under stricter ones.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_privacy: Vec<PrivacySettings>,
}

/// A judge, as a run records it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunJudge {
    pub name: String,
    /// A hash of its endpoint, model and parameters.
    pub fingerprint: Key,
    pub style: Style,
    /// Whether case text leaves the machine.
    pub hosted: bool,
    /// A function that the user gave no name. Its fingerprint is new in each run, so no other run has its replies.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unnamed: bool,
}

impl RunJudge {
    /// What two runs must share for their grades to be compared.
    pub fn likeness(&self) -> Key {
        if self.unnamed { Key::of([&self.name]) } else { self.fingerprint }
    }
}

/// What was being tested.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct History {
    /// The git commit of the working folder.
    pub commit: Option<String>,
    /// A hash of the agent's config.
    pub agent: Option<Key>,
}

/// What a run asked for and paid. Cached replies cost it nothing.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    pub calls: u64,
    pub cached: u64,
    /// Requests that were sent and never answered. They may be billed, so `spend` counts each at its expected cost.
    /// A report gives this beside the run's status, and not in its summary.
    #[serde(default, skip_serializing)]
    pub abandoned: u64,
    #[serde(flatten)]
    pub spend: Spend,
    /// The model versions that answered.
    pub models: BTreeSet<String>,
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.cached += other.cached;
        self.abandoned += other.abandoned;
        self.spend += other.spend;
        self.models.extend(other.models);
    }
}

/// What a run would ask and cost. It leaves out second tries and escalations, which depend on the replies.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Forecast {
    pub cases: u64,
    pub calls: u64,
    pub cached: u64,
    /// An estimate.
    #[serde(flatten)]
    pub spend: Spend,
    /// The first request that would be sent, exactly.
    pub prompt: Option<String>,
}

impl Run {
    /// Whether a process or the workers are judging it.
    pub fn is_live(&self) -> bool {
        matches!(self.status, RunStatus::Running | RunStatus::Queued)
    }

    /// Whether it can be judged in parts, by workers.
    pub fn suits_workers(&self) -> bool {
        let options = &self.spec.options;
        matches!(self.kind, Kind::Judge | Kind::Suite | Kind::Compare) && !options.batch && options.stop_early.is_none()
    }

    /// The stored summary as its task's type, once the run has ended.
    pub fn summary<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        self.summary.as_ref().map(|summary| T::deserialize(summary).map_err(crate::damaged)).transpose()
    }

    /// Refuses a run whose cases have no pass or fail verdicts.
    pub fn require_verdicts(&self) -> Result<()> {
        match self.kind {
            Kind::Judge | Kind::Suite => Ok(()),
            other => {
                Err(Error::invalid(format!("run {} comes from `{}`, so it has no verdicts", self.id, other.name()))
                    .help("name a run of `judge` or `run`; `assize runs` lists them"))
            }
        }
    }
}

impl Spec {
    /// The value of `questions` in a run that does not record them. It matches no other run.
    pub const UNKNOWN_QUESTIONS: Key = Key([0; 16]);

    /// The task's own part, as its type.
    pub fn task<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.task).map_err(crate::damaged)
    }

    /// What may be sent of its cases.
    pub fn privacy(&self) -> Result<Privacy> {
        let withheld: Vec<_> =
            self.options.withhold.iter().cloned().chain(self.withheld_fields(&self.setting.columns)).collect();
        Privacy::new(self.options.redact.as_deref(), &withheld)
    }

    /// The fields among `columns` that were read from a withheld header.
    pub fn withheld_fields(&self, columns: &[(String, String)]) -> Vec<String> {
        // A field that was read from `inputs.context` is withheld by either name, too.
        let is_withheld = |header: &str| {
            let mut names = header.split(['.', '[']).chain([header]);
            names.any(|own| self.options.withhold.iter().any(|name| same_name(name, own)))
        };
        columns.iter().filter(|(_, header)| is_withheld(header)).map(|(field, _)| field.clone()).collect()
    }

    /// The names of the judges that grade every case.
    pub fn panel_names(&self) -> Vec<&str> {
        self.panel.iter().map(|judge| self.judges[*judge].name.as_str()).collect()
    }
}

impl Kind {
    /// The command's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Judge => "judge",
            Self::Suite => "run",
            Self::Compare => "compare",
            Self::Audit => "audit",
            Self::Tune => "tune",
        }
    }
}

impl RunStatus {
    /// The status in plain words.
    pub fn words(self) -> &'static str {
        match self {
            Self::Planned => "planned",
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Done => "done",
            Self::GateHeld | Self::GateLost => "stopped early",
            Self::Stopped => "stopped",
            Self::Cancelled => "cancelled",
            Self::Interrupted => "interrupted",
        }
    }
}
