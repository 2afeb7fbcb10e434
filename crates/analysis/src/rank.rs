//! Ranking systems from pairwise votes, whether recorded in a file or cast in a run of `compare`.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
};

use assize_core::{
    Error, Result,
    pairwise::{Winner, system_key},
    prompt::same_name,
};
use assize_input::{Options, Row, Source, find_column, read_rows};
use assize_stats::{
    Estimate,
    comparison::{Disconnected, Votes},
};
use serde::{Deserialize, Serialize};

/// The fit takes time in the cube of this, and the win matrix room in its square.
pub const MAX_SYSTEMS: usize = 500;

/// Each field of a vote, with its other usual headers. The first three are required.
const FIELDS: [(&str, &[&str]); 6] = [
    ("system_a", &["model_a", "system_1", "model_1"]),
    ("system_b", &["model_b", "system_2", "model_2"]),
    ("winner", &["vote", "preference", "preferred"]),
    ("group", &["group_id", "question_id", "prompt_id", "input_id"]),
    ("instruction", &[]),
    ("input", &["question", "prompt", "query"]),
];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Leaderboard {
    /// Best first.
    pub ranking: Vec<Ranked>,
    /// How often the system of each row beat that of each column, with ties as halves, in the order of `ranking`.
    pub matrix: Vec<Vec<f64>>,
    pub votes: u64,
    /// Rows with no winner, or with one system on both sides.
    pub skipped: u64,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ranked {
    pub system: String,
    /// On the Elo scale: the mean is 1000, and 400 points are odds of ten to one.
    pub rating: Estimate,
    /// The same as a natural logarithm, with mean 0.
    pub strength: Estimate,
    pub votes: u64,
    /// With ties as halves.
    pub wins: f64,
}

impl Leaderboard {
    /// Names the best system if its interval lies above all the others.
    pub fn conclusion(&self) -> String {
        let Some((first, rest)) = self.ranking.split_first() else { return String::new() };
        match rest.iter().find(|other| other.rating.high >= first.rating.low) {
            None => format!("{} is the best.", first.system),
            Some(near) => format!("Cannot tell yet: {} leads, but {} is within reach.", first.system, near.system),
        }
    }
}

/// Votes between named systems.
#[derive(Debug, Default)]
pub struct Tournament {
    /// Each as it was first spelt.
    systems: Vec<String>,
    /// By every spelling so far, and by [`system_key`].
    numbers: HashMap<String, usize>,
    votes: Votes,
    counted: u64,
    skipped: u64,
}

impl Tournament {
    pub fn add(&mut self, [a, b]: [&str; 2], winner: Winner, cluster: Option<u64>) -> Result<()> {
        let same = || match (self.numbers.get(a), self.numbers.get(b)) {
            (Some(a), Some(b)) => a == b,
            _ => system_key(a) == system_key(b),
        };
        match winner.score().filter(|_| !same()) {
            Some(score) => {
                let (a, b) = (self.number(a)?, self.number(b)?);
                self.votes.add(a, b, score, cluster);
                self.counted += 1;
            }
            None => self.skipped += 1,
        }
        Ok(())
    }

    fn number(&mut self, system: &str) -> Result<usize> {
        if let Some(number) = self.numbers.get(system) {
            return Ok(*number);
        }
        let (key, next) = (system_key(system), self.systems.len());
        if next == MAX_SYSTEMS && !self.numbers.contains_key(&key) {
            return Err(Error::invalid(format!("there are more than {MAX_SYSTEMS} systems, the most that are ranked")));
        }
        let number = *self.numbers.entry(key).or_insert(next);
        self.systems.extend((number == next).then(|| system.to_owned()));
        self.numbers.insert(system.to_owned(), number);
        Ok(number)
    }

    pub fn finish(self) -> Result<Leaderboard> {
        if self.counted == 0 {
            return Err(Error::invalid("no vote names a winner between two different systems"));
        }
        let fit = self.votes.rank().map_err(|sets| disconnected(&sets, &self.systems))?;
        let mut order: Vec<_> = (0..self.systems.len()).collect();
        order.sort_by(|a, b| fit.strengths[*b].value.total_cmp(&fit.strengths[*a].value));
        let ranked = |&system: &usize| Ranked {
            system: self.systems[system].clone(),
            rating: fit.rating(system),
            strength: fit.strengths[system],
            votes: order.iter().map(|&other| fit.wins(system, other) + fit.wins(other, system)).sum::<f64>() as u64,
            wins: order.iter().map(|&other| fit.wins(system, other)).sum(),
        };
        let smoothed = "Some systems never lost to the rest, so the votes set no upper limit on their lead. \
                        Each system was given one imaginary tie, which keeps the ratings finite.";
        Ok(Leaderboard {
            ranking: order.iter().map(ranked).collect(),
            matrix: order.iter().map(|&row| order.iter().map(|&column| fit.wins(row, column)).collect()).collect(),
            votes: self.counted,
            skipped: self.skipped,
            notes: fit.smoothed.then(|| smoothed.to_owned()).into_iter().collect(),
        })
    }
}

fn disconnected(Disconnected(sets): &Disconnected, systems: &[String]) -> Error {
    const NAMED: usize = 6;
    let more = |count: usize| if count > NAMED { ", …" } else { "" };
    let name = |set: &Vec<usize>| {
        let names: Vec<_> = set.iter().take(NAMED).map(|system| systems[*system].as_str()).collect();
        format!("({}{})", names.join(", "), more(set.len()))
    };
    let named = sets.iter().take(NAMED).map(name).collect::<Vec<_>>().join(", ");
    Error::invalid(format!(
        "no votes connect these sets of systems, so they share no scale: {named}{}",
        more(sets.len())
    ))
    .help("add votes between the sets, or rank each set by itself")
}

/// The cluster of the votes on one question: its group where it has one, else its input.
pub fn question(group: Option<&str>, input: [&str; 2]) -> Option<u64> {
    let texts = group.map_or(input, |group| [group, "group"]);
    let mut hasher = DefaultHasher::new();
    texts.hash(&mut hasher);
    texts.iter().any(|text| !text.is_empty()).then(|| hasher.finish())
}

/// Ranks the systems in a table of votes. It blocks while it reads.
pub fn rank(source: Source, options: &Options) -> Result<Leaderboard> {
    let fields = || FIELDS.iter().map(|(field, _)| *field);
    if let Some((field, header)) = options.columns.iter().find(|(given, _)| !fields().any(|f| same_name(f, given))) {
        return Err(Error::invalid(format!("`{field}` in --column {field}={header} is not a field of a vote"))
            .suggest(field, fields()));
    }
    if options.questions.is_some() {
        return Err(Error::invalid("--questions does not apply to a table of votes"));
    }
    let usual = FIELDS.iter().flat_map(|(_, usual)| usual.iter().copied());
    let wanted: Vec<_> = fields().chain(usual).chain(options.columns.iter().map(|(_, h)| h.as_str())).collect();
    let (name, mut tournament, mut columns) = (source.name(), Tournament::default(), Columns::default());
    read_rows(source, &options.layout, &wanted, &mut |row| {
        if columns.among != row.headers().len() {
            columns = Columns::find(row.headers(), &options.columns).map_err(|error| error.at(&name))?;
        }
        columns.vote(&row, &mut tournament).map_err(|error| error.at(row.place()).at(&name))
    })?;
    tournament.finish().map_err(|error| error.at(name))
}

/// The header of each of [`FIELDS`], `among` so many.
#[derive(Default)]
struct Columns {
    among: usize,
    headers: Vec<Option<String>>,
}

impl Columns {
    fn find(headers: &[String], given: &[(String, String)]) -> Result<Self> {
        let found = FIELDS.iter().map(|(field, usual)| find_column(headers, field, usual, given));
        let found = found.collect::<Result<Vec<_>>>()?;
        if let Some(((field, _), _)) = FIELDS.iter().zip(&found).take(3).find(|(_, header)| header.is_none()) {
            let listed: Vec<_> = headers.iter().take(40).map(|header| format!("`{header}`")).collect();
            return Err(Error::invalid(format!("no column holds `{field}`; the headers are {}", listed.join(", ")))
                .help(format!("name it with --column {field}=HEADER")));
        }
        Ok(Self { among: headers.len(), headers: found })
    }

    fn vote(&self, row: &Row, tournament: &mut Tournament) -> Result<()> {
        let cells: [_; FIELDS.len()] =
            std::array::from_fn(|field| self.headers[field].as_deref().and_then(|header| row.get(header)));
        let [a, b, winner, group, instruction, input] =
            cells.each_ref().map(|cell| cell.as_deref().unwrap_or("").trim());
        if a.is_empty() || b.is_empty() {
            return Err(Error::invalid("a vote needs the names of both systems"));
        }
        let winner = match winner {
            "" | "error" => Winner::Error,
            text => Winner::read(text, [a, b]).ok_or_else(|| {
                Error::invalid(format!("the winner `{text}` does not say which of `{a}` and `{b}` won"))
                    .help("write a, b, tie or the winning system's name; leave it empty to skip the row")
            })?,
        };
        tournament.add([a, b], winner, question(Some(group).filter(|group| !group.is_empty()), [instruction, input]))
    }
}
