//! Blocks as text for a terminal. Nothing in a user's text can move the cursor or change a colour.

use crate::view::Turn;
use std::borrow::Cow;

use console::{Alignment, Style, measure_text_width, pad_str};

use crate::{Block, Chart, Report, Table, Tone};

/// Lines longer than this are hard to read, however wide the window is.
const WIDEST: usize = 120;
/// A column is not squeezed below this.
const NARROWEST: usize = 12;
const BAR: usize = 30;
const GAP: &str = "  ";

/// `text` with each control character, and each one that reorders text or that XML forbids, written out. Line breaks stay.
pub fn inert(text: &str) -> Cow<'_, str> {
    let is_active = |c: char| {
        c != '\n' && c.is_control()
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    // Most text is plain ASCII, which this tests many bytes at a time.
    let is_plain = text.bytes().fold(true, |plain, byte| plain & matches!(byte, b'\n' | b' '..=b'~'));
    if is_plain || !text.contains(is_active) {
        return text.into();
    }
    let written = |c: char| if is_active(c) { c.escape_default().to_string() } else { c.to_string() };
    text.replace("\r\n", "\n").replace('\t', "    ").chars().map(written).collect()
}

/// Where text is shown.
#[derive(Debug, Clone, Copy)]
pub struct Screen {
    pub width: usize,
    pub colour: bool,
}

impl Screen {
    /// A file or a pipe.
    pub const PLAIN: Self = Self { width: WIDEST, colour: false };

    pub fn stdout() -> Self {
        let width = console::Term::stdout()
            .size_checked()
            .map_or(WIDEST, |(_, columns)| usize::from(columns).clamp(40, WIDEST));
        Self { width, colour: console::colors_enabled() }
    }

    pub fn report(self, report: &Report) -> String {
        if let ("", [Block::Text(message)]) = (report.title.as_str(), report.summary.as_slice()) {
            return format!("{}\n", inert(message));
        }
        let mut text = format!(
            "{}\n\n{}",
            self.paint(Style::new().bold(), &inert(&report.title)),
            self.blocks(&report.gated_summary())
        );
        if !report.next.is_empty() {
            text += &format!("\n{}\n", self.paint(Style::new().bold(), "Next"));
            let width = report.next.iter().map(|(what, _)| measure_text_width(what)).max().unwrap_or_default();
            for (what, command) in &report.next {
                text += &format!("{what:width$}{GAP}{}\n", self.paint(Style::new().cyan(), &inert(command)));
            }
        }
        text
    }

    pub fn blocks(self, blocks: &[Block]) -> String {
        let mut text = String::new();
        for (index, block) in blocks.iter().enumerate() {
            let joined = matches!(
                (blocks[..index].last(), block),
                (None | Some(Block::Heading(_)), _) | (Some(Block::Note(..)), Block::Note(..))
            );
            text += if joined { "" } else { "\n" };
            text.extend(self.lines(block).iter().flat_map(|line| [line.trim_end(), "\n"]));
        }
        text
    }

    fn lines(self, block: &Block) -> Vec<String> {
        let bold = Style::new().bold();
        match block {
            Block::Headline { tone, text, detail } => {
                [self.wrap(style(*tone).bold(), text, "", ""), self.wrap(Style::new(), detail, "", "")].concat()
            }
            Block::Heading(text) => self.wrap(bold, text, "", ""),
            Block::Text(text) => self.wrap(Style::new(), text, "", ""),
            Block::Note(tone, text) => self.wrap(style(*tone), text, "", ""),
            Block::List(items) => items.iter().flat_map(|item| self.wrap(Style::new(), item, "- ", "  ")).collect(),
            Block::Facts(facts) => self.table(&Table::of_pairs(facts)),
            Block::Table(table) => self.table(table),
            Block::Conversation(turns) => self.lines(&Block::Quotes(Turn::quotes(turns))),
            Block::Images(_) => Vec::new(),
            Block::Quotes(quotes) => {
                // Not wrapped, so that a prompt is shown exactly.
                let quote = |(label, text): &(String, String)| {
                    let lines = inert(text).lines().map(|line| format!("  {line}")).collect();
                    [self.wrap(bold.clone(), label, "", ""), lines].concat()
                };
                quotes.iter().flat_map(quote).collect()
            }
            Block::Histogram(title, bars) => {
                let most = bars.iter().map(|(_, count)| *count).max().unwrap_or_default().max(1);
                let bar = |count: u64| "█".repeat((count * BAR as u64).div_ceil(most) as usize);
                let rows =
                    bars.iter().map(|(label, count)| vec![label.as_str().into(), (*count).into(), bar(*count).into()]);
                self.table(&Table { columns: vec![title.clone(), String::new(), String::new()], rows: rows.collect() })
            }
            Block::Chart(chart) => self.table(&chart_table(chart)),
            Block::Matrix(matrix) => self.table(&matrix.to_table()),
        }
    }

