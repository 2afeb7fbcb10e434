//! The record of how a file was read as cases, and of the text that was left out.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How a file was read as cases.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reading {
    pub name: String,
    /// BLAKE3 of the file's bytes, in hex. For rows or cases handed over in memory, of their JSON.
    pub hash: String,
    pub cases: u64,
    /// Every header seen, in order.
    pub headers: Vec<String>,
    /// Each field that was found, with the header it came from. `input` stands twice when two columns were joined.
    pub columns: Vec<(String, String)>,
    /// The same for the files that the cases came from before this one, as a saved report or a suite records them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub former_columns: Vec<(String, String)>,
    /// The columns that were not used, though by their headers they could hold a field.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unused: Vec<Unused>,
    /// How many cases have only links or citations where their context would be.
    #[serde(skip_serializing_if = "is_zero")]
    pub cited: u64,
    /// The other tool that wrote the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// False when the ids are just the cases' numbers.
    pub ids_given: bool,
    /// The workbook's sheet that was read.
    pub sheet: Option<String>,
    /// The encoding of a text file, where it was guessed to be other than Unicode.
    pub encoding: Option<String>,
    /// The first [`Leftover::KEPT`] pieces of text that are in no case.
    pub leftovers: Vec<Leftover>,
    /// How many such pieces there are in all.
    pub leftover_count: u64,
    /// Cases that are known to exist and cannot be judged, such as a trace that records no output.
    pub cases_left_out: u64,
    /// Whether cases are whole conversations, and not answers that stand apart from their prompts.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub whole_transcripts: bool,
    /// How many cases have images.
    #[serde(skip_serializing_if = "is_zero")]
    pub with_images: u64,
    /// How many cases hold something that was not understood.
    #[serde(skip_serializing_if = "is_zero")]
    pub unreadable: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unused {
    pub header: String,
    pub field: String,
}

pub fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Reading {
    /// What a reader should know of the columns. One that `is_used` in some other way needs no word.
    pub fn notes(&self, is_used: impl Fn(&str) -> bool) -> Vec<String> {
        let unused = self.unused.iter().filter(|unused| !is_used(&unused.header));
        let unused = unused
            .map(|Unused { header, field }| format!("The column `{header}` was not used, and could be the {field}."));
        let context = self.columns.iter().find(|(field, _)| field == "context").filter(|_| self.cited > 0);
        let cited = context.map(|(_, header)| {
            format!(
                "In {} of {} cases, the column `{header}` holds only links or citations, which are no context.",
                self.cited, self.cases
            )
        });
        unused.chain(cited).collect()
    }

    /// Whether the cases of one group are trials of one task.
    pub fn has_trials(&self) -> bool {
        self.headers.iter().any(|header| header.eq_ignore_ascii_case("trial"))
    }

    /// How many pieces of text are in no case, titles aside.
    pub fn left_out(&self) -> u64 {
        self.leftover_count
            - self.leftovers.iter().filter(|leftover| leftover.kind == LeftoverKind::Title).count() as u64
    }
}

/// Text of the file that is in no case.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Leftover {
    pub place: String,
    pub kind: LeftoverKind,
    /// Its beginning, if it is long.
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LeftoverKind {
    /// Text that belongs to no pair or row.
    Unpaired,
    /// A question or a trace whose answer was not recorded.
    Unanswered,
    /// A title or note above a table's header, or a heading between pairs.
    Title,
    /// A page or a sheet that was not read.
    Unread,
}

impl fmt::Display for LeftoverKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unpaired => "text in no case",
            Self::Unanswered => "no answer recorded",
            Self::Title => "title",
            Self::Unread => "not read",
        })
    }
}

impl Leftover {
    /// How many leftovers a reading keeps.
    pub const KEPT: usize = 200;
}
