//! The built-in shapes of private values.
//!
//! Amounts, doses, dates and citations are what a judge must check, so a number is private only by a shape of its
//! own, a checksum, or a label in front of it.

mod dates;
mod labelled;

use std::sync::LazyLock;

use regex::Regex;

use super::{Found, PLACEHOLDER};

/// In a pattern, `~` is one separator: any space or dash.
const SEPARATOR: &str = r"[ \t\x{A0}\x{2009}\x{202F}\x{2010}-\x{2015}-]";
const PHONE_LABEL: &str = "phone|telephone|tel|mobile|cell|fax|call|whatsapp|telefon|téléphone|teléfono";
const ID_LABEL: &str = "ssn|social.security|national.id|national.insurance|nino|passport|nhs|sin|bsn|pesel|aadhaar|tax.id|tfn|cpf|steuer.id";
const CARD_LABEL: &str = "card|visa|mastercard|amex";
/// Between a label and its value: a few words such as `number is`, and punctuation.
const LINK: &str =
    r#"(?:[\s_.:=#"'*\\-]+(?:number|num|no|nr|is|was|me|us|him|her|them|at|on)){0,4}[\s_.:=#"'*\\-]{0,6}"#;
/// The length of an IBAN in the countries that use them most. Elsewhere the checksum finds its end.
const IBAN_LENGTHS: &str =
    "AT20 BE16 CH21 CZ24 DE22 DK18 ES24 FI18 FR27 GB22 GR27 IE22 IT27 LU20 NL18 NO15 PL28 PT25 SE24";

struct Rule {
    kind: &'static str,
    /// Its first group, if it has one, is the value; the rest is a label.
    pattern: Regex,
    /// How many bytes of a match are a private value, if any.
    check: fn(&str) -> Option<usize>,
}

static EMAIL: LazyLock<Regex> = LazyLock::new(|| {
    let letter = r"\p{Latin}\p{Cyrillic}\p{Greek}0-9";
    compile(&format!(r"[{letter}][{letter}._%+'-]*(?:@|%40)(?:[{letter}-]+\.)+[{letter}&&\p{{L}}]{{2,}}"))
});

static NUMBER: LazyLock<Regex> = LazyLock::new(|| compile(r"[A-Z]{0,3}[0-9]{6,}[A-Z]?|[0-9]+(?:~[0-9]+)+"));

static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let rule = |kind, pattern: &str, check| Rule { kind, pattern: compile(pattern), check };
    let labelled = |label, value| format!(r"(?i:(?-u:\b|_)(?:{label}){LINK})({value})");
    let national_ids = [
        r"[0-9]{3}~[0-9]{2}~[0-9]{4}",                                           // United States
        r"[A-Z]{2} ?[0-9]{2} ?[0-9]{2} ?[0-9]{2} ?[A-D]",                        // United Kingdom
        r"[0-9]{3}-[0-9]{3}-[0-9]{3}",                                           // Canada
        r"[0-9]{3}\.[0-9]{3}\.[0-9]{3}-[0-9]{2}",                                // Brazil
        r"[A-Z]{6}[0-9]{2}[A-Z][0-9]{2}[A-Z][0-9]{3}[A-Z]",                      // Italy
        r"[A-Z]{5}[0-9]{4}[A-Z]",                                                // India
        r"[XYZSTFG][0-9]{7}-?[A-Z]|[0-9]{8}-?[A-Z]",                             // Spain, Singapore
        r"[12] [0-9]{2} [01][0-9] [0-9][0-9AB] [0-9]{3} [0-9]{3}(?: [0-9]{2})?", // France
        r"756\.[0-9]{4}\.[0-9]{4}\.[0-9]{2}",                                    // Switzerland
        r"[0-9]{6}(?:19|20)[0-9]{2}[01][0-9][0-3][0-9]{4}[0-9Xx]",               // China
        r"(?:19|20)?[0-9]{2}[01][0-9][0-3][0-9]-[0-9]{4}(?:[0-9]{3})?",          // Sweden, South Korea
    ];
    let cards = r"[0-9]{4}(?:(?:~{1,3}|[.\n])[0-9]{4}){3}(?:~[0-9]{3})?|[0-9]{4}~[0-9]{6}~[0-9]{4,5}|[0-9]{13,19}";
    let phones = [
        r"(?:\(\+[0-9]{1,3}\)|(?:\+|00)[1-9][0-9]{0,2})(?:(?:~|\.)?(?:\([0-9]{1,4}\)|[0-9])){7,14}",
        r"(?:1(?:~|\.)?)?(?:\([0-9]{3}\)~?|[0-9]{3}(?:~|\.))[0-9]{3}(?:~|\.)[0-9]{4}",
        r"(?:\(0[1-9][0-9]{0,3}\)|0[1-9][0-9]{0,3})(?:(?:~|[./])?[0-9]){6,9}",
    ];
    vec![
        rule("IBAN", r"[A-Za-z]{2}[0-9]{2}(?:~?[A-Za-z0-9]){11,30}", iban as fn(&str) -> _),
        rule("ID", &labelled(ID_LABEL, r"[A-Z]{0,3}[0-9](?:(?:~|\.)?[0-9]){5,17}[A-Z]?"), uncalendared),
        rule("ID", &national_ids.join("|"), |text| Some(text.len())),
        rule("CARD", cards, card),
        rule("CARD", &labelled(CARD_LABEL, r"[0-9](?:~?[0-9]){12,18}"), |text| card(text).or(Some(text.len()))),
        rule("PHONE", &phones.join("|"), phone),
        rule("PHONE", &labelled(PHONE_LABEL, r"(?:\([0-9]{2,5}\)|[0-9])(?:~?[0-9]){6,12}"), uncalendared),
    ]
});

