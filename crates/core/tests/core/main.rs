//! Tests of the pure logic.

mod check;
mod gold;
mod pairwise;
mod redact;
mod reply;
mod screen;
