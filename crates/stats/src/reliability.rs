//! pass^k: the chance that k tries at one task all pass (Yao et al., "τ-bench", 2024).

use crate::{Clustered, Estimate};

/// The mean over tasks of C(passes, k) / C(tries, k), which is unbiased if a task's tries are independent.
#[derive(Debug, Clone, Default)]
pub struct PassK(Vec<Clustered>);

impl PassK {
    pub fn add(&mut self, passes: u32, tries: u32, cluster: Option<u64>) {
        self.0.resize_with(self.0.len().max(tries as usize), Clustered::default);
        let mut all_pass = 1.0;
        for (drawn, of_k) in (0..tries).zip(&mut self.0) {
            all_pass *= f64::from(passes.saturating_sub(drawn)) / f64::from(tries - drawn);
            of_k.add(all_pass, cluster);
        }
    }

    /// For each k from 1 that every task was tried as often, the estimate and the number of tasks. The interval is that of a
    /// rate over as many tasks, which errs on the wide side for values between 0 and 1.
    pub fn estimates(&self) -> impl Iterator<Item = (Estimate, u64)> {
        let of_every_task = self.0.iter().take_while(|of_k| of_k.count() == self.0[0].count());
        of_every_task.filter_map(|of_k| Some((of_k.rate()?, of_k.count())))
    }
}