static LABELS: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| {
    [(PHONE_LABEL, "phone: "), (ID_LABEL, "ssn: "), (CARD_LABEL, "card: ")]
        .map(|(words, label)| (compile(&format!(r"(?i)(?:^|[^a-z])(?:{words})(?:.?(?:number|num|no))?$")), label))
});

static CAMEL_CASE: LazyLock<Regex> = LazyLock::new(|| compile("([a-z])([A-Z])"));

static DATE: LazyLock<Regex> = LazyLock::new(|| {
    compile(r"^(?:(?:19|20)[0-9]{2}-[01][0-9]-[0-3][0-9]|[0-3][0-9][./-][0-3][0-9][./-](?:19|20)[0-9]{2})(?:$| )")
});

pub(super) fn compile(pattern: &str) -> Regex {
    Regex::new(&pattern.replace('~', SEPARATOR)).expect("a built-in pattern is valid")
}

/// The label that a field's name amounts to, or none.
pub(super) fn as_label(name: &str) -> &'static str {
    let name = CAMEL_CASE.replace_all(name, "$1 $2");
    let label = LABELS.iter().find(|(pattern, _)| pattern.is_match(&name)).map(|(_, label)| *label);
    label.or_else(|| labelled::as_label(&name)).unwrap_or_default()
}

pub(super) fn find(text: &str) -> Vec<Found> {
    let (phones, mut found): (Vec<_>, Vec<_>) = by_shape(text).into_iter().partition(|found| found.kind == "PHONE");
    let cards = found.iter().filter(|found| found.kind == "CARD");
    let codes: Vec<_> = cards.filter_map(|card| labelled::after_card(text, card.span.end)).collect();
    // The first to claim a value names it, and an account number can have the shape of a phone's.
    found.extend(codes.into_iter().chain(labelled::find(text)).chain(phones));
    found.retain(outside_placeholders(text));
    found
}

fn by_shape(text: &str) -> Vec<Found> {
    let emails = EMAIL.find_iter(text).map(|email| Found {
        span: email.range(),
        kind: "EMAIL",
        value: email.as_str().to_lowercase().replace("%40", "@"),
    });
    let mut found: Vec<_> = emails.collect();
    if text.bytes().filter(u8::is_ascii_digit).count() < 4 {
        return found;
    }
    for Rule { kind, pattern, check } in RULES.iter() {
        let mut from = 0;
        while let Some(groups) = pattern.captures_at(text, from) {
            let value = groups.get(1).unwrap_or_else(|| groups.get_match());
            let span = check(value.as_str()).map(|length| value.start()..value.start() + length);
            match span.filter(|span| stands_alone(&text[..span.start], &text[span.clone()], &text[span.end..])) {
                Some(span) => {
                    from = span.end;
                    found.push(Found { value: plain(&text[span.clone()]), kind, span });
                }
                // A value may still start inside a match that is not one.
                None => from = text.ceil_char_boundary(groups.get_match().start() + 1),
            }
        }
    }
    found
}

/// Every number and date in `text` that would be private if a label elsewhere gave its value away.
pub(super) fn numbers(text: &str) -> impl Iterator<Item = Found> {
    let long = NUMBER.find_iter(text).map(|long| Found { span: long.range(), kind: "ID", value: plain(long.as_str()) });
    let long = long.filter(|number| labelled::may_repeat(text, number));
    long.chain(labelled::repeats(text)).filter(outside_placeholders(text))
}

