//! Tests of the pure logic.

#![allow(clippy::unwrap_used)]

mod check;
mod gold;
mod pairwise;
mod prompt;
mod redact;
mod reply;
mod screen;
mod verdict;
