//! PINs, card security codes, bank details and dates of birth. They look like any other number or date, so only the
//! words around them give them away.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use super::{compile, dates, follows_escape, plain, stands_alone};
use crate::redact::Found;

/// A label is at most this many words from its value.
const MOST_WORDS: usize = 12;
/// How far back a value may start, where its label comes after it.
const LOOK_BACK_BYTES: usize = 80;
/// A number of this many digits is unlikely to be an amount too by chance.
const LONG_DIGITS: usize = 7;

const DIGIT_WORDS: &str = "zero|one|two|three|four|five|six|seven|eight|nine|oh";
/// After these, the value is due.
const VERBS: &str = "is|are|was|were|be|as|reads|says|shows|remains|its|that's|set|reset|changed|updated|corrected";
/// These may stand anywhere between a label and its value, as may any adverb.
const FILLERS: &str = "number|numbers|num|num.|no|no.|nr|nr.|code|value|digits|the|my|it|this|here|has|have|been|\
    should|would|will|must|which|now|still|just|also|same|above|below|before|earlier|again|please|sure|yes|\
    yeah|ok|okay|um|uh|like|maybe|listed|given|recorded|entered|provided|used|confirmed|falls|ending|\
    monday|tuesday|wednesday|thursday|friday|saturday|sunday";
/// These lead either to the value, as in `PIN to 4821`, or to whose it is, as in `PIN to my card is 4821`.
const LEADS: &str = "of|on|to|from";
/// These lead only to whose it is.
const OWNERS: &str = "for|in|at|with|i|you|we";
const CLAUSE_ENDS: &str = "and|but|or|so|because|if|when|then";

/// Phrases in which a label means something else.
const OTHER_SENSES: &str = r"(?-i:(?:to|can|should|[Pp]lease|we|I) pin)|[0-9]-pins?|pubchem cid|\(cid:|in transit|
    social·security·(?:number|num|no)|account for|into account|on account|
    (?:balance|amount|total|funds|money|limit|interest) (?:of|in|on) (?:[a-z]+ ){1,2}account";

struct Kind {
    name: &'static str,
    /// What a field of this kind amounts to, in front of its value.
    as_label: &'static str,
    /// Its first group is the label. A match without one is another sense of the word.
    label: Regex,
    /// How the name of a field or a column ends.
    field: Regex,
    /// Anchored at the start.
    value: Regex,
    /// Its label is an everyday word, after which even a long number may be an amount.
    is_everyday: bool,
}

