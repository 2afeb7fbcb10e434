//! Records set aside in a temporary file, so that joining two inputs does not hold their texts in memory.

use std::{
    io::{self, BufWriter, Read, Seek, SeekFrom, Write},
    sync::{Mutex, PoisonError},
};

use assize_core::{Error, Result};
use serde::de::DeserializeOwned;
use tempfile::SpooledTempFile;

const IN_MEMORY: usize = 1 << 20;

/// Takes records in order. Each is then known by its position.
pub struct Spooler {
    file: BufWriter<SpooledTempFile>,
    bounds: Vec<u64>,
}

#[derive(Debug)]
pub struct Spool {
    file: Mutex<SpooledTempFile>,
    bounds: Vec<u64>,
}

impl Default for Spooler {
    fn default() -> Self {
        Self { file: BufWriter::with_capacity(1 << 16, tempfile::spooled_tempfile(IN_MEMORY)), bounds: vec![0] }
    }
}

impl Spooler {
    pub fn push(&mut self, json: &[u8]) -> Result<()> {
        self.bounds.push(self.bounds[self.bounds.len() - 1] + json.len() as u64);
        self.file.write_all(json).map_err(failed)
    }

    pub fn finish(self) -> Result<Spool> {
        let file = self.file.into_inner().map_err(|error| failed(error.into_error()))?;
        Ok(Spool { file: Mutex::new(file), bounds: self.bounds })
    }
}

impl Spool {
    pub fn get<T: DeserializeOwned>(&self, position: usize) -> Result<T> {
        let mut json = vec![0; (self.bounds[position + 1] - self.bounds[position]) as usize];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.bounds[position])).and_then(|_| file.read_exact(&mut json)).map_err(failed)?;
        serde_json::from_slice(&json).map_err(|error| Error::invalid(error.to_string()))
    }
}

fn failed(error: io::Error) -> Error {
    Error::unavailable(format!("cannot keep the cases in a temporary file: {error}"))
}

/// Does blocking `work`, such as reading a file, off the async threads.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(crashed)?
}

pub fn crashed(error: tokio::task::JoinError) -> Error {
    Error::unavailable(format!("reading was cut short: {error}"))
}
