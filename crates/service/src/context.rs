//! Where a request runs, and what its caller gives it that no option can spell.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use assize_agents::Agent;
use assize_analysis::diff::Snapshot;
use assize_config::{Config, Rubrics};
use assize_core::{Error, Result, Rubric};
use assize_input::Source;
use assize_judges::{BoxFuture, Judge};
use assize_pipeline::Watch;
use assize_store::{Kind, Run, Store};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Offer, Output, Project};

#[derive(Debug, Clone, Default, Deserialize, JsonSchema, clap::Args)]
#[command(next_help_heading = "Project")]
pub struct Location {
    /// Where runs are kept: a folder, or a postgres:// URL [default: .assize]
    #[arg(long, global = true, env = "ASSIZE_STORE", hide_env_values = true, value_name = "DIR|URL")]
    pub store: Option<String>,
    /// The config file [default: the nearest assize.yaml or evaldeck.yaml, here or in a folder above]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

/// What a program hands over in memory.
#[derive(Default)]
pub struct Given {
    /// Inputs, by the name that the request has for them in place of a file's.
    pub sources: HashMap<PathBuf, Source>,
    /// In place of the one that the request names.
    pub rubric: Option<Rubric>,
    /// They join the panel.
    pub judges: Vec<Judge>,
    /// It answers in place of the config's agent.
    pub agent: Option<Arc<dyn Agent>>,
    /// The store of each run that may not be in the project's, by the run's id.
    pub stores: HashMap<String, Store>,
}

/// Opens the store at a location.
pub type OpenStore = Box<dyn Fn(String) -> BoxFuture<'static, Result<Store>> + Send>;

/// The config is read, and the store opened, only when a request needs them.
#[derive(Default)]
pub struct Context {
    pub location: Location,
    pub output: Output,
    pub watch: Watch,
    pub given: Given,
    /// For a caller that keeps stores open between requests.
    pub open_store: Option<OpenStore>,
    /// Set on a server, where a request may name no file, and only the judges on offer.
    pub(crate) offer: Option<Offer>,
    config: Option<Arc<Config>>,
    store: Option<Store>,
}

impl Context {
    pub fn new(location: Location) -> Self {
        Self { location, ..Self::default() }
    }

    /// For a request from someone who must not reach the server's files.
    pub fn remote(project: &Project, offer: &Offer) -> Self {
        let Project { store, config } = project.clone();
        Self { offer: Some(offer.clone()), config: Some(config), store: Some(store), ..Self::default() }
    }

    pub fn config(&mut self) -> Result<Arc<Config>> {
        match &self.config {
            Some(config) => Ok(config.clone()),
            None => Ok(self.config.insert(Arc::new(Config::load(self.location.config.as_deref())?)).clone()),
        }
    }

    pub fn with_config(self, config: Config) -> Self {
        Self { config: Some(Arc::new(config)), ..self }
    }

    pub fn store_location(&mut self) -> Result<String> {
        let named = self.location.store.clone().or_else(|| std::env::var("ASSIZE_STORE").ok());
        named.filter(|location| !location.is_empty()).map_or_else(|| Ok(self.config()?.store_location()), Ok)
    }

    pub async fn project(&mut self) -> Result<Project> {
        let config = self.config()?;
        if let Some(store) = self.store.clone() {
            return Ok(Project { store, config });
        }
        let location = self.store_location()?;
        let opening = match &self.open_store {
            Some(open) => open(location),
            None => Box::pin(async move { Store::open(&location).await }),
        };
        Ok(Project { store: self.store.insert(opening.await?).clone(), config })
    }

    /// Closes the store, if it was opened.
    pub async fn close(&mut self) {
        if let Some(store) = self.store.take() {
            store.close().await;
        }
    }

    /// The run with this id, and the project that holds it. `latest` names the newest of one of `kinds`, or with none
    /// listed, of any.
    pub(crate) async fn stored(&mut self, kinds: &[Kind], id: &str) -> Result<(Project, Run)> {
        let project = match self.given.stores.get(id).cloned() {
            Some(store) => Project { store, config: self.config()? },
            None => self.project().await?,
        };
        let run = if kinds.is_empty() { project.store.run(id).await? } else { project.store.run_of(kinds, id).await? };
        Ok((project, run))
    }

    /// Finds the saved JSON report at this path, or else the run with this id. Awaiting the result reads it.
    pub(crate) async fn snapshot(&mut self, name: &str) -> Result<BoxFuture<'static, Result<Snapshot>>> {
        if Snapshot::names_file(name) {
            let path = self.file(Path::new(name))?.display().to_string();
            return Ok(Box::pin(async move { Snapshot::of_file(&path).await }));
        }
        let (project, run) = self.stored(&[Kind::Judge, Kind::Suite], name).await?;
        Ok(Box::pin(async move { Snapshot::of_run(&project.store, run).await }))
    }

    /// What a file argument stands for.
    pub(crate) fn source(&mut self, name: &Path) -> Result<Source> {
        self.given.sources.remove(name).map_or_else(|| self.file(name).map(Source::from_arg), Ok)
    }

    /// Refuses a file that the request may not read, or that a report would replace.
    pub(crate) fn file<'a>(&self, path: &'a Path) -> Result<&'a Path> {
        match self.offer {
            Some(_) => Err(Error::invalid(format!("`{}` names a file, and a server reads none", path.display()))),
            None => self.output.spare(path).map(|()| path),
        }
    }

    pub(crate) async fn rubric(&mut self, name: &str) -> Result<Rubric> {
        if let Some(given) = self.given.rubric.take() {
            return Ok(given);
        }
        let folder = self.offer.is_none().then_some(Path::new(""));
        self.with_saved_rubrics(|saved| Rubrics { saved, folder }.find(name)).await
    }

    /// Loads something that may name a saved rubric. The store is opened only if it cannot be loaded without.
    pub async fn with_saved_rubrics<T>(&mut self, load: impl Fn(&[Rubric]) -> Result<T>) -> Result<T> {
        let error = match load(&[]) {
            Ok(loaded) => return Ok(loaded),
            Err(error) => error,
        };
        if self.store.is_none() && !Store::exists(&self.store_location()?) {
            return Err(error);
        }
        load(&self.project().await?.store.rubrics().await?)
    }
}
