//! Resolves a judge's name, its settings and the environment into one checked endpoint.

use std::{net::IpAddr, time::Duration};

use assize_core::{Error, Key, Result};
use reqwest::Url;
use secrecy::SecretString;

use crate::{
    JudgeSettings, Settings,
    catalog::{CATALOG, Vendor},
};

/// Reads an environment variable.
pub(crate) type Env<'a> = &'a dyn Fn(&str) -> Option<String>;

pub(crate) const TIMEOUT: Duration = Duration::from_secs(120);
const MAX_TOKENS: u32 = 4096;

#[derive(Debug, Clone)]
pub(crate) struct Endpoint {
    /// The provider's name, or the user's own for this judge.
    pub alias: String,
    pub vendor: &'static Vendor,
    pub model: String,
    pub base: Url,
    pub settings: JudgeSettings,
    pub timeout: Duration,
    pub credential: Credential,
    /// Headers that name the account, such as OpenAI's organisation and project.
    pub account: Vec<(&'static str, String)>,
}

#[derive(Debug, Clone)]
pub(crate) struct Credential {
    pub key: Option<SecretString>,
    /// The variable that the key came from, or should be put in.
    pub variable: Option<String>,
    /// Whether a call without a key is sure to fail.
    pub required: bool,
}

impl Endpoint {
    pub fn resolve(name: &str, all: &Settings, env: Env) -> Result<Self> {
        let env = &|name: &str| env(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
        let (alias, model) = split(name, all)?;
        let mut settings = all.0.get(&alias).cloned().unwrap_or_default();
        let vendor = vendor(&alias, &settings)?;
        let model =
            model.or(settings.model.as_deref()).or(vendor.model.as_deref().filter(|_| !is_own(&alias, &settings)));
        let model = model.map(str::to_owned).ok_or_else(|| {
            Error::invalid(format!("the judge `{alias}` has no default model"))
                .help(format!("name one: `{alias}:MODEL`"))
        })?;
        if settings.model.as_ref().is_some_and(|priced| *priced != model) {
            settings.price = None;
        }
        if let Some(specific) = all.0.get(&format!("{alias}:{model}")) {
            settings = specific.clone().over(settings);
        }
        settings.api_version = settings.api_version.or_else(|| env(vendor.version_variable.as_ref()?));
        let place = |error: Error| error.at(format_args!("judge `{alias}`"));
        let base = base_url(vendor, &settings, env).map_err(place)?;
        let timeout = check(&settings).map_err(place)?;
        let credential = credential(vendor, &base, is_own(&alias, &settings), &settings, env);
        let account = vendor.account_variables.iter().filter(|_| !is_own(&alias, &settings));
        let account = account.filter_map(|(header, variable)| Some((header.as_str(), env(variable)?))).collect();
        Ok(Self { alias, vendor, model, base, settings, timeout, credential, account })
    }

    pub fn name(&self) -> String {
        format!("{}:{}", self.alias, self.model)
    }

    pub fn max_tokens(&self) -> u32 {
        self.settings.max_tokens.map_or(MAX_TOKENS, Into::into)
    }

    pub fn effort(&self) -> Option<&str> {
        self.settings.effort.as_deref().or_else(|| CATALOG.takes_effort(&self.model).then_some("low"))
    }

    pub fn is_loopback(&self) -> bool {
        is_loopback(&self.base)
    }

    /// A local Ollama passes its `cloud` models on to its maker's servers.
    pub fn hosted(&self) -> bool {
        !self.is_loopback() || (self.vendor.local && self.model.ends_with("cloud"))
    }

    /// The base URL without the parts that can hold a secret.
    pub fn address(&self) -> String {
        format!("{}{}", self.base.origin().ascii_serialization(), self.base.path().trim_end_matches('/'))
    }

    pub fn fingerprint(&self) -> Key {
        let JudgeSettings { temperature, api_version, .. } = &self.settings;
        let parameters = serde_json::json!([temperature, self.effort(), self.max_tokens(), api_version]);
        Key::of([&self.vendor.name, &self.address(), &self.model, &parameters.to_string()])
    }

    /// The base URL with `steps` added to its path, each escaped.
    pub fn url<'a>(&self, steps: impl IntoIterator<Item = &'a str>) -> Url {
        let mut url = self.base.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(steps);
        }
        url
    }

    /// The error for a judge that needs a key and has none.
    pub fn check_key(&self) -> Result<()> {
        match &self.credential {
            Credential { key: None, variable: Some(variable), required: true } => {
                Err(Error::invalid(format!("the judge `{}` needs an API key", self.name()))
                    .help(format!("set {variable}")))
            }
            _ => Ok(()),
        }
    }
}

