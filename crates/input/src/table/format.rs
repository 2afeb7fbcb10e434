//! Tells a file's format: by its signature where it has one, else by its extension or its first lines.

use std::{io, path::Path};

use assize_core::{Error, Result};

use super::delimited;
use crate::{
    document::office,
    limits,
    source::{Content, Text, head},
};

const READABLE: &str =
    "assize reads CSV, TSV, JSON, JSON Lines, YAML, Parquet, XLSX, XLS, ODS, PDF, DOCX, ODT, Markdown and plain text";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Binary {
    Xlsx,
    Xls,
    Ods,
    Parquet,
    /// An Inspect log.
    Inspect,
    Pdf,
    Office(anydoc::Format),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Textual {
    Delimited,
    Json,
    Yaml,
    Prose,
}

pub(super) fn extension(name: &str) -> String {
    Path::new(name).extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// `None` for a text file.
pub(super) fn binary(content: &Content, extension: &str) -> Result<Option<Binary>> {
    Ok(Some(match head(content.reader()?, 8)?.trim_ascii_start() {
        [b'%', b'P', b'D', b'F', ..] => Binary::Pdf,
        [b'P', b'A', b'R', b'1', 0x15, ..] => Binary::Parquet,
        [b'P', b'K', 3, 4, ..] => zipped(content)?,
        [b'{', b'\\', b'r', b't', b'f', ..] => Binary::Office(anydoc::Format::Rtf),
        [0xD0, 0xCF, 0x11, 0xE0, ..] => compound(&content.bytes()?)?,
        [0x1F, 0x8B, ..] | [0x28, 0xB5, 0x2F, 0xFD, ..] => {
            return Err(
                Error::invalid("the file is compressed").help("unpack it first, or pipe it in and name the file `-`")
            );
        }
        [_, ..] if extension == "pdf" => Binary::Pdf,
        [_, ..] if extension == "parquet" => Binary::Parquet,
        [_, ..] if ["xlsx", "ods", "docx", "odt"].contains(&extension) => {
            let message = format!("the content is not {}, although the name says so", extension.to_uppercase());
            return Err(Error::invalid(message).help("save it again in that format, or give it its right extension"));
        }
        _ => return Ok(None),
    }))
}

fn zipped(content: &Content) -> Result<Binary> {
    let damaged = |error: &dyn std::fmt::Display| Error::invalid(format!("the file is damaged or cut short: {error}"));
    content.check_size()?;
    let mut archive = zip::ZipArchive::new(content.reader()?).map_err(|error| damaged(&error))?;
    // The `zip` crate stops at an entry's declared size, so the declared sizes bound what is unpacked.
    let sizes =
        (0..archive.len()).map(|index| Ok(archive.by_index_raw(index).map_err(|error| damaged(&error))?.size()));
    let unpacked = sizes.collect::<Result<Vec<_>>>()?.into_iter().fold(0, u64::saturating_add);
    limits::check_size("the unpacked content", unpacked, limits::UNPACKED_BYTES)?;
    let mut part = |name: &str| archive.by_name(name).ok().map(|part| head(part, 1 << 16).unwrap_or_default());
    let holds = |part: &Option<Vec<u8>>, text: &str| {
        part.as_ref().is_some_and(|part| String::from_utf8_lossy(part).contains(text))
    };
    let (types, mime) = (part("[Content_Types].xml"), part("mimetype"));
    if holds(&part("META-INF/manifest.xml"), "encryption-data") {
        Err(office::encrypted())
    } else if holds(&types, "wordprocessingml") && part("xl/workbook.xml").is_none() {
        Ok(Binary::Office(anydoc::Format::Docx))
    } else if part("xl/workbook.xml").is_some() {
        Ok(Binary::Xlsx)
    } else if part("header.json").or_else(|| part("_journal/start.json")).is_some() {
        Ok(Binary::Inspect)
    } else if holds(&mime, "opendocument.spreadsheet") {
        Ok(Binary::Ods)
    } else if holds(&mime, "opendocument.text") {
        Ok(Binary::Office(anydoc::Format::Odt))
    } else {
        Err(Error::invalid("this is an archive, or a zipped format that cannot be read").help(READABLE))
    }
}

/// The old Office formats, and the wrapper of an encrypted new one, which the workbook reader names as such.
fn compound(bytes: &[u8]) -> Result<Binary> {
    match anydoc::Format::from_bytes(bytes) {
        Some(anydoc::Format::Doc) => Ok(Binary::Office(anydoc::Format::Doc)),
        Some(anydoc::Format::Ppt) => Err(Error::invalid("this is a presentation").help(READABLE)),
        _ => Ok(Binary::Xls),
    }
}

pub(super) fn textual(text: &Text, extension: &str, wanted: &[&str]) -> Result<Textual> {
    let start = head(io::BufReader::new(text.reader()?), 4096)?;
    if start.iter().filter(|&&byte| byte < 9).count() * 50 > start.len().max(100) {
        return Err(Error::invalid("this is not text, or is UTF-16 without a byte-order mark").help(READABLE));
    }
    let mut marks = start.iter().filter(|byte| !byte.is_ascii_whitespace());
    let opening = (marks.next(), marks.next());
    Ok(match extension {
        _ if opening.0.is_none() && start.len() < 4096 => return Err(Error::invalid("the file is empty")),
        "yaml" | "yml" => Textual::Yaml,
        "json" | "jsonl" | "ndjson" => Textual::Json,
        "md" | "markdown" => Textual::Prose,
        _ if matches!(opening, (Some(b'{'), Some(b'"')) | (Some(b'['), Some(b'{' | b'[' | b']'))) => Textual::Json,
        "csv" | "tsv" => Textual::Delimited,
        "html" | "htm" | "xml" => return Err(Error::invalid("HTML and XML cannot be read").help(READABLE)),
        _ if opening.0 == Some(&b'|') || opening.0 == Some(&b'#') && extension == "txt" => Textual::Prose,
        _ if delimited::is_table(text, wanted)? => Textual::Delimited,
        _ => Textual::Prose,
    })
}
