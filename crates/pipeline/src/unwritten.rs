//! What a session tells its writer, and how that is gathered between two commits.

use std::{collections::HashMap, time::Duration};

use assize_core::{Key, Result, Spend};
use assize_store::{Line, Statement, Store, Stored, Totals};
use tokio::{sync::oneshot, time::Instant};

/// A reply is committed at most this long after it lands: all that `kill -9` can lose.
const REPLY_WAIT: Duration = Duration::from_millis(20);
/// Outcomes can be derived again, so they wait longer and compress better.
const OUTCOME_WAIT: Duration = Duration::from_millis(400);

pub(crate) const HEARTBEAT: Duration = Duration::from_secs(3);
const BLOCK_LINES: usize = 64;
const BLOCK_BYTES: usize = 1 << 20;

pub(crate) enum Entry {
    /// Find every reply with this key, newest first.
    Find(Key, oneshot::Sender<Vec<Stored>>),
    /// The attempt with this number has left, and is expected to cost this much.
    Sent(u64, Spend),
    /// It got an answer, if only a refusal.
    Answered(u64),
    /// It got none, and may be billed.
    Lost(u64),
    /// A reply has landed.
    Paid(Key, Stored),
    /// An agent's answer has landed. It is kept like a reply, and costs nothing.
    Kept(Key, Stored),
    /// A stored reply was used. It is not cached if this session has counted it as a call.
    Reused {
        key: Key,
        stored: Stored,
        is_cached: bool,
    },
    /// A call ended with no reply.
    Failed,
    Judged(Line),
    /// Say when all that came before has been taken in.
    CatchUp(oneshot::Sender<()>),
    /// Commit everything, and say so.
    Flush(oneshot::Sender<()>),
    Close,
}

/// The run that a writer writes to.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Destination {
    pub run: i64,
    /// The run whose deletion frees the replies.
    pub owner: i64,
    /// When this process began on the run.
    pub began: i64,
    /// How long to wait for a shared database that is down.
    pub patience: Duration,
}

/// What has landed since the last commit, and what the session has spent in all.
pub(crate) struct Unwritten {
    totals: Totals,
    /// The attempts that have been sent, and have not ended.
    in_flight: HashMap<u64, Spend>,
    pub replies: HashMap<Key, Vec<Stored>>,
    pub reused: Vec<(Key, Stored)>,
    full_blocks: Vec<Vec<Line>>,
    lines: Vec<Line>,
    line_bytes: usize,
    /// When the next commit is due, and when `lines` must be part of one.
    pub due: Instant,
    lines_due: Option<Instant>,
    /// Whether `due` has been brought forward for a reply.
    is_urgent: bool,
}

impl Unwritten {
    pub fn new() -> Self {
        let (totals, in_flight, replies, reused, full_blocks, lines) = Default::default();
        let due = Instant::now() + HEARTBEAT;
        Self {
            totals,
            in_flight,
            replies,
            reused,
            full_blocks,
            lines,
            line_bytes: 0,
            due,
            lines_due: None,
            is_urgent: false,
        }
    }

    pub fn add(&mut self, entry: Entry) {
        match entry {
            Entry::Judged(line) => return self.add_line(line),
            Entry::Sent(attempt, expected) => _ = self.in_flight.insert(attempt, expected),
            Entry::Answered(attempt) => _ = self.in_flight.remove(&attempt),
            Entry::Lost(attempt) => {
                self.totals.abandoned += 1;
                self.totals.spend += self.in_flight.remove(&attempt).unwrap_or_default();
            }
            Entry::Failed => self.totals.calls += 1,
            Entry::Paid(key, stored) => {
                self.totals.calls += 1;
                self.totals.spend += stored.reply.spend();
                self.note_model(&stored);
                self.replies.entry(key).or_default().push(stored);
            }
            Entry::Kept(key, stored) => self.replies.entry(key).or_default().push(stored),
            Entry::Reused { key, stored, is_cached } => {
                self.totals.cached += u64::from(is_cached);
                self.note_model(&stored);
                self.reused.push((key, stored));
            }
            Entry::Find(..) | Entry::CatchUp(_) | Entry::Flush(_) | Entry::Close => return,
        }
        self.hurry();
    }

    fn hurry(&mut self) {
        if !std::mem::replace(&mut self.is_urgent, true) {
            self.due = self.due.min(Instant::now() + REPLY_WAIT);
        }
    }

    fn note_model(&mut self, Stored { reply, .. }: &Stored) {
        if !reply.model.is_empty() && !self.totals.models.contains(&reply.model) {
            self.totals.models.insert(reply.model.clone());
        }
    }

    fn add_line(&mut self, line: Line) {
        self.due = self.due.min(*self.lines_due.get_or_insert_with(|| Instant::now() + OUTCOME_WAIT));
        self.line_bytes += line.json.len();
        self.lines.push(line);
        if self.lines.len() == BLOCK_LINES || self.line_bytes >= BLOCK_BYTES {
            self.cut_block();
            self.hurry();
        }
    }

    fn cut_block(&mut self) {
        self.full_blocks.push(std::mem::take(&mut self.lines));
        (self.line_bytes, self.lines_due) = (0, None);
    }

    /// The totals should the process end now: the calls in flight would be abandoned, and may be billed.
    fn totals_so_far(&self) -> Totals {
        let mut totals = self.totals.clone();
        totals.calls += self.in_flight.len() as u64;
        totals.abandoned += self.in_flight.len() as u64;
        self.in_flight.values().for_each(|expected| totals.spend += *expected);
        totals
    }

    pub fn take_statements(&mut self, to: Destination, everything: bool) -> Result<Vec<Statement>> {
        if self.lines_due.is_some_and(|due| everything || due <= Instant::now()) {
            self.cut_block();
        }
        let replies: Vec<_> =
            self.replies.drain().flat_map(|(key, all)| all.into_iter().map(move |stored| (key, stored))).collect();
        let mut statements = Vec::from_iter((!self.reused.is_empty()).then(Store::wait_for_deletions));
        let uses = replies.iter().chain(&self.reused).map(|(key, stored)| (*key, stored.stamp));
        statements.extend(Store::insert_uses(to.owner, uses));
        statements.extend(Store::insert_replies(replies.into_iter())?);
        for block in self.full_blocks.drain(..) {
            statements.extend(Store::insert_block(to.run, block)?);
        }
        statements.extend(Store::report_spending(to.run, to.began, &self.totals_so_far())?);
        (self.due, self.is_urgent) = (self.lines_due.unwrap_or_else(|| Instant::now() + HEARTBEAT), false);
        Ok(statements)
    }
}
