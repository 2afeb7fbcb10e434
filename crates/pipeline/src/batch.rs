//! Sending a run's requests through its providers' batch APIs.
//!
//! It works in rounds, since some requests follow from replies: a second try, or an escalation. Each round submits
//! what has no reply and is in no open batch, and waits. The run then finds every reply in the store.

mod collect;
mod submit;

use std::{collections::HashMap, sync::Arc};

use assize_core::{Error, Key, Result};
use assize_judges::Batches;
use assize_store::Batch;
use futures::stream::BoxStream;

use crate::{
    Halt, JudgeSet, Session,
    session::{Missed, Pending},
};

const MOST_ROUNDS: usize = 12;

struct Rounds<'a> {
    session: &'a Arc<Session>,
    missed: Arc<Missed>,
    /// How often each request has come back without a reply.
    failures: HashMap<Key, u8>,
    /// The most bytes in a batch. It shrinks to fit the account's queue.
    most_bytes: usize,
}

/// A batch that this run needs.
struct Awaited<'a> {
    api: Batches<'a>,
    batch: Batch,
    /// The worst case, which the budget counts as spent until the real cost is known.
    prepaid: f64,
    /// Why its id is unknown, where this process submitted it.
    doubt: Option<Error>,
}

/// Refuses `--batch` where it would change nothing, rather than charge the full price.
pub(crate) fn check(judges: &JudgeSet) -> Result<()> {
    if !judges.options.batch || judges.all.iter().any(|judge| judge.batches().is_some()) {
        return Ok(());
    }
    let names: Vec<_> = judges.all.iter().map(|judge| format!("`{}`", judge.name())).collect();
    Err(Error::invalid(format!("there is no batch API for {}", names.join(" or ")))
        .help("use a chat model of openai, anthropic or gemini, or run without --batch"))
}

/// Gets a reply into the store, or a cause into the session, for each request that `pending` comes to give.
pub(crate) async fn fill<'a>(session: &Arc<Session>, pending: impl Fn(Arc<Missed>) -> BoxStream<'a, Result<Pending>>) {
    let missed = session.missed.get_or_init(Arc::default).clone();
    let mut rounds = Rounds { session, missed, failures: HashMap::new(), most_bytes: Batches::MOST_BYTES };
    if let Err(error) = rounds.run(pending).await {
        rounds.missed.cut_short.get_or_init(|| error);
    }
}

impl Rounds<'_> {
    async fn run<'p>(&mut self, pending: impl Fn(Arc<Missed>) -> BoxStream<'p, Result<Pending>>) -> Result<()> {
        let mut obstacle = None;
        for round in 0..MOST_ROUNDS {
            let sent = self.submit(pending(self.missed.clone()), round == 0).await?;
            obstacle = sent.obstacle;
            // Collecting a batch can clear an obstacle: it frees its place in the queue, and refunds the budget.
            if sent.awaited.is_empty() && (obstacle.is_some() || !sent.found_any) {
                return obstacle.map_or(Ok(()), Err);
            }
            self.collect(sent.awaited).await?;
            self.session.flush().await.map_err(|Halt| self.session.halted())?;
        }
        Err(obstacle.unwrap_or_else(|| {
            Error::unavailable(format!("some requests have no reply after {MOST_ROUNDS} rounds of batches"))
                .help("run the same command again to submit them")
        }))
    }

    /// Adds `usd` to what the budget counts as spent.
    async fn correct(&self, usd: f64) -> Result<()> {
        match self.session.budget.as_ref() {
            Some(budget) => budget.correct(usd).await,
            None => Ok(()),
        }
    }
}
