//! Tests of the pure logic.

mod check;
mod gold;
mod pairwise;
mod prompt;
mod redact;
mod reply;
mod screen;
mod verdict;
