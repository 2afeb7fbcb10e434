//! Does the output answer the question as a reference does?
//!
//! Entailment is asked both ways. An output with more detail covers its reference; one with less follows from it.

use std::collections::BTreeSet;

use assize_core::Result;
use futures::future::{try_join, try_join_all};

use super::{
    Reading,
    claims::claims,
    doubts::{self, polarity},
    reader::{Odds, PASSAGE_TOKENS, Reader, answered, entails, passages, responds},
    text::{among, is_fragment, is_number, plain, quote, stems, words},
};

/// Words that can bring in a second answer.
const CONNECTIVES: &str = "and or also plus alternatively";
const MONTHS: &str = "january february march april may june july august september october november december";
/// Log-odds at which the model clearly says yes.
const CLEAR: f64 = 1.5;
/// Log-odds of relevance below which a text is no answer to the question.
const NO_ANSWER: f64 = -1.5;

/// The output or a reference, split both ways: to be checked, and to check against.
struct Answer<'a> {
    text: &'a str,
    claims: Vec<String>,
    passages: Vec<String>,
}

impl<'a> Answer<'a> {
    fn new(reader: &Reader, text: &'a str) -> Result<Self> {
        let passages = passages(&reader.sentences(text)?, PASSAGE_TOKENS);
        let claims = Some(claims(reader, text)?).filter(|claims| !claims.is_empty());
        Ok(Self { text, claims: claims.unwrap_or_else(|| passages[..passages.len().min(1)].to_vec()), passages })
    }

    /// For each claim of `other`, what the closest of these passages says of it.
    async fn check(
        &self,
        reader: &Reader<'_>,
        other: &Answer<'_>,
        frame: impl Fn(&str) -> String,
    ) -> Result<Vec<Odds>> {
        let known: Vec<_> = self.passages.iter().map(|passage| stems(passage)).collect();
        let prompt = |claim: &String| {
            let wanted = stems(claim);
            let closest = self.passages.iter().zip(&known).min_by_key(|(_, known)| wanted.difference(known).count());
            entails(&frame(closest.map_or("", |(passage, _)| passage)), &frame(claim))
        };
        reader.odds(other.claims.iter().map(prompt).collect()).await
    }
}

pub async fn read(reader: &Reader<'_>, input: &str, references: &[&str], output: &str) -> Result<Reading> {
    let question = reader.question(input)?;
    let output = Answer::new(reader, output)?;
    let references = references.iter().map(|reference| Answer::new(reader, reference)).collect::<Result<Vec<_>>>()?;
    let covered =
        references.iter().map(|reference| output.check(reader, reference, |text| format!("{question} {text}")));
    let covered = try_join_all(covered).await?;
    let scored = references.iter().zip(covered).map(|(reference, odds)| (reference, least(&odds, |odds| odds.yes)));
    let Some((reference, covers)) = scored.max_by(|a, b| a.1.total_cmp(&b.1)) else {
        return Ok(Reading::unsure("There is no reference."));
    };
    let relevant = reader.best(output.passages.iter().map(|passage| responds(&question, passage)).collect());
    let (backward, (_, relevant)) =
        try_join(reference.check(reader, &output, |text| answered(&question, text)), relevant).await?;
    let (follows, agrees) = (least(&backward, |odds| odds.yes), least(&backward, |odds| -odds.no));

    let weakest =
        output.claims.iter().zip(&backward).max_by(|a, b| a.1.no.total_cmp(&b.1.no)).map_or("", |(claim, _)| claim);
    let evidence = format!("Answer: {} Closest reference: {}", quote(weakest), quote(reference.text));
    let features = vec![covers, follows, agrees, relevant, f64::from(is_fragment(output.text))];
    let mut reading = Reading::measured("correctness", features, evidence);
    reading.issue = format!("Differs from the reference: {}", quote(weakest));
    if output.passages.len() > 1 || reference.passages.len() > 1 {
        reading.against_failing = Some("the answers are too long to be compared as wholes".into());
    }
    if covers.max(follows) < -1.0 {
        return Ok(reading);
    }
    reading.against_passing = if relevant < NO_ANSWER && follows < CLEAR {
        Some("the output may answer another question".into())
    } else if let Some(doubt) = doubt_wording(input, reference.text, output.text, covers, follows) {
        Some(doubt)
    } else if let Some(doubt) = doubt_roles(reader, reference, &output).await? {
        Some(doubt)
    } else {
        second_answer(reader, &question, &references, &output).await?
    };
    Ok(reading)
}

fn least(odds: &[Odds], value: impl Fn(&Odds) -> f64) -> f64 {
    odds.iter().map(value).fold(f64::INFINITY, f64::min)
}

/// Whether two answers are the same but for case, articles, spacing and closing punctuation.
pub fn is_exact(output: &str, reference: &str) -> bool {
    let essence = |text: &str| {
        let text = plain(text).to_lowercase();
        let words: Vec<_> = text.split(' ').map(|word| word.trim_end_matches(['.', ',']).trim_matches('"')).collect();
        // Only a leading article: "vitamin A" is not "vitamin".
        let skip = usize::from(words.len() > 1 && among("the", words[0]));
        words[skip..].join(" ").trim().to_owned()
    };
    let output = essence(output);
    !output.is_empty() && output == essence(reference)
}

