//! Matching an output against the items of an ideal answer.

use serde::{Deserialize, Serialize};
use unicode_segmentation::UnicodeSegmentation;

use crate::{Error, Result};

/// One point of an ideal answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Item {
    #[serde(alias = "item")]
    pub text: String,
    #[serde(default = "one")]
    pub weight: f64,
    /// Missing it fails the case, whatever the recall.
    #[serde(default, deserialize_with = "crate::yaml::switch")]
    pub required: bool,
}

fn one() -> f64 {
    1.0
}

impl Item {
    /// The item as one entry of a case's `reference`.
    pub fn to_reference(&self) -> String {
        serde_json::json!(self).to_string()
    }

    /// Reads a JSON item, or text that may end in `(required)` and `(weight 3)`.
    fn parse(written: &str) -> Result<Self> {
        let mut item = Self { text: written.trim().to_owned(), weight: 1.0, required: false };
        if let Ok(object) = serde_json::from_str::<serde_json::Map<_, _>>(written) {
            item = serde_json::from_value(object.into())
                .map_err(|error| Error::invalid(format!("the gold item {written} is not valid: {error}")))?;
        }
        while let Some((text, mark)) = item.text.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')) {
            let mark = mark.trim().to_lowercase();
            match mark.strip_prefix("weight").map(|number| number.trim_start_matches([' ', ':', '=']).parse()) {
                Some(Ok(weight)) => item.weight = weight,
                None if mark == "required" => item.required = true,
                _ => break,
            }
            item.text = text.trim_end().to_owned();
        }
        if !(item.weight > 0.0 && item.weight <= 1e9) {
            return Err(Error::invalid(format!("the gold item `{}` needs a weight above 0", item.text)));
        }
        Ok(item)
    }
}

/// The items of an ideal answer: one for each reference, or the points of a single one.
pub fn items(reference: &[String]) -> Result<Vec<Item>> {
    match reference {
        [whole] if !whole.trim_start().starts_with('{') => {
            points(whole).iter().map(|point| Item::parse(point)).collect()
        }
        list => list.iter().map(|item| Item::parse(item)).collect(),
    }
}

/// The points that a text makes: its list entries, and the sentences of its other lines. Headings make none.
pub fn points(text: &str) -> Vec<String> {
    let mut points = Vec::new();
    for line in text.lines().map(str::trim).filter(|line| line.chars().any(char::is_alphanumeric)) {
        if line.starts_with('#') || line.trim_end_matches('*').ends_with(':') {
            continue;
        }
        match list_entry(line) {
            Some(entry) => points.push(entry.to_owned()),
            None => points.extend(sentences(line)),
        }
    }
    if points.is_empty() && !text.trim().is_empty() {
        points.push(text.trim().to_owned());
    }
    points
}

fn list_entry(line: &str) -> Option<&str> {
    let (marker, entry) = line.split_once(char::is_whitespace)?;
    let numbered = marker.strip_suffix(['.', ')']).is_some_and(|n| n.len() <= 3 && n.parse::<u16>().is_ok());
    (numbered || ["-", "*", "+", "•"].contains(&marker)).then(|| entry.trim())
}

/// Unicode's sentence rules also break after `Dr.` or an initial, so a piece that ends in one joins the next.
fn sentences(line: &str) -> Vec<String> {
    let abbreviated = |piece: &str| {
        let word = piece.split_whitespace().next_back().and_then(|word| word.strip_suffix('.')).unwrap_or_default();
        ["Dr", "Mr", "Mrs", "Ms", "Prof", "St", "No", "Art", "v", "vs", "e.g", "i.e"].contains(&word)
            || word.split('.').all(|letter| letter.len() == 1 && letter.chars().all(|c| c.is_ascii_uppercase()))
    };
    let mut sentences: Vec<String> = Vec::new();
    for piece in line.split_sentence_bounds() {
        match sentences.last_mut() {
            Some(last) if abbreviated(last) || piece.starts_with('(') => last.push_str(piece),
            _ => sentences.push(piece.to_owned()),
        }
    }
    sentences.iter().map(|sentence| sentence.trim().to_owned()).collect()
}

/// Which items an output conveys, and what else it says.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Matching {
    pub matched: Vec<Item>,
    pub missed: Vec<Item>,
    /// Items that the judge was unsure about, or could not judge.
    pub undecided: Vec<Item>,
    /// Points of the output that the ideal answer does not make.
    pub extra: Vec<String>,
    /// The share of the items' weight that was matched.
    pub recall: f64,
    /// The share of the output's decided points that the ideal answer makes.
    pub precision: Option<f64>,
}

impl Matching {
    /// Sorts the items and the output's points by whether the other text conveys them.
    pub fn new(items: Vec<(Item, Option<bool>)>, points: Vec<(String, Option<bool>)>) -> Self {
        let mut matching = Self::default();
        for (item, conveyed) in items {
            match conveyed {
                Some(true) => matching.matched.push(item),
                Some(false) => matching.missed.push(item),
                None => matching.undecided.push(item),
            }
        }
        let decided = points.iter().filter(|(_, conveyed)| conveyed.is_some()).count();
        matching.extra = points.into_iter().filter(|(_, conveyed)| *conveyed == Some(false)).map(|(p, _)| p).collect();
        matching.precision = (decided > 0).then(|| 1.0 - matching.extra.len() as f64 / decided as f64);
        matching.recall = matching.share(&matching.matched);
        matching
    }

    /// The recall if every undecided item were matched.
    pub fn best_recall(&self) -> f64 {
        1.0 - self.share(&self.missed)
    }

    /// The recall over the items that were decided, if any was.
    pub fn decided_recall(&self) -> Option<f64> {
        let decided = self.recall + self.share(&self.missed);
        (decided > 0.0).then(|| self.recall / decided)
    }

    /// What was missed, in one sentence.
    pub fn reason(&self) -> Option<String> {
        let count = self.matched.len() + self.missed.len() + self.undecided.len();
        Some(match (self.missed_required(), self.missed.as_slice()) {
            (Some(item), _) => format!("It misses a required item: {item}"),
            (None, []) => return None,
            (None, [only]) => format!("It misses 1 of the {count} gold items: {}", only.text),
            (None, all) => format!("It misses {} of the {count} gold items, such as: {}", all.len(), all[0].text),
        })
    }

    pub fn missed_required(&self) -> Option<&str> {
        self.missed.iter().find(|item| item.required).map(|item| item.text.as_str())
    }

    fn share(&self, items: &[Item]) -> f64 {
        let weight = |items: &[Item]| items.iter().fold(0.0, |sum, item| sum + item.weight);
        weight(items) / (weight(&self.matched) + weight(&self.missed) + weight(&self.undecided))
    }
}
