//! The value that a piece of lower-case text opens with: a score, a verdict or a winner.

use super::{
    Choice,
    words::{after, has_words, head, pattern, words},
};
use crate::Scale;

/// What the judge was asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ask {
    Grade(Scale),
    Winner,
}

impl Ask {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Grade(Scale::PassFail) => "verdict",
            Self::Grade(_) => "score",
            Self::Winner => "winner",
        }
    }
}

/// A winner is carried as B's share of the win, so that all three questions have a number for an answer.
const A: f64 = 0.0;
const B: f64 = 1.0;
const TIE: f64 = 0.5;

pub fn choice(value: f64) -> Choice {
    match value {
        A => Choice::A,
        B => Choice::B,
        _ => Choice::Tie,
    }
}

pub const SIDES: &str = "assistant|output|response|answer|model|option|candidate|system|summary";
const PASS: &str = "passed|passes|pass|bestanden|aprobado|aprovado|réussi|通过|合格";
const FAIL: &str = "failed|fails|fail|not passed|not pass|not a pass|no pass|does not pass|did not pass|doesn't pass|\
    nicht bestanden|durchgefallen|no aprobado|reprobado|reprovado|échec|不通过|未通过|不合格";
const YES: &str = "yes|true|correct";
const NO: &str = "no|false|incorrect|not correct";
const HEDGE: &str = "n/a|na|null|nan|unclear|unknown|undecided|undetermined|uncertain|unsure|inconclusive|borderline|\
    partial|partially|maybe|mixed|cannot|can't|unable|not applicable|neither|passable|tbd";
const REASON_FOLLOWS: &str =
    "because|since|as it|as the|due to|given|overall|reason|reasoning|explanation|justification";
const NUMBER_WORDS: [&str; 11] =
    ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];

pub struct Stated<'a> {
    /// The value, or why it cannot be used.
    pub value: Result<f64, String>,
    /// The text after it.
    pub rest: &'a str,
}

impl Stated<'_> {
    pub fn stands_alone(&self) -> bool {
        !has_words(self.rest)
    }
}

/// `None` when `text` opens with no value, or only repeats the choices on offer.
pub fn stated(text: &str, ask: Ask) -> Option<Stated<'_>> {
    let text = undecorated(text);
    let found = match ask {
        Ask::Grade(Scale::PassFail) => verdict(text),
        Ask::Grade(scale) => score(text, scale),
        Ask::Winner => winner(text),
    };
    found.or_else(|| after(text, HEDGE).map(|rest| unclear(text, rest, ask)))
}

pub fn is_pass_or_fail(text: &str) -> bool {
    let text = undecorated(text);
    after(text, PASS).or_else(|| after(text, FAIL)).is_some()
}

pub fn unclear<'a>(text: &str, rest: &'a str, ask: Ask) -> Stated<'a> {
    Stated { value: Err(format!("the judge gave no single {}: {:?}", ask.noun(), head(text.trim(), 40))), rest }
}

/// `text` without the bullets, brackets, quotation marks and emoji before its first word or number.
fn undecorated(text: &str) -> &str {
    let start = text.find(char::is_alphanumeric).unwrap_or(text.len());
    let (decoration, rest) = text.split_at(start);
    let is_bound = decoration.trim_end().ends_with(['≥', '≤', '>', '<', '~']) && !rest.contains('>');
    match rest.starts_with(|c: char| c.is_ascii_digit()) {
        true if is_bound && !decoration.contains("->") => "",
        true => {
            let unsigned = decoration.strip_suffix('.').filter(|rest| !rest.ends_with('.')).unwrap_or(decoration);
            &text[unsigned.strip_suffix('-').unwrap_or(unsigned).len()..]
        }
        false => rest,
    }
}

fn unwrapped(rest: &str) -> &str {
    rest.trim_start_matches([' ', ']', ')', '"', '\'', '`', '}', '$'])
}

/// Whether the value's phrase ends here, so that it is not the first word of a sentence about something else.
fn ends_phrase(rest: &str) -> bool {
    let rest = unwrapped(rest);
    let joined = rest.starts_with(['-', '_']) && rest[1..].starts_with(char::is_alphanumeric);
    !joined && !rest.starts_with(char::is_alphanumeric) || after(rest, REASON_FOLLOWS).is_some()
}

