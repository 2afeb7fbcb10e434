//! Finds the rate that a provider allows from the requests it refuses. Pure: the caller gives the time.
//!
//! Calls are unpaced until some are refused. The pace is then cut to what was accepted, and raised again by growing
//! steps. Halving at each 429, as is usual, would waste a quarter of a real limit, and would grind to a halt on a
//! provider that refuses some share of requests at any pace.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

const SECOND: Duration = Duration::from_secs(1);
/// A round lasts at least a second and this many calls, or else `LONGEST_ROUND`.
const ROUND_CALLS: usize = 20;
const LONGEST_ROUND: Duration = Duration::from_secs(10);
/// So many refusals in a row mean that the door is shut for now. At one in five by chance, it takes 400,000 calls.
const SHUT: usize = 8;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);
/// A cut goes a little below what was accepted, so that the next round is clean.
const MARGIN: f64 = 0.98;
const FIRST_STEP: f64 = 0.01;
/// The first estimate rests on one burst and may be far too low, so the steps after it are larger.
const RAMP_STEP: f64 = 0.25;
/// Well below a rate that was accepted lately, the cuts were probably chance, and steps are at least this.
const RETURN_STEP: f64 = 0.15;
/// Calls a second.
const SLOWEST: f64 = 0.05;
/// How far sends may catch up after a late timer.
const SLACK: Duration = Duration::from_millis(20);

pub(crate) struct Pace {
    /// Calls a second; `None` until a limit shows.
    rate: Option<f64>,
    /// The limit that the provider's headers imply.
    ceiling: Option<f64>,
    /// The share by which a clean round raises the rate.
    step: f64,
    /// The highest rate that was accepted lately.
    proven: f64,
    next_send: Instant,
    /// When each recent call was sent, and whether it was refused.
    log: VecDeque<(Instant, bool)>,
    /// The number of the first call in `log`.
    oldest: u64,
    round: Round,
    /// The refused share of the last rounds. What no cut removes is not caused by our pace.
    shares: [f64; 3],
    pause: Option<Pause>,
}

struct Round {
    start: Instant,
    sent: usize,
    refused: usize,
    /// Calls numbered below this went out before the last cut, and say nothing about the pace since.
    counts_from: u64,
}

struct Pause {
    length: Duration,
    until: Instant,
    /// The first call sent after it.
    next_call: u64,
    /// Whether the rate is still to be cut. That waits for the pause's end, when the refusals are all in.
    cuts: bool,
}

impl Pace {
    pub fn new(now: Instant) -> Self {
        let round = Round { start: now, sent: 0, refused: 0, counts_from: 0 };
        let (log, shares) = Default::default();
        Self {
            rate: None,
            ceiling: None,
            step: RAMP_STEP,
            proven: 0.0,
            next_send: now,
            log,
            oldest: 0,
            round,
            shares,
            pause: None,
        }
    }

    /// The number of a call that may go now, or else when to ask again.
    pub fn send(&mut self, now: Instant) -> Result<u64, Instant> {
        let due = self.pause.as_ref().map_or(self.next_send, |pause| pause.until.max(self.next_send));
        if now < due {
            return Err(due);
        }
        self.review(now);
        if let Some(rate) = self.rate.into_iter().chain(self.ceiling).reduce(f64::min) {
            self.next_send = due.max(now.checked_sub(SLACK).unwrap_or(now)) + SECOND.div_f64(rate.max(SLOWEST));
        }
        if self.round.sent == 0 {
            self.round.start = now;
        }
        self.round.sent += 1;
        self.log.push_back((now, false));
        Ok(self.next_call() - 1)
    }

    pub fn set_ceiling(&mut self, calls_per_second: Option<f64>) {
        self.ceiling = calls_per_second;
    }

