//! A budget and rate limits that hold across processes, kept in their database.

use std::{
    num::NonZeroU32,
    sync::{Arc, Mutex},
    time::Duration,
};

use assize_core::{ErrorKind, Key, Result, lock};
use assize_judges::{Account, Budget, Judge, Limiter, Limits};
use assize_store::{Run, Store};
use futures::future::BoxFuture;
use tokio::time::{Instant, sleep};

/// A worker that died never settles its calls. When the account is full and has not moved for this long, they count as
/// spent.
const STILL: Duration = Duration::from_secs(15);

/// How long a command tries a shared database again, which outlasts a restart or a failover.
const PATIENCE: Duration = Duration::from_secs(90);
/// A worker has nobody waiting on it, and the replies that it holds are paid for.
const WORKERS_PATIENCE: Duration = Duration::from_secs(3600);

/// What a session shares with the others on its run.
pub(crate) struct Shared {
    pub budget: Option<Budget>,
    /// For each judge, limits to keep besides its own.
    pub limits: Vec<Limits>,
    pub patience: Duration,
}

impl Default for Shared {
    fn default() -> Self {
        Self { budget: None, limits: Vec::new(), patience: PATIENCE }
    }
}

impl Shared {
    pub fn of_worker(store: &Store, run: &Run, dispatch: i64, limits: Vec<Limits>) -> Self {
        let account = |limit| SharedAccount {
            store: store.clone(),
            dispatch,
            limit,
            line: Default::default(),
            spent: Mutex::default(),
            runtime: tokio::runtime::Handle::current(),
        };
        let budget = run.spec.options.budget.map(|limit| Budget::shared(Arc::new(account(limit))));
        Self { budget, limits, patience: WORKERS_PATIENCE }
    }
}

/// Tries again while a shared database is down.
pub(crate) async fn patiently<T, F: Future<Output = Result<T>>>(store: &Store, attempt: impl Fn() -> F) -> Result<T> {
    patiently_for(if store.is_shared() { PATIENCE } else { Duration::ZERO }, attempt).await
}

pub(crate) async fn patiently_for<T, F: Future<Output = Result<T>>>(
    patience: Duration,
    attempt: impl Fn() -> F,
) -> Result<T> {
    let began = Instant::now();
    loop {
        match attempt().await {
            Err(error) if error.kind == ErrorKind::Unavailable && began.elapsed() < patience => {
                sleep(Duration::from_millis(200)).await
            }
            ended => return ended,
        }
    }
}

struct SharedAccount {
    store: Store,
    dispatch: i64,
    limit: f64,
    /// Only the first in line asks the database, so calls go in order.
    line: tokio::sync::Mutex<()>,
    /// By this process.
    spent: Mutex<f64>,
    runtime: tokio::runtime::Handle,
}

impl Account for SharedAccount {
    fn reserve(&self, usd: f64) -> BoxFuture<'_, Result<bool>> {
        Box::pin(async move {
            let _first = self.line.lock().await;
            let (mut last, mut since) = (None, Instant::now());
            while !patiently(&self.store, || self.store.commit_spending(self.dispatch, usd, 1, self.limit)).await? {
                let now = patiently(&self.store, || self.store.spending(self.dispatch)).await?;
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
        *lock(&self.spent) += spent;
        let (store, dispatch) = (self.store.clone(), self.dispatch);
        // Tried once: a refund that is lost leaves the account too high, but one made twice could pass the budget.
        self.runtime.spawn(async move { store.commit_spending(dispatch, spent - reserved, -1, f64::MAX).await });
    }

    fn spent(&self) -> f64 {
        *lock(&self.spent)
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
            sleep(patiently(&self.store, || self.store.book(self.judge, span)).await?).await;
            Ok(())
        })
    }
}
