//! A run that is being set up step by step: its rubric, its file as a person corrected it, and what it would cost.

use std::{ops::Range, sync::Arc};

use assize_core::{
    Case, Rubric, Scale, Spend, builtin,
    grader::{Grader, Style},
    prompt::Setting,
};
use assize_input::{Edits, Reading, Source, read_cases, read_rows};
use serde::{Deserialize, Serialize};

use crate::{Bench, Engine, Error, Plan, Result, scoring::Scoring};

/// A cost is estimated from at most this many cases, evenly spread through the file.
const SAMPLE: usize = 128;

/// The choices so far. The file's bytes are stored apart.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    /// The name of the rubric that `rubric` began as.
    pub domain: String,
    /// As the person left it, so perhaps not yet valid.
    pub rubric: Rubric,
    /// The file's name.
    pub file: Option<String>,
    pub columns: Vec<(String, String)>,
    pub sheet: Option<String>,
    pub edits: Edits,
    pub judges: Vec<String>,
    /// The id of the run that it last became.
    pub run: Option<String>,
}

/// How a file reads.
#[derive(Debug)]
pub struct Preview {
    pub reading: Reading,
    /// The cases at the positions that were asked for, before any edit.
    pub cases: Vec<Case>,
    /// How many cases are not dropped, and how many of those have nothing to be checked against.
    pub kept: u64,
    pub bare: u64,
    sample: Vec<Case>,
}

/// What a run would ask and cost with no stored reply to help it.
#[derive(Debug, Clone, Serialize)]
pub struct Estimate {
    pub calls: u64,
    /// `None` where a judge's price is unknown.
    pub cost_usd: Option<f64>,
}

impl Setup {
    /// An id that nobody can guess.
    pub fn new_id() -> String {
        hex::encode(rand::random::<[u8; 12]>())
    }

    fn source(&self, bytes: Vec<u8>) -> Source {
        Source::Bytes { name: self.file.clone().unwrap_or_default(), bytes }
    }

    fn reading(&self) -> assize_input::Options {
        assize_input::Options { columns: self.columns.clone(), sheet: self.sheet.clone(), ..Default::default() }
    }

    /// Reads the whole file, and keeps the cases at `positions`.
    pub async fn preview(&self, bytes: Vec<u8>, positions: Range<u64>) -> Result<Preview> {
        let (source, options, edits) = (self.source(bytes), self.reading(), self.edits.clone());
        blocking(move || {
            let (mut cases, mut sample, mut stride) = (Vec::new(), Vec::new(), 1);
            let (mut position, mut kept, mut bare) = (0, 0, 0);
            let reading = read_cases(source, &options, &mut |case| {
                if positions.contains(&position) {
                    cases.push(case.clone());
                }
                position += 1;
                let case = match edits.get(&case.id) {
                    Some(edit) if edit.drop => return Ok(()),
                    Some(edit) => edit.apply(case),
                    None => case,
                };
                bare += u64::from(case.reference.is_empty() && case.context.is_none());
                if sample.len() == SAMPLE && kept % stride == 0 {
                    sample = std::mem::take(&mut sample).into_iter().step_by(2).collect();
                    stride *= 2;
                }
                if kept % stride == 0 {
                    sample.push(case);
                }
                kept += 1;
                Ok(())
            })?;
            Ok(Preview { reading, cases, kept, bare, sample })
        })
        .await
    }

    /// The headers of a file whose columns could not be told apart. It has none if it is no table.
    pub async fn headers(&self, bytes: Vec<u8>) -> Result<Vec<String>> {
        let (source, sheet) = (self.source(bytes), self.sheet.clone());
        blocking(move || {
            let mut headers = Vec::new();
            // The first row is enough, and an error is the way to stop there.
            drop(read_rows(source, sheet.as_deref(), &[], &mut |row| {
                headers = row.headers().to_vec();
                Err(Error::invalid("enough"))
            }));
            Ok(headers)
        })
        .await
    }

    /// Plans the run. The rubric must have been checked.
    pub async fn plan(&self, engine: &Engine, bytes: Vec<u8>, bench: Bench) -> Result<Plan<Scoring>> {
        let source = match self.edits.is_empty() {
            true => self.source(bytes),
            false => Source::Edited { source: Box::new(self.source(bytes)), edits: self.edits.clone() },
        };
        let mut plan = engine.plan_judge(source, self.reading(), self.rubric.clone(), bench).await?;
        if !self.edits.is_empty() {
            let dropped = self.edits.values().filter(|edit| edit.drop).count();
            let edited = self.edits.len() - dropped;
            plan.run
                .spec
                .notes
                .push(format!("The file was changed before judging: {edited} edited, {dropped} left out."));
        }
        Ok(plan)
    }
}

