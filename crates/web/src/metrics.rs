//! This process's counters, in Prometheus's text format. Every label is a word of ours, so none needs escaping.

use std::{
    collections::BTreeMap,
    fmt::Display,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use assize_pipeline::{Event, Watch};
use tokio_util::sync::CancellationToken;

/// The upper bounds of the buckets of request times, in seconds.
const BOUNDS: [f64; 8] = [0.005, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 60.0];

#[derive(Clone, Default)]
pub(crate) struct Metrics(Arc<Mutex<Counts>>);

#[derive(Default)]
struct Counts {
    /// By their labels.
    requests: BTreeMap<String, u64>,
    /// The requests that took no longer than each bound.
    within: [u64; BOUNDS.len()],
    seconds: f64,
    verdicts: BTreeMap<&'static str, u64>,
    retries: u64,
}

/// One metric. Each sample is what follows the name, such as its labels, and its value.
pub(crate) fn family<V: Display>(
    name: &str,
    kind: &str,
    help: &str,
    samples: impl IntoIterator<Item = (String, V)>,
) -> String {
    let head = format!("# HELP {name} {help}\n# TYPE {name} {kind}\n");
    samples.into_iter().fold(head, |text, (rest, value)| text + &format!("{name}{rest} {value}\n"))
}

impl Metrics {
    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A watch that counts what it hears.
    pub fn watch(&self, cancel: CancellationToken) -> Watch {
        let metrics = self.clone();
        Watch { cancel, ..Watch::new(move |event| metrics.note(&event)) }
    }

    pub fn note(&self, event: &Event) {
        match event {
            Event::Judged(ending) => *self.counts().verdicts.entry(ending.name()).or_default() += 1,
            Event::Retry(_) => self.counts().retries += 1,
            _ => {}
        }
    }

    /// `method` and `route` are those of the route table, never the request's own words.
    pub fn request(&self, method: &str, route: &str, status: u16, took: Duration) {
        let (mut counts, seconds) = (self.counts(), took.as_secs_f64());
        let labels = format!(r#"{{method="{method}",route="{route}",status="{status}"}}"#);
        *counts.requests.entry(labels).or_default() += 1;
        counts.seconds += seconds;
        for (within, bound) in counts.within.iter_mut().zip(BOUNDS) {
            *within += u64::from(seconds <= bound);
        }
    }

    pub fn judging(&self) -> String {
        let counts = self.counts();
        let verdicts = counts.verdicts.iter().map(|(verdict, cases)| (format!(r#"{{verdict="{verdict}"}}"#), cases));
        let retries = [(String::new(), counts.retries)];
        family("assize_cases_judged_total", "counter", "Cases that this process judged.", verdicts)
            + &family("assize_judge_retries_total", "counter", "Calls to a judge that were tried again.", retries)
    }

    pub fn serving(&self) -> String {
        let counts = self.counts();
        let all = counts.requests.values().sum::<u64>();
        let buckets = BOUNDS.iter().map(f64::to_string).zip(counts.within).chain([("+Inf".to_owned(), all)]);
        let times = buckets
            .map(|(bound, within)| (format!(r#"_bucket{{le="{bound}"}}"#), within as f64))
            .chain([("_sum".to_owned(), counts.seconds), ("_count".to_owned(), all as f64)]);
        family("assize_http_requests_total", "counter", "Requests answered.", counts.requests.clone())
            + &family("assize_http_request_duration_seconds", "histogram", "The time to answer a request.", times)
    }
}
