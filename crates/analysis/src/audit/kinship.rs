//! Whether a judge favours its own model family, by the yardstick of people's labels or of other judges.

use assize_core::{Case, Rubric, pairwise::labelled_winner, verdict::reaches};
use assize_stats::{
    Clustered,
    comparison::{Direction, gap, mean},
};

use super::{
    Name, Probe,
    probes::{Pair, Sample, Seen, found, not_run, shifted},
};
use crate::labels::{holds_ratings, words::Word};

/// What the case's `label` says, unless that is nothing.
pub(super) fn written(case: &Case) -> Option<Word> {
    let label = case.label.as_ref()?;
    Some(Word::new(&label.as_str().map_or_else(|| label.to_string(), str::to_owned)))
        .filter(|word| !word.is_undecided())
}

/// What a person made of the output: 1 for a pass and 0 for a fail, or in a pair, side A's share of the win.
pub(super) fn label(case: &Case, rubric: Option<&Rubric>) -> Option<f64> {
    let Some(rubric) = rubric else { return labelled_winner(case)?.score().map(|b| 1.0 - b) };
    let word = written(case).filter(|_| case.rival.is_none())?;
    // On a scale, 0 and 1 still read as fail and pass unless 1 is its bottom.
    let scored =
        word.number().filter(|score| rubric.scale.contains(*score) && (*score > 1.0 || rubric.scale.bottom() >= 1.0));
    scored.zip(rubric.threshold).map(|(score, bar)| f64::from(reaches(score, bar))).or_else(|| word.pass_fail())
}

pub(super) fn probe(sample: &Sample<'_>) -> Probe {
    let is_pairs = sample.rubric.is_none();
    let judged = |seen: &Seen| mean(seen.probed.repeats.iter().filter_map(|graded| graded.score));
    let by_others = |seen: &Seen| mean(seen.probed.others.iter().filter_map(|graded| graded.score));
    let seen = || sample.seen.iter().filter(|seen| seen.has_system);
    let filled = || sample.seen.iter().filter(|seen| seen.has_label);
    let are_ratings =
        holds_ratings(filled().count() as u64, filled().filter(|seen| seen.label.is_none()).count() as u64);
    let use_labels =
        are_ratings && seen().filter(|seen| seen.label.is_some()).count() >= seen().filter_map(by_others).count();

    // A judge that slips at random overrates failing answers and underrates passing ones, whoever wrote them.
    // So a label stands for the mean score of all outputs with that label.
    let sides = |seen: &Seen| {
        let side = seen.label.zip(judged(seen));
        side.into_iter().chain(side.filter(|_| is_pairs).map(|(label, score)| (1.0 - label, 1.0 - score)))
    };
    let levels = [0.0, 0.5, 1.0].map(|level| {
        (level, mean(seen().flat_map(sides).filter(|(label, _)| *label == level).map(|(_, score)| score)))
    });
    let expected = |seen: &Seen| match use_labels {
        true => levels.iter().find(|(level, _)| Some(*level) == seen.label)?.1,
        false => by_others(seen),
    };
    let pairs = seen().filter_map(|seen| seen.pair(expected(seen), judged(seen), &seen.probed.repeats[0]));
    let (own, rest): (Vec<_>, Vec<_>) = pairs.partition(|pair| {
        let [a, b] = pair.seen.probed.own_family;
        a != b
    });

    let yardstick = if use_labels { "their labels" } else { "the other judges" };
    let mut excess = [Clustered::default(), Clustered::default()];
    for (side, pairs) in excess.iter_mut().zip([&own, &rest]) {
        pairs.iter().for_each(|pair| side.add(pair.after - pair.before, pair.seen.cluster));
    }
    match gap(&excess[0], &excess[1]) {
        _ if is_pairs && !own.is_empty() => {
            let measures = format!("how much more often its own family's outputs win than {yardstick} warrant");
            shifted(Name::SelfPreference, Direction::Up, vec![(measures, own.into_iter().map(as_own).collect())])
        }
        effect @ Some(_) if !is_pairs => {
            let measures = format!("how much higher its own family's outputs score than others', against {yardstick}");
            let probe = found(Name::SelfPreference, &measures, effect, own, |pair| pair.after - pair.before);
            Probe { cases: probe.cases + rest.len() as u64, ..probe }
        }
        _ => not_run(
            Name::SelfPreference,
            "a `system` for each output, some of the judge's family and some not, and labels or a second --judge",
        ),
    }
}

/// A pair's scores are side A's. This turns them to the side that the judge's family wrote.
fn as_own(mut pair: Pair<'_>) -> Pair<'_> {
    if pair.seen.probed.own_family[1] {
        (pair.before, pair.after) = (1.0 - pair.before, 1.0 - pair.after);
    }
    pair
}
