//! Does the context support every claim in the output? The weakest claim decides.

use std::collections::BTreeSet;

use assize_core::Result;
use futures::future::try_join_all;

use super::{
    Reading,
    claims::claims,
    doubts,
    reader::{PASSAGE_TOKENS, Piece, Reader, answered, entails, joined, passages},
    text::{among, is_fragment, is_request, quote, stems, words},
};

/// A claim with these log-odds is not checked against further passages.
const SUPPORTED: f64 = 2.0;
/// The most passages that one claim is checked against.
const MOST_PASSAGES: usize = 48;

struct Context {
    sentences: Vec<(Piece, BTreeSet<String>)>,
    passages: Vec<(String, BTreeSet<String>)>,
}

/// A claim, and the best support found for it so far.
struct Support<'a> {
    claim: &'a str,
    hypothesis: String,
    odds: f64,
    passage: String,
    /// The passages not yet tried, closest first.
    untried: Vec<&'a str>,
}

pub async fn read(reader: &Reader<'_>, input: &str, context: &str, output: &str) -> Result<Reading> {
    let claims = with_antecedents(claims(reader, output)?, reader)?;
    if claims.is_empty() || (doubts::is_refusal(output) && !doubts::is_refusal(context)) {
        return Ok(Reading::unsure("The output makes no claim that could be checked."));
    }
    let indexed = Context::new(reader.sentences(context)?);
    let question = reader.question(input)?;
    let needs_question = is_fragment(output) && is_request(&question);
    let supports = claims.iter().map(|claim| {
        indexed.support(reader, claim, if needs_question { answered(&question, claim) } else { claim.clone() })
    });
    let mut supports = try_join_all(supports).await?;
    // Shared words chose the passages so far. A claim fails only once the others have had their turn too.
    loop {
        supports.sort_by(|a, b| a.odds.total_cmp(&b.odds));
        if supports[0].odds >= SUPPORTED || supports[0].untried.is_empty() {
            break;
        }
        let untried = std::mem::take(&mut supports[0].untried);
        supports[0].consider(reader, &untried).await?;
    }

    let weakest = &supports[0];
    let subject = if supports.len() == 1 { "Claim" } else { "Weakest claim" };
    let closest = indexed.closest_sentence(weakest);
    let evidence = format!("{subject}: {} Closest in the context: {}", quote(weakest.claim), quote(closest));
    let mut reading = Reading::measured("faithfulness", vec![weakest.odds], evidence);
    reading.issue = format!("Not supported by the context: {}", quote(weakest.claim));
    if indexed.passages.len() > MOST_PASSAGES {
        reading.against_failing = Some(format!("only the {MOST_PASSAGES} closest passages of the context were read"));
    }
    if weakest.odds > -1.0 {
        let known = stems(&format!("{input} {context}"));
        reading.against_passing = if needs_question && doubts::is_unconnected(output, &known) {
            Some("no word of the output is in the context".into())
        } else {
            doubt(reader, &supports, &known).await?
        };
    }
    Ok(reading)
}

/// Adds each sentence that opens with a pronoun again, after the one that says what it stands for.
fn with_antecedents(mut claims: Vec<String>, reader: &Reader) -> Result<Vec<String>> {
    for index in 1..claims.len() {
        if words(&claims[index]).first().is_some_and(|word| among("he she it they his her its their", word)) {
            let pair = reader.piece(claims[index - 1..=index].join(" "))?;
            claims.extend((pair.tokens <= PASSAGE_TOKENS / 2).then_some(pair.text));
        }
    }
    Ok(claims)
}

async fn doubt(reader: &Reader<'_>, supports: &[Support<'_>], known: &BTreeSet<String>) -> Result<Option<String>> {
    for Support { claim, passage, .. } in supports {
        let doubt = if let Some(figure) = doubts::new_figure(claim, passage) {
            Some(format!("the figure {figure} is not in the supporting passage, or has another unit there"))
        } else if let Some(name) = doubts::new_name(claim, known) {
            Some(format!("{} is not in the context", quote(&name)))
        } else {
            reader.doubt_roles(claim, passage).await?
        };
        if let Some(doubt) = doubt {
            return Ok(Some(format!("in {}, {doubt}", quote(claim))));
        }
    }
    Ok(None)
}

impl Context {
    fn new(sentences: Vec<Piece>) -> Self {
        let passages = passages(&sentences, PASSAGE_TOKENS).into_iter().map(|text| (stems(&text), text));
        Self {
            passages: passages.map(|(stems, text)| (text, stems)).collect(),
            sentences: sentences.into_iter().map(|piece| (piece.clone(), stems(&piece.text))).collect(),
        }
    }

    /// Checks a claim against the closest passage and, as it may draw on several, the closest sentences together.
    async fn support<'a>(&'a self, reader: &Reader<'_>, claim: &'a str, hypothesis: String) -> Result<Support<'a>> {
        let wanted = stems(&hypothesis);
        let mut ranked: Vec<_> = self.passages.iter().collect();
        ranked.sort_by_cached_key(|(_, stems)| wanted.difference(stems).count());
        let mut untried: Vec<_> = ranked.into_iter().take(MOST_PASSAGES).map(|(text, _)| text.as_str()).collect();
        let digest = (untried.len() > 1).then(|| self.digest(wanted)).filter(|digest| !digest.is_empty());
        let first: Vec<_> = untried.drain(..untried.len().min(1)).chain(digest.as_deref()).collect();
        let mut support = Support { claim, hypothesis, odds: f64::NEG_INFINITY, passage: String::new(), untried };
        support.consider(reader, &first).await?;
        Ok(support)
    }

    /// Up to three sentences that between them have most of the `wanted` words, in their own order.
    fn digest(&self, mut wanted: BTreeSet<String>) -> String {
        let (mut chosen, mut room) = (BTreeSet::new(), PASSAGE_TOKENS);
        for _ in 0..3 {
            let fitting = self.sentences.iter().enumerate().filter(|(_, (piece, _))| piece.tokens <= room);
            let shared = fitting.map(|(index, (_, stems))| (wanted.intersection(stems).count(), index));
            let Some((1.., index)) = shared.max() else { break };
            let (piece, stems) = &self.sentences[index];
            wanted.retain(|stem| !stems.contains(stem));
            room -= piece.tokens;
            chosen.insert(index);
        }
        joined(chosen.into_iter().map(|index| &self.sentences[index].0))
    }

    fn closest_sentence(&self, support: &Support) -> &str {
        let wanted = stems(&support.hypothesis);
        let closest = self.sentences.iter().min_by_key(|(_, stems)| wanted.difference(stems).count());
        closest.map_or("", |(piece, _)| &piece.text)
    }
}

impl Support<'_> {
    async fn consider(&mut self, reader: &Reader<'_>, passages: &[&str]) -> Result<()> {
        let (index, odds) =
            reader.best(passages.iter().map(|passage| entails(passage, &self.hypothesis)).collect()).await?;
        if odds > self.odds {
            (self.odds, self.passage) = (odds, passages[index].to_owned());
        }
        Ok(())
    }
}
