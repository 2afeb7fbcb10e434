//! Matching an output against the items of an ideal answer.
