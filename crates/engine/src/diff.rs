//! The regression test between two runs.