/// What follows an `or`, a slash or a bar.
fn alternative(rest: &str) -> Option<&str> {
    let rest = unwrapped(rest);
    rest.strip_prefix(['/', '|']).or_else(|| after(rest.trim_start_matches([',', ' ']), "or")).map(undecorated)
}

fn is_conditional(rest: &str) -> bool {
    let rest = unwrapped(rest);
    rest.starts_with('?') || after(undecorated(rest), "if|only if|unless|provided|assuming|when").is_some()
}

fn verdict(text: &str) -> Option<Stated<'_>> {
    let word = |text| {
        [(PASS, 1.0), (FAIL, 0.0), (YES, 1.0), (NO, 0.0)].iter().find_map(|(list, v)| Some((*v, after(text, list)?)))
    };
    let (value, rest) = word(text)?;
    if alternative(rest).and_then(word).is_some() || is_conditional(rest) && !rest.starts_with('?') {
        return None;
    }
    // `Failed: none` answers a question of its own.
    let answer =
        rest.trim_start().strip_prefix([':', '=']).and_then(|rest| after(rest.trim_start(), "no|false|none|0"));
    if after(text, FAIL).is_some() && answer.is_some_and(|rest| !has_words(rest)) {
        return None;
    }
    let qualified = is_pass_or_fail(text) && after(rest.trim_start(), "with|on all").is_some();
    if !ends_phrase(rest) && !qualified {
        return None;
    }
    let turns = has_words(rest) && {
        let other = pattern!(r"(?:[,;>(→]|\b(?:and|but|then|actually|mean|rather))[ (]*(pass|fail)(?:ed)?\b");
        other.captures_iter(rest).any(|found| (&found[1] == "pass") != (value == 1.0))
    };
    Some(if turns || rest.starts_with('?') {
        unclear(text, rest, Ask::Grade(Scale::PassFail))
    } else {
        Stated { value: Ok(value), rest }
    })
}

/// The number that `text` opens with. A comma before one or two digits is a decimal mark.
fn number(text: &str) -> Option<(f64, &str)> {
    let digits = |from: usize| from + text[from..].bytes().take_while(u8::is_ascii_digit).count();
    let mut end = digits(usize::from(text.starts_with('-')));
    if text[end..].starts_with(['.', ',']) {
        let decimals = digits(end + 1) - end - 1;
        if decimals > 0 && (decimals < 3 || text[end..].starts_with('.')) {
            end += 1 + decimals;
        }
    }
    let in_words = || (0..).zip(NUMBER_WORDS).find_map(|(value, word)| Some((f64::from(value), after(text, word)?)));
    // Adding zero turns -0 into 0.
    text[..end].replace(',', ".").parse::<f64>().ok().map(|value| (value + 0.0, &text[end..])).or_else(in_words)
}

/// The range, or the top alone, that a note such as `(1-5)`, `/10` or `on a scale of 0 to 10` names.
pub fn named_scale(text: &str) -> Option<(Option<f64>, f64, &str)> {
    let text = unwrapped(text);
    let text = after(text, "points|point|stars|star").unwrap_or(text).trim_start_matches([' ', ',']);
    let inner = text.trim_start_matches(['(', ' ']);
    let over = inner.strip_prefix('/').or_else(|| after(inner, "out of a possible|out of|of|von|sur|de|su|из"));
    if let Some((top, rest)) = over.and_then(|over| number(over.trim_start())) {
        return Some((None, top, rest));
    }
    let range = after(inner, "on a scale of|on a scale from|on a|on the|scale of|scale|from");
    let (low, rest) = number(range.or(text.starts_with('(').then_some(inner))?.trim_start_matches([' ', ':']))?;
    if let Some(rest) = after(rest.trim_start_matches(['-', ' ']), "point scale") {
        return Some((None, low, rest));
    }
    let (top, rest) =
        number(rest.trim_start().strip_prefix('-').or_else(|| after(rest.trim_start(), "to"))?.trim_start())?;
    Some((Some(low), top, after(rest.trim_start(), "scale").unwrap_or(rest)))
}

pub fn other_scale(top: f64, scale: Scale) -> String {
    format!("the judge scored out of {top}, but the scale is {scale}")
}

