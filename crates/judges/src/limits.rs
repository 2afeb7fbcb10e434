//! The user's own limits on requests and tokens a minute.

use std::num::NonZeroU32;

use assize_core::Result;
use futures::future::BoxFuture;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter, clock::Clock};

/// A judge's configured limits.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Limits {
    pub requests_per_minute: Option<NonZeroU32>,
    pub tokens_per_minute: Option<NonZeroU32>,
}

/// Enforces [`Limits`]. Workers that share a judge's limits keep the count in their database.
pub trait Limiter: Send + Sync {
    /// Waits until one more request, of about `tokens` tokens, may be sent.
    fn take(&self, tokens: u64) -> BoxFuture<'_, Result<()>>;
}

/// The limits of this process alone.
pub(crate) struct Local {
    requests: Option<Bucket>,
    tokens: Option<Bucket>,
}

impl Local {
    pub fn new(limits: Limits) -> Self {
        Self {
            requests: limits.requests_per_minute.map(Bucket::new),
            tokens: limits.tokens_per_minute.map(Bucket::new),
        }
    }
}

impl Limiter for Local {
    fn take(&self, tokens: u64) -> BoxFuture<'_, Result<()>> {
        Box::pin(async move {
            for (bucket, amount) in [(&self.tokens, tokens), (&self.requests, 1)] {
                if let Some(bucket) = bucket {
                    bucket.take(amount.try_into().unwrap_or(u32::MAX)).await;
                }
            }
            Ok(())
        })
    }
}

/// Holds a tenth of a second's worth, since providers enforce a limit a minute over much shorter spans.
struct Bucket {
    limiter: DefaultDirectRateLimiter,
    size: NonZeroU32,
}

impl Bucket {
    fn new(per_minute: NonZeroU32) -> Self {
        let size = NonZeroU32::new(per_minute.get() / 600).unwrap_or(NonZeroU32::MIN);
        Self { limiter: RateLimiter::direct(Quota::per_minute(per_minute).allow_burst(size)), size }
    }

    async fn take(&self, mut amount: u32) {
        while let Some(part) = NonZeroU32::new(amount.min(self.size.get())) {
            match self.limiter.check_n(part) {
                Ok(Err(until)) => tokio::time::sleep(until.wait_time_from(self.limiter.clock().now())).await,
                _ => amount -= part.get(),
            }
        }
    }
}
