//! Carrying a run to its end.

use std::{any::Any, sync::Arc};

use assize_core::{Error, Result};
use assize_store::{Run, RunStatus, Store};

use crate::{AnyTask, Event, JudgeSet, Session, Task, Watch, follow};

/// A valid run that has spent nothing yet, or a stored one that can be carried on.
pub struct Plan {
    pub store: Store,
    pub judges: JudgeSet,
    pub task: Arc<dyn AnyTask>,
    pub run: Run,
}

/// Removes a run that turned out invalid, and hands back the reason.
pub(crate) async fn abandon(store: &Store, run: i64, reason: Error) -> Error {
    // If the store fails here too, the first cause is the one to report; a later run clears what is left.
    let _ = store.discard(run).await;
    reason
}

impl Plan {
    /// Its task, if that is a `T`.
    pub fn task<T: Task>(&self) -> Option<Arc<T>> {
        (self.task.clone() as Arc<dyn Any + Send + Sync>).downcast().ok()
    }

    /// Gives up on the plan for `reason`. A run that has not begun is removed.
    pub async fn refuse(&self, reason: Error) -> Error {
        match self.run.status {
            RunStatus::Planned => abandon(&self.store, self.run.number, reason).await,
            _ => reason,
        }
    }

    /// Judges the cases and gives the run as it ended, whole or not: its status says which. The caller sums it up and
    /// saves it. An error means that the store failed, or that a judge or an agent could not be set up.
    pub async fn execute(&self, watch: &Watch) -> Result<Run> {
        let (store, is_new) = (&self.store, self.run.status == RunStatus::Planned);
        if self.run.status == RunStatus::Queued {
            let run = follow(store, &self.run, watch).await?;
            return Ok(Run { spec: self.run.spec.clone(), ..run });
        }
        // A run that was imported from a shared store is carried on here.
        if self.run.spec.options.distribute && (is_new || store.is_shared()) {
            return follow(store, &self.enqueue().await?, watch).await;
        }
        if let Err(error) = self.task.start().await {
            return Err(self.refuse(error).await);
        }
        let mut run = self.begin(watch).await?;
        let session = Session::open(store, &run, self.judges.clone(), watch)?;
        let decided = session.finish(self.judge(&session, is_new)).await.and_then(Option::transpose);
        let stop = session.stopped();
        (run.status, run.cause) = match (decided, &stop) {
            (Err(error), _) => {
                // The store is what failed, so this may too; the run then shows as interrupted.
                let _ =
                    store.save_run(&Run { status: RunStatus::Stopped, cause: Some(error.to_string()), ..run }).await;
                return Err(error);
            }
            (Ok(Some(Some(true))), _) => (RunStatus::GateHeld, None),
            (Ok(Some(Some(false))), _) => (RunStatus::GateLost, None),
            _ if session.is_cancelled() => (RunStatus::Cancelled, None),
            (_, Some(error)) => (RunStatus::Stopped, Some(error.to_string())),
            (_, None) => (RunStatus::Done, None),
        };
        let run = store.with_totals(run).await?;
        // A judge that was never usable, such as one with no key, is a fault in the config rather than a result.
        match stop.filter(|_| is_new && session.has_nothing_to_keep() && run.totals.calls + run.totals.cached == 0) {
            Some(error) => Err(self.refuse(error).await),
            None => Ok(run),
        }
    }

    /// Marks the run as running, and announces it.
    async fn begin(&self, watch: &Watch) -> Result<Run> {
        let (store, total) = (&self.store, self.run.spec.input.cases);
        let judged = if self.run.status == RunStatus::Planned { 0 } else { store.count_settled(&self.run).await? };
        // A server has recorded the run that it adopted.
        if self.run.status != RunStatus::Running {
            store.record_start(&self.run).await?;
        }
        let run = Run { status: RunStatus::Running, cause: None, summary: None, ..self.run.clone() };
        store.save_run(&run).await?;
        watch.emit(Event::Started { run: run.id.clone(), total, remaining: total - judged });
        Ok(run)
    }

    async fn judge(&self, session: &Arc<Session>, is_new: bool) -> Result<Option<bool>> {
        if self.run.spec.options.batch {
            let pending = |missed| self.pending_since(session.began, missed);
            // The provider goes on with a batch, so there is nothing to wait for after a cancel.
            tokio::select! {
                () = crate::batch::fill(session, pending) => {}
                () = session.flow.until(|state| state.is_cancelled) => {}
            }
        }
        self.task.clone().drive(session.clone(), 0..self.run.spec.input.cases, !is_new).await
    }

    /// Hands the run to the store's workers, and gives it as it was queued.
    pub async fn enqueue(&self) -> Result<Run> {
        // The workers read the spec from the store, and it may have changed since it was planned.
        self.store.save_run(&self.run).await?;
        match crate::queue::push(&self.store, &self.run, &self.judges).await {
            Ok(()) => Ok(Run { status: RunStatus::Queued, cause: None, summary: None, ..self.run.clone() }),
            Err(error) => Err(self.refuse(error).await),
        }
    }
}
