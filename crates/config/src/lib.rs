//! The project's config file, `assize.yaml`, and the rubrics that a name can stand for.

mod agent;
mod files;
mod rubrics;
mod sign_in;
mod suites;

pub use agent::{AgentConfig, AgentKind, CommandLine, expand};
pub use files::read_text;
pub use rubrics::Rubrics;
pub use sign_in::SignIn;
pub use suites::{Defaults, Execution, GraderDefaults, LlmDefaults, SuiteConfig, Thresholds, judge_name};

use std::path::{Path, PathBuf};

use assize_core::{Error, PrivacySettings, Result, yaml};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const FILE_NAMES: [&str; 4] = ["assize.yaml", "assize.yml", "evaldeck.yaml", "evaldeck.yml"];

const DEFAULT_STORE: &str = ".assize";

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The judge, or several for a panel, where the command names none.
    pub judge: Names,
    /// Settings for judges, and custom endpoints, by name.
    pub judges: assize_judges::Settings,
    /// When set, every other judge is refused.
    pub allowed_judges: Option<Vec<String>>,
    /// Fields and columns that no judge may see.
    pub withhold: Names,
    /// `true` replaces private values before anything is sent. A list of patterns does so, and adds them.
    pub redact: Redact,
    /// Files of extra screen patterns.
    pub screens: Vec<PathBuf>,
    /// A folder, or a `postgres://` URL.
    pub store: Option<String>,
    /// Servers and workers delete each run this many days after it was last worked on.
    pub retention_days: Option<std::num::NonZeroU16>,
    /// How people sign in to the server, and who has which role.
    pub sign_in: Option<crate::sign_in::SignIn>,

    /// The system under test.
    pub agent: Option<AgentConfig>,
    /// Several systems to test side by side, by name.
    #[serde(deserialize_with = "yaml::or_blank")]
    pub agents: IndexMap<String, AgentConfig>,
    pub test_dir: Option<PathBuf>,
    #[serde(deserialize_with = "yaml::or_blank")]
    pub suites: Vec<SuiteConfig>,
    #[serde(deserialize_with = "yaml::or_blank")]
    pub execution: Execution,
    #[serde(deserialize_with = "yaml::or_blank")]
    pub defaults: Defaults,
    #[serde(deserialize_with = "yaml::or_blank")]
    pub graders: GraderDefaults,
    #[serde(deserialize_with = "yaml::or_blank")]
    pub thresholds: Thresholds,
    pub version: Option<u32>,
    /// evaldeck's name for `store`.
    pub output_dir: Option<String>,

    /// The file that this was read from.
    #[serde(skip)]
    pub file: Option<PathBuf>,
}

/// One name or a list of them.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a name or a list of names")]
pub enum Names {
    One(String),
    Many(Vec<String>),
}

impl Default for Names {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl Names {
    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Many(names) => names,
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected true, false or a list of patterns")]
pub enum Redact {
    Switch(bool),
    Patterns(Vec<String>),
}

impl Default for Redact {
    fn default() -> Self {
        Self::Switch(false)
    }
}

impl Config {
    /// Reads `path`, else the nearest config in or above the working folder. With neither, everything has its default.
    pub fn load(path: Option<&Path>) -> Result<Self> {
        let Some(file) = path.map_or_else(nearest_file, |path| Ok(Some(path.to_owned())))? else {
            return Ok(Self::default());
        };
        let config: Option<Self> = yaml::parse(&read_text(&file)?, &file.display().to_string())?;
        let mut config = Self { file: Some(file), ..config.unwrap_or_default() };
        let root = config.root().to_owned();
        // A project's runs and labels bear on its gates from any folder in it, unless that has a store of its own.
        if path.is_none() && root.starts_with("..") && !Path::new(DEFAULT_STORE).exists() {
            config.store = config.store.or(config.output_dir.take()).or(Some(DEFAULT_STORE.to_owned()));
        }
        for ca_file in config.judges.0.values_mut().filter_map(|judge| judge.ca_file.as_mut()) {
            *ca_file = root.join(&ca_file);
        }
        Ok(config)
    }

    /// This config with the privacy settings that its file has now, since a server, a worker or a notebook may have
    /// read it long ago. What was withheld or redacted before stays so.
    pub fn current(&self) -> Result<Self> {
        let now = match &self.file {
            // A pipe can be read only once.
            Some(file) if !file.is_file() => Self::default(),
            file => Self::load(file.as_deref())?,
        };
        let mut both = self.privacy();
        both.add(&now.privacy());
        Ok(Self {
            withhold: Names::Many(both.withhold),
            redact: both.redact.map_or(Redact::Switch(false), Redact::Patterns),
            allowed_judges: now.allowed_judges.or_else(|| self.allowed_judges.clone()),
            ..self.clone()
        })
    }

    /// They apply to every run. An option can only add to them.
    pub fn privacy(&self) -> PrivacySettings {
        let redact = match &self.redact {
            Redact::Switch(on) => on.then(Vec::new),
            Redact::Patterns(patterns) => Some(patterns.clone()),
        };
        PrivacySettings { redact, withhold: self.withhold.as_slice().to_vec() }
    }

    /// The folder that the config's paths are relative to.
    pub fn root(&self) -> &Path {
        self.file
            .as_deref()
            .and_then(Path::parent)
            .filter(|root| !root.as_os_str().is_empty())
            .unwrap_or(Path::new("."))
    }

    /// Where runs are kept, unless the caller names another place.
    pub fn store_location(&self) -> String {
        match self.store.as_ref().or(self.output_dir.as_ref()) {
            Some(url) if url.contains("://") => url.clone(),
            Some(folder) => self.root().join(folder).display().to_string(),
            None => DEFAULT_STORE.to_owned(),
        }
    }
}

/// The config in the working folder or the nearest one above it, as a path relative to the working folder.
fn nearest_file() -> Result<Option<PathBuf>> {
    let depth = std::env::current_dir().map_or(1, |folder| folder.ancestors().count());
    let folders = (0..depth).map(|up| std::iter::repeat_n("..", up).collect::<PathBuf>());
    let Some(file) = folders.flat_map(|folder| FILE_NAMES.map(|name| folder.join(name))).find(|file| file.exists())
    else {
        return Ok(None);
    };
    if file.starts_with("..") && is_a_strangers(&file) {
        return Err(Error::invalid(format!("the config {} belongs to another user than this folder", file.display()))
            .help("if you trust it, name it with --config; otherwise put an assize.yaml of your own here"));
    }
    Ok(Some(file))
}

/// A config can run commands and redirect judges, and anyone can leave one in a shared folder such as `/tmp`.
fn is_a_strangers(file: &Path) -> bool {
    cfg_select! {
        unix => {{
            use std::os::unix::fs::MetadataExt;
            let owner = |path: &Path| path.metadata().ok().map(|found| found.uid());
            ![Some(0), owner(Path::new("."))].contains(&owner(file))
        }}
        _ => false,
    }
}
