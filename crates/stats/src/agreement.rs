//! Agreement between raters, and rates corrected by labels.
//!
//! Everything works from counts of equal rows, and every interval has a closed form, so time does not grow with
//! the number of rows. [`analyse`] gives the whole picture; the types beside it give single statistics.

mod advice;
mod analysis;
mod cases;
mod correction;
mod correlation;
mod crosstab;
mod fitting;
mod linear;
mod random_rater;
mod raters;
mod ratings;
mod replacement;

use std::fmt;

pub use advice::RELIABLE_ALPHA;
pub use analysis::{Agreement, Class, ClassIntervals, Correlations, Humans, LeftOut, Pairwise, RaterPair, analyse};
pub use cases::Cases;
pub use correction::{ErrorRates, MIN_LABELS, Stratum, corrected_rate};
pub use crosstab::Crosstab;
pub use fitting::{Gain, Trial, balanced_accuracy, fit_bands, gain};
pub use linear::{Distance, Weight};
pub use random_rater::OneToOne;
pub use raters::Raters;
pub use ratings::{Level, Row, Setup};
pub use replacement::{Duel, Replacement};

use crate::Estimate;

/// Why a statistic has no value on these ratings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Undefined(pub &'static str);

impl fmt::Display for Undefined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

/// A statistic with its interval, or the reason that it has none.
pub type Measure = Result<Estimate, Undefined>;
