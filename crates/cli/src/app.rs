//! What every command starts from: the config, and a store that is opened only when needed.

use std::path::PathBuf;

use assize_engine::{Config, Engine, Kind, Result, Run};
use tokio::sync::OnceCell;

use crate::host;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Project")]
pub struct App {
    /// Where runs are kept: a folder, or a postgres:// URL [default: .assize]
    #[arg(long, global = true, env = "ASSIZE_STORE", hide_env_values = true, value_name = "DIR|URL")]
    store: Option<String>,
    /// The config file [default: the nearest assize.yaml or evaldeck.yaml, here or in a folder above]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    #[arg(skip)]
    engine: OnceCell<Engine>,
}

impl App {
    pub fn config(&self) -> Result<Config> {
        Config::load(self.config.as_deref())
    }

    pub async fn engine(&self) -> Result<&Engine> {
        self.engine_with(|| self.config()).await
    }

    /// The engine, under a config that the command has loaded or changed itself.
    pub async fn engine_with(&self, config: impl FnOnce() -> Result<Config>) -> Result<&Engine> {
        let location = self.store.as_deref().filter(|location| !location.is_empty());
        let open = || async {
            match host::current() {
                Some(host) => host.engine(config()?, location.map(str::to_owned)).await,
                None => Engine::open(config()?, location).await,
            }
        };
        self.engine.get_or_try_init(open).await
    }

    /// The engine, and the stored run called `id`.
    pub async fn stored(&self, id: &str) -> Result<(&Engine, Run)> {
        let engine = self.engine().await?;
        Ok((engine, engine.store.run(id).await?))
    }

    /// As [`App::stored`], for the commands on labels. An audit has none, so `latest` passes over it.
    pub async fn labelled(&self, id: &str) -> Result<(&Engine, Run)> {
        let engine = self.engine().await?;
        Ok((engine, engine.store.run_of(&[Kind::Judge, Kind::Suite, Kind::Compare], id).await?))
    }

    pub async fn close(&self) {
        if let Some(engine) = self.engine.get() {
            engine.store.close().await;
        }
    }
}
