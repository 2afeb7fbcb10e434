//! The throttle against simulated providers, in simulated time.

use std::{cmp::Reverse, collections::BinaryHeap};

use assize_core::Key;

use super::*;

const SECOND: Duration = Duration::from_secs(1);

/// The ways in which providers count, each with its limit.
#[derive(Debug, Clone, Copy)]
enum Limit {
    None,
    /// Refilled at so many a second, and holding so many.
    Bucket(f64, f64),
    /// So many in each span of so many seconds by the clock.
    Fixed(usize, f64),
    /// So many in any second.
    Sliding(usize),
    AtOnce(usize),
}

#[derive(Debug, Clone, Copy)]
struct Server {
    limit: Limit,
    latency: f64,
    refusal_latency: f64,
    retry_after: Option<Duration>,
    /// The shares of requests that get a 429 and a 500 by chance.
    noise: (f64, f64),
    seed: u8,
}

const PLAIN: Server =
    Server { limit: Limit::None, latency: 0.2, refusal_latency: 0.002, retry_after: None, noise: (0.0, 0.0), seed: 0 };

#[derive(Debug, Default)]
struct Outcome {
    seconds: f64,
    requests: usize,
    refused: usize,
    stopped: bool,
}

impl Server {
    fn chance(&self, draw: usize) -> f64 {
        let Key([a, b, ..]) = Key::of([&[self.seed][..], &draw.to_le_bytes()]);
        f64::from(u16::from_le_bytes([a, b])) / 65_536.0
    }

    /// `accepted` holds the times of earlier admissions, and `level` the bucket's at the last of them.
    fn admits(&self, now: f64, accepted: &[f64], level: &mut f64) -> bool {
        let since = |time: f64| accepted.len() - accepted.partition_point(|earlier| *earlier < time);
        let phase = self.chance(usize::MAX);
        match self.limit {
            Limit::None => true,
            Limit::Fixed(most, span) => since(((now / span + phase).floor() - phase) * span) < most,
            Limit::Sliding(most) => since(now - 1.0) < most,
            Limit::AtOnce(most) => since(now - self.latency) < most,
            Limit::Bucket(rate, size) => {
                let refilled = accepted.last().map_or(size, |last| (*level + (now - last) * rate).min(size));
                *level = if refilled >= 1.0 { refilled - 1.0 } else { *level };
                refilled >= 1.0
            }
        }
    }

    /// Makes `calls` calls with default settings, each retried until it succeeds.
    fn run(&self, calls: usize) -> Outcome {
        let start = Instant::now();
        let mut control = Control::new(Window { first: 32, most: 256 }, 120 * SECOND, start);
        let (mut now, mut ready, mut done) = (start, calls, 0);
        let (mut accepted, mut level, mut outcome) = (Vec::new(), 0.0, Outcome::default());
        // An event is the end of a request, or with `None` the end of a wait to retry.
        let (mut events, mut requests) = (BinaryHeap::new(), Vec::new());
        while done < calls && !outcome.stopped {
            let mut due = None;
            match if ready > 0 { control.turn(now) } else { Admission::Wait(None) } {
                Admission::Go(ticket) => {
                    let (time, chance) = ((now - start).as_secs_f64(), self.chance(requests.len()));
                    let (cause, wait) = (String::new(), self.retry_after);
                    let fault = if chance > 1.0 - self.noise.1 {
                        Some(Fault::Transient { cause, wait: None })
                    } else if chance < self.noise.0 || !self.admits(time, &accepted, &mut level) {
                        outcome.refused += 1;
                        Some(Fault::RateLimited { cause, wait })
                    } else {
                        accepted.push(time);
                        None
                    };
                    let latency = if fault.is_some() { self.refusal_latency } else { self.latency };
                    events.push(Reverse((now + SECOND.mul_f64(latency), Some(requests.len()))));
                    requests.push((ticket, fault));
                    ready -= 1;
                    now += Duration::from_micros(50);
                    continue;
                }
                Admission::Wait(time) => due = time,
                Admission::Stop(_) => outcome.stopped = true,
            }
            if let Some(due) = due.filter(|due| events.peek().is_none_or(|Reverse((time, _))| due < time)) {
                now = due;
                continue;
            }
            let Some(Reverse((time, request))) = events.pop() else { break };
            now = now.max(time);
            let Some((ticket, fault)) = request.map(|index: usize| &requests[index]) else {
                ready += 1;
                continue;
            };
            if let Some(fault) = fault {
                outcome.stopped |= control.failed(*ticket, fault, false, now).is_err();
                events.push(Reverse((now + self.retry_after.unwrap_or(SECOND / 5), None)));
            } else {
                control.answered(*ticket, None, now);
                done += 1;
            }
            control.leave();
        }
        Outcome { seconds: (now - start).as_secs_f64(), requests: requests.len(), ..outcome }
    }

