//! Labels, the samples that they were drawn in, and reviews, in the store.

use std::collections::{BTreeSet, HashMap, HashSet};

use assize_core::{Key, Result, Verdict};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{
    Ending, Row, Run, Statement, Store,
    activity::{Action, entry},
    damaged,
    sql::statement,
    stamp, to_json,
};

/// One person's answer to one question about one case.
#[derive(Debug, Clone, PartialEq)]
pub struct Label {
    pub rater: String,
    /// 1 or 0 for pass or fail, a score, or the place of a side among A, B and tie.
    pub rating: f64,
    pub note: Option<String>,
    pub answer: Option<String>,
}

impl Label {
    pub fn new(rater: impl Into<String>, rating: f64) -> Self {
        Self { rater: rater.into(), rating, note: None, answer: None }
    }
}

/// A reviewer's recorded decision on a verdict.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Review {
    pub position: u64,
    pub id: String,
    pub reviewer: String,
    pub time: DateTime<Utc>,
    /// The judge's verdict at the time.
    pub judged: Verdict,
    pub verdict: Verdict,
    pub reason: String,
    pub answer: Option<String>,
}

impl Review {
    pub fn confirms(&self) -> bool {
        self.verdict == self.judged
    }
}

/// A case of a random sample.
#[derive(Debug, Clone)]
pub struct Draw {
    pub position: u64,
    pub content: Key,
    /// What the run made of it, if it was judged.
    pub verdict: Option<Verdict>,
}

fn key(bytes: Vec<u8>) -> Result<Key> {
    bytes.try_into().map(Key).map_err(|_| damaged("a hash has the wrong length"))
}

/// The table `tuned` also lists, under this hash, the rubric of `question` that tuning began from.
fn untuned(question: Key) -> Key {
    Key::of([&b"untuned"[..], &question.0[..]])
}

impl Store {
    /// Every label of `question`, by content, with each case's raters in order of name.
    pub async fn labels(&self, question: Key) -> Result<HashMap<Key, Vec<Label>>> {
        let sql = "SELECT content, rater, rating, note, answer FROM labels WHERE question = $1 ORDER BY rater";
        let mut labels = HashMap::<_, Vec<_>>::new();
        for (content, rater, rating, note, answer) in self.fetch(statement!(sql, question)).await? {
            labels.entry(key(content)?).or_default().push(Label { rater, rating, note, answer });
        }
        Ok(labels)
    }

    /// Saves labels by question and content. Each replaces its rater's earlier one. `what` is for the record.
    pub async fn save_labels(&self, run: &Run, what: &str, labels: Vec<(Key, Key, Label)>) -> Result<()> {
        let raters = Vec::from_iter(labels.iter().map(|(.., label)| label.rater.as_str()).collect::<BTreeSet<_>>());
        let entry = entry(Action::Labelled, &run.id, &format!("{what}, as {}", raters.join(", ")))?;
        let now = stamp();
        let row = |(question, content, Label { rater, rating, note, answer }): (Key, Key, Label)| {
            [question.into(), content.into(), rater.into(), rating.into(), note.into(), answer.into(), now.into()]
        };
        let replace = "ON CONFLICT (question, content, rater) DO UPDATE SET rating = excluded.rating, \
                       note = excluded.note, answer = excluded.answer, given = excluded.given";
        let rows = labels.into_iter().map(row).collect();
        let mut statements = Statement::insert("INSERT INTO labels", rows, replace);
        statements.push(entry);
        self.write(statements).await.map(drop)
    }

    /// A hash of the run's cases as they were read.
    pub async fn hash_of_cases(&self, run: &Run) -> Result<Key> {
        let select = statement!("SELECT hash FROM run_chunks WHERE run = $1 ORDER BY start", run.number);
        Ok(Key::of(self.fetch::<(Vec<u8>,)>(select).await?.into_iter().map(|(hash,)| hash)))
    }

    pub async fn has_labels(&self) -> Result<bool> {
        Ok(!self.fetch::<(i64,)>(statement!("SELECT given FROM labels LIMIT 1")).await?.is_empty())
    }

    pub async fn has_draws(&self) -> Result<bool> {
        Ok(!self.fetch::<(i64,)>(statement!("SELECT turn FROM draws LIMIT 1")).await?.is_empty())
    }

    /// The sample of a population in the order drawn, with the verdicts of `run`.
    pub async fn draws(&self, population: Key, run: &Run) -> Result<Vec<Draw>> {
        let sql = "SELECT draws.place, content, verdict FROM draws LEFT JOIN verdicts \
                   ON verdicts.run = $2 AND verdicts.place = draws.place WHERE population = $1 ORDER BY turn";
        let rows = self.fetch::<(i64, Vec<u8>, Option<String>)>(statement!(sql, population, run.number)).await?;
        let draw = |(place, content, ending): (i64, _, Option<String>)| {
            let verdict = ending.and_then(|ending| ending.parse::<Ending>().ok()?.verdict());
            Ok(Draw { position: place as u64, content: key(content)?, verdict })
        };
        rows.into_iter().map(draw).collect()
    }

    /// Adds to a sample: each case's turn, position and content.
    pub async fn add_draws(&self, population: Key, run: &Run, draws: Vec<(u64, u64, Key)>) -> Result<()> {
        let row = |(turn, position, content): (u64, u64, Key)| {
            [population.into(), turn.into(), position.into(), content.into(), run.id.as_str().into()]
        };
        let rows = draws.into_iter().map(row).collect();
        self.write(Statement::insert("INSERT INTO draws", rows, "ON CONFLICT DO NOTHING")).await.map(drop)
    }

