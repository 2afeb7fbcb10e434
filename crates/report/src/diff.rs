//! The view of the difference between two runs.
