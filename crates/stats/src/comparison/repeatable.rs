//! Telling a case that now always fails from one that fails by chance, by asking it again.

use statrs::distribution::{Binomial, DiscreteCDF};

/// A case that passes less often than this is failing, and not just noisy.
const LEAST_PASS_CHANCE: f64 = 0.2;

/// The most that cases which are only noisy are called repeatable, over all rounds of asking.
const FALSE_ALARMS: f64 = 0.005;

/// The number of failures in a row from which a case counts as repeatable, if the evidence shows any to be.
///
/// Of the `asked` cases, those that have not passed since failed this many times each, in `streaks`. Were all only
/// noisy, the number that fail `k` times in a row would be at most binomial. So several long streaks are evidence
/// sooner than one. The test of the `n` longest gets a share 1/(n(n+1)) of the false alarms, and these add up to 1,
/// which lets the caller look after every round.
pub fn repeatable_streak(asked: u64, streaks: &[u32]) -> Option<u32> {
    let mut streaks = streaks.to_vec();
    streaks.sort_unstable_by(|a, b| b.cmp(a));
    let is_evidence = |(count, streak): &(u64, u32)| {
        let chance = (1.0 - LEAST_PASS_CHANCE).powf(f64::from(*streak));
        let share = 1.0 / (count * (count + 1)) as f64;
        Binomial::new(chance, asked).is_ok_and(|noise| noise.sf(count - 1) <= FALSE_ALARMS * share)
    };
    (1..).zip(streaks).filter(is_evidence).map(|(_, streak)| streak).min()
}