    pub async fn mark_sampled(&self, setup: Key, run: &Run) -> Result<()> {
        let insert = statement!("INSERT INTO sampled_runs VALUES ($1, $2) ON CONFLICT DO NOTHING", setup, run.number);
        self.write(vec![insert]).await.map(drop)
    }

    /// The ids of up to `limit` runs before `run` that have this setup and a sample, newest first. A deleted run comes
    /// with what was kept of its sample.
    pub async fn sampled_before<S: DeserializeOwned>(
        &self,
        setup: Key,
        run: &Run,
        limit: u64,
    ) -> Result<Vec<(String, Option<S>)>> {
        let sql = "SELECT id, started, '' FROM sampled_runs JOIN runs ON number = run WHERE setup = $1 AND started < $2 \
                   UNION ALL SELECT run_id, started, counts FROM kept_samples WHERE setup = $1 AND started < $2 \
                   ORDER BY 2 DESC LIMIT $3";
        let select = statement!(sql, setup, run.started.timestamp_micros(), limit);
        let sampled = |(id, _, counts): (String, i64, String)| {
            Ok((id, (!counts.is_empty()).then(|| serde_json::from_str(&counts)).transpose().map_err(damaged)?))
        };
        self.fetch(select).await?.into_iter().map(sampled).collect()
    }

    /// Whether later runs can find a sample of this one.
    pub async fn is_sampled(&self, run: &Run) -> Result<bool> {
        let sampled = statement!("SELECT run FROM sampled_runs WHERE run = $1", run.number);
        Ok(!self.fetch::<(i64,)>(sampled).await?.is_empty())
    }

    /// The contents whose labels of `question` a rubric was fitted to.
    pub async fn tuned(&self, question: Key) -> Result<HashSet<Key>> {
        let rows = self.fetch(statement!("SELECT content FROM tuned WHERE question = $1", question)).await?;
        rows.into_iter().map(|(content,)| key(content)).collect()
    }

    pub async fn is_untuned(&self, question: Key, rubric: Key) -> Result<bool> {
        Ok(self.tuned(untuned(question)).await?.contains(&rubric))
    }

    /// Records a tuning: the contents that it learnt from, and each question that it reworded, with the original.
    /// `origin` is the rubric that it began from, unless that was tuned itself.
    pub async fn mark_tuned(
        &self,
        question: Key,
        origin: Option<Key>,
        contents: &[Key],
        reworded: &[(Key, Key)],
    ) -> Result<()> {
        let used =
            contents.iter().map(|&content| (question, content)).chain(origin.map(|rubric| (untuned(question), rubric)));
        let used = used.map(|(under, key)| [under.into(), key.into()]).collect();
        let reworded = reworded.iter().map(|&(question, original)| [question.into(), original.into()]).collect();
        let mut statements = Statement::insert("INSERT INTO tuned", used, "ON CONFLICT DO NOTHING");
        statements.extend(Statement::insert("INSERT INTO rewordings", reworded, "ON CONFLICT DO NOTHING"));
        self.write(statements).await.map(drop)
    }

    /// For those of `questions` that `tune` worded, the question that people were asked.
    pub async fn originals(&self, questions: &[Key]) -> Result<HashMap<Key, Key>> {
        let select = statement!("SELECT question, original FROM rewordings WHERE question").among(questions);
        let rows = self.fetch_each(select).await?;
        rows.into_iter().map(|(question, original)| Ok((key(question)?, key(original)?))).collect()
    }

    pub async fn add_review(&self, run: &Run, review: &Review) -> Result<()> {
        let sql = "INSERT INTO reviews VALUES ($1, $2, $3, $4, $5)";
        let insert = statement!(sql, run.number, review.position, stamp(), review.verdict.name(), to_json(review)?);
        let action = if review.confirms() { Action::Confirmed } else { Action::Overrode };
        let (judged, verdict) = (review.judged.name(), review.verdict.name());
        let detail = format!("case {}, {judged} to {verdict}, as {}", review.id, review.reviewer);
        self.write(vec![insert, entry(action, &run.id, &detail)?]).await.map(drop)
    }

    /// Every review of the run, oldest first.
    pub async fn reviews(&self, run: &Run) -> Result<Vec<Review>> {
        self.read_reviews(run, vec![statement!("SELECT given, body FROM reviews WHERE run = $1", run.number)]).await
    }

    /// The reviews of the cases at `positions`, oldest first.
    pub async fn reviews_at(&self, run: &Run, positions: &[u64]) -> Result<Vec<Review>> {
        let select = statement!("SELECT given, body FROM reviews WHERE run = $1 AND place", run.number);
        self.read_reviews(run, select.among(positions)).await
    }

    async fn read_reviews(&self, run: &Run, selects: Vec<Statement>) -> Result<Vec<Review>> {
        let mut rows = self.fetch_each::<(i64, String)>(selects).await?;
        rows.sort_unstable();
        let reviews = rows.iter().map(|(_, body)| serde_json::from_str(body).map_err(damaged));
        let mut reviews = reviews.collect::<Result<Vec<Review>>>()?;
        let Some(redaction) = &self.redaction else { return Ok(reviews) };
        for review in &mut reviews {
            for row in self.rows_as_stored_at::<Value>(run, &[review.position]).await? {
                let redacted = redaction.row::<Review>(Row { outcome: json!(review), ..row })?.outcome;
                // Who decided is part of the record, though their name may be an e-mail address.
                *review =
                    Review { position: review.position, reviewer: std::mem::take(&mut review.reviewer), ..redacted };
            }
        }
        Ok(reviews)
    }
}
