//! Cases in the store, in compressed chunks that runs of the same file share.

use std::ops::Range;

use assize_core::{Case, Key, Result};
use futures::{StreamExt, TryStreamExt, stream::BoxStream};

use crate::{NewRun, Run, Statement, Store, compress, damaged, decompress, failed, sql::statement};

const CHUNK_CASES: u64 = 64;
const CHUNK_BYTES: usize = 1 << 20;

/// Packs a run's cases into chunks, as the statements that store them.
pub struct Chunker {
    run: i64,
    lines: Vec<u8>,
    /// The positions of the cases in `lines`.
    held: Range<u64>,
}

impl Chunker {
    pub fn new(run: &NewRun) -> Self {
        Self { run: run.number, lines: Vec::new(), held: 0..0 }
    }

    /// Adds a case. Gives statements when that fills a chunk.
    pub fn push(&mut self, case: &Case) -> Result<Option<[Statement; 2]>> {
        serde_json::to_writer(&mut self.lines, case).map_err(failed)?;
        self.lines.push(b'\n');
        self.held.end += 1;
        let full = self.held.end - self.held.start == CHUNK_CASES || self.lines.len() >= CHUNK_BYTES;
        if full { self.cut() } else { Ok(None) }
    }

    /// Ends the current chunk, if it holds any case.
    pub fn cut(&mut self) -> Result<Option<[Statement; 2]>> {
        if self.held.is_empty() {
            return Ok(None);
        }
        let hash = Key::of([&self.lines]);
        let statements = [
            statement!("INSERT INTO run_chunks VALUES ($1, $2, $3)", self.run, self.held.start, hash),
            statement!("INSERT INTO chunks VALUES ($1, $2) ON CONFLICT DO NOTHING", hash, compress(&self.lines)?),
        ];
        self.lines.clear();
        self.held.start = self.held.end;
        Ok(Some(statements))
    }
}

/// Consecutive cases of a run, not yet parsed.
pub struct Chunk {
    start: u64,
    lines: String,
}

impl Chunk {
    pub fn positions(&self) -> Range<u64> {
        self.start..self.start + self.lines.lines().count() as u64
    }

    /// The `wanted` cases, each with its position and its size in bytes.
    pub fn cases(&self, wanted: impl Fn(u64) -> bool) -> Result<Vec<(u64, Case, usize)>> {
        let lines = (self.start..).zip(self.lines.lines()).filter(|(position, _)| wanted(*position));
        lines.map(|(position, line)| Ok((position, serde_json::from_str(line).map_err(damaged)?, line.len()))).collect()
    }
}

impl Store {
    /// The chunk that holds the case at `position`.
    pub async fn chunk(&self, run: i64, position: u64) -> Result<Chunk> {
        let sql = "SELECT start, body FROM run_chunks JOIN chunks USING (hash) \
                   WHERE run = $1 AND start <= $2 ORDER BY start DESC LIMIT 1";
        let found = self.fetch::<(i64, Vec<u8>)>(statement!(sql, run, position)).await?.pop();
        let chunk =
            found.map(|(start, body)| Ok(Chunk { start: start as u64, lines: decompress(&body)? })).transpose()?;
        chunk.filter(|chunk| chunk.positions().contains(&position)).ok_or_else(|| {
            assize_core::Error::not_found(format!("case {} of the run is not in the store", position + 1))
        })
    }

    /// The chunks that cover `range`, in order.
    pub fn chunks(&self, run: i64, range: Range<u64>) -> BoxStream<'_, Result<Chunk>> {
        let next = move |range: Range<u64>| async move {
            if range.is_empty() {
                return Ok(None);
            }
            let chunk = self.chunk(run, range.start).await?;
            let rest = chunk.positions().end..range.end;
            Ok(Some((chunk, rest)))
        };
        futures::stream::try_unfold(range, next).boxed()
    }

    /// The run's cases as they were read, in order, each with its position.
    pub fn cases(&self, run: &Run) -> BoxStream<'_, Result<(u64, Case)>> {
        let parse = move |chunk: Chunk| async move {
            let cases = chunk.cases(|_| true)?.into_iter().map(|(position, case, _)| match &self.redaction {
                Some(redaction) => Ok((position, redaction.case(position, &case)?)),
                None => Ok((position, case)),
            });
            Ok(futures::stream::iter(cases))
        };
        self.chunks(run.number, 0..run.spec.input.cases).and_then(parse).try_flatten().boxed()
    }
}
