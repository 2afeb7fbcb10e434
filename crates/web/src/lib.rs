//! The web app and the JSON API: a thin front on the service, with no judging logic of its own.
//!
//! Every route is in the one table of [`routes()`], with the [`Role`] that it needs.

mod api;
mod assets;
mod claims;
mod fault;
mod form;
mod guard;
mod jobs;
mod metrics;
mod oidc;
mod openapi;
mod operations;
mod pages;
mod routes;
mod runs;
mod who;

use std::{net::SocketAddr, sync::Arc};

use assize_core::{Error, Options, Result};
use assize_service::{Context, Offer, Project};
use assize_store::activity::{Actor, Via};
use jobs::Jobs;
use metrics::Metrics;
use oidc::Provider;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use who::Token;

pub use api::schema;
pub use assize_store::access::Role;
pub use operations::work;
pub use routes::{Route, routes};

/// How long requests in progress may take to end once the server is told to stop.
const DRAIN: std::time::Duration = std::time::Duration::from_secs(8);

#[derive(Clone)]
pub struct Settings {
    pub host: String,
    /// 0 takes any free port.
    pub port: u16,
    /// A secret that admits its bearer as an admin. With neither it nor the config's `sign_in`, the server asks
    /// nobody to sign in, and listens only on loopback.
    pub token: Option<String>,
    /// The client's secret at the identity provider.
    pub client_secret: Option<String>,
    /// The names that the server is reached by, besides loopback's.
    pub hosts: Vec<String>,
    /// The largest upload, in megabytes.
    pub upload_mb: u32,
    /// What every run gets. If `judges` lists any, requests may choose only those and the embedded judge.
    pub options: Options,
}

impl Default for Settings {
    fn default() -> Self {
        let (host, options) = ("127.0.0.1".to_owned(), Options::default());
        Self { host, port: 8040, token: None, client_secret: None, hosts: Vec::new(), upload_mb: 100, options }
    }
}

/// What every request shares.
pub(crate) struct Shared {
    project: Project,
    offer: Offer,
    jobs: Jobs,
    token: Option<Token>,
    provider: Option<Provider>,
    metrics: Metrics,
    /// `None` admits any name, which only a server that asks for sign-in does.
    hosts: Option<Vec<String>>,
    upload_mb: u32,
}

impl Shared {
    /// The context of one request to the service.
    fn context(&self) -> Context {
        Context::remote(&self.project, &self.offer)
    }

    fn asks_sign_in(&self) -> bool {
        self.token.is_some() || self.provider.is_some()
    }
}

pub(crate) type App = Arc<Shared>;

/// A server that has its port, and has yet to answer.
pub struct Server {
    app: App,
    listener: TcpListener,
    address: SocketAddr,
}

impl Server {
    /// Checks the settings and takes the port.
    pub async fn bind(project: Project, settings: Settings) -> Result<Self> {
        let Settings { host, port, token, client_secret, mut hosts, upload_mb, options } = settings;
        let refused = |error| cannot_listen(&host, port, error);
        let addresses = resolve(&host, port).await?;
        let provider = project.config.sign_in.clone().map(|config| Provider::new(config, client_secret)).transpose()?;
        hosts.extend(provider.as_ref().and_then(Provider::host));
        let local = addresses.iter().all(|address| address.ip().is_loopback());
        let token = token.as_deref().map(Token::new).transpose()?;
        // Another name means that a proxy brings other people's requests here.
        if token.is_none() && provider.is_none() && !(local && hosts.is_empty()) {
            let reach = hosts.first().filter(|_| local).unwrap_or(&host);
            return Err(Error::invalid(format!(
                "anyone who can reach {reach} could read every run and spend your keys"
            ))
            .help(
                "set ASSIZE_TOKEN to a long random secret, add `sign_in` to the config, or serve on 127.0.0.1 alone",
            ));
        }
        let offer = Offer::new(&project.config, options)?;
        let listener = TcpListener::bind(addresses.as_slice()).await.map_err(refused)?;
        let address = listener.local_addr().map_err(refused)?;
        let hosts = (local || !hosts.is_empty()).then_some(hosts);
        let metrics = Metrics::default();
        let jobs = Jobs::new(project.clone(), offer.clone(), metrics.clone());
        let app = Arc::new(Shared { project, offer, jobs, token, provider, metrics, hosts, upload_mb });
        Ok(Self { app, listener, address })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Answers requests until `stop` is cancelled, and works on the queue of a shared store. Runs in progress are
    /// then left for the next server or worker to finish.
    pub async fn run(self, stop: CancellationToken) -> Result<()> {
        let Self { app, listener, address } = self;
        tracing::info!(%address, "serving");
        let closing = app.jobs.closing();
        let serving = axum::serve(listener, routes::router(&app)).with_graceful_shutdown(closing.cancelled_owned());
        let serving = tokio::spawn(serving.into_future());
        let working = async {
            if !app.project.store.is_shared() {
                return Ok(());
            }
            // If the queue cannot be opened, no run would ever be judged, so the server stops.
            let _stop = stop.clone().drop_guard();
            app.project.work(&app.metrics.watch(stop.clone())).await
        };
        let answering = async {
            tokio::select! {
                () = stop.cancelled() => {}
                () = Actor::new("restart", Via::System).does(app.jobs.keep_house()) => {}
                _ = app.project.keep_retention() => {}
            }
            tokio::join!(app.jobs.close(), tokio::time::timeout(DRAIN, serving)).1
        };
        let (worked, served) = tokio::join!(working, answering);
        match served {
            Ok(Ok(Err(error))) => Err(Error::unavailable(format!("the server failed: {error}"))),
            _ => worked,
        }
    }
}

async fn resolve(host: &str, port: u16) -> Result<Vec<SocketAddr>> {
    let found = tokio::net::lookup_host((host.trim_matches(['[', ']']), port)).await;
    found.map(Iterator::collect).map_err(|error| cannot_listen(host, port, error))
}

fn cannot_listen(host: &str, port: u16, error: std::io::Error) -> Error {
    Error::invalid(format!("cannot listen on {host}, port {port}: {error}")).help("choose another --host or --port")
}
