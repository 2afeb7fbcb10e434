//! Marks the raised, lowered and hidden spans of an ODT file.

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

/// The least shift of a span that makes a script of it, in percent of its size.
const SHIFT: f32 = 5.0;

pub(super) fn mark(bytes: &[u8]) -> Result<Vec<u8>> {
    let (mut package, mut styles) = (Package::open(bytes)?, Styles::default());
    for name in ["styles.xml", "content.xml"] {
        add_styles(&package.part(name)?, &mut styles).map_err(damaged)?;
    }
    package.rewrite(|name| name == "content.xml", |xml| mark_spans(xml, &styles))
}

fn effect_of(properties: &BytesStart) -> Option<Option<Effect>> {
    if attribute(properties, "display").as_deref() == Some("none") {
        return Some(Some(Effect::Struck));
    }
    let position = attribute(properties, "text-position")?;
    let shift = match position.split([' ', '%']).next()? {
        "super" => SHIFT,
        "sub" => -SHIFT,
        percent => percent.parse().ok()?,
    };
    Some((shift.abs() >= SHIFT).then_some(if shift > 0.0 { Effect::Raised } else { Effect::Lowered }))
}

fn add_styles(xml: &str, styles: &mut Styles) -> quick_xml::Result<()> {
    let (mut reader, mut name) = (Reader::from_str(xml), None);
    loop {
        match reader.read_event()? {
            Event::Start(tag) | Event::Empty(tag) if tag.local_name().as_ref() == "style" => {
                name = attribute(&tag, "name");
                if let Some(name) = &name {
                    // The two parts number their automatic styles alike.
                    styles.effects.remove(name);
                    styles.parents.remove(name);
                    styles.parents.extend(attribute(&tag, "parent-style-name").map(|parent| (name.clone(), parent)));
                }
            }
            Event::Start(tag) | Event::Empty(tag) if tag.local_name().as_ref() == "text-properties" => {
                styles.effects.extend(name.take().zip(effect_of(&tag)));
            }
            Event::End(tag) if tag.local_name().as_ref() == "style" => name = None,
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

fn mark_spans(xml: &str, styles: &Styles) -> quick_xml::Result<Option<String>> {
    let (mut reader, mut marked) = (Reader::from_str(xml), Spliced::new(xml));
    // The effect inside each open element.
    let mut effects: Vec<Option<Effect>> = Vec::new();
    loop {
        let (before, event) = (reader.buffer_position(), reader.read_event()?);
        let outer = effects.last().copied().flatten();
        match event {
            Event::Start(tag) => effects.push(match tag.local_name().as_ref() {
                "span" => attribute(&tag, "style-name").and_then(|name| styles.effect(&name)).unwrap_or(outer),
                // A note is not raised with its mark.
                "note" | "frame" | "annotation" => None,
                _ => outer,
            }),
            Event::End(_) => drop(effects.pop()),
            Event::Text(_) | Event::GeneralRef(_) if let Some(effect) = outer => {
                marked.insert(before, effect.opener());
                marked.insert(reader.buffer_position(), CLOSER);
            }
            Event::Eof => return Ok(marked.finish()),
            _ => {}
        }
    }
}
