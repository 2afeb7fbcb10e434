//! The one task that talks to the store while a run is judged. It gathers look-ups and writes into batches, and holds
//! them while the database is down.

use std::{pin::pin, sync::Mutex, time::Duration};

use assize_core::{Error, Key, Result, lock};
use assize_store::{Deletions, Statement, Store, Stored};
use tokio::{
    sync::{mpsc, oneshot},
    task::JoinHandle,
    time::{Instant, timeout, timeout_at},
};

use crate::{
    Event, Halt, Watch,
    flow::Flow,
    shared::patiently_for,
    unwritten::{Destination, Entry, HEARTBEAT, Unwritten},
};

/// How often a busy run looks whether another process has asked it to stop.
const LOOK_EVERY: Duration = Duration::from_millis(500);
/// A shared database that takes longer than this over one batch counts as down.
const STALL: Duration = Duration::from_secs(1);
const BATCH: usize = 1024;

/// The handle on the task. Sending never waits, so a reply that has landed cannot be dropped on its way.
pub(crate) struct Writer {
    inbox: mpsc::UnboundedSender<Entry>,
    task: Mutex<Option<JoinHandle<Result<()>>>>,
}

impl Writer {
    /// With no `destination`, it only answers look-ups.
    pub fn start(store: Store, destination: Option<Destination>, flow: Flow, watch: Watch) -> Self {
        let (inbox, entries) = mpsc::unbounded_channel();
        let database = Database { store, destination, flow, watch };
        Self { inbox, task: Mutex::new(Some(tokio::spawn(database.serve(entries)))) }
    }

    pub fn send(&self, entry: Entry) -> Result<(), Halt> {
        self.inbox.send(entry).map_err(|_| Halt)
    }

    async fn ask<T>(&self, entry: impl FnOnce(oneshot::Sender<T>) -> Entry) -> Result<T, Halt> {
        let (answer, answered) = oneshot::channel();
        self.send(entry(answer))?;
        answered.await.map_err(|_| Halt)
    }

    pub async fn find(&self, key: Key) -> Result<Vec<Stored>, Halt> {
        self.ask(|answer| Entry::Find(key, answer)).await
    }

    /// Whatever feeds the writer waits on this now and then, so that entries cannot pile up.
    pub async fn catch_up(&self) -> Result<(), Halt> {
        self.ask(Entry::CatchUp).await
    }

    pub async fn flush(&self) -> Result<(), Halt> {
        self.ask(Entry::Flush).await
    }

    pub async fn ended(&self) {
        self.inbox.closed().await;
    }

    pub async fn close(&self) -> Result<()> {
        let Some(task) = lock(&self.task).take() else { return Ok(()) };
        // A task that has already ended cannot be told to, and its error comes from the handle.
        let _ = self.send(Entry::Close);
        task.await.map_err(|error| Error::unavailable(format!("writing to the store crashed: {error}")))?
    }
}

struct Database {
    store: Store,
    destination: Option<Destination>,
    flow: Flow,
    watch: Watch,
}

impl Database {
    async fn serve(self, mut inbox: mpsc::UnboundedReceiver<Entry>) -> Result<()> {
        let (mut entries, mut unwritten, mut looked) = (Vec::new(), Unwritten::new(), Instant::now());
        let deletions_before = self.look_for_deletions().await?.map(|deletions| deletions.count);
        loop {
            let mut is_closing = matches!(timeout_at(unwritten.due, inbox.recv_many(&mut entries, BATCH)).await, Ok(0));
            let (mut finds, mut waiting, mut everything) = (Vec::new(), Vec::new(), false);
            for entry in entries.drain(..) {
                everything |= matches!(entry, Entry::Flush(_));
                match entry {
                    Entry::Find(key, answer) => finds.push((key, answer)),
                    Entry::CatchUp(done) | Entry::Flush(done) => waiting.push(done),
                    Entry::Close => is_closing = true,
                    entry => unwritten.add(entry),
                }
            }
            self.find(finds, &unwritten).await?;
            if is_closing || everything || Instant::now() >= unwritten.due {
                let reused = self.commit(&mut unwritten, is_closing || everything).await?;
                if is_closing || !reused.is_empty() || looked.elapsed() >= LOOK_EVERY {
                    self.after_deletions(deletions_before, reused).await?;
                    looked = Instant::now();
                }
            }
            // An asker that has gone away needs no answer.
            waiting.into_iter().for_each(|done| done.send(()).unwrap_or_default());
            if is_closing {
                return Ok(());
            }
        }
    }

    async fn find(&self, finds: Vec<(Key, oneshot::Sender<Vec<Stored>>)>, unwritten: &Unwritten) -> Result<()> {
        let keys: Vec<_> = finds.iter().map(|(key, _)| *key).collect();
        let committed = self.through_outages(|| self.store.replies(keys.clone())).await?;
        for (key, answer) in finds {
            let mut found: Vec<_> =
                [&committed, &unwritten.replies].iter().filter_map(|map| map.get(&key)).flatten().cloned().collect();
            found.sort_by_key(|stored| std::cmp::Reverse(stored.stamp));
            answer.send(found).unwrap_or_default();
        }
        Ok(())
    }

    /// Gives the replies that the run has come to use.
    async fn commit(&self, unwritten: &mut Unwritten, everything: bool) -> Result<Vec<(Key, Stored)>> {
        let Some(destination) = self.destination else {
            unwritten.due = Instant::now() + HEARTBEAT;
            return Ok(Vec::new());
        };
        self.write(unwritten.take_statements(destination, everything)?).await?;
        Ok(std::mem::take(&mut unwritten.reused))
    }

    /// Each statement can be made twice, since a commit that seems to have failed may not have.
    async fn write(&self, statements: Vec<Statement>) -> Result<()> {
        match self.store.is_shared() {
            true => self.through_outages(|| self.store.write(statements.clone())).await.map(drop),
            false => self.store.write(statements).await.map(drop),
        }
    }

    async fn look_for_deletions(&self) -> Result<Option<Deletions>> {
        let Some(Destination { owner, .. }) = self.destination else { return Ok(None) };
        self.through_outages(|| self.store.deletions(owner)).await.map(Some)
    }

    /// Acts on what other processes have done. A deletion may have taken replies between their being found and being
    /// claimed, so those are put back.
    async fn after_deletions(&self, count_before: Option<i64>, reused: Vec<(Key, Stored)>) -> Result<()> {
        let Some((now, destination)) = self.look_for_deletions().await?.zip(self.destination) else { return Ok(()) };
        if now.is_cancelled || now.is_deleted {
            self.flow.change(|state| state.is_cancelled = true);
        }
        if now.is_deleted {
            self.store.discard(destination.owner).await
        } else if Some(now.count) != count_before && !reused.is_empty() {
            self.write(Store::insert_replies(reused.into_iter())?).await
        } else {
            Ok(())
        }
    }

    /// Tries until a shared database answers. Meanwhile no call is sent, since its reply could not be kept.
    async fn through_outages<T, F: Future<Output = Result<T>>>(&self, attempt: impl Fn() -> F) -> Result<T> {
        let Some(destination) = self.destination.filter(|_| self.store.is_shared()) else { return attempt().await };
        let mut trying = pin!(patiently_for(destination.patience, attempt));
        if let Ok(done) = timeout(STALL, &mut trying).await {
            return done;
        }
        self.flow.change(|state| state.is_store_down = true);
        self.watch.emit(Event::Waiting("waiting for the database".to_owned()));
        let done = trying.await;
        self.flow.change(|state| state.is_store_down = done.is_err());
        done
    }
}
