//! Pages of a run's cases: filtered, sorted and searched without reading its outcomes.

use std::collections::BTreeMap;

use assize_core::{Case, Error, Result};
use futures::{StreamExt, TryStreamExt};
use regex::bytes::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize, de::IgnoredAny};

use crate::{Ending, Kind, Run, Statement, Store, damaged, sql::statement};

/// A search stops at this many matches, so that a common word costs no more than a rare one.
pub const MAX_MATCHES: usize = 1000;

/// Which of a run's judged cases to list, and in what order.
#[derive(Debug, Clone, Default)]
pub struct CaseFilter {
    pub verdict: Option<Ending>,
    /// `verdict` also admits the cases that a reviewer's newest decision gives it.
    pub or_reviewed: bool,
    /// Only cases with a warning.
    pub warned: bool,
    /// Words in the id, input, output, references or context, in any letter case.
    pub search: Option<String>,
    pub order: Order,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// As in the file.
    #[default]
    Input,
    /// By score. Cases with none come last either way.
    Lowest,
    Highest,
}

/// Some of the cases that a filter admits.
#[derive(Debug, Default)]
pub struct Found {
    pub positions: Vec<u64>,
    /// How many it admits in all.
    pub total: u64,
    /// The search stopped at [`MAX_MATCHES`].
    pub capped: bool,
}

const MAX_SEARCH: usize = 200;
/// A search reads the chunks that begin within this many positions at once.
const STRIDE: u64 = 2048;
const STRIDES_AT_ONCE: usize = 3;
/// Above this many positions, one query for their range is faster than naming each.
const MANY: usize = 256;

/// A judged case's position and score.
type Ranked = (i64, Option<f64>);

impl CaseFilter {
    /// `select`, over the index rows of `run` that pass all but the search. Later parameters are numbered from 4.
    fn statement(&self, select: &str, run: &Run, rest: &str) -> Statement {
        let reviewed = "OR place IN (SELECT place FROM reviews AS own WHERE run = $1 AND verdict = $2 \
                        AND given = (SELECT max(given) FROM reviews WHERE run = $1 AND place = own.place))";
        let reviewed = if self.or_reviewed { reviewed } else { "" };
        let sql = format!(
            "SELECT {select} FROM verdicts WHERE run = $1 AND ($2 = '' OR verdict = $2 {reviewed}) AND warnings >= $3 {rest}"
        );
        statement!(sql, run.number, self.verdict.map_or("", Ending::name), self.warned)
    }
}

impl Store {
    /// Up to `limit` of the judged cases that `filter` admits, after the first `offset`.
    pub async fn find_cases(&self, run: &Run, filter: &CaseFilter, offset: u64, limit: u64) -> Result<Found> {
        let (positions, total, capped): (Vec<u64>, _, _) = match &filter.search {
            Some(words) => {
                let mut matches = self.search(run, filter, words).await?;
                let capped = matches.len() > MAX_MATCHES;
                matches.truncate(MAX_MATCHES);
                let key = |(_, score): &Ranked| match filter.order {
                    Order::Input => 0.0,
                    Order::Lowest => score.unwrap_or(f64::MAX),
                    Order::Highest => score.map_or(f64::MAX, |score| -score),
                };
                matches.sort_by(|a, b| key(a).total_cmp(&key(b)));
                let page = matches.iter().skip(offset as usize).take(limit as usize);
                (page.map(|(place, _)| *place as u64).collect(), matches.len() as u64, capped)
            }
            None => {
                let order = match filter.order {
                    Order::Input => "ORDER BY place",
                    Order::Lowest => "ORDER BY score NULLS LAST, place",
                    Order::Highest => "ORDER BY score DESC NULLS LAST, place",
                };
                let page = filter.statement("place", run, &format!("{order} LIMIT $4 OFFSET $5"));
                let (positions, total) = self.page(page, filter.statement("count(*)", run, ""), offset, limit).await?;
                (positions, total, false)
            }
        };
        Ok(Found { positions, total, capped })
    }

    /// The cases that no reviewer has decided and one should: those for review, then warnings, then failures.
    pub async fn review_queue(&self, run: &Run, offset: u64, limit: u64) -> Result<Found> {
        run.require_verdicts()?;
        let waiting = "FROM verdicts WHERE run = $1 AND (verdict IN ('review', 'fail') OR warnings > 0) \
                       AND place NOT IN (SELECT place FROM reviews WHERE run = $1)";
        let order = "ORDER BY CASE WHEN verdict = 'review' THEN 0 WHEN warnings > 0 THEN 1 ELSE 2 END, place";
        let page = statement!(format!("SELECT place {waiting} {order} LIMIT $2 OFFSET $3"), run.number);
        let count = statement!(format!("SELECT count(*) {waiting}"), run.number);
        let (positions, total) = self.page(page, count, offset, limit).await?;
        Ok(Found { positions, total, capped: false })
    }

