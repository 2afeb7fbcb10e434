//! Files as people save them, read through the public API. `../fixtures/make.py` writes the binary ones.

#![allow(clippy::unwrap_used, clippy::panic)]

mod chat;
mod columns;
mod delimited;
mod documents;
mod envelopes;
mod json;
mod nested;
mod prose;
mod sheets;
mod spans;
mod tools;

use std::path::Path;

use assize_core::{Case, LeftoverKind, Reading, Result};
use assize_input::{Options, Source, read_cases};

struct Read {
    cases: Vec<Case>,
    reading: Reading,
}

impl Read {
    fn pairs(&self) -> Vec<(&str, &str)> {
        self.cases.iter().map(|case| (case.input.as_str(), case.output.as_str())).collect()
    }

    fn left(&self, kind: LeftoverKind) -> Vec<&str> {
        self.reading.leftovers.iter().filter(|left| left.kind == kind).map(|left| left.text.as_str()).collect()
    }
}

fn read_with(name: &str, bytes: impl AsRef<[u8]>, options: &Options) -> Result<Read> {
    let mut cases = Vec::new();
    let source = Source::Bytes { name: name.into(), bytes: bytes.as_ref().into() };
    let reading = read_cases(source, options, &mut |case| {
        cases.push(case);
        Ok(())
    })?;
    Ok(Read { cases, reading })
}

#[track_caller]
fn read(name: &str, bytes: impl AsRef<[u8]>) -> Read {
    read_with(name, bytes, &Options::default()).unwrap()
}

/// Asserts that the file is refused, with `words` in the message or its help.
#[track_caller]
fn refused(name: &str, bytes: impl AsRef<[u8]>, words: &str) {
    refused_with(name, bytes, &Options::default(), words);
}

#[track_caller]
fn refused_with(name: &str, bytes: impl AsRef<[u8]>, options: &Options, words: &str) {
    let Err(error) = read_with(name, bytes, options) else { panic!("{name} was read; expected `{words}`") };
    assert!(error.to_string().contains(words), "`{words}` is not in: {error}");
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)).unwrap()
}

/// The same inputs on every run.
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
