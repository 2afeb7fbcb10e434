//! Reads and rewrites the XML parts of a zipped document.

use std::{
    collections::HashMap,
    io::{Cursor, Read, Write},
};

use assize_core::Result;
use quick_xml::events::BytesStart;
use zip::{CompressionMethod, ZipArchive, ZipWriter, write::SimpleFileOptions};

use super::damaged;
use crate::{document::notation::Effect, limits};

/// One XML part, unpacked. The library that reads it next accepts no more.
const PART_BYTES: u64 = 128 << 20;

pub(super) struct Package<'a>(ZipArchive<Cursor<&'a [u8]>>);

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        ZipArchive::new(Cursor::new(bytes)).map(Self).map_err(damaged)
    }

    /// Empty, if there is no such part.
    pub fn part(&mut self, name: &str) -> Result<String> {
        let Ok(mut part) = self.0.by_name(name) else { return Ok(String::new()) };
        limits::check_size("the document's unpacked text", part.size(), PART_BYTES)?;
        let mut bytes = Vec::new();
        part.read_to_end(&mut bytes).map_err(damaged)?;
        Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
    }

    /// The package with `edit` applied to each part that `holds_text` picks by its name.
    pub fn rewrite(
        mut self,
        holds_text: impl Fn(&str) -> bool,
        edit: impl Fn(&str) -> quick_xml::Result<Option<String>>,
    ) -> Result<Vec<u8>> {
        let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
        for index in 0..self.0.len() {
            let name = self.0.by_index_raw(index).map_err(damaged)?.name().map_err(damaged)?.into_owned();
            let edited = if holds_text(&name) { edit(&self.part(&name)?).map_err(damaged)? } else { None };
            match edited {
                Some(xml) => {
                    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
                    writer.start_file(name, options).map_err(damaged)?;
                    writer.write_all(xml.as_bytes()).map_err(damaged)?;
                }
                None => writer.raw_copy_file(self.0.by_index_raw(index).map_err(damaged)?).map_err(damaged)?,
            }
        }
        Ok(writer.finish().map_err(damaged)?.into_inner())
    }
}

/// An attribute's value, whatever its prefix.
pub(super) fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let mut attributes = tag.attributes().flatten();
    attributes.find(|attribute| attribute.key.local_name().as_ref() == name).map(|found| found.value.into_owned())
}

/// XML that is copied as it is read, with text put in.
pub(super) struct Spliced<'a> {
    source: &'a str,
    copy: String,
    copied: usize,
}

impl<'a> Spliced<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { source, copy: String::new(), copied: 0 }
    }

    pub fn insert(&mut self, at: u64, text: impl std::fmt::Display) {
        self.copy += &format!("{}{text}", &self.source[self.copied..at as usize]);
        self.copied = at as usize;
    }

    /// `None` if nothing was put in.
    pub fn finish(self) -> Option<String> {
        (self.copied > 0).then(|| self.copy + &self.source[self.copied..])
    }
}

#[derive(Default)]
pub(super) struct Styles {
    pub parents: HashMap<String, String>,
    /// `None` for a style that puts text back on the line.
    pub effects: HashMap<String, Option<Effect>>,
}

impl Styles {
    /// What the style says, itself or through its parents, if anything.
    pub fn effect(&self, name: &str) -> Option<Option<Effect>> {
        // A damaged file's styles may be based on one another.
        const DEEPEST: usize = 32;
        let chain = std::iter::successors(Some(name), |name| self.parents.get(*name).map(String::as_str));
        chain.take(DEEPEST).find_map(|name| self.effects.get(name).copied())
    }
}
