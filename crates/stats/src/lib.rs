//! Intervals, agreement, correction, paired tests and ranking, on plain numbers. No I/O happens here.

mod interval;
mod reliability;

pub mod agreement;
pub mod comparison;

pub use interval::{Clustered, Estimate, Z95, t95, wilson};
pub use reliability::PassK;
