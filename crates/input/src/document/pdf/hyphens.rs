//! Tells the hyphen that breaks a word at a line's end from the one in `well-known`, by the document's other words.

use std::collections::HashSet;

use super::Row;

pub(super) struct Hyphens {
    words: HashSet<String>,
    /// Whether the document was set by a program that breaks words.
    breaks_words: bool,
}

impl Hyphens {
    pub fn new(lines: &[Row]) -> Self {
        let mut words = HashSet::new();
        let mut is_rest = false;
        for line in lines {
            let whole = line.text.split(|c| !is_in_word(c)).skip(is_rest.into());
            words.extend(whole.map(str::to_lowercase));
            is_rest = line.text.ends_with('-');
        }
        let broken: Vec<_> = lines.array_windows().filter_map(|[a, b]| halves(&a.text, &b.text)).collect();
        let is_known = broken.iter().any(|(start, end)| words.contains(&format!("{start}{end}")));
        Self { words, breaks_words: is_known || broken.len() > 2 && broken.len() * 20 > lines.len() }
    }

    /// Whether `text` ends in a hyphen that is there only because its last word goes on in `next`.
    pub fn breaks(&self, text: &str, next: &str) -> bool {
        let Some((start, end)) = halves(text, next) else { return false };
        let has = |word: &str| self.words.contains(word);
        let is_compound = has(&format!("{start}-{end}")) || has(&start) && has(&end) || start.contains('-');
        has(&format!("{start}{end}")) || self.breaks_words && !is_compound
    }
}

fn is_in_word(c: char) -> bool {
    c.is_alphabetic() || c == '-'
}

fn halves(text: &str, next: &str) -> Option<(String, String)> {
    let start = text.strip_suffix('-')?.rsplit(|c| !is_in_word(c)).next()?;
    let end = next.split(|c| !is_in_word(c)).next()?;
    (start.ends_with(char::is_lowercase) && end.starts_with(char::is_lowercase))
        .then(|| (start.to_lowercase(), end.into()))
}
