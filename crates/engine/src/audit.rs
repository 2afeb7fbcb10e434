//! Probing a judge for bias.
