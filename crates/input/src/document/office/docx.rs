//! Marks the raised, lowered and hidden runs of a DOCX file.

use assize_core::Result;
use quick_xml::{
    Reader,
    events::{BytesStart, Event},
};

use super::{
    damaged,
    package::{Package, Spliced, Styles, attribute},
};
use crate::document::notation::{CLOSER, Effect};

/// The least shift of a run that makes a script of it, in half points. Less only aligns it.
const SHIFT: i32 = 2;

pub(super) fn mark(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut package = Package::open(bytes)?;
    let styles = styles(&package.part("word/styles.xml")?).map_err(damaged)?;
    let holds_text = |name: &str| {
        name.ends_with(".xml")
            && ["word/document", "word/footnotes", "word/endnotes"].iter().any(|part| name.starts_with(part))
    };
    package.rewrite(holds_text, |xml| mark_runs(xml, &styles))
}

/// What a property of a run says of its effect, if anything.
fn effect_of(property: &BytesStart) -> Option<Option<Effect>> {
    let value = || attribute(property, "val").unwrap_or_default();
    match property.local_name().as_ref() {
        "vertAlign" => Some(match value().as_str() {
            "superscript" => Some(Effect::Raised),
            "subscript" => Some(Effect::Lowered),
            _ => None,
        }),
        "position" => {
            let shift = value().parse::<i32>().ok().filter(|shift| !(1 - SHIFT..SHIFT).contains(shift))?;
            Some(Some(if shift > 0 { Effect::Raised } else { Effect::Lowered }))
        }
        "vanish" => (!["0", "false", "off"].contains(&value().as_str())).then_some(Some(Effect::Struck)),
        _ => None,
    }
}

/// A character that is given by its code in a font. Only the Symbol font's Greek letters and common signs are known.
fn symbol(tag: &BytesStart) -> char {
    const CODES: &[u8] =
        b"abgdezhqiklmnxprstufcywDSW\xa3\xa5\xab\xac\xad\xae\xaf\xb0\xb1\xb3\xb4\xb7\xb8\xb9\xbb\xd2\xd4";
    const SIGNS: &str = "αβγδεζηθικλμνξπρστυφχψωΔΣΩ≤∞↔←↑→↓°±≥×•÷≠≈®™";
    let code = attribute(tag, "char").and_then(|code| u16::from_str_radix(&code, 16).ok());
    let code = code.filter(|_| attribute(tag, "font").as_deref() == Some("Symbol")).map(|code| code as u8);
    let mut signs = CODES.iter().zip(SIGNS.chars());
    signs.find(|(own, _)| Some(**own) == code).map_or(char::REPLACEMENT_CHARACTER, |(_, sign)| sign)
}

fn styles(xml: &str) -> quick_xml::Result<Styles> {
    let (mut reader, mut styles, mut name) = (Reader::from_str(xml), Styles::default(), String::new());
    loop {
        match reader.read_event()? {
            Event::Start(tag) | Event::Empty(tag) => match tag.local_name().as_ref() {
                "style" => name = attribute(&tag, "styleId").unwrap_or_default(),
                "basedOn" => styles.parents.extend(attribute(&tag, "val").map(|parent| (name.clone(), parent))),
                _ => styles.effects.extend(effect_of(&tag).map(|effect| (name.clone(), effect))),
            },
            Event::Eof => return Ok(styles),
            _ => {}
        }
    }
}

fn mark_runs(xml: &str, styles: &Styles) -> quick_xml::Result<Option<String>> {
    let (mut reader, mut marked) = (Reader::from_str(xml), Spliced::new(xml));
    let (mut effect, mut in_text) = (None, false);
    loop {
        let (before, event) = (reader.buffer_position(), reader.read_event()?);
        let after = reader.buffer_position();
        match &event {
            // A formula has its own runs and its own notation. The other holds a run's former properties.
            Event::Start(tag) if matches!(tag.local_name().as_ref(), "oMath" | "rPrChange") => {
                reader.read_to_end(tag.name())?;
            }
            Event::Start(tag) if tag.local_name().as_ref() == "t" => {
                in_text = effect.inspect(|effect: &Effect| marked.insert(after, effect.opener())).is_some();
            }
            Event::End(_) if std::mem::take(&mut in_text) => marked.insert(before, CLOSER),
            Event::Start(tag) | Event::Empty(tag) => match tag.local_name().as_ref() {
                "r" => effect = None,
                "rStyle" => effect = attribute(tag, "val").and_then(|name| styles.effect(&name)).flatten(),
                // The library drops these, which would make `510 g` of `5-10 μg`.
                element @ ("noBreakHyphen" | "sym") => {
                    let name = tag.name().as_ref().replace(element, "t");
                    let text = if element == "sym" { symbol(tag) } else { '-' }.to_string();
                    let text = effect.map_or(text.clone(), |effect| effect.wrap(&text));
                    marked.insert(before, format!("<{name}>{text}</{name}>"));
                }
                _ if effect != Some(Effect::Struck) => effect = effect_of(tag).unwrap_or(effect),
                _ => {}
            },
            Event::Eof => return Ok(marked.finish()),
            _ => {}
        }
    }
}
