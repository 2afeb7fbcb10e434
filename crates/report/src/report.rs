//! A command's result, described once for every format.

use assize_analysis::gate::{Gate, Standing};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::{Block, Listing};

#[derive(Clone, Default)]
pub struct Report {
    pub title: String,
    /// What fits a terminal's screen. It starts with the headline.
    pub summary: Vec<Block>,
    /// Charts and tables for the formats that have room.
    pub more: Vec<Block>,
    /// What an auditor needs, shown last.
    pub record: Vec<Block>,
    /// What to do next, each with the command that does it.
    pub next: Vec<(String, String)>,
    /// What the user should hear that is no part of the result. The command line says it on standard error.
    pub asides: Vec<String>,
    /// The keys of the JSON report, other than `format_version`, `gates` and `cases`.
    pub json: Map<String, Value>,
    pub cases: Option<Listing>,
    pub gates: Vec<Gate>,
    /// Cases that could not be judged.
    pub errors: u64,
    /// Cases that the run stopped before. They are not in `cases`.
    pub unjudged: u64,
    /// The job was only to show a run, so its gates and errors set no exit code.
    pub is_only_shown: bool,
}

impl Report {
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    /// A report that only says what was done.
    pub fn message(text: impl Into<String>) -> Self {
        Self { summary: vec![Block::Text(text.into())], ..Self::default() }
    }

    /// Sets one key of the JSON report.
    pub fn set(&mut self, key: &str, value: impl Serialize) {
        self.json.insert(key.to_owned(), serde_json::json!(value));
    }

    /// Sets a key of the JSON report for each field of `fields`.
    pub fn set_all(&mut self, fields: impl Serialize) {
        if let Value::Object(fields) = serde_json::json!(fields) {
            self.json.extend(fields);
        }
    }

    /// What the command comes to, which gives its exit code.
    pub fn standing(&self) -> Standing {
        if self.is_only_shown { Standing::Holds } else { Standing::overall(&self.gates, self.errors + self.unjudged) }
    }

    /// The summary and the rest of the figures, for a format that also shows the record and so needs no footer.
    pub(crate) fn full_summary(&self) -> Vec<Block> {
        let mut blocks = self.gated_summary();
        blocks.pop_if(|last| !self.record.is_empty() && is_footer(last));
        blocks.extend(self.more.iter().cloned());
        blocks
    }

    /// The summary, with a line for each gate under the headline.
    pub fn gated_summary(&self) -> Vec<Block> {
        let line = |gate: &Gate| {
            let words = match gate.standing {
                Standing::Holds => "Gate holds",
                Standing::Unclear => "Gate undecided",
                Standing::Lost => "Gate lost",
            };
            Block::Note(gate.standing.into(), format!("{words}: {}.", gate.because.trim_end_matches('.')))
        };
        let (headline, rest) = self.summary.split_at(self.summary.len().min(1));
        headline.iter().cloned().chain(self.gates.iter().map(line)).chain(rest.iter().cloned()).collect()
    }
}

fn is_footer(block: &Block) -> bool {
    matches!(block, Block::Facts(facts) if facts.first().is_some_and(|(name, _)| name == "Run"))
}
