//! Summing outcomes up in one pass and flat memory.

use assize_core::{Grade, Outcome, Rubric, Scale, Status, Verdict, grading::Style, screen::WarningKind};
use assize_stats::Clustered;
use assize_store::Run;
use indexmap::IndexMap;

use super::{Bar, CriterionSummary, Example, Summary, Tries, cluster};
use crate::panel::PanelTally;

/// How many of the worst cases, and of the causes of errors, a summary keeps.
const EXAMPLES: usize = 5;
/// A suite may name any number of checks; past this many, the rest are left out of the summary.
const MAX_CRITERIA: usize = 500;
/// A histogram has one bar for each score of a scale that has at most this many.
const MAX_BARS: f64 = 11.0;

/// A summary in the making.
pub struct Tally<'a> {
    rubric: Option<&'a Rubric>,
    summary: Summary,
    pass_rate: Clustered,
    score: Clustered,
    /// Each criterion's counts, pass rate and scores.
    criteria: IndexMap<String, (CriterionSummary, Clustered, Clustered)>,
    unchecked: u64,
    tries: Tries,
    panel: Option<PanelTally>,
}

impl<'a> Tally<'a> {
    pub fn new(rubric: Option<&'a Rubric>) -> Self {
        let (summary, pass_rate, score, tries) = Default::default();
        let mut tally =
            Self { rubric, summary, pass_rate, score, criteria: IndexMap::new(), unchecked: 0, tries, panel: None };
        for criterion in rubric.iter().flat_map(|rubric| &rubric.criteria) {
            let counts =
                CriterionSummary { histogram: tally.range().map(bars).unwrap_or_default(), ..Default::default() };
            tally.criteria.insert(criterion.name.clone(), (counts, Clustered::default(), Clustered::default()));
        }
        tally
    }

    /// For the outcomes of `run` as they are stored.
    pub fn of(run: &'a Run) -> Self {
        Self { panel: PanelTally::of(&run.spec), tries: Tries::of(&run.spec), ..Self::new(run.spec.rubric.as_ref()) }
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
        self.tries.add(outcome);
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
        summary.reliability = self.tries.finish();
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
            let embedded = run.spec.panel.iter().any(|judge| run.spec.judges[*judge].style == Style::Embedded);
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

/// Whether an outcome is in review because nothing could check that its answer is right.
fn accuracy_unchecked(rubric: &Rubric, outcome: &Outcome) -> bool {
    let sufficient =
        |grade: &Grade| rubric.criteria.iter().any(|c| c.name == grade.criterion && c.sufficient != Some(false));
    outcome.verdict == Verdict::Review
        && outcome.grades.iter().all(|grade| grade.status == Status::Skipped || !sufficient(grade))
}
