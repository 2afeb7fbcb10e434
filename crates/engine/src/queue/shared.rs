//! A budget and rate limits that hold across processes, kept in their database.

use std::{
    num::NonZeroU32,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use assize_core::Key;
use assize_judges::{Budget, Judge, Ledger, Limiter, Limits};
use futures::future::BoxFuture;
use tokio::time::{Instant, sleep};

use super::{Job, patiently};
use crate::{Result, Run, Store};

/// A worker that died never settles its calls. When the account is full and has not moved for this long, they count as
/// spent.
const STILL: Duration = Duration::from_secs(15);

/// What a worker's session shares with the others on its run.
#[derive(Default)]
pub(crate) struct Shared {
    pub budget: Option<Budget>,
    /// By seat: limits to keep besides each judge's own.
    pub limits: Vec<Limits>,
}

impl Shared {
    pub(super) fn of(store: &Store, run: &Run, job: &Job) -> Self {
        let account = |limit| Account {
            store: store.clone(),
            dispatch: job.dispatch,
            limit,
            line: Default::default(),
            spent: Mutex::default(),
            runtime: tokio::runtime::Handle::current(),
        };
        Self {
            budget: run.spec.options.budget.map(|limit| Budget::shared(Arc::new(account(limit)))),
            limits: job.limits.clone(),
        }
    }
}

struct Account {
    store: Store,
    dispatch: i64,
    limit: f64,
    /// Only the first in line asks the database, so calls go in order.
    line: tokio::sync::Mutex<()>,
    /// By this process.
    spent: Mutex<f64>,
    runtime: tokio::runtime::Handle,
}

impl Ledger for Account {
    fn reserve(&self, usd: f64) -> BoxFuture<'_, Result<bool>> {
        Box::pin(async move {
            let _first = self.line.lock().await;
            let (mut last, mut since) = (None, Instant::now());
            while !patiently(|| self.store.commit_spending(self.dispatch, usd, 1, self.limit)).await? {
                let now = patiently(|| self.store.spending(self.dispatch)).await?;
                if now != last {
                    (last, since) = (now, Instant::now());
                }
                if now.is_none_or(|(committed, calling)| {
                    committed + usd > self.limit && (calling == 0 || since.elapsed() > STILL)
                }) {
                    return Ok(false);
                }
                sleep(Duration::from_millis(20)).await;
            }
            Ok(true)
        })
    }

    fn settle(&self, reserved: f64, spent: f64) {
        *self.spent.lock().unwrap_or_else(PoisonError::into_inner) += spent;
        let (store, dispatch) = (self.store.clone(), self.dispatch);
        // Tried once: a refund that is lost leaves the account too high, but one made twice could pass the budget.
        self.runtime.spawn(async move { store.commit_spending(dispatch, spent - reserved, -1, f64::MAX).await });
    }

    fn spent(&self) -> f64 {
        *self.spent.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// `judge`, kept to its own limits and to `asked` together with every other process that uses the store.
pub(crate) fn paced(store: &Store, judge: Judge, asked: Option<&Limits>) -> Judge {
    let limits = [judge.limits(), asked.copied().unwrap_or_default()];
    if !store.is_shared() || limits == [Limits::default(); 2] {
        return judge;
    }
    let pace = Pace { store: store.clone(), judge: judge.fingerprint(), limits };
    judge.with_limiter(Arc::new(pace))
}

struct Pace {
    store: Store,
    judge: Key,
    limits: [Limits; 2],
}

impl Limiter for Pace {
    fn take(&self, tokens: u64) -> BoxFuture<'_, Result<()>> {
        let share =
            |amount: u64, per_minute: Option<NonZeroU32>| Some(Duration::from_secs(60 * amount) / per_minute?.get());
        let spans = self
            .limits
            .iter()
            .flat_map(|limits| [share(1, limits.requests_per_minute), share(tokens, limits.tokens_per_minute)]);
        let span = spans.flatten().max().unwrap_or_default();
        Box::pin(async move {
            sleep(patiently(|| self.store.book(self.judge, span)).await?).await;
            Ok(())
        })
    }
}
