//! The one pipeline. A [`Task`] says what to ask about a case and how to fold the replies. This crate stores the cases,
//! calls the judges, keeps the replies and reports progress: in this process, through batches or on workers.

mod asker;
mod batch;
mod call;
mod drive;
mod events;
mod flow;
mod forecast;
mod judge_set;
mod plan;
mod planner;
mod privacy;
mod queue;
mod replay;
mod session;
mod shared;
mod task;
mod unwritten;
mod worker;
mod writer;

pub use asker::{Asked, Asker, Query, all};
pub use drive::{judge_all, judge_stream};
pub use events::{Event, Watch};
pub use flow::Halt;
pub use forecast::forecast_sample;
pub use judge_set::JudgeSet;
pub use plan::Plan;
pub use planner::{Draft, Planner, Questions, git_commit};
pub use privacy::{add_privacy, check_withheld, under_current_privacy};
pub use queue::{follow, recall};
pub use replay::exchanges;
pub use session::Session;
pub use task::{AnyTask, Task};
pub use worker::{Runs, work};
