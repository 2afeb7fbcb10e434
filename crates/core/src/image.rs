//! The images of a case. Each stands in its text as a marker, such as `[image 3f9a1c7e]`, and is sent beside any
//! request that holds the marker. The marker comes from the image's hash, so texts differ where their images do.

use std::sync::{Arc, LazyLock};

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use regex::{Captures, Regex};
use serde::{Deserialize, Serialize, Serializer};

use crate::{Error, Key, Result, text::shorten};

/// The most that one image may take, which is what every provider accepts, and all the images of one case.
pub const MOST_BYTES: usize = 5 << 20;
const MOST_BYTES_IN_CASE: usize = 40 << 20;
const MOST_IN_CASE: usize = 100;

/// The headers of columns that hold the images of the input, and those of the output.
pub const INPUT_COLUMNS: [&str; 7] =
    ["images", "image", "image_path", "image_file", "image_url", "input_image", "input_images"];
pub const OUTPUT_COLUMNS: [&str; 2] = ["output_images", "output_image"];

/// Base64 that is shorter than this and is no image was written as an example.
const SHORTEST_DATA: usize = 100;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// A data URL with what stands before it, which tells Markdown and prose from code.
static DATA_URL: LazyLock<Regex> = LazyLock::new(|| {
    // Base64 may be wrapped at 76 or 64 characters.
    let data = r"((?:[A-Za-z0-9+/]{76}|[A-Za-z0-9+/]{64})\r?\n)*[A-Za-z0-9+/_-]+=*";
    let pattern = format!(r#"(url\(|["'`=])?(data:((?:image|audio|video|application)/[\w.+-]+);base64,{data})"#);
    Regex::new(&pattern).expect("the pattern is valid")
});

/// An image in a data URL, or the address of one that is elsewhere and is never fetched. It is written as its URL.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(from = "String")]
pub struct Image {
    key: Key,
    url: Arc<str>,
}

impl From<String> for Image {
    fn from(url: String) -> Self {
        Self { key: Key::of([&url]), url: url.into() }
    }
}

impl Serialize for Image {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.url)
    }
}

impl Image {
    /// Its type is told from its bytes, since providers refuse an image that is not of the type it claims.
    pub fn of_bytes(bytes: &[u8]) -> Result<Self> {
        let media_type = match bytes {
            _ if bytes.len() > MOST_BYTES => {
                return Err(Error::invalid(format!("an image is larger than the limit of {} MB", MOST_BYTES >> 20)));
            }
            [0x89, b'P', b'N', b'G', ..] => "image/png",
            [0xff, 0xd8, 0xff, ..] => "image/jpeg",
            [b'G', b'I', b'F', b'8', ..] => "image/gif",
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
            _ => return Err(Error::invalid("an image is not PNG, JPEG, GIF or WebP")),
        };
        Ok(format!("data:{media_type};base64,{}", BASE64.encode(bytes)).into())
    }

    /// From Base64 in either alphabet, with or without the start of a data URL.
    pub fn of_base64(text: &str) -> Result<Self> {
        let encoded = text.split_once(";base64,").map_or(text, |(_, encoded)| encoded).bytes();
        let standard = encoded.filter(|byte| !byte.is_ascii_whitespace()).map(|byte| match byte {
            b'-' => b'+',
            b'_' => b'/',
            other => other,
        });
        let bytes = BASE64.decode(standard.collect::<Vec<_>>());
        Self::of_bytes(&bytes.map_err(|_| Error::invalid("an image's data is not valid Base64"))?)
    }

    pub fn marker(&self) -> String {
        format!("[image {}]", hex::encode(&self.key.0[..4]))
    }

    pub fn key(&self) -> Key {
        self.key
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Its media type and its Base64, unless it is elsewhere.
    pub fn data(&self) -> Option<(&str, &str)> {
        self.url.strip_prefix("data:")?.split_once(";base64,")
    }

    /// Why no judge can be shown it.
    pub(crate) fn why_unseen(&self) -> Option<String> {
        self.data().is_none().then(|| {
            format!(
                "the image at {} is not fetched. Save it beside the cases, or judge without it: --withhold images",
                shorten(&self.url, 100)
            )
        })
    }
}

/// Adds `image` to those of a case, and gives its marker.
pub fn add(images: &mut Vec<Image>, image: Image) -> Result<String> {
    let marker = image.marker();
    if images.iter().any(|known| known.key == image.key) {
        return Ok(marker);
    }
    if images.len() == MOST_IN_CASE {
        return Err(Error::invalid(format!("it has more than the limit of {MOST_IN_CASE} images")));
    }
    if images.iter().chain([&image]).map(|image| image.url.len() / 4 * 3).sum::<usize>() > MOST_BYTES_IN_CASE {
        return Err(Error::invalid(format!("its images take more than the limit of {} MB", MOST_BYTES_IN_CASE >> 20)));
    }
    images.push(image);
    Ok(marker)
}

/// Whether `text` begins as the Base64 of an image does.
pub fn starts_as_base64(text: &str) -> bool {
    text.len() > 40 && ["iVBORw0KGgo", "/9j/", "R0lGOD", "UklGR"].iter().any(|start| text.starts_with(start))
}

/// Moves each data URL of `text` to `images`. One that is quoted as part of some code stays text.
pub(crate) fn lift(text: &mut String, images: &mut Vec<Image>) -> Result<()> {
    if starts_as_base64(text)
        && let Ok(image) = Image::of_base64(text)
    {
        *text = add(images, image)?;
    }
    if !text.contains(";base64,") {
        return Ok(());
    }
    let mut outcome = Ok(());
    let lifted = DATA_URL.replace_all(text, |found: &Captures| match (found.get(1), Image::of_base64(&found[2])) {
        (Some(_), _) => found[0].to_owned(),
        (None, Err(_)) if found[2].len() < SHORTEST_DATA => found[0].to_owned(),
        (None, Err(_)) if !found[3].starts_with("image") => {
            outcome = Err(Error::invalid(format!(
                "there is a file of the type `{}`, which assize cannot read",
                shorten(&found[3], 60)
            )));
            String::new()
        }
        (None, image) => image.and_then(|image| add(images, image)).unwrap_or_else(|error| {
            outcome = Err(error);
            String::new()
        }),
    });
    *text = lifted.into_owned();
    outcome
}
