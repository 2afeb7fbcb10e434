//! A run's pass rate as people would have given it: from its own random sample, or from an earlier run's.

use assize_core::{Key, Result};
use assize_stats::{
    Estimate,
    agreement::{ErrorRates, Stratum, Undefined, corrected_rate},
    wilson,
};
use assize_store::{Run, Spec, Store};
use serde_json::json;

use super::{Form, Sample};
use crate::{
    gate::{Counts, LabelEvidence},
    summary::{Basis, Correction, Summary},
};

/// How many earlier runs are searched for one with enough labels.
const EARLIER_RUNS: u64 = 20;

/// A hash of all that decides how a run's judges err.
pub(super) fn setup(run: &Run) -> Key {
    let spec = &run.spec;
    let judges: Vec<_> = spec.judges.iter().map(|judge| (judge.fingerprint, judge.style)).collect();
    let (options, wording) = (&spec.options, &spec.setting.wording);
    let asked = json!([spec.questions, wording, options.repeats, options.redact, options.withhold]);
    Key::of([json!([run.kind, judges, spec.panel, spec.escalate, asked]).to_string()])
}

/// The newest sample before `run` that it can borrow, with the id of that sample's run.
async fn earlier_sample(store: &Store, run: &Run) -> Result<Option<(String, Sample)>> {
    if run.spec.questions == Spec::UNKNOWN_QUESTIONS {
        return Ok(None);
    }
    for (id, kept) in store.sampled_before(setup(run), run, EARLIER_RUNS).await? {
        let sample = match kept {
            Some(kept) => Some(kept),
            None => Form::of(store, &store.run(&id).await?).await?.sample().await?,
        };
        if let Some(sample) = sample.filter(Sample::can_be_borrowed) {
            return Ok(Some((id, sample)));
        }
    }
    Ok(None)
}

impl Correction {
    /// By the run's own sample where that gives a rate, and otherwise by an earlier run's. `None` when no labels bear
    /// on the run.
    pub async fn of(store: &Store, run: &Run, summary: &mut Summary) -> Result<Option<Self>> {
        if !store.has_draws().await? {
            return Ok(None);
        }
        let mut found = None;
        if let Some(sample) = Form::of(store, run).await?.sample().await? {
            summary.count_failed_checks(store, run).await?;
            found = Some(Self::from_sample(&sample, summary));
        }
        if found.as_ref().is_none_or(|own| own.rate.is_none())
            && let Some((id, sample)) = earlier_sample(store, run).await?
        {
            summary.count_failed_checks(store, run).await?;
            found = Some(Self::from_earlier(&sample, id, summary));
        }
        Ok(found)
    }

    fn from_sample(sample: &Sample, summary: &Summary) -> Self {
        let counts = summary.counts();
        let sized = |stratum, cases: u64| Stratum { cases: cases as f64, ..stratum };
        let strata = [
            sized(sample.passed, counts.passed),
            sized(sample.failed, counts.failed_by_judge),
            sized(sample.review, counts.review),
        ];
        // `tune` takes whole groups, so what it leaves stands for half of them, and clustering counts twice.
        let clustering = (design_effect(summary) - 1.0) * if sample.tuned > 0 { 2.0 } else { 1.0 };
        let graded_rate = match sample.flaw {
            Some(flaw) => Err(Undefined(flaw)),
            None if counts.graded() == 0 => Err(NOTHING_GRADED),
            None => corrected_rate(&strata, 1.0 + clustering),
        };
        let labels = sample.labels() as u64;
        let mut explanation = match graded_rate {
            Ok(_) => format!(
                "Corrected by people's labels on {labels} of the {} cases, drawn at random.{}",
                summary.cases,
                uncorrected(&counts)
            ),
            Err(reason) => format!("The labels do not correct the rate: {reason}."),
        };
        if sample.tuned > 0 {
            explanation += &format!(" {} more, a random half, were spent by `tune` and are left out.", sample.tuned);
        }
        if sample.skipped > 0 && graded_rate.is_ok() {
            explanation += &format!(" It assumes that the {} left blank are like the rest.", sample.skipped);
        }
        let graded_rate = graded_rate.ok();
        Self {
            rate: graded_rate.map(|rate| with_failed_checks(rate, &counts)),
            basis: Basis::Sample,
            labels,
            explanation,
            evidence: graded_rate.map(LabelEvidence::Own),
        }
    }

