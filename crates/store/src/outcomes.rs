//! Outcomes in the store: compressed blocks in the order they were judged, under an index in input order.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    io::Write,
    ops::Range,
};

use assize_core::{Case, Error, Key, Outcome, Result};
use futures::{StreamExt, TryStreamExt, stream::BoxStream};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    Ending, Index, Indexed, Run, Statement, Store, compress, damaged, decompress, failed, sql::statement, stamp,
};

/// Outcomes are read this many positions at a time.
const PAGE: u64 = 256;

/// One reply that an outcome rests on: its key and its stamp.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call(pub Key, pub i64);

/// A stored outcome.
#[derive(Debug, Serialize, Deserialize)]
pub struct Record<O> {
    pub outcome: O,
    pub calls: Vec<Call>,
    /// The case as an agent answered it, where that differs from the case as read.
    #[serde(default = "Option::default", skip_serializing_if = "Option::is_none")]
    pub answered: Option<Box<Case>>,
}

/// A record that is ready to be written.
#[derive(Debug)]
pub struct Line {
    pub position: u64,
    pub index: Index,
    pub json: Vec<u8>,
}

impl Line {
    pub fn new<O: Indexed>(position: u64, record: &Record<O>) -> Result<Self> {
        Ok(Self { position, index: record.outcome.index(), json: serde_json::to_vec(record).map_err(failed)? })
    }
}

/// A judged case.
#[derive(Debug, Clone)]
pub struct Row<O = Outcome> {
    /// From 0, in input order.
    pub position: u64,
    pub case: Case,
    pub outcome: O,
    pub calls: Vec<Call>,
}

impl Store {
    /// Stores `lines` as one block. An outcome replaces any earlier one at its position.
    pub fn insert_block(run: i64, lines: Vec<Line>) -> Result<Vec<Statement>> {
        let (block, mut body, mut rows) = (stamp(), Vec::new(), Vec::new());
        for Line { position, index, json } in lines {
            write!(body, "{position}\t").map_err(failed)?;
            body.extend(json);
            body.push(b'\n');
            let Index { id, ending, score, warnings, settled } = index;
            let warnings = warnings as u64;
            rows.push([
                run.into(),
                position.into(),
                id.into(),
                ending.name().into(),
                score.into(),
                warnings.into(),
                settled.into(),
                block.into(),
            ]);
        }
        let replace = "ON CONFLICT (run, place) DO UPDATE SET verdict = excluded.verdict, score = excluded.score, \
                       warnings = excluded.warnings, settled = excluded.settled, block = excluded.block";
        let insert = "INSERT INTO blocks VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        let mut statements = vec![statement!(insert, run, block, compress(&body)?)];
        statements.extend(Statement::insert("INSERT INTO verdicts", rows, replace));
        Ok(statements)
    }

    /// The positions in `range` that need no more judging.
    pub async fn settled(&self, run: i64, range: Range<u64>) -> Result<HashSet<u64>> {
        let sql = "SELECT place FROM verdicts WHERE run = $1 AND place >= $2 AND place < $3 AND settled = 1";
        let rows = self.fetch::<(i64,)>(statement!(sql, run, range.start, range.end)).await?;
        Ok(rows.into_iter().map(|(position,)| position as u64).collect())
    }

    pub async fn count_settled(&self, run: &Run) -> Result<u64> {
        let count = statement!("SELECT count(*) FROM verdicts WHERE run = $1 AND settled = 1", run.number);
        Ok(self.fetch::<(i64,)>(count).await?.pop().map_or(0, |(count,)| count as u64))
    }

    /// How many cases have each verdict so far.
    pub async fn counts(&self, run: &Run) -> Result<HashMap<Ending, u64>> {
        let sql = "SELECT verdict, count(*) FROM verdicts WHERE run = $1 GROUP BY verdict";
        let rows = self.fetch::<(String, i64)>(statement!(sql, run.number)).await?;
        rows.into_iter().map(|(ending, count)| Ok((ending.parse().map_err(damaged)?, count as u64))).collect()
    }

    /// The records that the index rows `(position, block)` point to, in position order.
    async fn records<O: DeserializeOwned>(&self, run: i64, index: Vec<(i64, i64)>) -> Result<BTreeMap<u64, Record<O>>> {
        let blocks: Vec<_> = index.iter().map(|(_, block)| *block).collect::<BTreeSet<_>>().into_iter().collect();
        let index: HashMap<_, _> = index.into_iter().collect();
        let mut records = BTreeMap::new();
        for select in statement!("SELECT block, body FROM blocks WHERE run = $1 AND block", run).among(&blocks) {
            for (block, body) in self.fetch::<(i64, Vec<u8>)>(select).await? {
                for (position, json) in decompress(&body)?.lines().filter_map(|line| line.split_once('\t')) {
                    let position: i64 = position.parse().map_err(damaged)?;
                    if index.get(&position) == Some(&block) {
                        records.insert(position as u64, serde_json::from_str(json).map_err(damaged)?);
                    }
                }
            }
        }
        if records.len() == index.len() { Ok(records) } else { Err(damaged("some outcomes are missing")) }
    }

