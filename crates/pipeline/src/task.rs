//! What the pipeline needs of each kind of judging.

use std::{any::Any, ops::Range, sync::Arc};

use assize_core::{Case, Result};
use assize_judges::BoxFuture;
use assize_store::{Exchange, Indexed, Run, Store};
use futures::FutureExt;

use crate::{Asker, Halt, Session};

/// One kind of judging, such as an evaluation, a comparison or an audit.
pub trait Task: Send + Sync + 'static {
    type Outcome: Indexed;

    /// Judges one case. A judge that fails is part of the outcome; only [`Halt`] is passed on.
    fn judge(&self, case: Case, asker: &Asker) -> impl Future<Output = Result<Self::Outcome, Halt>> + Send;

    /// Asks again what was asked for `outcome`, so that the prompts can be shown. It must cause no side effect.
    fn replay(&self, case: Case, _outcome: &Self::Outcome, asker: &Asker) -> impl Future<Output = ()> + Send {
        async move { drop(self.judge(case, asker).await) }
    }

    /// Gets ready, so that a fault shows before anything is spent.
    fn start(&self) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// How many cases it can have at work that are not with a judge.
    fn window(&self) -> usize {
        0
    }
}

/// A [`Task`] of any type.
pub trait AnyTask: Any + Send + Sync {
    fn start(&self) -> BoxFuture<'_, Result<()>>;

    /// Judges the stored cases in `range`, leaving out the settled ones if `resumed`. Gives whether the gate holds, if
    /// stopping early decided that before the end.
    fn drive(
        self: Arc<Self>,
        session: Arc<Session>,
        range: Range<u64>,
        resumed: bool,
    ) -> BoxFuture<'static, Result<Option<bool>>>;

    fn exchanges<'a>(&'a self, store: &'a Store, run: &'a Run, position: u64) -> BoxFuture<'a, Result<Vec<Exchange>>>;
}

impl<T: Task> AnyTask for T {
    fn start(&self) -> BoxFuture<'_, Result<()>> {
        Task::start(self).boxed()
    }

    fn drive(
        self: Arc<Self>,
        session: Arc<Session>,
        range: Range<u64>,
        resumed: bool,
    ) -> BoxFuture<'static, Result<Option<bool>>> {
        crate::drive::drive(self, session, range, resumed).boxed()
    }

    fn exchanges<'a>(&'a self, store: &'a Store, run: &'a Run, position: u64) -> BoxFuture<'a, Result<Vec<Exchange>>> {
        crate::replay::replay(self, store, run, position).boxed()
    }
}
