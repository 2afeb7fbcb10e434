//! Reading what a form, a query or a multipart upload sent.

use assize_core::{Error, Result};
use axum::{
    extract::{DefaultBodyLimit, FromRequest, Multipart, Request, multipart::MultipartError},
    http::{StatusCode, header},
};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use crate::{
    App,
    fault::{Answer, Fault},
};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// Room in an upload for the fields beside the file.
const FIELD_BYTES: usize = 2 << 20;

/// `text` as one part of a URL.
pub(crate) fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// Named values, in the order that they were sent.
#[derive(Debug, Default, Deserialize)]
#[serde(transparent)]
pub(crate) struct Fields(pub Vec<(String, String)>);

impl Fields {
    /// Every value of the field that is not blank.
    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        let named = self.0.iter().filter(move |(key, value)| key == name && !value.trim().is_empty());
        named.map(|(_, value)| value.as_str())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).next()
    }

    /// The field as it was typed: browsers send each line break as CR LF.
    pub fn text(&self, name: &str) -> String {
        self.get(name).unwrap_or_default().replace("\r\n", "\n")
    }

    /// The field as a number, if it is filled in. `what` names it in the error.
    pub fn number(&self, name: &str, what: &str) -> Result<Option<f64>> {
        let parse = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.is_finite());
        let number = |text| parse(text).ok_or_else(|| Error::invalid(format!("{what} must be a number, not `{text}`")));
        self.get(name).map(number).transpose()
    }

    /// A count, such as a page's number. Anything else counts as none.
    pub fn count(&self, name: &str) -> Option<u64> {
        self.get(name)?.trim().parse::<u32>().ok().map(u64::from)
    }

    /// Refuses a field that is not one of `known`, which would otherwise be ignored in silence.
    pub fn only(&self, known: &[&str]) -> Result<()> {
        match self.0.iter().find(|(name, _)| !known.contains(&name.as_str())) {
            Some((name, _)) => {
                Err(Error::invalid(format!("unknown field `{name}`")).suggest(name, known.iter().copied()))
            }
            None => Ok(()),
        }
    }
}

/// A multipart body: the part called `file`, and the others as text.
#[derive(Default)]
pub(crate) struct Upload {
    /// Its name, with no folder, and its bytes.
    pub file: Option<(String, Vec<u8>)>,
    pub fields: Fields,
}

impl FromRequest<App> for Upload {
    type Rejection = Fault;

    async fn from_request(mut request: Request, app: &App) -> Answer<Self> {
        let limit = (app.upload_mb as usize) << 20;
        let too_large = || {
            Fault::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                format!("the upload is larger than the limit of {} MB", app.upload_mb),
            )
            .help("split the file, or start the server with a higher --max-upload")
        };
        let broken = |error: MultipartError| match error.status() {
            StatusCode::PAYLOAD_TOO_LARGE => too_large(),
            _ => Fault::new(StatusCode::BAD_REQUEST, format!("the upload cannot be read: {}", error.body_text())),
        };
        let declared = request.headers().get(header::CONTENT_LENGTH).and_then(|size| size.to_str().ok()?.parse().ok());
        if declared.is_some_and(|size: usize| size > limit + FIELD_BYTES) {
            return Err(too_large());
        }
        DefaultBodyLimit::max(limit + FIELD_BYTES).apply(&mut request);
        let parts = Multipart::from_request(request, app).await;
        let mut parts =
            parts.map_err(|_| Fault::new(StatusCode::BAD_REQUEST, "the body must be multipart/form-data"))?;
        let mut upload = Self::default();
        while let Some(part) = parts.next_field().await.map_err(broken)? {
            let (name, path) = (part.name().unwrap_or_default().to_owned(), part.file_name().map(str::to_owned));
            let bytes = part.bytes().await.map_err(broken)?;
            if bytes.len() > limit {
                return Err(too_large());
            } else if name != "file" {
                upload.fields.0.push((name, decode(&bytes)?));
            } else if upload.file.is_some() {
                return Err(Error::invalid("there are two files").help("send one at a time").into());
            // A form whose file was not chosen sends an empty part with an empty name.
            } else if !(bytes.is_empty() && path.as_deref() == Some("")) {
                upload.file = Some((base_name(path.as_deref().unwrap_or_default()), bytes.into()));
            }
        }
        Ok(upload)
    }
}

/// Text that a person saved. A byte-order mark decides its encoding; otherwise it is UTF-8.
pub(crate) fn decode(bytes: &[u8]) -> Result<String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(Error::invalid("the text is not valid UTF-8").help("save it as UTF-8")),
    }
}

fn base_name(path: &str) -> String {
    let name: String = path.rsplit(['/', '\\']).next().unwrap_or(path).chars().filter(|c| !c.is_control()).collect();
    if name.trim().is_empty() { "upload".to_owned() } else { name }
}
