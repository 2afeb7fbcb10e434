//! Tests of the pure logic.

#![allow(clippy::unwrap_used)]

mod check;
mod checklist;
mod gold;
mod pairwise;
mod prompt;
mod redact;
mod reply;
mod screen;
mod tool_calls;
mod verdict;