    fn record_stream<O: DeserializeOwned + Send + 'static>(
        &self,
        run: &Run,
    ) -> BoxStream<'_, Result<(u64, Record<O>)>> {
        let number = run.number;
        let page = move |from: u64| async move {
            let sql = "SELECT place, block FROM verdicts WHERE run = $1 AND place >= $2 ORDER BY place LIMIT $3";
            let records = self.records(number, self.fetch(statement!(sql, number, from, PAGE)).await?).await?;
            let next = records.last_key_value().map(|(last, _)| last + 1);
            Ok(next.map(|next| (futures::stream::iter(records.into_iter().map(Ok)), next)))
        };
        futures::stream::try_unfold(0, page).try_flatten().boxed()
    }

    /// The outcomes of the judged cases, in input order, each with its position.
    pub fn outcomes<O: DeserializeOwned + Send + 'static>(&self, run: &Run) -> BoxStream<'_, Result<(u64, O)>> {
        self.record_stream(run).map_ok(|(position, record)| (position, record.outcome)).boxed()
    }

    /// The judged cases with their outcomes, in input order.
    pub fn rows<O: DeserializeOwned + Send + 'static>(&self, run: &Run) -> BoxStream<'_, Result<Row<O>>> {
        match &self.redaction {
            Some(redaction) => self.rows_as_stored(run).map(|row| redaction.row(row?)).boxed(),
            None => self.rows_as_stored(run),
        }
    }

    fn rows_as_stored<O: DeserializeOwned + Send + 'static>(&self, run: &Run) -> BoxStream<'_, Result<Row<O>>> {
        let start = (self.record_stream::<O>(run), CaseCursor::new(self, run));
        futures::stream::try_unfold(start, |(mut records, mut cases)| async move {
            let Some((position, record)) = records.try_next().await? else { return Ok(None) };
            Ok(Some((cases.join(position, record).await?, (records, cases))))
        })
        .boxed()
    }

    /// The judged cases among `positions`, in that order.
    pub async fn rows_at<O: DeserializeOwned>(&self, run: &Run, positions: &[u64]) -> Result<Vec<Row<O>>> {
        let Some(redaction) = &self.redaction else { return self.rows_as_stored_at(run, positions).await };
        self.rows_as_stored_at(run, positions).await?.into_iter().map(|row| redaction.row(row)).collect()
    }

    pub(crate) async fn rows_as_stored_at<O: DeserializeOwned>(
        &self,
        run: &Run,
        positions: &[u64],
    ) -> Result<Vec<Row<O>>> {
        let select =
            statement!("SELECT place, block FROM verdicts WHERE run = $1 AND place", run.number).among(positions);
        let (mut cases, mut rows) = (CaseCursor::new(self, run), HashMap::new());
        for (position, record) in self.records(run.number, self.fetch_each(select).await?).await? {
            rows.insert(position, cases.join(position, record).await?);
        }
        Ok(positions.iter().filter_map(|position| rows.remove(position)).collect())
    }

    /// The position of the judged case with this id.
    pub async fn position(&self, run: &Run, id: &str) -> Result<u64> {
        // Ids have no index, but one that is the case's number says where to start looking.
        let from =
            id.parse::<u64>().ok().filter(|_| !run.spec.input.ids_given).map_or(0, |number| number.saturating_sub(1));
        let select = statement!(
            "SELECT place FROM verdicts WHERE run = $1 AND place >= $3 AND id = $2 LIMIT 1",
            run.number,
            id,
            from
        );
        let found = self.fetch::<(i64,)>(select).await?.pop().map(|(place,)| place as u64);
        if let Some(position) = found {
            return Ok(position);
        }
        let missing = Error::not_found(format!("run {} has no judged case `{id}`", run.id));
        let in_a_suite =
            statement!("SELECT id FROM verdicts WHERE run = $1 AND id LIKE $2 LIMIT 1", run.number, format!("%/{id}"));
        Err(match self.fetch::<(String,)>(in_a_suite).await.ok().and_then(|mut found| found.pop()) {
            Some((whole,)) => missing.help(format!("did you mean `{whole}`?")),
            None => missing,
        })
    }

    /// The judged case with this id.
    pub async fn row<O: DeserializeOwned>(&self, run: &Run, id: &str) -> Result<Row<O>> {
        let row = self.rows_at(run, &[self.position(run, id).await?]).await?.pop();
        row.ok_or_else(|| damaged("an outcome is missing"))
    }
}

/// Finds the case for each record, reading each chunk once when positions come in order.
struct CaseCursor {
    store: Store,
    run: i64,
    ahead: HashMap<u64, Case>,
}

impl CaseCursor {
    fn new(store: &Store, run: &Run) -> Self {
        Self { store: store.clone(), run: run.number, ahead: HashMap::new() }
    }

    async fn join<O>(&mut self, position: u64, record: Record<O>) -> Result<Row<O>> {
        if record.answered.is_none() && !self.ahead.contains_key(&position) {
            let cases = self.store.chunk(self.run, position).await?.cases(|later| later >= position)?;
            self.ahead = cases.into_iter().map(|(position, case, _)| (position, case)).collect();
        }
        let case = record.answered.map(|case| *case).or_else(|| self.ahead.remove(&position));
        let case = case.ok_or_else(|| damaged("a judged case is missing"))?;
        Ok(Row { position, case, outcome: record.outcome, calls: record.calls })
    }
}
