//! Python writes `NaN` and `Infinity` into JSON, which has no such words. They read as null.

use std::{
    borrow::Cow,
    collections::VecDeque,
    io::{self, BufRead, Read},
};

use assize_core::literal::Strings;

pub(super) fn as_null(json: &str) -> Cow<'_, str> {
    let mut mended = String::new();
    let has_any = json.contains("NaN") || json.contains("Infinity");
    if has_any && AsNull::new(json.as_bytes()).read_to_string(&mut mended).is_ok() {
        mended.into()
    } else {
        json.into()
    }
}

pub(super) struct AsNull<R> {
    inner: R,
    strings: Strings,
    /// The word that is being read outside a string.
    word: Vec<u8>,
    ready: VecDeque<u8>,
}

impl<R> AsNull<R> {
    pub fn new(inner: R) -> Self {
        Self { inner, strings: Strings::default(), word: Vec::new(), ready: VecDeque::new() }
    }
}

impl<R: BufRead> Read for AsNull<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ready.is_empty() {
            let bytes = self.inner.fill_buf()?;
            let bytes = &bytes[..bytes.len().min(1 << 16)];
            if bytes.is_empty() {
                self.ready.extend(self.word.drain(..));
                break;
            }
            for &byte in bytes {
                if self.strings.is_outside(byte) && (byte.is_ascii_alphabetic() || byte == b'-') && self.word.len() < 10
                {
                    self.word.push(byte);
                    continue;
                }
                if !self.word.is_empty() {
                    let is_non_finite = matches!(&self.word[..], b"NaN" | b"Infinity" | b"-Infinity");
                    self.ready.extend(if is_non_finite { b"null" } else { &self.word[..] });
                    self.word.clear();
                }
                self.ready.push_back(byte);
            }
            let count = bytes.len();
            self.inner.consume(count);
        }
        self.ready.read(buffer)
    }
}
