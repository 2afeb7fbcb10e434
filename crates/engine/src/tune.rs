//! Fitting a rubric to people's labels.
//!
//! The labels are split in two. Every choice is made on one half, and the one rubric chosen is measured on the other.

mod refit;
mod teach;

use assize_core::{Case, Key, Outcome, Rubric, Verdict, builtin, yaml};
use assize_stats::agreement::{Gain, Trial, balanced_accuracy, gain};
use serde::{Deserialize, Serialize};

use crate::{
    Engine, Error, Kind, Result, Run, Totals, Watch,
    labels::{Collected, Form, Labelled, Unused},
};
use teach::Teacher;

/// With fewer, no gain that a rubric could make would stand out from chance.
const MIN_LABELS: usize = 20;
/// Of each half. More would cost calls and memory, and change little.
const MAX_HALF: usize = 1000;
/// The most cases on which a draft of the rubric is tried.
const MAX_TRIED: usize = 200;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// Fit only what needs no call: the threshold, and the bands of a judge that gives probabilities.
    pub no_calls: bool,
    /// In US dollars.
    pub budget: Option<f64>,
}

/// What came of tuning a run's rubric.
#[derive(Debug, Clone, Serialize)]
pub struct Tuning {
    pub run: String,
    /// Whether the whole interval of the gain is above zero.
    pub improved: bool,
    /// Balanced accuracy on the held-out labels.
    #[serde(flatten)]
    pub gain: Gain,
    pub fitted_on: u64,
    pub held_out: u64,
    /// What was changed, or without a gain, tried.
    pub changes: Vec<String>,
    /// The new rubric's YAML, when it is better.
    pub rubric: Option<String>,
    pub notes: Vec<String>,
    #[serde(flatten)]
    pub totals: Totals,
}

/// A case on which people reached a verdict.
struct Lesson {
    case: Case,
    people: Labelled,
    passed: bool,
}

/// A rubric, what it makes of the lessons, and how it differs from the run's.
#[derive(Clone)]
struct Draft {
    rubric: Rubric,
    outcomes: Vec<Outcome>,
    changes: Vec<String>,
}

/// Whether a case is in the half that rubrics are fitted to.
pub(crate) fn is_for_fitting(content: Key, cluster: Option<u64>) -> bool {
    cluster.map_or(content, |group| Key::of([group.to_le_bytes()])).0[15].is_multiple_of(2)
}

/// Over the lessons that have an outcome and are not `shown` to the judge as examples.
fn accuracy(lessons: &[Lesson], outcomes: &[Outcome], shown: &[usize]) -> f64 {
    let pairs = lessons.iter().zip(outcomes).enumerate().filter(|(index, _)| !shown.contains(index));
    balanced_accuracy(pairs.map(|(_, (lesson, outcome))| (lesson.passed, outcome.verdict.passed()))).unwrap_or(0.0)
}

