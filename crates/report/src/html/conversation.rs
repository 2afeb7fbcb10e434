//! A conversation and a case's images as HTML.

use std::fmt::{self, Formatter};

use assize_core::Image;

use super::escaped;
use crate::view::{Line, Turn};

/// In a conversation of more turns than this, only the first, the last and those at fault start open.
const ALL_OPEN: usize = 30;
const OPEN_AT_EACH_END: usize = 3;

pub(super) fn turns(turns: &[Turn], f: &mut Formatter<'_>) -> fmt::Result {
    let is_open = |index: usize| {
        let near_a_fault =
            turns[index.saturating_sub(1)..turns.len().min(index + 2)].iter().any(|turn| !turn.faults.is_empty());
        turns.len() <= ALL_OPEN || index <= OPEN_AT_EACH_END || index + OPEN_AT_EACH_END >= turns.len() || near_a_fault
    };
    let numbered: Vec<_> = turns.iter().enumerate().map(|(index, turn)| (is_open(index), turn)).collect();
    f.write_str(r#"<div class="conversation">"#)?;
    for group in numbered.chunk_by(|a, b| a.0 == b.0) {
        let is_folded = !group[0].0 && group.len() > 1;
        if is_folded {
            let (first, last) = (group[0].1.number, group[group.len() - 1].1.number);
            write!(f, r#"<details class="turns"><summary>Turns {first} to {last}</summary>"#)?;
        }
        group.iter().try_for_each(|(_, one)| turn(one, f))?;
        f.write_str(if is_folded { "</details>" } else { "" })?;
    }
    f.write_str("</div>")
}

fn turn(turn: &Turn, f: &mut Formatter<'_>) -> fmt::Result {
    write!(f, r#"<div class="turn{}"><p class="ordinal">"#, if turn.faults.is_empty() { "" } else { " at-fault" })?;
    if turn.number > 0 {
        write!(f, "Turn {}", turn.number)?;
    }
    f.write_str("</p><div>")?;
    if let Some(fault) = turn.fault() {
        write!(f, r#"<p class="note bad">{}</p>"#, escaped(&fault))?;
    }
    turn.lines.iter().try_for_each(|one| line(one, f))?;
    f.write_str("</div></div>")
}

fn line(Line { speaker, text, folded, failed }: &Line, f: &mut Formatter<'_>) -> fmt::Result {
    let class = if speaker == "User" { "said user" } else { "said" };
    let (speaker, text) = (escaped(speaker), escaped(text));
    match folded {
        None => write!(
            f,
            r#"<figure class="{class}"><figcaption>{speaker}</figcaption><blockquote dir="auto">{text}</blockquote></figure>"#
        ),
        Some(start) => {
            let (tone, start) = (if *failed { "bad" } else { "plain" }, escaped(start));
            write!(
                f,
                r#"<details class="folded"><summary><span class="badge {tone}">{speaker}</span> {start}</summary>"#
            )?;
            write!(f, r#"<blockquote dir="auto">{text}</blockquote></details>"#)
        }
    }
}

/// An image that is elsewhere is named, and never loaded.
pub(super) fn images(images: &[Image], f: &mut Formatter<'_>) -> fmt::Result {
    f.write_str(r#"<div class="images">"#)?;
    for image in images {
        let (marker, url) = (image.marker(), escaped(image.url()));
        write!(f, "<figure><figcaption>{marker}</figcaption>")?;
        match image.data() {
            Some(_) => write!(f, r#"<img src="{url}" alt="{marker}"></figure>"#)?,
            None => write!(f, "<p>{url}, which is not fetched</p></figure>")?,
        }
    }
    f.write_str("</div>")
}
