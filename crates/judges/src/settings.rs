//! The config key `judges`: settings for providers, and the user's own named judges.

use std::{collections::BTreeMap, num::NonZeroU32, path::PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Rates;

/// Settings by judge. A name is a provider (`openai`), one of its models (`openai:gpt-6-luna`), or a new name.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Settings(pub BTreeMap<String, JudgeSettings>);

/// One judge's settings. They name the variable that holds a key, never the key.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct JudgeSettings {
    /// The provider whose API a judge with a new name speaks. By default, `openai`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    /// The model, or on Azure the deployment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Where the API is, in the form that the provider's own SDK takes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    /// The environment variable that holds the key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_key_env: Option<String>,
    /// The header that carries the key, for a gateway that wants another than the provider does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_key_header: Option<String>,
    /// The API version of Azure, Anthropic or Gemini.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_version: Option<String>,
    /// A PEM file of certificate authorities to trust beside the system's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ca_file: Option<PathBuf>,
    /// Not sent unless set, since most current models refuse it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
    /// How much the model reasons, in the provider's words. By default `low`, for models known to take it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effort: Option<String>,
    /// The most tokens in a reply, hidden reasoning included. By default 4096.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<NonZeroU32>,
    /// Seconds to wait for one reply. By default 120.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<f64>,
    /// The most calls in flight, from the first call on. `--concurrency` can lower it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub concurrency: Option<NonZeroU32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requests_per_minute: Option<NonZeroU32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens_per_minute: Option<NonZeroU32>,
    /// US dollars a million tokens, in place of the list price.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub price: Option<Rates>,
}

impl JudgeSettings {
    /// These settings, with `base` filling the gaps.
    pub(crate) fn over(self, base: Self) -> Self {
        Self {
            provider: self.provider.or(base.provider),
            model: self.model.or(base.model),
            base_url: self.base_url.or(base.base_url),
            api_key_env: self.api_key_env.or(base.api_key_env),
            api_key_header: self.api_key_header.or(base.api_key_header),
            api_version: self.api_version.or(base.api_version),
            ca_file: self.ca_file.or(base.ca_file),
            temperature: self.temperature.or(base.temperature),
            effort: self.effort.or(base.effort),
            max_tokens: self.max_tokens.or(base.max_tokens),
            timeout: self.timeout.or(base.timeout),
            concurrency: self.concurrency.or(base.concurrency),
            requests_per_minute: self.requests_per_minute.or(base.requests_per_minute),
            tokens_per_minute: self.tokens_per_minute.or(base.tokens_per_minute),
            price: self.price.or(base.price),
        }
    }
}
