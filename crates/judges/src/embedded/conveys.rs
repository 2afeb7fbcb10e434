//! Does the output convey one item of a gold answer, in any words?

use assize_core::Result;

use super::{
    Reading, doubts,
    reader::{Piece, Reader, entails, passages},
    text::quote,
};

/// Short passages, since one line of a long list gets lost among the others.
const PASSAGE_TOKENS: usize = 128;

pub async fn read(reader: &Reader<'_>, output: &str, item: &str) -> Result<Reading> {
    let passages = passages(&reader.sentences(output)?, PASSAGE_TOKENS);
    let mut weakest: Option<Reading> = None;
    let mut doubt = None;
    for part in reader.sentences(item)? {
        let reading = read_part(reader, &passages, &part).await?;
        doubt = doubt.or_else(|| reading.against_passing.clone());
        if weakest.as_ref().is_none_or(|weakest| reading.features < weakest.features) {
            weakest = Some(reading);
        }
    }
    let weakest = weakest.unwrap_or_else(|| Reading::unsure("The item has no words."));
    Ok(Reading { against_passing: doubt, ..weakest })
}

async fn read_part(reader: &Reader<'_>, passages: &[String], item: &Piece) -> Result<Reading> {
    let (index, whole) = reader.best(passages.iter().map(|passage| entails(passage, &item.text)).collect()).await?;
    let passage = &passages[index];
    let sentences = reader.sentences(passage)?;
    let (index, alone) = reader.best(sentences.iter().map(|piece| entails(&piece.text, &item.text)).collect()).await?;
    let closest = &sentences[index].text;
    // An item that spans sentences is in no single one, which then must not count against it.
    let odds = if whole > 1.5 { whole.max(alone) } else { whole.midpoint(alone) };
    let mut reading = Reading::measured("conveys", vec![odds], format!("Closest in the output: {}", quote(closest)));
    reading.issue = format!("Not conveyed: {}", quote(&item.text));
    reading.against_passing = match doubts::new_figure(&item.text, passage) {
        Some(figure) => Some(format!("the figure {figure} is not in that passage, or has another unit there")),
        None => reader.doubt_roles(&item.text, closest).await?,
    };
    Ok(reading)
}
