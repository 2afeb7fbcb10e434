//! pass^k.

use assize_stats::PassK;
use rand::{RngExt, SeedableRng, rngs::StdRng};

#[test]
fn it_is_the_share_of_the_sets_of_k_tries_that_all_pass() {
    let mut pass_k = PassK::default();
    pass_k.add(3, 4, None);
    pass_k.add(1, 2, None);
    let found: Vec<_> = pass_k.estimates().map(|(estimate, tasks)| (estimate.value, tasks)).collect();
    assert_eq!(found, [(0.625, 2), (0.25, 2)]);
}

/// With each task's chance drawn evenly from 0 to 1, pass^k is 1 / (k + 1).
#[test]
fn its_interval_covers_the_true_chance() {
    let (mut rng, mut covered) = (StdRng::seed_from_u64(1), [0; 4]);
    for _ in 0..500 {
        let mut pass_k = PassK::default();
        for _ in 0..50 {
            let chance = rng.random::<f64>();
            pass_k.add((0..4).map(|_| u32::from(rng.random_bool(chance))).sum(), 4, None);
        }
        for (k, (estimate, _)) in pass_k.estimates().enumerate() {
            covered[k] += u32::from((estimate.low..=estimate.high).contains(&(1.0 / (k as f64 + 2.0))));
        }
    }
    assert!(covered.iter().all(|runs| *runs >= 465), "{covered:?}");
}
