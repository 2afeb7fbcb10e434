//! A limit on spending that counts the calls in flight at their worst case.

use std::sync::{Arc, Mutex};

use assize_core::Result;
use futures::future::BoxFuture;
use tokio::sync::Notify;

use crate::{Failure, lock};

/// Keeps a budget's accounts. Workers that share a budget keep them in their database.
pub trait Ledger: Send + Sync {
    /// Sets `usd` aside, waiting while other reservations are in the way. False when it cannot fit even without them.
    fn reserve(&self, usd: f64) -> BoxFuture<'_, Result<bool>>;

    /// Replaces a reservation with what was spent. Also called when a call is dropped, so it must not block.
    fn settle(&self, reserved: f64, spent: f64);

    fn spent(&self) -> f64;
}

/// The most that some calls may cost, in US dollars. Clones share one account.
#[derive(Clone)]
pub struct Budget(Arc<dyn Ledger>);

impl Budget {
    pub fn new(usd: f64) -> Self {
        Self(Arc::new(Local { limit: usd, ..Local::default() }))
    }

    pub fn shared(ledger: Arc<dyn Ledger>) -> Self {
        Self(ledger)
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
        Ok(Reservation { ledger: &*self.0, reserved: usd, spent: 0.0 })
    }
}

impl std::fmt::Debug for Budget {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Budget").field("spent", &self.spent()).finish()
    }
}

/// Money set aside for one call, settled when dropped.
pub(crate) struct Reservation<'a> {
    ledger: &'a dyn Ledger,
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
        self.ledger.settle(self.reserved, self.spent);
    }
}

#[derive(Default)]
struct Local {
    limit: f64,
    accounts: Mutex<Accounts>,
    /// Only the first in line waits for `settled`, so calls go in order and a settlement wakes one task.
    line: tokio::sync::Mutex<()>,
    settled: Notify,
}

#[derive(Default)]
struct Accounts {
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
        let mut accounts = lock(&self.accounts);
        let is_blind = accounts.overrun.is_none() && accounts.reserved > 0.0 && usd > 0.0;
        let at_stake = (accounts.reserved + usd) * accounts.overrun.unwrap_or(1.0);
        let fits = !is_blind && accounts.spent + at_stake <= self.limit;
        if fits {
            accounts.reserved += usd;
            accounts.open += 1;
        }
        (fits || accounts.open == 0).then_some(fits)
    }
}

impl Ledger for Local {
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
        let mut accounts = lock(&self.accounts);
        accounts.open -= 1;
        accounts.reserved = if accounts.open == 0 { 0.0 } else { accounts.reserved - reserved };
        accounts.spent += spent;
        if reserved > 0.0 && spent > 0.0 {
            accounts.overrun = Some(accounts.overrun.unwrap_or(1.0).max(spent / reserved));
        }
        self.settled.notify_one();
    }

    fn spent(&self) -> f64 {
        lock(&self.accounts).spent
    }
}
