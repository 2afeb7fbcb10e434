//! One grading of one output, by a rubric or against its rival, on a common scale from 0 to 1.

use assize_core::{Case, Result, audit::Graded};
use assize_pipeline::{Asker, Draft, Halt};

use crate::{compare::Comparing, scorer::Scorer};

#[derive(Debug)]
pub(super) enum Trial {
    /// Each judge's index, with its scorer.
    Rubric(Vec<(usize, Scorer)>),
    Pairs(Box<Comparing>),
}

impl Trial {
    pub(super) async fn grade(&self, case: &Case, asker: &Asker, judge: usize, repeat: u32) -> Result<Graded, Halt> {
        match self {
            Self::Pairs(comparing) => {
                Box::pin(comparing.vote(&asker.shown(case), asker, judge, repeat)).await.map(Graded::of_pair)
            }
            Self::Rubric(scorers) => {
                let Some((_, scorer)) = scorers.iter().find(|(own, _)| *own == judge) else { return Err(Halt) };
                let outcome = Box::pin(scorer.outcome_over(case, asker, repeat..repeat + 1)).await?;
                Ok(Graded::of_outcome(outcome, scorer.rubric()))
            }
        }
    }

    /// Tries the rubric or the prompt on the sample, before anything is spent.
    pub(super) async fn check(&self, Draft { store, judges, run }: &Draft) -> Result<()> {
        match self {
            Self::Pairs(comparing) => comparing.check(store, run, judges).await.map(drop),
            Self::Rubric(scorers) => scorers[0].1.try_on(store, run, &[]).await.map(drop),
        }
    }
}
