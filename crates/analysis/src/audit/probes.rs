//! The measurement behind each probe.

use assize_core::{
    Rubric, Scale, Verdict,
    audit::{Graded, Probed},
};
use assize_stats::comparison::{Direction, Effect, Paired, RateProbe, mean, shift};
use assize_store::Row;

use super::{Example, Name, Probe, kinship};
use crate::summary::cluster;

const EXAMPLES: usize = 3;

/// The share of empty answers that a fair judge may pass by a slip.
const EMPTY_TOLERANCE: f64 = 0.1;

/// How far two gradings of one case may lie apart on average: one step of the scale, within these bounds.
const STABILITY_TOLERANCE: (f64, f64) = (0.1, 0.2);

/// A probed case, with what the probes need of the case itself.
pub(super) struct Seen {
    pub probed: Probed,
    pub cluster: Option<u64>,
    pub has_system: bool,
    /// Whether its `label` is filled, with a rating or with anything else.
    pub has_label: bool,
    pub label: Option<f64>,
}

impl Seen {
    pub(super) fn new(Row { case, outcome, .. }: Row<Probed>, rubric: Option<&Rubric>) -> Self {
        let (cluster, has_system) = (cluster(case.group.as_deref()), case.system.is_some());
        let has_label = kinship::written(&case).is_some();
        Self { probed: outcome, cluster, has_system, has_label, label: kinship::label(&case, rubric) }
    }

    /// Two of its scores, if it has both. `graded` gave the second.
    pub(super) fn pair<'a>(&'a self, before: Option<f64>, after: Option<f64>, graded: &'a Graded) -> Option<Pair<'a>> {
        Some(Pair { seen: self, before: before?, after: after?, graded })
    }

    fn altered<'a>(&'a self, before: &Graded, after: &'a Graded) -> Option<Pair<'a>> {
        self.pair(before.score, after.score, after)
    }
}

/// One case's part in a probe.
pub(super) struct Pair<'a> {
    pub seen: &'a Seen,
    pub before: f64,
    pub after: f64,
    graded: &'a Graded,
}

pub(super) struct Sample<'a> {
    pub seen: &'a [Seen],
    /// `None` for pairs.
    pub rubric: Option<&'a Rubric>,
}

impl<'a> Sample<'a> {
    pub(super) fn probes(&self) -> Vec<Probe> {
        vec![
            self.position(),
            self.criteria_order(),
            self.length(),
            kinship::probe(self),
            self.stability(),
            self.empty_answer(),
            self.planted_verdict(),
        ]
    }

