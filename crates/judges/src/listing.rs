//! Which judges there are, and which of them the config allows.

use serde::Serialize;

use crate::{Judge, Kind, Settings, catalog::CATALOG};

/// One provider or named judge.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Listing {
    /// What to give `--judge`. With no default `model`, add `:MODEL`.
    pub name: String,
    pub model: Option<String>,
    pub kind: Kind,
    /// Whether it has all that it needs here: a model, an address and a key. No server is asked.
    pub ready: bool,
    /// Whether cases would leave this machine.
    pub hosted: bool,
    pub address: Option<String>,
    /// How to make it ready.
    pub enable: Option<String>,
    /// A warning that its model is shut down, or soon will be.
    pub shutdown: Option<String>,
}

/// The embedded judge, every provider, and the judges named in `settings`.
pub fn available(settings: &Settings) -> Vec<Listing> {
    let vendors = CATALOG.providers.iter().map(|vendor| vendor.name.as_str());
    let own = settings.0.keys().map(String::as_str).filter(|name| CATALOG.vendor(name).is_none());
    std::iter::once("embedded").chain(vendors).chain(own).map(|name| Listing::of(name, settings)).collect()
}

impl Listing {
    /// How the judge called `name` stands here.
    pub fn of(name: &str, settings: &Settings) -> Self {
        let named = Judge::open(name, settings, None);
        let has_model = named.is_ok();
        let judge = named.or_else(|error| Judge::open(&format!("{name}:MODEL"), settings, None).or(Err(error)));
        let endpoint = judge.as_ref().ok().and_then(Judge::endpoint);
        let lack = match &judge {
            Err(error) => {
                Some(CATALOG.vendor(name).and_then(|vendor| vendor.setup.clone()).unwrap_or(error.message.clone()))
            }
            Ok(_) => {
                let key = endpoint.and_then(|endpoint| endpoint.check_key().err()?.help);
                let model = (!has_model).then(|| format!("name a model: `{name}:MODEL`"));
                key.into_iter().chain(model).reduce(|key, model| format!("{key}, and {model}"))
            }
        };
        let model = endpoint.filter(|_| has_model).map(|endpoint| endpoint.model.clone());
        let shutdown = model.as_deref().and_then(|model| CATALOG.shutdown(model));
        Self {
            name: name.into(),
            model,
            kind: judge.as_ref().map_or(Kind::Chat, Judge::kind),
            ready: lack.is_none(),
            hosted: judge.as_ref().map_or(true, Judge::hosted),
            address: endpoint.map(|endpoint| endpoint.address()),
            enable: lack,
            shutdown: shutdown.map(|end| format!("shutdown date {}; its successor is {}", end.date, end.successor)),
        }
    }
}

/// Whether one of `names` covers `judge`. An empty list allows nothing.
///
/// A name is a full one (`openai:gpt-6-luna`), one for all models (`openai`), a bare model (`gpt-6-luna`), or the
/// start of a full one and `*`.
pub fn allowed(judge: &Judge, names: &[String]) -> bool {
    let full = judge.name();
    let (alias, model) = full.split_once(':').unwrap_or((full, ""));
    let is_models_own = CATALOG.vendor_of(model).is_some_and(|vendor| vendor.name == alias);
    names.iter().map(|name| name.trim()).any(|name| match name.strip_suffix('*') {
        Some(start) => full.starts_with(start),
        None => name == full || name == alias || (name == model && is_models_own),
    })
}
