//! Agreement on a run: its verdicts and grades against every label that its cases have.

use assize_core::{Error, Result};
use assize_stats::agreement::{Row, Setup, Weight};
use assize_store::{Kind, Label, Run, Store};
use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;

use super::{Report, Section};
use crate::{
    labels::{Collected, Column, Form, Labelled, MAX_SAMPLE, Unused, is_for_fitting},
    summary::{Basis, Summary},
};

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunOptions {
    /// Columns of the run's file with people's ratings. They replace every other label.
    pub human: Vec<String>,
    /// A column of the run's file with another judge's verdicts, which are measured in place of the run's own.
    pub predicted: Option<String>,
    /// A column of the run's file, whose values are measured one by one in place of the criteria.
    pub by: Option<String>,
    /// The user vouches that the labelled cases were drawn at random, though not by `assize label`.
    pub random_sample: bool,
    /// For the alternative annotator test; 0.2 when unset.
    pub allowance: Option<f64>,
}

pub async fn run(store: &Store, run: &Run, options: &RunOptions) -> Result<Report> {
    let (mut form, allowance) = (Form::of(store, run).await?, super::allowance(options.allowance)?);
    let named = !options.human.is_empty();
    if named {
        form.rate_by(&options.human)?;
    }
    let by_column = options.by.as_deref().map(|name| Column::named(run, name)).transpose()?;
    let predicted = options.predicted.as_deref().map(|name| Column::named(run, name)).transpose()?;
    let (mut found, mut notes) = (form.collect_by(by_column.as_ref(), predicted.as_ref()).await?, Vec::new());
    let labelled =
        |found: &Collected, question: usize| found.labelled.iter().any(|case| !case.labels[question].is_empty());
    // Reviewers pick their cases and see the verdict, so their decisions are not mixed with labels.
    let from_reviews = !named && !labelled(&found, 0) && found.labelled.iter().any(|case| case.review.is_some());
    if from_reviews {
        found.labelled.iter_mut().for_each(|case| case.labels[0].extend(case.review.take()));
        notes.push("These are reviewers' decisions on cases that they picked, made with the verdict in view. Label a blind random sample to measure the judge.".to_owned());
    }
    if !(0..form.questions.len()).any(|question| labelled(&found, question)) {
        let error = Error::invalid(format!("no case of run {} has a label", run.id));
        return Err(Unused::explain(&found.unused, error).help(format!(
            "draw a sample with `assize label {} --sample 100`, or name its file's columns of ratings with --human",
            run.id
        )));
    }
    notes.extend(found.unused.iter().map(Unused::to_string));
    let with_label = |found: &Collected| found.labelled.iter().filter(|case| !case.labels[0].is_empty()).count() as u64;
    let unlabelled = run.spec.input.cases.saturating_sub(with_label(&found));
    let tuned = store.tuned(form.whole().key).await?;
    let spent = found.labelled.iter().filter(|case| tuned.contains(&case.content)).count();
    if spent > 0 && predicted.is_none() && form.may_be_tuned().await? {
        if spent < found.labelled.len() {
            notes.push(format!("{spent} labelled cases are left out, since `tune` fitted a rubric to them."));
            forget(&mut found, |case| tuned.contains(&case.content));
        } else {
            notes.push("`tune` fitted a rubric to all these labels, so they flatter it.".to_owned());
        }
    }

    let vouched = options.random_sample && !from_reviews;
    let setup = |index: usize, random_sample: bool| Setup {
        random_sample,
        allowance,
        ..Setup::new(form.questions[index].kind.level(), Vec::new())
    };
    let as_drawn = vouched && spent == 0;
    let mut overall = measure(&found, 0, None, setup(0, as_drawn));
    let mut by: IndexMap<_, _> = if by_column.is_some() {
        let part = |(at, name): (usize, &String)| (name.clone(), measure(&found, 0, Some(at), setup(0, as_drawn)));
        found.parts.names().enumerate().map(part).collect()
    } else {
        let criteria = (1..form.questions.len()).filter(|index| predicted.is_none() && labelled(&found, *index));
        criteria
            .map(|index| (form.questions[index].name.clone(), measure(&found, index, None, setup(index, false))))
            .collect()
    };
    let figures = &mut overall.figures;
    if vouched && keep_failed_checks(&mut found) {
        figures.corrected_rate = measure(&found, 0, None, setup(0, as_drawn)).figures.corrected_rate;
        for (at, part) in by.values_mut().enumerate().filter(|_| by_column.is_some()) {
            part.figures.corrected_rate = measure(&found, 0, Some(at), setup(0, as_drawn)).figures.corrected_rate;
        }
        notes.push("In the corrected rate, cases that failed a check or had no answer stay failed.".to_owned());
    }
    if let Some(accuracy) = figures.accuracy.filter(|_| figures.corrected_rate.is_none()) {
        figures.ask_for_labels("Accuracy", accuracy, figures.n, Some(unlabelled));
    }
    if vouched && spent > 0 {
        // The whole half goes, so that a hash alone decides what remains.
        forget(&mut found, |case| tuned.contains(&case.content) || is_for_fitting(case.content, case.cluster));
        let rest = measure(&found, 0, None, setup(0, true)).figures;
        figures.corrected_rate = rest.corrected_rate;
        figures.undefined.remove("corrected_rate");
        figures.undefined.extend(rest.undefined.into_iter().filter(|(name, _)| name == "corrected_rate"));
        if let Some(rate) = rest.corrected_rate {
            figures.ask_for_labels("The corrected rate", rate, with_label(&found), Some(unlabelled));
            notes.push("The corrected rate leaves out the random half of the labels that `tune` spent.".to_owned());
        }
    }
    let (drawn, mut correction) = (form.drawn_and_labelled().await?, None);
    if run.kind != Kind::Compare && !named && predicted.is_none() {
        let summary = Summary::of(store, run).await?;
        notes.extend(summary.labelled.and_then(|bounds| bounds.note(&summary)));
        correction = summary.correction.filter(|_| !vouched);
    }
    if let Some(correction) = &correction {
        figures.corrected_rate = correction.rate;
        figures.undefined.remove("corrected_rate");
        if let (Some(rate), Basis::Sample) = (correction.rate, &correction.basis) {
            let left = run.spec.input.cases.saturating_sub(drawn);
            figures.ask_for_labels("The corrected rate", rate, correction.labels, Some(left));
        }
    } else if vouched && figures.corrected_rate.is_some() {
        notes.push("--random-sample holds for this result alone. Reports and gates are corrected by a sample that `assize label` drew.".to_owned());
    } else if run.kind != Kind::Compare
        && !vouched
        && !from_reviews
        && predicted.is_none()
        && figures.left_out.unlabelled > 0
    {
        notes.push(format!(
            "A corrected rate needs labels drawn at random: draw some with `assize label {}`, or add --random-sample if these were.",
            run.id
        ));
    }
    figures.advice.extend(notes);
    let next_sample = figures.more_labels.map(|more| drawn + more).filter(|size| *size <= MAX_SAMPLE && !named);
    Ok(Report {
        file: None,
        run: Some(run.id.clone()),
        judge: options.predicted.clone().or_else(|| Some(run.spec.panel_names().join(", "))),
        correction,
        next_sample,
        overall,
        by,
    })
}

