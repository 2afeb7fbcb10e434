//! Puts the lines of pages that are set in columns into reading order.
//!
//! The columns are found in the whole document, since one page may have a short last column, or a hanging indent.

use std::collections::BTreeMap;

use super::{NEAR, Row};
use crate::document::marks;

/// The narrowest column of prose, in points.
const NARROWEST: f32 = 100.0;
/// How many of the commonest starts of a run of words are tried as a column's edge.
const TRIED: usize = 6;

pub(super) fn in_reading_order(rows: Vec<Row>) -> Vec<Row> {
    let edges = edges(&rows);
    let mut lines = Vec::with_capacity(rows.len());
    for page in pages(&rows) {
        let edges: Vec<_> = edges.iter().copied().filter(|&edge| is_parted(page, edge)).collect();
        let spans = |row: &Row| edges.iter().any(|&edge| crosses(row, edge));
        for band in page.chunk_by(|a, b| !spans(a) && !spans(b)) {
            let edges = if spans(&band[0]) { &[] } else { edges.as_slice() };
            for column in 0..=edges.len() {
                lines.extend(band.iter().filter_map(|row| row.column(edges, column)));
            }
        }
    }
    lines
}

fn pages(rows: &[Row]) -> impl Iterator<Item = &[Row]> {
    rows.chunk_by(|a, b| a.page == b.page)
}

fn crosses(row: &Row, edge: f32) -> bool {
    row.runs().any(|run| run[0].x < edge - NEAR && run.iter().any(|item| item.x + item.width > edge - NEAR))
}

/// Whether the page is clear at `edge`, but for a title or a preamble.
fn is_parted(page: &[Row], edge: f32) -> bool {
    page.iter().filter(|row| crosses(row, edge)).count() * 3 < page.len()
}

/// Where each column but the first starts, from left to right.
fn edges(rows: &[Row]) -> Vec<f32> {
    let margin = rows.iter().map(|row| row.left).fold(f32::MAX, f32::min);
    let mut counts: BTreeMap<i32, usize> = BTreeMap::new();
    for run in rows.iter().flat_map(Row::runs) {
        *counts.entry(run[0].x as i32).or_default() += 1;
    }
    let mut starts: Vec<_> = counts.into_iter().filter(|&(x, _)| x as f32 > margin + NARROWEST).collect();
    starts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    starts.truncate(TRIED);
    starts.sort_unstable();
    let mut edges: Vec<f32> = Vec::new();
    for (x, _) in starts {
        if edges.last().is_none_or(|last| x as f32 > last + NARROWEST) && parts_prose(rows, x as f32) {
            edges.push(x as f32);
        }
    }
    edges
}

/// Whether prose runs up to `edge` and goes on beyond it. A table in an answer, which is read by rows, has short
/// cells, or neither asks anything on its right nor starts at the top of a page.
fn parts_prose(rows: &[Row], edge: f32) -> bool {
    let is_prose = |line: &Row| line.right - line.left > NARROWEST * 0.8;
    let (mut full, mut beyond, mut flows_on) = (0, 0, false);
    for page in pages(rows).filter(|page| is_parted(page, edge)) {
        for (index, row) in page.iter().enumerate().filter(|(_, row)| !crosses(row, edge)) {
            let [left, right] = [0, 1].map(|column| row.column(&[edge], column));
            full += usize::from(left.is_some_and(|left| is_prose(&left) && left.right > edge - NARROWEST));
            if let Some(right) = right.filter(|right| right.left < edge + NARROWEST / 2.0) {
                beyond += usize::from(is_prose(&right));
                flows_on |= index < 3 || marks::asks(&right.text) || marks::label(&right.text).is_some();
            }
        }
    }
    full >= 3 && beyond >= 2 && flows_on
}
