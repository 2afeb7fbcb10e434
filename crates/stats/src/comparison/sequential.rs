//! An anytime-valid test of a pass rate against a gate, which may be looked at after every case.
//!
//! It bets against each side of the gate, and decides once a bet has multiplied its stake enough (Ville's inequality;
//! Waudby-Smith and Ramdas, "Estimating means of bounded random variables by betting", sampling without replacement).

/// The chance of each of the two wrong decisions.
const ERROR_RATE: f64 = 0.02;

/// The shares of its wealth that each gambler stakes. Small ones win on narrow gaps, large ones win fast on wide gaps.
const STAKES: [f64; 5] = [0.05, 0.15, 0.3, 0.5, 0.75];

/// Decides whether a whole population of cases meets a gate, from those seen so far.
///
/// The cases must come in a random order fixed in advance. The order in which calls finish is not one: failures may
/// take longer to explain than passes.
#[derive(Debug, Clone)]
pub struct Sequential {
    unseen: u64,
    too_many_pass: Bet,
    too_many_fail: Bet,
    decision: Option<bool>,
}

impl Sequential {
    /// A test of whether at least the fraction `gate` of `population` cases pass.
    pub fn new(gate: f64, population: u64) -> Self {
        // The nudge keeps 0.2 of 2,000 from being rounded down to 399.
        let against = |share: f64| Bet::against((share * population as f64 + 1e-6).floor());
        Self { unseen: population, too_many_pass: against(gate), too_many_fail: against(1.0 - gate), decision: None }
    }

    /// Takes the next case. `None` is a case that could go either way, so it counts against both decisions.
    pub fn observe(&mut self, passed: Option<bool>) {
        if self.decision.is_some() || self.unseen == 0 {
            return;
        }
        let holds = self.too_many_pass.settle(passed == Some(true), self.unseen);
        let lost = self.too_many_fail.settle(passed == Some(false), self.unseen);
        self.unseen -= 1;
        self.decision = (holds || lost).then_some(holds);
    }

    /// Whether the gate holds, once that is known. A decision is final.
    pub fn decision(&self) -> Option<bool> {
        self.decision
    }
}

/// A bet against the claim that at most `hits_left` of the unseen cases are hits.
#[derive(Debug, Clone)]
struct Bet {
    hits_left: f64,
    wealth: [f64; STAKES.len()],
}

impl Bet {
    fn against(hits: f64) -> Self {
        Self { hits_left: hits, wealth: [1.0; STAKES.len()] }
    }

    /// Pays out on one case at the odds that the claim implies, and says whether the claim is now refuted.
    fn settle(&mut self, hit: bool, unseen: u64) -> bool {
        if hit && self.hits_left < 1.0 {
            return true;
        }
        let payout = if hit { (unseen as f64 / self.hits_left).max(1.0) } else { 0.0 };
        for (wealth, stake) in self.wealth.iter_mut().zip(STAKES) {
            *wealth *= 1.0 - stake + stake * payout;
        }
        self.hits_left -= f64::from(hit);
        self.wealth.iter().sum::<f64>() / STAKES.len() as f64 >= 1.0 / ERROR_RATE
    }
}
