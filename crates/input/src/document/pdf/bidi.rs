//! Hebrew and Arabic, which a page holds from left to right, in the order in which they are read.

use unicode_bidi::{Level, ParagraphBidiInfo};

pub(super) fn is_right_to_left(c: char) -> bool {
    matches!(c, '\u{590}'..='\u{8ff}')
}

/// Laying a line out a second time undoes the first.
pub(super) fn in_reading_order(line: String) -> String {
    let count = line.chars().filter(|&c| is_right_to_left(c)).count();
    if count == 0 {
        return line;
    }
    let is_mostly = count * 2 > line.chars().filter(|c| c.is_alphabetic()).count();
    let level = if is_mostly { Level::rtl() } else { Level::ltr() };
    ParagraphBidiInfo::new(&line, Some(level)).reorder_line(0..line.len()).into_owned()
}
