//! Rebuilding the exact prompts of a stored case. The store keeps only their hashes, which prove them right.

use std::sync::{Arc, Mutex};

use assize_config::Config;
use assize_core::{PrivacySettings, Result, lock};
use assize_store::{Call, Exchange, Run, Store};

use crate::{AnyTask, Asker, Session, Task, session::Mode, under_current_privacy};

/// The exact prompts and replies behind the case at `position`. `task_of` builds the task of a run.
pub async fn exchanges(
    store: &Store,
    config: &Config,
    run: &Run,
    position: u64,
    task_of: impl Fn(&Run) -> Result<Arc<dyn AnyTask>>,
) -> Result<Vec<Exchange>> {
    let mut found = task_of(run)?.exchanges(store, run, position).await?;
    // The case may have been sent before the run gained privacy settings, or by a worker that had more.
    let current = under_current_privacy(run.clone(), config)?.spec.options.privacy();
    for PrivacySettings { redact, withhold } in run.spec.earlier_privacy.iter().cloned().chain([current]) {
        if found.iter().all(|exchange| exchange.prompt.is_some()) {
            break;
        }
        let mut other = run.clone();
        (other.spec.options.redact, other.spec.options.withhold) = (redact, withhold);
        // Settings that the rubric cannot be judged under sent nothing.
        let Ok(task) = task_of(&other) else { continue };
        for (known, rebuilt) in found.iter_mut().zip(task.exchanges(store, &other, position).await?) {
            if known.prompt.is_none() {
                *known = rebuilt;
            }
        }
    }
    Ok(found)
}

/// The exchanges of one case, in the order that their replies were read.
pub(crate) async fn replay<T: Task>(task: &T, store: &Store, run: &Run, position: u64) -> Result<Vec<Exchange>> {
    let Some(row) = store.rows_at::<T::Outcome>(run, &[position]).await?.pop() else { return Ok(Vec::new()) };
    let mut replies = store.replies(row.calls.iter().map(|call| call.0).collect()).await?;
    for (key, stored) in &mut replies {
        stored.retain(|stored| row.calls.contains(&Call(*key, stored.stamp)));
    }
    let mode = Mode::Replay { replies, asked: Mutex::default() };
    let session = Arc::new(Session::new(store, run, mode, Vec::new(), i64::MAX)?);
    task.replay(row.case.clone(), &row.outcome, &Asker::new(&session)).await;

    let Mode::Replay { replies, asked } = &session.mode else { return Ok(Vec::new()) };
    let asked = lock(asked);
    let exchange = |Call(key, stamp): &Call| {
        let reply = replies.get(key)?.iter().find(|stored| stored.stamp == *stamp)?.reply.clone();
        let request = asked.get(key);
        Some(Exchange {
            key: *key,
            judge: request.map(|(judge, ..)| run.spec.judges[*judge].name.clone()),
            label: request.map(|(_, label, _)| label.clone()),
            prompt: request.map(|(.., prompt)| prompt.clone()),
            reply,
        })
    };
    Ok(row.calls.iter().filter_map(exchange).collect())
}
