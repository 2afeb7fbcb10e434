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
mod review;
mod sample;
mod strata;
mod survey;
pub(crate) mod words;

pub use bounds::Bounds;
pub(crate) use collect::{Collected, Labelled};
pub(crate) use columns::Column;
pub use correction::{Basis, Correction};
pub use form::{Answers, Form, Question};
pub use gold::{Gold, gold};
pub use import::{Given, ImportOptions, Imported};
pub use review::{Decision, Review, review};
pub(crate) use sample::MAX_SAMPLE;
pub use sample::{Item, Progress, Sheet};
pub(crate) use strata::Sample;
pub(crate) use survey::{Unused, holds_ratings};

use crate::{Error, Result};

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

/// One person's answer to one question about one case.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Label {
    pub rater: String,
    /// As [`Answers::read`] gives it.
    pub rating: f64,
    pub note: Option<String>,
    pub answer: Option<String>,
}

impl Label {
    pub fn new(rater: impl Into<String>, rating: f64) -> Self {
        Self { rater: rater.into(), rating, note: None, answer: None }
    }
}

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
