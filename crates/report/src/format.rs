//! The formats that a report can be written in, and writing one to a stream or a file.

use std::{
    fmt::Display,
    io::{BufWriter, Write},
    path::Path,
    str::FromStr,
};

use assize_core::{Error, Result};

use crate::{LogSafe, Report, csv, html, json, junit, markdown, spool::unwritten, terminal, xlsx};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
    JsonLines,
    Csv,
    Markdown,
    Junit,
    Html,
    Xlsx,
}

/// Each format's name, then the other names and file extensions that mean it.
const NAMES: &[(Format, &[&str])] = &[
    (Format::Text, &["text", "txt"]),
    (Format::Json, &["json"]),
    (Format::JsonLines, &["jsonl", "ndjson"]),
    (Format::Csv, &["csv"]),
    (Format::Markdown, &["markdown", "md"]),
    (Format::Junit, &["junit", "xml"]),
    (Format::Html, &["html", "htm"]),
    (Format::Xlsx, &["xlsx"]),
];

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = NAMES.iter().find(|(_, names)| names.iter().any(|known| known.eq_ignore_ascii_case(name)));
        let known = || NAMES.iter().map(|(_, names)| names[0]).collect::<Vec<_>>().join(", ");
        found.map(|(format, _)| *format).ok_or_else(|| {
            Error::invalid(format!("`{name}` is not a report format")).help(format!("use one of: {}", known()))
        })
    }
}

impl Format {
    /// The format that a file's extension names.
    pub fn of(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        extension.parse().map_err(|error: Error| Error {
            message: format!("cannot tell the format of {} from its extension", path.display()),
            ..error
        })
    }
}

/// Refuses a path that [`Report::save`] could not write, and leaves nothing behind.
pub fn check_writable(path: &Path) -> Result<()> {
    let refused = |cause: &dyn Display| Error::invalid(format!("cannot write {}: {cause}", path.display()));
    match path.metadata() {
        Ok(existing) if existing.is_dir() => Err(refused(&"it is a folder")),
        Ok(existing) if !existing.is_file() => Ok(()),
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(refused(&error)),
        _ => {
            let folder = path.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(Path::new("."));
            tempfile::NamedTempFile::new_in(folder).map(drop).map_err(|error| refused(&error.kind()))
        }
    }
}

impl Report {
    /// Writes the report. Text is plain: [`terminal::Screen`] colours it.
    pub async fn write(&self, format: Format, out: &mut (dyn Write + Send)) -> Result<()> {
        // A CI job may print any file, but a table's cells are data, so they are escaped only on their way to a log.
        let out: Box<dyn Write + Send> = match format {
            Format::Csv | Format::Xlsx => Box::new(out),
            _ => Box::new(LogSafe::new(out, format)),
        };
        let mut out = BufWriter::with_capacity(1 << 16, out);
        match format {
            Format::Text => out.write_all(terminal::Screen::PLAIN.report(self).as_bytes()).map_err(unwritten)?,
            Format::Json => json::whole(self, &mut out).await?,
            Format::JsonLines => json::lines(self, &mut out).await?,
            Format::Csv => csv::write(self, &mut out).await?,
            Format::Markdown => markdown::write(self, &mut out).await?,
            Format::Junit => junit::write(self, &mut out).await?,
            Format::Html => html::write(self, &mut out).await?,
            Format::Xlsx => xlsx::write(self, &mut out).await?,
        }
        out.flush().map_err(unwritten)
    }

    /// Writes the report to a file, which is replaced only once the new one is whole.
    pub async fn save(&self, format: Format, path: &Path) -> Result<()> {
        let saving = async {
            // A pipe or a device, such as /dev/stdout, can only be written in place.
            if path.metadata().is_ok_and(|existing| !existing.is_file()) {
                return self.write(format, &mut std::fs::File::create(path).map_err(unwritten)?).await;
            }
            let folder = path.parent().unwrap_or(path);
            std::fs::create_dir_all(folder).map_err(unwritten)?;
            let mut file =
                tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path)).map_err(unwritten)?;
            if format == Format::Csv {
                // Without a byte-order mark, Excel reads the file in the machine's old code page.
                file.write_all("\u{FEFF}".as_bytes()).map_err(unwritten)?;
            }
            self.write(format, &mut file).await?;
            file.persist(path).map(drop).map_err(unwritten)
        };
        saving.await.map_err(|error| error.at(path.display()))
    }
}
