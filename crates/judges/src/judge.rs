//! A judge of any kind, behind one interface.

use std::{fmt, path::PathBuf, sync::Arc};

use assize_core::{Error, Key, Reply, Request, Result, Usage, privacy::NO_IMAGES};
use secrecy::SecretString;

use crate::{
    Backend, Budget, Failure, Kind, Limiter, Limits, Notice, Settings,
    catalog::CATALOG,
    embedded::Embedded,
    endpoint::Endpoint,
    limits,
    provider::Provider,
    remote::{Remote, Sender},
    throttle::Window,
    tokens, wire,
};

/// The first window is small enough that a bad key or a dead server costs few requests.
const WINDOW: Window = Window { first: 32, most: 256 };
/// Ollama serves a few calls at a time and queues the rest, where they would time out.
const OLLAMA_WINDOW: Window = Window { first: 4, most: 32 };
/// Enough questions at once to fill the embedded model's batches.
const EMBEDDED_WINDOW: usize = 64;
const MOST_CONCURRENCY: usize = 10_000;

/// A model that grades. Clones share their connections and their pace.
#[derive(Clone)]
pub struct Judge {
    name: Arc<str>,
    fingerprint: Key,
    unnamed: bool,
    window: usize,
    inner: Inner,
}

#[derive(Clone)]
enum Inner {
    Embedded(Arc<Embedded>),
    Remote(Remote),
}

impl Judge {
    /// The judge called `name`. Nothing is sent, and no key is needed until [`Judge::prepare`].
    pub fn open(name: &str, settings: &Settings, concurrency: Option<usize>) -> Result<Self> {
        Self::open_with(name, settings, concurrency, &|variable| std::env::var(variable).ok())
    }

    /// As [`Judge::open`], with keys and addresses read from `env` and not from the process's environment.
    pub fn open_with(
        name: &str,
        settings: &Settings,
        concurrency: Option<usize>,
        env: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self> {
        if concurrency.is_some_and(|calls| !(1..=MOST_CONCURRENCY).contains(&calls)) {
            return Err(Error::invalid(format!("concurrency must be from 1 to {MOST_CONCURRENCY}")));
        }
        let name = name.trim();
        let (head, folder) = name.split_once(':').unwrap_or((name, ""));
        if head.eq_ignore_ascii_case("embedded") {
            return Self::embedded(folder, concurrency);
        }
        let endpoint = Endpoint::resolve(name, settings, env)?;
        let configured = endpoint.settings.concurrency.map(|calls| (calls.get() as usize).min(MOST_CONCURRENCY));
        let default = if endpoint.vendor.local { OLLAMA_WINDOW } else { WINDOW };
        let window = concurrency.into_iter().chain(configured).min().map_or(default, fixed);
        let limits = limits_of(&endpoint);
        let limiter = (limits != Limits::default()).then(|| Arc::new(limits::Local::new(limits)) as _);
        let (name, fingerprint) = (endpoint.name().into(), endpoint.fingerprint());
        let sender = Sender::Provider(Arc::new(Provider::new(endpoint, window.most)));
        let inner = Inner::Remote(Remote::new(sender, window, limiter));
        Ok(Self { name, fingerprint, unnamed: false, window: window.most, inner })
    }

    fn embedded(folder: &str, concurrency: Option<usize>) -> Result<Self> {
        let model = Embedded::open((!folder.is_empty()).then(|| PathBuf::from(folder)))?;
        Ok(Self {
            name: if folder.is_empty() { "embedded".into() } else { format!("embedded:{folder}").into() },
            fingerprint: Key::of(["embedded", model.identity()]),
            unnamed: false,
            window: concurrency.unwrap_or(EMBEDDED_WINDOW),
            inner: Inner::Embedded(Arc::new(model)),
        })
    }

    /// A chat judge that calls `backend`. Its replies are cached under `name`, so change that when it changes.
    pub fn custom(name: &str, backend: Arc<dyn Backend>, concurrency: Option<usize>) -> Self {
        let window = concurrency.map_or(WINDOW, |calls| fixed(calls.clamp(1, MOST_CONCURRENCY)));
        let inner = Inner::Remote(Remote::new(Sender::Custom(backend), window, None));
        Self { name: name.into(), fingerprint: Key::of(["custom", name]), unnamed: false, window: window.most, inner }
    }

    /// This custom judge, with a name that only describes it and says nothing of which model answers.
    /// Its replies are cached under `scope` too, which must be new for each run.
    #[must_use]
    pub fn unnamed(self, scope: &str) -> Self {
        Self { fingerprint: Key::of(["custom", &self.name, scope]), unnamed: true, ..self }
    }

    pub fn is_unnamed(&self) -> bool {
        self.unnamed
    }

    /// This judge with `key` in place of the one from the environment.
    #[must_use]
    pub fn with_api_key(mut self, key: impl Into<SecretString>) -> Self {
        if let Inner::Remote(Remote { sender: Sender::Provider(provider), .. }) = &mut self.inner {
            let mut endpoint = provider.endpoint.clone();
            endpoint.credential.key = Some(key.into());
            endpoint.credential.variable = None;
            *provider = Arc::new(Provider::new(endpoint, self.window));
        }
        self
    }

    /// This judge with `limiter` enforcing its [`Judge::limits`], in place of the count kept by this process.
    #[must_use]
    pub fn with_limiter(mut self, limiter: Arc<dyn Limiter>) -> Self {
        if let Inner::Remote(remote) = &mut self.inner {
            remote.limiter = Some(limiter);
        }
        self
    }

    /// The full name, such as `openai:gpt-6-luna`, which opens the same judge again.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn kind(&self) -> Kind {
        match &self.inner {
            Inner::Embedded(_) => Kind::Embedded,
            _ => self.endpoint().map_or(Kind::Chat, |endpoint| endpoint.protocol().kind()),
        }
    }

