//! What a plan would ask, found by running its task with nobody to answer.

use std::{collections::HashSet, sync::Arc};

use assize_core::{Key, Request, Spend};
use futures::{StreamExt, TryStreamExt, future::ready, stream::BoxStream};
use serde::Serialize;
use tokio::sync::mpsc;

use super::{
    Plan, Session, Task, Watch,
    drive::drive,
    ledger::{Ledger, QUEUE},
    session::Mode,
};
use crate::{Result, batch::Missed, store::stamp};

/// A request that the store has no reply to.
#[derive(Debug)]
pub struct Pending {
    pub seat: usize,
    pub key: Key,
    pub request: Request,
}

/// What a run would ask and cost. It leaves out second tries and escalations, which depend on the replies.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Forecast {
    pub cases: u64,
    pub calls: u64,
    pub cached: u64,
    /// An estimate.
    #[serde(flatten)]
    pub spend: Spend,
    /// The first request that would be sent, exactly.
    pub prompt: Option<String>,
}

impl<T: Task> Plan<T> {
    /// Counts and prices the calls, and makes none.
    pub async fn forecast(&self) -> Result<Forecast> {
        let start = Forecast { cases: self.run.spec.input.cases, ..Forecast::default() };
        let add = |mut forecast: Forecast, pending: Option<Pending>| {
            if let Some(Pending { seat, request, .. }) = pending {
                let judge = self.bench.judge(seat);
                let (tokens, cost_usd) = judge.estimate(&request);
                let batches = judge.batches().filter(|_| self.run.spec.options.batch);
                forecast.calls += 1;
                forecast.spend +=
                    Spend { tokens, cost_usd: cost_usd.map(|usd| batches.map_or(usd, |api| api.discounted(usd))) };
                forecast.prompt.get_or_insert_with(|| request.text());
            } else {
                forecast.cached += 1;
            }
            ready(Ok(forecast))
        };
        self.requests(stamp(), Arc::default()).try_fold(start, add).await
    }

    /// Each distinct request that has no reply and is not `missed`, for a sitting that `began` then.
    pub(super) fn pending_since(&self, began: i64, missed: Arc<Missed>) -> BoxStream<'_, Result<Pending>> {
        self.requests(began, missed).try_filter_map(|pending| ready(Ok(pending))).boxed()
    }

    /// Every request of the run, as `None` where the store or an identical request answers it.
    fn requests(&self, began: i64, missed: Arc<Missed>) -> BoxStream<'_, Result<Option<Pending>>> {
        let (pending, mut asked) = mpsc::channel(QUEUE);
        let walk = async move {
            let (store, (ledger, inbox)) = (&self.engine.store, mpsc::channel(QUEUE));
            let reader = tokio::spawn(Ledger::new(store.clone(), self.run.number, None).serve(inbox));
            let mode = Mode::Forecast { ledger, pending };
            let session =
                Arc::new(Session::new(store, &self.run, mode, self.bench.judges.clone(), &Watch::default(), began)?);
            session.missed.get_or_init(|| missed);
            drive(&self.task, &session, 0..self.run.spec.input.cases, false).await?;
            drop(session);
            reader.await.map_err(crate::store::damaged)?
        };
        let failure = futures::stream::once(walk).filter_map(|ended| ready(ended.err().map(Err)));
        let mut seen = HashSet::new();
        let distinct = move |pending: Option<Pending>| Ok(pending.filter(|pending| seen.insert(pending.key)));
        futures::stream::select(
            futures::stream::poll_fn(move |context| asked.poll_recv(context)).map(distinct),
            failure,
        )
        .boxed()
    }
}
