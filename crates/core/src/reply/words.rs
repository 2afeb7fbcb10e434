//! Small tools for matching words. A list is one string of lower-case phrases with `|` between them.

use regex::Regex;

/// A regex that is compiled when it is first used.
macro_rules! pattern {
    ($($part:expr),+ $(,)?) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| $crate::reply::words::compile(&[$($part),+].concat()));
        &*PATTERN
    }};
}
pub(super) use pattern;

/// Word boundaries are made ASCII: Unicode ones put the regex crate on its slow path for any accented text.
pub fn compile(source: &str) -> Regex {
    Regex::new(&source.replace(r"\b", r"(?-u:\b)")).expect("the reader's patterns are constants that the tests compile")
}

pub fn among(word: &str, list: &str) -> bool {
    list.as_bytes().split(|byte| *byte == b'|').any(|entry| entry == word.as_bytes())
}

/// What follows the first phrase of `list` that `text` opens with, as whole words.
pub fn after<'a>(text: &'a str, list: &str) -> Option<&'a str> {
    let entries = list.as_bytes().split(|byte| *byte == b'|');
    entries
        .filter(|entry| text.as_bytes().starts_with(entry))
        .map(|entry| &text[entry.len()..])
        .find(|rest| !rest.starts_with(char::is_alphanumeric))
}

pub fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

pub fn has_words(text: &str) -> bool {
    text.contains(char::is_alphanumeric)
}

/// At most the first `bytes` of `text`.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// At most the last `bytes` of `text`.
pub fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// The ASCII twin of a full-width or typographic character. NFKC would also turn `4²` into `42`.
pub fn narrow(c: char) -> char {
    match c {
        '！'..='～' => char::from_u32(c as u32 - 0xFEE0).unwrap_or(c),
        '−' | '–' | '‑' => '-',
        '“' | '”' | '„' | '«' | '»' | '「' | '」' => '"',
        '‘' | '’' => '\'',
        '【' => '[',
        '】' => ']',
        _ if c.is_whitespace() => ' ',
        _ => c,
    }
}

/// Letters, digits and square brackets alone, so that a quotation matches however it is laid out.
pub fn squash(text: &str) -> String {
    let kept = text.chars().map(narrow).filter(|c| c.is_alphanumeric() || matches!(c, '[' | ']'));
    kept.flat_map(char::to_lowercase).collect()
}

/// A JSON key or a name as lower-case words: `finalScore` and `FINAL_SCORE` are `final score`.
pub fn spaced(key: &str) -> String {
    let mut text = String::with_capacity(key.len() + 2);
    let mut last = ' ';
    for c in key.trim().chars() {
        if c.is_uppercase() && last.is_lowercase() {
            text.push(' ');
        }
        text.extend(if matches!(c, '_' | '-') { ' ' } else { c }.to_lowercase());
        last = c;
    }
    text
}
