//! Puts yes/no questions to the model, and cuts long texts into pieces that fit its window.

use std::{
    path::Path,
    sync::atomic::{AtomicU64, Ordering},
};

use assize_core::{Error, Result};
use assize_t5::{Model, Pool, Precision, Tokenizer};

use super::{
    doubts,
    text::{is_request, lines, plain, sentences, without_bullet},
};

/// The model answers "yes", "no" or "it is not possible to tell", in either case.
const ANSWERS: [&str; 6] = ["yes", "Yes", "no", "No", "it", "It"];

/// The most tokens of a sentence, of a question and of a passage. Every prompt built from them fits the window.
const SENTENCE_TOKENS: usize = 96;
const QUESTION_TOKENS: usize = 64;
pub const PASSAGE_TOKENS: usize = 200;

/// How much likelier, in log-odds, a claim must be than itself with two roles exchanged.
const ROLE_MARGIN: f64 = 1.0;

pub struct Loaded {
    tokenizer: Tokenizer,
    pool: Pool,
}

impl Loaded {
    pub fn from(folder: &Path) -> assize_t5::Result<Self> {
        let tokenizer = Tokenizer::load(folder)?;
        let answers = tokenizer.tokens(&ANSWERS.join(" "))?;
        let pool = Pool::start(Model::load(folder, &answers, Precision::fastest())?)?;
        Ok(Self { tokenizer, pool })
    }
}

/// The model's answer to one prompt, as log-odds.
#[derive(Debug, Clone, Copy)]
pub struct Odds {
    /// Of "yes" against any other answer.
    pub yes: f64,
    /// Of "no" against any other answer.
    pub no: f64,
}

/// A sentence or a passage, and its length in tokens.
#[derive(Debug, Clone)]
pub struct Piece {
    pub text: String,
    pub tokens: usize,
}

/// The model, for the length of one question.
pub struct Reader<'a> {
    model: &'a Loaded,
    tokens: AtomicU64,
}

pub fn entails(premise: &str, hypothesis: &str) -> String {
    format!("Premise: {premise}\nHypothesis: {hypothesis}\nDoes the premise entail the hypothesis?")
}

/// An answer of a few words as a statement.
pub fn answered(question: &str, answer: &str) -> String {
    format!("The answer to \"{question}\" is: {answer}")
}

pub fn responds(input: &str, output: &str) -> String {
    format!("Question: {input}\nResponse: {output}\nIs the response relevant to the question?")
}

impl<'a> Reader<'a> {
    pub fn new(model: &'a Loaded) -> Self {
        Self { model, tokens: AtomicU64::new(0) }
    }

    pub fn tokens_read(&self) -> u64 {
        self.tokens.load(Ordering::Relaxed)
    }

    pub async fn odds(&self, prompts: Vec<String>) -> Result<Vec<Odds>> {
        let prompts = prompts.iter().map(|prompt| self.model.tokenizer.prompt(&plain(prompt)));
        let prompts = prompts.collect::<Result<Vec<_>, _>>().map_err(failed)?;
        self.tokens.fetch_add(prompts.iter().map(|prompt| prompt.len() as u64).sum(), Ordering::Relaxed);
        let logits = self.model.pool.logits(prompts).await.map_err(failed)?;
        let odds = |logits: &Vec<f32>| {
            let weights: Vec<f64> =
                logits.chunks(2).map(|pair| pair.iter().map(|x| f64::from(*x).exp()).sum()).collect();
            match weights[..] {
                [yes, no, unsure] if (yes + no + unsure).is_normal() => {
                    Ok(Odds { yes: (yes / (no + unsure)).ln(), no: (no / (yes + unsure)).ln() })
                }
                _ => Err(failed("its weights or its vocabulary are damaged")),
            }
        };
        logits.iter().map(odds).collect()
    }

    /// The place and the log-odds of the prompt most likely to be answered "yes".
    pub async fn best(&self, prompts: Vec<String>) -> Result<(usize, f64)> {
        let scores = self.odds(prompts).await?.into_iter().map(|odds| odds.yes).enumerate();
        scores.reduce(|best, next| if next.1 > best.1 { next } else { best }).ok_or_else(|| failed("it had no text"))
    }

    /// A doubt if `claim` may have the roles of `source` swapped, and the model cannot tell which way they go.
    pub async fn doubt_roles(&self, claim: &str, source: &str) -> Result<Option<String>> {
        let Some(exchanged) = doubts::with_roles_exchanged(claim, source) else { return Ok(None) };
        let odds = self.odds(vec![entails(source, claim), entails(source, &exchanged)]).await?;
        Ok((odds[0].yes < odds[1].yes + ROLE_MARGIN).then(|| "two roles or figures may have changed places".into()))
    }

