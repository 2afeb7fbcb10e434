//! Dates in their common spellings.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use super::compile;

const MONTHS: &str = "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|\
    oct(?:ober)?|nov(?:ember)?|dec(?:ember)?";
const ORDINALS: &str = "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|eleventh|twelfth|thirteenth|\
    fourteenth|fifteenth|sixteenth|seventeenth|eighteenth|nineteenth|twentieth";
/// A year of two digits below this is in the 2000s.
const CENTURY_TURNS: u32 = 30;

static DATE: LazyLock<Regex> = LazyLock::new(|| compile(&pattern()));
static PART: LazyLock<Regex> = LazyLock::new(|| compile("[0-9]+|[a-z]+"));

/// A day and a month, with or without a year.
pub(super) fn pattern() -> String {
    let (number, year, end) = ("[0-3]?[0-9]", "(?:1[89]|20)[0-9]{2}", r"(?-u:\b)");
    let day = format!("(?:{number}(?:st|nd|rd|th)?|(?:twenty~?|thirty~?)?(?:{ORDINALS})|thirtieth)");
    let (mark, gap) = ("(?: ?(?:~|[./]) ?)", "(?:~|[./,]){0,3}");
    // Two digits after a comma are more often a count or an hour than a year.
    let and_year = format!("(?:{gap}(?:of |in )?(?:{year}|['’][0-9]{{2}})|(?:~|[./])[0-9]{{2}})");
    let spellings = [
        format!("{year}(?:{mark}{number}{mark}|, {number}, ){number}"),
        format!("{year} ?[年년] ?{number} ?[月월] ?{number} ?[日일]?"),
        format!("{year}{gap}(?:{MONTHS}){gap}{day}{end}"),
        format!("{number}{mark}{number}{mark}(?:{year}|['’]?[0-9]{{2}}{end})"),
        format!("{day}{gap}(?:(?:day )?of )?(?:{MONTHS})(?:{and_year}|[0-9]{{2}})?{end}"),
        format!("(?:{MONTHS}){gap}(?:the )?{day}{and_year}?{end}"),
        format!("(?:{year}[01][0-9][0-3][0-9]|[0-3][0-9][0-3][0-9]{year}){end}"),
        format!("{number}/{number}{end}"),
    ];
    format!("(?i:{})", spellings.join("|"))
}

/// Every stretch of `text` that reads as a date. They may overlap, as in `seat 5 April 12, 1990`.
pub(super) fn all(text: &str) -> impl Iterator<Item = Range<usize>> {
    let next = |last: &regex::Match<'_>| DATE.find_at(text, text.ceil_char_boundary(last.start() + 1));
    std::iter::successors(DATE.find(text), next).map(|date| date.range())
}

/// What is the same in every spelling of a date.
///
/// The day and the month are in no order, since `04/12/1990` does not say which is which, and must match both
/// `April 12` and `4 December`.
pub(super) fn plain(date: &str) -> String {
    let date = date.to_lowercase();
    let mut parts: Vec<u32> = Vec::new();
    let mut tens = 0;
    for part in PART.find_iter(&date).map(|part| part.as_str()) {
        let (ten, unit) = [(20, "twenty"), (30, "thirty"), (30, "thirtieth")]
            .into_iter()
            .find_map(|(ten, word)| Some((ten, part.strip_prefix(word)?)))
            .unwrap_or((0, part));
        tens += ten;
        let month = || (1..).zip(MONTHS.split('|')).find(|(_, month)| unit.starts_with(&month[..3]));
        let ordinal = (1..).zip(ORDINALS.split('|')).find(|(_, ordinal)| *ordinal == unit);
        let number = ordinal.or_else(month).map(|(number, _)| number).or_else(|| unit.parse().ok());
        if let Some(number) = number.or((part == "thirtieth").then_some(0)) {
            parts.push(number + std::mem::take(&mut tens));
        }
    }
    let (year, a, b) = match parts[..] {
        // Six digits could be in any order, so only the same six repeat them.
        [_] if date.len() < 8 => return date,
        [digits] if digits % 10_000 >= 1800 => (digits % 10_000, digits / 1_000_000, digits / 10_000 % 100),
        [digits] => (digits / 10_000, digits / 100 % 100, digits % 100),
        [year, a, b] | [a, b, year] if year >= 1800 => (year, a, b),
        [a, b, year] => (year + if year < CENTURY_TURNS { 2000 } else { 1900 }, a, b),
        [a, b] => (0, a, b),
        _ => return date,
    };
    format!("{year}/{}/{}", a.min(b), a.max(b))
}
