//! The one retry loop: takes a call to any remote judge through the budget, the throttle and its attempts.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use assize_core::{Chat, Error, Reply, Request};
use backon::{BackoffBuilder, ExponentialBuilder};
use futures::future::BoxFuture;

use crate::{
    Budget, Failure, Fault, Limiter, Notice,
    endpoint::TIMEOUT,
    fault::Notify,
    provider::Provider,
    throttle::{LIMIT_PATIENCE, Throttle, Window},
    tokens,
};

/// If one attempt in five fails by chance, one call in two million is lost.
const ATTEMPTS: u32 = 9;
/// A time-out takes long and may be billed, so it counts as several attempts.
const TIMEOUT_WEIGHT: u32 = 3;
const LONGEST_BACKOFF: Duration = Duration::from_millis(1000);
/// Jitter adds up to as much again.
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(125))
    .with_max_delay(LONGEST_BACKOFF)
    .with_jitter()
    .without_max_times();

/// Any function from a chat request to a reply. [`crate::Judge::custom`] adds pacing, time-outs and retries.
pub trait Backend: Send + Sync {
    fn send<'a>(&'a self, chat: &'a Chat) -> BoxFuture<'a, Result<Reply, Fault>>;
}

#[derive(Clone)]
pub(crate) enum Sender {
    Provider(Arc<Provider>),
    Custom(Arc<dyn Backend>),
}

#[derive(Clone)]
pub(crate) struct Remote {
    pub sender: Sender,
    pub limiter: Option<Arc<dyn Limiter>>,
    throttle: Arc<Throttle>,
    timeout: Duration,
}

/// A reply, and the calls a second that its headers allow, if they show the limit to be near.
pub(crate) type Answered = (Reply, Option<f64>);

impl Remote {
    pub fn new(sender: Sender, window: Window, limiter: Option<Arc<dyn Limiter>>) -> Self {
        let timeout = match &sender {
            Sender::Provider(provider) => provider.endpoint.timeout,
            Sender::Custom(_) => TIMEOUT,
        };
        Self { sender, limiter, throttle: Arc::new(Throttle::new(window, timeout)), timeout }
    }

    pub fn provider(&self) -> Option<&Provider> {
        match &self.sender {
            Sender::Provider(provider) => Some(provider),
            Sender::Custom(_) => None,
        }
    }

    pub async fn ask(&self, request: &Request, budget: Option<&Budget>, notify: Notify<'_>) -> Result<Reply, Failure> {
        let budget = budget.map(|budget| Ok((budget, self.worst_cost(request)?))).transpose().map_err(Failure::Stop)?;
        let mut backoff = None;
        let mut failures = 0;
        loop {
            let (fault, took) = match self.attempt(request, budget, failures > 0, notify).await? {
                Ok(reply) => return Ok(reply),
                Err(failed) => failed,
            };
            let (cause, named, weight) = match fault {
                Fault::Case(cause) => return Err(Failure::Case(cause)),
                Fault::Stop(error) => return Err(Failure::Stop(error)),
                Fault::RateLimited { cause, wait } => (cause, wait, 0),
                Fault::Unreachable(cause) => (cause, None, 0),
                Fault::Transient { cause, wait } => (cause, wait, 1),
                Fault::Lost(cause) => (cause, None, if took >= self.timeout { TIMEOUT_WEIGHT } else { 1 }),
            };
            failures += weight;
            if failures >= ATTEMPTS {
                return Err(Failure::Case(format!("{cause}, on every attempt")));
            }
            let own = backoff.get_or_insert_with(|| BACKOFF.build()).next().unwrap_or(LONGEST_BACKOFF);
            let wait = named.map_or(own, |named| named.min(LIMIT_PATIENCE));
            notify(Notice::Retry { cause, wait });
            tokio::time::sleep(wait).await;
        }
    }

    fn worst_cost(&self, request: &Request) -> Result<f64, Error> {
        self.provider().and_then(|provider| provider.worst_cost(request)).ok_or_else(|| {
            Error::invalid("its price is unknown, so a budget cannot be kept")
                .help("give its `price` under `judges` in the config, or run without a budget")
        })
    }

    /// One turn through the budget and the throttle. The inner error is the fault, and how long it took to come.
    async fn attempt(
        &self,
        request: &Request,
        budget: Option<(&Budget, f64)>,
        is_retry: bool,
        notify: Notify<'_>,
    ) -> Result<Result<Reply, (Fault, Duration)>, Failure> {
        // Money is set aside only at the head of the line, when what the calls ahead have cost is known.
        let first = self.throttle.queue().await;
        let mut reservation = match budget {
            Some((budget, worst)) => Some(budget.reserve(worst).await?),
            None => None,
        };
        let mut charge = |cost| reservation.iter_mut().for_each(|reservation| reservation.charge(cost));
        let limit = self.limiter.as_deref().map(|limiter| {
            let usage = tokens::expected(request);
            (limiter, usage.input + usage.output)
        });
        let slot = self.throttle.enter(first, limit).await.map_err(Failure::Stop)?;
        charge(None);
        notify(Notice::Sent);
        let start = Instant::now();
        let timed_out = |_| Err(Fault::Lost(format!("timed out after {} s", self.timeout.as_secs_f64())));
        match tokio::time::timeout(self.timeout, self.send(request)).await.unwrap_or_else(timed_out) {
            Ok((reply, ceiling)) => {
                charge(reply.cost_usd);
                slot.answered(ceiling);
                Ok(Ok(reply))
            }
            Err(fault) => {
                match fault {
                    Fault::Lost(_) => notify(Notice::Lost),
                    _ => charge(Some(0.0)),
                }
                slot.failed(&fault, is_retry).map_err(Failure::Stop)?;
                Ok(Err((fault, start.elapsed())))
            }
        }
    }

    async fn send(&self, request: &Request) -> Result<Answered, Fault> {
        match (&self.sender, request) {
            (Sender::Provider(provider), _) => provider.send(request).await,
            (Sender::Custom(backend), Request::Chat(chat)) => Ok((backend.send(chat).await?, None)),
            (Sender::Custom(_), _) => Err(Fault::Stop(crate::wire::wrong_kind())),
        }
    }
}
