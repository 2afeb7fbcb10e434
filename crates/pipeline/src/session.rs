//! One process's work on a run: its judges, its budget and its line to the store.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex, OnceLock, PoisonError, RwLock,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    time::Duration,
};

use assize_core::{Error, Key, Request, Result, lock, privacy::Privacy, screen::Screens};
use assize_judges::{Budget, Judge};
use assize_store::{Kind, Run, Spec, Store, Stored, stamp};
use tokio::{
    sync::{OwnedMutexGuard, Semaphore, SemaphorePermit, mpsc},
    time::sleep,
};

use crate::{
    Event, Halt, JudgeSet, Watch,
    flow::Flow,
    shared::{Shared, paced},
    unwritten::{Destination, Entry},
    writer::Writer,
};

/// How long the calls in flight get to finish after a cancel. Their replies are paid for.
pub(crate) const GRACE: Duration = Duration::from_secs(5);
/// The most bytes of requests that are built and not yet answered. Sending one takes a few copies of it.
const REQUEST_BYTES: usize = 32 << 20;

pub struct Session {
    pub(crate) store: Store,
    pub(crate) run: Run,
    pub(crate) mode: Mode,
    /// Empty in a replay, which calls nobody.
    pub(crate) judges: Vec<Judge>,
    pub(crate) budget: Option<Budget>,
    pub(crate) privacy: Privacy,
    pub(crate) screens: Screens,
    pub(crate) flow: Flow,
    /// Replies stamped before this were paid for by someone else.
    pub(crate) began: i64,
    /// Replies that came before their cases asked, and so are counted as calls already.
    pub(crate) deposits: AtomicU64,
    /// Set in a run that goes through batches.
    pub(crate) missed: OnceLock<Arc<Missed>>,
    pub(crate) has_unready_judge: AtomicBool,
    pub(crate) has_kept_answer: AtomicBool,
    watch: Watch,
    request_bytes: Semaphore,
    /// A lock for each request in flight, so that an identical one waits for its reply rather than being sent too.
    requests: Mutex<HashMap<Key, Arc<tokio::sync::Mutex<()>>>>,
}

pub(crate) enum Mode {
    /// Calls the judges and writes to the store.
    Live(Writer),
    /// Calls nobody and writes nothing. Each request is passed on, and leaves its case unjudged if it has no reply.
    Forecast { reader: Writer, pending: mpsc::Sender<Option<Pending>> },
    /// Answers from the replies of one stored case, and notes each request with its judge and its label.
    Replay { replies: HashMap<Key, Vec<Stored>>, asked: Mutex<HashMap<Key, (usize, String, String)>> },
}

/// A request that the store has no reply to.
#[derive(Debug)]
pub(crate) struct Pending {
    pub judge: usize,
    pub key: Key,
    pub request: Request,
}

/// What the batches left without a reply. It is not then asked for at the full price.
#[derive(Default)]
pub(crate) struct Missed {
    causes: RwLock<HashMap<Key, String>>,
    /// Why the rounds ended early. It stops the run at the first case that lacks a reply.
    pub cut_short: OnceLock<Error>,
}

impl Missed {
    pub fn cause(&self, key: Key) -> Option<String> {
        self.causes.read().unwrap_or_else(PoisonError::into_inner).get(&key).cloned()
    }

    pub fn add(&self, key: Key, cause: String) {
        self.causes.write().unwrap_or_else(PoisonError::into_inner).insert(key, cause);
    }
}

impl Session {
    /// A session that calls the judges. [`Session::finish`] or [`Session::close`] commits what it has not yet.
    pub fn open(store: &Store, run: &Run, judges: JudgeSet, watch: &Watch) -> Result<Arc<Self>> {
        Self::open_with(store, run, judges, watch, Shared::default(), run.number)
    }

