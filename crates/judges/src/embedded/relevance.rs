//! Does the output address the input?

use assize_core::Result;

use super::{
    Reading, doubts,
    reader::{PASSAGE_TOKENS, Reader, passages, responds},
    text::{among, is_fragment, is_request, quote, words},
};

/// The most passages of a long input that an output is held against.
const MOST_PASSAGES: usize = 4;
/// What a yes/no question starts with.
const AUXILIARIES: &str = "is are was were do does did can could should would will may must has have";

pub async fn read(reader: &Reader<'_>, input: &str, output: &str) -> Result<Reading> {
    let asked = reader.sentences(input)?;
    let question = reader.question(input)?;
    let yes_or_no = words(&question).first().is_some_and(|word| among(AUXILIARIES, word));
    let mut inputs = passages(&asked, PASSAGE_TOKENS);
    let long = inputs.len() > 1;
    if inputs.len() > MOST_PASSAGES {
        // The task stands before or after the material that it is about.
        inputs.drain(MOST_PASSAGES / 2..inputs.len() - MOST_PASSAGES / 2);
    } else if asked.len() == 1 && !question.is_empty() {
        inputs = vec![question];
    }
    let outputs = passages(&reader.sentences(output)?, PASSAGE_TOKENS);
    // The model takes a "no" for its own answer, though it is just as relevant as a "yes".
    let affirmed: Vec<_> = outputs.iter().filter(|_| yes_or_no).map(|output| affirmed(output)).collect();
    let variants = outputs.iter().chain(affirmed.iter().filter(|_| affirmed != outputs));
    let prompts = variants.flat_map(|output| inputs.iter().map(|input| responds(input, output)));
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
    let (part, passage) = (&inputs[index % inputs.len()], &outputs[index / inputs.len() % outputs.len()]);
    let mut reading =
        Reading::measured(scale, features, format!("Input: {} Response: {}", quote(part), quote(passage)));
    reading.issue = "The output does not address the input".into();
    reading.against_failing = long.then(|| "the input is too long to be read as a whole".into());
    if asks && doubts::polarity(output).is_some() {
        reading.against_failing = Some("the model cannot tell whether a yes or a no fits the question".into());
    }
    if doubts::only_repeats(output, input) {
        reading.against_passing = Some("the output only repeats the input".into());
    } else if doubts::is_refusal(output) {
        reading.against_passing = Some("the output may be declining to answer".into());
    }
    Ok(reading)
}

/// `text` with its negations taken out.
fn affirmed(text: &str) -> String {
    let affirm = |chunk: &str| {
        let word = chunk.trim_end_matches(['.', ',', ';', ':', '!']);
        let stop = &chunk[word.len()..];
        let word = match word.to_lowercase().replace('’', "'").as_str() {
            "no" if stop.is_empty() => "a".to_owned(),
            "no" => "Yes".to_owned(),
            "not" | "never" => return None,
            "cannot" | "can't" => "can".to_owned(),
            "won't" => "will".to_owned(),
            lower => lower.strip_suffix("n't").unwrap_or(word).to_owned(),
        };
        Some(word + stop)
    };
    text.split(' ').filter_map(affirm).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn affirming_changes_only_negations() {
        assert_eq!(affirmed("No, there is no fee, and it isn't due."), "Yes, there is a fee, and it is due.");
        assert_eq!(affirmed("Norway does not, notably."), "Norway does notably.");
        assert_eq!(affirmed("It is  free."), "It is  free.");
    }
}
