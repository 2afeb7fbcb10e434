//! The words of assize as types, and the pure logic over them. No I/O happens here.

mod case;
mod error;
mod exchange;
mod scale;
mod trace;

pub mod check;
pub mod gold;
pub mod pairwise;
pub mod redact;
pub mod reply;
pub mod screen;
pub mod yaml;

pub use case::{Case, Message, Rival};
pub use error::{Error, ErrorKind, Result, nearest};
pub use exchange::{Chat, Decide, Decision, Evidence, Finish, Key, Narrow, Question, Reply, Request, Usage};
pub use scale::Scale;
pub use trace::{Step, StepKind, StepStatus, Tokens, Trace, TraceStatus};