    /// Notes that `call` was refused for its rate, with the wait that the provider named.
    pub fn refused(&mut self, call: u64, wait: Option<Duration>, now: Instant) {
        self.round.refused += usize::from(call >= self.round.counts_from);
        let Some(index) = call.checked_sub(self.oldest).map(|index| index as usize) else { return };
        self.log[index].1 = true;
        let before = self.log.range(..index).rev().take(SHUT).take_while(|(_, refused)| *refused).count();
        let after = self.log.range(index..).take(SHUT).take_while(|(_, refused)| *refused).count();
        let (length, cuts) = match &self.pause {
            _ if before + after < SHUT => return,
            Some(pause) if call < pause.next_call => return,
            // Nothing has been accepted since the last pause, so this is the same shut door.
            Some(pause) if call - pause.next_call < before as u64 => {
                (pause.length.mul_f64(1.5).min(LONGEST_PAUSE), false)
            }
            _ => (FIRST_PAUSE.max(now - self.log[index].0).min(LONGEST_PAUSE), true),
        };
        // `Retry-After` is rounded up to whole seconds, so the door may open up to a second sooner.
        let until = now + length.max(wait.unwrap_or_default().saturating_sub(SECOND));
        self.pause = Some(Pause { length, until, next_call: self.next_call(), cuts });
        self.begin_round(now, true);
    }

    fn next_call(&self) -> u64 {
        self.oldest + self.log.len() as u64
    }

    fn review(&mut self, now: Instant) {
        if self.pause.as_mut().is_some_and(|pause| std::mem::take(&mut pause.cuts)) {
            let last = self.log.back().map_or(now, |(sent, _)| *sent);
            let accepted = self.log.iter().filter(|(sent, refused)| !refused && last - *sent < SECOND).count() as f64;
            (self.shares, self.proven) = Default::default();
            self.cut(self.rate.map_or(accepted.max(1.0), |rate| accepted.clamp(rate / 2.0, rate)));
            return;
        }
        let Round { start, sent, refused, .. } = self.round;
        let elapsed = now - start;
        let is_ramping = self.step >= RAMP_STEP && refused == 0;
        if sent == 0 || elapsed < SECOND || (sent < ROUND_CALLS && elapsed < LONGEST_ROUND && !is_ramping) {
            return;
        }
        let share = (refused as f64 / sent as f64).min(0.9);
        let sending = sent as f64 / elapsed.as_secs_f64();
        let is_over = refused >= 2 && share > self.tolerance(sent);
        if sent >= ROUND_CALLS {
            self.shares = [self.shares[1], self.shares[2], share];
        }
        if is_over {
            // Unpaced calls come in bursts, and the lulls between them say nothing about the limit.
            let tried = self.rate.map_or(sending.max(self.busiest_second()), |rate| rate.min(sending * 2.0));
            self.cut(tried * (1.0 - share));
        } else if let Some(rate) = self.rate.filter(|rate| sending > rate * 0.8) {
            let step = if rate < self.proven * 0.7 { self.step.max(RETURN_STEP) } else { self.step };
            self.rate = Some(rate * (1.0 + step));
            self.step = (self.step * 2.0).min(1.0);
        }
        self.begin_round(now, is_over);
    }

    /// The most calls sent in one second of the round, counted in whole seconds from its start.
    fn busiest_second(&self) -> f64 {
        let mut counts = [0; LONGEST_ROUND.as_secs() as usize];
        for (sent, _) in self.log.iter().filter(|(sent, _)| *sent >= self.round.start) {
            counts[((*sent - self.round.start).as_secs() as usize).min(counts.len() - 1)] += 1;
        }
        counts.into_iter().max().unwrap_or(0).into()
    }

    /// The refused share that chance could give among `sent` calls: the background, and three standard errors.
    fn tolerance(&self, sent: usize) -> f64 {
        // Unpaced, a real limit soon refuses half of the calls, since each success lets two more out.
        let assumed = if self.rate.is_none() { 0.2 } else { 0.0 };
        let background = self.shares.into_iter().fold(0.3, f64::min).max(assumed);
        0.02 + background + 3.0 * (background * (1.0 - background) / sent as f64).sqrt()
    }

    fn cut(&mut self, accepted: f64) {
        if self.rate.is_some() {
            self.step = FIRST_STEP;
        }
        self.proven = accepted.max(self.proven * 0.97);
        self.rate = Some((accepted * MARGIN).max(SLOWEST));
    }

    fn begin_round(&mut self, now: Instant, after_cut: bool) {
        let counts_from = if after_cut { self.next_call() } else { self.round.counts_from };
        self.round = Round { start: now, sent: 0, refused: 0, counts_from };
        let stale =
            self.log.partition_point(|(sent, _)| now - *sent > 2 * SECOND).min(self.log.len().saturating_sub(SHUT));
        self.log.drain(..stale);
        self.oldest += stale as u64;
    }
}
