//! One process's work on a run: its judges, its budget and its line to the store.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex, MutexGuard, OnceLock, PoisonError,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
};

use assize_core::{Key, Reply, Request, privacy::Privacy, screen::Screens};
use assize_judges::{Budget, Failure, Judge};
use tokio::{
    sync::{OwnedMutexGuard, mpsc, oneshot},
    task::JoinHandle,
};

use super::{
    Asker, Event, Halt, Pending, Watch,
    ledger::{Entry, Ledger, QUEUE},
};
use crate::{
    Bench, Error, Result, Run, Spec, Store,
    batch::Missed,
    queue::{Shared, paced},
    store::{Line, Stored, stamp},
};

pub struct Session {
    store: Store,
    run: i64,
    spec: Spec,
    pub(super) mode: Mode,
    /// Empty in a replay, which calls nobody.
    judges: Vec<Judge>,
    watch: Watch,
    budget: Option<Budget>,
    pub(super) privacy: Privacy,
    pub(super) screens: Screens,
    /// Replies stamped before this were paid for by someone else.
    began: i64,
    /// Replies stamped before this are not used.
    pub(super) floor: i64,
    /// Replies that were deposited, and so are counted as calls already when a case finds them.
    deposits: AtomicU64,
    /// A lock for each request in flight, so that an identical one waits for its reply rather than being sent too.
    turns: Mutex<HashMap<Key, Arc<tokio::sync::Mutex<()>>>>,
    /// Set in a run that goes through batches.
    pub(crate) missed: OnceLock<Arc<Missed>>,
    stopped: OnceLock<Error>,
    never_ready: AtomicBool,
}

pub(super) enum Mode {
    /// Calls the judges and writes to the store.
    Live { ledger: mpsc::Sender<Entry>, writer: Mutex<Option<JoinHandle<Result<()>>>> },
    /// Calls nobody and writes nothing. Each request is passed on, and leaves its case unjudged if it has no reply.
    Forecast { ledger: mpsc::Sender<Entry>, pending: mpsc::Sender<Option<Pending>> },
    /// Answers from the replies of one stored case, and notes each request.
    Replay { replies: HashMap<Key, Vec<Stored>>, asked: Mutex<HashMap<Key, (usize, String, String)>> },
}

impl Session {
    /// A session that calls the judges. [Close](Session::close) it to commit what it has not yet.
    pub fn open(store: &Store, run: &Run, bench: Bench, watch: &Watch) -> Result<Arc<Self>> {
        Self::open_shared(store, run, bench, watch, Shared::default())
    }

    /// A session for more calls after the run's cases are judged, with what is left of its budget.
    pub(crate) fn open_after(store: &Store, run: &Run, bench: Bench, watch: &Watch) -> Result<Arc<Self>> {
        let (mut rest, spent) = (run.clone(), run.totals.spend.cost_usd.unwrap_or(0.0));
        rest.spec.options.budget = run.spec.options.budget.map(|usd| (usd - spent).max(0.0));
        Self::open(store, &rest, bench, watch)
    }

    /// A session beside those of other workers.
    pub(crate) fn open_shared(
        store: &Store,
        run: &Run,
        bench: Bench,
        watch: &Watch,
        shared: Shared,
    ) -> Result<Arc<Self>> {
        let (began, (ledger, inbox)) = (stamp(), mpsc::channel(QUEUE));
        let writer = Mutex::new(Some(tokio::spawn(Ledger::new(store.clone(), run.number, Some(began)).serve(inbox))));
        let judges =
            bench.judges.into_iter().enumerate().map(|(seat, judge)| paced(store, judge, shared.limits.get(seat)));
        let session = Self::new(store, run, Mode::Live { ledger, writer }, judges.collect(), watch, began)?;
        Ok(Arc::new(Self { budget: shared.budget.or(session.budget), ..session }))
    }

