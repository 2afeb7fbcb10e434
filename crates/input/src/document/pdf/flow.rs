//! Joins a PDF's lines into the paragraphs that they were wrapped from.

use std::collections::HashMap;

use super::{Row, body_size, hyphens::Hyphens};
use crate::document::{
    Piece, Style,
    marks::{self, Role},
    split_bold_question,
};

/// `lines` are in reading order.
pub(super) fn pieces(lines: &[Row]) -> Vec<Piece> {
    let body_size = body_size(lines);
    let (leading, edges) = (leading(lines), RightEdges::new(lines));
    let hyphens = Hyphens::new(lines);
    // Where no sentence runs on, the longest line is only long, not full.
    let has_wraps = lines.array_windows().any(|[a, b]| !marks::ends_sentence(&a.text) && a.is_full(b, edges.of(a)));
    let before_questions = lines.windows(2).filter(|pair| opens_question(&pair[1]));
    let gaps: Vec<_> = before_questions.filter_map(|pair| gap_between(&pair[0], &pair[1], leading)).collect();
    let is_spaced = gaps.iter().filter(|&&gap| gap).count() * 2 > gaps.len();
    let mut pieces: Vec<Piece> = Vec::new();
    let mut above: Option<(&Row, bool)> = None;
    for line in lines {
        let bold = bold_lead(line);
        let style = match bold.len() >= line.text.len() {
            _ if line.size > body_size * 1.12 => Style::Heading(u8::MAX - line.size.round().min(255.0) as u8),
            true => Style::Bold,
            false => Style::Plain,
        };
        let gap = above.and_then(|(above, _)| gap_between(above, line, leading));
        let has_gap = gap == Some(true);
        let in_question = pieces.last().is_some_and(|piece| {
            piece.is_emphasised() || marks::label(&piece.text).is_some_and(|label| label.role == Role::Question)
        });
        let wraps = above.filter(|_| !has_gap).is_some_and(|(above, ends_bold)| {
            let same_style = (above.size - line.size).abs() < 1.0
                && (ends_bold != bold.is_empty()
                    || !marks::ends_sentence(&above.text)
                        && (ends_bold || style != Style::Bold)
                        && line.text.starts_with(char::is_lowercase));
            // A bold question may end a sentence at the foot of a column, and go on in the next.
            let is_below = gap.is_some() || style == Style::Bold && ends_bold;
            same_style
                && (has_wraps || !marks::ends_sentence(&above.text))
                && continues(above, line, edges.of(above), is_below, is_spaced || in_question)
        });
        match pieces.pop_if(|_| wraps) {
            Some(mut piece) => {
                let needs_space = !piece.text.ends_with(['-', '/']) && !piece.text.ends_with(is_unspaced_script);
                if hyphens.breaks(&piece.text, &line.text) {
                    piece.text.pop();
                }
                piece.text += if needs_space { " " } else { "" };
                let bold =
                    if piece.style == Style::Bold && style == Style::Plain { piece.text.len() + bold.len() } else { 0 };
                piece.text += &line.text;
                piece.style = piece.style.max(style);
                pieces.extend(split_bold_question(piece, bold));
            }
            None => {
                let piece =
                    Piece { place: line.place(), text: line.text.clone(), style, opens_paragraph: gap != Some(false) };
                pieces.extend(split_bold_question(piece, bold.len()));
            }
        }
        above = Some((line, line.items.last().is_some_and(|item| item.is_bold)));
    }
    pieces
}

/// Whether a paragraph's gap parts two lines. `None` at the top of a page or a column, where no gap can be seen.
fn gap_between(above: &Row, line: &Row, leading: f32) -> Option<bool> {
    (above.page == line.page && above.y > line.y).then_some(above.y - line.y > leading * line.size * 1.2)
}

/// `may_ask` says that a question on `line` would have been set off, had it been a new one.
fn continues(above: &Row, line: &Row, edge: f32, is_below: bool, may_ask: bool) -> bool {
    let is_bare_label = marks::label(&above.text).is_some_and(|label| label.rest.is_empty());
    if is_bare_label || above.has_cells() || line.has_cells() {
        return false;
    }
    let ended = marks::ends_sentence(&above.text);
    let is_full = above.is_full(line, edge);
    if marks::is_marked(&line.text) {
        // A sentence may wrap just before a number that ends it: "…runs from day⏎31. Nothing in…".
        return is_full
            && !ended
            && !marks::is_marked(&above.text)
            && marks::number(&line.text).is_some()
            && !marks::holds_question(&line.text);
    }
    let is_mid_sentence =
        !ended && line.text.starts_with(char::is_lowercase) && above.right - above.left > (edge - above.left) / 2.0;
    let is_new_question = opens_question(line) && (ended || !line.text.starts_with("I "));
    is_mid_sentence
        || is_full && !marks::asks(&above.text) && (!ended || is_below) && (!is_new_question || may_ask && is_below)
}

fn opens_question(line: &Row) -> bool {
    line.text.starts_with(char::is_uppercase) && marks::asks(&line.text) && marks::prompts(&line.text.replace('?', ""))
}

fn is_unspaced_script(c: char) -> bool {
    matches!(c, '\u{3000}'..='\u{9fff}' | '\u{ff00}'..='\u{ffef}')
}

/// The bold text that opens the line, with any number or bullet before it.
fn bold_lead(line: &Row) -> String {
    let count = line.items.iter().take_while(|item| item.is_bold || !item.text.contains(char::is_alphabetic)).count();
    match &line.items[..count] {
        lead if !lead.iter().any(|item| item.is_bold) => String::new(),
        _ if count == line.items.len() => line.text.clone(),
        lead => Row::new(lead.to_vec()).text,
    }
}

/// The distance between the lines of a paragraph, in font sizes.
fn leading(lines: &[Row]) -> f32 {
    let steps =
        lines.windows(2).filter(|pair| pair[0].page == pair[1].page).map(|pair| (pair[0].y - pair[1].y) / pair[1].size);
    let mut steps: Vec<_> = steps.filter(|step| (0.9..3.0).contains(step)).collect();
    steps.sort_by(f32::total_cmp);
    steps.get(steps.len() / 5).copied().unwrap_or(1.2)
}

/// How far right the lines reach, by the band in which they start, which tells a page's columns apart.
struct RightEdges(HashMap<i32, Vec<f32>>);

impl RightEdges {
    fn new(lines: &[Row]) -> Self {
        let mut bands: HashMap<i32, Vec<f32>> = HashMap::new();
        for line in lines {
            (-1..=1).for_each(|side| bands.entry(Self::band(line).saturating_add(side)).or_default().push(line.right));
        }
        bands.values_mut().for_each(|rights| rights.sort_by(|a, b| b.total_cmp(a)));
        Self(bands)
    }

    fn band(line: &Row) -> i32 {
        (line.left / 40.0) as i32
    }

    /// Not quite the farthest, which may be a title across two columns.
    fn of(&self, line: &Row) -> f32 {
        self.0.get(&Self::band(line)).map_or(line.right, |rights| rights[rights.len() / 10])
    }
}
