//! Finds a table of questions and answers in a PDF, with or without borders.

use assize_core::{Error, Result};

use super::{
    Item, NEAR, Row, column_of, commonest,
    cuts::{self, Cut, first_at},
    flow,
};
use crate::{
    document::{join, marks},
    fields::field_of,
    grid::Line,
    row::{Place, same_name},
};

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

fn under_header(rows: &[Row]) -> Option<Columns> {
    rows.iter().enumerate().filter(|(_, row)| row.items.len() > 1 && row.text.len() < 120).find_map(|(first, row)| {
        let cells: Vec<_> = row.runs().map(|run| Row::new(run.to_vec())).collect();
        let column = |field| cells.iter().position(|cell| field_of(&cell.text) == Some(field));
        let (question, answer) = (column("input")?, column("output")?);
        // An example's `Input` and `Output` in the middle of an answer are not the document's table.
        if rows[..first].iter().filter(|row| marks::asks(&row.text)).count() > 1 {
            return None;
        }
        // A header may be centred, so a column starts where the text below it does.
        let start = |pair: &[Row]| {
            let lefts = rows[first + 1..].iter().flat_map(Row::runs).map(|run| run[0].x);
            let lefts = lefts.filter(|&x| x > pair[0].right && x < pair[1].left + NEAR);
            commonest(lefts.map(|x| x.floor() as i32)).map_or(pair[1].left, |x| x as f32)
        };
        let starts = cells.windows(2).map(start).collect();
        Some(Columns { headers: cells.into_iter().map(|cell| cell.text).collect(), starts, question, answer, first })
    })
}

/// Two columns, of which the left one holds little but questions. On a page set in two columns, both hold both.
fn without_header(rows: &[Row]) -> Option<Columns> {
    let is_marker = |run: &[Item]| {
        let text: String = run.iter().map(|item| item.text.trim()).collect();
        text.len() < 6 || text.len() < 10 && !text.contains(char::is_alphabetic)
    };
    let seconds = rows.iter().filter_map(|row| row.runs().skip_while(|run| is_marker(run)).nth(1));
    let start = commonest(seconds.map(|run| run[0].x.floor() as i32))? as f32;
    let headers = vec!["question".into(), "answer".into()];
    let mut columns = Columns { headers, starts: vec![start], question: 0, answer: 1, first: 0 };
    columns.first =
        rows.iter().position(|row| columns.fits(row) && row.items.iter().any(|item| columns.of(item) == 1))?;
    let inside = rows[columns.first..].iter().filter(|row| columns.fits(row));
    let [left, right] =
        [0, 1].map(|column| inside.clone().filter_map(|row| row.column(&columns.starts, column)).collect::<Vec<_>>());
    let count = |cells: &[Row], test: fn(&str) -> bool| cells.iter().filter(|cell| test(&cell.text)).count();
    let asked = count(&left, marks::asks);
    let outside = rows.iter().filter(|row| marks::asks(&row.text) && !columns.fits(row)).count();
    // Short questions above an answer's own table have nothing beside them.
    let has_answer = |cell: &&Row| {
        let nearest = right.get(first_at(&right, cell.page, cell.y + cell.size - NEAR));
        nearest.is_some_and(|line| line.page == cell.page && line.y > cell.y - cell.size)
    };
    let is_table = asked > 1
        && left.iter().filter(|cell| marks::asks(&cell.text)).filter(has_answer).count() * 2 >= asked
        && asked * 5 > count(&left, marks::ends_sentence) * 3
        && (count(&right, marks::asks) + outside) * 2 < asked
        && right.len() >= asked * 2 / 3;
    is_table.then_some(columns)
}

/// A superscript pushes its cell's line a little below the lines beside it.
fn level_with(answers: &[Row], mut lines: Vec<Row>) -> Vec<Row> {
    for line in &mut lines {
        let slack = 0.35 * line.size;
        let nearest = answers.get(first_at(answers, line.page, line.y + slack - NEAR));
        line.y = nearest
            .filter(|answer| answer.page == line.page && answer.y > line.y - slack)
            .map_or(line.y, |answer| answer.y);
    }
    lines
}

impl Columns {
    fn of(&self, item: &Item) -> usize {
        column_of(item, &self.starts)
    }

    /// Whether no word of the row runs over into the next column.
    fn fits(&self, row: &Row) -> bool {
        row.items
            .iter()
            .all(|item| self.starts.get(self.of(item)).is_none_or(|&next| item.x + item.width < next + NEAR))
    }

    fn read(&self, mut rows: Vec<Row>) -> Result<Vec<Line>> {
        let header = self.headers.concat();
        let place = rows[0].place();
        rows.retain(|row| !same_name(&row.text, &header));
        let column = |column| rows.iter().filter_map(|row| row.column(&self.starts, column)).collect::<Vec<_>>();
        let answers = column(self.answer);
        let columns: Vec<_> = (0..self.headers.len()).map(|index| level_with(&answers, column(index))).collect();
        let Some(cuts) = cuts::find(&columns[self.question], &columns[self.answer]) else {
            return Err(Error::invalid("the rows of this table cannot be told apart")
                .help("use the file that the PDF was made from, or export it with the text at the top of each cell")
                .at(place));
        };
        let mut lines = vec![Line { place, cells: self.headers.clone() }];
        for (index, &(page, _)) in cuts.iter().enumerate() {
            let cell = |lines: &Vec<Row>| {
                let from = |cut: Option<&Cut>| cut.map_or(lines.len(), |&(page, y)| first_at(lines, page, y));
                let start = if index == 0 { 0 } else { from(cuts.get(index)) };
                join(&flow::pieces(&lines[start..from(cuts.get(index + 1)).max(start)]))
            };
            let place = Place::Page(page.into());
            lines.push(Line { place, cells: columns.iter().map(cell).collect() });
        }
        Ok(lines)
    }
}
