//! What can be done with a stored run of any kind: carrying it on, and showing what a case asked.

use crate::{
    Engine, Error, Kind, PrivacySettings, Result, Run, Watch,
    audit::Auditing,
    compare::Comparing,
    pipeline::{Exchange, Piecework, exchanges},
    scoring::Scoring,
};

/// Evaluates `$body` with `$task` bound to the task of `$run`, whose type depends on the run's kind.
macro_rules! with_task {
    ($run:expr, |$task:ident| $body:expr) => {
        match $run.kind {
            Kind::Judge => {
                let $task = Scoring::of(&$run)?;
                $body
            }
            Kind::Suite => {
                let $task = crate::suite::Suite::of(&$run)?;
                $body
            }
            Kind::Compare => {
                let $task = Comparing::of(&$run)?;
                $body
            }
            Kind::Audit => {
                let $task = Auditing::of(&$run)?;
                $body
            }
            other => Err(Error::invalid(format!("a run of `{}` cannot be reopened", other.name()))
                .help("run the same command again: it pays only for what is not stored")),
        }
    };
}

impl Engine {
    /// Judges the cases of `run` that are unjudged or in error, or waits for the workers that have it.
    pub async fn resume(&self, run: Run, watch: &Watch) -> Result<Run> {
        if run.status == crate::RunStatus::Queued {
            return self.follow(&run, watch).await;
        }
        if run.kind == Kind::Suite {
            return Err(Error::invalid("a suite's agent is asked afresh, so its run cannot be resumed").help(format!(
                "use `assize run` again, or judge the answers that it stored with `assize run --rejudge {}`",
                run.id
            )));
        }
        let run = self.under_current_privacy(run)?;
        with_task!(run, |task| self.reopen(run, task)?.execute(watch).await)
    }

    /// As [`Engine::resume`], but hands the run to the store's workers and does not wait for them.
    pub async fn requeue(&self, run: Run) -> Result<Run> {
        let run = self.under_current_privacy(run)?;
        with_task!(run, |task| self.reopen(run, task)?.enqueue().await)
    }

    /// Refuses a run that could not be carried on under the config as it is now.
    pub fn check_resumable(&self, run: &Run) -> Result<()> {
        self.piecework(self.under_current_privacy(run.clone())?).map(drop)
    }

    /// `run` must be [under the current privacy settings](Engine::under_current_privacy).
    pub(crate) fn piecework(&self, run: Run) -> Result<Box<dyn Piecework>> {
        with_task!(run, |task| Ok(Box::new(self.reopen(run, task)?)))
    }

    /// The exact prompts and replies behind the case at `position`.
    pub async fn exchanges(&self, run: &Run, position: u64) -> Result<Vec<Exchange>> {
        let mut found = self.replay(run, position).await?;
        // The case may have been sent before the run gained privacy settings, or by a worker that had more.
        let current = self.under_current_privacy(run.clone())?.spec.options.privacy_settings();
        for PrivacySettings { redact, withhold } in run.spec.earlier_privacy.iter().cloned().chain([current]) {
            if found.iter().all(|exchange| exchange.prompt.is_some()) {
                break;
            }
            let mut other = run.clone();
            (other.spec.options.redact, other.spec.options.withhold) = (redact, withhold);
            // Settings that the rubric cannot be judged under sent nothing.
            for (known, rebuilt) in found.iter_mut().zip(self.replay(&other, position).await.unwrap_or_default()) {
                if known.prompt.is_none() {
                    *known = rebuilt;
                }
            }
        }
        Ok(found)
    }

    async fn replay(&self, run: &Run, position: u64) -> Result<Vec<Exchange>> {
        with_task!(run, |task| match self.store.rows_at(run, &[position]).await?.pop() {
            Some(row) => exchanges(&self.store, run, &task, &row).await,
            None => Ok(Vec::new()),
        })
    }
}
