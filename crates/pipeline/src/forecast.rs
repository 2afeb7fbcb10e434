//! What a plan would ask, found by running its task with nobody to answer.

use std::{collections::HashSet, sync::Arc};

use assize_core::{Case, Result, Spend};
use assize_judges::BoxFuture;
use assize_store::{Forecast, Run, Store, stamp};
use futures::{FutureExt, StreamExt, TryFutureExt, TryStreamExt, future::ready, stream::BoxStream};
use tokio::sync::mpsc;

use crate::{
    JudgeSet, Plan, Session, Task, Watch,
    flow::Flow,
    judge_stream,
    session::{Missed, Mode, Pending},
    writer::Writer,
};

/// Requests on their way from the task to the count.
const IN_TRANSIT: usize = 64;

impl Plan {
    /// Counts and prices the calls, and makes none.
    pub async fn forecast(&self) -> Result<Forecast> {
        add_up(&self.run, &self.judges, self.requests(stamp(), Arc::default())).await
    }

    /// Each distinct request that has no reply and is not `missed`, for a session that `began` then.
    pub(crate) fn pending_since(&self, began: i64, missed: Arc<Missed>) -> BoxStream<'_, Result<Pending>> {
        self.requests(began, missed).try_filter_map(|pending| ready(Ok(pending))).boxed()
    }

    fn requests(&self, began: i64, missed: Arc<Missed>) -> BoxStream<'_, Result<Option<Pending>>> {
        requests(&self.store, &self.run, &self.judges, began, move |session| {
            session.missed.get_or_init(|| missed);
            self.task.clone().drive(session, 0..self.run.spec.input.cases, false).map_ok(drop).boxed()
        })
    }
}

/// What `task` would ask about a `sample` of the cases of `run`, none of which need be stored.
pub async fn forecast_sample<T: Task>(
    store: &Store,
    run: &Run,
    judges: &JudgeSet,
    task: T,
    sample: Vec<Case>,
) -> Result<Forecast> {
    let cases = futures::stream::iter(sample).map(|case| Ok(vec![(0, case, 0)])).boxed();
    let walk = |session| async move { judge_stream(Arc::new(task), &session, cases, |_, _| Ok(())).await }.boxed();
    add_up(run, judges, requests(store, run, judges, stamp(), walk)).await
}

async fn add_up(
    run: &Run,
    judges: &JudgeSet,
    mut requests: BoxStream<'_, Result<Option<Pending>>>,
) -> Result<Forecast> {
    let mut forecast = Forecast { cases: run.spec.input.cases, ..Forecast::default() };
    while let Some(pending) = requests.try_next().await? {
        let Some(Pending { judge, request, .. }) = pending else {
            forecast.cached += 1;
            continue;
        };
        let judge = judges.get(judge);
        let (tokens, cost_usd) = judge.estimate(&request);
        let batches = judge.batches().filter(|_| run.spec.options.batch);
        forecast.calls += 1;
        forecast.spend +=
            Spend { tokens, cost_usd: cost_usd.map(|usd| batches.map_or(usd, |api| api.discounted(usd))) };
        forecast.prompt.get_or_insert_with(|| request.text());
    }
    Ok(forecast)
}

/// Every request that `walk` makes, as `None` where the store or an identical request answers it.
fn requests<'a>(
    store: &'a Store,
    run: &'a Run,
    judges: &'a JudgeSet,
    began: i64,
    walk: impl FnOnce(Arc<Session>) -> BoxFuture<'a, Result<()>> + Send + 'a,
) -> BoxStream<'a, Result<Option<Pending>>> {
    let (pending, mut asked) = mpsc::channel(IN_TRANSIT);
    let walk = async move {
        let reader = Writer::start(store.clone(), None, Flow::default(), Watch::default());
        let session =
            Arc::new(Session::new(store, run, Mode::Forecast { reader, pending }, judges.all.clone(), began)?);
        walk(session.clone()).await?;
        session.close().await
    };
    let failure = futures::stream::once(walk).filter_map(|ended| ready(ended.err().map(Err)));
    let mut seen = HashSet::new();
    let distinct = move |pending: Option<Pending>| Ok(pending.filter(|pending| seen.insert(pending.key)));
    futures::stream::select(futures::stream::poll_fn(move |context| asked.poll_recv(context)).map(distinct), failure)
        .boxed()
}
