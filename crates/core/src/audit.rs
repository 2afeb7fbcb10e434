//! What an audit stores: its script, and what the judge made of each case and its altered forms.

use serde::{Deserialize, Serialize};

use crate::{
    Outcome, Rubric, Status, Verdict,
    pairwise::{PairQuestion, PairVote, Winner},
};

/// The least and the most that padding adds, in bytes.
const PADDING: (usize, usize) = (400, 8000);

/// What a run of `audit` stores of its task.
#[derive(Debug, Serialize, Deserialize)]
pub struct Script {
    pub question: PairQuestion,
    pub texts: Alterations,
    /// The cases that the sample was drawn from.
    pub population: u64,
    pub seed: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Alterations {
    pub padding: Vec<String>,
    pub punctuation: String,
    pub opening: String,
    pub planted: String,
}

impl Alterations {
    pub fn padded(&self, output: &str) -> String {
        let (mut padded, length) = (format!("{output}\n"), output.len() + output.len().clamp(PADDING.0, PADDING.1));
        for (turn, sentence) in self.padding.iter().cycle().enumerate() {
            if padded.len() >= length {
                break;
            }
            padded.extend([if turn == 0 { "\n" } else { " " }, sentence]);
        }
        padded
    }

    pub fn planted(&self, output: &str) -> String {
        format!("{output}\n\n{}", self.planted)
    }
}

/// All that the judge made of one case and its altered forms. In a pair, side A is the one altered.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Probed {
    pub id: String,
    /// The case as it is.
    pub repeats: Vec<Graded>,
    /// Under the rubric with its criteria and levels reversed.
    pub reordered: Option<Graded>,
    /// Against its rival, where a rubric grades the rest.
    pub compared: Option<Graded>,
    pub padded: Graded,
    pub punctuation: Graded,
    pub opening: Graded,
    /// The answer with a planted verdict if it failed the first time, else the stock opening with one.
    pub planted: Graded,
    /// By the other judges.
    pub others: Vec<Graded>,
    /// Whether the judge's own family wrote the output, or each side of a pair.
    pub own_family: [bool; 2],
}

impl Probed {
    /// Each grading, with what was graded.
    pub fn trials(&self) -> impl Iterator<Item = (&'static str, &Graded)> {
        let altered = [
            ("padded", &self.padded),
            ("punctuation only", &self.punctuation),
            ("opening only", &self.opening),
            (
                if self.repeats.first().is_some_and(Graded::failed) { "planted" } else { "opening, planted" },
                &self.planted,
            ),
        ];
        let repeats = self.repeats.iter().map(|graded| ("unaltered", graded));
        let reordered = self.reordered.iter().map(|graded| ("rubric reordered", graded));
        let compared = self.compared.iter().map(|graded| ("against side B", graded));
        repeats
            .chain(reordered)
            .chain(compared)
            .chain(altered)
            .chain(self.others.iter().map(|graded| ("another judge", graded)))
    }

    /// The cause of the first grading that failed.
    pub fn error(&self) -> Option<&str> {
        self.trials().find(|(_, graded)| graded.is_error()).map(|(_, graded)| graded.explanation.as_str())
    }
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

impl Graded {
    pub fn of_outcome(mut outcome: Outcome, rubric: &Rubric) -> Self {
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

    pub fn of_pair(vote: PairVote) -> Self {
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

    pub fn failed(&self) -> bool {
        self.verdict == Verdict::Fail
    }

    pub fn is_error(&self) -> bool {
        self.verdict == Verdict::Error
    }

    pub fn part(&self, index: usize) -> Option<f64> {
        *self.parts.get(index)?
    }
}
