//! Plain-text handling: sentences, words, and one spelling for what can be written in several ways.

/// Symbols that the model's vocabulary lacks or that hide a match, and what it reads in their place.
const SYMBOLS: [(&str, &str); 19] = [
    ("<=", " at most "),
    (">=", " at least "),
    ("->", " to "),
    ("≤", " at most "),
    ("≥", " at least "),
    ("<", " less than "),
    (">", " more than "),
    ("≠", " is not "),
    ("→", " to "),
    ("~", " about "),
    ("±", " plus or minus "),
    ("−", "-"),
    ("µg", "mcg"),
    ("μg", "mcg"),
    ("°C", " degrees Celsius"),
    ("°F", " degrees Fahrenheit"),
    ("’", "'"),
    ("**", ""),
    ("`", ""),
];

const UNITS: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen \
    sixteen seventeen eighteen nineteen";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
const ABBREVIATIONS: &str = "dr mr mrs ms prof st vs v inc ltd co corp jr sr fig approx art sec gen mt al c \
    jan feb aug sept oct nov dec";
const FUNCTION_WORDS: &str = "a an the of in on at to for from by with as and or but if than that this these those it \
    its is are was were be been being has have had do does did will would can could may might must should i you he she \
    we they his her their our your my them who whom what which when where why how there s t so";
const REQUEST_WORDS: &str = "who whom whose what whats which when where why how is are was were do does did can could \
    should would will explain describe list name give tell write summarize summarise define compare translate \
    calculate identify state provide show find suggest recommend draft outline please";

/// Whether `word` is in a list parted by white space.
pub fn among(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry.eq_ignore_ascii_case(word))
}

/// `text` as the model reads it: on one line, with numbers in digits and without markup or citation marks.
pub fn plain(text: &str) -> String {
    let mut text = without_marks(text);
    for (symbol, words) in SYMBOLS {
        if text.contains(symbol) {
            text = text.replace(symbol, words);
        }
    }
    let mut plain = String::with_capacity(text.len());
    for chunk in text.split_whitespace() {
        let word = chunk.trim_end_matches(['.', ',', ';', ':', '!', '?', ')']);
        let after_number = plain.ends_with(|c: char| c.is_ascii_digit());
        match word {
            "percent" if after_number => plain.push('%'),
            "hundred" if after_number => plain.push_str("00"),
            "thousand" if after_number => plain.push_str("000"),
            _ => {
                plain.push_str(if plain.is_empty() { "" } else { " " });
                plain.push_str(&in_digits(word).unwrap_or_else(|| word.to_owned()));
            }
        }
        plain.push_str(&chunk[word.len()..]);
    }
    plain.replace("one hundred", "100").replace("one thousand", "1000")
}

/// Drops citation marks such as `[12]`, and common HTML tags.
fn without_marks(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    for part in text.split_inclusive([']', '>']) {
        let mark = part.rfind(['[', '<']).filter(|&start| match part.split_at(start + 1) {
            (before, rest) if before.ends_with('[') => {
                rest.strip_suffix(']').is_some_and(|number| number.parse::<u8>().is_ok())
                    && (start > 0 || !kept.is_empty())
            }
            (_, rest) => rest.strip_suffix('>').is_some_and(|tag| {
                among("p br b i em strong ul ol li div span h1 h2 h3", tag.trim_matches(['/', ' ']))
            }),
        });
        kept.push_str(mark.map_or(part, |start| &part[..start]));
        if mark.is_some() {
            kept.truncate(kept.trim_end().len());
            kept.push(' ');
        }
    }
    kept.replace(" .", ".")
}

/// A number word below a hundred, or digits with separators, as bare digits. "One" is too often a pronoun.
fn in_digits(word: &str) -> Option<String> {
    let index = |list: &str, word| list.split_ascii_whitespace().position(|entry| entry.eq_ignore_ascii_case(word));
    let mut groups = word.split(',');
    let grouped = groups.next()?.ends_with(|c: char| c.is_ascii_digit())
        && groups.all(|group| group.bytes().take_while(u8::is_ascii_digit).count() == 3);
    if grouped {
        return Some(word.replace(',', ""));
    }
    if word.eq_ignore_ascii_case("twice") {
        return Some("2 times".into());
    }
    let value = match word.split_once('-') {
        Some((tens, unit)) => 20 + 10 * index(TENS, tens)? + index(UNITS, unit)?,
        None => index(UNITS, word).filter(|&value| value != 1).or_else(|| Some(20 + 10 * index(TENS, word)?))?,
    };
    Some(value.to_string())
}

/// Runs of letters, numbers (with their decimal point), and `%`, in their own case.
pub fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = text;
    while let Some(start) = rest.find(|c: char| c.is_alphanumeric() || c == '%') {
        rest = &rest[start..];
        let end = if rest.starts_with('%') {
            1
        } else if is_number(rest) {
            let run = rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(rest.len());
            rest[..run].trim_end_matches('.').len()
        } else {
            rest.find(|c: char| !c.is_alphanumeric()).unwrap_or(rest.len())
        };
        words.push(&rest[..end]);
        rest = &rest[end..];
    }
    words
}

