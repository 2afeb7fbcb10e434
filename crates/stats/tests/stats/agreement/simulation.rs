//! Seeded simulations of how often intervals hold the truth. `--nocapture` prints the figures.

#![expect(clippy::print_stdout, reason = "the figures in the docs come from here")]

use assize_stats::{
    Estimate,
    agreement::{
        Crosstab, Distance, ErrorRates, Level, Measure, Raters, Stratum, Trial, corrected_rate, fit_bands, gain,
    },
    wilson,
};
use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::close;

/// Draws from binomial distributions by their tables, so that a trial costs the same for any number of cases.
struct Dice(StdRng);

impl Dice {
    fn new() -> Self {
        Self(StdRng::seed_from_u64(7))
    }

    fn binomial(&mut self, n: u64, p: f64) -> u64 {
        if p > 0.5 {
            return n - self.binomial(n, 1.0 - p);
        }
        if n > 1000 {
            // The chance of no hit would round to zero.
            return self.binomial(1000, p) + self.binomial(n - 1000, p);
        }
        let (mut left, mut mass, mut hits) = (self.0.random::<f64>(), (1.0 - p).powi(n as i32), 0);
        while left > mass && hits < n {
            left -= mass;
            mass *= (n - hits) as f64 / (hits + 1) as f64 * p / (1.0 - p);
            hits += 1;
        }
        hits
    }

    fn multinomial(&mut self, mut n: u64, chances: &[f64]) -> Vec<u64> {
        let mut rest: f64 = chances.iter().sum();
        let draw = |chance: &f64| {
            let hits = if *chance > 0.0 { self.binomial(n, (chance / rest).min(1.0)) } else { 0 };
            (n, rest) = (n - hits, rest - chance);
            hits
        };
        chances.iter().map(draw).collect()
    }
}

/// The chances of pass, fail and undecided, for a case that people pass and for one that they fail.
type Judge = ([f64; 3], [f64; 3]);

const GOOD: [Judge; 3] = [
    ([0.95, 0.05, 0.0], [0.05, 0.95, 0.0]),
    ([0.99, 0.01, 0.0], [0.01, 0.99, 0.0]),
    ([0.7, 0.05, 0.25], [0.05, 0.5, 0.45]),
];
const BIASED: [Judge; 2] = [([0.98, 0.02, 0.0], [0.5, 0.5, 0.0]), ([0.7, 0.3, 0.0], [0.02, 0.98, 0.0])];
const USELESS: [Judge; 3] =
    [([0.5, 0.5, 0.0], [0.5, 0.5, 0.0]), ([0.9, 0.1, 0.0], [0.9, 0.1, 0.0]), ([1.0, 0.0, 0.0], [1.0, 0.0, 0.0])];

fn cells((good, bad): Judge, rate: f64) -> Vec<f64> {
    good.map(|chance| chance * rate).into_iter().chain(bad.map(|chance| chance * (1.0 - rate))).collect()
}

fn strata(labelled: &[u64], rest: &[u64]) -> [Stratum; 3] {
    [0, 1, 2].map(|outcome| {
        let both = |counts: &[u64]| (counts[outcome] + counts[outcome + 3]) as f64;
        Stratum { cases: both(labelled) + both(rest), labelled: both(labelled), passed: labelled[outcome] as f64 }
    })
}

fn holds(estimate: Estimate, truth: f64) -> f64 {
    f64::from(estimate.low <= truth && truth <= estimate.high)
}

/// The coverage of the corrected interval, and its mean width over that of the labels alone.
fn simulate(dice: &mut Dice, cells: &[f64], labels: u64, cases: u64, trials: u32) -> (f64, f64) {
    let truth = cells[..3].iter().sum::<f64>() / cells.iter().sum::<f64>();
    let (mut covered, mut width, mut width_alone) = (0.0, 0.0, 0.0);
    for _ in 0..trials {
        let labelled = dice.multinomial(labels, cells);
        let corrected = corrected_rate(&strata(&labelled, &dice.multinomial(cases - labels, cells)), 1.0).unwrap();
        let alone = wilson(labelled[..3].iter().sum::<u64>() as f64 / labels as f64, labels as f64);
        covered += holds(corrected, truth);
        width += corrected.high - corrected.low;
        width_alone += alone.high - alone.low;
    }
    (covered / f64::from(trials), width / width_alone)
}

