//! A number of cases that need not be whole, since a case with no majority is shared among its ratings.

use std::{fmt, iter::Sum};

use serde::{Serialize, Serializer};

#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd)]
pub struct Cases(pub f64);

impl Cases {
    /// The number, if it is whole but for the rounding of parts such as thirds.
    pub fn whole(self) -> Option<u64> {
        ((self.0 - self.0.round()).abs() < 1e-6).then_some(self.0.round() as u64)
    }
}

impl Sum for Cases {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        Self(parts.fold(0.0, |sum, part| sum + part.0))
    }
}

impl Serialize for Cases {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.whole() {
            Some(whole) => serializer.serialize_u64(whole),
            None => serializer.serialize_f64(self.0),
        }
    }
}

impl fmt::Display for Cases {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.whole() {
            Some(whole) => write!(f, "{whole}"),
            None => write!(f, "{:.1}", self.0),
        }
    }
}
