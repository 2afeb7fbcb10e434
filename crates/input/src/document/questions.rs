//! Finds the pieces that start a question.
//!
//! A document keeps to one way of marking its questions. Finding that way first is what lets an answer hold its own
//! headings, numbered lists and rhetorical questions.

use std::collections::BTreeMap;

use super::{
    Piece, Style,
    marks::{self, Label, Role},
    requests,
};

/// The longest text taken for a question that nothing marks as one.
const UNMARKED_BYTES: usize = 500;

pub(super) struct Outline<'a> {
    pub pieces: &'a [Piece],
    pub labels: Vec<Option<Label>>,
}

impl<'a> Outline<'a> {
    pub fn new(pieces: &'a [Piece]) -> Self {
        let label = |piece: &Piece| marks::label(&piece.text).filter(|_| piece.is_prose());
        Self { pieces, labels: pieces.iter().map(label).collect() }
    }

    /// The indexes of the pieces that start a question, in order.
    pub fn starts(&self) -> Vec<usize> {
        let mut ways = [self.labelled(), self.emphasised(), self.numbered(), self.unmarked()].into_iter();
        let first = ways.next().unwrap_or_default();
        // A stronger mark wins, unless it is a stray one among, or inside, the pairs that a weaker mark finds.
        let chosen = ways.fold(first, |strong, weak| {
            let unexplained = weak.iter().take_while(|&start| strong.first().is_none_or(|first| start < first));
            let comes_first = unexplained.filter(|&&start| self.has_body(start)).count() > 0;
            let is_stray =
                strong.len() == 1 && self.role(strong[0]).is_none() || comes_first && strong.len() * 2 < weak.len();
            if strong.is_empty() || is_stray && weak.len() > 1 { weak } else { strong }
        });
        self.with_forgotten(if chosen.is_empty() { self.run_in() } else { chosen })
    }

    pub fn role(&self, index: usize) -> Option<Role> {
        Some(self.labels.get(index)?.as_ref()?.role)
    }

    fn prose(&self) -> impl Iterator<Item = (usize, &Piece)> {
        self.pieces
            .iter()
            .enumerate()
            .filter(|(index, piece)| piece.is_prose() && self.role(*index) != Some(Role::Answer))
    }

    pub fn precedes_answer_label(&self, index: usize) -> bool {
        let next = self.labels.get(index + 1).and_then(Option::as_ref);
        next.is_some_and(|label| label.role == Role::Answer && (!label.is_letter || label.stop == Some(':')))
    }

    fn asks(&self, index: usize) -> bool {
        marks::holds_question(&self.pieces[index].text) || self.precedes_answer_label(index)
    }

    /// Whether something other than a question follows.
    fn has_body(&self, index: usize) -> bool {
        self.pieces.get(index + 1).is_some_and(|next| !marks::asks(&next.text))
    }

    fn labelled(&self) -> Vec<usize> {
        let labels: Vec<_> =
            self.labels.iter().enumerate().filter_map(|(index, label)| Some((index, label.as_ref()?))).collect();
        let starts = |role| {
            let is_start = |&(position, (index, label)): &(usize, &(usize, &Label))| {
                let is_answered = labels.get(position + 1).is_some_and(|(_, next)| next.role == Role::Answer);
                // `Q3: revenue rose` in an answer is a quarter.
                let is_doubtful = role == Role::Speaker || label.is_letter && label.is_numbered;
                label.role == role
                    && (!is_doubtful
                        || is_answered
                        || label.rest.is_empty()
                        || marks::prompts(&self.pieces[*index].text))
            };
            labels.iter().enumerate().filter(is_start).map(|(_, (index, _))| *index).collect::<Vec<_>>()
        };
        Some(starts(Role::Question)).filter(|starts| !starts.is_empty()).unwrap_or_else(|| starts(Role::Speaker))
    }

    /// Headings or bold lines, at the highest level at which several ask something and are answered.
    fn emphasised(&self) -> Vec<usize> {
        let mut counts: BTreeMap<Style, usize> = BTreeMap::new();
        for (index, piece) in self.prose().filter(|(_, piece)| piece.is_emphasised()) {
            let asks = self.asks(index) || marks::prompts(&piece.text) && marks::ends_sentence(&piece.text);
            *counts.entry(piece.style).or_default() += usize::from(asks && self.has_body(index));
        }
        let with = |least| counts.iter().find(|(_, count)| **count >= least).map(|(style, _)| *style);
        let Some(level) = with(2).or_else(|| with(1)) else { return Vec::new() };
        let mut starts: Vec<usize> = Vec::new();
        let mut in_answer = false;
        for (index, piece) in self.prose().filter(|(_, piece)| piece.is_emphasised()) {
            let is_numbered =
                |index: usize| marks::number(&marks::plain(&self.pieces[index].text)).map(|(number, _)| number);
            let is_next = || {
                starts
                    .last()
                    .and_then(|&last| is_numbered(last))
                    .is_some_and(|last| is_numbered(index) == Some(last + 1))
            };
            let is_start = match piece.style.cmp(&level) {
                std::cmp::Ordering::Equal => {
                    self.asks(index) || self.has_body(index) && (marks::prompts(&piece.text) || is_next())
                }
                std::cmp::Ordering::Less => self.asks(index) && self.has_body(index) && !starts.is_empty(),
                std::cmp::Ordering::Greater => self.asks(index) && !in_answer,
            };
            if piece.style <= level {
                in_answer = is_start || in_answer && level == Style::Bold && piece.style == level;
            }
            starts.extend(is_start.then_some(index));
        }
        starts
    }

