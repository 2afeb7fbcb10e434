//! Tells the rows of a PDF's table apart, from where its questions stand beside its answers.

use super::{NEAR, Row};
use crate::document::marks;

/// The page and the height at which a row starts.
pub(super) type Cut = (u32, f32);

/// Where each row starts, given the lines of the two columns. `None` when that cannot be told.
pub(super) fn find(questions: &[Row], answers: &[Row]) -> Option<Vec<Cut>> {
    let questions = spans(questions, answers);
    if questions.is_empty() && !answers.is_empty() {
        return None;
    }
    let tries = [Align::Top, Align::Middle, Align::Bottom].map(|align| (align, cuts(&questions, answers, align)));
    // At the top, a doubtful row spoils no other. Otherwise each row starts where the one above was taken to end.
    let allowed = |align| if align == Align::Top { questions.len() / 10 } else { 0 };
    let tries = tries.into_iter().filter(|&(align, (_, doubts))| doubts <= allowed(align));
    let best = tries.map(|(_, found)| found).min_by_key(|&(_, doubts)| doubts);
    best.map(|(cuts, _)| cuts).or_else(|| by_gaps(&questions, answers))
}

/// Where a question stands in its row.
#[derive(Clone, Copy, PartialEq)]
enum Align {
    Top,
    Middle,
    Bottom,
}

/// A question's lines, by the page and the heights of the first and the last.
struct Span {
    page: u32,
    top: f32,
    bottom: f32,
}

/// The first of `lines` at or below a height on a page.
pub(super) fn first_at(lines: &[Row], page: u32, y: f32) -> usize {
    lines.partition_point(|line| line.page < page || line.page == page && line.y > y + NEAR)
}

fn line_at(lines: &[Row], page: u32, y: f32) -> Option<usize> {
    Some(first_at(lines, page, y))
        .filter(|&index| lines.get(index).is_some_and(|line| line.page == page && line.y > y - NEAR))
}

/// Whether an answer may start at this line, since the one before it has ended.
fn may_start(answers: &[Row], index: usize, edge: f32) -> bool {
    let (Some(above), Some(line)) = (index.checked_sub(1).map(|above| &answers[above]), answers.get(index)) else {
        return true;
    };
    marks::ends_sentence(&above.text) || !above.is_full(line, edge) || above.y - line.y > 1.6 * line.size
}

fn right_edge(lines: &[Row]) -> f32 {
    lines.iter().map(|line| line.right).fold(0.0, f32::max)
}

/// Groups the lines of the question column into questions.
fn spans(lines: &[Row], answers: &[Row]) -> Vec<Span> {
    let (edge, answer_edge) = (right_edge(lines), right_edge(answers));
    let mut spans: Vec<Span> = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let continues = index.checked_sub(1).map(|above| &lines[above]).is_some_and(|above| {
            let has_ended = marks::ends_sentence(&above.text) || !above.is_full(line, edge);
            let beside = line_at(answers, line.page, line.y);
            match beside {
                _ if above.page != line.page => !has_ended && !line.text.starts_with(char::is_uppercase),
                _ if above.y - line.y > 1.6 * line.size => false,
                // Two rows, unless the answer plainly goes on. If that is in doubt, the table is refused.
                Some(answer) if marks::asks(&above.text) && answers[answer].text.starts_with(char::is_uppercase) => {
                    false
                }
                Some(answer) => !has_ended || !may_start(answers, answer, answer_edge),
                None => !marks::asks(&above.text),
            }
        });
        match spans.last_mut().filter(|_| continues) {
            Some(span) if span.page == line.page => span.bottom = line.y,
            Some(_) => {}
            None => spans.push(Span { page: line.page, top: line.y, bottom: line.y }),
        }
    }
    spans
}

/// The page and height at which each row starts if questions are aligned so, and how many rows speak against that.
fn cuts(questions: &[Span], answers: &[Row], align: Align) -> (Vec<Cut>, usize) {
    let edge = right_edge(answers);
    if align == Align::Top {
        return (
            questions.iter().map(|question| (question.page, question.top)).collect(),
            top_doubts(questions, answers, edge),
        );
    }
    let (mut cuts, mut doubts) = (Vec::new(), 0);
    for page in questions.chunk_by(|a, b| a.page == b.page) {
        // A page may open with the rest of a row from the page before, so each line is tried as the first row's start.
        let first = if cuts.is_empty() { 0 } else { first_at(answers, page[0].page, f32::MAX) };
        let may_go_on = align == Align::Middle && !cuts.is_empty();
        let last = if may_go_on { first_at(answers, page[0].page, page[0].bottom) } else { first };
        let tries = (first..=last).map(|start| page_cuts(page, answers, start, align, edge));
        let (found, against, _) = tries.min_by_key(|&(_, doubts, runs_on)| (doubts, runs_on)).unwrap_or_default();
        cuts.extend(found);
        doubts += against;
    }
    (cuts, doubts)
}

