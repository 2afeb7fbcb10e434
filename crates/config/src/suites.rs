//! The keys of `assize.yaml` that concern suites, in evaldeck's spellings too.

use std::path::PathBuf;

use assize_core::{Gates, Result, Seconds};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A named folder or file of test cases.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SuiteConfig {
    pub name: String,
    /// A folder or a file, relative to the config file.
    pub path: PathBuf,
    /// Added to every case of the suite.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
}

/// How the agent is called.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Execution {
    /// How many answers an agent is asked for at once. 0 takes the default, 16.
    pub workers: usize,
    /// Seconds for one answer. The default is 30.
    pub timeout: Option<Seconds>,
    /// How often to ask again after a crash or time-out. A wrong answer is never asked again.
    pub retries: Option<u32>,
}

/// Used where `execution` is silent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Defaults {
    pub timeout: Option<Seconds>,
    pub retries: Option<u32>,
}

/// The judge for graders that name none.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GraderDefaults {
    pub llm: Option<LlmDefaults>,
    /// The same as `llm.model`.
    pub llm_model: Option<String>,
    /// The same as `llm.provider`.
    pub llm_provider: Option<String>,
    /// Seconds for one grader's answer.
    pub timeout: Option<Seconds>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LlmDefaults {
    pub model: Option<String>,
    pub provider: Option<String>,
}

impl GraderDefaults {
    /// The judge named here, as `--judge` would name it.
    pub fn judge(&self) -> Option<String> {
        let llm = self.llm.as_ref();
        let model = llm.and_then(|llm| llm.model.as_deref()).or(self.llm_model.as_deref());
        let provider = llm.and_then(|llm| llm.provider.as_deref()).or(self.llm_provider.as_deref());
        judge_name(provider, model)
    }
}

/// A provider and a model, either of which may be left out, as one name.
pub fn judge_name(provider: Option<&str>, model: Option<&str>) -> Option<String> {
    match (provider.map(str::to_lowercase), model) {
        (Some(provider), Some(model)) if !model.starts_with(&format!("{provider}:")) => {
            Some(format!("{provider}:{model}"))
        }
        (provider, model) => model.map(str::to_owned).or(provider),
    }
}

/// How many failing cases a run tolerates. With neither key, none.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    /// A fraction such as 0.9. 0 counts as not set.
    pub min_pass_rate: Option<f64>,
    pub max_failures: Option<u64>,
}

impl Thresholds {
    /// The pass rate to reach. `evaldeck init` writes 0.0 and yet fails the run on any failing case, so taking 0 at its
    /// word would turn those projects' gates green for good.
    pub fn pass_rate(&self) -> Option<f64> {
        self.min_pass_rate.filter(|rate| *rate != 0.0)
    }
}

impl Thresholds {
    /// The gates of a suite's run: those `asked` for, then the config's. With no gate on quality, every case must pass.
    pub fn gates(&self, asked: Gates) -> Result<Gates> {
        let gates = self.stated(asked)?;
        Ok(match gates.on_quality() {
            true => Gates { on_critical: true, ..gates },
            false => Gates { max_failures: Some(0), ..gates },
        })
    }

    /// Only the gates `asked` for and the config's, for a run that a baseline gates on quality.
    pub fn stated(&self, asked: Gates) -> Result<Gates> {
        let min_pass_rate = asked.min_pass_rate.or(self.pass_rate());
        let max_failures = asked.max_failures.or(self.max_failures);
        let gates = Gates { min_pass_rate, max_failures, ..asked };
        gates.check().map(|()| gates).map_err(|error| error.at("`thresholds.min_pass_rate`"))
    }
}