    fn paint(self, style: Style, text: &str) -> String {
        style.force_styling(self.colour).apply_to(text).to_string()
    }

    fn wrap(self, style: Style, text: &str, first: &str, rest: &str) -> Vec<String> {
        let options = wrapping(self.width).initial_indent(first).subsequent_indent(rest).break_words(false);
        let text = inert(text);
        textwrap::wrap(&text, options)
            .iter()
            .filter(|_| !text.is_empty())
            .map(|line| self.paint(style.clone(), line))
            .collect()
    }

    fn table(self, table: &Table) -> Vec<String> {
        let header = table.columns.iter().map(|name| (Style::new().dim(), inert(name))).collect();
        let header = table.columns.iter().any(|name| !name.is_empty()).then_some(header);
        let body = table.rows.iter().map(|row| row.iter().map(|cell| (style(cell.tone), inert(&cell.text))).collect());
        let rows: Vec<Vec<_>> = header.into_iter().chain(body).collect();
        let widest = |column: usize| {
            let lines = rows.iter().filter_map(|row| row.get(column)).flat_map(|(_, text)| text.lines());
            lines.map(measure_text_width).max().unwrap_or_default().min(self.width)
        };
        let mut widths: Vec<_> = (0..table.columns.len()).map(widest).collect();
        while widths.iter().map(|width| width + GAP.len()).sum::<usize>() > self.width + GAP.len()
            && let Some(width) = widths.iter_mut().filter(|width| **width > NARROWEST).max()
        {
            *width -= 1;
        }
        let sides: Vec<_> = (0..widths.len())
            .map(|column| if table.is_numeric(column) { Alignment::Right } else { Alignment::Left })
            .collect();
        let mut lines = Vec::new();
        for row in &rows {
            let cells: Vec<_> =
                row.iter().zip(&widths).map(|((_, text), width)| textwrap::wrap(text, wrapping(*width))).collect();
            for line in 0..cells.iter().map(Vec::len).max().unwrap_or_default() {
                let part = |(column, cell): (usize, &Vec<Cow<'_, str>>)| {
                    let text = cell.get(line).map(|text| self.paint(row[column].0.clone(), text)).unwrap_or_default();
                    pad_str(&text, widths[column], sides[column], None).into_owned()
                };
                lines.push(cells.iter().enumerate().map(part).collect::<Vec<_>>().join(GAP));
            }
        }
        lines
    }
}

/// Lines break at spaces only, so that an id or an option can be copied whole.
fn wrapping<'a>(width: usize) -> textwrap::Options<'a> {
    textwrap::Options::new(width).word_splitter(textwrap::WordSplitter::NoHyphenation)
}

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Plain => Style::new(),
        Tone::Good => Style::new().green(),
        Tone::Bad => Style::new().red(),
        Tone::Unsure => Style::new().yellow(),
        Tone::Error => Style::new().magenta(),
    }
}

fn chart_table(chart: &Chart) -> Table {
    let step = |value: f64| (chart.along(value) * BAR as f64).round() as usize;
    let mut rows = Vec::new();
    for (label, estimate, words) in &chart.rows {
        let draw = |at: usize| match at {
            _ if at == step(estimate.value) => '●',
            _ if chart.mark.map(step) == Some(at) => '|',
            _ if (step(estimate.low)..=step(estimate.high)).contains(&at) => '━',
            _ => '·',
        };
        rows.push(vec![label.as_str().into(), (0..=BAR).map(draw).collect::<String>().into(), words.as_str().into()]);
    }
    Table { columns: vec![chart.title.clone(), String::new(), String::new()], rows }
}
