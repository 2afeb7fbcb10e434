//! What the store can count, filter and sort an outcome by.

use std::str::FromStr;

use assize_core::{
    Error, Outcome, Result, Verdict,
    audit::Probed,
    pairwise::{PairOutcome, Winner},
};
use serde::{Serialize, de::DeserializeOwned};

#[derive(Debug, Clone)]
pub struct Index {
    pub id: String,
    pub ending: Ending,
    pub score: Option<f64>,
    pub warnings: usize,
    /// False when a call failed, so that carrying the run on judges the case again.
    pub settled: bool,
}

/// How a case ended, in any kind of run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Ending {
    Verdict(Verdict),
    /// Never [`Winner::Error`], which is [`Ending::ERROR`].
    Winner(Winner),
    /// An audit put all its questions.
    Probed,
}

impl Ending {
    pub const ERROR: Self = Self::Verdict(Verdict::Error);

    pub fn name(self) -> &'static str {
        match self {
            Self::Verdict(verdict) => verdict.name(),
            Self::Winner(winner) => winner.name(),
            Self::Probed => "probed",
        }
    }

    pub fn verdict(self) -> Option<Verdict> {
        if let Self::Verdict(verdict) = self { Some(verdict) } else { None }
    }
}

impl From<Winner> for Ending {
    fn from(winner: Winner) -> Self {
        if winner == Winner::Error { Self::ERROR } else { Self::Winner(winner) }
    }
}

impl FromStr for Ending {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let all =
            || Verdict::ALL.map(Self::Verdict).into_iter().chain(Winner::ALL.map(Self::from)).chain([Self::Probed]);
        let unknown =
            || Error::invalid(format!("`{name}` is not a verdict or a winner")).suggest(name, all().map(Self::name));
        all().find(|ending| ending.name() == name).ok_or_else(unknown)
    }
}

/// The outcome of one case, in any kind of run.
pub trait Indexed: Serialize + DeserializeOwned + Send + Sync + 'static {
    fn index(&self) -> Index;
}

impl Indexed for Outcome {
    fn index(&self) -> Index {
        let (id, warnings) = (self.id.clone(), self.warnings.len());
        let settled = self.verdict != Verdict::Error && !self.incomplete;
        Index { id, ending: Ending::Verdict(self.verdict), score: self.score, warnings, settled }
    }
}

impl Indexed for PairOutcome {
    fn index(&self) -> Index {
        let (id, warnings) = (self.id.clone(), self.warnings.len());
        let settled = self.votes.iter().all(|vote| vote.winner != Winner::Error);
        Index { id, ending: self.winner.into(), score: self.winner.score(), warnings, settled }
    }
}

impl Indexed for Probed {
    fn index(&self) -> Index {
        let settled = self.error().is_none();
        let ending = if settled { Ending::Probed } else { Ending::ERROR };
        Index { id: self.id.clone(), ending, score: None, warnings: 0, settled }
    }
}
