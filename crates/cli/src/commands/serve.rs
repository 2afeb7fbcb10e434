//! `assize serve` and `assize worker`.

use std::io::IsTerminal;

use assize_analysis::gate::Standing;
use assize_core::{Options, Result};
use assize_service::Context;
use assize_web::{Server, Settings};

use crate::output;

#[derive(Debug, clap::Args)]
pub struct Serve {
    /// The address to listen on. Any but loopback needs ASSIZE_TOKEN, or `sign_in` in the config
    #[arg(long, value_name = "H", env = "ASSIZE_HOST", default_value_t = Settings::default().host)]
    host: String,
    /// The port, or 0 for any free one
    #[arg(long, value_name = "N", env = "PORT", default_value_t = Settings::default().port)]
    port: u16,
    /// A name that people reach the server by, as through a proxy. It needs sign-in. May repeat
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// The largest upload, in megabytes
    #[arg(long, value_name = "MB", default_value_t = Settings::default().upload_mb, value_parser = clap::value_parser!(u32).range(1..=900))]
    max_upload: u32,
    /// Offer only this judge, beside the embedded one. May repeat [default: every judge that has its key]
    #[arg(long, value_name = "NAME")]
    judge: Vec<String>,
    /// The most calls in flight for each run [default: adapts to the provider]
    #[arg(long, value_name = "N")]
    concurrency: Option<usize>,
    /// Stop each run before this many US dollars are spent
    #[arg(long, value_name = "USD")]
    budget: Option<f64>,
    /// Log each request: its route, status, time and who made it
    #[arg(long)]
    log_requests: bool,
}

impl Serve {
    pub async fn run(self, context: &mut Context) -> Result<Standing> {
        let stop = crate::process::begin(self.log_requests);
        // These are no options, since other users of the machine can read a command line.
        let secret = |name| std::env::var_os(name).map(|secret| secret.to_string_lossy().into_owned());
        let settings = Settings {
            host: self.host,
            port: self.port,
            token: secret("ASSIZE_TOKEN"),
            client_secret: secret("ASSIZE_OIDC_SECRET"),
            hosts: self.allow_host,
            upload_mb: self.max_upload,
            options: Options {
                judges: self.judge,
                concurrency: self.concurrency,
                budget: self.budget,
                ..Options::default()
            },
        };
        let server = Server::bind(context.project().await?, settings).await?;
        output::print(&format!("assize is serving at http://{}\n", server.address()))?;
        if std::io::stderr().is_terminal() {
            output::aside(
                "Open that address in a browser. Ctrl-C stops the server; unfinished runs carry on at its next start.",
            );
        }
        server.run(stop).await.map(|()| Standing::Holds)
    }
}

#[derive(Debug, clap::Args)]
pub struct Worker {
    /// Answer /api/health, /ready and /metrics on this port [default: listen on none]
    #[arg(long, value_name = "N", env = "PORT")]
    port: Option<u16>,
    /// The address to answer them on
    #[arg(long, value_name = "H", env = "ASSIZE_HOST", default_value = "127.0.0.1")]
    host: String,
}

impl Worker {
    pub async fn run(self, context: &mut Context) -> Result<Standing> {
        let stop = crate::process::begin(false);
        let listen = self.port.map(|port| (self.host.as_str(), port));
        assize_web::work(&context.project().await?, listen, stop).await.map(|()| Standing::Holds)
    }
}
