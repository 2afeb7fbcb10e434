//! Progress, as the terminal, the pages and Python all see it.

use std::sync::Arc;

use assize_store::Ending;
use tokio_util::sync::CancellationToken;

#[derive(Debug, Clone)]
pub enum Event {
    /// `remaining` of the run's `total` cases will be judged.
    Started {
        run: String,
        total: u64,
        remaining: u64,
    },
    Judged(Ending),
    /// A call failed for this cause, and is being tried again.
    Retry(String),
    /// Bytes of the embedded judge's model.
    Download {
        done: u64,
        total: u64,
    },
    /// What the run is waiting for, in a few words.
    Waiting(String),
}

impl Event {
    /// What the run is now waiting for, if anything.
    pub fn waiting(&self) -> Option<String> {
        match self {
            Self::Started { .. } | Self::Judged(_) => None,
            Self::Retry(cause) => Some(format!("trying again: {cause}")),
            Self::Download { done, total } => {
                Some(format!("downloading the judge's model, once: {} of {} MB", done >> 20, total >> 20))
            }
            Self::Waiting(what) => Some(what.clone()),
        }
    }
}

/// How a front follows a run, and cancels it.
#[derive(Clone)]
pub struct Watch {
    pub on_event: Arc<dyn Fn(Event) + Send + Sync>,
    pub cancel: CancellationToken,
}

impl Watch {
    pub fn emit(&self, event: Event) {
        (self.on_event)(event);
    }

    pub fn new(on_event: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self { on_event: Arc::new(on_event), cancel: CancellationToken::new() }
    }
}

impl Default for Watch {
    fn default() -> Self {
        Self::new(|_| {})
    }
}
