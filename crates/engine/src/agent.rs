//! Agents: the systems under test. Each kind answers a turn of a conversation with an output and a trace.

mod config;

pub use config::{AgentConfig, CommandLine};
