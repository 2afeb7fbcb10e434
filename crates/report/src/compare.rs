//! The views of a pairwise comparison and a ranking.
