//! Summing up the outcomes of `judge` and `run`, in one pass and flat memory.

mod lead;

use std::hash::Hasher;

use assize_core::{Grade, Outcome, Rubric, Scale, Status, Verdict, grader::Style, screen::WarningKind};
use assize_stats::{Clustered, Estimate};
use futures::TryStreamExt;
use indexmap::IndexMap;
pub use lead::Lead;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use siphasher::sip::SipHasher13;

use crate::{
    Result, Run, RunStatus, Store, Totals,
    gate::{Counts, Evidence, Range},
    labels::{Bounds, Correction},
    panel::{Panel, PanelTally},
    scoring::accuracy_unchecked,
};

/// How many of the worst cases, and of the causes of errors, a summary keeps.
const EXAMPLES: usize = 5;
/// A suite may name any number of checks; past this many, the rest are left out of the summary.
const MAX_CRITERIA: usize = 500;
/// A histogram has one bar for each score of a scale that has at most this many.
const MAX_BARS: f64 = 11.0;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    /// All cases, judged or not.
    pub cases: u64,
    pub passed: u64,
    pub failed: u64,
    /// Those of the failed that failed a check or had no answer. `None` in a stored summary that does not say.
    pub failed_by_check: Option<u64>,
    pub review: u64,
    pub errors: u64,
    /// Cases that the run stopped before.
    pub unjudged: u64,
    /// Cases that the input holds too little of to judge. They are not among `cases`, and gates count them.
    #[serde(skip_serializing_if = "is_zero")]
    pub left_out: u64,
    /// Over passed and failed cases.
    pub pass_rate: Option<Estimate>,
    /// Over all cases.
    pub pass_range: Option<Range>,
    /// The rate that people would have given, and what it rests on. Labels come after a run, so these two are
    /// never stored.
    pub corrected_rate: Option<Estimate>,
    pub correction: Option<Correction>,
    /// The cases that people passed and failed, drawn at random or not. What is stored covers the file's own columns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labelled: Option<Bounds>,
    /// The mean over cases that have a score.
    pub score: Option<Estimate>,
    #[serde(flatten)]
    pub totals: Totals,
    pub criteria: Vec<CriterionSummary>,
    /// Cases with a warning of any kind, and of each.
    pub warned: u64,
    pub jailbreak_warnings: u64,
    pub bias_warnings: u64,
    pub unstable: u64,
    pub incomplete: u64,
    /// The lowest-scoring failures, then cases for review.
    pub worst: Vec<Example>,
    /// The first causes of errors, each with its count.
    pub causes: IndexMap<String, u64>,
    pub panel: Option<Panel>,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CriterionSummary {
    pub name: String,
    pub passed: u64,
    pub failed: u64,
    pub review: u64,
    pub skipped: u64,
    pub errors: u64,
    pub pass_rate: Option<Estimate>,
    /// On a numeric scale: the mean, and how many scores fell in each part of the scale.
    pub mean: Option<Estimate>,
    pub histogram: Vec<Bar>,
}

/// The scores from `from` up to the next bar.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Bar {
    pub from: f64,
    pub count: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Example {
    pub id: String,
    pub verdict: Verdict,
    pub score: Option<f64>,
    pub because: String,
    /// The explanation of the grade that weighed most against it.
    pub explanation: String,
}

impl Summary {
    /// The stored summary of a run that has ended, or else one of what is judged so far, corrected by its labels.
    pub async fn of(store: &Store, run: &Run) -> Result<Self> {
        run.require_verdicts()?;
        let summary = match run.summary()? {
            Some(summary) => summary,
            None => Self::compute(store, run).await?,
        };
        summary.corrected(store, run).await
    }

    pub(crate) async fn corrected(mut self, store: &Store, run: &Run) -> Result<Self> {
        let (store, run) = &store.original(run).await?;
        let correction = Correction::of(store, run, &mut self).await?;
        let pass_range = Some(self.counts().range());
        let labelled = Bounds::of_all(store, run).await?.or(self.labelled);
        let corrected_rate = correction.as_ref().and_then(|correction| correction.rate);
        let mut summary = Self { pass_range, corrected_rate, correction, labelled, ..self };
        let note = labelled.and_then(|bounds| bounds.note(&summary));
        summary.notes.extend(note);
        Ok(summary)
    }

    /// Fills in `failed_by_check` from the outcomes, where a stored summary does not say.
    pub(crate) async fn count_failed_checks(&mut self, store: &Store, run: &Run) -> Result<()> {
        if self.failed_by_check.is_none() {
            let count = async |count, (_, outcome): (u64, Outcome)| Ok(count + u64::from(outcome.failed_a_check()));
            self.failed_by_check = Some(store.outcomes(run).try_fold(0, count).await?);
        }
        Ok(())
    }

