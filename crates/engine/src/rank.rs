//! Ranking systems from votes.
