//! The Rust API of assize: plan, run, store and analyse.
