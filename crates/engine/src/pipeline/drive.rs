//! Feeding a run's cases to its task, a bounded number at a time.

use std::{
    collections::{BTreeMap, HashSet},
    ops::Range,
    sync::Arc,
};

use assize_core::Case;
use assize_stats::comparison::Sequential;
use futures::TryStreamExt;
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus, seq::SliceRandom};
use tokio::task::JoinSet;

use super::{Event, Halt, Session, Task};
use crate::{Error, Result, store::Line};

/// Cases ready and waiting beyond those that the judges can take, so that no slot idles while a chunk is read.
const SPARE_CASES: usize = 64;

/// The most case text in flight.
const WINDOW_BYTES: usize = 32 << 20;

/// Judges the cases in `range`, leaving out the settled ones if `resumed`.
/// Gives whether the gate holds, if `stop_early` decided that before the end.
pub(super) async fn drive<T: Task>(
    task: &Arc<T>,
    session: &Arc<Session>,
    range: Range<u64>,
    resumed: bool,
) -> Result<Option<bool>> {
    let mut flight = Flight { task, session, cases: JoinSet::new(), bytes: 0 };
    let work = async {
        let decision = match session.spec().options.stop_early.filter(|_| session.is_live()) {
            Some(gate) => shuffled(&mut flight, range, gate).await?,
            None => in_order(&mut flight, range, resumed).await.map(|()| None)?,
        };
        while flight.land().await?.is_some() {}
        Ok(decision)
    };
    // Without a store, every further reply would be paid for and lost.
    tokio::select! {
        ended = work => ended,
        () = session.store_failed() => Ok(None),
    }
}

async fn in_order<T: Task>(flight: &mut Flight<'_, T>, range: Range<u64>, resumed: bool) -> Result<()> {
    let session = flight.session;
    let window = flight.task.window().unwrap_or_else(|| session.window() + SPARE_CASES);
    let mut chunks = session.store().chunks(session.run(), range.clone());
    while let Some(chunk) = chunks.try_next().await? {
        let settled =
            if resumed { session.store().settled(session.run(), chunk.positions()).await? } else { HashSet::new() };
        // A chunk starts all at once where it can, so that its cache look-ups share one query.
        flight.make_room(window).await?;
        for (position, case, bytes) in
            chunk.cases(|position| range.contains(&position) && !settled.contains(&position))?
        {
            if flight.task.window().is_some() {
                flight.make_room(window).await?;
            }
            if session.stopped().is_some() {
                return Ok(());
            }
            flight.start(position, position, case, bytes);
        }
    }
    Ok(())
}

/// Judges in an order fixed in advance by the input's hash, until an anytime-valid test decides the gate.
async fn shuffled<T: Task>(flight: &mut Flight<'_, T>, range: Range<u64>, gate: f64) -> Result<Option<bool>> {
    let session = flight.session;
    let mut order: Vec<u64> = range.collect();
    order.shuffle(&mut Xoshiro256PlusPlus::from_seed(blake3::hash(session.spec().input.hash.as_bytes()).into()));
    let mut test = Sequential::new(gate, order.len() as u64);
    // The test sees cases in the shuffled order. The order of finishing is biased: failures take longer to explain.
    let (mut early, mut seen) = (BTreeMap::new(), 0);
    for (turn, position) in (0..).zip(order) {
        // Whatever is in flight at the decision is wasted, so that stays a small share of what was needed.
        let ahead = (seen / 8).max(16).min(flight.task.window().unwrap_or_else(|| session.window()) as u64);
        while turn - seen >= ahead || flight.bytes > WINDOW_BYTES {
            let Some(Landed { turn, verdict: Some(verdict) }) = flight.land().await? else { return Ok(None) };
            early.insert(turn, verdict);
            while let Some(verdict) = early.remove(&seen) {
                test.observe(matches!(verdict, "pass" | "fail").then_some(verdict == "pass"));
                seen += 1;
                if let Some(holds) = test.decision() {
                    return Ok(Some(holds));
                }
            }
        }
        for (position, case, bytes) in session.store().chunk(session.run(), position).await?.cases(|p| p == position)? {
            flight.start(turn, position, case, bytes);
        }
    }
    Ok(None)
}

/// The cases being judged. Dropping it abandons them.
struct Flight<'a, T> {
    task: &'a Arc<T>,
    session: &'a Arc<Session>,
    cases: JoinSet<Result<(Landed, usize)>>,
    bytes: usize,
}

struct Landed {
    turn: u64,
    /// `None` for a case that was left unjudged.
    verdict: Option<&'static str>,
}

impl<T: Task> Flight<'_, T> {
    fn start(&mut self, turn: u64, position: u64, case: Case, bytes: usize) {
        let (task, session) = (self.task.clone(), self.session.clone());
        self.bytes += bytes;
        self.cases.spawn(async move {
            let asker = session.asker();
            let verdict = match task.judge(case, &asker).await {
                Ok(outcome) if session.is_live() => {
                    let line = Line::new(position, &asker.record(outcome))?;
                    let verdict = line.index.verdict;
                    session.keep(line).await.ok().map(|()| verdict)
                }
                Ok(_) | Err(Halt) => None,
            };
            verdict.into_iter().for_each(|verdict| session.emit(Event::Judged { verdict }));
            Ok((Landed { turn, verdict }, bytes))
        });
    }

    async fn land(&mut self) -> Result<Option<Landed>> {
        let Some(joined) = self.cases.join_next().await else { return Ok(None) };
        let (landed, bytes) =
            joined.map_err(|error| Error::unavailable(format!("judging a case crashed: {error}")))??;
        self.bytes -= bytes;
        Ok(Some(landed))
    }

    async fn make_room(&mut self, window: usize) -> Result<()> {
        while self.cases.len() >= window || self.bytes > WINDOW_BYTES {
            self.land().await?;
        }
        Ok(())
    }
}