fn doubt_wording(input: &str, reference: &str, output: &str, covers: f64, follows: f64) -> Option<String> {
    let (given, said) = (format!("{input} {reference}"), format!("{input} {output}"));
    if polarity(reference).is_some() && doubts::is_unconnected(output, &stems(&given)) {
        return Some("the output says neither yes nor no".into());
    }
    if doubts::is_refusal(output) && !doubts::is_refusal(reference) {
        return Some("the output may be declining to answer".into());
    }
    if let Some((figure, expected)) = doubts::new_figure(output, &given).zip(doubts::new_figure(reference, &said)) {
        return Some(format!("the output has the figure {figure} and lacks the reference's {expected} in its unit"));
    }
    if let Some((name, expected)) =
        doubts::new_name(output, &stems(&given)).zip(doubts::new_name(reference, &stems(&said)))
    {
        return Some(format!("the output has {} and lacks the reference's {}", quote(&name), quote(&expected)));
    }
    if polarity(output).zip(polarity(reference)).is_some_and(|(a, b)| a != b) {
        return Some("one of the output and the reference says yes, and the other no".into());
    }
    if follows < CLEAR && doubts::negates(output) && !doubts::negates(&given) && polarity(reference).is_none() {
        return Some("the output has a negation that the reference lacks".into());
    }
    let partial = covers < 0.5 && (words(reference).contains(&"and") || stems(output).is_subset(&stems(input)));
    partial.then(|| "the output may give only part of the reference's answer".into())
}

async fn doubt_roles(reader: &Reader<'_>, reference: &Answer<'_>, output: &Answer<'_>) -> Result<Option<String>> {
    let pairs = output.claims.iter().flat_map(|claim| reference.passages.iter().map(move |passage| (claim, passage)));
    let doubts = try_join_all(pairs.map(|(claim, passage)| reader.doubt_roles(claim, passage))).await?;
    Ok(doubts.into_iter().flatten().next())
}

/// A doubt if some clause of the output is in no reference, yet would answer the question by itself.
async fn second_answer(
    reader: &Reader<'_>,
    question: &str,
    references: &[Answer<'_>],
    output: &Answer<'_>,
) -> Result<Option<String>> {
    let asked = stems(question);
    let expected: Vec<BTreeSet<_>> = references.iter().map(|reference| &stems(reference.text) - &asked).collect();
    let mut clauses: Vec<_> = output.claims.iter().flat_map(|claim| clauses(claim)).collect();
    if clauses.len() < 2 {
        return Ok(None);
    }
    clauses.retain(|clause| {
        let said = &stems(clause) - &asked;
        let is_new = said.iter().any(|stem| !expected.iter().any(|expected| expected.contains(stem)));
        is_new && !among("yes no", clause) && !expected.iter().any(|expected| expected.is_subset(&said))
    });
    let sources = || references.iter().flat_map(|reference| &reference.passages);
    let relevance = reader.odds(clauses.iter().map(|clause| responds(question, clause)).collect()).await?;
    for (clause, _) in clauses.iter().zip(relevance).filter(|(_, odds)| odds.yes > NO_ANSWER) {
        let prompts = sources().map(|source| entails(&answered(question, source), &answered(question, clause)));
        if reader.best(prompts.collect()).await?.1 < 0.5 {
            return Ok(Some(format!("{} may be a further answer, which no reference gives", quote(clause))));
        }
    }
    Ok(None)
}

/// A sentence cut wherever another answer could start. In a full sentence with no connective, commas only add detail.
fn clauses(sentence: &str) -> Vec<String> {
    let sentence =
        plain(sentence).replace(" as well as ", " and ").replace(" along with ", " and ").replace(" & ", " and ");
    let is_list = words(&sentence).iter().any(|word| among(CONNECTIVES, word)) || sentence.split(',').all(is_fragment);
    let marks: &[char] = if is_list { &[',', ';', '/', '(', ')'] } else { &[';', '/'] };
    let sentence = without_date_commas(&sentence);
    let clauses = sentence.split(marks).flat_map(|part| {
        let words: Vec<_> = part.split_whitespace().collect();
        words.split(|word| among(CONNECTIVES, word)).map(|clause| clause.join(" ")).collect::<Vec<_>>()
    });
    clauses.filter(|clause| clause.contains(char::is_alphanumeric)).collect()
}

/// "July 4, 1960" is one answer.
fn without_date_commas(sentence: &str) -> String {
    let mut kept = String::new();
    for part in sentence.split(',') {
        let is_date = matches!(
            (&words(&kept)[..], words(part).first()),
            ([.., month, day], Some(year)) if among(MONTHS, month) && day.len() <= 2 && year.len() == 4 && is_number(year)
        );
        kept.extend([if is_date || kept.is_empty() { "" } else { "," }, part]);
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_cut_into_answers_and_a_date_or_an_aside_is_not() {
        assert_eq!(clauses("Canberra, Sydney"), ["Canberra", "Sydney"]);
        assert_eq!(clauses("It was July 4, 1960 or 1959."), ["It was July 4 1960", "1959."]);
        assert_eq!(clauses("It was written by Jane Austen, a novelist.").len(), 1);
    }

    #[test]
    fn an_exact_match_ignores_only_what_cannot_change_the_meaning() {
        for (output, reference) in [("the  Beatles.", "Beatles"), ("two", "2"), ("1,250", "1250"), ("北京", "北京")]
        {
            assert!(is_exact(output, reference), "{output}");
        }
        for (output, reference) in
            [("-5", "5"), ("1.5", "15"), ("C++", "C"), ("A negative", "negative"), ("$5", "£5"), (".", "")]
        {
            assert!(!is_exact(output, reference), "{output}");
        }
    }
}
