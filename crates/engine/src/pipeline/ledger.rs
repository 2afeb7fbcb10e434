//! The one task that talks to the store while a run is judged. It gathers look-ups and writes into batches.

use std::{collections::HashMap, time::Duration};

use assize_core::Key;
use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, timeout_at},
};

use crate::{
    Result, Store, Totals,
    store::{Line, Stored},
};

/// A reply is committed at most this long after it lands: all that `kill -9` can lose.
const REPLY_WAIT: Duration = Duration::from_millis(20);
/// Outcomes can be derived again, so they wait longer and compress better.
const OUTCOME_WAIT: Duration = Duration::from_millis(400);
const HEARTBEAT: Duration = Duration::from_secs(3);
const BLOCK_LINES: usize = 64;
const BLOCK_BYTES: usize = 1 << 20;
pub(super) const QUEUE: usize = 1024;

pub(super) enum Entry {
    /// Find every reply with this key, newest first.
    Find(Key, oneshot::Sender<Vec<Stored>>),
    /// A reply has landed.
    Paid(Key, Stored),
    /// A stored reply was used. `cached` is false when this sitting has counted it as a call.
    Used {
        key: Key,
        stamp: i64,
        model: String,
        cached: bool,
    },
    /// A call ended with no reply.
    Failed,
    Judged(Line),
    /// Commit everything, and say so.
    Flush(oneshot::Sender<()>),
    Close,
}

pub(super) struct Ledger {
    store: Store,
    run: i64,
    /// When its sitting began. A ledger with none only answers look-ups.
    began: Option<i64>,
    totals: Totals,
    replies: HashMap<Key, Vec<Stored>>,
    uses: Vec<(Key, i64)>,
    full_blocks: Vec<Vec<Line>>,
    lines: Vec<Line>,
    line_bytes: usize,
    /// When the next commit is due, and when `lines` must be part of one.
    due: Instant,
    lines_due: Option<Instant>,
}

impl Ledger {
    pub(super) fn new(store: Store, run: i64, began: Option<i64>) -> Self {
        Self {
            store,
            run,
            began,
            totals: Totals::default(),
            replies: HashMap::new(),
            uses: Vec::new(),
            full_blocks: Vec::new(),
            lines: Vec::new(),
            line_bytes: 0,
            due: Instant::now() + HEARTBEAT,
            lines_due: None,
        }
    }

    pub(super) async fn serve(mut self, mut inbox: mpsc::Receiver<Entry>) -> Result<()> {
        let mut entries = Vec::new();
        loop {
            let mut closing = matches!(timeout_at(self.due, inbox.recv_many(&mut entries, QUEUE)).await, Ok(0));
            let (mut finds, mut flushes) = (Vec::new(), Vec::new());
            for entry in entries.drain(..) {
                match entry {
                    Entry::Find(key, answer) => finds.push((key, answer)),
                    Entry::Paid(key, stored) => self.paid(key, stored),
                    Entry::Used { key, stamp, model, cached } => self.used(key, stamp, &model, cached),
                    Entry::Failed => self.totals.calls += 1,
                    Entry::Judged(line) => self.judged(line),
                    Entry::Flush(done) => flushes.push(done),
                    Entry::Close => closing = true,
                }
            }
            self.find(finds).await?;
            let everything = closing || !flushes.is_empty();
            if everything || Instant::now() >= self.due {
                self.commit(everything).await?;
            }
            // An asker that has gone away needs no answer.
            flushes.into_iter().for_each(|done| done.send(()).unwrap_or_default());
            if closing {
                return Ok(());
            }
        }
    }

    fn paid(&mut self, key: Key, stored: Stored) {
        self.totals.calls += 1;
        self.totals.spend += stored.reply.spend();
        self.used(key, stored.stamp, &stored.reply.model, false);
        self.replies.entry(key).or_default().push(stored);
    }

    fn used(&mut self, key: Key, stamp: i64, model: &str, cached: bool) {
        self.totals.cached += u64::from(cached);
        if !model.is_empty() && !self.totals.models.contains(model) {
            self.totals.models.insert(model.to_owned());
        }
        if self.uses.is_empty() {
            self.due = self.due.min(Instant::now() + REPLY_WAIT);
        }
        self.uses.push((key, stamp));
    }

    fn judged(&mut self, line: Line) {
        self.due = self.due.min(*self.lines_due.get_or_insert_with(|| Instant::now() + OUTCOME_WAIT));
        self.line_bytes += line.json.len();
        self.lines.push(line);
        if self.lines.len() == BLOCK_LINES || self.line_bytes >= BLOCK_BYTES {
            self.cut_block();
            self.due = self.due.min(Instant::now() + REPLY_WAIT);
        }
    }

    fn cut_block(&mut self) {
        self.full_blocks.push(std::mem::take(&mut self.lines));
        (self.line_bytes, self.lines_due) = (0, None);
    }

    async fn find(&self, finds: Vec<(Key, oneshot::Sender<Vec<Stored>>)>) -> Result<()> {
        let committed = self.store.replies(finds.iter().map(|(key, _)| *key).collect()).await?;
        for (key, answer) in finds {
            let mut found: Vec<_> =
                [&committed, &self.replies].iter().filter_map(|map| map.get(&key)).flatten().cloned().collect();
            found.sort_by_key(|stored| std::cmp::Reverse(stored.stamp));
            answer.send(found).unwrap_or_default();
        }
        Ok(())
    }

    async fn commit(&mut self, everything: bool) -> Result<()> {
        if self.lines_due.is_some_and(|due| everything || due <= Instant::now()) {
            self.cut_block();
        }
        let replies = self.replies.drain().flat_map(|(key, all)| all.into_iter().map(move |stored| (key, stored)));
        let mut statements = Store::insert_replies(replies)?;
        statements.extend(Store::insert_uses(self.run, self.uses.drain(..)));
        for block in self.full_blocks.drain(..) {
            statements.extend(Store::insert_block(self.run, block)?);
        }
        if let Some(began) = self.began {
            statements.extend(Store::report_sitting(self.run, began, &self.totals)?);
            self.store.write(statements).await?;
        }
        self.due = self.lines_due.unwrap_or_else(|| Instant::now() + HEARTBEAT);
        Ok(())
    }
}
