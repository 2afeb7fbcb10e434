//! A run's progress on standard error, and Ctrl-C.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use assize_core::lock;
use assize_pipeline::{Event, Watch};
use assize_report::{
    figures::{count, counted, excerpt},
    terminal::inert,
};
use assize_store::Ending;
use indicatif::{HumanDuration, MultiProgress, ProgressBar, ProgressStyle};
use tokio_util::sync::CancellationToken;

use crate::output::aside;

const BAR: &str = "{bar:24.cyan/dim} {human_pos}/{human_len} cases, {per_sec:0}, {eta} left{wide_msg}";
const DOWNLOAD: &str = "{bar:24.cyan/dim} {bytes}/{total_bytes}, downloading the judge once";
/// How often a log, which cannot redraw a bar, gets a line.
const LOG_EVERY: Duration = Duration::from_secs(15);

/// A watch that shows a request's progress, and its bar, which the caller clears.
///
/// From the first event on, Ctrl-C and SIGTERM cancel the watch, so that what was paid for is kept. Before it, there is
/// nothing to keep.
pub fn watch() -> (Watch, ProgressBar) {
    let bars = MultiProgress::new();
    let bar = bars.add(ProgressBar::no_length().with_style(style(BAR)));
    let progress = Mutex::new(Progress {
        bars,
        download: None,
        bar: bar.clone(),
        errors: 0,
        retries: 0,
        doing: String::new(),
        logged: None,
        began: Instant::now(),
    });
    let (cancel, listening) = (CancellationToken::new(), std::sync::Once::new());
    let signalled = cancel.clone();
    let on_event = Arc::new(move |event| {
        listening.call_once(|| drop(tokio::spawn(cancel_on_signal(signalled.clone()))));
        lock(&progress).show(event);
    });
    (Watch { on_event, cancel }, bar)
}

async fn cancel_on_signal(cancel: CancellationToken) {
    interrupted().await;
    cancel.cancel();
    // Listening has switched off the default action, so a second signal must end the process from here.
    interrupted().await;
    std::process::exit(3);
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}

/// Waits for Ctrl-C or SIGTERM.
pub async fn interrupted() {
    #[cfg(unix)]
    if let Ok(mut terminate) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        return tokio::select! { _ = terminate.recv() => {}, Ok(()) = tokio::signal::ctrl_c() => {} };
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}

struct Progress {
    bars: MultiProgress,
    /// Above the cases' bar while a model is downloaded. Dropping it clears it.
    download: Option<ProgressBar>,
    bar: ProgressBar,
    errors: u64,
    retries: u64,
    /// What the run last waited for.
    doing: String,
    began: Instant,
    logged: Option<Instant>,
}

impl Progress {
    fn show(&mut self, event: Event) {
        let is_news = !matches!(event, Event::Started { .. } | Event::Judged(_));
        match event {
            Event::Started { total, remaining, .. } => {
                self.bar.set_length(total);
                self.bar.set_position(total - remaining);
                self.bar.reset_eta();
                if !self.bar.is_hidden() {
                    self.bar.enable_steady_tick(Duration::from_millis(200));
                }
            }
            Event::Judged(ending) => {
                self.bar.inc(1);
                self.errors += u64::from(ending == Ending::ERROR);
                if self.retries == 0 {
                    self.doing.clear();
                }
            }
            Event::Retry(cause) => {
                self.retries += 1;
                self.doing = format!("retry {}: {}", count(self.retries), excerpt(&cause, 160));
            }
            Event::Download { done, total } if done == total => {
                self.download = None;
                self.doing.clear();
                self.bar.reset_eta();
            }
            Event::Download { .. } if self.bar.is_hidden() => self.doing = event.waiting().unwrap_or_default(),
            Event::Download { done, total } => {
                let start = || self.bars.insert(0, ProgressBar::new(total).with_style(style(DOWNLOAD)));
                return self.download.get_or_insert_with(start).set_position(done);
            }
            Event::Waiting(what) => self.doing = what,
        }
        if !self.bar.is_hidden() {
            self.bar.set_message(self.status());
        } else if (is_news && self.logged.is_none()) || self.logged.unwrap_or(self.began).elapsed() >= LOG_EVERY {
            let (done, total) = (count(self.bar.position()), count(self.bar.length().unwrap_or_default()));
            let left = if self.bar.position() > 0 {
                format!(", {} left", HumanDuration(self.bar.eta()))
            } else {
                String::new()
            };
            aside(&format!("{done}/{total} cases{left}{}", self.status()));
            self.logged = Some(Instant::now());
        }
    }

    fn status(&self) -> String {
        let doing = if self.doing.is_empty() { String::new() } else { format!("; {}", inert(&self.doing)) };
        format!(", {}{doing}", counted(self.errors, "error"))
    }
}
