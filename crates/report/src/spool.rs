//! Holds a report's cases back, on disk once they are many, for the formats that state their counts first.

use std::{
    fmt::Display,
    io::{self, BufReader, BufWriter, Read, Seek, Write},
};

use assize_core::{Error, Result};
use tempfile::SpooledTempFile;

const IN_MEMORY: usize = 4 << 20;
const BUFFER: usize = 1 << 16;

pub struct Spool(BufWriter<SpooledTempFile>);

impl Spool {
    pub fn new() -> Self {
        Self(BufWriter::with_capacity(BUFFER, SpooledTempFile::new(IN_MEMORY)))
    }

    /// All that was written, from its start.
    pub fn reader(self) -> Result<impl Read> {
        let mut file = self.0.into_inner().map_err(unwritten)?;
        file.rewind().map_err(unwritten)?;
        Ok(BufReader::with_capacity(BUFFER, file))
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

pub(crate) fn unwritten(error: impl Display) -> Error {
    Error::unavailable(format!("the report could not be written: {error}"))
}
