//! The words of assize as types, and the pure logic over them. No I/O happens here.

mod case;
mod error;
mod exchange;
mod grade;
mod rubric;
mod scale;
mod trace;

pub mod builtin;
pub mod check;
pub mod gold;
pub mod grader;
pub mod pairwise;
pub mod privacy;
pub mod prompt;
pub mod redact;
pub mod reply;
pub mod screen;
pub mod verdict;
pub mod yaml;

pub use case::{Case, Message, Rival, question_key};
pub use error::{Error, ErrorKind, Result, nearest};
pub use exchange::{Chat, Decide, Decision, Evidence, Finish, Key, Narrow, Question, Reply, Request, Spend, Usage};
pub use grade::{Grade, Outcome, Status, Verdict, Vote};
pub use rubric::{Bands, Criterion, Example, Rubric};
pub use scale::{Scale, show_score};
pub use trace::{Step, StepKind, StepStatus, Tokens, Trace, TraceStatus};
