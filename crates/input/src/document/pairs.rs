//! Cuts a document into pairs at its questions. Every piece ends up in a pair or is reported.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use assize_core::LeftoverKind;

use super::{
    Part, Piece, Style, join, labels,
    marks::{self, Role},
    questions::Outline,
    requests, tables,
};
use crate::row::Place;

pub(super) enum Found {
    /// Headers and their texts.
    Pair(Place, Vec<(String, String)>),
    Leftover(Place, LeftoverKind, String),
}

pub(super) fn find(parts: Vec<Part>, wanted: &[&str]) -> Vec<Found> {
    let asks = |part: &&Part| matches!(part, Part::Text(piece) if marks::holds_question(&piece.text));
    let amid_questions = parts.iter().filter(asks).count() > 1;
    let mut pieces = Vec::new();
    // What each table of pairs holds, by the piece that follows it.
    let mut tabled: HashMap<usize, Vec<Found>> = HashMap::new();
    for part in parts {
        match part {
            Part::Text(piece) => pieces.extend(split_inline_answer(piece)),
            Part::Table(rows) => match tables::pairs(&rows, wanted, amid_questions) {
                Some(found) => tabled.entry(pieces.len()).or_default().extend(found),
                None => pieces.extend(tables::pieces(&rows)),
            },
            Part::Struck(..) | Part::Refused(_) => {}
        }
    }
    labels::translate(&mut pieces);
    let outline = Outline::new(&pieces);
    let mut starts = without_contents(&outline, outline.starts());
    let doubts = requests::add(&outline, &mut starts);
    let cutter = Cutter { sections: section_styles(&pieces, &starts), doubts, outline };
    let mut cuts: Vec<_> = starts.iter().chain(tabled.keys()).copied().chain([0, pieces.len()]).collect();
    cuts.sort_unstable();
    cuts.dedup();
    let mut found = Vec::new();
    for (position, &cut) in cuts.iter().enumerate() {
        found.extend(tabled.remove(&cut).unwrap_or_default());
        match cuts.get(position + 1) {
            Some(&end) if starts.binary_search(&cut).is_ok() => cutter.pair(cut..end, &mut found),
            Some(1) if is_title(&pieces[0]) => {
                found.push(Found::Leftover(pieces[0].place, LeftoverKind::Title, join(&pieces[..1])));
            }
            Some(&end) => report(&pieces[cut..end], &mut found),
            None => {}
        }
    }
    found
}

/// Whether the only line above the first pair reads as a title, though it is set like the rest.
fn is_title(piece: &Piece) -> bool {
    const LONGEST: usize = 80;
    let text = piece.text.trim();
    let is_content = marks::ends_sentence(text) || marks::holds_question(text) || marks::label(text).is_some();
    piece.is_prose() && !is_content && !text.contains('\n') && text.chars().count() <= LONGEST
}

/// Splits `Q: Is it safe? A: Yes.` in two.
fn split_inline_answer(mut piece: Piece) -> impl Iterator<Item = Piece> {
    let is_question = piece.is_prose() && marks::label(&piece.text).is_some_and(|label| label.role == Role::Question);
    let is_answer = |&at: &usize| {
        let start = assize_core::text::shorten(&piece.text[at..], 24);
        marks::ends_sentence(&piece.text[..at])
            && marks::label(&start).is_some_and(|label| label.role == Role::Answer && label.stop == Some(':'))
            && !marks::label(&assize_core::text::shorten(&piece.text[at..], 200))
                .is_some_and(|label| label.rest.contains(" B: "))
    };
    let at = is_question.then(|| piece.text.match_indices([' ', '\t']).map(|(at, _)| at).find(is_answer)).flatten();
    let answer =
        at.map(|at| Piece { text: piece.text.split_off(at), style: Style::Plain, opens_paragraph: false, ..piece });
    std::iter::once(piece).chain(answer)
}

/// Drops a table of contents: a run of questions at the top, each of which is asked again.
fn without_contents(outline: &Outline, mut starts: Vec<usize>) -> Vec<usize> {
    let text = |&start: &usize| marks::question_text(&outline.pieces[start].text);
    let run = starts.windows(2).take_while(|pair| pair[1] == pair[0] + 1).count() + 1;
    let first_repeat = (1..run.min(starts.len())).find(|&position| text(&starts[position]) == text(&starts[0]));
    let listed = first_repeat.unwrap_or(run);
    if listed > 1 {
        let later: HashSet<_> = starts[listed..].iter().map(text).collect();
        if starts[..listed].iter().all(|start| later.contains(&text(start))) {
            starts.drain(..listed);
        }
    }
    starts
}

