//! `assize serve`: the web app and the JSON API.

use assize_engine::{Options, Result, gate::Standing};
use assize_web::{Server, Settings};

use crate::{App, output, progress};

#[derive(Debug, clap::Args)]
pub struct Serve {
    /// The address to listen on. Any but loopback needs ASSIZE_TOKEN
    #[arg(long, value_name = "H", default_value_t = Settings::default().host)]
    host: String,
    /// The port, or 0 for any free one
    #[arg(long, value_name = "N", default_value_t = Settings::default().port)]
    port: u16,
    /// A name that people reach the server by, as through a proxy. It needs ASSIZE_TOKEN. May repeat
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
}

impl Serve {
    pub async fn run(self, app: &App) -> Result<Standing> {
        let settings = Settings {
            host: self.host,
            port: self.port,
            // It is no option, since other users of the machine can read a command line.
            token: std::env::var_os("ASSIZE_TOKEN").map(|token| token.to_string_lossy().into_owned()),
            hosts: self.allow_host,
            upload_mb: self.max_upload,
            options: Options {
                judges: self.judge,
                concurrency: self.concurrency,
                budget: self.budget,
                ..Options::default()
            },
        };
        let server = Server::bind(app.engine().await?.clone(), settings).await?;
        output::print(&format!("assize is serving at http://{}\n", server.address()))?;
        output::aside(
            "Open that address in a browser. Ctrl-C stops the server; unfinished runs carry on at its next start.",
        );
        server.run(progress::interrupted()).await.map(|()| Standing::Holds)
    }
}
