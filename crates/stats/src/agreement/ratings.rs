//! A table of ratings, and how several people's ratings of a case become one.

use serde::{Deserialize, Serialize};

use super::Weight;

/// What kind of thing a rating is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// 0 fails and 1 passes.
    PassFail,
    /// 0 prefers A, 1 prefers B and 2 is a tie.
    Pairwise,
    /// Categories in no order.
    Nominal,
    Ordinal,
    Interval,
}

impl Level {
    pub fn is_scale(self) -> bool {
        matches!(self, Self::Ordinal | Self::Interval)
    }

    /// What several people say together: the most frequent rating, or the median on a scale. `None` when no
    /// rating leads. Sorts `ratings`.
    pub fn merge(self, ratings: &mut [f64]) -> Option<f64> {
        ratings.sort_unstable_by(f64::total_cmp);
        if self.is_scale() {
            return Some(f64::midpoint(*ratings.get(ratings.len() / 2)?, ratings[(ratings.len() - 1) / 2]));
        }
        let runs = ratings.chunk_by(|a, b| a == b);
        let most = runs.clone().map(<[f64]>::len).max()?;
        let mut leaders = runs.filter(|run| run.len() == most);
        leaders.next().filter(|_| leaders.next().is_none()).map(|run| run[0])
    }

    /// The class of a judge's rating. Where people's are all `whole` numbers on a scale, that is the nearest one.
    pub fn judge_class(self, rating: f64, whole: bool) -> f64 {
        if whole && self.is_scale() { rating.round_ties_even() } else { rating }
    }

    /// As [`Level::merge`], but always a rating that someone gave: of two middle ones, the lower.
    pub fn class(self, ratings: &mut [f64]) -> Option<f64> {
        let merged = self.merge(ratings)?;
        Some(if self.is_scale() { ratings[(ratings.len() - 1) / 2] } else { merged })
    }

    /// The ratings that stand for people: the one that leads, or all of them where none does. On a scale, none does
    /// when the two middle ones differ. Sorts `ratings`.
    pub fn leading(self, ratings: &mut [f64]) -> &[f64] {
        let merged = self.merge(ratings);
        match ratings.iter().position(|rating| Some(*rating) == merged) {
            Some(at) => &ratings[at..=at],
            None => ratings,
        }
    }
}

/// The finite ratings of one case, or of several cases that were rated alike.
#[derive(Debug, Clone, PartialEq)]
pub struct Row {
    /// One place for each rater. It may stop short of the last.
    pub humans: Vec<Option<f64>>,
    pub judge: Option<f64>,
    pub weight: Weight,
}

impl Row {
    pub(super) fn given(&self) -> impl Iterator<Item = f64> + Clone {
        self.humans.iter().flatten().copied()
    }

    pub(super) fn by(&self, rater: usize) -> Option<f64> {
        *self.humans.get(rater)?
    }
}

/// What the ratings mean, and what to ask of them.
#[derive(Debug, Clone)]
pub struct Setup {
    pub level: Level,
    pub raters: Vec<String>,
    /// The names of the ratings 0, 1, 2 and so on. A rating with no name is written as its number.
    pub names: Vec<String>,
    /// Whether there is a judge to compare with the people.
    pub judged: bool,
    /// Whether the rows that people rated were drawn at random from all the rows.
    pub random_sample: bool,
    /// How much more often than the judge a rater may be the closer one, and still be replaced.
    pub allowance: f64,
}

impl Setup {
    /// What Calderon et al. (2025) allow when the raters are experts. They allow 0.1 for crowd workers.
    pub const EXPERT_ALLOWANCE: f64 = 0.2;

    /// A judge against `raters`, on rows that were not drawn at random.
    pub fn new(level: Level, raters: Vec<String>) -> Self {
        let names: &[&str] = match level {
            Level::PassFail => &["fail", "pass"],
            Level::Pairwise => &["a", "b", "tie"],
            _ => &[],
        };
        let names = names.iter().map(ToString::to_string).collect();
        Self { level, raters, names, judged: true, random_sample: false, allowance: Self::EXPERT_ALLOWANCE }
    }

    pub fn name(&self, rating: f64) -> String {
        let named = self.names.get(rating as usize).filter(|_| rating >= 0.0 && rating.fract() == 0.0);
        named.cloned().unwrap_or_else(|| rating.to_string())
    }
}
