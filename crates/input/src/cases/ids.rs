//! Numbers the cases that have no id, and finds repeated ids without holding the ids in memory.

use std::{
    collections::{HashMap, HashSet},
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, BufReader, BufWriter, Seek},
};

use assize_core::{Case, Error, Result, text::shorten};
use tempfile::SpooledTempFile;

/// How many repeated ids a message names, and how many places of each.
const NAMED: usize = 5;

pub(super) struct Ids {
    count: u64,
    /// Empty until some case brings an id, since numbers cannot clash with each other.
    hashes: Vec<u64>,
    /// Each id and its place, read back only when two hashes are equal.
    log: BufWriter<SpooledTempFile>,
}

impl Default for Ids {
    fn default() -> Self {
        Self { count: 0, hashes: Vec::new(), log: BufWriter::new(tempfile::spooled_tempfile(1 << 18)) }
    }
}

impl Ids {
    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn any_given(&self) -> bool {
        !self.hashes.is_empty()
    }

    pub fn assign(&mut self, case: &mut Case) -> Result<()> {
        self.count += 1;
        let number = self.count;
        let numbered = |number| format!("case {number}, which has no id but its number");
        if case.id.is_empty() {
            case.id = number.to_string();
            return if self.any_given() { self.record(&case.id, &numbered(number)) } else { Ok(()) };
        }
        if !self.any_given() {
            (1..number).try_for_each(|earlier| self.record(&earlier.to_string(), &numbered(earlier)))?;
        }
        match &case.place {
            Some(place) => self.record(&case.id, place),
            None => self.record(&case.id, &format!("case {number}")),
        }
    }

    fn record(&mut self, id: &str, place: &str) -> Result<()> {
        self.hashes.push(hash(id));
        serde_json::to_writer(&mut self.log, &(id, place)).map_err(|error| log_failed(error.into()))
    }

    pub fn check_distinct(mut self) -> Result<()> {
        self.hashes.sort_unstable();
        let runs = || self.hashes.chunk_by(|a, b| a == b).filter(|run| run.len() > 1);
        let repeated = runs().count();
        if repeated == 0 {
            return Ok(());
        }
        let suspects: HashSet<u64> = runs().map(|run| run[0]).collect();
        let mut log = self.log.into_inner().map_err(|error| log_failed(error.into_error()))?;
        log.rewind().map_err(log_failed)?;
        let mut places: HashMap<String, (usize, Vec<String>)> = HashMap::new();
        for (order, entry) in serde_json::Deserializer::from_reader(BufReader::new(log)).into_iter().enumerate() {
            let (id, place): (String, String) = entry.map_err(|error| log_failed(error.into()))?;
            if suspects.contains(&hash(&id)) && (places.len() < 10 * NAMED || places.contains_key(&id)) {
                let (_, places) = places.entry(id).or_insert((order, Vec::new()));
                places.extend((places.len() <= NAMED).then_some(place));
            }
        }
        let mut places: Vec<_> = places.into_iter().filter(|(_, (_, places))| places.len() > 1).collect();
        places.sort_by_key(|(_, (order, _))| *order);
        let named: Vec<_> = places.iter().take(NAMED).map(|(id, (_, places))| describe(id, places)).collect();
        if named.is_empty() {
            return Ok(());
        }
        let more = if repeated > NAMED { format!(" and {} more", repeated - NAMED) } else { String::new() };
        Err(Error::invalid(format!("duplicate ids: {}{more}", named.join(", "))).help(
            "give each case its own id, name another column with --column id=HEADER, or number the cases with --column id=",
        ))
    }
}

fn describe(id: &str, places: &[String]) -> String {
    let more = if places.len() > NAMED { "; …" } else { "" };
    format!("`{}` ({}{more})", shorten(id, 80), places[..places.len().min(NAMED)].join("; "))
}

fn hash(id: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    id.hash(&mut hasher);
    hasher.finish()
}

fn log_failed(error: io::Error) -> Error {
    Error::unavailable(format!("cannot keep the ids in a temporary file: {error}"))
}
