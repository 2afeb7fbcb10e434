//! Tests of the statistics.

mod agreement;
mod comparison;
mod interval;
mod reliability;
