//! Agreement on a run: its verdicts and grades against every label that its cases have.

use assize_stats::agreement::{Row, Setup, Weight, more_labels};
use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;

use super::{Report, Section};
use crate::{
    Error, Kind, Result, Run, Store,
    labels::{Basis, Collected, Form, Label, Question},
    summary::Summary,
};

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunOptions {
    /// The user vouches that the labelled cases were drawn at random, though not by `assize label`.
    pub random_sample: bool,
    /// For the alternative annotator test; 0.2 when unset.
    pub allowance: Option<f64>,
}

pub async fn run(store: &Store, run: &Run, options: &RunOptions) -> Result<Report> {
    let (form, allowance) = (Form::of(store, run).await?, super::allowance(options.allowance)?);
    let (mut found, mut notes) = (form.collect().await?, Vec::new());
    let labelled =
        |found: &Collected, question: usize| found.labelled.iter().any(|case| !case.labels[question].is_empty());
    // Reviewers pick their cases and see the verdict, so their decisions are not mixed with labels.
    let from_reviews = !labelled(&found, 0) && found.labelled.iter().any(|case| case.review.is_some());
    if from_reviews {
        found.labelled.iter_mut().for_each(|case| case.labels[0].extend(case.review.take()));
        notes.push("These are reviewers' decisions on cases that they picked, made with the verdict in view. Label a blind random sample to measure the judge.".to_owned());
    }
    if !(0..form.questions.len()).any(|question| labelled(&found, question)) {
        return Err(Error::invalid(format!("no case of run {} has a label", run.id))
            .help(format!("draw a sample with `assize label {} --sample 100`", run.id)));
    }
    let tuned = store.tuned(form.whole().key).await?;
    let (seen, unseen): (Vec<_>, Vec<_>) = found.labelled.iter_mut().partition(|case| tuned.contains(&case.content));
    if !seen.is_empty() && !unseen.is_empty() {
        notes.push(format!("{} labelled cases are left out, since `tune` fitted a rubric to them.", seen.len()));
        seen.into_iter().for_each(|case| case.labels.iter_mut().for_each(Vec::clear));
    } else if !seen.is_empty() {
        notes.push("`tune` fitted a rubric to all these labels, so they flatter it.".to_owned());
    }

    let vouched =
        options.random_sample && !from_reviews && found.labelled.iter().any(|case| !tuned.contains(&case.content));
    let section = |index, question: &Question, random_sample| {
        measure(&found, index, Setup { random_sample, allowance, ..Setup::new(question.kind.level(), Vec::new()) })
    };
    let mut overall = section(0, form.whole(), vouched);
    let criteria = form.questions.iter().enumerate().skip(1).filter(|(index, _)| labelled(&found, *index));
    let by: IndexMap<_, _> =
        criteria.map(|(index, question)| (question.name.clone(), section(index, question, false))).collect();
    let correction = match run.kind {
        Kind::Compare => None,
        _ if vouched => None,
        _ => Summary::of(store, run).await?.correction,
    };
    let figures = &mut overall.figures;
    if let Some(correction) = &correction {
        figures.corrected_rate = correction.rate;
        figures.undefined.remove("corrected_rate");
        if let (Some(rate), Basis::Sample) = (correction.rate, &correction.basis) {
            let left = run.spec.input.cases.saturating_sub(correction.labels);
            figures.advice.retain(|advice| !advice.starts_with("Accuracy is known"));
            figures.advice.extend(more_labels("The corrected rate", rate, correction.labels, Some(left)));
        }
    } else if run.kind != Kind::Compare && !vouched && !from_reviews && figures.left_out.unlabelled > 0 {
        notes.push(format!(
            "A corrected rate needs labels drawn at random: draw some with `assize label {}`, or add --random-sample if these were.",
            run.id
        ));
    }
    figures.advice.extend(notes);
    Ok(Report {
        file: None,
        run: Some(run.id.clone()),
        judge: Some(run.spec.panel_names().join(", ")),
        correction,
        overall,
        by,
    })
}

/// Measures the question at `index`. The raters of `setup` are filled in.
fn measure(found: &Collected, index: usize, setup: Setup) -> Section {
    let mut raters: IndexSet<_> =
        found.labelled.iter().flat_map(|case| &case.labels[index]).map(|label| &label.rater).collect();
    raters.sort_unstable();
    let ratings = |labels: &[Label]| {
        let mut humans = vec![None; raters.len()];
        for label in labels {
            raters.get_index_of(&label.rater).into_iter().for_each(|rater| humans[rater] = Some(label.rating));
        }
        humans
    };
    let labelled = found.labelled.iter().map(|case| Row {
        humans: ratings(&case.labels[index]),
        judge: case.judged[index].rating,
        weight: Weight { count: 1.0, cluster: case.cluster },
    });
    let rest = found.rest.iter().filter(|_| index == 0).map(|(&(cluster, rating), &count)| Row {
        humans: Vec::new(),
        judge: rating.map(f64::from_bits),
        weight: Weight { count: count as f64, cluster },
    });
    let rows: Vec<_> = labelled.chain(rest).collect();
    let samples = rows
        .iter()
        .zip(&found.labelled)
        .map(|(row, case)| (row, case.id.as_str(), Some(case.judged[index].explanation.as_str())));
    let mut section = Section::new(&rows, &Setup { raters: raters.into_iter().cloned().collect(), ..setup }, samples);
    if index > 0 {
        // Over the labelled cases alone, it would pass for the criterion's rate in the run.
        section.figures.judge_rate = None;
    }
    section
}