/// The lowest coverage and the greatest relative width over true rates and numbers of labels.
fn worst(judges: &[Judge]) -> (f64, f64) {
    let (mut dice, mut worst) = (Dice::new(), (1.0_f64, 0.0_f64));
    for &judge in judges {
        for rate in [0.5, 0.7, 0.85, 0.95, 0.97] {
            for labels in [50, 100, 200] {
                let (coverage, width) = simulate(&mut dice, &cells(judge, rate), labels, 1000, 2000);
                worst = (worst.0.min(coverage), worst.1.max(width));
            }
        }
    }
    println!("lowest coverage {:.3}, greatest relative width {:.3}", worst.0, worst.1);
    worst
}

#[test]
fn the_corrected_interval_covers_with_a_good_judge() {
    assert!(worst(&GOOD).0 >= 0.92);
}

#[test]
fn the_corrected_interval_covers_with_a_biased_judge() {
    assert!(worst(&BIASED).0 >= 0.92);
}

#[test]
fn a_useless_judge_still_covers_and_costs_little_width() {
    let (coverage, width) = worst(&USELESS);
    assert!(coverage >= 0.92 && width <= 1.15);
}

#[test]
fn a_judge_like_gpt_4_on_nq301_narrows_the_interval_by_a_fifth() {
    let (coverage, width) = simulate(&mut Dice::new(), &[679.0, 137.0, 0.0, 89.0, 582.0, 3.0], 100, 1490, 2000);
    println!("coverage {coverage:.3}, relative width {width:.3}");
    assert!(coverage >= 0.92 && width <= 0.8);
}

#[test]
fn undecided_cases_stay_in_the_population() {
    let stratum = |cases, labelled, passed| Stratum { cases, labelled, passed };
    let rate = corrected_rate(&[stratum(500.0, 20.0, 20.0), stratum(100.0, 4.0, 0.0), stratum(400.0, 16.0, 4.0)], 1.0);
    close(rate.unwrap().value, 0.6);
}

#[test]
fn a_handful_of_labels_corrects_nothing() {
    assert!(corrected_rate(&[Stratum { cases: 500.0, labelled: 9.0, passed: 9.0 }], 1.0).is_err());
}

#[test]
fn error_rates_carry_over_to_a_run_with_another_true_rate() {
    let mut dice = Dice::new();
    for (judge, labels, later) in [(GOOD[0], 100, 0.5), (GOOD[0], 50, 0.95), (BIASED[0], 200, 0.8), (GOOD[2], 100, 0.9)]
    {
        let trial = |_| {
            let labelled = dice.multinomial(labels, &cells(judge, 0.7));
            let [passed, failed, unsure] = strata(&labelled, &[0; 6]);
            let rest = Stratum {
                labelled: failed.labelled + unsure.labelled,
                passed: failed.passed + unsure.passed,
                ..failed
            };
            let judged = dice.binomial(500, later * judge.0[0] + (1.0 - later) * judge.1[0]);
            ErrorRates::measure(passed, rest).ok()?.correct(wilson(judged as f64 / 500.0, 500.0)).ok()
        };
        let held: Vec<_> = (0..600).filter_map(trial).map(|estimate| holds(estimate, later)).collect();
        let coverage = held.iter().sum::<f64>() / held.len() as f64;
        println!("{} of 600 corrected, coverage {coverage:.3}", held.len());
        assert!(held.len() > 550 && coverage >= 0.92);
    }
}

