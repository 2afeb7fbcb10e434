//! What stored runs and people's labels show: summaries, gates, diffs and agreement. Nothing here calls a judge.

pub mod agree;
pub mod audit;
pub mod compare;
pub mod diff;
pub mod gate;
pub mod labels;
pub mod panel;
pub mod rank;
pub mod spool;
pub mod stored;
pub mod suite;
pub mod summary;
pub mod tuning;
pub mod weights;
