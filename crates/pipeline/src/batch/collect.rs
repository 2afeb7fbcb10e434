//! The second half of a round: waits for the batches, and stores their replies.

use std::{collections::HashSet, time::Duration};

use assize_core::{Error, Key, Result};
use assize_judges::{BatchState, Fault, Polled};
use chrono::{TimeDelta, Utc};

use super::{Awaited, Rounds};
use crate::{Event, Halt};

const FIRST_GAP: Duration = Duration::from_millis(250);
const LONGEST_GAP: Duration = Duration::from_secs(60);
/// A batch that the provider does not list this long after it was sent never arrived.
const LISTED_WITHIN: TimeDelta = TimeDelta::seconds(15);
/// Enough for a request to be adapted twice and still meet one passing fault.
const TRIES: u8 = 4;
const SMALLEST_BATCH_BYTES: usize = 64 << 10;
const RESUBMIT: &str = "the same command submits again what has no reply";

enum Look {
    Working,
    Collected,
    QueueFull,
    /// It has ended, and so must the run.
    Failed(Error),
}

impl Rounds<'_> {
    pub(super) async fn collect(&mut self, mut awaited: Vec<Awaited<'_>>) -> Result<()> {
        let (total, mut unqueued, mut gap) = (awaited.len(), 0, FIRST_GAP);
        while !awaited.is_empty() {
            let mut failure = None;
            for each in std::mem::take(&mut awaited) {
                match self.look(&each).await? {
                    Look::Working => awaited.push(each),
                    Look::Collected => {}
                    Look::QueueFull => unqueued += 1,
                    Look::Failed(error) => failure = Some(error),
                }
            }
            failure.map_or(Ok(()), Err)?;
            if !awaited.is_empty() {
                let requests: usize = awaited.iter().map(|each| each.batch.keys.len()).sum();
                let doing =
                    format!("waiting for batched requests ({requests}); if you stop, the same command collects them");
                self.session.emit(Event::Waiting(doing));
                tokio::time::sleep(gap).await;
                gap = gap.mul_f64(1.25).min(LONGEST_GAP);
            }
        }
        if unqueued > 0 && unqueued == total {
            self.most_bytes /= 4;
        }
        if self.most_bytes < SMALLEST_BATCH_BYTES {
            return Err(Error::unavailable("the account's batch queue is full").help(format!("later, {RESUBMIT}")));
        }
        Ok(())
    }

    async fn look(&mut self, awaited: &Awaited<'_>) -> Result<Look> {
        let Awaited { api, batch, prepaid, doubt } = awaited;
        if let Some(id) = &batch.id {
            let polled = api.poll(id).await?;
            return if polled.state == BatchState::Working {
                Ok(Look::Working)
            } else {
                self.take(awaited, id, polled).await
            };
        }
        let mut may_come = Utc::now() - batch.submitted < LISTED_WITHIN;
        let keys: HashSet<_> = batch.keys.iter().collect();
        for id in api.find(&batch.label, keys.len(), batch.submitted).await? {
            let polled = api.poll(&id).await?;
            if !polled.results.is_empty() && polled.results.iter().all(|(key, _)| keys.contains(key)) {
                return self.take(awaited, &id, polled).await;
            }
            may_come |= polled.state == BatchState::Working;
        }
        if may_come {
            return Ok(Look::Working);
        }
        self.session.store.forget_batch(batch).await?;
        self.correct(-prepaid).await?;
        Ok(doubt.clone().map_or(Look::Collected, Look::Failed))
    }

    /// Stores the replies of an ended batch, and only then lets the store and the provider forget it.
    async fn take(&mut self, awaited: &Awaited<'_>, id: &str, mut polled: Polled) -> Result<Look> {
        let (session, Awaited { api, batch, prepaid, .. }) = (self.session, awaited);
        let mut unanswered: HashSet<_> = batch.keys.iter().copied().collect();
        let (mut cost, mut stop) = (0.0, None);
        for (key, result) in std::mem::take(&mut polled.results) {
            match result {
                _ if !unanswered.remove(&key) => {}
                Ok(reply) => {
                    cost += reply.cost_usd.unwrap_or(prepaid / batch.keys.len() as f64);
                    session.deposit(key, reply).map_err(|Halt| self.session.halted())?;
                }
                Err(Fault::Stop(error)) => stop = Some(error),
                Err(Fault::Case(cause)) => self.missed.add(key, cause),
                Err(fault) => self.failed(key, &fault.to_string()),
            }
        }
        session.flush().await.map_err(|Halt| self.session.halted())?;
        let is_first_to_collect = session.store.forget_batch(batch).await?;
        self.correct(cost - prepaid).await?;
        if !api.erase(&polled).await {
            session.emit(Event::Waiting(format!("the provider would not delete its copy of batch {id}")));
        }
        let failed = |what: &str| Look::Failed(Error::unavailable(format!("batch {id} {what}")).help(RESUBMIT));
        Ok(match polled.state {
            BatchState::Gone if is_first_to_collect => failed("is no longer known to the provider"),
            BatchState::Failed(cause) => failed(&format!("did not finish: {cause}")),
            BatchState::QueueFull => Look::QueueFull,
            _ => {
                unanswered.into_iter().for_each(|key| self.failed(key, "the batch ended without a reply"));
                stop.map_or(Look::Collected, Look::Failed)
            }
        })
    }

    /// Leaves a request for the next round, unless it has had all of its tries.
    fn failed(&mut self, key: Key, cause: &str) {
        let failures = self.failures.entry(key).or_default();
        *failures += 1;
        if *failures == TRIES {
            self.missed.add(key, format!("{cause}, on every attempt"));
        }
    }
}
