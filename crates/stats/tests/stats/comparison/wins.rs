use assize_stats::{comparison::Wins, wilson};
use rand::RngExt;

use super::{Random, covers, logistic, share};

fn counted(a: usize, b: usize, ties: usize) -> Wins {
    let mut wins = Wins::default();
    for (count, score) in [(a, 0.0), (b, 1.0), (ties, 0.5)] {
        (0..count).for_each(|_| wins.add(score, 0.0, None));
    }
    wins
}

/// 200 pairs in which B is the longer four times in five, and wins with a `chance` that depends on by how much.
fn wordy(random: &mut Random, chance: impl Fn(f64) -> f64) -> Wins {
    let mut wins = Wins::default();
    for _ in 0..200 {
        let longer_by = random.random_range(-100.0..400.0);
        wins.add(random.random_bool(chance(longer_by)).into(), longer_by, None);
    }
    wins
}

#[test]
fn without_ties_the_interval_is_wilsons() {
    assert!((counted(30, 70, 0).rate().unwrap().low - wilson(0.7, 100.0).low).abs() < 1e-12);
}

#[test]
fn ties_do_not_drown_a_clear_lead_nor_prove_equality() {
    assert!(counted(2, 18, 80).rate().unwrap().low > 0.5);
    assert!(counted(0, 0, 10).rate().unwrap().high > 0.6);
}

#[test]
fn the_interval_covers_the_truth_with_few_or_many_ties() {
    for (pairs, a, b) in [(20, 0.1, 0.1), (50, 0.02, 0.2), (100, 0.4, 0.4), (30, 0.05, 0.85)] {
        let coverage = share(400, |random| {
            let draws: Vec<f64> = (0..pairs).map(|_| random.random()).collect();
            let lost = draws.iter().filter(|draw| **draw < a).count();
            let won = draws.iter().filter(|draw| **draw > 1.0 - b).count();
            covers(counted(lost, won, pairs - lost - won).rate().unwrap(), 0.5 + (b - a) / 2.0)
        });
        assert!(coverage >= 0.93);
    }
}

#[test]
fn holding_length_equal_removes_a_lead_that_only_length_gave() {
    let judges: [fn(f64) -> f64; 2] = [|by| logistic(2.0 * (by / 200.0).tanh()), |by| f64::from(by > 0.0)];
    for judge in judges {
        let coverage = share(20, |random| {
            let wins = wordy(random, judge);
            assert!(wins.rate().unwrap().low > 0.5);
            covers(wins.length_controlled().unwrap(), 0.5)
        });
        assert!(coverage >= 0.85);
    }
}

#[test]
fn holding_length_equal_keeps_a_real_lead() {
    assert!(share(10, |random| wordy(random, |_| 0.8).length_controlled().unwrap().low > 0.5) >= 0.9);
}

#[test]
fn length_cannot_be_held_equal_when_one_side_is_always_longer() {
    let mut wins = Wins::default();
    (1..100).for_each(|by| wins.add(1.0, by.into(), None));
    assert_eq!(wins.length_controlled(), None);
}