impl Preview {
    /// Prices the requests for a sample of the cases. Refuses a rubric that a judge cannot grade.
    pub async fn estimate(self: &Arc<Self>, rubric: &Rubric, bench: Bench) -> Result<Estimate> {
        let (preview, rubric) = (self.clone(), Arc::new(rubric.clone()));
        blocking(move || {
            let today = chrono::Local::now().date_naive().to_string();
            let setting = Arc::new(Setting { columns: preview.reading.columns.clone(), ..Setting::new(today)? });
            let (seats, mut calls, mut spend) = (bench.seats(), 0.0, Spend::default());
            for seat in bench.panel() {
                let grader = Grader::new(rubric.clone(), seats[*seat].style, setting.clone())?;
                grader.check_variables(&preview.reading.headers)?;
                let answered = preview.sample.iter().filter(|case| !case.output.trim().is_empty());
                for ask in answered.flat_map(|case| grader.sheet(case, &[]).asks) {
                    let (tokens, cost_usd) = bench.judge(*seat).estimate(&ask.request);
                    calls += 1.0;
                    spend += Spend { tokens, cost_usd };
                }
            }
            let times = preview.kept as f64 / preview.sample.len().max(1) as f64 * f64::from(bench.options().repeats);
            Ok(Estimate { calls: (calls * times).round() as u64, cost_usd: spend.cost_usd.map(|usd| usd * times) })
        })
        .await
    }
}

/// Whether the embedded judge can grade every criterion of `rubric`.
pub fn embedded_grades(rubric: &Rubric) -> Result<bool> {
    Ok(Grader::new(Arc::new(rubric.clone()), Style::Embedded, Arc::new(Setting::new(String::new())?)).is_ok())
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let ended = tokio::task::spawn_blocking(work).await;
    ended.map_err(|error| Error::invalid(format!("the input could not be read: {error}")))?
}

impl Engine {
    /// A built-in rubric, a saved one, or one written out as YAML. Never a file: the text may come from anyone.
    pub async fn rubric(&self, name_or_yaml: &str) -> Result<Rubric> {
        match name_or_yaml.contains(':') {
            true => Rubric::parse(name_or_yaml, "rubric"),
            false => self.named_rubric(name_or_yaml.trim()).await,
        }
    }

    /// A built-in or saved rubric.
    pub async fn named_rubric(&self, name: &str) -> Result<Rubric> {
        if builtin::names().any(|known| known == name) {
            return builtin::rubric(name);
        }
        let saved = self.store.rubrics().await?;
        saved.iter().find(|rubric| rubric.name == name).cloned().ok_or_else(|| {
            let mut names: Vec<&str> = builtin::names().collect();
            names.extend(saved.iter().map(|rubric| rubric.name.as_str()));
            Error::not_found(format!("there is no rubric `{name}`")).suggest(name, names)
        })
    }
}

/// Moves a rubric to another scale. Each number keeps its share of the scale.
pub fn rescale(rubric: &mut Rubric, to: Scale) {
    let from = std::mem::replace(&mut rubric.scale, to);
    if from == to {
        return;
    }
    let at = |share: f64| to.bottom() + share * (to.top() - to.bottom());
    let moved = |score: f64| (at((score - from.bottom()) / (from.top() - from.bottom())) * 100.0).round() / 100.0;
    let scored = to != Scale::PassFail;
    rubric.threshold = scored.then(|| rubric.threshold.map_or(at(0.75), moved));
    for criterion in &mut rubric.criteria {
        criterion.min = criterion.min.filter(|_| scored).map(moved);
        // On a coarser scale, two levels may meet. Only those that fall on a whole score still mean what they say.
        let levels = criterion.scored_levels().map(|(score, text)| (moved(score), text.to_owned()));
        let whole = levels.filter(|(score, _)| score.fract() == 0.0).map(|(score, text)| (score.to_string(), text));
        criterion.levels = whole.collect();
        criterion.examples.iter_mut().for_each(|example| example.score = moved(example.score).round());
    }
}
