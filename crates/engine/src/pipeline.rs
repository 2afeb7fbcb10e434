//! The one pipeline. A [`Task`] says what to ask about a case and how to fold the replies;
//! this module stores the cases, calls the judges, keeps the replies and reports progress.

mod asker;
mod drive;
mod forecast;
mod ledger;
mod piecework;
mod plan;
mod replay;
mod session;

use std::sync::Arc;

pub use asker::{Answer, Asker, Query, all};
use assize_core::Case;
pub use assize_judges::Notice;
pub use forecast::{Forecast, Pending};
pub(crate) use piecework::Piecework;
pub(crate) use plan::check_withheld;
pub use plan::{Draft, Plan};
pub use replay::{Exchange, exchanges};
use serde::Serialize;
pub use session::Session;
pub(crate) use session::lock;
pub use tokio_util::sync::CancellationToken;

use crate::{Result, Run, Store, store::Indexed};

/// One kind of judging: scoring, pairwise comparison, a suite or an audit.
pub trait Task: Send + Sync + 'static {
    type Outcome: Indexed;
    type Summary: Serialize;

    /// Judges one case. A judge that fails is part of the outcome; only [`Halt`] is passed on.
    fn judge(&self, case: Case, asker: &Asker) -> impl Future<Output = Result<Self::Outcome, Halt>> + Send;

    /// Sums up the outcomes that the store holds for `run`.
    fn summarize(&self, store: &Store, run: &Run) -> impl Future<Output = Result<Self::Summary>> + Send;

    /// Asks again what was asked for `outcome`, so that the prompts can be shown. It must cause no side effect.
    fn replay(&self, case: Case, _outcome: &Self::Outcome, asker: &Asker) -> impl Future<Output = ()> + Send {
        async move { drop(self.judge(case, asker).await) }
    }

    /// The most cases to work on at once, where something other than the judges limits that.
    fn window(&self) -> Option<usize> {
        None
    }
}

/// The run is ending, so this case is left unjudged.
#[derive(Debug, Clone, Copy)]
pub struct Halt;

/// Progress, as the terminal, the pages and Python all see it.
#[derive(Debug, Clone)]
pub enum Event {
    /// `remaining` of the run's `total` cases will be judged.
    Started { run: String, total: u64, remaining: u64 },
    /// A case has its verdict, in the words of [`crate::store::Index`].
    Judged { verdict: &'static str },
    /// A judge is retrying, or its model is being downloaded.
    Notice(Notice),
    /// What the run is waiting for, in a few words.
    Waiting(String),
}

/// How a front follows a run, and cancels it.
#[derive(Clone)]
pub struct Watch {
    pub on_event: Arc<dyn Fn(Event) + Send + Sync>,
    pub cancel: CancellationToken,
}

impl Watch {
    pub fn new(on_event: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self { on_event: Arc::new(on_event), cancel: CancellationToken::new() }
    }
}

impl Default for Watch {
    fn default() -> Self {
        Self::new(|_| {})
    }
}
