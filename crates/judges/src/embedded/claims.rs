//! Splits an output into statements that can each be checked alone.

use assize_core::Result;

use super::{
    reader::Reader,
    text::{among, is_function_word, lines, without_bullet, words},
};

/// A sentence made only of these and function words is courtesy or signposting, and claims nothing.
const COURTESY: &str = "sure certainly course great good question thanks thank asking hello hi hope helps helpful let \
    me know any anything else other more further questions need help feel free ask happy glad like here summary answer \
    overview key main points details information following based according provided given context document text \
    passage brief short conclusion welcome please";

/// The longest heading or lead-in that is repeated before each item under it.
const LEAD_IN_TOKENS: usize = 32;

fn is_courtesy(sentence: &str) -> bool {
    let words = words(sentence);
    words.iter().any(|word| among(COURTESY, word))
        && words.iter().all(|word| is_function_word(word) || among(COURTESY, word))
}

/// The sentences of `text` that claim something. A list's items each carry its lead-in, as in "It causes: nausea".
pub fn claims(reader: &Reader, text: &str) -> Result<Vec<String>> {
    let lines = lines(text);
    let is_item = |line: &String| without_bullet(line) != line && !line.starts_with('#');
    let (mut claims, mut lead_in) = (Vec::new(), String::new());
    for (index, line) in lines.iter().enumerate() {
        let mut sentences = reader.sentences(line)?;
        sentences.retain(|sentence| !is_courtesy(&sentence.text));
        let introduces = line.starts_with('#') || line.trim_end_matches('*').ends_with(':');
        let next_lead_in =
            sentences.pop_if(|last| introduces && index + 1 < lines.len() && last.tokens <= LEAD_IN_TOKENS);
        // A bare "Yes." or "No." means nothing without the sentence after it.
        if let [first, second, ..] = &mut sentences[..]
            && first.tokens <= 4
        {
            second.text = format!("{} {}", first.text, second.text);
            sentences.remove(0);
        }
        let unused = !lead_in.is_empty() && !claims.last().is_some_and(|last: &String| last.starts_with(&lead_in));
        if sentences.is_empty() && unused {
            claims.push(lead_in.clone());
        } else if !is_item(line) && !unused {
            lead_in.clear();
        }
        claims.extend(sentences.into_iter().map(|sentence| format!("{lead_in}{}", sentence.text)));
        if introduces {
            lead_in =
                next_lead_in.map(|piece| format!("{}: ", piece.text.trim_matches(['*', ':', '.']))).unwrap_or_default();
        }
    }
    Ok(claims)
}