/// The styles of the headings that divide the document: those before the first question or right above any.
fn section_styles(pieces: &[Piece], starts: &[usize]) -> Vec<Style> {
    let above =
        starts.iter().filter_map(|start| start.checked_sub(1)).filter(|index| starts.binary_search(index).is_err());
    let styles = (0..starts.first().copied().unwrap_or_default()).chain(above).map(|index| pieces[index].style);
    let mut styles: Vec<_> = styles.filter(|style| matches!(style, Style::Heading(_))).collect();
    styles.sort_unstable();
    styles.dedup();
    styles
}

/// Reports text that is in no pair: each heading, and each run of text between them.
fn report(pieces: &[Piece], found: &mut Vec<Found>) {
    for run in pieces.chunk_by(|a, b| a.style >= Style::Plain && b.style >= Style::Plain) {
        let kind = if run[0].is_emphasised() { LeftoverKind::Title } else { LeftoverKind::Unpaired };
        if run.iter().any(|piece| piece.style != Style::Rule) {
            found.push(Found::Leftover(run[0].place, kind, join(run)));
        }
    }
}

struct Cutter<'a> {
    outline: Outline<'a>,
    sections: Vec<Style>,
    /// The pieces that may be requests of their own, in order.
    doubts: Vec<usize>,
}

