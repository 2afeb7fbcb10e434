//! Ratings as people type them.

const PASSES: [&str; 20] = [
    "pass", "passed", "passes", "p", "yes", "y", "true", "t", "ok", "okay", "correct", "good", "accept", "accepted",
    "approve", "approved", "✓", "✔", "✅", "👍",
];
const FAILS: [&str; 19] = [
    "fail",
    "failed",
    "fails",
    "f",
    "no",
    "n",
    "false",
    "not ok",
    "incorrect",
    "wrong",
    "bad",
    "reject",
    "rejected",
    "✗",
    "✘",
    "❌",
    "👎",
    "not correct",
    "not pass",
];
const TIES: [&str; 9] = ["tie", "tied", "draw", "equal", "same", "both", "neither", "=", "tie (bothbad)"];
const BLANKS: [&str; 11] = ["", "-", "–", "—", "?", "n/a", "#n/a", "na", "<na>", "nan", "null"];
const UNDECIDED: [&str; 9] =
    ["review", "error", "skip", "skipped", "unsure", "not sure", "undecided", "none", "flipped"];

/// A table of measurements has millions of these, which need none of the work that words do.
fn is_plain_number(text: &str) -> bool {
    text.ends_with(|c: char| c.is_ascii_digit()) && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-'))
}

/// A rating in lower case, with single spaces and no final stop.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Word(String);

impl Word {
    pub fn new(text: &str) -> Self {
        if is_plain_number(text) {
            return Self(text.to_owned());
        }
        let spaced = text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
        // U+FE0F is the invisible mark that keyboards add to a tick.
        Self(spaced.trim_end_matches(['.', '!', '\u{fe0f}']).to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_blank(&self) -> bool {
        BLANKS.contains(&self.as_str())
    }

    /// Blank, or a word for having no rating.
    pub fn is_undecided(&self) -> bool {
        !is_plain_number(&self.0) && (self.is_blank() || UNDECIDED.contains(&self.as_str()))
    }

    /// 1 for a pass and 0 for a fail.
    pub fn pass_fail(&self) -> Option<f64> {
        match self.as_str() {
            word if PASSES.contains(&word) => Some(1.0),
            word if FAILS.contains(&word) => Some(0.0),
            _ => self.number().filter(|number| *number == 0.0 || *number == 1.0),
        }
    }

    /// 0 for A, 1 for B and 2 for a tie.
    pub fn side(&self) -> Option<f64> {
        let named =
            ["output", "model", "response", "answer", "system"].iter().find_map(|noun| self.0.strip_prefix(noun));
        match named.unwrap_or(&self.0).trim_matches([' ', '_', '(', ')']) {
            "a" => Some(0.0),
            "b" => Some(1.0),
            _ => TIES.contains(&self.as_str()).then_some(2.0),
        }
    }

    /// A number, with a decimal point or comma. The name of its level may follow, as in `4 - good`.
    pub fn number(&self) -> Option<f64> {
        let written = || {
            let named = [" - ", " – ", ": ", " ("].iter().filter_map(|mark| self.0.split_once(mark));
            let mut named = named.filter(|(_, name)| name.starts_with(char::is_alphabetic));
            named.next().map_or(self.as_str(), |(number, _)| number).replacen(',', ".", 1).parse::<f64>()
        };
        // Adding zero turns -0 into 0. The limit keeps squares and their sums finite.
        self.0.parse().or_else(|_| written()).ok().filter(|number| number.abs() < 1e15).map(|number| number + 0.0)
    }
}

/// The ratings in a cell that holds several raters' (`[4, 5, null]`, `yes; no`, `{"ann": 4}`), each with its rater's
/// name or number. `None` for a cell that holds one rating.
pub fn several(cell: &str) -> Option<Vec<(String, String)>> {
    use serde_json::Value;
    let text = |value: Value| if let Value::String(text) = value { text } else { value.to_string() };
    let numbered = |ratings: Vec<String>| Some((1..).map(|number: u32| number.to_string()).zip(ratings).collect());
    let split = |list: &str, marks: &[char]| -> Vec<String> {
        list.split(marks).map(|rating| rating.trim().trim_matches(['\'', '"']).to_owned()).collect()
    };
    let cell = cell.trim();
    match cell.starts_with(['[', '{']).then(|| serde_json::from_str(cell)) {
        Some(Ok(Value::Array(items))) => numbered(items.into_iter().map(text).collect()),
        Some(Ok(Value::Object(map))) => Some(map.into_iter().map(|(rater, rating)| (rater, text(rating))).collect()),
        // As Python prints a list.
        Some(_) => numbered(split(cell.strip_prefix('[')?.strip_suffix(']')?, &[',', ';'])),
        None if cell.contains([';', '|']) => numbered(split(cell, &[';', '|'])),
        None if cell.contains(',') && Word::new(cell).number().is_none() => {
            let known =
                |word: Word| word.is_undecided() || word.pass_fail().or(word.side()).or(word.number()).is_some();
            let ratings = split(cell, &[',']);
            ratings.iter().all(|rating| known(Word::new(rating))).then(|| numbered(ratings))?
        }
        None => None,
    }
}