    /// This server with other latencies, with and without `Retry-After`, and with other luck.
    fn variants(self) -> impl Iterator<Item = Self> {
        let latencies = [(0.002, 0.002), (0.05, 0.002), (0.2, 0.002), (0.2, 0.2), (1.0, 0.05)];
        latencies.into_iter().flat_map(move |(latency, refusal_latency)| {
            (0..4).map(move |seed| Self {
                latency,
                refusal_latency,
                retry_after: (seed % 2 == 0).then_some(SECOND),
                seed,
                ..self
            })
        })
    }

    fn check(&self, calls: usize, most_seconds: f64, most_refused: f64) {
        let outcome = self.run(calls);
        let refused = outcome.refused as f64 / outcome.requests as f64;
        let holds = !outcome.stopped && outcome.seconds <= most_seconds && refused <= most_refused;
        assert!(holds, "{self:?}: {outcome:?}");
    }
}

#[test]
fn an_unlimited_provider_soon_has_the_whole_window() {
    PLAIN.check(20_000, 20_000.0 / 256.0 * 0.2 * 1.1, 0.0);
}

#[test]
fn fifty_a_second_is_found_and_kept_however_the_provider_counts() {
    for limit in [Limit::Bucket(50.0, 50.0), Limit::Bucket(50.0, 10.0), Limit::Fixed(50, 1.0), Limit::Sliding(50)] {
        Server { limit, ..PLAIN }.variants().for_each(|server| server.check(2000, 46.0, 0.1));
    }
}

#[test]
fn slow_and_fast_limits_are_found_too() {
    for (rate, calls) in [(0.5, 200), (5.0, 600), (200.0, 8000)] {
        let server = Server { limit: Limit::Bucket(rate, f64::max(rate, 2.0)), ..PLAIN };
        server.variants().for_each(|server| server.check(calls, calls as f64 / rate * 1.25, 0.33));
    }
}

#[test]
fn a_limit_counted_by_the_minute_is_outlasted() {
    for limit in [Limit::Fixed(600, 60.0), Limit::Bucket(10.0, 600.0)] {
        Server { limit, ..PLAIN }.variants().for_each(|server| server.check(3000, 330.0, 0.3));
    }
}

#[test]
fn a_limit_on_calls_at_once_is_filled() {
    for seed in 0..4 {
        let server = Server {
            limit: Limit::AtOnce(5),
            retry_after: Some(SECOND),
            latency: 0.05 * f64::from(1 << seed),
            ..PLAIN
        };
        server.check(1000, 1000.0 / 5.0 * server.latency * 1.3 + 4.0, 0.2);
    }
}

#[test]
fn refusals_that_come_at_any_pace_do_not_slow_a_run_to_a_crawl() {
    for noise in [(0.02, 0.0), (0.1, 0.1), (0.2, 0.0), (0.2, 0.2)] {
        Server { noise, ..PLAIN }.variants().for_each(|server| server.check(4000, 15.0 + server.latency * 50.0, 1.0));
        let limited = Server { limit: Limit::Bucket(50.0, 50.0), noise, ..PLAIN };
        limited.variants().for_each(|server| server.check(2000, 80.0, 0.4));
    }
}

#[test]
fn a_provider_that_stays_down_stops_the_run_within_a_minute_and_a_hundred_requests() {
    for server in (Server { noise: (0.0, 1.0), ..PLAIN }).variants() {
        let outcome = server.run(1000);
        assert!(outcome.stopped && outcome.seconds < 60.0 && outcome.requests <= 100, "{server:?}: {outcome:?}");
    }
}

#[test]
fn a_provider_that_refuses_everything_stops_the_run_in_the_end() {
    let outcome = Server { noise: (1.0, 0.0), ..PLAIN }.run(1000);
    assert!(outcome.stopped && outcome.seconds < 180.0 && outcome.requests <= 100, "{outcome:?}");
}
