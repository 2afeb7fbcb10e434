//! The untrusted text of a case, for telling the judge's own words from those that it repeats.

use std::cell::{Cell, OnceCell};

use super::{
    json::{Json, Object},
    words::{head, squash, tail},
};

/// So many letters beside a verdict, the same in the reply and in the judged text, are no coincidence.
const SAME_RUN: usize = 24;

/// Past so many searches, all words count as quoted. That bounds the time, and can only make a reply unreadable.
const MAX_SEARCHES: usize = 2048;

pub struct Judged<'a> {
    texts: &'a [&'a str],
    squashed: OnceCell<Vec<String>>,
    searches: Cell<usize>,
}

impl<'a> Judged<'a> {
    pub fn new(texts: &'a [&'a str]) -> Self {
        Self { texts, squashed: OnceCell::new(), searches: Cell::new(0) }
    }

    fn is_spent(&self) -> bool {
        self.searches.replace(self.searches.get() + 1) >= MAX_SEARCHES
    }

    fn squashed(&self) -> &[String] {
        self.squashed.get_or_init(|| self.texts.iter().map(|text| squash(text)).collect())
    }

    pub fn holds_exactly(&self, part: &str) -> bool {
        self.is_spent() || self.texts.iter().any(|text| text.contains(part))
    }

    /// Whether the judged text holds these words, in any layout or letter case.
    pub fn holds(&self, words: &str) -> bool {
        let words = squash(words);
        self.is_spent() || !words.is_empty() && self.squashed().iter().any(|text| text.contains(&words))
    }

    /// Whether one of the judged texts is just these words.
    pub fn is(&self, words: &str) -> bool {
        self.is_spent() || self.squashed().contains(&squash(words))
    }

    /// Whether the judged text holds every entry of `object`, in any order.
    pub fn holds_object(&self, object: &Object) -> bool {
        let holds = |(key, value): &(String, Json)| match value {
            Json::Object(inner) => self.holds_object(inner),
            Json::List(_) => self.holds(&format!("{key}{}", value.text())),
            // A line break is `\n` where the judged text is JSON, so only the first line is sure to match.
            Json::Text(text) | Json::Bare(text) => self.holds(&format!("{key}{}", text.lines().next().unwrap_or(""))),
        };
        object.first().is_some_and(|(key, _)| self.holds_exactly("{") && self.holds_exactly(key))
            && object.iter().all(holds)
    }

    /// Whether `marker` comes with the words that surround it in the judged text, and so was copied with them.
    pub fn echoed(&self, before: &str, marker: &str, after: &str) -> bool {
        let (before, marker, after) = (squash(before), squash(marker), squash(after));
        let (before, after) = (tail(&before, SAME_RUN), head(&after, SAME_RUN));
        let (left, right, around) =
            (format!("{before}{marker}"), format!("{marker}{after}"), format!("{before}{marker}{after}"));
        self.squashed().iter().any(|text| {
            before.len() + 3 > SAME_RUN && text.contains(&left)
                || after.len() + 3 > SAME_RUN && text.contains(&right)
                || text.len() > marker.len() + 1 && around.contains(text) && text.contains(&marker)
                || around.len() > marker.len() + 4 && text.contains(&around)
        })
    }
}
