//! Finds a table of questions and answers in a PDF, with or without borders, and tells its rows apart.
//!
//! The library's own tables lose their columns when there are no borders, and their rows at a page's end.

use assize_core::{Error, Result};
use pdf_inspector::TextItem;

use super::{NEAR, Row, commonest, flow};
use crate::cases::fields::field_of;
use crate::document::{join, marks};
use crate::row::same_name;
use crate::table::grid::Line;

pub(super) enum Region {
    Text(Vec<Row>),
    Table(Vec<Line>),
}

struct Columns {
    headers: Vec<String>,
    /// Where each column but the first starts.
    starts: Vec<f32>,
    question: usize,
    answer: usize,
    /// The table's first row.
    first: usize,
}

/// The document as text and tables, in order.
pub(super) fn regions(mut rows: Vec<Row>) -> Result<Vec<Region>> {
    let Some(columns) = under_header(&rows).or_else(|| without_header(&rows)) else {
        return Ok(vec![Region::Text(rows)]);
    };
    let mut rest = rows.split_off(columns.first).into_iter().peekable();
    let mut regions = vec![Region::Text(rows)];
    while rest.peek().is_some() {
        let inside: Vec<_> = std::iter::from_fn(|| rest.next_if(|row| columns.fits(row))).collect();
        let has_answers = inside.iter().flat_map(|row| &row.items).any(|item| columns.of(item) == columns.answer);
        let mut text = if has_answers {
            regions.push(Region::Table(columns.read(inside)?));
            Vec::new()
        } else {
            inside
        };
        // Text goes on until a row has words in two columns again.
        text.extend(std::iter::from_fn(|| {
            rest.next_if(|row| {
                !columns.fits(row)
                    || row.items.iter().all(|item| columns.of(item) == 0)
                        && marks::ends_sentence(&row.text)
                        && !marks::asks(&row.text)
            })
        }));
        regions.push(Region::Text(text));
    }
    Ok(regions)
}

/// The row's runs of words, parted by gaps wider than a space.
fn runs(row: &Row) -> impl Iterator<Item = &[TextItem]> {
    row.items.chunk_by(|a, b| b.x - (a.x + a.width) < 0.5 * a.font_size)
}

fn under_header(rows: &[Row]) -> Option<Columns> {
    rows.iter().enumerate().filter(|(_, row)| row.items.len() > 1 && row.text.len() < 120).find_map(|(first, row)| {
        let cells: Vec<_> = runs(row).map(|run| Row::new(run.to_vec())).collect();
        let column = |field| cells.iter().position(|cell| field_of(&cell.text) == Some(field));
        let (question, answer) = (column("input")?, column("output")?);
        // An example's `Input` and `Output` in the middle of an answer are not the document's table.
        if rows[..first].iter().filter(|row| marks::asks(&row.text)).count() > 1 {
            return None;
        }
        // A header may be centred, so a column starts where the text below it does.
        let start = |pair: &[Row]| {
            let lefts = rows[first + 1..].iter().flat_map(runs).map(|run| run[0].x);
            let lefts = lefts.filter(|&x| x > pair[0].right && x < pair[1].left + NEAR);
            commonest(lefts.map(|x| x.floor() as i32)).map_or(pair[1].left, |x| x as f32)
        };
        let starts = cells.windows(2).map(start).collect();
        Some(Columns { headers: cells.into_iter().map(|cell| cell.text).collect(), starts, question, answer, first })
    })
}

