//! What reading one case finds besides its text: its images, and anything that was not understood.

use std::{
    fs::File,
    path::{Component, Path},
};

use assize_core::{Case, Error, Image, Result, image, text::shorten};
use serde_json::Value;

use super::{first, string};
use crate::source::head;

const EXTENSIONS: [&str; 9] = ["png", "jpg", "jpeg", "gif", "webp", "bmp", "tif", "tiff", "heic"];
/// No file name is longer.
const LONGEST_PATH: usize = 1024;

#[derive(Debug, Default)]
pub(crate) struct Found<'a> {
    /// The folder of the cases' file, with its links resolved. An upload has none, and so can name no file.
    folder: Option<&'a Path>,
    images: Vec<Image>,
    unreadable: Option<String>,
    /// The number of the message that is being read.
    pub(super) message: Option<usize>,
}

impl<'a> Found<'a> {
    pub fn beside(folder: Option<&'a Path>) -> Self {
        Self { folder, ..Self::default() }
    }

    pub fn give_to(self, case: &mut Case) {
        (case.images, case.unreadable) = (self.images, self.unreadable);
        case.lift_images();
    }

    /// The error is what was not understood.
    pub(super) fn into_images(self) -> Result<Vec<Image>, String> {
        self.unreadable.map_or(Ok(self.images), Err)
    }

    pub fn markers(&self) -> impl Iterator<Item = String> {
        self.images.iter().map(Image::marker)
    }

    /// Only the first fault is kept.
    pub fn fault(&mut self, cause: &str) {
        let place = self.message.map(|number| format!("in message {number}, ")).unwrap_or_default();
        self.unreadable.get_or_insert_with(|| place + cause);
    }

    pub(super) fn not_understood(&mut self, what: &str) {
        self.fault(&format!("there is {what}, which assize cannot read"));
    }

    /// The marker of an image that is given as a data URL, an address or a file's path.
    pub fn image(&mut self, name: &str) -> String {
        self.add(self.load(name))
    }

    fn load(&self, name: &str) -> Result<Image> {
        match name.trim() {
            url if url.starts_with("data:") => Image::of_base64(url),
            url if url.contains("://") && !url.starts_with("file://") => Ok(url.to_owned().into()),
            path if is_image_file(path) => self.file(path.trim_start_matches("file://")),
            data => Image::of_base64(data),
        }
    }

    fn add(&mut self, image: Result<Image>) -> String {
        let marker = image.and_then(|image| image::add(&mut self.images, image));
        marker.inspect_err(|error| self.fault(&error.message)).unwrap_or_default()
    }

    fn file(&self, path: &str) -> Result<Image> {
        let refused = |cause: &str| Error::invalid(format!("the image `{path}` {cause}"));
        let folder = self.folder.ok_or_else(|| {
            refused("is a file, which only cases that are read from a file on this computer can name; use a data URL")
        })?;
        let (named, outside) = (folder.join(path.replace('\\', "/")), || refused("is outside the folder of the cases"));
        // Refused before it is looked for, so that the answer does not tell what exists elsewhere.
        if !named.starts_with(folder)
            || named.strip_prefix(folder).is_ok_and(|rest| rest.components().any(|part| part == Component::ParentDir))
        {
            return Err(outside());
        }
        let real = named.canonicalize().ok().filter(|real| real.is_file()).ok_or_else(|| refused("is not there"))?;
        if !real.starts_with(folder) {
            return Err(outside());
        }
        let file = File::open(real).map_err(|error| refused(&format!("cannot be read: {error}")))?;
        Image::of_bytes(&head(file, image::MOST_BYTES as u64 + 1)?).map_err(|error| error.at(format_args!("`{path}`")))
    }

    /// Replaces a text that is just the path of a file beside the cases, and each Markdown image that is.
    /// Any other name may be what the text is about, and stays.
    pub fn named_files(&mut self, text: &mut String) {
        let Some(folder) = self.folder else { return };
        let is_there = |path: &str| {
            let is_inside =
                Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
            is_image_file(path) && is_inside && folder.join(path).is_file()
        };
        if is_there(text.trim()) {
            *text = self.image(text);
        }
        if !text.contains("![") {
            return;
        }
        let mut pieces = text.split("](");
        let mut replaced = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let is_image = replaced.rfind('[').is_some_and(|at| replaced[..at].ends_with('!'));
            replaced += "](";
            match piece.split_once(')').filter(|(path, _)| is_image && is_there(path)) {
                Some((path, rest)) => replaced.extend([&self.image(path), ")", rest]),
                None => replaced += piece,
            }
        }
        *text = replaced;
    }

    /// The marker of the image in a part of any form.
    pub(super) fn image_part(&mut self, part: &Value) -> String {
        const INNER: [&str; 9] =
            ["image_url", "image", "source", "s3Location", "url", "uri", "fileUri", "file_uri", "path"];
        let mut inner = part;
        while let Some(next) = first(inner, &INNER).or_else(|| first(inner, &["data", "bytes", "base64", "content"])) {
            inner = next;
        }
        match (inner.as_str(), string(inner, &["file_id"])) {
            (Some(name), _) => self.image(name),
            (None, Some(id)) => self.add(Ok(format!("provider-file://{}", shorten(id, 100)).into())),
            (None, None) => self.add(Err(Error::invalid("an image has no data"))),
        }
    }

    /// A part that says by its media type whether it is an image.
    pub(super) fn blob(&mut self, part: &Value) -> String {
        let kind = string(part, &["mimeType", "mime_type", "mediaType", "modality"]);
        match kind {
            Some(kind) if kind.starts_with("image") => return self.image_part(part),
            Some(kind) => self.not_understood(&format!("a file of the type `{}`", shorten(kind, 60))),
            None => self.not_understood("a part of the type `file`"),
        }
        String::new()
    }

    /// Whether a cell of a column of images holds one.
    pub fn is_image(name: &str) -> bool {
        let name = name.trim();
        name.starts_with("data:image/") || name.contains("://") && !name.contains(' ') || is_image_file(name)
    }
}

/// The image that `name` stands for: a data URL, an address, or a file in `folder`.
pub fn image_beside(folder: &Path, name: &str) -> Result<Image> {
    Found::beside(Path::new(".").join(folder).canonicalize().ok().as_deref()).load(name)
}

fn is_image_file(path: &str) -> bool {
    let extension = Some(path).filter(|path| path.len() <= LONGEST_PATH).and_then(|path| path.rsplit_once('.'));
    extension.is_some_and(|(_, extension)| EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension)))
}
