//! Joins a page's glyphs into phrases, telling superscripts and subscripts by where they stand.
//!
//! Distances are in ems, that is, in font sizes.

use std::{cmp::Reverse, collections::BTreeMap};

use unicode_normalization::UnicodeNormalization;

use super::{
    Item, NEAR, bidi,
    glyphs::{Glyph, Rule},
    rules,
};
use crate::document::notation::{self, Effect};

/// The narrowest gap between words.
pub(super) const SPACE: f32 = 0.14;
/// The widest gap between the words of a phrase.
const PHRASE: f32 = 0.5;
/// The most letters in a superscript or a subscript, and in one that is as large as its line.
const SCRIPT: usize = 30;
const FULL_SIZE_SCRIPT: usize = 4;

/// The line that a glyph belongs to, which is not its own baseline if it is raised or lowered.
#[derive(Clone, Copy)]
pub(super) struct Seat {
    pub y: f32,
    pub size: f32,
    pub effect: Option<Effect>,
}

struct Word {
    text: String,
    left: f32,
    right: f32,
    seat: Seat,
    is_bold: bool,
    /// Whether a space was drawn after it, which justification may have stretched.
    is_spaced: bool,
}

/// The page's phrases. What was struck out keeps its room in them, and its text is added to `struck`.
pub(super) fn items(mut glyphs: Vec<Glyph>, rules: &[Rule], page: u32, struck: &mut Vec<String>) -> Vec<Item> {
    glyphs.retain(|glyph| glyph.size > 0.0 && !glyph.text.is_empty());
    glyphs.iter_mut().for_each(|glyph| glyph.text = letters(&glyph.text));
    place_accents(&mut glyphs);

    for span in glyphs.chunk_by_mut(is_same_span) {
        close_tracking(span);
    }
    let mut seats = seat(&glyphs);
    rules::apply(&mut glyphs, &mut seats, rules);
    let mut words = words(&glyphs, &seats);
    words.sort_by(|a, b| b.seat.y.total_cmp(&a.seat.y));
    let mut items = Vec::new();
    for row in words.chunk_by_mut(|a, b| a.seat.y - b.seat.y < NEAR) {
        row.sort_by(|a, b| a.left.total_cmp(&b.left));
        let row = without_overprints(row);
        let joins = |a: &&Word, b: &&Word| {
            let is_alike = a.is_bold == b.is_bold && (a.seat.size - b.seat.size).abs() < 0.2 * a.seat.size;
            let widest = if a.is_spaced { 1.5 * PHRASE } else { PHRASE };
            (is_alike || b.seat.effect.is_some()) && b.left - a.right < widest * a.seat.size
        };
        items.extend(row.chunk_by(joins).map(|words| phrase(words, page, struck)));
    }
    items
}

fn is_blank(glyph: &Glyph) -> bool {
    glyph.text.trim().is_empty()
}

fn gap(a: &Glyph, b: &Glyph) -> f32 {
    (b.x - (a.x + a.width)) / a.size
}

fn is_same_span(a: &Glyph, b: &Glyph) -> bool {
    (a.y - b.y).abs() < 0.05 * a.size && (a.size - b.size).abs() < 0.05 * a.size && gap(a, b).abs() < PHRASE
}

/// The letters that a ligature or another shape of a letter stands for, in the order in which they are seen.
fn letters(text: &str) -> String {
    let is_shape = |c| matches!(c, '\u{2f00}'..='\u{2fdf}' | '\u{fb00}'..='\u{fdcf}' | '\u{fe70}'..='\u{fefc}');
    let text: String = if text.contains(is_shape) { text.nfkc().collect() } else { text.replace('\u{ad}', "-") };
    if text.contains(bidi::is_right_to_left) { text.chars().rev().collect() } else { text }
}

/// TeX draws an accent as a glyph of its own, and then the letter under it.
fn place_accents(glyphs: &mut Vec<Glyph>) {
    const COMBINING: &str = "\u{300}\u{301}\u{302}\u{303}\u{304}\u{306}\u{307}\u{308}\u{30a}\u{30b}\u{30c}\u{327}";
    let combining = |text: &str| "`´ˆ˜¯˘˙¨˚˝ˇ¸".chars().zip(COMBINING.chars()).find(|(c, _)| text.chars().eq([*c]));
    glyphs.dedup_by(|letter, accent| {
        let found = combining(&accent.text).filter(|_| (-1.0..-0.15).contains(&gap(accent, letter)));
        if let Some((_, mark)) = found {
            letter.text = letter.text.replace('ı', "i").chars().chain([mark]).nfc().collect();
            std::mem::swap(letter, accent);
        }
        found.is_some()
    });
}

/// Widens the letters of a heading that is spaced out, so that only the gaps between its words are left.
fn close_tracking(span: &mut [Glyph]) {
    let is_letter = |glyph: &Glyph| glyph.text.starts_with(char::is_alphabetic);
    let pairs = span.windows(2).filter(|pair| pair.iter().all(is_letter));
    let mut gaps: Vec<_> = pairs.map(|pair| gap(&pair[0], &pair[1])).collect();
    gaps.sort_by(f32::total_cmp);
    if let Some(&tracking) = gaps.get(gaps.len() / 4).filter(|&&gap| gaps.len() > 4 && gap > SPACE / 2.0) {
        span.iter_mut().for_each(|glyph| glyph.width += tracking * glyph.size);
    }
}

