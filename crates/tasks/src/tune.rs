//! Fitting a rubric to people's labels.
//!
//! The labels are split in two. Every choice is made on one half, and the one rubric chosen is measured on the other.

mod refit;
mod reword;

use assize_analysis::{
    labels::{Collected, Form, Labelled, Unused, is_for_fitting},
    suite::SuitePlan,
    tuning::Tuning,
    weights::RunRubric,
};
use assize_config::Config;
use assize_core::{Case, Error, Key, Options, Outcome, Result, Rubric, Verdict, builtin, test::Grader, yaml};
use assize_judges::Judge;
use assize_pipeline::Watch;
use assize_stats::agreement::{Gain, Trial, balanced_accuracy, gain};
use assize_store::{Row, Run, Spec, Store, Totals};
use reword::Reworder;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// With fewer, no gain that a rubric could make would stand out from chance.
const MIN_LABELS: usize = 20;
/// Of each half. More would cost calls and memory, and change little.
const MAX_HALF: usize = 1000;
/// The most cases on which a draft of the rubric is tried.
const MAX_TRIED: usize = 200;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct TuneOptions {
    /// In a suite, the grader whose rubric to tune [default: the one that grades the most cases]
    #[arg(long, value_name = "NAME")]
    pub grader: Option<String>,
    /// Fit only the threshold and the embedded judge's calibration, which need no call
    #[arg(long)]
    pub no_calls: bool,
    /// Stop before spending more than this many US dollars
    #[arg(long, value_name = "USD")]
    pub budget: Option<f64>,
}

/// A case on which people reached a verdict.
struct LabelledCase {
    case: Case,
    people: Labelled,
    passed: bool,
}

/// A rubric, what it makes of the cases, and how it differs from the run's.
#[derive(Clone)]
struct Candidate {
    rubric: Rubric,
    outcomes: Vec<Outcome>,
    changes: Vec<String>,
}

/// Over the cases that have an outcome and are not `shown` to the judge as examples.
fn accuracy(cases: &[LabelledCase], outcomes: &[Outcome], shown: &[usize]) -> f64 {
    let pairs = cases.iter().zip(outcomes).enumerate().filter(|(index, _)| !shown.contains(index));
    balanced_accuracy(pairs.map(|(_, (labelled, outcome))| (labelled.passed, outcome.verdict.passed()))).unwrap_or(0.0)
}

/// The cases of one half, and the run's outcomes on them.
type Half = (Vec<LabelledCase>, Vec<Outcome>);

/// Tunes the rubric of `run`. With a gain, the labels that it was fitted to no longer count toward a corrected rate.
/// `given` are the run's judges that cannot be opened by name.
pub async fn tune(
    store: &Store,
    config: &Config,
    run: &Run,
    options: &TuneOptions,
    given: &[Judge],
    watch: &Watch,
) -> Result<Tuning> {
    let old = RunRubric::of(store, run, options.grader.as_deref()).await?;
    let form = Form::of(store, run).await?;
    let found = form.collect().await?;
    let mut notes: Vec<_> = found.unused.iter().map(Unused::to_string).collect();
    let [(fit, outcomes), (held, before)] = split(store, run, found, old.key()).await?;

    let refitted = refit::refit(Candidate { rubric: old.rubric.clone(), outcomes, changes: Vec::new() }, &fit, &form);
    let spec = spec_for(run, &old, options.budget)?;
    let errs = fit.iter().zip(&refitted.outcomes).any(|(case, got)| got.verdict.passed() == Some(!case.passed));
    let (mut totals, mut reworded) = (Totals::default(), None);
    if errs && !options.no_calls && reword::reads_wording(&spec) {
        let reworder = Reworder::open(store, config, run, spec, given, watch).await?;
        let session = &reworder.session;
        let ended = session
            .finish(reworder.improve(&refitted, &fit[..fit.len().min(MAX_TRIED)], &held, &form, &mut notes))
            .await?;
        reworded = ended.unwrap_or_else(|| Err(session.halted()))?;
        totals = store.with_totals(session.run().clone()).await?.totals;
    }
    let new = reworded.unwrap_or_else(|| Candidate {
        outcomes: before.iter().map(|outcome| refit::decide(&refitted.rubric, outcome.clone())).collect(),
        ..refitted
    });

    let gain = measure(&held, &before, &new.outcomes)?;
    let improved = gain.change.low > 0.0;
    if improved {
        notes.push(spend_labels(store, &form, &fit, old.grader.is_none().then_some(&new.rubric)).await?);
        notes.extend(old.grader.map(|Grader { name, .. }| format!("In the suite, replace the grader `{name}` with {{type: llm_rubric, rubric: FILE}}, naming the new file.")));
    }
    let rubric = improved.then(|| written(new.rubric)).transpose()?;
    let (fitted_on, held_out) = (fit.len() as u64, held.len() as u64);
    Ok(Tuning { run: run.id.clone(), improved, gain, fitted_on, held_out, changes: new.changes, rubric, notes, totals })
}

