//! Drawing a random sample of a run's cases, and showing them without the judge's verdict.

use std::collections::{BinaryHeap, HashMap, HashSet};

use assize_core::{Case, Error, Key, Result};
use assize_store::{Draw, Kind};
use serde::{Serialize, de::IgnoredAny};

use super::{Form, LabelQuestion, correction::setup};

/// A sheet is held in memory, and nobody labels more than this by hand.
pub const MAX_SAMPLE: u64 = 10_000;

/// A case as a rater sees it: no verdict, and no name of a system.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Item {
    /// Its place in the sample, from 0.
    pub turn: u64,
    pub position: u64,
    pub id: String,
    /// Stands for its content in a sheet.
    pub key: String,
    /// Each name and text that the judge was given.
    pub fields: Vec<(String, String)>,
    /// For laying out its conversation and its images. It has the label and the systems' names, which no rater may see.
    #[serde(skip)]
    pub case: Case,
}

/// All that a sheet for raters holds.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Sheet {
    pub run: String,
    pub questions: Vec<LabelQuestion>,
    /// The fields that some item has, in reading order.
    pub fields: Vec<String>,
    pub items: Vec<Item>,
}

/// How far one rater is through the sample.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Progress {
    pub drawn: u64,
    pub labelled: u64,
    /// The first turn that they have not labelled.
    pub next: Option<u64>,
}

/// It starts with a letter, so that no spreadsheet reads it as a number.
pub(super) fn short_key(content: Key) -> String {
    format!("k{}", hex::encode(&content.0[..8]))
}

impl Form<'_> {
    /// What the sample is drawn from. An agent answers afresh in each run, so no two runs of a suite share it.
    async fn cases_key(&self) -> Result<Key> {
        match self.run.kind {
            Kind::Suite => Ok(Key::of([&self.run.id])),
            _ => self.store.hash_of_cases(self.run).await,
        }
    }

    fn population(&self, cases: Key) -> Key {
        Key::of([cases.0, self.whole().key.0])
    }

    pub(super) async fn draws(&self) -> Result<Vec<Draw>> {
        self.store.draws(self.population(self.cases_key().await?), self.run).await
    }

    /// Makes the sample at least `size` cases, or all of them if there are fewer, and gives its size.
    ///
    /// The cases' hash fixes their order. So every rater gets the same cases, a larger sample extends a smaller one,
    /// and nobody can draw again until they like the result.
    pub async fn draw(&self, size: u64) -> Result<u64> {
        let total = self.run.spec.input.cases;
        if size == 0 || size.min(total) > MAX_SAMPLE {
            return Err(Error::invalid(format!("a sample has 1 to {MAX_SAMPLE} cases")));
        }
        if self.run.kind == Kind::Suite && self.store.counts(self.run).await?.values().sum::<u64>() < total {
            return Err(Error::invalid(format!("run {} has not answered all its cases", self.run.id))
                .help("run the suite to its end, then draw the sample"));
        }
        let (cases, drawn) = (self.cases_key().await?, self.draws().await?.len());
        let mut first = BinaryHeap::new();
        for position in 0..total {
            first.push((Key::of([&cases.0[..], &position.to_le_bytes()]), position));
            if first.len() as u64 > size {
                first.pop();
            }
        }
        let added: Vec<_> = first.into_sorted_vec().into_iter().skip(drawn).map(|(_, position)| position).collect();
        let found = self.cases_at(&added).await?;
        let draws = (drawn as u64..).zip(found).map(|(turn, (position, case))| (turn, position, self.content(&case)));
        self.store.add_draws(self.population(cases), self.run, draws.collect()).await?;
        self.store.mark_sampled(setup(self.run), self.run).await?;
        Ok((drawn + added.len()) as u64)
    }

    /// The cases at `positions`, in that order, judged or not.
    pub(super) async fn cases_at(&self, positions: &[u64]) -> Result<Vec<(u64, Case)>> {
        let judged = self.store.rows_at::<IgnoredAny>(self.run, positions).await?;
        let mut judged: HashMap<_, _> = judged.into_iter().map(|row| (row.position, row.case)).collect();
        let mut cases = Vec::new();
        for &position in positions {
            if let Some(case) = judged.remove(&position) {
                cases.push((position, case));
                continue;
            }
            let unjudged = self.store.chunk(self.run.number, position).await?.cases(|at| at == position)?;
            cases.extend(unjudged.into_iter().map(|(_, case, _)| (position, case)));
        }
        Ok(cases)
    }

    async fn items(&self, first: u64, draws: &[Draw]) -> Result<Vec<Item>> {
        let positions: Vec<_> = draws.iter().map(|draw| draw.position).collect();
        let item = |(turn, (position, case)): (u64, (u64, Case))| Item {
            turn,
            position,
            key: short_key(self.content(&case)),
            fields: self.fields(&case),
            id: case.id.clone(),
            case,
        };
        Ok((first..).zip(self.cases_at(&positions).await?).map(item).collect())
    }

    pub async fn item(&self, turn: u64) -> Result<Item> {
        let draws = self.draws().await?;
        let draw = draws.get(turn as usize).map(std::slice::from_ref).unwrap_or_default();
        let item = self.items(turn, draw).await?.pop();
        item.ok_or_else(|| Error::not_found(format!("the sample has only {} cases", draws.len())))
    }

    /// The first `size` cases of the sample, which is drawn as needed. Raters grade each whole case, and the
    /// `criteria` named.
    pub async fn sheet(&self, size: u64, criteria: &[String]) -> Result<Sheet> {
        let mut questions = vec![self.whole().clone()];
        for name in criteria {
            let question = self.question(name)?;
            if !questions.contains(question) {
                questions.push(question.clone());
            }
        }
        let size = self.draw(size).await?.min(size);
        let items = self.items(0, &self.draws().await?[..size as usize]).await?;
        let used = |name: &&str| items.iter().any(|item| item.fields.iter().any(|(field, _)| field == name));
        let fields = self.field_names().filter(used).map(str::to_owned).collect();
        Ok(Sheet { run: self.run.id.clone(), questions, fields, items })
    }

    /// Takes the cases that someone has labelled off `sheet`.
    pub async fn drop_labelled(&self, sheet: &mut Sheet) -> Result<()> {
        let labelled: HashSet<_> = self.store.labels(self.whole().key).await?.into_keys().map(short_key).collect();
        let drawn = sheet.items.len();
        sheet.items.retain(|item| !labelled.contains(&item.key));
        if sheet.items.is_empty() {
            return Err(
                Error::invalid(format!("all {drawn} cases of the sample are labelled")).help("draw a larger sample")
            );
        }
        Ok(())
    }

    /// How many of the drawn cases someone has labelled.
    pub async fn drawn_and_labelled(&self) -> Result<u64> {
        let (draws, labels) = (self.draws().await?, self.store.labels(self.whole().key).await?);
        Ok(draws.iter().filter(|draw| labels.contains_key(&draw.content)).count() as u64)
    }

    pub async fn progress(&self, rater: &str) -> Result<Progress> {
        let (draws, labels) = (self.draws().await?, self.store.labels(self.whole().key).await?);
        let done =
            |draw: &Draw| labels.get(&draw.content).into_iter().flatten().any(|label| label.rater == rater.trim());
        Ok(Progress {
            drawn: draws.len() as u64,
            labelled: draws.iter().filter(|draw| done(draw)).count() as u64,
            next: draws.iter().position(|draw| !done(draw)).map(|turn| turn as u64),
        })
    }
}