    /// A run of numbers, told from the numbered lists inside its answers.
    fn numbered(&self) -> Vec<usize> {
        let mut starts: Vec<usize> = Vec::new();
        let (mut last, mut inner) = (0, None);
        for (index, piece) in self.prose() {
            let text = marks::plain(&piece.text);
            let Some((number, _)) = marks::number(&text) else { continue };
            let is_numbered = |piece: &Piece| marks::number(&piece.text).is_some_and(|(next, _)| next == number + 1);
            let is_list_item = self.pieces.get(index + 1).is_some_and(is_numbered);
            let before = index.checked_sub(1).map(|before| &self.pieces[before]);
            let is_start = match starts.first() {
                None => self.asks(index) || number == 1 && !is_list_item && marks::prompts(&text),
                Some(&first) if marks::indent(&piece.text) > marks::indent(&self.pieces[first].text) + 1 => false,
                // The next question, or the next item of a list in an answer: a question asks where the list did not.
                _ if inner.is_some_and(|(item, _)| number == item + 1) => {
                    number == last + 1
                        && self.asks(index)
                        && (inner == Some((number - 1, false)) || self.has_body(index) && piece.opens_paragraph)
                }
                _ if number == 1 => {
                    self.asks(index)
                        && self.has_body(index)
                        && !is_list_item
                        && before.is_none_or(|before| !before.text.ends_with(':'))
                }
                _ => number == last + 1 || number >= last && self.asks(index),
            };
            if is_start {
                starts.push(index);
                (last, inner) = (number, None);
            } else {
                inner = Some((number, self.asks(index)));
            }
        }
        // Numbered steps, or one numbered list of questions in an answer, are no pairs.
        let answered = starts.iter().filter(|&&index| marks::prompts(&self.pieces[index].text) || self.asks(index));
        let answered = answered.filter(|&&index| self.has_body(index) || !marks::asks(&self.pieces[index].text));
        if answered.count() * 3 > starts.len() { starts } else { Vec::new() }
    }

    /// Lines that end in a question mark, set like the first of them.
    fn unmarked(&self) -> Vec<usize> {
        let asking = self.prose().filter(|(index, piece)| {
            marks::asks(&piece.text) && piece.text.len() <= UNMARKED_BYTES || self.precedes_answer_label(*index)
        });
        let mut asking: Vec<_> = asking.collect();
        let is_item = |piece: &Piece| marks::bullet(&piece.text).is_some() || marks::number(&piece.text).is_some();
        let answered = |wanted: &dyn Fn(&Piece) -> bool| {
            asking.iter().filter(|(index, piece)| wanted(piece) && self.has_body(*index)).count()
        };
        let all = answered(&|_| true);
        let (as_items, as_paragraphs) =
            (answered(&is_item) * 2 > all, answered(&|piece| piece.opens_paragraph) * 2 > all);
        asking.retain(|(_, piece)| is_item(piece) == as_items && (piece.opens_paragraph || !as_paragraphs));
        asking.into_iter().map(|(index, _)| index).collect()
    }

    /// Paragraphs that open with a question and go on to answer it.
    fn run_in(&self) -> Vec<usize> {
        let opens_with_question =
            |text: &str| marks::first_question_end(text).is_some_and(|end| !text[..end].contains(". "));
        self.prose().filter(|(_, piece)| opens_with_question(&piece.text)).map(|(index, _)| index).collect()
    }

    /// Adds each question that lacks its mark but stands between two answer labels, so that two pairs do not merge.
    fn with_forgotten(&self, mut starts: Vec<usize>) -> Vec<usize> {
        let mut forgotten = Vec::new();
        let mut is_answered = true;
        for (index, piece) in self.pieces.iter().enumerate() {
            if starts.binary_search(&index).is_ok() {
                is_answered = false;
            } else if self.role(index) == Some(Role::Answer) {
                is_answered = true;
            } else if is_answered
                && piece.is_prose()
                && self.role(index).is_none()
                && (marks::asks(&piece.text) || piece.opens_paragraph && requests::is_request(&piece.text))
                && self.precedes_answer_label(index)
            {
                forgotten.push(index);
            }
        }
        starts.extend(forgotten);
        starts.sort_unstable();
        starts
    }
}