    pub(super) fn new(
        store: &Store,
        run: &Run,
        mode: Mode,
        judges: Vec<Judge>,
        watch: &Watch,
        began: i64,
    ) -> Result<Self> {
        let options = &run.spec.options;
        Ok(Self {
            store: store.clone(),
            run: run.number,
            spec: run.spec.clone(),
            mode,
            judges,
            watch: watch.clone(),
            budget: options.budget.map(Budget::new),
            privacy: run.spec.privacy()?,
            screens: Screens::new(&run.spec.screens)?,
            began,
            floor: if options.no_cache { run.started.timestamp_micros() } else { i64::MIN },
            deposits: AtomicU64::new(0),
            turns: Mutex::default(),
            missed: OnceLock::new(),
            stopped: OnceLock::new(),
            never_ready: AtomicBool::new(false),
        })
    }

    /// The handle through which one case asks its questions.
    pub fn asker(self: &Arc<Self>) -> Asker {
        Asker::new(self.clone())
    }

    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    pub(crate) fn store(&self) -> &Store {
        &self.store
    }

    pub(crate) fn run(&self) -> i64 {
        self.run
    }

    pub(crate) fn began(&self) -> i64 {
        self.began
    }

    pub(crate) fn judge(&self, seat: usize) -> Option<&Judge> {
        self.judges.get(seat)
    }

    pub(crate) fn budget(&self) -> Option<&Budget> {
        self.budget.as_ref()
    }

    pub(super) fn is_live(&self) -> bool {
        matches!(self.mode, Mode::Live { .. })
    }

    pub(super) fn window(&self) -> usize {
        crate::bench::window(&self.judges)
    }

    pub(crate) fn emit(&self, event: Event) {
        (self.watch.on_event)(event);
    }

    /// Starts no more cases. Those in flight finish if they can. The first cause is the one reported.
    pub fn stop(&self, cause: Error) -> Halt {
        self.stopped.get_or_init(|| cause);
        Halt
    }

    /// Why the session has stopped, if it has.
    pub fn stopped(&self) -> Option<Error> {
        self.stopped.get().cloned()
    }

    pub(super) fn never_ready(&self) -> bool {
        self.never_ready.load(Ordering::Relaxed)
    }

    /// The judge in `seat`, once it can be called.
    pub(crate) async fn ready(&self, seat: usize) -> Result<&Judge, Halt> {
        let judge = &self.judges[seat];
        if let Err(error) = judge.prepare(&|notice| self.emit(Event::Notice(notice))).await {
            self.never_ready.store(true, Ordering::Relaxed);
            return Err(self.stop(error));
        }
        Ok(judge)
    }

    /// Calls a judge and stores its reply. The inner error is the cause of a failure that concerns this case alone.
    pub(super) async fn call(&self, seat: usize, key: Key, request: &Request) -> Result<Result<Stored, String>, Halt> {
        if let Some(cause) = self.stopped.get().or_else(|| self.missed.get()?.cut_short.get()) {
            return Err(self.stop(cause.clone()));
        }
        let notify = |notice| self.emit(Event::Notice(notice));
        match self.ready(seat).await?.ask(request, self.budget(), &notify).await {
            Ok(reply) => {
                let stored = Stored { stamp: stamp(), reply };
                self.send(Entry::Paid(key, stored.clone())).await.map(|()| Ok(stored))
            }
            Err(Failure::Case(cause)) => self.send(Entry::Failed).await.map(|()| Err(cause)),
            Err(Failure::Stop(error)) => Err(self.stop(error)),
            Err(Failure::Budget) => Err(self.stop(self.out_of_budget())),
        }
    }

    pub(crate) fn out_of_budget(&self) -> Error {
        Error::unavailable(format!(
            "the next call could pass the budget of ${}",
            self.spec.options.budget.unwrap_or_default()
        ))
        .help("run the same command again, with a higher budget if you like: what was judged is kept and costs nothing")
    }

