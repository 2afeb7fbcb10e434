//! Lets a judge's calls out: no more at once than its window, no faster than its pace, and none once it is down.

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

use assize_core::{Error, Result, lock};
use tokio::sync::Notify;

use crate::{Fault, Limiter, pace::Pace};

/// So many different calls failing with no success between them make an outage.
const OUTAGE: usize = 8;
/// In an outage, one call at a time probes the provider, this far apart.
const PROBE_GAP: Duration = Duration::from_millis(500);
const OUTAGE_PATIENCE: Duration = Duration::from_secs(25);
/// An address that has never answered is more likely wrong than down.
const WRONG_ADDRESS_PATIENCE: Duration = Duration::from_secs(2);
/// Long enough to outlast a limit that is counted by the minute.
pub(crate) const LIMIT_PATIENCE: Duration = Duration::from_secs(120);
/// After a stop, calls get the same error for this long; then the judge may be tried afresh.
const STOP_LASTS: Duration = Duration::from_secs(5);

/// How many calls may be in flight at first, and at most.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Window {
    pub first: usize,
    pub most: usize,
}

/// The throttle's decisions. Pure: the caller gives the time.
pub(crate) struct Control {
    bounds: Window,
    timeout: Duration,
    window: usize,
    in_flight: usize,
    pace: Pace,
    has_answered: bool,
    /// Since the last success: how many calls failed, and when the first of them was sent.
    failing: Option<(usize, Instant)>,
    /// Since the last success: when the first call was refused for its rate.
    limited: Option<Instant>,
    last_sent: Instant,
    stopped: Option<(Error, Instant)>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Ticket {
    call: u64,
    sent: Instant,
}

pub(crate) enum Admission {
    Go(Ticket),
    /// Ask again when a call ends, or at this time.
    Wait(Option<Instant>),
    Stop(Error),
}

impl Control {
    pub fn new(bounds: Window, timeout: Duration, now: Instant) -> Self {
        Self {
            bounds,
            timeout,
            window: bounds.first,
            in_flight: 0,
            pace: Pace::new(now),
            has_answered: false,
            failing: None,
            limited: None,
            last_sent: now,
            stopped: None,
        }
    }

    pub fn turn(&mut self, now: Instant) -> Admission {
        match &self.stopped {
            Some((error, since)) if now - *since < STOP_LASTS => return Admission::Stop(error.clone()),
            Some(_) => *self = Self { in_flight: self.in_flight, ..Self::new(self.bounds, self.timeout, now) },
            None => {}
        }
        if self.in_flight >= self.window {
            return Admission::Wait(None);
        }
        if self.in_outage() && now < self.last_sent + PROBE_GAP {
            return Admission::Wait(Some(self.last_sent + PROBE_GAP));
        }
        match self.pace.send(now) {
            Ok(call) => {
                self.in_flight += 1;
                self.last_sent = now;
                Admission::Go(Ticket { call, sent: now })
            }
            Err(due) => Admission::Wait(Some(due)),
        }
    }

    pub fn leave(&mut self) {
        self.in_flight -= 1;
    }

    /// The window grows by one, and so doubles with each round trip.
    pub fn answered(&mut self, ticket: Ticket, ceiling: Option<f64>, now: Instant) {
        (self.has_answered, self.failing, self.limited) = (true, None, None);
        self.pace.set_ceiling(ceiling);
        // A server that queues what it cannot serve gets slower with each call added, until calls would time out.
        let latency = now - ticket.sent;
        if latency < self.timeout / 4 {
            self.window = (self.window + 1).min(self.bounds.most);
        } else if latency > self.timeout / 2 {
            self.narrow();
        }
    }