    fn from_earlier(sample: &Sample, run: String, summary: &Summary) -> Self {
        let rest = Stratum {
            labelled: sample.failed.labelled + sample.review.labelled,
            passed: sample.failed.passed + sample.review.passed,
            ..Stratum::default()
        };
        let (counts, error_rates) = (summary.counts(), ErrorRates::measure(sample.passed, rest));
        let graded_rate = error_rates.and_then(|rates| match counts.graded() as f64 {
            0.0 => Err(NOTHING_GRADED),
            graded => rates.correct(wilson(counts.passed as f64 / graded, graded / design_effect(summary))),
        });
        let labels = sample.graded_labels() as u64;
        let explanation = match graded_rate.and(error_rates) {
            Ok(ErrorRates { sensitivity, specificity }) => format!(
                "Corrected by the judge's sensitivity ({:.0}%) and specificity ({:.0}%) on {labels} labels of run {run}. \
                 This assumes that it errs on these cases as it did on those; label a sample of this run to check.{}",
                sensitivity.value * 100.0,
                specificity.value * 100.0,
                uncorrected(&counts)
            ),
            Err(reason) => format!("The labels of run {run} give only a rough rate, with no interval: {reason}."),
        };
        // Where people labelled nothing, they say nothing against the judge.
        let [of_passed, of_rest] = [sample.passed, rest].map(|stratum| stratum.rate().unwrap_or(1.0));
        Self {
            rate: graded_rate.ok().map(|rate| with_failed_checks(rate, &counts)),
            basis: Basis::EarlierRun { run, error_rates: error_rates.ok() },
            labels,
            explanation,
            evidence: Some(error_rates.map_or(LabelEvidence::Shares { of_passed, of_rest }, LabelEvidence::ErrorRates)),
        }
    }
}

const NOTHING_GRADED: Undefined = Undefined("every case failed a check or was not judged, and no label changes that");

/// A rate over the graded cases, as one over those and the cases that failed a check.
fn with_failed_checks(rate: Estimate, counts: &Counts) -> Estimate {
    let share = counts.graded() as f64 / (counts.graded() + counts.failed_by_check) as f64;
    Estimate { value: rate.value * share, low: rate.low * share, high: rate.high * share }
}

/// Sentences on the cases that labels do not correct.
fn uncorrected(counts: &Counts) -> String {
    let sentences = [
        (counts.failed_by_check, "Cases that failed a check or had no answer stay failed"),
        (counts.ungraded(), "Cases that were not judged are left out"),
    ];
    sentences.iter().filter(|(cases, _)| *cases > 0).map(|(cases, words)| format!(" {words} ({cases}).")).collect()
}

/// How many times the variance of the judge's rate exceeds that of independent cases, read off its interval.
fn design_effect(summary: &Summary) -> f64 {
    let Some(rate) = summary.pass_rate else { return 1.0 };
    let independent = wilson(rate.value, (summary.passed + summary.failed) as f64);
    ((rate.high - rate.low) / (independent.high - independent.low)).powi(2).max(1.0)
}

/// Lets later runs find this one, if it shares the sample of an earlier run of the same cases.
pub async fn register_sample(store: &Store, run: &Run) -> Result<()> {
    if run.require_verdicts().is_ok()
        && store.has_draws().await?
        && !Form::of(store, run).await?.draws().await?.is_empty()
    {
        store.mark_sampled(setup(run), run).await?;
    }
    Ok(())
}

/// What a run's sample showed about its judges, if later runs can use that once the run is deleted.
pub async fn sample_to_keep(store: &Store, run: &Run) -> Result<Option<Sample>> {
    if run.require_verdicts().is_err() || !store.is_sampled(run).await? {
        return Ok(None);
    }
    Ok(Form::of(store, run).await?.sample().await?.filter(Sample::can_be_borrowed))
}