    /// A session for more calls after the run's cases are judged, with what is left of its budget.
    pub fn open_after(store: &Store, run: &Run, judges: JudgeSet, watch: &Watch) -> Result<Arc<Self>> {
        let (mut rest, spent) = (run.clone(), run.totals.spend.cost_usd.unwrap_or(0.0));
        rest.spec.options.budget = run.spec.options.budget.map(|usd| (usd - spent).max(0.0));
        Self::open(store, &rest, judges, watch)
    }

    /// A session in a new run that has no cases and is not listed. Its replies are kept for as long as `owner` is, or
    /// with none, until a day after its process has gone.
    pub async fn open_unlisted(
        store: &Store,
        kind: Kind,
        spec: Spec,
        judges: JudgeSet,
        owner: Option<&Run>,
        watch: &Watch,
    ) -> Result<Arc<Self>> {
        let run = store.begin_run(kind).await?.with(spec);
        store.save_run(&run).await?;
        store.record_start(&run).await?;
        Self::open_with(store, &run, judges, watch, Shared::default(), owner.unwrap_or(&run).number)
    }

    pub(crate) fn open_with(
        store: &Store,
        run: &Run,
        judges: JudgeSet,
        watch: &Watch,
        shared: Shared,
        owner: i64,
    ) -> Result<Arc<Self>> {
        let (began, flow) = (stamp(), Flow::default());
        let destination = Destination { run: run.number, owner, began, patience: shared.patience };
        let writer = Writer::start(store.clone(), Some(destination), flow.clone(), watch.clone());
        let judges =
            judges.all.into_iter().enumerate().map(|(index, judge)| paced(store, judge, shared.limits.get(index)));
        let session = Self::new(store, run, Mode::Live(writer), judges.collect(), began)?;
        Ok(Arc::new(Self { budget: shared.budget.or(session.budget), flow, watch: watch.clone(), ..session }))
    }

    pub(crate) fn new(store: &Store, run: &Run, mode: Mode, judges: Vec<Judge>, began: i64) -> Result<Self> {
        Ok(Self {
            store: store.clone(),
            run: Run { summary: None, ..run.clone() },
            mode,
            judges,
            budget: run.spec.options.budget.map(Budget::new),
            privacy: run.spec.privacy()?,
            screens: Screens::new(&run.spec.screens)?,
            flow: Flow::default(),
            began,
            deposits: AtomicU64::new(0),
            missed: OnceLock::new(),
            has_unready_judge: AtomicBool::new(false),
            has_kept_answer: AtomicBool::new(false),
            watch: Watch::default(),
            request_bytes: Semaphore::new(REQUEST_BYTES),
            requests: Mutex::default(),
        })
    }

    pub fn run(&self) -> &Run {
        &self.run
    }

    pub fn emit(&self, event: Event) {
        self.watch.emit(event);
    }

    pub(crate) fn is_live(&self) -> bool {
        matches!(self.mode, Mode::Live(_))
    }

    /// Sends no more calls. Those in flight finish if they can. The first cause is the one reported.
    pub fn stop(&self, cause: Error) -> Halt {
        self.flow.change(|state| _ = state.cause.get_or_insert(cause));
        Halt
    }

    /// What stopped the session, unless that was a cancel.
    pub fn stopped(&self) -> Option<Error> {
        self.flow.read(|state| state.cause.clone())
    }

    pub(crate) fn cancel(&self) {
        self.flow.change(|state| state.is_cancelled = true);
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.flow.read(|state| state.is_cancelled)
    }

    /// Why work in this session has met a [`Halt`].
    pub fn halted(&self) -> Error {
        let other =
            if self.is_cancelled() { "it was cancelled; the replies so far are kept" } else { "the store failed" };
        self.stopped().unwrap_or_else(|| Error::unavailable(other))
    }

    /// Whether a judge could not be set up, before any agent had answered.
    pub(crate) fn has_nothing_to_keep(&self) -> bool {
        self.has_unready_judge.load(Ordering::Relaxed) && !self.has_kept_answer.load(Ordering::Relaxed)
    }

