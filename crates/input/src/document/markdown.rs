//! Markdown's struck-out text, superscripts, subscripts and footnotes. All else stays as it was written.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use pulldown_cmark::{Event, Options, Parser, Tag};

use super::{
    Part,
    notation::{self, CLOSER, Effect},
};
use crate::row::Place;

type Edit = (Range<usize>, String);

/// The text, with each line where it was, and what was struck out of it.
pub(super) fn resolve(text: &str) -> (String, Vec<Part>) {
    if !["~~", "</", "[^"].iter().any(|mark| text.contains(mark)) {
        return (text.into(), Vec::new());
    }
    let mut edits = edits(text);
    edits.sort_by_key(|(range, _)| range.start);
    let (mut marked, mut done) = (String::new(), 0);
    for (range, replacement) in edits {
        if range.start >= done {
            marked.extend([&text[done..range.start], &replacement]);
            done = range.end;
        }
    }
    marked += &text[done..];

    let (mut lines, mut parts) = (Vec::new(), Vec::new());
    let mut open = String::new();
    for (number, line) in (1..).zip(marked.split('\n')) {
        let mut struck = Vec::new();
        let live = notation::resolve(&format!("{open}{line}"), &mut struck);
        // A bullet or a heading's marks go with their text.
        let is_gone = !struck.is_empty() && live.chars().all(|c| "#-+*_> \t".contains(c));
        lines.push(if is_gone { String::new() } else { live });
        parts.extend(struck.into_iter().map(|text| Part::Struck(Place::Line(number), text)));
        notation::keep_open(&mut open, line);
    }
    (lines.join("\n"), parts)
}

fn edits(text: &str) -> Vec<Edit> {
    let mut edits = Vec::new();
    let (mut notes, mut references) = (HashMap::new(), Vec::new());
    let mut tags = Tags::default();
    let options = Options::ENABLE_STRIKETHROUGH | Options::ENABLE_FOOTNOTES;
    for (event, range) in Parser::new_ext(text, options).into_offset_iter() {
        let source = &text[range.clone()];
        match event {
            // One tilde means "about".
            Event::Start(Tag::Strikethrough) if source.starts_with("~~") => {
                edits.push((range.start..range.start + 2, Effect::Struck.opener().into()));
                edits.push((range.end - 2..range.end, CLOSER.into()));
            }
            Event::Start(Tag::Paragraph | Tag::HtmlBlock) => tags.open.retain(|(_, _, is_block)| *is_block),
            Event::InlineHtml(_) | Event::Html(_) => tags.scan(source, range.start, matches!(event, Event::Html(_))),
            Event::FootnoteReference(name) => references.push((name, range)),
            // Markdown would take a label on the next line for more of the note.
            Event::Start(Tag::FootnoteDefinition(name)) => {
                let mut lines = source.split_inclusive('\n');
                let first = lines.next().unwrap_or_default().len();
                let more: usize = lines.take_while(|line| line.starts_with([' ', '\t', '\n'])).map(str::len).sum();
                notes.entry(name).or_insert(range.start..range.start + first + more);
            }
            _ => {}
        }
    }
    let mut placed = HashSet::new();
    // A note is copied to each of its marks, which must not multiply the text.
    let mut room = text.len().max(1 << 20);
    for (name, range) in references {
        let Some(note) = notes.get(&name).filter(|note| note.len() <= room && !note.contains(&range.start)) else {
            continue;
        };
        room -= note.len();
        let source = &text[note.clone()];
        let words: Vec<_> = source.split_once("]:").unwrap_or_default().1.split_whitespace().collect();
        edits.push((range, notation::note(&words.join(" "))));
        if placed.insert(name) {
            edits.push((note.clone(), "\n".repeat(source.matches('\n').count())));
        }
    }
    edits.extend(tags.edits);
    edits
}

/// Pairs HTML's tags. One that is never closed is only being talked about.
#[derive(Default)]
struct Tags {
    /// Each with its place, and whether it may reach over paragraphs.
    open: Vec<(Effect, Range<usize>, bool)>,
    edits: Vec<Edit>,
}

impl Tags {
    fn scan(&mut self, html: &str, offset: usize, is_block: bool) {
        for (at, _) in html.match_indices('<') {
            let rest = &html[at + 1..];
            let Some(tag) = rest.find(['<', '>']).filter(|&end| rest[end..].starts_with('>')).map(|end| &rest[..end])
            else {
                continue;
            };
            let effect = match tag.trim_start_matches('/').split(' ').next().unwrap_or_default().to_lowercase().as_str()
            {
                "sup" => Effect::Raised,
                "sub" => Effect::Lowered,
                // Some models open their replies with this token.
                "s" if tag == "s" && rest[2..].starts_with([' ', '[', '\n']) => continue,
                "del" | "s" | "strike" => Effect::Struck,
                _ => continue,
            };
            let range = offset + at..offset + at + tag.len() + 2;
            if !tag.starts_with('/') {
                self.open.push((effect, range, is_block));
            } else if let Some((_, start, _)) = self.open.pop_if(|(open, ..)| *open == effect) {
                self.edits.extend([(start, effect.opener().into()), (range, CLOSER.into())]);
            }
        }
    }
}
