//! Filtered pages of a run's index.
