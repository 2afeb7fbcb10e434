//! A seeded simulation of how often the intervals hold the truth when raters split. `--nocapture` prints the figures.

use assize_stats::{
    Estimate,
    agreement::{Level, Row, Weight, analyse},
};
use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::setup;

const TRIALS: usize = 500;

/// For each kind of case: its share, the chance that a rater passes it, and the chance that the judge does.
type Kinds = [(f64, f64, f64); 3];

const CONTESTED: Kinds = [(0.45, 0.92, 0.9), (0.3, 0.5, 0.7), (0.25, 0.08, 0.2)];
const MOSTLY_GOOD: Kinds = [(0.8, 0.97, 0.95), (0.1, 0.5, 0.6), (0.1, 0.05, 0.2)];

/// Accuracy and kappa between the judge and a rater, then between two raters.
fn truth(kinds: Kinds) -> [f64; 4] {
    let mean = |figure: &dyn Fn(f64, f64) -> f64| kinds.iter().map(|kind| kind.0 * figure(kind.1, kind.2)).sum::<f64>();
    let alike = |a: f64, b: f64| a * b + (1.0 - a) * (1.0 - b);
    let (people, judge) = (mean(&|rater, _| rater), mean(&|_, judge| judge));
    let (with_judge, with_rater) = (mean(&alike), mean(&|rater, _| alike(rater, rater)));
    let kappa = |seen: f64, chance: f64| (seen - chance) / (1.0 - chance);
    [with_judge, kappa(with_judge, alike(people, judge)), with_rater, kappa(with_rater, alike(people, people))]
}

/// The cases of a group are of one kind, and get one verdict.
fn draw(rng: &mut StdRng, kinds: Kinds, raters: usize, groups: u64, size: usize) -> Vec<Row> {
    let mut rows = Vec::new();
    for group in 0..groups {
        let at: f64 = rng.random();
        let (_, rater, judge) = kinds[usize::from(at > kinds[0].0) + usize::from(at > 1.0 - kinds[2].0)];
        let (judge, weight) = (rng.random_bool(judge), Weight { count: 1.0, cluster: (size > 1).then_some(group) });
        for _ in 0..size {
            let humans = (0..raters).map(|_| Some(rng.random_bool(rater).into())).collect();
            rows.push(Row { humans, judge: Some(judge.into()), weight });
        }
    }
    rows
}

#[test]
fn intervals_against_a_random_rater_cover_with_a_case_or_a_group_as_the_cluster() {
    let mut rng = StdRng::seed_from_u64(7);
    for kinds in [CONTESTED, MOSTLY_GOOD] {
        for (raters, groups, size) in [(2, 40, 1), (2, 200, 1), (4, 100, 1), (2, 40, 4)] {
            let mut covered = [0.0; 4];
            for _ in 0..TRIALS {
                let found = analyse(&draw(&mut rng, kinds, raters, groups, size), &setup(Level::PassFail, 2));
                let [judge, people] = [found.judge_vs_rater, found.rater_vs_rater].map(Option::unwrap);
                let figures = [judge.accuracy, judge.kappa, people.accuracy, people.kappa];
                for ((covered, figure), truth) in covered.iter_mut().zip(figures).zip(truth(kinds)) {
                    let holds = figure.is_some_and(|Estimate { low, high, .. }| low <= truth && truth <= high);
                    *covered += f64::from(holds) / TRIALS as f64;
                }
            }
            println!("{raters} raters, {groups} groups of {size}: coverage {covered:.3?}");
            // Where most cases pass, only a handful of 40 groups fail, and kappa's interval is then a little narrow.
            let least = if size > 1 && kinds == MOSTLY_GOOD { 0.89 } else { 0.92 };
            assert!(covered.iter().all(|coverage| *coverage >= least));
        }
    }
}
