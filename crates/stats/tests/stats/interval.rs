use assize_stats::{Clustered, wilson};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

#[test]
fn intervals_match_scipy() {
    // binomtest(6, 8).proportion_ci(method="wilson"), and t.interval(0.95, 3, 6.75, sem([8, 6, 7, 6])).
    let rate = wilson(0.75, 8.0);
    assert!((rate.low - 0.4092754303102).abs() < 1e-12 && (rate.high - 0.9285207872479).abs() < 1e-12);
    let mut scores = Clustered::default();
    [8.0, 6.0, 7.0, 6.0].into_iter().for_each(|score| scores.add(score, None));
    let mean = scores.mean(0.0, 10.0).unwrap();
    assert!((mean.low - 5.2265198191712).abs() < 1e-9 && (mean.high - 8.2734801808288).abs() < 1e-9);
}

#[test]
fn equal_scores_do_not_claim_certainty() {
    let mut scores = Clustered::default();
    (0..5).for_each(|_| scores.add(80.0, None));
    let mean = scores.mean(0.0, 100.0).unwrap();
    assert!(mean.low < 60.0 && mean.high > 85.0);
    assert_eq!(Clustered::default().rate(), None);
}

#[test]
fn a_clustered_rate_covers_the_truth_where_cases_in_a_group_go_together() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(5);
    let mut covers = || {
        let mut rate = Clustered::default();
        for group in 0..20 {
            let chance = if rng.random_bool(0.75) { 0.95 } else { 0.15 };
            (0..10).for_each(|_| rate.add(rng.random_bool(chance).into(), Some(group)));
        }
        rate.rate().is_some_and(|rate| (rate.low..=rate.high).contains(&0.75))
    };
    assert!((0..1000).filter(|_| covers()).count() >= 920);
}
