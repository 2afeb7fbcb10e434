//! Works out what kind of ratings a table holds, and gives each its number.

use assize_core::{Error, Result};
use assize_stats::agreement::{Level, Setup};
use indexmap::IndexMap;

use crate::labels::words::Word;

/// Whole numbers with more levels than this are taken as measurements, not ranks.
const MAX_ORDINAL_LEVELS: usize = 11;

/// Every rating in a table.
#[derive(Default)]
pub(super) struct Vocabulary(IndexMap<Word, Use>);

struct Use {
    /// As it was first written, and where.
    text: String,
    place: u32,
    /// The first rater to give it, where `None` is the judge.
    rater: Option<usize>,
    shared: bool,
    by_people: bool,
    by_judge: bool,
}

/// What the ratings mean.
pub(super) struct Coding {
    pub level: Level,
    pub names: Vec<String>,
    /// The number of each of the vocabulary's ratings. `None` is no rating.
    pub numbers: Vec<Option<f64>>,
}

/// A rating that does not fit, and the place that [`Vocabulary::add`] was given for it.
pub(super) type Misfit = (Error, u32);

type Reader = fn(&Word) -> Option<f64>;

impl Vocabulary {
    /// Notes that `rater` gave the rating `text`, and returns its index.
    pub fn add(&mut self, text: &str, rater: Option<usize>, place: u32) -> usize {
        let entry = self.0.entry(Word::new(text));
        let index = entry.index();
        let known = entry.or_insert_with(|| Use {
            text: text.trim().into(),
            place,
            rater,
            shared: false,
            by_people: false,
            by_judge: false,
        });
        known.shared |= known.rater != rater;
        known.by_people |= rater.is_some();
        known.by_judge |= rater.is_none();
        index
    }

    /// `order` names the ratings from lowest to highest.
    pub fn code(&self, level: Option<Level>, order: &[String]) -> Result<Coding, Misfit> {
        let all = |read: Reader| self.decided().all(|(word, _)| read(word).is_some());
        // Beside `good`, `ok` is a middle grade and no second spelling of a pass.
        let has = |text| self.0.contains_key(&Word::new(text));
        let graded = has("good") && (has("ok") || has("okay"));
        match level {
            _ if !order.is_empty() => {
                self.ordered(level.filter(|level| level.is_scale()).unwrap_or(Level::Ordinal), order)
            }
            Some(Level::PassFail) => self.closed(Level::PassFail, Word::pass_fail, "pass or fail"),
            Some(Level::Pairwise) => self.closed(Level::Pairwise, Word::side, "a, b or tie"),
            None | Some(Level::Nominal) if all(Word::pass_fail) && !graded => self.code(Some(Level::PassFail), order),
            None | Some(Level::Nominal) if all(Word::side) => self.code(Some(Level::Pairwise), order),
            Some(Level::Nominal) if all(Word::number) => self.closed(Level::Nominal, Word::number, "a number"),
            Some(Level::Nominal) => Ok(self.categories()),
            Some(level) if !all(Word::number) && all(Word::pass_fail) && !graded => {
                self.closed(level, Word::pass_fail, "pass or fail")
            }
            Some(level) if self.score_among_verdicts().is_some() => {
                self.closed(level, |word| word.pass_fail().or_else(|| word.number()), "a number")
            }
            Some(level) => self.closed(level, Word::number, "a number").map_err(|(error, place)| {
                (error.help("correct it, or put worded ratings in order, as in --order low,medium,high"), place)
            }),
            None if all(Word::number) => self.closed(self.kind_of_scale(), Word::number, "a number"),
            None => self.check_strays().map(|()| self.categories()),
        }
    }

    fn decided(&self) -> impl Iterator<Item = (&Word, &Use)> {
        self.0.iter().filter(|(word, _)| !word.is_undecided())
    }

    fn kind_of_scale(&self) -> Level {
        let numbers = || self.decided().filter(|(_, used)| used.by_people).filter_map(|(word, _)| word.number());
        let levels = || numbers().map(f64::to_bits).collect::<std::collections::HashSet<_>>().len();
        let ranks = numbers().all(|number| number.fract() == 0.0) && levels() <= MAX_ORDINAL_LEVELS;
        if ranks { Level::Ordinal } else { Level::Interval }
    }

