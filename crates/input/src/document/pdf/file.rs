//! Opens a PDF, unless it is cut short, encrypted or too large.

use std::io::{self, Read};

use assize_core::{Error, Result};
use flate2::read::ZlibDecoder;
use hayro_interpret::hayro_syntax::{Filter, LoadPdfError, Pdf, object::Name};

use crate::{document::office, limits};

/// The text, drawings and fonts, unpacked. Pictures are never unpacked.
const UNPACKED_BYTES: u64 = 512 << 20;

pub(super) fn open(bytes: &[u8]) -> Result<Pdf> {
    // The parser repairs what it can, and would give the first pages of a broken download as the whole.
    let tail = bytes.trim_ascii_end();
    if tail.starts_with(b"%PDF") && !tail[tail.len().saturating_sub(2048)..].windows(5).any(|window| window == b"%%EOF")
    {
        return Err(Error::invalid("the PDF is truncated: its end is missing").help("download or export it again"));
    }
    let pdf = Pdf::new(bytes.to_vec()).map_err(|error| match error {
        LoadPdfError::Decryption(_) => office::encrypted(),
        LoadPdfError::Invalid => Error::invalid("the PDF is damaged").help("download or export it again"),
    })?;
    let pages = pdf.pages().len();
    if pages > limits::PAGES as usize {
        return Err(Error::invalid(format!("the PDF has {pages} pages, more than the limit of {}", limits::PAGES))
            .help("split it"));
    }
    check_unpacked(&pdf)?;
    Ok(pdf)
}

/// The parser unpacks each stream whole, with no limit of its own.
fn check_unpacked(pdf: &Pdf) -> Result<()> {
    let mut total = 0;
    for stream in pdf.objects().into_iter().filter_map(|object| object.into_stream()) {
        let is_picture = stream.dict().get::<Name>(b"Subtype").as_deref() == Some(b"Image");
        if !is_picture && stream.filters().first() == Some(&Filter::FlateDecode) {
            let packed = stream.raw_data();
            let mut unpacked = ZlibDecoder::new(&*packed).take(UNPACKED_BYTES + 1);
            // The parser reads what it can of a damaged stream, so that much counts.
            io::copy(&mut unpacked, &mut io::sink()).ok();
            total += unpacked.get_ref().total_out();
            limits::check_size("the unpacked content", total, UNPACKED_BYTES)
                .map_err(|error| error.help("split it"))?;
        }
    }
    Ok(())
}
