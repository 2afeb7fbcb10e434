//! Markdown and plain text, read line by line, so that an answer stays as it was written.

use std::ops::Range;

use assize_core::{Error, Result};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

use super::{Part, Piece, Style, markdown, marks, split_bold_question};
use crate::{grid::Line, limits, row::Place};

/// A text is held whole, and each line and each mark of Markdown takes far more memory than its bytes.
const BYTES: u64 = 64 << 20;
const LINES: usize = 1_000_000;
const MARKS: usize = 4_000_000;

/// What Markdown makes of a line.
#[derive(Clone, PartialEq)]
enum Kind {
    Text,
    Heading(u8),
    Code,
    /// A row's cells. The rule under a table's header has none.
    Row(Vec<String>),
}

pub(crate) fn parts(text: &str) -> Vec<Part> {
    if let Err(error) = check_size(text) {
        return vec![Part::Refused(error.help("split it, or save it as CSV or JSON Lines, which may be of any size"))];
    }
    let (text, struck) = markdown::resolve(&text.replace("\r\n", "\n").replace('\r', "\n"));
    let lines: Vec<_> = text.split('\n').collect();
    let mut parts = Vec::new();
    let mut opens_paragraph = true;
    for ((number, line), kind) in (1..).zip(&lines).zip(kinds(&text, lines.len())) {
        let place = Place::Line(number);
        let piece = |text: &str, style| Piece { place, text: text.trim_end().into(), style, opens_paragraph };
        let line = if kind == Kind::Code { line } else { line.trim_matches('\u{c}') };
        match (kind, parts.last_mut()) {
            (Kind::Code, _) => parts.push(Part::Text(piece(line, Style::Verbatim))),
            (Kind::Row(cells), _) if cells.is_empty() => {}
            (Kind::Row(cells), Some(Part::Table(rows))) if !opens_paragraph => rows.push(Line { place, cells }),
            (Kind::Row(cells), _) => parts.push(Part::Table(vec![Line { place, cells }])),
            _ if line.trim().is_empty()
                || ["<details>", "</details>"].contains(&line.trim())
                || is_page_number(line) =>
            {
                opens_paragraph = true;
                continue;
            }
            // An underline makes a heading only when it is drawn to fit; a short `---` parts one pair from the next.
            (_, Some(Part::Text(above))) if is_rule(line) && !opens_paragraph && is_underlined(above, line) => {
                above.style = Style::Heading(if line.contains('=') { 1 } else { 2 });
            }
            _ if is_rule(line) => parts.push(Part::Text(piece(line, Style::Rule))),
            (Kind::Heading(level), _) => parts.push(Part::Text(piece(line, Style::Heading(level)))),
            _ if let Some(summary) = summary(line) => parts.push(Part::Text(piece(&summary, Style::Bold))),
            (_, Some(Part::Text(above))) if !opens_paragraph && wraps(above, line) => {
                above.text += "\n";
                above.text += line.trim_end();
                above.style = if bold_end(&above.text) == above.text.len() { Style::Bold } else { Style::Plain };
            }
            _ if bold_end(line) == line.trim_end().len() => parts.push(Part::Text(piece(line, Style::Bold))),
            _ => parts.extend(split_bold_question(piece(line, Style::Plain), bold_end(line)).map(Part::Text)),
        }
        opens_paragraph = false;
    }
    parts.extend(struck);
    parts
}

fn check_size(text: &str) -> Result<()> {
    let count = |marks: &[u8]| text.bytes().filter(|byte| marks.contains(byte)).count();
    let refuse = |what, limit| Err(Error::invalid(format!("the text has more {what} than the limit of {limit}")));
    limits::check_size("the text", text.len() as u64, BYTES)?;
    if count(b"\n").max(count(b"\r")) > LINES {
        return refuse("lines", LINES);
    }
    if count(b"*_`~[]<>|&!\\+-") > MARKS {
        return refuse("marks of Markdown", MARKS);
    }
    Ok(())
}

