//! The images that a row names in columns of their own, or in its texts.

use assize_core::{
    Case,
    image::{INPUT_COLUMNS, OUTPUT_COLUMNS, starts_as_base64},
};
use serde_json::Value;

use super::lists;
use crate::{
    chat::Found,
    row::{Cell, same_name},
};

/// Where an image goes in the texts of LLaVA and ShareGPT data.
const PLACE: &str = "<image>";

/// Moves the images of the case's other columns into its texts. A column that holds something else stays as it is.
pub(super) fn add(case: &mut Case, found: &mut Found<'_>) {
    let rival = case.rival.iter_mut().map(|rival| &mut rival.output);
    [&mut case.input, &mut case.output].into_iter().chain(rival).for_each(|text| found.named_files(text));
    for marker in take(case, &INPUT_COLUMNS, found) {
        let (mut is_placed, mut has_place) = (false, false);
        case.edit_texts(&mut |text| {
            is_placed |= text.contains(&marker);
            has_place |= text.contains(PLACE);
        });
        match (is_placed, has_place) {
            (true, _) => {}
            (false, true) => place(case, &marker),
            (false, false) => append(&mut case.input, &marker),
        }
    }
    for marker in take(case, &OUTPUT_COLUMNS, found) {
        append(&mut case.output, &marker);
    }
}

/// Puts `marker` in the first open place.
fn place(case: &mut Case, marker: &str) {
    let open = case.history.iter_mut().find(|message| message.text().contains(PLACE));
    match open {
        Some(message) => *message = assize_core::Message::new(&message.role, message.text().replacen(PLACE, marker, 1)),
        None if case.input.contains(PLACE) => case.input = case.input.replacen(PLACE, marker, 1),
        None => append(&mut case.input, marker),
    }
}

fn append(text: &mut String, marker: &str) {
    text.extend([if text.is_empty() { "" } else { "\n" }, marker]);
}

/// The markers of the images in the columns with these `names`.
fn take(case: &mut Case, names: &[&str], found: &mut Found<'_>) -> Vec<String> {
    let mut markers = Vec::new();
    case.extra.retain(|header, value| {
        if !names.iter().any(|name| same_name(name, header)) {
            return true;
        }
        let images = match lists::structured(Cell::from(value.clone())) {
            Some(Value::Array(images)) => images,
            other => Vec::from_iter(other),
        };
        let images: Vec<_> = images.iter().map(location).collect();
        let holds_images = !images.is_empty() && images.iter().all(Option::is_some);
        markers.extend(images.into_iter().flatten().filter(|_| holds_images).map(|image| found.image(image)));
        !holds_images
    });
    markers.retain(|marker| !marker.is_empty());
    markers
}

/// Hugging Face's data sets hold an image as `bytes` and `path`.
fn location(image: &Value) -> Option<&str> {
    let name = image.as_str().or_else(|| ["bytes", "url", "path"].iter().find_map(|key| image[key].as_str()))?;
    (starts_as_base64(name) || Found::is_image(name)).then_some(name)
}