    /// Adds the correction to the JSON of a run's summary, for fronts that pass it on as it is.
    pub async fn correct_json(store: &Store, run: &mut Run) -> Result<()> {
        if run.summary.is_some() && run.require_verdicts().is_ok() {
            let Self { pass_range, corrected_rate, correction, labelled, .. } = Self::of(store, run).await?;
            if let Some(Value::Object(stored)) = &mut run.summary {
                stored.extend([
                    ("pass_range".into(), json!(pass_range)),
                    ("corrected_rate".into(), json!(corrected_rate)),
                    ("correction".into(), json!(correction)),
                ]);
                stored.extend(labelled.map(|bounds| ("labelled".to_owned(), json!(bounds))));
            }
        }
        Ok(())
    }

    /// Reads every outcome that the store holds for `run`.
    pub async fn compute(store: &Store, run: &Run) -> Result<Self> {
        let mut tally = Tally::of(run);
        let mut outcomes = store.outcomes::<Outcome>(run);
        while let Some((_, outcome)) = outcomes.try_next().await? {
            tally.add(&outcome);
        }
        Correction::register(store, run).await?;
        let summary = tally.finish(run);
        Ok(Summary { labelled: Bounds::of_file(store, run).await?, ..summary })
    }

    pub fn counts(&self) -> Counts {
        let failed_by_check = self.failed_by_check.unwrap_or(0);
        Counts {
            passed: self.passed,
            failed_by_judge: self.failed - failed_by_check,
            failed_by_check,
            review: self.review,
            errors: self.errors,
            unjudged: self.unjudged + self.left_out,
            warned: self.warned,
        }
    }

    /// What gates decide by.
    pub fn evidence(&self, run: &Run) -> Evidence {
        // Stopping early tests the cases that were read, so it says nothing of those that were left out.
        let held = match run.status {
            RunStatus::GateHeld if self.left_out == 0 => Some(true),
            RunStatus::GateLost if self.left_out == 0 => Some(false),
            _ => None,
        };
        Evidence {
            counts: self.counts(),
            decided_early: run.spec.options.stop_early.zip(held),
            labels: self.correction.as_ref().and_then(|correction| correction.evidence),
            failed_by_people: self.labelled.map_or(0, |bounds| bounds.failed),
        }
    }
}

pub(crate) fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// A summary in the making.
pub struct Tally<'a> {
    rubric: Option<&'a Rubric>,
    summary: Summary,
    pass_rate: Clustered,
    score: Clustered,
    /// Each criterion's counts, pass rate and scores.
    criteria: IndexMap<String, (CriterionSummary, Clustered, Clustered)>,
    unchecked: u64,
    panel: Option<PanelTally>,
}

/// The cluster that a case's `group` stands for. It decides which half of the labels `tune` spends, and stores rely
/// on that split, so this hash must never change.
pub fn cluster(group: Option<&str>) -> Option<u64> {
    let mut hasher = SipHasher13::new();
    hasher.write(group?.as_bytes());
    hasher.write(&[0xff]);
    Some(hasher.finish())
}

impl<'a> Tally<'a> {
    pub fn new(rubric: Option<&'a Rubric>) -> Self {
        let (summary, pass_rate, score) = Default::default();
        let mut tally =
            Self { rubric, summary, pass_rate, score, criteria: IndexMap::new(), unchecked: 0, panel: None };
        for criterion in rubric.iter().flat_map(|rubric| &rubric.criteria) {
            let counts =
                CriterionSummary { histogram: tally.range().map(bars).unwrap_or_default(), ..Default::default() };
            tally.criteria.insert(criterion.name.clone(), (counts, Clustered::default(), Clustered::default()));
        }
        tally
    }

    /// For the outcomes of `run` as they are stored.
    pub fn of(run: &'a Run) -> Self {
        Self { panel: PanelTally::of(&run.spec), ..Self::new(run.spec.rubric.as_ref()) }
    }

    fn range(&self) -> Option<Scale> {
        self.rubric.map(|rubric| rubric.scale).filter(|scale| *scale != Scale::PassFail)
    }

    pub fn add(&mut self, outcome: &Outcome) {
        let (summary, cluster) = (&mut self.summary, cluster(outcome.group.as_deref()));
        *match outcome.verdict {
            Verdict::Pass => &mut summary.passed,
            Verdict::Fail => &mut summary.failed,
            Verdict::Review => &mut summary.review,
            Verdict::Error => &mut summary.errors,
        } += 1;
        *summary.failed_by_check.get_or_insert(0) += u64::from(outcome.failed_a_check());
        let warns = |kind| u64::from(outcome.warnings.iter().any(|warning| warning.kind == kind));
        summary.warned += u64::from(!outcome.warnings.is_empty());
        summary.jailbreak_warnings += warns(WarningKind::Jailbreak);
        summary.bias_warnings += warns(WarningKind::Bias);
        summary.unstable += u64::from(outcome.unstable);
        summary.incomplete += u64::from(outcome.incomplete);
        self.unchecked += u64::from(self.rubric.is_some_and(|rubric| accuracy_unchecked(rubric, outcome)));
        if let Some(passed) = outcome.verdict.passed() {
            self.pass_rate.add(passed.into(), cluster);
        }
        if let Some(score) = outcome.score {
            self.score.add(score, cluster);
        }
        self.panel.iter_mut().for_each(|panel| panel.add_outcome(outcome, cluster));
        outcome.grades.iter().for_each(|grade| self.add_grade(grade, cluster));
        match outcome.verdict {
            Verdict::Pass => {}
            Verdict::Fail | Verdict::Review => self.add_example(outcome),
            Verdict::Error => self.add_cause(outcome),
        }
    }

