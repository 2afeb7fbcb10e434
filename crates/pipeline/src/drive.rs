//! Feeding cases to a task, a bounded number at a time.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    ops::Range,
    pin::pin,
    sync::Arc,
};

use assize_core::{Case, Error, Result, Verdict};
use assize_stats::comparison::Sequential;
use assize_store::{Ending, Indexed, Line, Record};
use futures::{Stream, StreamExt};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus, seq::SliceRandom};
use tokio::task::JoinSet;

use crate::{Asker, Event, Session, Task, flow::State, shared::patiently, unwritten::Entry};

/// Cases ready and waiting beyond those that the judges can take, so that no slot idles while a chunk is read.
const SPARE_CASES: usize = 64;
/// The most case text in flight.
const CASE_BYTES: usize = 32 << 20;

/// A case, with its position and its size in bytes.
type Numbered = (u64, Case, usize);

/// Judges cases as they come, and passes each one's record to `judged` with its position. The stream need not end: this
/// returns when it does or the session stops, once the cases in flight have landed.
///
/// The cases of one item start together, so that their look-ups in the store share a query.
pub async fn judge_stream<T: Task>(
    task: Arc<T>,
    session: &Arc<Session>,
    cases: impl Stream<Item = Result<Vec<Numbered>>>,
    mut judged: impl FnMut(u64, Record<T::Outcome>) -> Result<()>,
) -> Result<()> {
    let (mut in_flight, mut cases) = (InFlight::new(task, session), pin!(cases));
    let mut stopping = pin!(session.flow.until(State::is_stopping));
    let (mut is_open, mut failure) = (true, None);
    while is_open || !in_flight.is_empty() {
        tokio::select! {
            biased;
            () = &mut stopping, if is_open => is_open = false,
            next = cases.next(), if is_open && in_flight.has_room() => match next {
                Some(Ok(next)) => next.into_iter().for_each(|case| in_flight.start(case)),
                end => (is_open, failure) = (false, end.and_then(Result::err)),
            },
            landed = in_flight.land(), if !in_flight.is_empty() => {
                if let Some((position, record)) = landed? {
                    judged(position, record)?;
                }
            }
        }
    }
    failure.map_or(Ok(()), Err)
}

/// The outcomes of cases that are not stored, in their order. `doing` is shown with the progress.
pub async fn judge_all<T: Task>(
    task: Arc<T>,
    session: &Arc<Session>,
    cases: Vec<Case>,
    doing: &str,
) -> Result<Vec<T::Outcome>> {
    let (total, mut outcomes) = (cases.len() as u64, BTreeMap::new());
    session.emit(Event::Started { run: session.run.id.clone(), total, remaining: total });
    session.emit(Event::Waiting(doing.to_owned()));
    let numbered = (0..).zip(cases).map(|(position, case): (u64, Case)| Ok(vec![(position, case, 0)]));
    judge_stream(task, session, futures::stream::iter(numbered), |position, record| {
        session.emit(Event::Judged(record.outcome.index().ending));
        outcomes.insert(position, record.outcome);
        Ok(())
    })
    .await?;
    if outcomes.len() as u64 == total { Ok(outcomes.into_values().collect()) } else { Err(session.halted()) }
}

/// See [`AnyTask::drive`](crate::AnyTask::drive).
pub(crate) async fn drive<T: Task>(
    task: Arc<T>,
    session: Arc<Session>,
    range: Range<u64>,
    resumed: bool,
) -> Result<Option<bool>> {
    let session = &session;
    if let Some(gate) = session.run.spec.options.stop_early.filter(|_| session.is_live()) {
        return until_decided(InFlight::new(task, session), range, gate).await;
    }
    let cases = futures::stream::try_unfold(range, |rest| next_chunk(session, rest, resumed));
    judge_stream(task, session, cases, |position, record| store_outcome(session, position, &record).map(drop))
        .await
        .map(|()| None)
}

/// The cases to judge from the start of `range`, and what is then left of it.
async fn next_chunk(
    session: &Session,
    range: Range<u64>,
    resumed: bool,
) -> Result<Option<(Vec<Numbered>, Range<u64>)>> {
    let (store, run) = (&session.store, session.run.number);
    let Ok(writer) = session.writer() else { return Ok(None) };
    if range.is_empty() || writer.catch_up().await.is_err() {
        return Ok(None);
    }
    let chunk = patiently(store, || store.chunk(run, range.start)).await?;
    let settled =
        if resumed { patiently(store, || store.settled(run, chunk.positions())).await? } else { HashSet::new() };
    let cases = chunk.cases(|position| range.contains(&position) && !settled.contains(&position))?;
    Ok(Some((cases, chunk.positions().end..range.end)))
}