    /// Stores a reply that arrived some other way than by a call, for its case to find.
    pub(crate) async fn deposit(&self, key: Key, reply: Reply) -> Result<(), Halt> {
        self.deposits.fetch_add(1, Ordering::Relaxed);
        self.send(Entry::Paid(key, Stored { stamp: stamp(), reply })).await
    }

    /// Makes a call before its case is judged, for the case to find.
    pub(crate) async fn call_ahead(
        &self,
        Pending { seat, key, request }: &Pending,
    ) -> Result<Result<(), String>, Halt> {
        let outcome = self.call(*seat, *key, request).await?;
        self.deposits.fetch_add(outcome.is_ok().into(), Ordering::Relaxed);
        Ok(outcome.map(drop))
    }

    /// Every stored reply with this key, newest first.
    pub(super) async fn find(&self, key: Key) -> Result<Vec<Stored>, Halt> {
        if let Mode::Replay { replies, .. } = &self.mode {
            return Ok(replies.get(&key).cloned().unwrap_or_default());
        }
        let (answer, found) = oneshot::channel();
        self.send(Entry::Find(key, answer)).await?;
        found.await.map_err(|_| Halt)
    }

    /// Notes that the run rests on a reply that was already stored.
    pub(super) async fn reuse(&self, key: Key, stored: &Stored) -> Result<(), Halt> {
        match &self.mode {
            Mode::Live { .. } => {
                let take_deposit =
                    || self.deposits.try_update(Ordering::Relaxed, Ordering::Relaxed, |n| n.checked_sub(1));
                let cached = stored.stamp < self.began || take_deposit().is_err();
                self.send(Entry::Used { key, stamp: stored.stamp, model: stored.reply.model.clone(), cached }).await
            }
            Mode::Forecast { pending, .. } => pending.send(None).await.map_err(|_| Halt),
            Mode::Replay { .. } => Ok(()),
        }
    }

    pub(super) async fn keep(&self, line: Line) -> Result<(), Halt> {
        self.send(Entry::Judged(line)).await
    }

    /// Waits until all that has landed is committed.
    pub async fn flush(&self) -> Result<(), Halt> {
        let (done, committed) = oneshot::channel();
        self.send(Entry::Flush(done)).await?;
        committed.await.map_err(|_| Halt)
    }

    /// Commits what is left. Gives the store's error if it failed at any time.
    pub async fn close(&self) -> Result<()> {
        let Mode::Live { writer, .. } = &self.mode else { return Ok(()) };
        let Some(writer) = lock(writer).take() else { return Ok(()) };
        // A ledger that has already ended cannot be told to, and its error comes from the handle.
        let _ = self.send(Entry::Close).await;
        writer.await.map_err(|error| Error::unavailable(format!("writing to the store crashed: {error}")))?
    }

    fn ledger(&self) -> Option<&mpsc::Sender<Entry>> {
        match &self.mode {
            Mode::Live { ledger, .. } | Mode::Forecast { ledger, .. } => Some(ledger),
            Mode::Replay { .. } => None,
        }
    }

    async fn send(&self, entry: Entry) -> Result<(), Halt> {
        self.ledger().ok_or(Halt)?.send(entry).await.map_err(|_| Halt)
    }

    pub(super) async fn store_failed(&self) {
        match self.ledger() {
            Some(ledger) => ledger.closed().await,
            None => std::future::pending().await,
        }
    }

    /// Waits until no identical request is in flight.
    pub(super) async fn turn(&self, key: Key) -> Turn<'_> {
        let queue = lock(&self.turns).entry(key).or_default().clone();
        Turn { session: self, key, held: queue.lock_owned().await }
    }
}

pub(super) struct Turn<'a> {
    session: &'a Session,
    key: Key,
    held: OwnedMutexGuard<()>,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut turns = lock(&self.session.turns);
        // Two owners are the map and this turn; a third is waiting.
        if Arc::strong_count(OwnedMutexGuard::mutex(&self.held)) <= 2 {
            turns.remove(&self.key);
        }
    }
}

/// These locks guard plain maps and lists, which a panic elsewhere cannot leave half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