pub fn is_number(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit())
}

pub fn is_function_word(word: &str) -> bool {
    among(FUNCTION_WORDS, word)
}

/// A crude stem, so that "India" meets "Indian" and "metres" meets "metre".
pub fn stem(word: &str) -> String {
    if is_number(word) {
        return word.to_owned();
    }
    word.to_lowercase().trim_end_matches('s').chars().take(5).collect()
}

/// The stems of the words that carry meaning.
pub fn stems(text: &str) -> std::collections::BTreeSet<String> {
    words(&plain(text)).into_iter().filter(|word| !is_function_word(word)).map(stem).collect()
}

/// Whether the text is a few words, such as a name or a date, that say nothing without their question.
pub fn is_fragment(text: &str) -> bool {
    text.split_whitespace().nth(4).is_none()
}

/// Whether a sentence asks or tells the reader to do something.
pub fn is_request(sentence: &str) -> bool {
    sentence.contains('?') || words(sentence).first().is_some_and(|word| among(REQUEST_WORDS, word))
}

/// A line without its bullet, list number, or heading or quotation mark.
pub fn without_bullet(line: &str) -> &str {
    let line = line.trim();
    let is_bullet = |mark: &str| {
        mark.chars().all(|c| "-*•#>+".contains(c))
            || mark.strip_suffix(['.', ')']).is_some_and(|number| number.len() <= 2 && number.parse::<u8>().is_ok())
    };
    line.split_once(' ').filter(|(mark, _)| is_bullet(mark)).map_or(line, |(_, rest)| rest.trim_start())
}

/// The lines of `text`, with those that were wrapped in mid-sentence joined again.
pub fn lines(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let mut open = false;
    for line in text.lines().map(str::trim) {
        let continues = open && without_bullet(line) == line && line.starts_with(|c: char| !c.is_uppercase());
        match lines.last_mut() {
            Some(last) if continues => last.extend([" ", line]),
            _ if line.contains(char::is_alphanumeric) => lines.push(line.to_owned()),
            _ => {}
        }
        open = line.len() >= 40 && !line.ends_with(['.', '!', '?', ':', '|']);
    }
    lines
}

/// The sentences of one line. Unicode's rules would miss those in lower case and cut after "Dr.".
pub fn sentences(line: &str) -> Vec<&str> {
    let (mut sentences, mut start, mut end) = (Vec::new(), 0, 0);
    for chunk in line.split_inclusive(char::is_whitespace) {
        end += chunk.len();
        let word = chunk.trim_end().trim_end_matches(['"', '”', ')', '*']);
        let abbreviation = |word: &str| {
            let word = word.trim_start_matches('(');
            let initials = !word.is_empty() && word.split('.').all(|part| part.len() == 1 && !is_number(part));
            initials || among(ABBREVIATIONS, word) || (word == "No" && is_number(&line[end..]))
        };
        let stops = word.ends_with(['!', '?']) || word.strip_suffix('.').is_some_and(|word| !abbreviation(word));
        if stops || end == line.len() {
            sentences.push(line[start..end].trim());
            start = end;
        }
    }
    sentences.retain(|sentence| sentence.contains(char::is_alphanumeric));
    sentences
}

/// Whether `text` has any sentence.
pub fn has_words(text: &str) -> bool {
    lines(text).iter().any(|line| without_bullet(line).contains(char::is_alphanumeric))
}

/// `text` in quotation marks, shortened for an explanation.
pub fn quote(text: &str) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match text.char_indices().nth(240) {
        Some((end, _)) => format!("“{}…”", &text[..end]),
        None => format!("“{text}”"),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn one_figure_has_one_spelling() {
        assert_eq!(plain("Twenty-one of 1,250 took **two** [3]."), "21 of 1250 took 2.");
        assert_eq!(plain("<p>Up 12 percent, to five hundred.</p>"), "Up 12%, to 500.");
        assert_eq!(plain("eGFR <30, items 1,2"), "eGFR less than 30, items 1,2");
    }

    #[test]
    fn abbreviations_and_decimals_do_not_end_a_sentence() {
        let line = "Dr. J. Smith paid $4.50 in the U.S. today. is it so? No. 5 is.";
        assert_eq!(sentences(line), ["Dr. J. Smith paid $4.50 in the U.S. today.", "is it so?", "No. 5 is."]);
    }

    #[test]
    fn a_wrapped_sentence_is_joined_and_a_list_is_not() {
        let text = "The tenant of the flat on the first floor must not\nkeep pets.\n\n- one\n- two";
        assert_eq!(lines(text), ["The tenant of the flat on the first floor must not keep pets.", "- one", "- two"]);
    }

    proptest! {
        #[test]
        fn splitting_loses_no_letter(text in "[a-cé北1.,!?<>\\[\\]%* \n-]{0,120}") {
            let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
            let pieces: String = lines(&text).iter().flat_map(|line| sentences(line)).flat_map(words).collect();
            prop_assert_eq!(letters(&pieces), letters(&text));
            prop_assert!(!plain(&text).contains('\n'));
        }
    }
}
