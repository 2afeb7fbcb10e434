//! Reading the small files that people write.

use std::path::Path;

use assize_core::{Error, Result};

/// No rubric, config or pattern file that a person wrote comes near this.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// Reads a small file that a person wrote. A byte-order mark decides its encoding; otherwise it is UTF-8.
pub fn read_text(path: &Path) -> Result<String> {
    use std::io::Read;
    let read = || {
        let mut text = String::new();
        let file = std::fs::File::open(path)?.take(MAX_FILE_BYTES + 1);
        let mut decoded =
            encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
        decoded.read_to_string(&mut text).map(|_| text)
    };
    match read() {
        Ok(text) if text.len() as u64 <= MAX_FILE_BYTES => Ok(text),
        Ok(_) => Err(Error::invalid(format!("{} is larger than the limit of 16 MB", path.display()))),
        Err(error) => Err(Error::invalid(format!("cannot read {}: {error}", path.display()))),
    }
}
