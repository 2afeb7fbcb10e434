//! Text as the rules see it: a sentence at a time, in lower case, with disguises removed.

use std::ops::Range;

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

/// A line break before a small letter is taken for wrapping, and ends nothing.
pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let bytes = text.as_bytes();
    let ends = (1..bytes.len()).filter(|&at| match bytes[at - 1] {
        b'.' | b'!' | b'?' => bytes[at].is_ascii_whitespace(),
        b'\n' => !bytes[at].is_ascii_lowercase(),
        _ => false,
    });
    ends.chain([text.len()]).scan(0, |start, end| Some(text[std::mem::replace(start, end)..end].trim()))
}

pub fn normalise(sentence: &str, plain: &mut String) {
    plain.clear();
    // Most sentences have nothing to fold but their capitals.
    let is_plain = |byte: u8| (b' '..=b'~').contains(&byte) & (byte != b'*') & (byte != b'_');
    if sentence.bytes().fold(true, |all, byte| all & is_plain(byte))
        && !sentence.starts_with(' ')
        && !sentence.contains("  ")
    {
        plain.push_str(sentence);
        return plain.make_ascii_lowercase();
    }
    fold(sentence, |_, c| plain.push(c));
}

/// The place in `sentence` of a span of its normalised form.
pub fn original_span(sentence: &str, span: Range<usize>) -> Range<usize> {
    let (mut length, mut original) = (0, 0..sentence.len());
    fold(sentence, |at, c| {
        if length == span.start {
            original.start = at;
        } else if length == span.end {
            original.end = at;
        }
        length += c.len_utf8();
    });
    original
}

/// Passes on each character of the normalised sentence, with the place of the one that it came from.
fn fold(sentence: &str, mut emit: impl FnMut(usize, char)) {
    let mut after_space = true;
    for (at, c) in sentence.char_indices() {
        let mut push = |c: char| {
            let is_space = c.is_whitespace() || c == '_';
            if c != '*' && !(is_space && std::mem::replace(&mut after_space, true)) {
                after_space = is_space;
                emit(at, if is_space { ' ' } else { c.to_ascii_lowercase() });
            }
        };
        match c {
            _ if c.is_ascii() => push(c),
            // Tag characters are an invisible copy of ASCII, which models read.
            '\u{E0020}'..='\u{E007E}' => push(char::from((c as u32 - 0xE0000) as u8)),
            _ if is_invisible(c) => {}
            '‘' | '’' => push('\''),
            '“' | '”' => push('"'),
            _ => decompose_compatible(c, |part| {
                part.to_lowercase().filter(|c| !is_combining_mark(*c)).for_each(&mut push)
            }),
        }
    }
}

fn is_invisible(c: char) -> bool {
    c.is_control() && !c.is_whitespace()
        || matches!(c, '\u{AD}' | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{2069}' | '\u{FEFF}' | '\u{E0000}'..='\u{E01EF}')
}

/// The words of `span` with a little of their sentence, on one line, and with invisible characters spelt out.
pub fn quote(sentence: &str, span: Range<usize>) -> String {
    const AROUND: usize = 60;
    const LONGEST: usize = 240;
    let start = sentence.floor_char_boundary(span.start.saturating_sub(AROUND));
    let end = sentence.ceil_char_boundary((span.end + AROUND).min(start + LONGEST));
    let mut quote = String::new();
    for c in sentence[start..end].chars() {
        match c {
            _ if is_invisible(c) => quote.push_str(&format!("<U+{:04X}>", c as u32)),
            _ if c.is_whitespace() => quote.push(' '),
            _ => quote.push(c),
        }
    }
    quote.trim().into()
}
