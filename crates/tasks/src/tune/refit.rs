//! The changes to a rubric that need no call: its threshold, and the bands of a judge that gives probabilities.

use assize_analysis::labels::Form;
use assize_core::{
    Bands, Grade, Outcome, Rubric, Status, show_score,
    verdict::{reaches, reweigh},
};
use assize_stats::agreement::fit_bands;

use super::{Candidate, LabelledCase, accuracy};

/// The most thresholds that are tried.
const MAX_CUTS: usize = 200;
/// The fewest passes, and the fewest failures, that a criterion's bands are fitted to.
const MIN_OF_EACH: usize = 3;

/// The candidate with each change that makes it agree better with the cases.
pub(super) fn refit(mut candidate: Candidate, cases: &[LabelledCase], form: &Form<'_>) -> Candidate {
    for index in 0..candidate.rubric.criteria.len() {
        if let Some(bands) = bands(&candidate, cases, index, form) {
            let mut rubric = candidate.rubric.clone();
            rubric.criteria[index].bands = Some(bands);
            let (name, Bands { fail, pass }) = (&rubric.criteria[index].name, bands);
            let change =
                format!("Recalibrated {name}: it fails below a probability of {fail}, and passes from {pass}.");
            candidate = best(candidate, cases, [(rubric, change)]);
        }
    }
    let Some(old) = candidate.rubric.threshold else { return candidate };
    let rubric = candidate.rubric.clone();
    let with = |cut: f64| {
        let change = format!("Moved the threshold from {} to {}.", show_score(old), show_score(cut));
        (Rubric { threshold: Some(cut), ..rubric.clone() }, change)
    };
    let cuts = cuts(&candidate.outcomes, old);
    best(candidate, cases, cuts.into_iter().map(with))
}

/// The first of the `options` that agrees best, if it beats `candidate`.
fn best(
    mut candidate: Candidate,
    cases: &[LabelledCase],
    options: impl IntoIterator<Item = (Rubric, String)>,
) -> Candidate {
    let (mut most, mut chosen) = (accuracy(cases, &candidate.outcomes, &[]), None);
    for (rubric, change) in options {
        let outcomes: Vec<_> = candidate.outcomes.iter().map(|outcome| decide(&rubric, outcome.clone())).collect();
        let agreed = accuracy(cases, &outcomes, &[]);
        if agreed > most {
            (most, chosen) = (agreed, Some((rubric, outcomes, change)));
        }
    }
    if let Some((rubric, outcomes, change)) = chosen {
        (candidate.rubric, candidate.outcomes) = (rubric, outcomes);
        candidate.changes.push(change);
    }
    candidate
}

/// A round number near the middle of each gap between scores, nearest to the `old` threshold first.
fn cuts(outcomes: &[Outcome], old: f64) -> Vec<f64> {
    let mut scores: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.score).collect();
    scores.sort_by(f64::total_cmp);
    scores.dedup();
    let between = |pair: &[f64]| {
        let rounded = [1.0, 10.0, 100.0].map(|steps| (pair[0].midpoint(pair[1]) * steps).round() / steps);
        rounded.into_iter().find(|cut| !reaches(pair[0], *cut) && reaches(pair[1], *cut))
    };
    let mut cuts: Vec<_> = scores.windows(2).step_by(scores.len() / MAX_CUTS + 1).filter_map(between).collect();
    cuts.sort_by(|a, b| (a - old).abs().total_cmp(&(b - old).abs()));
    cuts
}

/// Without a label of its own, a criterion passes in a case that people passed. In one that they failed, the failure
/// is put down to the criterion that the judge doubted most.
fn bands(candidate: &Candidate, cases: &[LabelledCase], index: usize, form: &Form<'_>) -> Option<Bands> {
    let criterion = &candidate.rubric.criteria[index];
    let point = |(labelled, outcome): (&LabelledCase, &Outcome)| {
        let chance = outcome.grades.iter().find(|grade| grade.criterion == criterion.name)?.probability?;
        if chance == Bands::WITHHELD {
            return None;
        }
        let weakest = outcome.grades.iter().filter_map(|grade| grade.probability).all(|other| other >= chance);
        let own = labelled.people.score(form, index).map(|score| reaches(score, candidate.rubric.bar(criterion)));
        Some((chance, own.or((labelled.passed || weakest).then_some(labelled.passed))?))
    };
    let points: Vec<_> = cases.iter().zip(&candidate.outcomes).filter_map(point).collect();
    let passes = points.iter().filter(|(_, passed)| *passed).count();
    let (fail, pass) = fit_bands(&points);
    let round = |chance: f64| (chance * 1e4).round() / 1e4;
    (passes.min(points.len() - passes) >= MIN_OF_EACH).then(|| Bands { fail: round(fail), pass: round(pass) })
}

/// What a stored outcome would have been under `rubric`, whose requests must be the same.
pub(super) fn decide(rubric: &Rubric, mut outcome: Outcome) -> Outcome {
    let votes = outcome.votes.iter_mut().flat_map(|vote| &mut vote.grades);
    for grade in outcome.grades.iter_mut().chain(votes) {
        let bands = rubric.criteria.iter().find(|criterion| criterion.name == grade.criterion).and_then(|c| c.bands);
        if let Some((bands, probability)) = bands.zip(grade.probability) {
            let passes = bands.passes(probability);
            let score = passes.map(|passes| if passes { rubric.scale.top() } else { rubric.scale.bottom() });
            *grade = Grade { score, status: passes.map_or(Status::Review, Status::of), ..std::mem::take(grade) };
        }
    }
    reweigh(rubric, outcome)
}
