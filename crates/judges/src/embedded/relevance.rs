//! Does the output address the input?

use assize_core::Result;

use super::{
    Reading, doubts,
    reader::{PASSAGE_TOKENS, Reader, passages, responds},
    text::{is_fragment, is_request, quote},
};

/// The most passages of a long input that an output is held against.
const MOST_PASSAGES: usize = 4;

pub async fn read(reader: &Reader<'_>, input: &str, output: &str) -> Result<Reading> {
    let asked = reader.sentences(input)?;
    let question = reader.question(input)?;
    let mut inputs = passages(&asked, PASSAGE_TOKENS);
    let long = inputs.len() > 1;
    if inputs.len() > MOST_PASSAGES {
        // The task stands before or after the material that it is about.
        inputs.drain(MOST_PASSAGES / 2..inputs.len() - MOST_PASSAGES / 2);
    } else if asked.len() == 1 && !question.is_empty() {
        inputs = vec![question];
    }
    let outputs = passages(&reader.sentences(output)?, PASSAGE_TOKENS);
    let prompts = outputs.iter().flat_map(|output| inputs.iter().map(|input| responds(input, output)));
    let (index, odds) = reader.best(prompts.collect()).await?;

    // The model's odds mean different things for a bare name, an answer in full, and a turn in a conversation.
    let asks = asked.iter().any(|sentence| is_request(&sentence.text));
    let (scale, features) = if is_fragment(output) {
        ("relevance of a fragment", vec![odds])
    } else if asks && asked.len() == 1 {
        ("relevance to a question", vec![odds])
    } else {
        ("relevance in conversation", vec![odds, f64::from(asks)])
    };
    let (part, passage) = (&inputs[index % inputs.len()], &outputs[index / inputs.len()]);
    let mut reading =
        Reading::measured(scale, features, format!("Input: {} Response: {}", quote(part), quote(passage)));
    reading.issue = "The output does not address the input".into();
    reading.against_failing = long.then(|| "the input is too long to be read as a whole".into());
    if doubts::only_repeats(output, input) {
        reading.against_passing = Some("the output only repeats the input".into());
    } else if doubts::is_refusal(output) {
        reading.against_passing = Some("the output may be declining to answer".into());
    }
    Ok(reading)
}
