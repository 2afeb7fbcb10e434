//! The words of assize as types, and the pure logic over them. No I/O happens here.

mod attempts;
mod case;
mod error;
mod exchange;
mod grade;
mod options;
mod phrases;
mod reading;
mod rubric;
mod scale;
mod template;
mod trace;
mod warning;

pub mod audit;
pub mod builtin;
pub mod check;
pub mod checklist;
pub mod conversation;
pub mod gold;
pub mod grading;
pub mod image;
pub mod literal;
pub mod pairwise;
pub mod privacy;
pub mod prompt;
pub mod redact;
pub mod reply;
pub mod screen;
pub mod text;
pub mod user;
pub mod verdict;
pub mod yaml;

pub use case::{
    Case, Passages, Rival, Transcribed,
    outcome::{Answer, AnsweredTurn, Attempt, Effort, Ending, GraderResult, Outcome},
    question_key, test,
    turns::{Event, Turn},
};
pub use conversation::{Content, Message};
pub use error::{Error, ErrorKind, Result, nearest};
pub use exchange::{
    Chat, Decide, Decision, DecisionQuestion, Evidence, Finish, Key, Narrow, Reply, Request, Spend, Usage,
};
pub use grade::{Grade, Status, Verdict, Vote};
pub use image::Image;
pub use options::{Gates, Options, PrivacySettings, Seconds, pairs};
pub use reading::{Leftover, LeftoverKind, Reading, Unused, is_zero};
pub use rubric::{About, Bands, Criterion, Example, Rubric};
pub use scale::{Scale, show_score};
pub use trace::{Step, StepKind, StepStatus, Tokens, Trace, TraceStatus};

/// Locks state, such as a list or a count, that stays valid whatever panicked while holding it.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