/// The kind and count in an earlier placeholder would otherwise read as a label and its value.
fn outside_placeholders(text: &str) -> impl Fn(&Found) -> bool {
    let placeholders: Vec<_> = PLACEHOLDER.find_iter(text).map(|placeholder| placeholder.range()).collect();
    move |Found { span, .. }| {
        let next = placeholders.partition_point(|placeholder| placeholder.end <= span.start);
        placeholders.get(next).is_none_or(|placeholder| placeholder.start >= span.end)
    }
}

/// In JSON held as text, the letter before a value can be that of an escape.
fn follows_escape(before: &str) -> bool {
    ["\\n", "\\t", "\\r"].iter().any(|escape| before.ends_with(escape))
}

/// Whether `value` is not just a part of a longer number or word.
fn stands_alone(before: &str, value: &str, after: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let is_letter = |c: char| c.is_ascii_alphabetic();
    let is_fraction = before.strip_suffix('.').is_some_and(|whole| whole.ends_with(is_digit));
    let follows_word = before.ends_with(is_letter) && !follows_escape(before);
    let starts_inside =
        if value.starts_with(is_letter) { follows_word } else { before.ends_with(is_digit) || is_fraction };
    let ends_inside = after.starts_with(is_digit) || (value.ends_with(is_letter) && after.starts_with(is_letter));
    !starts_inside && !ends_inside
}

/// The letters and digits alone, without North America's optional leading 1.
fn plain(value: &str) -> String {
    let plain: String = value.replace("(0)", "").chars().filter(char::is_ascii_alphanumeric).collect();
    plain.strip_prefix('1').filter(|rest| rest.len() == 10).unwrap_or(&plain).to_uppercase()
}

/// The starts of `text` that end with a whole group of characters, longest first.
fn beginnings(text: &str) -> impl Iterator<Item = &str> {
    let gaps = text.char_indices().rev().filter(|(_, c)| !c.is_ascii_alphanumeric()).map(|(at, _)| at);
    [text.len()].into_iter().chain(gaps).map(|end| &text[..end]).filter(|start| start.ends_with(char::is_alphanumeric))
}

fn digits(text: &str) -> Vec<u32> {
    text.chars().filter_map(|c| c.to_digit(10)).collect()
}

/// ISO 13616. One with the right length for its country is private even when mistyped.
fn iban(text: &str) -> Option<usize> {
    let country = text[..2].to_uppercase();
    let length = IBAN_LENGTHS.split(' ').find_map(|entry| entry.strip_prefix(&country)?.parse::<usize>().ok());
    let is_iban = |candidate: &&str| {
        let values: Vec<_> = candidate.chars().filter_map(|c| c.to_digit(36)).collect();
        let rotated = values.iter().skip(4).chain(values.iter().take(4));
        let remainder = rotated.fold(0, |sum, value| (sum * if *value < 10 { 10 } else { 100 } + value) % 97);
        let is_numeric = values.len() >= 15 && digits(candidate).len() >= 10;
        is_numeric && length.map_or(remainder == 1, |length| values.len() == length)
    };
    beginnings(text).find(is_iban).map(str::len)
}

/// An issuer's prefix and Luhn's checksum.
fn card(text: &str) -> Option<usize> {
    let is_card = |candidate: &&str| {
        let digits = digits(candidate);
        let weigh = |(place, digit): (usize, &u32)| if place % 2 == 0 { *digit } else { digit * 2 % 10 + digit / 5 };
        let sum: u32 = digits.iter().rev().enumerate().map(weigh).sum();
        digits.len() >= 13 && matches!(digits[..], [3..=6, ..] | [2, 2..=7, ..]) && sum.is_multiple_of(10)
    };
    beginnings(text).find(is_card).map(str::len)
}

fn phone(text: &str) -> Option<usize> {
    // `+1 250 000` and `+12.345678` are amounts; a number that starts `+1` has ten more digits.
    let most = if text.starts_with("+1") { 11 } else { 15 };
    let is_decimal = text.matches('.').count() == 1 && text.chars().all(|c| matches!(c, '+' | '.' | '0'..='9'));
    let number = beginnings(text).find(|start| (10..=most).contains(&digits(start).len()))?;
    uncalendared(number).filter(|_| !is_decimal)
}

fn uncalendared(text: &str) -> Option<usize> {
    (!DATE.is_match(text)).then_some(text.len())
}