    pub fn takes_images(&self) -> bool {
        self.endpoint().is_some_and(|endpoint| CATALOG.takes_images(&endpoint.model))
    }

    /// Whether cases leave this machine. A custom backend is taken to send them.
    pub fn hosted(&self) -> bool {
        self.endpoint().map_or(self.kind() != Kind::Embedded, Endpoint::hosted)
    }

    /// Whether `system` names this judge's model or another of its family.
    pub fn is_family_of(&self, system: &str) -> bool {
        let model = self.endpoint().map_or(self.name(), |endpoint| &endpoint.model);
        let is_same = [model, self.name()].iter().any(|name| name.eq_ignore_ascii_case(system.trim()));
        is_same || CATALOG.family(model).is_some_and(|family| CATALOG.family(system) == Some(family))
    }

    /// Covers the endpoint, the model and the parameters as configured; never the key, nor what was adapted.
    pub fn fingerprint(&self) -> Key {
        self.fingerprint
    }

    /// The most calls that it may ever have in flight.
    pub fn window(&self) -> usize {
        self.window
    }

    pub fn limits(&self) -> Limits {
        self.endpoint().map(limits_of).unwrap_or_default()
    }

    /// The tokens to expect of `request`, and their cost if the price is known.
    pub fn estimate(&self, request: &Request) -> (Usage, Option<f64>) {
        if self.kind() == Kind::Embedded {
            return (Usage::default(), Some(0.0));
        }
        let usage = tokens::expected(request);
        (usage, self.provider().and_then(Provider::price).map(|price| price.full(usage)))
    }

    pub fn priced(&self) -> bool {
        self.kind() == Kind::Embedded || self.provider().and_then(Provider::price).is_some()
    }

    /// Checks that there is a key, or fetches the embedded model. Cheap after the first time.
    pub async fn prepare(&self, notify: &(dyn Fn(Notice) + Sync)) -> Result<()> {
        match &self.inner {
            Inner::Embedded(model) => model.prepare(&|done, total| notify(Notice::Download { done, total })).await,
            Inner::Remote(remote) => remote.provider().map_or(Ok(()), |provider| provider.client().map(drop)),
        }
    }

    /// Asks at the judge's pace, with retries. A refusal or a cut-off is a [`Reply`] that says so in its `finish`.
    pub async fn ask(
        &self,
        request: &Request,
        budget: Option<&Budget>,
        notify: &(dyn Fn(Notice) + Sync),
    ) -> Result<Reply, Failure> {
        let outcome = match (&self.inner, request) {
            _ if !request.images().is_empty() && !self.takes_images() => Err(Failure::Case(NO_IMAGES.to_owned())),
            (Inner::Remote(remote), _) => remote.ask(request, budget, notify).await,
            (Inner::Embedded(model), Request::Narrow(question)) => match model.ask(question).await {
                Ok(reply) => Ok(Reply { cost_usd: Some(0.0), ..reply }),
                Err(error) if error.kind == assize_core::ErrorKind::Invalid => Err(Failure::Case(error.message)),
                Err(error) => Err(Failure::Stop(error)),
            },
            (Inner::Embedded(_), _) => Err(Failure::Stop(wire::wrong_kind())),
        };
        outcome.map_err(|failure| match failure {
            Failure::Stop(error) => Failure::Stop(self.blame(error)),
            other => other,
        })
    }

    pub(crate) fn blame(&self, error: Error) -> Error {
        error.at(format_args!("judge `{}`", self.name))
    }

    pub(crate) fn provider(&self) -> Option<&Provider> {
        match &self.inner {
            Inner::Remote(remote) => remote.provider(),
            Inner::Embedded(_) => None,
        }
    }

    pub(crate) fn endpoint(&self) -> Option<&Endpoint> {
        self.provider().map(|provider| &provider.endpoint)
    }
}

impl fmt::Debug for Judge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Judge").field(&self.name).finish()
    }
}

fn fixed(calls: usize) -> Window {
    Window { first: calls, most: calls }
}

fn limits_of(Endpoint { settings, .. }: &Endpoint) -> Limits {
    Limits { requests_per_minute: settings.requests_per_minute, tokens_per_minute: settings.tokens_per_minute }
}