    /// Does `work`, and then closes the session. `None` if the work was abandoned after a cancel.
    pub async fn finish<T>(&self, work: impl Future<Output = T>) -> Result<Option<T>> {
        let done = self.unless_abandoned(work).await;
        self.close().await.map(|()| done)
    }

    /// Does `work`. After a cancel it has [`GRACE`] to end.
    pub(crate) async fn unless_abandoned<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let abandoned = async {
            tokio::select! {
                () = self.watch.cancel.cancelled() => self.cancel(),
                () = self.flow.until(|state| state.is_cancelled) => {}
            }
            self.emit(Event::Waiting("stopping, once the calls in flight are answered".to_owned()));
            sleep(GRACE).await;
        };
        let store_failed = async {
            match self.writer() {
                Ok(writer) => writer.ended().await,
                Err(Halt) => std::future::pending().await,
            }
        };
        tokio::select! {
            biased;
            () = abandoned => None,
            () = store_failed => None,
            done = work => Some(done),
        }
    }

    /// Waits until all that has landed is committed.
    pub async fn flush(&self) -> Result<(), Halt> {
        self.writer()?.flush().await
    }

    /// Commits what is left. Gives the store's error if it failed at any time.
    pub async fn close(&self) -> Result<()> {
        match self.writer() {
            Ok(writer) => writer.close().await,
            Err(Halt) => Ok(()),
        }
    }

    pub(crate) fn writer(&self) -> Result<&Writer, Halt> {
        match &self.mode {
            Mode::Live(writer) | Mode::Forecast { reader: writer, .. } => Ok(writer),
            Mode::Replay { .. } => Err(Halt),
        }
    }

    /// The stored replies with this key that the run may use, newest first.
    pub(crate) async fn find(&self, key: Key) -> Result<Vec<Stored>, Halt> {
        let mut found = match &self.mode {
            Mode::Replay { replies, .. } => replies.get(&key).cloned().unwrap_or_default(),
            _ => self.writer()?.find(key).await?,
        };
        if self.run.spec.options.no_cache {
            found.retain(|stored| stored.stamp >= self.run.started.timestamp_micros());
        }
        Ok(found)
    }

    /// Notes that the run rests on a reply that was already stored.
    pub(crate) async fn reuse(&self, key: Key, stored: Stored) -> Result<(), Halt> {
        match &self.mode {
            Mode::Live(writer) => {
                let take_deposit =
                    || self.deposits.try_update(Ordering::Relaxed, Ordering::Relaxed, |n| n.checked_sub(1));
                let is_cached = stored.stamp < self.began || take_deposit().is_err();
                writer.send(Entry::Reused { key, stored, is_cached })
            }
            Mode::Forecast { pending, .. } => pending.send(None).await.map_err(|_| Halt),
            Mode::Replay { .. } => Ok(()),
        }
    }

    /// Waits until there is room for requests of this many bytes. One that is larger than all the room goes alone.
    pub(crate) async fn make_room(&self, bytes: usize) -> Result<SemaphorePermit<'_>, Halt> {
        self.request_bytes.acquire_many(bytes.min(REQUEST_BYTES) as u32).await.map_err(|_| Halt)
    }

    /// Waits until no identical request is in flight.
    pub(crate) async fn lock_request(&self, key: Key) -> RequestLock<'_> {
        let queue = lock(&self.requests).entry(key).or_default().clone();
        RequestLock { session: self, key, held: queue.lock_owned().await }
    }
}

pub(crate) struct RequestLock<'a> {
    session: &'a Session,
    key: Key,
    held: OwnedMutexGuard<()>,
}

impl Drop for RequestLock<'_> {
    fn drop(&mut self) {
        let mut requests = lock(&self.session.requests);
        // Two owners are the map and this lock; a third is waiting.
        if Arc::strong_count(OwnedMutexGuard::mutex(&self.held)) <= 2 {
            requests.remove(&self.key);
        }
    }
}
