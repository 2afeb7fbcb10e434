//! YAML suites: find the test cases, have an agent answer them, and grade the answers.

mod config;

pub use crate::agent::AgentConfig;
pub use config::{Defaults, Execution, GraderDefaults, LlmDefaults, Seconds, SuiteConfig, Thresholds};