fn score(text: &str, scale: Scale) -> Option<Stated<'_>> {
    let (value, rest) = number(text)?;
    let percent = rest.trim_start().strip_prefix('%').or_else(|| after(rest.trim_start(), "percent"));
    let named = percent.map(|rest| (None, 100.0, rest)).or_else(|| named_scale(rest));
    let rest = named.map_or(rest, |(_, _, rest)| rest);
    let rest = after(rest.trim_start(), "points|point|stars|star|分|点|점").unwrap_or(rest);
    if !rest.is_empty() {
        let joint = pattern!(
            r"^[\])]* ?(?:[-~+*×=/,:&|→]|->|=>|to\b|or\b|and\b|[,(]? ?(?:or |maybe |perhaps |actually )+)[ \[]*"
        );
        if let Some((second, past)) = joint.find(rest).and_then(|joint| number(&rest[joint.end()..])) {
            // In `4 - 2 small slips`, the second number opens the reason.
            let opens_reason = (rest.starts_with(" - ") || rest.starts_with(", ")) && !ends_phrase(past);
            if (value, second) == (scale.bottom(), scale.top()) {
                return None;
            } else if !opens_reason {
                return Some(unclear(text, past, Ask::Grade(scale)));
            }
        }
        let runs_on = rest.starts_with('.') && rest[1..].starts_with(char::is_numeric);
        if rest.starts_with(['?', '+', '/']) || runs_on || rest.trim_start().starts_with(char::is_numeric) {
            return Some(unclear(text, rest, Ask::Grade(scale)));
        }
        if !ends_phrase(rest) || is_conditional(rest) {
            return None;
        }
    }
    let value = match named {
        Some((_, top, _)) if top != scale.top() => Err(other_scale(top, scale)),
        _ if !scale.contains(value) => Err(format!("the judge's score of {value} is outside the scale of {scale}")),
        None if scale.top() >= 100.0 && value > 0.0 && value < 1.0 => {
            Err(format!("the judge's score of {value} looks like a fraction of 1, but the scale is {scale}"))
        }
        _ => Ok(value),
    };
    Some(Stated { value, rest })
}

fn side(text: &str) -> Option<(f64, &str)> {
    let named = after(text, SIDES).map(|rest| rest.trim_start_matches([' ', '(', '_', '[', '"', '#']));
    let (first, second) = if named.is_some() { ("a|1", "b|2") } else { ("a", "b") };
    let text = named.unwrap_or(text);
    after(text, first).map(|rest| (A, rest)).or_else(|| after(text, second).map(|rest| (B, rest)))
}

fn winner(text: &str) -> Option<Stated<'_>> {
    let tie = after(text, "tie|tied|a tie|it's a tie|it is a tie|draw|a draw|equal|c").map(|rest| (TIE, rest));
    let (value, rest) = tie.or_else(|| side(text))?;
    let next = unwrapped(rest);
    let past_sign = next.trim_start_matches(['>', '<', '=', '≈', ' ']);
    if let Some((other, rest)) = side(past_sign).filter(|_| past_sign.len() < next.len()) {
        let value =
            [('>', value), ('<', other)].iter().find(|(sign, _)| next.starts_with(*sign)).map_or(TIE, |won| won.1);
        let is_one_sign = !next.starts_with(">=") && !next.starts_with("<=");
        return (is_one_sign && alternative(rest).is_none() && !is_conditional(rest))
            .then_some(Stated { value: Ok(value), rest });
    }
    let wins = after(next, "is better|is the better one|is the winner|is slightly better|is much better|wins");
    let rest = wins.unwrap_or(rest);
    // A comma or an apostrophe makes the name the subject of a sentence: `Assistant A, though longer, is wrong`.
    let is_subject = rest.starts_with("'s")
        || unwrapped(rest).strip_prefix(',').is_some_and(|clause| {
            wins.is_none() && words(clause).next().is_some() && after(clause.trim_start(), REASON_FOLLOWS).is_none()
        });
    let sure = ends_phrase(rest) && !is_subject && alternative(rest).is_none() && !is_conditional(rest);
    sure.then_some(Stated { value: Ok(value), rest })
}
