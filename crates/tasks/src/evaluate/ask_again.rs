//! Asking the cases that fell from a baseline again, to tell a repeatable failure from noise.

use std::{collections::HashSet, sync::Arc};

use assize_analysis::{diff::Diff, suite::AskedAgain};
use assize_core::{Case, Outcome, Result, Verdict, verdict::conclude};
use assize_pipeline::{Asker, Halt, Session, Task, judge_all};
use assize_store::Store;
use futures::{TryStreamExt, future::ready};

use super::Evaluation;

/// A case is given up after this many tries that end in review or error.
const MOST_UNDECIDED: u32 = 3;

/// One more attempt at each case, with its judges asked afresh under `repeat`.
struct OneMoreTry {
    evaluation: Arc<Evaluation>,
    repeat: u32,
}

impl Task for OneMoreTry {
    type Outcome = Outcome;

    async fn judge(&self, case: Case, asker: &Asker) -> Result<Outcome, Halt> {
        let (test, agent) = case.test.as_deref().zip(self.evaluation.agent_of(&case)).ok_or(Halt)?;
        let attempt = self.evaluation.attempt(test, agent, self.repeat, Some(asker)).await?;
        Ok(conclude(vec![test.results(&attempt)], "", None))
    }

    fn window(&self) -> usize {
        self.evaluation.window()
    }
}

impl Evaluation {
    /// How the cases that `diff` leaves in doubt do when they are asked again. If that is cut short, those that are left
    /// open keep the gate from holding.
    pub async fn ask_again(
        self: &Arc<Self>,
        session: &Arc<Session>,
        store: &Store,
        diff: &Diff,
    ) -> Result<Vec<AskedAgain>> {
        let ids: HashSet<_> = diff.to_ask_again.iter().collect();
        let fallen =
            store.cases(session.run()).map_ok(|(_, case)| case).try_filter(|case| ready(ids.contains(&case.id)));
        let mut cases: Vec<_> = fallen.try_collect().await?;
        // A recorded answer cannot be asked for again. Noise moves cases both ways, so if none rose, it stays open.
        cases.retain(|case| self.can_ask_again(case) || diff.improved.is_empty());
        let mut asked: Vec<_> =
            cases.iter().map(|case| AskedAgain { id: case.id.clone(), ..AskedAgain::default() }).collect();
        session.finish(self.ask_until_known(session, &cases, &mut asked)).await.map(|_| asked)
    }

    fn can_ask_again(&self, case: &Case) -> bool {
        self.agent_of(case).is_some_and(|agent| !agent.is_on_record())
    }

    async fn ask_until_known(
        self: &Arc<Self>,
        session: &Arc<Session>,
        cases: &[Case],
        asked: &mut [AskedAgain],
    ) -> Result<()> {
        let mut repeat = session.run().spec.options.repeats;
        while AskedAgain::repeatable_from(asked).is_none() {
            let is_open = |index: &usize| {
                !asked[*index].passed && asked[*index].undecided < MOST_UNDECIDED && self.can_ask_again(&cases[*index])
            };
            let open: Vec<_> = (0..cases.len()).filter(is_open).collect();
            if open.is_empty() {
                break;
            }
            let (task, cases) = (
                OneMoreTry { evaluation: self.clone(), repeat },
                open.iter().map(|index| cases[*index].clone()).collect(),
            );
            let outcomes =
                judge_all(Arc::new(task), session, cases, "asking again the cases that fell from the baseline").await?;
            for (index, outcome) in open.into_iter().zip(outcomes) {
                match outcome.verdict {
                    Verdict::Pass => asked[index].passed = true,
                    Verdict::Fail => asked[index].failures += 1,
                    Verdict::Review | Verdict::Error => asked[index].undecided += 1,
                }
            }
            repeat += 1;
        }
        Ok(())
    }
}
