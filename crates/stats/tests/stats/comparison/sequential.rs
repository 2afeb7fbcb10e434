use assize_stats::comparison::Sequential;
use rand::{RngExt, SeedableRng};

use super::{Random, share};

/// Draws without replacement until the test decides. Returns the decision and the cases drawn.
fn draw(gate: f64, [mut passes, mut fails, mut undecided]: [u64; 3], random: &mut Random) -> (Option<bool>, u64) {
    let population = passes + fails + undecided;
    let mut test = Sequential::new(gate, population);
    for drawn in 1..=population {
        let (left, passed) = match random.random_range(0..passes + fails + undecided) {
            pick if pick < passes => (&mut passes, Some(true)),
            pick if pick < passes + fails => (&mut fails, Some(false)),
            _ => (&mut undecided, None),
        };
        *left -= 1;
        test.observe(passed);
        if test.decision().is_some() {
            return (test.decision(), drawn);
        }
    }
    (None, population)
}

#[test]
fn ten_points_from_the_gate_it_decides_rightly_within_a_tenth_of_the_cases() {
    for (counts, holds) in [([1800, 200, 0], true), ([1400, 600, 0], false)] {
        let mut runs: Vec<_> = (0..301).map(|seed| draw(0.8, counts, &mut Random::seed_from_u64(seed))).collect();
        runs.sort_by_key(|run| run.1);
        println!("median {}", runs[150].1);
        assert!(runs[150].1 <= 160);
        assert!(runs.iter().all(|run| run.0 == Some(holds)));
    }
}

#[test]
fn exactly_at_the_gate_it_seldom_decides_either_way() {
    assert!(share(500, |random| draw(0.8, [1600, 400, 0], random).0.is_some()) <= 0.05);
}

#[test]
fn undecided_cases_that_could_tip_the_gate_keep_it_open() {
    assert!(share(100, |random| draw(0.8, [350, 0, 150], random).0.is_some()) <= 0.02);
}

#[test]
fn a_gate_of_one_is_lost_at_the_first_failure_and_never_won_early() {
    let mut test = Sequential::new(1.0, 1000);
    (0..998).for_each(|_| test.observe(Some(true)));
    assert_eq!(test.decision(), None);
    test.observe(Some(false));
    test.observe(Some(true));
    assert_eq!(test.decision(), Some(false));
}