/// The judge's own name, and the model if one is given.
fn split<'a>(name: &'a str, all: &Settings) -> Result<(String, Option<&'a str>)> {
    let (head, model) = name.split_once(':').map_or((name, None), |(head, model)| (head.trim(), Some(model.trim())));
    let model = model.filter(|model| !model.is_empty());
    if all.0.contains_key(head) {
        Ok((head.into(), model))
    } else if let Some(vendor) = CATALOG.vendor(head) {
        Ok((vendor.name.clone(), model))
    } else if let Some(vendor) = CATALOG.vendor_of(name).filter(|_| model.is_none()) {
        // With a `:tag`, as in `gpt-oss:20b`, it is a local model, which must not go to a provider for its prefix.
        Ok((vendor.name.clone(), Some(name)))
    } else {
        let names = CATALOG.providers.iter().map(|vendor| &vendor.name).chain(all.0.keys()).map(String::as_str);
        let names: Vec<_> = std::iter::once("embedded").chain(names).collect();
        let help = match assize_core::nearest(head, names.iter().copied()) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("write PROVIDER:MODEL, such as `ollama:{name}`; the judges are {}", names.join(", ")),
        };
        Err(Error::invalid(format!("unknown judge `{name}`")).help(help))
    }
}

/// Whether the user named this judge and gave it an address of its own.
fn is_own(alias: &str, settings: &JudgeSettings) -> bool {
    settings.base_url.is_some() && CATALOG.vendor(alias).is_none()
}

fn vendor(alias: &str, settings: &JudgeSettings) -> Result<&'static Vendor> {
    let by_model = || CATALOG.vendor_of(settings.model.as_deref().unwrap_or(alias));
    let name = match &settings.provider {
        Some(name) => Some(name.as_str()),
        None if is_own(alias, settings) => Some("openai"),
        None => CATALOG.vendor(alias).or_else(by_model).map(|vendor| vendor.name.as_str()),
    };
    let name = name.ok_or_else(|| Error::invalid(format!("the judge `{alias}` needs a `provider` or a `base_url`")))?;
    CATALOG.vendor(name).ok_or_else(|| {
        Error::invalid(format!("unknown provider `{name}` for the judge `{alias}`"))
            .suggest(name, CATALOG.providers.iter().map(|vendor| vendor.name.as_str()))
    })
}

fn base_url(vendor: &Vendor, settings: &JudgeSettings, env: Env) -> Result<Url> {
    let from_env = || vendor.url_variables.iter().find_map(|name| Some((name.as_str(), env(name)?)));
    let (source, text) = (settings.base_url.clone().map(|url| ("`base_url`", url)))
        .or_else(from_env)
        .or_else(|| Some(("the default", vendor.url.clone()?)))
        .ok_or_else(|| {
            Error::invalid("it has no address").help(format!("set {}", vendor.url_variables.join(" or ")))
        })?;
    // Ollama's own variable is a host, with or without a port.
    let is_bare_host = vendor.local && !text.contains("://");
    let parsed = Url::parse(&if is_bare_host { format!("http://{text}") } else { text });
    let mut url = parsed.ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
        Error::invalid(format!("{source} is not a URL")).help("write it in full, such as http://localhost:8080/v1")
    })?;
    if is_bare_host && url.port().is_none() {
        let _ = url.set_port(Some(11434));
    }
    let path = url.path().trim_end_matches('/');
    let path = vendor.url_endings.iter().fold(path, |path, end| path.strip_suffix(end).unwrap_or(path));
    let path = path.to_owned();
    url.set_path(&path);
    Ok(url)
}

/// Checks the numbers, and gives the time-out.
fn check(settings: &JudgeSettings) -> Result<Duration> {
    if settings.temperature.is_some_and(|temperature| !(0.0..=2.0).contains(&temperature)) {
        return Err(Error::invalid("`temperature` must be from 0 to 2"));
    }
    if settings.price.is_some_and(|price| !price.is_valid()) {
        return Err(Error::invalid("each `price` must be a number of dollars, 0 or more"));
    }
    match settings.timeout {
        None => Ok(TIMEOUT),
        Some(seconds) if seconds > 0.0 && seconds <= 86_400.0 => Ok(Duration::from_secs_f64(seconds)),
        Some(_) => Err(Error::invalid("`timeout` must be a number of seconds above 0, and at most a day")),
    }
}

fn credential(vendor: &Vendor, base: &Url, is_own: bool, settings: &JudgeSettings, env: Env) -> Credential {
    let variables = match &settings.api_key_env {
        Some(variable) => std::slice::from_ref(variable),
        // A provider's key is never lent to some other server just because it speaks the same API.
        None if is_own && vendor.url.is_some() => &[],
        None => &vendor.key_variables[..],
    };
    let found = variables.iter().find_map(|variable| Some((variable, env(variable)?)));
    let is_vendors = vendor.url.as_ref().is_none_or(|url| url.starts_with(&base.origin().ascii_serialization()));
    Credential {
        variable: found.as_ref().map(|(variable, _)| *variable).or(variables.first()).cloned(),
        key: found.map(|(_, key)| key.into()),
        required: settings.api_key_env.is_some() || (is_vendors && !is_loopback(base)),
    }
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified())
}
