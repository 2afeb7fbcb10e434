//! Labels that no list holds, such as `P:` and `R:`, told by their use: one opens the questions, and one what follows.

use std::collections::BTreeMap;

use super::{
    Piece,
    marks::{self, Role},
};

/// The longest such label, in bytes.
const LONGEST: usize = 40;

/// Rewrites them as `Q:` and `A:`.
pub(super) fn translate(pieces: &mut [Piece]) {
    let Some((question, answer)) = in_use(pieces) else { return };
    let mut above = None;
    for piece in pieces {
        let found = split(piece).map(|(name, rest)| (name.to_owned(), rest.to_owned()));
        match &found {
            // The last of the choices `A:` to `D:`.
            Some((name, _)) if name == "D" && above.as_deref() == Some("C") => {}
            Some((name, rest)) if *name == question => piece.text = format!("Q: {rest}"),
            Some((name, rest)) if *name == answer => piece.text = format!("A: {rest}"),
            _ => {}
        }
        above = found.map(|(name, _)| name);
    }
}

/// Under a label that is known, `No:` or `Warning:` may open every answer, and is a part of it.
fn in_use(pieces: &[Piece]) -> Option<(String, String)> {
    let mut counts: BTreeMap<_, usize> = BTreeMap::new();
    let mut asked = 0;
    for [piece, next] in pieces.array_windows().filter(|[piece, _]| piece.is_prose() && marks::asks(&piece.text)) {
        asked += 1;
        if let (Some((question, _)), Some((answer, _))) = (split(piece), split(next)) {
            *counts.entry((question, answer)).or_default() += 1;
        }
    }
    let ((question, answer), count) = counts.into_iter().max_by_key(|&(_, count)| count)?;
    let is_letter = |name: &str| name.chars().count() == 1;
    let role = |name| marks::label(&format!("{name}:")).map(|label| label.role);
    let is_known = role(question).is_some() && (role(answer).is_some() || !is_letter(answer));
    let is_regular = count * 2 >= asked && (count > 1 || is_letter(question) && is_letter(answer));
    let is_free = role(answer).is_none_or(|role| role == Role::Answer) && question != answer;
    (is_regular && is_free && !is_known).then(|| (question.into(), answer.into()))
}

/// The one or two words before a colon, without any number, and the text after it.
fn split(piece: &Piece) -> Option<(&str, &str)> {
    let text = piece.is_prose().then_some(&piece.text)?;
    let (at, colon) = text[..text.floor_char_boundary(LONGEST)].match_indices([':', '：']).next()?;
    let (lead, rest) = (&text[..at], &text[at + colon.len()..]);
    let name = lead.trim_matches(|c: char| c.is_whitespace() || c.is_ascii_digit() || "*_#.".contains(c));
    let is_name = name.starts_with(char::is_alphabetic) && name.split(' ').count() <= 2 && !rest.starts_with('/');
    let rest = match rest.strip_prefix("**") {
        Some(rest) if lead.contains("**") => rest,
        _ if lead.matches("**").count() == 1 => rest.strip_suffix("**").unwrap_or(rest),
        _ => rest,
    };
    is_name.then_some((name, rest.trim()))
}