impl Cutter<'_> {
    /// `range` runs from one question to the next.
    fn pair(&self, range: Range<usize>, found: &mut Vec<Found>) {
        let pieces = self.outline.pieces;
        let label = self.answer_label(range.clone());
        let body = label.unwrap_or_else(|| self.question_end(range.clone()));
        let end = self.answer_end(range.start, body..range.end);
        let labelled = |range: Range<usize>, role| range.clone().find(|&index| self.outline.role(index) == Some(role));
        let context = labelled(range.start + 1..body, Role::Context);
        let early_reference = labelled(range.start + 1..body, Role::Reference);
        let late_reference = labelled(body..end, Role::Reference).filter(|_| early_reference.is_none());
        let fields = [
            ("question", Some(range.start)),
            ("context", context),
            ("answer", Some(body)),
            ("reference", early_reference.or(late_reference)),
        ];
        let mut fields: Vec<_> = fields.into_iter().filter_map(|(name, start)| Some((name, start?))).collect();
        fields.sort_by_key(|&(_, start)| start);

        let mut texts: HashMap<&str, String> = HashMap::new();
        for (position, &(name, start)) in fields.iter().enumerate() {
            let mut own = pieces[start..fields.get(position + 1).map_or(end, |&(_, next)| next)].to_vec();
            match (own.first_mut(), &self.outline.labels.get(start)) {
                (Some(first), _) if name == "question" => first.text = marks::question_text(&first.text),
                (Some(first), Some(Some(found))) if name != "answer" || label.is_some() => {
                    first.text.clone_from(&found.rest)
                }
                _ => {}
            }
            texts.insert(name, join(&own));
        }
        let mut text = |name| texts.remove(name).unwrap_or_default();
        let (mut question, mut answer) = (text("question"), text("answer"));
        if label.is_none() && !pieces[range.start].is_emphasised() {
            move_run_in_answer(&mut question, &mut answer, pieces.get(body).is_some_and(|piece| piece.opens_paragraph));
        }
        let others = ["reference", "context"].map(|name| (name, text(name)));
        let others = others.into_iter().filter(|(_, text)| !text.is_empty());
        let cells = [("question", question), ("answer", answer)].into_iter().chain(others);
        found.push(Found::Pair(pieces[range.start].place, cells.map(|(name, text)| (name.into(), text)).collect()));
        for doubt in (body + 1..end).filter(|index| self.doubts.binary_search(index).is_ok()) {
            let text = format!("kept in the answer above it, but may be a question: {}", pieces[doubt].text.trim());
            found.push(Found::Leftover(pieces[doubt].place, LeftoverKind::Unpaired, text));
        }
        report(&pieces[end..range.end], found);
    }

    /// The piece whose label opens the answer. In `A. Yes⏎B. No`, the letter is a choice.
    fn answer_label(&self, range: Range<usize>) -> Option<usize> {
        let Outline { pieces, labels } = &self.outline;
        let asked = labels[range.start].as_ref();
        let body = self.question_end(range.clone());
        (range.start + 1..range.end).find(|&index| {
            let Some(label) = labels[index].as_ref().filter(|label| label.role == Role::Answer) else { return false };
            let is_b = |next: &Piece| {
                next.text.trim_start().strip_prefix('B').is_some_and(|rest| rest.chars().next() == label.stop)
            };
            let is_choice = label.is_letter && pieces[..range.end].get(index + 1).is_some_and(is_b);
            let is_clear = !label.is_letter || label.is_numbered || matches!(label.stop, Some(':' | '：'));
            // Under an unlabelled question, a late `Answer: 42` may be the last line of a worked answer.
            let is_in_time = asked.is_some() || index == body || self.outline.role(body).is_some();
            !is_choice && is_in_time && (is_clear || asked.is_some_and(|asked| asked.stop == label.stop))
        })
    }

    /// Where a question ends when no label opens its answer: at its question mark, if that comes within its paragraph.
    fn question_end(&self, range: Range<usize>) -> usize {
        let pieces = &self.outline.pieces[..range.end];
        let is_bare_label = self.outline.labels[range.start].as_ref().is_some_and(|label| label.rest.is_empty());
        let first = (range.start + usize::from(is_bare_label)).min(range.end - 1);
        let paragraph = pieces[first + 1..].iter().take_while(|next| {
            !next.opens_paragraph && next.style == pieces[first].style && !marks::is_marked(&next.text)
        });
        let mut end = first + 1;
        for (index, next) in (first + 1..range.end.saturating_sub(1)).zip(paragraph.take(3)) {
            if marks::asks(&next.text) {
                end = index + 1;
            } else if marks::holds_question(&pieces[end - 1].text) {
                break;
            }
        }
        end
    }

    /// An answer ends at a heading that divides the document, and before any title of the next question.
    fn answer_end(&self, question: usize, body: Range<usize>) -> usize {
        let pieces = self.outline.pieces;
        let level = pieces[question].style;
        let divides = |&index: &usize| match (pieces[index].style, level) {
            _ if self.outline.role(index).is_some() => false,
            (Style::Heading(_), Style::Heading(_)) => pieces[index].style <= level,
            // Right after its label, a heading is the answer's own.
            (style, _) => {
                self.sections.contains(&style) && index > body.start + usize::from(self.is_bare_label(body.start))
            }
        };
        let mut end = body.clone().find(divides).unwrap_or(body.end);
        while end > body.start && self.is_divider(end - 1, body.start) {
            end -= 1;
        }
        end
    }

    fn is_bare_label(&self, index: usize) -> bool {
        self.outline.labels[index].as_ref().is_some_and(|label| label.rest.is_empty())
    }

    /// Whether the last piece before a question is a rule or a title, and not the end of the answer that starts at `body`.
    fn is_divider(&self, index: usize, body: usize) -> bool {
        let pieces = self.outline.pieces;
        let (piece, text) = (&pieces[index], marks::plain(&pieces[index].text));
        let follows_answer = index > body && !self.is_bare_label(index - 1) && !pieces[index - 1].text.ends_with(':');
        let is_short =
            text.split_whitespace().count() <= 6 && !text.contains([',', '\n']) && !marks::ends_sentence(&text);
        let could_be_title = follows_answer && is_short && index + 1 < pieces.len() && piece.opens_paragraph;
        match piece.style {
            _ if self.outline.role(index).is_some() => false,
            Style::Rule | Style::Heading(_) => true,
            Style::Bold => could_be_title,
            Style::Plain => {
                let is_capitalised = |word: &str| word.len() < 4 || word.starts_with(char::is_uppercase);
                let is_words = text.starts_with(char::is_uppercase)
                    && !marks::is_marked(&piece.text)
                    && text.split(' ').all(is_capitalised);
                could_be_title && is_words && marks::ends_sentence(&pieces[index - 1].text)
            }
            Style::Verbatim => false,
        }
    }
}

/// In `3. Is it safe? Yes, if…` the answer starts in the question's line. `Is it safe? Explain why.` is all question.
fn move_run_in_answer(question: &mut String, answer: &mut String, opens_paragraph: bool) {
    let Some(end) = marks::first_question_end(question).filter(|_| !marks::asks(question)) else { return };
    let rest = question[end..].trim();
    if answer.is_empty() || !marks::prompts(rest) && !rest.starts_with('(') {
        *answer = [rest, answer].join(if opens_paragraph { "\n\n" } else { "\n" }).trim().to_owned();
        question.truncate(end);
    }
}
