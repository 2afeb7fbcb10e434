//! Pairwise comparison.