fn kinds(text: &str, count: usize) -> Vec<Kind> {
    let ends: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line_of = |offset: usize| ends.partition_point(|&end| end < offset);
    let lines = |range: &Range<usize>| line_of(range.start)..=line_of(range.end.saturating_sub(1).max(range.start));
    let mut kinds = vec![Kind::Text; count];
    for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
        let (line, source) = (line_of(range.start), &text[range.clone()]);
        match event {
            // A fence that an answer leaves open would otherwise swallow every later pair.
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) if source.trim_end().ends_with(['`', '~']) => {
                kinds[lines(&range)].fill(Kind::Code);
            }
            Event::Start(Tag::Heading { level, .. }) if source.starts_with('#') => {
                kinds[line] = Kind::Heading(level as u8)
            }
            Event::Start(Tag::Table(_)) => kinds[lines(&range)].fill(Kind::Row(Vec::new())),
            // Markdown takes the text right below a table for one more row, and drops the cells past the header's.
            Event::Start(Tag::TableHead | Tag::TableRow) => {
                kinds[line] = if source.contains('|') { Kind::Row(cells(source)) } else { Kind::Text };
            }
            _ => {}
        }
    }
    kinds
}

fn cells(row: &str) -> Vec<String> {
    let row = row.trim().replace(r"\|", "\0");
    let row = row.strip_prefix('|').unwrap_or(&row);
    let cell = |cell: &str| {
        cell.trim().replace('\0', "|").replace("<br>", "\n").replace("<br/>", "\n").replace("<br />", "\n")
    };
    row.strip_suffix('|').unwrap_or(row).split('|').map(cell).collect()
}

fn is_rule(line: &str) -> bool {
    let line = line.trim();
    line.len() >= 3
        && ['-', '=', '*', '_']
            .iter()
            .any(|&mark| line.starts_with(mark) && line.chars().all(|c| c == mark || c == ' '))
}

fn is_underlined(above: &Piece, rule: &str) -> bool {
    let fits = above.text.chars().count().abs_diff(rule.trim().len()) <= 3;
    let is_title = above.opens_paragraph && (marks::asks(&above.text) || !marks::ends_sentence(&above.text));
    above.style == Style::Plain
        && is_title
        && marks::label(&above.text).is_none_or(|label| label.role != marks::Role::Answer)
        && (fits || rule.contains('=') || marks::asks(&above.text))
}

/// `Page 2 of 9`, as in text that was copied from a PDF.
fn is_page_number(line: &str) -> bool {
    let is_number = |word: &str| word.parse::<u16>().is_ok();
    match line.split_whitespace().take(5).collect::<Vec<_>>()[..] {
        ["Page", page, "of", pages] => is_number(page) && is_number(pages),
        _ => false,
    }
}

/// The question of a folded entry, as GitHub's FAQs have them.
fn summary(line: &str) -> Option<String> {
    let line = line.trim();
    let inner = line
        .strip_prefix("<details>")
        .unwrap_or(line)
        .trim_start()
        .strip_prefix("<summary>")?
        .strip_suffix("</summary>")?;
    Some(["<b>", "</b>", "<strong>", "</strong>"].iter().fold(inner.to_owned(), |text, tag| text.replace(tag, "")))
}

/// Where the bold text that opens a line ends, after any number or bullet; 0 if there is none.
fn bold_end(line: &str) -> usize {
    let text = marks::bullet(line).filter(|text| text.contains('?'));
    let text = text.or(marks::number(line).map(|(_, rest)| rest)).unwrap_or(line.trim_start());
    let close = |mark: &str| Some(text.strip_prefix(mark)?.find(mark)? + 2 * mark.len());
    close("**").or_else(|| close("__")).map_or(0, |end| line.len() - text.len() + end)
}

/// Whether `line` goes on with the sentence above it, in text that is wrapped at a fixed width.
fn wraps(above: &Piece, line: &str) -> bool {
    let last = above.text.rsplit('\n').next().unwrap_or_default();
    let goes_on = line.trim_start().starts_with(char::is_lowercase) && last.len() >= 30 || last.len() >= 60;
    // Text with no sentence ends, such as a log, is not one endless line.
    above.style == Style::Plain
        && above.text.len() < 2_000
        && goes_on
        && !marks::ends_sentence(last)
        && !marks::is_marked(line)
        && bold_end(line) == 0
}
