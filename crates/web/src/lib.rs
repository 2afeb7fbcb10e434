//! The web app and the JSON API: a thin front on the engine, with no judging logic of its own.
//!
//! Every route is in the one table of [`routes()`], with the [`Role`] that it needs.

mod api;
mod assets;
mod fault;
mod form;
mod guard;
mod jobs;
mod pages;
mod routes;
mod runs;
mod who;

use std::{net::SocketAddr, sync::Arc};

pub use api::schema;
use assize_engine::{Engine, Error, Options, Result, browse::Offer};
use jobs::Jobs;
pub use routes::{Route, routes};
use tokio::net::TcpListener;
pub use who::Role;
use who::Token;

/// How long requests in progress may take to end once the server is told to stop.
const DRAIN: std::time::Duration = std::time::Duration::from_secs(3);

#[derive(Clone)]
pub struct Settings {
    pub host: String,
    /// 0 takes any free port.
    pub port: u16,
    /// The secret that every request must show. Without one, the server listens only on loopback.
    pub token: Option<String>,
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
        Self { host, port: 8040, token: None, hosts: Vec::new(), upload_mb: 100, options }
    }
}

/// What every request shares.
pub(crate) struct Shared {
    engine: Engine,
    offer: Offer,
    jobs: Jobs,
    token: Option<Token>,
    /// `None` admits any name, which only a server that asks for sign-in does.
    hosts: Option<Vec<String>>,
    upload_mb: u32,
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
    pub async fn bind(engine: Engine, settings: Settings) -> Result<Self> {
        let Settings { host, port, token, hosts, upload_mb, options } = settings;
        let refused = |error: std::io::Error| {
            Error::invalid(format!("cannot listen on {host}, port {port}: {error}"))
                .help("choose another --host or --port")
        };
        let found = tokio::net::lookup_host((host.trim_matches(['[', ']']), port)).await.map_err(refused)?;
        let addresses: Vec<_> = found.collect();
        let local = addresses.iter().all(|address| address.ip().is_loopback());
        let token = token.as_deref().map(Token::new).transpose()?;
        // Another name means that a proxy brings other people's requests here.
        if token.is_none() && !(local && hosts.is_empty()) {
            let reach = hosts.first().filter(|_| local).unwrap_or(&host);
            return Err(Error::invalid(format!(
                "anyone who can reach {reach} could read every run and spend your keys"
            ))
            .help("set ASSIZE_TOKEN to a long random secret, or serve on 127.0.0.1 alone"));
        }
        let offer = Offer::new(&engine, options)?;
        let listener = TcpListener::bind(addresses.as_slice()).await.map_err(refused)?;
        let address = listener.local_addr().map_err(refused)?;
        let hosts = (local || !hosts.is_empty()).then_some(hosts);
        let jobs = Jobs::new(engine.clone(), offer.clone());
        Ok(Self { app: Arc::new(Shared { engine, offer, jobs, token, hosts, upload_mb }), listener, address })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Answers requests until `stop` completes. Runs in progress are then left for the next server to finish.
    pub async fn run(self, stop: impl Future<Output = ()>) -> Result<()> {
        let Self { app, listener, .. } = self;
        let closing = app.jobs.closing();
        let serving = axum::serve(listener, routes::router(&app)).with_graceful_shutdown(closing.cancelled_owned());
        let serving = tokio::spawn(serving.into_future());
        tokio::select! {
            () = stop => {}
            () = app.jobs.keep_house() => {}
            _ = app.engine.keep_retention() => {}
        }
        let ((), served) = tokio::join!(app.jobs.close(), tokio::time::timeout(DRAIN, serving));
        match served {
            Ok(Ok(Err(error))) => Err(Error::unavailable(format!("the server failed: {error}"))),
            _ => Ok(()),
        }
    }
}