fn store_outcome<O: Indexed>(session: &Session, position: u64, record: &Record<O>) -> Result<Ending> {
    let line = Line::new(position, record)?;
    let ending = line.index.ending;
    // A writer that has failed says why when it is closed.
    if session.is_live() && session.writer().and_then(|writer| writer.send(Entry::Judged(line))).is_ok() {
        session.emit(Event::Judged(ending));
    }
    Ok(ending)
}

/// Judges in an order fixed in advance by the input's hash, until an anytime-valid test decides the gate.
async fn until_decided<T: Task>(mut in_flight: InFlight<T>, range: Range<u64>, gate: f64) -> Result<Option<bool>> {
    let session = in_flight.session.clone();
    let mut order: Vec<u64> = range.collect();
    order.shuffle(&mut Xoshiro256PlusPlus::from_seed(blake3::hash(session.run.spec.input.hash.as_bytes()).into()));
    let mut test = Sequential::new(gate, order.len() as u64);
    // The test sees cases in the shuffled order. The order of finishing is biased: failures take longer to explain.
    let (mut landed, mut started, mut seen, mut decision) = (HashMap::new(), 0, 0, None);
    loop {
        // Whatever is in flight at the decision is wasted, so that stays a small share of what was needed.
        let has_room = started - seen < (seen / 8).max(16).min(in_flight.window) && in_flight.has_room();
        let is_open = decision.is_none() && !session.flow.read(State::is_stopping);
        if let Some(&position) = order.get(started).filter(|_| has_room && is_open) {
            let chunk = session.store.chunk(session.run.number, position).await?;
            chunk.cases(|other| other == position)?.into_iter().for_each(|case| in_flight.start(case));
            started += 1;
        } else if in_flight.is_empty() {
            return Ok(decision);
        } else if let Some((position, record)) = in_flight.land().await? {
            landed.insert(position, store_outcome(&session, position, &record)?);
        }
        while started < order.len()
            && decision.is_none()
            && let Some(ending) = landed.remove(&order[seen])
        {
            test.observe(ending.verdict().and_then(Verdict::passed));
            (seen, decision) = (seen + 1, test.decision());
        }
    }
}

/// The cases being judged. Dropping it abandons them.
struct InFlight<T: Task> {
    task: Arc<T>,
    session: Arc<Session>,
    cases: JoinSet<Landed<T::Outcome>>,
    bytes: usize,
    /// How many cases the judges and the task can work on at once.
    window: usize,
}

struct Landed<O> {
    position: u64,
    bytes: usize,
    /// `None` for a case that was left unjudged.
    record: Option<Record<O>>,
}

impl<T: Task> InFlight<T> {
    fn new(task: Arc<T>, session: &Arc<Session>) -> Self {
        let window = crate::judge_set::window(&session.judges) + task.window();
        Self { task, session: session.clone(), cases: JoinSet::new(), bytes: 0, window }
    }

    fn is_empty(&self) -> bool {
        self.cases.is_empty()
    }

    fn has_room(&self) -> bool {
        self.cases.len() < self.window + SPARE_CASES && self.bytes <= CASE_BYTES
    }

    fn start(&mut self, (position, case, bytes): Numbered) {
        let (task, asker) = (self.task.clone(), Asker::new(&self.session));
        self.bytes += bytes;
        self.cases.spawn(async move {
            let record = task.judge(case, &asker).await.ok().map(|outcome| asker.record(outcome));
            Landed { position, bytes, record }
        });
    }

    /// Waits for the next case to end, and gives it if it was judged.
    async fn land(&mut self) -> Result<Option<(u64, Record<T::Outcome>)>> {
        let Some(joined) = self.cases.join_next().await else { return Ok(None) };
        let Landed { position, bytes, record } =
            joined.map_err(|error| Error::unavailable(format!("judging a case crashed: {error}")))?;
        self.bytes -= bytes;
        Ok(record.map(|record| (position, record)))
    }
}
