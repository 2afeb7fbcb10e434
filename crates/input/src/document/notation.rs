//! Writes down what a page shows by position: superscripts, subscripts, notes and struck-out text.
//!
//! A reader wraps such text with [`Effect::wrap`] wherever its format says so, and [`resolve`] words it.

/// Unicode keeps these code points for a program's own use, so no document holds them.
const OPENERS: [char; 3] = ['\u{fdd0}', '\u{fdd1}', '\u{fdd2}'];
pub(super) const CLOSER: char = '\u{fdd3}';

const LEVEL: &str = "0123456789+-−–=()ni";
const RAISED: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿⁱ";
const LOWERED: &str = "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎";
const NOTE: &str = " [Note: ";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    Raised,
    Lowered,
    /// Struck out, deleted as a tracked change, or hidden.
    Struck,
}

impl Effect {
    pub fn opener(self) -> char {
        OPENERS[self as usize]
    }

    pub fn wrap(self, text: &str) -> String {
        format!("{}{text}{CLOSER}", self.opener())
    }
}

/// The text as it is to be read. What was struck out of it is added to `struck`.
pub(super) fn resolve(text: &str, struck: &mut Vec<String>) -> String {
    let mut runs: Vec<(Option<Effect>, String)> = Vec::new();
    let mut open = Vec::new();
    for c in text.chars() {
        if let Some(effect) = [Effect::Raised, Effect::Lowered, Effect::Struck].into_iter().find(|e| e.opener() == c) {
            open.push(if open.last() == Some(&Effect::Struck) { Effect::Struck } else { effect });
        } else if c == CLOSER {
            open.pop();
        } else {
            match runs.last_mut().filter(|(effect, _)| effect.as_ref() == open.last()) {
                Some((_, run)) => run.push(c),
                None => runs.push((open.last().copied(), c.into())),
            }
        }
    }
    let mut live = String::new();
    let mut follows_struck = false;
    for (effect, run) in &runs {
        match effect {
            None if follows_struck
                && (run.starts_with([',', ';']) || run.trim_end() == "." || run.starts_with(". ")) =>
            {
                live.truncate(live.trim_end().len());
                live += run;
            }
            None if follows_struck && (live.is_empty() || live.ends_with(' ')) => live += run.trim_start_matches(' '),
            None => live += run,
            Some(Effect::Struck) => {
                struck.extend(Some(run.trim().to_owned()).filter(|run| !run.is_empty()));
                // The only space between two live words may be struck with the word between them.
                if run.starts_with(' ') && run.ends_with(' ') && !live.ends_with(' ') {
                    live.push(' ');
                }
            }
            Some(_) if is_only_moved(run, &live) => live += run,
            Some(effect) => live += &run.replacen(run.trim(), &script(run.trim(), *effect == Effect::Raised), 1),
        }
        follows_struck = *effect == Some(Effect::Struck);
    }
    live
}

/// Whether words are off the line only to align them, as they often are in a file that was converted from a PDF.
fn is_only_moved(run: &str, before: &str) -> bool {
    let stands_apart = before.is_empty() || before.ends_with(' ') || run.starts_with(' ');
    let words = run.split(|c: char| !c.is_alphabetic()).filter(|word| word.chars().count() > 1).count();
    words > if stands_apart { 0 } else { 3 }
}

/// In Unicode's own letters where it has them all, else as `^(…)` or `_(…)`.
pub(super) fn script(text: &str, is_raised: bool) -> String {
    let (forms, sign) = if is_raised { (RAISED, '^') } else { (LOWERED, '_') };
    let form = |c| LEVEL.chars().zip(forms.chars()).find(|&(level, form)| c == level || c == form).map(|pair| pair.1);
    // `1st` and `Acme®` mean the same on the line.
    let is_ordinal = is_raised && ["st", "nd", "rd", "th", "er", "re", "ère", "ème"].contains(&text);
    match text.chars().map(form).collect() {
        Some(forms) => forms,
        None if is_ordinal || text.chars().all(|c| "®™©*∗†‡§°ºª′″.,".contains(c)) => text.into(),
        None => format!("{sign}({text})"),
    }
}

pub(super) fn is_raised(c: char) -> bool {
    !c.is_ascii() && RAISED.contains(c)
}

/// A footnote, as it stands in place of its mark.
pub(super) fn note(text: &str) -> String {
    format!("{NOTE}{text}]")
}

/// Without the footnotes, or their marks, that end it.
pub(super) fn before_notes(text: &str) -> &str {
    let mut text = text.trim_end();
    while text.ends_with(']')
        && let Some((before, note)) = text.rsplit_once(NOTE)
        && note.matches(']').count() == note.matches('[').count() + 1
    {
        text = before;
    }
    let text =
        text.rsplit_once("^(").filter(|(_, mark)| mark.len() < 12 && mark.ends_with(')')).map_or(text, |at| at.0);
    text.trim_end_matches(|c| is_raised(c) || c == '†' || c == '‡')
}

/// Adds to `open` the effects that `line` leaves open, and takes away those that it closes.
pub(super) fn keep_open(open: &mut String, line: &str) {
    const DEEPEST: usize = 32;
    for c in line.chars() {
        if c == CLOSER {
            open.pop();
        } else if OPENERS.contains(&c) && open.len() < DEEPEST {
            open.push(c);
        }
    }
}