/// The spec of the calls that tuning makes: to the judges of this rubric, with a budget of their own.
fn spec_for(run: &Run, rubric: &RunRubric, budget: Option<f64>) -> Result<Spec> {
    let options = Options { budget, no_cache: false, batch: false, stop_early: None, ..run.spec.options.clone() };
    options.check()?;
    let panel = match rubric.grader.as_ref().and_then(Grader::rubric) {
        Some(judged) => run.spec.task::<SuitePlan>()?.judges.remove(judged.judge.as_deref().unwrap_or_default()),
        None => None,
    };
    Ok(Spec { options, panel: panel.unwrap_or_else(|| run.spec.panel.clone()), ..run.spec.clone() })
}

fn measure(held: &[LabelledCase], before: &[Outcome], after: &[Outcome]) -> Result<Gain> {
    let trial = |((case, before), after): ((&LabelledCase, &Outcome), &Outcome)| Trial {
        people: case.passed,
        before: before.verdict.passed(),
        // As undecided, an error would count as a gain wherever the old rubric was wrong.
        after: if after.verdict == Verdict::Error { Some(!case.passed) } else { after.verdict.passed() },
        cluster: case.people.cluster,
    };
    let trials: Vec<_> = held.iter().zip(before).zip(after).map(trial).collect();
    gain(&trials).map_err(|reason| Error::invalid(reason.0))
}

/// Records that a rubric was fitted to the labels of `fit`, and gives a note that says so. Where people were asked by
/// the old rubric's words, their labels go on counting under the `reworded` one.
async fn spend_labels(
    store: &Store,
    form: &Form<'_>,
    fit: &[LabelledCase],
    reworded: Option<&Rubric>,
) -> Result<String> {
    let used: Vec<_> = fit.iter().map(|case| case.people.content).collect();
    let origin = (!form.may_be_tuned().await?).then(|| form.rubric_key());
    let rewordings = reworded.map(|rubric| form.rewordings(rubric)).unwrap_or_default();
    store.mark_tuned(form.whole().key, origin, &used, &rewordings).await?;
    Ok(format!(
        "This spent the {} labels that it fitted to, a random half. They no longer count toward any corrected rate, this \
         run's included, nor toward agreement under the new rubric. Label more to make up for them.",
        used.len()
    ))
}

/// The cases to fit to and those to hold out. A hash of its group or its content decides a case's half, so related cases
/// stay together, and tuning again never moves a case across.
async fn split(store: &Store, run: &Run, found: Collected, rubric: Option<Key>) -> Result<[Half; 2]> {
    let mut labelled = found.labelled;
    labelled.retain(|case| case.passed().is_some() && !case.judged[0].erred);
    labelled.sort_unstable_by_key(|case| case.content);
    labelled.dedup_by_key(|case| case.content);
    let (fit, held) = labelled.into_iter().partition(|case| is_for_fitting(case.content, case.cluster));
    let halves = [half(store, run, fit, rubric).await?, half(store, run, held, rubric).await?];

    let count = halves[0].0.len() + halves[1].0.len();
    let is_mixed = |(cases, _): &Half| [true, false].iter().all(|one| cases.iter().any(|case| case.passed == *one));
    if count >= MIN_LABELS && halves.iter().all(is_mixed) {
        return Ok(halves);
    }
    let needs = format!("at least {MIN_LABELS} labelled cases, with several passes and several failures among them");
    let error = Error::invalid(format!("tuning needs {needs}, and run {} has {count} labelled", run.id));
    let more = format!("label more with `assize label {} --sample {} --unlabelled`", run.id, (2 * count).max(100));
    Err(Unused::explain(&found.unused, error).help(more))
}

/// Leaves out the cases that the rubric did not decide, such as those that failed a check.
async fn half(store: &Store, run: &Run, mut labelled: Vec<Labelled>, rubric: Option<Key>) -> Result<Half> {
    labelled.truncate(MAX_HALF);
    let positions: Vec<_> = labelled.iter().map(|case| case.position).collect();
    let of_rubric = |(row, people): (Row, Labelled)| {
        let (case, outcome) = match rubric {
            Some(key) => row.outcome.judged_by(key)?,
            None => Some((row.case, row.outcome)).filter(|(_, outcome)| !outcome.failed_a_check())?,
        };
        Some((LabelledCase { case, passed: people.passed() == Some(true), people }, outcome))
    };
    Ok(store.rows_at(run, &positions).await?.into_iter().zip(labelled).filter_map(of_rubric).unzip())
}

/// The rubric as a person would write it: a built-in criterion is named, not spelt out.
fn written(mut rubric: Rubric) -> Result<String> {
    if !rubric.name.ends_with("-tuned") {
        rubric.name += "-tuned";
    }
    for criterion in &mut rubric.criteria {
        let Some(usual) = criterion.builtin.as_deref().map(builtin::criterion).transpose()? else { continue };
        criterion.description = None;
        criterion.needs.retain(|need| !usual.needs.contains(need));
        if criterion.fields == usual.fields {
            criterion.fields.clear();
        }
    }
    yaml::write(&rubric)
}
