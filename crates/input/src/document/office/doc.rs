//! Refuses a Word 97 file that would be misread. Its text is laid out by offsets, so no marks can be put into it.
//!
//! The structures are those of [MS-DOC]: the FIB, `PlcBteChpx` and `ChpxFkp`.

use std::io::{self, Cursor};

use assize_core::{Error, Result};

const PAGE: usize = 512;

pub(super) fn check(bytes: &[u8]) -> Result<()> {
    // The library names what is wrong with a file that cannot be followed this far.
    match unread_property(bytes) {
        Some(what) => Err(Error::invalid(format!("the file has {what}, which cannot be read from the DOC format"))
            .help("save it as DOCX")),
        None => Ok(()),
    }
}

fn unread_property(bytes: &[u8]) -> Option<&'static str> {
    let mut file = cfb::CompoundFile::open(Cursor::new(bytes)).ok()?;
    let mut stream = |name| {
        let mut bytes = Vec::new();
        io::copy(&mut file.open_stream(name).ok()?, &mut bytes).ok().map(|_| bytes)
    };
    let number = |bytes: &[u8], at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    let document = stream("WordDocument")?;
    let flags = document.get(0x0b).filter(|&flags| flags & 1 == 0)?;
    let table = stream(if flags & 2 == 0 { "0Table" } else { "1Table" })?;
    let index = table.get(number(&document, 0xfa)?..)?.get(..number(&document, 0xfe)?)?;
    let pages = index.get(index.len() / 8 * 4 + 4..)?.as_chunks().0.iter();
    let mut pages =
        pages.filter_map(|&page| document.get((u32::from_le_bytes(page) as usize & 0x3f_ffff) * PAGE..)?.get(..PAGE));
    pages.find_map(|page| {
        let runs = usize::from(page[PAGE - 1]);
        let starts = page.get(4 * runs + 4..5 * runs + 4)?.iter().map(|&half| usize::from(half) * 2);
        starts.filter(|&start| start > 0).find_map(|start| in_run(page.get(start + 1..)?.get(..page[start].into())?))
    })
}

fn in_run(mut properties: &[u8]) -> Option<&'static str> {
    let mut found = None;
    while let [low, high, operand, ..] = *properties {
        match (u16::from_le_bytes([low, high]), operand) {
            // A special character, such as the mark of a footnote.
            (0x0855, 1) => return None,
            (0x2a48, 1..) | (0x4845, 2..=0xfe) => found = Some("superscripts or subscripts"),
            (0x0800, 1 | 0x81) => found = Some("tracked deletions"),
            (0x2a53, 1 | 0x81) => found = Some("text that is struck out twice"),
            _ => {}
        }
        let length = [1, 1, 2, 4, 2, 2, usize::from(operand) + 1, 3][usize::from(high >> 5)];
        properties = properties.get(2 + length..).unwrap_or_default();
    }
    found
}
