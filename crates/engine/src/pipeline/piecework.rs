//! A plan of any kind, as a worker sees it: something to judge a range of.

use std::{ops::Range, sync::Arc};

use futures::{FutureExt, TryFutureExt, future::BoxFuture};
use serde_json::Value;

use super::{Plan, Session, Task, drive::drive};
use crate::{Bench, Result, Run};

pub(crate) trait Piecework: Send + Sync {
    fn bench(&self) -> &Bench;

    /// Judges the cases in `range` that are not yet settled.
    fn judge<'a>(&'a self, session: &'a Arc<Session>, range: Range<u64>) -> BoxFuture<'a, Result<()>>;

    /// The summary of `run`, in its stored form.
    fn summary<'a>(&'a self, run: &'a Run) -> BoxFuture<'a, Result<Value>>;
}

impl<T: Task> Piecework for Plan<T> {
    fn bench(&self) -> &Bench {
        &self.bench
    }

    fn judge<'a>(&'a self, session: &'a Arc<Session>, range: Range<u64>) -> BoxFuture<'a, Result<()>> {
        drive(&self.task, session, range, true).map_ok(drop).boxed()
    }

    fn summary<'a>(&'a self, run: &'a Run) -> BoxFuture<'a, Result<Value>> {
        async {
            serde_json::to_value(self.task.summarize(&self.engine.store, run).await?).map_err(crate::store::damaged)
        }
        .boxed()
    }
}