/// Turns the labels that pass a case which failed a check into failures. Gives whether there were any.
fn keep_failed_checks(found: &mut Collected) -> bool {
    let failed = found.labelled.iter_mut().filter(|case| case.judged[0].failed_a_check);
    let mut passing: Vec<_> = failed.flat_map(|case| &mut case.labels[0]).filter(|label| label.rating != 0.0).collect();
    passing.iter_mut().for_each(|label| label.rating = 0.0);
    !passing.is_empty()
}

fn forget(found: &mut Collected, which: impl Fn(&Labelled) -> bool) {
    for case in found.labelled.iter_mut().filter(|case| which(case)) {
        case.labels.iter_mut().for_each(Vec::clear);
    }
}

/// Measures the question at `index`, on one part of the cases or on all. The raters of `setup` are filled in.
fn measure(found: &Collected, index: usize, part: Option<usize>, setup: Setup) -> Section {
    let within = |at: usize| part.is_none_or(|part| part == at);
    let cases: Vec<_> = found.labelled.iter().filter(|case| within(case.part)).collect();
    let mut raters: IndexSet<_> = cases.iter().flat_map(|case| &case.labels[index]).map(|label| &label.rater).collect();
    raters.sort_unstable();
    let ratings = |labels: &[Label]| {
        let mut humans = vec![None; raters.len()];
        for label in labels {
            raters.get_index_of(&label.rater).into_iter().for_each(|rater| humans[rater] = Some(label.rating));
        }
        humans
    };
    let labelled = cases.iter().map(|case| Row {
        humans: ratings(&case.labels[index]),
        judge: case.judged[index].rating,
        weight: Weight { count: 1.0, cluster: case.cluster },
    });
    let rest =
        found.rest.iter().filter(|(key, _)| index == 0 && within(key.0)).map(|(&(_, cluster, rating), &count)| Row {
            humans: Vec::new(),
            judge: rating.map(f64::from_bits),
            weight: Weight { count: count as f64, cluster },
        });
    let rows: Vec<_> = labelled.chain(rest).collect();
    let samples = rows
        .iter()
        .zip(&cases)
        .map(|(row, case)| (row, case.id.as_str(), Some(case.judged[index].explanation.as_str())));
    let mut section = Section::new(&rows, &Setup { raters: raters.into_iter().cloned().collect(), ..setup }, samples);
    if index > 0 {
        // Over the labelled cases alone, it would pass for the criterion's rate in the run.
        section.figures.judge_rate = None;
    }
    section
}