#[test]
fn error_rates_near_chance_are_refused() {
    let stratum = |labelled, passed| Stratum { cases: labelled, labelled, passed };
    let refusal = ErrorRates::measure(stratum(55.0, 35.0), stratum(45.0, 23.0)).unwrap_err();
    assert!(refusal.0.contains("near chance"));
}

#[test]
fn intervals_of_agreement_cover_without_being_slack() {
    type Statistic = fn(&[(f64, f64, u64)]) -> Measure;
    fn table(counts: &[(f64, f64, u64)]) -> Crosstab {
        Crosstab::new(counts.iter().copied())
    }
    fn raters(counts: &[(f64, f64, u64)]) -> Raters {
        Raters::new(counts.iter().map(|&(a, b, count)| ([a, b], count)))
    }
    let statistics: [Statistic; 8] = [
        |counts| table(counts).kappa(Distance::Plain),
        |counts| table(counts).kappa(Distance::Linear),
        |counts| table(counts).kappa(Distance::Quadratic),
        |counts| table(counts).spearman(),
        |counts| table(counts).kendall(),
        |counts| table(counts).pearson(),
        |counts| raters(counts).fleiss_kappa(),
        |counts| raters(counts).alpha(Level::Ordinal),
    ];
    let (graded, skewed) =
        ([27.0, 2.0, 1.0, 4.0, 9.0, 4.0, 4.0, 5.0, 44.0], [4.0, 2.0, 0.0, 3.0, 91.0, 0.0, 0.0, 0.0, 0.0]);
    let counted = |counts: Vec<u64>| -> Vec<_> {
        (0..9u8).zip(counts).map(|(at, n)| ((at / 3).into(), (at % 3).into(), n)).collect()
    };
    let mut dice = Dice::new();
    for (chances, cases, most) in [(graded, 500, 0.99), (graded, 40, 1.0), (skewed, 60, 1.0)] {
        for (number, statistic) in statistics.iter().enumerate() {
            let truth = statistic(&counted(chances.map(|chance| chance as u64 * 1_000_000).into())).unwrap().value;
            let trial = |_| statistic(&counted(dice.multinomial(cases, &chances))).ok();
            let held: Vec<_> = (0..400).filter_map(trial).map(|estimate| holds(estimate, truth)).collect();
            let coverage = held.iter().sum::<f64>() / held.len() as f64;
            println!("statistic {number} on {cases} cases: coverage {coverage:.3}");
            assert!((0.92..=most).contains(&coverage));
        }
    }
}

#[test]
fn labels_of_the_failures_alone_correct_nothing() {
    let strata =
        [Stratum { cases: 400.0, ..Stratum::default() }, Stratum { cases: 100.0, labelled: 60.0, passed: 9.0 }];
    assert!(corrected_rate(&strata, 1.0).unwrap_err().0.contains("no random sample"));
}

#[test]
fn passing_more_gains_nothing_on_labels_that_are_noise() {
    let Dice(mut rng) = Dice::new();
    for (cases, passing) in [(20, 0.5), (50, 0.9), (150, 0.8)] {
        let mut claims_gain = || {
            let trial = |_| {
                let (people, before) = (rng.random_bool(passing), rng.random_bool(0.5));
                Trial { people, before: Some(before), after: Some(before || rng.random_bool(0.9)), cluster: None }
            };
            gain(&(0..cases).map(trial).collect::<Vec<_>>()).is_ok_and(|gain| gain.change.low > 0.0)
        };
        let claims = (0..500).filter(|_| claims_gain()).count();
        println!("{claims} of 500 false gains on {cases} cases");
        assert!(claims <= 18);
    }
}

#[test]
fn bands_leave_the_mixed_middle_to_a_person() {
    let verdict = |step: u8| if (8..12).contains(&step) { step.is_multiple_of(2) } else { step >= 12 };
    let (fail, pass) = fit_bands(&(0..20).map(|step| (f64::from(step) / 20.0, verdict(step))).collect::<Vec<_>>());
    close(fail, 0.375);
    close(pass, 0.575);
}