    /// The positions that `page` selects, whose last two parameters are the limit and offset, and what `count` gives.
    async fn page(&self, mut page: Statement, count: Statement, offset: u64, limit: u64) -> Result<(Vec<u64>, u64)> {
        page.params.extend([limit.into(), offset.into()]);
        let (places, mut total) = futures::try_join!(self.fetch::<(i64,)>(page), self.fetch::<(i64,)>(count))?;
        Ok((places.into_iter().map(|(place,)| place as u64).collect(), total.pop().map_or(0, |(total,)| total as u64)))
    }

    /// The admitted cases that hold `words`, in input order. It stops soon after [`MAX_MATCHES`].
    async fn search(&self, run: &Run, filter: &CaseFilter, words: &str) -> Result<Vec<Ranked>> {
        let (needle, mut matches) = (Needle::new(words)?, Vec::new());
        if run.kind == Kind::Suite {
            // An agent's answers are stored with the outcomes, not with the cases.
            let mut rows = self.rows::<IgnoredAny>(run);
            while matches.len() <= MAX_MATCHES
                && let Some(row) = rows.try_next().await?
            {
                if needle.is_in(&row.case) {
                    matches.extend(self.admitted(run, filter, &[row.position]).await?);
                }
            }
            return Ok(matches);
        }
        let sql =
            "SELECT start, body FROM run_chunks JOIN chunks USING (hash) WHERE run = $1 AND start >= $2 AND start < $3";
        let number = run.number;
        let scan = |from: u64| {
            let pattern = needle.in_json.clone();
            async move {
                let chunks = self.fetch(statement!(sql, number, from, from + STRIDE)).await?;
                tokio::task::spawn_blocking(move || lines_with(&pattern, chunks)).await.map_err(damaged)?
            }
        };
        let mut strides = futures::stream::iter((0..run.spec.input.cases).step_by(STRIDE as usize))
            .map(scan)
            .buffered(STRIDES_AT_ONCE);
        while let Some(lines) = strides.try_next().await? {
            let positions: Vec<_> = lines.keys().copied().collect();
            for (place, score) in self.admitted(run, filter, &positions).await? {
                // The words may have matched a key or another column, so the case itself decides.
                if let Some(line) = lines.get(&(place as u64))
                    && needle.is_in(&serde_json::from_slice(line).map_err(damaged)?)
                {
                    matches.push((place, score));
                }
            }
            if matches.len() > MAX_MATCHES {
                break;
            }
        }
        Ok(matches)
    }

    /// The admitted ones of the sorted `positions`, in order. With many, it may give others between them too.
    async fn admitted(&self, run: &Run, filter: &CaseFilter, positions: &[u64]) -> Result<Vec<Ranked>> {
        let statements = match positions {
            [first, .., last] if positions.len() > MANY => {
                let mut range = filter.statement("place, score", run, "AND place >= $4 AND place <= $5");
                range.params.extend([(*first).into(), (*last).into()]);
                vec![range]
            }
            _ => filter.statement("place, score", run, "AND place").among(positions),
        };
        let mut admitted: Vec<Ranked> = self.fetch_each(statements).await?;
        admitted.sort_by_key(|(place, _)| *place);
        Ok(admitted)
    }
}

/// The stored cases that match `pattern`, by position. Each chunk comes with the position of its first case.
fn lines_with(pattern: &Regex, chunks: Vec<(i64, Vec<u8>)>) -> Result<BTreeMap<u64, Vec<u8>>> {
    // One context for them all: making one costs as much as reading a chunk.
    let (mut context, mut lines) = (zstd::bulk::Decompressor::new().map_err(damaged)?, BTreeMap::new());
    for (start, body) in chunks {
        let size = zstd::zstd_safe::get_frame_content_size(&body).ok().flatten();
        let size = size.ok_or_else(|| damaged("a chunk of cases does not state its size"))?;
        let text = context.decompress(&body, size as usize).map_err(damaged)?;
        if pattern.is_match(&text) {
            let numbered = (start as u64..).zip(text.split(|byte| *byte == b'\n'));
            lines.extend(
                numbered.filter(|(_, line)| pattern.is_match(line)).map(|(position, line)| (position, line.to_vec())),
            );
        }
    }
    Ok(lines)
}

/// Words to find, as they are in a case's text and as they are in its stored JSON.
struct Needle {
    in_text: Regex,
    in_json: Regex,
}

impl Needle {
    fn new(words: &str) -> Result<Self> {
        if words.chars().count() > MAX_SEARCH {
            return Err(Error::invalid(format!("a search may be at most {MAX_SEARCH} characters long")));
        }
        let literal = |text: &str| {
            let built = RegexBuilder::new(&regex::escape(text)).case_insensitive(true).build();
            built.map_err(|error| Error::invalid(format!("cannot search for that: {error}")))
        };
        let quoted = serde_json::Value::from(words).to_string();
        Ok(Self { in_text: literal(words)?, in_json: literal(&quoted[1..quoted.len() - 1])? })
    }

    fn is_in(&self, case: &Case) -> bool {
        let passages = case.context.iter().flat_map(|context| &context.0);
        let texts = [&case.id, &case.input, &case.output].into_iter().chain(&case.reference).chain(passages);
        texts.chain(case.rival.iter().map(|rival| &rival.output)).any(|text| self.in_text.is_match(text.as_bytes()))
    }
}
