//! People's grades: drawing a blind sample, taking labels in, reviewing verdicts, and the rate that labels correct.
//!
//! A label belongs to a case's content and to the question asked, never to a run. Start from [`Form::of`].

mod bounds;
mod collect;
mod columns;
mod correction;
mod form;
mod gold;
mod import;
mod parts;
mod review;
mod sample;
mod strata;
mod survey;
pub(crate) mod words;

pub use collect::{Collected, Labelled};
pub(crate) use columns::Column;
pub use correction::{register_sample, sample_to_keep};
pub use form::{Answers, Form, LabelQuestion};
pub use gold::{Gold, gold};
pub use import::{Given, ImportOptions, Imported};
pub(crate) use parts::Parts;
pub use review::{Decision, review};
pub(crate) use sample::MAX_SAMPLE;
pub use sample::{Item, Progress, Sheet};
pub use strata::{Sample, is_for_fitting};
pub use survey::Unused;
pub(crate) use survey::holds_ratings;

use assize_core::{Error, Result};

/// The headers of a sheet, besides the case's fields and the criteria.
pub mod header {
    pub const ID: &str = "id";
    /// The grade of the whole case or pair.
    pub const LABEL: &str = "label";
    pub const NOTE: &str = "note";
    /// A right answer, written in place of a wrong one.
    pub const ANSWER: &str = "corrected_answer";
    pub const RATER: &str = "rater";
    /// Stands for the case's content, since spreadsheets rewrite ids such as `007`.
    pub const KEY: &str = "case_key";

    /// The header of one criterion's grade.
    pub fn criterion(name: &str) -> String {
        format!("{LABEL}: {name}")
    }
}

const MAX_NAME_CHARS: usize = 200;

fn person(name: &str) -> Result<String> {
    match name.trim() {
        "" => Err(Error::invalid("a name is needed, so that the record says who decided")),
        name if name.chars().count() > MAX_NAME_CHARS => {
            Err(Error::invalid(format!("a name may have at most {MAX_NAME_CHARS} characters")))
        }
        name => Ok(name.to_owned()),
    }
}

/// The text without the space around it, unless it is blank.
fn filled(text: Option<&str>) -> Option<String> {
    text.map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
}