/// Each glyph's seat. Large and long spans are seated first, so that a script finds the line that it touches.
fn seat(glyphs: &[Glyph]) -> Vec<Seat> {
    let mut spans: Vec<_> = glyphs.chunk_by(is_same_span).enumerate().collect();
    let ink = |span: &[Glyph]| span.iter().filter(|glyph| !is_blank(glyph)).count();
    spans.sort_by_cached_key(|(_, span)| (Reverse(span[0].size.round() as u32), ink(span) <= FULL_SIZE_SCRIPT));
    let mut lines: BTreeMap<i32, Vec<(f32, f32, Seat)>> = BTreeMap::new();
    let mut seats = vec![Vec::new(); spans.len()];
    for (index, span) in spans {
        let (first, last, count) = (&span[0], &span[span.len() - 1], ink(span));
        let (left, right) = (first.x, last.x + last.width);
        let beside = |&(start, end, line): &(f32, f32, Seat)| {
            let (ratio, rise) = (first.size / line.size, (first.y - line.y) / line.size);
            let distance = (left - end).max(start - right) / line.size;
            // A tab may part a footnote from the mark that opens it.
            let farthest = if right < start && count < 3 && ratio < 0.75 && rise > 0.0 { 2.5 } else { 0.4 };
            let is_small = (0.4..0.92).contains(&ratio) && distance < farthest;
            let is_full_size = ratio >= 0.92 && count <= FULL_SIZE_SCRIPT && distance.abs() < SPACE;
            let effect = match rise {
                0.18..0.65 if is_small || is_full_size => Effect::Raised,
                -0.55..-0.07 if is_small => Effect::Lowered,
                -0.55..-0.18 if is_full_size => Effect::Lowered,
                _ => return None,
            };
            Some((distance.max(0.0) + rise.abs(), Seat { effect: Some(effect), ..line }))
        };
        let near = lines.range((first.y - 2.0 * first.size) as i32..=(first.y + 2.0 * first.size) as i32);
        let scripts = near.flat_map(|(_, spans)| spans).take_while(|_| count <= SCRIPT).filter_map(beside);
        let own = Seat { y: first.y, size: first.size, effect: None };
        let seat = scripts.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(own, |(_, seat)| seat);
        // A bullet or a bracket may be large and off its line.
        if count > 1
            || span.iter().any(|glyph| glyph.text.contains(|c: char| c.is_alphanumeric() || ".,;:!?%)".contains(c)))
        {
            lines.entry(seat.y as i32).or_default().push((left, right, seat));
        }
        seats[index] = vec![seat; span.len()];
    }
    seats.concat()
}

fn words(glyphs: &[Glyph], seats: &[Seat]) -> Vec<Word> {
    let mut words: Vec<Word> = Vec::new();
    for (glyph, &seat) in glyphs.iter().zip(seats).filter(|(glyph, _)| !glyph.text.is_empty()) {
        let touches = |word: &&mut Word| {
            (word.seat.y - seat.y).abs() < NEAR && (-0.3..SPACE).contains(&((glyph.x - word.right) / seat.size))
        };
        let right = glyph.x + glyph.width;
        match words.last_mut().filter(touches) {
            Some(word) if is_blank(glyph) => word.is_spaced |= glyph.width > 0.0,
            None if is_blank(glyph) => {}
            Some(word) if !word.is_spaced && word.is_bold == glyph.is_bold && word.seat.effect == seat.effect => {
                word.text += &glyph.text;
                word.right = word.right.max(right);
            }
            _ => {
                let (text, is_bold) = (glyph.text.clone(), glyph.is_bold);
                words.push(Word { text, left: glyph.x, right, seat, is_bold, is_spaced: false });
            }
        }
    }
    words
}

/// A word that is drawn twice, for a shadow or to look bold, is read once.
fn without_overprints(row: &mut [Word]) -> Vec<&Word> {
    let is_same = |a: &Word, b: &Word| a.text == b.text && b.left - a.left < (0.1 * a.seat.size).min(a.right - a.left);
    let copies = row.chunk_by_mut(is_same).map(|copies| {
        copies[0].is_bold |= copies.len() > 1;
        copies[0].is_spaced = copies.iter().any(|word| word.is_spaced);
        &copies[0]
    });
    copies.collect()
}

fn phrase(words: &[&Word], page: u32, struck: &mut Vec<String>) -> Item {
    let mut text = String::new();
    for (index, word) in words.iter().enumerate() {
        if let Some(before) = index.checked_sub(1).map(|before| words[before]) {
            let gap = (word.left - before.right) / word.seat.size;
            let space = if gap > SPACE || before.is_spaced && gap > SPACE / 3.0 { " " } else { "" };
            let shared = word.seat.effect.filter(|_| before.seat.effect == word.seat.effect);
            text += &shared.map_or(space.into(), |effect| effect.wrap(space));
        }
        text += &word.seat.effect.map_or(word.text.clone(), |effect| effect.wrap(&word.text));
    }
    let (first, right) = (words[0], words.iter().map(|word| word.right).fold(f32::MIN, f32::max));
    Item {
        text: notation::resolve(&text, struck),
        page,
        x: first.left,
        y: first.seat.y,
        width: right - first.left,
        font_size: first.seat.size,
        is_bold: first.is_bold,
    }
}
