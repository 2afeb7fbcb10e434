//! Requests that have neither a question mark nor a label, and so would join the answer above them.

use super::{
    Piece, Style,
    marks::{self, Role},
    questions::Outline,
};

/// The longest line taken for a request, in bytes.
const LONGEST: usize = 300;

/// Openings with which an answer hardly ever instructs its reader.
#[rustfmt::skip]
const SURE: &[&str] = &[
    "explain", "describe", "summarise", "summarize", "define", "translate", "tell me", "give me", "show me", "help me",
    "how do i", "how can i", "can i", "should i", "do i", "what is the", "what are the", "i want to know",
    "i would like to know",
];
/// Openings that a request and an answer's advice share.
#[rustfmt::skip]
const LIKELY: &[&str] = &[
    "list", "compare", "write", "draft", "calculate", "compute", "convert", "name", "give", "tell", "outline",
    "identify", "provide", "discuss", "suggest", "recommend", "state", "rewrite", "create", "generate", "solve", "find",
    "show", "analyse", "analyze", "evaluate", "estimate", "classify", "what", "how", "why", "who", "which", "i", "my",
    "expliquez", "explique", "décrivez", "résumez", "erkläre", "erklären", "beschreibe", "beschreiben", "nenne",
    "nennen", "explica", "describa", "descreva", "spiega", "descrivi", "объясните", "опишите",
];

pub(super) fn is_request(text: &str) -> bool {
    opens_with(text, SURE) || opens_with(text, LIKELY)
}

fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

fn opens_with(text: &str, openings: &[&str]) -> bool {
    let words = words(text);
    let polite = words.iter().take_while(|word| ["please", "briefly", "now"].contains(&word.as_str())).count();
    let words = &words[polite..];
    let opens =
        |opening: &&str| opening.split(' ').enumerate().all(|(at, word)| words.get(at).is_some_and(|own| own == word));
    words.len() > 1 && openings.iter().any(opens)
}

/// Adds the sure requests to `starts`, and gives the pieces that may be requests, for the user to be told.
pub(super) fn add(outline: &Outline, starts: &mut Vec<usize>) -> Vec<usize> {
    let pieces = outline.pieces;
    let ends = starts.iter().skip(1).copied().chain([pieces.len()]);
    let pairs: Vec<_> = starts.iter().copied().zip(ends).collect();
    // Where nearly every answer is one paragraph, a short line in the middle of one stands out, in any language.
    let are_short = pairs.iter().filter(|(start, end)| end - start == 2).count() * 2 >= pairs.len();
    let (mut sure, mut doubts) = (Vec::new(), Vec::new());
    for (start, end) in pairs {
        let question = &pieces[start];
        let is_marked = question.is_emphasised() || marks::is_marked(&question.text);
        let mut is_answered = false;
        let mut last = start;
        // An answer of at least one line stands before it, and after it.
        for index in start + 2..end.saturating_sub(1) {
            let (above, piece, below) = (&pieces[index - 1], &pieces[index], &pieces[index + 1]);
            is_answered |= outline.role(index - 1) == Some(Role::Answer);
            if !stands_alone(piece) || index == last + 1 || above.text.ends_with(':') {
                continue;
            }
            let is_alike =
                piece.style == question.style && (piece.opens_paragraph || !question.opens_paragraph || start == 0);
            let is_unmarked = is_alike && !is_marked;
            let is_bold_sentence = is_alike && piece.style == Style::Bold && piece.text.split(' ').count() > 2;
            let leads_in = piece.text.ends_with(':');
            let is_short_line = (piece.opens_paragraph || marks::ends_sentence(&piece.text))
                && !leads_in
                && piece.text.len() < LONGEST / 3;
            let is_to_reader = words(&piece.text).iter().any(|word| ["you", "your"].contains(&word.as_str()));
            let is_sure = opens_with(&piece.text, SURE) && !is_to_reader && !leads_in;
            if is_unmarked && is_sure && below.style != Style::Rule {
                sure.push(index);
                last = index;
            } else if is_sure && piece.opens_paragraph
                || is_answered && outline.precedes_answer_label(index)
                || is_bold_sentence && !leads_in
                || is_unmarked && (is_request(&piece.text) || are_short && is_short_line)
            {
                doubts.push(index);
            }
        }
    }
    starts.extend(sure);
    starts.sort_unstable();
    doubts
}

fn stands_alone(piece: &Piece) -> bool {
    piece.is_prose() && piece.text.len() <= LONGEST && !marks::is_marked(&piece.text) && marks::indent(&piece.text) == 0
}