/// Where two kinds claim one value, the first names it.
static KINDS: LazyLock<[Kind; 7]> = LazyLock::new(|| {
    // In a label, `·` joins words as prose, `snake_case` or `camelCase` does.
    let words = |pattern: &str| pattern.lines().map(str::trim_start).collect::<String>().replace('·', "[ _-]?");
    let kind = |name, as_label, label: &str, value: &str| {
        let (label, others) = (words(label), words(OTHER_SENSES));
        let suffix = r"(?:[ _-]?(?:number|num|no|code|value|digits|str|string|[0-9]+))*(?: ?\(.*\))?[ .:?#*]*";
        Kind {
            name,
            as_label,
            label: compile(&format!("(?i){others}|({label})")),
            field: compile(&format!("(?i)(?:^|[^a-z])(?:{label}){suffix}$")),
            value: compile(&format!("^(?:{value})")),
            is_everyday: false,
        }
    };
    let number = r"(?:·(?:numbers?|num\.?|nos?\.?|nr\.?|nbr|code|id)| ?#)";
    let cvv = r"cv[vc]2(?-u:\b)|cvv|cvc|cv2|ccv|cvn|csc|cid|(?:security|sec|card)·code|security·(?:number|digits)|
        card·verification(?:·(?:value|code|number))?|
        (?:digits?|code|numbers?|three|3) (?:on|at|from|off) (?:the )?(?:back|front|reverse)|
        back of (?:the |my |your )?card|back (?:says|reads)|(?:three|3)·digit (?:code|number)";
    let pin = r"m?pin(?:·?code|s)?|p\.i\.n\.?|pass·code|personal·identification·number|(?:security|verification)·code";
    let routing = format!(r"(?:routing|transit|aba|branch){number}|sort(?:ing)?·codes?|bsb|rtn|blz");
    let account = r"account|acct\.?|acc\.?|a/c|(?:my|your) (?:checking|chequing)";
    let born = r"d\.? ?o\.? ?b(?:s|\.)?|d/o/b|dates?·of·birth|birth·(?:date|day)s?|b-?day|date·born|birth:|
        born(?:,? (?:in|at|to)(?:,? (?:(?-i:\p{Lu})[\p{L}.'-]*|the|and|of|in)){1,6},? on| in(?: \p{L}+){1,2} on)?|
        geburtsdatum|date·de·naissance|fecha·de·nacimiento";
    let grouped = r"[0-9]{2,}(?:(?:-[0-9]+)+|(?:\.[0-9]+){2,})|[0-9]{6,20}|[0-9]{2,5}(?:~[0-9]{2,5}){1,5}";
    let codes =
        r"[0-9]{4}~[0-9]{4}~[0-9]|[0-9]{5}-[0-9]{3}|[0-9]{3}(?:~[0-9]{3}){1,2}|[0-9]{2}(?:(?:~|[./])[0-9]{2}){2}";
    // After an everyday word, a value must look the part: `sort 10 20 30` and `account 2023-2024` do not.
    let plain_codes = r"[0-9]{9}|[0-9]{5}(?:-[0-9]{3})?|[0-9]{2}-[0-9]{2}-[0-9]{2}";
    let plain_accounts = r"[0-9]{2,}(?:-[0-9]+){2,}|[0-9]{3,}-[0-9]{5,}|[0-9]{6,20}|[0-9]{4}(?: [0-9]{2,4}){1,4}";
    let pins = r"[0-9]{4,12}|[0-9]{3}~[0-9]{3}|[0-9]{2}(?:~[0-9]{2}){1,2}";
    [
        kind("CVV", "cvv: ", cvv, &format!("[0-9]{{3,4}}|{}", one_by_one(3, 4))),
        kind("PIN", "pin: ", pin, &format!("{pins}|{}", one_by_one(4, 8))),
        kind("ROUTING", "routing number: ", &routing, &format!("{codes}|[0-9]{{5,9}}|{}", one_by_one(5, 9))),
        kind(
            "ACCOUNT",
            "account number: ",
            &format!("(?:{account}){number}|kontonummer"),
            &format!("{grouped}|[0-9]{{4,5}}|{}", one_by_one(4, 20)),
        ),
        kind("DOB", "dob: ", born, &format!("{}|[0-9]{{6}}", dates::pattern())),
        Kind { is_everyday: true, ..kind("ROUTING", "routing: ", "routing|transit|aba|sort|s/c", plain_codes) },
        Kind { is_everyday: true, ..kind("ACCOUNT", "account: ", account, plain_accounts) },
    ]
});

/// What may part two words on the way from a label to its value: punctuation, but no end of a sentence, unless the next
/// one answers it.
static GAP: LazyLock<Regex> = LazyLock::new(|| {
    let space = r"(?:\s|\\[nrt])";
    let python = r"(?:datetime\.date(?:time)?\()?";
    let speaker = "user|customer|caller|client|patient|human|answer|a|me";
    let answer = format!(r"[.?!]{space}+(?:\**(?:{speaker})\**:|it(?:['’]?s| is))");
    compile(&format!(r#"(?i)^(?:{answer}|['’]s|,|\.\.+)?(?:{space}|[_:：=#"'‘’“”*`|>()\\?…→–—-]){{0,40}}{python}"#))
});
static WORD: LazyLock<Regex> =
    LazyLock::new(|| compile(r"(?i)^(?:(?:no|num|nr|mr|mrs|ms|dr)\.|\[[A-Z]+_[0-9]+\]|[\p{L}\p{N}]+(?:['’]\p{L}*)?)"));
/// The rest of an aside such as `(MM/DD/YYYY)` or `(4 digits)`.
static ASIDE: LazyLock<Regex> = LazyLock::new(|| compile(r"^[^()\[\n]{1,40}\)"));
/// As in `name and date of birth: Ann Lee, 12/04/1990`.
static PERSON: LazyLock<Regex> = LazyLock::new(|| compile(r"^\p{Lu}\p{Ll}+(?: \p{Lu}[\p{L}'-]+){1,2}(?:[,;]| -) "));
/// As in `ACC-123456`.
static PREFIX: LazyLock<Regex> = LazyLock::new(|| compile("^[A-Z]{1,4}-?"));
static BEFORE_LABEL: LazyLock<Regex> =
    LazyLock::new(|| compile(r"(?i)(?: (?:is|was|as|for) (?:my|your|his|her|their|our|the) (?:[a-z]+ )?| \()$"));
/// Its first group joins values that are surely alike. Any other joins them only in a list.
static NEXT_VALUE: LazyLock<Regex> =
    LazyLock::new(|| compile(r"^(?:(,? (?:or|not|to|instead of|->|→) )|,? (?:and|&) | ?[,/] ?| )"));

static CURRENCY: LazyLock<Regex> = LazyLock::new(|| compile(r"(?:\p{Sc}|USD|EUR|GBP|CAD|AUD|INR|CHF|Rs\.?) ?$"));
static UNIT: LazyLock<Regex> = LazyLock::new(|| {
    let units = "mg|mcg|µg|g|kg|ml|iu|mmol|kcal|calories|units|mm|cm|km|miles|lbs?|mhz|hz|watts|mb|gb|\
        dollars|euros|pounds|cents|usd|eur|gbp|percent|points|seconds|minutes|hours|days|weeks|months|years|times|\
        people|users|followers|customers|patients|cases|items|riders|passengers|characters|digits|combinations";
    compile(&format!(r"(?i)^ ?(?:%|\p{{Sc}}(?:$|[^0-9])|(?:{units})(?-u:\b))"))
});
/// The rest of a decimal, an amount, a time or a date, or a placeholder in its place. `.0` is not one, since a data
/// frame adds it to whole numbers.
static TAIL: LazyLock<Regex> = LazyLock::new(|| compile(r"^(?:\.(?:[1-9]|0[0-9])|,[0-9]{3}(?-u:\b)|[:-][0-9\[])"));
static BEFORE_YEAR: LazyLock<Regex> = LazyLock::new(|| {
    let months = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*";
    compile(&format!(r"(?i)(?-u:\b)(?:in|since|until|by|year|during|{months}\.?(?: [0-9]{{1,2}}[a-z]{{0,2}})?,?) $"))
});

/// As on a card: an expiry date and three digits, in either order.
static AFTER_CARD: LazyLock<Regex> = LazyLock::new(|| {
    let (gap, expiry) = (r"[\s,;|]{1,3}", r"(?i:exp[a-z]*[.:]? ?)?[01]?[0-9][/|](?:20)?[0-9]{2}");
    compile(&format!("^{gap}(?:{expiry}{gap}([0-9]{{3,4}})|([0-9]{{3,4}}){gap}{expiry})"))
});
/// A British sort code and account number.
static BANK_PAIR: LazyLock<Regex> = LazyLock::new(|| compile("([0-9]{2}-[0-9]{2}-[0-9]{2})[ ,/]{1,3}([0-9]{8})"));
static REPEATS: LazyLock<[Regex; 3]> =
    LazyLock::new(|| ["[0-9]{3,}", "[0-9]+(?:-[0-9]+){2,}", &one_by_one(3, 20)].map(compile));

/// Digits as they are read out: `4 8 2 1`, or `four eight two one`.
fn one_by_one(least: usize, most: usize) -> String {
    let (word, more) = (format!("(?i:{DIGIT_WORDS})"), format!("{{{},{}}}", least - 1, most - 1));
    format!(r"(?:[0-9](?:~[0-9]){more}|{word}(?:,?~{word}){more})(?-u:\b)")
}

pub(super) fn as_label(name: &str) -> Option<&'static str> {
    KINDS.iter().find(|kind| kind.field.is_match(name)).map(|kind| kind.as_label)
}

pub(super) fn find(text: &str) -> Vec<Found> {
    let mut found = Vec::new();
    for kind in KINDS.iter() {
        let labels = kind.label.captures_iter(text).filter_map(|groups| Some(groups.get(1)?.range()));
        let labels: Vec<_> = labels.filter(|label| is_whole_word(text, label)).collect();
        for label in &labels {
            found.extend(kind.before(text, label.clone()));
            found.extend(kind.after(text, label.clone()));
        }
        if !labels.is_empty() {
            found.extend(['|', '\t', ',', ';'].into_iter().flat_map(|separator| kind.in_columns(text, separator)));
        }
    }
    for pair in BANK_PAIR.captures_iter(text).filter(|pair| is_alone(text, &pair.get_match().range())) {
        let parts = ["ROUTING", "ACCOUNT"].into_iter().zip(pair.iter().skip(1).flatten());
        found.extend(parts.map(|(kind, part)| number(kind, text, part.range())));
    }
    found
}

/// The security code that follows the card number which ends at `end`.
pub(super) fn after_card(text: &str, end: usize) -> Option<Found> {
    let code = AFTER_CARD.captures(&text[end..])?.iter().skip(1).flatten().next()?;
    let span = end + code.start()..end + code.end();
    (is_alone(text, &span) && !is_quantity(text, &span)).then(|| number("CVV", text, span))
}

/// Every date and number that could repeat a labelled value.
pub(super) fn repeats(text: &str) -> impl Iterator<Item = Found> {
    let numbers = REPEATS.iter().flat_map(|pattern| pattern.find_iter(text)).map(|found| found.range());
    let numbers = numbers.filter(|span| is_alone(text, span)).map(|span| number("ID", text, span));
    let dates = dates::all(text).filter(|span| is_alone(text, span)).map(|span| date(text, span));
    numbers.filter(|number| may_repeat(text, number)).chain(dates)
}

/// A short number may equal a PIN by chance, so it stays where it reads as an amount, a year or a part of something.
pub(super) fn may_repeat(text: &str, Found { span, value, .. }: &Found) -> bool {
    let (before, after) = (last_bytes(text, span.start), &text[span.end..]);
    let is_year = value.len() == 4 && ("1900".."2100").contains(&value.as_str()) && BEFORE_YEAR.is_match(before);
    let is_digit = |c: char| c.is_ascii_digit();
    let is_part = before.strip_suffix(['-', '/', ':', ',']).is_some_and(|rest| rest.ends_with(is_digit))
        || after.strip_prefix('/').is_some_and(|rest| rest.starts_with(is_digit))
        || (before.ends_with(|c: char| c.is_ascii_alphabetic()) && !follows_escape(before));
    let is_range =
        value.len() < 6 && text[span.clone()].matches(|c: char| !c.is_alphanumeric() && c != ' ').count() == 1;
    value.len() >= LONG_DIGITS || !(is_year || is_part || is_range || is_quantity(text, span))
}

impl Kind {
    fn is_banking(&self) -> bool {
        matches!(self.name, "ACCOUNT" | "ROUTING")
    }

    fn value_at(&self, text: &str, start: usize) -> Option<Found> {
        let prefix = PREFIX.find(&text[start..]).filter(|_| self.name == "ACCOUNT").map_or(0, |prefix| prefix.end());
        let start = start + prefix;
        // A value in groups may have run on into the number after it.
        let longest = self.value.find(&text[start..])?.as_str();
        let shorter = longest.rmatch_indices(' ').map(|(end, _)| end);
        let shorter = shorter.filter(|end| self.value.find(&longest[..*end]).is_some_and(|value| value.end() == *end));
        [longest.len()].into_iter().chain(shorter).find_map(|length| self.checked(text, start..start + length))
    }

    fn checked(&self, text: &str, span: Range<usize>) -> Option<Found> {
        if !is_alone(text, &span) {
            return None;
        } else if self.name == "DOB" {
            return Some(date(text, span));
        }
        let found = number(self.name, text, span.clone());
        let is_certain = !self.is_everyday && found.value.len() >= LONG_DIGITS;
        let is_date = super::DATE.is_match(&text[span.clone()]);
        (!is_date && (is_certain || !is_quantity(text, &span))).then_some(found)
    }

    /// The values that follow a label. It reads on through words such as `number is`, and through those that say whose
    /// the value is, such as `for my new card`. Any other word ends the search.
    fn after(&self, text: &str, label: Range<usize>) -> Vec<Found> {
        let is_in = |words: &str, word: &str| words.split('|').any(|listed| listed == word);
        // As in `routing/account: 021000021/123456789012`, one label may end a list of them.
        let ends_a_list = text[..label.start].ends_with('/');
        let mut is_list =
            text[label.clone()].ends_with('s') || (self.is_banking() && (ends_a_list || !self.is_everyday));
        let own_placeholder = format!("[{}_", self.name.to_lowercase());
        let (mut at, mut is_due, mut in_owner, mut had_verb) = (label.end, true, false, false);
        for _ in 0..MOST_WORDS {
            let gap = GAP.find(&text[at..]).map_or("", |gap| gap.as_str());
            at += gap.len();
            if gap.contains([':', '：', '=', '?']) {
                (is_due, in_owner, had_verb) = (true, false, true);
            } else if in_owner && (gap.contains('\n') || gap.contains("\\n")) {
                break;
            }
            let person = PERSON.find(&text[at..]).filter(|_| self.name == "DOB").map(|person| at + person.end());
            if is_due && let Some(first) = self.value_at(text, at).or_else(|| self.value_at(text, person?)) {
                return std::iter::successors(Some(first), |last| self.next(text, last.span.end, is_list)).collect();
            }
            if let Some(aside) = ASIDE.find(&text[at..]).filter(|_| gap.ends_with('(')) {
                at += aside.end();
                continue;
            }
            let Some(word) = WORD.find(&text[at..]) else { break };
            at += word.end();
            let word = word.as_str().to_lowercase().replace('’', "'");
            if is_in(VERBS, &word) || word.strip_suffix("'s").is_some_and(|word| is_in(FILLERS, word)) {
                (is_due, in_owner, had_verb) = (true, false, true);
                is_list |= word == "are";
            } else if is_in(LEADS, &word) {
                in_owner = !had_verb;
            } else if is_in(FILLERS, &word) || word.ends_with("ly") {
                continue;
            } else if is_in(OWNERS, &word) && !had_verb {
                (is_due, in_owner) = (false, true);
            } else if in_owner && !is_in(CLAUSE_ENDS, &word) && !word.starts_with(&own_placeholder) {
                is_due = false;
            } else {
                break;
            }
        }
        Vec::new()
    }

    /// Another value after the one that ends at `end`, as in `from 4821 to 7733`.
    fn next(&self, text: &str, end: usize, is_list: bool) -> Option<Found> {
        let link = NEXT_VALUE.captures(&text[end..]).filter(|link| is_list || link.get(1).is_some())?;
        let start = end + link.get_match().end();
        if !self.is_banking() {
            return self.value_at(text, start);
        }
        // Bank details come together, as in `BSB 062-000 12345678`.
        let [.., account] = &*KINDS;
        account.value_at(text, start)
    }

    /// The value in `4821 is my PIN`.
    fn before(&self, text: &str, label: Range<usize>) -> Option<Found> {
        let link = BEFORE_LABEL.find(last_bytes(text, label.start))?.as_str();
        let rest = text[label.end..].trim_start_matches(' ');
        // The label is not of what precedes it in `2024-05-20 (DOB: 1990-04-12)` or `150000 is the account balance`.
        if (link.ends_with('(') && !rest.starts_with(')'))
            || (self.is_everyday && rest.starts_with(char::is_alphabetic))
        {
            return None;
        }
        let end = label.start - link.len();
        let starts = (end - last_bytes(text, end).len()..end).filter(|start| text.is_char_boundary(*start));
        starts.filter_map(|start| self.value_at(text, start)).find(|found| found.span.end == end)
    }

    /// The values under a heading of this kind, in a table written as text.
    fn in_columns(&self, text: &str, separator: char) -> Vec<Found> {
        let (mut found, mut columns, mut width, mut at) = (Vec::new(), Vec::new(), 0, 0);
        for line in text.split_inclusive('\n') {
            let mut cells = Vec::new();
            for cell in line.split_inclusive(separator) {
                let content = cell.trim_start_matches([' ', '"', '*', '`']);
                cells.push((at + cell.len() - content.len(), content.trim_end_matches([separator, '"', '\r', '\n'])));
                at += cell.len();
            }
            if line.matches(separator).count() != width || columns.is_empty() {
                width = line.matches(separator).count();
                let is_heading = |(_, cell): &(usize, &str)| width > 0 && cell.len() < 40 && self.field.is_match(cell);
                columns = cells.iter().enumerate().filter(|(_, cell)| is_heading(cell)).map(|(at, _)| at).collect();
                // A row such as `| DOB | 1990-04-12 |` heads nothing: the rows below it have labels of their own.
                if line.contains(|c: char| c.is_ascii_digit()) {
                    columns.clear();
                }
                continue;
            }
            for (start, cell) in columns.iter().filter_map(|column| cells.get(*column)) {
                found.extend(self.value_at(&text[..start + cell.len()], *start));
            }
        }
        found
    }
}

fn number(kind: &'static str, text: &str, span: Range<usize>) -> Found {
    let written = text[span.clone()].to_lowercase();
    let spoken = written.split(|c: char| !c.is_alphabetic());
    let digits = spoken.filter_map(|word| DIGIT_WORDS.split('|').position(|digit| digit == word));
    let digits: String = digits.map(|digit| (digit % 10).to_string()).collect();
    Found { value: plain(if digits.is_empty() { &written } else { &digits }), kind, span }
}

fn date(text: &str, span: Range<usize>) -> Found {
    Found { value: dates::plain(&text[span.clone()]), kind: "DOB", span }
}

fn is_alone(text: &str, span: &Range<usize>) -> bool {
    stands_alone(&text[..span.start], &text[span.clone()], &text[span.end..])
}

fn is_quantity(text: &str, span: &Range<usize>) -> bool {
    let after = &text[span.end..];
    let is_suffixed = after.starts_with(|c: char| c.is_ascii_alphabetic());
    is_suffixed || TAIL.is_match(after) || UNIT.is_match(after) || CURRENCY.is_match(last_bytes(text, span.start))
}

/// Whether a label is a word of its own, or one in `camelCase`.
fn is_whole_word(text: &str, label: &Range<usize>) -> bool {
    let is_edge = |at: usize| match (text[..at].chars().next_back(), text[at..].chars().next()) {
        (Some(left), Some(right)) if left.is_ascii_alphabetic() && right.is_ascii_alphabetic() => {
            left.is_lowercase() && right.is_uppercase()
        }
        _ => true,
    };
    (is_edge(label.start) || follows_escape(&text[..label.start])) && is_edge(label.end)
}

fn last_bytes(text: &str, end: usize) -> &str {
    &text[text.ceil_char_boundary(end.saturating_sub(LOOK_BACK_BYTES))..end]
}
