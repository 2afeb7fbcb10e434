//! A run's pass rate as people would have given it: from its own random sample, or from an earlier run's.

use assize_core::Key;
use assize_stats::{
    Estimate,
    agreement::{ErrorRates, MIN_LABELS, Stratum, Undefined, corrected_rate},
    wilson,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Form;
use crate::{
    Result, Run, Store,
    summary::{Summary, cluster},
    tune::is_for_fitting,
};

/// How many earlier runs are searched for one with enough labels.
const EARLIER_RUNS: u64 = 20;
/// The labelled and the skipped cases of a random sample differ by this many standard errors once in 1,000.
const UNLIKELY_Z: f64 = 3.3;

/// How labels bear on a run's pass rate.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Correction {
    /// `None` when the labels cannot correct the rate. The explanation then says why.
    pub rate: Option<Estimate>,
    pub basis: Basis,
    pub labels: u64,
    /// What the rate rests on and assumes, for people.
    pub explanation: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
pub enum Basis {
    /// A random sample of this run's cases. The rate covers them all, undecided ones too.
    Sample,
    /// The judge's errors on a sample of another run. The rate leaves out errors and unjudged cases.
    EarlierRun { run: String, error_rates: Option<ErrorRates> },
}

/// A hash of all that decides how a run's judges err.
pub(super) fn setup(run: &Run) -> Key {
    let spec = &run.spec;
    let judges: Vec<_> = spec.judges.iter().map(|seat| (seat.fingerprint, seat.style)).collect();
    let (options, wording) = (&spec.options, &spec.setting.wording);
    let asked = json!([spec.questions, wording, options.repeats, options.redact, options.withhold]);
    Key::of([json!([run.kind, judges, spec.panel, spec.escalate, asked]).to_string()])
}

/// The labelled part of a random sample, by the judge's verdict.
#[derive(Default)]
struct Sample {
    passed: Stratum,
    failed: Stratum,
    review: Stratum,
    /// In error, or never reached.
    unjudged: Stratum,
    skipped: u64,
    tuned: u64,
    /// Why it cannot be taken as random.
    flaw: Option<Undefined>,
}

impl Sample {
    fn labels(&self) -> f64 {
        self.passed.labelled + self.failed.labelled + self.review.labelled + self.unjudged.labelled
    }
}

fn join(a: Stratum, b: Stratum) -> Stratum {
    Stratum { cases: a.cases + b.cases, labelled: a.labelled + b.labelled, passed: a.passed + b.passed }
}

impl Form<'_> {
    /// `None` when no drawn case has a label.
    async fn sample(&self) -> Result<Option<Sample>> {
        let draws = self.draws().await?;
        if draws.is_empty() {
            return Ok(None);
        }
        let (labels, tuned) = (self.store.labels(self.whole().key).await?, self.store.tuned(self.whole().key).await?);
        if !draws.iter().any(|draw| labels.contains_key(&draw.content)) {
            return Ok(None);
        }
        // Any start of a random order is a random sample, so stopping part of the way down does no harm. Labels that
        // are scattered through it were picked by someone. This takes the longest start that is two thirds labelled.
        let (mut labelled, mut end) = (0, 0);
        for (count, _) in (1..).zip(&draws).filter(|(_, draw)| labels.contains_key(&draw.content)) {
            labelled += 1;
            end = if 3 * labelled >= 2 * count { count } else { end };
        }
        let (mut sample, mut skipped_passes) = (Sample::default(), 0.0);
        // Which labels `tune` could use depends on what they say. So its whole half is left out, as far down the sample
        // as it reached, and a hash alone decides what remains.
        let reached = draws[..end].iter().rposition(|draw| tuned.contains(&draw.content)).map_or(0, |last| last + 1);
        let positions: Vec<_> = draws[..reached].iter().map(|draw| draw.position).collect();
        let cases = self.cases_at(&positions).await?;
        for (turn, draw) in draws[..end].iter().enumerate() {
            let in_half =
                cases.get(turn).is_some_and(|(_, case)| is_for_fitting(draw.content, cluster(case.group.as_deref())));
            let stratum = match draw.verdict.as_deref() {
                Some("pass") => &mut sample.passed,
                Some("fail") => &mut sample.failed,
                Some("review") => &mut sample.review,
                _ => &mut sample.unjudged,
            };
            match labels.get(&draw.content) {
                given if in_half || tuned.contains(&draw.content) => sample.tuned += u64::from(given.is_some()),
                Some(labels) => stratum.label(&mut labels.iter().map(|label| label.rating).collect::<Vec<_>>(), 1.0),
                None => {
                    sample.skipped += 1;
                    skipped_passes += f64::from(draw.verdict.as_deref() == Some("pass"));
                }
            }
        }
        let (kept, skipped) = (sample.labels(), sample.skipped as f64);
        let share = (sample.passed.labelled + skipped_passes) / (kept + skipped);
        let error = (share * (1.0 - share) * (1.0 / kept + 1.0 / skipped)).sqrt();
        if skipped > 0.0 && (sample.passed.labelled / kept - skipped_passes / skipped).abs() > UNLIKELY_Z * error {
            sample.flaw = Some(Undefined("the cases left blank are unlike the labelled ones, so label those too"));
        } else if labelled as f64 >= MIN_LABELS && (end as f64) < MIN_LABELS {
            sample.flaw = Some(Undefined("over a third of the drawn cases were passed over, so label those too"));
        }
        Ok(Some(sample))
    }
}