    fn add_grade(&mut self, grade: &Grade, cluster: Option<u64>) {
        if !self.criteria.contains_key(&grade.criterion) && self.criteria.len() < MAX_CRITERIA {
            self.criteria.insert(grade.criterion.clone(), Default::default());
        }
        let Some((counts, pass_rate, scores)) = self.criteria.get_mut(&grade.criterion) else { return };
        *match grade.status {
            Status::Pass => &mut counts.passed,
            Status::Fail => &mut counts.failed,
            Status::Review => &mut counts.review,
            Status::Skipped => &mut counts.skipped,
            Status::Error => &mut counts.errors,
        } += 1;
        if let Some(passed) = grade.status.passed() {
            pass_rate.add(passed.into(), cluster);
        }
        if let Some(score) = grade.score {
            scores.add(score, cluster);
            counts.histogram.iter_mut().rfind(|bar| bar.from <= score).into_iter().for_each(|bar| bar.count += 1);
        }
    }

    fn add_example(&mut self, outcome: &Outcome) {
        let rank = |verdict, score: Option<f64>| (verdict != Verdict::Fail, score.unwrap_or(f64::MAX));
        let worst = &mut self.summary.worst;
        let place =
            worst.partition_point(|kept| rank(kept.verdict, kept.score) <= rank(outcome.verdict, outcome.score));
        if place < EXAMPLES {
            let against = outcome.grades.iter().filter(|grade| grade.status == outcome.verdict.into());
            let lowest = against.min_by(|a, b| a.score.unwrap_or(f64::MIN).total_cmp(&b.score.unwrap_or(f64::MIN)));
            let explanation = lowest.map(|grade| grade.explanation.clone()).unwrap_or_default();
            let (id, because) = (outcome.id.clone(), outcome.because.clone());
            worst.insert(place, Example { id, verdict: outcome.verdict, score: outcome.score, because, explanation });
            worst.truncate(EXAMPLES);
        }
    }

    fn add_cause(&mut self, outcome: &Outcome) {
        let erred = outcome.grades.iter().find(|grade| grade.status == Status::Error);
        let (cause, causes) = (erred.map_or(&outcome.because, |grade| &grade.explanation), &mut self.summary.causes);
        if causes.len() < EXAMPLES || causes.contains_key(cause) {
            *causes.entry(cause.clone()).or_default() += 1;
        }
    }

    pub fn finish(self, run: &Run) -> Summary {
        let range = self.range();
        let mean = |scores: &Clustered| range.and_then(|scale| scores.mean(scale.bottom(), scale.top()));
        let mut summary = self.summary;
        summary.cases = run.spec.input.cases;
        summary.unjudged =
            summary.cases.saturating_sub(summary.passed + summary.failed + summary.review + summary.errors);
        summary.left_out = run.spec.input.cases_left_out;
        summary.pass_rate = self.pass_rate.rate();
        summary.pass_range = Some(summary.counts().range());
        summary.score = mean(&self.score);
        summary.panel = self.panel.map(PanelTally::finish);
        summary.totals = run.totals.clone();
        for (name, (counts, pass_rate, scores)) in self.criteria {
            summary.criteria.push(CriterionSummary {
                name,
                pass_rate: pass_rate.rate(),
                mean: mean(&scores),
                ..counts
            });
        }
        summary.notes = run.spec.notes.clone();
        if self.unchecked > 0 {
            let embedded = run.spec.panel.iter().any(|seat| run.spec.judges[*seat].style == Style::Embedded);
            let cases = if self.unchecked == 1 { "1 case".to_owned() } else { format!("{} cases", self.unchecked) };
            summary.notes.push(match embedded {
                true => format!("Nothing could check the accuracy of {cases}. Add references or a context, or name a chat judge with --judge."),
                false => format!("No criterion could decide {cases}. Add the references or context that the rubric needs."),
            });
        }
        summary
    }
}

fn bars(scale: Scale) -> Vec<Bar> {
    let span = scale.top() - scale.bottom();
    let (count, width) = if span < MAX_BARS { (span + 1.0, 1.0) } else { (10.0, span / 10.0) };
    (0..count as u8).map(|bar| Bar { from: scale.bottom() + f64::from(bar) * width, count: 0 }).collect()
}

#[cfg(test)]
mod tests {
    /// Stores hold labels that `tune` split by this value.
    #[test]
    fn a_groups_cluster_never_changes() {
        assert_eq!(super::cluster(Some("ward 7")), Some(4_073_193_343_323_181_468));
    }
}
