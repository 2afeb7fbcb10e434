//! A limit on spending that counts the calls in flight at their worst case.

use std::sync::{Arc, Mutex};

use assize_core::{Result, lock};
use futures::future::BoxFuture;
use tokio::sync::Notify;

use crate::Failure;

/// Keeps a budget's balance. Workers that share a budget keep it in their database.
pub trait Account: Send + Sync {
    /// Sets `usd` aside, waiting while other reservations are in the way. False when it cannot fit even without them.
    fn reserve(&self, usd: f64) -> BoxFuture<'_, Result<bool>>;

    /// Replaces a reservation with what was spent. Also called when a call is dropped, so it must not block.
    fn settle(&self, reserved: f64, spent: f64);

    fn spent(&self) -> f64;
}

/// The most that some calls may cost, in US dollars. Clones share one account.
#[derive(Clone)]
pub struct Budget(Arc<dyn Account>);

impl Budget {
    pub fn new(usd: f64) -> Self {
        Self(Arc::new(Local { limit: usd, ..Local::default() }))
    }

    pub fn shared(account: Arc<dyn Account>) -> Self {
        Self(account)
    }

    /// What has been spent. A call that was sent and never answered counts at its worst case, since it may be billed.
    pub fn spent(&self) -> f64 {
        self.0.spent()
    }

    /// Counts `usd` as spent if it fits, and gives whether it did. For a batch, whose real cost is known hours later.
    pub async fn prepay(&self, usd: f64) -> Result<bool> {
        let fits = self.0.reserve(usd).await?;
        if fits {
            self.0.settle(usd, usd);
        }
        Ok(fits)
    }

    /// Adds `usd`, which is negative for a refund, to what has been spent.
    pub async fn correct(&self, usd: f64) -> Result<()> {
        // Not even nothing fits in a budget that is passed, and then no correction matters.
        if self.0.reserve(0.0).await? {
            self.0.settle(0.0, usd);
        }
        Ok(())
    }

    pub(crate) async fn reserve(&self, usd: f64) -> Result<Reservation<'_>, Failure> {
        if !self.0.reserve(usd).await.map_err(Failure::Stop)? {
            return Err(Failure::Budget);
        }
        Ok(Reservation { account: &*self.0, reserved: usd, spent: 0.0 })
    }
}

impl std::fmt::Debug for Budget {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Budget").field("spent", &self.spent()).finish()
    }
}

/// Money set aside for one call, settled when dropped.
pub(crate) struct Reservation<'a> {
    account: &'a dyn Account,
    reserved: f64,
    spent: f64,
}

impl Reservation<'_> {
    /// Sets what the call cost; the worst case when that is unknown.
    pub fn charge(&mut self, cost: Option<f64>) {
        self.spent = cost.unwrap_or(self.reserved);
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.account.settle(self.reserved, self.spent);
    }
}

#[derive(Default)]
struct Local {
    limit: f64,
    balance: Mutex<Balance>,
    /// Only the first in line waits for `settled`, so calls go in order and a settlement wakes one task.
    line: tokio::sync::Mutex<()>,
    settled: Notify,
}

#[derive(Default)]
struct Balance {
    spent: f64,
    reserved: f64,
    open: usize,
    /// The most that a call has cost, as a multiple of its worst case and at least 1: a gateway may ignore the cap.
    /// Until one call has shown that, calls go one at a time.
    overrun: Option<f64>,
}

impl Local {
    /// `None` while open reservations leave the answer in doubt.
    fn try_reserve(&self, usd: f64) -> Option<bool> {
        let mut balance = lock(&self.balance);
        let is_blind = balance.overrun.is_none() && balance.reserved > 0.0 && usd > 0.0;
        let at_stake = (balance.reserved + usd) * balance.overrun.unwrap_or(1.0);
        let fits = !is_blind && balance.spent + at_stake <= self.limit;
        if fits {
            balance.reserved += usd;
            balance.open += 1;
        }
        (fits || balance.open == 0).then_some(fits)
    }
}

impl Account for Local {
    fn reserve(&self, usd: f64) -> BoxFuture<'_, Result<bool>> {
        Box::pin(async move {
            let _first = self.line.lock().await;
            loop {
                match self.try_reserve(usd) {
                    Some(fits) => return Ok(fits),
                    None => self.settled.notified().await,
                }
            }
        })
    }

    fn settle(&self, reserved: f64, spent: f64) {
        let mut balance = lock(&self.balance);
        balance.open -= 1;
        balance.reserved = if balance.open == 0 { 0.0 } else { balance.reserved - reserved };
        balance.spent += spent;
        if reserved > 0.0 && spent > 0.0 {
            balance.overrun = Some(balance.overrun.unwrap_or(1.0).max(spent / reserved));
        }
        self.settled.notify_one();
    }

    fn spent(&self) -> f64 {
        lock(&self.balance).spent
    }
}
