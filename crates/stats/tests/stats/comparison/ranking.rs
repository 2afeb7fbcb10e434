use assize_stats::comparison::{Disconnected, Votes};
use rand::RngExt;

use super::{covers, logistic, share};

fn votes(results: &[(usize, usize, f64, usize)]) -> Votes {
    let mut votes = Votes::default();
    for &(a, b, score, count) in results {
        (0..count).for_each(|_| votes.add(a, b, score, None));
    }
    votes
}

#[test]
fn odds_of_ten_to_one_are_400_points_with_ties_as_half_wins() {
    let ranking = votes(&[(0, 1, 1.0, 9), (0, 1, 0.5, 2)]).rank().unwrap();
    assert!((ranking.rating(1).value - 1200.0).abs() < 1e-6);
    assert!((ranking.rating(0).value - 800.0).abs() < 1e-6);
    assert_eq!((ranking.wins(1, 0), ranking.smoothed), (10.0, false));
}

#[test]
fn an_unbeaten_system_comes_first_with_a_finite_rating() {
    let ranking = votes(&[(0, 2, 1.0, 50), (1, 2, 1.0, 50), (0, 1, 0.5, 4)]).rank().unwrap();
    assert!(ranking.smoothed);
    assert!(ranking.rating(2).high < 3000.0 && ranking.rating(2).low > ranking.rating(0).value);
}

#[test]
fn a_long_chain_of_sweeps_keeps_its_order() {
    let chain: Vec<_> = (0..12).map(|system| (system, system + 1, 1.0, 500)).collect();
    let strengths = votes(&chain).rank().unwrap().strengths;
    assert!(strengths.is_sorted_by(|a, b| a.value < b.value));
}

#[test]
fn systems_that_never_meet_are_named_by_set() {
    let result = votes(&[(0, 2, 1.0, 3), (1, 3, 0.5, 3)]).rank();
    assert_eq!(result.unwrap_err(), Disconnected(vec![vec![0, 2], vec![1, 3]]));
}

#[test]
fn ties_alone_do_not_claim_certainty() {
    assert!(votes(&[(0, 1, 0.5, 5)]).rank().unwrap().rating(0).high > 1050.0);
}

#[test]
fn intervals_cover_the_truth_when_votes_on_an_input_repeat() {
    let truth = [-0.6, 0.0, 0.1, 0.5];
    let coverage = share(200, |random| {
        let mut votes = Votes::default();
        for input in 0..120 {
            let a = random.random_range(0..4);
            let b = (a + random.random_range(1..4)) % 4;
            let score = random.random_bool(logistic(truth[b] - truth[a])).into();
            (0..4).for_each(|_| votes.add(a, b, score, Some(input)));
        }
        covers(votes.rank().unwrap().strengths[3], truth[3])
    });
    assert!((0.92..=0.99).contains(&coverage));
}
