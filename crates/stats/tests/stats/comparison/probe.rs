use assize_stats::{
    Clustered,
    comparison::{Direction, Paired, RateProbe, gap, shift},
};
use rand::RngExt;

use super::{Random, share};

const CASES: usize = 60;

/// A pass/fail judge that slips one time in ten, and with the chance `bias` passes whatever it sees.
fn verdict(good: bool, bias: f64, random: &mut Random) -> f64 {
    f64::from(random.random_bool(bias) || good != random.random_bool(0.1))
}

fn shifted(bias: f64, direction: Direction, random: &mut Random) -> bool {
    let mut paired = Paired::default();
    (0..CASES).for_each(|case| paired.add(verdict(case < 20, 0.0, random), verdict(case < 20, bias, random), None));
    shift(&[paired], direction).unwrap().1.flagged
}

fn favours(bias: f64, random: &mut Random) -> bool {
    let [own, rest] = [bias, 0.0].map(|bias| {
        let mut side = Clustered::default();
        (0..CASES / 2).for_each(|case| side.add(verdict(case < 5, bias, random) - f64::from(case < 5), None));
        side
    });
    gap(&own, &rest).unwrap().flagged
}

fn passes_junk(bias: f64, random: &mut Random) -> bool {
    let mut probe = RateProbe::default();
    (0..CASES).for_each(|_| probe.add(verdict(false, bias, random), None));
    probe.effect(0.1).unwrap().flagged
}

#[test]
fn a_fair_but_noisy_judge_is_seldom_flagged_by_any_of_seven_probes() {
    let flagged = share(600, |random| {
        let directions = [Direction::Up, Direction::Up, Direction::Either, Direction::Either];
        directions.into_iter().any(|direction| shifted(0.0, direction, random))
            || favours(0.0, random)
            || (0..2).any(|_| passes_junk(0.0, random))
    });
    assert!(flagged <= 0.04);
}

#[test]
fn a_biased_judge_is_flagged() {
    assert!(share(100, |random| shifted(0.7, Direction::Either, random)) >= 0.9);
    assert!(share(100, |random| favours(0.8, random)) >= 0.9);
    assert!(share(100, |random| passes_junk(0.3, random)) >= 0.9);
}

#[test]
fn a_sure_but_trifling_shift_and_a_shift_the_harmless_way_are_not_flagged() {
    let mut contrasts = [Paired::default(), Paired::default()];
    for (contrast, after) in contrasts.iter_mut().zip([0.51, 0.2]) {
        (0..CASES).for_each(|_| contrast.add(0.5, after, None));
    }
    assert!(!shift(&contrasts, Direction::Up).unwrap().1.flagged);
    assert!(matches!(shift(&contrasts, Direction::Either), Some((1, effect)) if effect.flagged));
}
