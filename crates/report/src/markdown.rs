//! A report as GitHub-flavoured Markdown that fits a pull-request comment.

use crate::view::Turn;
use std::io::Write;

use assize_core::Result;
use futures::TryStreamExt;

use crate::{
    Block, Brief, Cell, Listing, Report, Table, Tone,
    figures::{count, excerpt},
    reviews,
    spool::unwritten,
    terminal::inert,
};

/// The bytes that each part may take. GitHub refuses a comment of over 65,536 characters.
const SUMMARY: usize = 24_000;
const CASES: usize = 20_000;
const MORE: usize = 8_000;
const RECORD: usize = 8_000;

const MOST_CASES: usize = 50;
/// The most characters of a table's cell, and of any other text.
const CELL: usize = 400;
const TEXT: usize = 2000;

pub(crate) async fn write(report: &Report, out: &mut (impl Write + Send)) -> Result<()> {
    let mut text = format!("## {}\n\n{}", escaped(&report.title, CELL), blocks(&report.gated_summary(), SUMMARY));
    if let Some(cases) = &report.cases {
        text += &notable(cases).await?;
    }
    text += &folded("More figures", &report.more, MORE);
    text += &folded("Record", &report.record, RECORD);
    writeln!(out, "{}", text.trim_end()).map_err(unwritten)
}

/// The cases that a reader should look at: those that a person decided otherwise than the judge, then failures,
/// errors, cases for review and cases with warnings.
async fn notable(cases: &Listing) -> Result<String> {
    let (mut kept, mut all, mut entries) = (<[Vec<Brief>; 5]>::default(), 0, cases.entries());
    while let Some(entry) = entries.try_next().await? {
        let brief = entry.brief();
        let kept = &mut kept[match brief.tone {
            _ if brief.review.as_ref().is_some_and(|review| review.verdict.name() != brief.verdict) => 0,
            Tone::Bad => 1,
            Tone::Error => 2,
            Tone::Unsure => 3,
            _ if brief.warnings > 0 => 4,
            _ => continue,
        }];
        all += 1;
        if kept.len() < MOST_CASES {
            kept.push(brief);
        }
    }
    let row = |brief: Brief| {
        let because = if brief.warnings > 0 { brief.because + " It has a safety warning." } else { brief.because };
        let verdict = match &brief.review {
            None => Cell::toned(brief.tone, brief.verdict),
            Some(review) => {
                let words = format!("{}. {}. {}", brief.verdict, reviews::words(review), review.reason);
                Cell::toned(review.verdict, words)
            }
        };
        vec![brief.id.into(), verdict, brief.input.into(), because.into()]
    };
    let rows = kept.into_iter().flatten().take(MOST_CASES).map(row);
    let table = (all > 0).then(|| Block::table(&["Case", "Verdict", "Input", "Because"], rows));
    let first = if all > MOST_CASES as u64 { format!("first {MOST_CASES} of ") } else { String::new() };
    Ok(folded(&format!("Cases to look at ({first}{})", count(all)), table.as_slice(), CASES))
}

fn folded(title: &str, parts: &[Block], bytes: usize) -> String {
    match parts {
        [] => String::new(),
        _ => format!("<details>\n<summary>{title}</summary>\n\n{}</details>\n\n", blocks(parts, bytes)),
    }
}

/// As many whole lines of `parts` as fit in `bytes`.
fn blocks(parts: &[Block], bytes: usize) -> String {
    let mut text = String::new();
    for line in parts.iter().flat_map(|part| lines(part).into_iter().chain([String::new()])) {
        if text.len() + line.len() > bytes {
            return text + "\n*Cut to fit a comment. The HTML report has the rest.*\n\n";
        }
        text += &line;
        text.push('\n');
    }
    text
}

fn lines(block: &Block) -> Vec<String> {
    let prose = |text: &str| escaped(text, TEXT);
    match block {
        Block::Headline { text, detail, .. } => vec![format!("**{}**", prose(text)), String::new(), prose(detail)],
        Block::Heading(text) => vec![format!("### {}", prose(text))],
        Block::Text(text) => vec![prose(text)],
        Block::Note(_, text) => vec![format!("> {}", prose(text))],
        Block::List(items) => items.iter().map(|item| format!("- {}", prose(item))).collect(),
        Block::Facts(facts) => {
            facts.iter().map(|(name, value)| format!("- **{}:** {}", prose(name), prose(value))).collect()
        }
        Block::Conversation(turns) => lines(&Block::Quotes(Turn::quotes(turns))),
        Block::Images(_) => Vec::new(),
        Block::Quotes(quotes) => {
            let quote = |(label, text): &(String, String)| format!("**{}**\n> {}\n", prose(label), prose(text));
            quotes.iter().map(quote).collect()
        }
        Block::Table(rows) => table(rows),
        Block::Histogram(title, bars) => table(&Table::of_bars(title, bars)),
        Block::Chart(chart) => {
            let rows = chart.rows.iter().map(|(label, _, words)| vec![label.as_str().into(), words.as_str().into()]);
            table(&Table { columns: vec![chart.title.clone(), String::new()], rows: rows.collect() })
        }
        Block::Matrix(matrix) => table(&matrix.to_table()),
    }
}

fn table(table: &Table) -> Vec<String> {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let cell = |cell: &Cell| match (cell.tone, escaped(&cell.text, CELL)) {
        (Tone::Bad | Tone::Error, text) if !text.is_empty() => format!("**{text}**"),
        (_, text) => text,
    };
    let sides = (0..table.columns.len()).map(|column| if table.is_numeric(column) { "--:" } else { "---" }.to_owned());
    let head = [table.columns.iter().map(|name| escaped(name, CELL)).collect(), sides.collect()];
    head.into_iter().chain(table.rows.iter().map(|row| row.iter().map(cell).collect())).map(line).collect()
}

/// The start of `text` on one line, where it makes no markup, link, mention or issue reference.
fn escaped(text: &str, characters: usize) -> String {
    // GitHub finds mentions and references in the rendered text, so only an invisible character stops them.
    const WORD_JOINER: &str = "&#8288;";
    let text = excerpt(text, characters);
    let (text, mut escaped) = (inert(&text), String::new());
    let leading_digits = text.bytes().take_while(u8::is_ascii_digit).count();
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let precedes_word = after.starts_with(char::is_alphanumeric);
        let is_markup = match c {
            '\\' | '`' | '*' | '[' | ']' | '|' | '~' | '$' | '#' => true,
            '_' => !(precedes_word && before.ends_with(char::is_alphanumeric)),
            '-' | '+' | '=' => at == 0,
            ':' => after.starts_with("//"),
            '.' if before.ends_with("www") => true,
            '.' | ')' => at > 0 && at == leading_digits && !precedes_word,
            _ => false,
        };
        match c {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            _ if is_markup => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
        if matches!(c, '@' | '#') && precedes_word {
            escaped += WORD_JOINER;
        }
    }
    escaped
}