    /// The first score, where people gave only verdicts and the judge only numbers, or the other way round.
    fn score_among_verdicts(&self) -> Option<&Use> {
        let (_, score) = self.decided().find(|(word, _)| word.pass_fail().is_none())?;
        let fits = |(word, used): (&Word, &Use)| {
            let (by_scorer, by_other) =
                if score.by_judge { (used.by_judge, used.by_people) } else { (used.by_people, used.by_judge) };
            (!by_scorer || word.number().is_some()) && (!by_other || word.pass_fail().is_some())
        };
        self.decided().all(fits).then_some(score)
    }

    /// Refuses a table of passes, sides or numbers in which one column alone has something else. Taken as a category, a
    /// typing slip would change every figure without a word.
    fn check_strays(&self) -> Result<(), Misfit> {
        if let Some(score) = self.score_among_verdicts() {
            let others = if score.by_judge { "people" } else { "the judge" };
            let error = Error::invalid(format!("`{}` is a score, but {others} gave pass or fail", score.text));
            let help = "name a column of verdicts, or add --level interval to count a pass as 1 and a fail as 0: \
                        a probability then passes above 0.5, and other scores give correlations";
            return Err((error.help(help), score.place));
        }
        let kinds: [(Reader, _); 3] =
            [(Word::pass_fail, "pass or fail"), (Word::side, "a, b or tie"), (Word::number, "a number")];
        for (read, expected) in kinds {
            let (fitting, strays): (Vec<_>, Vec<_>) = self.decided().partition(|(word, _)| read(word).is_some());
            if fitting.len() >= 2
                && strays.iter().all(|(_, used)| !used.shared)
                && let Some((_, used)) = strays.first()
            {
                let error = Error::invalid(format!("`{}` is not {expected}, as other ratings are", used.text));
                return Err((
                    error.help("correct it, blank it, or make it a category of its own with --level nominal"),
                    used.place,
                ));
            }
        }
        Ok(())
    }

    fn closed(&self, level: Level, read: Reader, expected: &str) -> Result<Coding, Misfit> {
        let numbers = self.numbers(read, expected)?;
        // A class keeps the table's own name for it, where people wrote it one way.
        let name = |(number, usual): (usize, String)| {
            let mut spellings =
                self.decided().filter(|(word, used)| used.by_people && read(word) == Some(number as f64));
            match (spellings.next(), spellings.next()) {
                (Some((word, _)), None) => {
                    word.number().map_or_else(|| word.as_str().to_owned(), |number| number.to_string())
                }
                _ => usual,
            }
        };
        Ok(Coding {
            level,
            names: Setup::new(level, Vec::new()).names.into_iter().enumerate().map(name).collect(),
            numbers,
        })
    }

    fn ordered(&self, level: Level, order: &[String]) -> Result<Coding, Misfit> {
        let words: Vec<_> = order.iter().map(|name| Word::new(name)).collect();
        let rank = |word: &Word| words.iter().position(|known| known == word).map(|rank| rank as f64);
        Ok(Coding { level, names: order.to_vec(), numbers: self.numbers(rank, "named in --order")? })
    }

    fn numbers(&self, read: impl Fn(&Word) -> Option<f64>, expected: &str) -> Result<Vec<Option<f64>>, Misfit> {
        let number = |(word, used): (&Word, &Use)| match read(word) {
            None if !word.is_undecided() => {
                Err((Error::invalid(format!("`{}` is not {expected}", used.text)), used.place))
            }
            number => Ok(number),
        };
        self.0.iter().map(number).collect()
    }

    /// A word such as `none` or `error` is a category when people use it, and a missing verdict when only the judge does.
    fn categories(&self) -> Coding {
        let is_category = |(word, used): &(&Word, &Use)| !word.is_blank() && (used.by_people || !word.is_undecided());
        let mut sorted: Vec<_> = self.0.iter().filter(is_category).collect();
        sorted.sort_by_key(|(word, _)| *word);
        let number = |word: &Word| sorted.binary_search_by_key(&word, |(word, _)| *word).ok().map(|rank| rank as f64);
        let numbers = self.0.keys().map(number).collect();
        Coding { level: Level::Nominal, names: sorted.iter().map(|(_, used)| used.text.clone()).collect(), numbers }
    }
}
