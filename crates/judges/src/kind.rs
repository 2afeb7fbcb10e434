//! The kinds of judge.

use serde::{Deserialize, Serialize};

/// Which kind of [`Request`](assize_core::Request) a judge takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Chat,
    Embedded,
    Decisions,
}