/// Two columns, of which the left one holds little but questions. On a page set in two columns, both hold both.
fn without_header(rows: &[Row]) -> Option<Columns> {
    let is_marker = |run: &[TextItem]| run.iter().map(|item| item.text.trim().len()).sum::<usize>() < 6;
    let seconds = rows.iter().filter_map(|row| runs(row).skip_while(|run| is_marker(run)).nth(1));
    let start = commonest(seconds.map(|run| run[0].x.floor() as i32))? as f32;
    let headers = vec!["question".into(), "answer".into()];
    let mut columns = Columns { headers, starts: vec![start], question: 0, answer: 1, first: 0 };
    columns.first =
        rows.iter().position(|row| columns.fits(row) && row.items.iter().any(|item| columns.of(item) == 1))?;
    let inside = rows[columns.first..].iter().filter(|row| columns.fits(row));
    let [left, right] =
        [0, 1].map(|column| inside.clone().filter_map(|row| columns.cell(row, column)).collect::<Vec<_>>());
    let count = |cells: &[Row], test: fn(&str) -> bool| cells.iter().filter(|cell| test(&cell.text)).count();
    let asked = count(&left, marks::asks);
    let outside = rows.iter().filter(|row| marks::asks(&row.text) && !columns.fits(row)).count();
    let is_table = asked > 1
        && asked * 5 > count(&left, marks::ends_sentence) * 3
        && (count(&right, marks::asks) + outside) * 2 < asked
        && right.len() >= asked * 2 / 3;
    is_table.then_some(columns)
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

impl Columns {
    fn of(&self, item: &TextItem) -> usize {
        self.starts.partition_point(|&start| start <= item.x + NEAR)
    }

    /// Whether no word of the row runs over into the next column.
    fn fits(&self, row: &Row) -> bool {
        row.items
            .iter()
            .all(|item| self.starts.get(self.of(item)).is_none_or(|&next| item.x + item.width < next + NEAR))
    }

    fn cell(&self, row: &Row, column: usize) -> Option<Row> {
        let items: Vec<_> = row.items.iter().filter(|item| self.of(item) == column).cloned().collect();
        (!items.is_empty()).then(|| Row::new(items))
    }

    fn read(&self, mut rows: Vec<Row>) -> Result<Vec<Line>> {
        let header = self.headers.concat();
        let place = rows[0].place();
        rows.retain(|row| !same_name(&row.text, &header));
        let column = |column| rows.iter().filter_map(|row| self.cell(row, column)).collect::<Vec<_>>();
        let columns: Vec<_> = (0..self.headers.len()).map(column).collect();
        let answers = &columns[self.answer];
        let questions = spans(&columns[self.question], answers);
        let tries = [Align::Bottom, Align::Middle, Align::Top].map(|align| cuts(&questions, answers, align));
        let (cuts, doubts) = tries.into_iter().rev().min_by_key(|(_, doubts)| *doubts).unwrap_or_default();
        if doubts * 10 > questions.len() || questions.is_empty() && !answers.is_empty() {
            return Err(Error::invalid("the rows of this table cannot be told apart")
                .help("use the file that the PDF was made from, or export it with the text at the top of each cell")
                .at(place));
        }
        let mut lines = vec![Line { place, cells: self.headers.clone() }];
        for (index, question) in questions.iter().enumerate() {
            let cell = |lines: &Vec<Row>| {
                let from = |cut: Option<&(u32, f32)>| cut.map_or(lines.len(), |&(page, y)| first_at(lines, page, y));
                let start = if index == 0 { 0 } else { from(cuts.get(index)) };
                join(&flow::pieces(&lines[start..from(cuts.get(index + 1)).max(start)]))
            };
            let place = crate::row::Place::Page(question.page.into());
            lines.push(Line { place, cells: columns.iter().map(cell).collect() });
        }
        Ok(lines)
    }
}

/// The first of `lines` at or below a height on a page.
fn first_at(lines: &[Row], page: u32, y: f32) -> usize {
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
fn cuts(questions: &[Span], answers: &[Row], align: Align) -> (Vec<(u32, f32)>, usize) {
    let edge = right_edge(answers);
    let (mut cuts, mut doubts, mut next) = (Vec::new(), 0, 0);
    for (index, question) in questions.iter().enumerate() {
        let &Span { page, top, bottom } = question;
        let first = answers.get(next).filter(|line| line.page == page && line.y > bottom - NEAR);
        let start = if align == Align::Top { top } else { first.map_or(top, |line| line.y.max(top)) };
        cuts.push((page, start));
        let limit = questions.get(index + 1).map_or(answers.len(), |below| first_at(answers, below.page, below.top));
        let fits = if align == Align::Top {
            let found = first_at(answers, page, top);
            let is_unanswered = found == limit;
            (index > 0 || found == 0)
                && may_start(answers, found, edge)
                && (is_unanswered || line_at(answers, page, top).is_some())
        } else {
            let floor = if align == Align::Middle { top + bottom - first.map_or(top, |line| line.y) } else { bottom };
            let is_in_order = answers.get(next).is_none_or(|line| line.page >= page);
            let is_exact = first.is_none() || line_at(answers, page, floor).is_some();
            next = first_at(answers, page, floor.min(bottom) - 2.0 * NEAR);
            is_in_order && is_exact && may_start(answers, next, edge)
        };
        doubts += usize::from(!fits);
    }
    (cuts, doubts)
}
