//! A run that is being set up step by step: its rubric, its file as a person corrected it, and what it would cost.

use std::{ops::Range, sync::Arc};

use assize_analysis::spool::blocking;
use assize_core::{
    Case, Options, Reading, Result, Rubric, Scale,
    grading::{RubricPrompts, Style},
    prompt::Setting,
};
use assize_input::{Choices, Edits, Layout, Source, choices, read_cases};
use assize_pipeline::Plan;
use serde::{Deserialize, Serialize};

use crate::{
    Context,
    requests::{self, Input, Judging},
};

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
    #[serde(flatten)]
    pub layout: Layout,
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
        assize_input::Options { columns: self.columns.clone(), layout: self.layout.clone(), ..Default::default() }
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

    /// The sheets, header rows, lists and columns that the person can choose from.
    pub async fn choices(&self, bytes: Vec<u8>) -> Result<Choices> {
        let (source, options) = (self.source(bytes), self.reading());
        blocking(move || Ok(choices(source, &options))).await
    }

    /// The request that these choices come to.
    pub fn request(&self) -> requests::Judge {
        let judging =
            Judging { options: Options { judges: self.judges.clone(), ..Options::default() }, ..Judging::default() };
        let Layout { sheet, header_row, list, skip_bad_rows } = self.layout.clone();
        let (file, input) = (
            self.file.clone().unwrap_or_default().into(),
            Input {
                column: self.columns.clone(),
                sheet,
                header_row,
                list,
                questions: None,
                skip_bad_rows: skip_bad_rows == Some(true),
            },
        );
        requests::Judge { file, rubric: Some(self.rubric.name.clone()), input, judging, ..requests::Judge::default() }
    }

    /// Plans `request` on the file's `bytes`, as the person corrected them.
    pub async fn plan(&self, request: requests::Judge, bytes: Vec<u8>, context: &mut Context) -> Result<Plan> {
        let source = match self.edits.is_empty() {
            true => self.source(bytes),
            false => Source::Edited { source: Box::new(self.source(bytes)), edits: self.edits.clone() },
        };
        context.given.sources.insert(request.file.clone(), source);
        let mut plan = request.plan(context).await?;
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
    /// Prices `request` from a sample of the cases. Refuses a rubric that a judge cannot grade.
    pub async fn estimate(&self, request: &requests::Judge, context: &mut Context) -> Result<Estimate> {
        let forecast = request.forecast_sample(self.reading.clone(), self.sample.clone(), context).await?;
        let times = self.kept as f64 / self.sample.len().max(1) as f64;
        Ok(Estimate {
            calls: (forecast.calls as f64 * times).round() as u64,
            cost_usd: forecast.spend.cost_usd.map(|usd| usd * times),
        })
    }
}

/// Whether the embedded judge can grade every criterion of `rubric`.
pub fn embedded_grades(rubric: &Rubric) -> Result<bool> {
    Ok(RubricPrompts::new(Arc::new(rubric.clone()), Style::Embedded, Arc::new(Setting::new(String::new())?)).is_ok())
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
