//! Where input comes from, and its bytes as something that can be read more than once.

use std::{
    fs::File,
    io::{self, BufReader, Cursor, Read, Seek},
    path::{Path, PathBuf},
};

use assize_core::{Case, Error, Result};
use bytes::Bytes;
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::{Map, Value};

use crate::{Edits, limits};

/// Something to read. A name's extension helps to tell the format.
pub enum Source {
    Path(PathBuf),
    Stdin,
    Bytes { name: String, bytes: Vec<u8> },
    Rows { name: String, rows: Box<dyn Iterator<Item = Result<Map<String, Value>>> + Send> },
    Cases { name: String, cases: Box<dyn Iterator<Item = Result<Case>> + Send> },
    Edited { source: Box<Source>, edits: Edits },
}

impl Source {
    /// A command-line argument: a path, or `-` for standard input.
    pub fn from_arg(arg: impl AsRef<Path>) -> Self {
        let path = arg.as_ref();
        if path == Path::new("-") { Self::Stdin } else { Self::Path(path.into()) }
    }

    /// The real folder of a file on this computer.
    pub(crate) fn folder(&self) -> Option<PathBuf> {
        let Self::Path(path) = self else { return None };
        path.is_file().then(|| Path::new(".").join(path).parent()?.canonicalize().ok())?
    }

    pub fn name(&self) -> String {
        match self {
            Self::Path(path) => path.display().to_string(),
            Self::Edited { source, .. } => source.name(),
            Self::Stdin => "standard input".into(),
            Self::Bytes { name, .. } | Self::Rows { name, .. } | Self::Cases { name, .. } => name.clone(),
        }
    }
}

pub(crate) trait ReadSeek: Read + Seek {}
impl<T: Read + Seek> ReadSeek for T {}

/// A file's bytes.
pub(crate) enum Content {
    File(File),
    Memory(Bytes),
}

impl Content {
    pub fn open(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Err(Error::invalid("this is a folder, not a file"));
        }
        let file = File::open(path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Error::invalid("no such file"),
            _ => unreadable(error),
        })?;
        if file.metadata().map_err(unreadable)?.is_file() { Ok(Self::File(file)) } else { Self::spool(file) }
    }

    /// Keeps what a pipe gives: in memory while it is small, else in a temporary file.
    pub fn spool(mut pipe: impl Read) -> Result<Self> {
        let mut spool = tempfile::spooled_tempfile(1 << 20);
        io::copy(&mut pipe, &mut spool)
            .map_err(|error| Error::unavailable(format!("cannot be copied to a temporary file: {error}")))?;
        Ok(match spool.into_inner() {
            tempfile::SpooledData::InMemory(bytes) => Self::Memory(bytes.into_inner().into()),
            tempfile::SpooledData::OnDisk(file) => Self::File(file),
        })
    }

    /// The bytes from their start. Readers of a file share its position, so use one at a time.
    pub fn reader(&self) -> Result<Box<dyn ReadSeek + '_>> {
        let mut reader: Box<dyn ReadSeek> = match self {
            Self::File(file) => Box::new(BufReader::new(file)),
            Self::Memory(bytes) => Box::new(Cursor::new(bytes)),
        };
        reader.rewind().map_err(unreadable)?;
        Ok(reader)
    }

    pub fn hash(&self) -> Result<String> {
        Ok(blake3::Hasher::new().update_reader(self.reader()?).map_err(unreadable)?.finalize().to_hex().to_string())
    }

    /// Refuses a file that is too large to be held whole.
    pub fn check_size(&self) -> Result<()> {
        let size = self.reader()?.seek(io::SeekFrom::End(0)).map_err(unreadable)?;
        limits::check_size("the file", size, limits::FILE_BYTES)
            .map_err(|error| error.help("split it, or save it as CSV or JSON Lines, which may be of any size"))
    }

    pub fn bytes(&self) -> Result<Bytes> {
        self.check_size()?;
        match self {
            Self::File(_) => Ok(head(self.reader()?, u64::MAX)?.into()),
            Self::Memory(bytes) => Ok(bytes.clone()),
        }
    }

    pub fn text(&self) -> Result<Text<'_>> {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        let mut reader = self.reader()?;
        // Detection is slow from the first byte outside ASCII on, so it gets a few blocks from there.
        let mut blocks = 4;
        while blocks > 0 {
            let block = head(&mut reader, 8192)?;
            blocks -= u8::from(detector.feed(&block, block.is_empty()));
            if block.is_empty() {
                break;
            }
        }
        let mark = Encoding::for_bom(&head(self.reader()?, 3)?);
        Ok(Text { content: self, encoding: mark.map_or(detector.guess(None, Utf8Detection::Allow), |mark| mark.0) })
    }
}

/// A text file's content, as UTF-8.
pub(crate) struct Text<'a> {
    content: &'a Content,
    encoding: &'static Encoding,
}

impl Text<'_> {
    /// UTF-8 passes through unchecked, so that a broken byte becomes an error with its line, not a silent `U+FFFD`.
    pub fn reader(&self) -> Result<impl Read + '_> {
        let encoding = Some(self.encoding).filter(|&encoding| encoding != UTF_8);
        let mut decoder = DecodeReaderBytesBuilder::new();
        Ok(decoder.encoding(encoding).utf8_passthru(true).strip_bom(true).build(self.content.reader()?))
    }

    pub fn whole(&self) -> Result<String> {
        self.content.check_size()?;
        String::from_utf8(head(self.reader()?, u64::MAX)?).map_err(|error| {
            let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            mixed_encodings().at(format_args!("line {}", before.split(|&byte| byte == b'\n').count()))
        })
    }

    pub fn guessed_encoding(&self) -> Option<String> {
        (self.encoding.output_encoding() != UTF_8).then(|| self.encoding.name().into())
    }
}

/// The first `limit` bytes.
pub(crate) fn head(reader: impl Read, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limit).read_to_end(&mut bytes).map_err(unreadable)?;
    Ok(bytes)
}

pub(crate) fn unreadable(error: io::Error) -> Error {
    Error::invalid(format!("cannot be read: {error}"))
}

pub(crate) fn mixed_encodings() -> Error {
    Error::invalid("the text is not valid UTF-8, as the start of the file is").help("save the whole file as UTF-8")
}