fn top_doubts(questions: &[Span], answers: &[Row], edge: f32) -> usize {
    let fits = |index: usize| {
        let Span { page, top, .. } = questions[index];
        let found = first_at(answers, page, top);
        let limit = questions.get(index + 1).map_or(answers.len(), |below| first_at(answers, below.page, below.top));
        (index > 0 || found == 0)
            && may_start(answers, found, edge)
            && (found == limit || line_at(answers, page, top).is_some())
    };
    (0..questions.len()).filter(|&index| !fits(index)).count()
}

/// [`cuts`] for one page whose first row starts at the line `next`, and whether its last row runs on to the next page.
/// An answer reaches as far below a centred question as above it, and ends level with one set at the bottom.
fn page_cuts(questions: &[Span], answers: &[Row], mut next: usize, align: Align, edge: f32) -> (Vec<Cut>, usize, bool) {
    let (mut cuts, mut doubts, mut runs_on) = (Vec::new(), 0, false);
    for (index, &Span { page, top, bottom }) in questions.iter().enumerate() {
        let first = answers.get(next).filter(|line| line.page == page && line.y > bottom - NEAR).map(|line| line.y);
        cuts.push((page, first.map_or(top, |y| y.max(top))));
        let floor = if align == Align::Middle { top + bottom - first.unwrap_or(top) } else { bottom };
        let starts_well = may_start(answers, next, edge) && answers.get(next).is_none_or(|line| line.page >= page);
        next = first_at(answers, page, floor.min(bottom) - 2.0 * NEAR);
        let is_last = index + 1 == questions.len();
        let leaves_lines = is_last && answers.get(next).is_some_and(|line| line.page == page);
        let ends_well = (first.is_none() || line_at(answers, page, floor).is_some()) && !leaves_lines;
        // A row that the page's end cuts in two is set at the top.
        let has_more = answers.last().is_some_and(|line| line.page > page);
        runs_on = !ends_well && is_last && has_more && first.is_some_and(|y| (y - top).abs() < NEAR);
        doubts += usize::from(!starts_well || !ends_well && !runs_on);
    }
    (cuts, doubts, runs_on)
}

/// Questions that are only roughly centred, in rows that are parted by a wider gap than any inside an answer.
fn by_gaps(questions: &[Span], answers: &[Row]) -> Option<Vec<Cut>> {
    let middle = |span: &Span| first_at(answers, span.page, span.top.midpoint(span.bottom) - 2.0 * NEAR);
    // The gap above each line from one question's middle to the next one's, which is none at the top of a page.
    let gaps = |pair: &[Span]| {
        let lines = middle(&pair[0]).max(1)..(middle(&pair[1]) + 1).min(answers.len());
        let (page, bottom) = (pair[1].page, pair[1].bottom);
        let lines = lines.filter(move |&line| answers[line - 1].page == page && answers[line].page == page);
        lines
            .filter(move |&line| answers[line].y > bottom - NEAR)
            .map(|line| (line, answers[line - 1].y - answers[line].y))
    };
    let on_one_page = questions.windows(2).filter(|pair| pair[0].page == pair[1].page);
    let widest = on_one_page.filter_map(|pair| gaps(pair).map(|(_, gap)| gap).reduce(f32::max));
    let between_rows = widest.reduce(f32::min)? - 1.0;
    let mut starts = vec![0];
    for pair in questions.windows(2) {
        let mut wide = gaps(pair).filter(|&(_, gap)| gap > between_rows);
        starts.push(match (wide.next(), wide.next()) {
            (Some((line, _)), None) => line,
            (None, _) if pair[0].page != pair[1].page => first_at(answers, pair[1].page, f32::MAX),
            _ => return None,
        });
    }
    starts.push(answers.len());
    let cut = |(question, lines): (&Span, &[usize])| {
        let lines = answers.get(lines[0]..lines[1])?;
        let (first, last) = (lines.first()?, lines.last()?);
        let is_centred = (first.y.midpoint(last.y) - question.top.midpoint(question.bottom)).abs() < first.size;
        // A row that the page's end cuts in two is set at the top.
        let is_at_top = (first.y - question.top).abs() < NEAR;
        (first.page == question.page && (is_centred || is_at_top)).then(|| (question.page, first.y.max(question.top)))
    };
    questions.iter().zip(starts.windows(2)).map(cut).collect()
}