    /// Notes a failed attempt, which is a call's first unless `is_retry`. An error means that the run must stop.
    pub fn failed(&mut self, ticket: Ticket, fault: &Fault, is_retry: bool, now: Instant) -> Result<()> {
        let outcome = match fault {
            Fault::Case(_) => {
                (self.has_answered, self.failing) = (true, None);
                Ok(())
            }
            Fault::Stop(error) => Err(error.clone()),
            Fault::RateLimited { cause, wait } => self.refused(ticket, cause, *wait, now),
            Fault::Unreachable(cause) => {
                let patience = if self.has_answered { OUTAGE_PATIENCE } else { WRONG_ADDRESS_PATIENCE };
                let since = self.count_failure(ticket);
                self.give_up(now - since > patience, cause)
            }
            Fault::Transient { cause, .. } | Fault::Lost(cause) => {
                // One case that always fails must not look like an outage, however often it is tried.
                if !is_retry {
                    self.count_failure(ticket);
                }
                let is_lasting = self.failing.is_some_and(|(_, since)| now - since > OUTAGE_PATIENCE);
                self.give_up(self.in_outage() && is_lasting, cause)
            }
        };
        outcome.map_err(|error| self.stopped.get_or_insert((error, now)).0.clone())
    }

    fn refused(&mut self, ticket: Ticket, cause: &str, wait: Option<Duration>, now: Instant) -> Result<()> {
        let stop = |message| Err(Error::unavailable(message).help("run the same command later to resume"));
        if let Some(wait) = wait.filter(|wait| *wait > LIMIT_PATIENCE) {
            return stop(format!("it asks for a wait of {} minutes: {cause}", wait.as_secs() / 60));
        }
        if now - *self.limited.get_or_insert(now) > LIMIT_PATIENCE + wait.unwrap_or_default() {
            return stop(format!("it has refused every request for minutes: {cause}"));
        }
        self.narrow();
        self.pace.refused(ticket.call, wait, now);
        Ok(())
    }

    fn count_failure(&mut self, ticket: Ticket) -> Instant {
        self.narrow();
        let (count, since) = self.failing.get_or_insert((0, ticket.sent));
        *count += 1;
        *since
    }

    /// While another call is in flight, it may yet succeed.
    fn give_up(&self, is_lasting: bool, cause: &str) -> Result<()> {
        if is_lasting && self.in_flight == 1 {
            let help = "check its address and that it is up; the same command then resumes";
            return Err(Error::unavailable(format!("it is not answering: {cause}")).help(help));
        }
        Ok(())
    }

    fn in_outage(&self) -> bool {
        self.failing.is_some_and(|(count, _)| count >= OUTAGE)
    }

    fn narrow(&mut self) {
        self.window = (self.window - 1).max(1);
    }
}

type First<'a> = tokio::sync::MutexGuard<'a, ()>;

pub(crate) struct Throttle {
    control: Mutex<Control>,
    /// Only the first in line watches `control`, so calls go in order and a change wakes one task.
    line: tokio::sync::Mutex<()>,
    changed: Notify,
}

impl Throttle {
    pub fn new(window: Window, timeout: Duration) -> Self {
        let control = Control::new(window, timeout, Instant::now()).into();
        Self { control, line: Default::default(), changed: Notify::new() }
    }

    /// Waits until a call is the first in line.
    pub async fn queue(&self) -> First<'_> {
        self.line.lock().await
    }

    /// Waits for the turn of the first in line. `limit` is the user's own limiter, with the call's tokens.
    pub async fn enter(&self, _first: First<'_>, limit: Option<(&dyn Limiter, u64)>) -> Result<Slot<'_>> {
        if let Some((limiter, tokens)) = limit.filter(|_| lock(&self.control).stopped.is_none()) {
            limiter.take(tokens).await?;
        }
        loop {
            let turn = lock(&self.control).turn(Instant::now());
            match turn {
                Admission::Go(ticket) => return Ok(Slot { throttle: self, ticket }),
                Admission::Stop(error) => return Err(error),
                Admission::Wait(None) => self.changed.notified().await,
                Admission::Wait(Some(due)) => drop(tokio::time::timeout_at(due.into(), self.changed.notified()).await),
            }
        }
    }
}

/// A place in the window, given back when dropped.
pub(crate) struct Slot<'a> {
    throttle: &'a Throttle,
    ticket: Ticket,
}

impl Slot<'_> {
    pub fn answered(self, ceiling: Option<f64>) {
        lock(&self.throttle.control).answered(self.ticket, ceiling, Instant::now());
    }

    pub fn failed(self, fault: &Fault, is_retry: bool) -> Result<()> {
        lock(&self.throttle.control).failed(self.ticket, fault, is_retry, Instant::now())
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        lock(&self.throttle.control).leave();
        self.throttle.changed.notify_one();
    }
}

#[cfg(test)]
mod tests;
