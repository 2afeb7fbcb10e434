//! The values of a `--by` column, in any letter case and spacing.

use std::collections::HashMap;

use assize_core::{Error, Result};
use indexmap::IndexMap;

use crate::labels::words::Word;

const MAX_PARTS: usize = 1000;

#[derive(Debug, Default)]
pub struct Parts {
    /// Each part's name as first written, and the part that each spelling stands for.
    names: IndexMap<Word, String>,
    spellings: HashMap<String, usize>,
}

impl Parts {
    /// The number of the part that a cell names.
    pub fn index(&mut self, cell: Option<&str>) -> Result<usize> {
        let name = cell.filter(|cell| !cell.is_empty()).unwrap_or("(blank)");
        let index = self.spellings.get(name).copied().unwrap_or_else(|| {
            let entry = self.names.entry(Word::new(name));
            let index = entry.index();
            entry.or_insert_with(|| name.trim().to_owned());
            *self.spellings.entry(name.to_owned()).or_insert(index)
        });
        if index == MAX_PARTS {
            return Err(Error::invalid(format!("the --by column has over {MAX_PARTS} different values"))
                .help("name a column such as the criterion or the system"));
        }
        Ok(index)
    }

    pub fn names(&self) -> impl ExactSizeIterator<Item = &String> {
        self.names.values()
    }
}
