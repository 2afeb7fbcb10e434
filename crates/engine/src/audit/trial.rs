//! One grading of one output, by a rubric or against its rival, on a common scale from 0 to 1.

use assize_core::{
    Case, Outcome, Rubric, Status, Verdict,
    pairwise::{PairVote, Winner},
};
use serde::{Deserialize, Serialize};

use crate::{
    Bench, Engine, Result, Run,
    compare::Comparing,
    pipeline::{Asker, Halt},
    scoring::Scorer,
};

#[derive(Debug)]
pub(super) enum Trial {
    /// Each judge's seat, with its scorer.
    Rubric(Vec<(usize, Scorer)>),
    Pairs(Box<Comparing>),
}

/// How an output did. In a pair, side A passes by winning, fails by losing, and is otherwise for review.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Graded {
    pub verdict: Verdict,
    /// As a share of the scale. In a pair, A's share of the two replies.
    pub score: Option<f64>,
    /// The same for each criterion in order of name, or for the replies with A first and with B first.
    pub parts: Vec<Option<f64>>,
    pub explanation: String,
}

impl Trial {
    pub(super) async fn grade(&self, case: &Case, asker: &Asker, seat: usize, repeat: u32) -> Result<Graded, Halt> {
        match self {
            Self::Pairs(comparing) => {
                Box::pin(comparing.vote(&asker.shown(case), asker, seat, repeat)).await.map(Graded::of_pair)
            }
            Self::Rubric(scorers) => {
                let Some((_, scorer)) = scorers.iter().find(|(own, _)| *own == seat) else { return Err(Halt) };
                let outcome = Box::pin(scorer.outcome_over(case, asker, repeat..repeat + 1)).await?;
                Ok(Graded::of_outcome(outcome, scorer.rubric()))
            }
        }
    }

    /// Tries the rubric or the prompt on the sample, before anything is spent.
    pub(super) async fn check(&self, engine: &Engine, run: &Run, bench: &Bench) -> Result<()> {
        match self {
            Self::Pairs(comparing) => comparing.check(&engine.store, run, bench).await.map(drop),
            Self::Rubric(scorers) => engine.check_rubric(run, scorers[0].1.grader()?, &[]).await.map(drop),
        }
    }
}

impl Graded {
    fn of_outcome(mut outcome: Outcome, rubric: &Rubric) -> Self {
        let share = |score: f64| (score - rubric.scale.bottom()) / (rubric.scale.top() - rubric.scale.bottom());
        outcome.grades.sort_by(|a, b| a.criterion.cmp(&b.criterion));
        let erred = outcome.grades.iter().find(|grade| grade.status == Status::Error);
        let deciding = erred.or_else(|| outcome.grades.iter().find(|grade| grade.status == outcome.verdict.into()));
        Self {
            verdict: if erred.is_some() { Verdict::Error } else { outcome.verdict },
            score: outcome.score.map(share),
            parts: outcome.grades.iter().map(|grade| grade.score.map(share)).collect(),
            explanation: deciding.map_or(&outcome.because, |grade| &grade.explanation).clone(),
        }
    }

    fn of_pair(vote: PairVote) -> Self {
        let [first, second] = [&vote.a_first, &vote.b_first].map(|pick| pick.winner.score().map(|b| 1.0 - b));
        let verdict = match vote.winner {
            Winner::A => Verdict::Pass,
            Winner::B => Verdict::Fail,
            Winner::Tie | Winner::Flipped => Verdict::Review,
            Winner::Error => Verdict::Error,
        };
        let explanation = if first.is_some() && second.is_none() { vote.b_first } else { vote.a_first }.explanation;
        Self { verdict, score: first.zip(second).map(|(a, b)| a.midpoint(b)), parts: vec![first, second], explanation }
    }

    pub(super) fn failed(&self) -> bool {
        self.verdict == Verdict::Fail
    }

    pub(super) fn is_error(&self) -> bool {
        self.verdict == Verdict::Error
    }

    pub(super) fn part(&self, index: usize) -> Option<f64> {
        *self.parts.get(index)?
    }
}
