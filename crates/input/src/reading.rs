//! What reading a file found besides its rows: the record for an auditor, and the text that was left out.

use std::fmt;

use assize_core::{Error, Leftover, LeftoverKind, Result, text::shorten};

use crate::{Layout, row::Place};

const LEFTOVER_CHARS: usize = 500;

/// How a file was read as rows. The fields mean what those of [`Reading`] do.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Table {
    pub name: String,
    pub hash: String,
    pub rows: u64,
    pub headers: Vec<String>,
    pub former_columns: Vec<(String, String)>,
    pub tool: Option<String>,
    pub sheet: Option<String>,
    pub encoding: Option<String>,
    pub leftovers: Vec<Leftover>,
    pub leftover_count: u64,
    pub cases_left_out: u64,
}

impl Table {
    pub(crate) fn leave_all(&mut self, other: Self) {
        self.leftover_count += other.leftover_count - other.leftovers.len() as u64;
        self.cases_left_out += other.cases_left_out;
        other.leftovers.iter().for_each(|leftover| self.leave(&leftover.place, leftover.kind, &leftover.text));
    }

    /// Refuses the file over one row, or leaves that row out if `layout` says so. The `error` names its place.
    pub(crate) fn bad_row(&mut self, layout: &Layout, place: Place, error: Error) -> Result<()> {
        const SKIP: &str = "--skip-bad-rows leaves such rows out, and a gate then counts each as undecided";
        match layout.skip_bad_rows {
            None => Err(error),
            Some(false) => {
                let help = error.help.as_ref().map_or(SKIP.to_owned(), |help| format!("{help}. Or: {SKIP}"));
                Err(error.help(help))
            }
            Some(true) => {
                let cause = error.message.strip_prefix(&place.to_string()).unwrap_or(&error.message);
                self.leave_case(place, LeftoverKind::Unread, cause.trim_start_matches([':', ',', ' ']));
                Ok(())
            }
        }
    }

    /// Leaves out what stands for at least one case, so that no gate can hold without it.
    pub(crate) fn leave_case(&mut self, place: impl fmt::Display, kind: LeftoverKind, text: &str) {
        self.cases_left_out += 1;
        self.leave(place, kind, text);
    }

    pub(crate) fn leave(&mut self, place: impl fmt::Display, kind: LeftoverKind, text: &str) {
        self.leftover_count += 1;
        if self.leftovers.len() == Leftover::KEPT {
            // Titles are harmless, so they must not crowd out what may be a lost case.
            match self.leftovers.iter().rposition(|kept| kept.kind == LeftoverKind::Title) {
                Some(title) if kind != LeftoverKind::Title => drop(self.leftovers.remove(title)),
                _ => return,
            }
        }
        self.leftovers.push(Leftover { place: place.to_string(), kind, text: shorten(text, LEFTOVER_CHARS) });
    }
}