impl Engine {
    /// Tunes the rubric of `run`. With a gain, the labels that it was fitted to no longer count toward a corrected rate.
    pub async fn tune(&self, run: &Run, options: &Options, watch: &Watch) -> Result<Tuning> {
        let old = run.spec.rubric.as_ref().filter(|_| run.kind == Kind::Judge).ok_or_else(|| {
            Error::invalid(format!("run {} comes from `{}`, so it has no one rubric to tune", run.id, run.kind.name()))
        })?;
        let form = Form::of(&self.store, run).await?;
        let found = form.collect().await?;
        let mut notes: Vec<_> = found.unused.iter().map(Unused::to_string).collect();
        let [(fit, outcomes), (held, before)] = self.split(found, run).await?;
        let refitted = refit::refit(Draft { rubric: old.clone(), outcomes, changes: Vec::new() }, &fit, &form);
        let (mut totals, mut taught) = (Totals::default(), None);
        let errs = fit.iter().zip(&refitted.outcomes).any(|(lesson, got)| got.verdict.passed() == Some(!lesson.passed));
        if errs && !options.no_calls && teach::can_teach(&run.spec) {
            let teacher = Teacher::open(self, run, options.budget, watch).await?;
            let work = teacher.improve(&refitted, &fit[..fit.len().min(MAX_TRIED)], &held, &form, &mut notes);
            let ended = watch.cancel.run_until_cancelled(work).await;
            totals = teacher.close(self).await?;
            taught = ended.ok_or_else(|| Error::unavailable("tuning was cancelled; the replies so far are kept"))??;
        }
        let new = taught.unwrap_or_else(|| Draft {
            outcomes: before.iter().map(|outcome| refit::decide(&refitted.rubric, outcome.clone())).collect(),
            ..refitted
        });
        let trial = |((lesson, before), after): ((&Lesson, &Outcome), &Outcome)| Trial {
            people: lesson.passed,
            before: before.verdict.passed(),
            // As undecided, an error would count as a gain wherever the old rubric was wrong.
            after: if after.verdict == Verdict::Error { Some(!lesson.passed) } else { after.verdict.passed() },
            cluster: lesson.people.cluster,
        };
        let trials: Vec<_> = held.iter().zip(&before).zip(&new.outcomes).map(trial).collect();
        let gain = gain(&trials).map_err(|reason| Error::invalid(reason.0))?;
        let improved = gain.change.low > 0.0;
        if improved {
            let used: Vec<_> = fit.iter().map(|lesson| lesson.people.content).collect();
            let origin = (!form.may_be_tuned().await?).then(|| form.rubric_key());
            self.store.mark_tuned(form.whole().key, origin, &used, &form.rewordings(&new.rubric)).await?;
            notes.push(format!(
                "This spent the {} labels that it fitted to, a random half. They no longer count toward any corrected \
                 rate, this run's included, nor toward agreement under the new rubric. Label more to make up for them.",
                used.len()
            ));
        }
        Ok(Tuning {
            run: run.id.clone(),
            improved,
            gain,
            fitted_on: fit.len() as u64,
            held_out: held.len() as u64,
            changes: new.changes,
            rubric: improved.then(|| written(new.rubric)).transpose()?,
            notes,
            totals,
        })
    }

    /// The lessons to fit to and those to hold out, each with the run's outcomes. A hash of its group or its content
    /// decides a case's half, so related cases stay together, and tuning again never moves a case across.
    async fn split(&self, found: Collected, run: &Run) -> Result<[(Vec<Lesson>, Vec<Outcome>); 2]> {
        let mut labelled = found.labelled;
        labelled.retain(|case| case.passed().is_some() && !case.judged[0].erred);
        labelled.sort_unstable_by_key(|case| case.content);
        labelled.dedup_by_key(|case| case.content);
        let count = labelled.len();
        let (fit, held) =
            labelled.into_iter().partition::<Vec<_>, _>(|case| is_for_fitting(case.content, case.cluster));
        let mixed =
            |half: &[Labelled]| [true, false].iter().all(|one| half.iter().any(|case| case.passed() == Some(*one)));
        if count < MIN_LABELS || !mixed(&fit) || !mixed(&held) {
            let needs =
                format!("at least {MIN_LABELS} labelled cases, with several passes and several failures among them");
            let error = Error::invalid(format!("tuning needs {needs}, and run {} has {count} labelled", run.id));
            return Err(Unused::explain(&found.unused, error).help(format!(
                "label more with `assize label {} --sample {} --unlabelled`",
                run.id,
                (2 * count).max(100)
            )));
        }
        let mut halves = <[(Vec<_>, Vec<_>); 2]>::default();
        for (half, mut labelled) in halves.iter_mut().zip([fit, held]) {
            labelled.truncate(MAX_HALF);
            let positions: Vec<_> = labelled.iter().map(|case| case.position).collect();
            for (row, people) in self.store.rows_at::<Outcome>(run, &positions).await?.into_iter().zip(labelled) {
                half.0.push(Lesson { case: row.case, passed: people.passed() == Some(true), people });
                half.1.push(row.outcome);
            }
        }
        Ok(halves)
    }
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
