//! One call to a judge. It waits while the store is down, is dropped at a stop unless it has been sent, and is counted
//! whatever becomes of it.

use std::{
    future::poll_fn,
    pin::pin,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering},
    },
    task::Poll,
};

use assize_core::{Error, Key, Reply, Request, Spend, lock};
use assize_judges::{Failure, Judge, Notice};
use assize_store::{Stored, stamp};

use crate::{Event, Halt, Session, flow::State, session::Pending, unwritten::Entry, writer::Writer};

impl Session {
    /// The judge with this index, once it can be called.
    pub(crate) async fn ready(&self, index: usize) -> Result<&Judge, Halt> {
        let judge = &self.judges[index];
        let notify = |notice| {
            if let Notice::Download { done, total } = notice {
                self.emit(Event::Download { done, total });
            }
        };
        if let Err(error) = judge.prepare(&notify).await {
            self.has_unready_judge.store(true, Ordering::Relaxed);
            return Err(self.stop(error));
        }
        Ok(judge)
    }

    /// Calls a judge and stores its reply. The inner error is the cause of a failure that concerns this case alone.
    pub(crate) async fn call(&self, index: usize, key: Key, request: &Request) -> Result<Result<Stored, String>, Halt> {
        if let Some(cause) = self.missed.get().and_then(|missed| missed.cut_short.get()) {
            return Err(self.stop(cause.clone()));
        }
        let call = Call { session: self, writer: self.writer()?, index, request, in_flight: Mutex::new(None) };
        let replied = loop {
            self.flow.until_calls_may_go().await?;
            if let Some(replied) = call.unless_held().await {
                break replied?;
            }
        };
        call.settle(Entry::Answered);
        match replied {
            Ok(reply) => {
                let stored = Stored { stamp: stamp(), reply };
                call.writer.send(Entry::Paid(key, stored.clone())).map(|()| Ok(stored))
            }
            Err(Failure::Case(cause)) => call.writer.send(Entry::Failed).map(|()| Err(cause)),
            Err(Failure::Stop(error)) => Err(self.stop(error)),
            Err(Failure::Budget) => Err(self.stop(self.out_of_budget())),
        }
    }

    pub(crate) fn out_of_budget(&self) -> Error {
        let budget = self.run.spec.options.budget.unwrap_or_default();
        Error::unavailable(format!("the next call could pass the budget of ${budget}")).help(
            "run the same command again, with a higher budget if you like: what was judged is kept and costs nothing",
        )
    }

    /// Stores a reply that arrived some other way than by a call, for its case to find.
    pub(crate) fn deposit(&self, key: Key, reply: Reply) -> Result<(), Halt> {
        self.deposits.fetch_add(1, Ordering::Relaxed);
        self.writer()?.send(Entry::Paid(key, Stored { stamp: stamp(), reply }))
    }

    /// Makes a call before its case is judged, for the case to find.
    pub(crate) async fn call_ahead(
        &self,
        Pending { judge, key, request }: &Pending,
    ) -> Result<Result<(), String>, Halt> {
        let outcome = self.call(*judge, *key, request).await?;
        self.deposits.fetch_add(outcome.is_ok().into(), Ordering::Relaxed);
        Ok(outcome.map(drop))
    }
}

struct Call<'a> {
    session: &'a Session,
    writer: &'a Writer,
    index: usize,
    request: &'a Request,
    /// The number of the attempt that has been sent and has not ended.
    in_flight: Mutex<Option<u64>>,
}

impl Call<'_> {
    /// Asks the judge. `None` if calls came to be held while this one was waiting to be sent.
    async fn unless_held(&self) -> Option<Result<Result<Reply, Failure>, Halt>> {
        let (session, notify) = (self.session, |notice| self.note(notice));
        let mut asking = pin!(async {
            Ok(session.ready(self.index).await?.ask(self.request, session.budget.as_ref(), &notify).await)
        });
        let mut held = pin!(session.flow.until(State::holds_calls));
        poll_fn(|context| {
            let mut is_held =
                |context: &mut _| lock(&self.in_flight).is_none() && held.as_mut().poll(context).is_ready();
            // Before, so that it is not sent; and after, in case it has just failed and waits to be sent again.
            if is_held(context) {
                return Poll::Ready(None);
            }
            match asking.as_mut().poll(context) {
                Poll::Pending if is_held(context) => Poll::Ready(None),
                polled => polled.map(Some),
            }
        })
        .await
    }

    fn note(&self, notice: Notice) {
        static ATTEMPTS: AtomicU64 = AtomicU64::new(0);
        match notice {
            Notice::Sent => {
                let attempt = *lock(&self.in_flight).insert(ATTEMPTS.fetch_add(1, Ordering::Relaxed));
                let (tokens, cost_usd) = self.session.judges[self.index].estimate(self.request);
                // If the writer has gone, storing the reply says so.
                let _ = self.writer.send(Entry::Sent(attempt, Spend { tokens, cost_usd }));
            }
            Notice::Lost => self.settle(Entry::Lost),
            Notice::Retry { cause, .. } => {
                self.settle(Entry::Answered);
                self.session.emit(Event::Retry(cause));
            }
            Notice::Download { done, total } => self.session.emit(Event::Download { done, total }),
        }
    }

    /// Says how the attempt in flight ended. One that is never settled stays counted as abandoned.
    fn settle(&self, ending: fn(u64) -> Entry) {
        if let Some(attempt) = lock(&self.in_flight).take() {
            let _ = self.writer.send(ending(attempt));
        }
    }
}
