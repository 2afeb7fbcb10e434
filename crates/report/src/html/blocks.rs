//! Blocks as HTML, with no inline style or script, so that they also suit pages under a strict content policy.

use std::fmt::{self, Display, Formatter};

use askama::filters::{Html, escape};

use super::{chart, conversation};
use crate::{Block, Cell, Matrix, Table, Tone, terminal::inert};

/// A heat map's cells take one of this many shades besides none.
const SHADES: f64 = 5.0;
/// A cell of more bytes than this may break inside a word, so that it cannot push its table off the page.
const LONG: usize = 40;

/// Blocks that display as an HTML fragment, for [`super::STYLESHEET`].
#[derive(Clone, Copy)]
pub struct Blocks<'a> {
    pub blocks: &'a [Block],
    /// The level of their headings, from 2 to 6.
    pub level: u8,
    /// The address of the case with a given id.
    pub link: &'a dyn Fn(&str) -> String,
}

/// `text` as it may stand in an element or a quoted attribute, of HTML or XML.
pub(crate) fn escaped(text: &str) -> impl Display {
    fmt::from_fn(move |f| {
        let Ok(text) = escape(inert(text), Html);
        text.fmt(f)
    })
}

impl Tone {
    /// Its class in the stylesheet.
    pub fn class(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Good => "good",
            Self::Bad => "bad",
            Self::Unsure => "unsure",
            Self::Error => "error",
        }
    }
}

impl Display for Blocks<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let histograms = |a: &Block, b: &Block| matches!((a, b), (Block::Histogram(..), Block::Histogram(..)));
        for group in self.blocks.chunk_by(histograms) {
            let is_grid = matches!(group, [Block::Histogram(..), ..]);
            f.write_str(if is_grid { "<div class=\"histograms\">" } else { "" })?;
            group.iter().try_for_each(|block| self.block(block, f))?;
            f.write_str(if is_grid { "</div>\n" } else { "\n" })?;
        }
        Ok(())
    }
}

impl Blocks<'_> {
    fn block(&self, block: &Block, f: &mut Formatter<'_>) -> fmt::Result {
        match block {
            Block::Headline { tone, text, detail } => {
                let (figure, aside) = text.split_at(text.find(" (").unwrap_or(text.len()));
                let (class, figure, aside, detail) = (tone.class(), escaped(figure), escaped(aside), escaped(detail));
                write!(f, r#"<div class="headline {class}"><p><b>{figure}</b>{aside}</p><p>{detail}</p></div>"#)
            }
            Block::Heading(text) => write!(f, "<h{0}>{1}</h{0}>", self.level, escaped(text)),
            Block::Text(text) => write!(f, r#"<p class="text">{}</p>"#, escaped(text)),
            Block::Note(tone, text) => write!(f, r#"<p class="note {}">{}</p>"#, tone.class(), escaped(text)),
            Block::List(items) => {
                f.write_str(r#"<ul class="list">"#)?;
                items.iter().try_for_each(|item| write!(f, "<li>{}</li>", escaped(item)))?;
                f.write_str("</ul>")
            }
            Block::Facts(facts) => {
                f.write_str(r#"<dl class="facts">"#)?;
                for (name, value) in facts {
                    write!(f, "<dt>{}</dt><dd>{}</dd>", escaped(name), escaped(value))?;
                }
                f.write_str("</dl>")
            }
            Block::Table(table) => self.table(table, f),
            Block::Quotes(quotes) => {
                f.write_str(r#"<div class="quotes">"#)?;
                for (label, text) in quotes {
                    write!(f, "<figure><figcaption>{}</figcaption>", escaped(label))?;
                    write!(f, r#"<blockquote dir="auto">{}</blockquote></figure>"#, escaped(text))?;
                }
                f.write_str("</div>")
            }
            Block::Conversation(turns) => conversation::turns(turns, f),
            Block::Images(images) => conversation::images(images, f),
            Block::Histogram(title, bars) => chart::histogram(title, bars, f),
            Block::Chart(chart) if chart.rows.is_empty() => Ok(()),
            Block::Chart(chart) => chart::intervals(chart, f),
            Block::Matrix(matrix) => heat_map(matrix, f),
        }
    }

    fn table(&self, table: &Table, f: &mut Formatter<'_>) -> fmt::Result {
        let side = |column| if table.is_numeric(column) { r#" class="number""# } else { "" };
        let sides: Vec<_> = (0..table.columns.len()).map(side).collect();
        f.write_str(r#"<div class="scroll" tabindex="0"><table class="data">"#)?;
        if table.columns.iter().any(|name| !name.is_empty()) {
            f.write_str("<thead><tr>")?;
            table.columns.iter().zip(&sides).try_for_each(|(name, side)| header(name, side, f))?;
            f.write_str("</tr></thead>")?;
        }
        for row in &table.rows {
            f.write_str("<tr>")?;
            for (cell, side) in row.iter().zip(&sides) {
                let class = if side.is_empty() && cell.text.len() > LONG { r#" class="long""# } else { side };
                write!(f, "<td{class}>{}</td>", fmt::from_fn(|f| self.cell(cell, f)))?;
            }
            f.write_str("</tr>")?;
        }
        f.write_str("</table></div>")
    }

    fn cell(&self, cell: &Cell, f: &mut Formatter<'_>) -> fmt::Result {
        let text = escaped(&cell.text);
        match (&cell.case, cell.tone) {
            (Some(id), _) => write!(f, r#"<a href="{}">{text}</a>"#, escaped(&(self.link)(id))),
            (None, Tone::Plain) => text.fmt(f),
            (None, tone) => write!(f, r#"<span class="badge {}">{text}</span>"#, tone.class()),
        }
    }
}

/// A screen reader would announce an empty `th`.
fn header(name: &str, attributes: &str, f: &mut Formatter<'_>) -> fmt::Result {
    if name.is_empty() { f.write_str("<td></td>") } else { write!(f, "<th{attributes}>{}</th>", escaped(name)) }
}

fn heat_map(matrix: &Matrix, f: &mut Formatter<'_>) -> fmt::Result {
    f.write_str(r#"<div class="scroll" tabindex="0"><table class="data matrix"><thead><tr>"#)?;
    [&matrix.corner].into_iter().chain(&matrix.columns).try_for_each(|name| header(name, r#" scope="col""#, f))?;
    f.write_str("</tr></thead>")?;
    for (label, cells) in &matrix.rows {
        f.write_str("<tr>")?;
        header(label, r#" scope="row""#, f)?;
        for (text, heat) in cells {
            write!(f, r#"<td class="heat-{}">{}</td>"#, (heat.clamp(0.0, 1.0) * SHADES).ceil() as u8, escaped(text))?;
        }
        f.write_str("</tr>")?;
    }
    f.write_str("</table></div>")
}
