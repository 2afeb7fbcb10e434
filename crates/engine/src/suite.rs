//! YAML suites: find the test cases, have an agent answer them, and grade the answers.
//!
//! [`discover`] and [`TestCase::parse`] read cases as written, and [`Test::check`] makes one ready to run.
//! [`Engine::plan_suite`](crate::Engine::plan_suite) runs tests against agents; an [`Examiner`] grades one given answer.

mod ask_again;
mod config;
mod custom;
mod data;
mod discover;
mod entrant;
mod examiner;
mod failures;
mod file;
mod graders;
mod grading;
mod outcome;
mod plan;
mod prompt;
mod rejudge;
pub mod scaffold;
mod scope;
mod selection;
mod summary;
mod task;
mod test;
mod themes;

pub use ask_again::AskedAgain;
pub use config::{Defaults, Execution, GraderDefaults, LlmDefaults, Seconds, SuiteConfig, Thresholds};
pub use custom::{CodeGraders, Function, PythonGraders, Seen};
pub use discover::{Selection, discover};
pub use entrant::Entrant;
pub use examiner::{Examiner, Exchange};
pub use failures::{Count, Failures, GoldSummary};
pub use file::{CriterionConfig, Gold, GraderConfig, TestCase, TurnConfig, Written};
pub use graders::Graders;
pub use grading::{By, Grading, Question};
pub use outcome::{Answered, Attempt, Mark, Played};
pub use plan::{SuiteRequest, load, validate};
pub use scope::Scope;
pub use selection::{AgentSummary, Difference};
pub use summary::{Findings, SuiteSummary};
pub(crate) use task::Stored;
pub use task::Suite;
pub use test::{Found, Stage, Test};
pub use themes::Theme;

pub use crate::agent::AgentConfig;