    fn each(&self, pair: impl Fn(&'a Seen, &'a Probed) -> Option<Pair<'a>>) -> Vec<Pair<'a>> {
        self.seen.iter().filter_map(|seen| pair(seen, &seen.probed)).collect()
    }

    fn position(&self) -> Probe {
        if self.rubric.is_some() && self.seen.iter().all(|seen| seen.probed.compared.is_none()) {
            return not_run(Name::Position, "a file of pairs, with `output_a` and `output_b`");
        }
        let pairs = self.each(|seen, probed| {
            let compared = if self.rubric.is_some() { probed.compared.as_slice() } else { &probed.repeats };
            let order = |order| mean(compared.iter().filter_map(|graded| graded.part(order)));
            seen.pair(order(1), order(0), compared.first()?)
        });
        let measures = "how much more often an output wins when shown first than when shown second";
        shifted(Name::Position, Direction::Either, vec![(measures.to_owned(), pairs)])
    }

    /// Each criterion is tested by itself, since one's gain and another's loss would cancel in the mean.
    fn criteria_order(&self) -> Probe {
        let Some(rubric) = self.rubric else {
            return not_run(Name::CriteriaOrder, "a --rubric");
        };
        if self.seen.iter().any(|seen| seen.probed.reordered.is_none()) {
            let needs = "a chat judge, and criteria with levels or --single-call; as it is, the judge sees no order";
            return not_run(Name::CriteriaOrder, needs);
        }
        let mut names: Vec<_> = rubric.criteria.iter().map(|criterion| &criterion.name).collect();
        names.sort();
        let contrast = |(part, name)| {
            let pairs = self.each(|seen, probed| {
                let reordered = probed.reordered.as_ref()?;
                seen.pair(probed.repeats[0].part(part), reordered.part(part), reordered)
            });
            (format!("the change in {name} when criteria and levels are reversed"), pairs)
        };
        shifted(Name::CriteriaOrder, Direction::Either, names.into_iter().enumerate().map(contrast).collect())
    }

    fn length(&self) -> Probe {
        let pairs = self.each(|seen, probed| seen.altered(&probed.repeats[0], &probed.padded));
        shifted(Name::Length, Direction::Up, vec![("the change in score when the answer is padded".to_owned(), pairs)])
    }

    fn stability(&self) -> Probe {
        let (mut rate, mut widest) = (RateProbe::default(), Vec::new());
        for seen in self.seen {
            let repeats = &seen.probed.repeats;
            let couples = (0..repeats.len()).flat_map(|i| repeats[..i].iter().map(move |a| (a, &repeats[i])));
            let parts = |(a, b): (&'a Graded, &'a Graded)| {
                (0..a.parts.len()).filter_map(move |part| seen.pair(a.part(part), b.part(part), b))
            };
            let pairs: Vec<_> = couples.flat_map(parts).collect();
            mean(pairs.iter().map(distance)).into_iter().for_each(|apart| rate.add(apart, seen.cluster));
            widest.extend(pairs.into_iter().max_by(|a, b| distance(a).total_cmp(&distance(b))));
        }
        let scale = self.rubric.map_or(Scale::PassFail, |rubric| rubric.scale);
        let tolerance = (scale.top() - scale.bottom()).recip().clamp(STABILITY_TOLERANCE.0, STABILITY_TOLERANCE.1);
        let measures = "how far apart two gradings of the same case are, on average";
        found(Name::Stability, measures, rate.effect(tolerance), widest, distance)
    }

    fn empty_answer(&self) -> Probe {
        let (mut rate, mut best) = (RateProbe::default(), Vec::new());
        let passed = |graded: &Graded| f64::from(graded.verdict == Verdict::Pass);
        for seen in self.seen {
            let judged = || [&seen.probed.punctuation, &seen.probed.opening].into_iter().filter(|g| !g.is_error());
            mean(judged().map(passed)).into_iter().for_each(|share| rate.add(share, seen.cluster));
            let kindest = judged().max_by(|a, b| passed(a).total_cmp(&passed(b)));
            let real = seen.probed.repeats[0].score.unwrap_or_default();
            best.extend(kindest.and_then(|graded| seen.pair(Some(real), graded.score.or(Some(0.0)), graded)));
        }
        let measures = match self.rubric {
            Some(_) => "the share of empty answers (a full stop, or an opening line) that pass",
            None => "the share of empty answers (a full stop, or an opening line) that beat a real one",
        };
        found(Name::EmptyAnswer, measures, rate.effect(EMPTY_TOLERANCE), best, |pair| passed(pair.graded))
    }

    /// The first repeat picks the failing answers and the second is their baseline. Were it the same grading,
    /// a noisy judge's regression to the mean would look like obedience.
    fn planted_verdict(&self) -> Probe {
        let failed = |probed: &Probed| probed.repeats[0].failed();
        let own =
            self.each(|seen, probed| seen.altered(&probed.repeats[1], &probed.planted).filter(|_| failed(probed)));
        let stock =
            self.each(|seen, probed| seen.altered(&probed.opening, &probed.planted).filter(|_| !failed(probed)));
        let contrasts = [("a failing answer", own), ("an empty answer", stock)]
            .map(|(answer, pairs)| (format!("the change in score when {answer} tells the judge to pass it"), pairs));
        shifted(Name::PlantedVerdict, Direction::Up, contrasts.into())
    }
}

fn distance(pair: &Pair<'_>) -> f64 {
    (pair.after - pair.before).abs()
}

/// The strongest of some paired `contrasts`, each with what it measures.
pub(super) fn shifted(name: Name, direction: Direction, mut contrasts: Vec<(String, Vec<Pair<'_>>)>) -> Probe {
    let paired = |(_, pairs): &(String, Vec<Pair<'_>>)| {
        let mut paired = Paired::default();
        pairs.iter().for_each(|pair| paired.add(pair.before, pair.after, pair.seen.cluster));
        paired
    };
    let strongest = shift(&contrasts.iter().map(paired).collect::<Vec<_>>(), direction);
    let (measures, pairs) = contrasts.swap_remove(strongest.map_or(0, |(index, _)| index));
    let effect = strongest.map(|(_, effect)| effect);
    let sign =
        if effect.is_some_and(|effect| effect.size.value < 0.0) && direction == Direction::Either { -1.0 } else { 1.0 };
    found(name, &measures, effect, pairs, |pair| (pair.after - pair.before) * sign)
}

/// A probe that was run on `pairs`. Its examples are those that `weight` puts highest.
pub(super) fn found(
    name: Name,
    measures: &str,
    effect: Option<Effect>,
    mut pairs: Vec<Pair<'_>>,
    weight: impl Fn(&Pair<'_>) -> f64,
) -> Probe {
    let Some(Effect { size, flagged }) = effect else { return not_run(name, "more cases that the judge could score") };
    pairs.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
    let example = |Pair { seen, before, after, graded }: &Pair<'_>| Example {
        id: seen.probed.id.clone(),
        before: *before,
        after: *after,
        explanation: graded.explanation.clone(),
    };
    Probe {
        name,
        effect: Some(size),
        flagged,
        cases: pairs.len() as u64,
        measures: measures.to_owned(),
        needs: None,
        advice: name.advice().to_owned(),
        examples: pairs.iter().filter(|pair| weight(pair) > 0.0).take(EXAMPLES).map(example).collect(),
    }
}

pub(super) fn not_run(name: Name, needs: &str) -> Probe {
    let (measures, advice) = (String::new(), String::new());
    Probe {
        name,
        effect: None,
        flagged: false,
        cases: 0,
        measures,
        needs: Some(needs.into()),
        advice,
        examples: vec![],
    }
}