impl Correction {
    /// `None` when no labels bear on the run.
    pub(crate) async fn of(store: &Store, run: &Run, summary: &Summary) -> Result<Option<Self>> {
        if !store.has_draws().await? {
            return Ok(None);
        }
        let own = Form::of(store, run).await?.sample().await?;
        let too_few = own.as_ref().is_none_or(|sample| sample.labels() < MIN_LABELS);
        let own = own.map(|sample| Self::from_sample(&sample, summary));
        if too_few && own.as_ref().is_none_or(|own| own.rate.is_none()) {
            for id in store.sampled_before(setup(run), run, EARLIER_RUNS).await? {
                let earlier = store.run(&id).await?;
                let sample = Form::of(store, &earlier).await?.sample().await?;
                if let Some(sample) = sample.filter(|sample| sample.flaw.is_none() && sample.labels() >= MIN_LABELS) {
                    return Ok(Some(Self::from_earlier(&sample, id, summary)));
                }
            }
        }
        Ok(own)
    }

    /// Lets later runs find this one, if it shares the sample of an earlier run of the same cases.
    pub(crate) async fn register(store: &Store, run: &Run) -> Result<()> {
        if store.has_draws().await? && !Form::of(store, run).await?.draws().await?.is_empty() {
            store.mark_sampled(setup(run), run).await?;
        }
        Ok(())
    }

    fn from_sample(sample: &Sample, summary: &Summary) -> Self {
        let sized = |stratum, cases: u64| Stratum { cases: cases as f64, ..stratum };
        let strata = [
            sized(sample.passed, summary.passed),
            sized(sample.failed, summary.failed),
            sized(join(sample.review, sample.unjudged), summary.undecided()),
        ];
        // `tune` takes whole groups, so what it leaves stands for half of them, and clustering counts twice.
        let clustering = (design_effect(summary) - 1.0) * if sample.tuned > 0 { 2.0 } else { 1.0 };
        let rate = sample.flaw.map_or_else(|| corrected_rate(&strata, 1.0 + clustering), Err);
        let labels = sample.labels() as u64;
        let mut explanation = match rate {
            Ok(_) => {
                format!("Corrected by people's labels on {labels} of the {} cases, drawn at random.", summary.cases)
            }
            Err(reason) => format!("The labels do not correct the rate: {reason}."),
        };
        if sample.tuned > 0 {
            explanation += &format!(" {} more, a random half, were spent by `tune` and are left out.", sample.tuned);
        }
        if sample.skipped > 0 && rate.is_ok() {
            explanation += &format!(" It assumes that the {} left blank are like the rest.", sample.skipped);
        }
        Self { rate: rate.ok(), basis: Basis::Sample, labels, explanation }
    }

    fn from_earlier(sample: &Sample, run: String, summary: &Summary) -> Self {
        let error_rates = ErrorRates::measure(sample.passed, join(sample.failed, sample.review));
        let judged = (summary.passed + summary.failed + summary.review) as f64;
        let rate = error_rates.and_then(|rates| match judged > 0.0 {
            true => rates.correct(wilson(summary.passed as f64 / judged, judged / design_effect(summary))),
            false => Err(Undefined("no case was judged")),
        });
        let labels = (sample.labels() - sample.unjudged.labelled) as u64;
        let explanation = match rate.and(error_rates) {
            Ok(ErrorRates { sensitivity, specificity }) => format!(
                "Corrected by the judge's sensitivity ({:.0}%) and specificity ({:.0}%) on {labels} labels of run {run}. \
                 This assumes that it errs on these cases as it did on those; label a sample of this run to check.",
                sensitivity.value * 100.0,
                specificity.value * 100.0
            ),
            Err(reason) => format!("The labels of run {run} do not correct this rate: {reason}."),
        };
        Self { rate: rate.ok(), basis: Basis::EarlierRun { run, error_rates: error_rates.ok() }, labels, explanation }
    }
}

/// How many times the variance of the judge's rate exceeds that of independent cases, read off its interval.
fn design_effect(summary: &Summary) -> f64 {
    let Some(rate) = summary.pass_rate else { return 1.0 };
    let independent = wilson(rate.value, (summary.passed + summary.failed) as f64);
    ((rate.high - rate.low) / (independent.high - independent.low)).powi(2).max(1.0)
}
