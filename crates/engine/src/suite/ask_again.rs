//! Asking the cases that fell from a baseline again, to tell a repeatable failure from noise.

use assize_core::Verdict;
use assize_stats::comparison::repeatable_streak;
use serde::{Deserialize, Serialize};

use super::{Suite, SuiteSummary};
use crate::{
    Event, Result, Run, RunStatus, Store, Watch,
    diff::{Diff, Outcome, Snapshot},
    pipeline::{Asker, Halt, Session, all},
};

/// A case is given up after this many tries that end in review or error.
const MOST_UNDECIDED: u32 = 3;

/// How one case did when it was asked again.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AskedAgain {
    pub id: String,
    pub failures: u32,
    pub undecided: u32,
    /// One pass shows that the failure was noise, and ends the asking.
    pub passed: bool,
}

impl AskedAgain {
    /// The number of failures from which a case of `asked` counts as repeatable, if any does.
    pub(crate) fn repeatable_from(asked: &[Self]) -> Option<u32> {
        let streaks: Vec<_> = asked.iter().filter(|case| !case.passed).map(|case| case.failures).collect();
        repeatable_streak(asked.len() as u64, &streaks)
    }
}

impl Suite {
    /// Gives `run` with the record of asking again. Nothing is asked where the gate is lost already.
    pub async fn ask_again(&self, store: &Store, run: Run, base: &Snapshot, margin: f64, watch: &Watch) -> Result<Run> {
        let Some(bench) = self.0.bench.clone().filter(|_| run.status == RunStatus::Done) else { return Ok(run) };
        let diff = Diff::between(base, &Snapshot::of_run(store, run.clone()).await?, margin).await?;
        // A recorded answer cannot be asked for again. Noise moves cases both ways, so if none rose, it stays open.
        let ids = diff.to_ask_again.into_iter().filter(|id| self.can_ask_again(id) || diff.improved.is_empty());
        let mut asked: Vec<_> = ids.map(|id| AskedAgain { id, ..AskedAgain::default() }).collect();
        if diff.outcome == Outcome::Worse || asked.is_empty() {
            return Ok(run);
        }
        let total = asked.len() as u64;
        (watch.on_event)(Event::Started { run: run.id.clone(), total, remaining: total });
        (watch.on_event)(Event::Waiting("asking again the cases that fell from the baseline".to_owned()));
        let session = Session::open_after(store, &run, bench, watch)?;
        // If this is cut short, the cases that are left open keep the gate from holding.
        let _ = watch.cancel.run_until_cancelled(self.ask_until_known(&mut asked, &session.asker())).await;
        session.close().await?;

        let mut run = store.with_totals(run).await?;
        let mut whole: SuiteSummary = run.summary()?.unwrap_or_default();
        whole.findings.asked_again = asked;
        whole.summary.totals = run.totals.clone();
        whole.summary.notes.extend(session.stopped().map(|cause| format!("Asking again was stopped: {cause}")));
        run.summary = Some(serde_json::json!(whole));
        store.save_run(&run).await.map(|()| run)
    }

    async fn ask_until_known(&self, asked: &mut [AskedAgain], asker: &Asker) -> Result<(), Halt> {
        let mut repeat = asker.spec().options.repeats;
        while AskedAgain::repeatable_from(asked).is_none() {
            let is_open = |case: &AskedAgain| !case.passed && case.undecided < MOST_UNDECIDED;
            let open: Vec<_> = asked.iter_mut().filter(|case| is_open(case) && self.can_ask_again(&case.id)).collect();
            if open.is_empty() {
                break;
            }
            let verdicts =
                all(open.iter().map(|case| self.try_case(&case.id, repeat, asker)).collect::<Vec<_>>()).await?;
            for (case, verdict) in open.into_iter().zip(verdicts) {
                match verdict {
                    Verdict::Pass => case.passed = true,
                    Verdict::Fail => case.failures += 1,
                    Verdict::Review | Verdict::Error => case.undecided += 1,
                }
            }
            repeat += 1;
        }
        Ok(())
    }
}
