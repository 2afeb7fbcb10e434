//! A store with the config that applies to it, and what can be done with a stored run of any kind.

use std::{sync::Arc, time::Duration};

use assize_agents::PythonGraders;
use assize_analysis::{
    labels::{register_sample, sample_to_keep},
    stored::summarize,
};
use assize_config::{Config, Rubrics};
use assize_core::{Error, ErrorKind, Result, Rubric};
use assize_judges::BoxFuture;
use assize_pipeline::{AnyTask, JudgeSet, Plan, Runs, Watch, recall, under_current_privacy};
use assize_store::{
    Exchange, Kind, Run, RunStatus, Store,
    activity::{Actor, Via},
};
use assize_tasks::{audit::Auditing, compare::Comparing, evaluate::Evaluation};
use chrono::{DateTime, Utc};
use serde_json::Value;
use tokio::time::sleep;

use crate::Given;

const RETENTION_CHECKS: Duration = Duration::from_secs(3600);

/// Cheap to clone.
#[derive(Debug, Clone)]
pub struct Project {
    pub store: Store,
    pub config: Arc<Config>,
}

impl Project {
    /// The plan that judges those cases of a stored run that are unjudged or in error, under the config as it is now.
    pub fn reopen(&self, run: Run, given: &Given) -> Result<Plan> {
        let run = under_current_privacy(run, &self.config)?;
        let mut judges = JudgeSet::reopen(&self.config, &run.spec, &given.judges)?;
        let task = match run.kind {
            Kind::Suite => Arc::new(Evaluation::resuming(&run.spec, &mut judges, given.agent.clone())?),
            Kind::Judge => {
                let evaluation = self.evaluation_of(&run)?;
                evaluation.check_rubric(&run.spec)?;
                Arc::new(evaluation)
            }
            _ => self.task_of(&run)?,
        };
        Ok(Plan { store: self.store.clone(), judges, task, run })
    }

    fn evaluation_of(&self, run: &Run) -> Result<Evaluation> {
        Evaluation::of(&run.spec, Arc::new(PythonGraders::new(&self.config)))
    }

    /// The task of a stored run, with no agent.
    fn task_of(&self, run: &Run) -> Result<Arc<dyn AnyTask>> {
        Ok(match run.kind {
            Kind::Judge | Kind::Suite => Arc::new(self.evaluation_of(run)?),
            Kind::Compare => Arc::new(Comparing::of(run)?),
            Kind::Audit => Arc::new(Auditing::of(run)?),
            Kind::Tune => {
                return Err(Error::invalid("a run of `tune` cannot be reopened")
                    .help("run the same command again: it pays only for what is not stored"));
            }
        })
    }

    /// The exact prompts and replies behind the case at `position`.
    pub async fn exchanges(&self, run: &Run, position: u64) -> Result<Vec<Exchange>> {
        assize_pipeline::exchanges(&self.store, &self.config, run, position, |run| self.task_of(run)).await
    }

    /// One case of a stored run, with its prompts and replies.
    pub async fn case(&self, run: &Run, id: &str) -> Result<assize_report::Report> {
        let exchanges = self.exchanges(run, self.store.position(run, id).await?).await?;
        assize_report::stored::case(&self.store, run, id, exchanges).await
    }

    /// A built-in or saved rubric, for a caller who must not reach files.
    pub async fn named_rubric(&self, name: &str) -> Result<Rubric> {
        let found = Rubrics { saved: &self.store.rubrics().await?, folder: None }.find(name);
        found.map_err(|error| Error { kind: ErrorKind::NotFound, ..error })
    }

    /// Stops a run, whichever process or workers have it, and waits until what they hold is stored.
    pub async fn cancel(&self, run: &Run) -> Result<()> {
        recall(&self.store, run).await?;
        self.store.ask_to_cancel(run).await?;
        // A process that has died stops counting as running within 15 seconds.
        while self.store.run(&run.id).await?.status == RunStatus::Running {
            sleep(Duration::from_millis(100)).await;
        }
        Ok(())
    }

    /// Deletes a run, with the cases and replies that only it used. A live one is cancelled first.
    pub async fn delete(&self, run: &Run) -> Result<()> {
        self.cancel(run).await?;
        self.store.delete_run(run, sample_to_keep(&self.store, run).await?, false).await
    }

    /// Deletes the runs that are older than the config's `retention_days`, now and every hour from now on.
    pub async fn keep_retention(&self) -> ! {
        let Some(days) = self.config.retention_days else { std::future::pending().await };
        loop {
            let deleting = self.delete_idle_since(Utc::now() - chrono::Days::new(days.get().into()));
            if let Err(error) = Actor::new("retention", Via::System).does(deleting).await {
                tracing::warn!(%error, "old runs could not be deleted");
            }
            sleep(RETENTION_CHECKS).await;
        }
    }

    async fn delete_idle_since(&self, time: DateTime<Utc>) -> Result<()> {
        for run in self.store.runs_idle_since(time).await? {
            self.store.delete_run(&run, sample_to_keep(&self.store, &run).await?, true).await?;
            tracing::info!(run = run.id, "deleted at the end of its retention");
        }
        Ok(())
    }

    /// Works on the store's queue until `watch` is cancelled.
    pub async fn work(&self, watch: &Watch) -> Result<()> {
        assize_pipeline::work(&self.store, &self.config, self.clone(), watch).await
    }
}

/// The summary to store with a run that has ended. Later runs can then find its sample of labels, if it has one.
pub(crate) async fn conclude(store: &Store, run: &Run) -> Result<Value> {
    register_sample(store, run).await?;
    summarize(store, run).await
}

impl Runs for Project {
    fn reopen(&self, run: Run) -> Result<Plan> {
        self.reopen(run, &Given::default())
    }

    fn conclude<'a>(&'a self, run: &'a Run) -> BoxFuture<'a, Result<Value>> {
        Box::pin(conclude(&self.store, run))
    }
}
