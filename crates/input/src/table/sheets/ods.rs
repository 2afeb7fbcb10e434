//! ODS. The file stores each cell's text as shown, which `calamine` discards for the bare value, so it is read here.

use std::io::BufReader;

use assize_core::Result;
use calamine::Dimensions;
use quick_xml::events::{BytesStart, Event};

use super::{Loaded, LoadedSheet, broken, put};
use crate::{
    grid::{Line, tidy},
    limits,
    row::Place,
    source::Content,
};

pub(in crate::table) fn open(content: &Content) -> Result<Loaded> {
    let mut archive = zip::ZipArchive::new(content.reader()?).map_err(broken)?;
    let mut xml = quick_xml::Reader::from_reader(BufReader::new(archive.by_name("content.xml").map_err(broken)?));
    xml.config_mut().expand_empty_elements = true;
    let (mut parser, mut buffer) = (Parser::default(), Vec::new());
    loop {
        buffer.clear();
        match xml.read_event_into(&mut buffer).map_err(broken)? {
            // Comments and drawings stand inside cells, and are not their text.
            Event::Start(tag) if ["annotation", "frame", "shapes"].contains(&tag.local_name().as_ref()) => {
                xml.read_to_end_into(tag.name(), &mut Vec::new()).map_err(broken)?;
            }
            Event::Start(tag) => parser.start(&tag)?,
            Event::End(tag) => parser.end(tag.local_name().as_ref())?,
            Event::Text(text) if parser.in_paragraph => parser.text += &text.xml10_content(),
            Event::GeneralRef(name) => {
                parser.text += &quick_xml::escape::unescape(&format!("&{};", &*name)).map_err(broken)?;
            }
            Event::Eof => return Ok(parser.book),
            _ => {}
        }
    }
}

#[derive(Default)]
struct Parser {
    book: Loaded,
    last_style: String,
    hidden_styles: Vec<String>,
    row: u32,
    row_repeats: u32,
    column: u32,
    column_repeats: u32,
    cells: Vec<String>,
    text: String,
    /// The cell's value, for files that give no text with it.
    value: Option<String>,
    in_paragraph: bool,
    /// What the repeats have expanded to.
    bytes: u64,
}

impl Parser {
    fn start(&mut self, tag: &BytesStart) -> Result<()> {
        let count = |name| attribute(tag, name).and_then(|count| count.parse().ok()).unwrap_or(1u32).max(1);
        match tag.local_name().as_ref() {
            "style" => self.last_style = attribute(tag, "name").unwrap_or_default(),
            "table-properties" if attribute(tag, "display").as_deref() == Some("false") => {
                self.hidden_styles.push(self.last_style.clone());
            }
            "table" => {
                let hidden = attribute(tag, "style-name").is_some_and(|style| self.hidden_styles.contains(&style));
                let name = attribute(tag, "name").unwrap_or_default();
                self.book.0.push(LoadedSheet { name, hidden, lines: Vec::new(), merges: Vec::new(), fault: None });
                self.row = 0;
            }
            "table-row" => (self.column, self.row_repeats) = (0, count("number-rows-repeated")),
            "table-cell" | "covered-table-cell" => {
                self.text.clear();
                self.column_repeats = count("number-columns-repeated");
                self.value = ["value", "date-value", "boolean-value"].into_iter().find_map(|name| attribute(tag, name));
                let last = self.row.saturating_add(count("number-rows-spanned") - 1);
                if let Some(sheet) = self.book.0.last_mut().filter(|_| last > self.row) {
                    sheet.merges.push(Dimensions::new((self.row, self.column), (last, self.column)));
                }
            }
            "p" => self.in_paragraph = true,
            "line-break" => self.text.push('\n'),
            "tab" => self.text.push('\t'),
            "s" => {
                self.spend(count("c").into())?;
                self.text.extend(std::iter::repeat_n(' ', count("c") as usize));
            }
            _ => {}
        }
        Ok(())
    }

    fn end(&mut self, name: &str) -> Result<()> {
        match name {
            "p" => {
                self.in_paragraph = false;
                self.text.push('\n');
            }
            "table-cell" | "covered-table-cell" => {
                let text = Some(tidy(&self.text)).filter(|text| !text.is_empty()).or(self.value.take());
                let columns = self.column..self.column.saturating_add(self.column_repeats);
                self.column = columns.end;
                if let Some(text) = text {
                    self.spend(text.len() as u64 * u64::from(self.column_repeats - 1))?;
                    columns.into_iter().try_for_each(|column| put(&mut self.cells, column as usize, text.clone()))?;
                }
            }
            "table-row" => {
                let cells = std::mem::take(&mut self.cells);
                let rows = self.row..self.row.saturating_add(self.row_repeats);
                self.row = rows.end;
                let size: usize = cells.iter().map(|cell| cell.len() + size_of::<String>()).sum();
                self.spend((size as u64).saturating_mul(self.row_repeats.into()))?;
                if let Some(sheet) = self.book.0.last_mut().filter(|_| !cells.is_empty()) {
                    sheet
                        .lines
                        .extend(rows.map(|row| Line { place: Place::Row(u64::from(row) + 1), cells: cells.clone() }));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn spend(&mut self, bytes: u64) -> Result<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        limits::check_size("the unpacked content", self.bytes, limits::UNPACKED_BYTES)
    }
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let found = tag.attributes().with_checks(false).flatten().find(|found| found.key.local_name().as_ref() == name)?;
    Some(found.normalized_value(quick_xml::XmlVersion::default()).ok()?.into_owned())
}
