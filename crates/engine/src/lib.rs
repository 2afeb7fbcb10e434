//! The Rust API of assize: plan, run, store and analyse.

pub mod agent;
pub mod suite;