    pub fn piece(&self, text: impl Into<String>) -> Result<Piece> {
        let text = text.into();
        Ok(Piece { tokens: self.model.tokenizer.tokens(&plain(&text)).map_err(failed)?.len(), text })
    }

    /// Every sentence of `text`, the very long ones in several parts.
    pub fn sentences(&self, text: &str) -> Result<Vec<Piece>> {
        let mut pieces = Vec::new();
        for line in lines(text) {
            let first = pieces.len();
            for sentence in sentences(without_bullet(&line)) {
                self.halve(sentence, &mut pieces)?;
            }
            // Without a stop, a list's items would run together in a passage.
            if let Some(last) = pieces[first..].last_mut().filter(|last| last.text.ends_with(char::is_alphanumeric)) {
                last.text.push('.');
                last.tokens += 1;
            }
        }
        Ok(pieces)
    }

    fn halve(&self, text: &str, pieces: &mut Vec<Piece>) -> Result<()> {
        // Longer text cannot fit, and counting its tokens at every level would be slow.
        if text.len() <= 16 * SENTENCE_TOKENS {
            let piece = self.piece(text)?;
            if piece.tokens <= SENTENCE_TOKENS {
                pieces.push(piece);
                return Ok(());
            }
        }
        let (quarter, middle) = (text.len() / 4, text.floor_char_boundary(text.len() / 2));
        let near = |mark: &str| {
            let ends = text.match_indices(mark).map(|(start, _)| start + mark.len());
            ends.filter(|end| end.abs_diff(middle) < quarter).min_by_key(|end| end.abs_diff(middle))
        };
        let (left, right) = text.split_at(["; ", ", ", " "].into_iter().find_map(near).unwrap_or(middle));
        self.halve(left, pieces)?;
        self.halve(right, pieces)
    }

    /// What `input` asks, in few enough tokens to stand beside an answer: all of it, or else its last request.
    pub fn question(&self, input: &str) -> Result<String> {
        let sentences = self.sentences(input)?;
        if sentences.iter().map(|sentence| sentence.tokens).sum::<usize>() <= QUESTION_TOKENS {
            let input = input.trim();
            let mark = if input.ends_with(char::is_alphanumeric) { "?" } else { "" };
            let whole = self.piece(format!("{input}{mark}"))?;
            if whole.tokens <= QUESTION_TOKENS {
                return Ok(whole.text);
            }
        }
        let mut requests =
            sentences.into_iter().filter(|piece| piece.tokens <= QUESTION_TOKENS && is_request(&piece.text));
        Ok(requests.next_back().map(|piece| piece.text).unwrap_or_default())
    }
}

/// Runs of sentences of at most `limit` tokens. Each starts with the last sentence of the one before, if it fits.
pub fn passages(sentences: &[Piece], limit: usize) -> Vec<String> {
    let (mut passages, mut start) = (Vec::new(), 0);
    while start < sentences.len() {
        let (mut end, mut tokens) = (start + 1, sentences[start].tokens);
        while let Some(next) = sentences.get(end).filter(|next| tokens + next.tokens <= limit) {
            tokens += next.tokens;
            end += 1;
        }
        passages.push(joined(&sentences[start..end]));
        let overlaps =
            end - start > 1 && sentences.get(end).is_some_and(|next| sentences[end - 1].tokens + next.tokens <= limit);
        start = end - usize::from(overlaps);
    }
    passages
}

pub fn joined<'a>(pieces: impl IntoIterator<Item = &'a Piece>) -> String {
    pieces.into_iter().map(|piece| piece.text.as_str()).collect::<Vec<_>>().join(" ")
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::unavailable(format!("the embedded model failed: {cause}"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn passages_hold_every_sentence_and_keep_to_the_limit(lengths in prop::collection::vec(1..97usize, 0..40)) {
            let piece = |(index, &tokens): (usize, &usize)| Piece { text: index.to_string(), tokens };
            let sentences: Vec<_> = lengths.iter().enumerate().map(piece).collect();
            let mut seen = Vec::new();
            for passage in passages(&sentences, 120) {
                let indices: Vec<usize> = passage.split(' ').map(|index| index.parse().unwrap()).collect();
                prop_assert!(indices.iter().map(|index| lengths[*index]).sum::<usize>() <= 120);
                seen.extend(indices);
            }
            seen.dedup();
            prop_assert_eq!(seen, (0..lengths.len()).collect::<Vec<_>>());
        }
    }
}
