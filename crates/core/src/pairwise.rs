//! Asking which of two outputs is better, and folding both orders into one result.

mod comparer;

use std::fmt;

pub use comparer::{Comparer, PairQuestion};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::{Case, screen::Warning, verdict::majority};

/// The order in which a judge is shown the two outputs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    AFirst,
    BFirst,
}

impl Order {
    pub const BOTH: [Self; 2] = [Self::AFirst, Self::BFirst];
}

/// The result of one reply, one judge or one pair, in the sides of the user's file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Winner {
    A,
    B,
    Tie,
    /// The two orders disagreed, or a panel found no majority.
    Flipped,
    #[default]
    Error,
}

impl Winner {
    pub const ALL: [Self; 5] = [Self::A, Self::B, Self::Tie, Self::Flipped, Self::Error];

    /// B's share of the win. An error has none.
    pub fn score(self) -> Option<f64> {
        match self {
            Self::A => Some(0.0),
            Self::B => Some(1.0),
            Self::Tie | Self::Flipped => Some(0.5),
            Self::Error => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::A => "a",
            Self::B => "b",
            Self::Tie => "tie",
            Self::Flipped => "flipped",
            Self::Error => "error",
        }
    }

    /// Reads a vote as people and other tools record it: a side such as `a` or `Model B`, a tie, or the name of one
    /// of the two `systems`. `None` when it is none of these, or could mean either side.
    pub fn read(text: &str, systems: [&str; 2]) -> Option<Self> {
        let word: String = text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
        let prefixes = ["model", "system", "output", "answer", "response", "assistant"];
        let side = match prefixes.iter().find_map(|prefix| word.strip_prefix(prefix)).unwrap_or(&word) {
            // Without its sign, -1 would read as the first side.
            _ if text.trim_start().starts_with('-') => None,
            "a" | "1" | "left" | "first" => Some(Self::A),
            "b" | "2" | "right" | "second" => Some(Self::B),
            "tie" | "draw" | "equal" | "same" | "both" | "neither" | "tiebothbad" | "bothbad" => Some(Self::Tie),
            "flipped" => Some(Self::Flipped),
            _ => None,
        };
        let named = match systems.map(|system| !system.is_empty() && system.eq_ignore_ascii_case(text.trim())) {
            [true, false] => Some(Self::A),
            [false, true] => Some(Self::B),
            _ => None,
        };
        if side.zip(named).is_some_and(|(side, named)| side != named) { None } else { side.or(named) }
    }
}

impl fmt::Display for Winner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// One reply. Its explanation, or the cause of its error, calls the output shown first "A".
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Pick {
    pub winner: Winner,
    pub explanation: String,
}

/// What one judge made of a pair in one repeat.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PairVote {
    pub judge: String,
    pub repeat: u32,
    pub winner: Winner,
    pub a_first: Pick,
    pub b_first: Pick,
}

impl PairVote {
    /// A win, and a tie too, needs both orders to agree.
    pub fn new(judge: String, repeat: u32, [a_first, b_first]: [Pick; 2]) -> Self {
        let winner = match (a_first.winner, b_first.winner) {
            (Winner::Error, _) | (_, Winner::Error) => Winner::Error,
            (one, other) if one == other => one,
            _ => Winner::Flipped,
        };
        Self { judge, repeat, winner, a_first, b_first }
    }

    /// Of the two replies, the share that chose the output shown first and the share that chose the other.
    pub fn by_position(&self) -> Option<[f64; 2]> {
        let share = |a_first, b_first| {
            f64::from(self.a_first.winner == a_first).midpoint(f64::from(self.b_first.winner == b_first))
        };
        (self.winner != Winner::Error).then(|| [share(Winner::A, Winner::B), share(Winner::B, Winner::A)])
    }

    fn because(&self) -> String {
        let said = |pick: &Pick| match pick.winner {
            Winner::A => "chose A",
            Winner::B => "chose B",
            _ => "called a tie",
        };
        match self.winner {
            Winner::A | Winner::B | Winner::Tie => format!("The judge {} in both orders.", said(&self.a_first)),
            Winner::Flipped => {
                format!("The judge {} with A first, but {} with B first.", said(&self.a_first), said(&self.b_first))
            }
            Winner::Error => {
                let failed = if self.a_first.winner == Winner::Error { &self.a_first } else { &self.b_first };
                format!("It could not be judged: {}", failed.explanation)
            }
        }
    }
}

/// A judged pair.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PairOutcome {
    pub id: String,
    pub winner: Winner,
    /// What decided the winner, in one sentence.
    pub because: String,
    /// Empty when the outputs are identical.
    pub votes: Vec<PairVote>,
    pub warnings: Vec<Warning>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system_a: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system_b: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
}

impl PairOutcome {
    /// Folds the votes of repeats and panel members: a strict majority of them all, else `flipped`. Where the votes
    /// lost to errors could have made a majority, it is `error`, since `flipped` would count as half a win.
    pub fn fold(case: &Case, votes: Vec<PairVote>) -> Self {
        let winners: Vec<_> = votes.iter().map(|vote| vote.winner).collect();
        let count = |winner: Winner| winners.iter().filter(|vote| **vote == winner).count();
        let within_reach = |side| 2 * (count(side) + count(Winner::Error)) > votes.len();
        let winner = match majority(&winners) {
            _ if votes.is_empty() => Winner::Tie,
            Some(winner) => winner,
            None if within_reach(Winner::A) || within_reach(Winner::B) => Winner::Error,
            None => Winner::Flipped,
        };
        let tally = || {
            let counts = Winner::ALL.into_iter().filter(|w| count(*w) > 0).map(|w| format!("{} {w}", count(w)));
            counts.collect::<Vec<_>>().join(", ")
        };
        let because = match votes.as_slice() {
            [] => "The outputs are identical.".to_owned(),
            [first, ..] if count(Winner::Error) == votes.len() || votes.len() == 1 => first.because(),
            _ if 2 * count(winner) > votes.len() => format!("The votes were {}.", tally()),
            _ => format!("No result has a majority of the votes: {}.", tally()),
        };
        let system_b = case.rival.as_ref().and_then(|rival| rival.system.clone());
        let (id, system_a, group) = (case.id.clone(), case.system.clone(), case.group.clone());
        Self { id, winner, because, votes, warnings: Vec::new(), system_a, system_b, group }
    }
}

/// The outputs of a pair, A then B.
pub fn outputs(case: &Case) -> [&str; 2] {
    [&case.output, case.rival.as_ref().map_or("", |rival| &rival.output)]
}

/// What two spellings of one system's name have in common. Other punctuation counts, as in `gpt-4.1` and `gpt-41`.
pub fn system_key(name: &str) -> String {
    name.trim().trim_end_matches('.').nfkc().flat_map(char::to_lowercase).collect()
}

/// Who wrote each side of a pair.
pub fn systems(case: &Case) -> [Option<&str>; 2] {
    [case.system.as_deref(), case.rival.as_ref().and_then(|rival| rival.system.as_deref())]
}

/// The side that a person chose, where the pair has a label that names one.
pub fn labelled_winner(case: &Case) -> Option<Winner> {
    let label = case.label.as_ref()?;
    let text = label.as_str().map_or_else(|| label.to_string(), str::to_owned);
    Winner::read(&text, systems(case).map(Option::unwrap_or_default))
}
