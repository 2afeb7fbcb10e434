//! Trigger words: the cheap test that a sentence must pass before a rule's regex is compiled or run.

use std::collections::HashMap;

use super::text::normalise;

/// Numbered sets of words.
#[derive(Debug, Default)]
pub struct Triggers {
    sets: usize,
    sets_of_word: HashMap<String, Vec<usize>, foldhash::fast::RandomState>,
    /// Words of scripts that are written without spaces, which are looked for anywhere.
    unspaced: Vec<(String, usize)>,
}

/// The sets that have a word in one sentence.
#[derive(Default)]
pub struct Hits(Vec<bool>);

impl Hits {
    pub fn has_all(&self, sets: &[usize]) -> bool {
        sets.iter().all(|set| self.0[*set])
    }
}

impl Triggers {
    /// Adds a set and gives its number. The longest word of a phrase stands for it.
    pub fn add<'a>(&mut self, phrases: impl Iterator<Item = &'a str>) -> usize {
        let (set, mut plain) = (self.sets, String::new());
        self.sets += 1;
        for phrase in phrases {
            normalise(phrase, &mut plain);
            match words(&plain).max_by_key(|word| word.len()) {
                Some(word) if word.contains(|c| c >= '\u{E00}') => self.unspaced.push((word.into(), set)),
                Some(word) => self.sets_of_word.entry(word.into()).or_default().push(set),
                None => self.unspaced.push((plain.clone(), set)),
            }
        }
        set
    }

    pub fn find(&self, plain: &str, hits: &mut Hits) {
        hits.0.clear();
        hits.0.resize(self.sets, false);
        words(plain).filter_map(|word| self.sets_of_word.get(word)).flatten().for_each(|set| hits.0[*set] = true);
        let is_ascii = plain.is_ascii();
        let candidates = self.unspaced.iter().filter(|(word, _)| !is_ascii || word.is_ascii());
        candidates.filter(|(word, _)| plain.contains(word)).for_each(|(_, set)| hits.0[*set] = true);
    }
}

fn words(plain: &str) -> impl Iterator<Item = &str> {
    plain.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}
